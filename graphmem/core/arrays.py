"""NumPy arrays: their type aliases, amortised growth, and top-k selection."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
# Positions in a table.
RowIds = NDArray[np.intp]

A = TypeVar("A", bound=np.ndarray[Any, Any])


def with_room(array: A, rows: int) -> A:
    """`array`, or a copy of it that is padded with zeros, with room for at least `rows` rows."""
    if rows <= len(array):
        return array
    padding = [(0, rows * 3 // 2 - len(array))] + [(0, 0)] * (array.ndim - 1)
    return np.pad(array, padding)  # type: ignore[return-value]


def least(costs: Floats, n: int, ties: Callable[[RowIds], Sequence[Ints]] = lambda _: ()) -> RowIds:
    """The positions of the n least costs, least first.

    Equals are ordered by the columns that `ties` gives for their positions, and then by position.
    """
    few = 0 < n < len(costs)
    near = np.flatnonzero(costs <= np.partition(costs, n - 1)[n - 1]) if few else np.arange(len(costs))
    return near[np.lexsort((*reversed(ties(near)), costs[near]))[:n]]
