// The server gives times in the space's zone, and reads a time without an offset in that zone.
// So the page works in that wall-clock time, held as if it were UTC, whatever the viewer's zone.

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

export const wall = (iso) => Date.parse(iso.slice(0, 19) + "Z");
export const isoTime = (time) => new Date(time).toISOString().slice(0, 19);
export const isoDay = (time) => isoTime(time).slice(0, 10);
export const midnight = (time) => Math.floor(time / DAY) * DAY;
export const hourOf = (time) => isoTime(time).slice(11, 16);

const format = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options }).format;
export const dayOf = format({ day: "numeric", month: "short" });
export const weekdayOf = format({ weekday: "short", day: "numeric", month: "short" });
export const dateOf = format({ day: "numeric", month: "short", year: "numeric" });

export const momentOf = (iso) => `${dayOf(wall(iso))} ${hourOf(wall(iso))}`;

export function periodOf({ start_time, end_time }) {
  const [start, end] = [wall(start_time), wall(end_time)];
  return `${dateOf(start)}, ${hourOf(start)} – ${midnight(start) === midnight(end) ? hourOf(end) : momentOf(end_time)}`;
}
