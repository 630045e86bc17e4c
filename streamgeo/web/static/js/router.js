// Shows the view that the URL names. All of a view's state is in its URL.
//
// A view is `show(root, signal)`: it builds its frame and returns `update(parameters)`, which is
// called for each URL until the path or the `id` changes. Then `signal` aborts.

import { url } from "./api.js";
import { alike, fill, h, notice } from "./dom.js";

const root = document.getElementById("view");
const visits = new Map(); // by the state of each step in the history
let views;
let current = null;

/** Where the reader is in this step of the history. Parts may add what Back should bring back. */
export let visit = {};

export function startRouter(viewsByPath) {
  views = viewsByPath;
  history.scrollRestoration = "manual"; // the browser's own comes before the content
  addEventListener("popstate", render);
  document.addEventListener("click", followLink);
  render();
}

export function go(address) {
  if (address !== location.pathname + location.search + location.hash) {
    history.pushState(null, "", address);
  }
  render();
}

/** The current URL with some parameters changed. Null removes one. */
export function changed(changes) {
  const now = new URLSearchParams(location.search);
  const kept = Object.fromEntries([...now.keys()].map((name) => [name, now.getAll(name)]));
  return url(location.pathname, { ...kept, ...changes }) + location.hash;
}

/** Note a change in the URL without a step in the history, as for a pan. */
export function remember(changes) {
  history.replaceState(history.state, "", changed(changes));
}

export function setTitle(title) {
  document.title = `${title} · streamgeo`;
}

function render() {
  visit.place = readersPlace();
  if (!history.state) history.replaceState(Math.random(), "");
  visits.set(history.state, (visit = visits.get(history.state) ?? {}));

  const [path, parameters] = [location.pathname, new URLSearchParams(location.search)];
  const subject = url(path, { id: parameters.get("id") });
  if (current?.subject !== subject) {
    const first = current === null;
    current?.life.abort();
    const life = new AbortController();
    markNavigation(path);
    current = { subject, life, update: viewOf(path, parameters)(fill(root), life.signal) };
    scrollTo(0, 0);
    if (!first) root.focus({ preventScroll: true });
  }
  current.update(parameters);
  if (visit.place) returnTo(visit);
}

/** A view with an `id` pattern is of one thing, which the URL must name. */
function viewOf(path, parameters) {
  const view = views[path];
  return view && (!view.id || view.id.test(parameters.get("id") ?? "")) ? view : showNothing;
}

function showNothing(root) {
  const advice = h(
    "p",
    "The link may have been cut short. ",
    h("a", { href: "/" }, "Open the live map"),
    ".",
  );
  root.append(h("div.page", notice("There is no such page", advice)));
  return () => setTitle("No such page");
}

function readersPlace() {
  const parts = [...root.querySelectorAll(".scrolls")].map((part) => part.scrollTop);
  const nth = alike(document.activeElement, root).indexOf(document.activeElement);
  return { page: scrollY, parts, nth, focused: nth >= 0 && document.activeElement.cloneNode(true) };
}

async function returnTo(wanted) {
  const { page, parts, nth, focused } = wanted.place;
  while (visit === wanted && root.querySelector("[aria-busy]")) {
    await new Promise(requestAnimationFrame);
  }
  if (visit !== wanted) return;
  root.querySelectorAll(".scrolls").forEach((part, i) => (part.scrollTop = parts[i]));
  scrollTo(0, page);
  if (focused) alike(focused, root)[nth]?.focus({ preventScroll: true });
}

function markNavigation(path) {
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.pathname === path ? "page" : null;
    if (link.ariaCurrent) setTitle(link.textContent);
  }
}

function followLink(event) {
  const link = event.target.closest("a[href]");
  const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!link || !plain || event.defaultPrevented || link.target) return;
  if (link.matches(".skip")) root.focus();
  else if (link.origin === location.origin && link.pathname in views) {
    go(link.pathname + link.search + link.hash);
  } else return;
  event.preventDefault();
}
