"""The table that every operator of the history plan takes and gives: spans as columns, in order of time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE
from graphmem.core.times import LATEST, SECOND
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.schema import Span, SpanKind
from graphmem.episodic.history.windows import Windows

START, END, ORIGIN, FINISH, PLACE, STEP, SOURCE, NUMBER = range(8)
# A piece of this table takes as much memory as so many of a grouping.
_PIECE_COST = 4


class Source(NamedTuple):
    """What some spans have in common. Visits and stays have no label, and go by their places."""

    kind: SpanKind
    label: str | None = None
    entity: int = NOWHERE
    # When the record tells whether there is such a span. None stands for the whole record.
    known: Windows | None = None
    # A sentence on what was assumed to find them.
    remark: str | None = None


@dataclass(frozen=True)
class Spans:
    """Pieces of spans. Each knows the origin and finish of its whole span, which is LATEST while it lasts."""

    cells: Ints
    sources: tuple[Source, ...]

    @classmethod
    def of(
        cls, source: Source, starts: Ints, ends: Ints, places: Ints | int, steps: Ints | int = NOWHERE
    ) -> Self:
        cells = np.empty((NUMBER + 1, len(starts)), np.int64)
        for column, values in enumerate(
            (starts, ends, starts, ends, places, steps, 0, np.arange(len(starts)))
        ):
            cells[column] = values
        return cls(cells, (source,))

    @classmethod
    def joined(cls, parts: Iterable["Spans"]) -> Self:
        """Returns all the parts' spans in one table. Sources without spans are kept."""
        if len(parts := list(parts)) == 1:
            return cls(parts[0].cells.copy(), parts[0].sources)._sorted()
        cells, sources, numbered = [np.empty((NUMBER + 1, 0), np.int64)], list[Source](), 0
        for part in parts:
            cells.append(part.cells + np.array([0] * SOURCE + [len(sources), numbered])[:, None])
            sources += part.sources
            numbered += int(part.cells[NUMBER].max(initial=-1)) + 1
        return cls(np.concatenate(cells, axis=1), tuple(sources))._sorted()

    def __len__(self) -> int:
        return int(self.cells.shape[1])

    def __getitem__(self, column: int) -> Ints:
        return self.cells[column]  # type: ignore[no-any-return]

    @property
    def lengths(self) -> Ints:
        return self[END] - self[START]

    @property
    def begins(self) -> Mask:
        """Which pieces are the start of their span."""
        return self[START] == self[ORIGIN]  # type: ignore[no-any-return]

    @property
    def windows(self) -> Windows:
        """The union of the pieces."""
        return Windows.covering(self[START], self[END])

    @property
    def have_lengths(self) -> bool:
        """False if there are spans, and all were observed without an end."""
        return not len(self) or bool((self[FINISH] > self[ORIGIN]).any())

    def known(self, past: Past) -> Windows:
        """Returns when the record tells of any of the sources."""
        own = [past.record if source.known is None else source.known for source in self.sources]
        return Windows.of(0, 0).union(*own) if own else past.record

    def taking(self, rows: Mask | Ints | slice | list[int]) -> Self:
        return type(self)(self.cells[:, rows], self.sources)

    def with_columns(self, columns: dict[int, Ints]) -> Self:
        cells = self.cells.copy()
        for column, values in columns.items():
            cells[column] = values
        return replace(self, cells=cells)._sorted()

    def of_entity(self, entity: int) -> Self:
        """Returns one entity's spans, with its sources alone."""
        own = [at for at, source in enumerate(self.sources) if source.entity == entity]
        cells = self.cells[:, np.isin(self[SOURCE], own)]
        cells[SOURCE] = np.searchsorted(own, cells[SOURCE])
        return type(self)(cells, tuple(self.sources[at] for at in own))

    def cut(self, past: Past, windows: Windows) -> Self:
        """Returns the pieces that lie within the windows."""
        if len(windows.lows) == 1 and (
            not len(self) or (windows.lows[0] <= self[START][0] and self[END].max() < windows.highs[0])
        ):
            return type(self)(self.cells.copy(), self.sources)
        rows, which = windows.pieces(self[START], self[END], lambda count: past.spend(_PIECE_COST * count))
        cells = self.cells[:, rows]
        np.maximum(cells[START], windows.lows[which], out=cells[START])
        np.minimum(cells[END], windows.highs[which], out=cells[END])
        return type(self)(cells, self.sources)._sorted()

    def whole(self) -> tuple[Self, Ints]:
        """Returns the first piece of each span, and the length of all its pieces together."""
        _, firsts, which = np.unique(self[NUMBER], return_index=True, return_inverse=True)
        order = firsts.argsort()
        return self.taking(firsts[order]), np.bincount(which, self.lengths).astype(np.int64)[order]

    def bridged(self, bridge: int) -> "Spans":
        """Joins one source's spans across pauses shorter than `bridge`. Stays join only within a place."""
        if not bridge or not len(self):
            return self
        by_place, parts = self.sources[0].label is None, []
        for part in (self.taking(self[PLACE] == p) for p in np.unique(self[PLACE])) if by_place else [self]:
            reached = np.maximum.accumulate(part[END])
            begins = np.append(True, part[START][1:] - bridge >= reached[:-1])
            parts.append(part.taking(begins).cells)
            parts[-1][END] = reached[np.roll(begins, -1)]
            parts[-1][FINISH] = np.maximum.accumulate(part[FINISH])[np.roll(begins, -1)]
        return replace(self, cells=np.concatenate(parts, axis=1))._sorted()

    def results(self, past: Past, until: int = LATEST) -> list[Span]:
        """Returns the pieces as callers get them. `until` is the end of the period that they were cut to."""
        snapshot, found = past.snapshot, []
        for start, end, _, finish, place, _, number, _ in self.cells.T.tolist():
            source, location = self.sources[number], past.place_name(place)
            lasts = finish == LATEST and end >= past.horizon and until > past.horizon
            found.append(
                Span(
                    label=source.label or location or "",
                    kind=source.kind,
                    entity=snapshot.label(source.entity),
                    location=location,
                    value=None,
                    start=snapshot.when(start),
                    end=None if lasts else snapshot.when(end),
                    seconds=(end - start) / SECOND,
                )
            )
        return found

    def _sorted(self) -> Self:
        starts = self[START]
        return self.taking(starts.argsort(kind="stable")) if (starts[1:] < starts[:-1]).any() else self
