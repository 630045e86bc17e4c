// One stored document, which follows its edits and lets the reader correct its pins.

import { get, send, url } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { count, plain } from "../format.js";
import { Loader, problem } from "../loader.js";
import { analysis } from "../parts/analysis.js";
import { byline } from "../parts/article.js";
import { exportMenu } from "../parts/exports.js";
import { modeOf, related } from "../parts/related.js";
import { setTitle } from "../router.js";

export function showDocument(root, signal) {
  let [id, first, story] = [null, null, null]; // `first` is the document as it was opened

  const [facts, storyLink, remarks, text] = [h("div"), h("div.in-story"), h("div"), h("div")];
  const aside = h("aside.analysis.scrolls");
  const graphLink = h("a", "Relevance graph");
  const others = related(signal, () => ({ id }), graphLink);
  const jump = (name, part) => h("button.link", { onclick: () => part.scrollIntoView() }, name);
  const jumps = h("p.jumps", jump("↓ Map", aside), jump("↓ Related", others.element));
  const menu = exportMenu(signal, () => ({
    files: [
      { what: "Its mentions of places", name: "mentions", route: "documents", parameters: { id } },
      others.file(),
    ],
    search: story && { kind: "documents", filters: { story } },
    subject: "its story",
  }));
  const reading = h("div.reading", h("header", facts, jumps, menu), storyLink, remarks, text);
  root.append(h("div.document", reading, aside, others.element));

  /** `to` is a place, or null for none. Without it, the name's correction is taken back. */
  async function correct(name, to, occurrence) {
    const [method, change] =
      to === undefined ? ["DELETE"] : ["POST", to ? { to } : { remove: true }];
    await send(method, "corrections", { id, name, occurrence, ...change }, null, signal);
    await loader.load();
  }
  const showAnalysis = analysis(text, aside, signal, correct);

  function show(doc) {
    first ??= doc;
    setTitle(doc.title ?? doc.id);
    fill(facts, byline(doc));
    const edited = doc.title !== first.title || doc.text !== first.text;
    fill(
      remarks,
      edited && h("p.note", { role: "status" }, "This document was edited while it was open."),
      doc.corrections?.map((correction) => corrected(correction, doc)),
    );
    others.element.hidden = jumps.hidden = menu.hidden = false;
    showAnalysis(doc);
    if (story !== doc.story) ((story = doc.story), stories.load());
  }

  function corrected({ name, place_id, occurrence }, doc) {
    const place = doc.places.find((mention) => place_id && mention.place_id === place_id);
    const areas = place?.ancestors.filter(({ kind }) => ["admin1", "country"].includes(kind));
    const meant = place ? [place, ...areas].map((each) => each.name).join(", ") : "no place";
    const onclick = () =>
      correct(name, undefined, occurrence).catch((error) => remarks.append(problem(error)));
    return h(
      "p.note",
      `Corrected: “${name}” is ${plain(meant)}. `,
      h("button.link", { onclick }, "Undo"),
    );
  }

  function fail(error) {
    const gone = error.status === 404 && first;
    fill(facts);
    fill(remarks, gone ? notice("This document has been deleted") : problem(error));
    others.element.hidden = jumps.hidden = menu.hidden = true;
    showAnalysis(null);
    story = null;
    stories.load();
  }

  function showStory([own]) {
    const link =
      own?.documents > 1 && h("a", { href: url("/story", { id: own.id }), dir: "auto" }, own.title);
    fill(
      storyLink,
      link && h("p.quiet", `One of ${count(own.documents, "document")} in the story `, link),
    );
  }

  const fetch = (signal) => get("documents", { id }, signal);
  const loader = new Loader(text, { signal, fetch, show, fail });
  const stories = new Loader(storyLink, {
    signal,
    fetch: async (signal) =>
      story ? (await get("stories", { id: story, k: 1 }, signal)).stories : [],
    show: showStory,
    fail: () => fill(storyLink),
    every: 5000,
  });

  return (parameters) => {
    if (id === null) ((id = parameters.get("id")), loader.load());
    graphLink.href = url("/graph", { id, by: parameters.get("by") });
    others.load(modeOf(parameters));
  };
}
