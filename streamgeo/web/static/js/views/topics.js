// The topic atlas: each topic's terms and documents and, for contextual topics, its map.

import { get, url } from "../api.js";
import { fill, h, notice, section } from "../dom.js";
import { count, percent } from "../format.js";
import { Loader, problem } from "../loader.js";
import { addCells } from "../map/cells.js";
import { createMap } from "../map/map.js";
import { age, bars, columns, switcher } from "../parts/controls.js";
import { exportMenu, resultsFile } from "../parts/exports.js";
import { hitList } from "../parts/hits.js";
import { changed, go } from "../router.js";

const TERMS = 14;
const KINDS = {
  contextual: ["Contextual", "Words that go with the same places."],
  lda: ["LDA", "Words that go together in documents."],
};
const LISTS = {
  contextual: {
    documents: "Top documents by terms",
    by_place: "Top documents by place",
    terms_only: "Sounds like it, but lies elsewhere",
    place_only: "Lies there, but sounds otherwise",
  },
  lda: { documents: "Top documents" },
};

export function showTopics(root, signal) {
  let [kind, wanted, model, topic] = [null, null, null, null];
  let mapped = null; // the model and the topic that the map is of

  const kinds = switcher("Kind of topic", KINDS, (kind) => go(url("/topics", { kind })));
  const [about, index] = [h("p.quiet"), h("nav.topic-index.scrolls", { "aria-label": "Topics" })];
  const [heading, terms, lists] = [h("header"), h("div.terms"), h("div.lists")];
  const [canvas, slots] = [h("div.map", { "aria-label": "Map of the topic" }), h("div.slots")];
  const mapFailure = h("div");
  const detail = h("div.topic", heading, mapFailure, h("div.figures", canvas, slots, terms), lists);
  const side = h("div.side", h("h1", "Topic atlas"), kinds.element, about, index);
  const failure = h("div");
  root.append(h("div.atlas", side, h("div", failure, detail)));

  const menu = exportMenu(signal, offer);
  const map = createMap(canvas, signal, { scrollWheelZoom: false });
  const showCells = addCells(map, signal);
  detail.hidden = true;

  function show(found) {
    model = found;
    const from = ` ago from ${count(model.documents, "document")}.`;
    fill(about, `${KINDS[kind][1]} Learned `, age(model.age_seconds), from);
    fill(index, model.topics.map(entry));
    showTopic();
  }

  function showTopic() {
    topic = wanted ? model.topics.find(({ id }) => String(id) === wanted) : model.topics[0];
    model.topics.forEach((other, i) => (index.children[i].ariaCurrent = other === topic || null));
    detail.hidden = !topic;
    fill(
      failure,
      !topic &&
        notice(
          `There is no topic ${wanted}`,
          h("p", "A newer model may have nothing like it. Choose one from the list."),
        ),
    );
    if (!topic) return forgetMap();
    const contextual = kind === "contextual";
    const search = h("a", { href: url("/", { topic: topic.id }) }, "Its documents on the live map");
    fill(heading, h("h2", topic.terms.slice(0, 4).join(", ")), contextual && search, menu);
    const rows = topic.terms.map((label, i) => ({ label, value: topic.weights[i], text: "" }));
    fill(terms, section("Terms", bars(rows, Math.max(...topic.weights))));
    const titled = Object.entries(LISTS[kind]);
    fill(
      lists,
      titled.map(([name, title]) => section(title, hitList(topic[name]))),
    );
    const subject = [kind, model.model, topic.id].join();
    if (subject === mapped) return;
    reveal(index.querySelector("[aria-current]"));
    forgetMap();
    mapped = subject;
    canvas.hidden = slots.hidden = true;
    if (!contextual) return;
    (model.settings.context === "place" ? canvas : slots).hidden = false;
    cells.load();
  }

  /** No search has a filter for an LDA topic. */
  function offer() {
    const parameters = { kind, terms: TERMS, k: 0 };
    const all = { what: "Every topic", name: "topics", route: "topics", parameters };
    if (kind === "lda") return { files: [{ ...all, formats: ["csv"] }] };
    const search = { kind: "documents", filters: { topic: String(topic.id) } };
    const cells = {
      what: "This topic's map",
      name: `topic-${topic.id}`,
      route: "topics/map",
      parameters: { topic: topic.id, format: null },
      formats: ["geojson"],
    };
    return {
      files: [resultsFile(search, "Its documents"), cells, all],
      search,
      subject: "this topic",
    };
  }

  function forgetMap() {
    mapped = null;
    cells.stop();
    showCells({ features: [] });
    [slots, mapFailure].forEach((part) => fill(part));
  }

  function showContext(found) {
    if (found.model !== model.model) return topics.load(); // a new one has been published
    fill(mapFailure);
    if (found.context === "place") return (map.invalidateSize(), showCells(found));
    const slot = ({ properties: { label, weight } }) => ({ value: weight, label });
    const readout = h("output");
    fill(
      slots,
      section(`By ${found.context}`, columns(found.features.map(slot), readout), readout),
    );
  }

  function fail(error) {
    model = null;
    forgetMap();
    detail.hidden = true;
    fill(about, KINDS[kind][1]);
    fill(index);
    fill(failure, problem(error));
  }

  const fetch = (signal) => get("topics", { kind, terms: TERMS, k: 5 }, signal);
  const gist = ({ age_seconds, ...rest }) => rest;
  const topics = new Loader(index, { signal, fetch, show, fail, gist, every: 5000 });
  const cells = new Loader(canvas, {
    signal,
    fetch: (signal) => get("topics/map", { topic: topic.id }, signal),
    show: showContext,
    fail: (error) => fill(mapFailure, problem(error)),
    every: null,
  });

  return (parameters) => {
    const before = kind;
    kinds.set((kind = parameters.get("kind") === "lda" ? "lda" : "contextual"));
    wanted = parameters.get("topic");
    if (kind === before && model) return showTopic();
    model = null;
    forgetMap();
    topics.load();
  };
}

/** Scroll the list to an entry that it hides. scrollIntoView would move the page as well. */
function reveal(entry) {
  const list = entry.parentElement;
  const [inner, outer] = [entry.getBoundingClientRect(), list.getBoundingClientRect()];
  if (inner.top >= outer.top && inner.bottom <= outer.bottom) return;
  list.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
}

function entry({ id, terms, share, where }) {
  const places = where.slice(0, 3).map((place) => place.name);
  const words = h("span", h("b", terms.slice(0, 2).join(", ")), ` ${terms.slice(2, 6).join(", ")}`);
  return h(
    "a",
    { href: changed({ topic: id }) },
    h("i", id),
    words,
    h("small", percent(share)),
    places.length > 0 && h("span.where", places.join(", ")),
  );
}
