// One stored document.

import { get, url } from "../api.js";
import { fill, h } from "../dom.js";
import { Loader, problem } from "../loader.js";
import { showAnalysis } from "../parts/analysis.js";
import { byline } from "../parts/article.js";
import { modeOf, related } from "../parts/related.js";
import { setTitle } from "../router.js";

export function showDocument(root, signal) {
  let id = null;
  let shown = null; // ends the map of the document before

  const [facts, text, aside] = [h("div"), h("div"), h("aside.analysis")];
  const graphLink = h("a", "Relevance graph");
  const others = related(signal, (by, signal) => get("related", { id, by }, signal), graphLink);
  const jump = (name, part) => h("button.link", { onclick: () => part.scrollIntoView() }, name);
  const jumps = h("p.jumps", jump("↓ Map", aside), jump("↓ Related", others.element));
  root.append(h("div.document", h("div.reading", jumps, facts, text), aside, others.element));

  function show(doc) {
    shown?.abort();
    shown = new AbortController();
    setTitle(doc.title ?? doc.id);
    fill(facts, byline(doc));
    others.element.hidden = aside.hidden = false;
    showAnalysis(doc, text, aside, AbortSignal.any([signal, shown.signal]));
    scrollTo(0, 0);
  }

  function fail(error) {
    fill(facts);
    fill(text, problem(error));
    others.element.hidden = aside.hidden = true;
  }

  const fetch = (signal) => get("documents", { id }, signal);
  const loader = new Loader(text, { signal, fetch, show, fail });

  return (parameters) => {
    const wanted = parameters.get("id") ?? "";
    if (id !== wanted) {
      id = wanted;
      loader.load();
    }
    graphLink.href = url("/graph", { id, by: parameters.get("by") });
    others.load(modeOf(parameters));
  };
}
