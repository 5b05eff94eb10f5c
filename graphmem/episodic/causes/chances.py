"""Counts how often a cause had the chance to bring its effect about, and how often it did."""

from dataclasses import dataclass, replace

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, EARLIEST, MINUTE
from graphmem.episodic.causes.chronicle import FLAGS, Chronicle
from graphmem.episodic.causes.delays import LEAST_HITS, Peak, matches
from graphmem.episodic.episodes.history_pages import HAS_CAUSE

LEAST_CONFIDENCE = 0.75
# A rule that is limited to some hours, or to the time since some day, was picked from many, so needs more.
LEAST_LIMITED_HITS, LEAST_LIMITED_CONFIDENCE = 10, 0.85
# A rule has ended once its latest chances have all failed, if those are so many and that is so unlikely.
LEAST_FAILURES, ENDED = 5, 1e-3


@dataclass(frozen=True)
class Rule(Peak):
    """A peak, and the conditions under which its cause counts."""

    # It is a timer, which any further change of the cause's entity, or repeat of the cause, calls off.
    restarts: bool = False
    since: int = EARLIEST
    # In microseconds of the local day. They may pass midnight.
    hours: tuple[int, int] | None = None

    def applies(self, chronicle: Chronicle) -> Mask:
        """Marks the occurrences of the cause that meet the conditions."""
        times = chronicle.times(self.cause)
        found: Mask = times >= self.since
        if self.hours:
            first, last = self.hours
            found &= (wall_clock(times, chronicle.zone) - first) % DAY < (last - first) % DAY
        if self.restarts:
            changes, _ = chronicle.changes(self.cause)
            found &= changes.searchsorted(times + self.low) <= changes.searchsorted(times, side="right")
        return found


@dataclass(frozen=True)
class Tally:
    """A rule's chances in order of time: the rows of the cause, and of the effect or NOWHERE."""

    rule: Rule
    causes: Ints
    effects: Ints

    @property
    def hits(self) -> Mask:
        return np.asarray(self.effects != NOWHERE)

    @property
    def count(self) -> int:
        return int(self.hits.sum())

    @property
    def confidence(self) -> float:
        return self.count / max(len(self.causes), 1)

    @property
    def holds(self) -> bool:
        """True if the effect has followed often enough, and hasn't stopped following."""
        is_limited = self.rule.hours is not None or self.rule.since != EARLIEST
        if self.count < (LEAST_LIMITED_HITS if is_limited else LEAST_HITS):
            return False
        failures = int(self.hits[::-1].argmax())
        rate = (self.count + 1) / (len(self.causes) - failures + 2)
        has_ended = failures >= LEAST_FAILURES and (1 - rate) ** failures < ENDED
        least = LEAST_LIMITED_CONFIDENCE if is_limited else LEAST_CONFIDENCE
        return self.confidence >= least and not has_ended

    def delays(self, chronicle: Chronicle) -> Ints:
        """Returns the delay of each hit."""
        effects = chronicle.times(self.rule.effect)[self.effects[self.hits]]
        return effects - chronicle.times(self.rule.cause)[self.causes[self.hits]]


def tally(chronicle: Chronicle, rule: Rule) -> Tally:
    """Counts a rule. It has no chance where the effect couldn't happen, or has a recorded cause."""
    effects = matches(chronicle, rule)
    is_hit = effects != NOWHERE
    is_chance = rule.applies(chronicle) & (is_hit | _could_happen(chronicle, rule))
    hits = np.flatnonzero(is_hit & is_chance)
    # Of two occurrences of the cause in one window, the first has had the effect.
    is_chance[hits[1:][np.diff(effects[hits]) == 0]] = False
    is_chance[hits[chronicle.cells[rule.effect][FLAGS, effects[hits]] & HAS_CAUSE > 0]] = False
    return Tally(rule, np.flatnonzero(is_chance), effects[is_chance])


def best_tally(chronicle: Chronicle, peak: Peak) -> Tally | None:
    """Returns the tally of the simplest rule that holds for a peak, or None."""
    plain = tally(chronicle, Rule(peak.cause, peak.effect, peak.low, peak.high))
    timer = tally(chronicle, replace(plain.rule, restarts=True))
    # Restarts count only if the effect all but fails after them.
    is_timer = 4 * (plain.count - timer.count) < len(plain.causes) - len(timer.causes)
    found = timer if is_timer else plain
    if found.holds or found.count < LEAST_LIMITED_HITS:
        return found if found.holds else None
    times = chronicle.times(peak.cause)[found.causes]
    gains = found.hits - 0.5
    since = times.item(int(gains[::-1].cumsum()[::-1].argmax()))
    hours = _best_hours(wall_clock(times, chronicle.zone) % DAY, found.hits)
    limited = (tally(chronicle, replace(found.rule, **each)) for each in ({"hours": hours}, {"since": since}))
    return max((each for each in limited if each.holds), key=lambda each: each.count, default=None)


def _could_happen(chronicle: Chronicle, rule: Rule) -> Mask:
    """Marks the occurrences of the cause at which the effect's entity was in the state that it leaves."""
    before, times = chronicle.events[rule.effect].before, chronicle.times(rule.cause)
    changes, events = chronicle.changes(rule.effect)
    if before is None or not len(events):
        return np.ones(len(times), np.bool_)
    leading_there = [seq for seq in np.unique(events).tolist() if chronicle.events[seq].after == before]
    was_there = np.append(chronicle.events[events.item(0)].before == before, np.isin(events, leading_there))
    found: Mask = was_there[changes.searchsorted(times + rule.low, side="right")]
    return found


def _best_hours(clock: Ints, hits: Mask) -> tuple[int, int]:
    """Returns the stretch of the day in which hits most outnumber misses, from its first hit to its last."""
    order = clock.argsort()
    clock, gains = clock[order], hits[order] - 0.5
    # Cut the circle where it is worst, which is outside the best stretch.
    sums = np.append(0, gains.cumsum())
    cut = int((np.maximum.accumulate(sums) - sums).argmax()) % len(gains)
    clock, sums = np.roll(clock, -cut), np.append(0, np.roll(gains, -cut).cumsum())
    beyond = int((sums - np.minimum.accumulate(sums)).argmax())
    first, last = clock.item(int(sums[:beyond].argmin())), clock.item(beyond - 1)
    return first // MINUTE * MINUTE, (last // MINUTE + 1) * MINUTE % DAY
