// The live list of documents. It holds still while someone is reading it.

import { get, url } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { count } from "../format.js";
import { Loader, problem } from "../loader.js";
import { pulse } from "../pulse.js";
import { changed, go } from "../router.js";
import { switcher } from "./controls.js";
import { hitItem } from "./hits.js";

const PAGE = 30;
const EXPORTED = 10000;
const ORDERS = { time: ["Newest"], score: ["Best match"] };

/** `query()` gives the search's parameters; `onPlaces` is told the places that it took. */
export function results(signal, query, onPlaces) {
  const total = h("h1", "Documents");
  const order = switcher("Order", ORDERS, (order) => go(changed({ order })));
  const fresh = h(
    "button.fresh",
    { hidden: true, onclick: () => loader.load() },
    "Show the latest",
  );
  const body = h("div.results-body");
  const element = h("section.results", h("header", total, order.element), fresh, body);
  let [shown, paged] = [null, false];

  const reading = () =>
    paged || body.scrollTop > 0 || body.querySelector(".hits:hover, .hits:focus-within");

  function show(page, asked) {
    fill(total, count(page.total, "document"));
    onPlaces(page.places);
    const content = JSON.stringify(page.hits.map(({ score, ...hit }) => hit));
    if (!asked && content === shown && page.total) return;
    fresh.hidden = asked || !reading();
    if (!fresh.hidden) return;
    [shown, paged] = [content, false];
    const notes = page.places.map(({ note }) => note && h("p.note", note));
    const list = h("ol.hits");
    fill(body, notes, page.total ? [list, append(list, page), exports()] : nothing());
    body.scrollTop = 0;
  }

  /** Adds a page to the list, and returns the button for the next. */
  function append(list, { hits, cursor }) {
    list.append(...hits.map((hit) => hitItem(hit)));
    const more = h("button.more", { hidden: !cursor }, "Show more");
    more.onclick = async () => {
      more.disabled = paged = true;
      const next = await get("search", { ...query(), k: PAGE, cursor }, signal).catch(() => null);
      more.disabled = false;
      if (!next) return;
      const first = list.children.length;
      more.replaceWith(append(list, next));
      list.children[first]?.querySelector("a").focus();
    };
    return more;
  }

  function exports() {
    const link = (format, name) => {
      const href = url("/api/search", { ...query(), k: EXPORTED, format });
      return h("a", { href, download: `streamgeo.${format}` }, name);
    };
    const formats = [link("csv", "CSV"), " or ", link("geojson", "GeoJSON")];
    return h("p.exports", `Download up to ${count(EXPORTED, "document")} as `, formats);
  }

  function fail(error) {
    shown = null;
    fill(total, "Documents");
    fill(body, problem(error));
  }

  const fetch = (signal) => get("search", { ...query(), k: PAGE }, signal);
  const loader = new Loader(body, { signal, fetch, show, fail, every: 400 });
  body.addEventListener("pointerleave", () => fresh.hidden || loader.refresh());

  function load() {
    order.element.hidden = !query().place;
    order.set(query().order);
    return loader.load();
  }
  return { element, load };
}

function nothing() {
  if (pulse.latest?.documents) {
    return notice("Nothing matches", h("p", "Remove a filter, or wait: new matches appear here."));
  }
  const post = `curl ${location.origin}/api/documents \\\n  --json '{"text": "Hail hit Lyon."}'`;
  return notice(
    "No documents yet",
    h("p", "Add a file of news or a feed, and it appears here at once:"),
    h("pre", "streamgeo ingest news.jsonl"),
    h("p", "Or send one document:"),
    h("pre", post),
    h("p", "To look around on a sample, run ", h("code", "streamgeo demo --serve"), "."),
  );
}
