"""Looks up the position that an entity was believed to have at a given time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphmem.core.records import NOWHERE, Entity, Pose
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import ABSENT, POSITIONED, absent_from
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.episodes.tracks import Sightings


class Fix(NamedTuple):
    entity: Entity
    position: list[float]
    place: int
    # When it was last seen there, and from where.
    time: int
    vantage: Pose | None


def seen_from(vantage: Pose | None) -> list[float] | None:
    return None if vantage is None else [vantage.x, vantage.y, vantage.yaw]


def last_positioned(track: Sightings) -> tuple[int, int | None]:
    """The row of the latest position, or NOWHERE, and the time of the sighting that ended it, if one did.

    As in observing, it ends when the entity is found to be gone, or to be in another place.
    """
    rows = np.flatnonzero(track.details & POSITIONED)
    if not len(rows):
        return NOWHERE, None
    untils = track.untils
    row = rows.item(np.lexsort((track.steps[rows], untils[rows]))[-1])
    later = (untils > untils[row]) | ((untils == untils[row]) & (track.steps > track.steps[row]))
    places, place = track.places[later], track.places.item(row)
    ends = track.details[later] & ABSENT > 0
    if place != NOWHERE:
        ends = np.where(
            ends, np.isin(places, (NOWHERE, absent_from(place))), ~np.isin(places, (NOWHERE, place))
        )
    return row, int(track.times[later][ends].min()) if ends.any() else None


def fixes_at(snapshot: Snapshot, entities: Iterable[Entity], at: int) -> list[Fix]:
    """Of those entities that had a position at that time, in the order given."""
    found: dict[int, Fix | None] = {}
    history: StepIndex | None = None
    rows: dict[int, list[Entity]] = {}
    for entity in entities:
        settled = entity.positioned_at
        # After a late run, the entity's place is that run's, so its steps must be read.
        if settled is not None and settled <= (entity.seen_at or settled) <= at:
            if entity.position is not None:
                found[entity.seq] = Fix(entity, entity.position, entity.place, settled, entity.vantage)
            continue
        history = history or history_of(snapshot)
        track = history.entity(entity.seq)
        track = track.taking(slice(track.rows_before(at + 1)))
        row, ended = last_positioned(track)
        if row != NOWHERE and ended is None:
            found[entity.seq] = None
            rows.setdefault(track.steps.item(row), []).append(entity)
    for step in history.steps(sorted(rows)) if history else ():
        sightings = {seen.entity: seen for seen in step.sightings}
        for entity in rows[step.number]:
            seen = sightings[entity.seq]
            # Of a sighting's repeats, the first and the last position are kept.
            is_early = at - step.time < seen.until - at
            position = (seen.anchor if is_early else None) or seen.position or []
            found[entity.seq] = Fix(entity, position, seen.place, min(seen.until, at), seen.vantage)
    return [fix for fix in found.values() if fix]
