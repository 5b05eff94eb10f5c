"""Lowers a query to the history plan, runs that, and checks that the record can bear an answer."""

from dataclasses import dataclass, replace

import numpy as np

from graphmem.core.errors import NotFound
from graphmem.core.records import NOWHERE, Entity, Event, Thing
from graphmem.core.times import EARLIEST, HOUR, LATEST, SECOND
from graphmem.episodic.episodes.history_pages import PLACE
from graphmem.episodic.history.calendar import WEEKDAYS, calendar_of
from graphmem.episodic.history.grouping import summed_up
from graphmem.episodic.history.kinds import of_kind
from graphmem.episodic.history.name_resolution import places_named
from graphmem.episodic.history.plan import Anchor, Match, Test, When, matching, windows_of
from graphmem.episodic.history.readings import readings_of
from graphmem.episodic.history.selecting import Select, is_person, selected
from graphmem.episodic.history.span_table import FINISH, SOURCE, Spans
from graphmem.episodic.history.windows import Windows
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.schema import ANCHORS, KEYS, Bound, Condition, Filters, Query, Trait

_GROUPINGS = {"place": "location", "entity": "entity", "person": "entity", "event": "event", "state": "state"}
_TIMES = ("since", "until", "at", "hours", "weekdays")
# A smaller share of a period is worth a remark.
_COVERED = 0.95
_MOST_ASSUMED = 3


@dataclass
class Found:
    """The spans that a query's options match, the times that were asked about, and those that are known."""

    options: list[Filters]
    spans: Spans
    asked: Windows
    known: Windows

    def remarks(self, scene: Scene) -> list[str]:
        assumed = list(dict.fromkeys(source.remark for source in self.spans.sources if source.remark))
        return [*assumed[:_MOST_ASSUMED], *coverage_remarks(scene, self.asked, self.known)]


def alternatives(query: Query) -> list[Filters]:
    """Returns the query's filters, with each option laid over them."""
    shared = {name: getattr(query, name) for name in Filters.model_fields}
    own = [option.model_dump(exclude_defaults=True) for option in query.options]
    return [Filters(**(shared | fields)) for fields in own or [{}]]


def found_by(
    scene: Scene, query: Query, options: list[Filters] | None = None, *, lasting: bool = True
) -> Found:
    """Runs the plan for any of the options. Declines where finding nothing would say nothing."""
    options = options or alternatives(query)
    matches = [lowered(scene, query, each, lasting=lasting) for each in options]
    parts = [matching(scene, match) for match in matches]
    windows = [windows_of(scene, match) for match in matches]
    for filters, match, part, asked in zip(options, matches, parts, windows, strict=True):
        if (
            filters.edge == "end"
            and filters.events
            and len(part)
            and not selected(scene, match.select).have_lengths
        ):
            raise Declined("That was observed without an end time")
        if not len(part):
            _check_claim(scene, filters, match, part, asked)
    spans, asked = Spans.joined(parts), Windows.union(*windows)
    record = scene.record if (spans[FINISH] == LATEST).any() else scene.running
    is_own = any(source.known is not None for source in spans.sources)
    known = spans.known(scene).intersection(record) if is_own else record
    whose = {spans.sources[number].entity for number in np.unique(spans[SOURCE]).tolist()} - {NOWHERE}
    if query.state and not (query.entities or query.options or query.want in KEYS) and len(whose) == 1:
        # It is told of by its name, and not as "something".
        options = [options[0].model_copy(update={"entities": [scene.snapshot.thing(*whose).id]})]
    return Found(options, spans, asked, asked if options[0].at or matches[0].anchor else known)


def lowered(scene: Scene, query: Query, filters: Filters, *, lasting: bool = True) -> Match:
    """Returns the plan of one option.

    Without `lasting`, only observations themselves show where things were.
    """
    by = _GROUPINGS.get(query.per or "") or _GROUPINGS.get(query.want)
    select = _select(scene, filters, by, query.want)
    lasting = lasting or filters.at is not None or filters.edge is not None or filters.negated
    max_gap = round(scene.snapshot.settings.max_gap_seconds * SECOND) if query.pick == "usual" else None
    is_of_spans = query.having is not None and query.want not in (*KEYS, "streak") and query.pick != "every"
    match = _match(scene, filters, replace(select, lasting=lasting, max_gap=max_gap))
    return replace(
        match,
        tests=(*match.tests, *([test_of(query.having)] if query.having and is_of_spans else [])),
        anchor=_anchor(scene, query, filters),
        within=_days_passing(scene, query.on_days, match.when) if query.on_days else None,
        uncut=query.uncut,
        limit=None if query.want in KEYS else query.limit,
    )


def test_of(bound: Bound | Trait) -> Test:
    if isinstance(bound, Trait):
        return Test("==", bound.equals, bound.name)
    return Test(bound.op, bound.value, getattr(bound, "name", None))


def entities_of(scene: Scene, filters: Filters) -> list[Entity]:
    """Returns the entities that the filters name, and those of their kind."""
    entities = scene.named(filters.entities, Entity)
    if filters.kind is not None and not (entities := of_kind(entities or scene.entities(), filters.kind)):
        raise NotFound(f"space {scene.snapshot.name!r} has no entity of the kind {filters.kind!r}")
    return entities


def asks_for_neighbour(query: Query) -> bool:
    """True if `after` and `before` mean the very next, and not the rest of the day."""
    named = {"event": query.events, "place": query.locations, "entity": query.entities}
    return named.get(query.want) == [] and (query.after or query.before) is not None


def coverage_remarks(scene: Scene, asked: Windows, known: Windows) -> list[str]:
    """Returns a sentence if the record covers only part of a period that has a beginning."""
    covered = asked.intersection(known)
    if asked.extent[0] == EARLIEST or covered.micros >= min(_COVERED * asked.micros, asked.micros - HOUR):
        return []
    first, last = (wording.shown(scene.snapshot.when(edge)) for edge in covered.extent)
    return [
        f"The record covers only {covered.micros / asked.micros:.0%} of that time, from {first} to {last}."
    ]


def staleness_remarks(scene: Scene, at: int) -> list[str]:
    """Returns a sentence if a moment lies well after the latest observation."""
    end = wording.shown(scene.snapshot.when(scene.horizon))
    return [f"That is as of {end}, when the record ends."] * (at - scene.horizon > HOUR)


def check_recorded(scene: Scene, asked: Windows, known: Windows, whose: str = "") -> None:
    """Declines if none of the asked time is known, since "no" and 0 would then be guesses."""
    if not asked.intersection(known).is_empty:
        return
    if asked.is_empty:
        raise Declined("No such time has come to pass")
    (first, last), record = known.extent, f"the record{whose and f' of {whose}'}"
    if known.is_empty or first < asked.extent[1] <= last:
        raise Declined(f"That is not known: {record} has nothing for that time")
    begins = asked.extent[1] <= first
    edge = scene.snapshot.when(first if begins else min(last, scene.horizon))
    raise Declined(f"That is not known: {record} {'begins' if begins else 'ends'} at {wording.shown(edge)}")


def _check_claim(scene: Scene, filters: Filters, match: Match, spans: Spans, asked: Windows) -> None:
    whose = wording.subject(scene, match.select.entities, "or")[0] if match.select.entities else ""
    if filters.state and not spans.sources and not filters.events:
        raise Declined(f"The record doesn't tell whether {whose or 'anything'} can be {filters.state}")
    if not spans.sources and not match.select.events and not (filters.of == "events" and whose):
        raise Declined(f"Nothing of that kind has been observed{whose and f' of {whose}'}")
    if match.select.events:
        _check_details(scene, match.select)
    if match.anchor and match.anchor.relation in ("next", "previous"):
        raise Declined(f"Nothing is recorded {'after' if match.anchor.relation == 'next' else 'before'} that")
    if match.anchor and not len(matching(scene, match.anchor.match)):
        raise Declined("There is no record of what that is timed by")
    is_of_events = match.select.events or all(source.kind == "event" for source in spans.sources)
    if match.when.is_moment and is_of_events and not _mostly_last(selected(scene, match.select)):
        raise Declined("That was observed without an end time, so whether it was going on is not known")
    is_own = any(source.known is not None for source in spans.sources)
    known = spans.known(scene) if is_own else scene.running
    is_held = is_own or any(source.kind == "visit" for source in spans.sources)
    if match.when.is_moment and is_held:
        known = known if is_own else Windows.of(scene.record.extent[0])
    else:
        known = known.intersection(scene.running)
    check_recorded(scene, asked, known, whose if is_own else "")
    if asked.extent[0] >= scene.horizon and not (match.when.is_moment or match.edge or is_of_events):
        latest = replace(match, when=When(scene.horizon, scene.horizon + 1, is_moment=True), anchor=None)
        if (matching(scene, latest)[FINISH] == LATEST).any():
            end = wording.shown(scene.snapshot.when(scene.horizon))
            raise Declined(f"That is not known: it still lasted at {end}, when the record ends")


def _mostly_last(spans: Spans) -> bool:
    return bool(2 * (spans.lengths > 0).sum() >= len(spans))


def _check_details(scene: Scene, select: Select) -> None:
    """Declines if the events are never observed with a thing, or in a place, and the query asks for one."""
    steps = np.concatenate([scene.steps.event(event.seq).steps for event in select.events])
    what = wording.listed([f"“{event.label}”" for event in select.events], "or")
    if select.places and (scene.steps.table[PLACE][steps] == NOWHERE).all() and not select.entities:
        raise Declined(f"The record doesn't say where {what} happened")
    seen = {each.entity for step in scene.steps.steps(steps[-200:]) for each in step.sightings}
    named = [*select.entities, *select.involving]
    # Who was never observed may be the very one whom the record is about.
    is_unobserved = named and not any(len(scene.sightings(entity)) for entity in named)
    is_unlisted = (
        select.by == "entity" and select.entities and seen.isdisjoint(e.seq for e in select.entities)
    )
    if (named and not seen) or is_unobserved or is_unlisted:
        raise Declined(f"The record doesn't say with what or whom {what} happened")


def _select(scene: Scene, filters: Filters, by: str | None, want: str) -> Select:
    entities, of = entities_of(scene, filters), filters.of
    if want == "person":
        entities = _people(scene, filters, entities or scene.entities())
    elif want == "entity" and filters.events and not entities:
        # What was bought is not who came along.
        entities = [each for each in scene.entities() if not is_person(scene, each)]
    has_subject = filters.events or (filters.state, filters.above, filters.below) != (None,) * 3
    is_bare = (
        of is None and not has_subject and by not in ("event", "state") and bool(entities or by == "entity")
    )
    is_placed = bool(filters.locations) or by == "location"
    return Select(
        of=("whereabouts" if is_placed and want != "property" else "sightings")
        if is_bare and want != "duration"
        else of,
        entities=entities,
        events=scene.named(filters.events, Event),
        places=places_named(scene, filters.locations),
        exclude=scene.named(filters.exclude, Thing),
        involving=scene.named(filters.involving, Entity),
        state=filters.state,
        above=filters.above,
        below=filters.below,
        by=by,
        # A sighting was last made when it was last repeated.
        with_repeats=filters.edge == "end",
    )


def _match(scene: Scene, filters: Filters, select: Select) -> Match:
    weekdays = tuple(map(WEEKDAYS.index, filters.weekdays))
    when = When(*scene.period(filters), filters.hours, weekdays, is_moment=filters.at is not None)
    tests = tuple(map(test_of, filters.where))
    return Match(select, when, tests, together=filters.together, negated=filters.negated, edge=filters.edge)


def _anchor(scene: Scene, query: Query, filters: Filters) -> Anchor | None:
    name, anchor = next(((n, getattr(query, n)) for n in ANCHORS if getattr(query, n)), (None, None))
    if anchor is None:
        return None
    if name in ("after", "before"):
        anchor = anchor.model_copy(update={"edge": anchor.edge or ("end" if name == "after" else "start")})
    if not any(getattr(anchor, field) for field in _TIMES):
        anchor = anchor.model_copy(update={field: getattr(filters, field) for field in _TIMES})
    match = _match(scene, anchor, _select(scene, anchor, None, "time"))
    if asks_for_neighbour(query):
        # Where a thing was before it came somewhere is asked of the last time that it came.
        is_one = query.want == "place" and query.entities and query.pick is None
        return Anchor("next" if name == "after" else "previous", replace(match, limit=-1 if is_one else None))
    return Anchor(name, match)  # type: ignore[arg-type]


def _people(scene: Scene, filters: Filters, entities: list[Entity]) -> list[Entity]:
    people = [entity for entity in entities if is_person(scene, entity)]
    if not people and filters.events:
        people = [
            e for e in entities if not (e.guid or e.category or e.state_counts) and e.label[0].isupper()
        ]
    if not people:
        raise Declined("No entity here is known to be a person, by its category, as an actor or by a stream")
    return people


def _days_passing(scene: Scene, condition: Condition, when: When) -> Windows:
    """Returns the days on which a sensor's total passes a test, or else its highest or lowest reading."""
    readings = readings_of(scene, scene.snapshot.one(condition.name, Entity), when.since, when.until)
    calendar = calendar_of(scene, Windows.of(), scene.record.extent, "day", None)
    days = summed_up(scene, [(None, readings)], calendar)
    if not days.keys:
        return Windows.of(0, 0)
    is_level = readings.meaning.state_class in (None, "measurement")
    figures = days.columns["sum" if not is_level else "min" if "<" in condition.op else "max"]
    slots = days.slots[Test(condition.op, condition.value).passes(figures)]
    return Windows(calendar.cells.lows[slots], calendar.cells.highs[slots])
