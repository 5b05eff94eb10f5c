"""Which entity a name means, when it is a category, or several entities have it."""

from graphmem.core.errors import NotFound
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.kinds import EdgeType
from graphmem.core.records import Concept, Entity
from graphmem.core.values import fold_name
from graphmem.engine.transactions.snapshot import Snapshot, ambiguous
from graphmem.episodic.history.past_positions import fixes_at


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
