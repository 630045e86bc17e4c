// The live map, with its search, list, timeline and trending places.

import { h } from "../dom.js";
import { addClusters } from "../map/clusters.js";
import { createMap, showPlaces, showWorld, visibleBox } from "../map/map.js";
import { results } from "../parts/results.js";
import { filtersOf, searchBar } from "../parts/search-bar.js";
import { timeline } from "../parts/timeline.js";
import { trending } from "../parts/trending.js";
import { changed, go, remember } from "../router.js";

export function showLive(root, signal) {
  let [filters, order] = [{}, "time"];
  let toFit = false; // whether the map still has to go to the searched places
  let placing = false; // whether the URL, not the user, is moving the map

  const onchange = () => go(changed({ area: inView.checked ? "visible" : null }));
  const inView = h("input", { type: "checkbox", onchange });
  const listed = () => ({ ...filters, box: inView.checked && !toFit ? visibleBox(map) : null });

  const bar = searchBar(signal);
  const list = results(signal, () => ({ ...listed(), order }), onPlaces);
  const periods = timeline(signal, listed);
  const trends = trending(signal, listed);
  const canvas = h("div.map", { "aria-label": "Map of the documents" });
  const area = h("label.in-view", inView, "Search the visible area");
  const side = h("div.side", trends.element, list.element);
  root.append(h("div.live", bar.element, side, periods.element, h("div.stage", area, canvas)));

  const map = createMap(canvas, signal);
  const clusters = addClusters(map, signal, () => filters);
  const loadListed = () => [list, periods, trends].forEach((part) => part.load());

  function onPlaces(places) {
    bar.name(places);
    if (!toFit) return;
    toFit = false;
    place(() => showPlaces(map, places));
    onMove(); // even if the map was already there
  }

  function place(move) {
    placing = true;
    move();
    placing = false;
  }

  function onMove() {
    if (placing) return;
    const { lat, lng } = map.getCenter().wrap();
    remember({ view: `${lat.toFixed(3)},${lng.toFixed(3)},${map.getZoom()}` });
    clusters.load();
    if (inView.checked) loadListed();
  }

  map.on("moveend", onMove);

  return (parameters) => {
    filters = filtersOf(parameters);
    order = filters.place && parameters.get("order") === "score" ? "score" : "time";
    inView.checked = parameters.has("area");
    const view = (parameters.get("view") ?? "").split(",").map(Number);
    const viewed = view.length === 3 && view.every(Number.isFinite);
    toFit = !viewed && Boolean(filters.place || filters.near);

    map.closePopup();
    if (viewed) place(() => map.setView(view.slice(0, 2), view[2], { animate: false }));
    else if (!toFit) place(() => showWorld(map));

    bar.update(filters);
    loadListed();
    if (toFit) clusters.show({ clusters: [] });
    else clusters.load();
  };
}
