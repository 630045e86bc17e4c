// Takes a view elsewhere: as a file, as a feed, or as the command that watches it.

import { areaOf, ask, fileOf, url } from "../api.js";
import { fill, h, section } from "../dom.js";
import { number } from "../format.js";
import { problem } from "../loader.js";

const KINDS = {
  stories: { route: "stories", every: "story", most: 500 },
  documents: { route: "search", every: "document", most: 10000 },
};
const FORMATS = { csv: "CSV", geojson: "GeoJSON" };
const OF_PLACES = ["place", "about", "near"];
const FEED = 50;
const FLAGS = { radius_km: "radius" }; // the others have their filters' names

/**
 * A menu. `offer()` gives {files, search, subject}, for the view as it is now. A file is
 * {what, name, route, parameters, formats?}. `search`, a {kind, filters, order, places?}, is the one to
 * follow, if any, and `subject` says in words what it finds.
 */
export function exportMenu(signal, offer) {
  const panel = h("div.panel");
  const ontoggle = () => element.open && fill(panel, choices(offer(), signal));
  const element = h("details.export", { ontoggle }, h("summary", "Export"), panel);
  const closeOutside = (event) => event.composedPath().includes(element) || (element.open = false);
  document.addEventListener("pointerdown", closeOutside, { signal });
  document.addEventListener("focusin", closeOutside, { signal });
  element.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    element.open = false;
    element.firstChild.focus();
  });
  return element;
}

/** The file of what a search finds. */
export function resultsFile({ kind, filters, order }, what = `The ${kind}`) {
  const { route, most } = KINDS[kind];
  const parameters = { ...filters, order, k: most };
  return { what: `${what}, up to ${number(most)}`, name: kind, route, parameters };
}

/** The offer of a view that is a search. */
export const searchOffer = (search) => ({ files: [resultsFile(search)], search });

function choices({ files, search, subject }, signal) {
  const trouble = h("div");
  const row = ({ what, name, route, parameters, formats = Object.keys(FORMATS) }) => {
    const button = (format) => {
      const onclick = () =>
        ask(route, { format, ...parameters }, signal)
          .then(async (answer) => save(await answer.blob(), `${name}.${format}`))
          .catch((error) => fill(trouble, problem(error)));
      return h("button", { onclick }, FORMATS[format]);
    };
    return h("li", h("span", what), formats.map(button));
  };
  return [section("Download", h("ul", files.map(row)), trouble), search && follow(search, subject)];
}

function follow({ kind, filters, order, places = [] }, subject) {
  const { route, every } = KINDS[kind];
  // Rising stories are what a reader of a feed wants; of documents, the newest.
  const feed = { ...filters, order: kind === "stories" ? order : "time", k: FEED, format: "atom" };
  const saveArea = () => save(new Blob([areaOf(filters.within)]), "area.geojson");
  return [
    section(
      subject ? `Follow ${subject}` : "Follow",
      fileOf(filters.within)
        ? h("p.quiet", "This area is too detailed for a feed's address. Use a watch.")
        : h("a", { href: url(`/api/${route}`, feed) }, "Atom feed"),
    ),
    section(
      "Get alerts",
      h(
        "pre",
        { tabindex: 0 },
        watchCommand(filters, every, places).map((part, i) => [i > 0 && " ", h("span", part)]),
      ),
      h(
        "p.quiet",
        "Run it beside the store, with your own name and address.",
        filters.within && [
          " It needs ",
          h("button.link", { onclick: saveArea }, "area.geojson"),
          ".",
        ],
      ),
    ),
  ];
}

/**
 * The command's parts. A watch looks ahead, so the search's period is left out. It also takes a
 * name as on an empty store, so a place that the search chose among namesakes goes by its id.
 */
function watchCommand({ since, until, match, within, ...filters }, every, places) {
  const meant = (query) => places.find((each) => each.note && each.query === query)?.place_id;
  const flag = (name, value) =>
    `--${FLAGS[name] ?? name} ${quoted((OF_PLACES.includes(name) && meant(value)) || value)}`;
  const flags = Object.entries({ ...filters, within: within && "area.geojson" }).flatMap(
    ([name, values]) => [values ?? []].flat().map((value) => flag(name, value)),
  );
  if (match === "any") flags.push("--any");
  return ["streamgeo watch add NAME", ...flags, `--every ${every}`, "--notify URL"];
}

/** One word of a POSIX shell. */
function quoted(text) {
  return /^[\w.,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
