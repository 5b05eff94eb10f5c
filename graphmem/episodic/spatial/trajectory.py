"""Pose correction: where an observer really was at any time, given a better trajectory than it had then."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median

from graphmem.core.records import Pose
from graphmem.core.times import SECOND

# A trajectory holds beyond its ends for as long as its poses are usually apart, within these bounds.
LEAST_MARGIN, MOST_MARGIN = SECOND, 10 * SECOND
# Old poses that are further apart in time may be of two runs, so nothing is interpolated between them.
BREAK = 10 * SECOND


class Correction:
    """Turns the poses that were reported, `old`, into those of `new`. Both go by time.

    Between two of the new poses, it interpolates either them or their difference from the old ones, whichever
    is known closer in time. So a few key poses keep the bends of the path, and dense ones remove its jumps.
    """

    def __init__(self, new: Mapping[int, Pose], old: Mapping[int, Pose]) -> None:
        self._times, self._old_times, self._old = sorted(new), sorted(old), old
        self._poses = [new[time] for time in self._times]
        usual = median([b - a for a, b in pairwise(self._times)] or [0])
        margin = round(min(max(usual, LEAST_MARGIN), MOST_MARGIN))
        self.since, self.until = self._times[0] - margin, self._times[-1] + margin
        self._anchors: dict[int, tuple[Pose, int]] = {}

    def covers(self, time: int) -> bool:
        return self.since <= time <= self.until

    def pose(self, time: int, old: Pose) -> Pose:
        """The right pose at a time at which `old` was reported."""
        if not self.covers(time):
            return old
        times, at = self._times, bisect_left(self._times, time)
        if at < len(times) and times[at] == time:
            return _rounded(self._poses[at], old)
        a, b = max(at - 1, 0), min(at, len(times) - 1)
        share = (time - times[a]) / (times[b] - times[a]) if a != b else 0.0
        (was_a, doubt_a), (was_b, doubt_b) = self._anchor(a), self._anchor(b)
        if a != b and min(time - times[a], times[b] - time) <= max(doubt_a, doubt_b):
            return _rounded(between(self._poses[a], self._poses[b], share), old)
        ends = carry_pose(old, was_a, self._poses[a]), carry_pose(old, was_b, self._poses[b])
        return _rounded(between(*ends, share), old)

    def _anchor(self, at: int) -> tuple[Pose, int]:
        """The old pose at the time of a new one, and how far in time the nearest reported pose is."""
        if at not in self._anchors:
            time, times = self._times[at], self._old_times
            after = bisect_left(times, time)
            a, b = times[max(after - 1, 0)], times[min(after, len(times) - 1)]
            nearest = min(a, b, key=lambda each: abs(each - time))
            pose = (
                between(self._old[a], self._old[b], (time - a) / (b - a))
                if 0 < b - a <= BREAK
                else self._old[nearest]
            )
            self._anchors[at] = pose, abs(nearest - time)
        return self._anchors[at]


def carry(point: Sequence[float], old: Pose, new: Pose) -> list[float]:
    """Where something is that was seen at `point` from `old`, if the observer was really at `new`."""
    if old == new:
        return list(point)
    cos, sin = math.cos(new.yaw - old.yaw), math.sin(new.yaw - old.yaw)
    dx, dy = point[0] - old.x, point[1] - old.y
    rise = 0.0 if old.z is None or new.z is None else new.z - old.z
    plan = [new.x + cos * dx - sin * dy, new.y + sin * dx + cos * dy]
    return [round(number, 6) for number in (*plan, *(z + rise for z in point[2:]))]


def carry_pose(pose: Pose, old: Pose, new: Pose) -> Pose:
    x, y, *height = carry(pose.point, old, new)
    return Pose(x, y, pose.yaw + new.yaw - old.yaw, *height)


def between(a: Pose, b: Pose, share: float) -> Pose:
    z = a.z if a.z is None or b.z is None else a.z + share * (b.z - a.z)
    yaw = a.yaw + share * math.remainder(b.yaw - a.yaw, math.tau)
    return Pose(a.x + share * (b.x - a.x), a.y + share * (b.y - a.y), yaw, z)


def _rounded(pose: Pose, old: Pose) -> Pose:
    """Rounds a new pose. It keeps a z only if the old one had, and is the old one if it hardly differs."""
    z = old.z if old.z is None or pose.z is None else round(pose.z, 6)
    turn = math.remainder(pose.yaw - old.yaw, math.tau)
    if max(abs(pose.x - old.x), abs(pose.y - old.y), abs(turn), abs((z or 0) - (old.z or 0))) < 1e-5:
        return old
    return Pose(round(pose.x, 6), round(pose.y, 6), round(math.remainder(pose.yaw, math.tau), 6), z)
