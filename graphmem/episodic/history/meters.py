"""Meters: telling one from other sensors by its readings, and counting across its glitches and resets."""

from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.times import DAY, MINUTE
from graphmem.episodic.history.limits import check_size

# How many readings before a fall show what the meter's ordinary rise is.
RECENT = 8
# How long a meter may stay low and the fall still be a glitch, and how soon any return makes it one.
LONGEST_GLITCH, BRIEF = 2 * DAY, 15 * MINUTE
# A fall of less than this share of the reading is noise.
NOISE = 0.001
# A rise of more than so many ordinary ones was not counted by the meter.
IMPLAUSIBLE = 10


class Counted(NamedTuple):
    """A meter's readings with each glitch held at the level before it, and what it counted up to each."""

    levels: Floats
    rises: Floats
    # The rows by which the falls were judged. Thinning keeps them, so that the judgement stays the same.
    decisive: list[int]


def counted(times: Ints, values: Floats) -> Counted:
    """Counts a meter that only rises.

    A fall that returns to its old level is a glitch, and any other a reset.

    After a reset the meter has counted from 0, unless its reading is too high for that, as a new meter's is.
    """
    falls = (np.flatnonzero(values[1:] < values[:-1]) + 1).tolist()
    check_size(len(falls), "falls of a meter", "give the sensor another state_class")
    levels, resets, decisive, done = values.copy() if falls else values, dict[int, float](), list[int](), 0
    for row in falls:
        if row < done:
            continue
        level, low = levels.item(row - 1), values.item(row)
        recent = np.diff(levels[max(row - RECENT - 1, 0) : row])
        beyond = max(int(times.searchsorted(times[row] + LONGEST_GLITCH)), row + 2)
        returns = np.flatnonzero(values[row:beyond] >= level)[:1] + row
        back = returns.item(0) if len(returns) else None
        decisive += [*range(max(row - RECENT - 1, 0), row + 1), *([back - 1, back] if back else [])]
        if len(recent) and _is_spike(levels.item(row - 2), level, low, recent[:-1].max(initial=0)):
            levels[row - 1] = levels[row - 2]
        elif level - low <= NOISE * level:
            levels[row] = level
            done = _hold(levels, row, level)
            decisive += [done - 1]
        elif back and _jumps_back(
            level - low, values[back] - values[back - 1], recent, times[back] - times[row]
        ):
            levels[row:back], done = level, back
        else:
            from_zero = 0 <= low <= max(level / IMPLAUSIBLE, IMPLAUSIBLE * recent.max(initial=0))
            resets[row] = low if from_zero and low < level / 2 else 0.0
    rises = np.diff(levels, prepend=levels[:1])
    rises[list(resets)] = list(resets.values())
    return Counted(levels, rises, decisive)


def rises_like_a_meter(values: Floats, *, is_named_one: bool) -> bool:
    """True if the readings mostly rise.

    Less evidence is enough for a sensor that is named or filed as a meter.
    """
    steps = np.diff(values)
    rises, falls = int((steps > 0).sum()), steps < 0
    if (values < 0).any():
        return False
    if is_named_one:
        doubts = int((falls & (values[1:] > values[:-1] / IMPLAUSIBLE)).sum())
        return not doubts or rises > 2 * doubts
    return rises >= 4 * (int(falls.sum()) + 1)


def varies_like_amounts(times: Ints, values: Floats) -> bool:
    """True if readings come regularly and jump up and down, as a day's steps do and a balance doesn't."""
    pauses, steps = np.diff(times), np.diff(values)
    if len(values) < 3 or (values < 0).any() or not steps.any():
        return False
    is_regular = (abs(pauses - np.median(pauses)) <= np.median(pauses) / 8).mean() >= 0.8
    directions = np.sign(steps[steps != 0])
    turns = (directions[1:] != directions[:-1]).sum() / max(len(directions) - 1, 1)
    return bool(is_regular and turns >= 0.4 and abs(steps).mean() >= 0.05 * values.mean())


def _is_spike(before: float, peak: float, after: float, ordinary: float) -> bool:
    return 0 < before <= after and peak - before > IMPLAUSIBLE * max(ordinary, after - before) > 0


def _jumps_back(fall: float, jump: float, recent: Floats, micros: int) -> bool:
    """True if a meter returns in one leap, and not by counting up again as a daily one does."""
    ordinary = recent.max(initial=0)
    return jump >= fall / 2 and (micros <= BRIEF or jump > 2 * ordinary or fall < ordinary / 2)


def _hold(levels: Floats, row: int, level: float) -> int:
    """Raises the readings from `row` on to `level` while they are just below it. Returns the next row."""
    while row < len(levels) and 0 <= level - levels[row] <= NOISE * level:
        levels[row], row = level, row + 1
    return row
