"""A part of the graph that is small enough to draw."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from graphmem.model.base import Model, Request
from graphmem.model.kinds import EdgeType, NodeType
from graphmem.model.operation import Operation
from graphmem.model.values import Id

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
