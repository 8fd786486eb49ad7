// What one browser is looking at. The viewer and the panels beside it both draw from this.

import { clamp, coronalPicture, fetchPacked } from "./pictures.js";

const FETCHES_AT_ONCE = 4;
const REDRAW_WITHIN = 300; // milliseconds, when what has arrived is of a slice that is not on screen

/** A film or a study. `facts` are what Python says of it. */
class Stack {
  constructor(facts) {
    this.facts = facts;
    this.slice = facts.opening;
    this.depth = 0.55; // of the coronal cut, from front to back
    this.measures = new Map();
    this.forgetPictures();
  }

  forgetPictures() {
    this.loaded = new Map();
    this.requested = new Set();
    this.coronal = {};
  }

  get count() {
    return this.facts.frames.length;
  }

  pixels(number) {
    return this.loaded.get(this.facts.frames[number]);
  }

  /** A slice's pixels with as many of its layers as have come. */
  frame(number = this.slice, model = "") {
    const pixels = this.pixels(number);
    const [, layers, heat] = this.addresses(number, model).map((one) => this.loaded.get(one));
    return pixels && { ...pixels, ...layers?.about, maps: { ...layers?.maps, ...heat?.maps } };
  }

  /** Each is null until the server has prepared it, and empty if the slice has none. */
  addresses(number, model) {
    const { frames, layers, heat } = this.facts;
    return [frames[number], layers[number], model in heat ? heat[model][number] : ""];
  }

  /** The models' answers on the nearest slice that they saw, and its number. */
  get nearestAsked() {
    const distance = ([number]) => Math.abs(number - this.slice);
    return this.facts.asked.toSorted((a, b) => distance(a) - distance(b))[0] ?? [this.slice, []];
  }

  /** How many rows a coronal cut can choose from. */
  get rows() {
    return [...this.loaded.values()].find((picture) => picture.rows)?.rows ?? 1;
  }

  get row() {
    return clamp(Math.floor(this.depth * this.rows), 0, this.rows - 1);
  }

  coronalPicture(model) {
    const key = [this.row, this.loaded.size, model].join();
    if (this.coronal.key !== key) {
      const slices = this.facts.frames.map((_, number) => this.frame(number, model));
      const picture = coronalPicture(slices, this.facts.positions, this.row);
      this.coronal = { key, picture };
    }
    return this.coronal.picture;
  }

  /** The address nearest to the slice on screen that is still to be fetched. */
  nextAddress(model) {
    for (let distance = 0; distance < this.count; distance++) {
      for (const number of [this.slice + distance, this.slice - distance]) {
        for (const address of this.addresses(number, model)) {
          if (address && !this.requested.has(address)) return address;
        }
      }
    }
    return undefined;
  }

  /** The addresses of all the frames that it takes to show every slice. */
  needed(model) {
    return this.facts.frames.flatMap((_, number) => this.addresses(number, model));
  }
}

class Session {
  constructor(id) {
    this.id = id;
    this.stacks = [];
    this.listeners = new Set();
    this.fetching = 0;
    this.tool = "window";
    this.layers = new Set(["lungs", "opacity"]);
    this.model = "";
    this.coronal = false;
    this.linked = true;
    this.unreported = false;
    this.hasScrolled = false;
    this.resetView();
  }

  resetView() {
    this.windows = {};
    this.inverted = false;
    this.zoom = 1;
    this.pan = [0, 0]; // in pictures' widths and heights
  }

  /** Take what Python has sent. Stacks that were here before keep their slice and measures. */
  update(data) {
    const known = new Map(this.stacks.map((stack) => [stack.facts.id, stack]));
    const isRead = this.data?.progress && !data.progress;
    this.data = data;
    this.stacks = data.stacks.map((facts) =>
      Object.assign(known.get(facts.id) ?? new Stack(facts), { facts }),
    );
    this.coronal &&= this.hasCoronal;
    if (isRead && !this.hasScrolled) this.stacks[0].slice = data.stacks[0].opening;
    if (!data.models.some(({ name }) => name === this.model)) this.model = "";
    if (known.size && this.stacks.some((stack) => !known.has(stack.facts.id))) {
      this.goTo(this.stacks[0], this.stacks[0].slice);
    }
    this.unreported ||= isRead || known.size !== this.stacks.length;
    this.redraw();
  }

  get hasCoronal() {
    return this.stacks.every((stack) => stack.facts.positions);
  }

  redraw() {
    this.later = clearTimeout(this.later);
    this.load();
    if (this.drawing) return;
    this.drawing = requestAnimationFrame(() => {
      this.drawing = 0;
      for (const listener of this.listeners) listener();
    });
  }

  /** The user has changed what is on screen. */
  changed() {
    this.unreported = true;
    this.redraw();
  }

  load() {
    if (!this.listeners.size) return;
    const neediest = this.stacks.toSorted((a, b) => a.requested.size - b.requested.size);
    for (const stack of neediest) {
      const address = this.fetching < FETCHES_AT_ONCE && stack.nextAddress(this.model);
      if (address) {
        this.fetchInto(stack, address);
        this.load();
        return;
      }
    }
  }

  async fetchInto(stack, address) {
    const { loaded, requested } = stack;
    requested.add(address);
    this.fetching += 1;
    try {
      loaded.set(address, await fetchPacked(address));
      this.unreported ||= address === stack.facts.heat[this.model]?.[stack.slice];
    } catch {
      // While a page reruns, an address may be gone for a moment.
      await new Promise((resume) => setTimeout(resume, 1000));
      requested.delete(address);
    }
    this.fetching -= 1;
    if (this.fetching && !stack.addresses(stack.slice, this.model).includes(address)) {
      this.load();
      this.later ??= setTimeout(() => this.redraw(), REDRAW_WITHIN);
    } else this.redraw();
  }

  picture(stack) {
    return this.coronal ? stack.coronalPicture(this.model) : stack.frame(stack.slice, this.model);
  }

  windowOf(picture) {
    return this.windows[picture.unit] ?? this.data.presets[picture.unit][0];
  }

  measuresOn(stack) {
    const place = this.coronal ? `row ${stack.row}` : stack.slice;
    if (!stack.measures.has(place)) stack.measures.set(place, []);
    return stack.measures.get(place);
  }

  goTo(stack, slice) {
    this.hasScrolled = true;
    stack.slice = clamp(slice, 0, stack.count - 1);
    for (const other of this.linked ? this.stacks : []) {
      if (other !== stack) other.slice = stack.facts.counterparts[stack.slice];
    }
    this.changed();
  }

  scroll(stack, steps) {
    if (!this.coronal) return this.goTo(stack, stack.slice + steps);
    for (const moved of this.linked ? this.stacks : [stack]) {
      moved.depth = clamp(moved.depth + (2 * steps) / stack.rows, 0, 1);
    }
    return this.changed();
  }

  toggleLayer(name) {
    if (!this.layers.delete(name)) this.layers.add(name);
    this.changed();
  }
}

let current;

/** Another scan starts afresh, so that no setting carries over to it. */
export function sessionOf(id) {
  if (current?.id !== id) current = new Session(id);
  return current;
}
