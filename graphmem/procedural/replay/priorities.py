"""Prioritised experience replay (Schaul, Quan, Antonoglou and Silver, 2016).

    P(i) = pᵢᵅ / Σ pᵅ        wᵢ = (N · P(i))⁻ᵝ / max w

It is a sum tree of two levels. A block's sum is always recomputed from its items, so nothing drifts.
"""

import numpy as np

from graphmem.core.arrays import Floats, Ints, with_room

BLOCK = 128


class Sampler:
    """Draws rows, with replacement, by their priorities to the power of one alpha."""

    def __init__(self, priorities: Floats, alpha: float) -> None:
        self._alpha, self._count = alpha, 0
        self._masses: Floats = np.zeros((0, BLOCK))
        self._sums: Floats = np.zeros(0)
        self._least: Floats = np.zeros(0)
        self.set(np.arange(len(priorities)), priorities)

    def set(self, rows: Ints, priorities: Floats) -> None:
        self._count = max(self._count, int(rows.max(initial=-1)) + 1)
        self._masses, self._sums, self._least = (
            with_room(array, self._blocks) for array in (self._masses, self._sums, self._least)
        )
        self._masses[rows // BLOCK, rows % BLOCK] = priorities**self._alpha
        blocks = np.unique(rows // BLOCK)
        masses = self._masses[blocks]
        self._sums[blocks] = masses.sum(axis=1)
        self._least[blocks] = masses.min(axis=1, where=masses > 0, initial=np.inf)

    def draw(self, n: int, beta: float, random: np.random.Generator) -> list[tuple[int, float, float]]:
        """The row, probability and importance weight of each draw. If every priority is 0, all are equal."""
        if not self._count:
            return []
        running = self._sums[: self._blocks].cumsum()
        if not running[-1]:
            return [(row, 1 / self._count, 1.0) for row in random.integers(self._count, size=n).tolist()]
        # A share in (0, 1] never lands on a mass of 0, nor past the end.
        shares = 1 - random.random((2, n))
        blocks = (running / running[-1]).searchsorted(shares[0])
        within = self._masses[blocks].cumsum(axis=1)
        places = (within / within[:, -1:] < shares[1, :, None]).sum(axis=1)
        masses = self._masses[blocks, places]
        weights = (self._least[: self._blocks].min() / masses) ** beta
        rows = blocks * BLOCK + places
        return list(zip(rows.tolist(), (masses / running[-1]).tolist(), weights.tolist(), strict=True))

    @property
    def _blocks(self) -> int:
        return -(-self._count // BLOCK)
