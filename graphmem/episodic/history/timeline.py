"""Timeline: the occurrences that match a filter exactly, newest first."""

from collections.abc import Iterator
from heapq import heappop, heappush, merge
from itertools import islice

import numpy as np
from msgspec.structs import replace

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE, Entity, Event, Location, Seen, Step, Thing
from graphmem.core.values import fold
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.identity import parts_of
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import READING, SERIES, SIGHTINGS, STREAM
from graphmem.episodic.episodes.schema import reading_of
from graphmem.episodic.episodes.series import remnant, unfolded
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.episodes.tracks import Sightings, Track
from graphmem.episodic.history.kinds import states_meant
from graphmem.episodic.history.limits import at_most, check_size
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.schema import Occurrence, Timeline
from graphmem.episodic.history.sources import event_spans, rule_spans, rules_named
from graphmem.episodic.history.span_table import END, PLACE, START, STEP
from graphmem.episodic.history.windows import Windows

# How many steps are fetched before the first is looked at.
_FIRST_STEPS, _FIRST_SERIES = 16, 4
_REMEDY = "give a limit, or ask for a shorter period"

# An occurrence's step, and the sightings in it that were asked about.
_Match = tuple[Step, list[Seen]]


def timeline(space: Space, request: Timeline) -> list[Occurrence]:
    def occurrences(snapshot: Snapshot) -> list[Occurrence]:
        history, wanted = history_of(snapshot), _Filter(snapshot, request)
        since, until = snapshot.period(request.since, request.until)
        observed = (
            _occurrence(snapshot, step, seen, wanted.events, history.episode_id(step.number), until)
            for step, seen in _matches(history, wanted, since, until, request.limit)
        )
        defined = _defined_states(snapshot, wanted, request) or _routines(snapshot, wanted, request)
        found = merge(observed, defined, key=lambda each: each.time, reverse=True) if defined else observed
        return at_most(islice(found, request.limit), "occurrences", _REMEDY)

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
        self._snapshot, self.state = snapshot, _folded(request.state)
        self._meant: dict[int, set[str | float | None]] = {}
        self.reading = None if request.state is None else _folded(reading_of(request.state))
        # Whether every step of its tracks matches.
        self.is_exact = (
            sum(part is not None for part in (self.entities, self.events, self.places, self.state)) < 2
        )

    def tracks(self, history: StepIndex) -> list[Track]:
        """The fewest steps that hold every match."""
        options: list[list[Track]] = []
        if self.entities is not None:
            options.append([self._in_state(history, seq) for seq in self.entities])
        elif self.state is not None:
            options.append([self._in_state(history, seq) for seq in history.keys(SIGHTINGS)])
        if self.events is not None:
            options.append([history.event(seq) for seq in self.events])
        if self.places is not None:
            options.append([history.place(seq) for seq in self.places])
        if self.streams is not None and not options:
            options.append([history.stream(number) for number in self.streams])
        return min(options, key=lambda tracks: sum(map(len, tracks))) if options else [history.all]

    def _states_of(self, entity: int) -> set[str | float | None]:
        """Returns the state that was asked for, and the entity's states that its word stands for."""
        if entity not in self._meant:
            thing, word = self._snapshot.thing(entity), self.state
            meant = states_meant(thing, word) if thing and isinstance(word, str) else None
            self._meant[entity] = {word, self.reading, *(meant or ())}
        return self._meant[entity]

    def _in_state(self, history: StepIndex, entity: int) -> Sightings:
        track = history.entity(entity)
        if self.state is None:
            return track
        texts = [state for state in self._states_of(entity) if isinstance(state, str)]
        codes = [code for state in texts for code in history.codes_of(state, track.states)]
        codes += [READING] * isinstance(self.reading, float)
        return track.taking(np.isin(track.states, codes))

    def in_streams(self, history: StepIndex, numbers: Ints) -> Ints:
        if self.streams is None:
            return numbers
        return numbers[np.isin(history.table[STREAM][numbers], list(self.streams))]

    def match(self, step: Step) -> list[Seen] | None:
        """The sightings that were asked about, or None if the step doesn't match."""
        if self.streams is not None and step.stream not in self.streams:
            return None
        if self.events is not None and self.events.isdisjoint(step.events + step.noticed):
            return None
        asked = self.entities is not None or self.state is not None
        # That a sensor was unavailable is no occurrence.
        known = step.sightings if step.deliberate else [seen for seen in step.sightings if not seen.gap]
        if step.sightings and not known and (asked or step.place == NOWHERE):
            return None
        sightings = [
            seen
            for seen in known
            if (self.entities is None or seen.entity in self.entities)
            and (self.state is None or _folded(seen.state) in self._states_of(seen.entity))
        ]
        if self.places is not None and step.place not in self.places:
            sightings = [seen for seen in sightings if seen.place in self.places]
        elif not asked:
            return []
        return (sightings if asked else []) if sightings else None


def _folded(state: str | float | None) -> str | float | None:
    return fold(state) if isinstance(state, str) else state


def _matches(
    history: StepIndex, wanted: _Filter, since: int, until: int, limit: int | None
) -> Iterator[_Match]:
    """The steps that begin in the period, and then what is left of those whose repeats reach into it."""
    if since >= until:
        return
    tracks = wanted.tracks(history)
    begun = wanted.in_streams(history, _newest_first(tracks, since, until))
    earlier = np.unique(np.concatenate([begun[:0], *(history.going_on(track, since) for track in tracks)]))[
        ::-1
    ]
    is_series, ends = _series_among(history, tracks, begun)
    series, begun = begun[is_series], begun[~is_series]
    if len(earlier):
        is_series = history.table.has(SERIES, earlier)
        series, ends = (
            np.append(series, earlier[is_series]),
            np.append(ends, history.table.ends(earlier[is_series])),
        )
        earlier = earlier[~is_series]
    if limit is None and wanted.is_exact:
        check_size(len(begun) + len(series), "occurrences", _REMEDY)
    steps = _fetching(history, begun, limit or len(begun))
    if len(series):
        readings = _readings(history, series, ends, since, until)
        steps = merge(steps, readings, key=lambda step: (step.time, step.number), reverse=True)
    for step in steps:
        if (seen := wanted.match(step)) is not None:
            yield step, seen
    for step in history.steps(earlier):
        rest = remnant(step, since)
        if rest is None or (seen := wanted.match(rest)) is None:
            continue
        # Sightings can go on after their step has ended. They count only if the match was by them.
        if rest.count or seen or (wanted.places is not None and rest.place not in wanted.places):
            yield rest, seen


def _series_among(history: StepIndex, tracks: list[Track], numbers: Ints) -> tuple[Mask, Ints]:
    """Marks the steps that may be series, and says when those end at the latest."""
    if len(tracks) != 1 or not isinstance(track := tracks[0], Sightings):
        is_series = history.table.has(SERIES, numbers)
        return is_series, history.table.ends(numbers[is_series])
    # One entity's own rows tell enough, so the table of all steps needn't be read. Any of a sensor's may be.
    if not (track.states == READING).any():
        return np.zeros(len(numbers), np.bool_), numbers[:0]
    order = track.steps.argsort(kind="stable")
    return np.ones(len(numbers), np.bool_), track.untils[order[track.steps[order].searchsorted(numbers)]]


def _newest_first(tracks: list[Track], since: int, until: int) -> Ints:
    parts = [track.cells[:2, track.between(since, until)] for track in tracks]
    if len(parts) == 1:
        return parts[0][1, ::-1]
    times, steps = np.concatenate([np.empty((2, 0), np.int64), *parts], axis=1)
    steps, firsts = np.unique(steps, return_index=True)
    newest_first: Ints = steps[times[firsts].argsort(kind="stable")[::-1]]
    return newest_first


def _fetching(history: StepIndex, numbers: Ints, first: int) -> Iterator[Step]:
    """The records, in ever larger fetches, since the caller may want only a few."""
    at, count = 0, first
    while at < len(numbers):
        yield from history.steps(numbers[at : at + count].tolist())
        at, count = at + count, max(2 * count, _FIRST_STEPS)


def _readings(history: StepIndex, series: Ints, ends: Ints, since: int, until: int) -> Iterator[Step]:
    """Each new value in these series, newest first. A series is unfolded only once its turn has come."""
    ends = np.minimum(ends, until)
    order = ends.argsort(kind="stable")[::-1]
    waiting: list[tuple[int, int, int, Step]] = []
    for end, step in zip(ends[order].tolist(), _fetching(history, series[order], _FIRST_SERIES), strict=True):
        while waiting and -waiting[0][0] > end:
            yield heappop(waiting)[-1]
        for position, reading in enumerate(unfolded(step) if step.intervals else [step]):
            if reading.time < until and reading.end >= since:
                reading.time = max(reading.time, since)
                heappush(waiting, (-reading.time, -step.number, -position, reading))
    while waiting:
        yield heappop(waiting)[-1]


def _defined_states(snapshot: Snapshot, wanted: _Filter, request: Timeline) -> list[Occurrence]:
    """Each time that a state which is defined by readings held, newest first."""
    if not isinstance(request.state, str) or request.event is not None:
        return []
    past, period = Past(snapshot, None, request.stream), snapshot.period(request.since, request.until)
    history = past.steps
    things = (
        snapshot.index.things.values() if wanted.entities is None else map(snapshot.thing, wanted.entities)
    )
    found = []
    for entity in (thing for thing in things if isinstance(thing, Entity)):
        for name in rules_named(entity, request.state):
            spans = rule_spans(past, entity, entity.state_rules[name], name, period)
            spans.cells[END] = np.minimum(spans[END], np.maximum(past.horizon, spans[START]))
            track, spans = history.entity(entity.seq), spans.cut(past, Windows.of(*period))
            rows = spans.cells[[START, END, PLACE]].T.tolist()
            rows = [row for row in rows if wanted.places is None or row[-1] in wanted.places]
            for start, end, place in rows[-request.limit :] if request.limit else rows:
                number = track.steps.item(max(track.rows_before(start + 1) - 1, 0))
                found.append(
                    Occurrence(
                        time=snapshot.when(start),
                        end_time=snapshot.when(end),
                        label=entity.label,
                        location=snapshot.label(place),
                        entities=[entity.label],
                        events=[],
                        state=name,
                        surprise=0.0,
                        stream=snapshot.stream_name(history.table[STREAM].item(number)),
                        episode_id=history.episode_id(number),
                        note_id=None,
                        properties={},
                    )
                )
    return sorted(found, key=lambda each: each.time, reverse=True)


def _routines(snapshot: Snapshot, wanted: _Filter, request: Timeline) -> list[Occurrence]:
    """Each time that the routine with the event's name was done, newest first, as its first observation."""
    found = []
    for event in (e for e in map(snapshot.thing, wanted.events or ()) if e.routine != NOWHERE):
        past, (since, until) = (
            Past(snapshot, None, request.stream),
            snapshot.period(request.since, request.until),
        )
        spans = event_spans(past, event)
        is_learned = ~np.isin(spans[STEP], past.steps.event(event.seq).steps)
        spans = spans.taking(is_learned & (spans[START] >= since) & (spans[START] < until))
        for step, end in zip(past.steps.steps(spans[STEP]), spans[END].tolist(), strict=True):
            named = replace(step, events=[event.seq], noticed=[], end=end, timed=True)
            if (seen := wanted.match(named)) is not None:
                episode_id = past.steps.episode_id(step.number)
                found.append(_occurrence(snapshot, named, seen, wanted.events, episode_id, until))
    return sorted(found, key=lambda each: each.time, reverse=True)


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
        pose=step.pose and [step.pose.x, step.pose.y, step.pose.yaw],
    )
