// A picture to click or draw on. Strokes are sent again until the server has taken them, as
// Streamlit keeps only the last of several quick events.

import { box, pixelUnder, shape, showPicture, stepped } from "./drawing.js";

const sketches = new WeakMap();

function preview({ points }, { tool, brush, reach }) {
  const last = points.at(-1);
  if (tool === "pick" || tool === "text") return box(last, reach);
  const path = tool === "arrow" ? [points[0], last] : [...points, last];
  const width = tool === "arrow" ? 2 : brush;
  return shape("polyline", { class: "stroke", points: path.join(" "), "stroke-width": width });
}

export default function mount({ data, parentElement, setTriggerValue }) {
  const svg = parentElement.querySelector("svg");
  if (!sketches.has(svg)) sketches.set(svg, { sent: [] });
  const sketch = sketches.get(svg);
  sketch.sent = sketch.sent.filter(({ id }) => id > data.taken);
  showPicture(svg, data.picture, data.size, data.label);
  svg.classList.toggle("drawable", data.tool !== "pick");

  const redraw = () => {
    const strokes = [...sketch.sent, ...(sketch.open ? [sketch.open] : [])];
    const marks = strokes.map((stroke) => preview(stroke, data));
    if (data.marked && !marks.length) marks.push(box(data.marked, data.reach));
    svg.lastChild.replaceChildren(...marks);
  };
  const send = () => {
    if (!sketch.open) return;
    const id = Math.max(Date.now(), (sketch.sent.at(-1)?.id ?? data.taken) + 1);
    sketch.sent.push({ ...sketch.open, id });
    sketch.open = undefined;
    setTriggerValue("strokes", [...sketch.sent]);
  };
  svg.onpointerdown = (event) => {
    if (event.button) return;
    svg.setPointerCapture(event.pointerId);
    sketch.open = { points: [pixelUnder(event, svg, data.size)] };
    redraw();
  };
  svg.onpointermove = (event) => {
    if (!sketch.open || !event.buttons) return;
    sketch.open.points.push(pixelUnder(event, svg, data.size));
    redraw();
  };
  svg.onpointerup = send;
  svg.onpointercancel = svg.onblur = () => {
    sketch.open = undefined;
    redraw();
  };
  svg.onkeydown = (event) => {
    if (event.key === "Enter") return send();
    const from = sketch.open?.points.at(-1) ?? data.marked ?? [data.size / 2, data.size / 2];
    const next = stepped(event, from, data.size, 3);
    if (!next) return;
    sketch.open = { points: [next] };
    redraw();
  };
  redraw();
}
