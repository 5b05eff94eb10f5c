"""Public methods of the graph: nodes, edges, the entity registry and statistics."""

from typing import TYPE_CHECKING, Any, Literal, overload
from uuid import UUID

from graphmem.core.handle import Handle, fields_of
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.semantic.graph.schema import (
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
    """`mem.graph`: direct access to the nodes and edges of a space."""

    def add_node(self, node: GraphNode) -> GraphNode:
        """Add a location, entity, event or concept.

        Args:
            node: Without a `node_id` it is given one. If it has no guid property either, and one node of its
                type has its label, that node gets its properties instead. So does one that was only
                observed, without a guid: it keeps its `node_id`, and answers to yours too.

        Returns:
            The node as stored.

        Raises:
            InvalidInput: It is an episode, note, fact or experience, which have methods of their own.
            Conflict: Its id or guid belongs to another node.
        """
        return self._connection.call(ADD_NODE, **fields_of(node))

    def get_node(self, id: str) -> GraphNode | None:
        """Get one node of any type.

        Args:
            id: Its `node_id`.

        Returns:
            The node, or None if there is none with that id.
        """
        return self._connection.call(GET_NODE, id=id)

    def get_nodes_by_type(
        self, type: NodeType | str, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphNode]:
        """List the nodes of one type.

        Args:
            type: A `NodeType`, or its name, such as "entity".
            limit: The most to return; by default all.
            offset: How many to skip first.

        Returns:
            The nodes, in order of creation.
        """
        return self._connection.rows(LIST_NODES, node_type=type, limit=limit, offset=offset)

    def find(self, label: str) -> Rows[GraphNode]:
        """Find locations, entities, events and concepts by name.

        Args:
            label: A whole label, alias, guid or node id.

        Returns:
            Every node that has it; none if it is unknown.
        """
        return self._connection.rows(LIST_NODES, label=label)

    def update_node(self, id: str, /, **properties: Any) -> GraphNode:
        """Change a node's properties or label.

        Args:
            id: Its `node_id`.
            **properties: JSON data, merged into the node's. `label` renames the node.

        Returns:
            The node as changed.

        Raises:
            NotFound: No node has that id.
            InvalidInput: The label is blank or too long, or this would change the label or a built-in
                property of an episode, note, fact or experience.
            Conflict: `guid` belongs to another node of its type.
        """
        return self._connection.call(UPDATE_NODE, id=id, properties=properties)

    def add_edge(self, edge: GraphEdge) -> GraphEdge:
        """Add an edge between two node ids, beside any that they already have.

        Args:
            edge: Without an `edge_id` it is given one. With an id of your own, a resend is safe.

        Returns:
            The edge as stored.

        Raises:
            NotFound: Its source or target doesn't exist.
            Conflict: Its id belongs to another edge.
            InvalidInput: The two nodes already have the most edges of this type that are allowed.
        """
        return self._connection.call(ADD_EDGE, **fields_of(edge))

    def link(self, source: str, type: EdgeType | str, target: str, weight: float = 1.0) -> GraphEdge:
        """State an edge between two named nodes, as in `link("Shelf", "part_of", "Kitchen")`.

        If they already have an edge of this type, its weight is set and no second one is made.

        Args:
            source: The label, guid or id of the node that it starts from.
            type: An `EdgeType`, or its name.
            target: The label, guid or id of the node that it leads to.
            weight: From 0 to 1e15.

        Returns:
            The edge as stored.

        Raises:
            NotFound: No node has one of the names.
            Ambiguous: A label names several nodes.
        """
        return self._connection.call(LINK, source=source, edge_type=type, target=target, weight=weight)

    def get_edge(self, id: str) -> GraphEdge | None:
        """Get one edge.

        Args:
            id: Its `edge_id`.

        Returns:
            The edge, or None if there is none with that id.
        """
        return self._connection.call(GET_EDGE, id=id)

    def get_edges_from(
        self, id: str, type: EdgeType | str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphEdge]:
        """List the edges that start from a node.

        Args:
            id: Its `node_id`.
            type: Only edges of this type; by default all.
            limit: The most to return; by default all.
            offset: How many to skip first.

        Returns:
            The edges; none if the node is unknown.
        """
        return self._connection.rows(
            LIST_EDGES, source_id=id or "", edge_type=type, limit=limit, offset=offset
        )

    def get_edges_to(
        self, id: str, type: EdgeType | str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> Rows[GraphEdge]:
        """List the edges that lead to a node.

        Args:
            id: Its `node_id`.
            type: Only edges of this type; by default all.
            limit: The most to return; by default all.
            offset: How many to skip first.

        Returns:
            The edges; none if the node is unknown.
        """
        return self._connection.rows(
            LIST_EDGES, target_id=id or "", edge_type=type, limit=limit, offset=offset
        )

    def get_edges_between(self, source: str, target: str) -> Rows[GraphEdge]:
        """List the edges from one node to another, in that direction only.

        Args:
            source: The `node_id` that they start from.
            target: The `node_id` that they lead to.

        Returns:
            The edges, of every type; none if either node is unknown.
        """
        return self._connection.rows(LIST_EDGES, source_id=source or "", target_id=target or "")

    def update_edge_weight(self, id: str, weight: float) -> GraphEdge:
        """Set an edge's weight. A learned edge goes on counting from there.

        Args:
            id: Its `edge_id`.
            weight: From 0 to 1e15.

        Returns:
            The edge as changed.

        Raises:
            NotFound: No edge has that id.
        """
        return self._connection.call(UPDATE_EDGE, id=id, weight=weight)

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """Copy the whole graph, episodes and notes included, into NetworkX.

        Returns:
            A `MultiDiGraph` keyed by node and edge ids. Beside their properties, nodes have `node_type` and
            `label`, and edges have `edge_type` and `weight`.
        """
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
    """`mem.entities`: the registry of entities. Each has a permanent integer id, counted from 0.

    An integer argument is such an id. A string is a name, alias, guid or node id.
    """

    def create(self, name: str | None = None, *, guid: str | int | UUID | None = None) -> int:
        """Register an entity, unless it is already known.

        Args:
            name: Its name. With neither this nor `guid`, a new nameless entity is made.
            guid: Your own identifier, which tells apart entities that share a name. It is kept as text.

        Returns:
            The id of the new entity, or of the one that already has this guid or name.

        Raises:
            Ambiguous: Several entities have the name, and no guid was given.
        """
        return _number(self._connection.call(CREATE_ENTITY, name=name, guid=guid))

    def add_name(self, id: int | str, name: str) -> None:
        """Give an entity another name.

        Args:
            id: The entity's id, or a name that it has.
            name: The alias. It becomes the first name of an entity that had none.

        Raises:
            NotFound: The entity is unknown.
            Ambiguous: `id` is a name that several entities have.
        """
        self._connection.call(ADD_NAME, entity=id, name=name)

    @overload
    def resolve(self, name_or_id: str) -> int | None: ...

    @overload
    def resolve(self, name_or_id: int) -> str | None: ...

    def resolve(self, name_or_id: int | str) -> int | str | None:
        """Turn an entity's name into its id, or its id into its name.

        Args:
            name_or_id: A name, alias or guid, or an integer id.

        Returns:
            The id for a string, the first name for an integer, or None if the entity is unknown.

        Raises:
            Ambiguous: Several entities have the name.
        """
        entity = self.get(name_or_id)
        if entity is None:
            return None
        return entity.entity_id if isinstance(name_or_id, str) else entity.label

    def get(self, name_or_id: int | str) -> GraphNode | None:
        """Get an entity's node.

        Args:
            name_or_id: A name, alias or guid, or an integer id.

        Returns:
            The node, with its aliases among its properties, or None if the entity is unknown.

        Raises:
            Ambiguous: Several entities have the name.
        """
        return self._connection.call(RESOLVE, entity=name_or_id)

    def find(self, label: str) -> list[int]:
        """Find every entity that has a name.

        Args:
            label: A whole name, alias or guid.

        Returns:
            Their ids, oldest first; none if the name is unknown.
        """
        return [_number(entity) for entity in self._connection.call(FIND_ENTITIES, label=label)]

    def merge(self, keep: int | str, other: int | str) -> int:
        """Join two entities that are one. Their counts add up, and their equal facts join.

        Args:
            keep: The id or name of the entity that stays.
            other: The id or name of the entity whose names, sightings, edges and facts go to `keep`.

        Returns:
            The id of `keep`, to which both ids now lead.

        Raises:
            NotFound: One of them is unknown.
            Ambiguous: A name belongs to several entities.
        """
        return _number(self._connection.call(MERGE, keep=keep, other=other))


def _number(entity: GraphNode) -> int:
    assert entity.entity_id is not None
    return entity.entity_id


class GraphMethods(Handle):
    """The methods of `Memory` that count what a space holds."""

    def stats(self) -> Stats:
        """Count what the space holds.

        Returns:
            The numbers of `nodes` and `edges` by type, the `open_streams`, and the space's name, format, time
            zone and embedder.
        """
        return self._connection.call(STATS)

    def growth(
        self,
        every: Literal["hour", "day", "week", "month"] = "day",
        *,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
    ) -> Rows[Growth]:
        """Count nodes and edges over time, by the times of the observations that made them.

        Args:
            every: The length of an interval, in the space's time zone. Weeks start on Monday.
            since: Start at the interval that holds this time. The totals still include what came before.
            until: Count only what was made before this time; by default everything.

        Returns:
            Running totals by type for each interval in which the graph grew, oldest first.
        """
        return self._connection.rows(GROWTH, every=every, since=since, until=until)
