// A panel is a part of the page that shows one answer of the server, and never an answer to something else.

import { Failure, spaceApi } from "./api.js";
import { html, keepingFocus } from "./dom.js";

// After a write a panel waits this many times as long as its last load took, to leave the server to others.
const IDLE_FACTOR = 8;
const [MIN_IDLE_MS, MAX_IDLE_MS] = [250, 30_000];
const RETRY_MS = 2_000;

export const panels = [];
const listeners = [];

/** `listener` is called whenever a panel may have changed. */
export const onPanels = (listener) => listeners.push(listener);

/** Brings every panel in line with the address and with the others. A panel may depend on older ones. */
export function updatePanels() {
  for (const panel of panels) panel.update();
  for (const listener of listeners) listener();
}

/** What stands in for a panel's content while it is on its way, or after it has failed. */
export const notice = (failure, pending = "Loading…") =>
  html("p", { class: failure ? "failure" : "quiet" }, failure?.message ?? pending);

/**
 * The options are `element` and these functions, of which the first three give values that JSON can compare:
 *   subject()  What it is about, or null for nothing. When that changes it is emptied at once, and loaded.
 *   detail()   When that changes it is loaded, and keeps its content meanwhile.
 *   look()     When that changes it is only shown again.
 *   load(api, shown)  Gives its data. `shown` is the present data, if only a write has outdated it.
 *   show(data), blank(failure)  Fill it and empty it.
 */
export class Panel {
  data = null;
  failure = null;
  #options;
  #subject = "null";
  #detail;
  #loadedDetail;
  #look;
  #call = null;
  #timer = null;
  #isOutdated = false;
  #restsUntil = 0;

  constructor(options) {
    this.#options = { detail: () => null, look: () => null, ...options };
    panels.push(this);
  }

  update() {
    const { subject, detail, look, element, show } = this.#options;
    const about = JSON.stringify(subject() ?? null);
    if (about !== this.#subject) {
      this.#subject = about;
      this.reset();
    }
    if (about === "null") return;
    const wanted = JSON.stringify(detail());
    if (wanted !== this.#detail) {
      this.#detail = wanted;
      this.#load();
    }
    const looks = this.data && JSON.stringify([look(), element.clientWidth]);
    if (!looks || looks === this.#look) return;
    this.#look = looks;
    keepingFocus(element, () => show(this.data));
  }

  /** Drops what it shows. The next `update` loads it anew. */
  reset() {
    this.#stop();
    this.data = this.failure = this.#detail = this.#look = null;
    this.#options.blank(null);
  }

  /** The space has been written to. */
  outdate() {
    if (this.#subject === "null") return;
    this.#isOutdated = true;
    this.#options.element.setAttribute("aria-busy", true);
    if (!this.#call) this.#timer ??= setTimeout(() => this.#load(), this.#restsUntil - performance.now());
  }

  /** Gives up a call that the server will not answer. */
  abandon() {
    if (this.#call) this.#fail(new Failure());
  }

  /** The server is back, so a call that was made while it was away is made again. */
  resume() {
    if (this.#call || this.failure) this.#load();
  }

  #stop() {
    this.#call?.abort();
    clearTimeout(this.#timer);
    this.#call = this.#timer = null;
    this.#isOutdated = false;
    this.#options.element.setAttribute("aria-busy", false);
  }

  async #load() {
    this.#stop();
    const [call, began] = [(this.#call = new AbortController()), performance.now()];
    this.#options.element.setAttribute("aria-busy", true);
    let data;
    try {
      data = await this.#options.load(
        spaceApi(call.signal),
        this.#detail === this.#loadedDetail ? this.data : null,
      );
    } catch (error) {
      if (call !== this.#call) return;
      if (error instanceof Failure) return this.#fail(error);
      this.#fail(new Failure(-1, "The page can't show this. The browser's console has the cause."));
      throw error;
    }
    if (call !== this.#call) return;
    const wasOutdated = this.#isOutdated;
    this.#stop();
    this.#restsUntil =
      performance.now() +
      Math.min(MAX_IDLE_MS, Math.max(MIN_IDLE_MS, IDLE_FACTOR * (performance.now() - began)));
    if (JSON.stringify(data) !== JSON.stringify(this.data)) [this.data, this.#look] = [data, null];
    [this.failure, this.#loadedDetail] = [null, this.#detail];
    if (wasOutdated) this.outdate();
    updatePanels();
  }

  #fail(failure) {
    this.#stop();
    this.failure = failure;
    // During an outage the last answer to the same request stays, and the page says that it is offline.
    if (!failure.mayPass || this.#detail !== this.#loadedDetail) this.data = this.#look = null;
    if (!this.data) this.#options.blank(failure);
    if (failure.mayPass) this.#timer = setTimeout(() => this.#load(), RETRY_MS);
    updatePanels();
  }
}
