"""The tracker's arithmetic: which object each detection is, where it then lies, and when it is missed.

A detection's error is an ellipse that is longer along the line of sight, the more so the further away it
is. An object's position is the mean of its detections, each weighed by the inverse of that ellipse.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import lap
import numpy as np

from graphmem.core.arrays import Floats, Mask
from graphmem.core.geometry import separation
from graphmem.core.records import Estimate, Pose
from graphmem.core.settings import Settings
from graphmem.core.times import SECOND
from graphmem.episodic.spatial import motion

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

    def is_at(self, spot: Sequence[float], mean: Sequence[float]) -> bool:
        """Whether a mean of several such detections is of what lies in that spot."""
        return separation(spot, mean) <= max(CROWD, GATE * self.across, GATE / 2 * self.along)

    def is_on(self, spot: Sequence[float], mean: Sequence[float]) -> bool:
        """As `is_at`, but so close that it can't be a neighbouring object."""
        return separation(spot, mean) <= GATE / 2 * self.across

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
    detections: Sequence[Detection], objects: Sequence[Estimate], allowed: Mask, time: int
) -> dict[int, tuple[int, bool]]:
    """Matches one to one. Gives each matched detection's object, and whether only its `track` says so.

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
    if moving := [column for column, estimate in enumerate(objects) if estimate.moving]:
        costs[:, moving] = _motion_costs(detections, [objects[column] for column in moving], time)
        near[:, moving] = costs[:, moving] < _BARRED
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
    return {row: (column, not near[row, column]) for row, column in _assign(costs, allowed).items()}


def match_by_motion(
    detections: Sequence[Detection], objects: Sequence[Estimate], allowed: Mask, time: int
) -> dict[int, int]:
    """As `match`, but by where each object's velocity would have taken it."""
    return _assign(_motion_costs(detections, objects, time), allowed) if allowed.any() else {}


def _motion_costs(detections: Sequence[Detection], objects: Sequence[Estimate], time: int) -> Floats:
    """The squared standard errors from each prediction, and more where that is vague."""
    costs = np.full((len(detections), len(objects)), _BARRED)
    live = {
        c: motion.predicted(e.motion, time)
        for c, e in enumerate(objects)
        if e.motion and motion.is_live(e, time)
    }
    if live:
        x, y, spread = np.array([(x, y, covariance[0]) for x, y, covariance in live.values()]).T
        own_x, own_y, error = np.array([(*d.position[:2], d.along**2) for d in detections]).T[..., None]
        squared = (own_x - x) ** 2 + (own_y - y) ** 2
        errors = squared / (spread + error)
        is_near = (errors < GATE**2) & (squared < motion.MOST_REACH**2)
        costs[:, list(live)] = np.where(
            is_near, (errors + 2 * np.log1p(spread / error)).clip(max=GATE**2), _BARRED
        )
    return costs


def _assign(costs: Floats, allowed: Mask) -> dict[int, int]:
    costs[~allowed] = _BARRED
    columns = np.flatnonzero((costs < _BARRED).any(axis=0))
    if not len(columns):
        return {}
    chosen = lap.lapjv(costs[:, columns], extend_cost=True, cost_limit=GATE**2 + 1)[1].tolist()
    return {row: columns.item(at) for row, at in enumerate(chosen) if at >= 0}


def begin(found: Detection, time: int) -> Estimate:
    return Estimate(
        position=found.position,
        information=_inverse(found.error(found.position)),
        first=time,
        last=time,
        hint=found.hint,
        motion=motion.begin(found.position, found.along, time),
    )


def lying_at(position: list[float], settings: Settings, time: int) -> Estimate:
    """The estimate of something that is only known to lie there."""
    information = _inverse(detection(position, None, settings, None).error(position))
    return Estimate(position=position, information=information, first=time, last=time)


def update(
    estimate: Estimate, found: Detection, time: int, *, vouched: bool, roams: bool, leapt: bool = False
) -> None:
    """Updates an estimate with a detection: by its Kalman filter while it moves, else as a mean.

    It has `leapt` if only its velocity explains the detection, and is `vouched` for if only its `track` does.
    """
    was_moving = estimate.moving
    motion.follow(estimate, found.position, found.along, time, vouched=vouched, roams=roams)
    if not (estimate.moving or leapt):
        estimate.first = time if was_moving else estimate.first
        refine(estimate, found, time)
        return
    assert estimate.motion is not None
    plan = found.position[:2] if vouched else estimate.motion.state[:2]
    estimate.position, estimate.hint = [*plan, *found.position[2:]], found.hint
    estimate.information = _inverse(found.error(found.position))
    count_hit(estimate, time)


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


def _inverse(matrix: Matrix) -> Matrix:
    xx, xy, yy, zz = matrix
    determinant = xx * yy - xy * xy
    return yy / determinant, -xy / determinant, xx / determinant, 1 / zz
