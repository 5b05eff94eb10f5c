"""Changes: what appeared, vanished, moved or changed state."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from graphmem.core.records import NOWHERE
from graphmem.core.times import LATEST, MINUTE
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import SIGHTINGS, absent_from
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.episodes.tracks import Track
from graphmem.episodic.history.limits import at_most
from graphmem.episodic.history.moves import Found, Spots, carried, instance_changes
from graphmem.episodic.history.name_resolution import occupants, region_named
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.schema import Change, Changes
from graphmem.episodic.history.sources import rule_spans
from graphmem.episodic.history.span_table import END, START
from graphmem.episodic.history.states import reports_of
from graphmem.episodic.history.stays import Stays

# A longer pause parts one run, such as a robot's patrol, from the next.
BETWEEN_RUNS = 30 * MINUTE


def changes(space: Space, request: Changes) -> list[Change]:
    with space.reading() as snapshot:
        history = history_of(snapshot)
        since, until = snapshot.period(request.since, request.until)
        region = None if request.location is None else region_named(snapshot, request.location)
        entities = (
            snapshot.nodes(history.keys(SIGHTINGS))
            if region is None
            else occupants(snapshot, history, region)
        )
        every = (
            (change, entity)
            for entity in entities
            for stays in [Stays(history, entity, until - 1)]
            for change in chain(
                position_changes(snapshot, stays, since, until),
                _state_changes(stays, since, until),
                _defined_changes(snapshot, stays, since, until),
            )
            if region is None or change.places & region
        )
        found = at_most(every, "changes", "ask for a shorter period")
        return [
            Change(
                time=snapshot.when(c.time),
                label=e.label,
                node_id=e.id,
                kind=c.kind,
                before=c.before,
                after=c.after,
                category=e.category,
                position=c.position,
                from_position=c.from_position,
                first_look=c.kind == "appeared" and _is_first_look(snapshot, c),
            )
            for c, e in sorted(found, key=lambda pair: pair[0].time)
        ]


def _is_first_look(snapshot: Snapshot, change: Found) -> bool:
    """True unless the place, or without one the space, was observed on an earlier run."""
    history = history_of(snapshot)
    tracks: list[Track] = [history.place(place) for place in change.places if place >= 0]
    known = [
        np.append(track.times[: track.rows_before(change.time)], change.time)
        for track in tracks or [history.all]
    ]
    return not any((np.diff(times) > BETWEEN_RUNS).any() for times in known)


def position_changes(snapshot: Snapshot, stays: Stays, since: int, until: int) -> Iterator[Found]:
    """When the entity appeared, vanished and moved."""
    entity = stays.entity
    spots = Spots(stays.history, entity.seq, stays.track.taking(slice(stays.track.rows_before(until))))
    found = (
        instance_changes(snapshot, spots, since) if entity.detected else _moves(snapshot, stays, spots, since)
    )
    if entity.guid is not None and not entity.detected:
        # Without a guid, two positions may be two things with one label.
        found = chain(found, carried(snapshot, spots, since))
    return (change for change in found if change.time >= since)


def _moves(snapshot: Snapshot, stays: Stays, spots: Spots, since: int) -> Iterator[Found]:
    times, codes = stays.times[stays.starts], stays.run_places
    for run in range(int(times.searchsorted(since)), len(times)):
        time, code, earlier = times.item(run), codes.item(run), codes.item(run - 1) if run else NOWHERE
        # After an absence, the place that it was last seen in.
        before = absent_from(earlier) if earlier < NOWHERE else earlier
        old = new = None
        if len(spots.positioned):
            old = spots.last_in(times.item(max(run - 1 - (earlier < NOWHERE), 0)), time)
            new = spots.first_in(time, times.item(run + 1) if run + 1 < len(times) else LATEST)
        if code < 0:
            yield Found(time, "vanished", snapshot.label(before), None, {before}, old, old)
        elif before in (NOWHERE, code):
            yield Found(time, "appeared", None, snapshot.label(code), {code}, new)
        else:
            yield Found(time, "moved", snapshot.label(before), snapshot.label(code), {before, code}, new, old)


def _state_changes(stays: Stays, since: int, until: int) -> Iterator[Found]:
    history = stays.history
    reports = reports_of(history, stays.entity.seq, stays.track)
    told = (reports.codes >= 0) & (reports.times < until)
    times, codes = reports.times[told], reports.codes[told]
    for row in np.flatnonzero((np.diff(history.folded_states(codes)) != 0) & (times[1:] >= since)).tolist():
        before, after = map(history.state_name, codes[row : row + 2].tolist())
        time = times.item(row + 1)
        yield Found(time, "changed_state", before, after, {stays.place_at(time)})


def _defined_changes(snapshot: Snapshot, stays: Stays, since: int, until: int) -> Iterator[Found]:
    """A state that is defined by readings comes from none, and ends in none."""
    for name, rule in stays.entity.state_rules.items():
        spans = rule_spans(Past(snapshot), stays.entity, rule, name, (since, until))
        for times, before, after in ((spans[START], None, name), (spans[END], name, None)):
            for time in times[(times >= since) & (times < until)].tolist():
                yield Found(time, "changed_state", before, after, {stays.place_at(time)})
