"""`mem.graph`."""

from typing import TYPE_CHECKING, Any

from graphmem.facade.handle import Handle, fields_of
from graphmem.model.base import Rows
from graphmem.model.graph import (
    ADD_EDGE,
    ADD_NODE,
    GET_EDGE,
    GET_NODE,
    LINK,
    LIST_EDGES,
    LIST_NODES,
    UPDATE_EDGE,
    UPDATE_NODE,
    GraphEdge,
    GraphNode,
)
from graphmem.model.kinds import EdgeType, NodeType

if TYPE_CHECKING:
    import networkx

_PAGE = 50_000


class Graph(Handle):
    def add_node(self, node: GraphNode) -> GraphNode:
        """Add a location, entity, event or concept. Without a `node_id` it is given one."""
        return self._call(ADD_NODE, **fields_of(node))

    def get_node(self, id: str) -> GraphNode | None:
        return self._call(GET_NODE, id=id)

    def get_nodes_by_type(
        self, type: NodeType | str, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphNode]:
        """In order of creation."""
        return self._rows(LIST_NODES, node_type=type, limit=limit, offset=offset)

    def find(self, label: str) -> Rows[GraphNode]:
        """The locations, entities, events and concepts that have this label, alias or guid."""
        return self._rows(LIST_NODES, label=label)

    def update_node(self, id: str, /, **properties: Any) -> GraphNode:
        """Merge `properties` into the node's. `label` renames it."""
        return self._call(UPDATE_NODE, id=id, properties=properties)

    def add_edge(self, edge: GraphEdge) -> GraphEdge:
        """Both of its nodes must exist. Without an `edge_id` it is given one."""
        return self._call(ADD_EDGE, **fields_of(edge))

    def link(self, source: str, type: EdgeType | str, target: str, weight: float = 1.0) -> GraphEdge:
        """State an edge by labels, guids or ids, once: `link("Shelf", "part_of", "Kitchen")`."""
        return self._call(LINK, source=source, edge_type=type, target=target, weight=weight)

    def get_edge(self, id: str) -> GraphEdge | None:
        return self._call(GET_EDGE, id=id)

    def get_edges_from(
        self, id: str, type: EdgeType | str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphEdge]:
        return self._rows(LIST_EDGES, source_id=id or "", edge_type=type, limit=limit, offset=offset)

    def get_edges_to(
        self, id: str, type: EdgeType | str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphEdge]:
        return self._rows(LIST_EDGES, target_id=id or "", edge_type=type, limit=limit, offset=offset)

    def get_edges_between(self, source: str, target: str) -> Rows[GraphEdge]:
        """The edges from `source` to `target`."""
        return self._rows(LIST_EDGES, source_id=source or "", target_id=target or "")

    def update_edge_weight(self, id: str, weight: float) -> GraphEdge:
        return self._call(UPDATE_EDGE, id=id, weight=weight)

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """A copy of the whole graph, episodes and notes included. Nodes and edges are keyed by id."""
        import networkx

        graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
        for node in self._all(LIST_NODES):
            graph.add_node(node.node_id)
            graph.nodes[node.node_id].update(
                node.properties, node_type=node.node_type.value, label=node.label
            )
        for edge in self._all(LIST_EDGES):
            key = graph.add_edge(edge.source_id, edge.target_id, edge.edge_id)
            attributes = graph[edge.source_id][edge.target_id][key]
            attributes.update(edge.properties, edge_type=edge.edge_type.value, weight=edge.weight)
        return graph

    def _all(self, operation: Any) -> list[Any]:
        found: list[Any] = []
        while page := self._call(operation, limit=_PAGE, offset=len(found)):
            found += page
        return found
