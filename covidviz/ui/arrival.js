// Two things that Streamlit leaves undone when scans arrive.

// Its uploader sends a file's folder only if that was picked in a dialog. For one that was dragged
// in, the folder is in `relativePath`, such as "/smith/chest.png".
const picked = Object.getOwnPropertyDescriptor(File.prototype, "webkitRelativePath");
Object.defineProperty(File.prototype, "webkitRelativePath", {
  configurable: true,
  get() {
    return picked?.get.call(this) || (this.relativePath ?? "").replace(/^\.?\//, "");
  },
});

let shown;

// It also keeps the page scrolled to where an example was picked, which hides the reading.
export default function mount({ data }) {
  if (data.case !== shown) document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
  shown = data.case;
}
