// What happened, in order: the events and messages of an episode or a frame, or of any stretch of time.

import { openNode } from "./address.js";
import { MINUTE, fullDateOf, iso, secondOf, timeOf } from "./clock.js";
import { button, classes, html, quiet } from "./dom.js";
import { joined, speaker } from "./entries.js";
import { stretch } from "./outline.js";
import { lengthOf, shortened, stored } from "./words.js";

const [FIRST_STEPS, MAX_STEPS] = [500, 32_000];
const MAX_QUIET_STEPS = 2_000;
const NOTES_AT_ONCE = 1_000;
const MAX_SINGLE_NOTES = 60;

const tells = ({ events, note_id }) => events.length > 0 || note_id !== null;
export const oldestFirst = (newestFirst) =>
  newestFirst.toReversed().sort((a, b) => timeOf(a.time) - timeOf(b.time));

/** Gives each occurrence its `note`, if it has one. Notes that lie close together come in one call. */
export async function withNotes(api, steps, stream) {
  const telling = steps.filter(({ note_id }) => note_id !== null);
  const times = telling.map(({ time }) => timeOf(time));
  const query = times.length > 3 && {
    stream,
    since: iso(Math.min(...times)),
    until: iso(Math.max(...times) + 1),
    history: true,
  };
  const listed = query
    ? await api.get("notes", { ...query, limit: Math.min(2 * times.length, times.length + NOTES_AT_ONCE) })
    : [];
  const notes = new Map(listed.map((note) => [note.note_id, note]));
  const lacking = telling.filter(({ note_id }) => !notes.has(note_id)).slice(0, MAX_SINGLE_NOTES);
  for (const note of await Promise.all(lacking.map(({ note_id }) => api.one("notes", note_id))))
    notes.set(note?.note_id, note);
  return steps.map((step) => ({ ...step, note: notes.get(step.note_id) }));
}

/** What an episode or a frame without events still tells: its visits, and the figures of its readings. */
async function quietParts(api, item, query) {
  const hasReadings = item.entities.some(({ state }) => typeof state === "number");
  const [found, rows] = await Promise.all([
    item.locations.length ? api.get("timeline", { ...query, limit: MAX_QUIET_STEPS }) : [],
    hasReadings ? api.get("measure", { ...query, by: "entity" }) : [],
  ]);
  const own = found.filter((step) => step.episode_id === (item.episode_id ?? null) && step.location);
  return { placed: oldestFirst(own), readings: rows.filter(({ count, last }) => count && last !== null) };
}

/** The steps of an episode or a frame that have an event or a message. `isCut` if the earliest are lacking. */
export async function stepsOf(api, item) {
  const expected = item.note_ids.length + item.events.reduce((sum, { count }) => sum + count, 0);
  const query = { stream: item.stream, since: item.start_time, until: iso(stretch(item).end + 1) };
  if (!expected) return { steps: [], isCut: false, ...(await quietParts(api, item, query)) };
  // Readings, and other episodes that overlap it, come in between.
  for (let limit = FIRST_STEPS; ; limit *= 4) {
    const found = await api.get("timeline", { ...query, limit });
    const own = found.filter((step) => step.episode_id === (item.episode_id ?? null) && tells(step));
    const isCut =
      found.length === limit &&
      own.reduce((sum, step) => sum + step.events.length + (step.note_id !== null), 0) < expected;
    if (!isCut || limit >= MAX_STEPS)
      return { steps: await withNotes(api, oldestFirst(own), item.stream), isCut };
  }
}

/**
 * Gives a row for `more`. It names its place where that changes from `place`, and with `linked` opens its episode.
 * With `isOfOne` all rows are of one entity, which they then don't name.
 */
export const stepRow =
  ({ place, linked = false, isOfOne = false } = {}) =>
  (step, above) => {
    const [time, end] = [timeOf(step.time), timeOf(step.end_time)];
    const id = step.note_id ?? (linked && step.episode_id);
    const seen = step.entities.length ? shortened(step.entities.join(", "), 120) : step.label;
    const state = step.state !== null && stored(step.state);
    const what = [
      step.events.map((event) => html("p", { class: "happening" }, event)),
      step.note_id !== null &&
        html(
          "p",
          { class: "message" },
          step.note ? [speaker(step.note), shortened(step.note.text, 280)] : "A message",
        ),
      !tells(step) && html("p", {}, isOfOne ? state || "Seen" : state ? `${step.label}: ${state}` : seen),
    ];
    const remark = joined(
      step.location !== (above ? above.location : place) && step.location,
      step.events.length > 0 && end - time >= MINUTE && lengthOf((end - time) / 1_000),
    );
    const content = [
      html("time", { datetime: step.time }, secondOf(time)),
      html("div", {}, what, remark && quiet(remark)),
    ];
    const attributes = { class: classes("step", step.isMarked && "marked") };
    return [
      (above ? fullDateOf(timeOf(above.time)) !== fullDateOf(time) : linked) &&
        html("h4", {}, fullDateOf(time)),
      id ? button(content, () => openNode(id), attributes) : html("div", attributes, content),
    ];
  };
