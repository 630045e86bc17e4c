// The relevance graph. Leaflet, on a plain plane, does the panning and zooming.

import { get } from "../api.js";
import { fill, h, section } from "../dom.js";
import { count, headline } from "../format.js";
import { Loader, problem } from "../loader.js";
import { createCanvas, declutter, marker } from "../map/map.js";
import { exportMenu } from "../parts/exports.js";
import { hitItem } from "../parts/hits.js";
import { layOut } from "../parts/layout.js";
import { modeOf, modeSwitcher, reasons } from "../parts/related.js";
import { kindsIn, topicLinks } from "../parts/topic-names.js";
import { changed, go, setTitle } from "../router.js";

const NEIGHBOURS = 7;
const MOST_EXPANDED = 12;
const HELP =
  "A larger circle has more places, and a shorter line joins closer documents. " +
  "Double-click a circle, or press Enter twice, to expand it.";

export function showGraph(root, signal) {
  let [by, expanded, chosen] = [null, [], null]; // expanded[0] is the centre
  let graph = { nodes: new Map(), edges: [], points: new Map() };

  const modes = modeSwitcher();
  const [canvas, details] = [h("div.map.plane", { "aria-label": "Relevance graph" }), h("div")];
  const menu = exportMenu(signal, () => {
    const [parameters, { story }] = [{ id: chosen, by, k: NEIGHBOURS }, graph.nodes.get(chosen)];
    return {
      files: [
        {
          what: "The chosen document and those around it",
          name: "graph",
          route: "graph",
          parameters,
        },
      ],
      search: story && { kind: "documents", filters: { story } },
      subject: "its story",
    };
  });
  menu.hidden = true;
  const side = h(
    "div.side.scrolls",
    h("header.titled", h("h1", "Relevance graph"), menu),
    modes.element,
    h("p.quiet", HELP),
    details,
  );
  root.append(h("div.graph", side, canvas));
  const options = {
    crs: L.CRS.Simple,
    minZoom: -3,
    maxZoom: 2,
    zoomSnap: 0,
    doubleClickZoom: false,
  };
  const plane = createCanvas(canvas, signal, options).setView([0, 0], 0);
  const [lines, circles] = [L.layerGroup().addTo(plane), L.featureGroup().addTo(plane)];
  const buttons = new Map();
  plane.on("zoomend", tidy);

  function show({ parts, link }, asked) {
    const [{ nodes, edges }, fresh] = [merge(parts), asked || !buttons.size];
    const gone = expanded.length - parts.length;
    graph = { nodes, edges, link, gone, points: layOut([...nodes.keys()], edges, graph.points) };
    setTitle(`Graph of ${headline(nodes.get(parts[0].id))}`);
    menu.hidden = false;
    const hadFocus = canvas.contains(document.activeElement);
    circles.clearLayers();
    buttons.clear();
    for (const node of nodes.values()) circles.addLayer(marker(at(node.id), circle(node)));
    const options = { padding: [76, 64], maxZoom: 0.8, animate: false };
    if (fresh) plane.fitBounds(circles.getBounds(), options);
    choose(fresh || !nodes.has(chosen) ? parts.at(-1).id : chosen);
    if (hadFocus) buttons.get(chosen).focus({ preventScroll: true });
  }

  function fail(error) {
    [circles, lines].forEach((layer) => layer.clearLayers());
    buttons.clear();
    menu.hidden = true;
    fill(details, problem(error));
  }

  /** Where labels would cover each other, those of the chosen and the expanded circles stay. */
  function tidy() {
    canvas.style.setProperty("--scale", Math.min(1, 2 ** (plane.getZoom() / 2))); // of the circles
    const ids = new Set([chosen, ...expanded, ...buttons.keys()].filter((id) => buttons.has(id)));
    const labels = [...ids].map((id) => buttons.get(id).firstChild);
    declutter([...labels, ...canvas.querySelectorAll(".edge-label")], [...buttons.values()]);
  }

  function circle(node) {
    const title = `${headline(node)} (${count(node.places, "place")})`;
    // A click from the keyboard has no `detail`.
    const onclick = ({ detail }) => (!detail && chosen === node.id ? expand : choose)(node.id);
    const events = { onclick, ondblclick: () => expand(node.id) };
    const button = h("button.node", { title, ...events }, h("span", headline(node)));
    const size = Math.min(14 + 8 * Math.sqrt(node.places), 64);
    button.style.setProperty("--size", `calc(${size}px * var(--scale, 1))`);
    button.classList.toggle("expanded", expanded.includes(node.id));
    buttons.set(node.id, button);
    return button;
  }

  function choose(id) {
    chosen = id;
    buttons.forEach((button, other) => (button.ariaPressed = other === id));
    const touches = (edge) => edge.source === id || edge.target === id;
    lines.clearLayers();
    for (const edge of graph.edges) drawEdge(lines, edge, at, touches(edge));
    const far = (edge) => graph.nodes.get(edge.source === id ? edge.target : edge.source);
    const links = graph.edges.filter(touches).sort((a, b) => b.score - a.score);
    const more = h("button.primary", { onclick: () => expand(id) }, "Expand");
    tidy();
    fill(
      details,
      graph.gone > 0 && h("p.note", `Left out: ${count(graph.gone, "deleted document")}.`),
      h("ol.hits.chosen", hitItem(graph.nodes.get(id), !expanded.includes(id) && more)),
      section(
        "Linked to",
        h(
          "ol.hits",
          links.map((edge) => hitItem(far(edge), reasons(edge, graph.link))),
        ),
      ),
    );
  }

  function expand(id) {
    const open = [...expanded.slice(1), id].slice(-MOST_EXPANDED);
    if (!expanded.includes(id)) go(changed({ open }));
  }

  const at = (id) => graph.points.get(id).toReversed();

  /** The graph around each expanded document that is still stored. */
  async function fetch(signal) {
    const asked = expanded.map((id) => get("graph", { id, by, k: NEIGHBOURS }, signal));
    const answers = await Promise.allSettled(asked);
    const [parts, errors] = ["value", "reason"].map((name) =>
      answers.flatMap((each) => each[name] ?? []),
    );
    const error = errors.find(({ status }) => status !== 404 || !parts.length);
    if (error) throw error;
    return { parts, link: await topicLinks(kindsIn(parts.flatMap((part) => part.edges)), signal) };
  }

  const gist = ({ parts }) =>
    parts.map(({ nodes }) => nodes.map((node) => node.id + headline(node)).sort());
  const loader = new Loader(details, { signal, fetch, show, fail, gist, every: 5000 });

  return (parameters) => {
    if (by !== modeOf(parameters)) graph.points = new Map();
    modes.set((by = modeOf(parameters)));
    expanded = [parameters.get("id"), ...parameters.getAll("open").slice(-MOST_EXPANDED)];
    loader.load();
  };
}

/** The graphs around several documents, as one. */
function merge(parts) {
  const pair = ({ source, target }) => JSON.stringify([source, target].sort());
  const nodes = new Map(parts.flatMap((part) => part.nodes).map((node) => [node.id, node]));
  const edges = new Map(parts.flatMap((part) => part.edges).map((edge) => [pair(edge), edge]));
  return { nodes, edges: [...edges.values()] };
}

/** An edge names its shared places: always if `near` the chosen node, else under the pointer. */
function drawEdge(layer, edge, at, near) {
  const ends = [at(edge.source), at(edge.target)];
  const names = edge.shared_places.map((place) => place.name);
  const style = { className: near ? "edge near" : "edge", weight: 1 + 3 * Math.max(edge.score, 0) };
  const tip = h("span", names.join(", ") || "No shared place");
  L.polyline(ends, style).bindTooltip(tip, { sticky: true }).addTo(layer);
  if (!near || !names.length) return;
  const label = h("span.edge-label", names[0], names.length > 1 && ` +${names.length - 1}`);
  const options = { interactive: false, zIndexOffset: -10000 };
  marker(L.latLngBounds(ends).getCenter(), label, options).addTo(layer);
}
