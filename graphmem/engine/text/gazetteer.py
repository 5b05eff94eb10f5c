"""Gazetteer: finding known names in a run of words."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Generic, TypeVar

from graphmem.engine.text.english import STOP_WORDS
from graphmem.engine.text.tokenizer import normal, term, words

Name = tuple[str, ...]
T = TypeVar("T", bound=Hashable)

_QUALIFIER = re.compile(r"(?<=\S)\s+\([^()]*\)$")


def unqualified(label: str) -> str:
    """The "Mercury" of "Mercury (planet)"."""
    return _QUALIFIER.sub("", label)


def name_of(label: str) -> Name:
    """The terms by which a text names `label`. "Mercury (planet)" is named by "Mercury"."""
    return tuple(term(word) for word in words(unqualified(normal(label))))


def is_distinct(label: str) -> bool:
    """Whether finding `label` in a text means anything, which it doesn't for "It" or "The Who"."""
    return any(word.lower() not in STOP_WORDS for word in words(unqualified(normal(label))))


def holds(terms: Name, name: Name) -> bool:
    return any(terms[at : at + len(name)] == name for at, first in enumerate(terms) if first == name[0])


class Gazetteer(Generic[T]):
    """Names of one or more terms, and who bears each."""

    def __init__(self) -> None:
        self._bearers: dict[Name, list[T]] = {}
        self._lengths: dict[str, Counter[int]] = {}

    def add(self, name: Name, bearer: T) -> None:
        if name not in self._bearers:
            self._lengths.setdefault(name[0], Counter())[len(name)] += 1
        self._bearers.setdefault(name, []).append(bearer)

    def remove(self, name: Name, bearer: T) -> None:
        self._bearers[name].remove(bearer)
        if not self._bearers[name]:
            del self._bearers[name]
            self._lengths[name[0]] -= Counter([len(name)])
            if not self._lengths[name[0]]:
                del self._lengths[name[0]]

    def find(self, terms: Sequence[str]) -> Iterator[tuple[range, list[T]]]:
        """Where each name stands in `terms`, and its bearers: from the left, and the longest first."""
        for start, first in enumerate(terms):
            if first in self._lengths:
                for length in sorted(self._lengths[first], reverse=True):
                    name = tuple(terms[start : start + length])
                    if len(name) == length and name in self._bearers:
                        yield range(start, start + length), self._bearers[name]
