// Opens a space, and keeps the page up to date with it.

import { OVERTAKEN, listSpaces, setKey, spaceApi } from "./api.js";
import { frameCard } from "./cards.js";
import { Days } from "./days.js";
import { byId, dot, fill, html, number, plural } from "./dom.js";
import { drawGrowth } from "./growth.js";
import { Stage } from "./stage.js";

const FRAME_EVERY_MS = 1_500;
// A large space takes the server a while, so other refreshes wait this many times as long as they took.
const IDLE_FACTOR = 20;
const [MIN_IDLE_MS, MAX_IDLE_MS] = [1_500, 10_000];
const SURVEY_CHECK_MS = 200;
const HOURLY_BELOW_DAYS = 4;
const MAX_LINKED_SPACES = 12;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const linkTo = (space) => `?${new URLSearchParams({ space })}`;

function showOnly(part) {
  for (const other of [document.querySelector("main"), byId("empty"), byId("key-form")]) other.hidden = other !== part;
}

function askForKey(reason) {
  fill(byId("key-reason"), reason);
  showOnly(byId("key-form"));
  byId("key").focus();
}

function report(error) {
  if (error === OVERTAKEN) return;
  if (error.status === 401) return askForKey(error.hadKey ? error.message : "This server needs one.");
  if (error.status === 403) return askForKey(error.message);
  fill(byId("problem"), error.message).hidden = false;
}

/** Runs `step` for as long as the page is in view. `idle` gives the pause from the time that it took. */
async function repeat(step, idle, onOutcome = () => {}) {
  for (let failed = false; ; ) {
    const start = performance.now();
    if (!document.hidden && byId("key-form").hidden) {
      try {
        await step();
        if (failed) byId("problem").hidden = true;
        failed = false;
      } catch (error) {
        failed = error !== OVERTAKEN;
        report(error);
      }
      onOutcome(failed);
    }
    await pause(Math.max(failed ? MIN_IDLE_MS : 0, idle(performance.now() - start)));
  }
}

class Explorer {
  #seen = { stats: null, frame: null };
  #growth = [];
  #started = false;
  #surveyIsDue = false;

  constructor(space, spaces) {
    Object.assign(this, { space, spaces, api: spaceApi(space) });
    this.stage = new Stage(this.api, () => this.days.redraw());
    this.days = new Days(this.api, this.stage);
    byId("stream").addEventListener("change", () => this.updateFrame());
    byId("growth-of").addEventListener("change", () => this.#drawGrowth());
    addEventListener("resize", () => this.redraw());
    addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.stage.close();
      if (event.key !== "/" || event.target.matches("input")) return;
      event.preventDefault();
      byId("cue").focus();
      byId("cue").select();
    });
  }

  redraw() {
    if (document.querySelector("main").hidden) return;
    this.stage.redraw();
    this.days.redraw();
    this.#drawGrowth();
  }

  async update() {
    const stats = await this.api.get("stats");
    if (JSON.stringify(stats) === this.#seen.stats) return;
    const counts = Object.entries(stats.nodes).filter(([, count]) => count);
    fill(byId("counts"), counts.map(([kind, count]) => html("li", {}, dot(kind), html("b", {}, number(count)), ` ${plural(count, kind)}`)));
    if (counts.length) await this.#load(stats);
    else this.#showEmpty();
    this.#seen.stats = JSON.stringify(stats);
  }

  async updateFrame() {
    if (!this.#started) return;
    const frame = await this.api.get("frame", { stream: byId("stream").value || "default" });
    if (JSON.stringify(frame) === this.#seen.frame) return;
    this.#seen.frame = JSON.stringify(frame);
    fill(byId("frame"), frameCard(frame, this.stage.open, this.stage.recallLike));
    this.days.frame = frame;
    this.days.redraw();
  }

  async #load(stats) {
    showOnly(document.querySelector("main"));
    this.#offerStreams(stats.open_streams);
    const first = !this.#started;
    this.#started = true;
    if (first) this.stage.ask(new URLSearchParams(location.search).get("cue") ?? "");
    else this.stage.refresh();
    await this.updateFrame();
    await this.days.refresh();
    this.#surveyIsDue = true;
  }

  /** Growth and oddities read the whole history, so they come last and keep a pace of their own. */
  async survey() {
    if (!this.#surveyIsDue) return;
    this.#surveyIsDue = false;
    await Promise.all([this.#loadGrowth(), this.days.loadOddities()]).catch((error) => {
      this.#surveyIsDue = true;
      throw error;
    });
  }

  #offerStreams(streams) {
    const chosen = byId("stream").value;
    fill(byId("stream"), streams.map((name) => html("option", { value: name }, name)));
    if (streams.includes(chosen)) byId("stream").value = chosen;
    byId("stream").hidden = streams.length < 2;
  }

  async #loadGrowth() {
    const daily = await this.api.get("growth");
    this.#growth = daily.length < HOURLY_BELOW_DAYS ? await this.api.get("growth", { every: "hour" }) : daily;
    this.#drawGrowth();
  }

  #drawGrowth() {
    drawGrowth(byId("growth"), this.#growth, byId("growth-of").value, byId("growth-reading"));
  }

  #showEmpty() {
    const server = new URL(".", location).href.replace(/\/$/, "");
    const others = this.spaces.filter((name) => name !== this.space).slice(0, MAX_LINKED_SPACES);
    const links = others.map((name) => html("a", { href: linkTo(name) }, name));
    fill(byId("other-spaces"), "Other spaces here:", links).hidden = !others.length;
    fill(byId("empty-space"), `“${this.space}”`);
    fill(byId("empty-demo"), `graphmem demo --store ${server}`);
    fill(
      byId("empty-observe"),
      `import graphmem\n\nmem = graphmem.open("${server}", space="${this.space}")\n`,
      'mem.observe(location="Kitchen", entities=["Mug"])',
    );
    showOnly(byId("empty"));
  }
}

addEventListener("unhandledrejection", (event) => {
  report(event.reason);
  // A failed call is no fault of the page, so it stays out of the console.
  if ("status" in event.reason) event.preventDefault();
});
addEventListener("submit", () => (byId("problem").hidden = true));
byId("change-key").addEventListener("click", () => (byId("key-form").hidden ? askForKey("") : location.reload()));
byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  setKey(byId("key").value.trim());
  location.reload();
});
byId("space-form").addEventListener("submit", (event) => {
  event.preventDefault();
  location.search = linkTo(byId("space").value.trim());
});

// The list is a convenience. Whatever is wrong, the first call on the space reports it.
const spaces = await listSpaces().catch(() => []);
const space = new URLSearchParams(location.search).get("space") || (spaces.includes("default") ? null : spaces[0]) || "default";
fill(byId("spaces"), spaces.map((name) => html("option", { value: name })));
byId("space").value = space;
byId("space").addEventListener("change", ({ target }) => spaces.includes(target.value) && target.form.requestSubmit());
document.title = `${space} · graphmem`;

const explorer = new Explorer(space, spaces);
repeat(() => explorer.update(), (took) => Math.min(MAX_IDLE_MS, Math.max(MIN_IDLE_MS, IDLE_FACTOR * took)));
repeat(() => explorer.survey(), (took) => Math.max(SURVEY_CHECK_MS, IDLE_FACTOR * took));
repeat(
  () => explorer.updateFrame(),
  () => FRAME_EVERY_MS,
  (failed) => fill(byId("live"), failed ? "offline" : "live").classList.toggle("lost", failed),
);
