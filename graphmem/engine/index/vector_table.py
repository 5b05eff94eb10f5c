"""Quantised vectors: a table of signed bytes. Cosine ignores length, so they need no scale."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphmem.core.arrays import Floats, RowIds, with_room

_BLOCK_BYTES = 1 << 18  # Widened a block at a time, the table is read once and the block stays in cache.


def quantise(vectors: ArrayLike) -> NDArray[np.int8]:
    """Each vector scaled to fill a signed byte, which moves a cosine by about 0.001."""
    exact = np.asarray(vectors, np.float64)
    peak = np.abs(exact).max(axis=-1, keepdims=True)
    return np.rint(exact / np.where(peak > 0, peak, 1) * 127).astype(np.int8)


class VectorTable:
    """A vector for some of the rows. Products of small integers are exact, whatever the order of rows."""

    def __init__(self) -> None:
        self._table = np.zeros((0, 0), np.int8)
        self._inverse_norm = np.zeros(0)
        self._sum = np.zeros(0, np.int64)
        self.count = 0

    @property
    def size(self) -> int:
        return int(self._table.shape[1]) if self.count else 0

    @property
    def nbytes(self) -> int:
        return int(self._table.nbytes)

    def put(self, row: int, vector: NDArray[np.int8]) -> None:
        if len(vector) != self.size:  # The first vector, or the first of another embedder
            self._table, self._inverse_norm = np.zeros((0, len(vector)), np.int8), np.zeros(0)
            self._sum, self.count = np.zeros(len(vector), np.int64), 0
        self._table, self._inverse_norm = (
            with_room(self._table, row + 1),
            with_room(self._inverse_norm, row + 1),
        )
        wide = vector.astype(np.int64)
        if square := int(wide @ wide):
            self._table[row], self._inverse_norm[row] = vector, 1 / np.sqrt(square)
            self._sum += wide
            self.count += 1

    def load(self, rows: RowIds, vectors: NDArray[np.int8]) -> None:
        """Fill an empty table. The rows ascend."""
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)
        self._table = np.zeros((rows[-1] + 1, vectors.shape[1]), np.int8)
        self._inverse_norm = np.zeros(len(self._table))
        self._table[rows] = vectors
        self._inverse_norm[rows[squares > 0]] = 1 / np.sqrt(squares[squares > 0])
        self._sum, self.count = vectors.sum(axis=0, dtype=np.int64), int(np.count_nonzero(squares))

    def remove(self, row: int) -> None:
        if row < len(self._table) and self._inverse_norm[row]:
            self._sum -= self._table[row]
            self._table[row], self._inverse_norm[row] = 0, 0
            self.count -= 1

    def cosines(self, vector: Floats, rows: int) -> Floats:
        """The cosine of `vector` with each of the first `rows` rows; 0 for a row that has no vector."""
        query, filled = quantise(vector).astype(np.float32), min(rows, len(self._table))
        step = max(1, _BLOCK_BYTES // (4 * self.size))
        found = np.zeros(rows)
        for start in range(0, filled, step):
            end = min(start + step, filled)
            found[start:end] = self._table[start:end].astype(np.float32) @ query
        found[:filled] *= self._inverse_norm[:filled] / max(float(np.linalg.norm(query)), 1)
        return found

    def without(self, vector: Floats, rows: RowIds) -> Floats:
        """`vector` less its part along whatever sets `rows` apart from the other rows."""
        rows = rows[rows < len(self._table)]
        rows = rows[self._inverse_norm[rows] > 0]
        if not len(rows):
            return vector
        apart = self._table[rows].mean(axis=0) - self._sum / self.count
        square = float(apart @ apart)
        return vector - apart * float(vector @ apart) / square if square else vector
