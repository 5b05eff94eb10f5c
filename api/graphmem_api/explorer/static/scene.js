// What the graph shows: the paths of a recall, the neighbours of the open node, or the main places and things.

import { address, openNode } from "./address.js";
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
const NEIGHBOURS = { overview: 36, node: 24, recall: 10 };
// A node that only carried activation has no score of its own, and is lit faintly.
const CARRIER_LIGHT = 0.15;
const canvas = byId("graph");

function kindInView() {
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
  look: () => [sizeOf(canvas), chosenResult()?.id],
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

function showRecall(data) {
  const [{ why }, order] = [chosenResult(), data.paths.flat()];
  const light = new Map(order.map((id) => [id, CARRIER_LIGHT]));
  for (const { id, share } of results.data.items) if (light.has(id)) light.set(id, share);
  const rank = ({ node_id }) => (light.has(node_id) ? order.indexOf(node_id) : order.length);
  drawGraph(
    canvas,
    { ...data, nodes: data.nodes.toSorted((a, b) => rank(a) - rank(b)), light, traced: why },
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
