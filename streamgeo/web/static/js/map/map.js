// Leaflet, set up the same way for every view.
//
// Leaflet treats a string in an icon, pop-up or tooltip as markup: always hand it an element.

import { get } from "../api.js";
import { h } from "../dom.js";
import { pulse } from "../pulse.js";
import { Borders } from "./borders.js";

export const DARK = matchMedia("(prefers-color-scheme: dark)");

const BORDERS_MAX_ZOOM = 10;
const TILES_MAX_ZOOM = 18;
const SLACK = 1.25; // few regions are round
const LEAST_RADIUS_KM = 60; // around a place that the map is fitted to
const POPUP_WIDTH = 320;
const POPUP_MARGIN = 120; // pixels that the map's controls and the pop-up's frame take
const POLAR = 72; // degrees of latitude past which the projection would fill the view with ice

/** A Leaflet map that follows its element's size, and lives until `signal` aborts. */
export function createCanvas(element, signal, options) {
  const still = { zoomAnimation: false, fadeAnimation: false };
  const map = L.map(element, { attributionControl: false, ...still, ...options });
  const sizes = new ResizeObserver(() => map.invalidateSize());
  sizes.observe(element);
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    map.off("moveend").dragging.disable();
    // The end of a drag starts a glide in the next frame, and that needs the map.
    requestAnimationFrame(() => map.remove());
  });
  return map;
}

/** A map of the world. Its element must already be on the page. */
export function createMap(element, signal, options) {
  const world = { minZoom: 1, maxZoom: BORDERS_MAX_ZOOM, worldCopyJump: true };
  const map = createCanvas(element, signal, { ...world, ...options });
  showWorld(map);
  addBase(map, signal);
  return map;
}

export function showWorld(map) {
  const zoom = Math.max(1, Math.round(Math.log2(map.getSize().x / 256)));
  map.setView([24, 16], zoom, { animate: false });
}

/** Bring places ({lat, lon, radius_km?}) into view. */
export function showPlaces(map, places) {
  if (!places.length) return showWorld(map);
  const bounds = L.latLngBounds([]);
  for (const { lat, lon, radius_km } of places) {
    const radius = Math.max(SLACK * (radius_km ?? 0), LEAST_RADIUS_KM);
    const around = L.latLng(lat, lon).toBounds(2000 * radius);
    const limit = Math.max(POLAR, Math.abs(lat) + 1);
    bounds.extend([Math.min(around.getNorth(), limit), around.getEast()]);
    bounds.extend([Math.max(around.getSouth(), -limit), around.getWest()]);
  }
  map.fitBounds(bounds, { padding: [8, 8], animate: false });
}

/** The places, with the corners of those that are countries or regions, which are not round. */
export async function withCorners(places, signal) {
  const large = places.filter(({ radius_km }) => radius_km > LEAST_RADIUS_KM);
  const ask = ({ place_id }) => get("extent", { place: place_id }, signal).catch(() => []);
  const corners = await Promise.all(large.map(ask));
  return places.flatMap((place) => {
    const own = corners[large.indexOf(place)];
    return own?.length && own[0].lat < own[1].lat ? own : place;
  });
}

/** The visible area, as the `box` filter takes it. */
export function visibleBox(map) {
  const area = map.getBounds();
  const [south, north] = [Math.max(area.getSouth(), -90), Math.min(area.getNorth(), 90)];
  return [area.getWest(), south, area.getEast(), north].map((n) => n.toFixed(4)).join(",");
}

/** A marker that is just `element`, centred on the point. */
export function marker(point, element, options) {
  const icon = L.divIcon({ html: element, className: "marker", iconSize: [0, 0] });
  return L.marker(point, { icon, keyboard: false, ...options });
}

/** A pop-up that fits inside the map, however small that is. */
export function popupAt(map, point, content) {
  const room = map.getSize().subtract([POPUP_MARGIN, POPUP_MARGIN]);
  const width = Math.min(POPUP_WIDTH, room.x);
  const size = { minWidth: width, maxWidth: width, maxHeight: Math.min(room.y, POPUP_WIDTH) };
  return L.popup(point, { content, ...size, autoPanPaddingTopLeft: [50, 50] });
}

/** Whether two rectangles overlap. */
export function meet(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** Hide each of the `labels` that would cover an earlier one, or one of the `obstacles`. */
export function declutter(labels, obstacles) {
  const box = (element) => element.getBoundingClientRect();
  const taken = obstacles.map(box);
  labels.map(box).forEach((own, i) => {
    const covers = taken.some((other) => meet(own, other));
    labels[i].classList.toggle("covered", covers);
    if (!covers) taken.push(own);
  });
}

async function addBase(map, signal) {
  // Should this fail, the built-in borders are still a map.
  const { tiles, tiles_credit } = await get("site", {}, signal).catch(() => ({}));
  if (signal.aborted) return;
  const base = tiles ? L.tileLayer(tiles, { maxZoom: TILES_MAX_ZOOM }) : new Borders();
  if (tiles) map.setMaxZoom(TILES_MAX_ZOOM);
  base.addTo(map);
  pulse.addEventListener("back", () => base.redraw(), { signal });
  DARK.addEventListener("change", () => base.redraw(), { signal });
  const credit = tiles ? tiles_credit : "Natural Earth, GeoNames";
  if (credit) map.getContainer().append(h("small.credit", credit));
}
