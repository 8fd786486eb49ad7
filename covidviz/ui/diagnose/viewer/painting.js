// Drawing a picture with its layers on a canvas.

import { describeMeasure, ellipseOf } from "./measures.js";

const INK = "#dce6ee";
const MEASURE_INK = "#8dff7a";
const FONT = '13px "Source Sans", system-ui, sans-serif';
const LINKS_FROM = 5; // screen pixels between nodes

/** Results by the array that they were made from. They go when the array does. */
const outlines = new WeakMap();
const scratch = document.createElement("canvas");
let greys = {};

/** A grid as a canvas, through a table of RGBA words. It is valid until the next call. */
function coloured(grid, table) {
  const { rows, columns, values } = grid;
  const image = new ImageData(columns, rows);
  const words = new Uint32Array(image.data.buffer);
  for (let i = 0; i < words.length; i++) words[i] = table[values[i]];
  Object.assign(scratch, { width: columns, height: rows });
  scratch.getContext("2d").putImageData(image, 0, 0);
  return scratch;
}

function greyTable({ zero }, { level, width }, inverted) {
  const key = [zero, level, width, inverted].join();
  if (greys.key !== key) {
    const table = new Uint32Array(zero ? 65536 : 256);
    for (let stored = 0; stored < table.length; stored++) {
      const part = Math.min(Math.max((stored - zero - level) / width + 0.5, 0), 1);
      table[stored] = 0xff000000 | (Math.round(255 * (inverted ? 1 - part : part)) * 0x010101);
    }
    greys = { key, table };
  }
  return greys.table;
}

/** Marching squares at half height, in the map's own pixels. */
function traceOutline({ rows, columns, values }) {
  const stride = columns + 2; // with an empty frame, so that every line closes
  const heights = new Float32Array(stride * (rows + 2)).fill(-127.5);
  for (let y = 0; y < rows; y++) {
    for (let x = 0; x < columns; x++) heights[(y + 1) * stride + x + 1] += values[y * columns + x];
  }
  const path = new Path2D();
  for (let y = 0; y <= rows; y++) {
    for (let x = 0; x <= columns; x++) {
      const a = heights[y * stride + x];
      const b = heights[y * stride + x + 1];
      const c = heights[(y + 1) * stride + x + 1];
      const d = heights[(y + 1) * stride + x];
      if (a * b > 0 && b * c > 0 && c * d > 0) continue;
      const crossings = [
        a * b < 0 && [x + a / (a - b), y],
        b * c < 0 && [x + 1, y + b / (b - c)],
        c * d < 0 && [x + d / (d - c), y + 1],
        d * a < 0 && [x, y + a / (a - d)],
      ].filter(Boolean);
      crossings.forEach(([u, v], i) => {
        path[i % 2 ? "lineTo" : "moveTo"](u - 0.5, v - 0.5);
      });
    }
  }
  return path;
}

function paintOutline(context, map, [left, top, width, height], colour) {
  if (!outlines.has(map.values)) outlines.set(map.values, traceOutline(map));
  const placed = new Path2D();
  const matrix = new DOMMatrix([width / map.columns, 0, 0, height / map.rows, left, top]);
  placed.addPath(outlines.get(map.values), matrix);
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.3 });
  context.stroke(placed);
}

/** Close up, nodes are dots with their links. Only those on screen are drawn. */
function paintGraph(context, map, [left, top, width, height], table, size) {
  const [across, down] = [width / map.columns, height / map.rows];
  const isNode = (x, y) => x >= 0 && x < map.columns && map.values[y * map.columns + x] > 0;
  const links = new Path2D();
  const dots = new Map();
  for (let y = 0; y < map.rows; y++) {
    for (let x = 0; x < map.columns; x++) {
      const [u, v] = [left + (x + 0.5) * across, top + (y + 0.5) * down];
      const inSight = u > -across && v > -down && u < size[0] + across && v < size[1] + down;
      if (!inSight || !isNode(x, y)) continue;
      for (const step of [0, 1, 2, 3]) {
        const [right, below] = step ? [step - 2, 1] : [1, 0];
        if (!isNode(x + right, y + below)) continue;
        links.moveTo(u, v);
        links.lineTo(u + right * across, v + below * down);
      }
      const word = table[map.values[y * map.columns + x] | 7];
      if (!dots.has(word)) dots.set(word, new Path2D());
      dots.get(word).moveTo(u, v);
      dots.get(word).arc(u, v, 0.27 * Math.min(across, down), 0, 2 * Math.PI);
    }
  }
  Object.assign(context, { strokeStyle: "rgb(130 190 205 / .55)", lineWidth: 0.8 });
  context.stroke(links);
  for (const [word, path] of dots) {
    context.fillStyle = `rgb(${word & 255} ${(word >> 8) & 255} ${(word >> 16) & 255})`;
    context.fill(path);
  }
}

/** `layer` says how a map is drawn: as an outline in a colour, or through a palette. */
export function paintMap(context, map, box, layer, size) {
  if (layer.colour) {
    paintOutline(context, map, box, layer.colour);
  } else if (layer.graph && box[2] / map.columns >= LINKS_FROM) {
    paintGraph(context, map, box, layer.palette, size);
  } else {
    context.imageSmoothingEnabled = !layer.graph || box[2] < 1.5 * map.columns;
    context.drawImage(coloured(map, layer.palette), ...box);
    context.imageSmoothingEnabled = true;
  }
}

/** Where a picture lies in a pane of `size`: its corner, and the size of its pixels. */
export function placement(session, picture, [width, height]) {
  const tallness = picture.spacing ? picture.spacing[0] / picture.spacing[1] : 1;
  const fit = Math.min(width / picture.columns, height / (picture.rows * tallness));
  const [across, down] = [fit * session.zoom, fit * session.zoom * tallness];
  const left = width / 2 + (session.pan[0] - 0.5) * picture.columns * across;
  const top = height / 2 + (session.pan[1] - 0.5) * picture.rows * down;
  return {
    across,
    down,
    toPane: ([x, y]) => [left + x * across, top + y * down],
    toPicture: ([x, y]) => [(x - left) / across, (y - top) / down],
    boxOf: ([x, y, wide, tall]) => [left + x * across, top + y * down, wide * across, tall * down],
  };
}

/** On a dark label, so that it can be read over bone as well as air. */
export function write(context, text, x, y, align = "left", colour = INK) {
  Object.assign(context, { font: FONT, textAlign: "left", textBaseline: "middle" });
  const { width } = context.measureText(text);
  const left = x - width * { left: 0, center: 0.5, right: 1 }[align];
  context.beginPath();
  context.roundRect(left - 4, y - 8.5, width + 8, 17, 4);
  context.fillStyle = "rgb(7 11 15 / .72)";
  context.fill();
  context.fillStyle = colour;
  context.fillText(text, left, y);
}

function paintMeasure(context, picture, measure, place, [width, height]) {
  const [from, to] = [place.toPane(measure.from), place.toPane(measure.to)];
  const path = new Path2D();
  if (measure.kind === "ruler") {
    path.moveTo(...from);
    path.lineTo(...to);
  } else {
    path.ellipse(...ellipseOf({ from, to }), 0, 0, 2 * Math.PI);
  }
  for (const [x, y] of [from, to]) path.rect(x - 2, y - 2, 4, 4);
  for (const [strokeStyle, lineWidth] of [
    ["rgb(0 0 0 / .6)", 3],
    [MEASURE_INK, 1.3],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
  }
  const text = describeMeasure(picture, measure);
  context.font = FONT;
  const room = context.measureText(text).width / 2 + 4;
  const middle = (from[0] + to[0]) / 2;
  const x = middle > 0 && middle < width ? Math.min(Math.max(middle, room), width - room) : middle;
  const [highest, lowest] = [Math.min(from[1], to[1]), Math.max(from[1], to[1])];
  const y = lowest + 24 < height ? lowest + 14 : highest - 14;
  write(context, text, x, y, "center", MEASURE_INK);
  return text;
}

function paintPicture(context, session, stack, picture, size) {
  const place = placement(session, picture, size);
  const inverted = session.inverted !== Boolean(picture.negative);
  const table = greyTable(picture, session.windowOf(picture), inverted);
  const whole = place.boxOf([0, 0, picture.columns, picture.rows]);
  const layers = session.data.layers.filter(
    ({ name }) => picture.maps[name] && (name === "heat" || session.layers.has(name)),
  );
  context.imageSmoothingQuality = place.across < 0.6 ? "high" : "low";
  context.globalAlpha = layers.some((layer) => layer.dims) ? 0.45 : 1;
  context.drawImage(coloured(picture, table), ...whole);
  context.globalAlpha = 1;
  for (const layer of layers) {
    const map = picture.maps[layer.name];
    paintMap(context, map, place.boxOf(map.box), layer, size);
  }
  Object.assign(context, { strokeStyle: "rgb(255 255 255 / .6)", lineWidth: 1 });
  context.setLineDash([6, 5]);
  if (picture.crop) context.strokeRect(...place.boxOf(picture.crop));
  if (session.coronal) {
    const { positions } = stack.facts;
    const y = whole[1] + (positions[stack.slice] / positions.at(-1)) * whole[3];
    context.stroke(new Path2D(`M${whole[0]} ${y}h${whole[2]}`));
  }
  context.setLineDash([]);
  const measures = session.measuresOn(stack);
  return measures.map((measure) => paintMeasure(context, picture, measure, place, size));
}

function placeOf(session, stack) {
  if (session.coronal) return `Coronal ${stack.row + 1} / ${stack.rows}`;
  if (stack.count === 1) return "";
  const out = stack.facts.leftOut.includes(stack.slice) ? ", left out" : "";
  return `Slice ${stack.slice + 1} / ${stack.count}${out}`;
}

/** Draws one pane, and returns all that it wrote, for screen readers. */
export function paintPane(context, session, stack, size) {
  const [width, height] = size;
  const picture = session.picture(stack);
  context.fillStyle = session.data.background;
  context.fillRect(0, 0, width, height);
  const texts = [[[stack.facts.title, placeOf(session, stack)].filter(Boolean).join(" · "), 8, 14]];
  let measured = [];
  if (picture?.rows) {
    measured = paintPicture(context, session, stack, picture, size);
    const { level, width: range } = session.windowOf(picture);
    const [left, right, top, bottom] = stack.facts.sides[session.coronal ? "coronal" : "axial"];
    const heat = session.data.models.find(({ name }) => name === session.model);
    texts.push(
      [`W ${Math.round(range)}  L ${Math.round(level)}`, 8, height - 13],
      [session.zoom === 1 ? "" : `Zoom ${session.zoom.toFixed(1)}`, 8, height - 32],
      [session.inverted ? "Inverted" : "", width - 8, 33, "right"],
      [heat && picture.maps.heat ? `Heat: ${heat.title}` : "", width - 8, 14, "right"],
      [picture.crop ? "The dashed part was read" : "", 8, 33],
      [left, 8, height / 2],
      [right, width - 8, height / 2, "right"],
      [top, width / 2, 14, "center"],
      [bottom, width / 2, height - 13, "center"],
    );
  } else {
    const words = picture ? "This slice can't be read" : "Loading";
    texts.push([words, width / 2, height / 2, "center"]);
  }
  const written = texts.filter(([text]) => text);
  for (const text of written) write(context, ...text);
  return [...written.map(([text]) => text), ...measured].join("; ");
}

/** A canvas's context in CSS pixels, sharp on any screen, and its size. */
export function surface(canvas) {
  const size = [canvas.clientWidth, canvas.clientHeight];
  const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return [context, size];
}

/** The panes side by side as they are on screen, at twice the size. */
export function snapshot(session, [width, height], footer = "") {
  const scale = Math.min(2, 1400 / height);
  const canvas = document.createElement("canvas");
  canvas.width = scale * width * session.stacks.length;
  canvas.height = scale * (height + (footer ? 24 : 0));
  const context = canvas.getContext("2d");
  context.fillStyle = session.data.background;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(scale, scale);
  write(context, footer, 8, height + 12);
  session.stacks.forEach((stack, number) => {
    context.save();
    context.translate(number * width, 0);
    context.clip(new Path2D(`M0 0H${width}V${height}H0Z`));
    paintPane(context, session, stack, [width, height]);
    context.restore();
  });
  return canvas;
}
