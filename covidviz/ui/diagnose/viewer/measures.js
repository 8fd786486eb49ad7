// What the ruler and the region read. A measure is {kind, from: [x, y], to: [x, y]} on a picture.

import { valueAt } from "./pictures.js";

function describeRuler(picture, { from, to }) {
  const [down, across] = picture.spacing ?? [picture.step, picture.step];
  const length = Math.hypot((to[0] - from[0]) * across, (to[1] - from[1]) * down);
  return picture.spacing ? `${length.toFixed(1)} mm` : `${Math.round(length)} px`;
}

/** Centre and radii of the ellipse that fills a measure's box. */
export function ellipseOf({ from, to }) {
  const centre = from.map((start, axis) => (start + to[axis]) / 2);
  return [...centre, ...from.map((start, axis) => Math.abs(to[axis] - start) / 2)];
}

function describeRegion(picture, measure) {
  const [middleX, middleY, across, down] = ellipseOf(measure);
  let [count, sum, squares] = [0, 0, 0];
  const [right, bottom] = [
    Math.min(middleX + across, picture.columns),
    Math.min(middleY + down, picture.rows),
  ];
  for (let y = Math.max(Math.floor(middleY - down), 0) + 0.5; y < bottom; y++) {
    for (let x = Math.max(Math.floor(middleX - across), 0) + 0.5; x < right; x++) {
      if (((x - middleX) / across) ** 2 + ((y - middleY) / down) ** 2 > 1) continue;
      const value = valueAt(picture, x, y);
      count += 1;
      sum += value;
      squares += value * value;
    }
  }
  if (!count) return "";
  const mean = sum / count;
  const deviation = Math.sqrt(Math.max(squares / count - mean * mean, 0));
  const text = `Mean ${Math.round(mean)} ${picture.unit}, SD ${Math.round(deviation)}`;
  if (!picture.spacing) return text;
  return `${text}, ${((count * picture.spacing[0] * picture.spacing[1]) / 100).toFixed(1)} cm²`;
}

export function describeMeasure(picture, measure) {
  return (measure.kind === "ruler" ? describeRuler : describeRegion)(picture, measure);
}
