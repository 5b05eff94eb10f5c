"""The registry gives the entities that observations and facts make their numbers and names."""

from graphmem.model.errors import NotFound
from graphmem.model.graph import GraphNode
from graphmem.model.records import Entity
from graphmem.model.registry import (
    ADD_NAME,
    CREATE_ENTITY,
    FIND_ENTITIES,
    RESOLVE,
    ByLabel,
    NewEntity,
    NewName,
    OfEntity,
)
from graphmem.recall.directory import by_number
from graphmem.space import things
from graphmem.space.access import Space, handles
from graphmem.space.results import node_result
from graphmem.space.snapshot import Snapshot


@handles(CREATE_ENTITY)
def create_entity(space: Space, request: NewEntity) -> GraphNode:
    with space.writing() as draft:
        if request.name is None and request.guid is None:
            entity = things.create(draft, Entity, "", draft.now)
            entity.label = entity.id
            draft.renamed(entity)
        else:
            known = draft.named(request.name, Entity) if request.name and not request.guid else []
            entity = (
                known[0]
                if len(known) == 1
                else things.obtain(draft, Entity, request.name, draft.now, request.guid)
            )
        entity = draft.edit(entity)
        entity.stated = True
        return node_result(draft, entity)


@handles(ADD_NAME)
def add_name(space: Space, request: NewName) -> GraphNode:
    with space.writing() as draft:
        entity = things.add_name(draft, entity_of(draft, request.entity), request.name, draft.now)
        entity = draft.edit(entity)
        entity.stated = True
        return node_result(draft, entity)


@handles(RESOLVE)
def resolve(space: Space, request: OfEntity) -> GraphNode | None:
    with space.reading() as now:
        try:
            return node_result(now, entity_of(now, request.entity))
        except NotFound:
            return None


@handles(FIND_ENTITIES)
def find_entities(space: Space, request: ByLabel) -> list[GraphNode]:
    with space.reading() as now:
        return [node_result(now, entity) for entity in now.named(request.label, Entity)]


def entity_of(space: Snapshot, reference: int | str) -> Entity:
    """The one entity that has this id or name."""
    if isinstance(reference, str):
        return space.one(reference, Entity)
    for entity in space.lookup(by_number(reference), Entity):
        return entity
    raise NotFound(f"space {space.name!r} has no entity with id {reference}")
