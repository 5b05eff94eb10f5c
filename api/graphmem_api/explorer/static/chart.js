// Charts of a series: bars or a line over time, or a bar for each name.

import { AXIS_HEIGHT, linear, textWidth, timeAxis, valueTicks } from "./axes.js";
import { periodOf } from "./clock.js";
import { fill, html, quiet, svg } from "./dom.js";
import { folded, more } from "./lists.js";
import { counted, derived, lengthOf, stored, withUnit } from "./words.js";

const [TOP, PLOT_HEIGHT] = [7, 96];
const FORMATS = {
  seconds: lengthOf,
  times: (count) => counted(count, "time"),
  probability: (share) => `${Math.round(100 * share)}%`,
  reading: stored,
  derived,
};

/**
 * `series` is {title, unit, shape, points}, and has a `symbol` if its figures are in kWh or the like.
 * The shape "named" has points of {name, value}. "bars" and "line" have
 * a `period`, and points of {name, value, since, until} in order of time, perhaps with `low` and `high`.
 */
export function chart(name, series, width) {
  const format = (value) => withUnit(FORMATS[series.unit](value), series.symbol);
  const caption = html(
    "figcaption",
    {},
    series.title,
    series.symbol && html("span", {}, `, ${series.symbol}`),
  );
  if (series.shape === "named")
    return html("figure", { class: "chart" }, caption, namedBars(name, series, format));
  const figureOf = ({ value, low, high }) =>
    format(value) + (low < high ? ` (${stored(low)} to ${stored(high)})` : "");
  const reading = quiet(periodOf(series.period));
  const read = (point) =>
    fill(reading, point ? `${point.name}: ${figureOf(point)}` : periodOf(series.period));
  const row = (point) =>
    html("div", { class: "figure" }, html("span", {}, point.name), html("b", {}, figureOf(point)));
  const table = folded(name, "Figures", () => more(`${name} figures`, series.points, row, { first: 14 }));
  return html("figure", { class: "chart" }, caption, reading, plot(series, width, read), table);
}

function namedBars(name, { points }, format) {
  const most = Math.max(...points.map(({ value }) => Math.abs(value))) || 1;
  return more(
    name,
    points,
    ({ name, value }) => {
      const bar = html("i");
      bar.style.width = `${(100 * Math.max(0, value)) / most}%`;
      return html("div", { class: "figure" }, html("span", {}, name), html("b", {}, format(value)), bar);
    },
    { first: 8 },
  );
}

function plot({ title, unit, shape, points, period }, width, read) {
  const values = points
    .flatMap(({ value, low = value, high = value }) => [low, high])
    .concat(shape === "bars" ? [0] : []);
  const ticks = valueTicks(Math.min(...values), Math.max(...values), unit);
  const left = 7 + Math.max(...ticks.map(([, text]) => textWidth(text)));
  const x = linear(period.since, period.until, left, width - 1);
  const y = linear(ticks[0][0], ticks.at(-1)[0], TOP + PLOT_HEIGHT, TOP);
  const axis = timeAxis(period, x, TOP + PLOT_HEIGHT);
  const marker = svg("rect", { class: "pointer", y: TOP, height: PLOT_HEIGHT });
  const point = (event) => {
    // A finger leaves as soon as it has tapped.
    if (event.type === "pointerleave" && event.pointerType === "touch") return;
    const time = x.invert(event.clientX - event.currentTarget.getBoundingClientRect().left);
    const found = event.type === "pointerleave" ? null : points.findLast(({ since }) => since <= time);
    marker.setAttribute("x", found ? x.within(found.since) : 0);
    marker.setAttribute("width", found ? Math.max(1, x.within(found.until) - x.within(found.since)) : 0);
    read(found);
  };
  return svg(
    "svg",
    {
      width,
      height: TOP + PLOT_HEIGHT + AXIS_HEIGHT,
      role: "img",
      "aria-label": title,
      pointerdown: point,
      pointermove: point,
      pointerleave: point,
    },
    ticks.map(([value, text]) => [
      svg("path", { class: "rule", d: `M${left} ${y(value)}H${width}` }),
      svg("text", { class: "end", x: left - 6, y: y(value) + 4 }, text),
    ]),
    axis.rules(TOP + PLOT_HEIGHT + AXIS_HEIGHT - 3),
    axis.labels,
    marker,
    shape === "bars" ? points.map((each) => bar(each, x, y)) : line(points, x, y),
  );
}

function bar({ since, until, value }, x, y) {
  const [from, to] = [x.within(since), x.within(until)];
  const gap = Math.min(4, (to - from) / 8);
  return svg("rect", {
    class: "bar",
    x: from + gap,
    width: Math.max(0.5, to - from - 2 * gap),
    y: y(Math.max(0, value)),
    height: Math.abs(y(value) - y(0)),
  });
}

/** A reading holds until the next, so the line has steps, and breaks where there was none. */
function line(points, x, y) {
  const steps = points.map(
    ({ since, until, value }, at) =>
      `${points[at - 1]?.until >= since ? "L" : "M"}${x.within(since)} ${y(value)}H${x.within(until)}`,
  );
  const ranges = points
    .filter(({ low, high }) => low < high)
    .map(
      ({ since, until, low, high }) =>
        `M${x.within(since)} ${y(low)}H${x.within(until)}V${y(high)}H${x.within(since)}z`,
    );
  const last = points.at(-1);
  return [
    svg("path", { class: "range", d: ranges.join("") }),
    svg("path", { class: "line", d: steps.join("") }),
    svg("circle", { class: "bar", cx: x.within(last.since), cy: y(last.value), r: 2.5 }),
  ];
}
