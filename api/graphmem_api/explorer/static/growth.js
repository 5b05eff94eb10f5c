// Running totals by type, as stacked areas. Periods in which nothing was made take no room.

import { DAY, dateOf, dayOf, hourOf, wall } from "./clock.js";
import { counted, fill, number, svg } from "./dom.js";

const MAX_POINTS = 120;
const TOP = 8;
const AXIS = 17;
const LEFT = 40;

const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

/** `of` is "nodes" or "edges". `reading` is the element that shows the figures under the pointer. */
export function drawGrowth(canvas, allRows, of, reading) {
  const stride = Math.ceil(allRows.length / MAX_POINTS);
  const rows = allRows.filter((_, at) => at === 0 || (allRows.length - 1 - at) % stride === 0);
  if (!rows.length) return fill(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight - AXIS];
  const total = sum(rows.at(-1)[of]);
  const pitch = (width - LEFT) / rows.length;
  const y = (count) => height - ((height - TOP) * count) / Math.max(1, total);
  const [first, last] = [wall(rows[0].time), wall(rows.at(-1).time)];
  const hourly = rows.some((row) => wall(row.time) % DAY);
  const when = (time) => (hourly ? `${dayOf(time)} ${hourOf(time)}` : dateOf(time));

  // The chart starts from nothing, one period before the first row's end.
  const outline = (counts) => [0, ...counts].map((count, at) => `${LEFT + at * pitch} ${y(count)}`);
  const kinds = Object.keys(rows[0][of]).filter((kind) => rows.at(-1)[of][kind]);
  let floor = rows.map(() => 0);
  const areas = kinds.map((kind, at) => {
    const roof = rows.map((row, position) => floor[position] + row[of][kind]);
    const points = [...outline(roof), ...outline(floor).reverse()];
    const area = svg("path", { class: `area ${kind}`, d: `M${points.join("L")}z` });
    if (of === "edges") area.style.setProperty("--kind", `hsl(${210 + at * 37} 65% 70%)`);
    floor = roof;
    return area;
  });

  const rest = () => fill(reading, counted(total, of.slice(0, -1)));
  const columns = rows.map((row, at) => {
    const read = () => fill(reading, `${when(wall(row.time))}: ${number(sum(row[of]))}`);
    return svg(
      "rect",
      { class: "column", x: LEFT + at * pitch, width: pitch, height, pointerenter: read, pointerleave: rest },
      svg("title", {}, kinds.map((kind) => `${kind}: ${number(row[of][kind])}`).join("\n")),
    );
  });
  rest();
  canvas.setAttribute("aria-label", `${number(sum(rows[0][of]))} ${of} by ${when(first)}, and ${number(total)} by ${when(last)}`);
  fill(
    canvas,
    [0, Math.round(total / 2), total].map((count) => [
      svg("path", { class: "rule", d: `M${LEFT} ${y(count)}H${width}` }),
      svg("text", { class: "end", x: LEFT - 7, y: y(count) + 4 }, compact(count)),
    ]),
    areas,
    columns,
    svg("text", { x: LEFT, y: height + AXIS - 3 }, when(first)),
    rows.length > 2 && svg("text", { class: "middle", x: (LEFT + width) / 2, y: height + AXIS - 3 }, when(wall(rows[rows.length >> 1].time))),
    last > first && svg("text", { class: "end", x: width, y: height + AXIS - 3 }, when(last)),
  );
}
