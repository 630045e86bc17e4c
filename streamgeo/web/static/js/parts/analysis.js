// An enriched document: its marked text, its map and place counts, its sections and topics.

import { url } from "../api.js";
import { fill, h, section } from "../dom.js";
import { capital, count, language } from "../format.js";
import { Loader } from "../loader.js";
import { createMap, marker, showPlaces } from "../map/map.js";
import { article } from "./article.js";
import { bars } from "./controls.js";
import { counts } from "./mention.js";
import { topicLinks } from "./topic-names.js";

const SHOWN = 3; // of the sections, and of each kind of topic
const FAINT = 0.01;
const ROLES = { place: "location", actor: "government or people", name: "part of a name" };

/**
 * Returns `show(doc)`, which fills `textSlot` and `aside`, or empties them for null.
 * A new model leaves the text and the map as they are. `correct` is as for `article`.
 */
export function analysis(textSlot, aside, signal, correct) {
  const [where, subjects] = [h("div"), h("div")];
  let [doc, drawn, life] = [null, null, null];
  fill(aside, where, subjects);

  const vectors = () =>
    [
      ["Topics", "lda", doc.topics?.weights],
      ["Context by terms", "contextual", doc.context?.by_terms],
      ["Context by place", "contextual", doc.context?.by_place],
    ]
      .map(([title, kind, vector]) => ({
        title,
        kind,
        top: strongest([...(vector ?? []).entries()]),
      }))
      .filter(({ top }) => top.length);
  const topics = h("div.topic-bars");
  const names = new Loader(topics, {
    signal,
    fetch: (signal) =>
      topicLinks(
        vectors().map(({ kind }) => kind),
        signal,
      ),
    show: (link) =>
      fill(
        topics,
        vectors().map((each) => topicBars(each, link)),
      ),
    every: null,
  });

  return (latest) => {
    doc = latest;
    aside.hidden = !doc;
    const content = doc && JSON.stringify([doc.title, doc.text, doc.places, doc.about]);
    if (content !== drawn) {
      life?.abort();
      [drawn, life] = [content, new AbortController()];
      if (doc) showPlacesOf(doc, textSlot, where, AbortSignal.any([signal, life.signal]), correct);
      else fill(textSlot);
    }
    if (!doc) return names.stop();
    fill(subjects, sectionBars(doc), topics);
    names.load();
  };
}

function showPlacesOf(doc, textSlot, slot, signal, correct) {
  const places = placesOf(doc);
  const text = article(doc, signal, (mention) => choose(mention.place_id), correct);
  const canvas = h("div.map.small", { "aria-label": "Map of the document's places" });
  const name = (place) =>
    h("button.link", { onclick: () => choose(place.place_id, true) }, place.name);
  const rows = places.map((p) => ({ label: name(p), value: p.mentions, text: p.mentions }));
  const about = (doc.about?.length ? doc.about : [doc.focus ?? []].flat()).map(
    (place) => place.name,
  );
  fill(textSlot, text.element);
  fill(
    slot,
    canvas,
    section(
      count(places.length, "place"),
      about.length > 0 && h("p.quiet", `About ${about.join(", ")}.`),
      h("div.place-counts", bars(rows, places[0]?.mentions)),
    ),
    roleKey(doc),
  );

  const map = createMap(canvas, signal, { scrollWheelZoom: false, minZoom: 0 });
  const own = doc.lat === undefined ? [] : [{ lat: doc.lat, lon: doc.lon }];
  const pins = new Map(places.map((place) => [place.place_id, addPin(map, place, choose)]));
  for (const point of own) marker(point, h("i.pin.own", { title: "Sent from here" })).addTo(map);
  // Among several places only the pins count: the whole of Russia would hide a story in Ukraine.
  const pinned = places.length > 1 ? places.map(({ lat, lon }) => ({ lat, lon })) : places;
  showPlaces(map, [...pinned, ...own]);

  function choose(placeId, reveal = false) {
    text.highlight(placeId, reveal);
    for (const [id, pin] of pins) {
      pin.setZIndexOffset(id === placeId ? 1000 : 0);
      pin.getElement().firstChild.classList.toggle("chosen", id === placeId);
    }
    if (pins.has(placeId)) map.panInside(pins.get(placeId).getLatLng(), { padding: [50, 40] });
  }
}

/** The places that count, each with its number of `mentions`, most mentioned first. */
function placesOf(doc) {
  const located = doc.places.filter((mention) => counts(mention, doc));
  const groups = [...Map.groupBy(located, (mention) => mention.place_id).values()];
  const places = groups.map((group) => ({ ...group[0], mentions: group.length }));
  return places.sort((a, b) => b.mentions - a.mentions);
}

function addPin(map, place, choose) {
  const title = `${place.name}: ${count(place.mentions, "mention")}`;
  const attributes = { title, "aria-label": title, onclick: () => choose(place.place_id, true) };
  return marker(place, h("button.pin", attributes, h("span", place.name))).addTo(map);
}

function noSections({ sections, lang }) {
  if (sections) return "None of them.";
  if (!lang || lang === "en") return "No model knows this text's words.";
  return `Not known for ${language(lang)}.`;
}

function strongest(entries) {
  const clear = entries.filter(([, value]) => value >= FAINT);
  return clear.sort((a, b) => b[1] - a[1]).slice(0, SHOWN);
}

function sectionBars(doc) {
  const rows = strongest(Object.entries(doc.sections ?? {})).map(([section, value]) => ({
    label: h("a", { href: url("/", { section }) }, capital(section)),
    value,
  }));
  return section("Sections", rows.length ? bars(rows) : h("p.quiet", noSections(doc)));
}

function topicBars({ title, kind, top }, link) {
  const row = ([topic, value]) => ({ label: link(kind, topic), value, text: value.toFixed(2) });
  return section(title, bars(top.map(row)));
}

/** What the marks in the text mean, if it has any but plain ones. */
function roleKey({ places }) {
  const used = Object.entries(ROLES).filter(([role]) => places.some((each) => each.role === role));
  const keys = used.map(([role, meaning]) => h(`span.marked.${role}`, meaning));
  return used.some(([role]) => role !== "place") && h("p.role-key", keys);
}
