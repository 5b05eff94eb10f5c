"""Keeps an entity's last place, time and state in its record, so that Cypher can see them.

A sighting that arrives in order updates them by a few rules. One that is older than what is stored changes
nothing. Any other has them read from the history again.
"""

from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np
from msgspec.structs import replace

from graphmem.core.records import NOWHERE, Entity, Latest, Seen, Step
from graphmem.core.times import LATEST
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.episodic.episodes.tracks import Sightings
from graphmem.episodic.history.past_positions import last_positioned
from graphmem.episodic.history.states import state_at
from graphmem.episodic.history.stays import Stays

# A sighting, its step, and the sighting as it was before the draft repeated it.
Change = tuple[Step, Seen, Seen | None]


def continued(snapshot: Snapshot, known: Latest | None, changes: list[Change]) -> Latest | None:
    """None where these sightings don't simply follow what is known."""
    if known is not None and known.position is not None:
        return None
    if len(changes) > 1:
        changes.sort(key=lambda change: (change[0].time, change[0].number))
    latest = Latest(horizon=changes[0][0].time - 1) if known is None else replace(known)
    for step, seen, before in changes:
        number, is_later = step.number, before is None and step.time > latest.horizon
        if before is not None:
            same = (before.place, before.present) == (seen.place, seen.present)
            follows = same and number == latest.step and seen.until >= before.until
        else:
            follows = is_later or (step.time == latest.horizon and NOWHERE != latest.step < number)
        if not follows:
            if _is_outdated(latest, seen):
                continue
            return None
        if not seen.present:
            if latest.adrift:
                return None
            latest.lasts &= seen.place != latest.place
        elif seen.place != NOWHERE:
            if latest.adrift and not is_later:
                return None
            latest.place, latest.seen, latest.lasts, latest.adrift = seen.place, seen.until, True, False
            latest.location, latest.placed = snapshot.label(seen.place), step.time
        elif seen.position is not None:
            latest.adrift = True
            if seen.mapped or not latest.lasts:
                latest.location, latest.seen = None, seen.until
            elif latest.location is None:
                return None
        if seen.state is not None:
            latest.state, latest.stated = seen.state, step.time
        latest.horizon, latest.step = seen.until, number
    return latest


def _is_outdated(latest: Latest, seen: Seen) -> bool:
    """True if the entity's stored place and state are both newer than this sighting."""
    tells_place = seen.place != NOWHERE or seen.position is not None
    newer = [latest.placed] * tells_place + [latest.stated] * (seen.state is not None)
    is_plain = latest.step != NOWHERE and not latest.adrift
    return bool(is_plain and newer and all(time is not None and seen.until < time for time in newer))


def from_history(snapshot: Snapshot, history: StepIndex, entity: Entity) -> Latest | None:
    """None for an entity that was never sighted."""
    track = history.entity(entity.seq)
    if not len(track):
        return None
    stays = Stays(history, entity, LATEST)
    found = stays.with_unplaced(snapshot, stays.latest(snapshot, 1))
    untils, placed = track.untils, track.times[track.places >= 0]
    stated = track.times[(track.states != pages.NO_STATE) & (track.states != pages.GAP)]
    latest = Latest(
        horizon=int(untils.max()),
        step=track.steps.item(-1) if (untils[:-1] <= track.times[-1]).all() else NOWHERE,
        place=max(stays.run_places.tolist()[::-1], key=lambda place: place >= 0) if len(placed) else NOWHERE,
        lasts=stays.place != NOWHERE,
        adrift=bool(((track.places == NOWHERE) & (track.details & pages.POSITIONED > 0)).any()),
        placed=placed.item(-1) if len(placed) else None,
        stated=stated.item(-1) if len(stated) else None,
        state=state_at(history, entity.seq, LATEST),
    )
    if found:
        latest.location, latest.seen = found[-1].location, snapshot.micros(found[-1].last_seen)
    if entity.positioned_at is None:
        row, ended = last_positioned(track)
        if row != NOWHERE and ended is None:
            latest.position = history.sighting(track.steps.item(row), entity.seq).position
    return latest


def as_drafted(history: StepIndex, steps: dict[int, Step], gone: list[int], episodes: list[int]) -> StepIndex:
    """As much of the history as `from_history` reads, with `steps` in place of those of their numbers.

    It lacks the steps that are `gone`, and the other steps of those episodes.
    """
    return cast(StepIndex, _Drafted(history, steps, gone, episodes))


class _Drafted:
    def __init__(
        self, history: StepIndex, steps: dict[int, Step], gone: list[int], episodes: list[int]
    ) -> None:
        self._history, self._steps, self.state_name = history, steps, history.state_name
        self._replaced, self._episodes = np.array([*steps, *gone], np.int64), np.array(episodes, np.int64)
        self._tracks: dict[int, Sightings] = {}
        self._sighted: dict[int, list[tuple[Step, Seen]]] = {}
        for step in steps.values():
            for seen in step.sightings:
                self._sighted.setdefault(seen.entity, []).append((step, seen))

    def entity(self, seq: int) -> Sightings:
        if seq not in self._tracks:
            history, track = self._history, self._history.entity(seq)
            stale = np.isin(track.steps, self._replaced)
            if len(self._episodes):
                stale |= np.isin(history.table[pages.EPISODE][track.steps], self._episodes)
            new = [history.row_of(step, seen) for step, seen in self._sighted.get(seq, ())]
            cells = np.concatenate([track.cells[:, ~stale], pages.as_table(new, len(track.cells))], axis=1)
            self._tracks = {seq: Sightings(cells[:, np.lexsort((cells[1], cells[0]))])}
        return self._tracks[seq]

    def steps(self, numbers: Iterable[int]) -> Iterator[Step]:
        numbers = list(map(int, numbers))
        stored = self._history.steps(number for number in numbers if number not in self._steps)
        return (self._steps.get(number) or next(stored) for number in numbers)

    def sighting(self, number: int, entity: int) -> Seen:
        return next(seen for seen in next(self.steps([number])).sightings if seen.entity == entity)
