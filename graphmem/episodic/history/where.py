"""Where an entity is, and what is in a location."""

import numpy as np

from graphmem.core.edge_keys import edge_key, neighbour_of
from graphmem.core.kinds import EdgeType
from graphmem.core.models import Rows
from graphmem.core.records import Entity, Location
from graphmem.core.times import LATEST, SECOND
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.history.grouping import by_place
from graphmem.episodic.history.name_resolution import entity_meant, occupants, places_named
from graphmem.episodic.history.next_place import next_places
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.plan import until_horizon
from graphmem.episodic.history.schema import Contents, Ranked, Stay, Where, Whereabouts
from graphmem.episodic.history.selecting import Select, region_of
from graphmem.episodic.history.sources import has_zones, spans_of_stays, zone_spans
from graphmem.episodic.history.span_table import FINISH, ORIGIN, PLACE
from graphmem.episodic.history.states import state_at
from graphmem.episodic.history.stays import Stays

MAX_USUAL = 20


def where(space: Space, request: Where) -> Whereabouts:
    with space.reading() as snapshot:
        past = Past(snapshot, request.at)
        at = past.now if request.at or past.now < (snapshot.header.clock or 0) else LATEST
        entity, limit = entity_meant(snapshot, request.entity, request.nearest, at), max(request.limit, 1)
        stays = Stays(past.steps, entity, at)
        history = stays.with_unplaced(snapshot, stays.latest(snapshot, limit))[-limit:]
        history = zone_stays(past, entity, limit) if has_zones(entity) else history
        return Whereabouts(
            label=entity.label,
            node_id=entity.id,
            state=state_at(stays.history, entity.seq, at),
            last=history[-1] if history else None,
            history=Rows(history if request.limit else []),
            usual=Rows(_usual(past, stays) or _stated_usual(snapshot, entity, at)),
            next=Rows(next_places(snapshot, stays, at)),
        )


def contents(space: Space, request: Contents) -> list[Stay]:
    with space.reading() as snapshot:
        history = history_of(snapshot)
        past = Past(snapshot, request.at)
        at = past.now if request.at or past.now < (snapshot.header.clock or 0) else LATEST
        region = region_of(past, Select(places=places_named(past, [request.location])))[0] or set()
        found: dict[int, Stay] = {}
        for entity in occupants(snapshot, history, {place for place in region if place >= 0}):
            stays = Stays(history, entity, at)
            if stays.place in region:
                found.update((entity.seq, stay) for stay in stays.latest(snapshot, 1))
        for person in snapshot.index.things.values():
            if isinstance(person, Entity) and has_zones(person):
                latest = [stay for stay in zone_stays(past, person, 1) if stay.until is None]
                found.update((person.seq, s) for s in latest if past.zone_code(s.location or "") in region)
        _add_parts(snapshot, history, found, at)
        return [found[seq] for seq in sorted(found)]


def _add_parts(snapshot: Snapshot, history: StepIndex, found: dict[int, Stay], at: int) -> None:
    """A handle is where its door is, unless it has been seen by itself."""
    wholes = list(found)
    for whole in wholes:
        for seq in snapshot.neighbours(whole, EdgeType.PART_OF, incoming=True):
            part = snapshot.thing(seq)
            if isinstance(part, Entity) and seq not in found and not len(Stays(history, part, at).starts):
                found[seq] = found[whole].model_copy(update={"label": part.label, "node_id": part.id})
                wholes.append(seq)


def zone_stays(past: Past, person: Entity, count: int) -> list[Stay]:
    """Returns a person's last `count` stays in zones, oldest first."""
    found, when = zone_spans(past, person).whole()[0].taking(slice(-count, None)), past.snapshot.when
    return [
        Stay(
            label=person.label,
            node_id=person.id,
            location=past.place_name(place),
            since=when(since),
            until=None if until == LATEST else when(until),
            last_seen=when(since),
            position=None,
            confidence=None,
        )
        for since, until, place in found.cells[[ORIGIN, FINISH, PLACE]].T.tolist()
    ]


def _usual(past: Past, stays: Stays) -> list[Ranked]:
    """Ranks an entity's places by its time there. Going unseen counts for `max_gap_seconds` at most."""
    max_gap = round(past.snapshot.settings.max_gap_seconds * SECOND)
    found = (
        zone_spans(past, stays.entity)
        if has_zones(stays.entity)
        else spans_of_stays(past, stays, None, max_gap)
    )
    places, counts, spent = by_place(until_horizon(past, found))
    shares = spent / spent.sum() if spent.any() else counts / max(counts.sum(), 1)
    return [
        Ranked(
            label=past.place_name(place) or "",
            node_id=past.snapshot.thing(place).id if place >= 0 else "",
            count=int(counts[i]),
            probability=shares.item(i),
            seconds=spent.item(i) / SECOND,
        )
        for i in np.lexsort((-counts, -spent))[:MAX_USUAL].tolist()
        if past.place_name(place := places.item(i))
    ]


def _stated_usual(snapshot: Snapshot, entity: Entity, at: int) -> list[Ranked]:
    """Where no stay is known, the TYPICAL_IN edges that the caller stated or imported, by weight."""
    places = snapshot.neighbours(entity.seq, EdgeType.TYPICAL_IN)
    edges = snapshot.edges(edge_key(entity.seq, EdgeType.TYPICAL_IN, place) for place in places)
    stated = [
        (edge, place)
        for edge in edges
        if edge.stated
        and edge.created_at <= at
        and isinstance(place := snapshot.thing(neighbour_of(edge.key)), Location)
    ]
    total = sum(edge.weight for edge, _ in stated)
    return [
        Ranked(label=place.label, node_id=place.id, count=0, probability=edge.weight / total)
        for edge, place in sorted(stated, key=lambda pair: -pair[0].weight)[:MAX_USUAL]
        if edge.weight
    ]
