// The table of many scans. A click on a heading sorts, and one on a row opens it.

const orders = new WeakMap();

function cell(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function sorted(rows, { column, descending }) {
  if (column === undefined) return rows;
  const key = (row) => row.cells[column]?.order ?? row.cells[column]?.text;
  const compare = (a, b) =>
    typeof a === "number" ? a - b : a.localeCompare(b, undefined, { numeric: true });
  const known = rows.filter((row) => key(row) !== undefined);
  known.sort((a, b) => compare(key(a), key(b)) * (descending ? -1 : 1));
  return [...known, ...rows.filter((row) => key(row) === undefined)];
}

function fillRow(line, row, data) {
  row.cells.forEach(({ text, tone }, column) => {
    const made = line.appendChild(cell("td", column ? text : "", { className: tone ?? "" }));
    if (column) return;
    const thumbnail = row.thumbnail ? cell("img", "", { src: row.thumbnail, alt: "" }) : cell("i");
    made.appendChild(cell("button", text, { type: "button" })).prepend(thumbnail);
  });
  const colSpan = data.headings.length - row.cells.length;
  line.append(cell("td", row.note, { className: "note", colSpan }));
  line.ariaCurrent = row.number === data.open;
}

export default function mount(component) {
  const { data, parentElement, setTriggerValue } = component;
  const frame = parentElement.querySelector(".worklist");
  const isNew = !frame.firstChild;
  const order = orders.get(frame) ?? {};
  const table = document.createElement("table");
  const headings = table.createTHead().insertRow();
  data.headings.forEach((heading, column) => {
    const onclick = () => {
      orders.set(frame, { column, descending: order.column === column && !order.descending });
      mount(component);
      frame.querySelectorAll("th button")[column].focus();
    };
    const made = headings.appendChild(cell("th", ""));
    const isNote = column === data.headings.length - 1;
    made.append(isNote ? heading : cell("button", heading, { type: "button", onclick }));
    if (order.column === column) made.ariaSort = order.descending ? "descending" : "ascending";
  });
  const body = table.createTBody();
  for (const row of sorted(data.rows, order)) {
    const line = body.insertRow();
    fillRow(line, row, data);
    line.onclick = () => setTriggerValue("open", row.number);
  }
  const hadFocus = frame.querySelector("td :focus");
  frame.replaceChildren(table);
  const open = table.querySelector("[aria-current=true]");
  if (hadFocus) open.querySelector("button").focus({ preventScroll: true });
  if (isNew) frame.scrollTop = open.offsetTop - 2 * headings.offsetHeight;
}
