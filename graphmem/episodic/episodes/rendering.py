"""Episode records and open frames as the `Episode` and `Frame` that callers get."""

from typing import Any

from graphmem.core.records import EpisodeRecord, Step, Stream
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.schema import Episode, Frame
from graphmem.episodic.episodes.step_counts import (
    entities_in,
    events_in,
    main_place,
    places_in,
    properties_in,
)


def episode_result(snapshot: Snapshot, record: EpisodeRecord) -> Episode:
    return Episode(
        episode_id=record.id,
        start_time=snapshot.when(record.start_time),
        end_time=snapshot.when(record.end_time),
        step_count=record.step_count,
        location_label=record.location_label,
        boundary_reason=record.boundary_reason,
        source_acf_id=record.source_acf_id,
        stream=record.stream,
        missing=_items(snapshot, dict.fromkeys(record.missing, 1), {}),
        properties=record.properties,
        **_contents(snapshot, record.steps),
    )


def frame_result(snapshot: Snapshot, stream: Stream | None) -> Frame | None:
    if stream is None or stream.frame is None:
        return None
    steps = snapshot.open_steps(stream)
    return Frame(
        acf_id=stream.frame.id,
        stream=stream.name,
        start_time=snapshot.when(min(step.time for step in steps)),
        end_time=snapshot.when(stream.frame.end),
        step_count=sum(step.count for step in steps),
        location_label=snapshot.label(main_place(steps)),
        properties=properties_in(steps),
        **_contents(snapshot, steps),
    )


def _contents(snapshot: Snapshot, steps: list[Step]) -> dict[str, Any]:
    states = {seen.entity: seen.state for step in steps for seen in step.sightings if seen.state is not None}
    return {
        "locations": _items(snapshot, places_in(steps), {}),
        "entities": _items(snapshot, entities_in(steps), states),
        "events": _items(snapshot, events_in(steps), {}),
        "note_ids": [step.note_id for step in steps if step.note_id is not None],
        "surprise": max(step.surprise for step in steps),
    }


def _items(snapshot: Snapshot, counts: dict[int, int], states: dict[int, Any]) -> list[dict[str, Any]]:
    return [
        {
            "label": thing.label,
            "node_id": thing.id,
            "guid": thing.guid,
            "count": count,
            "state": states.get(seq),
        }
        for seq, count in counts.items()
        if (thing := snapshot.thing(seq))
    ]
