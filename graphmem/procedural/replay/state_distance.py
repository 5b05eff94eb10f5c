"""State distance: how far apart the states of two experiences are.

It is the Euclidean distance over their leaves, matched by path. A missing number counts as 0,
and a text that differs or is missing as a difference of 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphmem.core.arrays import Floats, Ints, with_room

KeyPath = tuple[str | int, ...]

# Past this, a square would overflow.
_LARGEST = 1e100
# Times this, every float is a whole number.
_SCALE = 2**1074
# A measured average, for the memory budget.
_ROW_BYTES = 120


@dataclass
class _Group:
    """The states that have the same paths, as columns."""

    numbers: Floats
    texts: Ints
    rows: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    count: int = 0


class States:
    """States by row, counted from 0."""

    def __init__(self) -> None:
        self._groups: dict[tuple[tuple[KeyPath, ...], tuple[KeyPath, ...]], _Group] = {}
        self._places: dict[int, tuple[_Group, int]] = {}
        self.nbytes = 0

    def put(self, row: int, state: dict[str, Any]) -> None:
        numbers, texts = _flattened(state)
        shape = tuple(numbers), tuple(texts)
        if shape not in self._groups:
            self._groups[shape] = _Group(np.zeros((0, len(numbers))), np.zeros((0, len(texts)), np.int64))
        group = self._groups[shape]
        former, at = self._places.get(row, (None, 0))
        if former is not group:
            if former is not None:
                former.rows[at] = -1
            at, group.count = group.count, group.count + 1
            group.numbers, group.texts = with_room(group.numbers, at + 1), with_room(group.texts, at + 1)
            group.rows = with_room(group.rows, at + 1)
            self._places[row] = group, at
            self.nbytes += _ROW_BYTES + 8 * (len(numbers) + len(texts))
        group.rows[at], group.numbers[at], group.texts[at] = row, list(numbers.values()), list(texts.values())

    def distances(self, state: dict[str, Any]) -> Floats:
        """From `state` to each row."""
        numbers, texts = _flattened(state)
        # Exact, so that a group takes its own paths off the total, and needn't go through all of the state's.
        exact = {path: _scaled(number**2) for path, number in numbers.items()}
        total = sum(exact.values())
        # The extra place takes the rows that have moved to another group.
        squares = np.zeros(len(self._places) + 1)
        for (number_paths, text_paths), group in self._groups.items():
            apart = group.numbers[: group.count] - [numbers.get(path, 0.0) for path in number_paths]
            differing = group.texts[: group.count] != [texts.get(path, -1) for path in text_paths]
            unmatched = (total - sum(exact.get(path, 0) for path in number_paths)) / _SCALE
            unmatched += len(texts) - sum(path in texts for path in text_paths)
            within = np.einsum("ij,ij->i", apart, apart) + differing.sum(axis=1)
            squares[group.rows[: group.count]] = within + unmatched
        return np.sqrt(squares[:-1])


def distance(first: dict[str, Any], second: dict[str, Any]) -> float:
    states = States()
    states.put(0, first)
    return float(states.distances(second)[0])


def _scaled(number: float) -> int:
    numerator, denominator = number.as_integer_ratio()
    return (numerator << _SCALE.bit_length()) >> denominator.bit_length()


def _flattened(state: dict[str, Any]) -> tuple[dict[KeyPath, float], dict[KeyPath, int]]:
    """Its numbers, and the hashes of its texts, which are never -1."""
    numbers, texts = {}, {}
    for path, leaf in _leaves(state, ()):
        if isinstance(leaf, str):
            texts[path] = hash(leaf)
        elif leaf is not None:
            numbers[path] = float(max(-_LARGEST, min(leaf, _LARGEST)))
    return numbers, texts


def _leaves(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list):
        for key, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*path, key))
    else:
        yield path, value
