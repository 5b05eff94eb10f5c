"""Entity state: an entity's believed state and place, rebuilt from its sightings."""

from collections.abc import Iterator

from graphmem.core.records import NOWHERE, Entity, Seen, Step
from graphmem.episodes.graph_updates import MAX_STATES, credit_state, typical_state


def rebuild_state(entity: Entity, former: list[Step], steps: list[Step], max_gap: int) -> None:
    """From `steps` alone. The properties that `former` steps gave it are taken back first."""
    for _, seen in _sightings(entity, former):
        for name, value in (seen.properties or {}).items():
            if name in entity.properties and entity.properties[name] == value:
                del entity.properties[name]
    observed_state = entity.typical_state in entity.state_counts
    entity.state, entity.state_counts, entity.state_micros, entity.seen_at = None, {}, {}, None
    entity.place, entity.seen_from, entity.present, entity.placed_at = NOWHERE, NOWHERE, True, None
    properties = {}
    for step, seen in sorted(_sightings(entity, steps), key=lambda pair: pair[1].until):
        properties.update(seen.properties or {})
        credit_state(entity, min(step.time - (entity.seen_at or 0), max_gap))
        entity.seen_at = seen.until
        if isinstance(seen.state, str):
            entity.state = seen.state
            if seen.state in entity.state_counts or len(entity.state_counts) < MAX_STATES:
                entity.state_counts[seen.state] = entity.state_counts.get(seen.state, 0) + seen.count
        credit_state(entity, seen.until - step.time)
        if seen.place != NOWHERE and (seen.present or seen.place == entity.place):
            entity.place, entity.seen_from = seen.place, step.place
            entity.present, entity.placed_at = seen.present, seen.until
    entity.properties = properties | entity.properties
    if observed_state or entity.state_counts:
        entity.typical_state = typical_state(entity)


def _sightings(entity: Entity, steps: list[Step]) -> Iterator[tuple[Step, Seen]]:
    """An episode that the caller built teaches nothing."""
    for step in steps:
        if not step.stated:
            yield from ((step, seen) for seen in step.sightings if seen.entity == entity.seq)
