"""Exact answers: one fact, the matches of a pattern, and the bindings of a join."""

from graphmem.facts.patterns import Matcher
from graphmem.facts.table import FactTable, Key
from graphmem.model.facts import (
    GET_FACT,
    JOIN,
    MATCH,
    Bindings,
    Fact,
    FactRecord,
    Join,
    Match,
    Scalar,
    is_variable,
)
from graphmem.model.operation import ById
from graphmem.space.access import Space, handles
from graphmem.space.fact_results import fact_result
from graphmem.space.snapshot import Snapshot


@handles(GET_FACT)
def get_fact(space: Space, request: ById) -> Fact | None:
    with space.reading() as now:
        record = now.by_id(request.id, FactRecord)
        return None if record is None else fact_result(now, record)


@handles(MATCH)
def match(space: Space, request: Match) -> list[Fact]:
    with space.reading() as now:
        return [fact_result(now, fact) for fact in Matcher(now, request).matches(request)[: request.limit]]


@handles(JOIN)
def join(space: Space, request: Join) -> Bindings:
    terms = (term for pattern in request.patterns for term in pattern.terms)
    names = list(dict.fromkeys(str(term) for term in terms if term not in (None, "?") and is_variable(term)))
    rows: dict[tuple[Key, ...], None] = {}
    with space.reading() as now:
        for bound in Matcher(now, request).join(request.patterns):
            if len(rows) == request.limit:
                break
            rows[tuple(bound[name] for name in names)] = None
        return [{name: _shown(now, key) for name, key in zip(names, row, strict=True)} for row in rows]


def _shown(space: Snapshot, key: Key) -> Scalar:
    if isinstance(key, int):
        return str(space.label(key))
    if isinstance(key, tuple):
        value: Scalar = key[0]
        return value
    # A relation, as it was first spelt.
    table = space.view(FactTable)
    return table.facts[table.candidates((None, key, None))[0]].relation
