// Saves a file that came as this element's data: a line of JSON, and then its bytes.

let saved;

export default function mount({ data }) {
  const end = data.indexOf(10);
  const { id, name } = JSON.parse(new TextDecoder().decode(data.subarray(0, end)));
  if (id === saved) return;
  saved = id;
  const href = URL.createObjectURL(new Blob([data.subarray(end + 1)]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
