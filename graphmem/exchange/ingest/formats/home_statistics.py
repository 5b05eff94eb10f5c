"""Converts Home Assistant's long-term statistics, one row for each sensor and hour, to readings.

They go to a stream of their own, and only for hours in which there are no states, so nothing counts twice.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from graphmem.core.times import HOUR, to_datetime
from graphmem.episodic.history.meters import IMPLAUSIBLE
from graphmem.exchange.ingest.formats.homeassistant import SUMMARY_STREAM, Converter, State, entry_of
from graphmem.exchange.ingest.source import Entry


class Hour(NamedTuple):
    """A level has the first three figures. A meter has its last reading, and its running total."""

    start: int
    mean: float | None
    low: float | None
    high: float | None
    reading: float | None
    total: float | None


def summaries(converter: Converter, sensor: State, hours: Sequence[Hour], are_first: bool) -> Iterator[Entry]:
    """`hours` are in order, and `are_first` says that there are none before them.

    `sensor` gives the names, and the unit that their figures are in.
    """
    guid, naming = converter.named(sensor, is_reading=True)
    is_meter = any(hour.total is not None for hour in hours)
    if not is_meter:
        naming["state_class"] = "measurement"
    may_fall, previous = naming.get("state_class") == "total", None
    for time, value in _meter_readings(hours, may_fall, are_first) if is_meter else _levels(hours):
        # As among states, a value holds until it changes.
        if value != previous:
            sighting = {"guid": guid, "state": "unavailable" if value is None else value}
            yield entry_of(0, to_datetime(time), SUMMARY_STREAM, sighting)._replace(naming=naming)
        previous = value


def _levels(hours: Sequence[Hour]) -> Iterator[tuple[int, float | None]]:
    """An hour's lowest and highest values hold for a microsecond each, and its mean for the rest."""
    end = None
    for hour in hours:
        if hour.mean is not None:
            if end is not None and end < hour.start:
                yield end, None
            figures = (hour.low, hour.high, hour.mean)
            yield from ((hour.start + at, value) for at, value in enumerate(figures) if value is not None)
            end = hour.start + HOUR


def _meter_readings(hours: Sequence[Hour], may_fall: bool, are_first: bool) -> Iterator[tuple[int, float]]:
    """A meter is read at each hour's end, and before a reset if its total shows that it had risen."""
    before: tuple[float, float] | None = None
    rows = _with_readings(hours)
    if are_first and rows:
        # The first total is what the first hour counted, unless an import has set it to the meter's reading.
        start, reading, total = rows[0]
        most = max((abs(later[2] - row[2]) for row, later in pairwise(rows)), default=0)
        if 0 < total <= min(reading, IMPLAUSIBLE * most):
            yield start, round(reading - total, 9)
    for start, reading, total in rows:
        if before and not may_fall:
            counted = total - before[1]
            if 0 <= reading < min(before[0], counted - 1e-6):
                yield start + HOUR // 2, round(before[0] + counted - reading, 9)
        yield start + HOUR - 1, reading
        before = reading, total


def _with_readings(hours: Sequence[Hour]) -> list[tuple[int, float, float]]:
    """Imported statistics may have only totals. Their readings follow from the next one that is known."""
    rows, offset = [], None
    for hour in reversed(hours):
        if hour.total is None:
            continue
        if hour.reading is not None:
            offset = hour.reading - hour.total
            rows.append((hour.start, hour.reading, hour.total))
        elif offset is not None:
            rows.append((hour.start, round(hour.total + offset, 9), hour.total))
    return rows[::-1]
