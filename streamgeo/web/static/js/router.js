// Shows the view that the URL names. All of a view's state is in its URL.
//
// A view is `show(root, signal)`: it builds its frame and returns `update(parameters)`, which is
// called for each URL until the path changes. Then `signal` aborts.

import { url } from "./api.js";
import { fill } from "./dom.js";

const root = document.getElementById("view");
let views;
let current = null;

export function startRouter(viewsByPath) {
  views = viewsByPath;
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
  history.replaceState(null, "", changed(changes));
}

export function setTitle(title) {
  document.title = `${title} · streamgeo`;
}

function render() {
  const path = location.pathname;
  if (current?.path !== path) {
    const first = current === null;
    current?.life.abort();
    const life = new AbortController();
    markNavigation(path);
    current = { path, life, update: views[path](fill(root), life.signal) };
    scrollTo(0, 0);
    if (!first) root.focus({ preventScroll: true });
  }
  current.update(new URLSearchParams(location.search));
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
