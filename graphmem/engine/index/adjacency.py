"""Adjacency: every edge of a space, in both directions, as sorted arrays of keys.

Writes wait in a dict. The next read sorts them into a small run, and that run is merged into
the large one when it has grown, so a write between two reads rebuilds nothing.
"""

from bisect import bisect_left
from collections.abc import Sequence
from math import isqrt

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.edge_keys import NODE_SHIFT, WAY_SHIFT, mirrored, neighbour_of, node_of, way
from graphmem.core.kinds import EdgeType

ABSENT = -1.0
_MIN_RECENT = 4_096
_MIN_PENDING = 20_000
_PENDING_BYTES = 120
# Copying so few slices is quicker than listing every position in them.
_FEW_RANGES = 16
# Arithmetic on so many keys at a time stays in the processor's cache.
_CACHED_KEYS = 16_384


class _Run:
    def __init__(self, keys: Ints, weights: Floats) -> None:
        self.keys, self.weights = keys, weights
        # Searching a memoryview for one key is several times quicker than asking NumPy.
        self._sequence = keys.data

    def weight(self, key: int, first: int, beyond: int) -> float | None:
        at = bisect_left(self._sequence, key, first, beyond)
        return self.weights.item(at) if at < beyond and self._sequence[at] == key else None

    def between(self, firsts: Ints, beyonds: Ints) -> list[tuple[Ints, Floats]]:
        """The keys and weights at these ranges of positions, in pieces."""
        if len(firsts) <= _FEW_RANGES:
            ranges = zip(firsts.tolist(), beyonds.tolist(), strict=True)
            return [(self.keys[first:beyond], self.weights[first:beyond]) for first, beyond in ranges]
        at = _ranges(firsts, beyonds)
        return [(self.keys.take(at), self.weights.take(at))]

    def keyed(self, lowest: Ints, beyond: Ints) -> list[tuple[Ints, Floats]]:
        """As `between`, for ranges of keys."""
        return self.between(self.keys.searchsorted(lowest), self.keys.searchsorted(beyond))

    def positions(self, keys: Ints) -> tuple[Ints, Ints]:
        """Which of `keys` it holds, and where."""
        at = self.keys.searchsorted(keys)
        inside = np.flatnonzero(at < len(self.keys))
        held = inside[self.keys[at[inside]] == keys[inside]]
        return held, at[held]

    def merged(self, keys: Ints, weights: Floats) -> "_Run":
        """With more keys, which are sorted."""
        at = self.keys.searchsorted(keys) + np.arange(len(keys))
        old = np.ones(len(self.keys) + len(keys), np.bool_)
        old[at] = False
        run = _Run(np.empty(len(old), np.int64), np.empty(len(old)))
        run.keys[old], run.weights[old] = self.keys, self.weights
        run.keys[at], run.weights[at] = keys, weights
        return run

    def without(self, positions: Ints) -> "_Run":
        return _Run(np.delete(self.keys, positions), np.delete(self.weights, positions))


class Adjacency:
    def __init__(self, size: int, keys: Ints, weights: Floats, plain: Sequence[Ints] = ()) -> None:
        """`plain` has the outgoing keys of further edges, which weigh 1."""
        # Sorting keys alone is several times quicker than ordering them, and most weights are 1.
        parts = [*np.split(keys, range(_CACHED_KEYS, len(keys), _CACHED_KEYS)), *plain]
        both, at = np.empty(2 * sum(map(len, parts)), np.int64), 0
        for part in parts:
            own = both[at : at + 2 * len(part)].reshape(2, len(part))
            own[0], own[1], at = part, mirrored(part), at + own.size
        both.sort()
        self._base = _Run(both, np.ones(len(both)))
        others = np.flatnonzero(weights != 1)
        ends = np.concatenate([keys[others], mirrored(keys[others])])
        order = ends.argsort()
        ends, their_weights = ends[order], np.tile(weights[others], 2)[order]
        self._base.weights[both.searchsorted(ends)] = their_weights
        self._recent = _empty()
        self._pending: dict[int, float] = {}
        self._size = size
        self._offsets = self._row_offsets()
        self._degree: Ints = np.diff(self._offsets)
        self._strength: Floats = np.bincount(node_of(ends), their_weights, size).astype(np.float64)
        self._strength += self._degree - np.bincount(node_of(ends), minlength=size)

    def weight(self, key: int) -> float | None:
        weight = self._pending.get(key)
        if weight is not None:
            return None if weight == ABSENT else weight
        node, offsets = key >> NODE_SHIFT, self._offsets
        if 0 <= node < len(offsets) - 1:
            weight = self._base.weight(key, offsets.item(node), offsets.item(node + 1))
        return self._recent.weight(key, 0, len(self._recent.keys)) if weight is None else weight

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
        firsts, beyonds = self._offsets.take(nodes, mode="clip"), self._offsets.take(nodes + 1, mode="clip")
        grown = nodes[self._degree[nodes] > beyonds - firsts]
        recent = self._recent.keyed(grown << NODE_SHIFT, grown + 1 << NODE_SHIFT)
        return _joined(self._base.between(firsts, beyonds) + recent)

    def typed(self, nodes: Ints, kind: EdgeType, incoming: bool = False) -> tuple[Ints, Floats]:
        """As `rows`, for the edges of one type and direction."""
        self._settle()
        first = nodes << NODE_SHIFT | way(kind, incoming) << WAY_SHIFT
        beyond = first + (1 << WAY_SHIFT)
        return _joined(self._base.keyed(first, beyond) + self._recent.keyed(first, beyond))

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
            self._base = self._base.merged(self._recent.keys, self._recent.weights)
            self._offsets = np.concatenate([[0], self._degree[: self._size].cumsum()])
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
        nodes = node_of(keys)
        np.add.at(self._degree, nodes, stays.astype(np.int64) - was)
        np.add.at(self._strength, nodes, weights * stays - before * was)

    def _rebase(self, run: _Run) -> None:
        self._base = run
        self._offsets = self._row_offsets()

    def _row_offsets(self) -> Ints:
        return self._base.keys.searchsorted(np.arange(self._size + 1) << NODE_SHIFT)


def _empty() -> _Run:
    return _Run(np.empty(0, np.int64), np.empty(0))


def _joined(pieces: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    keys, weights = zip(*pieces or [(np.empty(0, np.int64), np.empty(0))], strict=True)
    return np.concatenate(keys), np.concatenate(weights)


def _ranges(starts: Ints, ends: Ints) -> Ints:
    """The concatenation of arange(start, end) for each pair."""
    lengths = ends - starts
    shifts = np.repeat(ends - lengths.cumsum(), lengths)
    shifts += np.arange(len(shifts))
    return shifts
