"""Mapping: poses become a graph of waypoints, and the graph becomes places."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import zip_longest

import networkx as nx
import numpy as np
from msgspec.structs import replace

from graphmem.core.geometry import separation
from graphmem.core.records import NOWHERE, WAYPOINTS, Location, Pose, Step, Stream, Trail, Waypoint
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.spatial.map import Ground
from graphmem.episodic.spatial.point_table import Points, on_floor
from graphmem.episodic.spatial.segmentation import CORRIDOR_LENGTH, LANE, segments

# In metres: the least distance between waypoints, and the most between kept poses on known, straight ways.
SPACING, STRIDE = 0.5, 2.0
# A path that is this much longer than its chord has turned.
BENT = 1.05
# Between poses that are further apart, the way is unknown.
JUMP = 5.0
# Places are reconsidered after so many new ways. One that has the most waypoints is left as it is.
REVIEW_EVERY, MOST_WAYPOINTS = 4, 400


def waypoints_of(snapshot: Snapshot, numbers: Iterable[int]) -> list[Waypoint]:
    ids = list(map(str, numbers))
    found = snapshot.records(Waypoint, ids)
    return [found[id_] for id_ in ids]


def graph_of(waypoints: Sequence[Waypoint]) -> "nx.Graph[int]":
    """The ways among them, by waypoint number."""
    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(int(waypoint.id) for waypoint in waypoints)
    graph.add_edges_from((int(w.id), other) for w in waypoints for other in w.ways if other in graph)
    return graph


def travelled(
    snapshot: Snapshot, steps: Iterable[Step]
) -> tuple[list[Waypoint], dict[int, tuple[int, Trail]]]:
    """The waypoints that steps on the path give, without places, and each stream's last leg and trail."""
    ground, waypoints, ends = Ground(snapshot.index), list[Waypoint](), dict[int, tuple[int, Trail]]()
    for step in steps:
        assert step.pose is not None
        if (number := ground.nearest(step.pose.point, SPACING)) == NOWHERE:
            number = len(waypoints)
            waypoints.append(Waypoint(id=str(number), position=step.pose.point, time=step.time))
            ground.put(waypoints[-1:])
        if (end := ends.get(step.stream)) and end[0] + 1 == step.leg:
            older, newer = sorted((end[1].waypoint, number))
            if older != newer and older not in waypoints[newer].ways:
                waypoints[newer].ways.append(older)
        ends[step.stream] = step.leg, Trail(kept=step.pose, waypoint=number, latest=step.pose)
    return waypoints, ends


class Mapper:
    """Edits the map in a draft. `ground` shows the edits."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.ground = draft.view(Ground)

    @cached_property
    def own_ground(self) -> Ground:
        """The view is shared, so the first edit copies it."""
        self.ground = self.ground.copy()
        return self.ground

    def waypoint(self, number: int) -> Waypoint:
        return waypoints_of(self.draft, [number])[0]

    def put(self, waypoint: Waypoint) -> None:
        self.own_ground.put([self.draft.put(waypoint)])

    def begin_anew(self, waypoints: list[Waypoint]) -> None:
        """Puts these in place of all that there are."""
        for number in range(len(waypoints), self.ground.points.size):
            self.draft.discard_id(Waypoint, str(number))
        old = waypoints_of(self.draft, range(min(len(waypoints), self.ground.points.size)))
        self.draft.header.counters[WAYPOINTS] = len(waypoints)
        self.own_ground.points = Points(1)
        self.own_ground.put(waypoints)
        for waypoint, was in zip_longest(waypoints, old):
            if waypoint != was:
                self.draft.put(waypoint)

    def settle_all(self) -> None:
        """Gives a place to each waypoint that has none, and is in no area."""
        unplaced = waypoints_of(self.draft, np.flatnonzero(self.ground.places == NOWHERE).tolist())
        outside = [waypoint for waypoint in unplaced if self.ground.area_at(waypoint.position) == NOWHERE]
        for count, waypoint in enumerate(outside, 1):
            self._settle(waypoint, waypoint.ways[0] if waypoint.ways else NOWHERE)
            if count % REVIEW_EVERY == 0:
                self._review(waypoint.position, waypoint.time)

    def follow(self, stream: Stream, step: Step, pose: Pose) -> None:
        """Gives the step its leg, if the path needs its pose, and its place, unless it was told."""
        trail, point = stream.trail, pose.point
        joined = trail is not None and (moved := separation(trail.latest.point, point)) <= JUMP
        if trail is not None and joined:
            trail.latest, trail.travelled = pose, trail.travelled + moved
        if trail is None or not joined or self._is_needed(trail, point):
            step.leg = stream.leg = stream.leg + (1 if joined else 2)
            number = self._pass(step, point, trail.waypoint if trail and joined else NOWHERE)
            trail = stream.trail = Trail(
                kept=pose, waypoint=number, latest=pose, crossed=trail.crossed if trail else None
            )
        if step.told:
            return
        step.place = stream.place
        # A robot that is parked on a border stays on one side of it.
        if (
            trail.crossed is None
            or separation(trail.crossed.point, point) > self.draft.settings.position_tolerance
        ):
            step.place = self.place_of_observer(point, stream.place)
            trail.crossed = None if step.place == stream.place else pose

    def place_of_observer(self, point: list[float], otherwise: int) -> int:
        """On the way out of an area, a placed waypoint that is far off may lie behind a wall."""
        if (area := self.ground.area_at(point)) != NOWHERE:
            return area
        number = self.ground.nearest(point, LANE, placed=True)
        return otherwise if number == NOWHERE else self.ground.places.item(number)

    def _is_needed(self, trail: Trail, point: list[float]) -> bool:
        chord = separation(trail.kept.point, point)
        return chord >= SPACING and (
            chord >= STRIDE
            or trail.travelled > BENT * chord
            or self.ground.nearest(point, SPACING) == NOWHERE
        )

    def _pass(self, step: Step, point: list[float], previous: int) -> int:
        """The number of the waypoint at the point, made if there is none. It is joined to `previous`."""
        number = self.ground.nearest(point, SPACING)
        if is_new := number == NOWHERE:
            number = self.draft.next_number(WAYPOINTS)
            self.put(Waypoint(id=str(number), position=point, time=step.time))
        is_due = False
        if previous not in (NOWHERE, number):
            older, newer = min(previous, number), self.waypoint(max(previous, number))
            if older not in newer.ways:
                self.put(replace(newer, ways=[*newer.ways, older]))
                is_due = (self.draft.next_number("way") + 1) % REVIEW_EVERY == 0
        waypoint = self.waypoint(number)
        if step.told and not waypoint.pinned and self.ground.area_at(waypoint.position) == NOWHERE:
            self.put(replace(waypoint, place=step.place, pinned=True))
            self.centre({step.place, waypoint.place})
        elif is_new and self.ground.area_at(point) == NOWHERE:
            self._settle(waypoint, previous)
        if is_due and not step.told:
            self._review(point, step.time)
        return number

    def _settle(self, waypoint: Waypoint, previous: int) -> None:
        """Puts a waypoint in the place that it was reached from, or in one beside it, or in a new one."""
        places = self.ground.places
        if previous == NOWHERE or places[previous] == NOWHERE:
            previous = self.ground.nearest(waypoint.position, LANE, placed=True)
        place = NOWHERE if previous == NOWHERE else places.item(previous)
        if place == NOWHERE or self.draft.thing(place).polygon or (places == place).sum() >= MOST_WAYPOINTS:
            place = self._new_place(waypoint.time)
        self.put(replace(waypoint, place=place))
        self.centre([place])

    def _new_place(self, time: int) -> int:
        while self.draft.labelled(label := f"place {self.draft.next_number('place') + 1}", Location):
            pass
        return create(self.draft, Location, label, time, discovered=True).seq

    def _review(self, point: list[float], time: int) -> None:
        """Segments the places around the point anew. Each segment keeps the place that it overlaps most."""
        points, places = self.ground.points, self.ground.places
        rows, _ = points.around(point, 2 * CORRIDOR_LENGTH)
        if len(point) == 3:
            rows = rows[on_floor(point[2] - points.xyz[2, rows])]
        near = [
            p
            for p in np.unique(places[rows]).tolist()
            if p != NOWHERE and (places == p).sum() < MOST_WAYPOINTS
        ]
        waypoints = {
            int(w.id): w for w in waypoints_of(self.draft, np.flatnonzero(np.isin(places, near)).tolist())
        }
        graph = graph_of(list(waypoints.values()))
        groups = segments(graph, points.xyz[:2].T, {number: w.place for number, w in waypoints.items()})
        groups = [group for group in groups if not all(waypoints[number].pinned for number in group)]
        heirs = self._heirs([[waypoints[number] for number in group] for group in groups], time)
        new = {number: w.place for number, w in waypoints.items() if w.pinned}
        new = {number: place for group, place in zip(groups, heirs, strict=True) for number in group} | new
        # Scraps go with the segment that the shortest way leads to.
        paths = nx.multi_source_dijkstra_path(graph, sorted(new)) if new else {}
        changed = set()
        for number, path in sorted(paths.items()):
            if (waypoint := waypoints[number]).place != new[path[0]]:
                changed |= {waypoint.place, new[path[0]]}
                self.put(replace(waypoint, place=new[path[0]]))
        self.centre(changed)

    def _heirs(self, groups: list[list[Waypoint]], time: int) -> list[int]:
        overlaps = Counter((at, waypoint.place) for at, group in enumerate(groups) for waypoint in group)
        pins = Counter((at, w.place) for at, group in enumerate(groups) for w in group if w.pinned)
        heirs: dict[int, int] = {}
        for (at, place), _ in overlaps.most_common():
            # A place that the caller has settled goes to the segments that it is pinned in.
            is_free = (
                place not in heirs.values()
                and self.draft.thing(place).discovered
                and not self.draft.thing(place).stated
            )
            if at not in heirs and (is_free or pins[at, place]):
                heirs[at] = place
        return [heirs[at] if at in heirs else self._new_place(time) for at in range(len(groups))]

    def centre(self, places: Iterable[int]) -> None:
        """A place's position is the waypoint nearest to its middle, so that it can be driven to."""
        for seq in sorted(places):
            if (place := self.draft.thing(seq)) is None or place.polygon is not None:
                continue
            rows, position = np.flatnonzero(self.ground.places == seq), None
            if len(rows):
                plan = self.ground.points.xyz[:2, rows]
                offsets = np.hypot(*(plan - plan.mean(axis=1, keepdims=True)))
                position = self.waypoint(rows.item(offsets.argmin())).position
            if position != place.position:
                self.draft.edit(place).position = position
