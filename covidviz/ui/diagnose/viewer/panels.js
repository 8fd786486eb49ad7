// Beside the viewer: the edge map, the graphs and the answers of the slice on screen.

import { paintMap, surface } from "./painting.js";
import { element } from "./pane.js";

export class Panels {
  constructor(session, parent, { panels, perSlice }) {
    this.session = session;
    this.panels = panels.map(({ name, title }) => {
      const canvas = element("canvas");
      const caption = element("span", {}, title);
      const onclick = () => session.toggleLayer(name);
      const hint = "Show it on the scan, where it can be zoomed";
      const button = element("button", { type: "button", title: hint, onclick }, canvas, caption);
      return { name, title, canvas, caption, button };
    });
    this.answers = element("div", { className: "answers", hidden: !perSlice });
    const buttons = this.panels.map((panel) => panel.button);
    this.root = element("div", { className: "panels" }, ...buttons, this.answers);
    parent.append(this.root);
    this.resizing = new ResizeObserver(() => session.redraw());
    this.resizing.observe(this.root);
  }

  close() {
    this.resizing.disconnect();
    this.root.remove();
  }

  draw() {
    const [stack] = this.session.stacks;
    if (!stack) return;
    const frame = stack.frame();
    for (const panel of this.panels) this.drawPanel(panel, frame?.maps[panel.name]);
    if (this.answers.hidden) return;
    const row = ([name, value, tone]) =>
      element("div", { className: tone }, element("span", {}, name), element("b", {}, value));
    const own = frame?.answers ?? [];
    const [asked, answers] = own.length ? stack.nearestAsked : [stack.slice, []];
    this.answers.replaceChildren(
      element("h3", {}, `This slice (${stack.slice + 1})`),
      ...[...own, ...answers].map(row),
      element(
        "p",
        {},
        asked === stack.slice ? (frame?.remark ?? "") : `The models saw slice ${asked + 1}.`,
      ),
    );
  }

  drawPanel({ name, title, canvas, caption, button }, map) {
    const { data, layers } = this.session;
    const [context, size] = surface(canvas);
    context.fillStyle = data.background;
    context.fillRect(0, 0, ...size);
    button.ariaPressed = layers.has(name);
    caption.textContent = map?.remark ? `${title}: ${map.remark}` : title;
    if (!map) return;
    const scale = Math.min(size[0] / map.box[2], size[1] / map.box[3]);
    const [width, height] = [scale * map.box[2], scale * map.box[3]];
    const box = [(size[0] - width) / 2, (size[1] - height) / 2, width, height];
    const layer = data.layers.find((candidate) => candidate.name === name);
    paintMap(context, map, box, layer, size);
  }
}
