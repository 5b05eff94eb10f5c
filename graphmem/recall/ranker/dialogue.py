"""Dialogue context: the first ranking, in which a turn also scores by the words of its neighbours."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import Floats, RowIds, least
from graphmem.recall.ranker.features import Meaning, Search
from graphmem.recall.ranker.weights import BACK, FORWARD, NEAR
from graphmem.text.corpus import NO_ROW, Corpus

CHECKED_FOR_PAIRS = 24


def best_rows(corpus: Corpus, rows: RowIds, scores: Floats, count: int) -> RowIds:
    """The places of the `count` highest scores, best first. Of equals, the newest first."""
    return least(-scores.round(9), count, lambda places: (-corpus["seq"][rows[places]], rows[places]))


def shortlist(search: Search, count: int) -> RowIds:
    """The rows that a rough score finds worth a closer look."""
    corpus, weights, own = search.corpus, search.weights, search.words.total
    own = own / max(own.max(), 1e-9)
    matches = (own > 0) | (search.actor > 0) | search.is_dated
    rough = own
    if search.meaning:
        matches |= search.meaning.is_near
        rough = own + search.meaning.similarity
    if weights.to_next and corpus.has_turns:
        before, after = corpus["before"], corpus["after"]
        previous = own[before]
        beside = weights.to_answer * previous + weights.to_second_next * previous[before]
        beside += weights.to_previous * own[after]
        matches |= beside > 0
        rough = rough + beside
    rows = np.flatnonzero(matches & search.allowed)
    rough = (weights.words + weights.topic / 2) * rough[rows] + search.actor[rows] + search.date[rows]
    return rows[best_rows(corpus, rows, rough + weights.title * search.title[rows], count)]


def reach(search: Search, around: RowIds) -> NDArray[np.float64]:
    """How much of a word in each of the five nearest turns reaches the middle one."""
    weights = search.weights
    shares = [weights.to_second_next, weights.to_next, 1, weights.to_previous, weights.to_previous**2]
    found = np.repeat(np.array(shares)[:, None], around.shape[1], axis=1)
    found[1, search.corpus["has_question"][around[BACK - 1]]] = weights.to_answer
    return found


def log_odds(search: Search, rows: RowIds) -> Floats:
    """How likely each row is to be what the query asks for."""
    weights, words = search.weights, search.words
    around = search.corpus.around(rows, BACK, FORWARD)
    fading = weights.topic_decay ** np.abs(np.arange(-BACK, FORWARD + 1))[:, None]
    strength = words.strength[:, around]
    # Each word keeps its strongest way to a row, and only then are words added up.
    near = (words.rarity[:, None] * (strength[:, NEAR] * reach(search, around)).max(axis=1)).sum(axis=0)
    topic = (words.topicality[:, None] * (strength * fading).max(axis=1)).sum(axis=0)
    odds: Floats = weights.words * near / max(near.max(), 1e-9)
    if search.meaning:
        odds = weights.words_beside_meaning * odds + _meaning(search, search.meaning, around, fading)
    odds += (
        weights.topic * topic + weights.title * search.title[rows] + search.actor[rows] + search.date[rows]
    )
    if search.query.is_sentence:
        odds += _answerlike(search, around)
    return odds + weights.pairs * _pairs(search, rows, odds)


def _meaning(search: Search, meaning: Meaning, around: RowIds, fading: Floats) -> Floats:
    weights, similarity = search.weights, meaning.similarity[around]
    own: Floats = similarity[BACK]
    if not search.query.searched:
        return weights.meaning * own
    question = similarity[BACK - 1] * search.corpus["has_question"][around[BACK - 1]]
    context = (
        weights.meaning_of_question * question + weights.meaning_of_second_previous * similarity[BACK - 2]
    )
    context += weights.meaning_of_topic * (similarity * fading).max(axis=0)
    # A note that stands alone is its own context.
    alone = weights.meaning_alone * own * ~search.corpus["is_turn"][around[BACK]]
    return np.asarray(weights.meaning * own + context + alone)


def _answerlike(search: Search, around: RowIds) -> Floats:
    """People tell their news early, in the first person, with names, and not as a question."""
    corpus, weights, rows = search.corpus, search.weights, around[BACK]
    earlier_turns = np.count_nonzero(around[:BACK] != NO_ROW, axis=0)
    turn = weights.opens * (1 - earlier_turns / BACK) + weights.asks * corpus["ends_asking"][rows]
    turn += weights.first_person * (np.log1p(corpus["first_person"][rows]) - 1)
    turn += weights.names_something * corpus["names_something"][rows]
    turn += (weights.says_when + weights.says_when_asked * search.query.asks_when) * corpus["says_when"][rows]
    turn += weights.answers * corpus["has_question"][around[BACK - 1]]
    return np.asarray(turn * corpus["is_turn"][rows])


def _pairs(search: Search, rows: RowIds, odds: Floats) -> Floats:
    """The share of the query's adjacent words that are adjacent in each of the best rows."""
    found, pairs = np.zeros(len(rows)), search.query.pairs
    if pairs and search.weights.pairs:
        for place in best_rows(search.corpus, rows, odds, CHECKED_FOR_PAIRS).tolist():
            found[place] = len(pairs.intersection(pairwise(search.corpus.words.terms_of(rows[place]))))
    return found / (len(pairs) + 1)
