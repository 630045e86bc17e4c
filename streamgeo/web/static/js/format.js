// Numbers and times, as people read them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });
const KINDS = { admin1: "state or province", admin2: "county or district", admin3: "municipality" };
const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
// Made once: toLocaleString makes a new one for each of a page's hundreds of times.
const [MOMENT, UTC_DAY, DAY, HOUR] = [
  { dateStyle: "medium", timeStyle: "short" },
  { dateStyle: "medium", timeZone: "UTC" },
  { dateStyle: "medium" },
  { timeStyle: "short" },
].map((style) => new Intl.DateTimeFormat(undefined, style));
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

export const number = (n) => n.toLocaleString("en");
export const compact = (n) => (n < 1000 ? String(n) : COMPACT.format(n));
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const language = (code) => LANGUAGES.of(code);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const kindOf = (place) => capital(KINDS[place.kind] ?? place.kind);

export function duration(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? UNITS.at(-1);
  return count(Math.floor(seconds / size), unit);
}

const written = (style, time) => (isNaN(new Date(time)) ? "…" : style.format(new Date(time)));

export const moment = (time) => written(MOMENT, time);

/** The day in UTC, which is how the server cuts days. */
export const day = (time) => written(UTC_DAY, time);

/** A document's time. A source that gave only a date has it as midnight in UTC. */
export const published = (time) => (isDate(time) ? day(time) : moment(time));
export const isDate = (time) => time.endsWith("T00:00:00Z");

/** The hour for today's times, else the date. */
export function brief(time) {
  if (isDate(time)) return day(time);
  const today = new Date(time).toDateString() === new Date().toDateString();
  return written(today ? HOUR : DAY, time);
}

/** The server's words without what only a programmer needs: positions, ids and ISO times. */
export function plain(message) {
  return message
    .replace(/^(body(:\d+)?|The body): /, "")
    .replace(/ \(id [^)]+\)| `[^`]+` lists ids\./g, "")
    .replace(/\((admin\d)\)/g, (_, kind) => `(${KINDS[kind]})`)
    .replace(/^since \(.+\) must come before until.*/, "The period ends before it starts.")
    .replace(/\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.]+(Z|\+00:00)/g, moment);
}

/** What to call a document: posts have no title. */
export const headline = (hit) => hit.title || hit.snippet || hit.id;
