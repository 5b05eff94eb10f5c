"""Dialogue context: the first ranking, in which a turn also scores by the words of its neighbours."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import Floats, RowIds, least
from graphmem.engine.text.corpus import NO_ROW, Corpus
from graphmem.retrieval.recall.ranker.features import Meaning, Search
from graphmem.retrieval.recall.ranker.speaker_priors import are_peers
from graphmem.retrieval.recall.ranker.weights import BACK, FORWARD, NEAR, UNRELATED_STANDING

CHECKED_FOR_PAIRS = 24
SHORTLISTED_BESIDE = 24  # for each of the other readings of a cue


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
    if weights.to_neighbour and corpus.has_turns:
        before, after = corpus["before"], corpus["after"]
        previous = own[before]
        beside = weights.to_answer * previous + weights.to_neighbour * (previous[before] + own[after])
        matches |= beside > 0
        rough = rough + beside
    rows = np.flatnonzero(matches & search.allowed)

    def odds(some: RowIds) -> Floats:
        cued = search.actor[some] + search.date[some] + weights.title * search.title[some]
        return (weights.words + weights.topic / 2) * rough[some] + cued

    plain = odds(rows)
    chosen = [rows[best_rows(corpus, rows, plain, count)]]
    # The prior only lowers, so it changes nothing unless it lowers one of these.
    if len(rows) > count and _prior(search, chosen[0]).any():
        likely = rows[best_rows(corpus, rows, plain + _prior(search, rows), count)]
        chosen = [likely, chosen[0][:SHORTLISTED_BESIDE]]
    if search.query.is_request and weights.standing:
        standing = np.flatnonzero(corpus["is_standing"] & search.allowed)
        # A preference seldom has the words of a request, so a faint sign of its topic is enough.
        steps = (BACK, FORWARD) if weights.topic_decay else (0, 0)
        standing = standing[(odds(standing) > 0) | own[corpus.around(standing, *steps)].any(axis=0)]
        chosen.append(standing[best_rows(corpus, standing, odds(standing), SHORTLISTED_BESIDE)])
    return np.flatnonzero(np.bincount(np.concatenate(chosen))) if len(chosen) > 1 else chosen[0]


def reach(search: Search, around: RowIds) -> NDArray[np.float64]:
    """How much of a word in each of the nearest turns reaches the row, which is the third of four."""
    weights = search.weights
    found = np.full((NEAR.stop - NEAR.start, around.shape[1]), weights.to_neighbour)
    found[1, search.corpus["has_question"][around[BACK - 1]]] = weights.to_answer
    found[2] = 1
    return found


def chances(search: Search, rows: RowIds) -> tuple[Floats, int]:
    """How likely each row is to be what the cue asks for, up to a factor, and the place of the best match.

    A cue has up to three readings, whose chances add up. Most likely it is about something that the asker
    told. It may be about any turn, however long and whoever's. And a request calls for standing preferences.
    """
    corpus, weights = search.corpus, search.weights
    around = corpus.around(rows, BACK, FORWARD)
    odds, prior = _log_odds(search, around), _prior(search, around[BACK - 1 : BACK + 2])
    # A turn that only borrows its match is no likelier than the neighbour that lends it.
    borrows = (search.words.total[rows] == 0) & ~corpus["has_question"][around[BACK - 1]]
    if search.meaning:
        borrows &= ~search.meaning.is_near[rows]
    told = _softmax(weights.sharpness * (odds + np.where(borrows, prior.min(axis=0), prior[1])))
    plain = _softmax(weights.sharpness * odds)
    found = told + weights.any_turn * plain
    best = int(best_rows(corpus, rows, found, 1)[0])
    if search.query.is_request:
        # Several preferences may bear on one request, so this reading is flatter.
        # A preference seldom has the words of a request, so its meaning counts once more.
        meaning = weights.meaning * search.meaning.similarity[rows] if search.meaning else 0
        standing = _softmax(weights.sharpness / 2 * (odds + prior[1] + meaning))
        standing *= corpus["is_standing"][rows] & (search.voice[corpus["actor"][rows]] == 0)
        found += weights.standing * standing / (standing.sum() + UNRELATED_STANDING)
    return found, best


def _softmax(odds: Floats) -> Floats:
    found = np.exp(np.maximum(odds - odds.max(), -600))
    return np.asarray(found / found.sum())


def _prior(search: Search, rows: RowIds) -> Floats:
    """The log-odds of a turn by its speaker and its length: a long one holds many words by chance."""
    corpus, query = search.corpus, search.query
    odds: Floats = search.voice[corpus["actor"][rows]]
    if query.is_sentence and not query.asks_of_you:
        brevity = np.log(_brevity(search, corpus["whole_length"][rows]))
        odds = odds + search.weights.long_turn * brevity * corpus["is_turn"][rows]
    return odds


def _brevity(search: Search, lengths: NDArray[Any]) -> Floats:
    return np.asarray(np.minimum(1, search.weights.short_turn / np.maximum(lengths, 1)))


def _log_odds(search: Search, around: RowIds) -> Floats:
    """How well each row matches, with the turns around it."""
    corpus, weights, words, rows = search.corpus, search.weights, search.words, around[BACK]
    # Short turns lean on one another, and long ones say what they are about.
    lengths = corpus["whole_length"][around].sum(axis=0) / np.count_nonzero(around, axis=0)
    leaning = np.repeat(_brevity(search, lengths)[None], len(around), axis=0)
    leaning[BACK] = 1
    fading = leaning * weights.topic_decay ** np.abs(np.arange(-BACK, FORWARD + 1))[:, None]
    strength = words.strength.take(around, axis=1)
    # Each word keeps its strongest way to a row, and only then are words added up.
    near = (strength[:, NEAR] * (reach(search, around) * leaning[NEAR])).max(axis=1)
    near = (words.rarity[:, None] * near).sum(axis=0)
    topic = (words.topicality[:, None] * (strength * fading.astype(np.float32)).max(axis=1)).sum(axis=0)
    odds: Floats = weights.words * near / max(near.max(), 1e-9)
    if search.meaning:
        odds = weights.words_beside_meaning * odds + _meaning(search, search.meaning, around, leaning, fading)
    odds += (
        weights.topic * topic + weights.title * search.title[rows] + search.actor[rows] + search.date[rows]
    )
    if search.query.is_sentence:
        odds += _opens(search, around) * leaning[0]
        if are_peers(corpus.speakers):
            odds += _tells_news(search, around) * corpus["is_turn"][rows]
    return odds + weights.pairs * _pairs(search, rows, odds)


def _meaning(search: Search, meaning: Meaning, around: RowIds, leaning: Floats, fading: Floats) -> Floats:
    weights, similarity = search.weights, meaning.similarity[around]
    own: Floats = similarity[BACK]
    if not search.query.searched:
        return weights.meaning * own
    # An answer means what its question did, and a note that stands alone is its own context.
    asked = similarity[BACK - 1] * leaning[BACK - 1] * search.corpus["has_question"][around[BACK - 1]]
    context = np.where(search.corpus["is_turn"][around[BACK]], asked, 2 * own)
    return np.asarray(weights.meaning * (own + (similarity * fading).max(axis=0) + context))


def _opens(search: Search, around: RowIds) -> Floats:
    """People tell their news early in a sitting."""
    earlier_turns = np.count_nonzero(around[:BACK] != NO_ROW, axis=0)
    # Centred, so that a turn has no lead over a note that stands alone.
    early = search.weights.opens * (0.5 - earlier_turns / BACK)
    return np.asarray(early * search.corpus["is_turn"][around[BACK]])


def _tells_news(search: Search, around: RowIds) -> Floats:
    """The log-odds of a turn by its form: peers tell news with a time, a name and "I", often when asked.

    It doesn't hold in a chat with an assistant, where people state their facts inside their questions.
    """
    corpus, weights, rows = search.corpus, search.weights, around[BACK]
    timed = weights.tells_time + weights.tells_time_asked * search.query.asks_when
    return np.asarray(
        timed * corpus["tells_time"][rows]
        + weights.names_something * corpus["names_something"][rows]
        + weights.first_person * (np.log1p(corpus["first_person"][rows]) - 1)
        + weights.follows_question * corpus["has_question"][around[BACK - 1]]
        + weights.ends_asking * corpus["ends_asking"][rows]
    )


def _pairs(search: Search, rows: RowIds, odds: Floats) -> Floats:
    """The share of the query's adjacent words that are adjacent in the best rows.

    In turns it tells nothing.
    """
    found, pairs = np.zeros(len(rows)), search.query.pairs
    if pairs and search.weights.pairs and not search.corpus["is_turn"][rows].all():
        best = best_rows(search.corpus, rows, odds, CHECKED_FOR_PAIRS)
        for place in best[~search.corpus["is_turn"][rows[best]]].tolist():
            found[place] = len(pairs.intersection(pairwise(search.corpus.words.terms_of(rows[place]))))
    return found / (len(pairs) + 1)
