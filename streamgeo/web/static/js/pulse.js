// Asks the server, several times a second, whether anything has changed.
//
// An event stream would carry every document to every page, and would hold one of the six
// connections that a browser allows for all of its tabs on a server.

import { get } from "./api.js";

const BEAT_MS = 250;
const RETRY_MS = 1000;
const PATIENCE_MS = 8000;

/** Fires "beat" after each try, "change" after a write, a grouping or a new model, and "back" after
 * a loss. */
export const pulse = Object.assign(new EventTarget(), { latest: null, problem: null });

/** Ends after the first beat. What is loaded later is at least as new, and need not load twice. */
export async function startPulse() {
  await beat();
  keepBeating();
}

async function keepBeating() {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, pulse.problem ? RETRY_MS : BEAT_MS));
    if (!document.hidden) await beat();
  }
}

async function beat() {
  const { latest, problem } = pulse;
  const fire = (name) => pulse.dispatchEvent(new Event(name));
  try {
    pulse.latest = await get("changes", {}, AbortSignal.timeout(PATIENCE_MS));
    pulse.problem = null;
  } catch (error) {
    pulse.problem = error;
  }
  fire("beat");
  if (problem && !pulse.problem) fire("back");
  if (pulse.latest?.revision !== latest?.revision) fire("change");
}
