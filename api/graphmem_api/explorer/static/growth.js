// Running totals by type, as stacked areas. Periods in which nothing was made take no room.

import { dateOf, midnight, momentOf, timeOf } from "./clock.js";
import { byId, dot, fill, html, svg } from "./dom.js";
import { Panel, notice, updatePanels } from "./panel.js";
import { isInView, sizeOf } from "./stage.js";
import { counted, number } from "./words.js";

const MAX_POINTS = 120;
const HOURLY_BELOW_DAYS = 4;
const TOP = 8;
const AXIS = 17;
const LEFT = 40;

const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

const [canvas, reading] = [byId("growth"), byId("growth-reading")];

new Panel({
  element: byId("growth-view"),
  subject: () => isInView("growth") || null,
  look: () => [sizeOf(canvas), byId("growth-of").value],
  async load(api) {
    const daily = await api.get("growth");
    return daily.length < HOURLY_BELOW_DAYS ? api.get("growth", { every: "hour" }) : daily;
  },
  show: (rows) => draw(rows, byId("growth-of").value),
  blank(failure) {
    fill(canvas);
    fill(byId("growth-key"), notice(failure));
    fill(reading);
  },
});
byId("growth-of").addEventListener("change", updatePanels);

/** `of` is "nodes" or "edges". */
function draw(allRows, of) {
  const stride = Math.ceil(allRows.length / MAX_POINTS);
  const rows = allRows.filter((_, at) => at === 0 || (allRows.length - 1 - at) % stride === 0);
  if (!rows.length) return fill(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight - AXIS];
  const total = sum(rows.at(-1)[of]);
  const pitch = (width - LEFT) / rows.length;
  const y = (count) => height - ((height - TOP) * count) / Math.max(1, total);
  const [first, last] = [timeOf(rows[0].time), timeOf(rows.at(-1).time)];
  const hourly = rows.some((row) => timeOf(row.time) !== midnight(timeOf(row.time)));
  const when = hourly ? momentOf : dateOf;

  // The chart starts from nothing, one period before the first row's end.
  const outline = (counts) => [0, ...counts].map((count, at) => `${LEFT + at * pitch} ${y(count)}`);
  const kinds = Object.keys(rows[0][of]).filter((kind) => rows.at(-1)[of][kind]);
  let floor = rows.map(() => 0);
  const coloured = (element, at) => {
    if (of === "edges") element.style.setProperty("--kind", `hsl(${210 + at * 37} 65% 70%)`);
    return element;
  };
  const areas = kinds.map((kind, at) => {
    const roof = rows.map((row, position) => floor[position] + row[of][kind]);
    const points = [...outline(roof), ...outline(floor).reverse()];
    floor = roof;
    return coloured(svg("path", { class: `area ${kind}`, d: `M${points.join("L")}z` }), at);
  });
  fill(
    byId("growth-key"),
    html(
      "div",
      { class: "legend" },
      kinds.map((kind, at) => html("span", {}, coloured(dot(kind), at), kind)),
    ),
  );

  const rest = () => fill(reading, counted(total, of.slice(0, -1)));
  // A finger leaves as soon as it has tapped.
  const leave = ({ pointerType }) => pointerType === "touch" || rest();
  const columns = rows.map((row, at) => {
    const read = () => fill(reading, `${when(timeOf(row.time))}: ${number(sum(row[of]))}`);
    return svg(
      "rect",
      {
        class: "column",
        x: LEFT + at * pitch,
        width: pitch,
        height,
        pointerenter: read,
        pointerleave: leave,
      },
      svg("title", {}, kinds.map((kind) => `${kind}: ${number(row[of][kind])}`).join("\n")),
    );
  });
  rest();
  canvas.setAttribute(
    "aria-label",
    `${number(sum(rows[0][of]))} ${of} by ${when(first)}, and ${number(total)} by ${when(last)}`,
  );
  fill(
    canvas,
    [0, Math.round(total / 2), total].map((count) => [
      svg("path", { class: "rule", d: `M${LEFT} ${y(count)}H${width}` }),
      svg("text", { class: "end", x: LEFT - 7, y: y(count) + 4 }, compact(count)),
    ]),
    areas,
    columns,
    svg("text", { x: LEFT, y: height + AXIS - 3 }, when(first)),
    rows.length > 2 &&
      width > 480 &&
      svg(
        "text",
        { class: "middle", x: (LEFT + width) / 2, y: height + AXIS - 3 },
        when(timeOf(rows[rows.length >> 1].time)),
      ),
    last > first && svg("text", { class: "end", x: width, y: height + AXIS - 3 }, when(last)),
  );
}
