// The card of one mention: what it was taken to mean, what else it may mean, and correcting it.

import { get, url } from "../api.js";
import { fill, h } from "../dom.js";
import { kindOf, plain } from "../format.js";
import { problem } from "../loader.js";
import { createMap, marker, showPlaces } from "../map/map.js";
import { placeInput } from "./place-input.js";

const LEAST_CONFIDENCE = 0.5;
const ROLES = {
  place: "The location is meant.",
  actor: "Its government or people are meant.",
  name: "Part of another name, so no search or map counts it.",
};
const UNSURE = "Too unsure for any search or map to count it.";

/** Whether searches and maps count a mention. In a document that 0.1.0 stored, every pin does. */
export function counts({ lat, role, confidence }, { focus, about }) {
  const sure = role !== "name" && confidence >= LEAST_CONFIDENCE;
  return lat !== null && (sure || Boolean(focus && !about?.length));
}

/** Fills `card`, which is on the page. `correct(place)`, if given, moves the pin; null removes it. */
export function mentionCard(card, mention, counted, signal, correct) {
  const located = mention.lat !== null;
  const places = [...(located ? [mention] : []), ...mention.alternatives];
  const percents = percentsOf(mention);
  const [canvas, trouble] = [h("div.map", { "aria-label": "Map of the candidates" }), h("div")];
  const choose = (to) => correct(to).catch((error) => fill(trouble, problem(error)));

  function candidate(place, i) {
    const own = place === mention;
    const kind = h("small", own && kindOf(place));
    // A stored alternative has no kind.
    const name = ([found]) => found && kind.prepend(kindOf(found));
    if (!own) get("places", { q: place.place_id }, signal).then(name, () => {});
    const use =
      correct && !own && h("button.link", { onclick: () => choose(place.place_id) }, "Use this");
    const label = h("span", own ? place.name : plain(place.label), kind);
    return h(
      "li",
      h(own ? "i.dot" : "i.dot.other", i + 1),
      label,
      h("span", use),
      h("b", `${percents[i]}%`),
    );
  }

  const rest = 100 - percents.reduce((sum, percent) => sum + percent, 0);
  const within = mention.ancestors.map((ancestor) => ancestor.name).join(", ");
  fill(
    card,
    h("strong", mention.name ?? mention.text),
    h(
      "p.quiet",
      located
        ? [
            within && `In ${within}. `,
            counted || mention.role === "name" ? ROLES[mention.role] : UNSURE,
          ]
        : "A place that could not be located.",
    ),
    places.length > 0 && [
      canvas,
      h(
        "ol.candidates",
        places.map(candidate),
        rest > 0 &&
          h("li.quiet", h("i"), h("span", "Another place, or none"), h("span"), h("b", `${rest}%`)),
      ),
    ],
    located &&
      h("a", { href: url("/", { place: mention.place_id }) }, `Search for ${mention.name}`),
    correct &&
      h(
        "div.correct",
        placeInput("The right place", "Wrong? Type the place", choose).element,
        h("button", { onclick: () => choose(null) }, "Not a place"),
      ),
    trouble,
  );
  if (!places.length) return;

  const map = createMap(canvas, signal, {
    zoomControl: false,
    scrollWheelZoom: false,
    keyboard: false,
    minZoom: 0,
  });
  places.forEach((place, i) => {
    const dot = h(place === mention ? "i.dot" : "i.dot.other", i + 1);
    marker(place, dot, { zIndexOffset: -1000 * i }).addTo(map);
  });
  showPlaces(
    map,
    places.map(({ lat, lon, radius_km }) => ({
      lat,
      lon,
      radius_km: Math.max(radius_km ?? 0, 300),
    })),
  );
}

/**
 * The chances of the pin and of each alternative, which add up to 100 at most.
 * An alternative's own figure weighs it only against its namesakes, so those share what is left.
 */
function percentsOf({ lat, confidence, alternatives }) {
  const own = lat === null ? [] : [Math.round(100 * confidence)];
  const [left, total] = [
    100 - (own[0] ?? 0),
    alternatives.reduce((sum, each) => sum + each.confidence, 0),
  ];
  return [
    ...own,
    ...alternatives.map((each) => Math.floor(each.confidence * Math.min(100, left / total) + 1e-6)),
  ];
}
