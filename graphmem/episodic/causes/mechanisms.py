"""Chooses, among the events that keep time with an effect, those that cause it.

A candidate is dropped if the clock explains it, or a cause that the two have in common.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE
from graphmem.core.times import SECOND
from graphmem.core.values import fold
from graphmem.episodic.causes.chances import Tally, best_tally
from graphmem.episodic.causes.chronicle import Chronicle
from graphmem.episodic.causes.clockwork import is_on_one_beat, scheduled_share
from graphmem.episodic.causes.delays import JITTER, LEAST_HITS, Peak, matches, peaks_in

# Of a rule's hits, this share must be off any schedule.
LEAST_UNSCHEDULED = 0.2
# So many hits without an earlier rival, and this share of all, show that a cause works by itself.
LEAST_OWN_HITS, LEAST_OWN_SHARE = 3, 0.15
# The log-likelihood ratio by which the nearer of two causes must keep better time than the earlier.
LEAST_ADVANTAGE = 4.0
# A reading sets off what follows it within this time.
REACTION = 5 * SECOND
_NOISE = SECOND // 1000
# What moves with the sun isn't on a schedule because of that, if it is the sun.
_SUN = frozenset({"sun", "sun.sun", "sunset", "sunrise", "dusk", "dawn"})


def mechanisms(chronicle: Chronicle) -> list[Tally]:
    """Returns the rules that hold, at most one for each cause and effect."""
    by_effect: defaultdict[int, dict[int, Peak]] = defaultdict(dict)
    for peak in peaks_in(chronicle):
        by_effect[peak.effect].setdefault(peak.cause, peak)
    return [
        found for _, peaks in sorted(by_effect.items()) for found in _causes(chronicle, [*peaks.values()])
    ]


def follows_readings(causes: Ints, effects: Ints, readings: Ints) -> bool:
    """True if a sensor's readings set off both events, as when one threshold starts a heater and a fan."""
    rows = readings.searchsorted(causes, side="right") - 1
    before = np.where(rows >= 0, readings[rows.clip(0)], 0) if len(readings) else np.zeros_like(causes)
    waits = causes - before
    is_close = (waits <= REACTION) & (abs(waits - np.median(waits)) <= JITTER / 2)
    # A sensor that reports all the time comes just before anything.
    if len(readings) < 2 or np.median(np.diff(readings)) < REACTION or _works_alone(~is_close):
        return False
    return not _keeps_better_time((effects - causes)[is_close], (effects - before)[is_close])


def _causes(chronicle: Chronicle, peaks: list[Peak]) -> Iterator[Tally]:
    """Yields one effect's rules. The nearest cause comes first, and the next must explain more."""
    explained = np.zeros(len(chronicle.times(peaks[0].effect)), np.bool_)
    rivals = {peak: _cause_times(chronicle, peak) for peak in peaks}
    for peak in sorted(peaks, key=lambda peak: (peak.low + peak.high, peak.cause)):
        found = best_tally(chronicle, peak)
        if found is None or _is_clockwork(chronicle, found):
            continue
        rows = found.effects[found.hits]
        is_new = ~explained[rows]
        if is_new.sum() < max(LEAST_HITS, LEAST_OWN_SHARE * len(rows)):
            continue
        # A sensor's earlier change is no rival of its later one.
        own = {peak.cause, *np.unique(chronicle.changes(peak.cause)[1]).tolist()}
        others = (each for other, each in rivals.items() if other.cause not in own)
        if not _has_common_cause(chronicle, found, others):
            explained[rows] = True
            yield found


def _cause_times(chronicle: Chronicle, peak: Peak) -> tuple[Ints, Mask]:
    """Returns for each occurrence of the effect the time of the peak's cause, and whether it had one."""
    rows, size = matches(chronicle, peak), len(chronicle.times(peak.effect))
    times, has = np.zeros(size, np.int64), np.zeros(size, np.bool_)
    times[rows[rows != NOWHERE]], has[rows[rows != NOWHERE]] = (
        chronicle.times(peak.cause)[rows != NOWHERE],
        True,
    )
    return times, has


def _has_common_cause(chronicle: Chronicle, found: Tally, rivals: Iterable[tuple[Ints, Mask]]) -> bool:
    """True if the cause hardly ever has its effect unless something earlier could have had it too.

    A rival needn't be a rule: a scene that works only after dark still joins its two lamps. It is no
    common cause if the effect keeps better time with this cause than with it, as along a chain. That
    proves nothing of an effect that follows at once, since so does the next action of a script.
    """
    rows, delays = found.effects[found.hits], found.delays(chronicle)
    effects, is_own = chronicle.times(found.rule.effect)[rows], np.ones(len(rows), np.bool_)
    for times, has in rivals:
        theirs = effects - times[rows]
        shared = has[rows] & (theirs >= delays)
        if np.median(delays) < JITTER or not _keeps_better_time(delays[shared], theirs[shared]):
            is_own &= ~shared
    return not _works_alone(is_own)


def _works_alone(is_own: Mask) -> bool:
    return bool(is_own.sum() >= max(LEAST_OWN_HITS, LEAST_OWN_SHARE * len(is_own)))


def _keeps_better_time(own: Ints, theirs: Ints) -> bool:
    """Compares two samples of delays by their mean deviations, which a rare slow reaction hardly moves."""
    if len(own) < LEAST_HITS:
        return False
    ours, others = (
        np.sort(abs(d - np.median(d)))[: len(d) - len(d) // 10].mean() + _NOISE for d in (own, theirs)
    )
    # In a long sample, a small ratio is more likely a flaw of the model than a finding.
    return bool(min(len(own), 50) * np.log(others / ours) >= LEAST_ADVANTAGE)


def _is_clockwork(chronicle: Chronicle, found: Tally) -> bool:
    rule = found.rule
    causes, effects = chronicle.times(rule.cause), chronicle.times(rule.effect)
    if is_on_one_beat(effects[found.effects[found.hits]], int(np.median(found.delays(chronicle)))):
        return True
    source = chronicle.subjects.get(rule.cause) or chronicle.events[rule.cause]
    may_drift = _SUN.isdisjoint((fold(source.label), source.guid))
    share = max(
        scheduled_share(every[rows[found.hits]], every, chronicle.zone, may_drift=may_drift)
        for every, rows in ((causes, found.causes), (effects, found.effects))
    )
    return 1 - share < LEAST_UNSCHEDULED or round((1 - share) * found.count) < LEAST_HITS
