// The cards of an entity, a place and an event: how it stands now, and then its past.

import { openNode } from "./address.js";
import { chart } from "./chart.js";
import { momentOf, periodOf, timeOf } from "./clock.js";
import { html, quiet, titled } from "./dom.js";
import { joined, noteEntry } from "./entries.js";
import { stepRow, withNotes } from "./happenings.js";
import { chip, deepen, depthOf, more } from "./lists.js";
import { period } from "./period.js";
import { readings } from "./series.js";
import { pointOf, stored } from "./words.js";

const FIRST_FETCHED = 25;
const MAX_FETCHED = 6_400;

export async function loadThing(api, { node_id: id, node_type: kind }) {
  const limit = depthOf(id, FIRST_FETCHED);
  const [history, notes, where, contents] = await Promise.all([
    kind === "concept" ? [] : api.get("timeline", { [kind]: id, limit }),
    api.get("notes", { about: id, order: "newest", limit }),
    kind === "entity" && api.get("where", { entity: id, limit: 1 }),
    kind === "location" && api.get("contents", { location: id }),
  ]);
  const isSensor = kind === "entity" && [where, ...history].some(({ state }) => typeof state === "number");
  const told = new Set(history.map(({ note_id }) => note_id));
  return {
    where,
    contents,
    history: await withNotes(api, history),
    notes: notes.filter(({ note_id }) => !told.has(note_id)),
    hasFurther: {
      history: history.length === limit && limit < MAX_FETCHED,
      notes: notes.length === limit && limit < MAX_FETCHED,
    },
    plot: isSensor && { period: period(), series: await readings(api, id, period()) },
  };
}

export function thingCard({ node, where, contents, history, notes, hasFurther, plot }, width) {
  const id = node.node_id;
  const further = (list) => (hasFurther[list] ? () => deepen(id) : null);
  const row = stepRow({
    place: node.node_type === "location" ? node.label : undefined,
    linked: true,
    isOfOne: node.node_type === "entity",
  });
  const occupant = (stay) => chip("entity", stay.label, () => openNode(stay.node_id));
  return [
    html("p", { class: "lead" }, node.label),
    where && standing(where, history[0]),
    contents &&
      titled(
        "Here now",
        contents.length
          ? more(`contents ${id}`, contents, occupant, { first: 10, style: "chips" })
          : quiet("Nothing is known to be here."),
      ),
    plot &&
      (plot.series
        ? chart(`readings ${id}`, plot.series, width)
        : quiet(`No readings in the timeline's period, ${periodOf(plot.period)}.`)),
    history.length > 0 &&
      titled("History, latest first", more(`history ${id}`, history, row, { further: further("history") })),
    notes.length > 0 &&
      titled(
        "Notes about it",
        more(`notes ${id}`, notes, noteEntry, { first: 3, further: further("notes") }),
      ),
  ];
}

function standing({ state, last, usual }, latest) {
  if (state === null && !last && !latest) return quiet("It has never been observed.");
  const spot = last && (last.location ?? (last.position && pointOf(last.position)));
  const line = (name, value, remark) => [
    html("dt", {}, name),
    html("dd", {}, html("b", {}, value), remark && quiet(remark)),
  ];
  const since =
    last &&
    joined(
      `since ${momentOf(timeOf(last.until ?? last.since))}`,
      last.location && last.position && pointOf(last.position),
    );
  return html(
    "dl",
    { class: "standing" },
    last && line("Where", last.until ? `Gone from ${spot}` : spot, since),
    state !== null && line(typeof state === "number" ? "Reading" : "State", stored(state)),
    (last || latest) &&
      line(
        "Last seen",
        momentOf(
          Math.max(...[last?.last_seen, !last?.until && latest?.end_time].filter(Boolean).map(timeOf)),
        ),
      ),
    usual.length > 1 &&
      line("Usually", usual[0].label, `${Math.min(99, Math.round(100 * usual[0].probability))}% of the time`),
  );
}
