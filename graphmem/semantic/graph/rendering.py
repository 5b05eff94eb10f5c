"""Node and edge records as the `GraphNode` and `GraphEdge` that callers get."""

from typing import Any

from graphmem.core.edge_keys import Edge, generated_id, unpack
from graphmem.core.kinds import EdgeType
from graphmem.core.records import Node
from graphmem.core.times import SECOND
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.graph.schema import GraphEdge, GraphNode


def node_result(snapshot: Snapshot, node: Node) -> GraphNode:
    known = {name: value for name in node.shown if (value := getattr(node, name)) is not None and value != []}
    for name in node.shown_times:
        if (time := getattr(node, name)) is not None:
            known[name] = snapshot.when(time).isoformat()
    return GraphNode(
        node_id=node.id,
        node_type=node.kind,
        label=node.label,
        entity_id=known.pop("entity_id", None),
        properties=known | node.properties,
        created_at=snapshot.when(node.created_at),
        updated_at=snapshot.when(node.updated_at),
    )


def edge_results(snapshot: Snapshot, edges: list[Edge]) -> list[GraphEdge]:
    ends = [unpack(edge.key) for edge in edges]
    ids = {node.seq: node.id for node in snapshot.scan({seq for s, _, t, _ in ends for seq in (s, t)})}
    return [
        GraphEdge(
            edge_id=edge.id or generated_id(edge.key),
            edge_type=kind,
            source_id=ids[source],
            target_id=ids[target],
            weight=edge.weight,
            properties=_time_spent(kind, edge) | (edge.properties or {}),
            created_at=snapshot.when(edge.created_at),
            updated_at=snapshot.when(edge.updated_at),
        )
        for edge, (source, kind, target, _) in zip(edges, ends, strict=True)
        if source in ids and target in ids
    ]


def _time_spent(kind: EdgeType, edge: Edge) -> dict[str, Any]:
    learned = kind is EdgeType.TYPICAL_IN and (edge.micros or not edge.stated)
    return {"seconds": edge.micros / SECOND} if learned else {}
