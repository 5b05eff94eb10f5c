"""Edits made by hand: where a node's visible properties differ from its record, the properties win."""

import json
from contextlib import suppress
from typing import Any, Final

import msgspec
from neo4j.spatial import Point
from neo4j.time import DateTime

from graphmem.core.edge_keys import MAX_LANES, Edge, edge_key
from graphmem.core.errors import InvalidInput
from graphmem.core.kinds import COUNTED, LAST_THING_CODE, NODE_CODES, EdgeType
from graphmem.core.records import RECORD_TYPES, Entity, Header, Node, decode
from graphmem.core.times import EPOCH, SECOND, now, to_micros, zone_named
from graphmem.core.values import plain
from graphmem.engine.store.neo4j.properties import (
    EDGE_NAMES,
    INVOLVEMENT_NAMES,
    LATEST_NAMES,
    edge_row,
    flat,
    is_users_name,
    node_row,
    reserved_names,
    visible_properties,
    visible_times,
)
from graphmem.engine.store.neo4j.queries import PAGE, SET_NODE
from graphmem.engine.store.neo4j.reader import Neo4jReader

_KNOWN_NODES: Final = PAGE + "RETURN collect([elementId(n), properties(n)])"
_NEW_NODES: Final = """
MATCH (n:Graphmem {space: $space}) WHERE n._seq IS NULL
RETURN collect([elementId(n), labels(n), properties(n)])"""
_SET_NODES: Final = "UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row[0]" + SET_NODE
_ODD_EDGES: Final = (
    PAGE
    + """MATCH (n)-[r]->(m:Graphmem {space: $space})
WHERE type(r) IN $types AND (r.created_at IS NULL OR any(name IN keys(r)
    WHERE NOT (name IN $usual OR (name IN $derived AND n:Episode AND r:INVOLVES))))
RETURN collect([elementId(r), n._seq, type(r), m._seq, n._outline[1], properties(r),
    [(n)-[twin]->(m) WHERE type(twin) = type(r) AND twin.created_at IS NOT NULL
        | coalesce(twin._lane, 0)]])"""
)
_SET_EDGES: Final = """
UNWIND $rows AS row MATCH ()-[r]->() WHERE elementId(r) = row[0]
WITH r, row, r.created_at AS created, r.updated_at AS updated
SET r = row[1], r.created_at = coalesce(created, datetime({timezone: 'Z'})), r.updated_at = updated"""

_USUAL_EDGE_NAMES = [*EDGE_NAMES, "_key", "_lane", "_stated"]


def adopt_edits(reader: Neo4jReader, header: Header) -> tuple[int, int]:
    nodes = 0
    for page in reader.pages():
        found = (
            (element, decode(held["_record"]), held) for element, held in reader.ask(_KNOWN_NODES, **page)[0]
        )
        nodes += _write(
            reader, [(element, _edited(node, held)) for element, node, held in found if _differs(node, held)]
        )
    made = reader.ask(_NEW_NODES)[0]
    nodes += _write(
        reader, [(element, _edited(_new(header, labels, held), held)) for element, labels, held in made]
    )
    # The pages of the committed header leave out the nodes that were just numbered.
    pages = [*reader.pages(), {"first": header.next_seq - len(made), "last": header.next_seq}]
    return nodes, sum(_adopt_edges(reader, page) for page in pages)


def _write(reader: Neo4jReader, nodes: list[tuple[str, Node]]) -> int:
    rows = [[element, *node_row(reader.name, node)[1:]] for element, node in nodes]
    reader.ask(_SET_NODES, rows=rows, epoch=EPOCH)
    return len(rows)


def _differs(node: Node, held: dict[str, Any]) -> bool:
    shown = {name: _time(value) for name, value in held.items() if name[0] != "_" and name != "space"}
    return shown != visible_properties(node) | visible_times(node) | {"id": node.id}


def _time(value: Any) -> Any:
    return to_micros(value.to_native(), zone_named(None)) if isinstance(value, DateTime) else value


def _edited(node: Node, held: dict[str, Any]) -> Node:
    """A value that doesn't fit its field is set back, and so are the ids and the position."""
    ours = visible_properties(node) | visible_times(node)
    derived = [name for name in LATEST_NAMES if name in ours and node.properties.get(name) != ours[name]]
    # One that was given another value by hand becomes the user's own.
    held = {name: value for name, value in held.items() if name not in derived or _time(value) != ours[name]}
    fields = {field.name: field.type for field in msgspec.structs.fields(node)}
    for name in {"label", *node.shown, *node.shown_times, "created_at", "updated_at"} & fields.keys() - {
        "entity_id"
    }:
        with suppress(msgspec.ValidationError):
            setattr(node, name, msgspec.convert(_time(held.get(name)), fields[name]))
    if isinstance(held.get("position"), Point) and hasattr(node, "position"):
        held = {name: value for name, value in held.items() if name != "position"}
    node.properties = _users_properties(node.properties, held, reserved_names(type(node)))
    return node


def _users_properties(
    known: dict[str, Any], held: dict[str, Any], reserved: frozenset[str]
) -> dict[str, Any]:
    shown = flat(known, reserved)
    properties = {name: value for name, value in known.items() if name not in shown or name in held}
    for name, value in held.items():
        if is_users_name(name, reserved):
            try:
                properties[name] = plain(value)
            except ValueError:
                properties[name] = str(value)
    return properties


def _new(header: Header, labels: list[str], held: dict[str, Any]) -> Node:
    kinds = [
        label.lower() for label in labels if NODE_CODES.get(label.lower(), 0) in range(1, LAST_THING_CODE + 1)
    ]
    if len(kinds) != 1 or not isinstance(held.get("label"), str):
        raise InvalidInput(
            f"a node made by hand needs a `label` property and one of Location, Entity, Event or Concept, "
            f"but one has {':'.join(labels)}; mend or delete it, then refresh again"
        )

    def number(counter: str) -> int:
        header.counters[counter] = header.counters.get(counter, 0) + 1
        return header.counters[counter] - 1

    kind: Any = RECORD_TYPES[kinds[0]]
    fields = {"entity_id": number("entity_id")} if kind is Entity else {}
    node_id = held["id"] if isinstance(held.get("id"), str) else f"{kinds[0]}-{number(kinds[0])}"
    header.next_seq += 1
    node: Node = kind(
        id=node_id,
        seq=header.next_seq - 1,
        label=held["label"],
        created_at=now(),
        updated_at=now(),
        stated=True,
        **fields,
    )
    return node


def _adopt_edges(reader: Neo4jReader, page: dict[str, int]) -> int:
    rows = []
    taken: dict[int, set[int]] = {}
    types = [kind.name for kind in EdgeType]
    for element, source, name, target, code, held, lanes in reader.ask(
        _ODD_EDGES, **page, types=types, usual=_USUAL_EDGE_NAMES, derived=INVOLVEMENT_NAMES
    )[0]:
        kind, is_new = EdgeType[name], "created_at" not in held
        known = json.loads(held.get("_properties", "{}"))
        is_shown = kind is EdgeType.INVOLVES and code == NODE_CODES["episode"] and "first_time" in held
        if is_shown and not is_new and known.keys().isdisjoint(INVOLVEMENT_NAMES):
            held = {name: value for name, value in held.items() if name not in INVOLVEMENT_NAMES}
        properties = _users_properties(known, held, EDGE_NAMES)
        if not is_new and properties == known:
            continue
        lane = held.get("_lane", 0)
        if is_new:
            used = taken.setdefault(edge_key(source, kind, target), set(lanes))
            lane = min(set(range(MAX_LANES)) - used, default=None)
            if lane is None:
                raise InvalidInput(
                    f"two nodes have more than {MAX_LANES} {name} edges; delete some, then refresh"
                )
            used.add(lane)
        weight, seconds = (
            v if isinstance(v, int | float) else None for v in (held.get("weight"), held.get("seconds"))
        )
        edge = Edge(edge_key(source, kind, target, lane), 1 if weight is None else max(weight, 0), 0, 0)
        edge.micros, edge.properties = round((seconds or 0) * SECOND), properties
        edge.counted = kind in COUNTED and code <= LAST_THING_CODE and not lane
        edge.stated, edge.id = is_new or held.get("_stated", False), None if is_new else held.get("id")
        rows.append([element, edge_row(reader.name, edge)[3]])
    reader.ask(_SET_EDGES, rows=rows)
    return len(rows)
