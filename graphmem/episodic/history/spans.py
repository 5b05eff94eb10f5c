"""`spans`: selects the intervals that match a request's filters, and returns them as results."""

from collections.abc import Iterator

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.records import NOWHERE, Entity, Event, Location, StateRule
from graphmem.core.times import LATEST, SECOND
from graphmem.engine.transactions import identity
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot, T
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history import intervals
from graphmem.episodic.history.intervals import Intervals, Selection
from graphmem.episodic.history.limits import check_size
from graphmem.episodic.history.schema import DefineState, Grouping, Span, SpanFilters
from graphmem.episodic.history.where import region_named

MAX_RULES = 64


def spans(space: Space, request: SpanFilters) -> list[Span]:
    with space.reading() as snapshot:
        selection = selection_of(snapshot, request)
        chosen = list(chosen_intervals(selection, request))
        check_size(
            sum(len(each.starts) for each in chosen), "spans", "ask for a shorter period, or use measure"
        )
        found = [span for each in chosen for span in span_results(selection, each)]
        return sorted(found, key=lambda span: span.start)


def define_state(space: Space, request: DefineState) -> None:
    with space.writing() as draft:
        known = draft.named(request.entity, Entity)
        entity = (
            draft.one(request.entity, Entity)
            if known
            else identity.create(draft, Entity, request.entity, draft.now)
        )
        entity = draft.edit(entity, draft.now)
        for name in intervals.rules_named(entity, request.name):
            del entity.state_rules[name]
        if len(entity.state_rules) >= MAX_RULES:
            raise InvalidInput(f"an entity can have at most {MAX_RULES} defined states")
        entity.state_rules[request.name] = StateRule(
            request.above, request.below, _micros(request.bridge_seconds)
        )
        # The rule must outlast the readings, which retention may drop.
        entity.stated = True


def selection_of(snapshot: Snapshot, filters: SpanFilters) -> Selection:
    region = None if filters.location is None else region_named(snapshot, filters.location)
    stream = snapshot.stream(filters.stream or "")
    streams = None if filters.stream is None else {stream.number} if stream else set()
    return Selection(
        snapshot, history_of(snapshot), *snapshot.period(filters.since, filters.until), region, streams
    )


def chosen_intervals(
    selection: Selection, filters: SpanFilters, by: Grouping | None = None
) -> Iterator[Intervals]:
    """The intervals that the filters mean and that reach into the period. docs/history.md has the rules."""
    for found in _meant(selection, filters, by):
        if found.kind != "reading":
            found = intervals.bridged(found, _micros(filters.bridge_seconds))
        if len((found := selection.within(found)).starts):
            yield found


def span_results(selection: Selection, found: Intervals) -> Iterator[Span]:
    snapshot, since, until = selection.snapshot, selection.since, selection.until
    entity, values = snapshot.label(found.entity), found.values.values.tolist() if found.values else None
    for row, (start, end, place) in enumerate(zip(*(column.tolist() for column in found[3:6]), strict=True)):
        start, location = max(start, since), snapshot.label(place)
        lasts = end == LATEST and until > selection.horizon
        end = max(selection.horizon, start) if lasts else min(end, until)
        yield Span(
            label=found.label or location,
            kind=found.kind,
            entity=entity,
            location=location,
            value=values[row] if values else None,
            start=snapshot.when(start),
            end=None if lasts else snapshot.when(end),
            seconds=(end - start) / SECOND,
        )


def _meant(selection: Selection, filters: SpanFilters, by: Grouping | None) -> Iterator[Intervals]:
    snapshot = selection.snapshot
    named = None if filters.entity is None else _named(snapshot, filters.entity, Entity)
    # Going from one room of a flat to another is no new visit to the flat.
    whole = (
        None
        if filters.location is None or by == "location"
        else snapshot.named(filters.location, Location)[0].seq
    )
    if filters.event is not None or by == "event":
        yield from _events(selection, filters, named)
    elif (filters.state, filters.above, filters.below) != (None, None, None) or by == "state":
        for entity in _entities(selection) if named is None else named:
            yield from _states(selection, filters, entity)
    elif named is not None or by == "entity":
        wants_place = filters.location is not None or by == "location"
        for entity in _entities(selection) if named is None else named:
            yield from _of_entity(selection, entity, wants_place, whole)
    elif filters.location is not None or by == "location":
        yield from intervals.visits(selection, whole)
    else:
        yield from _events(selection, filters, None)


def _events(selection: Selection, filters: SpanFilters, entities: list[Entity] | None) -> Iterator[Intervals]:
    snapshot, history = selection.snapshot, selection.history
    named = filters.event is not None
    events = (
        _named(snapshot, filters.event, Event)
        if filters.event
        else snapshot.nodes(history.keys(pages.EVENTS))
    )
    sighted = None
    if entities is not None or filters.state is not None:
        sighted = np.zeros(len(history.table[pages.TIME]), np.bool_)
        for entity in _entities(selection) if entities is None else entities:
            track = history.entity(entity.seq)
            codes = None if filters.state is None else history.codes_of(filters.state, track.states)
            sighted[track.steps if codes is None else track.steps[np.isin(track.states, codes)]] = True
    for event in events:
        if entities is not None and event.subject not in (NOWHERE, *(entity.seq for entity in entities)):
            continue
        found = intervals.event_spans(selection, event)
        assert found.steps is not None
        wanted = np.ones(len(found.steps), np.bool_) if sighted is None else sighted[found.steps]
        if not named and event.subject != NOWHERE:
            # The caller's own words for a change replace ours.
            wanted &= ~history.table.has(pages.HAS_EVENTS, found.steps)
        only = entities[0].seq if entities and len(entities) == 1 else found.entity
        yield found.taking(wanted)._replace(entity=only)


def _states(selection: Selection, filters: SpanFilters, entity: Entity) -> Iterator[Intervals]:
    if (filters.above, filters.below) != (None, None):
        limits = {"above": filters.above, "below": filters.below}
        label = " and ".join(f"{word} {value:g}" for word, value in limits.items() if value is not None)
        rule = StateRule(filters.above, filters.below, _micros(filters.bridge_seconds))
        yield intervals.rule_spans(selection, entity, rule, label)
        return
    yield from intervals.state_spans(selection, entity, filters.state)
    for name in intervals.rules_named(entity, filters.state):
        yield intervals.defined_spans(selection, entity, name)


def _of_entity(
    selection: Selection, entity: Entity, wants_place: bool, whole: int | None
) -> Iterator[Intervals]:
    """What an entity's own history is mostly about: its readings, its states, its firings or its stays."""
    track, table = selection.history.entity(entity.seq), selection.history.table
    readings, states = (track.states == pages.READING).sum(), (track.states >= 0).sum()
    places = track.places[track.places >= 0]
    moves = bool(len(places)) and bool((places != places[0]).any())
    if wants_place and moves and not table.has(pages.TIMED, track.steps).all():
        yield intervals.stays(selection, entity, whole)
    elif readings and (track.details[track.states == pages.READING] >> pages.COUNT_SHIFT).sum() >= states:
        yield intervals.reading_spans(selection, entity)
    elif states:
        yield from intervals.state_spans(selection, entity)
    elif len(places) and 2 * table.has(pages.TIMED, track.steps).sum() <= len(track):
        yield intervals.stays(selection, entity, whole)
    else:
        yield intervals.sighting_spans(selection, entity)


def _entities(selection: Selection) -> list[Entity]:
    return selection.snapshot.nodes(selection.history.keys(pages.SIGHTINGS))


def _named(snapshot: Snapshot, name: str, kind: type[T]) -> list[T]:
    """A misspelt name must not read as "never"."""
    if not (found := snapshot.named(name, kind)):
        raise snapshot.unknown(name, kind)
    return found


def _micros(seconds: float) -> int:
    return round(seconds * SECOND)
