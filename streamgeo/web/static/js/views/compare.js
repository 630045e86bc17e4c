// Two places compared: what they share, and what sets each apart.

import { get, url } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { capital, count, percent, plain } from "../format.js";
import { Loader, problem } from "../loader.js";
import { bar } from "../parts/controls.js";
import { exportMenu, resultsFile } from "../parts/exports.js";
import { namesakes } from "../parts/namesakes.js";
import { placeInput } from "../parts/place-input.js";
import { changed, go } from "../router.js";

const SIDES = ["first", "second"];
const TRAITS = {
  terms: "Terms",
  sections: "Sections",
  lda: "Topics",
  contextual: "Contextual topics",
};

export function showCompare(root, signal) {
  let [pair, places] = [{}, []];

  const inputs = SIDES.map((side) =>
    placeInput(`The ${side} place`, `The ${side} place`, (place) => {
      // What is typed in the other box counts too, even without Enter.
      compare({ ...typed(), [side]: place });
      inputs.find(({ input }) => !input.value)?.input.focus();
    }),
  );
  const written = ["", ""]; // what this view last put in each box
  const write = (i, text) => {
    const { input } = inputs[i];
    if (input.value === written[i]) input.value = written[i] = text; // else it is being typed in
  };
  const compare = (wanted) => {
    inputs.forEach(({ input }, i) => (written[i] = input.value));
    go(changed(wanted));
  };
  const typed = () => {
    const value = ({ input }, i) => (input.value === written[i] ? pair[SIDES[i]] : input.value);
    return Object.fromEntries(inputs.map((box, i) => [SIDES[i], value(box, i)]));
  };
  const submit = h("button.primary", { onclick: () => compare(typed()) }, "Compare");
  const body = h("div");
  const others = namesakes(signal, (from, to) => {
    const side = SIDES.find((side) => pair[side] === from);
    return changed({ [side]: to });
  });
  const form = h(
    "div.pair",
    inputs.map(({ element }) => element),
    submit,
  );
  const menu = exportMenu(signal, () => {
    const search = {
      kind: "documents",
      filters: { place: Object.values(pair), match: "any" },
      places,
    };
    const table = {
      what: "This comparison",
      name: "comparison",
      route: "compare",
      parameters: pair,
    };
    const files = [{ ...table, formats: ["csv"] }, resultsFile(search, "The documents of either")];
    return { files, search, subject: "both places" };
  });
  menu.hidden = true;
  root.append(
    h(
      "div.page.compare",
      h("header.titled", h("h1", "Compare two places"), menu),
      form,
      others.element,
      body,
    ),
  );

  async function fetch(signal) {
    if (pair.first && pair.second) return get("compare", pair, signal);
    const place = pair.first ?? pair.second;
    const { places } = place ? await get("search", { place, k: 1 }, signal) : { places: [] };
    return { places: SIDES.map((side) => pair[side] && places[0]) };
  }

  function show(found) {
    found.places.forEach((place, i) => place && write(i, plain(place.label)));
    const hint = h(
      "p",
      "See the terms and topics that their news shares, and what sets each apart.",
    );
    fill(body, found.shared ? comparison(found) : notice("Choose two places", hint));
    [places, menu.hidden] = [found.places, !found.shared];
    others.show(found.places.filter(Boolean));
  }

  const fail = (error) => ((menu.hidden = true), others.show([]), fill(body, problem(error)));
  const loader = new Loader(body, { signal, fetch, show, fail, every: 5000 });

  return (parameters) => {
    pair = Object.fromEntries(SIDES.map((side) => [side, parameters.get(side)]));
    // An id waits for its label.
    SIDES.forEach((side, i) => /\d/.test(pair[side]) || write(i, pair[side] ?? ""));
    loader.load();
  };
}

function comparison({ places, documents, together, shared, first, second }) {
  const search = (some, text) =>
    h("a", { href: url("/", { place: some.map((p) => p.place_id) }) }, text);
  const alike = places[0].name === places[1].name;
  const names = places.map((place) => (alike ? plain(place.label) : place.name));
  const key = (place, i) =>
    h(`span.key.${SIDES[i]}`, `${names[i]}: `, search([place], count(documents[i], "document")));
  return [
    h(
      "p.keys",
      places.map(key),
      h("span", "Both: ", search(places, count(together, "document"))),
      h("span.quiet", "Bars are shares of each place's documents."),
    ),
    h(
      "div.sides",
      column(`More in ${names[0]}`, first, names),
      column("In common", shared, names),
      column(`More in ${names[1]}`, second, names),
    ),
  ];
}

/** A topic leads to its page in the atlas. */
function labelOf(kind, { name, topic }) {
  if (topic === null) return kind === "sections" ? capital(name) : name;
  return h("a", { href: url("/topics", { kind, topic }) }, name.replaceAll(" ", ", "));
}

function column(title, traits, names) {
  const kinds = Object.entries(TRAITS).filter(([kind]) => traits[kind].length);
  const row = (kind) => (trait) => {
    const share = (side, i) => {
      const title = `${names[i]}: ${percent(trait[side])}`;
      return h(`span.share.${side}`, { title }, bar(trait[side]), percent(trait[side]));
    };
    return h("li", h("span.label", labelOf(kind, trait)), h("span", SIDES.map(share)));
  };
  const blocks = kinds.map(([kind, name]) => [
    h("h2", name),
    h("ul.traits", traits[kind].map(row(kind))),
  ]);
  return h(
    "section.card",
    h("h3", title),
    blocks.length ? blocks : h("p.quiet", "Nothing stands out."),
  );
}
