"""Multi-hop retrieval: from the best notes to those that share a name and hold the rest of the query.

"Who wrote the book that the film Alpha is based on?" finds the film's note by its words. That names the
book, whose note has "wrote" and little else of the query. A walker stands on each note with the
probability that the first ranking gives it, and takes up to two hops; a note scores its chance of a visit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from graphmem.core.arrays import Floats, Mask, RowIds
from graphmem.engine.text.postings import Postings
from graphmem.retrieval.recall.ranker.dialogue import best_rows
from graphmem.retrieval.recall.ranker.features import Search
from graphmem.retrieval.recall.ranker.weights import LEAST_NEED, LEAST_REST, RARITY_POWER, SMALLEST_CORPUS

WALKERS = (4, 2)  # How many chains of notes go on, at each hop
LEAST_CHANCE = 0.02
COMMONEST_LINK = 100  # A name that more notes hold leads nowhere in particular.
UNLINKED = 24  # The best notes so far compete with the linked ones, as a question may have two halves.


@dataclass(frozen=True, slots=True)
class Hop:
    """Where the walkers go from one row."""

    trail: tuple[int, ...]  # the linked rows that led to that row, and the row itself
    rows: RowIds  # ascending
    chances: Floats
    is_linked: Mask


@dataclass(frozen=True, slots=True)
class _Walker:
    visited: tuple[int, ...]
    trail: tuple[int, ...]
    chance: float


def walk(search: Search, rows: RowIds, chances: Floats) -> list[Hop]:
    """The hops from `rows`, which come best first with their chances."""
    weights, hops = search.weights, []
    starts = zip(rows[: WALKERS[0]].tolist(), chances.tolist(), strict=False)
    is_turn = search.corpus["is_turn"]
    # Hops from turns count for little, so only the best turn is worth the time.
    walkers = [
        _Walker((row,), (row,), chance) for row, chance in starts if row == rows[0] or not is_turn[row]
    ]
    for count in WALKERS if weights.hop else ():
        onward: list[_Walker] = []
        for walker in walkers[:count]:
            if walker.chance >= LEAST_CHANCE and (step := _step(search, walker, rows[:UNLINKED])):
                hops.append(replace(step, chances=weights.hop * step.chances))
                onward += _go_on(search, walker, step)
        walkers = sorted(onward, key=lambda walker: -round(walker.chance, 9))
    return hops


def _go_on(search: Search, walker: _Walker, hop: Hop) -> Iterator[_Walker]:
    for place in best_rows(search.corpus, hop.rows, hop.chances, WALKERS[-1]).tolist():
        row = int(hop.rows[place])
        trail = (*walker.trail, row) if hop.is_linked[place] else (row,)
        yield _Walker((*walker.visited, row), trail, float(hop.chances[place]))


def _step(search: Search, walker: _Walker, unlinked: RowIds) -> Hop | None:
    corpus, weights, words, visited = search.corpus, search.weights, search.words, list(walker.visited)
    is_turn = corpus["is_turn"][visited[-1]]
    link = _links(search, visited[-1])
    wanted = link > 0
    wanted[unlinked] |= not is_turn
    rows = np.flatnonzero(wanted & search.allowed)
    rows = rows[(corpus["seq"][rows] != corpus["seq"][visited][:, None]).all(axis=0)]
    if not len(rows):
        return None
    missing = words.rarity * ~words.strength[:, visited].any(axis=1)
    likelihood = np.exp(link[rows] + _promise(search, rows, missing, visited[0]))
    # A note that has the whole query needs no other, and a turn is mostly completed by its neighbours.
    need = 1.0 if missing.any() else LEAST_NEED
    need *= weights.hop_from_turn if is_turn else 1
    chances = walker.chance * need * likelihood / (likelihood.sum() + np.exp(weights.no_hop))
    return Hop(walker.trail, rows, chances, link[rows] > 0)


def _promise(search: Search, rows: RowIds, missing: Floats, start: int) -> Floats:
    """The log-odds that `rows` complete the answer, leaving links aside."""
    weights = search.weights
    rest = (missing[:, None] * search.words.strength[:, rows]).sum(axis=0)
    odds: Floats = weights.missing_words * rest / max(rest.max(), LEAST_REST)
    odds += weights.hop_title * search.title[rows]
    if search.meaning:
        odds += weights.hop_meaning * (search.meaning.similarity[rows] - 0.5)
    cued = search.actor[rows] + search.date[rows] - search.actor[start] - search.date[start]
    odds += np.minimum(cued, 0)
    return odds


def _links(search: Search, source: int) -> Floats:
    """How strongly each row is tied to `source` by names that the query doesn't hold."""
    corpus = search.corpus
    link = np.zeros(corpus.size)
    for postings, terms, weight in _names(search, source):
        if not terms:
            continue
        rows, _, sizes = postings.gather(terms)
        rarity = 1 - np.log(sizes) / np.log(max(corpus.rows, SMALLEST_CORPUS))
        strongest = np.zeros(corpus.size)
        if postings is corpus.titles:
            np.add.at(strongest, rows, np.repeat(rarity, sizes) / corpus["title_length"][rows])
        else:
            np.maximum.at(strongest, rows, np.repeat(rarity**RARITY_POWER, sizes))
        link[rows] += weight * strongest[rows]
    if search.linkable:
        rows = np.flatnonzero(link)
        link[rows] *= np.isin(corpus["seq"][rows], search.linkable(int(corpus["seq"][source])))
    return link


def _names(search: Search, source: int) -> list[tuple[Postings, list[str], float]]:
    if source in search.names:
        return search.names[source]
    corpus, weights, query = search.corpus, search.weights, search.query
    asked, written = set(query.sequence), {word.lower() for word in query.searched.values()}
    phrases = [phrase for phrase in corpus.phrases.terms_of(source) if not written.issuperset(phrase.split())]
    capitals = [term for term in corpus.capitals.terms_of(source) if term not in asked]
    titles = [
        term
        for term in corpus.titles.rare(corpus.words.terms_of(source), COMMONEST_LINK)
        if term not in asked
    ]
    search.names[source] = [
        (corpus.phrases, corpus.phrases.rare(phrases, COMMONEST_LINK), weights.shared_phrase),
        (corpus.titles, titles, weights.hop_title),
        (corpus.capitals, corpus.capitals.rare(capitals, COMMONEST_LINK), weights.shared_name),
    ]
    return search.names[source]


def shared_name(search: Search, source: int, target: int) -> str:
    """The rarest name that ties two rows, for the explanation."""
    for postings, terms, _ in _names(search, source):
        held = set(postings.terms_of(target)) if terms else ()
        if shared := [term for term in terms if term in held]:
            return min(shared, key=postings.frequency)
    return ""
