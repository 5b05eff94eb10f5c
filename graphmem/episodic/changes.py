"""What appeared, vanished, moved or changed state."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from graphmem.episodic.chronicle import Chronicle, absent_from
from graphmem.episodic.stays import Stays
from graphmem.episodic.whereabouts import occupants, region_named
from graphmem.model.records import NOWHERE
from graphmem.model.world import CHANGES, Change, Changes
from graphmem.space.access import Space, handles
from graphmem.space.snapshot import Snapshot


class _Found(NamedTuple):
    time: int
    kind: Literal["appeared", "vanished", "moved", "changed_state"]
    before: str | None
    after: str | None
    places: set[int]


@handles(CHANGES)
def changes(space: Space, request: Changes) -> list[Change]:
    with space.reading() as now:
        chronicle = now.view(Chronicle)
        since, until = now.period(request.since, request.until)
        region = None if request.location is None else region_named(now, request.location)
        entities = (
            now.nodes(sorted(chronicle.entities)) if region is None else occupants(now, chronicle, region)
        )
        found = [
            (change, entity)
            for entity in entities
            for stays in [Stays(chronicle, entity, until - 1)]
            for change in (*_moves(now, stays, since), *_state_changes(stays, since, until))
            if region is None or change.places & region
        ]
        return [
            Change(
                time=now.when(c.time),
                label=e.label,
                node_id=e.id,
                kind=c.kind,
                before=c.before,
                after=c.after,
            )
            for c, e in sorted(found, key=lambda pair: pair[0].time)
        ]


def _moves(space: Snapshot, stays: Stays, since: int) -> Iterator[_Found]:
    times, codes = stays.times[stays.starts], stays.run_places
    for run in range(int(times.searchsorted(since)), len(times)):
        time, code, earlier = times.item(run), codes.item(run), codes.item(run - 1) if run else NOWHERE
        # After an absence, the place that it was last seen in.
        before = absent_from(earlier) if earlier < NOWHERE else earlier
        if code < 0:
            yield _Found(time, "vanished", space.label(before), None, {before})
        elif before in (NOWHERE, code):
            yield _Found(time, "appeared", None, space.label(code), {code})
        else:
            yield _Found(time, "moved", space.label(before), space.label(code), {before, code})


def _state_changes(stays: Stays, since: int, until: int) -> Iterator[_Found]:
    track, entity = stays.track, stays.entity.seq
    period = track.between(since, until)
    codes = np.array(track.states[: period.stop])
    rows = np.flatnonzero(codes >= 0)
    for i in np.flatnonzero((np.diff(codes[rows]) != 0) & (rows[1:] >= period.start)).tolist():
        before, after = (
            str(stays.chronicle.sighting(track.steps[row], entity).state) for row in rows[i : i + 2]
        )
        time = track.times[rows[i + 1]]
        yield _Found(time, "changed_state", before, after, {stays.place_at(time)})
