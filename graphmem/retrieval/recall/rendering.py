"""The winners of a recall as a `Recollection`, loaded with their paths in one round trip."""

from typing import Any

from graphmem.core.memory_types import MemoryType
from graphmem.core.models import Rows
from graphmem.core.records import NoteRecord
from graphmem.engine.index.activation import Activation
from graphmem.engine.index.trails import Trail
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.rendering import episode_result
from graphmem.retrieval.recall import filters
from graphmem.retrieval.recall.explanations import continued, over_things, path_of
from graphmem.retrieval.recall.merge import Rankings
from graphmem.retrieval.recall.schema import Recall, Recollection
from graphmem.retrieval.recall.text_search import TextMatches
from graphmem.semantic.facts.rendering import fact_result
from graphmem.semantic.graph.rendering import node_result
from graphmem.semantic.notes.access_counts import count_access
from graphmem.semantic.notes.rendering import note_result
from graphmem.semantic.notes.scoring import present, score_of


def trails_to(
    snapshot: Snapshot,
    rankings: Rankings,
    matches: TextMatches,
    origins: dict[int, Trail],
    activation: Activation,
) -> dict[int, Trail]:
    """By seq, how each winner was reached: by the text ranker, or by spreading from a seed."""
    winners = [seq for seqs, _ in rankings for seq in seqs.tolist()]
    hits = {hit.seq: hit for hit in (*matches.notes, *matches.facts, *matches.episodes)}
    spread = activation.trails([seq for seq in winners if seq not in hits])
    wanted = hits.keys() & {*winners, *(trail.start for trail in spread.values())}
    origins = origins | {seq: over_things(snapshot, hits[seq].trail) for seq in wanted}
    return {
        seq: origins[seq] if seq in hits else continued(origins.get(spread[seq].start), spread[seq])
        for seq in winners
    }


def recollection(
    snapshot: Snapshot, request: Recall, rankings: Rankings, trails: dict[int, Trail], *, counts_access: bool
) -> Recollection:
    paths = _load(snapshot, trails)
    episodes, things, notes, facts = (
        [
            (paths[seq][-1], score)
            for seq, score in zip(seqs.tolist(), scores.tolist(), strict=True)
            if seq in paths
        ]
        for seqs, scores in rankings
    )
    notes = _final_notes(snapshot, request, notes)
    if (request.since, request.until, request.now) == (None, None, None):
        facts = [(fact, score) for fact, score in facts if not fact.retired]
    if counts_access:
        count_access(snapshot, (note.seq for note, _ in notes))
    results = [*episodes, *things, *notes, *facts]
    return Recollection(
        space=snapshot.name,
        episodes=Rows(episode_result(snapshot, record) for record, _ in episodes),
        nodes=Rows(node_result(snapshot, record) for record, _ in things),
        notes=Rows(note_result(snapshot, record) for record, _ in notes),
        facts=Rows(fact_result(snapshot, record) for record, _ in facts),
        scores={record.id: score for record, score in results},
        why={record.id: path_of(trails[record.seq], paths[record.seq]) for record, _ in results},
    )


def _load(snapshot: Snapshot, trails: dict[int, Trail]) -> dict[int, list[Any]]:
    """The records along each trail."""
    paths = {seq: trail.nodes for seq, trail in trails.items()}
    nodes = {node.seq: node for node in snapshot.nodes({seq for path in paths.values() for seq in path})}
    # Another worker may have forgotten a node since the index caught up.
    return {seq: [nodes[step] for step in path] for seq, path in paths.items() if nodes.keys() >= set(path)}


def _final_notes(
    snapshot: Snapshot, request: Recall, notes: list[tuple[NoteRecord, float]]
) -> list[tuple[NoteRecord, float]]:
    """Without the expired ones, and by `memory_score` if that is asked for."""
    oldest = filters.expired_before(snapshot, request)
    notes = [
        (note, score) for note, score in notes if note.memory_type != MemoryType.SENSORY or note.time > oldest
    ]
    if request.rank == "score":
        now = present(snapshot, request.now)
        notes = [(note, score_of(snapshot, note, score, now)) for note, score in notes]
        notes.sort(key=lambda scored: -scored[1])
    return notes[: request.k]
