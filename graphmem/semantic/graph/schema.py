"""Request and result types of nodes, edges, entities and statistics, and their operations."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.models import Model, Request
from graphmem.core.operation import ById, Nothing, Operation, Period
from graphmem.core.times import Time
from graphmem.core.values import Count, Guid, Id, Label, Properties, plain

Weight = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]


class GraphNode(Model):
    """A node. `properties` holds your own, and what graphmem knows, such as `visit_count`."""

    _brief = ("node_id", "node_type", "label")

    node_id: Id | None = None
    node_type: NodeType
    label: str
    properties: Properties = Field(default_factory=dict)
    created_at: Time | None = None
    updated_at: Time | None = None
    entity_id: int | None = Field(default=None, description="An entity's number, which graphmem gives it")
    space: str | None = Field(default=None, description="Where a recall from several spaces found it")

    @property
    def id(self) -> str | None:
        """The same as `node_id`."""
        return self.node_id


class GraphEdge(Model):
    """A directed, weighted edge between two node ids."""

    _brief = ("edge_id", "edge_type", "source_id", "target_id", "weight")

    edge_id: Id | None = None
    edge_type: EdgeType
    source_id: Id
    target_id: Id
    weight: Weight = 1.0
    properties: Properties = Field(default_factory=dict)
    created_at: Time | None = None
    updated_at: Time | None = None

    @property
    def id(self) -> str | None:
        """The same as `edge_id`."""
        return self.edge_id


class NewNode(GraphNode):
    model_config = ConfigDict(extra="forbid")

    label: Label


class NewEdge(GraphEdge):
    model_config = ConfigDict(extra="forbid")


class ListNodes(Request):
    node_type: NodeType | None = None
    label: Label | None = Field(default=None, description="A label, alias or guid")
    limit: Count | None = None
    offset: Count = 0


class UpdateNode(ById):
    properties: Properties = Field(description="Merged into the node's; `label` renames it")


class ListEdges(Request):
    source_id: Id | None = None
    target_id: Id | None = None
    edge_type: EdgeType | None = None
    limit: Count | None = None
    offset: Count = 0


class UpdateEdge(ById):
    weight: Weight


class NewLink(Request):
    source: Label = Field(description="A node's id, guid or label")
    edge_type: EdgeType
    target: Label
    weight: Weight = 1.0


class GrowthRequest(Period):
    every: Literal["hour", "day", "week", "month"] = "day"


class Growth(Model):
    """How many nodes and edges of each type existed by the end of the period that starts at `time`."""

    time: datetime
    nodes: dict[str, int]
    edges: dict[str, int]


class Info(Model):
    space: str
    format: int
    timezone: str | None
    embedder: str | None


class Revision(Model):
    """Two tokens, to be compared with earlier ones and with nothing else."""

    written: str = Field(description="Changes with every write")
    rewritten: str = Field(description="Changes when history does, as by forgetting, merging or erasing")


class Stats(Info):
    """What a space holds. `nodes` and `edges` are counts by type."""

    nodes: dict[str, int]
    edges: dict[str, int]
    open_streams: list[str] = Field(description="The streams that have an open frame")
    latest_streams: list[str] = Field(description="Up to 500 of those, the latest to observe first")


ADD_NODE: Operation[NewNode, GraphNode] = Operation(
    "add_node", "POST", "nodes", NewNode, GraphNode, "write", "Add a node"
)
LIST_NODES: Operation[ListNodes, list[GraphNode]] = Operation(
    "list_nodes", "GET", "nodes", ListNodes, list[GraphNode], "read", "Nodes in order of creation"
)
GET_NODE: Operation[ById, GraphNode | None] = Operation(
    "get_node", "GET", "nodes/{id}", ById, GraphNode | None, "read", "One node"
)
UPDATE_NODE: Operation[UpdateNode, GraphNode] = Operation(
    "update_node", "PATCH", "nodes/{id}", UpdateNode, GraphNode, "write", "Change a node's properties"
)
ADD_EDGE: Operation[NewEdge, GraphEdge] = Operation(
    "add_edge", "POST", "edges", NewEdge, GraphEdge, "write", "Add an edge between two node ids"
)
LINK: Operation[NewLink, GraphEdge] = Operation(
    "link", "POST", "edges/link", NewLink, GraphEdge, "write", "State an edge between two named things, once"
)
LIST_EDGES: Operation[ListEdges, list[GraphEdge]] = Operation(
    "list_edges", "GET", "edges", ListEdges, list[GraphEdge], "read", "Edges from, to or between nodes"
)
GET_EDGE: Operation[ById, GraphEdge | None] = Operation(
    "get_edge", "GET", "edges/{id}", ById, GraphEdge | None, "read", "One edge"
)
UPDATE_EDGE: Operation[UpdateEdge, GraphEdge] = Operation(
    "update_edge", "PATCH", "edges/{id}", UpdateEdge, GraphEdge, "write", "Change an edge's weight"
)
GROWTH: Operation[GrowthRequest, list[Growth]] = Operation(
    "growth", "GET", "growth", GrowthRequest, list[Growth], "read", "Nodes and edges by type over time"
)
STATS: Operation[Nothing, Stats] = Operation(
    "stats", "GET", "stats", Nothing, Stats, "read", "What the space holds"
)
INFO: Operation[Nothing, Info] = Operation(
    "info", "GET", "info", Nothing, Info, "read", "The space's format, time zone and embedder"
)
REVISION: Operation[Nothing, Revision] = Operation(
    "revision", "GET", "revision", Nothing, Revision, "read", "Whether a copy of an answer may be out of date"
)

MAX_PATHS, MAX_PATH_LENGTH, MAX_NEIGHBOURS = 50, 16, 100


class Around(Request):
    paths: list[Annotated[list[Id], Field(max_length=MAX_PATH_LENGTH)]] = Field(
        default_factory=list,
        max_length=MAX_PATHS,
        description="Lists of node ids, such as a recall's paths. With none, the main places and entities",
    )
    neighbours: int = Field(default=30, ge=0, le=MAX_NEIGHBOURS, description="The most nodes to add")


class DrawnNode(Model):
    node_id: str
    node_type: NodeType
    label: str
    time: datetime = Field(description="When it started, or was first seen")
    degree: int = Field(description="Its number of edges in the whole graph")


class DrawnEdge(Model):
    edge_type: EdgeType
    source_id: str
    target_id: str
    weight: float


class Neighbourhood(Model):
    nodes: list[DrawnNode]
    edges: list[DrawnEdge] = Field(description="Those between `nodes`")
    cypher: str = Field(description="Draws `paths` in Neo4j Browser")


NEIGHBOURHOOD: Operation[Around, Neighbourhood] = Operation(
    "neighbourhood",
    "POST",
    "nodes/neighbourhood",
    Around,
    Neighbourhood,
    "read",
    "Some nodes, their closest neighbours and the edges between them",
)

EntityRef = Annotated[Annotated[Count, Field(strict=True)] | Label, BeforeValidator(plain)]


class NewEntity(Request):
    name: Label | None = None
    guid: Guid | None = Field(default=None, description="Tells apart entities that share a name")


class OfEntity(Request):
    entity: EntityRef = Field(description="An id, or a name")


class NewName(OfEntity):
    name: Label


class ByLabel(Request):
    label: Label


class Merge(Request):
    keep: EntityRef
    other: EntityRef


CREATE_ENTITY: Operation[NewEntity, GraphNode] = Operation(
    "create_entity",
    "POST",
    "entities",
    NewEntity,
    GraphNode,
    "write",
    "Register an entity, unless it is known",
)
ADD_NAME: Operation[NewName, GraphNode] = Operation(
    "add_name", "POST", "entities/names", NewName, GraphNode, "write", "Learn another name of an entity"
)
RESOLVE: Operation[OfEntity, GraphNode | None] = Operation(
    "resolve_entity",
    "POST",
    "entities/resolve",
    OfEntity,
    GraphNode | None,
    "read",
    "The entity of an id or name",
)
FIND_ENTITIES: Operation[ByLabel, list[GraphNode]] = Operation(
    "find_entities", "GET", "entities", ByLabel, list[GraphNode], "read", "Those with a label or alias"
)
MERGE: Operation[Merge, GraphNode] = Operation(
    "merge_entities", "POST", "entities/merge", Merge, GraphNode, "write", "Join two entities that are one"
)
