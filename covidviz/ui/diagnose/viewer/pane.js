// One picture on screen, and what the pointer does on it.

import { paintPane, placement, surface } from "./painting.js";
import { clamp, sliceAtDepth, valueAt } from "./pictures.js";

const WHEEL_STEP = 40; // a notch of a wheel is more than this, and a touchpad adds up to it
const GRIP = 9; // pixels within which a measure's end can be taken hold of
const TOOL_OF_BUTTON = { 1: "pan", 2: "zoom" };

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export class Pane {
  constructor(session, stack) {
    this.session = session;
    this.stack = stack;
    this.turned = 0;
    this.canvas = element("canvas", { role: "img" });
    this.probe = element("output", { className: "probe", ariaLive: "off" });
    this.root = element("div", { className: "pane" }, this.canvas, this.probe);
    const on = (type, handle) => this.canvas.addEventListener(type, handle, { passive: false });
    on("wheel", (event) => this.turn(event));
    on("pointerdown", (event) => this.press(event));
    on("pointermove", (event) => this.move(event));
    on("lostpointercapture", () => this.release());
    on("pointerleave", () => this.showValue(undefined));
    on("dblclick", (event) => this.openSliceAt(event));
    on("contextmenu", (event) => event.preventDefault());
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** The picture and where it lies, or nothing while it loads. */
  shown() {
    const picture = this.session.picture(this.stack);
    return picture?.rows ? [picture, placement(this.session, picture, this.size)] : [];
  }

  draw() {
    const [context, size] = surface(this.canvas);
    if (!size[0] || !size[1]) return;
    this.canvas.ariaLabel = paintPane(context, this.session, this.stack, size);
    this.showValue(this.pointer);
  }

  showValue(pointer) {
    this.pointer = pointer;
    const [picture, place] = pointer ? this.shown() : [];
    const value = picture && valueAt(picture, ...place.toPicture(pointer));
    this.probe.value = value === undefined ? "" : `${value} ${picture.unit}`;
  }

  /** The point under `anchor` stays where it is. */
  zoomBy(factor, anchor = this.size.map((side) => side / 2)) {
    const [picture, before] = this.shown();
    if (!picture) return;
    const point = before.toPicture(anchor);
    this.session.zoom = clamp(this.session.zoom * factor, 0.5, 24);
    const landed = this.shown()[1].toPane(point);
    this.panBy(anchor[0] - landed[0], anchor[1] - landed[1]);
  }

  panBy(right, down) {
    const [picture, place] = this.shown();
    if (!picture) return;
    const [x, y] = this.session.pan;
    this.session.pan = [
      clamp(x + right / (picture.columns * place.across), -0.7, 0.7),
      clamp(y + down / (picture.rows * place.down), -0.7, 0.7),
    ];
    this.session.changed();
  }

  /** Right widens the window, and down raises its level. */
  windowBy(picture, right, down) {
    const { level, width } = this.session.windowOf(picture);
    const gain = Math.max(width, 100) / 400;
    this.session.windows[picture.unit] = {
      width: clamp(width + right * gain, 1, 20000),
      level: clamp(level + down * gain, -10000, 10000),
    };
    this.session.changed();
  }

  turn(event) {
    event.preventDefault();
    const distance = event.deltaY * (event.deltaMode ? WHEEL_STEP : 1);
    if (event.ctrlKey || this.stack.count === 1) {
      this.zoomBy(1.003 ** -clamp(distance, -60, 60), [event.offsetX, event.offsetY]);
      return;
    }
    this.turned = (this.turned * distance > 0 ? this.turned : 0) + distance;
    if (Math.abs(this.turned) >= WHEEL_STEP) {
      this.session.scroll(this.stack, Math.sign(this.turned));
      this.turned = 0;
    }
  }

  press(event) {
    const [picture, place] = this.shown();
    if (!picture || this.drag) return;
    event.preventDefault();
    this.canvas.setPointerCapture(event.pointerId);
    const at = [event.offsetX, event.offsetY];
    const tool = TOOL_OF_BUTTON[event.button] ?? (event.shiftKey ? "pan" : this.session.tool);
    this.drag = { tool, start: at, last: at, pointer: event.pointerId };
    if (event.button) return;
    const measures = this.session.measuresOn(this.stack);
    const isHeld = (point) => Math.hypot(...place.toPane(point).map((x, i) => x - at[i])) < GRIP;
    for (const measure of measures) {
      const end = ["to", "from"].find((name) => isHeld(measure[name]));
      if (end) Object.assign(this.drag, { measures, measure, end });
    }
    if (!this.drag.measure && (tool === "ruler" || tool === "region")) {
      const measure = { kind: tool, from: place.toPicture(at), to: place.toPicture(at) };
      measures.push(measure);
      Object.assign(this.drag, { measures, measure, end: "to" });
    }
  }

  move(event) {
    const at = [event.offsetX, event.offsetY];
    this.showValue(at);
    const [picture, place] = this.drag?.pointer === event.pointerId ? this.shown() : [];
    if (!picture) return;
    const { tool, start, last, measure, end } = this.drag;
    const [right, down] = [at[0] - last[0], at[1] - last[1]];
    this.drag.last = at;
    if (measure) {
      measure[end] = place.toPicture(at);
      this.session.changed();
    } else if (tool === "pan") this.panBy(right, down);
    else if (tool === "zoom") this.zoomBy(1.008 ** -down, start);
    else this.windowBy(picture, right, down);
  }

  /** A click that drew nothing leaves no measure behind. */
  release() {
    const { measures, measure } = this.drag ?? {};
    this.drag = undefined;
    const isPoint = measure?.from.every((start, axis) => Math.abs(start - measure.to[axis]) < 0.5);
    if (isPoint && measures.includes(measure)) measures.splice(measures.indexOf(measure), 1);
    this.session.redraw();
  }

  /** From a place on the coronal picture to its axial slice. */
  openSliceAt(event) {
    const [picture, place] = this.session.coronal ? this.shown() : [];
    if (!picture) return;
    const depth = place.toPicture([event.offsetX, event.offsetY])[1] * picture.spacing[0];
    const [upper, part] = sliceAtDepth(this.stack.facts.positions, depth);
    this.session.coronal = false;
    this.session.goTo(this.stack, upper + Math.round(part));
  }
}
