"""Stating, reading and changing edges."""

import re

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import (
    MAX_LANES,
    MAX_NODES,
    RECORDED_LANE,
    WAY_SHIFT,
    Edge,
    edge_key,
    mirrored,
    neighbour_of,
    type_code_of,
    unpack,
)
from graphmem.core.errors import Conflict, InvalidInput, NotFound
from graphmem.core.kinds import EDGE_CODES, EdgeType
from graphmem.core.operation import ById
from graphmem.core.records import EdgeName, Node, Thing
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import name_key
from graphmem.engine.transactions.snapshot import PAGE, Snapshot, ambiguous
from graphmem.semantic.graph.rendering import edge_results
from graphmem.semantic.graph.schema import (
    GraphEdge,
    ListEdges,
    NewEdge,
    NewLink,
    UpdateEdge,
)

_GENERATED_ID = re.compile(rf"({'|'.join(EdgeType)}):([0-9]{{1,8}}):([0-9]{{1,8}})(?::([0-9]{{1,2}}))?")


def add_edge(space: Space, request: NewEdge) -> GraphEdge:
    with space.writing() as draft:
        return edge_results(draft, [state_edge(draft, request)])[0]


def state_edge(draft: Draft, given: GraphEdge) -> Edge:
    source, target = (draft.require(id_, Node).seq for id_ in (given.source_id, given.target_id))
    first = edge_key(source, given.edge_type, target)
    # An id like ours was generated in another space, and means nothing here.
    name = None if given.edge_id is None or _GENERATED_ID.fullmatch(given.edge_id) else given.edge_id
    if name is not None and (known := _find(draft, name)):
        same = (known.weight, known.properties or {}) == (given.weight, given.properties)
        if same and first <= known.key < first + MAX_LANES:
            return known
        raise Conflict(
            f"edge id {name!r} is taken; change that edge with update_edge_weight, or use another id"
        )
    key = free_key(draft, source, given.edge_type, target)
    created = draft.now if given.created_at is None else draft.micros(given.created_at)
    updated = created if given.updated_at is None else draft.micros(given.updated_at)
    edge = Edge(key, given.weight, created, updated, id=name, properties=given.properties or None)
    _state(draft, edge)
    if name is not None:
        draft.next_number("edge_name")
        draft.put(EdgeName(id=name, source=source, type=given.edge_type, target=target, lane=unpack(key)[3]))
    return edge


def free_key(draft: Draft, source: int, kind: EdgeType, target: int) -> int:
    first = edge_key(source, kind, target)
    key = next((key for key in range(first, first + MAX_LANES) if draft.weight_at(key) is None), None)
    if key is None:
        raise InvalidInput(f"two nodes can have at most {MAX_LANES} edges of one type between them")
    return key


def link(space: Space, request: NewLink) -> GraphEdge:
    with space.writing() as draft:
        key = edge_key(_end(draft, request.source), request.edge_type, _end(draft, request.target))
        edge = next(iter(draft.edges([key])), None) or Edge(key, request.weight, draft.now, draft.now)
        edge.weight = request.weight
        _state(draft, edge)
        return edge_results(draft, [edge])[0]


def update_edge(space: Space, request: UpdateEdge) -> GraphEdge:
    with space.writing() as draft:
        edge = _find(draft, request.id)
        if edge is None:
            raise NotFound(f"space {draft.name!r} has no edge with id {request.id!r}")
        if not edge.stated and unpack(edge.key)[1::2] == (EdgeType.CAUSED_BY, RECORDED_LANE):
            raise InvalidInput("a recorded cause's weight counts observations; state the cause with link")
        edge.weight, edge.updated_at = request.weight, draft.now
        _state(draft, edge)
        return edge_results(draft, [edge])[0]


def get_edge(space: Space, request: ById) -> GraphEdge | None:
    with space.reading() as snapshot:
        edge = _find(snapshot, request.id)
        return next(iter(edge_results(snapshot, [edge] if edge else [])), None)


def list_edges(space: Space, request: ListEdges) -> list[GraphEdge]:
    with space.reading() as snapshot:
        keys = _keys(snapshot, request)
        if request.edge_type is not None:
            keys = keys[type_code_of(keys) == EDGE_CODES[request.edge_type]]
        wanted = np.sort(keys)[request.offset :][: request.limit].tolist()
        edges = [
            edge
            for first in range(0, len(wanted), PAGE)
            for edge in snapshot.edges(wanted[first : first + PAGE])
        ]
        return edge_results(snapshot, edges)


def _keys(snapshot: Snapshot, request: ListEdges) -> Ints:
    ids = [id_ for id_ in (request.source_id, request.target_id) if id_ is not None]
    if not ids:
        return snapshot.index.edges.outgoing()[0]
    nodes = snapshot.by_ids(ids)
    if not all(id_ in nodes for id_ in ids):
        return np.empty(0, np.int64)
    both, _ = snapshot.index.edges.rows(np.array([nodes[ids[0]].seq]))
    keys: Ints = both[both >> WAY_SHIFT & 1 == (request.source_id is None)]
    if len(ids) == 2:
        keys = keys[neighbour_of(keys) == nodes[ids[1]].seq]
    return mirrored(keys) if request.source_id is None else keys


def _state(draft: Draft, edge: Edge) -> None:
    edge.stated = True
    draft.put_edge(edge)


def _end(draft: Draft, name: str) -> int:
    things = draft.named(name, Thing)
    if len(things) > 1:
        raise ambiguous(name, things)
    node = things[0] if things else draft.by_id(name, Node)
    if node is None:
        raise NotFound(f"space {draft.name!r} has no node named {name!r}; observe it, or use add_node")
    return node.seq


def _find(snapshot: Snapshot, edge_id: str) -> Edge | None:
    if match := _GENERATED_ID.fullmatch(edge_id):
        source, target, lane = int(match[2]), int(match[3]), int(match[4] or 0)
        if max(source, target) > MAX_NODES or lane >= MAX_LANES:
            return None
        return next(iter(snapshot.edges([edge_key(source, EdgeType(match[1]), target, lane)])), None)
    name = snapshot.records(EdgeName, [edge_id]).get(edge_id)
    keys = [name_key(name)] if name else []
    return next((edge for edge in snapshot.edges(keys) if edge.id == edge_id), None)
