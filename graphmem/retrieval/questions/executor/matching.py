"""Matching: the spans that a query's filters mean, cut to its period, hours, weekdays and anchor."""

from dataclasses import dataclass, replace
from datetime import time, timedelta
from typing import Self, get_args

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE
from graphmem.core.times import DAY, LATEST, MINUTE, SECOND
from graphmem.episodic.history.intervals import Intervals
from graphmem.episodic.history.limits import check_size
from graphmem.episodic.history.schema import Span
from graphmem.retrieval.questions.executor.scene import Days, Scene
from graphmem.retrieval.questions.executor.sources import sources
from graphmem.retrieval.questions.schema import MAX_EVIDENCE, Filters, Query, Weekday

# Starts and ends, in order and without overlaps.
Windows = tuple[Ints, Ints]
_START, _END, _WHOLE_START, _WHOLE_END, _PLACE, _SOURCE, _NUMBER = range(7)
_PIECES_PER_ROW = 10


@dataclass(frozen=True)
class Matches:
    """Pieces of spans, in order of time. Each knows its whole span, which ends at LATEST while it lasts."""

    cells: Ints
    sources: list[Intervals]

    def __len__(self) -> int:
        return self.cells.shape[1]  # type: ignore[no-any-return]

    def _column(self, number: int) -> Ints:
        return self.cells[number]  # type: ignore[no-any-return]

    starts = property(lambda self: self._column(_START))
    ends = property(lambda self: self._column(_END))
    whole_starts = property(lambda self: self._column(_WHOLE_START))
    whole_ends = property(lambda self: self._column(_WHOLE_END))
    places = property(lambda self: self._column(_PLACE))
    source_numbers = property(lambda self: self._column(_SOURCE))

    @property
    def lengths(self) -> Ints:
        return self._column(_END) - self._column(_START)

    @property
    def begins(self) -> Mask:
        """A span counts in the piece where it starts."""
        return self._column(_START) == self._column(_WHOLE_START)  # type: ignore[no-any-return]

    @property
    def count(self) -> int:
        """The spans that start here. To have been in a place counts, whenever that began."""
        is_presence = np.array([source.kind in ("visit", "stay") for source in self.sources], np.bool_)
        return len(np.unique(self.cells[_NUMBER, self.begins | is_presence[self.source_numbers]]))

    @property
    def micros(self) -> int:
        """Time in which spans of several sources overlap counts once."""
        if len(np.unique(self.source_numbers)) < 2:
            return int(self.lengths.sum())
        starts, ends = union(self.starts, self.ends)
        return int((ends - starts).sum())

    def taking(self, rows: Mask | Ints | slice | list[int]) -> Self:
        return replace(self, cells=self.cells[:, rows])

    def spans(self) -> Self:
        """One piece for each span: its first."""
        return self.taking(np.sort(np.unique(self.cells[_NUMBER], return_index=True)[1]))

    def moments(self) -> Self:
        """The start of each piece."""
        return replace(self, cells=self.cells[[_START, _START, *range(_WHOLE_START, _NUMBER + 1)]])

    def cut(self, windows: Windows) -> tuple[Self, Ints]:
        """The pieces within the windows, and the window of each."""
        lows, highs = windows
        firsts = highs.searchsorted(self.starts, side="right")
        counts = np.maximum(lows.searchsorted(np.maximum(self.ends, self.starts + 1)) - firsts, 0)
        check_size(int(counts.sum()) // _PIECES_PER_ROW, "rows", "ask about a shorter period")
        rows = np.repeat(np.arange(len(self)), counts)
        which = firsts[rows] + np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
        cells = self.cells[:, rows]
        cells[_START], cells[_END] = (
            np.maximum(cells[_START], lows[which]),
            np.minimum(cells[_END], highs[which]),
        )
        order = cells[_START].argsort(kind="stable")
        return replace(self, cells=cells[:, order]), which[order]

    def evidence(self, scene: Scene) -> list[Span]:
        snapshot, found = scene.snapshot, []
        for start, end, first, last, place, number, _ in self.cells[:, -MAX_EVIDENCE:].T.tolist():
            source, location = self.sources[number], snapshot.label(place)
            if end - start == 1:
                # One moment was asked about, so the whole span is shown.
                start, end = first, max(min(last, scene.record[1]), first)
            found.append(
                Span(
                    label=source.label or location,
                    kind=source.kind,
                    entity=snapshot.label(source.entity),
                    location=location,
                    value=None,
                    start=snapshot.when(start),
                    end=None if last == LATEST and end >= scene.record[1] else snapshot.when(end),
                    seconds=(end - start) / SECOND,
                )
            )
        return found


def alternatives(query: Query) -> list[Filters]:
    """The query's filters, with each option laid over them."""
    shared = {name: getattr(query, name) for name in Filters.model_fields}
    own = [option.model_dump(exclude_defaults=True) for option in query.options]
    return [Filters(**(shared | fields)) for fields in own or [{}]]


def matching(
    scene: Scene, query: Query, filters: list[Filters], key: str | None = None, *, needs_lengths: bool = False
) -> Matches:
    """What matches any of `filters`, and the query's anchor."""
    parts, every = [], list[Intervals]()
    for each in filters:
        found = _anchored(scene, query, each, key, needs_lengths)
        cells = found.cells.copy()
        cells[_SOURCE] += len(every)
        cells[_NUMBER] += sum(len(source.starts) for source in every)
        parts.append(cells)
        every += found.sources
    cells = np.concatenate(parts, axis=1)
    return Matches(cells[:, cells[_START].argsort(kind="stable")] if len(parts) > 1 else cells, every)


def asks_for_neighbour(query: Query) -> bool:
    """Whether `after` and `before` mean the very next, and not the rest of the day."""
    unnamed = {"event": query.events, "place": query.locations, "entity": query.entities}.get(
        query.want
    ) == []
    return unnamed and (query.after or query.before) is not None


def recorded_days(scene: Scene, filters: list[Filters]) -> tuple[Days, Mask]:
    """The days from the first observation to the latest, and which of them the filters ask about."""
    first, last = scene.record
    periods = [scene.period(each) for each in filters]
    days = scene.days(
        min(max(first, min(since for since, _ in periods)), last),
        min(last - 1, max(u for _, u in periods) - 1),
    )
    names = np.array([get_args(Weekday)[day.weekday()] for day in days.dates])
    asked = np.zeros(len(names), np.bool_)
    for each, (since, until) in zip(filters, periods, strict=True):
        within = (days.borders[1:] > since) & (days.borders[:-1] < until)
        asked |= within & (np.isin(names, each.weekdays) if each.weekdays else True)
    return days, asked


def windows_of(scene: Scene, filters: Filters, first: int, last: int) -> Windows:
    """When the filters hold. Hours and weekdays are worked out only from `first` to `last`."""
    since, until = scene.period(filters)
    if not (filters.hours or filters.weekdays):
        return np.array([since] * (since < until), np.int64), np.array([until] * (since < until), np.int64)
    opens, closes = filters.hours or (time(), time())
    is_moment = filters.hours is not None and opens == closes
    first = max(first, min(since, last))
    dates = scene.days(first - DAY, max(min(last, until), first)).dates
    dates = [
        day for day in dates if not filters.weekdays or get_args(Weekday)[day.weekday()] in filters.weekdays
    ]
    lows = np.array([scene.at(day, opens) for day in dates], np.int64)
    highs = np.array([scene.at(day + timedelta(closes <= opens), closes) for day in dates], np.int64)
    lows, highs = np.maximum(lows, since), np.minimum(lows + 1 if is_moment else highs, until)
    return union(lows[lows < highs], highs[lows < highs])


def union(starts: Ints, ends: Ints) -> Windows:
    if not len(starts):
        return starts, ends
    order = starts.argsort(kind="stable")
    starts, reached = starts[order], np.maximum.accumulate(ends[order])
    begins = np.append(True, starts[1:] > reached[:-1])
    return starts[begins], reached[np.append(begins[1:], True)]


def _anchored(scene: Scene, query: Query, filters: Filters, key: str | None, needs_lengths: bool) -> Matches:
    anchor = query.after or query.before or query.during
    if anchor is None:
        return _in_time(scene, filters, _all(scene, filters, key, needs_lengths), query.uncut)
    times = {name: getattr(filters, name) for name in ("since", "until", "at", "hours", "weekdays")}
    if query.during is None:
        anchor = anchor.model_copy(update={"edge": anchor.edge or ("end" if query.after else "start")})
    if not any(getattr(anchor, name) for name in times):
        anchor = anchor.model_copy(update=times)
    marks = _in_time(scene, anchor, _all(scene, anchor, None, True), False)
    if asks_for_neighbour(query):
        return _neighbours(_all(scene, filters, key, True), marks.starts, query.after is not None, anchor)
    found = _in_time(scene, filters, _all(scene, filters, key, needs_lengths), query.uncut)
    lows, highs = marks.starts, np.maximum(marks.ends, marks.starts + 1)
    if query.during is None and len(marks):
        borders = scene.days(lows.item(0), lows.item(-1)).borders
        day = borders.searchsorted(lows, side="right")
        lows, highs = (lows, borders[day]) if query.after else (borders[day - 1], lows)
    return found.cut(union(lows[lows < highs], highs[lows < highs]))[0]


def _neighbours(found: Matches, marks: Ints, is_after: bool, anchor: Filters) -> Matches:
    """For each mark, all that begins next after it, or that began last before it."""
    if not len(found):
        return found
    is_anchor = np.array([source.label in anchor.events for source in found.sources])[found.source_numbers]
    # What takes no time, and is at the mark, is the anchor itself or is part of it.
    at_mark = np.isin(found.starts, marks) & ((found.lengths == 0) | (is_anchor & (anchor.edge == "start")))
    found = found.taking(~at_mark)
    rows = found.starts.searchsorted(marks) - (not is_after)
    return found.taking(np.isin(found.starts, found.starts[rows[(rows >= 0) & (rows < len(found))]]))


def _all(scene: Scene, filters: Filters, key: str | None, needs_lengths: bool) -> Matches:
    found = [each for each in sources(scene, filters, key, needs_lengths) if len(each.starts)]
    parts = [
        np.stack([*(each.starts, each.ends) * 2, each.places, np.full(len(each.starts), number), each.starts])
        for number, each in enumerate(found)
    ]
    cells = np.concatenate([np.empty((_NUMBER + 1, 0), np.int64), *parts], axis=1)
    cells[_NUMBER] = np.arange(cells.shape[1])
    first, last = scene.record
    if filters.edge is not None:
        edges = cells[_START if filters.edge == "start" else _END].copy()
        cells[[_START, _END, _WHOLE_START, _WHOLE_END]] = edges
        # A record of whole days begins and ends in the middle of something.
        clipped = (edges == first) & (scene.snapshot.when(first).time() == time())
        clipped |= (edges == last) & (scene.snapshot.when(last).time() >= time(23, 59))
        cells = cells[:, (edges != LATEST) & ~clipped]
    elif filters.at is None:
        cells[_END] = np.where(cells[_END] == LATEST, np.maximum(last, cells[_START]), cells[_END])
    cells = cells[:, (cells[_START] < scene.known_until) & ((cells[_PLACE] != NOWHERE) | (key != "place"))]
    return Matches(cells[:, cells[_START].argsort(kind="stable")], found)


def _in_time(scene: Scene, filters: Filters, found: Matches, uncut: bool) -> Matches:
    if not len(found):
        return found
    lows, highs = windows_of(
        scene, filters, found.starts.item(0), max(scene.record[1], found.starts.item(-1))
    )
    within = found.cut((lows, highs))[0]
    if filters.at is not None and not len(within):
        # "At 14:20" takes in what began during that minute.
        within = found.cut((lows, lows + MINUTE))[0]
    if uncut:
        runs_on = within.begins & (within.whole_ends < scene.known_until) & (within.whole_ends != LATEST)
        runs_on &= np.array([source.kind != "visit" for source in found.sources])[within.source_numbers]
        within.cells[_END] = np.where(runs_on, within.whole_ends, within.ends)
    return within
