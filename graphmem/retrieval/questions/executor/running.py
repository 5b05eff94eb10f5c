"""Running a query: which function answers each want, and the steps that all answers share."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from graphmem.core.models import Rows
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import (
    amounts,
    delegated,
    explaining,
    listing,
    objects,
    readings,
    standing,
    stated,
    wording,
)
from graphmem.retrieval.questions.executor.lowering import staleness_remarks, test_of
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.whether import whether
from graphmem.retrieval.questions.schema import KEYS, MAX_EVIDENCE, MAX_LISTED, Answer, Query

_FROM_HISTORY: dict[str, Callable[[Scene, Query], Result]] = {
    "whether": whether,
    "count": amounts.amount,
    "duration": amounts.amount,
    "share": amounts.share,
    "time": amounts.when,
    "elapsed": amounts.elapsed,
    "gap": amounts.gap,
    "streak": amounts.streak,
    "which": listing.which,
    "difference": listing.difference,
    "reading": readings.reading,
    "property": standing.property_of,
    "status": standing.status,
    **dict.fromkeys(KEYS, listing.keys),
}
_DELEGATED: dict[str, Callable[[Scene, Query], Result]] = {
    "notes": delegated.notes,
    "changes": delegated.changed,
    "unusual": delegated.odd,
    "next": delegated.upcoming,
    "instances": objects.instances,
    "nearest": objects.nearest,
    "search": objects.sought,
    "cause": explaining.cause,
    "effects": explaining.effects,
    "routines": explaining.routines,
    "summary": explaining.summary,
}


def run(scene: Scene, query: Query) -> Answer:
    """Answers a query. Raises `Declined` if the space doesn't record what it asks for."""
    result = _result(scene, query)
    if query.count:
        count = len(result.value) if isinstance(result.value, list) else 1
        result = replace(
            result,
            value=count,
            text=result.text
            if query.want in (*KEYS, "notes") or not count
            else f"{result.text} ({count:,} in all)",
        )
    if isinstance(result.value, list) and len(result.value) > MAX_LISTED:
        raise Declined(f"The answer has more than {MAX_LISTED:,} items; ask about a shorter period")
    if query.test is not None:
        result = _tested(result, query)
    is_dated = query.relation or query.want == "reading" or ", as of " in result.text
    if query.at and query.want in _FROM_HISTORY and not is_dated:
        result.remarks += staleness_remarks(scene, scene.snapshot.micros(query.at))
    is_verdict = isinstance(result.value, bool) and (query.test or query.want == "whether")
    clause = f"{'yes' if result.value else 'no'}: {result.text}" if is_verdict else result.text
    return Answer(
        understood=True,
        value=result.value,
        text=" ".join([sentence(clause), *dict.fromkeys(result.remarks)]),
        unit=result.unit,
        query=query,
        evidence=Rows(result.evidence[-MAX_EVIDENCE:]),
        notes=Rows(result.notes),
        chain=Rows(result.chain),
        series=result.series,
    )


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def _result(scene: Scene, query: Query) -> Result:
    if query.relation is not None:
        return stated.stated(scene, query)
    if query.want in _DELEGATED:
        return _DELEGATED[query.want](scene, query)
    if not len(scene.all):
        raise Declined("Nothing has happened yet in this " + ("space" if scene.stream is None else "stream"))
    given = query.model_dump(exclude_defaults=True).keys() - {"want", "at", "stream"}
    if query.want == "place" and query.at and given in ({"entities"}, {"kind"}):
        return standing.whereabouts(scene, query)
    if query.want == "state" and query.at and given == {"entities"}:
        return standing.state(scene, query)
    is_extreme = query.want == "time" and query.by == "reading"
    return (readings.extreme if is_extreme else _FROM_HISTORY[query.want])(scene, query)


def _tested(result: Result, query: Query) -> Result:
    assert query.test is not None
    is_time = isinstance(result.value, timedelta)
    number = result.value.total_seconds() if is_time else result.value
    if not isinstance(number, int | float):
        raise Declined(sentence(result.text)[:-1])
    value = bool(test_of(query.test).passes(number))
    is_plain = query.want == "difference" or (query.count and (query.test.op, query.test.value) == (">=", 1))
    is_plain |= query.pick == "increase" and query.test.value == 0
    limit = wording.bound(query.test, "time" if is_time else None, result.unit)
    verdict = "" if is_plain else f", which is {'' if value else 'not '}{limit}"
    return replace(result, value=value, text=result.text + verdict, unit=None)
