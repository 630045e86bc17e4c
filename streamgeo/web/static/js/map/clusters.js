// The live map's bubbles. The server gathers documents into cells that suit the zoom.

import { get, url } from "../api.js";
import { fill, h } from "../dom.js";
import { compact, count, headline } from "../format.js";
import { Loader } from "../loader.js";
import { changed } from "../router.js";
import { marker, visibleBox } from "./map.js";

const CELL_PIXELS = 64;
const OVERLAP = 3; // pixels
const POPUP_DOCUMENTS = 4;

/** Adds the bubbles of the documents that pass `filters()`, and returns their loader. */
export function addClusters(map, signal, filters) {
  let bubbles = new Map(); // by cell: one that stays keeps its keyboard focus
  const element = map.getContainer();
  const onOpen = (cluster) => open(map, cluster, filters(), signal);

  function fetch(signal) {
    const cell_degrees = (360 * CELL_PIXELS) / (256 * 2 ** map.getZoom());
    return get("clusters", { ...filters(), box: visibleBox(map), cell_degrees }, signal);
  }

  function show({ clusters }, asked) {
    const before = bubbles;
    bubbles = new Map();
    for (const circle of circlesOf(map, clusters)) {
      const key = circle.cluster.box.join();
      const bubble = before.get(key) ?? new Bubble(map, onOpen);
      before.delete(key);
      bubbles.set(key, bubble);
      bubble.update(circle, !asked);
    }
    for (const gone of before.values()) gone.marker.remove();
  }

  // The list beside the map explains a failure.
  const fail = () => show({ clusters: [] });
  return new Loader(element, { signal, fetch, show, fail, every: 400 });
}

class Bubble {
  constructor(map, onOpen) {
    this.map = map;
    this.button = h("button.bubble", { onclick: () => onOpen(this.cluster) });
    this.marker = marker([0, 0], this.button).addTo(map);
  }

  update({ cluster, centre, size }, live) {
    const grew = live && cluster.count > (this.cluster?.count ?? 0);
    this.cluster = cluster;
    this.marker.setLatLng(this.map.unproject(centre));
    this.button.style.setProperty("--size", `${size}px`);
    this.button.title = this.button.ariaLabel = describe(cluster);
    fill(this.button, compact(cluster.count));
    this.button.classList.toggle("grew", grew);
  }
}

/** Each cluster's size and centre in pixels. One that would hide a larger one steps aside. */
function circlesOf(map, clusters) {
  const largest = Math.max(20, ...clusters.map((cluster) => cluster.count));
  const circles = [];
  for (const cluster of clusters) {
    const size = Math.round(20 + 28 * Math.sqrt((cluster.count - 1) / largest));
    let centre = map.project(pointOf(map, cluster));
    for (const other of circles) {
      const [apart, wanted] = [centre.distanceTo(other.centre), (size + other.size) / 2 - OVERLAP];
      if (!apart || apart >= wanted) continue;
      centre = other.centre.add(centre.subtract(other.centre).multiplyBy(wanted / apart));
    }
    circles.push({ cluster, centre, size });
  }
  return circles;
}

/** The cluster's point, on the copy of the world that is in view. */
function pointOf(map, { lat, lon }) {
  return [lat, lon + 360 * Math.round((map.getCenter().lng - lon) / 360)];
}

function describe({ name, places, count: documents }) {
  const others = places > 1 ? ` and ${count(places - 1, "other place")}` : "";
  return `${name ?? "Here"}${others}: ${count(documents, "document")}`;
}

/** Zoom in on a cluster of several places; list the newest documents of any other. */
async function open(map, cluster, filters, signal) {
  const point = pointOf(map, cluster);
  if (cluster.places > 1 && cluster.count > POPUP_DOCUMENTS && map.getZoom() < map.getMaxZoom()) {
    map.getContainer().focus({ preventScroll: true });
    return map.setView(point, map.getZoom() + 2);
  }
  const query = { ...filters, box: cluster.box.join(), order: "time", k: POPUP_DOCUMENTS };
  const { hits } = await get("search", query, signal).catch(() => ({ hits: [] }));
  if (signal.aborted) return;
  const link = (hit) => h("a", { href: url("/document", { id: hit.id }) }, headline(hit));
  const all = changed({ place: cluster.place_id, view: null });
  const content = h(
    "div.popup",
    h("strong", describe(cluster)),
    h(
      "ul",
      hits.map((hit) => h("li", link(hit))),
    ),
    cluster.place_id && h("a.more", { href: all }, `Search for ${cluster.name}`),
  );
  map.openPopup(content, point, {
    offset: [0, -4],
    minWidth: 240,
    autoPanPaddingTopLeft: [50, 50],
  });
  content.querySelector("a")?.focus({ preventScroll: true });
}
