// Requests to /api, and the addresses of views.

const FILE = "file:";

/** A failed request. `status` is 0 if the server was not reached. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the server or its store is away, so that asking again later may work. */
  get lost() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/** A path with a query string. Lists repeat their name, and empty values are left out. */
export function url(path, parameters = {}) {
  const pairs = Object.entries(parameters)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value !== null && value !== undefined && value !== "");
  const query = new URLSearchParams(pairs).toString().replaceAll("%2C", ",");
  return query ? `${path}?${query}` : path;
}

/** Keep polygons that are too long for a URL in this tab. Returns the `within` that names them. */
export function keepArea(name, geojson) {
  sessionStorage.clear();
  sessionStorage.setItem(FILE + name, geojson);
  return FILE + name;
}

/** The name of the file that `within` stands for, unless it is the polygons themselves. */
export const fileOf = (within) => (within?.startsWith(FILE) ? within.slice(FILE.length) : null);

/** The GeoJSON of a `within`. Null if it names a file that this tab has not loaded. */
export const areaOf = (within) => (fileOf(within) ? sessionStorage.getItem(within) : within);

export async function get(route, parameters, signal) {
  return json(await ask(route, parameters, signal));
}

/** The answer to a query, unread. A kept area goes as the body, as does a `text`. */
export async function ask(route, { text, ...parameters } = {}, signal = null) {
  if (text) return send("POST", route, parameters, JSON.stringify({ text }), signal);
  const file = fileOf(parameters.within);
  if (!file) return send("GET", route, parameters, null, signal);
  const area = areaOf(parameters.within);
  if (!area) throw new ApiError(422, `This search needs the area in ${file}. Load that file.`);
  return send("POST", route, { ...parameters, within: null }, area, signal);
}

export async function send(method, route, parameters, body, signal) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  const options = { method, headers, body, signal };
  const answer = await fetch(url(`/api/${route}`, parameters), options).catch(unreached);
  if (answer.status === 401) location.reload(); // which now gives the sign-in page
  if (!answer.ok) throw new ApiError(answer.status, (await json(answer)).error);
  return answer;
}

function json(answer) {
  return answer.json().catch(() => unreached(answer.ok ? null : answer));
}

function unreached(answer) {
  throw new ApiError(answer?.status ?? 0, "The server cannot be reached.");
}
