"""Reading a space's topology from Neo4j, a page of nodes at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.edge_keys import NEIGHBOUR_SHIFT, NODE_SHIFT, edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.times import SECOND
from graphmem.engine.store.neo4j import queries
from graphmem.engine.store.protocol import Outline

TYPE_BITS = {kind.name: edge_key(0, kind, 0) for kind in EdgeType}
_NODES_A_QUERY = 5_000


def read_outline(ask: Callable[..., list[Any]], pages: list[dict[str, int]]) -> Outline:
    ids, nodes = _nodes(ask, pages)
    order = ids.argsort()
    ids, targets = ids[order], nodes[order, 0] << NEIGHBOUR_SHIFT

    def whole_keys(keys: list[int], target_ids: list[int]) -> tuple[Ints, Mask]:
        """And which edges those are: one that was made by hand may lead out of the space."""
        wanted = np.array(target_ids, np.int64)
        at = ids.searchsorted(wanted).clip(max=len(ids) - 1)
        inside = ids[at] == wanted
        return (np.array(keys, np.int64) | targets[at])[inside], inside

    all_keys, all_weights, micros = [np.empty(0, np.int64)], [np.empty(0)], dict[int, int]()
    for page in pages:
        keys, ends, weights, stays = ask(queries.OUTLINE_EDGES, **page, types=TYPE_BITS, node=1 << NODE_SHIFT)
        keys, inside = whole_keys(keys, ends)
        all_keys.append(keys)
        all_weights.append(np.array(weights, np.float64)[inside])
        keys, inside = whole_keys([stay[0] for stay in stays], [stay[1] for stay in stays])
        spent = (round(stay[2] * SECOND) for stay, kept in zip(stays, inside, strict=True) if kept)
        micros.update(zip(keys.tolist(), spent, strict=True))
    return Outline(nodes, np.concatenate(all_keys), np.concatenate(all_weights), micros)


def outline_of(ask: Callable[..., list[Any]], seqs: Sequence[int], sources: Sequence[int]) -> Outline:
    """Of some nodes, and of the edges that go out from them and from `sources`."""
    wanted = [*seqs, *sources]
    shifts = {"node": 1 << NODE_SHIFT, "neighbour": 1 << NEIGHBOUR_SHIFT}
    rows, keys, weights, micros = list[int](), list[int](), list[float](), dict[int, int]()
    for first in range(0, len(wanted), _NODES_A_QUERY):
        some = wanted[first : first + _NODES_A_QUERY]
        for row, its_keys, its_weights, stays in ask(
            queries.OUTLINE_OF, seqs=some, types=TYPE_BITS, **shifts
        )[0]:
            rows += row or ()
            keys += its_keys
            weights += its_weights
            micros.update({key: round(seconds * SECOND) for key, seconds in stays})
    nodes = np.array(rows, np.int64).reshape(-1, 5)
    nodes = nodes[np.isin(nodes[:, 0], seqs)]
    return Outline(nodes, np.array(keys, np.int64), np.array(weights, np.float64), micros)


def _nodes(ask: Callable[..., list[Any]], pages: list[dict[str, int]]) -> tuple[Ints, Ints]:
    """Neo4j's own number for each node, and its row of the outline."""
    values = [np.array(ask(queries.OUTLINE_NODES, **page)[0], np.int64) for page in pages]
    rows = np.concatenate([np.empty(0, np.int64), *values]).reshape(-1, 6)
    return rows[:, 0], rows[:, 1:]
