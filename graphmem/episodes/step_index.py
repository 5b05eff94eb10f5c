"""Step index: every step of a space, frozen or open, and each thing's steps in order of time."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, Literal

import msgspec

from graphmem.core.records import NOWHERE, EpisodeRecord, Seen, Step, encode
from graphmem.core.values import fold
from graphmem.episodes.sequences import StreamSequences
from graphmem.index.index import Index

NO_STATE, READING = -1, -2
_STEP_BYTES, _ROW_BYTES, _TRACK_BYTES = 78, 22, 450

_decode = msgspec.json.Decoder(Step).decode


def absent_from(place: int) -> int:
    """A track's code for "gone from `place`". It is its own inverse."""
    return -2 - place


def remnant(step: Step, time: int) -> Step | None:
    """The repeats from `time` on. A parked robot's present is in a step that began long ago."""
    sightings = [seen for seen in step.sightings if seen.until >= time]
    repeated = step.end >= time and not step.timed
    if not (sightings or repeated):
        return None
    later = (step.count - 1) * (step.end - time) // (step.end - step.time) + 1 if repeated else 0
    return Step(
        id=step.id,
        time=time,
        end=step.end if repeated else time,
        stream=step.stream,
        count=later,
        place=step.place,
        sightings=sightings,
        actor=step.actor,
        properties=step.properties if repeated else None,
        visit=step.visit,
        idle=step.idle,
    )


class Track:
    """Steps, sorted by time and then by number. Copy a column before handing it to NumPy."""

    __slots__ = ("steps", "times")

    def __init__(self) -> None:
        self.times, self.steps = array("q"), array("i")

    def __len__(self) -> int:
        return len(self.times)

    def row(self, step: Step, number: int) -> int:
        """Where the step is, or belongs."""
        if not self.times or self.times[-1] < step.time:
            return len(self.times)
        first, last = bisect_left(self.times, step.time), bisect_right(self.times, step.time)
        return bisect_left(self.steps, number, first, last)

    def add(self, step: Step, number: int) -> int:
        row = self.row(step, number)
        self.times.insert(row, step.time)
        self.steps.insert(row, number)
        return row

    def between(self, since: int, until: int) -> range:
        return range(bisect_left(self.times, since), bisect_left(self.times, until))


class Sightings(Track):
    """An entity's track, with each sighting's last repeat, place code and state code."""

    __slots__ = ("places", "states", "untils")

    def __init__(self) -> None:
        super().__init__()
        self.untils, self.places, self.states = array("q"), array("i"), array("i")


class StepIndex:
    kinds: ClassVar[frozenset[str]] = frozenset({"episode", "step"})
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.all = Track()
        self.streams: defaultdict[int, Track] = defaultdict(Track)
        self.sequences: defaultdict[int, StreamSequences] = defaultdict(StreamSequences)
        # By seq. Use `get`, since asking with brackets makes an entry.
        self.events: defaultdict[int, Track] = defaultdict(Track)
        self.places: defaultdict[int, Track] = defaultdict(Track)
        self.entities: defaultdict[int, Sightings] = defaultdict(Sightings)
        # The entities that have ever been in each place.
        self.occupants: defaultdict[int, set[int]] = defaultdict(set)
        # The entities of which a sighting gave a position or a confidence.
        self.measured: set[int] = set()
        self.state_codes: dict[str, int] = {}
        self.state_names: list[str] = []
        # By step number: the step as JSON, which is a quarter of its size as objects, and its episode.
        self._bodies: list[bytes] = []
        self._episodes = array("i")
        # When each step or a sighting in it was last repeated, and the longest that any went on.
        self._repeated_until = array("q")
        self._longest_repeat = 0
        # By entity and column: the rows that `last_told` has read, the last of their steps, and its answer.
        self._told: dict[tuple[int, str], tuple[int, int, int | None]] = {}
        self._bytes = 0

    def step(self, number: int) -> Step:
        return _decode(self._bodies[number])

    def episode(self, number: int) -> int:
        """The seq of a step's episode, or NOWHERE while its frame is open."""
        return self._episodes[number]

    def going_on(self, track: Track, time: int) -> list[int]:
        """The track's steps that began before `time`, and were still being repeated then or later."""
        rows = track.between(time - self._longest_repeat, time)
        return [n for n in track.steps[rows.start : rows.stop] if self._repeated_until[n] >= time]

    def last_told(self, entity: int, column: Literal["places", "states"], at: int | None) -> int | None:
        """The entity's last code up to `at` that names a place or a state.

        Any number of sightings may name none, so each call reads on from where the last one stopped.
        """
        track = self.entities.get(entity)
        if track is None or not (end := len(track) if at is None else bisect_right(track.times, at)):
            return None
        read, step, code = self._told.get((entity, column), (0, NOWHERE, None))
        # A late sighting moves the rows after it.
        if read > end or track.steps[read - 1] != step:
            read, code = 0, None
        codes = getattr(track, column)
        code = next((codes[row] for row in reversed(range(read, end)) if codes[row] >= 0), code)
        self._told[entity, column] = end, track.steps[end - 1], code
        return code

    def sighting(self, number: int, entity: int) -> Seen:
        return next(seen for seen in self.step(number).sightings if seen.entity == entity)

    def put(self, records: Sequence[Step | EpisodeRecord]) -> None:
        for record in records:
            if isinstance(record, Step):
                self._put(record, NOWHERE)
            else:
                for step in record.steps:
                    self._put(step, record.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        """Removing a step rewrites history, which builds the step index anew."""

    @property
    def nbytes(self) -> int:
        return self._bytes + _TRACK_BYTES * (len(self.events) + len(self.places) + 2 * len(self.entities))

    def _put(self, step: Step, episode: int) -> None:
        number = step.number
        if (short := number + 1 - len(self._bodies)) > 0:
            self._bodies += [b""] * short
            self._episodes.extend([NOWHERE] * short)
            self._repeated_until.extend([0] * short)
        known = self._bodies[number]
        # The encoder's buffer is larger than what it holds.
        self._bodies[number] = body = bytes(memoryview(encode(step)))
        self._episodes[number] = episode
        until = step.time if step.timed else step.end
        for seen in step.sightings:
            if seen.until > until:
                until = seen.until
            if seen.position is not None or seen.confidence is not None:
                self.measured.add(seen.entity)
        self._repeated_until[number] = until
        self._longest_repeat = max(self._longest_repeat, until - step.time)
        self._bytes += len(body) - len(known)
        if not known:
            self._add(step, number)
        elif known != body:
            for seen in step.sightings:
                track = self.entities[seen.entity]
                track.untils[track.row(step, number)] = seen.until

    def _add(self, step: Step, number: int) -> None:
        self.all.add(step, number)
        self.streams[step.stream].add(step, number)
        if not step.stated:
            sequences = self.sequences[step.stream]
            self._bytes -= sequences.nbytes
            sequences.add(step)
            self._bytes += sequences.nbytes
        places = {step.place}
        for seen in step.sightings:
            track = self.entities[seen.entity]
            row = track.add(step, number)
            track.untils.insert(row, seen.until)
            track.places.insert(row, seen.place if seen.present else absent_from(seen.place))
            track.states.insert(row, self._state_code(seen.state))
            if seen.place != NOWHERE:
                places.add(seen.place)
                self.occupants[seen.place].add(seen.entity)
        for place in places - {NOWHERE}:
            self.places[place].add(step, number)
        for event in {*step.events, *step.noticed}:
            self.events[event].add(step, number)
        self._bytes += _STEP_BYTES + _ROW_BYTES * (3 + 2 * len(step.sightings) + len(step.chain))

    def _state_code(self, state: str | float | None) -> int:
        if not isinstance(state, str):
            return NO_STATE if state is None else READING
        code = self.state_codes.setdefault(fold(state), len(self.state_names))
        if code == len(self.state_names):
            self.state_names.append(state)
        return code
