"""The map: the areas that the caller defined, and the waypoints of the travelled graph with their places."""

from collections.abc import Sequence
from copy import copy
from typing import ClassVar, Self

import numpy as np
import shapely

from graphmem.core.arrays import Ints
from graphmem.core.records import NOWHERE, Location, Waypoint
from graphmem.engine.index.index import Index
from graphmem.episodic.spatial.point_table import Points, on_floor

# A discovered place reaches this many metres from its path.
REACH = 3.0


class Ground:
    kinds: ClassVar[frozenset[str]] = frozenset({"location", "waypoint"})
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        # A waypoint's row is its number.
        self.points = Points(2)
        self._areas: dict[int, Location] = {}
        self._tree: tuple[list[Location], shapely.STRtree] | None = None

    @property
    def places(self) -> Ints:
        return self.points.tags[0]  # type: ignore[no-any-return]

    @property
    def spines(self) -> Ints:
        """1 for each waypoint on the straight stretch of a corridor."""
        return self.points.tags[1]  # type: ignore[no-any-return]

    @property
    def areas(self) -> list[int]:
        """The seqs of the defined areas."""
        return sorted(self._areas)

    def copy(self) -> Self:
        self._search_tree()
        twin = copy(self)
        twin.points, twin._areas = self.points.copy(), self._areas.copy()
        return twin

    def area_at(self, point: Sequence[float]) -> int:
        """The seq of the smallest defined area that holds the point, or NOWHERE."""
        if not self._areas:
            return NOWHERE
        areas, tree = self._search_tree()
        for at in sorted(tree.query(shapely.points(point[:2]), "intersects").tolist()):
            heights = areas[at].heights
            if heights is None or len(point) < 3 or heights[0] <= point[2] < heights[1]:
                return int(areas[at].seq)
        return NOWHERE

    def waypoints_in(self, shape: shapely.Polygon, heights: tuple[float, float] | None) -> Ints:
        x, y, z = self.points.xyz
        lowest, highest = heights or (-np.inf, np.inf)
        inside = shapely.intersects_xy(shape, x, y)
        return np.flatnonzero(inside & ~((z < lowest) | (z >= highest)))

    def around(self, point: Sequence[float], radius: float) -> Ints:
        """The numbers of the waypoints within `radius` on the point's floor."""
        rows, _ = self.points.around(point, radius)
        return rows[on_floor(point[2] - self.points.xyz[2, rows])] if len(point) == 3 else rows

    def nearest(self, point: Sequence[float], radius: float, *, placed: bool = False) -> int:
        """The number of the nearest waypoint on the point's floor, or NOWHERE. `placed` skips areas."""
        rows, distances = self.points.around(point, radius)
        if len(point) == 3:
            distances[~on_floor(point[2] - self.points.xyz[2, rows])] = np.inf
        if placed:
            distances[self.places[rows] == NOWHERE] = np.inf
        return rows.item(distances.argmin()) if len(rows) and distances.min() < np.inf else NOWHERE

    def place_at(self, point: Sequence[float]) -> int:
        """The seq of the location, or NOWHERE."""
        if (area := self.area_at(point)) != NOWHERE:
            return area
        waypoint = self.nearest(point, REACH, placed=True)
        return NOWHERE if waypoint == NOWHERE else self.places.item(waypoint)

    def put(self, records: Sequence[Location | Waypoint]) -> None:
        for record in records:
            if isinstance(record, Waypoint):
                self.points.put(
                    int(record.id), record.position, record.place, record.spine and record.place != NOWHERE
                )
            elif _shape(record) != _shape(self._areas.get(record.seq)):
                self._areas[record.seq], self._tree = record, None
                if record.polygon is None:
                    del self._areas[record.seq]

    def drop(self, seqs: Sequence[int]) -> None:
        """Removing a node raises `rewrites`, after which the view is built anew."""

    @property
    def nbytes(self) -> int:
        return self.points.nbytes

    def _search_tree(self) -> tuple[list[Location], shapely.STRtree]:
        if self._tree is None:
            shapes = {seq: shapely.Polygon(area.polygon) for seq, area in self._areas.items()}
            # Of two that are alike, the newer wins.
            order = sorted(shapes, key=lambda seq: (shapes[seq].area, -seq))
            self._tree = [self._areas[seq] for seq in order], shapely.STRtree([shapes[seq] for seq in order])
        return self._tree


def _shape(area: Location | None) -> object:
    return None if area is None or area.polygon is None else (area.polygon, area.heights)
