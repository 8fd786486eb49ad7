// Sending the viewer's events to Python without swallowing a click elsewhere on the page.
//
// Streamlit joins the events of one moment. If one is the viewer's, only the viewer runs again, and
// the button that was clicked does nothing. So ours wait until a click is over.

const LONGEST_PRESS = 1500; // milliseconds
const AFTER_A_CLICK = 100;

export class Sender {
  constructor(signal) {
    this.waiting = new Map();
    this.freeFrom = 0;
    for (const type of ["pointerup", "pointercancel"]) {
      document.addEventListener(type, () => this.release(), { signal, capture: true });
    }
    signal.addEventListener("abort", () => clearTimeout(this.timer));
  }

  /** A press has begun outside the viewer. */
  hold() {
    this.freeFrom = performance.now() + LONGEST_PRESS;
  }

  release() {
    this.freeFrom = Math.min(this.freeFrom, performance.now() + AFTER_A_CLICK);
    this.flush();
  }

  send(event, value) {
    this.waiting.set(event, value);
    this.flush();
  }

  flush() {
    clearTimeout(this.timer);
    const wait = this.freeFrom - performance.now();
    if (wait > 0) {
      this.timer = setTimeout(() => this.flush(), wait);
      return;
    }
    for (const [event, value] of this.waiting) this.trigger(event, value);
    this.waiting.clear();
  }
}
