// Times are milliseconds since 1970, and are shown in the space's zone, whatever the viewer's.
// A "wall" time is what the space's clocks read then, held as if it were UTC, for calendar arithmetic.

export const SECOND = 1_000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export let zone;
let offsetText;
const offsets = new Map();

/** A zone that this browser doesn't know gives way to UTC, and the page then says UTC. */
export function useZone(name) {
  if (name === zone) return;
  try {
    offsetText = new Intl.DateTimeFormat("en", { timeZone: name, timeZoneName: "longOffset" }).format;
  } catch {
    return useZone("UTC");
  }
  zone = name;
  offsets.clear();
}
useZone("UTC");

function offsetAt(time) {
  const quarter = Math.floor(time / (15 * MINUTE));
  if (!offsets.has(quarter)) {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = offsetText(time).match(
      /GMT(?:([+-])(\d+):(\d+)(?::(\d+))?)?/,
    );
    offsets.set(quarter, (sign === "-" ? -1 : 1) * (hours * HOUR + minutes * MINUTE + seconds * SECOND));
  }
  return offsets.get(quarter);
}

export const wall = (time) => time + offsetAt(time);

/** Of an hour that comes twice, the first. An hour that is skipped gives the next. */
export function fromWall(reading) {
  const candidates = [reading - offsetAt(reading - DAY), reading - offsetAt(reading + DAY)];
  return candidates.find((time) => wall(time) === reading) ?? candidates[0];
}

export const iso = (time) => new Date(time).toISOString();
export const isoDay = (time) => iso(wall(time)).slice(0, 10);
export const midnight = (time, days = 0) => fromWall((Math.floor(wall(time) / DAY) + days) * DAY);

/** Reads ISO 8601. Without an offset, it is in the space's zone. Gives NaN for anything else. */
export function timeOf(text) {
  if (!/^\d{4}-\d\d-\d\d(T|$)/.test(text)) return NaN;
  if (/T.*[Z+-]/.test(text)) return Date.parse(text);
  const reading = Date.parse(text.includes("T") ? `${text}Z` : text);
  return Number.isNaN(reading) ? NaN : fromWall(reading);
}

/** The shortest text that `timeOf` reads as this time. */
export function timeText(time) {
  const local = iso(wall(time)).replace(/(((T00:00)?:00)?\.000)?Z$/, "");
  return timeOf(local) === time ? local : iso(time);
}

/** The parts come in the order of `options`, as the server's sentences have them. */
function formatter(options) {
  const format = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", ...options });
  return (time) => {
    const parts = format.formatToParts(wall(time));
    return Object.keys(options)
      .map((type) => parts.find((part) => part.type === type).value)
      .join(" ");
  };
}
export const dayOf = formatter({ day: "numeric", month: "short" });
export const weekdayOf = formatter({ weekday: "short", day: "numeric", month: "short" });
export const monthOf = formatter({ month: "short", year: "numeric" });
export const dateOf = formatter({ day: "numeric", month: "short", year: "numeric" });
export const fullDateOf = formatter({ weekday: "short", day: "numeric", month: "short", year: "numeric" });
// When the clocks go back an hour comes twice, and its second round says so.
const round = (time) => (fromWall(wall(time)) < time ? " (2nd)" : "");
export const hourOf = (time) => iso(wall(time)).slice(11, 16) + round(time);
export const secondOf = (time) => iso(wall(time)).slice(11, 19) + round(time);
export const momentOf = (time) => `${dateOf(time)}, ${hourOf(time)}`;

/** From one time to another, with their seconds if they are close. */
export function stretchOf(start, end) {
  const clock =
    end > start && end - start < 5 * MINUTE && (start % MINUTE || end % MINUTE) ? secondOf : hourOf;
  const from = `${dateOf(start)}, ${clock(start)}`;
  if (end === start) return from;
  return `${from} – ${dateOf(start) === dateOf(end) ? clock(end) : `${dateOf(end)}, ${clock(end)}`}`;
}

/** Whole days are named without times. */
export function periodOf({ since, until }) {
  if (since !== midnight(since) || until !== midnight(until)) return stretchOf(since, until);
  return midnight(since, 1) === until ? fullDateOf(since) : `${dateOf(since)} – ${dateOf(until - 1)}`;
}
