// Related documents, with a switch between the modes and the reason for each.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital } from "../format.js";
import { Loader } from "../loader.js";
import { changed, go } from "../router.js";
import { bar, switcher } from "./controls.js";
import { copies, hitItem } from "./hits.js";
import { kindsIn, topicLinks } from "./topic-names.js";

const NAMED = 3; // of the shared places
const MODES = {
  story: ["Story", "The same story: words, places and time together."],
  place: ["Place", "The same places, whatever the subject."],
  section: ["Section", "The same sections, wherever it happens."],
  combined: ["Both", "Places and sections together."],
  lda: ["Topic", "The same learned topics."],
  context: ["Context", "The same contextual topics, by terms and by place."],
};
const PARTS = {
  terms: "words",
  place: "places",
  section: "sections",
  lda: "topics",
  context_terms: "context by terms",
  context_place: "context by place",
};

export const modeOf = (parameters) => parameters.get("by") ?? "story";
export const modeSwitcher = () => switcher("Related by", MODES, (by) => go(changed({ by })));

/** The documents related to `subject()`, an {id} or a {text}. `load(by)` shows them. */
export function related(signal, subject, ...headerLinks) {
  const modes = modeSwitcher();
  const [meaning, body] = [h("p.quiet"), h("div")];
  const header = h("header", h("h2", "Related documents"), headerLinks);
  const element = h("section.related", header, modes.element, meaning, body);
  let mode;

  const show = ({ hits, link }) => {
    const list = h(
      "ol.hits",
      hits.map((hit) => hitItem(hit, reasons(hit, link), copies(hit, signal))),
    );
    fill(body, hits.length ? list : h("p.notice", "No document is related in this way."));
  };
  const fetchNamed = async (signal) => {
    const { hits } = await get("related", { ...subject(), by: mode }, signal);
    return { hits, link: await topicLinks(kindsIn(hits), signal) };
  };
  // Every new document moves the scores a little, which is no reason to draw them again.
  const gist = ({ hits }) => hits.map(({ score, parts, ...hit }) => hit);
  const loader = new Loader(body, { signal, fetch: fetchNamed, show, gist, every: 5000 });

  function load(by) {
    modes.set((mode = by));
    fill(meaning, MODES[by]?.[1]);
    loader.load();
  }
  const file = () => ({
    what: "Related documents",
    name: "related",
    route: "related",
    parameters: { ...subject(), by: mode },
  });
  return { element, load, file, stop: () => loader.stop() };
}

/** Why two documents are related. It takes a hit, or an edge of the graph; `link` names topics. */
export function reasons({ score, parts = {}, shared_places, shared_section, shared_topics }, link) {
  const named = Object.entries(parts).map(([part, n]) => `${PARTS[part] ?? part} ${n.toFixed(2)}`);
  const names = shared_places.slice(0, NAMED).map((place) => place.name);
  const others = shared_places.length - names.length;
  const shared = `Both name ${names.join(", ")}${others ? ` and ${others} more` : ""}`;
  const [first = "No shared place", ...rest] = [
    shared_section && `Both in ${capital(shared_section)}`,
    ...Object.entries(shared_topics).map(([kind, topic]) => ["Both on ", link(kind, topic)]),
    names.length && shared,
  ].filter(Boolean);
  return h(
    "div.reasons",
    h("p.score", bar(score), h("b", score.toFixed(2)), h("span", first)),
    rest.map((reason) => h("p", reason)),
    named.length > 1 && h("p", named.join(" · ")),
  );
}
