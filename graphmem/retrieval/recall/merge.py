"""Merging the two retrievers: what the text ranker matched, and what spreading activation reached."""

from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.edge_keys import neighbour_of
from graphmem.core.kinds import LAST_THING_CODE, NODE_CODES, EdgeType
from graphmem.engine.index.activation import Activation, rounded, top
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.recall import filters, frame_similarity
from graphmem.retrieval.recall.ranker.rank import Hit
from graphmem.retrieval.recall.schema import Recall
from graphmem.retrieval.recall.text_search import TextMatches
from graphmem.retrieval.recall.weights import BELOW_HITS, HIT_SEED, NEWER, OFF_DATE

# Seqs and their scores, best first.
Ranking = tuple[Ints, Floats]


class Rankings(NamedTuple):
    episodes: Ranking
    things: Ranking
    notes: Ranking
    facts: Ranking


class Spread(NamedTuple):
    activation: Activation
    # With both words and a situation as cues, the part of the activation that is the situation's.
    situation: Floats | None


def merge(
    snapshot: Snapshot,
    request: Recall,
    frame_counts: dict[int, int],
    matches: TextMatches,
    spread: Spread,
    note_count: int,
) -> Rankings:
    """The best `request.k` of each kind, but `note_count` notes."""
    active = spread.activation.nodes
    types = snapshot.index.types[active]
    episodes, notes, facts = (active[types == NODE_CODES[kind]] for kind in ("episode", "note", "fact"))
    return Rankings(
        episodes=_hits_first(matches.episodes, episodes, spread, request.k)
        if matches.episodes
        else _episodes(snapshot, request, frame_counts, matches, episodes, spread),
        things=_most_active(active[types <= LAST_THING_CODE], spread, request.k),
        notes=_hits_first(
            matches.notes, notes[filters.notes_hold(snapshot, request, notes)], spread, note_count
        ),
        facts=_hits_first(
            matches.facts, facts[filters.facts_hold(snapshot, request, facts)], spread, request.k
        ),
    )


def _most_active(seqs: Ints, spread: Spread, count: int) -> Ranking:
    return top(seqs, spread.activation.scores[seqs], count)


def _hits_first(hits: list[Hit], reached: Ints, spread: Spread, count: int) -> Ranking:
    """What words or a vector matched, then what only the spread reached."""
    if not hits:
        return _most_active(reached, spread, count)
    seqs, scores = np.array([hit.seq for hit in hits]), np.array([hit.score for hit in hits])
    if spread.situation is not None:
        scores = scores * (1 + _of_best(rounded(spread.situation[seqs]))) / 2
        order = np.argsort(-scores.round(9), kind="stable")
        seqs, scores = seqs[order], scores[order]
    seqs, scores = seqs[:count], scores[:count]
    if len(seqs) < count:
        more, theirs = _most_active(reached[~np.isin(reached, seqs)], spread, count - len(seqs))
        ceiling = BELOW_HITS * scores[-1]
        theirs = theirs * min(1 / HIT_SEED, ceiling / theirs[0]) if len(more) else theirs
        seqs, scores = np.append(seqs, more), np.append(scores, theirs)
    return seqs, scores


def _episodes(
    snapshot: Snapshot,
    request: Recall,
    frame_counts: dict[int, int],
    matches: TextMatches,
    seqs: Ints,
    spread: Spread,
) -> Ranking:
    """By activation, by similarity to a frame if one is a cue, and by what the words say of time."""
    scores, situation = spread.activation.scores[seqs], spread.situation
    if not len(seqs):
        return seqs, scores
    if situation is not None:
        # Each kind of cue has an equal say, so that what fits both comes first.
        scores = _of_best(situation[seqs]) + _of_best(np.maximum(scores - situation[seqs], 0))
    if frame_counts and (frame := request.frame):
        seqs, scores = top(seqs, scores, max(frame_similarity.CANDIDATES, request.k))
        period = snapshot.micros(frame.start_time), snapshot.micros(frame.end_time)
        own = scores if situation is None else situation[seqs]
        alike = frame_similarity.similarity(snapshot.index, frame_counts, *period, snapshot.zone, seqs, own)
        scores = alike if situation is None else _of_best(alike) + np.maximum(scores - _of_best(own), 0)
    if situation is not None:
        scores = scores / 2
    if matches.things and not frame_counts:
        scores = _by_time(snapshot, matches, seqs, scores)
    if matches.on_date is not None:
        scores = np.where(matches.on_date[seqs], scores, scores * OFF_DATE)
    return top(seqs, scores, request.k)


def _by_time(snapshot: Snapshot, matches: TextMatches, seqs: Ints, scores: Floats) -> Floats:
    """The newer of near-equals gains. Asked for the last or the first, what holds the names goes by time."""
    index, starts = snapshot.index, snapshot.index.starts[seqs]
    if matches.order is None:
        ages: Floats = (starts.max() - starts) / max(np.ptp(starts), 1)
        return scores * (1 - NEWER * ages)
    named, held = max(matches.things.values()), np.zeros(index.size, np.int64)
    things = np.array([seq for seq, weight in matches.things.items() if weight == named], np.int64)
    for kind in (EdgeType.INVOLVES, EdgeType.OCCURRED_IN):
        np.add.at(held, neighbour_of(index.edges.typed(things, kind, incoming=True)[0]), 1)
    rows = np.flatnonzero(held[seqs] == max(held[seqs].max(), 1))
    rows = rows[
        np.argsort(-index.ends[seqs[rows]] if matches.order == "newest" else starts[rows], kind="stable")
    ]
    ordered = scores / 2
    ordered[rows] = scores.max() * (1 + 1 / np.arange(1, len(rows) + 1)) / 2
    return ordered


def _of_best(scores: Floats) -> Floats:
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores
