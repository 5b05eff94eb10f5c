"""The space as one question sees it, and the result that running a query gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from graphmem.core.errors import NotFound
from graphmem.core.records import Entity
from graphmem.core.times import LATEST
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot, T
from graphmem.episodic.causes.schema import Link
from graphmem.episodic.episodes.history_pages import TIMED
from graphmem.episodic.history.name_resolution import things_named
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.schema import Span
from graphmem.episodic.history.selecting import is_person, mostly
from graphmem.episodic.history.span_table import END, FINISH, ORIGIN, START, Spans
from graphmem.retrieval.questions.schema import MAX_EVIDENCE, MAX_LISTED, Filters, Series
from graphmem.semantic.facts.visibility import seen_from
from graphmem.semantic.notes.schema import Note


@dataclass
class Result:
    """A value, and a clause that says it, with no capital and no full stop.

    `remarks` are sentences to follow.
    """

    value: Any
    text: str
    evidence: Sequence[Any] = ()
    series: Series | None = None
    unit: str | None = None
    remarks: list[str] = field(default_factory=list)
    chain: list[Link] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def series_of(figures: Mapping[Any, float], unit: str | None) -> Series | None:
    """Returns the figures for a chart, or None if there are too many to list."""
    if len(figures) > MAX_LISTED:
        return None
    return Series(unit=unit or "", keys=list(map(str, figures)), values=list(figures.values()))


class Scene(Past):
    """A space's past, with the means to call other capabilities on it."""

    def __init__(self, space: Space, snapshot: Snapshot, now: datetime | None, stream: str | None) -> None:
        super().__init__(seen_from(snapshot, stream), now, stream)
        self.space, self._given_now = space, now
        # Notes and facts that are dated ahead are hidden only from a caller who says when it is.
        self.known_until = LATEST if now is None else self.now + 1

    def of_stream(self, stream: str | None) -> "Scene":
        if self.snapshot.stream(stream or "") is None:
            raise NotFound(f"space {self.snapshot.name!r} has no stream named {stream!r}")
        return Scene(self.space, self.snapshot, self._given_now, stream)

    def period(self, filters: Filters) -> tuple[int, int]:
        if filters.at is not None:
            return (at := self.snapshot.micros(filters.at)), at + 1
        since, until = self.snapshot.period(filters.since, filters.until)
        return since, min(until, self.known_until)

    def is_now(self, filters: Filters) -> bool:
        # A query that was printed and run again is a moment old.
        return filters.at is not None and 0 <= self.now - self.snapshot.micros(filters.at) < 1_000_000

    def named(self, names: list[str], kind: type[T]) -> list[T]:
        return things_named(self.snapshot, names, kind)

    def fires(self, entity: Entity) -> bool:
        """True for a sensor that logs by itself when it is used, and has no states."""
        track = self.steps.entity(entity.seq)
        is_fixed = len(set(track.places[track.places >= 0][-500:].tolist())) <= 1 and not is_person(
            self, entity
        )
        is_timed = len(entity.state_counts) <= 1 and is_fixed and mostly(self, track, TIMED)
        return is_timed and any(len(step.sightings) == 1 for step in self.steps.steps(track.steps[-5:]))

    def evidence(self, found: Spans) -> list[Span]:
        """Returns the latest spans as results. Where one moment was asked about, the whole span is shown."""
        found = found.taking(slice(-MAX_EVIDENCE, None))
        if (found.lengths == 1).all():
            ends = found[FINISH].clip(found[ORIGIN], found[ORIGIN].clip(self.horizon))
            found = found.with_columns({START: found[ORIGIN], END: ends})
        return found.results(self)
