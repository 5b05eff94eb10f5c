"""The local calendar: hours, days, weeks, months and years as windows of time."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.errors import InvalidInput
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, EARLIEST, HOUR, MINUTE
from graphmem.engine.text.clock import PARTS_OF_DAY
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.windows import Windows

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# The keys that come round again.
CYCLES = ("weekday", "hour", "part_of_day")
MAX_YEARS = 120
# Every zone's hours and days begin on a quarter of an hour.
_QUARTER = 15 * MINUTE
# How far from a time its period may begin or end.
_REACH = {"hour": 2 * HOUR, "day": 2 * DAY, "week": 8 * DAY, "month": 32 * DAY, "year": 367 * DAY}
# 1 January 1970 was a Thursday.
_FIRST_WEEKDAY = 3
# Making a day's window costs as much as so many pieces.
_DAY_COST = 10


class Calendar(NamedTuple):
    """Cells of time, each in one slot. A slot's label is when its period began, and its key in a cycle."""

    cells: Windows
    slots: Ints
    labels: list[tuple[int, Any]]


def calendar_of(
    past: Past, asked: Windows, extent: tuple[int, int], every: str | None, by: str | None
) -> Calendar:
    """Cuts the asked times at the borders of `every` and of the cycle `by`, for all periods near `extent`."""
    if every is None and by not in CYCLES:
        return Calendar(asked, np.zeros(len(asked.lows), np.int64), [(EARLIEST, None)])
    hourly = every == "hour" or by in ("hour", "part_of_day")
    starts, wall, periods = _cells_over(past, *extent, past.snapshot.zone, every or "day", hourly)
    rows, which = asked.pieces(starts[:-1], starts[1:])
    cells = Windows(
        np.maximum(starts[rows], asked.lows[which]), np.minimum(starts[rows + 1], asked.highs[which])
    )
    names, turns = _cycle(wall[rows], by)
    codes = (periods[rows] // _QUARTER if every else 0) * len(names) + turns
    _, firsts, slots = np.unique(codes, return_index=True, return_inverse=True)
    begun = periods[rows[firsts]].tolist() if every else [EARLIEST] * len(firsts)
    return Calendar(
        cells, slots, list(zip(begun, [names[turn] for turn in turns[firsts].tolist()], strict=True))
    )


def days_over(past: Past, first: int, last: int) -> Windows:
    """Returns a window for each local day, from some time before `first` to some time after `last`."""
    starts = _cells_over(past, first, last, past.snapshot.zone, "day", hourly=False)[0]
    return Windows(starts[:-1], starts[1:])


def recurring(
    past: Past, first: int, last: int, hours: tuple[time, time] | None, weekdays: tuple[int, ...]
) -> Windows:
    """Returns the given hours of the given weekdays.

    Equal hours are one moment, and others may pass midnight.
    """
    _check_years(first, last)
    snapshot, (start, end) = past.snapshot, hours or (time(), time())
    begun = snapshot.when(first).date() - timedelta(1)
    days = [begun + timedelta(n) for n in range((snapshot.when(last).date() - begun).days + 1)]
    past.spend(_DAY_COST * len(days))
    days = [day for day in days if not weekdays or day.weekday() in weekdays]

    def at(clock: time, later: bool) -> Ints:
        shifted: list[date] = [day + timedelta(later) for day in days]
        return np.array([snapshot.micros(datetime.combine(day, clock)) for day in shifted], np.int64)

    lows = at(start, later=False)
    return Windows.covering(lows, lows + 1 if hours and start == end else at(end, later=end <= start))


def _cells_over(
    past: Past, first: int, last: int, zone: tzinfo, every: str, hourly: bool
) -> tuple[Ints, Ints, Ints]:
    """Returns when each hour or day begins, its wall clock then, and when its period began.

    An hour that a change of clocks repeats is two cells.
    """
    _check_years(first, last)
    times = np.arange((first - _REACH[every]) // _QUARTER, (last + _REACH[every]) // _QUARTER + 1) * _QUARTER
    past.spend(len(times) // 4)
    wall = wall_clock(times, zone)
    begins = np.diff(np.maximum.accumulate(wall // DAY), prepend=0) != 0
    if hourly:
        begins = (np.diff(wall // HOUR, prepend=0) != 0) | (np.diff(wall, prepend=0) <= 0)
    begins[0] = True
    starts, wall = times[begins], wall[begins]
    days = np.maximum.accumulate(wall // DAY)
    if every in ("month", "year"):
        numbers = days.astype("datetime64[D]").astype(f"datetime64[{every[0].upper()}]").astype(np.int64)
    else:
        numbers = {"hour": starts, "day": days, "week": (days + _FIRST_WEEKDAY) // 7}[every]
    return starts, wall, starts[numbers.searchsorted(numbers)]


def _cycle(wall: Ints, by: str | None) -> tuple[list[Any], Ints]:
    """Returns the keys of a cycle, and the position among them of each time on the wall clock."""
    hours = wall % DAY // HOUR
    if by == "weekday":
        return list(WEEKDAYS), (wall // DAY + _FIRST_WEEKDAY) % 7
    if by == "part_of_day":
        parts = sorted(
            (start // 3_600, name) for name, (start, _) in PARTS_OF_DAY.items() if name != "daytime"
        )
        return [name for _, name in parts], (
            np.searchsorted([h for h, _ in parts], hours, "right") - 1
        ) % len(parts)
    return (list(range(24)), hours) if by == "hour" else ([None], np.zeros_like(hours))


def _check_years(first: int, last: int) -> None:
    if last - first > MAX_YEARS * 366 * DAY:
        raise InvalidInput(
            f"the period is longer than {MAX_YEARS} years; give since and until, "
            "or run `graphmem check` to find an observation with a mistyped year"
        )
