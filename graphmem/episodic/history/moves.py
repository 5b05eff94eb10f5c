"""Finds the moves of things that have positions: of instances, and of things with a guid."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.geometry import separation
from graphmem.core.records import NOWHERE
from graphmem.core.times import MINUTE, SECOND
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import ABSENT, MOVED, POSITIONED, QUIET
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.episodic.episodes.tracks import Sightings

# An instance that is back in its spot within this time was only hidden.
HIDDEN = MINUTE
# Moves with no longer a pause between them are one.
PAUSE = 5 * SECOND
# A labelled thing has moved once it is this many times `position_tolerance` from where it lay.
TOLERANCES = 2


class Found(NamedTuple):
    """A change of one entity."""

    time: int
    kind: Literal["appeared", "vanished", "moved", "changed_state"]
    before: str | None
    after: str | None
    places: set[int]
    position: list[float] | None = None
    from_position: list[float] | None = None


class Spots:
    """The places and positions in the rows of one entity's track."""

    def __init__(self, history: StepIndex, entity: int, track: Sightings) -> None:
        self.history, self.entity, self.track = history, entity, track
        self.positioned = np.flatnonzero(track.details & POSITIONED)

    def position(self, row: int) -> list[float] | None:
        return self.history.sighting(self.track.steps.item(row), self.entity).position

    def is_tracked(self, row: int) -> bool:
        return self.history.sighting(self.track.steps.item(row), self.entity).glimpses is not None

    def first_in(self, since: int, until: int) -> list[float] | None:
        """The first position that was given in the period."""
        for row in self._rows_in(since, until)[:1]:
            seen = self.history.sighting(self.track.steps.item(row), self.entity)
            return seen.anchor or seen.position
        return None

    def last_in(self, since: int, until: int) -> list[float] | None:
        return next(map(self.position, self._rows_in(since, until)[-1:]), None)

    def _rows_in(self, since: int, until: int) -> Ints:
        rows = self.track.between(since, until)
        return self.positioned[slice(*self.positioned.searchsorted((rows.start, rows.stop)))]


def instance_changes(snapshot: Snapshot, spots: Spots, since: int) -> Iterator[Found]:
    """An absence that ends elsewhere is one move. What was really another instance is left out."""
    track, tolerance = spots.track, snapshot.settings.position_tolerance
    retired = np.flatnonzero(track.details & (ABSENT | QUIET) == ABSENT | QUIET)
    track = track.taking(slice(retired.item(-1) + 1 if len(retired) else 0, None))
    track = track.taking((track.details & (ABSENT | POSITIONED) > 0) | (track.places != NOWHERE))
    spots, absent, details = (
        Spots(spots.history, spots.entity, track),
        track.details & ABSENT > 0,
        track.details,
    )
    # A stretch is the rows of one absence, or of one rest in one spot.
    begins = (details & MOVED > 0) | np.diff(absent, prepend=~absent[:1])
    begins[1:] |= (np.diff(track.places) != 0) & (details[1:] & QUIET == 0) & ~absent[1:]
    firsts = np.flatnonzero(begins).tolist()
    rests = [(a, b - 1) for a, b in zip(firsts, [*firsts[1:], len(track)], strict=False) if not absent[a]]
    times: list[int] = track.times.tolist()
    start = None
    for at, (first, last) in enumerate(rests):
        after = rests[at + 1][0] if at + 1 < len(rests) else None
        if times[last + 1 if after is None and last + 1 < len(times) else after or first] < since:
            continue
        place, position = track.places.item(last), spots.position(last)
        if at == 0:
            yield Found(times[first], "appeared", None, snapshot.label(place), {place}, position)
        label, is_gone = snapshot.label(place), last + 1 < len(times) and absent[last + 1]
        gone = (
            Found(times[last + 1], "vanished", label, None, {place}, position, position) if is_gone else None
        )
        if after is None:
            yield from filter(None, [gone])
            return
        end = rests[at + 1][1]
        new_place, new = track.places.item(end), spots.position(end)
        stayed = separation(position, new) <= tolerance if position and new else place == new_place
        # The tracker marks every move that it claims, so any other return of its own is to the same spot.
        if gone and (stayed or spots.is_tracked(after)) and not details[after] & MOVED:
            if times[after] - gone.time >= HIDDEN:
                yield gone
                yield Found(times[after], "appeared", None, snapshot.label(new_place), {new_place}, new)
            continue
        start = start or (place, position)
        goes_on = at + 2 < len(rests) and times[rests[at + 2][0]] - times[after] <= PAUSE
        if not goes_on:
            before, places = snapshot.label(start[0]), {start[0], new_place}
            yield Found(times[after], "moved", before, snapshot.label(new_place), places, new, start[1])
            start = None


def carried(snapshot: Snapshot, spots: Spots, since: int) -> Iterator[Found]:
    """The moves within one place. Those between places follow from the stays."""
    track, least = spots.track, TOLERANCES * snapshot.settings.position_tolerance
    if not len(spots.positioned) or track.untils[spots.positioned].max() < since:
        return
    rows = spots.positioned[max(int(track.times[spots.positioned].searchsorted(since)) - 1, 0) :]
    lay: list[float] = []
    place, move = NOWHERE, None
    for row, step in zip(rows.tolist(), spots.history.steps(track.steps[rows]), strict=True):
        seen = next(seen for seen in step.sightings if seen.entity == spots.entity)
        for time, position in (
            (step.time, seen.anchor or seen.position or []),
            (seen.until, seen.position or []),
        ):
            if (seen.place != place and not track.details[row] & QUIET) or len(position) != len(lay):
                lay = position
            place = seen.place
            if move and time - move.time > PAUSE and (time != seen.until or not seen.anchor):
                yield move
                move = None
            if separation(lay, position) > least:
                label = snapshot.label(place)
                move = Found(
                    time, "moved", label, label, {place}, position, move.from_position if move else lay
                )
                lay = position
            elif move:
                move = move._replace(position=position)
    yield from filter(None, [move])
