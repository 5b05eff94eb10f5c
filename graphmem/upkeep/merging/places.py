"""Defines and merges places on the map, and moves past steps into them."""

from collections.abc import Sequence

import shapely
from msgspec.structs import replace

from graphmem.core.edge_keys import edge_key
from graphmem.core.errors import InvalidInput
from graphmem.core.kinds import EdgeType
from graphmem.core.records import AREAS, NOWHERE, Event, Location
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.engine.transactions.removal import remove_node, remove_unused
from graphmem.episodic.spatial.labels import relabel_episodes
from graphmem.episodic.spatial.mapping import Mapper, waypoints_of
from graphmem.episodic.spatial.places import pin, place_result
from graphmem.episodic.spatial.schema import DefinePlace, MappedPlace, MergePlaces
from graphmem.upkeep.merging.entities import move_edges, take_names
from graphmem.upkeep.merging.relocating import Relocation

# Areas that are this many metres apart touch.
TOUCH = 0.01


def polygon_of(corners: list[list[float]]) -> shapely.Polygon:
    shape = shapely.Polygon(corners)
    if not shape.convex_hull.area:
        raise InvalidInput("the polygon has no area: its corners lie on one line")
    if not shape.is_valid:
        raise InvalidInput(
            f"the polygon crosses itself ({shapely.is_valid_reason(shape)}); give its corners in order"
        )
    return shape


def define_place(space: Space, request: DefinePlace) -> MappedPlace:
    polygon_of(request.polygon)
    with space.writing() as draft:
        is_known = draft.named(request.label, Location)
        place = (
            draft.one(request.label, Location)
            if is_known
            else create(draft, Location, request.label, draft.now)
        )
        heights = (request.z[0], request.z[1]) if request.z else None
        if (place.polygon, place.heights) != (request.polygon, heights):
            mapper = Mapper(draft)
            loose = _give_area(mapper, draft.edit(place, draft.now), request.polygon, heights)
            drop_unused(draft, loose | Relocation(mapper, areas={place.seq}).run())
        return place_result(draft.thing(place.seq))


def merge_places(space: Space, request: MergePlaces) -> MappedPlace:
    with space.writing() as draft:
        keep, other = draft.one(request.keep, Location), draft.one(request.other, Location)
        if keep.seq != other.seq:
            _take_over(Mapper(draft), draft.edit(keep, draft.now), draft.edit(other))
        return place_result(draft.thing(keep.seq))


def give_areas(
    mapper: Mapper,
    areas: Sequence[tuple[Location, list[list[float]] | None]],
    heights: tuple[float, float] | None,
    *,
    keeps_path: bool = False,
) -> set[int]:
    """Gives each place its polygon, or takes its area away. Returns the places that lost waypoints."""
    draft, ground, taken = mapper.draft, mapper.own_ground, set[int]()
    for place, polygon in areas:
        place = draft.edit(place, draft.now)
        place.polygon, place.heights, place.position, place.from_plan = polygon, heights, None, False
        if polygon is not None:
            shape = shapely.Polygon(polygon)
            middle = shape.centroid if shape.contains(shape.centroid) else shape.representative_point()
            place.position, place.stated = [middle.x, middle.y, *(heights or ())[:1]], True
            taken.update(ground.waypoints_in(shape, heights).tolist())
        draft.next_number(AREAS)
        ground.put([place.clone()])
        if not keeps_path:
            taken.update((ground.places == place.seq).nonzero()[0].tolist())
    waypoints = [waypoint for waypoint in waypoints_of(draft, sorted(taken)) if waypoint.place != NOWHERE]
    for waypoint in waypoints:
        mapper.put(replace(waypoint, place=NOWHERE, pinned=False, spine=False))
    mapper.settle_all()
    mapper.centre(losers := {waypoint.place for waypoint in waypoints})
    return losers


def _give_area(
    mapper: Mapper,
    place: Location,
    polygon: list[list[float]],
    heights: tuple[float, float] | None,
    *,
    keeps_path: bool = False,
) -> set[int]:
    losers = give_areas(mapper, [(place, polygon)], heights, keeps_path=keeps_path)
    nest(mapper.draft, place, [mapper.draft.thing(seq) for seq in mapper.ground.areas if seq != place.seq])
    return losers


def nest(draft: Draft, place: Location, others: list[Location]) -> None:
    """An area that lies within another is PART_OF it."""

    def holds(whole: Location, part: Location) -> bool:
        outer, inner = shapely.Polygon(whole.polygon), shapely.Polygon(part.polygon)
        is_level = (
            not (whole.heights and part.heights) or whole.heights[0] <= part.heights[0] < whole.heights[1]
        )
        return bool(is_level and outer.area > inner.area and outer.covers(inner))

    for part, whole in (pair for other in others for pair in ((place, other), (other, place))):
        key = edge_key(part.seq, EdgeType.PART_OF, whole.seq)
        if holds(whole, part):
            draft.link(part.seq, EdgeType.PART_OF, whole.seq, draft.now)
        elif not all(edge.stated for edge in draft.edges([key])):
            draft.cut(key)


def _take_over(mapper: Mapper, keep: Location, other: Location) -> None:
    draft = mapper.draft
    polygon, heights = _union(keep, other), keep.heights if keep.polygon else other.heights
    other.polygon = None
    mapper.own_ground.put([other])
    pin(mapper, {keep.seq, other.seq}, keep.seq)
    if polygon is not None:
        are_rooms = keep.from_plan and other.from_plan
        _give_area(mapper, keep, polygon, heights, keeps_path=True)
        keep.from_plan = are_rooms
    mapper.centre([keep.seq])
    loose = Relocation(mapper, successors={other.seq: keep.seq}).run()
    for event in draft.index.things.values():
        if isinstance(event, Event) and other.seq in (event.before, event.after):
            remove_node(draft, event.seq)
    move_edges(draft, other.seq, keep.seq)
    draft.remove(other.seq)
    draft.header.rewrites = draft.index.header.rewrites + 1
    keep.regulars = list(dict.fromkeys(keep.regulars + other.regulars))
    keep.searched |= other.searched
    take_names(draft, keep, other)
    relabel_episodes(draft, keep)
    drop_unused(draft, loose - {keep.seq})


def _union(keep: Location, other: Location) -> list[list[float]] | None:
    if keep.polygon is None or other.polygon is None:
        return keep.polygon or other.polygon
    both = shapely.union_all(
        [shapely.Polygon(p.polygon).buffer(TOUCH, join_style="mitre") for p in (keep, other)]
    )
    if keep.heights != other.heights or both.geom_type != "Polygon" or both.interiors:
        raise InvalidInput(
            f"the areas of {keep.label!r} and {other.label!r} don't make one polygon at one height; "
            "define an area around both instead"
        )
    corners = shapely.get_coordinates(both.buffer(-TOUCH, join_style="mitre").exterior)
    return corners[:-1].round(9).tolist()  # type: ignore[no-any-return]


def drop_unused(draft: Draft, loose: set[int]) -> None:
    """Removes the events that no step holds any more, and then the places that nothing refers to."""
    remove_unused(draft, [seq for seq in loose if isinstance(draft.thing(seq), Event)])
    events = [thing for thing in draft.nodes(sorted(draft.index.things)) if isinstance(thing, Event)]
    named = {side for event in events for side in (event.before, event.after)}
    remove_unused(draft, [seq for seq in loose - named if isinstance(draft.thing(seq), Location)])
