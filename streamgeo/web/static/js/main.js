import { get, send } from "./api.js";
import { fill } from "./dom.js";
import { count } from "./format.js";
import { pulse, startPulse } from "./pulse.js";
import { startRouter } from "./router.js";
import { showCompare } from "./views/compare.js";
import { showDocument } from "./views/document.js";
import { showGraph } from "./views/graph.js";
import { showLive } from "./views/live.js";
import { showStatus } from "./views/status.js";
import { showStory } from "./views/story.js";
import { showTopics } from "./views/topics.js";
import { showTry } from "./views/try.js";

function showConnection() {
  const { latest, problem } = pulse;
  const badge = document.getElementById("pulse");
  const banner = document.getElementById("lost");
  const write = (element, text) => element.textContent !== text && fill(element, text);
  write(badge, problem ? "Offline" : `Live · ${count(latest.documents, "document")}`);
  write(banner, problem ? `Connection lost. ${problem.message} Trying again…` : "");
  badge.classList.toggle("offline", Boolean(problem));
  banner.hidden = !problem;
}

async function offerSignOut() {
  const button = document.getElementById("sign-out");
  button.onclick = () => send("DELETE", "session").then(() => location.reload(), showConnection);
  button.hidden = !(await get("site").catch(() => null))?.has_token;
}

pulse.addEventListener("beat", showConnection);
pulse.addEventListener("back", offerSignOut);
offerSignOut();
await startPulse();
startRouter({
  "/": showLive,
  "/story": Object.assign(showStory, { id: /^\d+$/ }),
  "/document": Object.assign(showDocument, { id: /./ }),
  "/graph": Object.assign(showGraph, { id: /./ }),
  "/topics": showTopics,
  "/compare": showCompare,
  "/try": showTry,
  "/status": showStatus,
});
