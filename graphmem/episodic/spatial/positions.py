"""Position index: where every entity is believed to be, and where each vanished instance was."""

from collections.abc import Sequence
from copy import copy
from typing import ClassVar, Self

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.geometry import is_on_map
from graphmem.core.records import NOWHERE, Entity
from graphmem.core.values import fold_name
from graphmem.engine.index.index import Index
from graphmem.episodic.spatial.point_table import Points

# What a row stands for. An unplaced instance never had a position, and a retired one has turned out to be
# another.
NOTHING, UNPLACED, LABELLED, INSTANCE, VANISHED, RETIRED = range(6)
_ROW_BYTES = 100


class Positions:
    kinds: ClassVar[frozenset[str]] = frozenset({"entity"})
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.points = Points(3)
        self._rows: dict[int, int] = {}
        self._codes: dict[str, int] = {}
        # By the code of a category, the rows that have it besides their own.
        self._others: dict[int, frozenset[int]] = {}
        # A store of format 1 has positions in its steps alone. These entities may have one there.
        self.unchecked: set[int] = set()

    @property
    def seqs(self) -> Ints:
        return self.points.tags[0]  # type: ignore[no-any-return]

    @property
    def categories(self) -> Ints:
        return self.points.tags[1]  # type: ignore[no-any-return]

    @property
    def statuses(self) -> Ints:
        return self.points.tags[2]  # type: ignore[no-any-return]

    def of_category(self, rows: Ints, category: str) -> Ints:
        code = self._codes.get(fold_name(category), 0)
        wanted = self.categories[rows] == code
        if code in self._others:
            wanted |= np.isin(rows, list(self._others[code]))
        return rows.compress(wanted)

    def copy(self) -> Self:
        twin = copy(self)
        twin.points, twin._rows, twin._codes = self.points.copy(), self._rows.copy(), self._codes.copy()
        twin._others, twin.unchecked = self._others.copy(), set()
        return twin

    def place(self, entity: Entity, position: list[float] | None) -> None:
        """`position` is where it is believed to be."""
        if position is not None and is_on_map(position):
            status = INSTANCE if entity.detected else LABELLED
        elif entity.detected and entity.estimate is not None:
            position, status = entity.estimate.position, VANISHED if entity.became == NOWHERE else RETIRED
        elif entity.detected and entity.positioned_at is None:
            position, status = [], UNPLACED
        elif entity.seq in self._rows:
            position, status = [], NOTHING
        else:
            return
        row = self._rows.setdefault(entity.seq, len(self._rows))
        code = NOWHERE if entity.category is None else self._code(entity.category)
        self.points.put(row, position, entity.seq, code, status)
        for code in map(self._code, entity.other_categories):
            self._others[code] = self._others.get(code, frozenset()) | {row}

    def _code(self, category: str) -> int:
        return self._codes.setdefault(fold_name(category), len(self._codes) + 1)

    def put(self, records: Sequence[Entity]) -> None:
        for entity in records:
            self.place(entity, entity.position)
            if entity.positioned_at is None and entity.seen_at is not None and not entity.detected:
                self.unchecked.add(entity.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        """Removing a node raises `rewrites`, after which the view is built anew."""

    @property
    def nbytes(self) -> int:
        return self.points.nbytes + _ROW_BYTES * (len(self._rows) + len(self.unchecked))
