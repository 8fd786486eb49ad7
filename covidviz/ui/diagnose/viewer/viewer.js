// The viewer: its buttons, its keys, and the little that it tells the server.

import { Curve } from "./curve.js";
import { snapshot } from "./painting.js";
import { element, Pane } from "./pane.js";
import { Sender } from "./sender.js";

const ASK_AGAIN_AFTER = 8000; // milliseconds; a wish is lost if the page reruns at that moment

// Paths on a grid of 20.
const ICONS = {
  window: "M10 3a7 7 0 1 0 0 14a7 7 0 0 0 0-14v14M10 6h5M10 9h7M10 12h6.5M10 15h4",
  pan: "M10 2v16M2 10h16M7.5 4.5L10 2l2.5 2.5M7.5 15.5L10 18l2.5-2.5M4.5 7.5L2 10l2.5 2.5M15.5 7.5L18 10l-2.5 2.5",
  zoom: "M8.5 3a5.5 5.5 0 1 0 .01 0M12.5 12.5L17.5 17.5M6 8.5h5M8.5 6v5",
  ruler: "M2 14L14 2l4 4L6 18zM5.5 10.5l2 2M8.5 7.5l2 2M11.5 4.5l2 2",
  region: "M2 10a8 6 0 1 0 16 0a8 6 0 1 0-16 0M10 8v4M8 10h4",
  erase: "M4 6h12M8 6V3h4v3M5.5 6l1 11h7l1-11",
  invert: "M3 3h14v14H3zM17 3L3 17M17 8l-9 9M17 13l-4 4",
  link: "M8 6H6a4 4 0 0 0 0 8h2M12 6h2a4 4 0 0 1 0 8h-2M7 10h6",
  reset: "M4 7a7 7 0 1 1-1 4M4 2.5V7h4.5",
  save: "M10 3v10M6 9l4 4l4-4M4 17h12",
  full: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
};
const TOOLS = {
  window: ["Window and level", "drag; W"],
  pan: ["Pan", "middle button or Shift; P"],
  zoom: ["Zoom", "right button, Ctrl + wheel, + and -; Z"],
  ruler: ["Ruler", "M"],
  region: ["Region mean", "E"],
};
const TOOL_KEYS = { w: "window", p: "pan", z: "zoom", m: "ruler", e: "region" };
const SCROLL_KEYS = {
  ...{ ArrowUp: -1, ArrowLeft: -1, PageUp: -10, Home: -1e6 },
  ...{ ArrowDown: 1, ArrowRight: 1, PageDown: 10, End: 1e6 },
};

export class Viewer {
  constructor(session, parent) {
    this.session = session;
    this.refreshers = [];
    this.panes = [];
    this.curve = new Curve(session);
    this.stage = element("div", { className: "stage" });
    this.status = element("span", { className: "status" });
    const parts = [this.rail(), this.bar(), this.stage, this.strip()];
    this.root = element("div", { className: "viewer", tabIndex: 0, role: "group" }, ...parts);
    this.root.ariaLabel = "Viewer";
    parent.append(this.root);

    this.ending = new AbortController();
    const { signal } = this.ending;
    document.addEventListener("keydown", (event) => this.key(event), { signal });
    this.sender = new Sender(signal);
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, (event) => this.turnAway(event), { signal, capture: true });
    }
    this.root.addEventListener("pointerleave", () => this.report());
    for (const type of ["pointerdown", "wheel"]) {
      this.stage.addEventListener(type, () => this.root.focus({ preventScroll: true }));
    }
    this.resizing = new ResizeObserver(() => session.redraw());
    this.resizing.observe(this.stage);
  }

  close() {
    this.ending.abort();
    this.resizing.disconnect();
    clearTimeout(this.retry);
    this.root.remove();
    for (const stack of this.session.stacks) stack.forgetPictures();
  }

  /** `state` gives the properties that follow the session, such as ariaPressed and hidden. */
  control(made, state) {
    this.refreshers.push(() => Object.assign(made, state()));
    return made;
  }

  chip(text, act, state) {
    const onclick = () => {
      act();
      this.session.changed();
    };
    return this.control(element("button", { type: "button", onclick }, text), state);
  }

  icon(name, [label, hint], act, state = () => ({})) {
    const button = this.chip("", act, state);
    button.innerHTML = `<svg viewBox="0 0 20 20" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;
    return Object.assign(button, { ariaLabel: label, title: hint ? `${label} (${hint})` : label });
  }

  rail() {
    const { session } = this;
    const tools = Object.entries(TOOLS).map(([tool, words]) =>
      this.icon(
        tool,
        words,
        () => Object.assign(session, { tool }),
        () => ({ ariaPressed: session.tool === tool }),
      ),
    );
    return element(
      "div",
      { className: "rail", role: "toolbar" },
      ...tools,
      this.icon("erase", ["Erase the last measure", "Delete"], () => this.erase()),
      element("hr"),
      this.icon(
        "invert",
        ["Invert", "I"],
        () => this.invert(),
        () => ({ ariaPressed: session.inverted }),
      ),
      this.icon(
        "link",
        ["Scroll together"],
        () => {
          session.linked = !session.linked;
          session.goTo(session.stacks[0], session.stacks[0].slice);
        },
        () => ({ ariaPressed: session.linked, hidden: !(session.stacks[1]?.count > 1) }),
      ),
      this.icon("reset", ["Reset the view", "Space"], () => session.resetView()),
      element("hr"),
      this.icon("save", ["Save as PNG"], () => this.save()),
      this.icon("full", ["Full screen", "F"], () => this.fullScreen()),
    );
  }

  bar() {
    const { session } = this;
    const chips = session.data.layers.map(({ name, colour }, number) => {
      const chip = this.chip(
        "",
        () => session.toggleLayer(name),
        () => ({
          textContent: session.data.layers[number].title || "",
          hidden: !session.data.layers[number].title,
          ariaPressed: session.layers.has(name),
          disabled: session.coronal && !colour,
        }),
      );
      chip.style.setProperty("--mark", colour ?? "#dce6ee");
      return chip;
    });
    const coronal = this.chip(
      "Coronal",
      () => this.turnPlane(),
      () => ({ ariaPressed: session.coronal, hidden: !session.hasCoronal }),
    );
    const parts = [this.presetMenu(), coronal, this.status, ...chips, this.heatMenu()];
    return element("div", { className: "bar" }, ...parts);
  }

  /** The presets of the picture on screen, which may be in Hounsfield units or in grey levels. */
  presets() {
    this.unit = this.panes[0]?.shown()[0]?.unit ?? this.unit;
    return this.session.data.presets[this.unit] ?? [];
  }

  usePreset(number) {
    const preset = this.presets()[number];
    if (preset) this.session.windows[this.unit] = preset;
    this.session.changed();
  }

  presetMenu() {
    const menu = element("select", { ariaLabel: "Window preset" });
    menu.onchange = () => this.usePreset(menu.selectedIndex);
    return this.control(menu, () => {
      const titles = this.presets().map(({ title }) => title);
      if (menu.dataset.unit !== String(this.unit)) {
        menu.dataset.unit = this.unit;
        const custom = element("option", { hidden: true }, "Custom");
        menu.replaceChildren(...titles.map((title) => element("option", {}, title)), custom);
      }
      return { value: (this.unit && this.session.windowOf(this).title) ?? "Custom" };
    });
  }

  heatMenu() {
    const { session } = this;
    const menu = element("select", { ariaLabel: "Heat map" });
    menu.onchange = () => {
      session.model = menu.value;
      session.changed();
      this.askForMore();
    };
    return this.control(menu, () => {
      const models = [{ name: "", title: "No heat map" }, ...session.data.models];
      if (menu.length !== models.length) {
        menu.replaceChildren(...models.map(({ name, title }) => new Option(title, name)));
      }
      return { value: session.model, hidden: models.length === 1 };
    });
  }

  strip() {
    const { session } = this;
    const stack = () => session.stacks[0];
    const isOut = () => stack().facts.leftOut.includes(stack().slice);
    const leave = this.chip(
      "",
      () => this.sender.send("leave", { slice: stack().slice, out: !isOut() }),
      () => ({
        textContent: isOut() ? "Put slice back" : "Leave slice out",
        disabled: session.coronal || !(isOut() || stack().facts.mayLeave[stack().slice]),
      }),
    );
    const legend = session.data.curves.map(({ title, colour }) => {
      const entry = element("span", {}, title);
      entry.style.color = colour;
      return entry;
    });
    const side = element("div", {}, element("div", { className: "legend" }, ...legend), leave);
    const strip = element("div", { className: "strip" }, this.curve.canvas, side);
    return this.control(strip, () => ({ hidden: stack().count === 1 }));
  }

  draw() {
    const { session } = this;
    const stale = (stack, number) => this.panes[number]?.stack !== stack;
    if (this.panes.length !== session.stacks.length || session.stacks.some(stale)) {
      this.panes = session.stacks.map((stack) => new Pane(session, stack));
      this.stage.replaceChildren(...this.panes.map((pane) => pane.root));
    }
    for (const refresh of this.refreshers) refresh();
    for (const pane of this.panes) pane.draw();
    if (session.stacks[0].count > 1) this.curve.draw();
    const ready = session.stacks.flatMap((stack) =>
      stack.needed(session.model).flatMap((one) => (one === "" ? [] : stack.loaded.has(one))),
    );
    const part = ready.filter(Boolean).length / ready.length;
    const { progress } = session.data;
    this.status.textContent = progress || (part < 1 ? `${Math.floor(100 * part)}%` : "");
    this.root.ariaBusy = Boolean(progress) || part < 1;
    this.root.dataset.tool = session.tool;
  }

  /** The server prepares slices a few at a time, those nearest to the screen first. */
  askForMore() {
    clearTimeout(this.retry);
    const { stacks, model, data } = this.session;
    if (!data.progress && !stacks.some((stack) => stack.needed(model).includes(null))) return;
    this.sender.send("more", { slices: stacks.map((stack) => stack.slice), model });
    this.retry = setTimeout(() => this.askForMore(), ASK_AGAIN_AFTER);
  }

  turnAway(event) {
    const path = event.composedPath();
    if (path.includes(this.root)) return;
    // A link leaves the page, so what is on screen can't wait for the click to end.
    if (event.type === "pointerdown" && !path.some(({ href }) => href)) this.sender.hold();
    this.report();
  }

  /** When the user turns to something else, the server learns what was on screen, for exports. */
  report() {
    const { session } = this;
    const isWhole = this.panes.length && this.panes.every((pane) => pane.shown().length);
    if (!session.unreported || !isWhole) return;
    session.unreported = false;
    this.sender.send("screen", {
      stacks: session.stacks.map((stack) => stack.facts.id),
      slices: session.stacks.map((stack) => stack.slice),
      picture: snapshot(session, this.panes[0].size).toDataURL("image/jpeg", 0.95),
    });
  }

  get activePane() {
    return this.panes.find((pane) => pane.pointer) ?? this.panes[0];
  }

  invert() {
    this.session.inverted = !this.session.inverted;
  }

  turnPlane() {
    const coronal = this.session.hasCoronal && !this.session.coronal;
    Object.assign(this.session, { coronal, zoom: 1, pan: [0, 0] });
  }

  erase() {
    const panes = [this.activePane, ...this.panes];
    const lists = panes.map((pane) => this.session.measuresOn(pane.stack));
    lists.find((measures) => measures.length)?.pop();
  }

  save() {
    snapshot(this.session, this.panes[0].size, this.session.data.footer).toBlob((blob) => {
      const href = URL.createObjectURL(blob);
      element("a", { href, download: "covidviz-view.png" }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    });
  }

  fullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else this.root.requestFullscreen?.();
  }

  key(event) {
    const [target] = event.composedPath();
    const isOurs = target === document.body || this.root.contains(target);
    // Space presses a button and scrolls the page, so it is ours only on the viewer itself.
    const isTaken = target.tagName === "SELECT" || (event.key === " " && target !== this.root);
    const pane = this.activePane;
    if (!pane || !isOurs || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    const { session } = this;
    const letter = event.key.toLowerCase();
    const actions = {
      i: () => this.invert(),
      c: () => this.turnPlane(),
      f: () => this.fullScreen(),
      " ": () => session.resetView(),
      "+": () => pane.zoomBy(1.25),
      "=": () => pane.zoomBy(1.25),
      "-": () => pane.zoomBy(0.8),
      delete: () => this.erase(),
      backspace: () => this.erase(),
    };
    if (SCROLL_KEYS[event.key] && pane.stack.count > 1) {
      session.scroll(pane.stack, SCROLL_KEYS[event.key]);
    } else if (TOOL_KEYS[letter]) session.tool = TOOL_KEYS[letter];
    else if (/^[1-9]$/.test(letter)) this.usePreset(letter - 1);
    else if (actions[letter]) actions[letter]();
    else return;
    event.preventDefault();
    session.changed();
  }
}
