// Scales, ticks and the widths of texts, for the charts, the timeline, the map and the graph.

import {
  DAY,
  HOUR,
  MINUTE,
  SECOND,
  dayOf,
  fromWall,
  hourOf,
  midnight,
  monthOf,
  secondOf,
  wall,
  weekdayOf,
} from "./clock.js";
import { svg } from "./dom.js";
import { lengthOf } from "./words.js";

export const AXIS_HEIGHT = 18;
const TICK_WIDTH = 68;
const MONTH = 30.44 * DAY;
const MONDAY = 4 * DAY;
const TIME_STEPS = [
  ...[1, 5, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[2 * MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY],
  ...[1, 2, 3, 6, 12, 24, 60, 120, 600].map((count) => count * MONTH),
].sort((a, b) => a - b);

const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(text, size = 11, weight = 400) {
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/** Maps values from `low` to `high` onto pixels. `.invert` maps back, and `.within` keeps to the ends. */
export function linear(low, high, from, to) {
  const scale = (value) => from + ((value - low) / (high - low)) * (to - from);
  scale.invert = (pixel) => low + ((pixel - from) / (to - from)) * (high - low);
  scale.within = (value) => scale(Math.max(low, Math.min(high, value)));
  return scale;
}

/** The least of 1, 2 and 5 times a power of ten that is at least `size`. */
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

/** About `count` round values that span `low` to `high`, as [value, text]. */
export function valueTicks(low, high, unit, count = 3) {
  const rough = (high - low || Math.abs(high) / 100 || 1) / count;
  const length = unit === "seconds" && TIME_STEPS.find((step) => step >= rough * SECOND && step < MONTH);
  const step = length
    ? length / SECOND
    : Math.max(roundStep(rough), unit === "times" ? 1 : Math.abs(high) * 1e-12);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const values = Array.from({ length: Math.max(2, last - first + 1) }, (_, at) =>
    Number(((first + at) * step).toPrecision(14)),
  );
  return values.map((value) => [value, unit === "seconds" && value ? lengthOf(value) : String(value)]);
}

/** Round times of the space's own clocks, as [time, text]. */
function timeTicks({ since, until }, width) {
  const step = TIME_STEPS.find((step) => (step / (until - since)) * width >= TICK_WIDTH) ?? TIME_STEPS.at(-1);
  const readings = [];
  if (step >= MONTH) {
    const [months, start] = [Math.round(step / MONTH), new Date(wall(since))];
    const reading = (month) => new Date(0).setUTCFullYear(0, month);
    const first = Math.floor((12 * start.getUTCFullYear() + start.getUTCMonth()) / months) * months;
    for (let month = first; reading(month) < wall(until); month += months) readings.push(reading(month));
  } else if (step <= HOUR) {
    // Counted in real time, so that the hour that comes twice is marked twice.
    const shift = wall(since) - since;
    for (let time = Math.ceil(wall(since) / step) * step - shift; time < until; time += step)
      readings.push(time);
  } else
    for (
      let reading = Math.ceil((wall(since) - MONDAY) / step) * step + MONDAY;
      reading < wall(until);
      reading += step
    )
      readings.push(reading);
  const name = step >= MONTH ? monthOf : step > DAY ? dayOf : step < MINUTE ? secondOf : hourOf;
  const times = (step <= HOUR ? readings : readings.map(fromWall)).filter((time) => time >= since);
  return times.map((time) => [time, step <= DAY && time === midnight(time) ? weekdayOf(time) : name(time)]);
}

/** The `rules` and `labels` of a time axis whose labels stand below `top`. */
export function timeAxis(period, x, top) {
  const right = x(period.until);
  const ticks = timeTicks(period, right - x(period.since));
  return {
    rules: (bottom) => ticks.map(([time]) => svg("path", { class: "rule", d: `M${x(time)} 0V${bottom}` })),
    labels: ticks.map(
      ([time, text]) =>
        x(time) + 4 + textWidth(text) <= right &&
        svg("text", { class: "tick", x: x(time) + 4, y: top + 13 }, text),
    ),
  };
}

export const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
export const inside = (box, width, height) =>
  box.left >= 0 && box.top >= 0 && box.right <= width && box.bottom <= height;
export const boxAround = (x, y, across, down = across) => ({
  left: x - across,
  right: x + across,
  top: y - down,
  bottom: y + down,
});
