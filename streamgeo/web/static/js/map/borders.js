// The built-in base map, drawn on canvas tiles. tools/build/borders.py describes its files.

const TILE = 256;
const DETAIL_ZOOM = 5;
const LABEL_ZOOM = 3; // further out, bubbles would cover the names
const LABEL_REACH = 100; // pixels: a label is drawn on every tile that it may touch

const THEME = ["sea", "land", "state", "frontier", "map-label", "sans"];

const loaded = new Map();

export const Borders = L.GridLayer.extend({
  /** Asking for a style makes the browser work out all of them, so the tiles share one reading. */
  redraw() {
    this.theme = null;
    return L.GridLayer.prototype.redraw.call(this);
  },

  createTile(coordinates, done) {
    const tile = document.createElement("canvas");
    tile.width = tile.height = Math.round(TILE * devicePixelRatio);
    load(coordinates.z < DETAIL_ZOOM ? "world" : "detail").then((layer) => {
      draw(tile, layer, coordinates, (this.theme ??= readTheme()));
      done(null, tile);
    }, done);
    return tile;
  },
});

function load(name) {
  if (!loaded.has(name)) {
    const layer = fetch(`/borders/${name}`).then(async (answer) => prepare(await answer.json()));
    layer.catch(() => loaded.delete(name));
    loaded.set(name, layer);
  }
  return loaded.get(name);
}

function prepare({ size, land, states, labels }) {
  return {
    size,
    land: land.map((rings) => new Shape(rings)),
    states: states.map(([zoom, line]) => new Shape([line], zoom)),
    labels: labels.map(([zoom, name, kind, x, y]) => ({ zoom, name, kind, x, y })),
  };
}

/** Lines of relative steps, and the box around them. Most are never seen, so the path waits. */
class Shape {
  #path;

  constructor(lines, zoom = 0) {
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    walk(lines, (x, y) => {
      left = Math.min(left, x);
      right = Math.max(right, x);
      top = Math.min(top, y);
      bottom = Math.max(bottom, y);
    });
    Object.assign(this, { lines, zoom, left, top, right, bottom });
  }

  get path() {
    if (this.#path) return this.#path;
    const path = new Path2D();
    walk(this.lines, (x, y, first) => (first ? path.moveTo(x, y) : path.lineTo(x, y)));
    return (this.#path = path);
  }
}

function walk(lines, visit) {
  for (const steps of lines) {
    for (let i = 0, x = 0, y = 0; i < steps.length; i += 2) {
      visit((x += steps[i]), (y += steps[i + 1]), i === 0);
    }
  }
}

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const values = new Map(THEME.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  return (name) => values.get(name);
}

function draw(tile, layer, { x, y, z }, theme) {
  const pen = tile.getContext("2d", { alpha: false }); // an opaque tile is quicker to show
  const side = layer.size / 2 ** z;
  const [left, top, pixel] = [x * side, y * side, side / TILE];
  const visible = (s) =>
    s.right >= left && s.left <= left + side && s.bottom >= top && s.top <= top + side;

  pen.scale(tile.width / TILE, tile.width / TILE);
  pen.fillStyle = theme("sea");
  pen.fillRect(0, 0, TILE, TILE);
  pen.lineJoin = "round";
  pen.save();
  pen.scale(1 / pixel, 1 / pixel);
  pen.translate(-left, -top);
  const land = layer.land.filter(visible);
  pen.fillStyle = theme("land");
  for (const { path } of land) pen.fill(path, "evenodd");
  Object.assign(pen, { strokeStyle: theme("state"), lineWidth: 0.8 * pixel });
  for (const line of layer.states) if (line.zoom <= z && visible(line)) pen.stroke(line.path);
  Object.assign(pen, { strokeStyle: theme("frontier"), lineWidth: (z < 4 ? 0.6 : 0.9) * pixel });
  for (const { path } of land) pen.stroke(path);
  pen.restore();

  for (const label of z < LABEL_ZOOM ? [] : layer.labels) {
    const [across, down] = [(label.x - left) / pixel, (label.y - top) / pixel];
    const away = Math.max(Math.abs(across - TILE / 2), Math.abs(down - TILE / 2));
    if (label.zoom <= z && away < TILE / 2 + LABEL_REACH) write(pen, label, across, down, theme);
  }
}

function write(pen, { name, kind }, x, y, theme) {
  const town = kind === "town";
  pen.font = `${town ? "11px" : "500 10px"} ${theme("sans")}`;
  pen.letterSpacing = town ? "0px" : "0.8px";
  Object.assign(pen, { textAlign: "center", lineWidth: 3 });
  Object.assign(pen, { strokeStyle: theme("land"), fillStyle: theme("map-label") });
  const [text, baseline] = town ? [name, y - 6] : [name.toUpperCase(), y + 3];
  pen.strokeText(text, x, baseline);
  pen.fillText(text, x, baseline);
  if (town) pen.fillRect(x - 1.5, y - 1.5, 3, 3);
}
