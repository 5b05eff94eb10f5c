"""The space as one question sees it, and the result that running a query gives."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity
from graphmem.core.times import EARLIEST, LATEST
from graphmem.core.values import fold
from graphmem.engine.transactions.snapshot import Snapshot, T
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.episodes.tracks import Track
from graphmem.episodic.history.calendar import MAX_YEARS
from graphmem.episodic.history.intervals import Selection
from graphmem.retrieval.questions.schema import MAX_LISTED, Bound, Filters, Series
from graphmem.semantic.notes.schema import Note
from graphmem.semantic.notes.scoring import present

_PEOPLE = ("person", "people", "human", "user", "resident", "guest", "character")
_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "==": operator.eq}


@dataclass
class Result:
    value: Any
    # Without its full stop.
    text: str
    evidence: Sequence[Any] = ()
    notes: list[Note] = field(default_factory=list)
    series: Series | None = None


def series_of(keys: Iterable[Any], values: list[float], by: str) -> Series | None:
    """`by` is "time" for seconds. None if there are too many to list."""
    if len(values) > MAX_LISTED:
        return None
    return Series(unit="seconds" if by == "time" else "times", keys=list(map(str, keys)), values=values)


class Days(NamedTuple):
    """Consecutive local days. `borders` has when each begins, and when the last one ends."""

    dates: list[date]
    borders: Ints


class Scene:
    """With a `now` of the caller's own, nothing after it is known."""

    def __init__(self, snapshot: Snapshot, now: datetime | None, stream: str | None) -> None:
        self.snapshot, self.stream, self.now = snapshot, stream, present(snapshot, now)
        self.known_until = LATEST if now is None else self.now + 1

    @cached_property
    def history(self) -> StepIndex:
        return history_of(self.snapshot)

    def selection(
        self, since: int = EARLIEST, until: int = LATEST, region: set[int] | None = None
    ) -> Selection:
        stream = self.snapshot.stream(self.stream or "")
        streams = None if self.stream is None else {stream.number} if stream else set()
        return Selection(self.snapshot, self.history, since, until, region, streams)

    @cached_property
    def record(self) -> tuple[int, int]:
        """From the first observation to the latest."""
        times = self.history.all.times
        last = min(self.selection().horizon, self.known_until - 1)
        return (times.item(0), last) if len(times) else (self.now, self.now)

    def period(self, filters: Filters) -> tuple[int, int]:
        if filters.at is not None:
            return (at := self.snapshot.micros(filters.at)), at + 1
        since, until = self.snapshot.period(filters.since, filters.until)
        return since, min(until, self.known_until)

    def days(self, first: int, last: int) -> Days:
        """Those that hold the two times, and all between."""
        start, end = self.snapshot.when(first).date(), self.snapshot.when(max(first, last)).date()
        if end.year - start.year > MAX_YEARS:
            raise InvalidInput(f"the period is longer than {MAX_YEARS} years; ask about a shorter one")
        dates = [start + timedelta(number) for number in range((end - start).days + 2)]
        return Days(dates[:-1], np.array([self.at(day) for day in dates], np.int64))

    def at(self, day: date, clock: time = time()) -> int:
        return self.snapshot.micros(datetime.combine(day, clock))

    def named(self, names: list[str], kind: type[T]) -> list[T]:
        """A misspelt name must not read as "never"."""
        found: dict[int, T] = {}
        for name in names:
            if not (things := self.snapshot.named(name, kind)):
                raise self.snapshot.unknown(name, kind)
            found.update((thing.seq, thing) for thing in things)
        return list(found.values())

    def observed(self) -> list[Entity]:
        return self.snapshot.nodes(self.history.keys(pages.SIGHTINGS))

    def is_eventful(self, track: Track) -> bool:
        """Whether most of its steps tell of something that happened, and not of how things stand."""
        return bool(
            2 * self.history.table.has(pages.HAS_EVENTS | pages.TIMED, track.steps).sum() > len(track)
        )

    def is_timed(self, track: Track) -> bool:
        return bool(2 * self.history.table.has(pages.TIMED, track.steps).sum() > len(track))

    def has_readings(self, entity: Entity) -> bool:
        return bool((self.history.entity(entity.seq).states == pages.READING).any())

    def is_person(self, entity: Entity) -> bool:
        """It is filed as one, has acted, or has a stream of its own."""
        if entity.category is not None:
            return fold(entity.category) in _PEOPLE
        acted = (self.history.entity(entity.seq).details & pages.IS_ACTOR).any()
        return bool(acted) or self.snapshot.stream(entity.label) is not None


def passes(number: Any, limit: Bound) -> Any:
    """For a number, or an array of them."""
    return _OPERATORS[limit.op](number, limit.value)
