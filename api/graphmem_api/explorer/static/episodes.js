// The card of an episode, and the panel of a stream's open frame.

import { address, go, inquire, openNode } from "./address.js";
import { momentOf, stretchOf } from "./clock.js";
import { button, byId, fill, html, quiet, titled } from "./dom.js";
import { stepRow, stepsOf } from "./happenings.js";
import { chip, entry, more } from "./lists.js";
import { visitsOf } from "./marks.js";
import { isReady, outline, stretch } from "./outline.js";
import { Panel, notice } from "./panel.js";
import { counted, stored, titleOf, withUnit } from "./words.js";

const REASONS = new Map([
  ["location_change", "the observer moved to another place"],
  ["new_activity", "another activity began in the same place"],
  ["silence", "nothing was observed for a long time"],
  ["time_jump", "an observation came from much earlier"],
  ["step_limit", "the frame reached its limit of steps"],
  ["surprise", "something surprising happened"],
  ["manual", "freeze() was called"],
  ["stored", "the caller stored it whole"],
]);
// An episode with more steps than are shown at first has its events summed up too, so that a rare one is seen.
const FIRST_STEPS = { episode: 12, frame: 4 };

function contents(kind, id, item, { steps, isCut, placed = [], readings = [] }) {
  const { start, end } = stretch(item);
  const first = FIRST_STEPS[kind];
  const chips = (title, type, items, remark) => {
    const one = (each) => chip(type, each.label, () => openNode(each.node_id), remark(each));
    return (
      items?.length > 0 && titled(title, more(`${title} ${id}`, items, one, { first: 10, style: "chips" }))
    );
  };
  const rarestFirst = item.events.toSorted((a, b) => a.count - b.count);
  return [
    html("p", { class: "lead" }, titleOf(item)),
    quiet(`${stretchOf(start, end)} · ${counted(item.step_count, "step")}`),
    isCut && quiet("Its earliest events are too far back to be listed."),
    steps.length > 0 &&
      titled(
        "What happened",
        more(`steps ${id}`, steps, stepRow({ place: item.location_label }), {
          first,
          fromEnd: kind === "frame",
        }),
      ),
    placed.length > 0 && titled("Visits", more(`visits ${id}`, visitsOf(placed), visitRow, { first: 4 })),
    readings.length > 0 && titled("Readings", more(`readings ${id}`, readings, readingRow, { first: 4 })),
    (steps.length > first || isCut) &&
      chips("Events", "event", rarestFirst, ({ count }) => (count > 1 ? `× ${count}` : null)),
    chips("Things", "entity", item.entities, ({ state }) => state),
    chips("Expected, but missing", "entity", item.missing, () => null),
  ];
}

const visitRow = ([place, start, end]) => entry("location", place, stretchOf(start, end));

function readingRow({ key, count, min, max, unit }) {
  const range = min === max ? stored(min) : `${stored(min)} to ${stored(max)}`;
  return entry("entity", `${key}: ${withUnit(range, unit)}`, counted(count, "reading"));
}

export async function loadEpisode(api, id) {
  const episode = await api.one("episodes", id);
  if (!episode) return null;
  const [edge] = await api.get("edges", { source_id: id, edge_type: "next", limit: 1 });
  const next = await (edge
    ? api.one("episodes", edge.target_id)
    : api.get("frame", { stream: episode.stream }));
  return { episode, next, told: await stepsOf(api, episode) };
}

export function episodeCard({ episode, next, told }) {
  const { episode_id: id, boundary_reason: reason } = episode;
  return [
    contents("episode", id, episode, told),
    next &&
      titled(
        "Led to",
        entry(
          "episode",
          titleOf(next),
          momentOf(stretch(next).start),
          next.episode_id && (() => openNode(next.episode_id)),
        ),
      ),
    html(
      "p",
      { class: "reason" },
      "Ended by ",
      html("b", {}, reason),
      REASONS.has(reason) && `: ${REASONS.get(reason)}`,
      ".",
    ),
    quiet(`Surprise ${episode.surprise.toFixed(2)} · stream ${episode.stream}`),
    button("What is this like?", () => inquire({ like: id })),
  ];
}

// The stream that was shown first stays when its frame freezes, as one that was chosen does.
let firstStream = null;

function watchedStream() {
  const { open_streams, latest_streams } = outline.data.stats;
  firstStream ??= open_streams.includes("default") ? "default" : latest_streams[0];
  return address.stream ?? firstStream ?? "default";
}

/** Its name may have been forgotten too. */
export const releaseStream = () => (firstStream = null);

new Panel({
  element: byId("frame"),
  subject: () => (isReady() ? watchedStream() : null),
  look: () => outline.data.stats.open_streams,
  async load(api) {
    const frame = await api.get("frame", { stream: watchedStream() });
    return { frame, told: frame && (await stepsOf(api, frame)) };
  },
  show({ frame, told }) {
    const watched = watchedStream();
    const streams = [...new Set([...outline.data.stats.latest_streams, watched])].sort();
    offer(streams, watched);
    const like = button("What is this like?", () => inquire({ like: `frame:${watched}` }));
    const none = `No frame is open${streams.length > 1 ? ` in “${watched}”` : ""}. The next observation starts one.`;
    fill(byId("frame"), frame ? [contents("frame", frame.acf_id, frame, told), like] : quiet(none));
  },
  blank(failure) {
    if (!isReady()) fill(byId("stream")).hidden = true;
    fill(byId("frame"), notice(failure));
  },
});

/** Filling the menu anew would close it under the viewer's hand. */
function offer(streams, watched) {
  const menu = byId("stream");
  if (JSON.stringify([...menu.options].map(({ value }) => value)) !== JSON.stringify(streams)) {
    fill(
      menu,
      streams.map((name) => html("option", { value: name }, name)),
    );
  }
  if (menu.value !== watched) menu.value = watched;
  menu.hidden = streams.length < 2;
}

byId("stream").addEventListener("change", ({ target }) => go({ stream: target.value }));
