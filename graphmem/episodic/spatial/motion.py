"""Things that move: a constant-velocity Kalman filter, and the tests of whether something is under way.

Every object that is seen in quick frames has a filter, with one variance for both axes. It counts as moving
once the filter has carried it well away from where it lay, and as parked once it stays put for some seconds.
"""

import math

from graphmem.core.records import Estimate, Motion
from graphmem.core.times import SECOND

# Frames that are further apart say nothing of a velocity, unless a detector's `track` joins them.
QUICK = 600_000
# In metres and seconds: the spread of an unknown velocity, and the density of random acceleration.
ANY_SPEED, ACCELERATION = 10.0, 2.0
# Something moves that has gone so many standard errors, and at least so many metres, at this speed or more.
ERRORS, LEAST_WAY, LEAST_SPEED = 3.0, 0.5, 0.3
# After this many detections an object is established.
ESTABLISHED = 6
# In how many frames in a row it must be seen going away: if it is new, and if it is established.
DEPARTING = 1, 4
# The same while nothing of its category is known to move: if it is new and has gone far, and otherwise.
# Errors of the pose can carry anything away for a moment.
UNEXPECTED = 3, 7
# It has gone far after this many times the least way. Its category is then known to move.
PROOF = 3
# One that has got no further in this time is parked. The shorter is for one that has only just set off.
PARKED, FALSE_START = 5 * SECOND, 2 * SECOND
# A moving thing is believed for this long unseen, and is known again if it turns up within the longer time.
BELIEVED, COASTING = 350_000, 3 * SECOND
# A prediction reaches no further than this many metres.
MOST_REACH = 4.0


def begin(position: list[float], error: float, time: int) -> Motion:
    x, y = position[:2]
    return Motion(time, (x, y, 0.0, 0.0), (error**2, 0.0, ANY_SPEED**2), (x, y), time)


def predicted(motion: Motion, time: int) -> tuple[float, float, tuple[float, float, float]]:
    """Its x and y at that time, and the covariance then of position, of both, and of velocity."""
    (x, y, vx, vy), (pp, pv, vv), dt = motion.state, motion.covariance, (time - motion.time) / SECOND
    noise = ACCELERATION * dt
    covariance = pp + dt * (2 * pv + dt * vv) + noise * dt * dt / 3, pv + dt * vv + noise * dt / 2, vv + noise
    return x + vx * dt, y + vy * dt, covariance


def is_live(estimate: Estimate, time: int) -> bool:
    """Whether its filter can say where it is at that time."""
    longest = COASTING if estimate.moving else QUICK
    return estimate.motion is not None and 0 < time - estimate.motion.time <= longest


def follow(
    estimate: Estimate, position: list[float], error: float, time: int, *, vouched: bool, roams: bool
) -> None:
    """Takes in a detection, and settles whether the object is moving.

    A `track` may have `vouched` for a leap. `roams` says that things of its category are known to move.
    """
    motion = estimate.motion
    if motion is not None and time == motion.time:
        return
    if motion is None or time < motion.time or not (vouched or estimate.moving or is_live(estimate, time)):
        estimate.motion = begin(position, error, time)
        estimate.motion.origin = estimate.position[0], estimate.position[1]
        estimate.moving |= vouched
        return
    before = math.dist(motion.state[:2], motion.origin)
    _update(motion, position, error, time)
    way, least = math.dist(motion.state[:2], motion.origin), max(ERRORS * error, LEAST_WAY)
    if estimate.moving or vouched:
        if way > least or vouched:
            motion.origin, motion.since, motion.departing = motion.state[:2], time, motion.departing + 1
        estimate.moving = time - motion.since < (PARKED if motion.departing else FALSE_START)
    elif way > max(least / 2, before) and _speed_away(motion, way) >= LEAST_SPEED:
        # One leap is a neighbour, or a jump of the observer's pose. What moves gets further step by step.
        motion.departing = motion.departing + 1 if 3 * before >= way else 0
        is_new = estimate.hits < ESTABLISHED
        needed = DEPARTING[not is_new] if roams else UNEXPECTED[not (is_new and way > PROOF * least)]
        estimate.moving = way > least and motion.departing >= needed
        if estimate.moving:
            motion.origin, motion.since, motion.departing = motion.state[:2], time, 0
    else:
        motion.departing = 0
        if time - motion.since >= PARKED:
            motion.origin, motion.since = (estimate.position[0], estimate.position[1]), time


def has_roamed(estimate: Estimate) -> bool:
    return estimate.moving and estimate.motion is not None and estimate.motion.departing >= PROOF


def seems_to_move(estimate: Estimate) -> bool:
    """Whether something of a category that moves is under way, or too briefly seen to be parked."""
    return estimate.moving or estimate.hits - estimate.lapses < 2 * ESTABLISHED or is_setting_off(estimate)


def is_setting_off(estimate: Estimate) -> bool:
    """Whether its latest frames each showed it further from where it lay."""
    return estimate.motion is not None and estimate.motion.departing >= 2


def _update(motion: Motion, position: list[float], error: float, time: int) -> None:
    x, y, (pp, pv, vv) = predicted(motion, time)
    gain, pull = pp / (pp + error**2), pv / (pp + error**2)
    dx, dy, (vx, vy) = position[0] - x, position[1] - y, motion.state[2:]
    motion.state = x + gain * dx, y + gain * dy, vx + pull * dx, vy + pull * dy
    motion.time, motion.covariance = time, ((1 - gain) * pp, (1 - gain) * pv, vv - pull * pv)


def _speed_away(motion: Motion, way: float) -> float:
    (x, y, vx, vy), (from_x, from_y) = motion.state, motion.origin
    return (vx * (x - from_x) + vy * (y - from_y)) / way
