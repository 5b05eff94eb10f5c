// The period in view, which the timeline, the map, Unusual and a sensor's plot all share.

import { NOTHING_OPEN, address, go } from "./address.js";
import { DAY, HOUR, MINUTE, SECOND, fromWall, iso, midnight, timeOf, timeText, wall } from "./clock.js";
import { outline, snug } from "./outline.js";

export const [SHORTEST, LONGEST] = [MINUTE, 366 * DAY];
const [EARLIEST, LATEST] = ["0002-01-01", "9998-01-01"].map(Date.parse);

const isPossible = ({ since, until }) => EARLIEST < since && since < until && until < LATEST;

function chosenPeriod() {
  const [since, until] = [timeOf(address.since), timeOf(address.until)];
  // A year with a change of the clocks in it can be an hour longer.
  return isPossible({ since, until }) ? { since: Math.max(since, until - LONGEST - HOUR), until } : null;
}

/** Without a period in the address, the page follows the latest observations. */
export const isFollowing = () => !chosenPeriod();
export const period = () => chosenPeriod() ?? outline.data.latest;
export const asQuery = ({ since, until }) => ({ since: iso(since), until: iso(until) });
const asAddress = ({ since, until }) => ({ since: timeText(since), until: timeText(until) });

export function showPeriod(wanted, options) {
  if (!wanted) go({ since: null, until: null, back: null });
  else if (isPossible(wanted)) go({ ...asAddress(wanted), back: null }, options);
}

/** Opens what happened around a time, and brings the timeline there. `odd` is the node of an oddity. */
export function openMoment(time, { odd = null, end = time } = {}) {
  const { since, until } = period();
  const margin = Math.min(HOUR, (until - since) / 2);
  const back = address.back ?? (isFollowing() ? "latest" : `${address.since}~${address.until}`);
  const near = asAddress(snug(time - margin, end + margin - 1));
  go({ ...NOTHING_OPEN, at: timeText(time), odd, back, ...near });
}

/** Closes the card, and returns to the period that opening a moment had left. */
export function closeCard() {
  const [since = null, until = null] = address.back?.includes("~") ? address.back.split("~") : [];
  go({ ...NOTHING_OPEN, ...(address.back && { since, until, back: null }) });
}

/** The period before or after this one. Whole days stay whole when the clocks change. */
export function shifted({ since, until }, direction) {
  if (since !== midnight(since) || until !== midnight(until))
    return { since: since + direction * (until - since), until: until + direction * (until - since) };
  const step = direction * (wall(until) - wall(since));
  return { since: fromWall(wall(since) + step), until: fromWall(wall(until) + step) };
}

/** A period of this length that holds `time`: in its middle, unless that would reach past the record's end. */
export function around(time, length) {
  const last = Math.max(time, outline.data.record?.last ?? time);
  if (length >= DAY) {
    const days = Math.round(length / DAY);
    const until = Math.min(midnight(time, Math.ceil(days / 2)), midnight(last, 1));
    return { since: midnight(until, -days), until };
  }
  const grain =
    length > 3 * HOUR ? HOUR : length >= HOUR ? 5 * MINUTE : length > 5 * MINUTE ? MINUTE : 10 * SECOND;
  const until = (Math.floor(Math.min(time + length / 2, last) / grain) + 1) * grain;
  return { since: until - length, until };
}
