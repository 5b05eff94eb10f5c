"""Entity registry: creating, naming and resolving the entities that observations and facts share."""

from graphmem.core.errors import NotFound
from graphmem.core.records import Entity
from graphmem.engine.index.name_index import by_number
from graphmem.engine.transactions import identity
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.graph.rendering import node_result
from graphmem.semantic.graph.schema import (
    ByLabel,
    GraphNode,
    NewEntity,
    NewName,
    OfEntity,
)


def create_entity(space: Space, request: NewEntity) -> GraphNode:
    with space.writing() as draft:
        if request.name is None and request.guid is None:
            entity = identity.create(draft, Entity, "", draft.now)
            entity.label = entity.id
            draft.renamed(entity)
        else:
            known = draft.named(request.name, Entity) if request.name and not request.guid else []
            entity = (
                known[0]
                if len(known) == 1
                else identity.obtain(draft, Entity, request.name, draft.now, request.guid)
            )
        entity = draft.edit(entity)
        entity.stated = True
        return node_result(draft, entity)


def add_name(space: Space, request: NewName) -> GraphNode:
    with space.writing() as draft:
        entity = identity.add_name(draft, entity_of(draft, request.entity), request.name, draft.now)
        entity = draft.edit(entity)
        entity.stated = True
        return node_result(draft, entity)


def resolve(space: Space, request: OfEntity) -> GraphNode | None:
    with space.reading() as snapshot:
        try:
            return node_result(snapshot, entity_of(snapshot, request.entity))
        except NotFound:
            return None


def find_entities(space: Space, request: ByLabel) -> list[GraphNode]:
    with space.reading() as snapshot:
        return [node_result(snapshot, entity) for entity in snapshot.named(request.label, Entity)]


def entity_of(snapshot: Snapshot, reference: int | str) -> Entity:
    """The one entity that has this id or name."""
    if isinstance(reference, str):
        return snapshot.one(reference, Entity)
    for entity in snapshot.lookup(by_number(reference), Entity):
        return entity
    raise NotFound(f"space {snapshot.name!r} has no entity with id {reference}")
