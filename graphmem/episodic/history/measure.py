"""`measure`: intervals cut at the borders of local periods, and added up by period and key."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.records import NOWHERE
from graphmem.core.times import EARLIEST, LATEST, SECOND
from graphmem.engine.transactions.access import Space
from graphmem.episodic.history.calendar import Cells, cells_over
from graphmem.episodic.history.intervals import Intervals, Selection
from graphmem.episodic.history.limits import check_size
from graphmem.episodic.history.schema import MEASURE, Every, Grouping, Measure, Measurement
from graphmem.episodic.history.spans import chosen_intervals, selection_of

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ROWS_BETWEEN_SUMS = 200_000
# Many parts may make one row, as when years are measured by the hour of the day.
_PIECES_PER_ROW = 10
_REMEDY = "choose a longer `every`, or a shorter period"
_ONE_CELL = Cells(*np.array([[EARLIEST], [0], [EARLIEST]]))


class Totals(NamedTuple):
    """Sums and extremes that can be added up again.

    The floats are of readings, and NaN where there is none.
    """

    periods: Ints
    keys: Ints
    counts: Ints
    micros: Ints
    # The time that readings held, and their integral over it.
    held: Ints
    integrals: Floats
    increases: Floats
    lowest: Floats
    highest: Floats
    first_times: Ints
    firsts: Floats
    last_times: Ints
    lasts: Floats


def measure(space: Space, request: Measure) -> list[Measurement]:
    with space.reading() as snapshot:
        selection = selection_of(snapshot, request)
        return measured(
            selection, chosen_intervals(selection, request, request.by), request.every, request.by
        )


def measured(
    selection: Selection, chosen: Iterable[Intervals], every: Every | None, by: Grouping | None
) -> list[Measurement]:
    """One row for each period and key that something fell in, or a single row without `every` and `by`."""
    keys: dict[str | int | None, int] = {}
    parts, rows, cells = list[Totals](), 0, _Calendar(selection, every, by)
    for found in chosen:
        for spans in _by_entity(selection, found) if by == "entity" else [found]:
            parts.append(_added_up(_pieces(selection, spans, cells.over(spans), by, keys)))
            rows += len(parts[-1].periods)
        if len(parts) > 1 and rows > _ROWS_BETWEEN_SUMS:
            parts = [_added_up(Totals(*map(np.concatenate, zip(*parts, strict=True))))]
            rows = 0
        check_size(len(parts[0].periods) if parts else 0, "rows", _REMEDY)
    if not parts:
        return [] if every or by else [Measurement(start=None, key=None, count=0, seconds=0.0)]
    totals = (
        parts[0] if len(parts) == 1 else _added_up(Totals(*map(np.concatenate, zip(*parts, strict=True))))
    )
    check_size(len(totals.periods), "rows", _REMEDY)
    return _results(selection, totals, list(keys), every, by)


class _Calendar:
    """The cells of a request, which are worked out again only when spans lie outside them."""

    def __init__(self, selection: Selection, every: Every | None, by: Grouping | None) -> None:
        self._selection, self._every, self._by = selection, every, by
        self._cells, self._first, self._last = _ONE_CELL, LATEST, EARLIEST

    def over(self, spans: Intervals) -> Cells:
        if self._every is None and self._by not in ("weekday", "hour"):
            return _ONE_CELL
        starts, ends = _clipped(self._selection, spans)
        first, last = min(int(starts.min()), self._first), max(int(ends.max()), self._last)
        if (first, last) != (self._first, self._last):
            cells = cells_over(
                first, last, self._selection.snapshot.zone, self._every or "day", hourly=self._by == "hour"
            )
            self._cells = (
                cells if self._every else cells._replace(periods=np.full_like(cells.periods, EARLIEST))
            )
            self._first, self._last = first, last
        return self._cells


def _clipped(selection: Selection, spans: Intervals) -> tuple[Ints, Ints]:
    starts = np.maximum(spans.starts, selection.since)
    ends = np.minimum(np.where(spans.ends == LATEST, selection.horizon, spans.ends), selection.until)
    return starts, np.maximum(ends, starts)


def _by_entity(selection: Selection, spans: Intervals) -> Iterator[Intervals]:
    """An event of the caller's counts for each entity that was observed with it."""
    if spans.entity != NOWHERE or spans.steps is None:
        yield spans
        return
    rows: dict[int, list[int]] = {}
    for row, step in enumerate(selection.history.steps(spans.steps)):
        for entity in [seen.entity for seen in step.sightings if seen.present] or [NOWHERE]:
            rows.setdefault(entity, []).append(row)
    for entity, own in rows.items():
        yield spans.taking(np.array(own))._replace(entity=entity)


def _pieces(
    selection: Selection,
    spans: Intervals,
    cells: Cells,
    by: Grouping | None,
    keys: dict[str | int | None, int],
) -> Totals:
    """A row for each part of a span that lies in one cell. A span counts in the cell where it starts."""
    starts, ends = _clipped(selection, spans)
    first_cells = cells.starts.searchsorted(starts, side="right") - 1
    borders = np.append(cells.starts, LATEST)
    crossing = np.flatnonzero(ends > borders[first_cells + 1])
    more = cells.starts.searchsorted(ends[crossing]) - 1 - first_cells[crossing]
    check_size(int(more.sum()) // _PIECES_PER_ROW, "rows", _REMEDY)
    # The later parts of the few spans that cross a border follow the first parts of all.
    later = np.repeat(crossing, more)
    later_cells = first_cells[later] + np.arange(len(later)) - np.repeat(more.cumsum() - more, more) + 1
    rows, cell = np.append(np.arange(len(starts)), later), np.append(first_cells, later_cells)
    starts = np.append(starts, cells.starts[later_cells])
    micros = np.minimum(ends[rows], borders[cell + 1]) - starts
    begins = np.append(spans.starts >= selection.since, np.zeros(len(later), np.bool_))
    common = cells.periods[cell], _key_codes(selection, spans, rows, cells, cell, by, keys)
    if spans.values is None:
        none, nan = np.zeros(len(rows), np.int64), np.full(len(rows), np.nan)
        return Totals(
            *common,
            begins.astype(np.int64),
            micros,
            none,
            nan,
            nan,
            nan,
            nan,
            none + LATEST,
            nan,
            none + EARLIEST,
            nan,
        )
    known = spans.values
    own = np.where(begins, known.values[rows], np.nan)
    return Totals(
        *common,
        counts=known.counts[rows] * begins,
        micros=micros,
        held=micros,
        integrals=known.levels[rows] * micros,
        increases=known.rises[rows] * begins,
        lowest=own if known.lowest is known.values else np.where(begins, known.lowest[rows], np.nan),
        highest=own if known.highest is known.values else np.where(begins, known.highest[rows], np.nan),
        first_times=np.where(begins, starts, LATEST),
        firsts=own,
        last_times=np.where(begins, starts, EARLIEST),
        lasts=own,
    )


def _key_codes(
    selection: Selection,
    spans: Intervals,
    rows: Ints,
    cells: Cells,
    cell: Ints,
    by: Grouping | None,
    keys: dict[str | int | None, int],
) -> Ints:
    """Each part's position in `keys`, which gains those that it lacks."""
    label = selection.snapshot.label
    if by not in ("location", "weekday", "hour"):
        key = None if by is None else label(spans.entity) if by == "entity" else spans.label
        return np.full(len(rows), keys.setdefault(key, len(keys)))
    numbers = (
        spans.places[rows] if by == "location" else (cells.hours if by == "hour" else cells.weekdays)[cell]
    )
    distinct, which = np.unique(numbers, return_inverse=True)
    names = [
        label(n) if by == "location" else WEEKDAYS[n] if by == "weekday" else n for n in distinct.tolist()
    ]
    return np.array([keys.setdefault(name, len(keys)) for name in names], np.int64)[which]


def _added_up(parts: Totals) -> Totals:
    """One row for each period and key."""
    # Neighbours mostly share both, and adding those up first leaves little to sort.
    parts = _runs_added_up(parts)
    order = np.lexsort((parts.keys, parts.periods))
    return _runs_added_up(Totals(*(column[order] for column in parts)))  # type: ignore[arg-type]


def _runs_added_up(parts: Totals) -> Totals:
    differs = (parts.periods[1:] != parts.periods[:-1]) | (parts.keys[1:] != parts.keys[:-1])
    runs = np.append(0, np.flatnonzero(differs) + 1)
    sizes, positions = np.diff(runs, append=len(parts.keys)), np.arange(len(parts.keys))
    first_times, last_times = (
        np.minimum.reduceat(parts.first_times, runs),
        np.maximum.reduceat(parts.last_times, runs),
    )
    firsts = np.minimum.reduceat(
        np.where(parts.first_times == first_times.repeat(sizes), positions, len(positions)), runs
    )
    lasts = np.maximum.reduceat(np.where(parts.last_times == last_times.repeat(sizes), positions, 0), runs)
    is_reading = ~np.isnan(parts.integrals)
    any_reading = np.logical_or.reduceat(is_reading, runs)

    def of_readings(column: Floats) -> Floats:
        return np.where(any_reading, np.add.reduceat(np.where(is_reading, column, 0), runs), np.nan)

    return Totals(
        parts.periods[runs],
        parts.keys[runs],
        counts=np.add.reduceat(parts.counts, runs),
        micros=np.add.reduceat(parts.micros, runs),
        held=np.add.reduceat(parts.held, runs),
        integrals=of_readings(parts.integrals),
        increases=of_readings(parts.increases),
        lowest=np.fmin.reduceat(parts.lowest, runs),
        highest=np.fmax.reduceat(parts.highest, runs),
        first_times=first_times,
        firsts=parts.firsts[firsts],
        last_times=last_times,
        lasts=parts.lasts[lasts],
    )


def _results(
    selection: Selection,
    totals: Totals,
    keys: list[str | int | None],
    every: Every | None,
    by: Grouping | None,
) -> list[Measurement]:
    """In order of time, and then by the hour, by the weekday, or the longest and most frequent first."""
    if by in ("hour", "weekday"):
        ranks = np.array([WEEKDAYS.index(key) if isinstance(key, str) else key for key in keys], np.int64)
        order = np.lexsort((ranks[totals.keys], totals.periods))
    else:
        order = np.lexsort((totals.keys, -totals.counts, -totals.micros, totals.periods))
    if every or by:
        order = order[(totals.counts[order] > 0) | (totals.micros[order] > 0)]
    mean = np.divide(totals.integrals, totals.held, out=totals.lasts.copy(), where=totals.held > 0)
    # A period without a reading of its own has the one that held throughout.
    own = {"min": totals.lowest, "max": totals.highest, "first": totals.firsts, "last": totals.lasts}
    figures = {name: np.where(np.isnan(column), mean, column) for name, column in own.items()}
    figures |= {"mean": mean, "increase": totals.increases}
    columns: dict[str, list[Any]] = {
        "start": [
            selection.snapshot.when(start) if every else None for start in totals.periods[order].tolist()
        ],
        "key": [keys[code] for code in totals.keys[order].tolist()],
        "count": totals.counts[order].tolist(),
        "seconds": (totals.micros[order] / SECOND).tolist(),
    }
    columns |= {
        name: np.where(np.isfinite(column), column, np.array(None))[order].tolist()
        for name, column in figures.items()
    }
    return MEASURE.adapter.validate_python(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    )
