"""Exact queries: one fact, the matches of a pattern, and the bindings of a join."""

from graphmem.core.errors import InvalidInput
from graphmem.core.operation import ById
from graphmem.core.records import FactRecord
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.joins import Matcher
from graphmem.semantic.facts.rendering import fact_result
from graphmem.semantic.facts.schema import Bindings, Fact, Join, Match, Scalar, is_variable
from graphmem.semantic.facts.triple_index import Key, TripleIndex

# Rows times variables. Patterns that share no variable multiply, so a few facts can make this many.
MAX_VALUES = 2_000_000


def get_fact(space: Space, request: ById) -> Fact | None:
    with space.reading() as snapshot:
        record = snapshot.by_id(request.id, FactRecord)
        return None if record is None else fact_result(snapshot, record)


def match(space: Space, request: Match) -> list[Fact]:
    with space.reading() as snapshot:
        return [
            fact_result(snapshot, fact)
            for fact in Matcher(snapshot, request).matches(request)[: request.limit]
        ]


def join(space: Space, request: Join) -> Bindings:
    terms = (term for pattern in request.patterns for term in pattern.terms)
    names = list(dict.fromkeys(str(term) for term in terms if term not in (None, "?") and is_variable(term)))
    rows: dict[tuple[Key, ...], None] = {}
    most = MAX_VALUES // max(len(names), 1)
    with space.reading() as snapshot:
        for bound in Matcher(snapshot, request).join(request.patterns):
            if len(rows) == request.limit:
                break
            rows[tuple(bound[name] for name in names)] = None
            if len(rows) > most:
                raise InvalidInput(
                    f"the answer has more than {most:,} rows of {len(names)} variables; join the patterns on "
                    "shared variables, ask for one subject or relation at a time, or give a smaller limit",
                    limit="query_values",
                    maximum=MAX_VALUES,
                )
        return [{name: _shown(snapshot, key) for name, key in zip(names, row, strict=True)} for row in rows]


def _shown(snapshot: Snapshot, key: Key) -> Scalar:
    if isinstance(key, int):
        return str(snapshot.label(key))
    if isinstance(key, tuple):
        value: Scalar = key[0]
        return value
    # A relation, as it was first spelt.
    table = snapshot.view(TripleIndex)
    return table.facts[table.candidates((None, key, None))[0]].relation
