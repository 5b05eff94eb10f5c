// The drawing of the timeline: a lane for each place, with bars for episodes or shades for busy times.

import { AXIS_HEIGHT, linear, textWidth, timeAxis } from "./axes.js";
import { timeOf } from "./clock.js";
import { classes, fill, roving, svg } from "./dom.js";
import { oddityTime, openOddity } from "./entries.js";

const [MIN_PITCH, MAX_PITCH] = [15, 30];
const MIN_BAR = 4;
// Names take at most this share of the width.
const NAME_SHARE = 0.34;
const MAX_ROUNDS = 8;
const ODDITY_SPACING = 10;
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

/**
 * `view` is {period, marks, maxLanes, recalled, open, moment, oddities}. A mark is {kind, id, lane, start, end, name},
 * with the `episode` of a bar or the `amount` of a shade. Returns the scale `x`, and the number of `hiddenLanes`.
 */
export function drawLanes(canvas, axisCanvas, view, choose) {
  const { period, marks } = view;
  const width = canvas.parentElement.clientWidth;
  const byLane = Map.groupBy(marks, ({ lane }) => lane);
  const lanes = [...byLane.keys()]
    .sort((a, b) => byLane.get(b).length - byLane.get(a).length)
    .slice(0, view.maxLanes)
    .sort(inOrder);
  const names = toldApart(lanes, NAME_SHARE * width);
  const left = 10 + Math.max(30, ...names.map((name) => textWidth(name)));
  const x = linear(period.since, period.until, left, width - 1);
  const pitch = Math.max(
    MIN_PITCH,
    Math.min(MAX_PITCH, Math.floor(canvas.parentElement.clientHeight / lanes.length)),
  );
  const height = pitch * lanes.length;

  const bars = lanes
    .flatMap((lane, row) => {
      const most = Math.max(...byLane.get(lane).map(({ amount = 0 }) => amount));
      return byLane.get(lane).map((mark) => {
        const [from, to] = [x.within(mark.start), x.within(mark.end)];
        const least = mark.kind === "shade" ? 1 : MIN_BAR;
        const box = {
          x: Math.min(from, width - least),
          y: row * pitch + 3,
          width: Math.max(least, to - from),
          height: pitch - 6,
        };
        const look = {
          class: classes(mark.kind, mark.isFaint && "faint", view.recalled.has(mark.episode) && "recalled"),
          "fill-opacity": most ? 0.2 + (0.8 * mark.amount) / most : null,
        };
        const use = {
          role: "button",
          "aria-label": mark.name,
          "aria-current": mark.episode === view.open,
          "data-id": mark.id,
          click: () => choose(mark),
        };
        return [mark.start, svg("rect", { ...box, ...look, ...use }, svg("title", {}, mark.name))];
      });
    })
    .sort(([a], [b]) => a - b)
    .map(([, shape]) => shape);

  const within = (time) => time >= period.since && time < period.until;
  // They come oddest first, and one that would touch an odder one waits for a closer look.
  const oddities = [];
  for (const oddity of view.oddities.filter(({ time }) => within(timeOf(time)))) {
    if (oddities.every(({ time }) => Math.abs(x(timeOf(time)) - x(timeOf(oddity.time))) >= ODDITY_SPACING))
      oddities.push(oddity);
  }
  const rule = (kind, time) => svg("path", { class: kind, d: `M${x(time)} 0V${height}` });
  const axis = timeAxis(period, x, 0);
  canvas.setAttribute("height", height);
  fill(
    canvas,
    lanes.map((lane, row) => [
      svg("rect", {
        class: "lane",
        x: left,
        y: row * pitch + 1,
        width: width - left,
        height: pitch - 2,
        rx: 3,
      }),
      svg(
        "g",
        {},
        svg("title", {}, lane),
        svg("text", { class: "end lane-name", x: left - 8, y: (row + 0.5) * pitch + 4 }, names[row]),
      ),
    ]),
    axis.rules(height),
    oddities.map(({ kind, time }) => rule(classes("odd-rule", kind === "missed" && "missed"), timeOf(time))),
    within(view.moment) && rule("moment", view.moment),
    bars,
  );
  fill(
    axisCanvas,
    axis.rules(AXIS_HEIGHT),
    axis.labels,
    oddities.map((oddity) => oddMark(oddity, x(timeOf(oddity.time)))),
  );
  roving(bars, bars.length - 1);
  return { x, hiddenLanes: byLane.size - lanes.length };
}

/** Something that happened is a full mark, and a routine that was missed is a hollow one. */
function oddMark(oddity, x) {
  const isMissed = oddity.kind === "missed";
  const name = `${isMissed ? "Missed" : "Unusual"}: ${oddity.label}, ${oddityTime(oddity)}`;
  const attributes = {
    class: classes("odd-mark", isMissed && "missed"),
    cx: x,
    cy: AXIS_HEIGHT + 5,
    r: 4,
    role: "button",
    "aria-label": name,
  };
  return svg("circle", { ...attributes, click: () => openOddity(oddity) }, svg("title", {}, name));
}

/** The names cut to `width`. Those that would then read alike lose their shared start instead of their end. */
function toldApart(names, width) {
  const cut = (text) => {
    const letters = [...text].slice(0, 200);
    if (textWidth(text) <= width) return text;
    while (letters.length > 1 && textWidth(`${letters.join("")}…`) > width) letters.pop();
    return `${letters.join("").trimEnd()}…`;
  };
  const shown = new Map(names.map((name) => [name, cut(name)]));
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const clashes = [...Map.groupBy(names, (name) => shown.get(name)).values()].filter(
      (group) => group.length > 1,
    );
    if (!clashes.length) break;
    for (const group of clashes) {
      let shared = 0;
      while (group.every((name) => shared < name.length && name[shared] === group[0][shared])) shared++;
      // From the start of the word in which they part, or of the one before it if that is short.
      const from =
        shared -
        (group[0].slice(0, shared).match(/[\p{L}\p{N}]{0,7}[^\p{L}\p{N}]?[\p{L}\p{N}]{0,3}$/u)?.[0].length ??
          0);
      for (const name of group) shown.set(name, cut(`…${name.slice(round ? shared : from).trimStart()}`));
    }
  }
  return names.map((name) => shown.get(name));
}
