"""Finds a speaker's later word on the matter of a recalled statement, which may lack the query's words.

Likeness can't tell a change of mind from a further remark. So both are shown, and neither is retired.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from graphmem.core.arrays import Floats, Mask, RowIds
from graphmem.core.records import NoteRecord
from graphmem.engine.text.english import STOP_WORDS
from graphmem.engine.text.speakers import NOBODY
from graphmem.engine.text.tokenizer import term, words
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.recall.ranker.features import idf
from graphmem.retrieval.recall.ranker.weights import SMALLEST_CORPUS
from graphmem.semantic.notes.text_index import note_texts

# A longer note is on many matters, so another is like it by chance.
LONGEST_STATEMENT = 40
# The least cosine of two notes' terms, weighed by rarity, and the least sum of it and their vectors'.
ALIKE_IN_WORDS, ALIKE_IN_ALL = 0.1, 0.4
# So many of the notes that share the most with a statement have their cosine worked out.
COMPARED = 20
# If a speaker has told no more than this on later days, it is all shown, since any of it may be the change.
FEW = 3


class LaterWords:
    """Looks among the notes that `allowed` has, by seq."""

    def __init__(self, snapshot: Snapshot, allowed: Mask) -> None:
        self._texts = note_texts(snapshot)
        self._corpus = corpus = self._texts.corpus
        self._allowed = allowed[corpus["seq"]] & (corpus["length"] > 0)

    def is_statement(self, note: NoteRecord) -> bool:
        row = self._corpus.row_of(note.seq)
        return bool(row and self._corpus["whole_length"][row] <= LONGEST_STATEMENT)

    def after(self, note: NoteRecord) -> list[int]:
        """Returns the seqs of the same speaker's later notes that may have changed what `note` says."""
        corpus, row = self._corpus, self._corpus.row_of(note.seq)
        seconds, seqs = corpus["seconds"], corpus["seq"]
        is_later = (seconds > seconds[row]) | ((seconds == seconds[row]) & (seqs > note.seq))
        rows = np.flatnonzero(is_later & self._allowed & (corpus["actor"] == corpus["actor"][row]))
        short = rows[corpus["whole_length"][rows] <= LONGEST_STATEMENT]
        if not len(short):
            return []
        meaning = self._cosines_of_meaning(note, short)
        alike = self._cosines_of_words(row, short, meaning)
        is_alike = alike >= ALIKE_IN_WORDS if meaning is None else (alike := alike + meaning) >= ALIKE_IN_ALL
        if is_alike.any():
            best = short[alike.round(6) == alike.round(6).max()]
            return [int(seqs[max(best, key=lambda each: (seconds[each], seqs[each]))])]
        told = rows[corpus["day"][rows] > corpus["day"][row]]
        if corpus["actor"][row] == NOBODY or len(told) > FEW:
            return []
        return sorted(seqs[np.intersect1d(told, short[~corpus["ends_asking"][short]])].tolist())

    def _cosines_of_meaning(self, note: NoteRecord, rows: RowIds) -> Floats | None:
        vectors = self._corpus.vectors
        if note.seq in self._texts.unembedded or not note.vector or len(note.vector) != vectors.size:
            return None
        return vectors.cosines(np.frombuffer(note.vector, np.int8).astype(np.float64), self._corpus.size)[
            rows
        ]

    def _cosines_of_words(self, row: int, rows: RowIds, meaning: Floats | None) -> Floats:
        """Returns the cosine of each of `rows` with `row`, or 0 for those that can't be the nearest."""
        corpus, own = self._corpus, self._rarities(self._corpus.words.terms_of(row))
        products = np.zeros(corpus.size)
        for one, rarity in own.items():
            products[corpus.words.rows(one)] += rarity**2
        products, found = products[rows] / (_length(own) or 1), np.zeros(len(rows))
        for rough in [products] if meaning is None else [products, meaning]:
            for at in np.lexsort((-corpus["seq"][rows], -rough.round(6)))[:COMPARED]:
                if products[at]:
                    found[at] = products[at] / _length(self._rarities(corpus.words.terms_of(rows[at])))
        return found

    def _rarities(self, terms: Iterable[str]) -> dict[str, float]:
        telling = sorted(one for one in set(terms) - _stop_terms() if any(map(str.isalnum, one)))
        holding = np.array([self._corpus.words.frequency(one) for one in telling], np.float64)
        return dict(zip(telling, idf(holding, self._corpus.rows + SMALLEST_CORPUS).tolist(), strict=True))


def _length(vector: dict[str, float]) -> float:
    return float(np.linalg.norm(list(vector.values())))


@cache
def _stop_terms() -> frozenset[str]:
    return frozenset(term(word) for each in STOP_WORDS for word in words(each))
