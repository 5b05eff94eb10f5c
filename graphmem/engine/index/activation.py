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

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.core.edge_keys import MAX_NODES, neighbour_of, node_of, way_of
from graphmem.core.kinds import LAST_THING_CODE
from graphmem.engine.index.index import Index
from graphmem.engine.index.trails import Link, Trail

# The edges that one hop may follow. The cues themselves may follow more.
HOP_BUDGET = 4_000
CUE_BUDGET = 80_000
# How many memories collect exactly: at least so many, and one in so many of those reached.
COLLECTORS, REACHED_PER_COLLECTOR = 300, 50
# Scores that agree to this many bits are ties, whatever order their sums were taken in.
_SCORE_BITS, _FLOAT_BITS = 36, 53


class _Hop(NamedTuple):
    keys: Ints
    targets: Ints
    # The share of its source's activation that each edge passed on.
    shares: Floats


@dataclass
class Activation:
    scores: Floats
    # Those with a score, in order of creation.
    nodes: Ints
    _seeds: Mapping[int, float]
    _hops: list[_Hop]

    def trails(self, nodes: list[int]) -> dict[int, Trail]:
        """For each node, the path from a cue along which the most activation reached it."""
        best = np.zeros(len(self.scores))
        reached = np.array(list(self._seeds), np.int64)
        best[reached] = list(self._seeds.values())
        # For each length of path: the strongest to each of `nodes`, and the last edges of strongest paths.
        strengths: list[list[float]] = [best[nodes].tolist()]
        arrivals: list[Ints] = []
        for keys, targets, shares in self._hops_towards(nodes):
            carried = rounded(best.take(node_of(keys)) * shares)
            best[reached] = 0
            np.maximum.at(best, targets, carried)
            strongest = np.flatnonzero(carried == best.take(targets))
            reached = targets[strongest]
            strengths.append(best[nodes].tolist())
            # Of equally strong edges, that with the least key comes last, and stays.
            last = np.sort(keys[strongest])[::-1]
            arrivals.append(np.empty(len(best), np.int64))
            arrivals[-1].put(neighbour_of(last), last)
        return {node: _trail(node, own, arrivals) for node, *own in zip(nodes, *strengths, strict=True)}

    def _hops_towards(self, nodes: list[int]) -> list[_Hop]:
        """Only the edges that can lie on a path to one of `nodes`."""
        wanted = np.zeros(len(self.scores), np.bool_)
        wanted[nodes] = True
        hops: list[_Hop] = []
        for hop in reversed(self._hops):
            useful = np.flatnonzero(wanted.take(hop.targets))
            hops.insert(0, _Hop(hop.keys[useful], hop.targets[useful], hop.shares[useful]))
            wanted[node_of(hops[0].keys)] = True
        return hops


def _trail(node: int, strengths: list[float], arrivals: list[Ints]) -> Trail:
    strength = max(strengths)
    links: list[Link] = []
    for keys in reversed(arrivals[: strengths.index(strength)]):
        key = keys.item(node)
        links.insert(0, Link(way_of(key), node))
        node = node_of(key)
    return Trail(node, links, strength)


def spread(
    index: Index, seeds: Mapping[int, float], weights: Floats, hops: int, allowed: Mask | None = None
) -> Activation:
    """Activation neither reaches nor crosses a node that `allowed` leaves out."""
    seeds = {seq: float(seed) for seq, seed in seeds.items() if seed and (allowed is None or allowed[seq])}
    # Both are read and written only where activation goes, so the work doesn't grow with the space.
    scores, level = np.zeros(index.size), np.zeros(index.size)
    active = np.array(sorted(seeds), np.int64)
    level[active] = [seeds[seq] for seq in active.tolist()]
    reached, followed, complete = [active], list[_Hop](), True
    for hop in range(hops):
        levels = level.take(active)
        np.add.at(scores, active, levels)
        firing = _most_to_give(index, active, levels) if hop else active
        keys, edge_weights = _within(allowed, *index.edges.rows(firing))
        complete &= len(firing) == len(active) and len(keys) <= CUE_BUDGET
        if len(keys) > CUE_BUDGET:
            keys, edge_weights = _strongest_and_newest(index, firing, keys, edge_weights)
        sources, targets = node_of(keys), neighbour_of(keys)
        shares = _shares(index, sources, targets, edge_weights * weights.take(way_of(keys)))
        followed.append(_Hop(keys, targets, shares))
        passed = level.take(sources) * shares
        level[active] = 0
        np.add.at(level, targets, passed)
        active = _distinct([targets if passed.all() else targets[passed > 0]])
        reached.append(active)
    nodes = _distinct(reached)
    # So far `scores` holds what was sent on, which is all but the last hop's activation.
    collected = None if complete else _collected(index, nodes, scores, level, seeds, weights)
    np.add.at(scores, active, level.take(active))
    if collected:
        scores.put(*collected)
    return Activation(scores, nodes, seeds, followed)


def _distinct(groups: list[Ints]) -> Ints:
    """As `np.unique`, but several times quicker."""
    nodes = np.concatenate(groups, dtype=np.int32, casting="same_kind")
    nodes.sort()
    first = np.ones(len(nodes), np.bool_)
    np.not_equal(nodes[1:], nodes[:-1], out=first[1:])
    return nodes.compress(first).astype(np.int64)


def rounded(scores: Floats) -> Floats:
    """To `_SCORE_BITS`, by integer arithmetic on the bits."""
    unit = 1 << _FLOAT_BITS - _SCORE_BITS
    result: Floats = (scores.astype(np.float64, copy=False).view(np.int64) + unit // 2 & -unit).view(
        np.float64
    )
    return result


def top(nodes: Ints, scores: Floats, count: int) -> tuple[Ints, Floats]:
    """The best `count` of `nodes`, whose scores are given in their order. Of equals, the newest first."""
    if len(nodes) > count:
        close = np.flatnonzero(
            scores >= np.partition(scores, -count)[-count] * (1 - 2.0 ** (4 - _SCORE_BITS))
        )
        nodes, scores = nodes[close], scores[close]
    scores = rounded(scores)
    order = np.lexsort((nodes, scores))[: -count - 1 : -1]
    return nodes[order], scores[order]


def _within(allowed: Mask | None, keys: Ints, edge_weights: Floats) -> tuple[Ints, Floats]:
    if allowed is None:
        return keys, edge_weights
    reachable = allowed.take(neighbour_of(keys))
    return keys[reachable], edge_weights[reachable]


def _shares(index: Index, sources: Ints, targets: Ints, weights: Floats) -> Floats:
    strength = index.edges.strength
    fan = strength.take(sources)
    fan *= strength.take(targets)
    shares: Floats = np.divide(weights, np.sqrt(np.maximum(fan, 1, out=fan), out=fan), out=fan)
    return shares


def _most_to_give(index: Index, active: Ints, levels: Floats) -> Ints:
    degree = index.edges.degree
    degrees = degree.take(active)
    if degrees.sum() <= HOP_BUDGET:
        return active
    fan = index.edges.strength.take(active)
    per_edge = np.divide(levels, np.sqrt(np.maximum(fan, 1, out=fan), out=fan), out=fan)
    # A node that would spend most of the budget alone is left to the collectors.
    per_edge[degrees > HOP_BUDGET // 2] = 0
    best = _leaders(active, per_edge, HOP_BUDGET // 8)
    return np.sort(best[: degree.take(best).cumsum().searchsorted(HOP_BUDGET, "right")])


def _leaders(nodes: Ints, scores: Floats, count: int) -> Ints:
    """As `top`, more coarsely and far quicker: a node and its score's leading bits sort as one integer."""
    keys = scores.view(np.int64) + MAX_NODES // 2
    keys &= ~MAX_NODES
    keys |= nodes
    if len(keys) > count:
        keys.partition(-count)
    best = np.sort(keys[-count:])[::-1]
    return best[best > MAX_NODES] & MAX_NODES


def _strongest_and_newest(index: Index, cues: Ints, keys: Ints, edge_weights: Floats) -> tuple[Ints, Floats]:
    """Trims the cues that are hubs, and leaves the rare ones whole."""
    sources = node_of(keys)
    degrees = np.bincount(sources, minlength=cues[-1] + 1)[cues]
    share = max(CUE_BUDGET // max(int((degrees > CUE_BUDGET // len(cues)).sum()), 1), 1)
    keep = np.ones(len(keys), np.bool_)
    for hub in cues[degrees > share]:
        own = np.flatnonzero(sources == hub)
        merit = edge_weights[own] + neighbour_of(keys[own]) / index.size
        keep[own] = merit >= np.partition(merit, -share)[-share]
    return keys[keep], edge_weights[keep]


def _collected(
    index: Index, reached: Ints, sent: Floats, last: Floats, seeds: Mapping[int, float], weights: Floats
) -> tuple[Ints, Floats]:
    """The best memories, and what they take from every neighbour, including the hubs that didn't fire."""
    memories = reached[index.types.take(reached) > LAST_THING_CODE]
    count = max(COLLECTORS, len(memories) // REACHED_PER_COLLECTOR)
    collectors = np.sort(_leaders(memories, sent.take(memories) + last.take(memories), count))
    keys, edge_weights = index.edges.rows(collectors)
    own, others = node_of(keys), neighbour_of(keys)
    taken = sent.take(others) * _shares(index, own, others, edge_weights * weights.take(way_of(keys) ^ 1))
    scores = np.bincount(collectors.searchsorted(own), taken, len(collectors)).astype(np.float64, copy=False)
    for seq in seeds.keys() & collectors.tolist():
        scores[collectors.searchsorted(seq)] += seeds[seq]
    return collectors, scores
