"""Registration: finds the shift that all of a frame's detections share, when the observer is badly localised.

Several things seldom move by the very same step, and a pose is often off by half a metre.
"""

from collections.abc import Sequence

import numpy as np

from graphmem.core.arrays import Floats, Mask

Shift = tuple[float, float]

# In metres: the greatest shift that is looked for, and how closely a shifted detection must fit its object.
MOST_SHIFT, FIT = 1.0, 0.2
# A new shift must bring so many detections onto objects, and this share of them all.
LEAST_AGREEING, SHARE = 3, 0.7
# The work for a crowded frame is bounded by trying no more shifts than this.
MOST_TRIED = 64


def common_shift(
    detections: Sequence[Sequence[float]], objects: Floats, allowed: Mask, earlier: Shift | None
) -> Shift | None:
    """What to add to the detections, or None. The `earlier` shift holds until a frame speaks against it."""
    rows, columns = np.nonzero(allowed)
    offsets = objects[columns] - np.array([d[:2] for d in detections]).reshape(-1, 2)[rows]
    near = np.hypot(*offsets.T) <= MOST_SHIFT + FIT
    rows, offsets = rows[near], offsets[near]

    def fitting(shift: Sequence[float]) -> Mask:
        fits: Mask = np.hypot(*(offsets - shift).T) <= FIT
        return fits

    def agreeing(shift: Sequence[float]) -> int:
        return len(set(rows[fitting(shift)].tolist()))

    count = agreeing((0, 0))
    best = earlier if earlier is not None and agreeing(earlier) >= count else None
    if 2 * (count if best is None else agreeing(best)) < len(detections) >= LEAST_AGREEING and len(offsets):
        found = max(offsets[:MOST_TRIED].tolist(), key=agreeing)
        x, y = offsets[fitting(found)].mean(axis=0).tolist()
        if agreeing((x, y)) >= max(LEAST_AGREEING, SHARE * len(detections)) and np.hypot(x, y) > 1.5 * FIT:
            return x, y
    return best
