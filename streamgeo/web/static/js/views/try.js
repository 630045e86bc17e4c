// Enriches a pasted text. It is kept in the URL's fragment, which no server or proxy is sent.

import { get } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { language } from "../format.js";
import { Loader, problem } from "../loader.js";
import { analysis } from "../parts/analysis.js";
import { exportMenu } from "../parts/exports.js";
import { modeOf, related } from "../parts/related.js";
import { go } from "../router.js";

const EXAMPLE =
  "Hail the size of golf balls fell on Paris, Texas, on Friday as storms moved east from " +
  "Dallas. Forecasters expect heavy rain in Texarkana and Shreveport by morning.";

const addressOf = (text) => `/try${location.search}#${new URLSearchParams({ text })}`;

export function showTry(root, signal) {
  let [text, focus] = [null, null];

  const menu = exportMenu(signal, () => ({
    files: [
      { what: "Its mentions of places", name: "mentions", route: "enrich", parameters: { text } },
      others.file(),
    ],
    search: focus && { kind: "stories", filters: { about: focus.place_id } },
    subject: `stories about ${focus?.name}`,
  }));
  const box = h("textarea", { id: "text", rows: 6, required: true, dir: "auto" });
  const onsubmit = (event) => (event.preventDefault(), go(addressOf(box.value)));
  const example = { type: "button", onclick: () => go(addressOf(EXAMPLE)) };
  const form = h(
    "form.try",
    { onsubmit },
    h("h1", "Try it"),
    h("label.quiet", { for: "text" }, "Paste an article or a post. Nothing is stored."),
    box,
    h(
      "div.actions",
      h("button.primary", "Find places"),
      h("button", example, "Use an example"),
      menu,
    ),
  );
  const [marked, aside] = [h("div"), h("aside.analysis", { hidden: true })];
  const others = related(signal, () => ({ text }));
  const remark = h("div");
  root.append(h("div.document", h("div.reading", form, remark, marked), aside, others.element));
  const showAnalysis = analysis(marked, aside, signal);

  function show(doc) {
    focus = doc?.focus;
    others.element.hidden = menu.hidden = !doc;
    fill(remark, doc && unread(doc));
    showAnalysis(doc);
  }

  const fail = (error) => (show(null), fill(remark, problem(error)));
  const fetch = async (signal) => (text ? get("enrich", { text }, signal) : null);
  const loader = new Loader(marked, { signal, fetch, show, fail, every: null });
  others.element.hidden = menu.hidden = true;

  return (parameters) => {
    const wanted = new URLSearchParams(location.hash.slice(1)).get("text")?.trim() ?? "";
    if (text !== wanted) {
      box.value = text = wanted;
      loader.load();
    }
    if (text) others.load(modeOf(parameters));
    else others.stop();
  };
}

/** What the models could not make of a text. They give no sections for one that they cannot read. */
function unread({ lang, places, sections }) {
  if (sections) return !places.length && h("p.note", "No place was found in this text.");
  const why = lang && lang !== "en" ? `It is in ${language(lang)}` : "Its words are not known";
  if (places.length)
    return h("p.note", `${why}: places were found, but no model reads its subject.`);
  return notice(
    "This text could not be read",
    h("p", `${why}, and no place or subject was found.`),
  );
}
