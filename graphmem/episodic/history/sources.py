"""Where spans come from: one entity's states, stays or sightings, one event's occurrences, or the visits."""

from collections.abc import Iterator, Mapping

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.records import NOWHERE, Entity, Event, StateRule
from graphmem.core.times import EARLIEST, LATEST
from graphmem.core.values import fold
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.repeats import repeat_times
from graphmem.episodic.episodes.tracks import Track
from graphmem.episodic.history.kinds import kind_of, states_meant
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.readings import readings_of
from graphmem.episodic.history.routine_spans import occurrences_of
from graphmem.episodic.history.span_table import (
    END,
    FINISH,
    NUMBER,
    ORIGIN,
    PLACE,
    SOURCE,
    START,
    Source,
    Spans,
)
from graphmem.episodic.history.states import interleaved, reports_of
from graphmem.episodic.history.stays import Stays, places_at
from graphmem.episodic.history.windows import Windows

# For each place that is wanted, the place that it counts as: itself, or the whole that it is part of.
Wholes = Mapping[int, int]


def state_spans(past: Past, entity: Entity, word: str | None = None) -> Iterator[Spans]:
    """Yields the spans of each reported state, or of all the states that an everyday word stands for.

    A state lasts until a different one, a reading or a gap. After a gap, the same state is the same span.
    """
    steps, track = past.steps, past.sightings(entity)
    reports = reports_of(steps, entity.seq, track, past.now)
    codes = steps.folded_states(reports.codes)
    labels = {code: steps.state_name(code) for code in np.unique(codes[codes >= 0]).tolist()}
    is_firing = len(codes) and (codes == codes[0]).all() and _are_timed(past, reports.steps)
    if word is not None:
        meant = states_meant(entity, word)
        own = [code for code, label in labels.items() if fold(label) in (meant or [fold(word)])]
        if not own and meant is None:
            return
        one = own[0] if own else int(codes.max(initial=0)) + 1
        labels = {one: labels[one] if len(own) == 1 and fold(labels[one]) == fold(word) else word}
        codes = np.where(np.isin(codes, own), one, codes)
    if is_firing:
        # A sensor that logs its firings has only one state, and says when each ended.
        found = Spans.of(Source("state"), reports.times, _ends(past, reports.steps), NOWHERE, reports.steps)
        known = None
    else:
        found, codes = _runs(reports.times, codes, reports.steps)
        known = found.taking(codes != pages.GAP).windows
    found.cells[PLACE] = places_at(track, found[ORIGIN])
    for code, label in labels.items():
        yield Spans(found.cells[:, codes == code], (Source("state", label, entity.seq, known),))


def rule_spans(past: Past, entity: Entity, rule: StateRule, label: str, period: tuple[int, int]) -> Spans:
    """Returns the times near the period during which the entity's readings keep to a rule."""
    readings = readings_of(past, entity, period[0] - rule.bridge, period[1] + rule.bridge)
    holds = readings.ends > readings.starts
    if rule.above is not None:
        holds &= readings.levels > rule.above
    if rule.below is not None:
        holds &= readings.levels < rule.below
    source = Source("state", label, entity.seq, Windows.covering(readings.starts, readings.ends))
    found = Spans.of(source, readings.starts[holds], readings.ends[holds], readings.places[holds])
    return found.bridged(max(rule.bridge, 1))


def rules_named(entity: Entity, state: str | None) -> list[str]:
    """Returns the names of the entity's defined states that spell `state`, or all of them."""
    return [name for name in entity.state_rules if state is None or fold(name) == fold(state)]


def event_spans(past: Past, event: Event) -> Spans:
    """An event lasts until its `end_time`. One without, or one that graphmem noticed, takes no time."""
    track = past.of(past.steps.event(event.seq))
    starts, places = track.times, past.steps.table[pages.PLACE][track.steps]
    if event.subject == NOWHERE:
        ends = _ends(past, track.steps)
    else:
        ends, own = starts, places_at(past.steps.entity(event.subject), starts)
        places = np.where(own == NOWHERE, places, own)
    source = Source("event", event.label, event.subject)
    found = Spans.of(source, starts, ends, places, track.steps)
    return found if event.routine == NOWHERE else _with_routine(past, event, found)


def visit_spans(
    past: Past, wholes: Wholes | None = None, *, since: int = EARLIEST, until_seen: bool = False
) -> Spans:
    """A visit lasts until its stream's next. Observations before `since` are left out.

    With `until_seen`, one whose last observation gave its own end lasts only until then, and one that is
    known only from sensors' firings takes no time, since those don't say how long anybody stayed.
    """
    table, track = past.steps.table, past.all.taking(slice(past.all.rows_before(since), None))
    times, steps = _with_overlapped_repeats(past, track.taking(table[pages.PLACE][track.steps] != NOWHERE))
    streams, places = table[pages.STREAM][steps], _as_wholes(table[pages.PLACE][steps], wholes)
    firsts = np.flatnonzero(np.diff(streams, prepend=NOWHERE) | np.diff(places, prepend=NOWHERE))
    starts = times[firsts]
    ends = np.where(np.diff(streams[firsts], append=NOWHERE) == 0, np.roll(starts, -1), LATEST)
    if until_seen and len(firsts):
        timed = table.has(pages.TIMED, steps)
        is_firing = timed & ~pages.are_bare(table[pages.PLACE][steps], table[pages.CUE][steps])
        ends = np.where(timed[np.roll(firsts, -1) - 1], np.maximum.reduceat(table.ends(steps), firsts), ends)
        ends = np.where(np.logical_and.reduceat(is_firing, firsts), starts, ends)
    return Spans.joined([Spans.of(Source("visit"), starts, ends, places[firsts], steps[firsts])])


def observation_spans(past: Past) -> Spans:
    """Returns each observation that has a place, as a visit that lasts only as long as it did."""
    table, steps = past.steps.table, past.all.steps
    found = Spans.of(Source("visit"), past.all.times, table.ends(steps), table[pages.PLACE][steps], steps)
    return found.taking(found[PLACE] != NOWHERE)


def stay_spans(past: Past, entity: Entity, wholes: Wholes | None = None, max_gap: int | None = None) -> Spans:
    """A stay lasts until the entity is seen elsewhere or missed, or has gone unseen for `max_gap`."""
    if has_zones(entity):
        return zone_spans(past, entity)
    return spans_of_stays(past, Stays(past.steps, entity, past.now, past.sightings(entity)), wholes, max_gap)


def spans_of_stays(past: Past, stays: Stays, wholes: Wholes | None, max_gap: int | None) -> Spans:
    places = _as_wholes(stays.places, wholes)
    arrives = np.diff(places, prepend=NOWHERE) != 0 if wholes else stays.starts
    starts = stays.times[arrives]
    ends = np.concatenate([starts[1:], [LATEST]])[: len(starts)]
    source = Source("stay", None, stays.entity.seq, Windows.of(*starts[:1].tolist() or [LATEST]))
    found = Spans.of(source, starts, ends, places[arrives])
    if max_gap is not None:
        found = found.cut(past, Windows.covering(stays.times, stays.untils + max_gap))
    return found.taking(found[PLACE] >= 0)


def has_zones(entity: Entity) -> bool:
    """True for a person or a tracker whose states are the zones that they are in."""
    if not entity.state_counts or not kind_of(entity).zones:
        return False
    # A camera's person may be "standing". Home Assistant's have a guid, and anybody's has been home.
    is_tracked = (entity.guid or entity.label).startswith(("person.", "device_tracker."))
    return is_tracked or any(fold(state) in ("home", "not_home") for state in entity.state_counts)


def zone_spans(past: Past, entity: Entity) -> Spans:
    """Returns a person's states as stays. A zone that is also a location counts as that location."""
    parts = []
    for found in state_spans(past, entity):
        found.cells[PLACE] = past.zone_code(found.sources[0].label or "")
        parts.append(Spans(found.cells, (found.sources[0]._replace(kind="stay", label=None),)))
    return Spans.joined(parts)


def sighting_spans(past: Past, entity: Entity, *, with_repeats: bool = False) -> Spans:
    """Returns each observation of the entity, until its `end_time`, or else its last repeat if asked."""
    track = past.sightings(entity)
    track = track.taking((track.places >= NOWHERE) & (track.states != pages.GAP))
    ends = _ends(past, track.steps)
    ends = np.maximum(ends, np.minimum(track.untils, past.now)) if with_repeats else ends
    return Spans.of(
        Source("sighting", entity.label, entity.seq), track.times, ends, track.places, track.steps
    )


def _with_routine(past: Past, event: Event, observed: Spans) -> Spans:
    """Adds the occurrences of the routine that an event names, but for those observed by that name."""
    starts, ends, steps = occurrences_of(past, event)
    is_new = observed[START].searchsorted(ends, side="right") == observed[END].searchsorted(starts)
    starts, ends, steps = starts[is_new], ends[is_new].clip(max=past.now), steps[is_new]
    learned = Spans.of(observed.sources[0], starts, ends, past.steps.table[pages.PLACE][steps], steps)
    cells = Spans.joined([observed, learned]).cells
    cells[SOURCE] = 0
    return Spans(cells, observed.sources)


def _runs(times: Ints, codes: Ints, steps: Ints) -> tuple[Spans, Ints]:
    """Returns a span for each run of one code among the reports, and the code of each."""
    # Of reports at one time, the last stands.
    rows = np.flatnonzero(np.diff(times, append=LATEST) > 0)
    rows = rows[np.diff(codes[rows], prepend=pages.NO_STATE) != 0]
    starts, codes = times[rows], codes[rows]
    found = Spans.of(
        Source("state"), starts, np.append(starts[1:], LATEST)[: len(rows)], NOWHERE, steps[rows]
    )
    told = np.flatnonzero(codes != pages.GAP)
    if len(told) < len(codes) and len(told):
        is_new = np.diff(codes[told], prepend=pages.NO_STATE) != 0
        span = is_new.cumsum() - 1
        for column, ends in ((ORIGIN, is_new), (NUMBER, is_new), (FINISH, np.roll(is_new, -1))):
            found.cells[column, told] = found[column][told[ends]][span]
    return found, codes


def _ends(past: Past, steps: Ints) -> Ints:
    """When each step ends: at its `end_time` if it has one, and at LATEST if that is still to come."""
    table = past.steps.table
    ends = np.where(table.has(pages.TIMED, steps), table.ends(steps), table[pages.TIME][steps])
    return np.where(ends > past.now, LATEST, ends)


def _are_timed(past: Past, steps: Ints) -> bool:
    table = past.steps.table
    return bool((table.has(pages.TIMED, steps) & ~table.has(pages.STATED, steps)).all())


def _as_wholes(places: Ints, wholes: Wholes | None) -> Ints:
    if not wholes:
        return places
    distinct, which = np.unique(places, return_inverse=True)
    return np.array([wholes.get(place, place) for place in distinct.tolist()], np.int64)[which]


def _with_overlapped_repeats(past: Past, steps: Track) -> tuple[Ints, Ints]:
    """Returns the steps' times and numbers by stream and time, with the repeats that a late step splits."""
    table = past.steps.table
    times, numbers = steps.cells[:, table[pages.STREAM][steps.steps].argsort(kind="stable")]
    ends = np.where(table.has(pages.TIMED, numbers), times, table.ends(numbers))
    borders = np.flatnonzero(np.diff(table[pages.STREAM][numbers])) + 1
    overlapped = numbers[
        np.concatenate(list(map(interleaved, np.split(times, borders), np.split(ends, borders))))
    ]
    if not len(overlapped):
        return times, numbers
    repeats = [
        (s.time + after, s.number)
        for s in past.steps.steps(overlapped)
        for after in repeat_times(s).tolist() or [s.end - s.time]
        if s.time + after <= past.now
    ]
    times, numbers = np.concatenate([np.stack([times, numbers]), pages.as_table(repeats, 2)], axis=1)
    order = np.lexsort((numbers, times, table[pages.STREAM][numbers]))
    return times[order], numbers[order]
