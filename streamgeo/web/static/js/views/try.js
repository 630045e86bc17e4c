// Enriches a pasted text. It is kept in the URL's fragment, which no server or proxy is sent.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { Loader, problem } from "../loader.js";
import { showAnalysis } from "../parts/analysis.js";
import { modeOf, related } from "../parts/related.js";
import { go } from "../router.js";

const EXAMPLE =
  "Hail the size of golf balls fell on Paris, Texas, on Friday as storms moved east from " +
  "Dallas. Forecasters expect heavy rain in Texarkana and Shreveport by morning.";

const addressOf = (text) => `/try${location.search}#${new URLSearchParams({ text })}`;

export function showTry(root, signal) {
  let text = null;
  let shown = null; // ends the map of the text before

  const box = h("textarea", { id: "text", rows: 6, required: true, dir: "auto" });
  const onsubmit = (event) => (event.preventDefault(), go(addressOf(box.value)));
  const example = { type: "button", onclick: () => go(addressOf(EXAMPLE)) };
  const form = h(
    "form.try",
    { onsubmit },
    h("h1", "Try it"),
    h("label.quiet", { for: "text" }, "Paste an article or a post. Nothing is stored."),
    box,
    h("div.actions", h("button.primary", "Find places"), h("button", example, "Use an example")),
  );
  const [marked, aside] = [h("div"), h("aside.analysis", { hidden: true })];
  const others = related(signal, (by, signal) => post("related", { by }, { text }, signal));
  root.append(h("div.document", h("div.reading", form, marked), aside, others.element));

  function show(doc) {
    shown?.abort();
    shown = new AbortController();
    others.element.hidden = aside.hidden = !doc;
    if (doc) showAnalysis(doc, marked, aside, AbortSignal.any([signal, shown.signal]));
    else fill(marked);
  }

  const fail = (error) => (show(null), fill(marked, problem(error)));
  const fetch = async (signal) => (text ? post("enrich", {}, { text }, signal) : null);
  const loader = new Loader(marked, { signal, fetch, show, fail });
  others.element.hidden = true;

  return (parameters) => {
    const wanted = new URLSearchParams(location.hash.slice(1)).get("text") ?? "";
    if (text !== wanted) {
      box.value = text = wanted;
      loader.load();
    }
    if (text) others.load(modeOf(parameters));
  };
}
