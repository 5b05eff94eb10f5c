"""Stays: an entity's sightings, read in order of time as intervals in one place."""

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.records import NOWHERE, Entity
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import MEASURED, POSITIONED, QUIET, absent_from
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.episodic.episodes.tracks import Sightings
from graphmem.episodic.history.past_positions import last_positioned, seen_from
from graphmem.episodic.history.schema import Stay

# How far back within a stay to look for its last position and confidence.
_DETAIL_ROWS = 8


def places_at(track: Sightings, times: Ints) -> Ints:
    """Returns where the entity was last placed by each time, or NOWHERE."""
    placed = track.taking(track.places >= 0)
    if not len(placed):
        return np.full(len(times), NOWHERE)
    return np.append(placed.places, NOWHERE)[placed.times.searchsorted(times, side="right") - 1]


class Stays:
    """What was known of one entity's whereabouts at time `at`.

    The columns have a row for each sighting that tells where it is. A run is a stretch of rows
    with one place code: a stay, or an absence if the code is negative.
    """

    def __init__(self, history: StepIndex, entity: Entity, at: int, track: Sightings | None = None) -> None:
        self.history, self.entity, self.at = history, entity, at
        self.track = track = history.entity(entity.seq) if track is None else track
        known = track.rows_before(at + 1)
        self.places: Ints = track.places[:known]
        self.times: Ints = track.times[:known]
        self.untils: Ints = track.untils[:known]
        self.rows: Ints = np.arange(known)
        if known and self.places.min() < 0:
            self._take(np.flatnonzero(self.places != NOWHERE))
        if (self.untils[:-1] > self.times[1:]).any():
            self._split_overlaps(at)
        np.minimum(self.untils, at, out=self.untils)
        if len(self.places) and self.places.min() < 0:
            self._drop_idle_absences()
        if entity.positioned_at is not None:
            self._follow_the_map()
        arrives = np.ones(len(self.places), np.bool_)
        np.not_equal(self.places[1:], self.places[:-1], out=arrives[1:])
        self.starts: Ints = np.flatnonzero(arrives)
        self._is_measured = False

    def _take(self, rows: Ints) -> None:
        self.places, self.times = self.places[rows], self.times[rows]
        self.untils, self.rows = self.untils[rows], self.rows[rows]

    def _split_overlaps(self, at: int) -> None:
        """A late sighting can fall between another's repeats. The last repeat then has a row of its own."""
        count = len(self.times)
        is_cut = (self.untils[:-1] > self.times[1:]) & (self.untils[:-1] <= at)
        # So has that of the late sighting, if it was repeated for at least as long.
        outlasts = is_cut & (self.untils[:-1] <= self.untils[1:]) & (self.untils[1:] <= at)
        overlapping = np.union1d(np.flatnonzero(is_cut), np.flatnonzero(outlasts) + 1)
        self._take(np.concatenate([np.arange(count), overlapping]))
        self.times[count:] = self.untils[count:]
        self._take(self.times.argsort(kind="stable"))
        np.minimum(self.untils[:-1], self.times[1:], out=self.untils[:-1])

    def _drop_idle_absences(self) -> None:
        """Not finding it somewhere else ends no stay."""
        present = self.places >= 0
        latest = np.maximum.accumulate(np.where(present, np.arange(len(present)), -1))
        ends = (latest >= 0) & (self.places == absent_from(0) - self.places[latest])
        self._take(np.flatnonzero(present | ends))

    def _follow_the_map(self) -> None:
        """Where only the map changed under it, the whole stay is in the place that is known now."""
        places = self.places
        changes = np.flatnonzero(np.diff(places, prepend=places[:1]))
        is_quiet = (
            (self.track.details[self.rows[changes]] & QUIET > 0)
            & (places[changes] >= 0)
            & (places[changes - 1] >= 0)
        )
        if is_quiet.any():
            self.places = places = places.copy()
            for at in np.flatnonzero(is_quiet)[::-1].tolist():
                places[changes[at - 1] if at else 0 : changes[at]] = places[changes[at]]

    @property
    def run_places(self) -> Ints:
        return self.places[self.starts]

    @property
    def place(self) -> int:
        """Where it is at the end, or NOWHERE."""
        return max(int(self.places[-1]), NOWHERE) if len(self.places) else NOWHERE

    def place_at(self, time: int) -> int:
        row = int(self.times.searchsorted(time, side="right")) - 1
        return max(int(self.places[row]), NOWHERE) if row >= 0 else NOWHERE

    def latest(self, snapshot: Snapshot, count: int) -> list[Stay]:
        """The last `count` stays, oldest first."""
        runs = np.flatnonzero(self.run_places >= 0)
        wanted = runs[max(len(runs) - count, 0) :].tolist()
        first = self.rows[self.starts[wanted[0]] :].min() if wanted else len(self.track)
        self._is_measured = bool((self.track.details[first:] & MEASURED).any())
        # One round trip for the records that hold positions, rather than one for each stay.
        list(
            self.history.steps(
                self.track.steps[rows[-1]] for run in wanted if (rows := self._measured_rows(run))
            )
        )
        return [stay for run in wanted if (stay := self._stay(snapshot, run))]

    def with_unplaced(self, snapshot: Snapshot, stays: list[Stay]) -> list[Stay]:
        """Adds a latest position that came without a place to the `latest` stays."""
        track = self.track.taking(slice(self.track.rows_before(self.at + 1)))
        unplaced = (track.places == NOWHERE) & (track.details & POSITIONED > 0)
        if not unplaced.any():
            return stays
        row, ended = last_positioned(track)
        if not unplaced[row] or (len(self.times) and self.times[-1] > track.untils[row]):
            return stays
        seen = self.history.sighting(track.steps.item(row), self.entity.seq)
        details = {
            "position": seen.position,
            "confidence": seen.confidence,
            "seen_from": seen_from(seen.vantage),
        }
        lasts = bool(stays) and stays[-1].until is None
        if lasts and not seen.mapped:
            # A sensor's report says nothing against the place that is known.
            return [*stays[:-1], stays[-1].model_copy(update=details)]
        begun = track.times[
            unplaced & (track.times >= (self.times[-1] if len(self.times) else track.times[0]))
        ]
        since = snapshot.when(begun.item(0) if len(begun) else track.times.item(row))
        if lasts:
            stays = [*stays[:-1], stays[-1].model_copy(update={"until": since})]
        stay = Stay(
            label=self.entity.label,
            node_id=self.entity.id,
            location=None,
            since=since,
            until=None if ended is None else snapshot.when(ended),
            last_seen=snapshot.when(min(seen.until, self.at)),
            **details,
        )
        return [*stays, stay]

    def _measured_rows(self, run: int) -> list[int]:
        """The track's rows near the end of a stay that gave a position or a confidence."""
        if not self._is_measured:
            return []
        beyond = self.starts.item(run + 1) if run + 1 < len(self.starts) else len(self.times)
        rows = self.rows[max(self.starts.item(run), beyond - _DETAIL_ROWS) : beyond]
        return rows[self.track.details[rows] & MEASURED > 0].tolist()  # type: ignore[no-any-return]

    def _stay(self, snapshot: Snapshot, run: int) -> Stay | None:
        first = self.starts.item(run)
        ended = run + 1 < len(self.starts)
        beyond = self.starts.item(run + 1) if ended else len(self.times)
        location = snapshot.label(self.places.item(first))
        if location is None:
            return None
        position = confidence = vantage = None
        for row in reversed(self._measured_rows(run)):
            seen = self.history.sighting(self.track.steps.item(row), self.entity.seq)
            if position is None:
                position = seen.position
            vantage = vantage or seen.vantage
            confidence = seen.confidence if confidence is None else confidence
            if position is not None and confidence is not None:
                break
        return Stay(
            label=self.entity.label,
            node_id=self.entity.id,
            location=location,
            since=snapshot.when(self.times.item(first)),
            until=snapshot.when(self.times.item(beyond)) if ended else None,
            last_seen=snapshot.when(self.untils.item(beyond - 1)),
            position=position,
            confidence=confidence,
            seen_from=seen_from(vantage),
        )
