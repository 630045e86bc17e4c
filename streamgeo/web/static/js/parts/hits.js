// Documents in a list.

import { url } from "../api.js";
import { h } from "../dom.js";
import { brief, capital, headline, published } from "../format.js";

/** One document: its headline and facts, then anything in `more`. */
export function hitItem(hit, ...more) {
  const link = h(
    "a.headline",
    { href: url("/document", { id: hit.id }), dir: "auto" },
    headline(hit),
  );
  link.classList.toggle("untitled", !hit.title);
  return h("li.hit", link, facts(hit), more);
}

export function hitList(hits) {
  return hits.length
    ? h(
        "ol.hits",
        hits.map((hit) => hitItem(hit)),
      )
    : h("p.quiet", "None.");
}

function facts({ place, section, source, time }) {
  return h(
    "p.facts",
    place && h("span.where", place),
    section && h("span", capital(section)),
    h("time", { datetime: time, title: published(time) }, brief(time)),
    source && h("span.source", source),
  );
}
