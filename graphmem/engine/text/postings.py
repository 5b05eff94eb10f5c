"""Inverted index: the rows that hold each term, loaded in bulk and then changed one row at a time."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import RowIds

_COUNT_BITS = 4  # A posting is a row and a count in 32 bits. BM25 has saturated long before 15.
_MAX_COUNT = (1 << _COUNT_BITS) - 1


class Coded(NamedTuple):
    """The terms of many rows, end to end, as positions in `vocabulary`, and how many each row has."""

    vocabulary: list[str]
    codes: RowIds
    sizes: RowIds


class Postings:
    """The rows that hold each term, and the terms of each row in their order. Row 0 is empty."""

    def __init__(self) -> None:
        self._lists: dict[str, array[int]] = {}
        # The terms of the loaded rows lie end to end, and those of later rows are apart.
        self._loaded, self._starts = np.empty(0, object), np.zeros(2, np.intp)
        self._added: list[tuple[str, ...]] = []

    def load(self, rows: Coded) -> list[str]:
        """Fill an empty index from row 1 on, and return its terms."""
        self._loaded = np.array(rows.vocabulary, object)[rows.codes]
        self._starts = np.concatenate([self._starts, rows.sizes.cumsum()])
        keys = rows.codes << 32
        keys |= np.repeat(np.arange(1, len(rows.sizes) + 1) << _COUNT_BITS, rows.sizes)
        keys.sort()
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        keys = keys[firsts] | np.minimum(np.diff(firsts, append=len(keys)), _MAX_COUNT)
        packed = keys.astype(np.uint32).tobytes()
        edges = (4 * keys.searchsorted(np.arange(len(rows.vocabulary) + 1) << 32)).tolist()
        lists = [array("I", packed[start:end]) for start, end in pairwise(edges)]
        self._lists = dict(zip(rows.vocabulary, lists, strict=True))
        return rows.vocabulary

    def terms_of(self, row: int) -> tuple[str, ...]:
        if row >= (loaded := len(self._starts) - 1):
            return self._added[row - loaded]
        return tuple(self._loaded[self._starts[row] : self._starts[row + 1]])

    def append(self, terms: Sequence[str]) -> list[str]:
        """Add the next row, and return the terms that no row held before."""
        base, lists, new = (len(self._starts) - 1 + len(self._added)) << _COUNT_BITS, self._lists, []
        self._added.append(tuple(terms))
        for term, count in Counter(terms).items() if terms else ():
            if (postings := lists.get(term)) is None:
                postings = lists[term] = array("I")
                new.append(term)
            postings.append(base | (count if count < _MAX_COUNT else _MAX_COUNT))
        return new

    def remove(self, row: int) -> list[str]:
        """Empty a row, and return the terms that no row holds any more."""
        gone = []
        for term in set(self.terms_of(row)):
            postings = self._lists[term]
            del postings[bisect_left(postings, row << _COUNT_BITS)]
            if not postings:
                del self._lists[term]
                gone.append(term)
        if row >= (loaded := len(self._starts) - 1):
            self._added[row - loaded] = ()
        else:
            self._loaded[self._starts[row] : self._starts[row + 1]] = ""
        return gone

    def __len__(self) -> int:
        return len(self._lists)

    def __iter__(self) -> Iterator[str]:
        return iter(self._lists)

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
