// Following the space. `watch` gives a sign of life every two seconds, and news at once. It tells nothing of
// readings, repeats or forgetting, so each sign is followed by a look at the space's `revision`.

import { Failure, request, route, send } from "./api.js";

const SILENCE_MS = 8_000;
const MAX_OPENING_MS = 64_000;
const RETRY_MS = 1_000;
const BETWEEN_LOOKS_MS = 200;
// An oddity can come about without a write. This is the least score that `unusual` lists by default.
const THRESHOLD = 0.55;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `on` has the functions written, rewritten, oddity, lost, back and changed. */
export class Live {
  revision = null;
  #on;
  #stream = null;
  #isOpen = false;
  #failures = { stream: null, look: null };
  #isLooking = false;
  #looksAgain = false;

  constructor(on) {
    this.#on = on;
    // A browser has six connections to a server, so tabs that are out of sight give theirs up.
    document.addEventListener("visibilitychange", () =>
      document.hidden ? this.#stream?.abort() : this.#look(),
    );
  }

  get failure() {
    return this.#failures.stream ?? this.#failures.look;
  }

  get isLive() {
    return this.#isOpen && Boolean(this.revision) && !this.failure;
  }

  async follow() {
    this.#look();
    for (let patience = SILENCE_MS; !this.failure?.isRefusal; await pause(RETRY_MS)) {
      if (document.hidden) continue;
      // Where the stream can't be had, as behind a proxy that holds it back, the page still catches up.
      if (this.failure) this.#look();
      const stream = (this.#stream = new AbortController());
      const failure = await this.#listen(stream, patience).catch((error) =>
        error instanceof Failure ? error : new Failure(),
      );
      const wasOpen = this.#isOpen;
      // A large space can take long to open, so each try that runs out of time gives the next one more.
      patience = stream.signal.aborted && !wasOpen ? Math.min(2 * patience, MAX_OPENING_MS) : SILENCE_MS;
      this.#isOpen = false;
      this.#report("stream", document.hidden ? null : failure);
      if (wasOpen && this.#failures.stream) this.#on.lost();
    }
  }

  /** Returns null if the server ends the stream, as it does when the space is erased. */
  async #listen(stream, patience) {
    let timer = setTimeout(() => stream.abort(), patience);
    try {
      const response = await send(route("watch", { threshold: THRESHOLD }), { signal: stream.signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let unfinished = ""; ;) {
        const { value, done } = await reader.read();
        this.#look();
        if (done) return null;
        clearTimeout(timer);
        timer = setTimeout(() => stream.abort(), SILENCE_MS);
        const lines = (unfinished + value).split("\n");
        unfinished = lines.pop();
        if (lines.includes("event: unusual")) this.#on.oddity();
        if (this.#isOpen) continue;
        this.#isOpen = true;
        if (this.#failures.stream) this.#on.back();
        this.#report("stream", null);
      }
    } finally {
      clearTimeout(timer);
    }
  }

  async #look() {
    this.#looksAgain = true;
    if (this.#isLooking) return;
    for (this.#isLooking = true; this.#looksAgain; await pause(BETWEEN_LOOKS_MS)) {
      this.#looksAgain = false;
      const answer = await request(route("revision"), { patience: SILENCE_MS }).catch((failure) => failure);
      if (!(answer instanceof Failure)) this.#compare(answer);
      this.#report("look", answer instanceof Failure ? answer : null);
    }
    this.#isLooking = false;
  }

  #compare(revision) {
    const known = this.revision;
    this.revision = revision;
    if (known?.rewritten !== revision.rewritten) this.#on.rewritten();
    else if (known.written !== revision.written) this.#on.written();
  }

  #report(part, failure) {
    this.#failures[part] = failure;
    this.#on.changed();
  }
}
