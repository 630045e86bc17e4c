// The live map's filters. They are read from the URL, and changing one goes to a new URL.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital } from "../format.js";
import { Loader } from "../loader.js";
import { changed, go } from "../router.js";
import { chip, setOptions } from "./controls.js";
import { periodPicker } from "./period.js";
import { placeInput } from "./place-input.js";

const SINGLE = "match words section since until topic source near radius_km confidence".split(" ");
const MATCHES = { all: "All of these places", any: "Any of these places" };

/** The API's filters among a URL's parameters. */
export function filtersOf(parameters) {
  const given = SINGLE.filter((name) => parameters.get(name));
  const filters = Object.fromEntries(given.map((name) => [name, parameters.get(name)]));
  return parameters.has("place") ? { place: parameters.getAll("place"), ...filters } : filters;
}

export function searchBar(signal) {
  let [filters, sectionNames] = [{}, []];
  const labels = new Map(); // what the server took each place to mean
  const set = (changes) => go(changed(changes));

  const places = placeInput("Places", "Add a place, such as Lyon or Paris, Texas", (place) => {
    places.input.value = "";
    set({ place: [...new Set([...(filters.place ?? []), place])], view: null });
  });
  const words = h("input", { type: "search", placeholder: "Words", "aria-label": "Words" });
  const select = (label, onChoose) =>
    h("select", { "aria-label": label, onchange: ({ target }) => onChoose(target.value) });
  const sections = select("Section", (section) => set({ section }));
  const period = periodPicker(set);
  const match = select("Match", (match) => set({ match }));
  const chips = h("div.chips");
  const element = h(
    "div.search-bar",
    { role: "search" },
    places.element,
    words,
    sections,
    period.elements,
    chips,
  );
  words.addEventListener("change", () => set({ words: words.value.trim() }));
  words.addEventListener("input", () => words.value || set({ words: null }));

  function draw() {
    const names = new Set([...sectionNames, filters.section].filter(Boolean));
    const byName = Object.fromEntries([...names].map((name) => [name, capital(name)]));
    setOptions(sections, { "": "All sections", ...byName }, filters.section ?? "");
    setOptions(match, MATCHES, filters.match ?? "all");
    drawChips();
  }

  function drawChips() {
    const { place = [], topic, source, near, confidence } = filters;
    const without = (gone) => ({ place: place.filter((other) => other !== gone), view: null });
    const removable = (text, changes) => chip(text, () => (set(changes), places.input.focus()));
    fill(
      chips,
      place.map((query) => removable(labels.get(query) ?? query, without(query))),
      place.length > 1 && match,
      topic && removable(`Contextual topic ${topic}`, { topic: null }),
      source && removable(`Source: ${source}`, { source: null }),
      near && removable(`Near ${near}`, { near: null, radius_km: null }),
      confidence && removable(`Confidence from ${confidence}`, { confidence: null }),
      Object.keys(filters).length > 0 && h("a", { href: "/" }, "Clear all"),
    );
  }

  const fetch = (signal) => get("sections", {}, signal);
  const show = (names) => ((sectionNames = names), draw());
  new Loader(sections, { signal, fetch, show, fail: draw }).load();
  const focusOnSlash = (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    places.input.focus();
  };
  document.addEventListener("keydown", focusOnSlash, { signal });

  return {
    element,
    update(current) {
      filters = current;
      words.value = filters.words ?? "";
      period.update(filters);
      draw();
    },
    name(taken) {
      const fresh = taken.filter(({ query, label }) => labels.get(query) !== label);
      fresh.forEach(({ query, label }) => labels.set(query, label));
      if (fresh.length) drawChips();
    },
  };
}
