// Numbered circles on a map, which keep clear of each other.

import { fill, h } from "../dom.js";
import { compact } from "../format.js";
import { marker, meet } from "./map.js";

const OVERLAP = 3; // pixels
const GAP = 4; // between a bubble and its caption
const RING_MS = 1500;
const CAPTIONS = 12; // the others show under the pointer
// To the right and the left, then a little higher and lower there, then above and below.
const SIDES = [0, -0.4, 0.4]
  .flatMap((down) => [1, -1].map((across) => [across, down]))
  .concat([-1, 1].map((down) => [0, down]));

/**
 * Returns `draw(items, live)`. An item is {key, lat, lon, count, label, caption?, hot?, onclick},
 * and the first have the first claim to their places. With `live`, those that grew get a ring.
 */
export function addBubbles(map) {
  let [items, bubbles] = [[], new Map()]; // by key: one that stays keeps its keyboard focus

  function draw(latest, live = false) {
    const before = bubbles;
    [items, bubbles] = [latest, new Map()];
    for (const circle of circlesOf(map, items)) {
      const bubble = before.get(circle.item.key) ?? new Bubble(map);
      before.delete(circle.item.key);
      bubbles.set(circle.item.key, bubble);
      bubble.update(circle, live);
    }
    for (const gone of before.values()) gone.marker.remove();
    const buttons = [...bubbles.values()].map(({ button }) => button);
    const captions = buttons.flatMap((button) => button.querySelector(".caption") ?? []);
    if (captions.length) placeCaptions(map, captions, buttons);
  }

  map.on("moveend", () => draw(items));
  return draw;
}

/** A point, on the copy of the world that is in view. */
export function pointOf(map, { lat, lon }) {
  return [lat, lon + 360 * Math.round((map.getCenter().lng - lon) / 360)];
}

class Bubble {
  constructor(map) {
    this.map = map;
    this.button = h("button.bubble", { onclick: () => this.item.onclick() });
    L.DomEvent.disableClickPropagation(this.button); // or the map would close the new pop-up
    this.marker = marker([0, 0], this.button, { riseOnHover: true }).addTo(map);
  }

  update({ item, centre, size }, live) {
    const grew = live && item.count > (this.item?.count ?? 0);
    this.item = item;
    this.marker.setLatLng(this.map.unproject(centre));
    this.button.style.setProperty("--size", `${size}px`);
    this.button.title = this.button.ariaLabel = item.label;
    const content = [compact(item.count), item.caption].flat();
    const text = content.map((part) => part?.textContent ?? part).join();
    const caption = () => item.caption && h("span.caption", { dir: "auto" }, item.caption);
    if (text !== this.text) fill(this.button, content[0], caption());
    this.text = text;
    this.button.classList.toggle("hot", Boolean(item.hot));
    if (!grew) return;
    this.button.classList.add("grew");
    clearTimeout(this.ring);
    this.ring = setTimeout(() => this.button.classList.remove("grew"), RING_MS);
  }
}

/** Each item's size and centre in pixels. One that would hide an earlier one steps aside. */
function circlesOf(map, items) {
  const largest = Math.max(20, ...items.map((item) => item.count));
  const circles = [];
  for (const item of items) {
    const size = Math.round(20 + 28 * Math.sqrt((item.count - 1) / largest));
    const home = map.project(pointOf(map, item));
    const hides = (other) => centre.distanceTo(other.centre) < (size + other.size) / 2 - OVERLAP;
    let centre = home;
    for (let turn = 0; circles.some(hides); turn += 0.5) {
      centre = home.add([turn * Math.cos(turn), turn * Math.sin(turn)]); // outwards on a spiral
    }
    circles.push({ item, centre, size });
  }
  return circles;
}

/** Each caption in turn takes the first side of its bubble that has room, or is hidden. */
function placeCaptions(map, captions, buttons) {
  const box = (element) => element.getBoundingClientRect();
  const [frame, taken] = [box(map.getContainer()), buttons.map(box)];
  const free = (own) =>
    own.left >= frame.left &&
    own.right <= frame.right &&
    own.top >= frame.top &&
    own.bottom <= frame.bottom &&
    !taken.some((other) => meet(own, other));
  const measured = captions.map((caption) => [caption, box(caption), box(caption.parentElement)]);
  for (const [i, [caption, { width, height }, bubble]] of measured.entries()) {
    const [across, down] = [(bubble.width + width) / 2 + GAP, (bubble.height + height) / 2 + GAP];
    const [x, y] = [bubble.x + (bubble.width - width) / 2, bubble.y + (bubble.height - height) / 2];
    const at = ([dx, dy]) => new DOMRect(x + dx, y + dy, width, height);
    const shifts = SIDES.map(([right, below]) => [right * across, below * down]);
    const wanted = i < CAPTIONS && meet(bubble, frame);
    const shift = wanted ? shifts.find((each) => free(at(each))) : null;
    if (shift) taken.push(at(shift));
    caption.classList.toggle("covered", !shift);
    caption.style.transform = `translate(${(shift ?? shifts[0]).map((n) => `${n}px`)})`;
  }
}
