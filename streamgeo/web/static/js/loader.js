// Keeps one part of a page filled from the server, and current, with its loading and error states.

import { fill, h, notice } from "./dom.js";
import { plain } from "./format.js";
import { pulse } from "./pulse.js";

const TITLES = { 404: "Not found", 409: "Not ready yet", 422: "That cannot be used" };
const RETRY_MS = 2000;
const SLOW_MS = 300; // after which a part that is still loading fades

export class Loader {
  #request = null;
  #timer = null;
  #fading = null;
  #stale = false;
  #begun = false;
  #shown = null;

  /**
   * `fetch(signal)` gets the data, and `show(data, asked)` draws it. It is fetched again when the
   * store changes, at most once in `every` milliseconds (null: only after a failure), and drawn
   * again if `gist(data)` differs. `signal` ends it all.
   */
  constructor(element, { signal, fetch, show, fail, every = 1000, gist = (data) => data }) {
    fail ??= (error) => fill(element, problem(error));
    Object.assign(this, { element, signal, fetch, show, fail, every, gist, error: null });
    for (const event of ["change", "back"]) {
      pulse.addEventListener(event, () => (every || this.error) && this.refresh(), { signal });
    }
  }

  /** Load now, as the user has asked for something else. An older answer is dropped. */
  load() {
    this.#begun = true;
    this.#mark(true);
    return this.#run(true);
  }

  /** Load again quietly, once the current request and the rest after it are over. */
  refresh() {
    if (this.#request) this.#stale = true;
    else if (this.#begun) this.#run(false);
  }

  /** Drop what is under way, and rest until the next `load`. */
  stop() {
    this.#request?.abort();
    clearTimeout(this.#timer);
    this.#request = null;
    this.#begun = false;
    this.#mark(false);
  }

  /** A timer, because a delayed transition would have the browser draw frames all the while. */
  #mark(busy) {
    clearTimeout(this.#fading);
    this.element.ariaBusy = busy || null;
    if (busy) this.#fading = setTimeout(() => this.element.classList.add("slow"), SLOW_MS);
    else this.element.classList.remove("slow");
  }

  async #run(asked) {
    if (this.signal.aborted) return; // a timer outlives the view, whose map is gone by now
    this.#request?.abort();
    clearTimeout(this.#timer);
    this.#request = new AbortController();
    this.#stale = false;
    const signal = AbortSignal.any([this.signal, this.#request.signal]);
    const started = performance.now();
    const [data, error] = await this.fetch(signal).then(
      (data) => [data, null],
      (error) => [null, error],
    );
    if (signal.aborted) return;

    this.error = error;
    this.#mark(false);
    // The longer an answer takes, the less often it is asked for.
    const rest = Math.max(error ? RETRY_MS : this.every, 2 * (performance.now() - started));
    this.#timer = setTimeout(() => {
      this.#request = null;
      if (this.#stale || error?.lost || error?.status >= 500) this.#run(false);
    }, rest);
    if (error?.lost && !asked) return; // what is shown stays, under the banner

    const before = this.#shown;
    this.#shown = JSON.stringify(error ? error.message : this.gist(data));
    if (!asked && this.#shown === before) return;
    if (error) this.fail(error);
    else this.show(data, asked);
  }
}

export function problem(error) {
  const pieces = plain(error.message).split("`");
  const words = pieces.map((piece, i) => (i % 2 ? h("code", piece) : piece));
  return notice(TITLES[error.status] ?? "Cannot load this", h("p", words));
}
