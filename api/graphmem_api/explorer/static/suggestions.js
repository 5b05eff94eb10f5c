// Questions to try, made of the space's own names, while nothing has been asked.

import { ask, questionList } from "./answer.js";
import { DAY } from "./clock.js";
import { byId, fill, html, quiet } from "./dom.js";
import { chip } from "./lists.js";
import { isReady, outline } from "./outline.js";
import { Panel } from "./panel.js";
import { hasCue } from "./results.js";

const NAMES = 10;
const LONGEST_NAME = 80;
const element = byId("suggestions");

new Panel({
  element,
  subject: () => (isReady() && !hasCue()) || null,
  async load(api) {
    const { nodes } = await api.post("nodes/neighbourhood", { neighbours: 3 * NAMES });
    const things = nodes.filter(
      ({ node_type, label }) => ["location", "entity"].includes(node_type) && label.length <= LONGEST_NAME,
    );
    return things.map(({ node_type, label }) => ({ node_type, label }));
  },
  look: () => outline.data.hasMap,
  show(things) {
    const [entity, place] = ["entity", "location"].map(
      (kind) => things.find(({ node_type }) => node_type === kind)?.label,
    );
    const { hasMap, record, stats } = outline.data;
    const questions = [
      hasMap && "What moved?",
      place && !hasMap && record?.last - record?.first > 2 * DAY && "Summarise yesterday",
      place && entity && `Where is ${entity}?`,
      place && !hasMap && `How long was I in ${place}?`,
      place && record && "Where did I spend the most time?",
      !place && entity && stats.nodes.note > 0 && `What did ${entity} say last?`,
    ];
    fill(
      element,
      quiet("Ask where, when, how long or how often, or name a thing to see what it brings to mind."),
      questionList(questions.filter(Boolean)),
      things.length > 0 &&
        html(
          "div",
          { class: "chips" },
          things.slice(0, NAMES).map(({ node_type, label }) => chip(node_type, label, () => ask(label))),
        ),
    );
  },
  blank: () => fill(element),
});
