"""The embedding matrix E, one row a fact, kept in RAM.

Every row has length √d, so that its entries have the unit variance for which attention's 1/√d is meant.
"""

from collections.abc import Sequence
from math import sqrt
from typing import ClassVar

import numpy as np

from graphmem.core.arrays import Floats, Ints, with_room
from graphmem.core.records import Entity, FactRecord
from graphmem.engine.index.index import Index
from graphmem.semantic.facts.hashing import DIMENSIONS, WIDTH, Vectors, term_features, unit
from graphmem.semantic.facts.joins import Validity
from graphmem.semantic.facts.triple_index import Key, triple_of
from graphmem.semantic.notes.vectors import embedding_of

# Measured averages, for the memory budget.
_ROW_BYTES, _TERM_BYTES = 120, 150

_CURRENT, _RETIRED, _GONE = range(3)


class Matrix:
    """Which fact each row is. Subclasses hold the numbers."""

    survives_rewrites: ClassVar[bool] = False
    dimensions: int

    def __init__(self, index: Index) -> None:
        self._index = index
        self._row_of: dict[int, int] = {}
        self.seqs: Ints = np.zeros(0, np.int64)
        self.ids = np.zeros(0, object)
        self._status = np.zeros(0, np.uint8)

    def drop(self, seqs: Sequence[int]) -> None:
        self._status[self.rows_of([seq for seq in seqs if seq in self._row_of])] = _GONE

    def rows_of(self, seqs: Sequence[int]) -> Ints:
        return np.array(sorted(self._row_of[seq] for seq in seqs), np.int64)

    def holding(self, validity: Validity) -> Ints:
        seqs, status = self.seqs[: len(self._row_of)], self._status[: len(self._row_of)]
        seen = status <= (_RETIRED if validity.sees_retired else _CURRENT)
        starts, ends = self._index.starts[seqs], self._index.ends[seqs]
        return np.flatnonzero(seen & (starts <= validity.latest) & validity.lasts(starts, ends))

    def _row(self, fact: FactRecord) -> int:
        row = self._row_of.setdefault(fact.seq, len(self._row_of))
        self.seqs, self._status = with_room(self.seqs, row + 1), with_room(self._status, row + 1)
        self.ids = with_room(self.ids, row + 1)
        self.seqs[row], self.ids[row] = fact.seq, fact.id
        self._status[row] = _RETIRED if fact.retired else _CURRENT
        return row


class HashedMatrix(Matrix):
    """Facts share their terms, so it holds a block for each term, and three numbers for each fact."""

    kinds: ClassVar[frozenset[str]] = frozenset({"fact", "entity"})
    dimensions = DIMENSIONS

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._terms: dict[Key, tuple[int, str]] = {}
        self._blocks: Vectors = np.zeros((0, WIDTH), np.float32)
        self._roles: Ints = np.zeros((0, 3), np.int64)

    def put(self, records: Sequence[FactRecord | Entity]) -> None:
        for record in records:
            if isinstance(record, FactRecord):
                row = self._row(record)
                self._roles = with_room(self._roles, row + 1)
                self._roles[row] = [self._term(key) for key in triple_of(record)]
            elif record.seq in self._terms:
                self._term(record.seq)

    @property
    def nbytes(self) -> int:
        return self._blocks.nbytes + _TERM_BYTES * len(self._terms) + _ROW_BYTES * len(self._row_of)

    def times(self, rows: Ints, query: Vectors) -> Floats:
        """E[rows] @ query."""
        blocks, parts, roles = self._blocks[: len(self._terms)], query.reshape(3, WIDTH), self._roles[rows]
        if 3 * len(rows) < len(blocks):
            products = [blocks[roles[:, role]] @ parts[role] for role in range(3)]
        else:
            products = [(blocks @ parts[role])[roles[:, role]] for role in range(3)]
        total: Floats = np.sum(products, axis=0, dtype=np.float64)
        return total

    def mix(self, rows: Ints, weights: Floats) -> Vectors:
        """weights @ E[rows]."""
        count, roles = len(self._terms), self._roles[rows]
        shares = np.array([np.bincount(roles[:, role], weights, count) for role in range(3)], np.float32)
        return (shares @ self._blocks[:count]).ravel()

    def take(self, rows: Ints) -> Vectors:
        return self._blocks[self._roles[rows]].reshape(len(rows), DIMENSIONS)

    def _term(self, key: Key) -> int:
        if isinstance(key, int):
            text = self._index.things[key].label
        else:
            text = str(key[0] if isinstance(key, tuple) else key)
        at, known = self._terms.get(key) or (len(self._terms), None)
        if known != text:
            self._terms[key] = at, text
            self._blocks = with_room(self._blocks, at + 1)
            self._blocks[at] = term_features(text) * sqrt(WIDTH)
        return at


class EmbeddedMatrix(Matrix):
    """The vectors that the space's embedder made."""

    kinds: ClassVar[frozenset[str]] = frozenset({"fact"})

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self.dimensions = self._embedding = 0
        self._vectors: Vectors = np.zeros((0, 0), np.float32)
        # The seqs of the facts that have no vector.
        self.lacking: set[int] = set()

    def follow_embedder(self) -> None:
        """A change of embedder voids every vector, though it touches no fact."""
        header = self._index.header
        if (self.dimensions, self._embedding) != (header.dimensions or 0, embedding_of(header)):
            self.dimensions, self._embedding = header.dimensions or 0, embedding_of(header)
            self._vectors = np.zeros((len(self._row_of), self.dimensions), np.float32)
            self.lacking = {seq for seq, row in self._row_of.items() if self._status[row] != _GONE}

    def put(self, records: Sequence[FactRecord]) -> None:
        self.follow_embedder()
        for fact in records:
            row = self._row(fact)
            self._vectors = with_room(self._vectors, row + 1)
            if fact.vector is not None and fact.embedding == self._embedding:
                vector = np.frombuffer(fact.vector, np.int8).astype(np.float32)
                self._vectors[row] = unit(vector) * sqrt(self.dimensions)
                self.lacking.discard(fact.seq)
            else:
                self.lacking.add(fact.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        super().drop(seqs)
        self.lacking.difference_update(seqs)

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes + _ROW_BYTES * len(self._row_of)

    def times(self, rows: Ints, query: Vectors) -> Floats:
        vectors = self._vectors[: len(self._row_of)]
        # Copying out many rows costs more than multiplying all of them.
        products = vectors[rows] @ query if 4 * len(rows) < len(vectors) else (vectors @ query)[rows]
        return products.astype(np.float64)

    def mix(self, rows: Ints, weights: Floats) -> Vectors:
        shares = np.zeros(len(self._row_of), np.float32)
        shares[rows] = weights
        return shares @ self._vectors[: len(shares)]

    def take(self, rows: Ints) -> Vectors:
        return self._vectors[rows]
