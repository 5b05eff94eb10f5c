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
from graphmem.episodic.spatial.point_table import Points
from graphmem.episodic.spatial.segmentation import (
    BESIDE,
    CORRIDOR_LENGTH,
    LANE,
    LEAST_WAYPOINTS,
    fits_room,
    straight_stretch,
)

# In metres: the least distance between waypoints, and the most between kept poses on known, straight ways.
SPACING, STRIDE = 0.5, 2.0
# A path that is this much longer than its chord has turned.
BENT = 1.05
# Between poses that are further apart, the way is unknown.
JUMP = 5.0
# A corridor that has this many waypoints goes on as a new place.
MOST_WAYPOINTS = 400
# Two stretches are one corridor if they share this many waypoints.
SHARED = 2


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
    snapshot: Snapshot, steps: Iterable[Step], passed: list[int] | None = None
) -> tuple[list[Waypoint], dict[int, tuple[int, Trail]]]:
    """The waypoints that steps on the path give, without places, and each stream's last leg and trail.

    `passed` gets the number of each step's waypoint.
    """
    ground, waypoints, ends = Ground(snapshot.index), list[Waypoint](), dict[int, tuple[int, Trail]]()
    for step in steps:
        assert step.pose is not None
        if (number := ground.nearest(step.pose.point, SPACING)) == NOWHERE:
            number = len(waypoints)
            waypoints.append(Waypoint(id=str(number), position=step.pose.point, time=step.time))
            ground.put(waypoints[-1:])
        if passed is not None:
            passed.append(number)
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
        """A copy of the map for this draft to edit, since the view is shared."""
        self.ground = self.ground.copy()
        return self.ground

    def waypoint(self, number: int) -> Waypoint:
        return waypoints_of(self.draft, [number])[0]

    def put(self, waypoint: Waypoint) -> None:
        self.own_ground.put([self.draft.put(waypoint)])

    def begin_anew(self, waypoints: list[Waypoint]) -> None:
        """Replaces all waypoints with these."""
        for number in range(len(waypoints), self.ground.points.size):
            self.draft.discard_id(Waypoint, str(number))
        old = waypoints_of(self.draft, range(min(len(waypoints), self.ground.points.size)))
        self.draft.header.counters[WAYPOINTS] = len(waypoints)
        self.own_ground.points = Points(2)
        self.own_ground.put(waypoints)
        for waypoint, was in zip_longest(waypoints, old):
            if waypoint != was:
                self.draft.put(waypoint)

    def settle_all(self) -> None:
        """Gives a place to each waypoint that has none, and is in no area."""
        unplaced = waypoints_of(self.draft, np.flatnonzero(self.ground.places == NOWHERE).tolist())
        for waypoint in unplaced:
            if self.ground.area_at(waypoint.position) == NOWHERE:
                self._settle(waypoint)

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
        """The area at the point, else the place of a waypoint that is too close to be behind a wall."""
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
        if previous not in (NOWHERE, number):
            older, newer = min(previous, number), self.waypoint(max(previous, number))
            if older not in newer.ways:
                self.put(replace(newer, ways=[*newer.ways, older]))
        waypoint = self.waypoint(number)
        if step.told and not waypoint.pinned and self.ground.area_at(waypoint.position) == NOWHERE:
            self.put(replace(waypoint, place=step.place, pinned=True))
            self.centre({step.place, waypoint.place})
        elif is_new and self.ground.area_at(point) == NOWHERE:
            self._settle(waypoint)
        return number

    def _settle(self, waypoint: Waypoint) -> None:
        """Puts a waypoint in the corridor that it lies in, else the place that it was reached from."""
        ground, number = self.ground, int(waypoint.id)
        plan, near = ground.points.xyz[:2].T, ground.around(waypoint.position, LANE)
        spines = near[ground.spines[near] > 0]
        origin = spines.item(0) if len(spines) else min(waypoint.ways, default=NOWHERE)
        if origin == NOWHERE or ground.places[origin] == NOWHERE:
            origin = ground.nearest(waypoint.position, LANE, placed=True)
        place = NOWHERE if origin == NOWHERE else ground.places.item(origin)
        members = np.flatnonzero(ground.places == place)
        if (
            place == NOWHERE
            or self.draft.thing(place).polygon
            or (not len(spines) and not fits_room(plan[number], plan[members]))
        ):
            place = self._new_place(waypoint.time)
        self.put(replace(waypoint, place=place))
        changed = {place}
        if stretch := self._stretch_through(waypoint):
            changed |= self._lay_corridor(stretch, waypoint.time)
        self.centre(changed)

    def _stretch_through(self, waypoint: Waypoint) -> list[int]:
        """The waypoints of a straight stretch that is long enough for a corridor, or none."""
        ground = self.ground
        rows = ground.around(waypoint.position, 1.5 * CORRIDOR_LENGTH)
        rows = rows[(ground.places[rows] != NOWHERE) & (rows <= int(waypoint.id))]
        rows = rows[straight_stretch(ground.points.xyz[:2, rows].T - waypoint.position[:2])]
        if not len(rows):
            return []
        # Rooms in a row are in line too, but no way leads straight through their walls.
        joined = sorted(nx.node_connected_component(self._graph(rows.tolist()), int(waypoint.id)))
        return joined if np.hypot(*np.ptp(ground.points.xyz[:2, joined], axis=1)) >= CORRIDOR_LENGTH else []

    def _graph(self, numbers: list[int]) -> "nx.Graph[int]":
        """The ways among these waypoints, and edges between those that are beside each other."""
        graph, (xs, ys) = graph_of(waypoints_of(self.draft, numbers)), self.ground.points.xyz[:2, numbers]
        beside = np.argwhere(np.tril(np.hypot(xs - xs[:, None], ys - ys[:, None]) <= BESIDE, -1))
        graph.add_edges_from((numbers[a], numbers[b]) for a, b in beside.tolist())
        return graph

    def _new_place(self, time: int) -> int:
        while self.draft.labelled(label := f"place {self.draft.next_number('place') + 1}", Location):
            pass
        return create(self.draft, Location, label, time, discovered=True).seq

    def _lay_corridor(self, stretch: list[int], time: int) -> set[int]:
        """Makes one place of a straight stretch and what is beside it. Returns the places that changed."""
        ground = self.ground
        new = [
            w for w in waypoints_of(self.draft, stretch) if not (w.spine or w.pinned or w.place == NOWHERE)
        ]
        if not new:
            return set()
        laid = Counter(ground.places.item(number) for number in stretch if ground.spines[number])
        corridor, count = max(laid.items(), key=lambda pair: pair[1], default=(NOWHERE, 0))
        rows = {row for waypoint in new for row in ground.around(waypoint.position, LANE).tolist()}
        taken = [w for w in waypoints_of(self.draft, sorted(rows)) if not (w.spine or w.pinned)]
        joined = [
            p for p, n in laid.items() if n >= SHARED and p != corridor and not self.draft.thing(p).stated
        ]
        if joined and np.isin(ground.places, [corridor, *joined]).sum() < MOST_WAYPOINTS:
            for waypoint in waypoints_of(self.draft, np.flatnonzero(np.isin(ground.places, joined)).tolist()):
                self.put(waypoint if waypoint.pinned else replace(waypoint, place=corridor))
        taken = [waypoint for waypoint in taken if waypoint.place != NOWHERE]
        losers = Counter(waypoint.place for waypoint in taken)
        if count < SHARED or (ground.places == corridor).sum() >= MOST_WAYPOINTS:
            # It goes on under the name of a place that it takes most of.
            heirs = (
                p for p, n in losers.most_common() if 2 * n > (ground.places == p).sum() and self._is_free(p)
            )
            corridor = next(heirs, NOWHERE)
            corridor = self._new_place(time) if corridor == NOWHERE else corridor
        rest = (
            set(np.flatnonzero(np.isin(ground.places, list(filter(self._is_free, losers)))).tolist()) - rows
        )
        for waypoint in taken:
            self.put(replace(waypoint, place=corridor, spine=waypoint in new))
        self.draft.edit(self.draft.thing(corridor)).corridor = True
        return {corridor, *losers, *joined, *self._split(sorted(rest), corridor, time)}

    def _is_free(self, place: int) -> bool:
        """Whether it is a discovered room that the caller hasn't named."""
        known = self.draft.thing(place)
        return bool(known.discovered and not (known.stated or known.corridor))

    def _split(self, numbers: list[int], corridor: int, time: int) -> set[int]:
        """Splits places that a corridor has cut into the rooms on either side. Returns their places."""
        waypoints = {int(w.id): w for w in waypoints_of(self.draft, numbers) if not w.pinned}
        graph, kept = self._graph(list(waypoints)), {corridor}
        graph.remove_edges_from([(a, b) for a, b in graph.edges if waypoints[a].place != waypoints[b].place])
        for piece in sorted(map(sorted, nx.connected_components(graph)), key=lambda p: (-len(p), p)):
            place = old = waypoints[piece[0]].place
            if old in kept:
                place = corridor if len(piece) < LEAST_WAYPOINTS else self._new_place(time)
            kept.add(place)
            for number in piece if place != old else ():
                self.put(replace(waypoints[number], place=place))
        return kept

    def centre(self, places: Iterable[int]) -> None:
        """Sets each place's position to the waypoint nearest its middle, so that it can be driven to."""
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
