"""What a cue's words and vector find by themselves: notes, facts, things and episodes."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time

import numpy as np

from graphmem.model.edges import Mask
from graphmem.model.kinds import NODE_CODES, EdgeType
from graphmem.model.recall import Recall
from graphmem.model.records import Thing
from graphmem.model.values import MAX_LABEL
from graphmem.recall.activation import top
from graphmem.recall.text.corpus import Corpus
from graphmem.recall.text.evidence import spans
from graphmem.recall.text.question import Question, understand
from graphmem.recall.text.ranking import Hit, rank
from graphmem.recall.text.reasons import Reason
from graphmem.recall.text.vectors import Floats, quantise
from graphmem.recall.text.views import FactTexts, Features, NoteTexts, ThingNames
from graphmem.recall.text.weights import DEFAULT_WEIGHTS, Weights
from graphmem.space import cues
from graphmem.space.mentions import note_texts
from graphmem.space.notes import check_embedder
from graphmem.space.snapshot import Snapshot

# How strong a cue a thing is, against 1 for one that the words name in full.
INNER_NAME = 0.3  # "Kitchen" in "kitchen door"
PART_OF_NAME = 0.5  # "Kitchen door" for "door"
MOST_PARTLY_NAMED = 20  # A word that is part of more names than this singles none out.


@dataclass
class Found:
    notes: list[Hit] = field(default_factory=list)
    facts: list[Hit] = field(default_factory=list)
    episodes: list[Hit] = field(default_factory=list)
    things: dict[int, float] = field(default_factory=dict)
    # For a thing that the words name only in part, the word
    partly_named: dict[int, str] = field(default_factory=dict)
    # By seq, the episodes that start on a date which the words name, and those words
    on_date: Mask | None = None
    date_words: str = ""


def find(space: Snapshot, request: Recall, count: int, allowed: Mask | None) -> Found:
    """At most `count` of each kind of memory."""
    found, text = Found(), request.text or ""
    if not text.strip() and request.vector is None:
        return found
    vector = None if request.vector is None else quantise(request.vector).astype(np.float64)
    texts, weights = note_texts(space), _weights(request)
    question = understand(text, texts.corpus, space.when(cues.moment_of(space, request)).date())
    if vector is not None:
        found.episodes = _like_vector(space, request, vector, count, allowed)
    if question.searched:
        question = _name_things(space, text, question, texts.corpus, found)
        _date_episodes(space, question, found)
        found.facts = _facts(space, request, question, count, allowed)
    if texts.corpus.rows:
        rows = _allowed_notes(space, request, texts, allowed)
        found.notes = rank(texts.corpus, question, count, vector=vector, allowed=rows, weights=weights)
    return found


def _allowed_notes(space: Snapshot, request: Recall, texts: NoteTexts, allowed: Mask | None) -> Mask | None:
    if texts.sensory:
        allowed = np.ones(space.index.size, np.bool_) if allowed is None else allowed.copy()
        sensory = np.fromiter(texts.sensory, np.int64)
        allowed[sensory[space.index.starts[sensory] <= cues.expired_before(space, request)]] = False
    return None if allowed is None else allowed[texts.corpus["seq"]]


def _facts(
    space: Snapshot, request: Recall, question: Question, count: int, allowed: Mask | None
) -> list[Hit]:
    corpus = space.view(FactTexts).corpus
    if not corpus.rows:
        return []
    rows = cues.facts_hold(space, request, corpus["seq"]) & (
        True if allowed is None else allowed[corpus["seq"]]
    )
    plain = replace(question, actors=[], dates=[], asides=set())
    # The graph links facts by their subjects and objects, so they need no links by words.
    return rank(corpus, plain, count, allowed=rows, weights=DEFAULT_WEIGHTS.without_links())


def _weights(request: Recall) -> Weights:
    weights, shut = DEFAULT_WEIGHTS, {kind for kind, weight in request.edge_weights.items() if not weight}
    if not request.hops or EdgeType.NEXT in shut:
        weights = weights.without_neighbours()
    if not request.hops or EdgeType.MENTIONS in shut:
        weights = weights.without_links()
    return weights


def _like_vector(
    space: Snapshot, request: Recall, vector: Floats, count: int, allowed: Mask | None
) -> list[Hit]:
    """Episodes by the features of their observations. The vector of an embedded question is for notes."""
    is_feature = space.header.dimensions is not None and not (request.text and request.embedder)
    cosines = space.view(Features).cosines(vector, space.index.size) if is_feature else None
    check_embedder(space, request.embedder, len(vector) if cosines is None else None)
    if cosines is None:
        return []
    near = np.flatnonzero((cosines > 0) & (space.index.types > 0) & (True if allowed is None else allowed))
    seqs, scores = (column.tolist() for column in top(near, cosines[near], count))
    return [Hit(seq, score, Reason("meaning", "", seq)) for seq, score in zip(seqs, scores, strict=True)]


def _name_things(space: Snapshot, text: str, question: Question, corpus: Corpus, found: Found) -> Question:
    """Fills `found.things`. The question comes back with the things' other names."""
    names, synonyms, covered = space.view(ThingNames), dict[str, list[str]](), set[int]()
    for span, seqs in names.whole.find(question.sequence):
        said = tuple(question.sequence[span.start : span.stop])
        weight = INNER_NAME if covered.issuperset(span) else 1.0
        covered.update(span)
        for seq in seqs:
            found.things[seq] = max(weight, found.things.get(seq, 0.0))
            others = sorted(min(name, key=corpus.words.frequency) for name in names.of[seq] - {said})
            synonyms[said[0]] = sorted({*synonyms.get(said[0], ()), *others} - {*said})
    if len(text) <= MAX_LABEL and (exact := space.named(text, Thing)):
        found.things = {thing.seq: 1.0 for thing in exact}
    else:
        whole = {question.sequence[place] for place in covered}
        _name_in_part(names, {t: word for t, word in question.searched.items() if t not in whole}, found)
    return replace(question, synonyms=synonyms)


def _name_in_part(names: ThingNames, searched: dict[str, str], found: Found) -> None:
    held: Counter[int] = Counter()
    for term, word in searched.items():
        bearers = names.by_term.get(term, ())
        for seq in sorted(bearers) if len(bearers) <= MOST_PARTLY_NAMED else ():
            if seq not in found.things:
                held[seq] += 1
                found.partly_named.setdefault(seq, word)
    for seq, count in held.items():
        found.things[seq] = PART_OF_NAME * min(1, count / min(map(len, names.of[seq])))


def _date_episodes(space: Snapshot, question: Question, found: Found) -> None:
    starts = space.index.starts
    if not question.dates or not (is_episode := space.index.types == NODE_CODES["episode"]).any():
        return
    years = [space.when(int(edge)).year for edge in (starts[is_episode].min(), starts[is_episode].max())]
    found.on_date = np.zeros(len(starts), np.bool_)
    for days in spans(question.dates, *years):
        since, until = (space.micros(datetime.combine(date.fromordinal(day), time())) for day in days)
        found.on_date |= is_episode & (starts < until) & (space.index.ends >= since)
    found.date_words = ", ".join(dated.words for dated in question.dates)
