"""`spans` and `define_state`, and the lowering of their filters to the history plan."""

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity, Event, StateRule
from graphmem.core.times import LATEST, SECOND
from graphmem.engine.transactions import identity
from graphmem.engine.transactions.access import Space
from graphmem.episodic.history.limits import check_size
from graphmem.episodic.history.name_resolution import places_named, things_named
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.plan import Match, When, matching, windows_of
from graphmem.episodic.history.readings import Readings, readings_of
from graphmem.episodic.history.schema import DefineState, Span, SpanFilters
from graphmem.episodic.history.selecting import Select, region_of, sensors_selected
from graphmem.episodic.history.sources import rules_named
from graphmem.episodic.history.span_table import END, NUMBER, Source, Spans
from graphmem.episodic.history.windows import Windows

MAX_RULES = 64


def spans(space: Space, request: SpanFilters) -> list[Span]:
    with space.reading() as snapshot:
        past = Past(snapshot, request.now, request.stream)
        match = match_of(past, request)
        found, windows = matching(past, match), windows_of(past, match)
        sensors = [(each, reading_spans(past, each, windows)) for each in matched_readings(past, match)]
        size = len(found) + sum(len(own) for _, own in sensors)
        check_size(size, "spans", "ask for a shorter period, or use measure")
        results = found.results(past, match.when.until)
        results += (
            span for each, own in sensors for span in reading_results(past, each, own, match.when.until)
        )
        return sorted(results, key=lambda span: span.start)


def match_of(past: Past, filters: SpanFilters, by: str | None = None) -> Match:
    """Lowers the filters of `spans` and `measure`."""
    select = Select(
        entities=things_named(past.snapshot, filter(None, [filters.entity]), Entity),
        events=things_named(past.snapshot, filter(None, [filters.event]), Event),
        places=places_named(past, filter(None, [filters.location])),
        state=filters.state,
        above=filters.above,
        below=filters.below,
        bridge=round(filters.bridge_seconds * SECOND),
        by=by,
    )
    return Match(select, When(*past.snapshot.period(filters.since, filters.until)))


def matched_readings(past: Past, match: Match) -> list[Readings]:
    """Returns the readings near its period, in the wanted places, of each sensor that a match means."""
    region, when = region_of(past, match.select)[0], match.when
    found = [
        readings_of(past, entity, when.since, when.until) for entity in sensors_selected(past, match.select)
    ]
    return found if region is None else [each.taking(np.isin(each.places, list(region))) for each in found]


def reading_spans(past: Past, readings: Readings, windows: Windows) -> Spans:
    """Returns the times in the windows for which each reading held. A span's number is its reading's row."""
    found = Spans.of(
        Source("reading", readings.meaning.label), readings.starts, readings.ends, readings.places
    )
    found.cells[END] = np.where(
        readings.ends == LATEST, np.maximum(readings.starts, past.horizon), readings.ends
    )
    return found.cut(past, windows)


def reading_results(past: Past, readings: Readings, found: Spans, until: int = LATEST) -> list[Span]:
    """Returns the spans of readings as callers get them, with their values."""
    results = found.results(past, until)
    for span, value in zip(results, readings.reported[found[NUMBER]].tolist(), strict=True):
        span.entity, span.value, span.unit = span.label, value, readings.meaning.unit
    return results


def define_state(space: Space, request: DefineState) -> None:
    with space.writing() as draft:
        known = draft.named(request.entity, Entity)
        entity = (
            draft.one(request.entity, Entity)
            if known
            else identity.create(draft, Entity, request.entity, draft.now)
        )
        entity = draft.edit(entity, draft.now)
        for name in rules_named(entity, request.name):
            del entity.state_rules[name]
        if len(entity.state_rules) >= MAX_RULES:
            raise InvalidInput(f"an entity can have at most {MAX_RULES} defined states")
        bridge = round(request.bridge_seconds * SECOND)
        entity.state_rules[request.name] = StateRule(request.above, request.below, bridge)
        # The rule must outlast the readings, which retention may drop.
        entity.stated = True
