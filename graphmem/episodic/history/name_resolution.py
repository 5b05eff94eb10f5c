"""Which entity a name means, when it is a category, or several entities have it."""

from collections.abc import Iterable

from graphmem.core.errors import NotFound
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.kinds import EdgeType
from graphmem.core.records import Concept, Entity, Location
from graphmem.core.values import fold, fold_name
from graphmem.engine.transactions.identity import parts_of
from graphmem.engine.transactions.snapshot import Snapshot, T, ambiguous
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.past_positions import fixes_at
from graphmem.episodic.history.sources import has_zones


def things_named(snapshot: Snapshot, names: Iterable[str], kind: type[T]) -> list[T]:
    """Returns all that have one of the names. An unknown name is `NotFound`, so it can't read as "never"."""
    found: dict[int, T] = {}
    for name in names:
        if not (things := snapshot.named(name, kind)):
            raise snapshot.unknown(name, kind)
        found.update((thing.seq, thing) for thing in things)
    return list(found.values())


def places_named(past: Past, names: Iterable[str]) -> list[int]:
    """Returns the codes of the locations that have these names, or else of people's zones."""
    found = []
    for name in names:
        if not past.snapshot.named(name, Location) and (zone := zones_of(past.snapshot).get(fold(name))):
            found.append(past.zone_code(zone))
        else:
            found += [place.seq for place in things_named(past.snapshot, [name], Location)]
    return found


def zones_of(snapshot: Snapshot) -> dict[str, str]:
    """Returns the zones that people have been in, by their folded names. Whoever has zones could be home."""
    people = (e for e in snapshot.index.things.values() if isinstance(e, Entity) and has_zones(e))
    return {fold(zone): zone for person in people for zone in ("home", *person.state_counts)}


def entity_meant(snapshot: Snapshot, name: str, nearest: list[float] | None, at: int) -> Entity:
    """A category stands for its instances if nothing has that name. With `nearest`, for all of it."""
    named = snapshot.named(name, Entity)
    if nearest is None and named:
        return _successor(snapshot, snapshot.one(name, Entity), at)
    members = [e for e in of_category(snapshot, name) if e.detected or nearest is not None]
    entities = sorted({e.seq: e for e in named + members}.values(), key=lambda e: e.seq)
    if not entities:
        raise snapshot.unknown(name, Entity)
    fixes = [fix for fix in fixes_at(snapshot, entities, at) if is_on_map(fix.position)]
    if nearest is not None:
        if not fixes:
            raise NotFound(f"nothing named {name!r} is believed to be at a known position")
        return min(fixes, key=lambda fix: separation(nearest, fix.position)).entity
    entities = (
        [fix.entity for fix in fixes] or [e for e in entities if not snapshot.thing(e.became)] or entities
    )
    if len(entities) > 1:
        raise ambiguous(name, entities)
    return entities[0]


def _successor(snapshot: Snapshot, entity: Entity, at: int) -> Entity:
    """The instance that it had turned out to be by then, or itself."""
    passed = {entity.seq}
    while entity.became not in passed and entity.position is None and (entity.positioned_at or 0) <= at:
        passed.add(entity.became)
        entity = snapshot.thing(entity.became) or entity
    return entity


def of_category(snapshot: Snapshot, category: str) -> list[Entity]:
    related = (
        snapshot.thing(seq)
        for concept in snapshot.labelled(category, Concept)
        for seq in snapshot.neighbours(concept.seq, EdgeType.RELATED_TO, incoming=True)
    )
    return [
        e
        for e in related
        if isinstance(e, Entity)
        and fold_name(category) in map(fold_name, [e.category or "", *e.other_categories])
    ]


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
