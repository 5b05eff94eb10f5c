"""Remapping: the travelled graph follows from the poses in steps, so it is made anew when some of them go.

The map's libraries are slow to load, so they are imported only for a space that has one.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from graphmem.core.records import NOWHERE, WAYPOINTS, Entity, Location, Step, Waypoint
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import history_of
from graphmem.upkeep.rewriting.entity_state import Edits


def remap(draft: Draft, gone: Sequence[Step], edits: Edits) -> set[int]:
    """After `rewrite` has removed those steps. Returns the places that may have lost their ground."""
    for number, end in {step.stream: step.end for step in sorted(gone, key=lambda step: step.end)}.items():
        # A frame with a mistyped year must not make all later ones late.
        if (
            (known := draft.stream(draft.stream_name(number)))
            and known.looked_at is not None
            and known.looked_at <= end
        ):
            stream = draft.edit_stream(known.name)
            stream.looked_at, stream.followed, stream.tallies, stream.shift = None, {}, {}, None
    for number in sorted({step.stream for step in gone if step.pose}):
        if trail := draft.edit_stream(draft.stream_name(number)).trail:
            trail.latest, trail.travelled, trail.crossed = trail.kept, 0.0, None
    if not any(step.leg for step in gone):
        return set()
    from graphmem.episodic.spatial.mapping import SPACING, Mapper, travelled

    history, mapper = history_of(draft), Mapper(draft)
    numbers = np.flatnonzero(history.table.has(pages.ON_PATH)).tolist()
    waypoints, ends = travelled(draft, history.steps(n for n in numbers if edits.get(n, True)))
    for waypoint in waypoints:
        if (number := mapper.ground.nearest(waypoint.position, 2 * SPACING)) != NOWHERE:
            old = mapper.waypoint(number)
            place = draft.thing(old.place)
            # A name that only the forgotten observations gave goes with them.
            if place and (place.discovered or place.stated or place.visit_count):
                waypoint.place, waypoint.pinned, waypoint.spine = old.place, old.pinned, old.spine
    places = set(mapper.ground.places.tolist()) - {NOWHERE}
    mapper.begin_anew(waypoints)
    for known in draft.index.streams.values():
        if known.trail is not None:
            stream, (leg, trail) = draft.edit_stream(known.name), ends.get(known.number, (0, None))
            stream.trail = trail if leg == stream.leg else None
    mapper.settle_all()
    mapper.centre(places)
    return places


def mend_map(draft: Draft) -> None:
    """Gives other places to the waypoints of locations that were deleted by hand."""
    if draft.header.counters.get(WAYPOINTS):
        from graphmem.episodic.spatial.mapping import Mapper, waypoints_of

        mapper = Mapper(draft)
        for waypoint in waypoints_of(draft, range(mapper.ground.points.size)):
            if waypoint.place != NOWHERE and draft.thing(waypoint.place) is None:
                mapper.put(replace(waypoint, place=NOWHERE, pinned=False, spine=False))
        mapper.settle_all()


def spatial_faults(snapshot: Snapshot, steps: Sequence[Step]) -> Iterator[str]:
    """Where the map and the entities' positions disagree with the steps, which are in order of arrival."""
    held = snapshot.index.records.get("waypoint", {})
    expected: list[Waypoint] = []
    if path := [step for step in steps if step.leg]:
        from graphmem.episodic.spatial.mapping import travelled

        expected, _ = travelled(snapshot, path)
    if not len(held) == len(expected) == snapshot.header.counters.get(WAYPOINTS, 0):
        yield f"the map has {len(held)} waypoints, but the poses give {len(expected)}"
    for waypoint in expected:
        own = held.get(waypoint.id)
        if own and (own.position, own.ways) != (waypoint.position, waypoint.ways):
            yield f"waypoint {own.id} doesn't follow from the poses"
        if own and own.place != NOWHERE and not isinstance(snapshot.thing(own.place), Location):
            yield f"waypoint {own.id} is in a place that is gone"
    unfounded = {e.seq: e for e in snapshot.index.things.values() if isinstance(e, Entity) and e.position}
    for step in steps if unfounded else ():
        for seen in step.sightings:
            if seen.entity in unfounded and seen.position == unfounded[seen.entity].position:
                del unfounded[seen.entity]
    yield from (f"{entity.id} has a position that no observation gives" for entity in unfounded.values())
