// Stories on a map. Those that are too close to tell apart share a bubble.

import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { addressOf, isRising } from "../parts/stories.js";
import { go } from "../router.js";
import { pointOf } from "./bubbles.js";
import { popupAt } from "./map.js";

const TOGETHER = 30; // pixels

/** Returns `show(stories, filters, live)`, which gives `draw` their bubbles. Null stands down. */
export function storyMap(map, draw) {
  let [stories, filters] = [null, {}];
  let opened = null; // the ids of the stories in the pop-up
  const content = h("div.popup");

  function bubble(group) {
    const [{ id, title, focus }] = group;
    const documents = group.reduce((sum, story) => sum + story.documents, 0);
    const others =
      group.length > 1 && ` and ${count(group.length - 1, "more story", "more stories")}`;
    return {
      ...focus,
      key: id,
      count: documents,
      label: `${title} (${focus.name})${others || ""}: ${count(documents, "document")}`,
      caption: [
        h("span", title),
        h("small", focus.name, others && ` · ${group.length - 1} more nearby`),
      ],
      hot: isRising(group[0]),
      onclick: () => (others ? open(group) : go(addressOf(group[0], filters))),
    };
  }

  function open(group) {
    opened = group.map((story) => story.id);
    list();
    popupAt(map, pointOf(map, group[0].focus), content).openOn(map);
    content.querySelector("a").focus({ preventScroll: true });
  }

  function list() {
    const item = (story) =>
      h(
        "li",
        h("a", { href: addressOf(story, filters), dir: "auto" }, story.title),
        h("p.facts", h("span", story.focus?.name), h("span", count(story.documents, "document"))),
      );
    fill(content, h("ul", stories.filter(({ id }) => opened.includes(id)).map(item)));
  }

  const redraw = (live) => stories && draw(grouped(map, stories).map(bubble), live);
  map.on("zoomend", () => redraw(false));
  return (latest, counted, live) => {
    [stories, filters] = [latest, counted];
    redraw(live);
    if (stories && content.isConnected) list();
  };
}

/** Each story with a place joins the first that is near it at this zoom. */
function grouped(map, stories) {
  const groups = [];
  const at = ({ focus }) => map.project(focus);
  for (const story of stories.filter(({ focus }) => focus)) {
    const near = groups.find(([first]) => at(first).distanceTo(at(story)) < TOGETHER);
    if (near) near.push(story);
    else groups.push([story]);
  }
  return groups;
}
