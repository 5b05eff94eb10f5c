"""Ranking: the best texts of a corpus for a query, a vector, or both."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from graphmem.core.arrays import Floats, Ints, Mask, RowIds
from graphmem.engine.index.trails import Trail
from graphmem.engine.text.corpus import Corpus
from graphmem.retrieval.recall.ranker.dialogue import best_rows, chances, shortlist
from graphmem.retrieval.recall.ranker.features import Search, gather_evidence
from graphmem.retrieval.recall.ranker.multi_hop import Hop, walk
from graphmem.retrieval.recall.ranker.query import TextQuery
from graphmem.retrieval.recall.ranker.reasons import reasons
from graphmem.retrieval.recall.ranker.weights import (
    BEST_MATCH_LEAD,
    DEFAULT_WEIGHTS,
    LEAST_CONFIDENCE,
    SCORE_POWER,
    Weights,
)

SHORTLIST = 120


@dataclass(frozen=True, slots=True)
class Hit:
    seq: int
    score: float  # between 0 and 1
    trail: Trail
    # What found a text, and the row of its best part, for `relevance` to judge it by
    search: Search | None = field(default=None, repr=False, compare=False)
    row: int = 0


def rank(
    corpus: Corpus,
    query: TextQuery,
    k: int,
    *,
    vector: Floats | None = None,
    allowed: Mask | None = None,
    weights: Weights = DEFAULT_WEIGHTS,
    linkable: Callable[[int], Ints] | None = None,
) -> list[Hit]:
    """The `k` best texts among the rows that are `allowed`."""
    if not corpus.rows:
        return []
    search = gather_evidence(corpus, query, vector, allowed, weights)
    search = replace(search, linkable=linkable) if linkable else search
    rows = shortlist(search, max(SHORTLIST, 2 * k))
    if not len(rows):
        return []
    rows, first_chances = _first_ranking(search, rows)
    hops = walk(search, rows, first_chances)
    direct = np.zeros(corpus.size)
    direct[rows] = first_chances
    winners, visits = _winners(corpus, rows, direct, hops, k)
    scores = (_confidence(search, int(rows[0])) * (visits / visits[0]) ** SCORE_POWER).round(6)
    trails = reasons(search, winners, scores.tolist(), direct, hops)
    return [
        Hit(seq, trail.strength, trail, search, row)
        for seq, row, trail in zip(corpus["seq"][winners].tolist(), winners.tolist(), trails, strict=True)
    ]


def _first_ranking(search: Search, rows: RowIds) -> tuple[RowIds, Floats]:
    """The best part of each text, best first, and the chance that each is the one asked for."""
    found, best = chances(search, rows)
    if found.max() > found[best] * (1 + 1e-6):
        found[best] = BEST_MATCH_LEAD * found.max()
    order = _one_of_each(search.corpus, rows, np.log(found))
    return rows[order], found[order] / found[order].sum()


def _winners(corpus: Corpus, rows: RowIds, direct: Floats, hops: list[Hop], k: int) -> tuple[RowIds, Floats]:
    visits = direct.copy()
    for hop in hops:
        visits[hop.rows] += hop.chances
    visits[rows[0]] = 0
    visits[rows[0]] = max(direct[rows[0]], BEST_MATCH_LEAD * visits.max() if hops else 0)
    visited = np.flatnonzero(visits > 0)
    winners = visited[_one_of_each(corpus, visited, np.log(visits[visited]))[:k]]
    return winners, visits[winners]


def _one_of_each(corpus: Corpus, rows: RowIds, scores: Floats) -> RowIds:
    order = best_rows(corpus, rows, scores, len(rows))
    _, firsts = np.unique(corpus["seq"][rows[order]], return_index=True)
    return order[np.sort(firsts)]


def _confidence(search: Search, best: int) -> float:
    """How much of the cue the best text has: of its words, or of its meaning."""
    words = search.words
    held = words.rarity[words.strength[:, best] > 0].sum() / max(words.rarity.sum(), 1e-9) * words.known_share
    nearest = search.meaning.nearest if search.meaning else 0
    return float(LEAST_CONFIDENCE + (1 - LEAST_CONFIDENCE) * min(1, max(held, nearest)))
