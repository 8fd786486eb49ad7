// Streamlit calls this whenever Python sends new data, and what it returns when the element goes.

import { Panels } from "./panels.js";
import { sessionOf } from "./session.js";
import { Viewer } from "./viewer.js";

const mounted = new WeakMap();

function unmount(parent) {
  const { part, draw } = mounted.get(parent) ?? {};
  mounted.delete(parent);
  part?.session.listeners.delete(draw);
  part?.close();
}

export default function mount({ data, parentElement, setTriggerValue }) {
  const session = sessionOf(data.id);
  if (data.stacks) session.update(data);
  if (mounted.get(parentElement)?.part.session !== session) {
    unmount(parentElement);
    const part = new (data.stacks ? Viewer : Panels)(session, parentElement, data);
    const draw = () => part.draw();
    mounted.set(parentElement, { part, draw });
    session.listeners.add(draw);
  }
  if (data.stacks) {
    const { part } = mounted.get(parentElement);
    part.sender.trigger = setTriggerValue;
    part.askForMore();
  }
  session.redraw();
  return () => unmount(parentElement);
}
