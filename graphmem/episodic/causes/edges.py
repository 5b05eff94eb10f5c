"""CAUSED_BY edges: storing the learned ones, and listing all."""

from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np

from graphmem.core.edge_keys import (
    LEARNED_LANE,
    MAX_LANES,
    RECORDED_LANE,
    Edge,
    edge_key,
    node_of,
    type_code_of,
    unpack,
    way,
    way_of,
)
from graphmem.core.kinds import EDGE_CODES, EdgeType
from graphmem.core.records import Entity, Event, Thing
from graphmem.core.times import EARLIEST, EPOCH, SECOND, to_datetime, to_micros
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.causes.chances import Rule, Tally
from graphmem.episodic.causes.chronicle import Chronicle, changes_of
from graphmem.episodic.causes.schema import Cause, Causes, Origin

ORIGINS: tuple[Origin, ...] = ("recorded", "stated", "inferred")
# The header's counter of the causes that were ever learned, so that a space without any is spared the search.
LEARNED = "learned_cause"
_EVIDENCE = ("confidence", "delay_seconds", "count", "chances")


def list_causes(space: Space, request: Causes) -> list[Cause]:
    with space.reading() as snapshot:
        effects, causes = (
            None if name is None else meant(snapshot, name) for name in (request.effect, request.cause)
        )
        return causes_between(snapshot, effects, causes)


def causes_between(snapshot: Snapshot, effects: set[int] | None, causes: set[int] | None) -> list[Cause]:
    """Returns the edges from some effects to some causes, where None is any, by effect and then by origin."""
    keys = [
        key
        for key in (all_keys(snapshot) if effects is None else keys_from(snapshot, effects))
        if causes is None or unpack(key)[2] in causes
    ]
    edges = sorted(snapshot.edges(keys), key=lambda e: (node_of(e.key), ORIGINS.index(origin_of(e)), e.key))
    labels = {node.seq: node.label for node in snapshot.nodes({n for key in keys for n in unpack(key)[::2]})}
    return [_result(edge, labels) for edge in edges]


def meant(snapshot: Snapshot, name: str) -> set[int]:
    """Returns the events with a name, or else the entities with it and their changes."""
    if events := snapshot.named(name, Event):
        return {event.seq for event in events}
    if entities := snapshot.named(name, Entity):
        return {seq for entity in entities for seq in (entity.seq, *changes_of(snapshot, entity.seq))}
    raise snapshot.unknown(name, Event)


def all_keys(snapshot: Snapshot) -> list[int]:
    """Returns the keys of all the CAUSED_BY edges that are committed."""
    keys, _ = snapshot.index.edges.outgoing()
    return keys[type_code_of(keys) == EDGE_CODES[EdgeType.CAUSED_BY]].tolist()  # type: ignore[no-any-return]


def keys_from(snapshot: Snapshot, effects: Iterable[int]) -> list[int]:
    keys, _ = snapshot.index.edges.rows(np.array(sorted(effects), np.int64))
    return keys[way_of(keys) == way(EdgeType.CAUSED_BY)].tolist()  # type: ignore[no-any-return]


def origin_of(edge: Edge) -> Origin:
    """An edge that the caller has reweighed, or stripped of its evidence, is stated, whatever made it."""
    lane, held = edge.key % MAX_LANES, (edge.properties or {}).keys()
    if not edge.stated and lane == LEARNED_LANE and held >= {*_EVIDENCE, "window_seconds", "restarts"}:
        return "inferred"
    return "recorded" if not edge.stated and lane == RECORDED_LANE else "stated"


def learned_edge(chronicle: Chronicle, found: Tally) -> Edge:
    """Returns a rule as an edge, which is dated by its first and last hits."""
    rule, times = found.rule, chronicle.times(found.rule.effect)[found.effects[found.hits]]
    properties: dict[str, Any] = {
        "origin": "inferred",
        "learned": True,
        "confidence": round(found.confidence, 4),
        "count": found.count,
        "chances": len(found.causes),
        "delay_seconds": round(float(np.median(found.delays(chronicle))) / SECOND, 3),
        "window_seconds": [rule.low / SECOND, rule.high / SECOND],
        "restarts": rule.restarts,
    }
    if rule.hours:
        properties["hours"] = [f"{EPOCH + timedelta(microseconds=edge):%H:%M}" for edge in rule.hours]
    if rule.since != EARLIEST:
        properties["since"] = to_datetime(rule.since).isoformat()
    key = edge_key(rule.effect, EdgeType.CAUSED_BY, rule.cause, LEARNED_LANE)
    return Edge(key, properties["confidence"], times.item(0), times.item(-1), properties=properties)


def rule_of(edge: Edge) -> Rule:
    """Returns the rule that `learned_edge` stored."""
    (effect, _, cause, _), held = unpack(edge.key), edge.properties or {}
    low, high = (round(seconds * SECOND) for seconds in held["window_seconds"])
    hours = [(60 * edge.hour + edge.minute) * 60 * SECOND for edge in _hours(held) or ()]
    since = to_micros(datetime.fromisoformat(held["since"]), EPOCH.tzinfo) if "since" in held else EARLIEST  # type: ignore[arg-type]
    return Rule(cause, effect, low, high, held["restarts"], since, (hours[0], hours[1]) if hours else None)


def store_causes(draft: Draft, learned: list[Edge]) -> tuple[int, int, int]:
    """Replaces the learned edges. Returns how many there are, how many are new, and how many went.

    Nothing is learned of two events between which, either way round, a cause was stated or recorded.
    """
    edges = draft.edges(all_keys(draft))
    old = {edge.key: edge for edge in edges if origin_of(edge) == "inferred"}
    told = {frozenset(unpack(edge.key)[::2]) for edge in edges if edge.key not in old}
    new = {
        edge.key: edge
        for edge in learned
        if frozenset(ends := unpack(edge.key)[::2]) not in told
        and all(isinstance(draft.thing(seq), Thing) for seq in ends)
    }
    for key in old.keys() - new.keys():
        draft.cut(key)
    for key, edge in new.items():
        if key not in old:
            draft.next_number(LEARNED)
        if edge != old.get(key):
            draft.put_edge(edge)
    return len(new), len(new.keys() - old.keys()), len(old.keys() - new.keys())


def _hours(held: dict[str, Any]) -> tuple[time, time] | None:
    first, last = held.get("hours") or (None, None)
    return (time.fromisoformat(first), time.fromisoformat(last)) if first and last else None


def _result(edge: Edge, labels: dict[int, str]) -> Cause:
    (effect, _, cause, _), origin, held = unpack(edge.key), origin_of(edge), edge.properties or {}
    fields: dict[str, Any] = {
        "confidence": 1.0,
        "count": round(edge.weight) if origin == "recorded" else None,
    }
    if origin == "inferred":
        fields = {name: held[name] for name in _EVIDENCE}
        fields["hours"] = _hours(held)
    return Cause(cause=labels[cause], effect=labels[effect], origin=origin, **fields)
