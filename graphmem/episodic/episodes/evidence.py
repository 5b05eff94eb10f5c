"""A detector's evidence, condensed as its frames fold into steps: what it saw, and where it looked.

It is kept so that objects can be worked out anew when poses are corrected, or when a run arrives late.
"""

import math

from graphmem.core.records import Glimpse, Look, Pose
from graphmem.core.times import SECOND

# Poses are the same within so many metres and radians.
SAME_POINT, SAME_HEADING = 0.25, 0.1
# A moving observer's detections of one object are averaged over this time, in which its drift hardly changes.
GLIMPSE = 2 * SECOND
# The most that one sighting and one step hold.
MAX_GLIMPSES, MAX_LOOKS = 32, 64


def is_same_pose(one: Pose | None, other: Pose | None) -> bool:
    if one is None or other is None:
        return one is other
    turn = math.remainder(one.yaw - other.yaw, math.tau)
    return math.hypot(one.x - other.x, one.y - other.y) <= SAME_POINT and abs(turn) <= SAME_HEADING


def with_glimpse(glimpses: list[Glimpse], new: Glimpse) -> list[Glimpse]:
    """Adds `new`, or averages it into the last."""
    last = glimpses[-1] if glimpses else None
    if last is None or len(last.position) != len(new.position):
        return [*glimpses[: MAX_GLIMPSES - 1], new]
    is_alike = 0 <= new.until - last.time <= GLIMPSE or is_same_pose(last.pose, new.pose)
    if not (is_alike and last.shift == new.shift) and len(glimpses) < MAX_GLIMPSES:
        return [*glimpses, new]
    count = last.count + new.count
    mean = [
        round(a + (b - a) * new.count / count, 4) for a, b in zip(last.position, new.position, strict=True)
    ]
    return [*glimpses[:-1], Glimpse(last.time, new.until, count, mean, last.pose, new.shift)]


def add_look(looks: list[Look], new: Look) -> None:
    """Adds `new`, or counts it as a repeat of one with the same pose and view."""
    view = new.range, new.fov, new.polygon, new.shift
    for look in reversed(looks):
        if (look.range, look.fov, look.polygon, look.shift) == view and is_same_pose(look.pose, new.pose):
            look.until, look.count = new.until, look.count + new.count
            return
    looks.append(new)
