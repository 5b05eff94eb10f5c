"""Sequences: one stream's events and visits, in order of arrival, as columns."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.records import NOWHERE, Step
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.tracks import StepTable


class Chain(NamedTuple):
    """Events or visits. `links` number them, so that a gap shows where something was forgotten."""

    links: Ints
    things: Ints
    times: Ints
    ends: Ints
    places: Ints
    visits: Ints

    def take(self, rows: slice | Ints) -> "Chain":
        return Chain(*(column[rows] for column in self))

    def until(self, time: int | None) -> "Chain":
        return self if time is None else self.take(np.flatnonzero(self.times <= time))

    def followed(self, rows: Ints) -> Ints:
        """Those of `rows` whose successor is the next row."""
        rows = rows[rows < len(self.links) - 1]
        return rows[self.links[rows + 1] - self.links[rows] <= 1]


class _Columns:
    def __init__(self, cells: Ints | None = None) -> None:
        self._cells = np.empty((len(Chain._fields), 0), np.int64) if cells is None else cells
        self._size: int = self._cells.shape[1]
        self.things: set[int] = set(np.unique(self._cells[1]).tolist())

    @property
    def chain(self) -> Chain:
        return Chain(*self._cells[:, : self._size])

    @property
    def nbytes(self) -> int:
        return self._cells.nbytes

    def after(self, link: int) -> int:
        """The first row with a greater link."""
        if not self._size or self._cells.item(0, self._size - 1) <= link:
            return self._size
        return int(self._cells[0, : self._size].searchsorted(link, side="right"))

    def add(self, link: int, thing: int, step: Step, end: int) -> None:
        if self._size == self._cells.shape[1]:
            self._cells = np.pad(self._cells, ((0, 0), (0, self._size // 4 + 2)))
        row = self.after(link)
        if row < self._size:
            self._cells[:, row + 1 : self._size + 1] = self._cells[:, row : self._size]
        self._cells[:, row] = link, thing, step.time, end, step.place, step.visit
        self._size += 1
        self.things.add(thing)

    def add_visit(self, step: Step) -> None:
        """A visit's time is that of its earliest step, in whatever order its steps are given."""
        row = self.after(step.visit) - 1
        if row < 0 or self._cells.item(0, row) != step.visit:
            self.add(step.visit, step.place, step, step.time)
        elif step.time < self._cells.item(2, row):
            self._cells[2:4, row] = step.time


class StreamSequences:
    def __init__(self) -> None:
        self.events, self.visits = _Columns(), _Columns()

    @property
    def nbytes(self) -> int:
        return self.events.nbytes + self.visits.nbytes

    def add(self, step: Step) -> int:
        """Returns by how many bytes it grew."""
        before = self.nbytes
        for event in step.chain:
            self.events.add(step.link, event, step, step.end if step.timed else step.time)
        if step.place != NOWHERE:
            self.visits.add_visit(step)
        return self.nbytes - before


def sequences_of(table: StepTable, chains: Ints) -> dict[int, StreamSequences]:
    """Those of every stream, from the table of steps and the sorted rows of `CHAINS`."""
    streams, links, steps, things = chains
    times, places, visits = (table[column] for column in (pages.TIME, pages.PLACE, pages.VISIT))
    ends = np.where(table.has(pages.TIMED, steps), table.ends(steps), times[steps])
    events = streams, np.stack([links, things, times[steps], ends, places[steps], visits[steps]])

    steps = np.flatnonzero(table.has(pages.EXISTS) & ~table.has(pages.STATED) & (places != NOWHERE))
    steps = steps[np.lexsort((times[steps], visits[steps], table[pages.STREAM][steps]))]
    streams = table[pages.STREAM][steps]
    is_first = (np.diff(streams, prepend=NOWHERE) != 0) | (np.diff(visits[steps], prepend=NOWHERE) != 0)
    steps = steps[is_first]
    stays = (
        streams[is_first],
        np.stack([column[steps] for column in (visits, places, times, times, places, visits)]),
    )

    found: defaultdict[int, StreamSequences] = defaultdict(StreamSequences)
    for name, (streams, cells) in (("events", events), ("visits", stays)):
        firsts = np.flatnonzero(np.diff(streams, prepend=NOWHERE)).tolist()
        for first, beyond in pairwise([*firsts, len(streams)]):
            setattr(found[streams.item(first)], name, _Columns(cells[:, first:beyond].copy()))
    return dict(found)
