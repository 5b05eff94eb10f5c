// The card of whatever is open: a node of any kind, or a moment.

import { address } from "./address.js";
import { momentOf, timeOf } from "./clock.js";
import { byId, fill, html, quiet } from "./dom.js";
import { episodeCard, loadEpisode } from "./episodes.js";
import { deepenings, folded, more } from "./lists.js";
import { factCard, loadFact, loadNote, noteCard } from "./notes.js";
import { isReady } from "./outline.js";
import { Panel, notice } from "./panel.js";
import { closeCard, period } from "./period.js";
import { chosenResult } from "./results.js";
import { loadThing, thingCard } from "./things.js";
import { loadMoment, momentCard } from "./unusual.js";
import { capitalised, stored } from "./words.js";

const THING = [loadThing, thingCard];
const byItsId = (load) => (api, node) => load(api, node.node_id);
const CARDS = {
  location: THING,
  entity: THING,
  event: THING,
  concept: THING,
  episode: [byItsId(loadEpisode), episodeCard],
  note: [byItsId(loadNote), noteCard],
  fact: [byItsId(loadFact), factCard],
};
const PLAIN = [
  () => ({}),
  ({ node }) => [html("p", { class: "lead" }, node.label), quiet(momentOf(timeOf(node.created_at)))],
];
const [element, panel] = [byId("detail-body"), byId("detail")];

const isOpen = () => Boolean(address.open) || !Number.isNaN(timeOf(address.at));
const openResult = () => address.open && chosenResult();

export const detail = new Panel({
  element,
  subject: () => (isReady() && isOpen() ? [address.open, address.at, address.odd] : null),
  detail: () => address.open && [deepenings(address.open), period()],
  look: () => openResult()?.why.text,
  async load(api) {
    if (!address.open)
      return {
        title: address.odd ? "Oddity" : "Around that time",
        moment: await loadMoment(api, timeOf(address.at)),
      };
    const node = await api.one("nodes", address.open);
    const own = node && (await (CARDS[node.node_type] ?? PLAIN)[0](api, node));
    return own ? { title: capitalised(node.node_type), node, ...own } : { title: "Not found" };
  },
  show(data) {
    const { title, node, moment } = data;
    const isNew = !element.querySelector(".card-body");
    const why =
      openResult() &&
      html(
        "div",
        { class: "why" },
        html("h3", {}, "Why it was recalled"),
        html("p", {}, openResult().why.text),
      );
    const card = node
      ? [(CARDS[node.node_type] ?? PLAIN)[1](data, element.clientWidth), properties(node)]
      : moment && momentCard(moment);
    const noteTop = () => element.querySelector(".whole-note")?.getBoundingClientRect().top;
    const top = noteTop();
    fill(byId("detail-title"), title);
    fill(
      element,
      why,
      html(
        "div",
        { class: "card-body" },
        card ?? quiet("This is not in the space. It may have been forgotten."),
      ),
    );
    if (isNew) panel.scrollTop = panel.parentElement.scrollTop = 0;
    // Turns that are added above a note leave it where it is. One of the two scrolls, by the page's width.
    else if (top !== undefined)
      for (const part of [panel, panel.parentElement]) part.scrollTop += noteTop() - top;
  },
  blank(failure) {
    panel.hidden = !isOpen();
    fill(byId("detail-title"));
    fill(element, isOpen() && notice(failure));
  },
});

function properties({ node_id, node_type, properties }) {
  const rows = [["id", node_id], ...Object.entries(properties)].filter(
    ([name, value]) => value !== null && !(node_type === "note" && name === "text"),
  );
  const row = ([name, value]) => html("dl", {}, html("dt", {}, name), html("dd", {}, stored(value)));
  return folded(`properties ${node_type}`, "Properties", () =>
    more(`properties ${node_id}`, rows, row, { first: 20 }),
  );
}

byId("close-detail").addEventListener("click", closeCard);
addEventListener(
  "keydown",
  ({ key }) => key === "Escape" && !document.querySelector("dialog[open]") && closeCard(),
);
