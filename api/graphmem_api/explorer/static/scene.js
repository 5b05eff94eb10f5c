// What the graph shows: an answer's evidence, the paths of a recall, the neighbours of the open node, or the main places and things.

import { address, openNode } from "./address.js";
import { answer, trails } from "./answer.js";
import { byId, fill, html, quiet } from "./dom.js";
import { drawGraph } from "./graph.js";
import { Panel, notice } from "./panel.js";
import { chosenResult, cueName, hasCue, results } from "./results.js";
import { isInView, sizeOf } from "./stage.js";
import { counted, shortened } from "./words.js";

const LEGEND = "Glow: score within its kind · dashed: cue · grey: nearby";
// Of each kind of result, so many have their paths drawn beside the chosen one's.
const DRAWN_RESULTS = 3;
// How many nodes are added to each kind of picture.
const NEIGHBOURS = { overview: 36, node: 24, recall: 10, answer: 8 };
// A node that only carried activation has no score of its own, and is lit faintly.
const CARRIER_LIGHT = 0.15;
const ANSWER_LIGHT = 0.7;
const canvas = byId("graph");

function kindInView() {
  if (address.cue && !answer.data && !answer.failure) return null;
  if (trails().length && !address.open) return "answer";
  if (hasCue() && !results.data) return null;
  return chosenResult() ? "recall" : address.open ? "node" : "overview";
}

/** The best of each kind first, since the last may find no room. */
function drawnResults() {
  const { items } = results.data;
  const best = items
    .filter(({ rank, isFaint }) => rank < DRAWN_RESULTS && isFaint === items[0].isFaint)
    .sort((a, b) => a.rank - b.rank);
  return [...new Set([...best, chosenResult()])];
}

const pathsOf = (kind) =>
  ({
    overview: () => [],
    answer: () => trails().map(({ node_ids }) => node_ids),
    node: () => [[address.open]],
    recall: () => drawnResults().map(({ why }) => why.node_ids),
  })[kind]();

const scene = new Panel({
  element: byId("graph-view"),
  subject: () =>
    isInView("graph")
      ? [
          kindInView(),
          address.cue,
          address.like,
          kindInView() === "node" && address.open,
          Boolean(results.failure),
        ]
      : null,
  detail: () => kindInView() && pathsOf(kindInView()),
  look: () => [sizeOf(canvas), chosenResult()?.id, trails()],
  async load(api) {
    const kind = kindInView();
    const paths = kind && pathsOf(kind);
    return (
      kind && {
        ...(await api.post("nodes/neighbourhood", { paths, neighbours: NEIGHBOURS[kind] })),
        kind,
        paths,
      }
    );
  },
  show(data) {
    byId("show-cypher").hidden = data.kind !== "recall";
    if (data.kind === "recall") return showRecall(data);
    if (data.kind === "answer") return showAnswer(data);
    const [centre] = data.nodes;
    const drawn = drawGraph(canvas, { ...data, light: null }, openNode);
    const isOverview = data.kind === "overview";
    fill(
      byId("graph-title"),
      isOverview ? "The main places and things" : centre && `Around ${shortened(centre.label, 60)}`,
    );
    const around =
      centre &&
      `It has ${counted(centre.degree, "edge")}. The picture has its closest ${counted(drawn - 1, "neighbour")}.`;
    fill(
      byId("why"),
      quiet(
        isOverview
          ? "Open a node to see its neighbours. Ask something, and the graph lights up by activation."
          : around,
      ),
    );
  },
  blank(failure) {
    for (const part of [canvas, byId("graph-title"), byId("cypher")]) fill(part);
    byId("show-cypher").hidden = true;
    byId("cypher-dialog").close();
    fill(byId("why"), notice(failure ?? results.failure));
  },
});

function showAnswer(data) {
  const light = new Map(data.paths.flat().map((id) => [id, ANSWER_LIGHT]));
  const nodes = data.nodes.toSorted((a, b) => light.has(b.node_id) - light.has(a.node_id));
  drawGraph(canvas, { ...data, nodes, light, cues: [], traced: trails() }, openNode);
  fill(byId("graph-title"), "The answer's evidence");
  const ways = trails().map(({ labels, links }) =>
    labels.map((label, at) => `${at ? ` ${links[at - 1]} ` : ""}“${shortened(label, 60)}”`).join(""),
  );
  fill(
    byId("why"),
    html("p", {}, ways.join("; ")),
    quiet("Choose an association to see why it was recalled."),
  );
}

function showRecall(data) {
  const [{ why }, order] = [chosenResult(), data.paths.flat()];
  const light = new Map(order.map((id) => [id, CARRIER_LIGHT]));
  for (const { id, share } of results.data.items) if (light.has(id)) light.set(id, share);
  const rank = ({ node_id }) => (light.has(node_id) ? order.indexOf(node_id) : order.length);
  drawGraph(
    canvas,
    {
      ...data,
      nodes: data.nodes.toSorted((a, b) => rank(a) - rank(b)),
      light,
      traced: [{ ...why, links: why.edge_types }],
    },
    openNode,
  );
  fill(byId("graph-title"), `Activation from ${cueName()}`);
  fill(
    byId("why"),
    html("div", { class: "row" }, html("h3", {}, "Why it was recalled"), quiet(LEGEND)),
    html("p", {}, why.text),
  );
}

byId("show-cypher").addEventListener("click", () => {
  fill(byId("cypher"), scene.data.cypher);
  fill(byId("copy-cypher"), "Copy");
  byId("cypher-dialog").showModal();
});
byId("close-cypher").addEventListener("click", () => byId("cypher-dialog").close());
byId("copy-cypher").addEventListener("click", async () => {
  getSelection().selectAllChildren(byId("cypher"));
  // There is no clipboard on plain HTTP to another machine; the text is selected for Ctrl+C.
  await navigator.clipboard?.writeText(scene.data.cypher).then(
    () => fill(byId("copy-cypher"), "Copied"),
    () => {},
  );
});
