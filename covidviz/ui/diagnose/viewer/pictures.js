// Slices as the server packs them (see frames.py), and the coronal picture cut through them.
//
// A picture is {rows, columns, values, zero, unit, spacing, maps}. Each map is a smaller grid of
// 0..255 with the box [x, y, width, height] that it covers on the picture.

const CORONAL_MAP_SIZE = 256;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Streamlit's addresses leave out the path under which the app is served. */
const served = (address) => location.pathname.replace(/\/(diagnose\/?)?$/, "") + address;

export async function fetchPacked(address) {
  const response = await fetch(served(address), { cache: "no-store" });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const stream = response.body.pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let offset = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const picture = JSON.parse(new TextDecoder().decode(bytes.subarray(4, offset)));
  for (const grid of [picture, ...Object.values(picture.maps)]) {
    const size = grid.rows * grid.columns;
    const low = bytes.subarray(offset, offset + size);
    offset += size;
    grid.values = grid.zero ? new Uint16Array(low) : low.slice();
    if (grid.zero) {
      for (let i = 0; i < size; i++) grid.values[i] |= bytes[offset + i] << 8;
      offset += size;
    }
  }
  return picture;
}

/** The value in the picture's own unit, or undefined beside the picture. */
export function valueAt(picture, x, y) {
  if (x < 0 || y < 0 || x >= picture.columns || y >= picture.rows) return undefined;
  return picture.values[Math.floor(y) * picture.columns + Math.floor(x)] - picture.zero;
}

/** The last slice at or above a depth in millimetres, and how far the depth lies to the next. */
export function sliceAtDepth(positions, depth) {
  let [upper, lower] = [0, positions.length - 1];
  while (lower - upper > 1) {
    const middle = (upper + lower) >> 1;
    if (positions[middle] <= depth) upper = middle;
    else lower = middle;
  }
  const gap = positions[upper + 1] - positions[upper];
  return [upper, gap > 0 ? clamp((depth - positions[upper]) / gap, 0, 1) : 0];
}

/** One line of each slice, stacked to scale. A slice without a line stays empty. */
function stacked(lines, positions, rows, columns, Values) {
  const values = new Values(rows * columns);
  const empty = new Values(columns);
  for (let row = 0; row < rows; row++) {
    const [upper, part] = sliceAtDepth(positions, ((row + 0.5) / rows) * positions.at(-1));
    const [above, below] = [lines[upper] ?? empty, lines[upper + 1] ?? empty];
    for (let x = 0; x < columns; x++) {
      values[row * columns + x] = above[x] + (below[x] - above[x]) * part + 0.5;
    }
  }
  return { rows, columns, values };
}

function lineOfMap(map, row, width) {
  if (!map) return undefined;
  const [left, top, across, down] = map.box;
  const y = Math.floor(((row + 0.5 - top) / down) * map.rows);
  if (y < 0 || y >= map.rows) return undefined;
  const line = new Uint8Array(CORONAL_MAP_SIZE);
  const values = map.values.subarray(y * map.columns, (y + 1) * map.columns);
  const step = (width / CORONAL_MAP_SIZE / across) * map.columns;
  let x = step / 2 - (left / across) * map.columns;
  for (let i = 0; i < CORONAL_MAP_SIZE; i++, x += step) {
    if (x >= 0 && x < values.length) line[i] = values[x | 0];
  }
  return line;
}

export function coronalPicture(slices, positions, row) {
  const first = slices.find((slice) => slice?.rows);
  if (!first) return undefined;
  const { columns, zero, unit, spacing, step } = first;
  const rows = clamp(Math.round(positions.at(-1) / spacing[1]), 1, 4 * columns);
  const lines = slices.map((slice) =>
    slice?.rows ? slice.values.subarray(row * columns, (row + 1) * columns) : undefined,
  );
  const maps = {};
  for (const name of ["lungs", "opacity", "heat"]) {
    const cut = slices.map((slice) => lineOfMap(slice?.maps[name], row, columns));
    if (!cut.some(Boolean)) continue;
    const map = stacked(cut, positions, CORONAL_MAP_SIZE, CORONAL_MAP_SIZE, Uint8Array);
    maps[name] = { ...map, box: [0, 0, columns, rows] };
  }
  return {
    ...stacked(lines, positions, rows, columns, first.values.constructor),
    spacing: [positions.at(-1) / rows, spacing[1]],
    zero,
    unit,
    step,
    maps,
  };
}
