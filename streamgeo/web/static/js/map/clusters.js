// Documents on a map. The server gathers them into cells that suit the zoom.

import { get, url } from "../api.js";
import { fill, h } from "../dom.js";
import { count, headline } from "../format.js";
import { Loader } from "../loader.js";
import { changed } from "../router.js";
import { pointOf } from "./bubbles.js";
import { popupAt } from "./map.js";

const CELL_PIXELS = 64;
const POPUP_DOCUMENTS = 4;
const EDGE = 0.00002; // degrees: a point on a cell's east or north edge belongs to the next cell

/** A loader that gives `draw` the bubbles of the documents that pass `filters()`. */
export function clusters(map, signal, filters, draw) {
  function fetch(signal) {
    const cell_degrees = (360 * CELL_PIXELS) / (256 * 2 ** map.getZoom());
    const box = filters().box ?? visibleCells(map, cell_degrees);
    return get("clusters", { ...filters(), box, cell_degrees }, signal);
  }

  const bubble = (cluster) => ({
    ...cluster,
    key: cluster.box.join(),
    label: `${nameOf(cluster)}: ${count(cluster.count, "document")}`,
    onclick: () => open(map, cluster, filters(), signal),
  });
  const show = (found, asked) => draw(found.clusters.map(bubble), !asked);
  const fail = () => draw([]); // the list beside the map explains
  return new Loader(map.getContainer(), { signal, fetch, show, fail, every: 700 });
}

/** The box of every cell in view, whole, so that a bubble at the edge counts all that it opens. */
function visibleCells(map, side) {
  const area = map.getBounds();
  const [down, up] = [Math.floor, Math.ceil].map((round) => (n) => round(n / side) * side);
  const [south, north] = [Math.max(down(area.getSouth()), -90), Math.min(up(area.getNorth()), 90)];
  return [down(area.getWest()), south, up(area.getEast()), north].join();
}

/** The `box` filter that finds a cluster's documents: its cell, as far as that is in `outer`. */
function boxOf([west, south, east, north], outer) {
  const own = [west, south, east - (east < 180) * EDGE, north - (north < 90) * EDGE];
  const limits = outer?.split(",").map(Number) ?? own;
  const inner = (n, i) => (i < 2 ? Math.max : Math.min)(n, limits[i]);
  return (limits[0] <= limits[2] ? own.map(inner) : own).map((n) => +n.toFixed(6)).join();
}

function nameOf({ name, places }) {
  return (name ?? "Here") + (places > 1 ? ` and ${count(places - 1, "other place")}` : "");
}

/** A pop-up of the cluster's newest documents, which stays current until it closes. */
async function open(map, cluster, filters, life) {
  const [point, box] = [pointOf(map, cluster), boxOf(cluster.box, filters.box)];
  const [content, closed] = [h("div.popup"), new AbortController()];
  const popup = popupAt(map, point, content);
  popup.on("remove", () => closed.abort());

  function zoomIn() {
    map.closePopup().getContainer().focus({ preventScroll: true });
    map.setView(point, map.getZoom() + 2);
  }

  function show({ total, hits }, asked) {
    const link = (hit) =>
      h("a", { href: url("/document", { id: hit.id }), dir: "auto" }, headline(hit));
    const all = h("a", { href: changed({ box, area: null }) }, `List ${count(total, "document")}`);
    const splits = cluster.places > 1 && map.getZoom() < map.getMaxZoom();
    fill(
      content,
      h("strong", nameOf(cluster)),
      h("p.actions", all, splits && h("button.link", { onclick: zoomIn }, "Zoom in")),
      h(
        "ul",
        hits.map((hit) => h("li", link(hit))),
      ),
    );
    if (!asked) return;
    popup.openOn(map);
    all.focus({ preventScroll: true });
  }

  const query = { ...filters, box, order: "time", k: POPUP_DOCUMENTS };
  const fetch = (signal) => get("search", query, signal);
  const loader = new Loader(content, {
    signal: AbortSignal.any([life, closed.signal]),
    fetch,
    show,
  });
  await loader.load();
  if (loader.error) popup.openOn(map);
}
