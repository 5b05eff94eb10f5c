// The card of a note, whole and between its neighbouring turns, and the card of a fact.

import { momentOf, timeOf } from "./clock.js";
import { html, quiet, titled } from "./dom.js";
import { factPeriod, factText, joined, noteEntry } from "./entries.js";
import { deepen, depthOf, folded, more } from "./lists.js";
import { stored } from "./words.js";

const [FIRST_TURNS, MAX_TURNS] = [2, 128];
// So many characters fit the three lines of a row.
const SHORT_TURN = 110;
const MAX_SOURCES = 20;

/** Follows NEXT edges, since the turns of a conversation may all have one time. The nearest comes first. */
async function turns(api, id, from, to) {
  const [found, wanted] = [[], depthOf(id, FIRST_TURNS)];
  for (let at = id; ;) {
    const [edge] = await api.get("edges", { [from]: at, edge_type: "next", limit: 1 });
    if (!edge || found.length === wanted)
      return { notes: found.filter(Boolean), goesOn: Boolean(edge) && wanted < MAX_TURNS };
    at = edge[to];
    found.push(await api.one("notes", at));
  }
}

export async function loadNote(api, id) {
  const [note, before, after] = await Promise.all([
    api.one("notes", id),
    turns(api, id, "target_id", "source_id"),
    turns(api, id, "source_id", "target_id"),
  ]);
  return note && { note, before, after };
}

/** A long turn unfolds where it stands. */
const turnRow = (note) => [
  noteEntry(note),
  (note.text.length > SHORT_TURN || note.text.includes("\n")) &&
    folded(`whole ${note.note_id}`, "Read it whole", () => html("p", { class: "prose" }, note.text)),
];

export function noteCard({ note, before, after }) {
  const list = (side, { notes, goesOn }, fromEnd) => {
    const further = goesOn ? () => deepen(note.note_id) : null;
    const rows = more(`${side} ${note.note_id}`, fromEnd ? notes.toReversed() : notes, turnRow, {
      first: MAX_TURNS,
      fromEnd,
      further,
    });
    return notes.length > 0 && titled(side, rows);
  };
  const replaced = note.replaced_at && `replaced on ${momentOf(timeOf(note.replaced_at))}`;
  return [
    list("Before", before, true),
    html(
      "div",
      { class: "whole-note" },
      quiet(note.actor && [html("b", {}, note.actor), " · "], joined(momentOf(timeOf(note.time)), replaced)),
      html("p", { class: "prose" }, note.text),
    ),
    list("After", after, false),
  ];
}

export async function loadFact(api, id) {
  const fact = await api.one("facts", id);
  return (
    fact && {
      fact,
      sources: (
        await Promise.all(fact.sources.slice(0, MAX_SOURCES).map((source) => api.one("notes", source)))
      ).filter(Boolean),
    }
  );
}

export const factCard = ({ fact, sources }) => [
  html("p", { class: "lead" }, factText(fact)),
  quiet(joined(factPeriod(fact), fact.retired && "replaced", `confidence ${stored(fact.confidence)}`)),
  sources.length > 0 && titled("Read from", more(`sources ${fact.fact_id}`, sources, noteEntry)),
];
