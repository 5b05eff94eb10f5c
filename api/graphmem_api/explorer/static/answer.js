// The question box, and the exact answer: its sentence, its chart and its evidence.

import { address, inquire } from "./address.js";
import { chart } from "./chart.js";
import { fullDateOf, momentOf, timeOf } from "./clock.js";
import { byId, fill, html, quiet, titled } from "./dom.js";
import { evidenceEntry, noteEntry } from "./entries.js";
import { folded, more } from "./lists.js";
import { isReady } from "./outline.js";
import { Panel, notice } from "./panel.js";
import { seriesOf } from "./series.js";
import { number, stored } from "./words.js";

// The API's limit.
const MAX_EVIDENCE = 100;
const WORDINGS = { date: (text) => fullDateOf(timeOf(text)), datetime: (text) => momentOf(timeOf(text)) };
const element = byId("answer");

export const answer = new Panel({
  element,
  subject: () => (isReady() ? address.cue : null),
  async load(api, shown) {
    // A declined question is recalled, which counts as a use of its notes, so a write doesn't ask it again.
    if (shown?.understood === false) return shown;
    const found = await api.post("ask", { text: address.cue });
    // The answer stands even if its chart is refused, as one of more than a century is.
    const plotted = await seriesOf(api, found).catch((error) =>
      error.status === 422 ? null : Promise.reject(error),
    );
    return { ...found, recollection: null, plotted };
  },
  show({ understood, text, value, value_type, evidence: items, notes, plotted }) {
    if (!understood) return fill(element, quiet(html("b", {}, "No exact answer. "), text));
    const name = `answer ${address.cue}`;
    const title = items.length < MAX_EVIDENCE ? "Evidence" : `Evidence: the latest ${MAX_EVIDENCE}`;
    const isInTime = items.length > 0 && !("distance" in items[0]);
    // The sentence names only the first few. The ids of notes, and a series' figures, have their own lists.
    const isList = Array.isArray(value) && / more\b/.test(text) && !notes.length && !plotted;
    const valueRow = (each) => html("p", { class: "value" }, (WORDINGS[value_type] ?? stored)(each));
    fill(
      element,
      html("p", { class: "sentence" }, text),
      isList &&
        folded(`${name} values`, `All ${number(value.length)}`, () =>
          more(`${name} values`, value, valueRow, { first: 30 }),
        ),
      plotted && chart(`${name} chart`, plotted, element.clientWidth),
      items.length > 0 &&
        titled(title, more(name, isInTime ? items.toReversed() : items, evidenceEntry, { first: 3 })),
      notes.length > 0 && titled("Notes", more(`${name} notes`, notes, noteEntry, { first: 4 })),
    );
  },
  blank: (failure) => fill(element, address.cue && notice(failure, "Asking…")),
});

export const evidence = () => answer.data?.evidence ?? [];

export const ask = (text) => inquire({ cue: text });
