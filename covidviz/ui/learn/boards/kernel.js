// The sums of one pixel, worked out under the pointer, with a kernel that can be typed into.

import { box, element, pixelUnder, showPicture, stepped } from "./drawing.js";

const boards = new WeakMap();
const NINE = [0, 1, 2, 3, 4, 5, 6, 7, 8];

const written = (value) => String(Number(value.toFixed(2))).replace("-", "−");
const transposed = (kernel) => NINE.map((place) => kernel[3 * (place % 3) + Math.floor(place / 3)]);

function grid(title, makeCell) {
  const cells = NINE.map(makeCell);
  const heading = element("small", {}, title);
  return {
    cells,
    node: element("div", {}, heading, element("div", { className: "nine" }, ...cells)),
  };
}

function sumRow(title, editable) {
  const cell = () => element("span");
  const field = (place) =>
    element("input", { type: "number", step: "any", ariaLabel: `Kernel number ${place + 1}` });
  const [pixels, weights, products] = [
    grid("pixels", cell),
    grid(title, editable ? field : cell),
    grid("products", cell),
  ];
  const total = element("output");
  const sign = (text) => element("b", {}, text);
  const node = element(
    "div",
    { className: "sum" },
    element("div", {}, pixels.node, sign("×"), weights.node),
    element(
      "div",
      {},
      sign("="),
      products.node,
      element("div", {}, element("small", {}, "sum"), total),
    ),
  );
  return { node, pixels: pixels.cells, weights: weights.cells, products: products.cells, total };
}

function tint(cell, value, greatest) {
  const share = Math.round((45 * Math.abs(value)) / (greatest || 1));
  cell.style.background = `color-mix(in srgb, ${value > 0 ? "#d9731a" : "#2f86c5"} ${share}%, transparent)`;
}

function fillRow(row, values, kernel) {
  const products = values.map((value, place) => value * kernel[place]);
  const greatest = (numbers) => Math.max(...numbers.map(Math.abs));
  for (const place of NINE) {
    const grey = values[place];
    row.pixels[place].textContent = grey;
    row.pixels[place].style.background = `rgb(${grey} ${grey} ${grey})`;
    row.pixels[place].style.color = grey > 118 ? "#000" : "#fff";
    if (row.weights[place].tagName === "SPAN")
      row.weights[place].textContent = written(kernel[place]);
    row.products[place].textContent = written(products[place]);
    tint(row.weights[place], kernel[place], greatest(kernel));
    tint(row.products[place], products[place], greatest(products));
  }
  const total = products.reduce((sum, product) => sum + product);
  row.total.textContent = written(total);
  return total;
}

function build(root) {
  const rows = [sumRow("kernel: type in it", true), sumRow("kernel, turned", false)];
  const [heading, result] = [element("p"), element("p", { className: "result" })];
  root.querySelector(".sums").append(heading, ...rows.map((row) => row.node), result);
  return { rows, heading, result };
}

export default function mount({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".kernel");
  if (!boards.has(root)) boards.set(root, build(root));
  const board = boards.get(root);
  const { rows, heading, result } = board;
  const pixels = Uint8Array.from(atob(data.pixels), (letter) => letter.charCodeAt(0));
  const views = [...root.querySelectorAll("svg")];
  showPicture(views[0], data.picture, data.size, "The picture. Arrow keys move, Enter keeps.");
  showPicture(views[1], data.edges, data.size, "Its edge map");
  board.kept = data.marked;
  // While someone types, an answer to an earlier number must not overwrite a later one.
  if (!root.querySelector("input:focus")) {
    board.kernel = [...data.kernel];
    for (const place of NINE) rows[0].weights[place].value = data.kernel[place];
  }

  const redraw = () => {
    const [x, y] = board.pointed ?? board.kept;
    const values = NINE.map(
      (n) => pixels[(y + Math.floor(n / 3) - 1) * data.size + x + (n % 3) - 1],
    );
    const turned = transposed(board.kernel);
    const kernels = String(turned) === String(board.kernel) ? [turned] : [board.kernel, turned];
    rows[1].node.hidden = kernels.length === 1;
    const totals = kernels.map((kernel, number) => fillRow(rows[number], values, kernel));
    const edge = Math.round(Math.hypot(...totals));
    const squares = totals.map((total) => `${written(Math.abs(total))}²`).join(" + ");
    const formula = totals.length === 1 ? `|${written(totals[0])}|` : `√(${squares})`;
    heading.textContent = `The 3 x 3 pixels around x ${x}, y ${y}`;
    result.replaceChildren(
      `edge = ${formula} = ${edge > 255 ? `${edge}, cut to ` : ""}`,
      element("b", {}, Math.min(edge, 255)),
    );
    for (const view of views) view.lastChild.replaceChildren(box([x, y], 2));
  };
  const point = (at) => {
    board.pointed = at;
    redraw();
  };
  const keep = () => {
    board.kept = board.pointed ?? board.kept;
    setTriggerValue("pixel", board.kept);
  };
  for (const view of views) {
    view.onpointermove = view.onpointerdown = (event) => point(pixelUnder(event, view, data.size));
    view.onpointerleave = () => point(undefined);
    view.onclick = (event) => {
      point(pixelUnder(event, view, data.size));
      keep();
    };
    view.onkeydown = (event) => {
      if (event.key === "Enter") keep();
      point(stepped(event, board.pointed ?? board.kept, data.size, 1) ?? board.pointed);
    };
  }
  rows[0].weights.forEach((field, place) => {
    field.oninput = () => {
      if (Number.isNaN(field.valueAsNumber)) return; // such as a minus sign that awaits its digits
      const limited = Math.max(-data.limit, Math.min(data.limit, field.valueAsNumber));
      board.kernel[place] = Number(limited.toFixed(2));
      setTriggerValue("kernel", [...board.kernel]);
      redraw();
    };
    field.onfocus = () => field.select();
    field.onblur = () => {
      field.value = board.kernel[place];
    };
  });
  redraw();
}
