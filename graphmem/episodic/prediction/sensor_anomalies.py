"""What is odd in a sensor's reports: readings outside their usual range or trend, and silence.

A day is judged against the days before it, and evidence is on the scale of `anomaly_score`.
"""

from collections.abc import Callable, Iterator
from math import log
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.records import Entity
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR, LATEST, MINUTE, SECOND
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import COUNT_SHIFT, GAP, NO_STATE
from graphmem.episodic.episodes.tracks import Sightings
from graphmem.episodic.history.meters import counted
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.readings import METERS, meaning_of
from graphmem.episodic.prediction.anomaly_score import BASELINE_DAYS, LEAST_DAYS, Anomaly, length

# The usual range holds the highs and lows of all but this share of days.
EXTREME_DAYS = 0.1
# A reading is odd from this many widths of the range outside it, and as odd as can be from that many.
LEAST_EXCESS, MOST_EXCESS = 0.25, 8
# What has gone half as far on so many earlier days is one of the sensor's habits.
PRECEDENTS = 2
READING_OFFSET = 2.0
RATE_WIDTH = 0.2
# A silence lasts at least an hour, and so many times a usual day's longest pause.
SILENCE_FACTOR = 3
# A sensor that has reported on fewer than this share of days is used now and then.
STEADY_SHARE = 0.8
# A meter that is read all the time pauses no longer than this.
STEADY_PAUSE = 90 * MINUTE


class Period(NamedTuple):
    """`present` is up to when an absence of reports means something."""

    since: int
    until: int
    present: int


class _Series(NamedTuple):
    """`says` words a value, and the ends of its usual range. Only some series can be too low."""

    times: Ints
    values: Floats
    # What the values count as when they are a later day's history.
    precedents: Floats
    says: Callable[[float, float, float], str]
    signs: tuple[int, ...] = (1, -1)
    # The range counts as at least this share of its top, however steady the series is.
    least_width: float = 0


def sensor_anomalies(past: Past, sensor: Entity, period: Period) -> Iterator[Anomaly]:
    snapshot, seq, track = past.snapshot, sensor.seq, past.steps.entity(sensor.seq)
    first, end = period.since - (BASELINE_DAYS + 2) * DAY, min(period.until, period.present + 1)
    track = track.taking((track.untils >= first) & (track.times < end))
    if not len(track):
        return
    has_states = (track.states != NO_STATE).any()
    if past.was_removed(sensor, end):
        # It is no oddity, but it explains why the entity's last state never ends and its routines stop.
        went, track = track.times.item(-1), track.taking(slice(-1))
        yield Anomaly(seq, "silent", 0, 0, went, "was removed", LATEST)
        period = period._replace(present=went)
    if not has_states:
        return
    yield from _unavailable(snapshot, seq, track, period)
    times, values, *_ = past.steps.readings(seq, first, end)
    inside = (times >= first) & (times < end)
    times, values = times[inside], values[inside]
    if len(times) >= LEAST_DAYS:
        for series in _series(times, values, meaning_of(past, sensor).state_class):
            yield from _excursions(snapshot, seq, series, period)
        yield from _silences(snapshot, seq, times, times, 0, period)
    elif len(told := track.taking(track.states >= 0)):
        # A sensor that tells only of changes is quiet while nothing happens, which is a missed routine.
        counts = np.maximum(told.details >> COUNT_SHIFT, 1)
        if counts.sum() >= 3 * (np.count_nonzero(np.diff(told.states)) + 1):
            pace = int(((told.untils - told.times) // np.maximum(counts - 1, 1)).max())
            yield from _silences(snapshot, seq, told.times, np.maximum.accumulate(told.untils), pace, period)


def _series(times: Ints, values: Floats, state_class: str | None) -> list[_Series]:
    """A meter is always at a new high, so what is judged is how fast it rises."""
    if state_class not in METERS:
        return [_Series(times, values, values, "read {:.5g}, where {:.5g} to {:.5g} is usual".format)]
    total = counted(times, values).rises.cumsum() if state_class == "total_increasing" else values
    # A value that is told again, as after a restart, says nothing, unless the meter is read all the time.
    has_changed, rows = np.diff(total, prepend=np.nan) != 0, np.arange(len(times))
    breaks = (np.diff(times, prepend=times[0]) > STEADY_PAUSE).cumsum()
    is_steady = breaks == breaks[np.maximum.accumulate(rows * has_changed)]
    times, total = times[is_steady], total[is_steady]

    def rise(window: int) -> tuple[Ints, Floats, Floats]:
        """Returns the rise in the window before each reading: if it was even, and at most."""
        rows = slice(times.searchsorted(times[0] + window), None)
        before = total[(times.searchsorted(times - window, side="right") - 1).clip(0)]
        return times[rows], (total - np.interp(times - window, times, total))[rows], (total - before)[rows]

    # When it rose between two readings is not known, so each doubt counts against the oddity.
    hour, (day_times, even, most) = rise(HOUR), rise(DAY)
    in_a_day = "rose by {:.4g} in a day, where {:.4g} to {:.4g} is usual".format
    return [
        _Series(*hour, "rose by {0:.4g} in an hour, where at most {2:.4g} is usual".format, (1,), RATE_WIDTH),
        _Series(day_times, even, most, in_a_day, (1,), RATE_WIDTH),
        _Series(day_times, most, even, in_a_day, (-1,), RATE_WIDTH),
    ]


def _excursions(snapshot: Snapshot, seq: int, series: _Series, period: Period) -> Iterator[Anomaly]:
    times = series.times
    days = np.maximum.accumulate(wall_clock(times, snapshot.zone) // DAY)
    for day in np.unique(days[times >= period.since]).tolist():
        first, today, beyond = days.searchsorted([day - BASELINE_DAYS, day, day + 1]).tolist()
        starts = np.flatnonzero(np.diff(days[first:today], prepend=day))
        if len(starts) < LEAST_DAYS:
            continue
        own, values, past = times[first:beyond], series.values[first:beyond], today - first
        trend = _trend(own, series.precedents[first:beyond], starts, past)
        level, earlier = values - trend, series.precedents[first:today] - trend[:past]
        highs, lows = np.maximum.reduceat(earlier, starts), np.minimum.reduceat(earlier, starts)
        spare = int(EXTREME_DAYS * len(starts)) or 1
        low, high = float(np.sort(lows)[spare]), float(np.sort(highs)[-1 - spare])
        # A coarse sensor that hardly moves is given the width of a few of its steps.
        moves = abs(np.diff(values[:past]))
        least = 3 * moves[moves > 0].min() if moves.any() else 0
        width = max(high - low, min(least, abs(high) / 10) if high else least) or abs(high) / 10 or 1
        width = max(width, series.least_width * abs(high))
        asked = max(past, int(own.searchsorted(period.since)))
        for sign in series.signs:
            bound, extremes = (high, highs) if sign > 0 else (low, lows)
            excess = sign * (level - bound) / width
            peak = asked + int(excess[asked:].argmax())
            if excess[peak] < LEAST_EXCESS:
                continue
            usual = np.flatnonzero(excess < LEAST_EXCESS)
            began = int(usual[usual < peak].max(initial=-1)) + 1
            ended = int(usual[usual > peak].min(initial=len(own)))
            before = extremes[np.append(starts[1:], past) <= began]
            if (alike := int((sign * (before - bound) / width >= excess[peak] / 2).sum())) >= PRECEDENTS:
                continue
            evidence = log((len(starts) + 1) / (alike + 0.5)) + 2 * log(min(excess[peak], MOST_EXCESS))
            # One stray value between usual ones is more often a glitch.
            evidence = (evidence + READING_OFFSET) / (2 if ended - began == 1 and ended < len(own) else 1)
            words = series.says(values[peak], *(np.array([low, high]) + trend[peak]))
            causes = tuple(f"reading {seq} {d}" for d in range(max(days[first + began], day - 1), day + 1))
            yield Anomaly(
                seq, "reading", evidence, 0, own.item(began), words, own.item(ended - 1) + 1, causes
            )


def _trend(times: Ints, values: Floats, starts: Ints, past: int) -> Floats:
    """A straight line through the earlier days, if it explains most of their spread, and else zeros."""
    sizes, days = np.diff(starts, append=past), (times - times[past - 1]) / DAY
    x, y = (np.add.reduceat(column[:past], starts) / sizes for column in (days, values))
    half = len(x) // 2
    line: Floats = np.median((y[half:] - y[:-half]) / (x[half:] - x[:-half])) * days
    return line if 2 * np.ptp((values - line)[:past]) < np.ptp(values[:past]) else np.zeros(len(times))


def _silences(
    snapshot: Snapshot, seq: int, times: Ints, untils: Ints, pace: int, period: Period
) -> Iterator[Anomaly]:
    """Each report was repeated up to its `untils`, at least as often as `pace`."""
    end = min(period.until, period.present)
    ends = np.append(times[1:], end)
    pauses, days = ends - untils, untils // DAY
    usual_pause = np.median(pauses)
    for row in np.flatnonzero((pauses >= max(HOUR, SILENCE_FACTOR * usual_pause)) & (ends > period.since)):
        first = days.searchsorted(days[row] - BASELINE_DAYS)
        starts = np.flatnonzero(np.diff(days[first:row], prepend=days[row] + 1))
        if len(starts) < max(LEAST_DAYS, STEADY_SHARE * (days[row] - days[first])):
            continue
        longest = np.maximum.reduceat(pauses[first:row], starts)
        usual = max(float(np.quantile(longest, 1 - EXTREME_DAYS, method="lower")), pace, SECOND)
        alike = int((2 * longest >= pauses[row]).sum())
        if pauses[row] >= SILENCE_FACTOR * usual and alike < PRECEDENTS:
            evidence = log((len(starts) + 1) / (alike + 0.5)) + 1.5 * log(min(pauses[row] / usual, 20))
            verb = "has been" if row == len(times) - 1 else "was"
            habit = f"though it usually reports at least every {length(usual / SECOND)}"
            yield _silence(snapshot, seq, untils.item(row), ends.item(row), evidence, f"{verb} silent", habit)


def _unavailable(snapshot: Snapshot, seq: int, track: Sightings, period: Period) -> Iterator[Anomaly]:
    """The sensor itself said "unavailable" or "unknown"."""
    edges = np.flatnonzero(np.diff(track.states == GAP, prepend=False, append=False))
    times = np.append(track.times, min(period.until, period.present))
    starts, ends = times[edges[::2]], times[edges[1::2]]
    for run in np.flatnonzero((ends - starts >= HOUR) & (ends > period.since)).tolist():
        start, end = starts.item(run), ends.item(run)
        days = min((start - times.item(0)) // DAY, BASELINE_DAYS)
        alike = int((2 * (ends - starts)[:run] >= end - start).sum())
        if days >= LEAST_DAYS and alike < PRECEDENTS:
            evidence = log((days + 1) / (alike + 0.5)) + 1.5 * log(min((end - start) / HOUR, 20))
            verb = "has been" if edges[2 * run + 1] == len(track) else "was"
            habit = f"as on {alike or 'none'} of {days} earlier days"
            yield _silence(snapshot, seq, start, end, evidence, f"{verb} unavailable", habit)


def _silence(
    snapshot: Snapshot, seq: int, start: int, end: int, evidence: float, state: str, habit: str
) -> Anomaly:
    """Sensors that stop at about the same time have lost their hub or their power."""
    words = f"{state} for {length((end - start) / SECOND)} from {snapshot.when(start):%H:%M}, {habit}"
    causes = tuple(f"silent {(start + shift) // HOUR}" for shift in (-HOUR // 2, HOUR // 2))
    return Anomaly(seq, "silent", evidence, 0, start, words, end, causes)
