"""Speakers: the actors of a corpus by name, with totals that show how each one talks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import Ints, with_room
from graphmem.text.documents import Cells
from graphmem.text.gazetteer import Gazetteer, Name, name_of
from graphmem.text.postings import Coded
from graphmem.text.tokenizer import fold_word

NOBODY = 0  # The number for texts that have no actor

_SUMMED = ("length", "first_person", "second_person", "has_question")
_TOTALS = ("rows", "texts", *_SUMMED)


class Speakers:
    """`speakers[total]` is a column by speaker's number. A number is never used again."""

    def __init__(self) -> None:
        self.names: Gazetteer[int] = Gazetteer()
        self._numbers: dict[str, int] = {}
        self._actors = [""]
        self._totals = np.zeros((1, len(_TOTALS)), np.int64)

    def __getitem__(self, total: str) -> NDArray[Any]:
        return self._totals[: len(self._actors), _TOTALS.index(total)]

    def number(self, actor: str) -> int:
        return self._numbers.get(fold_word(actor), NOBODY)

    def load(self, actors: Coded, columns: Mapping[str, Ints]) -> Ints:
        """Count many rows, and return the number of each one's speaker."""
        numbers = np.zeros(len(actors.sizes), np.int64)
        numbers[actors.sizes > 0] = np.array([self._take(actor) for actor in actors.vocabulary])[actors.codes]
        counted = (None, columns["parts"] > 0, *(columns[name] for name in _SUMMED))
        for total, amounts in zip(_TOTALS, counted, strict=True):
            self[total][:] = np.bincount(numbers, amounts, len(self._actors))
        return numbers

    def add(self, actor: str | None, cells: Cells) -> int:
        """Count a row, and return its speaker's number."""
        number = self._take(actor) if actor else NOBODY
        self._totals[number] += _amounts(cells)
        return number

    def remove(self, number: int, cells: Cells) -> None:
        self._totals[number] -= _amounts(cells)
        if number != NOBODY and not self["rows"][number]:
            actor, self._actors[number] = self._actors[number], ""
            del self._numbers[actor]
            for name in _names(actor):
                self.names.remove(name, number)

    def _take(self, actor: str) -> int:
        if (actor := fold_word(actor)) not in self._numbers:
            number = self._numbers[actor] = len(self._actors)
            self._actors.append(actor)
            self._totals = with_room(self._totals, number + 1)
            for name in _names(actor):
                self.names.add(name, number)
        return self._numbers[actor]


def _amounts(cells: Cells) -> list[int]:
    return [1, cells.parts > 0, *(getattr(cells, name) for name in _SUMMED)]


def _names(actor: str) -> set[Name]:
    """An actor is named in full, or by the first word alone."""
    name = name_of(actor)
    return {name, name[:1]} if name and name[0].isascii() else {name} - {()}
