"""Rank a corpus against a question, a vector, or both."""

from dataclasses import dataclass

import numpy as np

from graphmem.recall.text.corpus import Corpus
from graphmem.recall.text.evidence import Mask, Search, gather_evidence
from graphmem.recall.text.links import Hop, walk
from graphmem.recall.text.postings import Rows
from graphmem.recall.text.question import Question
from graphmem.recall.text.reasons import Reason, reasons
from graphmem.recall.text.turns import best_rows, log_odds, shortlist
from graphmem.recall.text.vectors import Floats
from graphmem.recall.text.weights import DEFAULT_WEIGHTS, Weights

SHORTLIST = 120
BEST_MATCH_LEAD = 1.1  # The note that matches best stays ahead of the notes that it leads to.
SCORE_POWER = 0.25  # Chances fall by orders of magnitude down a list; scores should read as degrees.
LEAST_CONFIDENCE = 0.4


@dataclass(frozen=True, slots=True)
class Hit:
    seq: int
    score: float  # between 0 and 1
    reason: Reason


def rank(
    corpus: Corpus,
    question: Question,
    k: int,
    *,
    vector: Floats | None = None,
    allowed: Mask | None = None,
    weights: Weights = DEFAULT_WEIGHTS,
) -> list[Hit]:
    """The `k` best texts among the rows that are `allowed`."""
    if not corpus.rows:
        return []
    search = gather_evidence(corpus, question, vector, allowed, weights)
    rows = shortlist(search, max(SHORTLIST, 2 * k))
    if not len(rows):
        return []
    rows, chances = _first_ranking(search, rows)
    hops = walk(search, rows, chances)
    direct = np.zeros(corpus.size)
    direct[rows] = chances
    winners, visits = _winners(corpus, rows, direct, hops, k)
    scores = (_confidence(search, int(rows[0])) * (visits / visits[0]) ** SCORE_POWER).round(6)
    found = zip(
        corpus["seq"][winners].tolist(), scores.tolist(), reasons(search, winners, direct, hops), strict=True
    )
    return [Hit(*hit) for hit in found]


def _first_ranking(search: Search, rows: Rows) -> tuple[Rows, Floats]:
    """The best part of each text, best first, and the chance that each is the one asked for."""
    odds = log_odds(search, rows)
    order = _one_of_each(search.corpus, rows, odds)
    chances = np.exp(search.weights.sharpness * (odds[order] - odds.max()))
    return rows[order], chances / chances.sum()


def _winners(corpus: Corpus, rows: Rows, direct: Floats, hops: list[Hop], k: int) -> tuple[Rows, Floats]:
    visits = direct.copy()
    for hop in hops:
        visits[hop.rows] += hop.chances
    visits[rows[0]] = 0
    visits[rows[0]] = max(direct[rows[0]], BEST_MATCH_LEAD * visits.max() if hops else 0)
    visited = np.flatnonzero(visits > 0)
    winners = visited[_one_of_each(corpus, visited, np.log(visits[visited]))[:k]]
    return winners, visits[winners]


def _one_of_each(corpus: Corpus, rows: Rows, scores: Floats) -> Rows:
    order = best_rows(corpus, rows, scores, len(rows))
    _, firsts = np.unique(corpus["seq"][rows[order]], return_index=True)
    return order[np.sort(firsts)]


def _confidence(search: Search, best: int) -> float:
    """How much of the cue the best text has: of its words, or of its meaning."""
    words = search.words
    held = words.rarity[words.strength[:, best] > 0].sum() / max(words.rarity.sum(), 1e-9) * words.known_share
    nearest = search.meaning.nearest if search.meaning else 0
    return float(LEAST_CONFIDENCE + (1 - LEAST_CONFIDENCE) * min(1, max(held, nearest)))
