"""Running a query: which function answers each want, and the steps that all answers share."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from graphmem.core.models import Rows
from graphmem.engine.transactions.access import Space
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import (
    amounts,
    delegated,
    grouping,
    objects,
    readings,
    standing,
    stated,
    wording,
)
from graphmem.retrieval.questions.executor.matching import alternatives
from graphmem.retrieval.questions.executor.scene import Result, Scene, passes
from graphmem.retrieval.questions.schema import KEYS, MAX_EVIDENCE, MAX_LISTED, Answer, Query

_FROM_SPANS: dict[str, Callable[[Scene, Query], Result]] = {
    "whether": amounts.whether,
    "count": amounts.amount,
    "duration": amounts.amount,
    "share": amounts.share,
    "time": amounts.when,
    "elapsed": amounts.elapsed,
    "which": grouping.which,
    "difference": grouping.difference,
    "reading": readings.reading,
    **dict.fromkeys(KEYS, grouping.keys),
}
_DELEGATED: dict[str, Callable[[Space, Scene, Query], Result]] = {
    "notes": delegated.notes,
    "changes": delegated.changed,
    "unusual": delegated.odd,
    "next": delegated.upcoming,
    "instances": objects.instances,
    "nearest": objects.nearest,
}


def run(space: Space, scene: Scene, query: Query) -> Answer:
    """Raises `Declined` if the space doesn't record what the query asks for."""
    result = _result(space, scene, query)
    if query.count:
        count = len(result.value) if isinstance(result.value, list) else 1
        result = replace(result, value=count, text=f"{result.text} ({count:,} in all)")
    if isinstance(result.value, list) and len(result.value) > MAX_LISTED:
        raise Declined(f"The answer has more than {MAX_LISTED:,} items; ask about a shorter period")
    if query.test is not None:
        result = _tested(result, query)
    text = result.text[0].upper() + result.text[1:] if result.text.startswith("something") else result.text
    return Answer(
        understood=True,
        value=result.value,
        text=f"{text}.",
        query=query,
        evidence=Rows(result.evidence[-MAX_EVIDENCE:]),
        notes=Rows(result.notes),
        series=result.series,
    )


def _result(space: Space, scene: Scene, query: Query) -> Result:
    if query.relation is not None:
        return stated.stated(scene, query)
    if query.want in _DELEGATED:
        return _DELEGATED[query.want](space, scene, query)
    if not len(scene.history.all):
        raise Declined("Nothing has been observed in this space")
    if query.want == "place" and query.model_dump(exclude_defaults=True).keys() == {"want", "entities", "at"}:
        return standing.whereabouts(scene, query)
    result = (readings.extreme if query.by == "reading" else _FROM_SPANS[query.want])(scene, query)
    first, last = scene.record
    periods = [scene.period(each) for each in alternatives(query)]
    if all(until <= first or since > last for since, until in periods):
        edge = f"begins on {_day(scene, first)}" if periods[0][1] <= first else f"ends on {_day(scene, last)}"
        result.text += f" (the record {edge})"
    return result


def _day(scene: Scene, time: int) -> str:
    return wording.shown(scene.snapshot.when(time))


def _tested(result: Result, query: Query) -> Result:
    assert query.test is not None
    is_time = isinstance(result.value, timedelta)
    number = result.value.total_seconds() if is_time else result.value
    if not isinstance(number, int | float):
        raise Declined(result.text)
    value = bool(passes(number, query.test))
    is_plain = query.want == "difference" or (query.count and (query.test.op, query.test.value) == (">=", 1))
    verdict = "" if is_plain else f", which is {'' if value else 'not '}{wording.bound(query.test, is_time)}"
    text = (
        result.text[0].lower() + result.text[1:]
        if result.text.startswith(("The", "What ", "Who "))
        else result.text
    )
    return replace(result, value=value, text=f"{'Yes' if value else 'No'}: {text}{verdict}")
