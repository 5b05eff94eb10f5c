"""Makes places of a floor plan's rooms, and LEADS_TO edges of its doors."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import shapely

from graphmem.core.edge_keys import Edge, edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Location
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.episodic.spatial.mapping import Mapper
from graphmem.episodic.spatial.places import place_result
from graphmem.episodic.spatial.schema import DefineRooms, MappedPlace
from graphmem.upkeep.merging.places import drop_unused, give_areas, nest, polygon_of
from graphmem.upkeep.merging.relocating import Relocation

# A room is an area that is already there if they share this much of their union.
SAME_AREA = 0.5
_DOOR = {"door": True}


def define_rooms(space: Space, request: DefineRooms) -> list[MappedPlace]:
    """Makes areas of a plan's rooms. They replace those of an older plan, and keep their names."""
    shapes = [polygon_of(corners) for corners in request.rooms]
    heights = (request.z[0], request.z[1]) if request.z else None
    with space.writing() as draft:
        mapper = Mapper(draft)
        areas = [a for a in map(draft.thing, mapper.ground.areas) if _is_level(a.heights, heights)]
        rooms = _rooms(mapper, shapes, areas, heights)
        covered, uses = shapely.union_all(shapes), Counter(room.seq for room in rooms)
        outdated = [
            area
            for area in areas
            if area.from_plan
            and area.seq not in uses
            and covered.intersection(old := shapely.Polygon(area.polygon)).area > SAME_AREA * old.area
        ]
        changes: list[tuple[Location, list[list[float]] | None]] = [(area, None) for area in outdated]
        for room, corners in zip(rooms, request.rooms, strict=True):
            # An area that the caller drew, or merged from several rooms, stays as it is.
            is_drawn = room.polygon is not None and not room.from_plan
            if not is_drawn and uses[room.seq] == 1 and (room.polygon, room.heights) != (corners, heights):
                changes.append((room, corners))
        loose = give_areas(mapper, changes, heights)
        drawn = [area for area in areas if not area.from_plan]
        for place, outline in changes:
            place = draft.edit(place)
            place.from_plan = outline is not None
            place.stated = place.from_plan or bool(place.aliases)
            if outline is not None:
                nest(draft, place, drawn)
        doors = {(rooms[a].seq, rooms[b].seq) for pair in request.doors for a, b in (pair, pair[::-1])}
        if changes:
            loose |= Relocation(mapper, areas={place.seq for place, _ in changes}).run()
        _set_doors(draft, [*rooms, *outdated], {(a, b) for a, b in doors if a != b})
        drop_unused(draft, loose | {area.seq for area in outdated})
        return [place_result(draft.thing(seq)) for seq in uses]


def _is_level(one: tuple[float, float] | None, other: tuple[float, float] | None) -> bool:
    return one is None or other is None or max(one[0], other[0]) < min(one[1], other[1])


def _rooms(
    mapper: Mapper, shapes: list[shapely.Polygon], areas: list[Location], heights: tuple[float, float] | None
) -> list[Location]:
    """For each shape: the area that it is or is merged in, else a named place on its path, else a new one."""
    draft, ground, rooms = mapper.draft, mapper.ground, list[Location]()
    known = np.array([shapely.Polygon(area.polygon) for area in areas], object)
    merged = np.array([area.from_plan and bool(area.former_node_ids) for area in areas], np.bool_)
    for shape in shapes:
        shared = shapely.area(shapely.intersection(known, shape))
        if len(within := np.flatnonzero(merged & (shared > SAME_AREA * shape.area))):
            rooms.append(areas[within.item(0)])
            continue
        overlaps = shared / (shapely.area(known) + shape.area - shared)
        found = [areas[at] for at in np.flatnonzero(overlaps > SAME_AREA).tolist()]
        seqs, counts = np.unique(ground.places[ground.waypoints_in(shape, heights)], return_counts=True)
        for seq, count in zip(seqs.tolist(), counts.tolist(), strict=True):
            if seq != NOWHERE and count > SAME_AREA * (ground.places == seq).sum():
                place = draft.thing(seq)
                found += [place] if place.polygon is None and (place.stated or not place.discovered) else []
        taken = {room.seq for room in rooms}
        rooms.append(next((place for place in found if place.seq not in taken), None) or _new_room(draft))
    return rooms


def _new_room(draft: Draft) -> Location:
    while draft.labelled(label := f"room {draft.next_number('room') + 1}", Location):
        pass
    return create(draft, Location, label, draft.now)


def _set_doors(draft: Draft, rooms: Sequence[Location], doors: set[tuple[int, int]]) -> None:
    """Gives each door a LEADS_TO edge. It is stated, so that it stays though nobody has gone through."""
    seqs = {room.seq for room in rooms}
    pairs = {(a, b) for a in seqs for b in draft.neighbours(a, EdgeType.LEADS_TO).keys() & seqs}
    keys = {edge_key(a, EdgeType.LEADS_TO, b) for a, b in doors}
    edges = {edge.key: edge for edge in draft.edges(edge_key(a, EdgeType.LEADS_TO, b) for a, b in pairs)}
    for key in sorted(keys | edges.keys()):
        edge = edges.get(key) or Edge(key, 1, draft.now, draft.now)
        if key in keys and not edge.stated:
            edge.stated, edge.properties = True, _DOOR
            draft.put_edge(edge)
        elif key not in keys and edge.properties == _DOOR and edge.weight <= 1:
            draft.cut(key)
