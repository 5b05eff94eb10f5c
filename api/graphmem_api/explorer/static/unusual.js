// The oddities of the days in view, and the card of what happened around one, or around any moment.

import { address } from "./address.js";
import { DAY, HOUR, MINUTE, hourOf, midnight, momentOf, periodOf, timeOf } from "./clock.js";
import { byId, classes, fill, html, quiet, titled } from "./dom.js";
import { isOpenOddity, oddityEntry, oddityTag, oddityTime } from "./entries.js";
import { oldestFirst, stepRow, withNotes } from "./happenings.js";
import { more } from "./lists.js";
import { isReady, outline } from "./outline.js";
import { Panel, notice } from "./panel.js";
import { asQuery, isFollowing, period } from "./period.js";
import { lengthOf } from "./words.js";

// Each day is judged against the weeks before it, so a longer period has only its last days judged.
const MAX_DAYS = 31;
// As the server has it: a space that was written to so lately still misses its routines.
const LIVE = 7 * DAY;
const REJUDGE_MS = 5 * MINUTE;
const MAX_STEPS = 300;
const element = byId("unusual");

function judgedDays() {
  const { since, until } = period();
  const isLive = isFollowing() && Date.now() - outline.data.record?.last < LIVE;
  const end = midnight(Math.max(until - 1, isLive ? Date.now() : -Infinity), 1);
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

export async function loadMoment(api, time) {
  const [before, after, judged] = await Promise.all([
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
    oddity: judged?.items.find(isOpenOddity),
    before: await listed(before),
    after: await listed(after.steps),
    length: after.length,
  };
}

export function momentCard({ time, oddity, before, after, length }) {
  const isMissed = oddity?.kind === "missed";
  const list = (title, steps, options) =>
    titled(
      title,
      steps.length
        ? more(`${title} ${time}`, steps, stepRow({ linked: true }), options)
        : quiet("Nothing was observed."),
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
