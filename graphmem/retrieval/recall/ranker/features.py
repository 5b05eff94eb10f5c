"""Ranking features: how each row by itself matches a query in words, actor, date and meaning."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import Floats, Ints, Mask, RowIds
from graphmem.core.times import SECOND, to_datetime
from graphmem.engine.text.corpus import Corpus
from graphmem.engine.text.postings import Postings
from graphmem.retrieval.recall.ranker.query import TextQuery
from graphmem.retrieval.recall.ranker.speaker_priors import voice_odds
from graphmem.retrieval.recall.ranker.weights import (
    LEAST_COSINE,
    LEAST_SPREAD,
    RARITY_PRIOR,
    TOPIC_PRIOR,
    Weights,
)
from graphmem.retrieval.recall.time_cues import stretches

MOST_TERMS = 32  # Of a longer cue, the rarest are searched for.
LEAST_NAME_EXAMPLES, NAME_EXAMPLES = 10, 128


@dataclass(frozen=True, slots=True)
class WordEvidence:
    terms: list[str]
    strength: NDArray[np.float32]  # BM25's term frequency part: a line a term, a column a row
    rarity: Floats  # among notes; sums to under 1
    topicality: Floats  # rarity among sittings: a word that fills one sitting marks its topic
    total: Floats  # each row's BM25
    known_share: float  # how many of the cue's words the space knows


@dataclass(frozen=True, slots=True)
class Meaning:
    similarity: Floats  # 0 for the average row and 1 for the nearest
    is_near: Mask
    nearest: float


@dataclass(frozen=True, slots=True)
class Search:
    """One query put to one corpus, with the evidence of every row."""

    corpus: Corpus
    query: TextQuery
    weights: Weights
    words: WordEvidence
    meaning: Meaning | None
    actor: Floats
    voice: Floats  # by speaker's number
    date: Floats
    is_dated: Mask
    title: Floats
    allowed: Mask
    # Given a note's seq, those to which a link may lead. Without it, any with a name in common.
    linkable: Callable[[int], Ints] | None = None
    # By row, the names that links from it may follow, once they have been looked up
    names: dict[int, list[tuple[Postings, list[str], float]]] = field(default_factory=dict)


def gather_evidence(
    corpus: Corpus, query: TextQuery, vector: Floats | None, allowed: Mask | None, weights: Weights
) -> Search:
    allowed = np.ones(corpus.size, np.bool_) if allowed is None else allowed
    words = _words(corpus, query, allowed, weights)
    meaning = _meaning(corpus, query, vector, allowed)
    actor, (dated, is_dated) = _actors(corpus, query, weights), _dates(corpus, query, weights)
    voice, title = voice_odds(corpus.speakers, query, weights), _titles(corpus, words)
    return Search(corpus, query, weights, words, meaning, actor, voice, dated, is_dated, title, allowed)


def _words(corpus: Corpus, query: TextQuery, allowed: Mask, weights: Weights) -> WordEvidence:
    families = _families(corpus, query, weights)
    strength = np.zeros((len(families), corpus.size), np.float32)
    notes, sittings, total = np.zeros(len(families)), np.zeros(len(families)), np.zeros(corpus.size)
    scale = np.array([weights.aside if term in query.asides else 1.0 for term in families])
    length, sitting = corpus["length"], corpus["sitting"]
    per_word = weights.length_penalty * corpus.rows / max(corpus.total_length, 1)
    # The postings of all terms are scored at once, and then taken apart by family.
    rows, counts, sizes = corpus.words.gather([each for family in families.values() for each in family])
    damping = weights.saturation * (1 - weights.length_penalty + per_word * length[rows])
    found = (counts * (weights.saturation + 1) / (counts + damping)).astype(np.float32) * allowed[rows]
    borders, at = [0, *sizes.cumsum().tolist()], 0
    for line, (term, family) in enumerate(families.items()):
        first, own, end = borders[at], borders[at + (family[0] == term)], borders[at + len(family)]
        at += len(family)
        strength[line, rows[first:own]] = found[first:own]
        if own < end:
            np.maximum.at(strength[line], rows[own:end], found[own:end] * np.float32(weights.variants))
        counted = rows[first:own] if own > first else np.flatnonzero(np.bincount(rows[own:end]))
        seen = np.zeros(corpus.size, np.bool_)
        seen[sitting[counted]] = True
        notes[line], sittings[line] = len(counted), np.count_nonzero(seen)
    rarity, topicality = scale * idf(notes, corpus.rows), scale * idf(sittings, corpus.sittings)
    rarity, topicality = rarity / (rarity.sum() + RARITY_PRIOR), topicality / (topicality.sum() + TOPIC_PRIOR)
    for share, line_strength in zip(rarity, strength, strict=True):
        total += np.float32(share) * line_strength
    known_share = len(families) / max(1, min(len(query.searched), MOST_TERMS))
    return WordEvidence(list(families), strength, rarity, topicality, total, known_share)


def _families(corpus: Corpus, query: TextQuery, weights: Weights) -> dict[str, list[str]]:
    """The indexed terms that stand for each term of the query, the term itself first."""
    frequency = corpus.words.frequency
    terms = list(query.searched)
    if len(terms) > MOST_TERMS:
        terms = sorted(filter(frequency, terms), key=frequency)[:MOST_TERMS]
    families = {}
    for term in terms:
        variants = corpus.variants.of(term) if weights.variants and term not in query.asides else []
        variants += [other for other in query.synonyms.get(term, ()) if frequency(other)]
        if family := ([term] if frequency(term) else []) + variants:
            families[term] = family
    return families


def idf(holding: Floats, among: int) -> Floats:
    return np.log1p((among - holding + 0.5) / (holding + 0.5))


def _actors(corpus: Corpus, query: TextQuery, weights: Weights) -> Floats:
    """Favours what a named actor said, and the notes outside any conversation that name the actor."""
    found = np.zeros(corpus.size)
    for actor in query.actors:
        naming = corpus.words.rows(min(actor.terms, key=corpus.words.frequency))
        found[naming[corpus["actor"][naming] == 0]] = weights.actor
        for number in actor.numbers:
            found[corpus["actor"] == number] = weights.actor
    return found


def _dates(corpus: Corpus, query: TextQuery, weights: Weights) -> tuple[Floats, Mask]:
    """Favours notes from a named date, those soon after it, which tell of it, and those that refer to it.

    The mask leaves out the notes that are only soon after.
    """
    found, refers, within = (
        np.zeros(corpus.size),
        np.zeros(corpus.size, np.bool_),
        np.zeros(corpus.size, np.bool_),
    )
    if not query.dates or not weights.date:
        return found, within
    day, micros = corpus["day"], corpus["seconds"] * SECOND
    years = (date.fromordinal(edge).year for edge in (day[day > 0].min(), day.max()))
    for stretch in stretches(query.dates, query.zone, *years):
        within |= (micros >= stretch.since) & (micros < stretch.until) & (day > 0)
        if stretch.is_limit:
            continue
        first, last = (
            to_datetime(edge, query.zone).toordinal() for edge in (stretch.since, stretch.until - 1)
        )
        later = np.flatnonzero(
            (micros >= stretch.until) & (day >= last) & (day <= last + 5 * weights.after_date_days)
        )
        fading = weights.after_date * np.exp((last - day[later]) / weights.after_date_days)
        found[later] = np.maximum(found[later], fading)
        refers |= (corpus["refers_from"] <= last) & (corpus["refers_until"] > first)
    found[refers] = weights.after_date
    found[within] = weights.date
    return found, within | refers


def _meaning(corpus: Corpus, query: TextQuery, vector: Floats | None, allowed: Mask) -> Meaning | None:
    if vector is None or len(vector) != corpus.vectors.size:
        return None
    # A name pulls a query's vector towards every greeting that holds the name.
    for actor in query.actors[:2]:
        naming = corpus.words.rows(actor.terms[0])
        if len(naming) >= LEAST_NAME_EXAMPLES:
            vector = corpus.vectors.without(vector, _newest(corpus, naming, NAME_EXAMPLES))
    cosines = corpus.vectors.cosines(vector, corpus.size)
    # A bare vector ranks by its plain cosine. Beside words, only what stands out from the average counts.
    mean = max(0, round(float(cosines.sum()) / corpus.vectors.count, 9)) if query.searched else 0
    cosines *= allowed
    nearest = float(cosines.max())
    similarity = np.maximum(cosines - mean, 0) / max(nearest - mean, LEAST_SPREAD)
    return Meaning(similarity, cosines > (LEAST_COSINE if query.searched else 0), nearest)


def _newest(corpus: Corpus, rows: RowIds, count: int) -> RowIds:
    return rows[np.argsort(corpus["seq"][rows], kind="stable")[-count:]]


def _titles(corpus: Corpus, words: WordEvidence) -> Floats:
    """Near 1 for a row when the query names all that it is about, and near 0 for half of that."""
    found = np.zeros(corpus.size)
    if named := corpus.titles.rare(words.terms, corpus.size):
        rows, _, _ = corpus.titles.gather(named)
        np.add.at(found, rows, 1.0)
        found[rows] = (found[rows] / corpus["title_length"][rows]) ** 2
    return found
