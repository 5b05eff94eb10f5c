"""Nodes and edges as callers see them, and the operations on the graph."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from graphmem.model.base import Model, Request
from graphmem.model.episodes import Period
from graphmem.model.kinds import EdgeType, NodeType
from graphmem.model.operation import ById, Nothing, Operation
from graphmem.model.times import Time
from graphmem.model.values import Count, Id, Label, Properties

Weight = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]


class GraphNode(Model):
    """`properties` holds your own, and what graphmem knows: `visit_count`, `typical_state` and so on."""

    _brief = ("node_id", "node_type", "label")

    node_id: Id | None = None
    node_type: NodeType
    label: str
    properties: Properties = Field(default_factory=dict)
    created_at: Time | None = None
    updated_at: Time | None = None
    entity_id: int | None = Field(default=None, description="An entity's number, which graphmem gives it")

    @property
    def id(self) -> str | None:
        return self.node_id


class GraphEdge(Model):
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


class Link(Request):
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


class Stats(Info):
    nodes: dict[str, int]
    edges: dict[str, int]
    open_streams: list[str] = Field(description="The streams that have an open frame")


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
LINK: Operation[Link, GraphEdge] = Operation(
    "link", "POST", "edges/link", Link, GraphEdge, "write", "State an edge between two named things, once"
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
