"""Windows: a set of times as sorted intervals, with union, intersection and complement."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.times import EARLIEST, LATEST


class Windows(NamedTuple):
    """Each runs from its low up to, but not including, its high. They are in order, and don't overlap."""

    lows: Ints
    highs: Ints

    @classmethod
    def of(cls, since: int = EARLIEST, until: int = LATEST) -> Self:
        edges = np.array([since, until] if since < until else [], np.int64)
        return cls(edges[:1], edges[1:])

    @classmethod
    def covering(cls, starts: Ints, ends: Ints) -> Self:
        """Returns the union of intervals that may overlap, in any order."""
        order = starts.argsort(kind="stable")
        order = order[(starts < ends)[order]]
        starts, reached = starts[order], np.maximum.accumulate(ends[order])
        borders = np.ones(len(starts) + 1, np.bool_)
        borders[1:-1] = starts[1:] > reached[:-1]
        return cls(starts[borders[:-1]], reached[borders[1:]])

    @property
    def is_empty(self) -> bool:
        return not len(self.lows)

    @property
    def micros(self) -> int:
        return int((self.highs - self.lows).sum())

    @property
    def extent(self) -> tuple[int, int]:
        """The first low and the last high."""
        return (0, 0) if self.is_empty else (self.lows.item(0), self.highs.item(-1))

    def union(self, *others: "Windows") -> Self:
        return self.covering(*map(np.concatenate, zip(self, *others, strict=True))) if others else self

    def intersection(self, other: "Windows") -> Self:
        rows, which = other.pieces(self.lows, self.highs)
        return type(self)(
            np.maximum(self.lows[rows], other.lows[which]), np.minimum(self.highs[rows], other.highs[which])
        )

    def complement(self) -> Self:
        return self.covering(np.append(EARLIEST, self.highs), np.append(self.lows, LATEST))

    def hold(self, times: Ints) -> Mask:
        """Returns which of the times lie in a window."""
        return self.lows.searchsorted(times, side="right") > self.highs.searchsorted(times, side="right")

    def time_in(self, lows: Ints, highs: Ints) -> Ints:
        """Returns how much of each of these intervals lies in the windows."""
        if len(self.lows) == 1:
            shared: Ints = np.minimum(highs, self.highs) - np.maximum(lows, self.lows)
            return np.maximum(shared, 0, out=shared)
        return self._time_before(highs) - self._time_before(lows)

    def pieces(
        self, starts: Ints, ends: Ints, spend: Callable[[int], None] | None = None
    ) -> tuple[Ints, Ints]:
        """Pairs each interval with each window that it touches, as a row and a window's position.

        An interval without length touches the window that holds it. `spend` is told of the extra pieces.
        """
        firsts = self.highs.searchsorted(starts, side="right")
        counts = np.maximum(self.lows.searchsorted(np.maximum(ends, starts + 1)) - firsts, 0)
        if counts.max(initial=0) <= 1:
            rows = np.flatnonzero(counts)
            return rows, firsts[rows]
        if spend:
            spend(int(counts.sum() - np.count_nonzero(counts)))
        rows = np.repeat(np.arange(len(starts)), counts)
        return rows, np.arange(len(rows)) + np.repeat(firsts - counts.cumsum() + counts, counts)

    def _time_before(self, times: Ints) -> Ints:
        whole = self.highs.searchsorted(times, side="right")
        before: Ints = np.append(0, (self.highs - self.lows).cumsum())[whole]
        before += np.maximum(times - np.append(self.lows, LATEST)[whole], 0)
        return before
