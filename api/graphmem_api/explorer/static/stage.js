// The cue box, the graph and the detail panel: what is in view, and why.

import { latestOnly } from "./api.js";
import { chip, episodeCard, nodeCard } from "./cards.js";
import { byId, counted, fill, html, quiet, shortened } from "./dom.js";
import { drawGraph } from "./graph.js";
import { lightOf, listResults, resultsOf } from "./results.js";

const RESULTS_PER_KIND = 3;
const LEGEND = "Glow: score within its kind · dashed: cue · grey: nearby";
const SUGGESTIONS = 10;
// How many nodes are added to each kind of picture.
const NEIGHBOURS = { overview: 36, node: 24, recall: 10 };

export class Stage {
  results = [];
  /** The id of the node whose details are open. */
  opened = null;
  #scene = null;
  #trace = () => {};
  #selected = null;
  #asked = false;
  #recalled = null;
  #newestScene = latestOnly();
  #newestDetail = latestOnly();

  /** `changed` is called when `results` or `opened` has. */
  constructor(api, changed) {
    Object.assign(this, { api, changed });
    byId("cue-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.ask(byId("cue").value.trim());
    });
    byId("cue").addEventListener("keydown", (event) => {
      if (event.key === "ArrowDown") byId("results").querySelector("button")?.focus();
    });
    byId("overview").addEventListener("click", () => this.ask(""));
    byId("close-detail").addEventListener("click", () => this.close());
    byId("show-cypher").addEventListener("click", () => {
      fill(byId("cypher"), this.#scene.cypher);
      fill(byId("copy-cypher"), "Copy");
      byId("cypher-dialog").showModal();
    });
    byId("close-cypher").addEventListener("click", () => byId("cypher-dialog").close());
    byId("copy-cypher").addEventListener("click", async () => {
      getSelection().selectAllChildren(byId("cypher"));
      // There is no clipboard on plain HTTP to another machine; the text is selected for Ctrl+C.
      await navigator.clipboard?.writeText(this.#scene.cypher).then(() => fill(byId("copy-cypher"), "Copied"), () => {});
    });
  }

  get showsOverview() {
    return this.#scene?.paths.length === 0;
  }

  /** Recalls by words, and keeps them in the address. No words show the overview. */
  ask(text) {
    this.#setCue(text);
    this.#asked = Boolean(text);
    return text ? this.#recall({ text }, `“${shortened(text, 60)}”`) : this.overview();
  }

  /** Takes in what the space has learned, if the overview is showing and no cue is on its way. */
  refresh() {
    if (this.showsOverview && !this.#asked) return this.overview();
  }

  recallLike = (frame) => {
    this.#setCue("");
    this.#asked = true;
    return this.#recall({ frame }, frame.episode_id ? "this episode" : "the open frame");
  };

  async overview() {
    const scene = await this.#newestScene(this.#fetchScene([], NEIGHBOURS.overview));
    const things = scene.nodes.filter(({ node_type }) => ["location", "entity"].includes(node_type));
    const chips = things.slice(0, SUGGESTIONS).map((node) => chip(node.node_type, node.label, () => this.ask(node.label)));
    this.results = [];
    fill(byId("recall-status"), "Type a question, or the names of things.");
    fill(byId("results"), chips.length > 0 && [html("h3", {}, "Try"), html("div", { class: "chips" }, chips)]);
    this.#show({ ...scene, light: null }, "The main places and things");
    fill(byId("why"), quiet("Open a node to see its neighbours. Give a cue, and the graph lights up by activation."));
    this.changed();
  }

  /** Opens a node's details. One of the results shows its path, and any other node its neighbours. */
  open = async (id) => {
    this.#asked = true;
    const result = this.results.find((result) => result.id === id);
    if (result) this.#select(result);
    const [scene, node] = await Promise.all([
      result ? null : this.#newestScene(this.#fetchScene([[id]], NEIGHBOURS.node)),
      this.#newestDetail(this.#fetchDetail(id)),
    ]);
    if (scene) {
      this.#show({ ...scene, light: null }, `Around ${shortened(node.label, 60)}`);
      const degree = scene.nodes[0]?.degree ?? 0;
      fill(byId("why"), quiet(`It has ${counted(degree, "edge")}. The closest ${counted(scene.nodes.length - 1, "neighbour")} are drawn.`));
    }
    this.opened = id;
    fill(byId("detail-title"), node.node_type[0].toUpperCase() + node.node_type.slice(1));
    fill(byId("detail-body"), node.episode ? episodeCard(node.episode, this.open, this.recallLike) : nodeCard(node));
    byId("detail").hidden = false;
    byId("detail").scrollIntoView({ block: "nearest" });
    this.changed();
  };

  close() {
    byId("detail").hidden = true;
    this.opened = null;
    this.changed();
  }

  redraw() {
    if (!this.#scene) return;
    this.#trace = drawGraph(byId("graph"), this.#scene, this.open);
    if (this.#selected) this.#trace(this.#selected.why.node_ids, this.#selected.why.edge_types);
  }

  async #recall(cue, name) {
    const { results, scene } = await this.#newestScene(this.#fetchRecall(cue));
    this.results = results;
    this.close();
    if (!results.length) {
      await this.overview();
      return fill(byId("recall-status"), `Nothing matches ${name}.`);
    }
    fill(byId("recall-status"), `${counted(results.length, "result")}. Choose one to see its path.`);
    this.#recalled = [{ ...scene, light: lightOf(results) }, `Activation from ${name}`];
    listResults(byId("results"), results, (result) => this.#select(result));
    this.#select(results[0]);
  }

  #select(result) {
    // A picture that is still on its way would replace this one.
    this.#newestScene(Promise.resolve());
    if (this.#scene !== this.#recalled[0]) this.#show(...this.#recalled);
    this.#mark(result);
    this.#trace(result.why.node_ids, result.why.edge_types);
    fill(byId("why"), html("div", { class: "row" }, html("h3", {}, "Why it was recalled"), quiet(LEGEND)), html("p", {}, result.why.text));
  }

  #mark(result) {
    this.#selected = result;
    for (const row of byId("results").querySelectorAll(".result")) row.setAttribute("aria-current", row.dataset.id === result?.id);
  }

  #show(scene, title) {
    this.#scene = scene;
    this.#mark(null);
    fill(byId("graph-title"), title);
    byId("overview").hidden = this.showsOverview;
    byId("show-cypher").hidden = !scene.light;
    this.redraw();
  }

  #setCue(text) {
    byId("cue").value = text;
    const address = new URL(location);
    if (text) address.searchParams.set("cue", text);
    else address.searchParams.delete("cue");
    history.replaceState(null, "", address);
  }

  async #fetchRecall(cue) {
    const results = resultsOf(await this.api.post("recall", { ...cue, k: RESULTS_PER_KIND }));
    const paths = results.map(({ why }) => why.node_ids);
    return { results, scene: results.length && (await this.#fetchScene(paths, NEIGHBOURS.recall)) };
  }

  async #fetchScene(paths, neighbours) {
    return { ...(await this.api.post("nodes/neighbourhood", { paths, neighbours })), paths };
  }

  async #fetchDetail(id) {
    const node = await this.api.one("nodes", id);
    return node.node_type === "episode" ? { ...node, episode: await this.api.one("episodes", id) } : node;
  }
}
