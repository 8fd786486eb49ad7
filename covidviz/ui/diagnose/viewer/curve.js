// A study's score and share of opacity from slice to slice. It is also the slider.

import { surface } from "./painting.js";
import { element } from "./pane.js";

export class Curve {
  constructor(session) {
    this.session = session;
    this.canvas = element("canvas", { role: "slider", ariaLabel: "Slice", tabIndex: 0 });
    this.canvas.ariaValueMin = 1;
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.seek(event);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (this.canvas.hasPointerCapture(event.pointerId)) this.seek(event);
    });
  }

  seek({ offsetX }) {
    const [stack] = this.session.stacks;
    this.session.goTo(stack, Math.floor((offsetX / this.canvas.clientWidth) * stack.count));
  }

  draw() {
    const [context, [width, height]] = surface(this.canvas);
    const [stack, prior] = this.session.stacks;
    const step = width / stack.count;
    const y = (value) => 3 + (1 - value) * (height - 6);
    const strip = (slice, colour) => {
      context.fillStyle = colour;
      context.fillRect(slice * step, 0, Math.max(step, 1), height);
    };
    const line = (values, colour, dash) => {
      context.beginPath();
      values.forEach((value, slice) => {
        if (value === null) return;
        const x = (slice + 0.5) * step;
        if ((values[slice - 1] ?? null) === null) context.moveTo(x - 0.5, y(value));
        context.lineTo(x, y(value));
      });
      context.setLineDash(dash);
      Object.assign(context, { strokeStyle: colour, lineWidth: 1.6, lineJoin: "round" }).stroke();
    };

    context.clearRect(0, 0, width, height);
    for (let slice = 0; slice < stack.count; slice++) {
      if (stack.pixels(slice)) strip(slice, "#121b24");
    }
    for (const slice of stack.facts.leftOut) strip(slice, "#7a3b3b");
    for (const { name, colour } of this.session.data.curves) {
      const earlier = prior && stack.facts.counterparts.map((slice) => prior.facts[name][slice]);
      if (earlier) line(earlier, `${colour}99`, [3, 3]);
      line(stack.facts[name], colour, []);
    }
    context.fillStyle = "#fff";
    context.fillRect((stack.slice + 0.5) * step - 1, 0, 2, height);
    Object.assign(this.canvas, { ariaValueMax: stack.count, ariaValueNow: stack.slice + 1 });
  }
}
