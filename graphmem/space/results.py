"""Records as the public types that callers get."""

from collections.abc import Iterable
from typing import Any

from graphmem.model.edges import Edge, generated_id, unpack
from graphmem.model.episodes import Episode, Frame
from graphmem.model.graph import GraphEdge, GraphNode
from graphmem.model.kinds import EdgeType
from graphmem.model.records import NOWHERE, EpisodeRecord, Node, Step, Stream
from graphmem.model.times import SECOND
from graphmem.space.snapshot import Snapshot


def places_in(steps: Iterable[Step]) -> dict[int, int]:
    """How many steps were made in each place, or saw something there."""
    places: dict[int, int] = {}
    for step in steps:
        for place in dict.fromkeys([step.place] + [seen.place for seen in step.sightings if seen.present]):
            if place != NOWHERE:
                places[place] = places.get(place, 0) + 1
    return places


def entities_in(steps: Iterable[Step]) -> dict[int, int]:
    """Repeats that changed nothing don't count, so a camera's frame rate doesn't show."""
    entities: dict[int, int] = {}
    for step in steps:
        for seen in step.sightings:
            if seen.present:
                entities[seen.entity] = entities.get(seen.entity, 0) + (seen.count if step.stated else 1)
    return entities


def events_in(steps: Iterable[Step]) -> dict[int, int]:
    events: dict[int, int] = {}
    for step in steps:
        for event in step.events + step.noticed:
            events[event] = events.get(event, 0) + 1
    return events


def main_place(steps: Iterable[Step]) -> int:
    """Where most observations were made; of equals, the first."""
    counts: dict[int, int] = {}
    for step in steps:
        if step.place != NOWHERE:
            counts[step.place] = counts.get(step.place, 0) + step.count
    return max(counts, key=counts.__getitem__, default=NOWHERE)


def properties_in(steps: Iterable[Step]) -> dict[str, Any]:
    return {name: value for step in steps if step.properties for name, value in step.properties.items()}


def _contents(space: Snapshot, steps: list[Step]) -> dict[str, Any]:
    states = {seen.entity: seen.state for step in steps for seen in step.sightings if seen.state is not None}
    return {
        "locations": _items(space, places_in(steps), {}),
        "entities": _items(space, entities_in(steps), states),
        "events": _items(space, events_in(steps), {}),
        "note_ids": [step.note_id for step in steps if step.note_id is not None],
        "surprise": max(step.surprise for step in steps),
    }


def _items(space: Snapshot, counts: dict[int, int], states: dict[int, Any]) -> list[dict[str, Any]]:
    return [
        {
            "label": thing.label,
            "node_id": thing.id,
            "guid": thing.guid,
            "count": count,
            "state": states.get(seq),
        }
        for seq, count in counts.items()
        if (thing := space.thing(seq))
    ]


def episode_result(space: Snapshot, record: EpisodeRecord) -> Episode:
    return Episode(
        episode_id=record.id,
        start_time=space.when(record.start_time),
        end_time=space.when(record.end_time),
        step_count=record.step_count,
        location_label=record.location_label,
        boundary_reason=record.boundary_reason,
        source_acf_id=record.source_acf_id,
        stream=record.stream,
        missing=_items(space, dict.fromkeys(record.missing, 1), {}),
        properties=record.properties,
        **_contents(space, record.steps),
    )


def frame_result(space: Snapshot, stream: Stream | None) -> Frame | None:
    if stream is None or stream.frame is None:
        return None
    steps = space.open_steps(stream)
    return Frame(
        acf_id=stream.frame.id,
        stream=stream.name,
        start_time=space.when(min(step.time for step in steps)),
        end_time=space.when(stream.frame.end),
        step_count=sum(step.count for step in steps),
        location_label=space.label(main_place(steps)),
        properties=properties_in(steps),
        **_contents(space, steps),
    )


def node_result(space: Snapshot, node: Node) -> GraphNode:
    known = {name: value for name in node.shown if (value := getattr(node, name)) is not None and value != []}
    for name in node.shown_times:
        if (time := getattr(node, name)) is not None:
            known[name] = space.when(time).isoformat()
    return GraphNode(
        node_id=node.id,
        node_type=node.kind,
        label=node.label,
        entity_id=known.pop("entity_id", None),
        properties=known | node.properties,
        created_at=space.when(node.created_at),
        updated_at=space.when(node.updated_at),
    )


def edge_results(space: Snapshot, edges: list[Edge]) -> list[GraphEdge]:
    ends = [unpack(edge.key) for edge in edges]
    ids = {node.seq: node.id for node in space.scan({seq for s, _, t, _ in ends for seq in (s, t)})}
    return [
        GraphEdge(
            edge_id=edge.id or generated_id(edge.key),
            edge_type=kind,
            source_id=ids[source],
            target_id=ids[target],
            weight=edge.weight,
            properties=_time_spent(kind, edge) | (edge.properties or {}),
            created_at=space.when(edge.created_at),
            updated_at=space.when(edge.updated_at),
        )
        for edge, (source, kind, target, _) in zip(edges, ends, strict=True)
        if source in ids and target in ids
    ]


def _time_spent(kind: EdgeType, edge: Edge) -> dict[str, Any]:
    learned = kind is EdgeType.TYPICAL_IN and (edge.micros or not edge.stated)
    return {"seconds": edge.micros / SECOND} if learned else {}
