"""Questions about the map, and renaming a place on it."""

from itertools import groupby, pairwise

import networkx as nx
import numpy as np
import shapely
from msgspec.structs import replace

from graphmem.core.errors import Conflict, NotFound
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.operation import Nothing
from graphmem.core.records import NOWHERE, Location
from graphmem.core.times import LATEST
from graphmem.core.values import fold
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.identity import set_aliases
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.history.name_resolution import entity_meant
from graphmem.episodic.history.past_positions import fixes_at
from graphmem.episodic.spatial.labels import relabel_episodes
from graphmem.episodic.spatial.map import REACH, Ground
from graphmem.episodic.spatial.mapping import Mapper, graph_of, waypoints_of
from graphmem.episodic.spatial.schema import AtPoint, FindRoute, MappedPlace, RenamePlace, Route


def place_result(place: Location) -> MappedPlace:
    return MappedPlace(
        label=place.label,
        node_id=place.id,
        position=place.position,
        polygon=place.polygon,
        z=place.heights,
        visit_count=place.visit_count,
    )


def place_at(space: Space, request: AtPoint) -> MappedPlace | None:
    with space.reading() as snapshot:
        place = snapshot.thing(snapshot.view(Ground).place_at(request.point))
        return place and place_result(place)


def list_places(space: Space, request: Nothing) -> list[MappedPlace]:
    with space.reading() as snapshot:
        places = snapshot.nodes(snapshot.index.of_type("location").tolist())
        return [place_result(place) for place in places if place.position is not None]


def rename_place(space: Space, request: RenamePlace) -> MappedPlace:
    with space.writing() as draft:
        place = draft.edit(draft.one(request.place, Location), draft.now)
        if any(other.seq != place.seq for other in draft.labelled(request.label, Location)):
            raise Conflict(
                f"another location is named {request.label!r}; merge the two, or choose another name"
            )
        names = [*place.aliases, place.label]
        set_aliases(place, [name for name in names if fold(name) != fold(request.label)])
        place.label, place.stated = request.label, True
        draft.renamed(place)
        pin(Mapper(draft), {place.seq}, place.seq)
        relabel_episodes(draft, place)
        return place_result(place)


def pin(mapper: Mapper, places: set[int], to: int) -> None:
    """Puts the waypoints of these places in one, for good."""
    for waypoint in waypoints_of(
        mapper.draft, np.flatnonzero(np.isin(mapper.ground.places, list(places))).tolist()
    ):
        mapper.put(replace(waypoint, place=to, pinned=True))


def route(space: Space, request: FindRoute) -> Route:
    with space.reading() as snapshot:
        ground = snapshot.view(Ground)
        start, end = (_waypoint_for(snapshot, ground, given) for given in (request.start, request.end))
        waypoints = waypoints_of(snapshot, range(ground.points.size))

        def length(a: int, b: int, _: object) -> float:
            return separation(waypoints[a].position, waypoints[b].position)

        try:
            path = nx.dijkstra_path(graph_of(waypoints), start, end, length)
        except nx.NetworkXNoPath:
            raise NotFound(f"no travelled way joins {request.start!r} to {request.end!r}") from None
        points = [waypoints[number].position for number in path]
        labels = filter(None, (snapshot.label(ground.place_at(point)) for point in points))
        return Route(
            places=[label for label, _ in groupby(labels)],
            waypoints=points,
            distance=sum(separation(a, b) for a, b in pairwise(points)),
        )


def _waypoint_for(snapshot: Snapshot, ground: Ground, given: str | list[float]) -> int:
    if not isinstance(given, str):
        number = ground.nearest(given, REACH)
    elif snapshot.named(given, Location):
        number = _middle_of(ground, snapshot.one(given, Location))
    else:
        try:
            entity = entity_meant(snapshot, given, None, LATEST)
        except NotFound:
            raise snapshot.unknown(given, Location) from None
        if fixes := [fix for fix in fixes_at(snapshot, [entity], LATEST) if is_on_map(fix.position)]:
            number = ground.nearest(fixes[0].vantage.point if fixes[0].vantage else fixes[0].position, REACH)
        elif entity.present and (place := snapshot.thing(entity.place)):
            number = _middle_of(ground, place)
        else:
            raise NotFound(f"it isn't known where {entity.label!r} is now, so no route leads there")
    if number == NOWHERE:
        raise NotFound(f"no travelled way comes to {given!r}")
    return number


def _middle_of(ground: Ground, place: Location) -> int:
    """The number of the place's waypoint that is nearest to its position."""
    if place.position is None:
        return NOWHERE
    if place.polygon is None:
        return ground.nearest(place.position, 0)
    rows = ground.waypoints_in(shapely.Polygon(place.polygon), place.heights)
    offsets = np.hypot(*(ground.points.xyz[:2, rows] - np.array(place.position[:2])[:, None]))
    return rows.item(offsets.argmin()) if len(rows) else NOWHERE
