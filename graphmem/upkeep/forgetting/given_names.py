"""Removes the categories, aliases, guids and event types that only forgotten observations gave."""

from collections.abc import Iterable

from graphmem.core.edge_keys import Edge, edge_key, unpack
from graphmem.core.kinds import EdgeType
from graphmem.core.records import Concept, Step
from graphmem.core.values import fold_name
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import name_digest, set_aliases
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.upkeep.rewriting.entity_state import Edits

_UNGIVEN = {"guid": None, "event_type": "event"}


def unname(draft: Draft, gone: list[Step]) -> None:
    """An alias goes with the step that first gave it. Whether a later step repeated it is unknown."""
    named = {(step.place, step.time) for step in gone}
    named |= {
        (seq, step.time) for step in gone for seen in step.sightings for seq in (seen.entity, seen.place)
    }
    for seq, time in sorted(named):
        if (thing := draft.thing(seq)) and time in thing.named_at.values():
            thing = draft.edit(thing)
            set_aliases(thing, [a for a in thing.aliases if thing.named_at.get(name_digest(a)) != time])
            draft.renamed(thing)


def uncategorise(draft: Draft, gone: list[Step], *, spare_sighted: bool) -> set[int]:
    """Returns the concepts that lost an entity.

    A step doesn't record a category, but the edge to its concept has the time of the step that first gave
    it. Whether a later step repeated it is unknown. `spare_sighted` assumes so, of entities that one sights.
    """
    sighted = {(seen.entity, step.time) for step in gone for seen in step.sightings}
    entities = [draft.thing(seq) for seq in sorted({seq for seq, _ in sighted})]
    doubted = [
        e.seq
        for e in entities
        if e and e.category and not ((spare_sighted or e.detected) and e.seen_at is not None)
    ]
    given: dict[int, list[Concept]] = {}
    kept: dict[int, list[Concept]] = {}
    for edge in sorted(_category_edges(draft, doubted), key=lambda edge: edge.created_at):
        seq, _, concept, _ = unpack(edge.key)
        forgotten = (seq, edge.created_at) in sighted
        (given if forgotten else kept).setdefault(seq, []).append(draft.thing(concept))
        if forgotten:
            draft.cut(edge.key)
    for seq, concepts in given.items():
        entity = draft.edit(draft.thing(seq))
        if fold_name(entity.category) in {fold_name(concept.label) for concept in concepts}:
            entity.category = kept[seq][-1].label if seq in kept else None
    return {concept.seq for concepts in given.values() for concept in concepts}


def _category_edges(draft: Draft, entities: Iterable[int]) -> list[Edge]:
    """A concept that derives from something is a theme. An edge that the caller stated is no category."""
    keys = (
        edge_key(entity, EdgeType.RELATED_TO, seq)
        for entity in entities
        for seq in draft.neighbours(entity, EdgeType.RELATED_TO)
        if isinstance(draft.thing(seq), Concept) and not draft.neighbours(seq, EdgeType.DERIVED_FROM)
    )
    return [edge for edge in draft.edges(keys) if not edge.stated]


def take_back_fields(draft: Draft, history: StepIndex, touched: set[int], edits: Edits) -> None:
    """A guid or an event type goes once no step is left from the time in which observations gave it."""
    for thing in filter(None, map(draft.thing, sorted(touched))):
        track = history.track_of(thing) if thing.given_during else None
        for name, (first, last) in list(thing.given_during.items()) if track else ():
            assert track is not None
            steps = track.steps[(track.times <= last) & (history.table.untils(track.steps) >= first)]
            if all(number in edits and edits[number] is None for number in steps.tolist()):
                thing = draft.edit(thing)
                setattr(thing, name, _UNGIVEN[name])
                del thing.given_during[name]
                draft.renamed(thing)
