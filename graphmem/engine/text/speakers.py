"""Speakers: the actors of a corpus by name, with totals that show how each one talks."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import Floats, Ints, Mask, with_room
from graphmem.engine.text.documents import Cells
from graphmem.engine.text.gazetteer import Gazetteer, Name, name_of
from graphmem.engine.text.postings import Coded
from graphmem.engine.text.tokenizer import fold_word

NOBODY = 0  # The number for texts that have no actor

# A speaker whose texts are this many times as long as the others' is answering them.
WORDIER = 4

_PRIOR_PRONOUNS = 2
_SUMMED = ("length", "first_person", "second_person")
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

    @cached_property
    def responders(self) -> Mask:
        """Who answers more than tells, as an assistant does.

        Such a speaker says "you" where the others say "I", or else talks at several times their length.
        """
        own = self._totals[: len(self._actors)].T.copy()
        own[:, NOBODY] = 0
        (share, length), (others_share, others_length) = _manner(own), _manner(own.sum(axis=1)[:, None] - own)
        is_wordy = (length > WORDIER * others_length) & (share < others_share + 0.2)
        return np.asarray(((share < others_share / 2) | is_wordy) & (length > 0) & (others_length > 0))

    def only_teller(self, numbers: Ints) -> str | None:
        """The actor among these speakers who is no responder, if there is just one."""
        tellers = [n for n in np.unique(numbers[~self.responders[numbers]]).tolist() if n != NOBODY]
        return self._actors[tellers[0]] if len(tellers) == 1 else None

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
        self._count(number, cells, 1)
        return number

    def remove(self, number: int, cells: Cells) -> None:
        self._count(number, cells, -1)
        if number != NOBODY and not self["rows"][number]:
            actor, self._actors[number] = self._actors[number], ""
            del self._numbers[actor]
            for name in _names(actor):
                self.names.remove(name, number)

    def _count(self, number: int, cells: Cells, sign: int) -> None:
        amounts = (1, cells.parts > 0, *(getattr(cells, name) for name in _SUMMED))
        self._totals[number] += [sign * amount for amount in amounts]
        vars(self).pop("responders", None)

    def _take(self, actor: str) -> int:
        if (actor := fold_word(actor)) not in self._numbers:
            number = self._numbers[actor] = len(self._actors)
            self._actors.append(actor)
            self._totals = with_room(self._totals, number + 1)
            for name in _names(actor):
                self.names.add(name, number)
        return self._numbers[actor]


def _manner(totals: Ints) -> tuple[Floats, Floats]:
    """The share of "I" among "I" and "you", which is a half without either, and the words in a text."""
    _, texts, length, first, second = totals
    return (first + _PRIOR_PRONOUNS) / (first + second + 2 * _PRIOR_PRONOUNS), length / (texts + (texts == 0))


def _names(actor: str) -> set[Name]:
    """An actor is named in full, or by the first word alone."""
    name = name_of(actor)
    return {name, name[:1]} if name and name[0].isascii() else {name} - {()}
