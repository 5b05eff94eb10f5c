"""What a look covers: a sector about the observer's heading, or a polygon on the map."""

import math
from collections.abc import Sequence
from functools import lru_cache

import shapely

from graphmem.core.geometry import View
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Look, Pose
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.spatial.point_table import ABOVE, BELOW

# Near the edge of its view a sensor misses much, so only this share of the range and the angle counts.
SURE_VIEW = 0.9


def look_of(view: View, pose: Pose | None, time: int) -> Look:
    polygon = view.polygon and tuple((x, y) for x, y in view.polygon)
    return Look(time, time, 1, pose, view.range or 0.0, view.fov, polygon or None)


def disc_of(look: Look) -> tuple[float, float, float]:
    """The x, y and radius of a circle around all that it covers."""
    if look.polygon is not None:
        left, bottom, right, top = _shape(look.polygon, 1.0).bounds
        return (left + right) / 2, (bottom + top) / 2, math.hypot(right - left, top - bottom) / 2
    assert look.pose is not None
    return look.pose.x, look.pose.y, look.range


def covers(look: Look, position: Sequence[float], share: float = SURE_VIEW) -> bool:
    """Whether the position is on the observer's floor, and within that share of the view."""
    pose, (dx, dy) = look.pose, look.shift or (0.0, 0.0)
    if pose and pose.z is not None and len(position) == 3 and not -BELOW <= position[2] - pose.z <= ABOVE:
        return False
    if look.polygon is not None:
        return bool(shapely.intersects_xy(_shape(look.polygon, share), position[0] - dx, position[1] - dy))
    assert pose is not None
    x, y = position[0] - dx - pose.x, position[1] - dy - pose.y
    if math.hypot(x, y) > share * look.range:
        return False
    bearing = math.remainder(math.atan2(y, x) - pose.yaw, math.tau)
    return look.fov > math.tau - 0.01 or abs(bearing) <= share * look.fov / 2


def is_open(snapshot: Snapshot, here: int, there: int) -> bool:
    """Whether no wall is likely between two places. Discovered rooms are cut by their width alone."""
    if there in (here, NOWHERE):
        return True
    are_rooms = all(
        (p := snapshot.thing(seq)) and p.discovered and not (p.corridor or p.stated) for seq in (here, there)
    )
    return are_rooms and any(
        snapshot.weight(a, EdgeType.LEADS_TO, b) for a, b in ((here, there), (there, here))
    )


@lru_cache(maxsize=8)
def _shape(corners: tuple[tuple[float, float], ...], share: float) -> shapely.Geometry:
    """The polygon without its edge, which is as wide as that of a circle with its area and perimeter."""
    shape = shapely.make_valid(shapely.Polygon(corners))
    return shape.buffer((share - 1) * 2 * shape.area / shape.length) if share < 1 else shape
