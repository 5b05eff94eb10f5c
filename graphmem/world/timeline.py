"""Timeline: the occurrences that match a filter exactly, newest first."""

from collections.abc import Iterator, Mapping
from heapq import merge
from itertools import groupby, islice

from graphmem.core.records import NOWHERE, Entity, Event, Location, Seen, Step, Thing
from graphmem.core.values import fold
from graphmem.episodes.schema import reading_of
from graphmem.episodes.step_index import StepIndex, Track, remnant
from graphmem.space.access import Space
from graphmem.space.identity import parts_of
from graphmem.space.snapshot import Snapshot
from graphmem.world.schema import Occurrence, Timeline


def timeline(space: Space, request: Timeline) -> list[Occurrence]:
    def occurrences(snapshot: Snapshot) -> list[Occurrence]:
        step_index, wanted = snapshot.view(StepIndex), _Filter(snapshot, request)
        since, until = snapshot.period(request.since, request.until)
        found = list(islice(_matches(step_index, wanted, since, until), request.limit))
        episodes = {
            e.seq: e.id for e in snapshot.scan({step_index.episode(step.number) for step, _ in found})
        }
        return [
            _occurrence(
                snapshot, step, seen, wanted.events, episodes.get(step_index.episode(step.number)), until
            )
            for step, seen in found
        ]

    return space.read(occurrences)


class _Filter:
    """Each part is None where the request doesn't restrict it."""

    def __init__(self, snapshot: Snapshot, request: Timeline) -> None:
        def seqs(name: str | None, kind: type[Thing]) -> set[int] | None:
            return None if name is None else {thing.seq for thing in snapshot.named(name, kind)}

        self.entities, self.events = seqs(request.entity, Entity), seqs(request.event, Event)
        self.places = (
            None
            if request.location is None
            else parts_of(snapshot, snapshot.named(request.location, Location))
        )
        stream = snapshot.stream(request.stream or "")
        self.streams = None if request.stream is None else {stream.number} if stream else set()
        self.state = _folded(request.state)
        self.reading = None if request.state is None else _folded(reading_of(request.state))

    def tracks(self, step_index: StepIndex) -> list[Track]:
        """The fewest steps that hold every match."""
        parts: list[tuple[set[int] | None, Mapping[int, Track]]] = [
            (self.entities, step_index.entities),
            (self.events, step_index.events),
            (self.places, step_index.places),
            (self.streams, step_index.streams),
        ]
        options = [
            [tracks[key] for key in keys if key in tracks] for keys, tracks in parts if keys is not None
        ]
        return min(options, key=lambda tracks: sum(map(len, tracks)), default=[step_index.all])

    def match(self, step: Step) -> list[Seen] | None:
        """The sightings that were asked about, or None if the step doesn't match."""
        if self.streams is not None and step.stream not in self.streams:
            return None
        if self.events is not None and self.events.isdisjoint(step.events + step.noticed):
            return None
        asked = self.entities is not None or self.state is not None
        sightings = [
            seen
            for seen in step.sightings
            if (self.entities is None or seen.entity in self.entities)
            and (self.state is None or _folded(seen.state) in (self.state, self.reading))
        ]
        if self.places is not None and step.place not in self.places:
            sightings = [seen for seen in sightings if seen.place in self.places]
        elif not asked:
            return []
        return (sightings if asked else []) if sightings else None


def _folded(state: str | float | None) -> str | float | None:
    return fold(state) if isinstance(state, str) else state


def _matches(
    step_index: StepIndex, wanted: _Filter, since: int, until: int
) -> Iterator[tuple[Step, list[Seen]]]:
    """The steps that begin in the period, and then what is left of those whose repeats reach into it."""
    tracks = wanted.tracks(step_index)
    for step in map(step_index.step, _newest_first(tracks, since, until)):
        if (seen := wanted.match(step)) is not None:
            yield step, seen
    earlier = {number for track in tracks if since < until for number in step_index.going_on(track, since)}
    for number in sorted(earlier, reverse=True):
        rest = remnant(step_index.step(number), since)
        if rest is None or (seen := wanted.match(rest)) is None:
            continue
        # Sightings can go on after their step has ended. They count only if the match was by them.
        if rest.count or seen or (wanted.places is not None and rest.place not in wanted.places):
            yield rest, seen


def _newest_first(tracks: list[Track], since: int, until: int) -> Iterator[int]:
    def backwards(track: Track) -> Iterator[tuple[int, int]]:
        return ((track.times[row], track.steps[row]) for row in reversed(track.between(since, until)))

    return (number for (_, number), _ in groupby(merge(*map(backwards, tracks), reverse=True)))


def _occurrence(
    snapshot: Snapshot,
    step: Step,
    asked: list[Seen],
    asked_events: set[int] | None,
    episode_id: str | None,
    until: int,
) -> Occurrence:
    def labels(seqs: list[int]) -> list[str]:
        return [label for seq in seqs if (label := snapshot.label(seq)) is not None]

    events = step.events + step.noticed
    entities = labels([seen.entity for seen in step.sightings if seen.present])
    subject = asked[0] if asked else step.sightings[0] if len(step.sightings) == 1 else None
    location = snapshot.label(subject.place if asked and subject and subject.place != NOWHERE else step.place)
    last_repeat = max(seen.until for seen in asked) if asked and asked_events is None else step.end
    subjects = {seen.entity for seen in asked}
    relevant = [seq for seq in events if asked_events is None or seq in asked_events]
    if subjects and asked_events is None:
        relevant = [
            e for e in relevant if getattr(snapshot.thing(e), "subject", None) in {NOWHERE, *subjects}
        ]
    names = labels(relevant) or labels(list(subjects)) or entities or [location or "observation"]
    return Occurrence(
        time=snapshot.when(step.time),
        end_time=snapshot.when(step.end if step.timed else min(last_repeat, until)),
        label=names[0],
        location=location,
        entities=entities,
        events=labels(events),
        state=subject.state if subject else None,
        surprise=step.surprise,
        stream=snapshot.stream_name(step.stream),
        episode_id=episode_id,
        note_id=step.note_id,
        properties=step.properties or {},
    )
