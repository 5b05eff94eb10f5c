// One line for each kind of thing that the API lists: a span, a fact, a change, an object, a note or an oddity.

import { address, openNode } from "./address.js";
import { dateOf, hourOf, momentOf, stretchOf, timeOf } from "./clock.js";
import { button, classes, html, quiet } from "./dom.js";
import { entry } from "./lists.js";
import { openMoment } from "./period.js";
import { changeOf, lengthOf, pointOf, shortened, stored, withUnit } from "./words.js";

const ODD_KINDS = {
  time: "Odd time",
  duration: "Odd length",
  missed: "Missed",
  reading: "Odd reading",
  silent: "Silent",
};
const SPAN_KINDS = { event: "event", visit: "location" };

const opening = (id) => [() => openNode(id), { "data-id": id }];
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const speaker = ({ actor }) => actor && html("b", {}, `${actor}: `);

export const noteEntry = (note) =>
  entry(
    "note",
    [speaker(note), shortened(note.text, 240)],
    momentOf(timeOf(note.time)),
    ...opening(note.note_id),
  );

export const changeEntry = (change) =>
  entry(
    "entity",
    `${change.label} ${changeOf(change)}`,
    momentOf(timeOf(change.time)),
    ...opening(change.node_id),
  );

export const factText = (fact) => `${fact.subject} ${fact.relation} ${stored(fact.object)}`;
export const factPeriod = ({ since, until }) =>
  until ? `${dateOf(timeOf(since))} – ${dateOf(timeOf(until))}` : `since ${dateOf(timeOf(since))}`;

function objectEntry({ label, location, position, distance, node_id }) {
  return entry(
    "entity",
    label,
    joined(location, position && pointOf(position), distance !== null && `${distance.toFixed(1)} m away`),
    ...opening(node_id),
  );
}

function spanEntry({ kind, label, entity, location, value, unit, start, end, seconds }) {
  const [from, to] = [timeOf(start), timeOf(end ?? start)];
  const what = kind === "reading" ? withUnit(stored(value), unit) : label;
  const text = entity && entity !== what && kind !== "event" ? `${entity}: ${what}` : what;
  const remark = joined(
    end ? stretchOf(from, to) : `since ${momentOf(from)}`,
    end && seconds > 0 && lengthOf(seconds),
  );
  return entry(SPAN_KINDS[kind] ?? "entity", joined(text, location !== label && location), remark, () =>
    openMoment(from, { end: to }),
  );
}

/** A missed routine has a time too, which must not read as if it had happened then. */
export function oddityTime({ kind, time }) {
  return kind === "missed"
    ? `${dateOf(timeOf(time))}, expected about ${hourOf(timeOf(time))}`
    : momentOf(timeOf(time));
}

export const oddityTag = ({ kind }) =>
  html("span", { class: classes("tag", kind === "missed" && "missed") }, ODD_KINDS[kind] ?? kind);
// The one that was opened last, with the reason that it was listed with.
export let lastOddity = null;
export const forgetOddity = () => (lastOddity = null);

export function openOddity(oddity) {
  lastOddity = oddity;
  openMoment(timeOf(oddity.time), { odd: oddity.node_id });
}

export const isOpenOddity = (oddity) =>
  oddity.node_id === address.odd && timeOf(oddity.time) === timeOf(address.at);

export function oddityEntry(oddity) {
  const content = [
    html("b", {}, oddityTag(oddity), oddity.label),
    html("time", {}, oddityTime(oddity)),
    quiet(oddity.reason),
  ];
  const attributes = {
    class: classes("oddity", oddity.kind === "missed" && "missed"),
    "aria-current": isOpenOddity(oddity),
  };
  return button(content, () => openOddity(oddity), attributes);
}

/** JSON doesn't name the type of an item of evidence, so its fields tell. */
export function evidenceEntry(item) {
  if ("fact_id" in item) return entry("fact", factText(item), factPeriod(item), ...opening(item.fact_id));
  if ("reason" in item) return oddityEntry(item);
  if ("before" in item) return changeEntry(item);
  return "distance" in item ? objectEntry(item) : spanEntry(item);
}
