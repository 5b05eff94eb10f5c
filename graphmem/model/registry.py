"""The registry: entities by their small integer ids and their names."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from graphmem.model.base import Request
from graphmem.model.graph import GraphNode
from graphmem.model.operation import Operation
from graphmem.model.values import Count, Guid, Label, plain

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
