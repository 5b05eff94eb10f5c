"""Public methods of spatial memory: near, instances, search, place_at, route and the places."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import PointLike
from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.episodic.spatial import schema
from graphmem.episodic.spatial.schema import Corrected, Lead, Located, MappedPlace, Route


class SpatialMethods(Handle):
    """The methods of `Memory` that answer by position. A point is [x, y] or [x, y, z] in the map frame."""

    def near(
        self,
        point: PointLike,
        radius: float | None = None,
        *,
        category: str | None = None,
        at: TimeLike | None = None,
        limit: int | None = None,
    ) -> Rows[Located]:
        """List the entities that are believed to be near a point.

        Args:
            point: With [x, y], distances are on the floor plan; with [x, y, z], height counts too.
            radius: The greatest distance, in metres; by default any.
            category: Only entities of this category.
            at: Answer as of this time; by default the latest state.
            limit: The most to return; by default all.

        Returns:
            The entities, nearest first, each with its `position` and `distance`.

        Raises:
            InvalidInput: The point isn't finite, or has a z where no position has one.
        """
        return self._connection.rows(
            schema.NEAR, point=point, radius=radius, category=category, at=at, limit=limit
        )

    def instances(self, category: str | None = None) -> Rows[Located]:
        """List the objects that are believed present, whether they were detected or labelled.

        Args:
            category: Only those of this category; by default every entity with a position.

        Returns:
            The entities, oldest first, each with its `position`; none if the category is unknown.
        """
        return self._connection.rows(schema.INSTANCES, category=category)

    def search(
        self,
        name: str,
        start: str | PointLike | None = None,
        at: TimeLike | None = None,
        *,
        limit: int | None = None,
    ) -> Rows[Lead]:
        """Rank the places in which to look for something.

        Args:
            name: An entity, a category, or something that was never seen.
            start: A location or a point to set out from. A near place may then come before a likelier one.
            at: The time of the search; by default that of the latest observation.
            limit: The most to return; by default every place.

        Returns:
            The places, best first, each with its `probability` and a `reason`.

        Raises:
            NotFound: No location has the name `start`.
        """
        return self._connection.rows(schema.SEARCH, name=name, start=start, at=at, limit=limit)

    def correct_poses(self, trajectory: Iterable[Mapping[str, Any]], stream: str | None = None) -> Corrected:
        """Correct past poses, as after a loop closure, or to align a second session with the first.

        What was seen from them moves too. Duplicates merge, false moves go, and names that you gave stay.

        Args:
            trajectory: Up to 100,000 of `{"time", "pose"}`. Poses between them are interpolated, and those
                outside their period stay as they are.
            stream: Whose poses they are; by default the one stream that has poses in that period.

        Returns:
            How many `poses` moved, the `farthest` that one did, and how many instances were `merged`.

        Raises:
            InvalidInput: The trajectory is malformed, or no pose was stored in its period.
            Ambiguous: Several streams have poses in that period.
        """
        given = trajectory
        if isinstance(given, Iterator):
            # One more than the limit is enough to refuse it, even if it never ends.
            given = list(islice(given, schema.MAX_KEY_POSES + 1))
        return self._connection.call(schema.CORRECT_POSES, trajectory=given, stream=stream)

    def place_at(self, point: PointLike) -> MappedPlace | None:
        """Find the location at a point.

        Args:
            point: A z picks the floor, where poses or areas have one.

        Returns:
            The smallest defined area that holds it, else the place of the nearest path within 3 metres, else
            None.

        Raises:
            InvalidInput: The point isn't finite.
        """
        return self._connection.call(schema.PLACE_AT, point=point)

    def route(self, a: str | PointLike, b: str | PointLike) -> Route:
        """Find the shortest way along ways that were travelled, in either direction.

        Args:
            a: The start: a point, a location, or an entity, which stands for the pose that it was seen from.
            b: The end, in the same forms.

        Returns:
            The `places` that it passes, its `waypoints` and its `distance`.

        Raises:
            NotFound: A name is unknown, no path comes near an end, or no travelled way joins the two.
            Ambiguous: Several things have one of the names.
        """
        return self._connection.call(schema.ROUTE, start=a, end=b)


class Places(Handle):
    """The locations on the map: `mem.places`."""

    def define(self, label: str, *, polygon: ArrayLike, z: Sequence[float] | None = None) -> MappedPlace:
        """Name an area. The poses and positions in it belong to it from now on, and in the past too.

        Args:
            label: Its name. A location of that name gets this area, in place of any that it had.
            polygon: From 3 to 10,000 corners, each [x, y].
            z: From which height up to which it reaches, as [lowest, highest]; by default all.

        Returns:
            The place.

        Raises:
            InvalidInput: The polygon crosses itself, has no area or has mixed dimensions.
            Ambiguous: Several locations have that name.
        """
        return self._connection.call(schema.DEFINE_PLACE, label=label, polygon=polygon, z=z)

    def from_map(
        self, path: str | os.PathLike[str], *, z: Sequence[float] | None = None
    ) -> Rows[MappedPlace]:
        """Make a place of each room of a ROS occupancy grid, for the past too. Doors become LEADS_TO.

        It needs the extra `maps`. A newer map of the same ground replaces the rooms, and keeps their names.

        Args:
            path: The map's YAML file.
            z: The heights of this floor, as [lowest, highest]; by default all.

        Returns:
            The rooms, named "room 1" and so on, unless you had named the place that was there.

        Raises:
            InvalidInput: The file or its image can't be read, or shows no room.
        """
        try:
            from graphmem.episodic.spatial.floor_plan import rooms_and_doors
            from graphmem.episodic.spatial.occupancy import read_grid
        except ImportError:
            raise InvalidInput(
                "reading a map needs the extra `maps`; in the checkout, run: pip install '.[maps]'"
            ) from None
        if not isinstance(path, str | os.PathLike):
            raise InvalidInput(f"a map is the path of its YAML file, not a {type(path).__name__}")
        rooms, doors = rooms_and_doors(read_grid(Path(path).expanduser()))
        if not rooms:
            raise InvalidInput(f"{path} shows no room; check its `negate`, `free_thresh` and `resolution`")
        return self._connection.rows(schema.DEFINE_ROOMS, rooms=rooms, doors=doors, z=z)

    def list_all(self) -> Rows[MappedPlace]:
        """List the locations that cover ground.

        Returns:
            The defined areas and the places on the path, oldest first.
        """
        return self._connection.rows(schema.LIST_PLACES)

    def rename(self, place: str, label: str) -> MappedPlace:
        """Rename a place. Its id stays, its old label still finds it, and it is no longer split.

        Args:
            place: Its label, alias, guid or node id.
            label: Its new name.

        Returns:
            The place.

        Raises:
            NotFound: No location has that name.
            Conflict: Another location has the new name. Merge the two instead.
        """
        return self._connection.call(schema.RENAME_PLACE, place=place, label=label)

    def merge(self, keep: str, other: str) -> MappedPlace:
        """Make two places one, in the past too.

        Args:
            keep: The location that stays. It gets the other's ground, visits, names and id.
            other: The location that goes.

        Returns:
            The place that stays.

        Raises:
            NotFound: No location has one of the names.
            InvalidInput: Both are defined areas, and they don't make one polygon.
        """
        return self._connection.call(schema.MERGE_PLACES, keep=keep, other=other)
