"""The plan's first operator: which spans some names stand for. docs/history.md has the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE, Entity, Event, Location, StateRule, Thing
from graphmem.core.times import EARLIEST, LATEST
from graphmem.core.values import fold
from graphmem.engine.transactions.identity import parts_of
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.tracks import Track
from graphmem.episodic.history import sources
from graphmem.episodic.history.appliances import appliance_of, as_of_plug, is_power_sensor, running_spans
from graphmem.episodic.history.changes import position_changes
from graphmem.episodic.history.kinds import kind_of, states_meant, table
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.readings import has_readings
from graphmem.episodic.history.span_table import END, FINISH, PLACE, SOURCE, START, STEP, Source, Spans
from graphmem.episodic.history.stays import Stays, places_at

# "whereabouts" are stays, or the sightings of what is seen only as something happens.
Of = Literal[
    "events", "states", "readings", "stays", "whereabouts", "sightings", "moves", "visits", "holdings"
]


@dataclass(frozen=True)
class Select:
    """All fields must hold, and of a list any one. `of` follows from the others if it is None."""

    of: Of | None = None
    entities: Sequence[Entity] = ()
    events: Sequence[Event] = ()
    # Locations, which include their parts, and the codes of zones.
    places: Sequence[int] = ()
    exclude: Sequence[Thing] = ()
    # Entities that must all be in the observation too.
    involving: Sequence[Entity] = ()
    state: str | None = None
    above: float | None = None
    below: float | None = None
    bridge: int = 0
    # What the spans will be grouped by, which decides what they are if nothing else does.
    by: str | None = None
    # False takes what is seen only as events happen to be there only then, and not until it is seen
    # elsewhere.
    lasting: bool = True
    max_gap: int | None = None
    with_repeats: bool = False


def selected(past: Past, select: Select, period: tuple[int, int] = (EARLIEST, LATEST)) -> Spans:
    """Returns the spans that `select` means, uncut. Those far from the period may be missing."""
    region, wholes = region_of(past, select)
    found = Spans.joined(part.bridged(select.bridge) for part in _parts(past, select, wholes, period))
    for entity in select.involving:
        found = found.taking(np.isin(found[STEP], _steps_with(past, entity, None)))
    return found if region is None else found.taking(np.isin(found[PLACE], list(region)))


def sensors_selected(past: Past, select: Select) -> list[Entity]:
    """Returns the entities of which `select` means the readings, and for which `selected` gives nothing."""
    if _subject(select) != "entities":
        return []
    return [entity for entity in _entities(past, select) if _history_of(past, select, entity) == "readings"]


def region_of(past: Past, select: Select) -> tuple[set[int] | None, dict[int, int]]:
    """Returns the wanted places, or None for all, and for each the named place that it is part of."""
    snapshot, wholes = past.snapshot, dict[int, int]()
    for place in select.places:
        parts = parts_of(snapshot, [snapshot.thing(place)]) if place >= 0 else {place}
        wholes |= dict.fromkeys(parts - wholes.keys(), place)
    shut = parts_of(snapshot, [thing for thing in select.exclude if isinstance(thing, Location)])
    region = set(wholes or past.steps.keys(pages.PLACES)) - shut if wholes or shut else None
    # Going from one room of a flat to another is no new visit to the flat.
    return region, {} if select.by == "location" else wholes


def is_person(past: Past, entity: Entity) -> bool:
    """True if the entity is filed as a person, has acted, or has a stream of its own name."""
    if (kind := kind_of(entity).key) or entity.category is not None:
        return kind == "person"
    acted = (past.steps.entity(entity.seq).details & pages.IS_ACTOR).any()
    return bool(acted) or past.snapshot.stream(entity.label) is not None


def mostly(past: Past, track: Track, flags: int) -> bool:
    """True if most of a track's steps have one of the flags."""
    return bool(2 * past.steps.table.has(flags, track.steps).sum() > len(track))


def _subject(select: Select) -> str:
    if select.of == "holdings":
        return "holdings"
    if select.events or select.of == "events" or select.by == "event":
        return "events"
    if (select.state, select.above, select.below) != (None,) * 3 or "state" in (
        select.by,
        str(select.of)[:-1],
    ):
        return "states"
    if select.entities or select.by == "entity" or select.of not in (None, "visits"):
        return "entities"
    return "visits" if select.places or select.by == "location" or select.of else "events"


def _entities(past: Past, select: Select) -> list[Entity]:
    left_out = {thing.seq for thing in (*select.exclude, *select.involving)}
    return [entity for entity in select.entities or past.entities() if entity.seq not in left_out]


def _parts(past: Past, select: Select, wholes: sources.Wholes, period: tuple[int, int]) -> Iterator[Spans]:
    match _subject(select):
        case "events":
            yield from _events(past, select)
        case "holdings":
            yield from _holdings(past, select)
        case "states":
            for entity in _entities(past, select):
                yield from _states(past, select, entity, period)
        case "entities":
            for entity in _entities(past, select):
                yield from _of_entity(past, select, entity, wholes)
        case _ if select.lasting or not mostly(past, past.all, pages.HAS_EVENTS | pages.TIMED):
            yield sources.visit_spans(past, wholes)
        case _:
            yield sources.observation_spans(past)


def _events(past: Past, select: Select) -> Iterator[Spans]:
    left_out, parts = {thing.seq for thing in select.exclude}, []
    for event in select.events or past.snapshot.nodes(past.steps.keys(pages.EVENTS)):
        if event.seq not in left_out:
            found = sources.event_spans(past, event)
            if not select.events and event.subject != NOWHERE:
                # The caller's own words for a change replace ours.
                found = found.taking(~past.steps.table.has(pages.HAS_EVENTS, found[STEP]))
            parts.append(found.bridged(select.bridge))
    found = Spans.joined(parts)
    if select.by == "entity" or len(select.entities) == 1:
        yield from _attributed(past, select, found)
    elif select.entities or select.state is not None:
        rows = [_rows_with(past, found, entity, select.state) for entity in _entities(past, select)]
        yield from _by_source(found.taking(np.logical_or.reduce([np.zeros(len(found), np.bool_), *rows])))
    else:
        yield from parts


def _attributed(past: Past, select: Select, found: Spans) -> Iterator[Spans]:
    """Yields an event once for each entity that was observed with it, and once if none was."""
    region = region_of(past, select)[0]
    alone = np.full(len(found), not select.entities and select.state is None and not select.involving)
    for entity in _entities(past, select):
        rows = _rows_with(past, found, entity, select.state)
        alone &= ~rows
        own, track = found.taking(rows), past.steps.entity(entity.seq)
        # The knife that was put down in the kitchen is in the drawer, and either place may be asked for.
        places = np.where(
            np.isin(own[STEP], track.steps[track.places >= 0]), places_at(track, own[START]), NOWHERE
        )
        is_own = places != NOWHERE if region is None else np.isin(places, list(region))
        yield from _by_source(
            own.with_columns({PLACE: np.where(is_own, places, own[PLACE])}), entity=entity.seq
        )
    yield from _by_source(found.taking(alone))


def _by_source(found: Spans, **changes: Any) -> Iterator[Spans]:
    for number in np.unique(found[SOURCE]).tolist():
        cells = found.cells[:, found[SOURCE] == number]
        cells[SOURCE] = 0
        yield Spans(cells, (found.sources[number]._replace(**changes),))


def _rows_with(past: Past, found: Spans, entity: Entity, state: str | None) -> Mask:
    """Which spans began in a step that has the entity.

    A change that graphmem noticed is its subject's alone.
    """
    subjects = np.array([source.entity for source in found.sources], np.int64)[found[SOURCE]]
    steps = _steps_with(past, entity, state)
    rows: Mask = (subjects == NOWHERE) & np.isin(found[STEP], steps)
    return np.asarray(rows | ((subjects == entity.seq) & (state is None or np.isin(found[STEP], steps))))


def _steps_with(past: Past, entity: Entity, state: str | None) -> Ints:
    track = past.steps.entity(entity.seq)
    if state is None:
        return track.steps[track.places >= NOWHERE]
    meant = states_meant(entity, state) or [state]
    return track.steps[
        np.isin(track.states, [c for each in meant for c in past.steps.codes_of(each, track.states)])
    ]


def _holdings(past: Past, select: Select) -> Iterator[Spans]:
    """A thing is held from an event that takes it until the next that takes or releases it."""
    events = past.snapshot.nodes(past.steps.keys(pages.EVENTS))
    takings, releases = (
        Spans.joined(sources.event_spans(past, e) for e in events if fold(e.label).replace("_", " ") in verbs)
        for verbs in (table().taking, table().releasing)
    )
    people = [entity for entity in _entities(past, select) if is_person(past, entity)]
    for thing in past.entities() if people == select.entities else _entities(past, select):
        if takings.sources and not is_person(past, thing):
            own = takings.taking(_rows_with(past, takings, thing, None))
            stops = np.union1d(own[START], releases[START][_rows_with(past, releases, thing, None)])
            ends = np.append(stops, LATEST)[stops.searchsorted(own[START], side="right")]
            held = Spans.of(Source("holding", thing.label), own[START], ends, own[PLACE], own[STEP])
            for holder in people if people == select.entities else [None]:
                rows = slice(None) if holder is None else _rows_with(past, held, holder, None)
                yield Spans(held.cells[:, rows], (held.sources[0]._replace(entity=(holder or thing).seq),))


def _states(past: Past, select: Select, entity: Entity, period: tuple[int, int]) -> Iterator[Spans]:
    if (select.above, select.below) != (None, None):
        limits = {"above": select.above, "below": select.below}
        label = " and ".join(f"{word} {value:g}" for word, value in limits.items() if value is not None)
        yield sources.rule_spans(past, entity, StateRule(*limits.values(), select.bridge), label, period)  # type: ignore[call-arg, arg-type]
        return
    defined = sources.rules_named(entity, select.state)
    is_own_rule = bool(defined) and has_readings(past, entity)
    runs = None if is_own_rule or select.state is None else running_spans(past, entity, select.state, period)
    if runs is not None:
        # Where all entities are meant, a plug stands for its sensor.
        if select.entities or not is_power_sensor(entity) or appliance_of(past, entity) == entity:
            yield runs
        return
    # A state that was defined overrules the everyday word, but not a state that is reported by that name.
    if select.state is None or not defined or fold(select.state) in map(fold, entity.state_counts):
        for found in sources.state_spans(past, entity, select.state):
            yield as_of_plug(past, entity, found) if len(select.entities) == 1 else found
    for name in defined:
        yield sources.rule_spans(past, entity, entity.state_rules[name], name, period)


def _of_entity(past: Past, select: Select, entity: Entity, wholes: sources.Wholes) -> Iterator[Spans]:
    match _history_of(past, select, entity):
        case "stays":
            yield sources.stay_spans(past, entity, wholes, select.max_gap)
        case "states":
            yield from sources.state_spans(past, entity)
        case "sightings":
            yield sources.sighting_spans(past, entity, with_repeats=select.with_repeats)
        case "moves":
            yield _moves(past, entity)


def _history_of(past: Past, select: Select, entity: Entity) -> Of:
    """Returns which of an entity's spans are meant: those asked for, or what its history is mostly about."""
    if select.of not in (None, "whereabouts", "visits"):
        return select.of
    track = past.steps.entity(entity.seq)
    if (
        not (select.of or select.places or select.by == "location")
        and (track.states[-1:] == pages.READING).any()
        and not entity.state_counts
    ):
        return "readings"
    places = track.places[track.places >= 0]
    moves, wants_place = bool((places != places[:1]).any()), bool(select.places) or select.by == "location"
    is_timed = mostly(past, track, pages.TIMED)
    if sources.has_zones(entity) and (select.of or wants_place):
        return "stays"
    if select.of:
        # A mug stays where it was put. A sensor fires, and a person has gone again.
        is_one, is_fleeting = is_person(past, entity), mostly(past, track, pages.HAS_EVENTS | pages.TIMED)
        if is_fleeting and (is_one or not moves) and (not select.lasting or (is_timed and is_one)):
            return "sightings"
        return "stays"
    if wants_place and moves and not past.steps.table.has(pages.TIMED, track.steps).all():
        return "stays"
    readings, states = (
        (track.details[track.states == pages.READING] >> pages.COUNT_SHIFT).sum(),
        track.states >= 0,
    )
    if readings and readings >= states.sum():
        return "readings"
    return "states" if states.any() else "stays" if len(places) and not is_timed else "sightings"


def _moves(past: Past, entity: Entity) -> Spans:
    if entity.positioned_at is not None and past.stream is None:
        # By position, it can also move within one place.
        stays = Stays(past.steps, entity, past.now)
        changes = position_changes(past.snapshot, stays, EARLIEST, past.now + 1)
        times = np.array(sorted(change.time for change in changes if change.kind == "moved"), np.int64)
        places = np.array(list(map(stays.place_at, times.tolist())), np.int64)
        return Spans.of(Source("stay", None, entity.seq), times, times, places)
    found = sources.stay_spans(past, entity)
    found = found.taking(np.flatnonzero(np.diff(found[PLACE])) + 1)
    return found.with_columns({END: found[START], FINISH: found[START]})
