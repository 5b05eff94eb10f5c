"""Answers how things stand at one moment: where an entity is, its state, and its properties."""

from collections.abc import Sequence

import numpy as np

from graphmem.core.records import Entity
from graphmem.core.times import LATEST
from graphmem.core.units import split_name
from graphmem.episodic.episodes.units import unit_of
from graphmem.episodic.history.appliances import RUNNING, running_spans
from graphmem.episodic.history.kinds import everyday_word
from graphmem.episodic.history.name_resolution import places_named
from graphmem.episodic.history.plan import Match, When, matching, nth
from graphmem.episodic.history.properties import properties_of
from graphmem.episodic.history.readings import has_readings, readings_of
from graphmem.episodic.history.selecting import Select, region_of
from graphmem.episodic.history.sources import has_zones, stay_spans
from graphmem.episodic.history.span_table import END, FINISH, PLACE, SOURCE, START
from graphmem.episodic.history.stays import places_at
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.lowering import entities_of, found_by
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.wording import be, inside, listed, opening, shown, subject
from graphmem.retrieval.questions.schema import Filters, Query


def whereabouts(scene: Scene, query: Query) -> Result:
    """Answers where each of the entities was at `query.at`."""
    entities = entities_of(scene, query)
    found = [result for entity in entities if (result := place_of(scene, entity, _moment(scene, query)))]
    if not found:
        raise Declined(
            f"No place of {subject(scene, entities, 'or')[0]} is known{wording.period(scene, query)}"
        )
    places = list(dict.fromkeys(result.value for result in found if result.value))
    said = opening(scene, [query]) + "; ".join(result.text for result in found)
    return Result(places[0] if len(places) == 1 else places, said, [s for r in found for s in r.evidence])


def status(scene: Scene, query: Query) -> Result:
    """Tells where and how each entity is. The value is its state, or else its place."""
    entities, at = entities_of(scene, query), _moment(scene, query)
    own = [
        list(filter(None, (state_of(scene, e, at), None if has_zones(e) else place_of(scene, e, at))))
        for e in entities
    ]
    if not any(own):
        raise Declined(f"No state or place of {subject(scene, entities, 'or')[0]} is known")
    firsts, told = (
        [results[0] for results in own if results],
        [result for results in own for result in results],
    )
    value, unit = (
        (firsts[0].value, firsts[0].unit) if len(firsts) == 1 else ([each.value for each in firsts], None)
    )
    said = opening(scene, [query]) + "; ".join(result.text for result in told)
    return Result(value, said, [span for result in told for span in result.evidence], unit=unit)


def state(scene: Scene, query: Query) -> Result:
    """Answers with the state or the reading that each of the entities had at `query.at`."""
    entities = entities_of(scene, query)
    found = [result for entity in entities if (result := state_of(scene, entity, _moment(scene, query)))]
    if not found:
        when = wording.period(scene, query) or " now"
        raise Declined(f"No state of {subject(scene, entities, 'or')[0]} is known{when}")
    value, unit = (
        (found[0].value, found[0].unit) if len(found) == 1 else ([each.value for each in found], None)
    )
    said = opening(scene, [query]) + "; ".join(result.text for result in found)
    return Result(value, said, [span for result in found for span in result.evidence], unit=unit)


def property_of(scene: Scene, query: Query) -> Result:
    """Answers with a property: an entity's latest, or that of each event."""
    found = found_by(scene, query)
    spans = found.spans.whole()[0]
    values = [properties.get(query.property or "") for properties in properties_of(scene, spans)]
    spans = spans.taking(np.array([value is not None for value in values], np.bool_))
    if query.pick:
        spans = nth(scene, spans, query.pick, query.nth).whole()[0]
    pairs = zip(
        spans[SOURCE].tolist(), (p[query.property or ""] for p in properties_of(scene, spans)), strict=True
    )
    values = [value for _, value in pairs] if query.events else list(dict(pairs).values())
    if not values and len(found.spans) and query.events and query.entities:
        # In "the colour of the knife that I washed", the event only says which knife.
        return property_of(scene, Query(want="property", entities=query.entities, property=query.property))
    if not values:
        raise Declined(f"No {query.property} is recorded for that")
    if query.events:
        adverb = wording.ordinal(query.pick or "", query.nth)
        whose = f"when {wording.restated(scene, query, found.options, adverb)} was"
    else:
        verb = wording.be(False, not (query.since or query.until))
        whose = f"of {subject(scene, entities_of(scene, query))[0]} {verb}"
    name, unit = split_name(query.property or "")
    said = f"{opening(scene, found.options)}the {name} {whose} {shown(values, unit)}"
    return Result(values[0] if len(values) == 1 else values, said, scene.evidence(spans), unit=unit)


def place_of(scene: Scene, entity: Entity, at: int) -> Result | None:
    """Tells where an entity was last placed by a time. The value is None if it had been missed there."""
    stays = stay_spans(scene, entity)
    stays = stays.taking(np.flatnonzero(stays[START] <= at)[-1:])
    if not len(stays):
        return None
    (who, is_plural), place = subject(scene, [entity]), scene.place_name(stays[PLACE].item(0)) or ""
    evidence = stays.with_columns({END: stays[FINISH].clip(None, max(scene.horizon, at))}).results(scene)
    if (finish := stays[FINISH].item(0)) <= at:
        if has_zones(entity):
            return None
        gone = f"found gone from {wording.the(place)} at {shown(scene.snapshot.when(finish))}"
        return Result(
            None,
            f"{who} {be(is_plural, at == scene.now)} missing, and {be(is_plural, False)} {gone}",
            evidence,
        )
    track = scene.sightings(entity)
    seen = min(int(track.untils[: track.rows_before(at + 1)].max()), at)
    said = f"{who} {be(is_plural, at == scene.now)} {inside(place)}, as of {shown(scene.snapshot.when(seen))}"
    return Result(place, said, evidence)


def state_of(scene: Scene, entity: Entity, at: int) -> Result | None:
    """Tells the state or the reading that an entity had at a time, if that is known."""
    (who, is_plural), moment = subject(scene, [entity]), When(at, at + 1, is_moment=True)
    states = matching(scene, Match(Select("states", [entity]), moment))
    evidence = [span for span in scene.evidence(states) if span.start <= scene.snapshot.when(at)]
    if has_zones(entity):
        return place_of(scene, entity, at)
    if evidence and not has_readings(scene, entity):
        word = everyday_word(entity, evidence[0].label)
        return Result(word, f"{who} {be(is_plural, at == scene.now)} {word}", evidence)
    readings = readings_of(scene, entity, at, at + 1)
    held = readings.values[(readings.starts <= at) & (readings.ends > at)].tolist()
    words = [*(shown(value, unit_of(entity)) for value in held), *(span.label for span in evidence)]
    if not words:
        return None
    said = f"{who} {be(is_plural, at == scene.now)} {listed(words)}"
    return Result(held[0] if held else words[0], said, evidence, unit=unit_of(entity) if held else None)


def described(scene: Scene, entities: Sequence[Entity], filters: Filters) -> str:
    """Words the entities' states at the filters' moment, or their places if those were asked about."""
    at, alike = _moment(scene, filters), dict[str, list[Entity]]()
    wants_place = filters.state is None and (filters.above, filters.below) == (None, None)
    for entity in entities:
        found = (place_of if wants_place else state_of)(scene, entity, at)
        if wants_place and found and len(entities) == 1 and not has_zones(entity):
            return found.text
        if filters.state and (runs := running_spans(scene, entity, filters.state, (at, at + 1))) is not None:
            word = RUNNING if ((runs[START] <= at) & (runs[END] > at)).any() else f"not {RUNNING}"
        elif found is None or found.value is None:
            word = "missing" if found else "not known"
        else:
            word = inside(found.value) if wants_place or has_zones(entity) else shown(found.value, found.unit)
        alike.setdefault(word, []).append(entity)
    subjects = ((subject(scene, own), word) for word, own in alike.items())
    return "; ".join(f"{who} {be(is_plural, at == scene.now)} {word}" for (who, is_plural), word in subjects)


def is_in(scene: Scene, entity: Entity, filters: Filters) -> bool:
    """True if the entity was last placed in one of the filters' locations by the end of their period."""
    region = region_of(scene, Select(places=places_named(scene, filters.locations)))[0] or set()
    return (
        places_at(scene.sightings(entity), np.array([min(scene.period(filters)[1], LATEST)])).item(0)
        in region
    )


def _moment(scene: Scene, filters: Filters) -> int:
    if filters.at is None or scene.is_now(filters):
        return scene.now
    if (at := scene.snapshot.micros(filters.at)) > scene.now:
        raise Declined("That time hasn't come yet")
    return at
