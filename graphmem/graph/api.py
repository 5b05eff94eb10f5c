"""`mem.graph`."""

from typing import TYPE_CHECKING, Any, Literal, overload
from uuid import UUID

from graphmem.core.handle import Handle, fields_of
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.graph.schema import (
    ADD_EDGE,
    ADD_NAME,
    ADD_NODE,
    CREATE_ENTITY,
    FIND_ENTITIES,
    GET_EDGE,
    GET_NODE,
    GROWTH,
    LINK,
    LIST_EDGES,
    LIST_NODES,
    MERGE,
    RESOLVE,
    STATS,
    UPDATE_EDGE,
    UPDATE_NODE,
    GraphEdge,
    GraphNode,
    Growth,
    Stats,
)

if TYPE_CHECKING:
    import networkx

_PAGE = 50_000


class Graph(Handle):
    def add_node(self, node: GraphNode) -> GraphNode:
        """Add a location, entity, event or concept. Without a `node_id` it is given one."""
        return self._connection.call(ADD_NODE, **fields_of(node))

    def get_node(self, id: str) -> GraphNode | None:
        return self._connection.call(GET_NODE, id=id)

    def get_nodes_by_type(
        self, type: NodeType | str, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphNode]:
        """In order of creation."""
        return self._connection.rows(LIST_NODES, node_type=type, limit=limit, offset=offset)

    def find(self, label: str) -> Rows[GraphNode]:
        """The locations, entities, events and concepts that have this label, alias or guid."""
        return self._connection.rows(LIST_NODES, label=label)

    def update_node(self, id: str, /, **properties: Any) -> GraphNode:
        """Merge `properties` into the node's. `label` renames it."""
        return self._connection.call(UPDATE_NODE, id=id, properties=properties)

    def add_edge(self, edge: GraphEdge) -> GraphEdge:
        """Both of its nodes must exist. Without an `edge_id` it is given one."""
        return self._connection.call(ADD_EDGE, **fields_of(edge))

    def link(self, source: str, type: EdgeType | str, target: str, weight: float = 1.0) -> GraphEdge:
        """State an edge by labels, guids or ids, once: `link("Shelf", "part_of", "Kitchen")`."""
        return self._connection.call(LINK, source=source, edge_type=type, target=target, weight=weight)

    def get_edge(self, id: str) -> GraphEdge | None:
        return self._connection.call(GET_EDGE, id=id)

    def get_edges_from(
        self, id: str, type: EdgeType | str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphEdge]:
        return self._connection.rows(
            LIST_EDGES, source_id=id or "", edge_type=type, limit=limit, offset=offset
        )

    def get_edges_to(
        self, id: str, type: EdgeType | str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphEdge]:
        return self._connection.rows(
            LIST_EDGES, target_id=id or "", edge_type=type, limit=limit, offset=offset
        )

    def get_edges_between(self, source: str, target: str) -> Rows[GraphEdge]:
        """The edges from `source` to `target`."""
        return self._connection.rows(LIST_EDGES, source_id=source or "", target_id=target or "")

    def update_edge_weight(self, id: str, weight: float) -> GraphEdge:
        return self._connection.call(UPDATE_EDGE, id=id, weight=weight)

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
        while page := self._connection.call(operation, limit=_PAGE, offset=len(found)):
            found += page
        return found


class Entities(Handle):
    """The entities that observations and facts make. Each has a permanent id, counted from 0."""

    def create(self, name: str | None = None, *, guid: str | int | UUID | None = None) -> int:
        """The id of a new entity, or of the one that already has this guid or name."""
        return _number(self._connection.call(CREATE_ENTITY, name=name, guid=guid))

    def add_name(self, id: int | str, name: str) -> None:
        """Learn an alias. It becomes the first name of an entity that had none."""
        self._connection.call(ADD_NAME, entity=id, name=name)

    @overload
    def resolve(self, name_or_id: str) -> int | None: ...

    @overload
    def resolve(self, name_or_id: int) -> str | None: ...

    def resolve(self, name_or_id: int | str) -> int | str | None:
        """A name's id, or an id's first name, or None. A name that several have is `Ambiguous`."""
        entity = self.get(name_or_id)
        if entity is None:
            return None
        return entity.entity_id if isinstance(name_or_id, str) else entity.label

    def get(self, name_or_id: int | str) -> GraphNode | None:
        """The entity's node, with its aliases among its properties."""
        return self._connection.call(RESOLVE, entity=name_or_id)

    def find(self, label: str) -> list[int]:
        """The id of every entity that has this name or alias, oldest first."""
        return [_number(entity) for entity in self._connection.call(FIND_ENTITIES, label=label)]

    def merge(self, keep: int | str, other: int | str) -> int:
        """Join two entities that are one. Returns the id of `keep`, to which both ids now lead."""
        return _number(self._connection.call(MERGE, keep=keep, other=other))


def _number(entity: GraphNode) -> int:
    assert entity.entity_id is not None
    return entity.entity_id


class GraphMethods(Handle):
    def stats(self) -> Stats:
        return self._connection.call(STATS)

    def growth(
        self,
        every: Literal["hour", "day", "week", "month"] = "day",
        *,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
    ) -> Rows[Growth]:
        """Running totals of nodes and edges by type, for each local period in which the graph grew."""
        return self._connection.rows(GROWTH, every=every, since=since, until=until)
