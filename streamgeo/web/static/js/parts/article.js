// A document's text with its mentions marked. Choosing one opens a card about it.

import { url } from "../api.js";
import { externalLink, fill, h, pressable } from "../dom.js";
import { kindOf, moment, published } from "../format.js";
import { bars } from "./controls.js";

const UNSURE = 0.6; // below this confidence a mention is drawn as doubtful

/** `onChoose` gets a chosen mention. `highlight(placeId)` marks all mentions of a place. */
export function article(doc, onChoose) {
  const card = h("div.mention-card", {
    hidden: true,
    tabindex: -1,
    role: "dialog",
    "aria-label": "Place",
  });
  const marks = new Map();
  let opened = null;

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
    const kind = mention.lat === null ? ".unlocated" : mention.confidence < UNSURE ? ".unsure" : "";
    const element = h(
      `mark${kind}`,
      pressable(() => open(mention, element)),
      text,
    );
    marks.set(element, mention);
    return element;
  }

  function open(mention, mark) {
    opened = mark;
    fill(card, details(mention)).hidden = false;
    const [from, frame] = [mark.getBoundingClientRect(), element.getBoundingClientRect()];
    const left = Math.max(0, Math.min(from.left - frame.left, frame.width - card.offsetWidth));
    Object.assign(card.style, { left: `${left}px`, top: `${from.bottom - frame.top + 6}px` });
    card.focus();
    onChoose(mention);
  }

  function highlight(placeId, reveal) {
    const chosen = (mention) => placeId !== null && mention.place_id === placeId;
    marks.forEach((mention, mark) => mark.classList.toggle("chosen", chosen(mention)));
    if (reveal) element.querySelector("mark.chosen")?.scrollIntoView({ block: "nearest" });
  }

  const element = h(
    "article.article",
    doc.title && h("h1", { dir: "auto" }, marked("title")),
    h("div.text", { dir: "auto" }, marked("text")),
    card,
  );
  card.addEventListener("focusout", (event) => (card.hidden = !card.contains(event.relatedTarget)));
  element.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || card.hidden) return;
    opened.focus();
    card.hidden = true;
  });
  return { element, highlight };
}

export function byline(doc) {
  return h(
    "p.facts.byline",
    doc.source && h("a", { href: url("/", { source: doc.source }) }, doc.source),
    h("time", doc.published ? published(doc.published) : `Received ${moment(doc.received)}`),
    doc.url && externalLink(doc.url, "Original ↗"),
  );
}

function details(mention) {
  const others = mention.alternatives.map(({ label, confidence }) => ({
    label,
    value: confidence,
  }));
  const alternatives = others.length > 0 && [h("h2", "Alternatives"), bars(others)];
  if (mention.lat === null) {
    return [
      h("strong", mention.text),
      h("p.quiet", "A place that could not be located."),
      alternatives,
    ];
  }
  const within = mention.ancestors.map((ancestor) => ancestor.name).join(", ");
  return [
    h("strong", mention.name),
    h("p.quiet", kindOf(mention), within && ` in ${within}`),
    bars([{ label: "Confidence", value: mention.confidence }]),
    alternatives,
    h("a", { href: url("/", { place: mention.place_id }) }, `Search for ${mention.name}`),
  ];
}
