"""Records as the properties that Cypher sees. The whole record travels beside them, as JSON in `_record`."""

from functools import cache
from typing import Any

from neo4j.spatial import CartesianPoint

from graphmem.core.edge_keys import Edge, unpack
from graphmem.core.geometry import is_on_map
from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.records import NOWHERE, Entity, Latest, Node, encode
from graphmem.core.times import SECOND
from graphmem.engine.store.protocol import Involvement, ShownFrame

NODE_TIMES = ("created_at", "updated_at")
EDGE_NAMES = frozenset({"id", "weight", "seconds", *NODE_TIMES})
# What follows from the steps: on an entity, and on an episode's INVOLVES.
LATEST_NAMES = ("last_location", "last_seen", "state", "gone")
INVOLVEMENT_NAMES = ["first_time", "last_time", "count", "starts", "durations", "location_ids"]
_MAX_KEY = 128


def node_row(space: str, node: Node) -> list[Any]:
    """Label, seq, properties, and times as pairs of name and microseconds."""
    properties = visible_properties(node)
    properties.update(
        space=space,
        id=node.id,
        _seq=node.seq,
        _record=encode(node).decode(),
        _outline=[node.seq, NODE_CODES[node.kind], *node.span()],
    )
    return [node.kind.capitalize(), node.seq, properties, list(visible_times(node).items())]


def change_row(node: Node, before: Node) -> list[Any]:
    """As `node_row`, with only what differs. A property that goes is null."""
    old, new = visible_properties(before), visible_properties(node)
    old_times, new_times = visible_times(before), visible_times(node)
    # Python takes 1, 1.0 and True for equal, so the user's own are always written. An upgraded graph
    # lacks `gone` on records that already imply it.
    always = {*node.properties, "gone"}
    properties = {name: v for name, v in new.items() if name in always or old.get(name) != v}
    properties.update((name, None) for name in old | old_times if name not in new and name not in new_times)
    properties["_record"] = encode(node).decode()
    if node.span() != before.span():
        properties["_outline"] = [node.seq, NODE_CODES[node.kind], *node.span()]
    return [node.seq, properties, [time for time in new_times.items() if old_times.get(time[0]) != time[1]]]


def visible_properties(node: Node) -> dict[str, Any]:
    properties = flat(node.properties, reserved_names(type(node))) if node.properties else {}
    properties["label"] = node.label
    for name in node.shown:
        value = getattr(node, name)
        if value is not None:
            properties[name] = value
    # A property that the user gave one of these names stays as it is.
    position = getattr(node, "position", None)
    if latest := _latest_of(node):
        position = position or latest.position
        if latest.location is not None:
            properties.setdefault("last_location", latest.location)
        is_missed = latest.location is not None and not latest.lasts
        if is_missed or (isinstance(node, Entity) and node.positioned_at is not None and not node.present):
            properties.setdefault("gone", True)
        if latest.state is not None:
            properties.setdefault("state", latest.state)
    if position and is_on_map(position):
        properties.setdefault("position", CartesianPoint(position))
    return properties


def visible_times(node: Node) -> dict[str, int]:
    times = {name: at for name in NODE_TIMES + node.shown_times if (at := getattr(node, name)) is not None}
    latest = _latest_of(node)
    if latest and latest.seen is not None and not _storable(node.properties.get("last_seen")):
        times["last_seen"] = latest.seen
    return times


def _latest_of(node: Node) -> Latest | None:
    """An instance that has turned out to be another is nowhere by itself."""
    return node.latest if isinstance(node, Entity) and (node.became == NOWHERE or node.position) else None


@cache
def reserved_names(kind: type[Node]) -> frozenset[str]:
    return frozenset({"space", "id", "label", *NODE_TIMES, *kind.shown, *kind.shown_times})


def edge_row(space: str, edge: Edge) -> list[Any]:
    source, kind, target, lane = unpack(edge.key)
    properties: dict[str, Any] = {"weight": _number(edge.weight)}
    if edge.properties:
        properties.update(flat(edge.properties, EDGE_NAMES), _properties=encode(edge.properties).decode())
    if edge.id is not None:
        properties["id"] = edge.id
    if edge.stated:
        properties["_stated"] = True
    if edge.counted:
        properties["_key"] = counted_key(space, source, target)
    if kind is EdgeType.TYPICAL_IN:
        properties["seconds"] = edge.micros / SECOND
    if lane:
        properties["_lane"] = lane
    return [source, kind.name, target, properties, edge.created_at, edge.updated_at]


def involvement_row(shown: Involvement) -> list[Any]:
    each = _occurrence_lists(shown.occurrences) if shown.occurrences else (None, None)
    return [shown.first, shown.last, shown.count, shown.micros / SECOND, *each, shown.places]


def frame_row(space: str, key: str, frame: ShownFrame) -> list[Any]:
    more = []
    if frame.events is not None:
        labels = [label for label, _, _ in frame.events]
        more = [[frame.kept, labels, *_occurrence_lists([each[1:] for each in frame.events])]]
    return [key, space, frame.properties, frame.start, frame.end, more]


def _occurrence_lists(occurrences: list[tuple[int, int]]) -> tuple[list[int], list[float]]:
    return [start for start, _ in occurrences], [micros / SECOND for _, micros in occurrences]


def count_row(space: str, edge: Edge) -> tuple[str, list[Any]]:
    source, kind, target, _ = unpack(edge.key)
    seconds = edge.micros / SECOND if kind is EdgeType.TYPICAL_IN else None
    return kind.name, [counted_key(space, source, target), _number(edge.weight), seconds, edge.updated_at]


def counted_key(space: str, source: int, target: int) -> str:
    return f"{space}/{source}/{target}"


def flat(properties: dict[str, Any], reserved: frozenset[str]) -> dict[str, Any]:
    """Those that Neo4j can hold as they are, under a name that is not one of ours."""
    return {k: v for k, v in properties.items() if is_users_name(k, reserved) and _storable(v)}


def is_users_name(name: str, reserved: frozenset[str]) -> bool:
    return 0 < len(name) <= _MAX_KEY and name[0] != "_" and name not in reserved and name.isprintable()


def _storable(value: Any) -> bool:
    if isinstance(value, list):
        return len({type(v) for v in value}) <= 1 and all(
            not isinstance(v, list) and _storable(v) for v in value
        )
    return isinstance(value, str | float) or (isinstance(value, int) and -(2**63) <= value < 2**63)


def _number(weight: float) -> float | int:
    return int(weight) if weight == int(weight) else weight
