// What is happening over time: the timeline of counts, and the trending places.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, day, duration, moment, number } from "../format.js";
import { Loader } from "../loader.js";
import { changed, go } from "../router.js";
import { columns } from "./controls.js";

const DAY_SECONDS = 86400;

/** Counts of the documents that pass `filters()`. Choosing a period narrows the search to it. */
export function timeline(signal, filters) {
  const element = h("section.timeline", { "aria-label": "Timeline" });
  const readout = h("output");

  function show({ counts, step_seconds }, asked) {
    if (!asked && element.matches(":focus-within")) return;
    if (!counts.length) return fill(element);
    const when = step_seconds < DAY_SECONDS ? moment : day;
    const period = ({ start, count: value }) => {
      const until = new Date(Date.parse(start) + 1000 * step_seconds).toISOString();
      const onclick = () => go(changed({ since: start, until }));
      return { value, label: `${when(start)}: ${count(value, "document")}`, onclick };
    };
    const most = number(Math.max(...counts.map((period) => period.count)));
    const title = `Documents per ${duration(step_seconds).replace(/^1 /, "")}`;
    fill(
      element,
      h("header", h("h2", title), h("span", `peak ${most}`), fill(readout)),
      columns(counts.map(period), readout),
      h("footer", h("span", when(counts[0].start)), h("span", when(counts.at(-1).start))),
    );
  }

  const fetch = (signal) => get("timeline", filters(), signal);
  return new Loader(element, { signal, fetch, show, fail: () => fill(element), every: 2000 });
}

/** The places that the documents that pass `filters()` now mention far more than usual. */
export function trending(signal, filters) {
  const element = h("section.trending");

  function show({ places }, asked) {
    if (!asked && element.matches(":hover, :focus-within")) return;
    const item = ({ place_id, name, count: now, expected }) => {
      const href = changed({ place: place_id, view: null });
      const title = `${count(now, "document")}, where ${expected.toFixed(1)} would be usual`;
      return h("li", h("a", { href, title }, name, h("b", `↑ ${number(now)}`)));
    };
    fill(element, places.length > 0 && [h("h2", "Trending"), h("ul", places.map(item))]);
  }

  const fetch = (signal) => get("trending", { ...filters(), k: 6 }, signal);
  return new Loader(element, { signal, fetch, show, fail: () => fill(element), every: 5000 });
}
