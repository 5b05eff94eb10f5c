"""Every edge of a space, in both directions, as sorted arrays of keys.

Writes wait in a dict. The next read sorts them into a small run, and that run is merged into
the large one when it has grown, so a write between two reads rebuilds nothing.
"""

from bisect import bisect_left
from math import isqrt

import numpy as np

from graphmem.model.edges import (
    NODE_SHIFT,
    WAY_SHIFT,
    Floats,
    Ints,
    mirrored,
    neighbour_of,
    node_of,
    way,
)
from graphmem.model.kinds import EdgeType

ABSENT = -1.0
_MIN_RECENT = 4_096
_MIN_PENDING = 20_000
_PENDING_BYTES = 120


class _Run:
    def __init__(self, keys: Ints, weights: Floats) -> None:
        self.keys, self.weights = keys, weights
        # Searching a memoryview for one key is several times quicker than asking NumPy.
        self._sequence = keys.data

    def weight(self, key: int) -> float | None:
        at = bisect_left(self._sequence, key)
        found = at < len(self._sequence) and self._sequence[at] == key
        return self.weights.item(at) if found else None

    def positions(self, keys: Ints) -> tuple[Ints, Ints]:
        """Which of `keys` it holds, and where."""
        at = self.keys.searchsorted(keys)
        inside = np.flatnonzero(at < len(self.keys))
        held = inside[self.keys[at[inside]] == keys[inside]]
        return held, at[held]

    def merged(self, keys: Ints, weights: Floats) -> "_Run":
        at = self.keys.searchsorted(keys)
        return _Run(np.insert(self.keys, at, keys), np.insert(self.weights, at, weights))

    def without(self, positions: Ints) -> "_Run":
        return _Run(np.delete(self.keys, positions), np.delete(self.weights, positions))


class Adjacency:
    def __init__(self, size: int, keys: Ints, weights: Floats) -> None:
        both = np.concatenate([keys, mirrored(keys)])
        order = both.argsort()
        both = both[order]
        order[order >= len(keys)] -= len(keys)
        self._base = _Run(both, weights[order])
        self._recent = _empty()
        self._pending: dict[int, float] = {}
        self._size = size
        self._offsets = self._row_offsets()
        self._degree: Ints = np.diff(self._offsets)
        self._strength: Floats = np.bincount(node_of(both), self._base.weights, size).astype(np.float64)

    def weight(self, key: int) -> float | None:
        weight = self._pending.get(key)
        if weight is not None:
            return None if weight == ABSENT else weight
        weight = self._recent.weight(key)
        return self._base.weight(key) if weight is None else weight

    def update(self, size: int, weights: dict[int, float]) -> None:
        """Set the weights of outgoing keys. `ABSENT` removes an edge."""
        self._size = size
        self._pending.update(weights)
        if len(self._pending) > max(_MIN_PENDING, len(self._base.keys) // 100):
            self._settle()

    @property
    def degree(self) -> Ints:
        """Each node's number of edges."""
        self._settle()
        return self._degree

    @property
    def strength(self) -> Floats:
        """The sum of the weights of each node's edges."""
        self._settle()
        return self._strength

    def rows(self, nodes: Ints) -> tuple[Ints, Floats]:
        """The keys and weights of all edges at `nodes`, each seen from that node, in no set order."""
        self._settle()
        last = len(self._offsets) - 1
        base = _ranges(self._offsets[np.minimum(nodes, last)], self._offsets[np.minimum(nodes + 1, last)])
        return self._gather(base, nodes << NODE_SHIFT, nodes + 1 << NODE_SHIFT)

    def typed(self, nodes: Ints, kind: EdgeType, incoming: bool = False) -> tuple[Ints, Floats]:
        """As `rows`, for the edges of one type and direction."""
        self._settle()
        first = nodes << NODE_SHIFT | way(kind, incoming) << WAY_SHIFT
        beyond = first + (1 << WAY_SHIFT)
        base = _ranges(self._base.keys.searchsorted(first), self._base.keys.searchsorted(beyond))
        return self._gather(base, first, beyond)

    def neighbours(self, node: int, kind: EdgeType, incoming: bool = False) -> tuple[Ints, Floats]:
        """One node's neighbours along one type of edge, in order of creation, and the weights."""
        keys, weights = self.typed(np.array([node]), kind, incoming)
        order = keys.argsort(kind="stable")
        return neighbour_of(keys[order]), weights[order]

    def outgoing(self) -> tuple[Ints, Floats]:
        """Every edge once, sorted by key."""
        self._settle()
        run = self._base.merged(self._recent.keys, self._recent.weights)
        out = run.keys >> WAY_SHIFT & 1 == 0
        return run.keys[out], run.weights[out]

    @property
    def nbytes(self) -> int:
        edges = len(self._base.keys) + len(self._recent.keys)
        return 16 * edges + 24 * len(self._degree) + _PENDING_BYTES * len(self._pending)

    def _gather(self, base: Ints, first: Ints, beyond: Ints) -> tuple[Ints, Floats]:
        keys, weights = self._base.keys[base], self._base.weights[base]
        if not len(self._recent.keys):
            return keys, weights
        recent = _ranges(self._recent.keys.searchsorted(first), self._recent.keys.searchsorted(beyond))
        return (
            np.concatenate([keys, self._recent.keys[recent]]),
            np.concatenate([weights, self._recent.weights[recent]]),
        )

    def _settle(self) -> None:
        if self._size > len(self._degree):
            room = (0, 2 * self._size - len(self._degree))
            self._degree, self._strength = np.pad(self._degree, room), np.pad(self._strength, room)
        if not self._pending:
            return
        keys = np.fromiter(self._pending, np.int64, len(self._pending))
        weights = np.fromiter(self._pending.values(), np.float64, len(keys))
        keys = np.concatenate([keys, mirrored(keys)])
        order = keys.argsort()
        self._write(keys[order], np.concatenate([weights, weights])[order])
        self._pending = {}
        if len(self._recent.keys) > max(_MIN_RECENT, 8 * isqrt(len(self._base.keys))):
            self._rebase(self._base.merged(self._recent.keys, self._recent.weights))
            self._recent = _empty()

    def _write(self, keys: Ints, weights: Floats) -> None:
        before = np.full(len(keys), ABSENT)
        for run in (self._base, self._recent):
            held, at = run.positions(keys)
            before[held] = run.weights[at]
            run.weights[at] = weights[held]
            removed = at[weights[held] == ABSENT]
            if len(removed) and run is self._base:
                self._rebase(run.without(removed))
            elif len(removed):
                self._recent = run.without(removed)
        was, stays = before != ABSENT, weights != ABSENT
        new = stays & ~was
        self._recent = self._recent.merged(keys[new], weights[new])
        np.add.at(self._degree, node_of(keys), stays.astype(np.int64) - was)
        np.add.at(self._strength, node_of(keys), weights * stays - before * was)

    def _rebase(self, run: _Run) -> None:
        self._base = run
        self._offsets = self._row_offsets()

    def _row_offsets(self) -> Ints:
        return self._base.keys.searchsorted(np.arange(self._size + 1) << NODE_SHIFT)


def _empty() -> _Run:
    return _Run(np.empty(0, np.int64), np.empty(0))


def _ranges(starts: Ints, ends: Ints) -> Ints:
    """The concatenation of arange(start, end) for each pair."""
    lengths = ends - starts
    shifts = np.repeat(ends - lengths.cumsum(), lengths)
    shifts += np.arange(len(shifts))
    return shifts
