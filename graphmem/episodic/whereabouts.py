"""Where an entity is, and what is in a location."""

from bisect import bisect_right

import numpy as np

from graphmem.episodic.chronicle import NO_STATE, Chronicle
from graphmem.episodic.next_place import next_places
from graphmem.episodic.stays import Stays
from graphmem.model.base import Rows
from graphmem.model.kinds import EdgeType
from graphmem.model.prediction import Ranked
from graphmem.model.records import Entity, Location
from graphmem.model.times import LATEST, SECOND
from graphmem.model.world import CONTENTS, WHERE, Contents, Stay, Where, Whereabouts
from graphmem.space.access import Space, handles
from graphmem.space.snapshot import Snapshot
from graphmem.space.things import parts_of

MAX_USUAL = 20


@handles(WHERE)
def where(space: Space, request: Where) -> Whereabouts:
    with space.reading() as now:
        entity = now.one(request.entity, Entity)
        at = LATEST if request.at is None else now.micros(request.at)
        stays = Stays(now.view(Chronicle), entity, at)
        history = stays.latest(now, max(request.limit, 1))
        horizon = (now.header.clock or 0) if request.at is None else at
        return Whereabouts(
            label=entity.label,
            node_id=entity.id,
            state=_state(stays, at),
            last=history[-1] if history else None,
            history=Rows(history if request.limit else []),
            usual=Rows(_usual(now, stays, horizon)),
            next=Rows(next_places(now, stays, at)),
        )


@handles(CONTENTS)
def contents(space: Space, request: Contents) -> list[Stay]:
    with space.reading() as now:
        chronicle = now.view(Chronicle)
        region = region_named(now, request.location)
        at = LATEST if request.at is None else now.micros(request.at)
        found: dict[int, Stay] = {}
        for entity in occupants(now, chronicle, region):
            stays = Stays(chronicle, entity, at)
            if stays.place in region:
                found.update((entity.seq, stay) for stay in stays.latest(now, 1))
        _add_parts(now, chronicle, found, at)
        return [found[seq] for seq in sorted(found)]


def region_named(space: Snapshot, name: str) -> set[int]:
    """The locations with this name, and all their parts."""
    locations = space.named(name, Location)
    if not locations:
        raise space.unknown(name, Location)
    return parts_of(space, locations)


def occupants(space: Snapshot, chronicle: Chronicle, region: set[int]) -> list[Entity]:
    """The entities that have ever been in `region`."""
    seqs = {entity for place in region for entity in chronicle.occupants.get(place, ())}
    return [entity for seq in sorted(seqs) if (entity := space.thing(seq))]


def _add_parts(space: Snapshot, chronicle: Chronicle, found: dict[int, Stay], at: int) -> None:
    """A handle is where its door is, unless it has been seen by itself."""
    wholes = list(found)
    for whole in wholes:
        for seq in space.neighbours(whole, EdgeType.PART_OF, incoming=True):
            part = space.thing(seq)
            if isinstance(part, Entity) and seq not in found and not len(Stays(chronicle, part, at).starts):
                found[seq] = found[whole].model_copy(update={"label": part.label, "node_id": part.id})
                wholes.append(seq)


def _usual(space: Snapshot, stays: Stays, horizon: int) -> list[Ranked]:
    stay_places, micros = stays.time_spent(horizon, round(space.settings.max_gap_seconds * SECOND))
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
        if (place := space.thing(places.item(i)))
    ]


def _state(stays: Stays, at: int) -> str | float | None:
    track = stays.track
    told = np.flatnonzero(np.asarray(track.states[: bisect_right(track.times, at)]) != NO_STATE)
    return stays.chronicle.sighting(track.steps[told[-1]], stays.entity.seq).state if len(told) else None
