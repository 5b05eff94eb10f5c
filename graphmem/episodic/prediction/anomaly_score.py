"""Anomaly score: how unusual one day of a routine is, beside earlier days.

Evidence is in nats: roughly the log of how many such occasions pass before one like this. Each kind
has an offset that puts it on one scale with the others.
"""

from collections.abc import Iterator
from math import log
from typing import Literal, NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.times import SECOND
from graphmem.episodic.prediction.occurrences import Routine

BASELINE_DAYS, LEAST_DAYS = 56, 5

RARE_OFFSET, HOUR_OFFSET, SHORT_OFFSET, MISSED_OFFSET = 0.5, 1.5, -1.0, 2.0
# The first break in a routine of a week or more is worth an alert.
UNBROKEN_OFFSET = 3.3

# Something is rare on at most this share of days, and a routine on at least that.
RARE_SHARE, ROUTINE_SHARE = 0.1, 0.7

# Hours. An earlier occurrence makes its time of day likely, and times further off a little likelier.
NEAR, FAR, FAR_WEIGHT = 0.35, 2.0, 0.1
# What it adds that nothing else usually happens at that hour either.
QUIET_HOUR = 1.0

OUTING = 20 * 60 * SECOND

LEAST_DURATIONS = 5
# Durations compare as logs, blurred by this much. The floor, in seconds, keeps 1 s close to 3 s.
BLUR, FLOOR = 0.25, 3
LEAST_RATIO = 2
# Only what usually lasts this many seconds can be too short.
LONG = 600
# In a tail beyond all precedent, each factor of e adds this much.
BEYOND = 1.0

# Hours. A routine at a set time keeps within SLOT of it, and is missed if nothing comes within GRACE more.
SLOT, GRACE = 1.0, 1.0
SLOT_SHARE = 0.85

Kind = Literal["alarm", "time", "duration", "missed", "reading", "silent"]


class Anomaly(NamedTuple):
    """`time` is None for what didn't happen. `words` continue a sentence that starts with the label."""

    seq: int
    kind: Kind
    evidence: float
    hour: float
    time: int | None
    words: str
    # Of something that went on for too long: up to when it did.
    end: int | None = None
    # Anomalies that share one of these are one oddity.
    causes: tuple[str, ...] = ()
    # Of what didn't happen: only at its set time, and maybe at another.
    is_of_slot: bool = False


class Baseline(NamedTuple):
    """The earlier days that have observations, and how many of them have one in each hour of the day."""

    days: Ints
    busy: Ints


def anomalies(routine: Routine, day: int, until_hour: float, baseline: Baseline) -> Iterator[Anomaly]:
    """Of the part of `day` before `until_hour`."""
    earlier, today = routine.on(baseline.days[0], day - 1), routine.on(day, day)
    if len(today.times):
        yield from _odd_times(earlier, today, baseline)
        yield from odd_durations(earlier, today)
    if len(earlier.times) >= ROUTINE_SHARE * len(baseline.days):
        yield from _missed(earlier, routine.on(day - 1, day + 1), day, until_hour, baseline.days)


def _odd_times(earlier: Routine, today: Routine, baseline: Baseline) -> Iterator[Anomaly]:
    total, days = len(baseline.days), len(np.unique(earlier.days))
    rarity = log((total + 1) / (days + 0.5)) + RARE_OFFSET if days <= RARE_SHARE * total else 0
    # A burst is one occasion.
    past = earlier.hours[np.unique(earlier.days * 48 + earlier.hours // 0.5, return_index=True)[1]]
    for row in np.unique(today.hours // 0.25, return_index=True)[1].tolist():
        hour = today.hours.item(row)
        apart = _apart(past, hour)
        near = np.exp(-0.5 * (apart / NEAR) ** 2).sum() * 24 / (2.5 * NEAR)
        far = np.exp(-apart / FAR).sum() * 24 / (2 * FAR)
        quiet = QUIET_HOUR * (0.5 - baseline.busy[int(hour)] / total)
        evidence = log((len(past) + 1) / (near + FAR_WEIGHT * far + 0.5)) + HOUR_OFFSET + quiet
        if rarity:
            words = f"happened at {_clock(hour)}, and on only {days} of {total} earlier days"
            words = words if days else f"happened at {_clock(hour)}, and on none of {total} earlier days"
        else:
            then = len(np.unique(earlier.days[_apart(earlier.hours, hour) <= 0.5]))
            words = (
                f"happened at {_clock(hour)}, and within half an hour of that time"
                f" on {then or 'none'} of {total} earlier days"
            )
        time = today.times.item(row)
        # Things at one odd hour are one outing. What has never happened before is news in any company.
        outing = tuple(f"hour {(time + shift) // OUTING}" for shift in (-OUTING // 2, OUTING // 2) if days)
        yield Anomaly(today.seqs.item(row), "time", max(evidence, rarity), hour, time, words, None, outing)


def odd_durations(earlier: Routine, today: Routine) -> Iterator[Anomaly]:
    past = earlier.seconds[(earlier.seconds >= 0) & ~earlier.unfinished]
    if len(past) < LEAST_DURATIONS:
        return
    usual, logs = float(np.median(past)), np.log(past + FLOOR)
    for row in np.flatnonzero(today.seconds >= 0).tolist():
        seconds, unfinished = today.seconds.item(row), today.unfinished[row]
        if seconds + FLOOR >= LEAST_RATIO * (usual + FLOOR):
            evidence = _tail(log(seconds + FLOOR) - logs)
            rank = f"longer than {(seconds > past).sum()}"
        elif usual >= max(LONG, LEAST_RATIO * seconds) and not unfinished:
            evidence = _tail(logs - log(seconds + FLOOR)) + SHORT_OFFSET
            rank = f"shorter than {(seconds < past).sum()}"
        else:
            continue
        words = (
            f"{'has lasted' if unfinished else 'lasted'} {length(seconds)} where {length(usual)} is usual,"
            f" {rank} of {len(past)} earlier times"
        )
        time = today.times.item(row)
        end = time + round(seconds * SECOND) if seconds > usual else None
        yield Anomaly(today.seqs.item(row), "duration", evidence, today.hours.item(row), time, words, end)


def _tail(excess: Floats) -> float:
    """`excess` is by how much a value exceeds each earlier one."""
    as_far = (1 / (1 + np.exp(np.minimum(excess / BLUR, 50)))).sum()
    return log((len(excess) + 1) / (as_far + 0.2)) + BEYOND * max(float(excess.min()), 0)


def _missed(earlier: Routine, around: Routine, day: int, until_hour: float, days: Ints) -> Iterator[Anomaly]:
    active, firsts = np.unique(earlier.days, return_index=True)
    same_weekday = days[(day - days) % 7 == 0]
    if len(same_weekday) >= 2 and not np.isin(same_weekday, active).any():
        return
    total, hours = len(days), (around.days - day) * 24 + around.hours
    ends = hours + np.maximum(around.seconds, 0) / 3600
    reach = SLOT + GRACE
    slots = [
        (usual, kept)
        for usual, kept in _slots(earlier, total)
        if usual + reach <= until_hour and not ((hours <= usual + reach) & (ends >= usual - reach)).any()
    ]
    if not ((hours >= 0) & (hours < min(until_hour, 24))).any():
        due = earlier.hours[firsts] <= (24 if until_hour >= 24 else until_hour - GRACE)
        if (kept := int(due.sum())) >= ROUTINE_SHARE * total:
            when = "that day" if until_hour >= 24 else f"by {_clock(until_hour)}"
            words = f"did not happen {when}, though it did on {kept} of {total} earlier days"
            usual = float(np.sort(earlier.hours[firsts][due])[kept // 2])
            yield Anomaly(earlier.seq, "missed", _absence(kept, total, MISSED_OFFSET), usual, None, words)
            return
    for usual, kept in slots:
        words = f"did not happen around {_clock(usual)}, though it did on {kept} of {total} earlier days"
        yield Anomaly(earlier.seq, "missed", _absence(kept, total), usual, None, words, is_of_slot=True)


def _absence(kept: int, total: int, offset: float = 0) -> float:
    return log((total + 1) / (total - kept + 0.5)) + (UNBROKEN_OFFSET if kept == total else offset)


def _slots(earlier: Routine, total: int) -> Iterator[tuple[float, int]]:
    """The set times of day that the routine keeps, each with the number of days on which it did."""
    centres = np.arange(0, 24, 0.5)
    inside = _apart(earlier.hours, centres[:, None]) <= SLOT
    firsts = np.unique(earlier.days, return_index=True)[1]
    kept = np.logical_or.reduceat(inside, firsts, axis=1).sum(axis=1)
    while kept[best := kept.argmax()] >= SLOT_SHARE * total:
        offsets = (earlier.hours[inside[best]] - centres[best] + 12) % 24 - 12
        usual = float(centres[best] + np.median(offsets)) % 24
        yield usual, int(kept[best])
        kept[_apart(centres, usual) <= 2 * SLOT + GRACE] = 0


def _apart(hours: Floats, other: float | Floats) -> Floats:
    return abs((hours - other + 12) % 24 - 12)


def _clock(hour: float) -> str:
    return "{:02}:{:02}".format(*divmod(int(hour * 60 + 1e-6) % 1440, 60))


def length(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
