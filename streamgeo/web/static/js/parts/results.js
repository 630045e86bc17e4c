// The live list of stories or of documents. It holds still while someone is reading it.

import { get } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { placesIn } from "../filters.js";
import { count } from "../format.js";
import { Loader, problem } from "../loader.js";
import { pulse } from "../pulse.js";
import { changed, go, visit } from "../router.js";
import { switcher } from "./controls.js";
import { hitItem } from "./hits.js";
import { storyItem } from "./stories.js";

const PAGE = 30;
const MOST_STORIES = 500;

// `first` gets the first `k` items, and `next` those after a page. A page is {items, more, ...}.
const KINDS = {
  stories: {
    orders: { rising: ["Rising"], size: ["Largest"], new: ["Newest"] },
    heading: ({ total, documents }) => [
      count(total, "story", "stories"),
      h("small", ` in ${count(documents, "document")}`),
    ],
    item: storyItem,
    every: 700,
    async first({ filters, order }, k, signal) {
      const [{ stories, total, places }, matches] = await Promise.all([
        get("stories", { ...filters, order, k: Math.min(k, MOST_STORIES) }, signal),
        get("search", { ...filters, order: "time", k: 0 }, signal),
      ]);
      const more = k < Math.min(total, MOST_STORIES);
      return { items: stories, total, places, documents: matches.total, more, k };
    },
    next: (search, { k }, signal) => KINDS.stories.first(search, k + PAGE, signal),
  },
  documents: {
    orders: { time: ["Newest"], score: ["Best match"] },
    heading: ({ total }) => count(total, "document"),
    item: (hit) => hitItem(hit),
    every: 400,
    async first({ filters, order }, k, signal, cursor) {
      const page = await get("search", { ...filters, order, k, cursor }, signal);
      return { ...page, items: page.hits.map(({ score, ...hit }) => hit), more: page.cursor };
    },
    next: (search, { cursor }, signal) => KINDS.documents.first(search, PAGE, signal, cursor),
  },
};

/** The orders that a search can have. The first is the default. */
export function ordersOf(kind, filters) {
  const scored = kind === "stories" || placesIn(filters).length || filters.words;
  return Object.keys(KINDS[kind].orders).slice(0, scored ? undefined : 1);
}

/** `search()` gives {kind, filters, order}. `onPage` is told each first page, or null. */
export function results(signal, search, onPage, notes) {
  const [total, ordering, body] = [h("h1"), h("div"), h("div")];
  const fresh = h("button.fresh", { hidden: true, onclick: showLatest }, "Show the latest");
  const scroller = h("div.results-body.scrolls", notes, body);
  const element = h("section.results", h("header", total, ordering), fresh, scroller);
  let [shown, waiting] = [null, null]; // the first items as drawn, and a page that is held back

  const reading = () =>
    visit.rows ||
    scroller.scrollTop ||
    scrollY ||
    body.querySelector(".hits:is(:hover, :focus-within)");

  function show(page, asked) {
    fill(total, KINDS[search().kind].heading(page));
    const items = page.items.slice(0, PAGE);
    onPage({ ...page, items }, asked);
    const content = JSON.stringify(items);
    const news = asked || content !== shown || !page.total;
    waiting = news && !asked && page.total && reading() ? page : null;
    fresh.hidden = !waiting;
    if (!news || waiting) return;
    shown = content;
    const list = h("ol.hits");
    fill(
      body,
      page.total ? [list, append(list, page, new Set())] : nothing(page, search().filters),
    );
    scroller.scrollTop = 0;
  }

  /** Adds a page's items to the list, and returns the button for the next. */
  function append(list, page, listed) {
    const current = search();
    const kind = KINDS[current.kind];
    for (const item of page.items) {
      if (!listed.has(item.id)) list.append(kind.item(item, current.filters));
      listed.add(item.id);
    }
    const more = h("button.more", { hidden: !page.more }, "Show more");
    more.onclick = async () => {
      more.disabled = true;
      visit.rows = listed.size;
      const next = await kind.next(current, page, signal).catch(() => null);
      more.disabled = false;
      if (!next || !more.isConnected) return;
      const first = listed.size;
      more.replaceWith(append(list, next, listed));
      visit.rows = listed.size;
      list.children[first]?.querySelector("a").focus();
    };
    return more;
  }

  function showLatest() {
    delete visit.rows;
    if (scrollY) element.scrollIntoView();
    loader.load();
  }

  function fail(error) {
    shown = waiting = null;
    fresh.hidden = true;
    fill(total);
    fill(body, problem(error));
    onPage(null);
  }

  // Back brings back as many rows as there were. After that only the first page is watched.
  const rows = () => (body.ariaBusy && visit.rows) || PAGE;
  const fetch = (signal) => KINDS[search().kind].first(search(), rows(), signal);
  const loader = new Loader(body, { signal, fetch, show, fail });
  body.addEventListener("pointerleave", () => waiting && show(waiting, false));

  function load() {
    const { kind, filters, order } = search();
    const orders = switcher("Order", KINDS[kind].orders, (order) => go(changed({ order })));
    orders.set(order);
    loader.every = KINDS[kind].every;
    fill(ordering, ordersOf(kind, filters).length > 1 && orders.element);
    return loader.load();
  }
  return { element, load, refresh: () => loader.refresh() };
}

function nothing({ documents }, filters) {
  if (documents) {
    const link = h("a", { href: changed({ show: "documents" }) }, "List the documents");
    return notice(
      "No stories yet",
      h("p", "Documents are grouped shortly after they arrive."),
      link,
    );
  }
  if (pulse.latest?.documents) {
    const wider = changed({ about: null, place: placesIn(filters) });
    return notice(
      "Nothing matches",
      h("p", "Remove a filter, or wait: new matches appear here."),
      filters.about && h("a", { href: wider }, "Look for passing mentions too"),
    );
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
