"""Removes the names, categories, event types and places that only forgotten observations gave."""

from collections.abc import Iterable

import numpy as np

from graphmem.core.edge_keys import Edge, edge_key, unpack
from graphmem.core.kinds import NODE_CODES, EdgeType, NodeType
from graphmem.core.records import NOWHERE, Concept, Location, Step, Thing
from graphmem.core.values import fold_name
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import name_digest, set_aliases
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.episodic.spatial.labels import relabel_episodes
from graphmem.upkeep.rewriting.entity_state import Edits
from graphmem.upkeep.rewriting.steps import edited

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
    doubted = [e for e in entities if e and e.category and not (spare_sighted and e.seen_at is not None)]
    # Each detection of an instance that is still sighted has repeated its first category.
    repeated = {(e.seq, fold_name(e.category)) for e in doubted if e.detected and e.seen_at is not None}
    given: dict[int, list[Concept]] = {}
    kept: dict[int, list[Concept]] = {}
    for edge in sorted(_category_edges(draft, (e.seq for e in doubted)), key=lambda edge: edge.created_at):
        seq, _, concept, _ = unpack(edge.key)
        is_repeated = (seq, fold_name(draft.thing(concept).label)) in repeated
        forgotten = (seq, edge.created_at) in sighted and not is_repeated
        (given if forgotten else kept).setdefault(seq, []).append(draft.thing(concept))
        if forgotten:
            draft.cut(edge.key)
    for seq, concepts in given.items():
        entity = draft.edit(draft.thing(seq))
        names = {fold_name(concept.label) for concept in concepts}
        entity.other_categories = [name for name in entity.other_categories if fold_name(name) not in names]
        if fold_name(entity.category) in names:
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
    """A guid, label or event type goes once no step is left from the time in which observations gave it."""
    for thing in filter(None, map(draft.thing, sorted(touched))):
        track = history.track_of(thing) if thing.given_during else None
        # The guid is settled first, since a thing without a label is called by it.
        for name, (first, last) in sorted(thing.given_during.items()) if track else ():
            assert track is not None
            steps = track.steps[(track.times <= last) & (history.table.untils(track.steps) >= first)]
            if all(number in edits and edits[number] is None for number in steps.tolist()):
                thing = draft.edit(thing)
                del thing.given_during[name]
                if name == "label":
                    _unlabel(draft, thing)
                else:
                    thing.label = thing.id if name == "guid" and thing.label == thing.guid else thing.label
                    setattr(thing, name, _UNGIVEN[name])
                draft.renamed(thing)
                if isinstance(thing, Location):
                    relabel_episodes(draft, thing)


def _unlabel(draft: Draft, thing: Thing) -> None:
    """Its first alias takes the label's place. Without one, what was stated of it may have used the label."""
    if thing.aliases:
        thing.label = thing.aliases[0]
        if (time := thing.named_at.get(name_digest(thing.label))) is not None:
            # Any later observation may have repeated it.
            thing.given_during["label"] = time, max(time, draft.header.clock or time)
        set_aliases(thing, thing.aliases[1:])
    elif not thing.stated and not _is_spoken_of(draft, thing):
        thing.label = thing.guid or thing.id


def _is_spoken_of(draft: Draft, thing: Thing) -> bool:
    """Whether a fact or a note that stays refers to it by name."""
    sources = {unpack(key)[0] for key in draft.keys_at(thing.seq)}
    kinds = NODE_CODES[NodeType.FACT], NODE_CODES[NodeType.NOTE]
    nodes = draft.nodes(sorted(s for s in sources if s < draft.index.size and draft.index.types[s] in kinds))
    return any(getattr(node, "step", NOWHERE) == NOWHERE for node in nodes)


def disinherit(history: StepIndex, gone: list[Step], edits: dict[int, Step | None]) -> list[Step]:
    """Adds to `edits` what takes a visit's place from the steps that only inherited it from those that go.

    Returns those steps.
    """
    table, heirs = history.table, []
    for stream, visit, place in sorted(
        {(s.stream, s.visit, s.place) for s in gone if s.place != NOWHERE and not s.inherited}
    ):
        numbers = history.place(place).steps
        numbers = numbers[(table[pages.STREAM][numbers] == stream) & (table[pages.VISIT][numbers] == visit)]
        left = [step for step in edited(history, np.unique(numbers), edits) if step.place == place]
        if all(step.inherited for step in left):
            heirs += left
    for step in (heir.clone() for heir in heirs):
        for seen in step.sightings:
            seen.place = NOWHERE if seen.place == step.place else seen.place
        step.place, step.visit, step.inherited, step.repeats, step.paced = NOWHERE, 0, False, None, None
        edits[step.number] = step
    return heirs
