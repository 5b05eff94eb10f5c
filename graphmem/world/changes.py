"""Changes: what appeared, vanished, moved or changed state."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from graphmem.core.records import NOWHERE
from graphmem.episodes.step_index import StepIndex, absent_from
from graphmem.space.access import Space
from graphmem.space.snapshot import Snapshot
from graphmem.world.schema import Change, Changes
from graphmem.world.stays import Stays
from graphmem.world.where import occupants, region_named


class _Found(NamedTuple):
    time: int
    kind: Literal["appeared", "vanished", "moved", "changed_state"]
    before: str | None
    after: str | None
    places: set[int]


def changes(space: Space, request: Changes) -> list[Change]:
    with space.reading() as snapshot:
        step_index = snapshot.view(StepIndex)
        since, until = snapshot.period(request.since, request.until)
        region = None if request.location is None else region_named(snapshot, request.location)
        entities = (
            snapshot.nodes(sorted(step_index.entities))
            if region is None
            else occupants(snapshot, step_index, region)
        )
        found = [
            (change, entity)
            for entity in entities
            for stays in [Stays(step_index, entity, until - 1)]
            for change in (*_moves(snapshot, stays, since), *_state_changes(stays, since, until))
            if region is None or change.places & region
        ]
        return [
            Change(
                time=snapshot.when(c.time),
                label=e.label,
                node_id=e.id,
                kind=c.kind,
                before=c.before,
                after=c.after,
            )
            for c, e in sorted(found, key=lambda pair: pair[0].time)
        ]


def _moves(snapshot: Snapshot, stays: Stays, since: int) -> Iterator[_Found]:
    times, codes = stays.times[stays.starts], stays.run_places
    for run in range(int(times.searchsorted(since)), len(times)):
        time, code, earlier = times.item(run), codes.item(run), codes.item(run - 1) if run else NOWHERE
        # After an absence, the place that it was last seen in.
        before = absent_from(earlier) if earlier < NOWHERE else earlier
        if code < 0:
            yield _Found(time, "vanished", snapshot.label(before), None, {before})
        elif before in (NOWHERE, code):
            yield _Found(time, "appeared", None, snapshot.label(code), {code})
        else:
            yield _Found(time, "moved", snapshot.label(before), snapshot.label(code), {before, code})


def _state_changes(stays: Stays, since: int, until: int) -> Iterator[_Found]:
    track, entity = stays.track, stays.entity.seq
    period = track.between(since, until)
    codes = np.array(track.states[: period.stop])
    rows = np.flatnonzero(codes >= 0)
    for i in np.flatnonzero((np.diff(codes[rows]) != 0) & (rows[1:] >= period.start)).tolist():
        before, after = (
            str(stays.step_index.sighting(track.steps[row], entity).state) for row in rows[i : i + 2]
        )
        time = track.times[rows[i + 1]]
        yield _Found(time, "changed_state", before, after, {stays.place_at(time)})
