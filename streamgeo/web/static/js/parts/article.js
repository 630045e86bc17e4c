// A document's text with its mentions marked. Choosing one opens a card about it.

import { url } from "../api.js";
import { alike, externalLink, h, pressable } from "../dom.js";
import { language, moment, published } from "../format.js";
import { counts, mentionCard } from "./mention.js";

const UNSURE = 0.6; // below this confidence a mention is drawn as doubtful
const RIGHT_TO_LEFT = ["ar", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"];

/**
 * `onChoose` gets a chosen mention, and `correct` is as for `mentionCard`.
 * `highlight(placeId)` marks all mentions of a place.
 */
export function article(doc, signal, onChoose, correct) {
  const marks = new Map();
  let opened = null; // ends the open card

  /** The field as text and marks. Offsets count code points, so the text is split into those. */
  function marked(field) {
    const characters = [...doc[field]];
    const mentions = doc.places.filter((m) => m.field === field).sort((a, b) => a.start - b.start);
    const between = (start, end) => characters.slice(start, end).join("");
    const pieces = [];
    let done = 0;
    for (const mention of mentions) {
      if (mention.start < done) continue;
      pieces.push(between(done, mention.start), mark(mention, between(mention.start, mention.end)));
      done = mention.end;
    }
    return [...pieces, between(done)];
  }

  function mark(mention, text) {
    const attributes = {
      ...pressable(() => open(mention, element)),
      "data-key": mention.field + mention.start,
    };
    const element = h(`mark${styleOf(mention)}`, attributes, text);
    marks.set(element, mention);
    return element;
  }

  /** The card follows its mark in the page, so that Tab goes through it and on to the next. */
  function open(mention, mark) {
    opened?.abort();
    const life = (opened = new AbortController());
    const attributes = {
      tabindex: -1,
      role: "dialog",
      "aria-label": "Place",
      dir: "ltr",
      lang: "en",
    };
    const card = h("div.mention-card", attributes);
    mark.after(card);
    const close = () => {
      alike(mark, document)[0]?.focus({ preventScroll: true }); // a correction draws it anew
      life.abort();
    };
    const apply = correct && (async (to) => (await correct(mention.text, to), close()));
    mentionCard(card, mention, counts(mention, doc), AbortSignal.any([signal, life.signal]), apply);

    const [from, frame] = [mark.getBoundingClientRect(), element.getBoundingClientRect()];
    const left = Math.max(0, Math.min(from.left - frame.left, frame.width - card.offsetWidth));
    Object.assign(card.style, { left: `${left}px`, top: `${from.bottom - frame.top + 6}px` });
    card.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
    onChoose(mention);

    const leave = (event) => event.composedPath().includes(card) || life.abort();
    for (const name of ["focusin", "pointerdown"]) {
      document.addEventListener(name, leave, { signal: AbortSignal.any([signal, life.signal]) });
    }
    card.addEventListener(
      "keydown",
      (event) => event.key === "Escape" && !event.defaultPrevented && close(),
    );
    life.signal.addEventListener("abort", () => card.remove());
  }

  function highlight(placeId, reveal) {
    const chosen = (mention) => placeId !== null && mention.place_id === placeId;
    marks.forEach((mention, mark) => mark.classList.toggle("chosen", chosen(mention)));
    if (reveal) element.querySelector("mark.chosen")?.scrollIntoView({ block: "nearest" });
  }

  // A post in Arabic may start with a Latin handle, which is all that "auto" would look at.
  const writing = { lang: doc.lang, dir: RIGHT_TO_LEFT.includes(doc.lang) ? "rtl" : "auto" };
  const element = h(
    "article.article",
    doc.title && h("h1", writing, marked("title")),
    h("div.text", writing, marked("text")),
  );
  return { element, highlight };
}

export function byline(doc) {
  return h(
    "p.facts.byline",
    doc.source && h("a", { href: url("/", { source: doc.source }) }, h("bdi", doc.source)),
    h("time", doc.published ? published(doc.published) : `Received ${moment(doc.received)}`),
    doc.lang && h("a", { href: url("/", { lang: doc.lang }) }, language(doc.lang)),
    doc.url && externalLink(doc.url, "Original ↗"),
  );
}

function styleOf({ lat, confidence, role }) {
  if (lat === null) return ".unlocated";
  return (confidence < UNSURE ? ".unsure" : "") + ({ actor: ".actor", name: ".name" }[role] ?? "");
}
