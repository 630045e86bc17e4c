// Keeps one part of a page filled from the server, with its loading and error states.

import { fill, h, notice } from "./dom.js";
import { pulse } from "./pulse.js";

const TITLES = { 404: "Not found", 409: "Not ready yet", 422: "That cannot be used" };

export class Loader {
  #request = null;
  #timer = null;
  #stale = false;

  /**
   * `fetch(signal)` gets the data and `show(data)` draws it. With `every`, it is fetched again
   * when the store changes, at most once in that many milliseconds. `signal` ends it all.
   */
  constructor(element, { signal, fetch, show, every, fail }) {
    fail ??= (error) => fill(element, problem(error));
    Object.assign(this, { element, signal, fetch, show, every, fail, error: null });
    const refresh = () => this.refresh();
    pulse.addEventListener("back", () => this.error && refresh(), { signal });
    pulse.addEventListener("change", () => (every || this.error) && refresh(), { signal });
  }

  /** Load now, as the user has asked for something else. An older answer is dropped. */
  load() {
    this.element.setAttribute("aria-busy", "true");
    return this.#run(true);
  }

  /** Load again quietly, once the current request and the rest after it are over. */
  refresh() {
    if (this.#request) this.#stale = true;
    else this.#run(false);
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
    this.element.removeAttribute("aria-busy");
    // The longer an answer takes, the less often it is asked for.
    const rest = Math.max(error ? 2000 : (this.every ?? 0), performance.now() - started);
    this.#timer = setTimeout(() => {
      this.#request = null;
      if (this.#stale || error?.lost) this.#run(false);
    }, rest);
    if (!error) this.show(data, asked);
    else if (asked || !error.lost) this.fail(error); // else what is shown stays, under the banner
  }
}

export function problem(error) {
  return notice(TITLES[error.status] ?? "Cannot load this", h("p", error.message));
}
