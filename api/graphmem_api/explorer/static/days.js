// The chosen day: its oddities, and the timeline that ends with it.

import { latestOnly } from "./api.js";
import { MAX_ODDITIES, oddityCards } from "./cards.js";
import { DAY, isoDay, isoTime, midnight, wall } from "./clock.js";
import { byId, counted, fill, quiet } from "./dom.js";
import { drawTimeline } from "./timeline.js";

// More bars than this can't be told apart. A busier period is shown in parts, newest first.
const MAX_EPISODES = 400;

export class Days {
  frame = null;
  #view = null;
  #oddities = [];
  #latest = null;
  #until = null;
  #newestEpisodes = latestOnly();
  #newestOddities = latestOnly();

  constructor(api, stage) {
    Object.assign(this, { api, stage });
    byId("day").addEventListener("change", ({ target }) => target.value && this.#go(target.valueAsNumber + DAY));
    byId("span").addEventListener("change", () => this.#go(this.#day + DAY));
    byId("earlier").addEventListener("click", () => this.#go(this.#view.since));
    byId("later").addEventListener("click", () => this.#go(Math.min(this.#latest, 2 * this.#until - this.#view.since)));
  }

  get #day() {
    return midnight(this.#until - 1);
  }

  /** Follows the newest day, unless the viewer has gone to another. */
  async refresh() {
    const [newest] = await this.api.get("episodes", { order: "newest", limit: 1 });
    const times = [newest, this.frame].filter(Boolean).map((item) => wall(item.start_time));
    const following = this.#until === this.#latest;
    this.#latest = midnight(times.length ? Math.max(...times) : Date.now()) + DAY;
    await this.#show(following ? this.#latest : this.#until);
  }

  redraw() {
    if (!this.#view) return;
    const recalled = new Set(this.stage.results.map(({ id }) => id));
    const marks = { day: this.#day, frame: this.frame, oddities: this.#oddities, recalled, selected: this.stage.opened };
    drawTimeline(byId("timeline"), { ...this.#view, ...marks }, this.stage.open);
  }

  async #go(until) {
    await this.#show(until);
    await this.loadOddities();
  }

  #show(until) {
    if (midnight(until - 1) !== this.#day) {
      this.#oddities = [];
      this.#newestOddities(Promise.resolve());
      fill(byId("unusual"), quiet("Comparing with earlier days…"));
    }
    this.#until = until;
    if (byId("day").value !== isoDay(this.#day) && document.activeElement !== byId("day")) byId("day").value = isoDay(this.#day);
    return this.#loadEpisodes(until);
  }

  async #loadEpisodes(until) {
    const since = this.#day + DAY - DAY * byId("span").value;
    const query = { since: isoTime(since), until: isoTime(until), order: "newest", limit: MAX_EPISODES };
    const episodes = (await this.#newestEpisodes(this.api.get("episodes", query))).reverse();
    const cut = episodes.length === MAX_EPISODES;
    this.#view = { episodes, until, since: cut ? wall(episodes[0].start_time) : since };
    fill(byId("timeline-status"), cut ? `the last ${MAX_EPISODES} of this period` : counted(episodes.length, "episode"));
    byId("later").disabled = until >= this.#latest;
    this.redraw();
  }

  async loadOddities() {
    const day = this.#day;
    const answer = await this.#newestOddities(this.api.get("unusual", { since: isoTime(day), until: isoTime(day + DAY) }));
    this.#oddities = answer.items.slice(0, MAX_ODDITIES);
    fill(byId("unusual"), oddityCards(answer));
    this.redraw();
  }
}
