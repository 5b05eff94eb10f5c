"""Freezing: making an episode's node and edges from its steps."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, Location, Step, Stream
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.step_counts import (
    entities_in,
    events_in,
    main_place,
    places_in,
    properties_in,
)

# Only an episode's most observed entities co-occur, which makes at most 45 pairs.
MAX_CO_OCCURRING = 10
# An entity is expected in a location if it was seen on this share of at least so many earlier visits.
EXPECTED_SHARE = 0.7
EXPECTED_VISITS = 2


def write_episode(
    draft: Draft, stream: Stream, steps: list[Step], id: str | None = None, **fields: Any
) -> EpisodeRecord:
    summary = summarise(draft, steps)
    time = summary["start_time"]
    episode = draft.add(
        EpisodeRecord, id=id, time=time, stream=stream.name, stream_number=stream.number, **summary, **fields
    )
    episode.missing = episode.missing or _missing(draft, steps, episode.place)
    for kind, target, weight in edges_of(steps):
        draft.link(episode.seq, kind, target, time, weight)
    for first, second in pairs_of(steps):
        draft.count(first, EdgeType.CO_OCCURS, second, time)
    for step in steps:
        for seq in step.attached if step.note == NOWHERE else [step.note, *step.attached]:
            # An attached node may have been forgotten since.
            if seq in draft.written or draft.index.types[seq]:
                draft.link(seq, EdgeType.IN_EPISODE, episode.seq, step.time)
    if stream.last_episode != NOWHERE:
        draft.link(stream.last_episode, EdgeType.NEXT, episode.seq, time)
    stream.last_episode = episode.seq
    return episode


def summarise(draft: Draft, steps: list[Step]) -> dict[str, Any]:
    """The fields of an episode that follow from its steps."""
    start, place = min(step.time for step in steps), main_place(steps)
    location = draft.label(place)
    return {
        "label": f"{location or 'Episode'} {draft.when(start).isoformat(' ', 'minutes')[:16]}",
        "start_time": start,
        "end_time": max(step.end for step in steps),
        "step_count": sum(step.count for step in steps),
        "place": place,
        "location_label": location,
        "steps": steps,
        "properties": properties_in(steps),
    }


def edges_of(steps: list[Step]) -> Iterator[tuple[EdgeType, int, int]]:
    """The type, target and weight of each edge from an episode to a thing."""
    for place, count in places_in(steps).items():
        yield EdgeType.OCCURRED_IN, place, count
    for counts in (entities_in(steps), events_in(steps)):
        for thing, count in counts.items():
            yield EdgeType.INVOLVES, thing, count


def pairs_of(steps: list[Step]) -> Iterator[tuple[int, int]]:
    """CO_OCCURS has no direction, so it is stored once, from the older entity."""
    counts = entities_in(steps)
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_CO_OCCURRING]
    return combinations(sorted(commonest), 2)


def _missing(draft: Draft, steps: list[Step], place: int) -> list[int]:
    """Entities that were looked for in vain, and those that are nearly always here but were not seen."""
    present = {seen.entity: seen.present for step in steps for seen in step.sightings}
    missing = [entity for entity, there in present.items() if not there]
    location: Location | None = draft.thing(place)
    if location is None or steps[0].stated or location.visit_count <= EXPECTED_VISITS:
        return missing
    least = EXPECTED_SHARE * (location.visit_count - 1)
    for seq in location.regulars:
        if seq not in present and draft.weight(seq, EdgeType.TYPICAL_IN, place) >= least:
            entity: Entity = draft.thing(seq)
            # A long visit spans several episodes, and an earlier one may have seen it.
            if not any((step.stream, step.visit, place) in entity.counted for step in steps):
                missing.append(seq)
    return missing
