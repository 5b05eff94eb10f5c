"""The tracker's arithmetic: which object each detection is, where it then lies, and when it is missed.

A detection's error is an ellipse that is longer along the line of sight, the more so the further away it
is. An object's position is the mean of its detections, each weighed by the inverse of that ellipse.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import lap
import numpy as np

from graphmem.core.geometry import View
from graphmem.core.records import Estimate, Pose
from graphmem.core.settings import Settings
from graphmem.core.times import SECOND

# A detection can be an object that lies within so many standard errors of it.
GATE = 4.0
# A position is a mean of about this many of the latest detections.
MEMORY = 100
# An object has vanished once its misses in a row are less likely than this, at its own rate of detection.
# Less is asked if a new one of its category has turned up.
UNLIKELY, UNLIKELY_WITH_TWIN = 1e-4, 1e-2
LEAST_MISSES = 3
# Look-alikes within this many metres hide and pass for each other, so a miss among them counts for little.
CROWD, CROWDED_MISS = 0.35, 0.1
# Near the edge of its view a sensor misses much, so only this share of the range and the angle counts.
SURE_VIEW = 0.9
# A detector's `track` holds for this long, and follows an object up to this many metres a second.
HINT_LIFE, TOP_SPEED = 5 * SECOND, 3.0

_BARRED = 1e6


# A covariance or its inverse: xx, xy, yy and zz.
Matrix = tuple[float, float, float, float]


class Detection(NamedTuple):
    position: list[float]
    pose: Pose | None
    # Its standard errors, along the line of sight and across it.
    along: float
    across: float
    hint: int | None

    @property
    def reach(self) -> float:
        """How far from it an object may lie."""
        return max(GATE * self.along, CROWD)

    def error(self, towards: Sequence[float]) -> Matrix:
        """Its covariance, if the line of sight goes through that point."""
        dx, dy = (0.0, 0.0) if self.pose is None else (towards[0] - self.pose.x, towards[1] - self.pose.y)
        squared, floor = dx * dx + dy * dy, self.across**2
        stretch = (self.along**2 - floor) / squared if squared > 1e-12 else 0.0
        return floor + stretch * dx * dx, stretch * dx * dy, floor + stretch * dy * dy, floor


def detection(position: list[float], pose: Pose | None, settings: Settings, hint: int | None) -> Detection:
    distance = 0.0 if pose is None else math.hypot(position[0] - pose.x, position[1] - pose.y)
    across = settings.detection_error
    return Detection(position, pose, across + settings.range_error * distance, across, hint)


def match(
    detections: Sequence[Detection], objects: Sequence[Estimate], allowed: np.ndarray, time: int
) -> dict[int, tuple[int, bool]]:
    """One to one. For each matched detection: its object, and whether only its hint says so.

    `allowed` has a row for each detection and a column for each object.
    """
    if not detections or not objects:
        return {}
    dimensions = len(detections[0].position)
    own = np.array([d.position for d in detections])
    offsets = own[:, None] - np.array([estimate.position[:dimensions] for estimate in objects])
    dx, dy = offsets[..., 0], offsets[..., 1]
    xx, xy, yy, zz = np.array([d.error(d.position) for d in detections]).T[..., None]
    costs = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)
    if dimensions == 3:
        costs += offsets[..., 2] ** 2 / zz
    distances = np.sqrt((offsets**2).sum(axis=2))
    near = (costs < GATE**2) | (distances < CROWD)
    costs = np.where(near, np.minimum(costs, GATE**2 - 1 + distances / (1 + distances)), _BARRED)
    hinted = {d.hint: row for row, d in enumerate(detections) if d.hint is not None}
    for column, estimate in enumerate(objects if hinted else ()):
        if estimate.hint in hinted and 0 <= time - estimate.last <= HINT_LIFE:
            row = hinted[estimate.hint]
            way = detections[row].reach + TOP_SPEED * (time - estimate.last) / SECOND
            if near[row, column]:
                costs[row, column] /= GATE
            elif distances[row, column] <= way:
                # Better than no match, and worse than any that the position allows.
                costs[row, column] = GATE**2
    costs[~allowed] = _BARRED
    columns = np.flatnonzero((costs < _BARRED).any(axis=0))
    if not len(columns):
        return {}
    chosen = lap.lapjv(costs[:, columns], extend_cost=True, cost_limit=GATE**2 + 1)[1].tolist()
    pairs = ((row, columns.item(at)) for row, at in enumerate(chosen) if at >= 0)
    return {row: (column, not near[row, column]) for row, column in pairs}


def begin(found: Detection, time: int) -> Estimate:
    information = _inverse(found.error(found.position))
    return Estimate(position=found.position, information=information, first=time, last=time, hint=found.hint)


def refine(estimate: Estimate, found: Detection, time: int) -> None:
    """One step of an information filter."""
    # A line of sight through the detection itself would draw a noisy object towards the observer.
    a, b, c, d = _inverse(found.error(estimate.position))
    fade = 1 - 1 / MEMORY
    xx, xy, yy, zz = estimate.information
    estimate.information = total = fade * xx + a, fade * xy + b, fade * yy + c, fade * zz + d
    xx, xy, yy, zz = _inverse(total)
    old, new = estimate.position, found.position
    dx, dy = new[0] - old[0], new[1] - old[1]
    pull_x, pull_y = a * dx + b * dy, b * dx + c * dy
    estimate.position = [old[0] + xx * pull_x + xy * pull_y, old[1] + xy * pull_x + yy * pull_y]
    if len(new) == 3:
        estimate.position.append(old[2] + zz * d * (new[2] - old[2]))
    count_hit(estimate, time)
    estimate.hint = found.hint


def count_hit(estimate: Estimate, time: int) -> None:
    estimate.hits += 1
    if time >= estimate.last:
        estimate.dropouts += estimate.misses
        estimate.lapses += estimate.misses > 0
        estimate.last, estimate.misses = time, 0


def count_miss(estimate: Estimate, time: int, weight: float = 1) -> None:
    if not estimate.misses:
        estimate.missed_at = time
    estimate.misses += weight


def chance_of_misses(estimate: Estimate) -> float:
    """How likely its latest misses are, if it is still there."""
    if estimate.misses < LEAST_MISSES:
        return 1.0
    rate = (estimate.dropouts + 1) / (estimate.hits + estimate.dropouts + 2)
    # What is hidden stays hidden for a while, so one miss can make the next more likely.
    rate = max(rate, (estimate.dropouts - estimate.lapses) / (estimate.dropouts + 1))
    return float(rate**estimate.misses)


def in_view(position: Sequence[float], pose: Pose, view: View) -> bool:
    dx, dy = position[0] - pose.x, position[1] - pose.y
    if math.hypot(dx, dy) > SURE_VIEW * view.range:
        return False
    bearing = math.remainder(math.atan2(dy, dx) - pose.yaw, math.tau)
    return view.fov > math.tau - 0.01 or abs(bearing) <= SURE_VIEW * view.fov / 2


def _inverse(matrix: Matrix) -> Matrix:
    xx, xy, yy, zz = matrix
    determinant = xx * yy - xy * xy
    return yy / determinant, -xy / determinant, xx / determinant, 1 / zz
