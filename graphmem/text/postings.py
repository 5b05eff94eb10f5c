"""Inverted index: the rows that hold each term, added and removed one row at a time."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np

from graphmem.core.arrays import RowIds

_COUNT_BITS = 4  # A posting is a row and a count in 32 bits. BM25 has saturated long before 15.
_MAX_COUNT = (1 << _COUNT_BITS) - 1


class Postings:
    """The rows that hold each term, and the terms of each row in their order."""

    def __init__(self) -> None:
        self._lists: dict[str, array[int]] = {}
        self.terms_of: list[tuple[str, ...]] = []

    def append(self, terms: Sequence[str]) -> list[str]:
        """Add the next row, and return the terms that no row held before."""
        base, lists, new = len(self.terms_of) << _COUNT_BITS, self._lists, []
        self.terms_of.append(tuple(terms))
        for term, count in Counter(terms).items() if terms else ():
            if (postings := lists.get(term)) is None:
                postings = lists[term] = array("I")
                new.append(term)
            postings.append(base | (count if count < _MAX_COUNT else _MAX_COUNT))
        return new

    def remove(self, row: int) -> list[str]:
        """Empty a row, and return the terms that no row holds any more."""
        gone = []
        for term in set(self.terms_of[row]):
            postings = self._lists[term]
            del postings[bisect_left(postings, row << _COUNT_BITS)]
            if not postings:
                del self._lists[term]
                gone.append(term)
        self.terms_of[row] = ()
        return gone

    def __len__(self) -> int:
        return len(self._lists)

    def frequency(self, term: str) -> int:
        return len(self._lists.get(term, ()))

    def rare(self, terms: Sequence[str], limit: int) -> list[str]:
        """The distinct ones of `terms` that some rows hold, but at most `limit`."""
        lists = self._lists
        return [term for term in dict.fromkeys(terms) if term in lists and len(lists[term]) <= limit]

    def rows(self, term: str) -> RowIds:
        return self.gather([term])[0] if term in self._lists else np.empty(0, np.intp)

    def gather(self, terms: Sequence[str]) -> tuple[RowIds, RowIds, RowIds]:
        """The postings of known terms, end to end: their rows, their counts, and how many each term has."""
        lists = [self._lists[term] for term in terms]
        packed = np.frombuffer(b"".join(lists), np.uint32).astype(np.intp)
        return packed >> _COUNT_BITS, packed & _MAX_COUNT, np.array([len(one) for one in lists], np.intp)
