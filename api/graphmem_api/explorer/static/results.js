// A recall as a list of results with their scores.

import { placeOf } from "./cards.js";
import { momentOf } from "./clock.js";
import { dot, fill, html, roving, shortened } from "./dom.js";

const GROUPS = [
  ["Notes", "notes", (note) => [note.note_id, "note", note.actor ? `${note.actor}: ${note.text}` : note.text]],
  ["Facts", "facts", (fact) => [fact.fact_id, "fact", null]],
  ["Episodes", "episodes", (e) => [e.episode_id, "episode", `${placeOf(e)}, ${momentOf(e.start_time)}`]],
  ["Places, things and events", "nodes", (node) => [node.node_id, node.node_type, node.label]],
];

/** Scores of different kinds of result don't compare, so `share` is of the best score in its group. */
export function resultsOf(found) {
  return GROUPS.flatMap(([group, field, describe]) => {
    const rows = found[field].map(describe);
    const best = Math.max(...rows.map(([id]) => found.scores[id]));
    return rows.map(([id, kind, text]) => {
      const [score, why] = [found.scores[id], found.why[id]];
      return { group, id, kind, text: text ?? why.labels.at(-1), score, share: best > 0 ? Math.max(0, score / best) : 1, why };
    });
  });
}

/** A node that only carried activation has no score of its own, and is lit faintly. */
export function lightOf(results) {
  const light = new Map(results.flatMap(({ why }) => why.node_ids.map((id) => [id, 0.15])));
  for (const { id, share } of results) light.set(id, share);
  return light;
}

export function listResults(list, results, select) {
  const buttons = results.map((result) => resultButton(result, select));
  const heading = (at) => results[at].group !== results[at - 1]?.group && html("h3", {}, results[at].group);
  fill(list, buttons.map((button, at) => [heading(at), button]));
  roving(buttons, 0, (button) => button.click());
}

function resultButton(result, select) {
  const bar = html("i");
  bar.style.width = `${Math.max(4, 100 * result.share)}%`;
  return html(
    "button",
    { type: "button", class: `result ${result.kind}`, "data-id": result.id, click: () => select(result) },
    dot(result.kind),
    html("span", { class: "text" }, shortened(result.text, 200)),
    html("span", { class: "score", title: `Score ${result.score}` }, scoreText(result.score), bar),
  );
}

const scoreText = (score) => (score >= 0.001 ? score.toFixed(3) : score.toExponential(0));
