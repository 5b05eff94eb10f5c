"""Export format: a record or an edge as a line, from which it comes back exactly as it was."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from graphmem.core.edge_keys import MAX_LANES, Edge, edge_key, generated_id, unpack
from graphmem.core.kinds import COUNTED, EdgeType, NodeType
from graphmem.core.records import RECORD_TYPES, EpisodeRecord, Header, Node, Record, Thing, encode
from graphmem.core.times import to_datetime, to_micros
from graphmem.episodic.episodes.step_counts import entities_in, events_in

_TIMES = ("created_at", "updated_at")
# These say where a store's readers stand, and are no part of the memory.
_NOT_CONTENT = (
    "census",
    "census_spills",
    "epoch",
    "version",
    "rewrites",
    "step_rewrites",
    "saved",
    "shown_below",
)


class EdgeLine(msgspec.Struct, omit_defaults=True):
    edge_id: str
    edge_type: EdgeType
    source_id: str
    target_id: str
    weight: float
    created_at: datetime
    updated_at: datetime
    properties: dict[str, Any]
    micros: int = 0
    lane: int = 0
    stated: bool = False


def node_line(node: Node, labels: Mapping[int, str]) -> bytes:
    fields = msgspec.to_builtins(node)
    del fields["id"], fields["kind"]
    # It is derived, and only some stores keep it.
    fields.pop("latest", None)
    for name in (*_TIMES, *node.shown_times):
        # A time that stands for "never" has no date, and stays a number.
        with suppress(KeyError, TypeError, OverflowError):
            fields[name] = to_datetime(fields[name])
    fields["properties"] = fields.pop("properties", {})
    if not isinstance(node, EpisodeRecord):
        return encode({"node_id": node.id, "node_type": node.kind, **fields})
    # For whoever reads the file: the steps say the same, but by number.
    contents = {"entities": entities_in(node.steps), "events": events_in(node.steps)}
    named = {name: [labels[seq] for seq in seqs if seq in labels] for name, seqs in contents.items()}
    return encode({"episode_id": node.id, "location_label": node.location_label, **named, **fields})


def node_from(line: str) -> Node:
    fields = msgspec.json.decode(line, type=dict[str, Any])
    if "node_type" in fields:
        kind, fields["id"] = NodeType(fields.pop("node_type")), fields.pop("node_id", None)
    else:
        kind, fields["id"] = NodeType.EPISODE, fields.pop("episode_id", None)
    cls: Any = RECORD_TYPES[kind]
    for name in (*_TIMES, *cls.shown_times):
        if isinstance(fields.get(name), str):
            fields[name] = to_micros(datetime.fromisoformat(fields[name]), UTC)
    node: Node = msgspec.convert(fields, cls, str_keys=True)
    return node


def edge_line(edge: Edge, ids: Mapping[int, str]) -> bytes:
    source, kind, target, lane = unpack(edge.key)
    name, times = edge.id or generated_id(edge.key), map(to_datetime, (edge.created_at, edge.updated_at))
    created, updated = times
    properties = edge.properties or {}
    ends = ids[source], ids[target]
    return encode(
        EdgeLine(name, kind, *ends, edge.weight, created, updated, properties, edge.micros, lane, edge.stated)
    )


def edge_from(line: EdgeLine, nodes: Mapping[str, Node]) -> Edge:
    if missing := {line.source_id, line.target_id} - nodes.keys():
        raise ValueError(f"the edge {line.edge_id!r} needs the node {min(missing)!r}, which is missing")
    if not 0 <= line.lane < MAX_LANES or not 0 <= line.micros < 2**63:
        raise ValueError(f"the edge {line.edge_id!r} has a lane or a time spent that is out of range")
    source = nodes[line.source_id]
    key = edge_key(source.seq, line.edge_type, nodes[line.target_id].seq, line.lane)
    return Edge(
        key,
        line.weight,
        to_micros(line.created_at, UTC),
        to_micros(line.updated_at, UTC),
        line.micros,
        counted=line.edge_type in COUNTED and isinstance(source, Thing) and not line.lane,
        stated=line.stated,
        id=None if line.edge_id == generated_id(key) else line.edge_id,
        properties=line.properties or None,
    )


def bookkeeping_kinds() -> list[str]:
    kinds: dict[str, type[Record]] = RECORD_TYPES
    return sorted(kind for kind, cls in kinds.items() if not (issubclass(cls, Node) or cls.derived))


def space_fields(header: Header) -> dict[str, Any]:
    fields = msgspec.to_builtins(header, order="deterministic")
    return {name: value for name, value in fields.items() if name not in _NOT_CONTENT}
