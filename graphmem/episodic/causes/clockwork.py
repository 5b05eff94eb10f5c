"""Tells how much of a coincidence the clock explains. Two things on one schedule keep time too."""

from datetime import tzinfo
from itertools import combinations

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, MINUTE, SECOND

TOLERANCE = 2 * SECOND
# The most that sunrise or sunset moves in a day, short of the polar circles.
DAILY_DRIFT = 4 * MINUTE
# No schedule has this period, so it shows how often frequent events look scheduled by chance.
_NO_DAY = DAY + 37 * MINUTE + 11 * SECOND
# The usual periods of polling and of coarse stamps, in seconds, and how far off its beat a report may be.
_BEATS, _OFF_BEAT = (60, 30, 20, 15, 10, 5), SECOND // 6


def scheduled_share(times: Ints, every: Ints, zone: tzinfo, *, may_drift: bool) -> float:
    """Returns the share of `times` that the event's other occurrences foretell, beyond chance.

    They do so by the time of day, and with `may_drift` by an even pace or a time that moves as sunset does.
    """
    gaps = np.diff(every)
    is_even = np.concatenate([[False], abs(np.diff(gaps)) <= TOLERANCE / 2, [False]])[: len(every)]
    shares = [float(is_even[every.searchsorted(times)].mean()) if may_drift else 0.0]
    local = wall_clock(times, zone), np.sort(wall_clock(every, zone))
    for own, others in (local, (times, every)):
        real, by_chance = (_recurs(own, others, day, may_drift).mean() for day in (DAY, _NO_DAY))
        shares.append((real - by_chance) / (1 - by_chance) if by_chance < 1 else 0)
    return max(shares)


def is_on_one_beat(effects: Ints, delay: int) -> bool:
    """True if the effect is only ever reported on a beat, and the delay is a whole number of beats.

    Sensors that are polled together, or stamped to the minute, make a person look as punctual as a machine.
    """
    gaps = np.diff(effects)
    for beat in (seconds * SECOND for seconds in _BEATS):
        if (_off(gaps, beat) <= _OFF_BEAT).mean() >= 0.8:
            return bool(_off(np.array(delay), beat) <= _OFF_BEAT)
    return False


def _off(lengths: Ints, beat: int) -> Ints:
    return abs((lengths + beat // 2) % beat - beat // 2)


def _recurs(times: Ints, every: Ints, day: int, may_drift: bool) -> Mask:
    """Marks the times that have a twin some days away, or two that lie on one line with it."""
    drifts = {days: _nearest(every, times + days * day) / days for days in (-7, -2, -1, 1, 2, 7)}
    found = np.zeros(len(times), np.bool_)
    for days, drift in drifts.items():
        found |= abs(drift * days) <= TOLERANCE
    for one, other in combinations((drifts[days] for days in (-2, -1, 1, 2) if may_drift), 2):
        found |= (abs(one - other) <= 2 * TOLERANCE) & (abs(one) <= DAILY_DRIFT)
    return found


def _nearest(every: Ints, times: Ints) -> Ints:
    """Returns how long after each time the nearest occurrence is."""
    rows = every.searchsorted(times)
    earlier, later = (every[(rows + side).clip(0, len(every) - 1)] - times for side in (-1, 0))
    nearest: Ints = np.where(abs(earlier) < abs(later), earlier, later)
    return nearest
