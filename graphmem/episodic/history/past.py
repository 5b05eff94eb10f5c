"""A space's history as one request sees it: up to the present, from some streams, and within a budget."""

from datetime import datetime
from functools import cached_property

import numpy as np

from graphmem.core import times
from graphmem.core.arrays import Ints, Mask
from graphmem.core.errors import InvalidInput
from graphmem.core.records import NOWHERE, Entity, Location
from graphmem.core.times import MINUTE, SECOND
from graphmem.core.values import HOURLY, fold
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.episodes.tracks import Sightings, Track
from graphmem.episodic.history.windows import Windows

# How far a device's clock may be ahead of ours, and its reports still have happened.
CLOCK_SKEW = 10 * MINUTE
# With so many observations in the future, and more than in the past, the space has a clock of its own.
SIMULATED_STEPS = 10
# How many pieces one request may cut its spans into, beyond the spans themselves.
MAX_PIECES = 3_000_000
AWAY = "away"


class Past:
    """Nothing after `now` has happened. By default that is the clock, unless the space runs ahead of it."""

    def __init__(self, snapshot: Snapshot, now: datetime | None = None, stream: str | None = None) -> None:
        self.snapshot, self.stream, self.steps = snapshot, stream, history_of(snapshot)
        known = None if stream is None else snapshot.stream(stream)
        self._stream_number = known.number if known else NOWHERE
        self._latest = snapshot.index.header.clock or 0
        self._clock = self._clock_of_space()
        self.now = self._clock if now is None else snapshot.micros(now)
        self._pieces = 0
        self._zones: list[str] = []

    @cached_property
    def all(self) -> Track:
        """Every step that has happened."""
        return self.of(self.steps.all)

    @cached_property
    def horizon(self) -> int:
        """How far what still lasts is known to have lasted: to the latest observation, or to `now`."""
        limit = max(self._clock, self.now)
        if self._latest <= limit:
            return min(self._latest, self.now)
        table, steps = self.steps.table, self.steps.all.steps[: self.steps.all.rows_before(limit + 1)]
        return min(int(np.maximum(table.ends(steps), table.untils(steps)).max(initial=0)), self.now)

    @cached_property
    def record(self) -> Windows:
        """From the first observation to the latest."""
        first = (
            self.steps.first_time if self.stream is None else next(iter(self.all.times[:1].tolist()), None)
        )
        return Windows.of(0, 0) if first is None or first > self.now else Windows.of(first, self.horizon + 1)

    @cached_property
    def running(self) -> Windows:
        """The record, and the time after it in which silence is no longer than it has been before."""
        longest = max(
            int(np.diff(self.all.times).max(initial=0)), self.snapshot.settings.silence_seconds * SECOND
        )
        return Windows(self.record.lows, np.minimum(self.record.highs + round(longest), self.now + 1))

    def of(self, track: Track) -> Track:
        """Returns the rows of a track that have happened, in the stream that is asked about."""
        if self._latest > self.now:
            track = track.taking(slice(track.rows_before(self.now + 1)))
        return track if self.stream is None else track.taking(self._in_stream(track.steps))

    def sightings(self, entity: Entity) -> Sightings:
        return self.of(self.steps.entity(entity.seq))  # type: ignore[return-value]

    def entities(self) -> list[Entity]:
        """Returns every entity that has been observed."""
        return self.snapshot.nodes(self.steps.keys(pages.SIGHTINGS))

    def was_removed(self, entity: Entity, before: int) -> bool:
        """True if the last word of a device was that it is gone, and has no state any more."""
        track = self.steps.entity(entity.seq)
        last = track.rows_before(before) - 1
        return last >= 0 and track.states[last] == pages.GAP and bool(track.details[last] & pages.ABSENT)

    def zone_code(self, zone: str) -> int:
        """Returns a place code for a person's zone: the location of that name, or else a negative number."""
        name = AWAY if zone == "not_home" else zone
        if located := self.snapshot.labelled(name, Location):
            return located[0].seq
        known = list(map(fold, self._zones))
        if fold(name) not in known:
            self._zones.append(name)
        return NOWHERE - 1 - [*known, fold(name)].index(fold(name))

    def place_name(self, code: int) -> str | None:
        return self.snapshot.label(code) if code >= NOWHERE else self._zones[NOWHERE - 1 - code]

    def spend(self, pieces: int) -> None:
        """Counts work against the request's budget, before the work is done."""
        self._pieces += pieces
        if self._pieces > MAX_PIECES:
            raise InvalidInput(
                f"that would cut the history into more than {MAX_PIECES:,} pieces; ask about a shorter "
                "period, or run `graphmem check` to find an observation with a mistyped year",
                limit="answer_pieces",
                maximum=MAX_PIECES,
            )

    def _clock_of_space(self) -> int:
        clock = times.now()
        if self._latest <= clock + CLOCK_SKEW:
            return max(clock, self._latest)
        steps = self.steps.all
        ahead = steps.steps[steps.rows_before(clock + CLOCK_SKEW) :]
        are_many = len(ahead) >= SIMULATED_STEPS or self.steps.table.has(pages.SERIES, ahead).any()
        if are_many and 2 * len(ahead) > len(steps):
            return self._latest
        return max([clock, *steps.times[: len(steps) - len(ahead)][-1:].tolist()])

    def _in_stream(self, steps: Ints) -> Mask:
        own: Mask = self.steps.table[pages.STREAM][steps] == self._stream_number
        return own


def are_summaries(snapshot: Snapshot, steps: Ints) -> Mask:
    """Marks the steps that hold hourly summaries of readings."""
    streams = history_of(snapshot).table[pages.STREAM][steps]
    hourly = [n for n in np.unique(streams).tolist() if snapshot.stream_name(n).endswith(HOURLY)]
    return np.isin(streams, hourly)
