// The series behind an answer or a sensor, in the form that `chart` takes. Every figure is the server's.

import { DAY, HOUR, dateOf, fullDateOf, midnight, momentOf, secondOf, timeOf } from "./clock.js";
import { outline } from "./outline.js";
import { asQuery } from "./period.js";

// More readings than this are drawn by the hour or the day. A short period has too few hours for that.
const MAX_READINGS = { short: 10_000, long: 1_500 };
const SHORT = 2 * DAY;
const HOURLY_UP_TO = 32 * DAY;
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const TITLES = { seconds: "Time", times: "Times" };

/** Null if the entity had no reading in the period. */
export async function readings(api, entity, period) {
  const query = { entity, ...asQuery(period) };
  const [total] = await api.get("measure", query);
  if (total.last === null) return null;
  const length = period.until - period.since;
  if (total.count <= MAX_READINGS[length <= SHORT ? "short" : "long"]) {
    const points = (await api.get("spans", query))
      .filter(({ value }) => value !== null)
      .map(({ start, end, seconds, value }) => {
        const since = timeOf(start);
        return {
          name: `${dateOf(since)}, ${secondOf(since)}`,
          since,
          until: end ? timeOf(end) : since + 1_000 * seconds,
          value,
        };
      });
    return points.length ? { title: "Readings", unit: "reading", shape: "line", period, points } : null;
  }
  const every = length <= HOURLY_UP_TO ? "hour" : "day";
  const rows = (await api.get("measure", { ...query, every })).filter(({ last }) => last !== null);
  const points = rows.map((row) => ({
    ...cell(row.start, every),
    value: row.mean ?? row.last,
    low: row.min,
    high: row.max,
  }));
  return { title: `Mean and range of each ${every}`, unit: "derived", shape: "line", period, points };
}

/** The hour or the day that begins at `start`. */
export function cell(start, every) {
  const since = timeOf(start);
  return every === "hour"
    ? { name: momentOf(since), since, until: since + HOUR }
    : { name: fullDateOf(since), since, until: midnight(since, 1) };
}

/** Null if the answer is no series, and has none behind it. */
export async function seriesOf(api, { understood, query, series }) {
  if (!understood || query.relation) return null;
  if (query.want === "reading" || query.by === "reading") return ofSensor(api, query);
  const isTotal = ["count", "duration"].includes(query.want) && !query.pick;
  const figures = isTotal
    ? (await api.post("ask", { query: { ...query, pick: "each", per: "day", test: null } })).series
    : series;
  if (!(figures?.keys.length > 1) || !figures.values.some(Boolean)) return null;
  const { unit, keys, values } = figures;
  if (["count", "duration", "day"].includes(query.want)) {
    const points = keys
      .map((day, at) => ({ ...cell(day, "day"), value: values[at] }))
      .sort((a, b) => a.since - b.since);
    return bars(`${TITLES[unit]} each day`, unit, points);
  }
  const points = keys.map((name, at) => ({ name, value: values[at] }));
  const orders = {
    weekday: (a, b) => WEEKDAYS.indexOf(a.name) - WEEKDAYS.indexOf(b.name),
    hour: (a, b) => a.name.localeCompare(b.name),
    month: () => 0,
  };
  return {
    title: `${TITLES[unit]}, compared`,
    unit,
    shape: "named",
    points: points.sort(orders[query.want] ?? ((a, b) => b.value - a.value)),
  };
}

const bars = (title, unit, points) => ({
  title,
  unit,
  shape: "bars",
  points,
  period: { since: points[0].since, until: points.at(-1).until },
});

async function ofSensor(api, query) {
  const { first, last } = outline.data.record;
  const until = Math.min(last + 1, timeOf(query.at) + 1 || timeOf(query.until) || Infinity);
  const isMoment = query.at || !(query.pick || query.since);
  const since = Math.max(first, isMoment ? until - DAY : timeOf(query.since) || first);
  if (since >= until) return null;
  const [entity] = query.entities;
  if (query.pick !== "increase") return readings(api, entity, { since, until });
  // `measure` can't leave out hours or weekdays, and its bars would not add up to the answer.
  if (query.hours || query.weekdays.length) return null;
  const every = until - since <= SHORT ? "hour" : "day";
  const rows = await api.get("measure", { entity, every, ...asQuery({ since, until }) });
  const points = rows.map((row) => ({ ...cell(row.start, every), value: row.increase ?? 0 }));
  return points.length > 1 ? bars(`Increase each ${every}`, "derived", points) : null;
}
