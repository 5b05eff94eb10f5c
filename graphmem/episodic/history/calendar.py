"""Local hours, days, weeks and months, as the times at which each begins."""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.errors import InvalidInput
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR, MINUTE

# Every zone's hours and days begin on a quarter of an hour.
QUARTER = 15 * MINUTE
MAX_YEARS = 120
# How long before a time its hour, day, week or month may have begun.
_LEAD = {"hour": HOUR, "day": 2 * DAY, "week": 8 * DAY, "month": 32 * DAY}
# 1 January 1970 was a Thursday.
_FIRST_WEEKDAY = 3


class Cells(NamedTuple):
    """Consecutive hours or days: when each begins, its wall clock then, and when its period began."""

    starts: Ints
    wall: Ints
    periods: Ints

    @property
    def hours(self) -> Ints:
        return self.wall % DAY // HOUR

    @property
    def weekdays(self) -> Ints:
        """Monday is 0."""
        return (self.wall // DAY + _FIRST_WEEKDAY) % 7


def cells_over(first: int, last: int, zone: tzinfo, every: str, *, hourly: bool) -> Cells:
    """They cover `first` to `last`. An hour that a change of clocks repeats is two cells."""
    if last - first > MAX_YEARS * 366 * DAY:
        raise InvalidInput(
            f"the period is longer than {MAX_YEARS} years; give since and until, "
            "or run `graphmem check` to find an observation with a mistyped year"
        )
    times = np.arange((first - _LEAD[every]) // QUARTER, last // QUARTER + 1) * QUARTER
    wall = wall_clock(times, zone)
    begins = np.diff(np.maximum.accumulate(wall // DAY), prepend=0) != 0
    if hourly or every == "hour":
        begins = (np.diff(wall // HOUR, prepend=0) != 0) | (np.diff(wall, prepend=0) <= 0)
    begins[0] = True
    starts, wall = times[begins], wall[begins]
    days = np.maximum.accumulate(wall // DAY)
    numbers = {
        "hour": starts,
        "day": days,
        "week": (days + _FIRST_WEEKDAY) // 7,
        "month": days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64),
    }[every]
    return Cells(starts, wall, starts[numbers.searchsorted(numbers)])
