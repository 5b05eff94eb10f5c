"""The local time of day, for many times at once."""

from datetime import UTC, timedelta, tzinfo
from functools import lru_cache

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.times import DAY, to_datetime


def offset(time: int, zone: tzinfo) -> int:
    """What to add to `time` to get the wall clock's reading."""
    return (to_datetime(time, zone).utcoffset() or timedelta()) // timedelta(microseconds=1)


def wall_clock(times: Ints, zone: tzinfo) -> Ints:
    """The wall clock's readings, so that `// DAY` is the local day and `% DAY` the time of day."""
    if zone is UTC or not len(times):
        return times
    days, which = np.unique(times // DAY, return_inverse=True)
    first, last = np.array([_offsets_of(day, zone) for day in days.tolist()]).T
    offsets: Ints = first[which]
    for row in np.flatnonzero((first != last)[which]).tolist():
        offsets[row] = offset(times.item(row), zone)
    return times + offsets


def same_hour(times: Ints, time: int, zone: tzinfo, sharpness: float) -> Floats:
    """1 for those of `times` at the time of day of `time`, falling to about 0 for those far from it.

    It is a von Mises kernel. A sharpness of 4 gives a half at 2.3 hours, and 16 at 1.1 hours.
    """
    apart = (wall_clock(times, zone) - time - offset(time, zone)) % DAY
    kernel: Floats = np.exp(sharpness * (np.cos(apart * (2 * np.pi / DAY)) - 1))
    return kernel


@lru_cache(maxsize=8192)
def _offsets_of(day: int, zone: tzinfo) -> tuple[int, int]:
    return offset(day * DAY, zone), offset((day + 1) * DAY - 1, zone)
