// The live map of stories or of documents, with its search, list, timeline and trending places.

import { h } from "../dom.js";
import { filtersOf, placesIn } from "../filters.js";
import { areaTools } from "../map/area.js";
import { addBubbles } from "../map/bubbles.js";
import { clusters } from "../map/clusters.js";
import { createMap, showPlaces, showWorld, visibleBox, withCorners } from "../map/map.js";
import { storyMap } from "../map/stories.js";
import { switcher } from "../parts/controls.js";
import { exportMenu, searchOffer } from "../parts/exports.js";
import { namesakes } from "../parts/namesakes.js";
import { refreshWithTheClock } from "../parts/period.js";
import { ordersOf, results } from "../parts/results.js";
import { searchBar } from "../parts/search-bar.js";
import { timeline } from "../parts/timeline.js";
import { trending } from "../parts/trending.js";
import { changed, go, remember } from "../router.js";

const KINDS = {
  stories: ["Stories", "The documents on each event, together."],
  documents: ["Documents", "Each article and post."],
};

export function showLive(root, signal) {
  let [kind, filters, order, outline, places] = [null, {}, null, [], []];
  let toFit = false; // whether the map still has to go to the searched places
  let placing = false; // whether the URL, not the user, is moving the map

  const set = (changes) => go(changed({ show: kind, ...changes }));
  const inView = h("input", {
    type: "checkbox",
    onchange: () => set({ area: inView.checked ? "visible" : null, box: null }),
  });
  const listed = () => (inView.checked && !toFit ? { box: visibleBox(map), ...filters } : filters);
  const search = () => ({ kind, filters: listed(), order, places });

  const bar = searchBar(
    signal,
    exportMenu(signal, () => searchOffer(search())),
  );
  const kinds = switcher("Show", KINDS, (show) => set({ show, order: null }));
  const others = namesakes(signal, switched);
  const list = results(signal, search, onPage, others.element);
  const periods = timeline(signal, listed);
  const trends = trending(signal, listed);
  const canvas = h("div.map", { "aria-label": "Map" });
  const tools = h("div.map-tools", h("label", inView, "Search the visible area"));
  const side = h("div.side", kinds.element, trends.element, list.element);
  root.append(h("div.live", bar.element, side, periods.element, h("div.stage", tools, canvas)));

  const map = createMap(canvas, signal);
  const draw = addBubbles(map);
  const documents = clusters(map, signal, () => filters, draw);
  const showStories = storyMap(map, draw);
  const area = areaTools(map, signal, (within) => set({ within, view: null }));
  tools.append(area.element);
  const loadListed = () => [list, periods, trends].forEach((part) => part.load());
  refreshWithTheClock(signal, () => filters, [list, periods, trends, documents]);

  /** The address of this search with a namesake for one of its places. */
  function switched(query, placeId) {
    const swap = (names) => [names ?? []].flat().map((name) => (name === query ? placeId : name));
    const { place, about, near } = filters;
    return changed({ place: swap(place), about: swap(about), near: swap(near), view: null });
  }

  function onPage(page, asked) {
    if (kind === "stories") showStories(page?.items ?? [], listed(), !asked);
    places = page?.places ?? [];
    bar.name(places);
    others.show(places);
    if (page && toFit) fit();
  }

  async function fit() {
    const address = location.href;
    canvas.ariaBusy = true;
    const points = await withCorners(places, signal);
    canvas.ariaBusy = null;
    if (signal.aborted || address !== location.href) return;
    toFit = false;
    place(() => showPlaces(map, [...points, ...outline]));
    onMove(); // even if the map was already there
  }

  function place(move) {
    placing = true;
    move();
    placing = false;
  }

  function onMove() {
    if (placing || toFit) return;
    const { lat, lng } = map.getCenter().wrap();
    remember({ view: `${lat.toFixed(3)},${lng.toFixed(3)},${map.getZoom()}` });
    if (kind === "documents") documents.load();
    if (inView.checked) loadListed();
  }

  map.on("moveend", onMove);

  return (parameters) => {
    // A search with no `show` is of documents, as links from elsewhere expect.
    if (!parameters.size) remember({ show: "stories" });
    const before = kind;
    kind = !parameters.size || parameters.get("show") === "stories" ? "stories" : "documents";
    filters = filtersOf(parameters);
    const orders = ordersOf(kind, filters);
    order = orders.find((name) => name === parameters.get("order")) ?? orders[0];
    inView.checked = parameters.has("area");
    outline = area.show(filters.within);
    const view = (parameters.get("view") ?? "").split(",").map(Number);
    const viewed = view.length === 3 && view.every(Number.isFinite);
    toFit = !viewed && Boolean(placesIn(filters).length || filters.near || outline.length);

    map.closePopup();
    if (viewed) place(() => map.setView(view.slice(0, 2), view[2], { animate: false }));
    else if (!toFit) place(() => showWorld(map));

    kinds.set(kind);
    bar.update(search());
    loadListed();
    if (toFit || kind !== before) (showStories(null), draw([]));
    if (toFit || kind === "stories") documents.stop();
    else documents.load();
  };
}
