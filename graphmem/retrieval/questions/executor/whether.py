"""Answers yes or no: of one thing, of any, all or none of several, on every day, or throughout a period."""

from typing import Any

from graphmem.core.records import Entity
from graphmem.core.times import SECOND
from graphmem.episodic.history.sources import has_zones
from graphmem.episodic.history.span_table import ORIGIN, SOURCE
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import standing, wording
from graphmem.retrieval.questions.executor.lowering import Found, alternatives, entities_of, found_by, test_of
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.tallies import over_slots, recorded, total
from graphmem.retrieval.questions.executor.wording import counted, opening, restated, sized
from graphmem.retrieval.questions.schema import Query

# Something held throughout if it lapsed for no more than so many seconds.
THROUGHOUT_SLACK = 1


def whether(scene: Scene, query: Query) -> Result:
    """Its text is the evidence, without the "yes" or "no"."""
    if query.pick == "every" and query.options:
        alone: dict[str, Any] = {"options": [], "pick": query.per and "every"}
        parts = [whether(scene, query.model_copy(update=dict(each) | alone)) for each in alternatives(query)]
        said = "; ".join(part.text for part in parts)
        return Result(all(part.value for part in parts), said, [s for part in parts for s in part.evidence])
    found = found_by(scene, query, lasting=query.having is not None or query.throughout)
    if query.pick == "every":
        value, said = _every_day(scene, query, found)
    elif query.throughout:
        held, whole = total(scene, found, "time"), sum(recorded(scene, found, "year").values())
        value = held >= whole - THROUGHOUT_SLACK
        said = restated(
            scene, query, found.options, amount=f"for {sized(held, 'time')} of {sized(whole, 'time')}"
        )
    elif not query.options and not query.together and (query.quantifier != "any" or query.at):
        value, said = _quantified(scene, query, found)
    else:
        value, said = bool(len(found.spans)), _how_much(scene, query, found)
    return Result(
        value, opening(scene, found.options) + said, scene.evidence(found.spans), remarks=found.remarks(scene)
    )


def _every_day(scene: Scene, query: Query, found: Found) -> tuple[bool, str]:
    by = (query.by or "time") if query.having else "any"
    sizes = over_slots(scene, found, "day", by).values()
    hits = sum(bool(test_of(query.having).passes(size) if query.having else size) for size in sizes)
    enough = f"{'for ' * (by == 'time')}{wording.bound(query.having, by)} " if query.having else ""
    said = restated(scene, query, found.options, amount=f"{enough}on {hits} of {counted(len(sizes), 'day')}")
    return 0 < hits == len(sizes), said


def _how_much(scene: Scene, query: Query, found: Found) -> str:
    """Words how much there was, so that a yes can't be taken for all of the time."""
    limit = f"for {wording.bound(query.having, 'time')} at a time" if query.having else ""
    if not len(found.spans):
        return (
            restated(scene, query, found.options, "" if query.at else "never", limit)
            if not query.at
            else (f"there is no record that {restated(scene, query, found.options)}")
        )
    seconds = found.spans.windows.micros / SECOND
    size = (
        f"for {sized(seconds, 'time')}"
        if seconds >= 1 and not limit
        else counted(len(found.spans.whole()[1]), "time")
    )
    said = restated(scene, query, found.options, amount="" if query.at else f"{size} {limit}".strip())
    latest = wording.shown(scene.snapshot.when(found.spans[ORIGIN].item(-1)))
    return said if query.at or query.since or query.options else f"{said}, most recently at {latest}"


def _quantified(scene: Scene, query: Query, found: Found) -> tuple[bool, str]:
    """Judges each entity that the question can apply to, and tells of those that decide the answer."""
    spans = found.spans
    things = map(scene.snapshot.thing, dict.fromkeys(source.entity for source in spans.sources))
    entities: list[Entity] = [thing for thing in things if thing]
    if query.events or query.of == "events":
        entities = entities_of(scene, query)
    matched = {spans.sources[number].entity for number in set(spans[SOURCE].tolist())}
    if query.locations and query.state:
        # The place says which things are meant.
        entities = [e for e in entities if e.seq in matched or standing.is_in(scene, e, query)]
    entities = [
        e for e in entities if e.seq in matched or not scene.was_removed(e, found.asked.extent[0])
    ] or entities
    hits = [entity for entity in entities if entity.seq in matched]
    rest = [entity for entity in entities if entity.seq not in matched]
    unknown = [
        e
        for e in rest
        if (own := spans.of_entity(e.seq)).sources
        and own.sources[0].known
        and found.asked.intersection(own.known(scene)).is_empty
    ]
    misses = [entity for entity in rest if entity not in unknown]
    deciding = misses if query.quantifier == "all" else hits
    if unknown and not deciding:
        raise Declined(f"That is not known of {wording.subject(scene, unknown)[0]}")
    if query.at and query.locations and not (hits or query.state or query.events or query.negated):
        # A person who was last seen there may or may not have left.
        for entity in (e for e in misses if not has_zones(e) and standing.is_in(scene, e, query)):
            if (last := standing.place_of(scene, entity, found.asked.extent[0])) and last.value:
                raise Declined(f"That is not known, only that {last.text}")
    if not entities and query.state:
        raise Declined(f"Nothing there is known to be able to be {query.state}")
    value = not misses if query.quantifier == "all" else bool(len(spans)) == (query.quantifier == "any")
    told = deciding or (
        entities if query.entities or query.kind or query.state or query.quantifier == "all" else []
    )
    if told and query.at and not query.events and query.of in (None, "stays"):
        return value, standing.described(scene, told, query)
    if told and told == misses:
        narrowed = query.model_copy(update={"entities": [entity.id for entity in misses]})
        return value, f"there is no record that {restated(scene, narrowed, [narrowed])}"
    return value, _how_much(scene, query, found)
