// The oddities of the days in view, and the card of what happened around one, or around any moment.

import { address } from "./address.js";
import { HOUR, MINUTE, hourOf, iso, midnight, momentOf, periodOf, timeOf } from "./clock.js";
import { byId, classes, fill, html, quiet, titled } from "./dom.js";
import { evidenceEntry, isOpenOddity, lastOddity, oddityEntry, oddityTag, oddityTime } from "./entries.js";
import { oldestFirst, stepRow, withNotes } from "./happenings.js";
import { more } from "./lists.js";
import { isLive, isReady } from "./outline.js";
import { Panel, notice } from "./panel.js";
import { asQuery, isFollowing, period } from "./period.js";
import { lengthOf } from "./words.js";

// Each day is judged against the weeks before it, so a longer period has only its last days judged.
const MAX_DAYS = 31;

const REJUDGE_MS = 5 * MINUTE;
const MAX_STEPS = 300;
const element = byId("unusual");

function judgedDays() {
  const { since, until } = period();
  const end = midnight(Math.max(until - 1, isFollowing() && isLive() ? Date.now() : -Infinity), 1);
  return { since: Math.max(midnight(since), midnight(end, -MAX_DAYS)), until: end };
}

export const judgesAll = () => judgedDays().since <= period().since;

export const unusual = new Panel({
  element,
  subject: () => (isReady() ? judgedDays() : null),
  look: () => [address.odd, address.at],
  load: (api) => api.get("unusual", asQuery(judgedDays())),
  show({ items, warning }) {
    const days = periodOf(judgedDays());
    const nothing = warning?.startsWith("too little history")
      ? "Too few days are known yet to say what is usual."
      : warning && `There is ${warning}.`;
    fill(
      element,
      html("p", { class: "quiet days" }, judgesAll() ? days : `The last ${MAX_DAYS} days only: ${days}`),
      items.length
        ? more(`oddities ${days}`, items, oddityEntry, { first: 4 })
        : html("p", {}, nothing ?? "Nothing stood out."),
    );
  },
  blank: (failure) => fill(element, notice(failure, "Comparing with earlier days…")),
});

// `watch` tells of an oddity once, but one that lasts goes on growing.
setInterval(() => document.hidden || unusual.outdate(), REJUDGE_MS);

/** The timeline is newest first, so in a busy hour a shorter stretch has to be asked for. */
async function stepsAfter(api, time) {
  for (let length = HOUR; ; length /= 10) {
    const steps = await api.get("timeline", {
      ...asQuery({ since: time, until: time + length }),
      limit: MAX_STEPS,
    });
    if (steps.length < MAX_STEPS || length < 100) return { steps, length };
  }
}

/** The events and the states of use that had begun before `time`, and lasted through it. */
async function goingOn(api, time) {
  const queries = [{ want: "event" }, { want: "entity", state: "in use" }];
  const answers = await Promise.all(
    queries.map((query) => api.post("ask", { query: { ...query, at: iso(time) } })),
  );
  return answers.flatMap(({ evidence }) => evidence).filter(({ start }) => timeOf(start) < time);
}

export async function loadMoment(api, time) {
  const [lasting, before, after, judged] = await Promise.all([
    goingOn(api, time),
    api.get("timeline", { ...asQuery({ since: time - HOUR, until: time }), limit: MAX_STEPS }),
    stepsAfter(api, time),
    address.odd && api.get("unusual", asQuery({ since: midnight(time), until: midnight(time, 1) })),
  ]);
  const listed = (steps) =>
    withNotes(
      api,
      oldestFirst(
        steps.filter((step) => !step.pose || step.entities.length || step.events.length || step.note_id),
      ),
    );
  return {
    time,
    oddity: [lastOddity, ...(judged?.items ?? [])].find((each) => each && isOpenOddity(each)),
    lasting,
    before: await listed(before),
    after: await listed(after.steps),
    length: after.length,
  };
}

export function momentCard({ time, oddity, lasting, before, after, length }) {
  const isMissed = oddity?.kind === "missed";
  const list = (title, steps, options) =>
    titled(
      title,
      steps.length
        ? more(`${title} ${time}`, steps, stepRow({ linked: true }), options)
        : quiet(lasting.length ? "Nothing else was observed." : "Nothing was observed."),
    );
  const marked = after.map((step) => ({ ...step, isMarked: !isMissed && timeOf(step.time) === time }));
  return [
    oddity
      ? [
          html("p", { class: "lead" }, oddityTag(oddity), oddity.label),
          quiet(oddityTime(oddity)),
          html("p", { class: classes("reason alarm", isMissed && "missed") }, oddity.reason),
        ]
      : [
          html("p", { class: "lead" }, momentOf(time)),
          address.odd && quiet("Judged by that day alone, this is not unusual."),
        ],
    lasting.length > 0 &&
      titled("Still going on", more(`lasting ${time}`, lasting, evidenceEntry, { first: 4 })),
    list("The hour before", before, { first: 4, fromEnd: true }),
    isMissed &&
      html(
        "div",
        { class: "step missed" },
        html("time", {}, hourOf(time)),
        html("p", {}, `${oddity.label}: expected, but not observed`),
      ),
    list(`The ${length === HOUR ? "hour" : lengthOf(length / 1_000)} from then`, marked, { first: 8 }),
  ];
}
