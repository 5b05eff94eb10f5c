"""Neighbourhood: a subgraph small enough to draw, however large the graph."""

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import neighbour_of, node_of, unpack, way_of
from graphmem.core.kinds import LAST_THING_CODE, NODE_CODES, NodeType
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.access import Space
from graphmem.semantic.graph.cypher import subgraph_cypher
from graphmem.semantic.graph.schema import Around, DrawnEdge, DrawnNode, Neighbourhood

# Of the neighbours, this share is kept for episodes, notes, facts and experiences.
MEMORY_SHARE = 0.25
# Most events are changes that graphmem noticed, which repeat what their entity and place already show.
EVENT_DISCOUNT = 0.2


def neighbourhood(space: Space, request: Around) -> Neighbourhood:
    with space.reading() as snapshot:
        index = snapshot.index
        asked = snapshot.by_ids(dict.fromkeys(id_ for path in request.paths for id_ in path))
        anchors = np.array(sorted(node.seq for node in asked.values()), np.int64)
        added = (
            _closest(index, anchors, request.neighbours)
            if request.paths
            else _main(index, request.neighbours)
        )
        nodes = {node.seq: node for node in [*asked.values(), *snapshot.nodes(added.tolist())]}
        return Neighbourhood(
            nodes=[
                DrawnNode(
                    node_id=node.id,
                    node_type=node.kind,
                    label=node.label,
                    time=snapshot.when(node.span()[0]),
                    degree=index.edges.degree.item(seq),
                )
                for seq, node in nodes.items()
            ],
            edges=_edges_between(index, {seq: node.id for seq, node in nodes.items()}),
            cypher=subgraph_cypher(snapshot.name, request.paths),
        )


def _main(index: Index, count: int) -> Ints:
    """The best connected places and entities, and then whatever else there is room for."""
    seqs = np.flatnonzero(index.types)
    rank = np.full(len(NODE_CODES) + 1, 2)
    rank[[NODE_CODES[NodeType.LOCATION], NODE_CODES[NodeType.ENTITY], NODE_CODES[NodeType.CONCEPT]]] = 0
    rank[NODE_CODES[NodeType.EVENT]] = 1
    return seqs[np.lexsort((-index.edges.strength[seqs], rank[index.types[seqs]]))[:count]]


def _closest(index: Index, anchors: Ints, count: int) -> Ints:
    """Those that hold the largest share of the anchors' edge weight; of equals, the newest."""
    keys, weights = index.edges.rows(anchors)
    shares = weights / np.maximum(index.edges.strength[node_of(keys)], 1)
    scores = np.bincount(neighbour_of(keys), shares, index.size).astype(np.float64)
    scores[anchors] = 0
    scores[index.types == NODE_CODES[NodeType.EVENT]] *= EVENT_DISCOUNT
    seqs = np.flatnonzero(scores)
    seqs = seqs[np.lexsort((-seqs, -scores[seqs]))]
    is_thing = index.types[seqs] <= LAST_THING_CODE
    memories = seqs[~is_thing][: max(int(count * MEMORY_SHARE), count - int(is_thing.sum()))]
    return np.concatenate([seqs[is_thing][: count - len(memories)], memories])


def _edges_between(index: Index, ids: dict[int, str]) -> list[DrawnEdge]:
    seqs = np.array(sorted(ids), np.int64)
    keys, weights = index.edges.rows(seqs)
    inside = (way_of(keys) & 1 == 0) & np.isin(neighbour_of(keys), seqs)
    edges = []
    for key, weight in sorted(zip(keys[inside].tolist(), weights[inside].tolist(), strict=True)):
        source, kind, target, _ = unpack(key)
        edges.append(DrawnEdge(edge_type=kind, source_id=ids[source], target_id=ids[target], weight=weight))
    return edges
