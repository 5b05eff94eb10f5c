"""Loop closures: a jump of the transform from the map to the odometry corrects the poses before it too."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from graphmem.core.geometry import separation
from graphmem.core.records import Pose
from graphmem.core.times import SECOND
from graphmem.episodic.spatial.trajectory import between, carry, carry_pose

# It is a jump if it moves the robot by so many metres, within this time.
JUMP, SUDDEN = 0.3, 2 * SECOND
# Detections within so many metres agree, and so many from after a jump are compared.
AGREE, COMPARED = 0.25, 2_000

Sightings = Sequence[dict[str, Any]]


def close_loops(
    times: list[int], poses: list[Pose], seen: Sequence[Sightings], odometry: dict[int, Pose]
) -> list[Pose]:
    """The corrected poses. `odometry` has, by time, the pose of the odometry's frame on the map.

    Drift grows with the way travelled, so a jump is spread over the way since the last one. If the detections
    show that the error was there all along, or had only just come about, then that is taken instead.
    """
    corrected, first = list(poses), 0
    for (began, before), (ended, after) in pairwise(sorted(odometry.items())):
        if before == after or ended - began > SUDDEN:
            continue
        leaping, beyond = (int(np.searchsorted(times, time)) for time in (began + 1, ended))
        if (
            leaping <= first
            or separation(poses[leaping - 1].point, carry(poses[leaping - 1].point, before, after)) < JUMP
        ):
            continue
        for row in range(leaping, beyond):
            corrected[row] = carry_pose(
                poses[row], between(before, after, (times[row] - began) / (ended - began)), after
            )
        old = poses[first:leaping]
        ways = np.cumsum([0, *(separation(a.point, b.point) for a, b in pairwise(old))])
        whole = [carry_pose(pose, before, after) for pose in old]
        spread = list(map(between, old, whole, (ways / ways[-1]).tolist())) if ways[-1] > JUMP else whole
        later = [each for row in seen[beyond : beyond + COMPARED] for each in row][:COMPARED]
        corrected[first:leaping] = max(
            (spread, whole, old), key=lambda new: _agreement(old, new, seen[first:leaping], later)
        )
        first = beyond
    return corrected


def _agreement(old: list[Pose], new: list[Pose], seen: Sequence[Sightings], later: Sightings) -> int:
    """How many of the earlier detections would lie on a later one of their category."""
    codes: dict[str, int] = {}

    def key(sighting: dict[str, Any], position: list[float]) -> list[float]:
        return [*position[:2], codes.setdefault(sighting["category"], len(codes))]

    earlier = [
        key(each, carry(each["position"], a, b))
        for a, b, row in zip(old, new, seen, strict=True)
        for each in row
    ]
    if not (earlier and later):
        return 0
    return int((KDTree([key(each, each["position"]) for each in later]).query(earlier)[0] <= AGREE).sum())
