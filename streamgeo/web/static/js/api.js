// Requests to /api, and the addresses of views.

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

export function get(route, parameters, signal) {
  return request(url(`/api/${route}`, parameters), { signal });
}

export function post(route, parameters, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body), signal };
  return request(url(`/api/${route}`, parameters), options);
}

async function request(address, options) {
  let answer, body;
  try {
    answer = await fetch(address, options);
    body = await answer.json();
  } catch {
    throw new ApiError(answer?.ok ? 0 : (answer?.status ?? 0), "The server cannot be reached.");
  }
  if (answer.status === 401) location.reload(); // which now gives the sign-in page
  if (!answer.ok) throw new ApiError(answer.status, body.error);
  return body;
}
