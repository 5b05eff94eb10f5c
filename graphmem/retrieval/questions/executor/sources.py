"""Which intervals a query's names stand for: events, states, stays, sightings or visits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphmem.core.records import NOWHERE, Entity, Event, Location, StateRule, Thing
from graphmem.core.times import EARLIEST, LATEST
from graphmem.engine.transactions.identity import parts_of
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history import intervals
from graphmem.episodic.history.changes import position_changes
from graphmem.episodic.history.intervals import Intervals, Selection
from graphmem.episodic.history.stays import Stays
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.schema import Filters


def sources(scene: Scene, filters: Filters, key: str | None, needs_lengths: bool) -> Iterator[Intervals]:
    """The intervals in the wanted places, at any time. `key` is what they will be grouped by.

    Where things are seen only as something happens, they are known to be there only then. A question about
    lengths or about one moment has them stay until they are seen elsewhere.
    """
    snapshot, places = scene.snapshot, scene.named(filters.locations, Location)
    excluded = scene.named(filters.exclude, Thing)
    shut = parts_of(snapshot, [thing for thing in excluded if isinstance(thing, Location)])
    left_out = {thing.seq for thing in excluded}
    region = parts_of(snapshot, places) if places else None
    if region is None and shut:
        region = set(scene.history.keys(pages.PLACES))
    selection = scene.selection(*scene.period(filters), None if region is None else region - shut)
    whole = (
        None
        if key == "place" or not selection.region
        else min((p.seq for p in places), default=min(selection.region))
    )
    stays_on = needs_lengths or filters.at is not None or filters.edge is not None
    for found in _meant(scene, selection, filters, key, left_out, whole, stays_on):
        if selection.region is not None:
            found = found.taking(np.isin(found.places, list(selection.region)))
        yield found


def _meant(
    scene: Scene,
    selection: Selection,
    filters: Filters,
    key: str | None,
    left_out: set[int],
    whole: int | None,
    stays_on: bool,
) -> Iterator[Intervals]:
    named = scene.named(filters.entities, Entity)
    by_entity, has_state = (
        key in ("entity", "person"),
        (filters.state, filters.above, filters.below) != (None,) * 3,
    )
    wide = by_entity or has_state or key == "state" or filters.of in ("sightings", "moves")
    entities = [e for e in (named or (scene.observed() if wide else [])) if e.seq not in left_out]
    if key == "person":
        entities = _people(scene, filters, entities)
    is_placed = selection.region is not None or key == "place" or filters.of == "visits"
    if filters.events or filters.of == "events" or key == "event" or not (named or wide or is_placed):
        events = scene.named(filters.events, Event) or scene.snapshot.nodes(scene.history.keys(pages.EVENTS))
        if not events:
            raise Declined("No events have been observed in this space")
        spans = [_event(selection, e, bool(filters.events)) for e in events if e.seq not in left_out]
        if not (named or wide):
            yield from spans
        for group in [[entity] for entity in entities] if by_entity else [entities] * (bool(named) or wide):
            yield from _with_entities(selection, spans, group, filters.state)
    elif has_state or key == "state":
        for entity in entities:
            yield from _states(selection, filters, entity)
    elif named or wide:
        for entity in entities:
            yield _of_entity(scene, selection, filters, entity, is_placed, whole, stays_on)
    elif not scene.history.keys(pages.PLACES):
        raise Declined("No places have been observed in this space")
    elif stays_on or not scene.is_eventful(scene.history.all):
        yield from intervals.visits(selection, whole)
    else:
        table, track = scene.history.table, scene.history.all
        track = track.taking(selection.in_streams(track))
        places = table[pages.PLACE][track.steps]
        steps = Intervals("visit", None, NOWHERE, track.times, table.ends(track.steps), places, track.steps)
        yield steps.taking(places != NOWHERE)


def _people(scene: Scene, filters: Filters, entities: list[Entity]) -> list[Entity]:
    people = [entity for entity in entities if scene.is_person(entity)]
    if not people and filters.events:
        people = [
            e for e in entities if not (e.guid or e.category or e.state_counts) and e.label[0].isupper()
        ]
    if not people:
        raise Declined("No entity here is known to be a person, by its category, as an actor or by a stream")
    return people


def _event(selection: Selection, event: Event, is_named: bool) -> Intervals:
    found = intervals.event_spans(selection, event)
    if is_named or event.subject == NOWHERE:
        return found
    # The caller's own words for a change replace ours.
    assert found.steps is not None
    return found.taking(~selection.history.table.has(pages.HAS_EVENTS, found.steps))


def _with_entities(
    selection: Selection, events: list[Intervals], entities: list[Entity], state: str | None
) -> Iterator[Intervals]:
    history, seqs = selection.history, [entity.seq for entity in entities]
    sighted = np.zeros(len(history.table[pages.TIME]), np.bool_)
    for track in map(history.entity, seqs):
        in_state = state is None or np.isin(track.states, history.codes_of(state, track.states))
        sighted[track.steps[(track.places >= NOWHERE) & in_state]] = True
    for found in events:
        if found.entity in (NOWHERE, *seqs) and (wanted := sighted[found.steps]).any():
            yield found.taking(wanted)._replace(entity=seqs[0] if len(seqs) == 1 else found.entity)


def _states(selection: Selection, filters: Filters, entity: Entity) -> Iterator[Intervals]:
    if (filters.above, filters.below) != (None, None):
        yield intervals.rule_spans(selection, entity, StateRule(filters.above, filters.below), "in range")
        return
    yield from intervals.state_spans(selection, entity, filters.state)
    for name in intervals.rules_named(entity, filters.state):
        yield intervals.defined_spans(selection, entity, name)


def _of_entity(
    scene: Scene,
    selection: Selection,
    filters: Filters,
    entity: Entity,
    is_placed: bool,
    whole: int | None,
    stays_on: bool,
) -> Intervals:
    track = selection.sightings(entity)
    if filters.of == "moves" and entity.positioned_at is not None and scene.stream is None:
        # By position, it can also move within one place.
        known = Stays(scene.history, entity, LATEST)
        changes = position_changes(scene.snapshot, known, EARLIEST, scene.known_until)
        times = np.array(sorted(change.time for change in changes if change.kind == "moved"), np.int64)
        places = np.array(list(map(known.place_at, times.tolist())), np.int64)
        return Intervals("stay", None, entity.seq, times, times, places)
    if filters.of == "moves":
        stays = intervals.stays(replace(selection, region=None), entity)
        moves = stays.taking(np.flatnonzero(np.diff(stays.places)) + 1)
        return moves._replace(ends=moves.starts)
    if is_placed and filters.of != "sightings":
        # A mug stays where it was put. A sensor fires, and a person has gone again.
        is_carried = len(np.unique(track.places[track.places >= 0])) > 1 and not scene.is_person(entity)
        is_timed = scene.is_timed(track) and not is_carried
        is_eventful = scene.is_eventful(track) and not is_carried
        if not is_eventful or (stays_on and (filters.at is not None or not is_timed)):
            return intervals.stays(selection, entity, whole)
    found = intervals.sighting_spans(selection, entity)
    if filters.edge == "end" and not scene.is_timed(track):
        # A sighting was last made when it was last repeated.
        repeated = track.untils[track.places >= NOWHERE]
        return found._replace(ends=np.where(repeated < selection.until, repeated, found.ends))
    return found
