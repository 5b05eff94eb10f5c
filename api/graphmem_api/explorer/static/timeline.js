// The timeline's panel: what it loads for the period in view, and the controls that choose the period.

import { address, go, openNode } from "./address.js";
import { DAY, HOUR, MINUTE, SECOND, dateOf, isoDay, midnight, periodOf, timeOf } from "./clock.js";
import { detail } from "./detail.js";
import { button, byId, fill, html } from "./dom.js";
import { drawLanes } from "./lanes.js";
import { deepen, depthOf } from "./lists.js";
import { bars, routineBars, shadedBy, shades } from "./marks.js";
import { isReady, outline, snug, stretch } from "./outline.js";
import { Panel, notice, onPanels } from "./panel.js";
import { LONGEST, SHORTEST, around, asQuery, isFollowing, period, shifted, showPeriod } from "./period.js";
import { results } from "./results.js";
import { judgesAll, unusual } from "./unusual.js";
import { counted, lengthOf } from "./words.js";

// More bars than this can't be told apart, so a busier period is drawn as shades by the hour or the day.
const MAX_EPISODES = 600;
const FIRST_LANES = 40;
const DRAG_PIXELS = 6;
const LENGTHS = new Map([
  [SHORTEST, "1 minute"],
  [3 * MINUTE, "3 minutes"],
  [10 * MINUTE, "10 minutes"],
  [HOUR, "1 hour"],
  [6 * HOUR, "6 hours"],
  [DAY, "1 day"],
  [3 * DAY, "3 days"],
  [7 * DAY, "7 days"],
  [31 * DAY, "1 month"],
  [92 * DAY, "3 months"],
  [LONGEST, "1 year"],
]);
const canvas = byId("timeline");

// From times to pixels, as last drawn.
let scale = null;
let drawnFrames = null;
let revealed = null;

const timeline = new Panel({
  element: byId("timeline-panel"),
  subject: () => isReady() || null,
  detail: period,
  look: () => [
    period(),
    unusual.data,
    address.open,
    address.at,
    recalled(),
    depthOf("lanes", FIRST_LANES),
    outline.data.stats.latest_streams.length,
    byId("lanes").clientHeight,
  ],
  async load(api) {
    const inView = period();
    drawnFrames = outline.data.frames;
    const query = { ...asQuery(inView), overlap: true };
    const [beyond] = await api.get("episodes", { ...query, offset: MAX_EPISODES, limit: 1 });
    if (beyond) return { inView, marks: await shades(api, inView, beyond) };
    const episodes = await api.get("episodes", { ...query, limit: MAX_EPISODES });
    const marks = [
      ...(await routineBars(api, inView)),
      ...(await bars(api, [...episodes, ...drawnFrames], inView)),
    ];
    return {
      inView,
      marks,
      count: episodes.length,
      nearest: episodes.length ? [] : await nearestStarts(api, inView),
    };
  },
  show({ inView, marks, count, nearest = [] }) {
    const { since, until } = period();
    const visible = marks.filter(({ start, end }) => start < until && (end > since || start >= since));
    // Marks in only a part of the period would say that the rest was ordinary.
    const oddities = (judgesAll() && unusual.data?.items) || [];
    const highlights = {
      recalled: new Set(recalled()),
      open: address.open,
      moment: timeOf(address.at),
      oddities,
    };
    const drawn = drawLanes(
      canvas,
      byId("time-axis"),
      { period: { since, until }, marks: visible, maxLanes: depthOf("lanes", FIRST_LANES), ...highlights },
      choose,
    );
    scale = drawn.x;
    revealOpenEpisode();
    const isLoaded = inView.since === since && inView.until === until;
    const status =
      count === undefined
        ? `over ${MAX_EPISODES} episodes, shaded by ${shadedBy(inView)}`
        : counted(count, "episode");
    fill(byId("timeline-status"), isLoaded ? status : "loading…");
    const unseen = outline.data.stats.latest_streams.length - outline.data.frames.length;
    const jump = (time, side) =>
      time &&
      button(`${side} episode, on ${dateOf(time)}`, () => showPeriod(around(time, until - since)), {
        class: "more",
      });
    fill(
      byId("timeline-more"),
      drawn.hiddenLanes > 0 &&
        button(`and ${counted(drawn.hiddenLanes, "more place")}`, () => deepen("lanes"), { class: "more" }),
      unseen > 0 &&
        button(`and ${counted(unseen, "earlier open stream")}`, () => deepen("frames"), { class: "more" }),
      isLoaded &&
        !visible.length && [
          html("span", { class: "quiet" }, "No episode in this period."),
          jump(nearest[0], "The previous"),
          jump(nearest[1], "The next"),
        ],
    );
  },
  blank(failure) {
    for (const part of [canvas, byId("time-axis"), byId("timeline-status")]) fill(part);
    canvas.setAttribute("height", 0);
    fill(byId("timeline-more"), notice(failure));
    scale = null;
  },
});

// The frames come with the outline, which may be renewed after the episodes are.
onPanels(() => timeline.data && drawnFrames !== outline.data.frames && timeline.outdate());

const recalled = () => results.data?.items.filter(({ kind }) => kind === "episode").map(({ id }) => id) ?? [];

/** Scrolls the lanes, and not the page, to an episode that has just been opened. */
function revealOpenEpisode() {
  const mark = canvas.querySelector('[aria-current="true"]');
  if (!mark || revealed === address.open) return;
  revealed = address.open;
  const [lanes, top] = [byId("lanes"), Number(mark.getAttribute("y"))];
  if (top < lanes.scrollTop || top > lanes.scrollTop + lanes.clientHeight - mark.getAttribute("height"))
    lanes.scrollTop = top - lanes.clientHeight / 2;
}

async function nearestStarts(api, inView) {
  const { since, until } = asQuery(inView);
  const found = await Promise.all(
    [{ until: since, order: "newest" }, { since: until }].map((side) =>
      api.get("episodes", { ...side, limit: 1 }),
    ),
  );
  return found.map(([episode]) => episode && timeOf(episode.start_time));
}

function choose({ kind, episode, routine, start, end, stream }) {
  if (episode ?? routine) return openNode(episode ?? routine);
  if (kind === "shade")
    return end - start < lengthInView() ? showPeriod({ since: start, until: end }) : zoom(-1);
  go({ stream });
  byId("frame").scrollIntoView({ block: "nearest" });
}

const lengthInView = () => period().until - period().since;

/** What stays in view when zooming: what is open, else the record's end, else the episode nearest the middle. */
function focus() {
  const { since, until } = period();
  const middle = (since + until) / 2;
  const starts = (timeline.data?.marks ?? [])
    .map(({ start }) => start)
    .sort((a, b) => Math.abs(a - middle) - Math.abs(b - middle));
  const opened = detail.data?.episode ? stretch(detail.data.episode).start : timeOf(address.at);
  return [opened, outline.data.record?.last, starts[0], middle].find((time) => time >= since && time < until);
}

/** A day on which the clocks change is still a day. */
const isAbout = (length, other) => Math.abs(length - other) <= (length >= DAY ? HOUR : 0);

function nextLength(direction) {
  const others = [...LENGTHS.keys()].filter((length) => !isAbout(length, lengthInView()));
  return direction > 0
    ? others.find((length) => length > 1.2 * lengthInView())
    : others.findLast((length) => 1.2 * length < lengthInView());
}

function zoom(direction) {
  if (nextLength(direction)) showPeriod(around(focus(), nextLength(direction)));
}

/** The controls work whatever has become of the episodes. */
export function showControls() {
  const length = [...LENGTHS.keys()].find((each) => isAbout(each, lengthInView()));
  const title = periodOf(period());
  byId("latest").disabled = isFollowing();
  if (byId("timeline-title").textContent === title) return;
  fill(byId("timeline-title"), title);
  const own = !length && html("option", { value: "" }, lengthOf(lengthInView() / SECOND));
  fill(
    byId("length"),
    own,
    [...LENGTHS].map(([value, name]) => html("option", { value }, name)),
  ).value = length ?? "";
  [byId("zoom-in").disabled, byId("zoom-out").disabled] = [!nextLength(-1), !nextLength(1)];
  if (document.activeElement !== byId("day")) byId("day").value = isoDay(period().until - 1);
}

const on = (id, type, listener) => byId(id).addEventListener(type, (event) => isReady() && listener(event));
on("earlier", "click", () => showPeriod(shifted(period(), -1)));
on("later", "click", () => showPeriod(shifted(period(), 1)));
on("latest", "click", () => showPeriod(null));
on("zoom-in", "click", () => zoom(-1));
on("zoom-out", "click", () => zoom(1));
on("length", "change", ({ target }) => target.value && showPeriod(around(focus(), Number(target.value))));
on(
  "day",
  "change",
  ({ target }) =>
    target.validity.valid &&
    showPeriod({ since: timeOf(target.value), until: midnight(timeOf(target.value), 1) }),
);

// Dragging with the mouse across the lanes zooms to that stretch.
let dragStart = null;
const pixelOf = (event) =>
  Math.max(
    scale(period().since),
    Math.min(scale(period().until), event.clientX - canvas.getBoundingClientRect().left),
  );
on(
  "lanes",
  "pointerdown",
  (event) =>
    (dragStart =
      scale && event.pointerType === "mouse" && event.offsetX < byId("lanes").clientWidth
        ? pixelOf(event)
        : null),
);
for (const type of ["pointermove", "pointerup"]) {
  addEventListener(type, (event) => {
    if (dragStart === null || !scale) return;
    const [from, to] = [dragStart, pixelOf(event)].sort((a, b) => a - b);
    const isDrag = to - from >= DRAG_PIXELS;
    Object.assign(byId("brush").style, {
      left: `${from}px`,
      width: `${isDrag && type === "pointermove" ? to - from : 0}px`,
    });
    if (type === "pointermove") return;
    dragStart = null;
    if (isDrag) showPeriod(snug(scale.invert(from), scale.invert(to)));
  });
}
