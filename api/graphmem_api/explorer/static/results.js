// Associations: what recall finds for the question, or for an episode or a frame, with the scores.

import { NOTHING_OPEN, address, go, openNode } from "./address.js";
import { answer, trails } from "./answer.js";
import { momentOf, timeOf } from "./clock.js";
import { button, byId, dot, fill, html, quiet, roving } from "./dom.js";
import { factText } from "./entries.js";
import { more } from "./lists.js";
import { isReady } from "./outline.js";
import { Panel, notice, updatePanels } from "./panel.js";
import { shortened, titleOf } from "./words.js";

const [FIRST_K, MAX_K] = [10, 1_000];
const FIRST_SHOWN = 4;
// After a write, so many notes are read again to see whether they have been corrected.
const CHECKED_NOTES = 10;
// A kind of result whose best score is below this was barely reached, so it goes last and isn't drawn.
const FAINT = 0.005;
const GROUPS = [
  [
    "Notes",
    "notes",
    (note) => [note.note_id, "note", note.actor ? `${note.actor}: ${note.text}` : note.text],
  ],
  ["Facts", "facts", (fact) => [fact.fact_id, "fact", factText(fact)]],
  [
    "Episodes",
    "episodes",
    (e) => [e.episode_id, "episode", `${momentOf(timeOf(e.start_time))} · ${titleOf(e)}`],
  ],
  ["Places, things and events", "nodes", (node) => [node.node_id, node.node_type, node.label]],
];
const element = byId("results");

const depth = () => Math.min(MAX_K, Math.max(FIRST_K, parseInt(address.k) || 0));
const likeStream = () => address.like.match(/^frame:(.*)/s)?.[1];
export const hasCue = () => Boolean(address.cue ?? address.like);
export const cueName = () =>
  address.cue ? `“${shortened(address.cue, 60)}”` : likeStream() ? "the open frame" : "an episode";

export const results = new Panel({
  element,
  subject: () => (isReady() && hasCue() ? [address.cue, address.like] : null),
  detail: depth,
  look: () => [address.open, trails().length],
  async load(api, shown) {
    // Recalling counts as a use of the notes found, and results shouldn't move under the pointer.
    if (shown && (await isUncorrected(api, shown.notes))) return { ...shown, isOld: true };
    const cue = address.cue ? { text: address.cue } : await frameCue(api);
    if (!cue) return { items: [], notes: [], isGone: true };
    const found = await api.post("recall", { ...cue, k: depth() });
    return { items: itemsOf(found), notes: found.notes.slice(0, CHECKED_NOTES), k: depth() };
  },
  show({ items, k, isOld, isGone }) {
    const nothing = isGone ? "That episode or frame is no longer here." : `Nothing matches ${cueName()}.`;
    fill(
      element,
      html("h2", {}, address.cue ? "Associations" : `Like ${cueName()}`),
      isOld && quiet("The space has changed since. ", button("Ask again", askAgain, { class: "more" })),
      items.length
        ? [...Map.groupBy(items, (item) => item.group)].map(([title, own]) => group(title, own, k))
        : quiet(nothing),
    );
    rove();
  },
  blank: (failure) => fill(element, hasCue() && notice(failure, "Recalling…")),
});

/** The result whose path is traced: the open one, or else the first, unless the graph has an answer to draw. */
export const chosenResult = () =>
  results.data?.items.find(({ id }) => (address.open ? id === address.open : !trails().length));

export function askAgain() {
  answer.reset();
  results.reset();
  updatePanels();
}

async function frameCue(api) {
  const frame = await (likeStream()
    ? api.get("frame", { stream: likeStream() })
    : api.one("episodes", address.like));
  return frame && { frame };
}

async function isUncorrected(api, notes) {
  const present = await Promise.all(notes.map(({ note_id }) => api.one("notes", note_id)));
  return present.every(
    (note, at) => note?.text === notes[at].text && note.replaced_at === notes[at].replaced_at,
  );
}

/** Scores of different kinds of result don't compare, so `share` is of the best score in its group. */
function itemsOf(found) {
  const items = GROUPS.flatMap(([group, field, describe]) => {
    const rows = found[field].map(describe);
    const best = Math.max(...rows.map(([id]) => found.scores[id]));
    return rows.map(([id, kind, text], rank) => {
      const score = found.scores[id];
      return {
        group,
        rank,
        id,
        kind,
        text,
        score,
        isFaint: best < FAINT,
        share: best > 0 ? Math.max(0, score / best) : 1,
        why: found.why[id],
      };
    });
  });
  return items.sort((a, b) => a.isFaint - b.isFaint);
}

function group(title, items, k) {
  const first = Math.max(FIRST_SHOWN, 1 + items.findIndex(({ id }) => id === address.open));
  const further =
    items.length >= k && k < MAX_K ? () => go({ k: Math.min(MAX_K, 3 * k) }, { replace: true }) : null;
  return html(
    "section",
    { "aria-label": title },
    html("h3", {}, title),
    more(`${title} ${address.cue ?? address.like}`, items, resultButton, { first, further }),
  );
}

function resultButton(result) {
  const bar = html("i");
  bar.style.width = `${Math.max(4, 100 * result.share)}%`;
  const score = result.score >= 0.001 ? result.score.toFixed(3) : result.score.toExponential(0);
  return button(
    [
      dot(result.kind),
      html("span", { class: "text" }, shortened(result.text, 200)),
      html("span", { class: "score", title: `Score ${result.score}` }, score, bar),
    ],
    () => openNode(result.id),
    { class: `result ${result.kind}`, "data-id": result.id, "aria-current": result === chosenResult() },
  );
}

function rove() {
  const rows = [...element.querySelectorAll(".result")];
  const start = Math.max(
    0,
    rows.findIndex((row) => row.dataset.id === address.open),
  );
  roving(rows, start, (row) =>
    go({ ...NOTHING_OPEN, open: row.dataset.id }, { replace: Boolean(address.open) }),
  );
}
element.addEventListener("opened", rove);
