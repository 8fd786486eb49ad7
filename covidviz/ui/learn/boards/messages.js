// Message passing near one node: in each layer, every node sends its numbers along its links.

import { shape } from "./drawing.js";

const LAYER_MILLISECONDS = 1300;
const stages = new WeakMap();

function drawGraph(svg, { nodes, links }, layer) {
  const lines = links.map(([a, b]) =>
    shape("line", { x1: nodes[a].x, y1: nodes[a].y, x2: nodes[b].x, y2: nodes[b].y }),
  );
  const discs = nodes.map(({ x, y, hops, colours }) =>
    shape("circle", {
      class: hops <= layer ? "heard" : "",
      cx: x,
      cy: y,
      r: 0.29,
      fill: colours[layer],
    }),
  );
  svg.replaceChildren(...lines, ...discs, shape("circle", { r: 0.11, fill: "#070b0f" }));
}

// The messages that lead to the middle node in time are drawn large.
function send(svg, { nodes, links }, layer) {
  const ways = links.flatMap(([a, b]) => [
    [nodes[a], nodes[b]],
    [nodes[b], nodes[a]],
  ]);
  const flights = ways.map(([from, to]) => {
    const leads = from.hops <= layer && to.hops === from.hops - 1;
    const dot = shape("circle", { r: leads ? 0.14 : 0.06, fill: from.colours[layer - 1] });
    dot.classList.toggle("leading", leads);
    const places = [from, to].map(({ x, y }) => ({ transform: `translate(${x}px, ${y}px)` }));
    const timing = { duration: LAYER_MILLISECONDS, easing: "ease-in-out" };
    return svg.appendChild(dot).animate(places, timing).finished;
  });
  return Promise.allSettled(flights);
}

export default function mount({ data, parentElement, setTriggerValue }) {
  const [svg, caption, button] = ["svg", "figcaption", "button"].map((tag) =>
    parentElement.querySelector(tag),
  );
  if (!stages.has(svg)) stages.set(svg, { turn: 0 });
  const stage = stages.get(svg);
  const side = data.reach + 0.6;
  svg.setAttribute("viewBox", `${-side} ${-side} ${2 * side} ${2 * side}`);

  const show = (layer) => {
    drawGraph(svg, data, layer);
    const heard = data.nodes.filter(({ hops }) => hops <= layer).length;
    const when = layer ? `after layer ${layer}` : "at the start";
    caption.textContent = `Ringed: ● knows of ${heard} node${heard > 1 ? "s" : ""} ${when}`;
  };
  const play = async (first, last) => {
    const turn = ++stage.turn;
    for (let layer = first; layer <= last; layer++) {
      show(layer - 1);
      await send(svg, data, layer);
      if (turn !== stage.turn || !svg.isConnected) return false;
    }
    show(last);
    return true;
  };
  button.onclick = async () => {
    if (!(await play(1, data.layers))) return;
    stage.layer = data.layers;
    setTriggerValue("played", true);
  };

  const isNext = data.layer === stage.layer + 1;
  stage.layer = data.layer;
  stage.turn++;
  if (isNext && !matchMedia("(prefers-reduced-motion)").matches) play(data.layer, data.layer);
  else show(data.layer);
}
