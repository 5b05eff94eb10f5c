"""Merging two entities that turn out to be one."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from graphmem.core.edge_keys import LEARNED_LANE, edge_key, unpack
from graphmem.core.kinds import COUNTED, EdgeType
from graphmem.core.records import (
    NOWHERE,
    EdgeName,
    Entity,
    EpisodeRecord,
    Event,
    Location,
    NoteRecord,
    Step,
    Thing,
)
from graphmem.core.units import converted
from graphmem.engine.index.name_index import by_change
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import add_name
from graphmem.episodic.episodes.graph_updates import change_label
from graphmem.episodic.episodes.recorded_causes import steps_caused_by
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.episodes.units import unit_of
from graphmem.semantic.facts.repair import move_facts
from graphmem.semantic.graph.edges import free_key
from graphmem.semantic.graph.entities import entity_of
from graphmem.semantic.graph.rendering import node_result
from graphmem.semantic.graph.schema import GraphNode, Merge
from graphmem.upkeep.rewriting.steps import rewrite, steps_with


def merge(space: Space, request: Merge) -> GraphNode:
    with space.writing() as draft:
        keep, other = entity_of(draft, request.keep), entity_of(draft, request.other)
        if keep.seq != other.seq:
            _take_over(draft, keep, other)
        return node_result(draft, draft.thing(keep.seq))


def _take_over(draft: Draft, keep: Entity, other: Entity) -> None:
    """`keep` gets every name, id, sighting, edge and fact of `other`, which goes."""
    successors = {other.seq: keep.seq} | _merge_changes(draft, keep, other)
    history = history_of(draft)
    numbers = sorted({*steps_with(history, other).tolist(), *steps_caused_by(draft, successors)})
    steps = (_in_unit(step.clone(), other, keep) for step in history.steps(numbers))
    own = draft.edit(keep)
    own.detected, own.estimate = keep.detected or other.detected, keep.estimate or other.clone().estimate
    own.became = NOWHERE if keep.became == other.seq or other.became == NOWHERE else keep.became
    own.category = keep.category or other.category
    if other.detected:
        # The detector may go on calling it what it called the other.
        names = dict.fromkeys([*keep.other_categories, other.category or "", *other.other_categories])
        own.other_categories = [name for name in names if name not in ("", own.category)]
    own.unit, own.state_class = unit_of(keep) or unit_of(other), keep.state_class or other.state_class
    rewrite(draft, {step.number: _renumbered(step, successors) for step in steps})
    draft.header.rewrites = draft.index.header.rewrites + 1
    _redirect_records(draft, keep.seq, other.seq)
    for old, new in successors.items():
        move_edges(draft, old, new)
        draft.remove(old)
    _take_identity(draft, keep, other)
    move_facts(draft, keep.seq, other.seq)


def _merge_changes(draft: Draft, keep: Entity, other: Entity) -> dict[int, int]:
    """Gives `keep` the events noticed of `other`. Returns those that it already had, with its own."""
    twins = {}
    for seq in draft.neighbours(other.seq, EdgeType.INVOLVES, incoming=True):
        event = draft.thing(seq)
        if isinstance(event, Event) and event.subject == other.seq:
            change = event.event_type, event.before, event.after
            if known := draft.lookup(by_change(keep.seq, *change), Event):
                twins[seq] = known[0].seq
            else:
                event = draft.edit(event)
                event.subject, event.label = keep.seq, change_label(draft, keep, *change)
                draft.renamed(event)
    return twins


def _in_unit(step: Step, other: Entity, keep: Entity) -> Step:
    """Converts the readings that `other` gave in this step to the unit of `keep`."""
    for seen in step.sightings:
        if (
            seen.entity == other.seq
            and isinstance(seen.state, float)
            and (convert := _converter(other, keep))
        ):
            seen.state, seen.values = convert(seen.state), seen.values and list(map(convert, seen.values))
            seen.thinned = seen.thinned and [
                replace(
                    each,
                    lowest=convert(each.lowest),
                    highest=convert(each.highest),
                    mean=convert(each.mean),
                    increase=convert(each.increase) - convert(0),
                    total=None if each.total is None else convert(each.total / each.count) * each.count,
                )
                for each in seen.thinned
            ]
    return step


def _converter(other: Entity, keep: Entity) -> Callable[[float], float] | None:
    unit, wanted = unit_of(other), unit_of(keep)
    return partial(converted, unit=unit, wanted=wanted) if unit and wanted and unit != wanted else None


def _renumbered(step: Step, successors: dict[int, int]) -> Step:
    for seen in step.sightings:
        seen.entity = successors.get(seen.entity, seen.entity)
    # Where one of the two was seen, the other's absence says nothing.
    there = {seen.entity for seen in step.sightings if seen.present and seen.mapped}
    told = [seen for seen in step.sightings if seen.present or seen.entity not in there]
    # Of two that were seen side by side, the one that was seen for longer stands.
    latest = {seen.entity: seen for seen in sorted(told, key=lambda seen: seen.until)}
    step.sightings = [latest[seq] for seq in dict.fromkeys(seen.entity for seen in told)]
    step.events = [successors.get(event, event) for event in step.events]
    step.noticed = [successors.get(event, event) for event in step.noticed]
    step.actor, step.cause = (successors.get(seq, seq) for seq in (step.actor, step.cause))
    return step


def _redirect_records(draft: Draft, keep: int, other: int) -> None:
    def redirected(seqs: list[int]) -> list[int]:
        return list(dict.fromkeys(keep if seq == other else seq for seq in seqs))

    for node in draft.scan(draft.neighbours(other, EdgeType.MENTIONS, incoming=True)):
        if isinstance(node, NoteRecord) and other in node.about:
            draft.edit(node).about = redirected(node.about)
    for twin in draft.index.things.values():
        if isinstance(twin, Entity) and twin.became == other and twin.seq != keep:
            draft.edit(twin).became = keep
    places = [thing for thing in draft.index.things.values() if isinstance(thing, Location)]
    for place in places:
        if other in place.regulars:
            draft.edit(place).regulars = redirected(place.regulars)
    haunts = draft.neighbours(keep, EdgeType.TYPICAL_IN)
    episodes = {
        seq for place in haunts for seq in draft.neighbours(place, EdgeType.OCCURRED_IN, incoming=True)
    }
    for node in draft.scan(sorted(episodes)):
        if isinstance(node, EpisodeRecord) and {keep, other} & set(node.missing):
            seen = any(s.present and s.entity == keep for step in node.steps for s in step.sightings)
            draft.edit(node).missing = [seq for seq in redirected(node.missing) if not (seen and seq == keep)]


def move_edges(draft: Draft, old: int, new: int) -> None:
    """Moves to `new` the edges that no step explains: stated ones, and those of notes and facts."""
    for edge in draft.edges(draft.keys_at(old)):
        source, kind, target, lane = unpack(edge.key)
        source, target = (new if end == old else end for end in (source, target))
        draft.cut(edge.key)
        if source == target:
            continue
        edge.key = edge_key(source, kind, target)
        if lane == LEARNED_LANE and not edge.stated:
            edge.key += lane
        elif edge.id is not None or lane:
            edge.key = free_key(draft, source, kind, target)
            if edge.id is not None:
                lane = unpack(edge.key)[3]
                draft.put(EdgeName(id=edge.id, source=source, type=kind, target=target, lane=lane))
        elif twin := draft.edges([edge.key]):
            if kind in COUNTED:
                twin[0].weight += edge.weight
                twin[0].micros += edge.micros
            twin[0].properties = (edge.properties or {}) | (twin[0].properties or {}) or None
            twin[0].stated |= edge.stated
            edge = twin[0]
        draft.put_edge(edge)


def _take_identity(draft: Draft, keep: Entity, other: Entity) -> None:
    keep = draft.edit(keep, draft.now)
    keep.former_ids += [other.entity_id, *other.former_ids]
    convert = _converter(other, keep) or float
    keep.state_rules = {
        name: replace(
            rule, **{n: convert(at) for n in ("above", "below") if (at := getattr(rule, n)) is not None}
        )
        for name, rule in other.state_rules.items()
    } | keep.state_rules
    keep.move_events += other.move_events
    take_names(draft, keep, other)


def take_names(draft: Draft, keep: Thing, other: Thing) -> None:
    """Gives `keep`, which is being edited, the names, ids and properties of `other`."""
    guids = [guid for guid in (keep.guid, other.guid) if guid is not None]
    keep.guid = guids[0] if guids else None
    keep.former_guids += [*guids[1:], *other.former_guids]
    keep.former_node_ids += [other.id, *other.former_node_ids]
    keep.properties = other.properties | keep.properties
    keep.stated |= other.stated
    # Which observations gave the guid that it has now is no longer known.
    keep.given_during = {}
    draft.renamed(keep)
    for name in [other.label, *other.aliases]:
        if name not in (other.id, other.guid):
            add_name(draft, keep, name, draft.now)
