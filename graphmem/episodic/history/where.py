"""Where an entity is, and what is in a location."""

import numpy as np

from graphmem.core.edge_keys import edge_key, neighbour_of
from graphmem.core.kinds import EdgeType
from graphmem.core.models import Rows
from graphmem.core.records import Entity, Location
from graphmem.core.times import LATEST, SECOND
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.identity import parts_of
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.history.name_resolution import entity_meant
from graphmem.episodic.history.next_place import next_places
from graphmem.episodic.history.schema import Contents, Ranked, Stay, Where, Whereabouts
from graphmem.episodic.history.states import state_at
from graphmem.episodic.history.stays import Stays

MAX_USUAL = 20


def where(space: Space, request: Where) -> Whereabouts:
    with space.reading() as snapshot:
        at = LATEST if request.at is None else snapshot.micros(request.at)
        entity = entity_meant(snapshot, request.entity, request.nearest, at)
        stays = Stays(history_of(snapshot), entity, at)
        history = stays.latest(snapshot, max(request.limit, 1))
        history = stays.with_unplaced(snapshot, history)[-max(request.limit, 1) :]
        horizon = (snapshot.header.clock or 0) if request.at is None else at
        return Whereabouts(
            label=entity.label,
            node_id=entity.id,
            state=state_at(stays.history, entity.seq, at),
            last=history[-1] if history else None,
            history=Rows(history if request.limit else []),
            usual=Rows(_usual(snapshot, stays, horizon) or _stated_usual(snapshot, entity, at)),
            next=Rows(next_places(snapshot, stays, at)),
        )


def contents(space: Space, request: Contents) -> list[Stay]:
    with space.reading() as snapshot:
        history = history_of(snapshot)
        region = region_named(snapshot, request.location)
        at = LATEST if request.at is None else snapshot.micros(request.at)
        found: dict[int, Stay] = {}
        for entity in occupants(snapshot, history, region):
            stays = Stays(history, entity, at)
            if stays.place in region:
                found.update((entity.seq, stay) for stay in stays.latest(snapshot, 1))
        _add_parts(snapshot, history, found, at)
        return [found[seq] for seq in sorted(found)]


def region_named(snapshot: Snapshot, name: str) -> set[int]:
    """The locations with this name, and all their parts."""
    locations = snapshot.named(name, Location)
    if not locations:
        raise snapshot.unknown(name, Location)
    return parts_of(snapshot, locations)


def occupants(snapshot: Snapshot, history: StepIndex, region: set[int]) -> list[Entity]:
    """The entities that have ever been in `region`."""
    seqs = {entity for place in region for entity in history.occupants(place)}
    return [entity for seq in sorted(seqs) if (entity := snapshot.thing(seq))]


def _add_parts(snapshot: Snapshot, history: StepIndex, found: dict[int, Stay], at: int) -> None:
    """A handle is where its door is, unless it has been seen by itself."""
    wholes = list(found)
    for whole in wholes:
        for seq in snapshot.neighbours(whole, EdgeType.PART_OF, incoming=True):
            part = snapshot.thing(seq)
            if isinstance(part, Entity) and seq not in found and not len(Stays(history, part, at).starts):
                found[seq] = found[whole].model_copy(update={"label": part.label, "node_id": part.id})
                wholes.append(seq)


def _usual(snapshot: Snapshot, stays: Stays, horizon: int) -> list[Ranked]:
    stay_places, micros = stays.time_spent(horizon, round(snapshot.settings.max_gap_seconds * SECOND))
    places, which, counts = np.unique(stay_places, return_inverse=True, return_counts=True)
    spent = np.bincount(which, micros, len(places))
    shares = spent / spent.sum() if spent.any() else counts / max(counts.sum(), 1)
    return [
        Ranked(
            label=place.label,
            node_id=place.id,
            count=counts.item(i),
            probability=shares.item(i),
            seconds=spent.item(i) / SECOND,
        )
        for i in np.lexsort((places, -counts, -spent))[:MAX_USUAL].tolist()
        if (place := snapshot.thing(places.item(i)))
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
