"""Spreading activation (Collins and Loftus, 1975), over the index's arrays.

At each hop, an active node u passes to each neighbour v

    activation(u) * decay * weight of the edge's type * w / sqrt(strength(u) * strength(v))

where w is the edge's weight and a node's strength is the sum of its edges' weights. So a hub
neither drowns its neighbours nor collects from all of them. A node's score is all that it
receives within `hops` hops, plus what it started with.

Work is bounded. Each hop fires the nodes with the most to give per edge until a budget of edges is
spent, and the best memories found that way then collect exactly from all of their own neighbours.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphmem.model.edges import WAYS, Floats, Ints, Mask, neighbour_of, node_of, way, way_of
from graphmem.model.kinds import LAST_THING_CODE, EdgeType
from graphmem.recall.index import Index

# Along the edge's direction, and against it.
TYPE_WEIGHTS: dict[EdgeType, tuple[float, float]] = {
    EdgeType.TYPICAL_IN: (1.0, 1.0),
    EdgeType.CO_OCCURS: (0.5, 0.5),
    EdgeType.LEADS_TO: (0.3, 0.2),
    EdgeType.FOLLOWED_BY: (0.3, 0.2),
    EdgeType.CAUSED_BY: (1.0, 1.0),
    EdgeType.PART_OF: (1.0, 1.0),
    EdgeType.RELATED_TO: (1.0, 1.0),
    EdgeType.OCCURRED_IN: (0.5, 1.0),
    EdgeType.INVOLVES: (0.5, 1.0),
    EdgeType.NEXT: (0.2, 0.2),
    EdgeType.IN_EPISODE: (1.0, 0.5),
    EdgeType.MENTIONS: (0.5, 1.0),
    EdgeType.DERIVED_FROM: (0.5, 0.5),
    EdgeType.SUBJECT: (1.0, 1.0),
    EdgeType.OBJECT: (1.0, 1.0),
}
# The edges that one hop may follow. The cues themselves may follow more.
HOP_BUDGET = 8_000
CUE_BUDGET = 40_000
# How many memories collect exactly.
COLLECTORS = 300
# Scores that agree to this many bits are ties, whatever order their sums were taken in.
_SCORE_BITS = 36


def way_weights(decay: float, overrides: Mapping[EdgeType, float]) -> Floats:
    weights = np.zeros(WAYS)
    for kind, both in TYPE_WEIGHTS.items():
        weights[way(kind) : way(kind) + 2] = overrides.get(kind, both)
    return weights * decay


class Link(NamedTuple):
    """One step of a path, to `node`."""

    way: int
    node: int


class Trail(NamedTuple):
    cue: int
    links: list[Link]
    strength: float


@dataclass
class _Hop:
    keys: Ints
    targets: Ints
    # The share of its source's activation that each edge passed on.
    shares: Floats


@dataclass
class Activation:
    scores: Floats
    _seeds: Floats
    _hops: list[_Hop]

    def trails(self, nodes: list[int]) -> dict[int, Trail]:
        """For each node, the path from a cue along which the most activation reached it."""
        # First backwards, to keep only the edges that can lie on such a path.
        wanted = np.zeros(len(self.scores), np.bool_)
        wanted[nodes] = True
        useful: list[Ints] = []
        for hop in reversed(self._hops):
            useful.insert(0, np.flatnonzero(wanted[hop.targets]))
            wanted[node_of(hop.keys[useful[0]])] = True
        best = self._seeds
        levels: list[tuple[Floats, Ints, Ints]] = []
        for hop, edges in zip(self._hops, useful, strict=True):
            keys, targets = hop.keys[edges], hop.targets[edges]
            carried = rounded(best[node_of(keys)] * hop.shares[edges])
            best = np.zeros(len(best))
            np.maximum.at(best, targets, carried)
            strongest = carried == best[targets]
            levels.append((best, targets[strongest], keys[strongest]))
        return {node: self._trail(node, levels) for node in nodes}

    def _trail(self, node: int, levels: list[tuple[Floats, Ints, Ints]]) -> Trail:
        strengths = [self._seeds.item(node), *(best.item(node) for best, _, _ in levels)]
        strength = max(strengths)
        links: list[Link] = []
        for _, targets, keys in reversed(levels[: strengths.index(strength)]):
            key = int(keys[targets == node].min())
            links.insert(0, Link(way_of(key), node))
            node = node_of(key)
        return Trail(node, links, strength)


def spread(
    index: Index,
    seeds: Mapping[int, float],
    weights: Floats,
    hops: int,
    allowed: Mask | None = None,
    *,
    bounded: bool = True,
) -> Activation:
    """Activation neither reaches nor crosses a node that `allowed` leaves out."""
    start = np.zeros(index.size)
    start[list(seeds)] = list(seeds.values())
    if allowed is not None:
        start *= allowed
    scores, level, sent = start.copy(), start, np.zeros(index.size)
    followed: list[_Hop] = []
    complete = True
    for hop in range(hops):
        active = np.flatnonzero(level)
        firing = _most_to_give(index, active, level) if bounded and hop else active
        keys, edge_weights = index.edges.rows(firing)
        complete &= len(firing) == len(active)
        if allowed is not None:
            reachable = allowed[neighbour_of(keys)]
            keys, edge_weights = keys[reachable], edge_weights[reachable]
        if bounded and len(keys) > CUE_BUDGET:
            keys, edge_weights = _strongest_and_newest(keys, edge_weights)
            complete = False
        targets = neighbour_of(keys)
        shares = _shares(index, keys, edge_weights, weights[way_of(keys)])
        followed.append(_Hop(keys, targets, shares))
        sent += level
        level = np.bincount(targets, level[node_of(keys)] * shares, index.size).astype(np.float64, copy=False)
        scores += level
    if not complete:
        _collect(index, scores, start, sent, weights)
    return Activation(scores, start, followed)


def rounded(scores: Floats) -> Floats:
    fractions, exponents = np.frexp(scores)
    result: Floats = np.ldexp(np.rint(np.ldexp(fractions, _SCORE_BITS)), exponents - _SCORE_BITS)
    return result


def top(nodes: Ints, scores: Floats, count: int) -> tuple[Ints, Floats]:
    """The best `count` of `nodes`, whose scores are given in their order. Of equals, the newest first."""
    if len(nodes) > count:
        close = scores >= np.partition(scores, -count)[-count] * (1 - 2.0 ** (4 - _SCORE_BITS))
        nodes, scores = nodes[close], scores[close]
    scores = rounded(scores)
    order = np.lexsort((nodes, scores))[: -count - 1 : -1]
    return nodes[order], scores[order]


def _shares(index: Index, keys: Ints, edge_weights: Floats, type_weights: Floats) -> Floats:
    strength = index.edges.strength
    fan = np.maximum(strength[node_of(keys)] * strength[neighbour_of(keys)], 1)
    return type_weights * edge_weights / np.sqrt(fan)


def _most_to_give(index: Index, active: Ints, level: Floats) -> Ints:
    degrees = index.edges.degree[active]
    if degrees.sum() <= HOP_BUDGET:
        return active
    # A node that would spend most of the budget alone is left to the collectors.
    active = active[degrees <= HOP_BUDGET // 2]
    per_edge = level[active] / np.sqrt(np.maximum(index.edges.strength[active], 1))
    best, _ = top(active, per_edge, HOP_BUDGET // 8)
    return np.sort(best[index.edges.degree[best].cumsum() <= HOP_BUDGET])


def _strongest_and_newest(keys: Ints, edge_weights: Floats) -> tuple[Ints, Floats]:
    """Trims the cues that are hubs, and leaves the rare ones whole."""
    cues, which, degrees = np.unique(node_of(keys), return_inverse=True, return_counts=True)
    share = max(CUE_BUDGET // max(int((degrees > CUE_BUDGET // len(cues)).sum()), 1), 1)
    keep = degrees[which] <= share
    for hub in np.flatnonzero(degrees > share):
        own = np.flatnonzero(which == hub)
        merit = edge_weights[own] + neighbour_of(keys[own]) / (neighbour_of(keys).max() + 1)
        keep[own[merit >= np.partition(merit, -share)[-share]]] = True
    return keys[keep], edge_weights[keep]


def _collect(index: Index, scores: Floats, start: Floats, sent: Floats, weights: Floats) -> None:
    """The best memories take from every neighbour, including the hubs that didn't fire."""
    reached = np.flatnonzero((scores > 0) & (index.types > LAST_THING_CODE))
    collectors = np.sort(top(reached, scores[reached], COLLECTORS)[0])
    keys, edge_weights = index.edges.rows(collectors)
    taken = sent[neighbour_of(keys)] * _shares(index, keys, edge_weights, weights[way_of(keys) ^ 1])
    scores[collectors] = start[collectors] + np.bincount(
        collectors.searchsorted(node_of(keys)), taken, len(collectors)
    )
