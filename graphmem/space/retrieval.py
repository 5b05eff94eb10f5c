"""Recall: cue, seeds, spreading activation, ranking, and then one round trip for the winners."""

from datetime import timedelta
from typing import Any

import numpy as np

from graphmem.model.base import Rows
from graphmem.model.edges import Floats, Ints
from graphmem.model.kinds import LAST_THING_CODE, NODE_CODES, NodeType
from graphmem.model.recall import RECALL, Path, Recall, Recollection
from graphmem.recall import likeness
from graphmem.recall.activation import Trail, spread, top, way_weights
from graphmem.recall.sentences import phrase, sentence, type_of
from graphmem.space import cues
from graphmem.space.access import Space, handles
from graphmem.space.fact_results import fact_result
from graphmem.space.notes import note_result
from graphmem.space.results import episode_result, node_result
from graphmem.space.snapshot import Snapshot

Ranking = tuple[Ints, Floats]


@handles(RECALL)
def recall(space: Space, request: Recall) -> Recollection:
    with space.reading() as now:
        return retrieve(now, request)


def retrieve(space: Snapshot, request: Recall) -> Recollection:
    index = space.index
    counts = cues.frame_counts(space, request.frame) if request.frame else {}
    seeds = likeness.frame_seeds(index, counts)
    for found in (cues.named_cues(space, request), cues.word_cues(space, request.text or "")):
        for seq, weight in found.items():
            seeds[seq] = seeds.get(seq, 0.0) + weight
    weights = way_weights(request.decay, request.edge_weights)
    activation = spread(index, seeds, weights, request.hops, cues.allowed_nodes(space, request))

    active = np.flatnonzero(activation.scores)
    types = index.types[active]

    def best(chosen: Any, count: int = request.k) -> Ranking:
        return top(active[chosen], activation.scores[active[chosen]], count)

    is_episode = types == NODE_CODES[NodeType.EPISODE]
    if counts:
        episodes = _like_frame(space, request, counts, best(is_episode, max(likeness.CANDIDATES, request.k)))
    else:
        episodes = best(is_episode)
    rankings = [
        episodes,
        best(types <= LAST_THING_CODE),
        best(types == NODE_CODES[NodeType.NOTE]),
        best(types == NODE_CODES[NodeType.FACT]),
    ]
    trails = activation.trails([seq for seqs, _ in rankings for seq in seqs.tolist()])
    return _recollection(space, rankings, trails)


def _like_frame(space: Snapshot, request: Recall, counts: dict[int, int], candidates: Ranking) -> Ranking:
    assert request.frame is not None
    start, end = space.micros(request.frame.start_time), space.micros(request.frame.end_time)
    offset = (space.when(start).utcoffset() or timedelta()) // timedelta(microseconds=1)
    return top(
        candidates[0], likeness.likeness(space.index, counts, start, end, offset, *candidates), request.k
    )


def _recollection(space: Snapshot, rankings: list[Ranking], trails: dict[int, Trail]) -> Recollection:
    paths = {seq: [trail.cue, *(link.node for link in trail.links)] for seq, trail in trails.items()}
    nodes = {node.seq: node for node in space.nodes({seq for path in paths.values() for seq in path})}
    # Another worker may have forgotten a node since the index caught up.
    whole = {seq for seq, path in paths.items() if all(step in nodes for step in path)}
    episodes, things, notes, facts = ([nodes[s] for s in seqs.tolist() if s in whole] for seqs, _ in rankings)
    return Recollection(
        episodes=Rows(episode_result(space, record) for record in episodes),
        nodes=Rows(node_result(space, record) for record in things),
        notes=Rows(note_result(space, record) for record in notes),
        facts=Rows(fact_result(space, record) for record in facts),
        scores={
            nodes[seq].id: score
            for seqs, scores in rankings
            for seq, score in zip(seqs.tolist(), scores.tolist(), strict=True)
            if seq in whole
        },
        why={
            nodes[seq].id: _path([nodes[step] for step in paths[seq]], trails[seq])
            for seq in paths
            if seq in whole
        },
    )


def _path(nodes: list[Any], trail: Trail) -> Path:
    ways = [link.way for link in trail.links]
    return Path(
        text=sentence([phrase(node.kind, node.label) for node in nodes], ways),
        node_ids=[node.id for node in nodes],
        labels=[node.label for node in nodes],
        edge_types=[type_of(way) for way in ways],
        strength=trail.strength,
    )
