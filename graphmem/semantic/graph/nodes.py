"""Adding, reading and changing nodes."""

from typing import Any

import msgspec

from graphmem.core.errors import Conflict, InvalidInput
from graphmem.core.kinds import NodeType
from graphmem.core.operation import ById
from graphmem.core.records import RECORD_TYPES, Entity, Node, Thing
from graphmem.core.values import MAX_ID, MAX_LABEL
from graphmem.engine.index.name_index import by_guid
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import categorise, create, set_aliases
from graphmem.semantic.graph.rendering import node_result
from graphmem.semantic.graph.schema import (
    GraphNode,
    ListNodes,
    NewNode,
    UpdateNode,
)

_MADE_BY = {
    NodeType.EPISODE: "mem.episodes.store",
    NodeType.NOTE: "mem.remember",
    NodeType.FACT: "mem.facts.add",
    NodeType.EXPERIENCE: "mem.experiences.save_experiences",
}
# The properties that are a thing's own fields, if their values fit.
_FIELDS: dict[str, Any] = {
    "guid": str,
    "aliases": list[str],
    "category": str,
    "typical_state": str,
    "event_type": str,
    "visit_count": int,
    "pattern_count": int,
}


def add_node(space: Space, request: NewNode) -> GraphNode:
    with space.writing() as draft:
        return node_result(draft, add_thing(draft, request))


def add_thing(draft: Draft, node: GraphNode) -> Thing:
    kind = RECORD_TYPES[node.node_type]
    if not issubclass(kind, Thing):
        raise InvalidInput(f"a node of type {node.node_type} is made by {_MADE_BY[node.node_type]}")
    known = draft.by_ids([node.node_id]).get(node.node_id) if node.node_id else None
    if known is not None:
        held = node_result(draft, known).properties
        same = all(held.get(name) == value for name, value in node.properties.items() if value)
        if isinstance(known, kind) and _is_called(draft, known, node) and same:
            return known
        raise Conflict(f"id {node.node_id!r} is taken; change that node with update_node, or use another id")
    time = draft.now if node.created_at is None else draft.micros(node.created_at)
    if namesake := _meant(draft, node, kind):
        thing = draft.edit(namesake, time)
        thing.stated = True
        if node.node_id:
            draft.add_id(thing, node.node_id)
    else:
        thing = create(draft, kind, node.label, time, id=node.node_id, stated=True)
        thing.updated_at = time if node.updated_at is None else draft.micros(node.updated_at)
    _set(draft, thing, node.properties, time)
    return thing


def _meant(draft: Draft, node: GraphNode, kind: type[Thing]) -> Thing | None:
    """The known thing that `node` describes. An id or guid means one that is known by its label alone."""
    found = draft.labelled(node.label, kind)
    if node.node_id or node.properties.get("guid"):
        found = [thing for thing in found if not thing.stated and thing.guid is None]
    return found[0] if len(found) == 1 else None


def _is_called(draft: Draft, thing: Thing, node: GraphNode) -> bool:
    """A thing that was given its id later has kept the spelling under which it was first seen."""
    if node.node_id == thing.id:
        return node.label == thing.label
    return any(other.seq == thing.seq for other in draft.labelled(node.label, Thing))


def get_node(space: Space, request: ById) -> GraphNode | None:
    with space.reading() as snapshot:
        node = snapshot.by_id(request.id, Node)
        return None if node is None else node_result(snapshot, node)


def list_nodes(space: Space, request: ListNodes) -> list[GraphNode]:
    with space.reading() as snapshot:
        kinds = [request.node_type] if request.node_type else list(NodeType)
        if request.label is None:
            seqs = snapshot.index.of_type(*kinds).tolist()
        else:
            seqs = [thing.seq for thing in snapshot.named(request.label, Thing) if thing.kind in kinds]
        return [
            node_result(snapshot, node) for node in snapshot.scan(seqs[request.offset :][: request.limit])
        ]


def update_node(space: Space, request: UpdateNode) -> GraphNode:
    with space.writing() as draft:
        node = draft.edit(draft.require(request.id, Node), draft.now)
        properties = dict(request.properties)
        if not isinstance(node, Thing):
            if fixed := properties.keys() & {"label", *node.shown, *node.shown_times}:
                raise InvalidInput(
                    f"update_node can't change the {', '.join(sorted(fixed))} of a {node.kind}"
                )
            node.properties.update(properties)
            return node_result(draft, node)
        if "label" in properties:
            label = properties.pop("label")
            if not _is_name(label, MAX_LABEL):
                raise InvalidInput(f"label must be text of 1 to {MAX_LABEL} characters")
            node.label = label
            node.given_during.pop("label", None)
        if "aliases" in node.shown and properties.get("aliases") == []:
            set_aliases(node, properties.pop("aliases"))
        _set(draft, node, properties, draft.now)
        return node_result(draft, node)


def _set(draft: Draft, thing: Thing, properties: dict[str, Any], time: int) -> None:
    for name, value in properties.items():
        if name not in thing.shown or not _fits(name, value):
            thing.properties[name] = value
            continue
        thing.properties.pop(name, None)
        if name == "guid" and any(
            other.seq != thing.seq for other in draft.lookup(by_guid(value), type(thing))
        ):
            raise Conflict(f"another {thing.kind} has guid {value!r}")
        if name == "category" and isinstance(thing, Entity):
            categorise(draft, thing, value, time)
        elif name == "aliases":
            set_aliases(thing, value)
        setattr(thing, name, value)
        # `check` can't expect a count that the caller set to match the observations.
        thing.stated |= name.endswith("_count")
    draft.renamed(thing)


def _fits(name: str, value: Any) -> bool:
    if name not in _FIELDS or not value:
        return False
    try:
        msgspec.convert(value, _FIELDS[name])
    except msgspec.ValidationError:
        return False
    if isinstance(value, int):
        return 0 < value <= 2**53
    return all(
        _is_name(v, MAX_ID if name == "guid" else MAX_LABEL)
        for v in (value if name == "aliases" else [value])
    )


def _is_name(value: Any, longest: int) -> bool:
    return isinstance(value, str) and len(value) <= longest and bool(value.strip())
