"""Relevance: whether the best matches of a cue bear on it at all, on a scale that compares across cues."""

import math
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Mask, RowIds
from graphmem.engine.text.tokenizer import term, words
from graphmem.retrieval.recall.ranker.features import Search, idf
from graphmem.retrieval.recall.ranker.query import TextQuery
from graphmem.retrieval.recall.ranker.rank import Hit
from graphmem.retrieval.recall.ranker.weights import LEAST_COSINE, SMALLEST_CORPUS

# A text that holds this share of a cue's words, weighed by their rarity, is surely about it.
SURE_COVERAGE = 0.7
# A word in a long text, or in another form, counts for less, but for at least this much.
FAINTEST = 0.7
# In fewer words than this, a match is seldom by chance, so less is needed.
CHANCE_WORDS = 2_500
# A cue about the asker, or about what the space knows by name, needs this share of that.
FAMILIAR = 0.3
# A cue counts as at most this many words of the rarest kind.
LONGEST_CUE = 12
# What is left for a text that has nothing of the cue but its actor or its neighbours
INDIRECT = 0.4


class Judged(NamedTuple):
    seq: int
    relevance: float  # from 0 to 1
    held: dict[str, float]  # the cue's terms that it holds, and the share of the cue that each is
    part: int  # the part of the text that matches best


def subject_of(query: TextQuery) -> list[str]:
    """The terms that say what a cue is about: not an actor, a date or the wording of a request."""
    dated = {term(word) for word in words(query.date_words)}
    return [one for one in query.searched if one not in query.asides and one not in dated]


def confidence(query: TextQuery, coverage: float, known_words: float, *, names_a_thing: bool) -> float:
    """From 0 to 1, that a space whose best match has this coverage knows of the cue's subject."""
    needed = SURE_COVERAGE * min(1, math.log(known_words + 2) / math.log(CHANCE_WORDS))
    is_personal = query.first_person or query.asks_of_you or query.is_request or query.actors
    # Another language keeps its stop words, which no note need hold.
    if is_personal or names_a_thing or not query.is_english or any(day.is_relative for day in query.dates):
        needed *= FAMILIAR
    return min(1, coverage / needed) ** 2


def judge(hits: list[Hit], *, names_a_thing: bool) -> list[Judged]:
    """`hits` are those of one search, best first."""
    if not hits or (search := hits[0].search) is None:
        return []
    corpus, rows, subject = search.corpus, np.array([hit.row for hit in hits]), subject_of(search.query)
    terms, shares = _shares(search, subject)
    strength = search.words.strength[:, rows][[search.words.terms.index(one) for one in terms]]
    holds = strength > 0
    coverage = (
        float((shares @ (holds * strength.clip(FAINTEST, 1))).max())
        if subject
        else float(bool(search.query.searched))
    )
    if search.meaning:
        coverage = max(
            coverage, (search.meaning.nearest - LEAST_COSINE / 2) * bool(search.meaning.is_near.any())
        )
    sure = confidence(search.query, coverage, corpus.total_length, names_a_thing=names_a_thing)
    is_direct = holds.any(axis=0) | _is_wanted(search, rows) | (not subject)
    return [
        Judged(
            hit.seq,
            sure * hit.score / hits[0].score * (1 if direct or _is_linked(hit) else INDIRECT),
            {one: share for one, share, has in zip(terms, shares.tolist(), held, strict=True) if has},
            hit.row - corpus.row_of(hit.seq),
        )
        for hit, direct, held in zip(hits, is_direct.tolist(), holds.T.tolist(), strict=True)
    ]


def _shares(search: Search, subject: list[str]) -> tuple[list[str], Floats]:
    """The terms that were found, and their shares of the cue. A word that no text holds is the rarest."""
    corpus, found = search.corpus, set(search.words.terms)
    among = corpus.rows + SMALLEST_CORPUS
    rarity = idf(np.array([max(corpus.words.frequency(one), one in found) for one in subject], float), among)
    whole = min(rarity.sum(), LONGEST_CUE * float(idf(np.zeros(1), among)[0]))
    is_found = np.array([one in found for one in subject], np.bool_)
    return [one for one in subject if one in found], rarity[is_found] / max(whole, 1e-9)


def _is_wanted(search: Search, rows: RowIds) -> Mask:
    """Whether rows match without words: by date or meaning, as an answer, or as a request's preference."""
    corpus = search.corpus
    before = corpus.around(rows, 1, 0)[0]
    wanted = search.is_dated[rows] | (corpus["has_question"][before] & (search.words.total[before] > 0))
    wanted |= corpus["is_standing"][rows] & search.query.is_request
    return np.asarray(wanted | search.meaning.is_near[rows] if search.meaning else wanted)


def _is_linked(hit: Hit) -> bool:
    return any(link.shared_name is not None for link in hit.trail.links)
