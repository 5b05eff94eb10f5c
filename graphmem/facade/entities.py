"""`mem.entities`: the registry."""

from typing import overload
from uuid import UUID

from graphmem.facade.handle import Handle
from graphmem.model.graph import GraphNode
from graphmem.model.registry import ADD_NAME, CREATE_ENTITY, FIND_ENTITIES, MERGE, RESOLVE


class Entities(Handle):
    """The entities that observations and facts make. Each has a permanent id, counted from 0."""

    def create(self, name: str | None = None, *, guid: str | int | UUID | None = None) -> int:
        """The id of a new entity, or of the one that already has this guid or name."""
        return _number(self._call(CREATE_ENTITY, name=name, guid=guid))

    def add_name(self, id: int | str, name: str) -> None:
        """Learn an alias. It becomes the first name of an entity that had none."""
        self._call(ADD_NAME, entity=id, name=name)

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
        return self._call(RESOLVE, entity=name_or_id)

    def find(self, label: str) -> list[int]:
        """The id of every entity that has this name or alias, oldest first."""
        return [_number(entity) for entity in self._call(FIND_ENTITIES, label=label)]

    def merge(self, keep: int | str, other: int | str) -> int:
        """Join two entities that are one. Returns the id of `keep`, to which both ids now lead."""
        return _number(self._call(MERGE, keep=keep, other=other))


def _number(entity: GraphNode) -> int:
    assert entity.entity_id is not None
    return entity.entity_id
