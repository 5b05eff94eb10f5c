"""Recall: cue, seeds, spreading activation, ranking, and then one round trip for the winners."""

from typing import Any

import numpy as np

from graphmem.model.base import Rows
from graphmem.model.edges import Floats, Ints, Mask
from graphmem.model.kinds import LAST_THING_CODE, NODE_CODES
from graphmem.model.layers import MemoryType
from graphmem.model.notes import NoteRecord
from graphmem.model.recall import RECALL, Recall, Recollection
from graphmem.recall import likeness
from graphmem.recall.activation import Activation, rounded, spread, top, way_weights
from graphmem.recall.scoring import memory_score
from graphmem.recall.text.ranking import SCORE_POWER, Hit
from graphmem.space import cues, worded
from graphmem.space.access import Space, handles
from graphmem.space.explaining import Route, continued, path_of, route_of
from graphmem.space.fact_results import fact_result
from graphmem.space.notes import note_result
from graphmem.space.results import episode_result, node_result
from graphmem.space.snapshot import Snapshot
from graphmem.space.uses import touch, with_uses

# How many of the memories that words found start to spread, and how strongly the best of them does.
SPREADING_HITS = 10
HIT_SEED = 4.0
# How many are weighed against the other cues, when there are any.
COMBINED_HITS = 50
# What only spreading found comes after what words found, at no more than this share of the last score.
BELOW_HITS = 0.5
# A note has no edge to its episode until that is frozen, so one in an open frame starts with this much.
OPEN_NOTE_SEED = 0.1
SCORED_PER_RESULT = 4  # How many relevant notes are weighed by importance and recency, for each returned
OFF_DATE = 0.05  # What is left of an episode's score when the words name another date

Ranking = tuple[Ints, Floats]


@handles(RECALL)
def recall(space: Space, request: Recall) -> Recollection:
    return space.read(lambda now: _Retrieval(now, request, None, counts_uses=True).recollection())


def retrieve(space: Snapshot, request: Recall, allowed: Mask | None = None) -> Recollection:
    """For other capabilities. `allowed` narrows the request's filters, and no note counts as used."""
    return _Retrieval(space, request, allowed, counts_uses=False).recollection()


class _Retrieval:
    """The situation (a frame, a location, entities, events) and the words seed one spread together."""

    def __init__(self, space: Snapshot, request: Recall, allowed: Mask | None, *, counts_uses: bool) -> None:
        request = cues.with_frame_text(space, request)
        self.space, self.request, self.counts_uses = space, request, counts_uses
        filtered = cues.allowed_nodes(space, request)
        self.allowed = filtered if allowed is None else allowed if filtered is None else allowed & filtered
        self.note_count = request.k * (SCORED_PER_RESULT if request.rank == "score" else 1)
        self.counts = cues.frame_counts(space, request.frame) if request.frame else {}
        # How a seed was found, unless the cue named it.
        self.origins: dict[int, Route] = {}
        situation = self._situation_seeds()
        count = max(self.note_count, COMBINED_HITS if situation else 0)
        self.found = worded.find(space, request, count, self.allowed)
        words = self._word_seeds(alone=not situation)
        # Words that found notes have made the first hop already.
        self.hops = max(request.hops - 1, 0) if self.found.notes and not situation else request.hops
        self.activation = self._spread(_added(situation, words))
        self.active = self.activation.nodes
        self.types = space.index.types[self.active]
        # With both kinds of cue, the part of the activation that is the situation's.
        self.situation = self._spread(situation).scores if situation and words else None

    def recollection(self) -> Recollection:
        space, k = self.space, self.request.k
        is_fact = self.types == NODE_CODES["fact"]
        is_fact[is_fact] = cues.facts_hold(space, self.request, self.active[is_fact])
        rankings = [
            self._episodes(),
            self._best(self.types <= LAST_THING_CODE, k),
            self._hits_first(self.found.notes, self.types == NODE_CODES["note"], self.note_count),
            self._hits_first(self.found.facts, is_fact, k),
        ]
        routes = self._routes([seq for seqs, _ in rankings for seq in seqs.tolist()])
        paths = _load(space, routes)
        episodes, things, notes, facts = (
            [
                (paths[seq][-1], score)
                for seq, score in zip(seqs.tolist(), scores.tolist(), strict=True)
                if seq in paths
            ]
            for seqs, scores in rankings
        )
        notes = _final_notes(space, self.request, notes)
        if (self.request.since, self.request.until, self.request.now) == (None, None, None):
            facts = [(fact, score) for fact, score in facts if not fact.retired]
        if self.counts_uses:
            touch(space, (note.seq for note, _ in notes))
        results = [*episodes, *things, *notes, *facts]
        return Recollection(
            space=space.name,
            episodes=Rows(episode_result(space, record) for record, _ in episodes),
            nodes=Rows(node_result(space, record) for record, _ in things),
            notes=Rows(note_result(space, record) for record, _ in notes),
            facts=Rows(fact_result(space, record) for record, _ in facts),
            scores={record.id: score for record, score in results},
            why={record.id: path_of(routes[record.seq], paths[record.seq]) for record, _ in results},
        )

    def _situation_seeds(self) -> dict[int, float]:
        named = cues.named_cues(self.space, self.request)
        seeds = _added(likeness.frame_seeds(self.counts), named)
        for note, place in cues.open_notes_at(self.space, named.keys()).items():
            seeds[note] = OPEN_NOTE_SEED
            self.origins[note] = Route(note, [], OPEN_NOTE_SEED, f"the location “{self.space.label(place)}”")
        return seeds

    def _word_seeds(self, alone: bool) -> dict[int, float]:
        found, seeds = self.found, dict(self.found.things)
        self.origins |= {
            seq: Route(seq, [], seeds[seq], f"“{word}”") for seq, word in found.partly_named.items()
        }
        for hits in (found.notes, found.facts, found.episodes):
            for hit in hits[:SPREADING_HITS]:
                seeds[hit.seq] = HIT_SEED * hits[0].score * (hit.score / hits[0].score) ** (1 / SCORE_POWER)
        if found.on_date is not None and alone and not found.things:
            # "What happened yesterday?" has no cue but its date.
            dated = np.flatnonzero(found.on_date if self.allowed is None else found.on_date & self.allowed)
            for seq in dated[-self.request.k :].tolist():
                self.origins[seq] = Route(seq, [], 1.0, f"the date “{found.date_words}”")
                seeds.setdefault(seq, OFF_DATE if found.notes else 1.0)
        return seeds

    def _spread(self, seeds: dict[int, float]) -> Activation:
        weights = way_weights(self.request.decay, self.request.edge_weights)
        return spread(self.space.index, seeds, weights, self.hops, self.allowed)

    def _best(self, chosen: Mask, count: int) -> Ranking:
        return top(self.active[chosen], self.activation.scores[self.active[chosen]], count)

    def _episodes(self) -> Ranking:
        chosen, found, k = self.types == NODE_CODES["episode"], self.found, self.request.k
        if found.episodes:
            return self._hits_first(found.episodes, chosen, k)
        seqs = self.active[chosen]
        scores = self.activation.scores[seqs]
        if not len(seqs):
            return seqs, scores
        if self.situation is not None:
            return top(*self._by_both(seqs, scores, self.situation), k)
        if self.counts:
            return top(*self._like_frame(seqs, scores), k)
        return top(seqs, self._dated(seqs, scores), k)

    def _by_both(self, seqs: Ints, scores: Floats, situation: Floats) -> Ranking:
        """Each kind of cue has an equal say, so that what fits both comes first."""
        both = _of_best(situation[seqs]) + _of_best(np.maximum(scores - situation[seqs], 0))
        if self.counts:
            seqs, both = top(seqs, both, max(likeness.CANDIDATES, self.request.k))
            by_words = both - _of_best(situation[seqs])
            both = _of_best(self._likeness(seqs, situation[seqs])) + np.maximum(by_words, 0)
        return seqs, self._dated(seqs, both / 2)

    def _dated(self, seqs: Ints, scores: Floats) -> Floats:
        on_date = self.found.on_date
        return scores if on_date is None else np.where(on_date[seqs], scores, scores * OFF_DATE)

    def _like_frame(self, seqs: Ints, scores: Floats) -> Ranking:
        seqs, scores = top(seqs, scores, max(likeness.CANDIDATES, self.request.k))
        return seqs, self._dated(seqs, self._likeness(seqs, scores))

    def _likeness(self, seqs: Ints, scores: Floats) -> Floats:
        space, frame = self.space, self.request.frame
        assert frame is not None
        start, end = space.micros(frame.start_time), space.micros(frame.end_time)
        return likeness.likeness(space.index, self.counts, start, end, space.zone, seqs, scores)

    def _hits_first(self, hits: list[Hit], chosen: Mask, k: int) -> Ranking:
        """What words or a vector found, then what only the spread reached."""
        if not hits:
            return self._best(chosen, k)
        seqs, scores = np.array([hit.seq for hit in hits]), np.array([hit.score for hit in hits])
        if self.situation is not None:
            scores = scores * (1 + _of_best(rounded(self.situation[seqs]))) / 2
            order = np.argsort(-scores.round(9), kind="stable")
            seqs, scores = seqs[order], scores[order]
        seqs, scores = seqs[:k], scores[:k]
        if len(seqs) < k:
            more, theirs = self._best(chosen & ~np.isin(self.active, seqs), k - len(seqs))
            ceiling = BELOW_HITS * scores[-1]
            theirs = theirs * min(1 / HIT_SEED, ceiling / theirs[0]) if len(more) else theirs
            seqs, scores = np.append(seqs, more), np.append(scores, theirs)
        return seqs, scores

    def _routes(self, winners: list[int]) -> dict[int, Route]:
        hits = {hit.seq: hit for hit in (*self.found.notes, *self.found.facts, *self.found.episodes)}
        trails = self.activation.trails([seq for seq in winners if seq not in hits])
        wanted = hits.keys() & {*winners, *(trail.cue for trail in trails.values())}
        origins = self.origins | {seq: route_of(self.space, hits[seq]) for seq in wanted}
        return {
            seq: origins[seq] if seq in hits else continued(origins.get(trails[seq].cue), trails[seq])
            for seq in winners
        }


def _added(seeds: dict[int, float], more: dict[int, float]) -> dict[int, float]:
    return seeds | {seq: seeds.get(seq, 0.0) + weight for seq, weight in more.items()}


def _of_best(scores: Floats) -> Floats:
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores


def _load(space: Snapshot, routes: dict[int, Route]) -> dict[int, list[Any]]:
    """The records along each route, in one round trip."""
    paths = {seq: route.nodes for seq, route in routes.items()}
    nodes = {node.seq: node for node in space.nodes({seq for path in paths.values() for seq in path})}
    # Another worker may have forgotten a node since the index caught up.
    return {seq: [nodes[step] for step in path] for seq, path in paths.items() if nodes.keys() >= set(path)}


def _final_notes(
    space: Snapshot, request: Recall, notes: list[tuple[NoteRecord, float]]
) -> list[tuple[NoteRecord, float]]:
    """Without the expired ones, and by `memory_score` if that is asked for."""
    oldest = cues.expired_before(space, request)
    notes = [
        (note, score) for note, score in notes if note.memory_type != MemoryType.SENSORY or note.time > oldest
    ]
    if request.rank == "score":
        notes = [(note, _memory_score(space, request, note, min(score, 1))) for note, score in notes]
        notes.sort(key=lambda scored: -scored[1])
    return notes[: request.k]


def _memory_score(space: Snapshot, request: Recall, note: NoteRecord, relevance: float) -> float:
    used = with_uses(space, note)
    return memory_score(
        relevance,
        note.importance,
        last_accessed_at=None if used.last_accessed_at is None else space.when(used.last_accessed_at),
        created_at=space.when(note.time),
        access_count=used.access_count,
        now=space.when(cues.moment_of(space, request)),
        settings=space.settings.lessons,
    ).final_score
