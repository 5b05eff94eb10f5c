"""Intervals: states, events, visits and readings as columns of starts and ends, read from the step index."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.core.records import NOWHERE, Entity, Event, StateRule
from graphmem.core.times import LATEST, now
from graphmem.core.values import fold
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.repeats import repeat_times
from graphmem.episodic.episodes.step_index import Readings, StepIndex
from graphmem.episodic.episodes.tracks import Sightings, Track
from graphmem.episodic.history.states import reports_of
from graphmem.episodic.history.stays import Stays

# As in Home Assistant, a meter that falls by more than a tenth has been reset. Less is noise.
RESET_BELOW = 0.9

Kind = Literal["state", "event", "visit", "stay", "sighting", "reading"]


class Values(NamedTuple):
    """Of each reading: itself, and what is known of the time up to the next, thinned readings included."""

    values: Floats
    counts: Ints
    lowest: Floats
    highest: Floats
    levels: Floats
    # The rise of a meter since the reading before.
    rises: Floats


class Intervals(NamedTuple):
    """Spans of one kind with one label, in order of their starts. One that still lasts ends at LATEST."""

    kind: Kind
    # A state or an event. Visits and stays have none, and go by their places.
    label: str | None
    entity: int
    starts: Ints
    ends: Ints
    places: Ints
    # The step of each event or sighting.
    steps: Ints | None = None
    values: Values | None = None

    def taking(self, rows: Mask | Ints) -> "Intervals":
        return self._replace(
            starts=self.starts[rows],
            ends=self.ends[rows],
            places=self.places[rows],
            steps=None if self.steps is None else self.steps[rows],
            values=None if self.values is None else Values(*(column[rows] for column in self.values)),  # type: ignore[arg-type]
        )


@dataclass(frozen=True)
class Selection:
    """A period, and the places and stream numbers that are wanted. None stands for all."""

    snapshot: Snapshot
    history: StepIndex
    since: int
    until: int
    region: set[int] | None = None
    streams: set[int] | None = None

    @cached_property
    def horizon(self) -> int:
        """How far what still lasts is known to have lasted: to the space's latest observation."""
        steps, clock = self.history.all, self.snapshot.index.header.clock or 0
        # The end of an event may have been announced ahead of time.
        return min(clock, max(now(), steps.times.item(-1))) if len(steps) else clock

    def within(self, spans: Intervals) -> Intervals:
        """Those that start in the period or reach into it, in a place that is wanted."""
        reach = (spans.starts >= self.since) | ((spans.ends > self.since) & (self.since < self.horizon))
        reach |= (spans.ends > self.since) & (spans.ends != LATEST)
        wanted = reach & (spans.starts < self.until) & (self.since < self.until)
        if self.region is not None:
            wanted &= np.isin(spans.places, list(self.region))
        return spans if wanted.all() else spans.taking(wanted)

    def in_streams(self, track: Track) -> Mask | slice:
        if self.streams is None:
            return slice(None)
        return np.isin(self.history.table[pages.STREAM][track.steps], list(self.streams))

    def sightings(self, entity: Entity) -> Sightings:
        track = self.history.entity(entity.seq)
        return track.taking(self.in_streams(track))


def state_spans(selection: Selection, entity: Entity, state: str | None = None) -> Iterator[Intervals]:
    """A state lasts until a different one, a reading or a gap."""
    history, track = selection.history, selection.sightings(entity)
    reports = reports_of(history, entity.seq, track)
    codes = history.folded_states(reports.codes)
    if len(codes) and (codes == codes[0]).all() and _are_timed(history, reports.steps).all():
        # A sensor that logs its firings has only one state, and says when each ended.
        starts, ends = reports.times, history.table.ends(reports.steps)
    else:
        # Of reports at one time, the last stands.
        stands = np.diff(reports.times, append=LATEST) > 0
        times, codes = reports.times[stands], codes[stands]
        changes = np.diff(codes, prepend=pages.NO_STATE) != 0
        starts, codes = times[changes], codes[changes]
        ends = np.append(starts[1:], LATEST)[: len(starts)]
    wanted = np.unique(codes[codes >= 0]).tolist() if state is None else history.codes_of(state, codes)
    order, places = codes.argsort(kind="stable"), _places_at(track, starts)
    firsts, beyonds = (codes[order].searchsorted(wanted, side).tolist() for side in ("left", "right"))
    for code, first, beyond in zip(wanted, firsts, beyonds, strict=True):
        rows = order[first:beyond]
        yield Intervals("state", history.state_name(code), entity.seq, starts[rows], ends[rows], places[rows])


def event_spans(selection: Selection, event: Event) -> Intervals:
    """An event lasts until its `end_time`. One without, or one that graphmem noticed, takes no time."""
    table, track = selection.history.table, selection.history.event(event.seq)
    track = track.taking(selection.in_streams(track))
    starts, steps, places = track.times, track.steps, table[pages.PLACE][track.steps]
    if event.subject == NOWHERE:
        ends = np.where(table.has(pages.TIMED, steps), table.ends(steps), starts)
    else:
        ends, own = starts, _places_at(selection.history.entity(event.subject), starts)
        places = np.where(own == NOWHERE, places, own)
    return Intervals("event", event.label, event.subject, starts, ends, places, steps)


def visits(selection: Selection, whole: int | None = None) -> Iterator[Intervals]:
    """A visit lasts until its stream's next. With `whole`, moves within the region are one visit to it."""
    table, steps = selection.history.table, selection.history.all
    steps = steps.taking(table[pages.PLACE][steps.steps] != NOWHERE)
    steps = steps.taking(selection.in_streams(steps))
    times, numbers = _with_overlapped_repeats(selection.history, steps)
    streams, places = table[pages.STREAM][numbers], table[pages.PLACE][numbers]
    if whole is not None:
        places = np.where(np.isin(places, list(selection.region or ())), whole, places)
    arrives = (np.diff(streams, prepend=NOWHERE) != 0) | (np.diff(places, prepend=NOWHERE) != 0)
    streams, starts, places = streams[arrives], times[arrives], places[arrives]
    ends = np.where(np.diff(streams, append=NOWHERE) == 0, np.roll(starts, -1), LATEST)
    yield Intervals("visit", None, NOWHERE, starts, ends, places).taking(starts.argsort(kind="stable"))


def stays(selection: Selection, entity: Entity, whole: int | None = None) -> Intervals:
    """A stay lasts until the entity is seen elsewhere, or is missed there."""
    known = Stays(selection.history, entity, LATEST, selection.sightings(entity))
    starts, places = known.times[known.starts], known.run_places
    if whole is not None:
        places = np.where(np.isin(places, list(selection.region or ())), whole, places)
        arrives = np.diff(places, prepend=NOWHERE) != 0
        starts, places = starts[arrives], places[arrives]
    ends = np.append(starts[1:], LATEST)[: len(starts)]
    return Intervals("stay", None, entity.seq, starts, ends, places).taking(places >= 0)


def sighting_spans(selection: Selection, entity: Entity) -> Intervals:
    """Each observation of the entity, until its `end_time` if it has one."""
    track, table = selection.sightings(entity), selection.history.table
    track = track.taking(track.places >= NOWHERE)
    ends = np.where(table.has(pages.TIMED, track.steps), table.ends(track.steps), track.times)
    return Intervals("sighting", entity.label, entity.seq, track.times, ends, track.places, track.steps)


def reading_spans(selection: Selection, entity: Entity, margin: int = 0) -> Intervals:
    """A reading holds until the next, or until a gap. `margin` widens the period."""
    track = selection.sightings(entity)
    times, values, thinned = _readings(selection, entity, track, margin)
    ends = np.append(times[1:], LATEST)[: len(times)]
    if ((track.states == pages.GAP) | (track.states >= 0)).any():
        reports = reports_of(selection.history, entity.seq, track)
        gaps = np.append(reports.times[reports.codes != pages.READING], LATEST)
        ends = np.minimum(ends, gaps[gaps.searchsorted(times, side="right")])
    known = values_of(Readings(times, values, thinned))
    return Intervals("reading", entity.label, entity.seq, times, ends, _places_at(track, times), values=known)


def values_of(readings: Readings) -> Values:
    times, values, thinned = readings
    rises = np.zeros(len(values))
    rises[1:] = _rise(values[:-1], values[1:])
    known = Values(values, np.ones(len(values), np.int64), values, values, values, rises)
    return _with_thinned(known, times, thinned) if thinned.shape[1] else known


def _rise(earlier: Floats, later: Floats) -> Floats:
    """How much a meter has counted between two readings. After a reset it counts from 0."""
    return np.where((later < RESET_BELOW * earlier) & (later >= 0), later, later - earlier)


def rule_spans(selection: Selection, entity: Entity, rule: StateRule, label: str) -> Intervals:
    """The times during which the entity's readings keep to a rule."""
    readings = reading_spans(selection, entity, rule.bridge)
    assert readings.values is not None
    holds = readings.ends > readings.starts
    if rule.above is not None:
        holds &= readings.values.levels > rule.above
    if rule.below is not None:
        holds &= readings.values.levels < rule.below
    held = readings._replace(kind="state", label=label, values=None).taking(holds)
    return bridged(held, max(rule.bridge, 1))


def defined_spans(selection: Selection, entity: Entity, name: str) -> Intervals:
    return rule_spans(selection, entity, entity.state_rules[name], name)


def rules_named(entity: Entity, state: str | None) -> list[str]:
    """The names of the entity's defined states that spell `state`, or all of them."""
    return [name for name in entity.state_rules if state is None or fold(name) == fold(state)]


def bridged(spans: Intervals, bridge: int) -> Intervals:
    """Spans joined across the pauses that are shorter than `bridge`. Visits join only in one place."""
    if not bridge or not len(spans.starts):
        return spans
    if spans.label is None:
        parts = [
            bridged(spans.taking(spans.places == place)._replace(label=""), bridge)
            for place in np.unique(spans.places)
        ]
        starts, ends, places = (
            np.concatenate(column) for column in zip(*(part[3:6] for part in parts), strict=True)
        )
        return spans._replace(starts=starts, ends=ends, places=places).taking(starts.argsort(kind="stable"))
    reached = np.maximum.accumulate(spans.ends)
    begins = np.append(True, spans.starts[1:] - bridge >= reached[:-1])
    return spans.taking(begins)._replace(ends=reached[np.append(begins[1:], True)])


def _with_overlapped_repeats(history: StepIndex, steps: Track) -> tuple[Ints, Ints]:
    """Times and step numbers, by stream and time.

    Repeats count apart where a late step falls between them.
    """
    table = history.table
    times, numbers = steps.cells[:, table[pages.STREAM][steps.steps].argsort(kind="stable")]
    ends = np.where(table.has(pages.TIMED, numbers), times, table.ends(numbers))
    overlapped = numbers[:-1][(ends[:-1] > times[1:]) & (np.diff(table[pages.STREAM][numbers]) == 0)]
    if not len(overlapped):
        return times, numbers
    repeats = [
        (s.time + after, s.number)
        for s in history.steps(overlapped)
        for after in repeat_times(s).tolist() or [s.end - s.time]
    ]
    times, numbers = np.concatenate([np.stack([times, numbers]), pages.as_table(repeats, 2)], axis=1)
    order = np.lexsort((numbers, times, table[pages.STREAM][numbers]))
    return times[order], numbers[order]


def _readings(selection: Selection, entity: Entity, track: Sightings, margin: int) -> Readings:
    history = selection.history
    if len(track) == len(history.entity(entity.seq)):
        return history.readings(entity.seq, selection.since - margin, selection.until + margin)
    # Saved readings don't say whose stream they are, so those of one stream come from the records.
    steps = history.steps(np.sort(track.steps[track.states == pages.READING]))
    found, thinned = pages.reading_tables(
        (s, seen) for s in steps for seen in s.sightings if seen.entity == entity.seq
    )
    order = found[1].argsort(kind="stable")
    return Readings(found[1, order], found[2, order].view(np.float64), thinned[1:])


def _with_thinned(known: Values, times: Ints, thinned: Ints) -> Values:
    rows = times.searchsorted(thinned[0], side="right") - 1
    lowest, highest, mean, increase = np.ascontiguousarray(thinned[2:]).view(np.float64)
    known = Values(*(column.copy() for column in known))  # type: ignore[arg-type]
    known.counts[rows] += thinned[1]
    known.lowest[rows], known.highest[rows], known.levels[rows] = lowest, highest, mean
    known.rises[np.minimum(rows + 1, len(times) - 1)] = increase
    return known


def _places_at(track: Sightings, times: Ints) -> Ints:
    """Where the entity was last placed by each time, or NOWHERE."""
    placed = track.taking(track.places >= 0)
    if not len(placed):
        return np.full(len(times), NOWHERE)
    return np.append(placed.places, NOWHERE)[placed.times.searchsorted(times, side="right") - 1]


def _are_timed(history: StepIndex, steps: Ints) -> Mask:
    return history.table.has(pages.TIMED, steps) & ~history.table.has(pages.STATED, steps)
