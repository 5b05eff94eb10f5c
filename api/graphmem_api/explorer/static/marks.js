// What the timeline draws: a bar for each episode and frame, or shades where there are too many.

import { DAY, MINUTE, stretchOf, timeOf } from "./clock.js";
import { oldestFirst } from "./happenings.js";
import { outline, stretch } from "./outline.js";
import { asQuery } from "./period.js";
import { cell } from "./series.js";
import { counted, lengthOf } from "./words.js";

export const ROUTINES = "(Routines)";
const HOURLY_UP_TO = 8 * DAY;
const MAX_STEPS = 2_000;
// Steps in one place with no longer pause between them are drawn as one visit.
const VISIT_PAUSE = 10 * MINUTE;

/** An episode or frame that went through several places is faint in its main one, with a mark for each visit. */
export async function bars(api, items, inView) {
  const roams = (item) =>
    item.locations.length > 1 && stretch(item).start < inView.until && stretch(item).end >= inView.since;
  const found = items.some(roams) ? await api.get("timeline", { ...asQuery(inView), limit: MAX_STEPS }) : [];
  const knownFrom = found.length < MAX_STEPS ? -Infinity : timeOf(found.at(-1).time);
  const steps = Map.groupBy(oldestFirst(found.filter(({ location }) => location)), idOf);
  return items.flatMap((item) => {
    const { start, end } = stretch(item);
    const lane = item.location_label ?? (item.stream === "default" ? "No place" : `Stream ${item.stream}`);
    const mark = (kind, id, lane, start, end) => {
      const name = `${item.episode_id ? "" : "The open frame: "}${lane}, ${stretchOf(start, end)}`;
      return { kind, id, lane, start, end, name, episode: item.episode_id, stream: item.stream };
    };
    const visits = roams(item) && start > knownFrom ? visitsOf(steps.get(idOf(item)) ?? []) : [];
    return [
      {
        ...mark(item.episode_id ? "span" : "open-span", idOf(item), lane, start, end),
        isFaint: visits.length > 0,
      },
      ...visits.map((visit, at) =>
        mark(item.episode_id ? "visit" : "open-visit", `${idOf(item)} ${at}`, ...visit),
      ),
    ];
  });
}

/** One lane for all routines, with a bar for each time that one was done. */
export async function routineBars(api, { since, until }) {
  const routines = outline.data.stats.nodes.concept ? await api.get("routines") : [];
  return routines.flatMap(({ id, label, occurrences }) =>
    occurrences
      .map(({ start, end }) => [timeOf(start), timeOf(end)])
      .filter(([start, end]) => start < until && end >= since)
      .map(([start, end]) => {
        const name = `Routine: ${label}, ${stretchOf(start, end)}`;
        return { kind: "routine", id: `${id} ${start}`, lane: ROUTINES, start, end, name, routine: id };
      }),
  );
}

const idOf = ({ episode_id, stream }) => episode_id ?? `frame:${stream}`;

/** Each is [place, start, end]. */
export function visitsOf(steps) {
  const visits = [];
  for (const { location, time, end_time } of steps) {
    const [last, start, end] = [visits.at(-1), timeOf(time), timeOf(end_time)];
    if (last?.[0] === location && start - last[2] <= VISIT_PAUSE) last[2] = Math.max(last[2], end);
    else visits.push([location, start, end]);
  }
  return visits;
}

export const shadedBy = ({ since, until }) => (until - since <= HOURLY_UP_TO ? "hour" : "day");

/** The time spent in each place. If `sample`, an episode, has no place, all are counted from the space's growth. */
export async function shades(api, inView, sample) {
  const every = shadedBy(inView);
  const visits = await api.get("measure", { ...asQuery(inView), by: "location", every });
  const shade = (start, lane, amount, text) => {
    const { since, until, name } = cell(start, every);
    return {
      kind: "shade",
      id: `${lane} ${since}`,
      lane,
      start: since,
      end: until,
      amount,
      name: `${lane}, ${name}: ${text}`,
    };
  };
  const places = visits.map(({ start, key, count, seconds }) =>
    shade(start, key, seconds || count, `${counted(count, "visit")}, ${lengthOf(seconds)}`),
  );
  if (places.length && sample.location_label) return places;
  const totals = await api.get("growth", { until: asQuery(inView).until, every });
  const made = totals
    .map(({ time, nodes }, at) => [time, nodes.episode - (totals[at - 1]?.nodes.episode ?? 0)])
    .filter(([, count]) => count);
  return [
    ...places,
    ...made
      .map(([time, count]) => shade(time, "All episodes", count, counted(count, "episode")))
      .filter(({ end }) => end > inView.since),
  ];
}
