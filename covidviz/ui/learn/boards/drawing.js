// What the boards share. A board's SVG counts in the pixels of its picture.

export function shape(tag, attributes = {}) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function box([x, y], reach) {
  const side = 2 * reach + 1;
  return shape("rect", { class: "box", x: x - reach, y: y - reach, width: side, height: side });
}

export function showPicture(svg, picture, size, label) {
  svg.setAttribute("viewBox", `0 0 ${size} ${size}`);
  svg.ariaLabel = label;
  if (!svg.firstChild) svg.append(shape("image", { width: "100%", height: "100%" }), shape("g"));
  svg.firstChild.setAttribute("href", picture);
}

export function within(size, point) {
  return point.map((value) => Math.min(size - 2, Math.max(1, Math.floor(value))));
}

export function pixelUnder(event, svg, size) {
  const at = new DOMPoint(event.clientX, event.clientY);
  const { x, y } = at.matrixTransform(svg.getScreenCTM().inverse());
  return within(size, [x, y]);
}

// The point that an arrow key leads to, or nothing for another key.
export function stepped(event, [x, y], size, stride) {
  const moves = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const move = moves[event.key];
  if (!move) return undefined;
  event.preventDefault();
  return within(size, [x + move[0] * stride, y + move[1] * stride]);
}
