// One story: its documents with their copies folded, and its map, timeline and sources.

import { get, url } from "../api.js";
import { fill, h, section } from "../dom.js";
import { filtersOf } from "../filters.js";
import { capital, count, number, published } from "../format.js";
import { Loader, problem } from "../loader.js";
import { addBubbles } from "../map/bubbles.js";
import { clusters } from "../map/clusters.js";
import { createMap, showPlaces, withCorners } from "../map/map.js";
import { bars } from "../parts/controls.js";
import { exportMenu, searchOffer } from "../parts/exports.js";
import { copies, hitItem } from "../parts/hits.js";
import { refreshWithTheClock } from "../parts/period.js";
import { timeline } from "../parts/timeline.js";
import { changed, setTitle } from "../router.js";

const ORIGINALS = 200;
const AROUND_KM = 250; // of each of its places
const COLUMNS = 40;
const SOURCES = 12;

export function showStory(root, signal) {
  let [filters, fitting, fitted] = [{}, null, false];
  const listing = (more) => url("/", { ...filters, ...more });

  const [heading, list, sources] = [h("div"), h("div"), h("div")];
  const canvas = h("div.map.small", { "aria-label": "Map of the story" });
  const periods = timeline(signal, () => filters, COLUMNS);
  const menu = exportMenu(signal, () => searchOffer({ kind: "documents", filters, order: "time" }));
  const aside = h("aside", canvas, periods.element, sources);
  root.append(h("div.story", h("header", heading, menu), aside, list));

  const map = createMap(canvas, signal, { scrollWheelZoom: false });
  const draw = addBubbles(map);
  const caption = ({ name, places }) => (places > 1 ? `${name} +${places - 1}` : name);
  const named = (items, live) =>
    draw(
      items.map((item) => ({ ...item, caption: caption(item) })),
      live,
    );
  const bubbles = clusters(map, signal, () => filters, named);
  map.on("moveend", () => fitted && bubbles.load());

  function show({ stories: [story] }) {
    const { title, focus, about, documents, originals, first, last, hits } = story;
    setTitle(title);
    aside.hidden = menu.hidden = false;
    const times = [...new Set([first, last].map(published))];
    fill(
      heading,
      h("h2", "Story"),
      h("h1", { dir: "auto" }, title),
      h(
        "p.facts.byline",
        focus &&
          h("a.where", { href: url("/", { show: "stories", about: focus.place_id }) }, focus.name),
        story.section && h("span", capital(story.section)),
        h("a", { href: listing() }, count(documents, "document")),
        story.sources > 0 && h("span", count(story.sources, "source")),
        h("span", times.join(" to ")),
      ),
      h("p.quiet", { dir: "auto" }, story.terms.join(", ")),
      narrowed(),
    );
    const newest = hits.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time));
    const rest = h("a", { href: listing() }, `all ${count(documents, "document")}`);
    fill(
      list,
      section(
        "Documents, newest first",
        originals > hits.length &&
          h("p.note", `These are ${hits.length} of its reports. List `, rest, "."),
        h(
          "ol.hits",
          newest.map((hit) => hitItem(hit, copies(hit, signal))),
        ),
      ),
    );
    fitting ??= fit(about);
  }

  /** The map goes to the story's places once: after that it is the reader's. */
  async function fit(about) {
    canvas.ariaBusy = true;
    const around = about.map((place) => ({ ...place, radius_km: AROUND_KM }));
    const points = [...around, ...(await withCorners(around.slice(0, 1), signal))];
    if (signal.aborted) return;
    map.invalidateSize();
    showPlaces(map, points);
    fitted = true;
    bubbles.load();
  }

  function narrowed() {
    const whole = h("a", { href: url("/story", { id: filters.story }) }, "Show the whole story");
    return (
      Object.keys(filters).length > 1 &&
      h("p.note", "Only what passes your search counts here. ", whole)
    );
  }

  function fail(error) {
    aside.hidden = menu.hidden = true;
    fill(heading, problem(error), narrowed());
    fill(list);
  }

  function showSources({ counts, more }) {
    const row = ({ name, count: value }) => {
      const label = h("a", { href: changed({ source: name }), dir: "auto" }, name);
      return { label, value, text: number(value) };
    };
    const rest = more > 0 && h("p.quiet", `And ${count(more, "other source")}.`);
    fill(
      sources,
      counts.length > 0 &&
        section("Documents by source", bars(counts.map(row), counts[0].count), rest),
    );
  }

  const parts = [
    new Loader(list, {
      signal,
      fetch: (signal) =>
        get("stories", { ...filters, story: null, id: filters.story, k: ORIGINALS }, signal),
      show,
      fail,
      gist: ({ stories: [{ title, documents, hits }] }) => [
        title,
        documents,
        hits.map(({ score, ...hit }) => JSON.stringify(hit)).sort(),
      ],
      every: 2000,
    }),
    new Loader(sources, {
      signal,
      fetch: (signal) => get("counts", { ...filters, by: "source", k: SOURCES }, signal),
      show: showSources,
      every: 2000,
    }),
    periods,
  ];
  refreshWithTheClock(signal, () => filters, [...parts, bubbles]);

  return (parameters) => {
    filters = { ...filtersOf(parameters), story: parameters.get("id") };
    map.closePopup();
    parts.forEach((part) => part.load());
    if (fitted) bubbles.load();
  };
}
