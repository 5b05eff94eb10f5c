// The series behind an answer or a sensor, in the form that `chart` takes. Every figure is the server's.

import { DAY, HOUR, dateOf, fullDateOf, midnight, momentOf, secondOf, timeOf } from "./clock.js";
import { outline } from "./outline.js";
import { asQuery } from "./period.js";

// More readings than this are drawn by the hour or the day. A short period has too few hours for that.
const MAX_READINGS = { short: 10_000, long: 1_500 };
const SHORT = 2 * DAY;
const HOURLY_UP_TO = 32 * DAY;
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const TITLES = { seconds: "Time", times: "Times", probability: "Chance" };

/** Null if the entity had no reading in the period. */
export async function readings(api, entity, period) {
  const query = { entity, ...asQuery(period) };
  const [total] = await api.get("measure", query);
  if (total.last === null) return null;
  const symbol = total.unit;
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
    return points.length
      ? { title: "Readings", unit: "reading", symbol, shape: "line", period, points }
      : null;
  }
  const every = length <= HOURLY_UP_TO ? "hour" : "day";
  const rows = (await api.get("measure", { ...query, every })).filter(({ last }) => last !== null);
  const points = rows.map((row) => ({
    ...cell(row.start, every),
    value: row.mean ?? row.last,
    low: row.min,
    high: row.max,
  }));
  return { title: `Mean and range of each ${every}`, unit: "derived", symbol, shape: "line", period, points };
}

/** The hour or the day that begins at `start`. */
export function cell(start, every) {
  const since = timeOf(start);
  return every === "hour"
    ? { name: momentOf(since), since, until: since + HOUR }
    : { name: fullDateOf(since), since, until: midnight(since, 1) };
}

/** Null if the answer is no series, and has none behind it. */
export async function seriesOf(api, { understood, query, series, now }) {
  if (!understood || query.relation) return null;
  if (!series && (query.want === "reading" || query.by === "reading")) return ofSensor(api, query);
  const isTotal = ["count", "duration"].includes(query.want) && !query.pick && !query.limit;
  const daily = { query: { ...query, pick: "each", per: "day", test: null }, now };
  const figures = isTotal ? (await api.post("ask", daily)).series : series;
  if (!(figures?.keys.length > 1) || !figures.values.some(Boolean)) return null;
  const { keys, values } = figures;
  const [unit, symbol] = figures.unit in TITLES ? [figures.unit] : ["derived", figures.unit];
  const title = TITLES[unit] ?? "Figure";
  if (
    isTotal ||
    query.want === "day" ||
    (query.per === "day" && !["which", "difference"].includes(query.want))
  ) {
    const points = keys
      .map((day, at) => ({ ...cell(day, "day"), value: values[at] }))
      .sort((a, b) => a.since - b.since);
    if (points.every(({ since }) => since)) return { ...bars(`${title} each day`, unit, points), symbol };
  }
  const points = keys.map((name, at) => ({ name, value: values[at] }));
  const orders = {
    weekday: (a, b) => WEEKDAYS.indexOf(a.name) - WEEKDAYS.indexOf(b.name),
    hour: (a, b) => a.name.localeCompare(b.name),
    week: () => 0,
    month: () => 0,
    year: () => 0,
  };
  return {
    title: query.want === "search" ? "Where to look" : `${title}, compared`,
    unit,
    symbol,
    shape: "named",
    points: points.sort(orders[query.per ?? query.want] ?? ((a, b) => b.value - a.value)),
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
  if (query.property || query.entities.length !== 1) return null;
  const { first, last } = outline.data.record;
  const until = Math.min(last + 1, timeOf(query.at) + 1 || timeOf(query.until) || Infinity);
  const isMoment = query.at || !(query.pick || query.since);
  const since = Math.max(first, isMoment ? until - DAY : timeOf(query.since) || first);
  if (since >= until) return null;
  const [entity] = query.entities;
  if (!["increase", "total"].includes(query.pick)) return readings(api, entity, { since, until });
  // `measure` can't leave out hours or weekdays, and its bars would not add up to the answer.
  if (query.hours || query.weekdays.length || query.during || query.after || query.before) return null;
  const every = until - since <= SHORT ? "hour" : "day";
  const rows = await api.get("measure", { entity, every, ...asQuery({ since, until }) });
  const points = rows.map((row) => ({ ...cell(row.start, every), value: row.sum ?? row.integral ?? 0 }));
  if (points.length < 2) return null;
  // A rate, such as W, adds up to so much times hours.
  const [{ unit, sum }] = rows;
  return {
    ...bars(`Total each ${every}`, "derived", points),
    symbol: unit && (sum === null ? `${unit}h` : unit),
  };
}
