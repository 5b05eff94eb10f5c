"""Tracks: one thing's steps in order of time, as columns. And the table of all steps, by number."""

from typing import Self

import numpy as np

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.history_pages import Row


class Track:
    """Rows that are sorted by time and then by step. Its columns are views, so don't change them."""

    __slots__ = ("_cells", "_size")

    def __init__(self, cells: Ints) -> None:
        self._cells = cells
        self._size: int = cells.shape[1]

    def __len__(self) -> int:
        return self._size

    @property
    def cells(self) -> Ints:
        return self._cells[:, : self._size]

    @property
    def times(self) -> Ints:
        return self._cells[0, : self._size]

    @property
    def steps(self) -> Ints:
        return self._cells[1, : self._size]

    def rows_before(self, time: int) -> int:
        return int(self.times.searchsorted(time))

    def between(self, since: int, until: int) -> slice:
        return slice(self.rows_before(since), self.rows_before(until))

    def taking(self, rows: slice | Ints | Mask) -> Self:
        return type(self)(self.cells[:, rows])

    def row(self, time: int, step: int) -> int:
        """Where the step is, or belongs."""
        if not self._size or self._cells.item(0, self._size - 1) < time:
            return self._size
        first, beyond = self.times.searchsorted((time, time + 1)).tolist()
        return int(first + self.steps[first:beyond].searchsorted(step))

    def put(self, row: Row) -> int:
        """Adds the row, or replaces the one of its time and step. Returns by how many bytes it grew."""
        at, size, grown = self.row(row[0], row[1]), self._size, 0
        if at == size or (self._cells.item(0, at), self._cells.item(1, at)) != row[:2]:
            if size == self._cells.shape[1]:
                cells, self._cells = self._cells, np.empty((len(row), size + size // 4 + 8), np.int64)
                self._cells[:, :size] = cells
                grown = self._cells.nbytes - cells.nbytes
            if at < size:
                self._cells[:, at + 1 : size + 1] = self._cells[:, at:size]
            self._size += 1
        self._cells[:, at] = row
        return grown


class PlaceTrack(Track):
    __slots__ = ()

    @property
    def searched(self) -> Mask:
        """Where something was looked for there in vain."""
        return self._cells[2, : self._size].astype(np.bool_)


class Sightings(Track):
    """An entity's track. `history_pages` explains the codes."""

    __slots__ = ()

    @property
    def untils(self) -> Ints:
        """When each was last repeated."""
        untils: Ints = self.times + self._cells[2, : self._size]
        return untils

    @property
    def places(self) -> Ints:
        return self._cells[3, : self._size]

    @property
    def states(self) -> Ints:
        return self._cells[4, : self._size]

    @property
    def values(self) -> Floats:
        """Where the state is READING, the last reading."""
        return self._cells[5, : self._size].view(np.float64)

    @property
    def details(self) -> Ints:
        return self._cells[6, : self._size]


class StepTable:
    """What is known of each step without its record. Every column goes by step number."""

    def __init__(self, size: int) -> None:
        self._cells = np.zeros((pages.FLAGS, size), np.int64)

    @property
    def nbytes(self) -> int:
        return self._cells.nbytes

    def __getitem__(self, column: int) -> Ints:
        return self._cells[column - 1]  # type: ignore[no-any-return]

    def has(self, flag: int, numbers: Ints | slice = slice(None)) -> Mask:
        found: Mask = self[pages.FLAGS][numbers] & flag > 0
        return found

    def ends(self, numbers: Ints) -> Ints:
        ends: Ints = self[pages.TIME][numbers] + self[pages.LENGTH][numbers]
        return ends

    def untils(self, numbers: Ints) -> Ints:
        """When each step, or a sighting in it, was last repeated."""
        untils: Ints = self[pages.TIME][numbers] + self[pages.LASTS][numbers]
        return untils

    def put(self, row: Row) -> None:
        size = self._cells.shape[1]
        if row[0] >= size:
            self._cells = np.pad(self._cells, ((0, 0), (0, row[0] - size + row[0] // 4 + 16)))
        self._cells[:, row[0]] = row[1:]

    def put_many(self, cells: Ints) -> None:
        """Their numbers rise, and are below the table's size."""
        first, last = cells.item(0, 0), cells.item(0, -1)
        self._cells[:, slice(first, last + 1) if last - first < cells.shape[1] else cells[0]] = cells[1:]
