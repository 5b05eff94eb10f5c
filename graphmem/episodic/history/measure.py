"""`measure`: runs the history plan for its filters, and gives each group as a row."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.times import EARLIEST, LATEST, SECOND
from graphmem.engine.transactions.access import Space
from graphmem.episodic.history.calendar import Calendar, calendar_of
from graphmem.episodic.history.grouping import Groups, covered, grouped, known_times, summed_up
from graphmem.episodic.history.limits import check_size
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.plan import matching
from graphmem.episodic.history.readings import Readings
from graphmem.episodic.history.schema import MEASURE, Measure, Measurement
from graphmem.episodic.history.span_table import END, START, Spans
from graphmem.episodic.history.spans import match_of, matched_readings
from graphmem.episodic.history.windows import Windows

# Rows in which nothing began cost their caller nothing to bring about, as one report dated 1970 does.
MAX_IDLE_ROWS = 100_000
_REMEDY = "choose a longer `every`, or a shorter period"


def measure(space: Space, request: Measure) -> list[Measurement]:
    with space.reading() as snapshot:
        past, by = Past(snapshot, request.now, request.stream), request.by
        match = match_of(past, request, by)
        found, sensors = matching(past, match), list(_keyed(past, matched_readings(past, match), by))
        known = [(key, known_times(past, readings)) for key, readings in sensors]
        calendar = _calendar(past, request, found, [times for _, times in known])
        parts = [grouped(past, found, calendar, by, merge=request.merge, ongoing=request.ongoing)]
        parts += [summed_up(past, sensors, calendar)] if sensors else []
        _check_size(parts)
        coverage = _Coverage(past, calendar, found, known, by)
        units = {key: readings.meaning.unit for key, readings in sensors}
        rows = [row for part in parts for row in _rows(past, calendar, part, coverage, units)]
        if request.every or by:
            rows = [row for row in rows if row["count"] or row["seconds"]]
        elif not rows:
            empty = {
                "slot": 0,
                "start": None,
                "key": None,
                "count": 0,
                "seconds": 0.0,
                "unit": units.get(None),
            }
            rows = [empty | {"coverage": coverage.of(None)[0]}]
        rows.sort(key=lambda row: (row["slot"], -row["seconds"], -row["count"]))
        return MEASURE.adapter.validate_python(rows)


def _keyed(past: Past, sensors: list[Readings], by: str | None) -> Iterator[tuple[Any, Readings]]:
    for readings in sensors:
        if by == "location":
            for place in np.unique(readings.places).tolist():
                yield past.place_name(place), readings.taking(readings.places == place)
        else:
            yield readings.meaning.label if by == "entity" else None, readings


def _calendar(past: Past, request: Measure, found: Spans, known: list[Windows]) -> Calendar:
    """Returns the cells of the period. Where it is open, it runs to the edge of the record or of a cell."""
    since, until = past.snapshot.period(request.since, request.until)
    if not request.every:
        first, last = past.record.extent
        last = max([last, *(times.extent[1] for times in known)])
        since, until = first if since == EARLIEST else since, last if until == LATEST else until
    asked = Windows.of(since, min(until, past.now + 1))
    extents = [times.extent for times in known if not times.is_empty]
    extents += [(found[START].item(0), int(found[END].max()))] if len(found) else []
    first, last = (min(low for low, _ in extents), max(high for _, high in extents)) if extents else (0, 0)
    first = min(max(first, since), last)
    return calendar_of(past, asked, (first, max(min(last, until), first)), request.every, request.by)


class _Coverage:
    """For each key, the share of each slot that the record of its sensors or spans covers."""

    def __init__(
        self, past: Past, calendar: Calendar, found: Spans, sensors: list[tuple[Any, Windows]], by: str | None
    ) -> None:
        self._past, self._calendar, self._known = past, calendar, dict[Any, list[Windows]]()
        lengths = calendar.cells.highs - calendar.cells.lows
        self._lengths = np.maximum(np.bincount(calendar.slots, lengths, len(calendar.labels)), 1)
        self._shares: dict[Any, list[float]] = {}
        for key, times in sensors:
            self._known.setdefault(key, []).append(times)
        for source in found.sources:
            key = past.snapshot.label(source.entity) if by == "entity" else None
            times = past.record if source.known is None else source.known.intersection(past.record)
            self._known.setdefault(key, []).append(times)

    def of(self, key: Any) -> list[float]:
        key = key if key in self._known else None
        if key not in self._shares:
            self._past.spend(len(self._calendar.slots))
            known = Windows.union(*self._known.get(key, [self._past.record]))
            self._shares[key] = (covered(known, self._calendar) / self._lengths).round(6).tolist()
        return self._shares[key]


def _rows(
    past: Past, calendar: Calendar, groups: Groups, coverage: _Coverage, units: dict[Any, str | None]
) -> Iterator[dict[str, Any]]:
    columns = {
        name: [each if isfinite(each) else None for each in column.tolist()]
        for name, column in groups.columns.items()
    }
    for slot, key, *figures in zip(groups.slots.tolist(), groups.keys, *columns.values(), strict=True):
        row, (start, turn) = dict(zip(columns, figures, strict=True)), calendar.labels[slot]
        yield row | {
            "slot": slot,
            "start": None if start == EARLIEST else past.snapshot.when(start),
            "key": key if turn is None else turn,
            "seconds": row["micros"] / SECOND,
            "unit": units.get(key) if "mean" in row else None,
            "coverage": coverage.of(key)[slot],
        }


def _check_size(parts: list[Groups]) -> None:
    check_size(sum(len(part.keys) for part in parts), "rows", _REMEDY)
    if sum(int((part.columns["count"] == 0).sum()) for part in parts if part.keys) > MAX_IDLE_ROWS:
        raise InvalidInput(
            f"the answer would have more than {MAX_IDLE_ROWS:,} rows in which nothing began; {_REMEDY}",
            limit="answer_rows",
            maximum=MAX_IDLE_ROWS,
        )
