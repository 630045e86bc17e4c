// The places that are now mentioned far more than usual.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { Loader } from "../loader.js";
import { changed } from "../router.js";

/** Those among the documents that pass `filters()`. */
export function trending(signal, filters) {
  const element = h("section.trending");

  function show({ places }, asked) {
    if (!asked && element.matches(":hover, :focus-within")) return;
    const none = h("p.quiet", "No place is far above its usual rate.");
    fill(element, h("h2", "Trending"), places.length ? h("ul", places.map(item)) : none);
  }

  const fetch = (signal) => get("trending", { ...filters(), k: 6 }, signal);
  return new Loader(element, { signal, fetch, show, fail: () => fill(element), every: 5000 });
}

function item({ place_id, name, count: now, expected }) {
  const title = `${count(now, "document")}, where ${expected.toFixed(1)} would be usual`;
  const link = h(
    "a",
    { href: changed({ place: place_id, view: null }), title },
    name,
    h("b", `↑ ${number(now)}`),
  );
  return h("li", link);
}
