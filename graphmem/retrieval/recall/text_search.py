"""Text search: the notes, facts, things and episodes that a cue's words and vector match directly."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from graphmem.core.arrays import Floats, Mask
from graphmem.core.edge_keys import way
from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import Thing
from graphmem.core.values import MAX_LABEL
from graphmem.engine.index.activation import top
from graphmem.engine.index.trails import Trail
from graphmem.engine.index.vector_table import quantise
from graphmem.engine.text.corpus import Corpus
from graphmem.engine.text.tokenizer import normal
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.vector_index import ObservationVectors
from graphmem.retrieval.recall import filters
from graphmem.retrieval.recall.entity_links import names_are_nodes, sharing_a_thing
from graphmem.retrieval.recall.ranker.query import READ_CHARACTERS, TextQuery, parse_query
from graphmem.retrieval.recall.ranker.rank import Hit, rank
from graphmem.retrieval.recall.ranker.reasons import BY_MEANING
from graphmem.retrieval.recall.ranker.weights import DEFAULT_WEIGHTS, Weights
from graphmem.retrieval.recall.schema import DEFAULT_DECAY, Recall
from graphmem.retrieval.recall.time_cues import Order, order_asked, stretches
from graphmem.retrieval.recall.weights import INNER_NAME, PART_OF_NAME, way_weights
from graphmem.semantic.facts.text_index import FactTexts
from graphmem.semantic.notes.filter_terms import KEYED, of_type
from graphmem.semantic.notes.scoring import present
from graphmem.semantic.notes.text_index import NoteTexts, ThingNames, note_texts
from graphmem.semantic.notes.vectors import check_embedder

MOST_PARTLY_NAMED = 20  # A word that is part of more names than this singles none out.
_WITHOUT_LINKS = DEFAULT_WEIGHTS.along_edges(turns=1, links=0)


@dataclass
class TextMatches:
    notes: list[Hit] = field(default_factory=list)
    facts: list[Hit] = field(default_factory=list)
    episodes: list[Hit] = field(default_factory=list)
    things: dict[int, float] = field(default_factory=dict)
    # For a thing that the words name only in part, the word
    partly_named: dict[int, str] = field(default_factory=dict)
    # By seq, the episodes that start on a date which the words name, and those words
    on_date: Mask | None = None
    date_words: str = ""
    # Whether the words ask for the last or the first time
    order: Order | None = None
    query: TextQuery | None = None


def search_text(snapshot: Snapshot, request: Recall, count: int, allowed: Mask | None) -> TextMatches:
    """At most `count` of each kind of memory."""
    found, text = TextMatches(), request.text or ""
    if not text.strip() and request.vector is None:
        return found
    vector = None if request.vector is None else quantise(request.vector).astype(np.float64)
    texts, weights = note_texts(snapshot), _weights(request)
    query = parse_query(text, texts.corpus, snapshot.when(present(snapshot, request.now)), snapshot.zone)
    if request.asker is not None:
        names = filters.names_of_actor(snapshot, request.asker)
        query = replace(query, asker=tuple(map(texts.corpus.speakers.number, names)))
    if vector is not None:
        found.episodes = _like_vector(snapshot, request, vector, count, allowed)
    if query.searched:
        query = _name_things(snapshot, text, query, texts.corpus, found)
        found.query = query
        _date_episodes(snapshot, query, found)
        found.order = None if request.frame else order_asked(normal(text[:READ_CHARACTERS]), query.dates)
        found.facts = _facts(snapshot, request, query, count, allowed)
    if texts.corpus.rows:
        rows = _allowed_notes(snapshot, request, texts, allowed)
        linkable = partial(sharing_a_thing, snapshot) if names_are_nodes(snapshot) else None
        found.notes = rank(
            texts.corpus, query, count, vector=vector, allowed=rows, weights=weights, linkable=linkable
        )
    return found


def _allowed_notes(
    snapshot: Snapshot, request: Recall, texts: NoteTexts, allowed: Mask | None
) -> Mask | None:
    sensory, keyed = texts.corpus.having(of_type(MemoryType.SENSORY)), texts.corpus.having(KEYED)
    if len(sensory) or len(keyed):
        allowed = np.ones(snapshot.index.size, np.bool_) if allowed is None else allowed.copy()
        allowed[sensory[snapshot.index.starts[sensory] <= filters.expired_before(snapshot, request)]] = False
        allowed[keyed[~filters.notes_hold(snapshot, request, keyed)]] = False
    return None if allowed is None else allowed[texts.corpus["seq"]]


def _facts(
    snapshot: Snapshot, request: Recall, query: TextQuery, count: int, allowed: Mask | None
) -> list[Hit]:
    corpus = snapshot.view(FactTexts).corpus
    if not corpus.rows:
        return []
    rows = filters.facts_hold(snapshot, request, corpus["seq"]) & (
        True if allowed is None else allowed[corpus["seq"]]
    )
    plain = replace(query, actors=[], dates=[], asides=set(), asker=None)
    # The graph links facts by their subjects and objects, so they need no links by words.
    return rank(corpus, plain, count, allowed=rows, weights=_WITHOUT_LINKS)


def _weights(request: Recall) -> Weights:
    """The ranker's walks pass on more or less, as the edges that they stand for do against their defaults."""
    if (request.decay, request.edge_weights) == (DEFAULT_DECAY, {}) and request.hops:
        return DEFAULT_WEIGHTS
    given, usual = way_weights(request.decay, request.edge_weights), way_weights(DEFAULT_DECAY, {})
    turns, links = (
        float(given[at : at + 2].sum() / usual[at : at + 2].sum()) * bool(request.hops)
        for at in (way(EdgeType.NEXT), way(EdgeType.MENTIONS))
    )
    return DEFAULT_WEIGHTS.along_edges(turns, links)


def _like_vector(
    snapshot: Snapshot, request: Recall, vector: Floats, count: int, allowed: Mask | None
) -> list[Hit]:
    """Episodes by the features of their observations. The vector of an embedded query is for notes."""
    is_feature = snapshot.header.dimensions is not None and not (request.text and request.embedder)
    cosines = snapshot.view(ObservationVectors).cosines(vector, snapshot.index.size) if is_feature else None
    check_embedder(snapshot, request.embedder, len(vector) if cosines is None else None)
    if cosines is None:
        return []
    near = np.flatnonzero((cosines > 0) & (snapshot.index.types > 0) & (True if allowed is None else allowed))
    seqs, scores = (column.tolist() for column in top(near, cosines[near], count))
    return [
        Hit(seq, score, Trail(seq, [], score, BY_MEANING)) for seq, score in zip(seqs, scores, strict=True)
    ]


def _name_things(
    snapshot: Snapshot, text: str, query: TextQuery, corpus: Corpus, found: TextMatches
) -> TextQuery:
    """Fills `found.things`. The query comes back with the things' other names."""
    names, synonyms, covered = snapshot.view(ThingNames), dict[str, list[str]](), set[int]()
    for span, seqs in names.whole.find(query.sequence):
        said = tuple(query.sequence[span.start : span.stop])
        weight = INNER_NAME if covered.issuperset(span) else 1.0
        covered.update(span)
        for seq in seqs:
            found.things[seq] = max(weight, found.things.get(seq, 0.0))
            others = sorted(min(name, key=corpus.words.frequency) for name in names.of[seq] - {said})
            synonyms[said[0]] = sorted({*synonyms.get(said[0], ()), *others} - {*said})
    if len(text) <= MAX_LABEL and (exact := snapshot.named(text, Thing)):
        found.things = {thing.seq: 1.0 for thing in exact}
    else:
        whole = {query.sequence[place] for place in covered}
        _name_in_part(names, {t: word for t, word in query.searched.items() if t not in whole}, found)
    return replace(query, synonyms=synonyms)


def _name_in_part(names: ThingNames, searched: dict[str, str], found: TextMatches) -> None:
    held: Counter[int] = Counter()
    for term, word in searched.items():
        bearers = names.by_term.get(term, ())
        for seq in sorted(bearers) if len(bearers) <= MOST_PARTLY_NAMED else ():
            if seq not in found.things:
                held[seq] += 1
                found.partly_named.setdefault(seq, word)
    for seq, count in held.items():
        found.things[seq] = PART_OF_NAME * min(1, count / min(map(len, names.of[seq])))


def _date_episodes(snapshot: Snapshot, query: TextQuery, found: TextMatches) -> None:
    starts = snapshot.index.starts
    if not query.dates or not (is_episode := snapshot.index.types == NODE_CODES["episode"]).any():
        return
    years = [snapshot.when(int(edge)).year for edge in (starts[is_episode].min(), starts[is_episode].max())]
    found.on_date = np.zeros(len(starts), np.bool_)
    for since, until, _ in stretches(query.dates, snapshot.zone, *years):
        found.on_date |= is_episode & (starts < until) & (snapshot.index.ends >= since)
    found.date_words = query.date_words
