// The outline of the space, which every other panel waits for: its counts, zone, first and last times and frames.

import { address } from "./address.js";
import { DAY, HOUR, MINUTE, SECOND, midnight, timeOf, useZone, zone } from "./clock.js";
import { byId, dot, fill, html } from "./dom.js";
import { depthOf } from "./lists.js";
import { Panel } from "./panel.js";
import { number, plural } from "./words.js";

const FIRST_FRAMES = 12;
// As the server has it: a space that was written to so lately still misses its routines.
const LIVE = 7 * DAY;
const RECENT_EPISODES = 20;
// So many steps, with no longer pause between them, are one run, such as a robot's patrol.
const RUN_PAUSE = 30 * MINUTE;
const [LEAST_RUN, LONGEST_RUN] = [20, 400];

let isWanted = false;
export const wantOutline = (wanted) => (isWanted = wanted);

export const outline = new Panel({
  element: byId("counts"),
  subject: () => isWanted || null,
  detail: () => [depthOf("frames", FIRST_FRAMES), address.stream],
  async load(api) {
    const [stats, recent, [oldest], places, [object]] = await Promise.all([
      api.get("stats"),
      api.get("episodes", { order: "newest", limit: RECENT_EPISODES }),
      api.get("episodes", { limit: 1 }),
      api.get("places"),
      api.get("near", { point: [0, 0], limit: 1 }),
    ]);
    const streams = new Set(stats.latest_streams.slice(0, depthOf("frames", FIRST_FRAMES)));
    if (stats.open_streams.includes(address.stream)) streams.add(address.stream);
    const opened = await Promise.all([...streams].map((stream) => api.get("frame", { stream })));
    const frames = opened.filter(Boolean);
    useZone(stats.timezone ?? "UTC");
    const stretches = [...recent, ...frames].map(stretch);
    const first = Math.min(
      ...[...stretches, oldest && stretch(oldest)].filter(Boolean).map(({ start }) => start),
    );
    const record = stretches.length ? { first, last: Math.max(...stretches.map(({ end }) => end)) } : null;
    const latest = await latestPeriod(
      api,
      record,
      recent.length ? stretch(recent.at(-1)).start : record?.first,
    );
    return { stats, frames, places, record, latest, hasMap: Boolean(places.length || object) };
  },
  show({ stats }) {
    const counts = Object.entries(stats.nodes).filter(([, count]) => count);
    fill(
      byId("counts"),
      counts.map(([kind, count]) =>
        html("li", {}, dot(kind), html("b", {}, number(count)), ` ${plural(count, kind)}`),
      ),
    );
    fill(byId("zone"), `${zone} time`);
  },
  blank: () => fill(byId("counts")),
});

/** Whether the outline is in, and the space holds something. */
export const isReady = () => Boolean(outline.data && Object.values(outline.data.stats.nodes).some(Boolean));

export const isLive = () => Date.now() - outline.data.record?.last < LIVE;

/** Of an episode or a frame. */
export const stretch = (item) => ({ start: timeOf(item.start_time), end: timeOf(item.end_time) });

/** What the timeline shows until the viewer chooses: the last run, a young space whole, or the last days. */
async function latestPeriod(api, record, recentStart) {
  if (!record) return { since: midnight(Date.now()), until: midnight(Date.now(), 1) };
  const { first, last } = record;
  if (last - first < DAY) {
    const steps = last - first > RUN_PAUSE ? await api.get("timeline", { limit: LONGEST_RUN }) : [];
    // A parked robot's last pose is repeated for as long as it stands.
    const ends = steps.map(({ pose, time, end_time }) => timeOf(pose ? time : end_time));
    const pause = steps.findIndex(({ time }, at) => timeOf(time) - ends[at + 1] > RUN_PAUSE);
    return snug(pause + 1 >= LEAST_RUN ? timeOf(steps[pause].time) : first, last);
  }
  const since = Math.min(midnight(last, -6), midnight(recentStart));
  return { since: Math.max(since, midnight(first), midnight(last, -365)), until: midnight(last, 1) };
}

/** A period with round ends that holds both times. */
export function snug(start, end) {
  const grain =
    [10 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR].find((grain) => end - start <= 20 * grain) ?? HOUR;
  const since = Math.floor(start / grain) * grain;
  return { since, until: Math.max(since + MINUTE, (Math.floor(end / grain) + 1) * grain) };
}
