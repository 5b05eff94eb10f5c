"""Points as growing columns, which one pass of NumPy searches."""

from collections.abc import Sequence

import numpy as np

from graphmem.core.arrays import Floats, Ints, Mask

# A thing is on an observer's floor from this far below its z to this far above, in metres.
BELOW, ABOVE = 1.0, 2.4


class Points:
    """Rows of x, y, z and whole numbers of the owner's. What is unknown is NaN."""

    def __init__(self, tags: int) -> None:
        self.size = 0
        self._xyz = np.empty((3, 0))
        self._tags = np.empty((tags, 0), np.int64)

    @property
    def xyz(self) -> Floats:
        return self._xyz[:, : self.size]

    @property
    def tags(self) -> Ints:
        return self._tags[:, : self.size]

    @property
    def nbytes(self) -> int:
        return self._xyz.nbytes + self._tags.nbytes

    def copy(self) -> "Points":
        twin = Points(0)
        twin.size, twin._xyz, twin._tags = self.size, self._xyz.copy(), self._tags.copy()
        return twin

    def put(self, row: int, position: Sequence[float], *tags: int) -> None:
        if row >= self._xyz.shape[1]:
            room = (0, 0), (0, row - self._xyz.shape[1] + row // 4 + 16)
            self._xyz, self._tags = np.pad(self._xyz, room, constant_values=np.nan), np.pad(self._tags, room)
        self.size = max(self.size, row + 1)
        self._xyz[:, row] = [*position, np.nan, np.nan, np.nan][:3]
        self._tags[:, row] = tags

    def in_box(self, left: float, right: float, bottom: float, top: float) -> Ints:
        xs, ys = self._xyz[0, : self.size], self._xyz[1]
        rows = np.flatnonzero((xs >= left) & (xs <= right))
        return rows.compress((ys[rows] >= bottom) & (ys[rows] <= top))

    def around(self, point: Sequence[float], radius: float) -> tuple[Ints, Floats]:
        """The rows within `radius` on the floor plan, and their distances."""
        x, y = point[:2]
        rows = self.in_box(x - radius, x + radius, y - radius, y + radius)
        distances = np.hypot(self._xyz[0, rows] - x, self._xyz[1, rows] - y)
        return rows[distances <= radius], distances[distances <= radius]


def on_floor(heights: Floats) -> Mask:
    """Whether things at these heights above an observer are on its floor. An unknown height is."""
    return ~((heights < -BELOW) | (heights > ABOVE))
