"""Columns: appending to one, and picking its least entries."""

from typing import Any, TypeVar

import numpy as np

from graphmem.model.edges import Floats, Ints

A = TypeVar("A", bound=np.ndarray[Any, Any])


def with_room(array: A, rows: int) -> A:
    """`array`, or a copy of it that is padded with zeros, with room for at least `rows` rows."""
    if rows <= len(array):
        return array
    padding = [(0, rows * 3 // 2 - len(array))] + [(0, 0)] * (array.ndim - 1)
    return np.pad(array, padding)  # type: ignore[return-value]


def least(costs: Floats, n: int) -> Ints:
    """The positions of the n least costs, least first. Of equals, the earlier."""
    if not 0 < n < len(costs):
        return costs.argsort(kind="stable")[:n]
    near = np.flatnonzero(costs <= np.partition(costs, n - 1)[n - 1])
    return near[costs[near].argsort(kind="stable")[:n]]
