// Episodes as bars, with a lane for each place.

import { placeOf } from "./cards.js";
import { DAY, HOUR, dayOf, hourOf, periodOf, wall, weekdayOf } from "./clock.js";
import { fill, keepingFocus, roving, shortened, svg } from "./dom.js";

const MAX_LANES = 8;
const LEFT = 104;
const AXIS = 17;
const MIN_BAR = 3;
const TICK_WIDTH = 84;
const TICK_STEPS = [60_000, 300_000, 900_000, HOUR, 3 * HOUR, 6 * HOUR, DAY, 2 * DAY, 7 * DAY];

/** `view` is {episodes, since, until, day, frame, oddities, recalled, selected}. Episodes are oldest first. */
export function drawTimeline(canvas, view, open) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight - AXIS];
  const x = (time) => LEFT + (width - LEFT) * Math.max(0, Math.min(1, (time - view.since) / (view.until - view.since)));
  const within = (time) => time >= view.since && time < view.until;
  const frames = view.frame && within(wall(view.frame.start_time)) ? [view.frame] : [];
  const { names, laneOf } = lanesOf([...view.episodes, ...frames]);
  const pitch = Math.min(30, height / Math.max(1, names.length));
  const box = (item) => {
    const [start, end] = [x(wall(item.start_time)), x(wall(item.end_time))];
    const left = Math.min(start, width - MIN_BAR);
    return { x: left, y: laneOf(item) * pitch + 3, width: Math.max(MIN_BAR, end - start), height: pitch - 6, rx: 1.5 };
  };

  const bars = view.episodes.map((episode) => {
    const id = episode.episode_id;
    const name = `${placeOf(episode)}, ${periodOf(episode)}`;
    const marks = { class: view.recalled.has(id) ? "span recalled" : "span", "aria-current": id === view.selected };
    return svg("rect", { ...box(episode), ...marks, role: "button", "aria-label": name, "data-id": id, click: () => open(id) }, svg("title", {}, name));
  });
  const lanes = names.map((name, lane) => [
    svg("rect", { class: "lane", x: LEFT, y: lane * pitch + 1, width: width - LEFT, height: pitch - 2, rx: 3 }),
    svg("text", { class: "end", x: LEFT - 10, y: (lane + 0.5) * pitch + 4 }, shortened(name, 15)),
  ]);
  const oddTimes = view.oddities.map((oddity) => wall(oddity.time)).filter(within);
  keepingFocus(canvas, () => {
    fill(
      canvas,
      view.until - view.since > DAY && svg("rect", { class: "chosen-day", x: x(view.day), width: x(view.day + DAY) - x(view.day), height }),
      lanes,
      ticks(view, width - LEFT).map(([time, text]) => [
        svg("path", { class: "rule", d: `M${x(time)} 0V${height + AXIS}` }),
        svg("text", { x: x(time) + 6, y: height + AXIS - 3 }, text),
      ]),
      oddTimes.map((time) => svg("path", { class: "odd-mark", d: `M${x(time)} 0V${height}` })),
      bars,
      frames.map((frame) => svg("rect", { ...box(frame), class: "open-span" }, svg("title", {}, "The open frame"))),
    );
    roving(bars, bars.length - 1);
  });
}

/** The busiest places by name, and one lane for all the rest. */
function lanesOf(items) {
  const counts = new Map();
  for (const place of items.map(placeOf)) counts.set(place, (counts.get(place) ?? 0) + 1);
  const busiest = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
  const own = busiest.slice(0, busiest.length > MAX_LANES ? MAX_LANES - 1 : MAX_LANES).sort();
  return {
    names: own.length < busiest.length ? [...own, `${busiest.length - own.length} others`] : own,
    laneOf: (item) => (own.includes(placeOf(item)) ? own.indexOf(placeOf(item)) : own.length),
  };
}

function ticks({ since, until }, width) {
  const step = TICK_STEPS.find((step) => (step / (until - since)) * width >= TICK_WIDTH) ?? until - since;
  const label = (time) => (time % DAY ? hourOf(time) : step > DAY ? dayOf(time) : weekdayOf(time));
  const found = [];
  for (let time = Math.ceil(since / step) * step; time < until; time += step) found.push([time, label(time)]);
  return found;
}
