"""The winners of a recall as a `Recollection`, loaded in one round trip and built on demand."""

from collections.abc import Callable
from typing import Any

from graphmem.core.memory_types import MemoryType
from graphmem.core.models import Model, Rows
from graphmem.core.records import NoteRecord
from graphmem.engine.index.activation import Activation
from graphmem.engine.index.trails import Trail
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.rendering import episode_result
from graphmem.episodic.episodes.schema import Episode
from graphmem.retrieval.recall import filters
from graphmem.retrieval.recall.explanations import continued, over_things, path_of
from graphmem.retrieval.recall.merge import Rankings
from graphmem.retrieval.recall.schema import Path, Recall, Recollection
from graphmem.retrieval.recall.text_search import TextMatches
from graphmem.semantic.facts.rendering import fact_result
from graphmem.semantic.facts.schema import Fact
from graphmem.semantic.graph.rendering import node_result
from graphmem.semantic.graph.schema import GraphNode
from graphmem.semantic.notes.access_counts import count_access
from graphmem.semantic.notes.rendering import note_result
from graphmem.semantic.notes.schema import Note
from graphmem.semantic.notes.scoring import present, score_of

# Records with their scores, best first.
Found = list[tuple[Any, float]]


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
    # Records never change, so these go on describing this moment, whatever is written or closed.
    kept = snapshot.keeping(_things_named(episodes, notes, facts))

    def rows(kind: type[Model], result: Callable[[Snapshot, Any], Any], found: Found) -> Callable[[], Any]:
        return lambda: Rows._of(kind, (result(kept, record) for record, _ in found))

    def why() -> dict[str, Path]:
        return {r.id: Path._parse(path_of(trails[r.seq], paths[r.seq])) for r, _ in results}

    return Recollection._deferring(
        {
            "episodes": rows(Episode, episode_result, episodes),
            "nodes": rows(GraphNode, node_result, things),
            "notes": rows(Note, note_result, notes),
            "facts": rows(Fact, fact_result, facts),
            "why": why,
        },
        space=snapshot.name,
        scores={record.id: float(score) for record, score in results},
    )


def _things_named(episodes: Found, notes: Found, facts: Found) -> set[int]:
    """The seqs of the things whose labels these results show."""
    seqs = {seq for note, _ in notes for seq in note.about}
    seqs.update(seq for fact, _ in facts for seq in (fact.subject, fact.object))
    for episode, _ in episodes:
        seqs.update(episode.missing)
        for step in episode.steps:
            seqs.update((step.place, *step.events, *step.noticed))
            for seen in step.sightings:
                seqs.add(seen.entity)
                seqs.add(seen.place)
    return seqs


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
