// The question box, and the exact answer: its sentence, its chart and its evidence.

import { address, go, inquire, openNode } from "./address.js";
import { chart } from "./chart.js";
import { fullDateOf, iso, momentOf, timeOf } from "./clock.js";
import { button, byId, fill, html, quiet, titled } from "./dom.js";
import { evidenceEntry, joined, noteEntry } from "./entries.js";
import { entry, folded, more } from "./lists.js";
import { isLive, isReady, outline } from "./outline.js";
import { Panel, notice } from "./panel.js";
import { seriesOf } from "./series.js";
import { number, stored } from "./words.js";

// The API's limit.
const MAX_EVIDENCE = 100;
// A sentence names at least so many items of a list.
const NAMED = 3;
const WORDINGS = { date: (text) => fullDateOf(timeOf(text)), datetime: (text) => momentOf(timeOf(text)) };
const element = byId("answer");

// What was typed while an answer was in view, and that answer.
let followUp = null;

/** A record that ended long ago knows nothing of yesterday, so it is then asked as of its end. */
async function answerTo(api, after) {
  // Associations have their own panel, and recalling counts as a use of the notes found.
  const question = { text: address.cue, after, recall: false };
  const found = await api.post("ask", question);
  if (found.understood || isLive() || !outline.data.record) return found;
  const now = iso(outline.data.record.last + 1);
  const then = await api.post("ask", { ...question, now });
  return then.understood ? { ...then, now } : found;
}

export const answer = new Panel({
  element,
  subject: () => (isReady() ? address.cue : null),
  async load(api) {
    const after = followUp?.text === address.cue ? followUp.after : null;
    const found = await answerTo(api, after);
    followUp = null;
    // The address holds a follow-up in full, so that a link to it stands by itself.
    if (after && found.question && found.question !== address.cue) {
      go({ cue: found.question }, { replace: true });
      return null;
    }
    // The answer stands even if its chart is refused, as one of more than a century is.
    const plotted = await seriesOf(api, found).catch((error) =>
      error.status === 422 ? null : Promise.reject(error),
    );
    return { ...found, plotted };
  },
  show({ understood, text, value, value_type, evidence: items, notes, plotted, suggestions, chain, now }) {
    if (!understood)
      return fill(element, quiet(html("b", {}, "No exact answer. "), text), questionList(suggestions));
    const name = `answer ${address.cue}`;
    const title = items.length < MAX_EVIDENCE ? "Evidence" : `Evidence: the latest ${MAX_EVIDENCE}`;
    const isInTime = items.length > 0 && !("distance" in items[0]);
    // The sentence names only the first few. The ids of notes, and a series' figures, have their own lists.
    const isCut = Array.isArray(value) && value.length > NAMED && !value.every((each) => text.includes(each));
    const isList = isCut && !notes.length && !plotted;
    const valueRow = (each) => html("p", { class: "value" }, (WORDINGS[value_type] ?? stored)(each));
    fill(
      element,
      html("p", { class: "sentence" }, text),
      now && html("p", { class: "quiet as-of" }, `Asked as of the record's end, ${momentOf(timeOf(now))}.`),
      isList &&
        folded(`${name} values`, `All ${number(value.length)}`, () =>
          more(`${name} values`, value, valueRow, { first: 30 }),
        ),
      plotted && chart(`${name} chart`, plotted, element.clientWidth),
      chain.length > 0 && titled("Chain of causes", html("div", { class: "rows" }, chainRows(chain))),
      items.length > 0 &&
        titled(title, more(name, isInTime ? items.toReversed() : items, evidenceEntry, { first: 3 })),
      notes.length > 0 && titled("Notes", more(`${name} notes`, notes, noteEntry, { first: 4 })),
    );
  },
  blank: (failure) => fill(element, address.cue && notice(failure, "Asking…")),
});

/** From the first cause to the effect. */
function chainRows(chain) {
  const [{ labels = [], node_ids = [] } = {}] = trails();
  const row = (label, time, basis) => {
    const id = node_ids[labels.indexOf(label)];
    return entry("event", label, joined(time && momentOf(timeOf(time)), basis), id && (() => openNode(id)));
  };
  return [
    chain
      .toReversed()
      .map(({ cause, time, origin, evidence }) => row(cause, time, `led to the next, ${evidence ?? origin}`)),
    row(chain[0].effect, chain[0].effect_time),
  ];
}

export const evidence = () => answer.data?.evidence ?? [];
export const trails = () => answer.data?.trails ?? [];

export const questionList = (texts) =>
  texts.length > 0 &&
  titled(
    "Try",
    html(
      "div",
      { class: "rows" },
      texts.map((text) => button(text, () => ask(text), { class: "question" })),
    ),
  );

export const ask = (text) => inquire({ cue: text });

/** Asks what was typed, which may follow the answer in view: "and yesterday?". */
export function askNext(text) {
  const { question, query, value } = answer.data ?? {};
  followUp = question ? { text, after: { question, query, value } } : null;
  ask(text);
}
