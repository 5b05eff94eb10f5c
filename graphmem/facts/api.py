"""`mem.facts`: long-term facts, with hard, soft and hybrid retrieval."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from graphmem.core.batches import in_chunks
from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.core.values import DEFAULT_K
from graphmem.facts.schema import (
    ADD_FACTS,
    ATTEND,
    DECLARE,
    EMBED,
    GET_FACT,
    JOIN,
    MATCH,
    MATRIX,
    RETIRE,
    SIMILAR,
    EntityId,
    Fact,
    FactsAdded,
    NewFact,
    NewFacts,
    Scalar,
    Term,
)

PatternLike = Sequence[Term | None]
Query = str | PatternLike | Sequence[float] | NDArray[Any]


class Binding(dict[str, Scalar]):
    """The value of each variable. "x" finds "?x" too."""

    def __missing__(self, name: str) -> Scalar:
        if f"?{name}" not in self:
            raise KeyError(name)
        return self[f"?{name}"]


@dataclass(frozen=True, eq=False)
class Attention:
    """`weights` has one number for each of `fact_ids`. It unpacks as `weights, vector`."""

    facts: Rows[Fact]
    fact_ids: list[str] = field(repr=False)
    weights: NDArray[np.float64] = field(repr=False)
    vector: NDArray[np.float64] = field(repr=False)

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        return iter((self.weights, self.vector))


class Embeddings(NamedTuple):
    fact_ids: list[str]
    matrix: NDArray[np.float32]


class Facts(Handle):
    """A string names an entity and a number is a literal; `EntityId` and `Literal` say otherwise.

    A read sees what holds `at` a time, by default in the latest state. `history` adds what had ended.
    """

    def add(
        self,
        subject: str | EntityId,
        relation: str,
        object: Term,
        *,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        confidence: float = 1.0,
        properties: Mapping[str, Any] | None = None,
    ) -> Fact:
        """State a fact, which holds from `since`, by default now. One that already holds is not doubled."""
        fact = NewFact(
            subject=subject,
            relation=relation,
            object=object,
            since=since,
            until=until,
            confidence=confidence,
            properties=properties,
        )
        return cast(Fact, self._connection.send(ADD_FACTS, NewFacts.model_construct(fact)))

    def add_many(self, facts: Iterable[Sequence[Term] | Mapping[str, Any]]) -> list[str]:
        """As `add` for each triple, or dict of its arguments, and much faster. Returns their fact ids."""
        added = in_chunks(
            facts, NewFact, lambda chunk: self._connection.send(ADD_FACTS, NewFacts.model_construct(chunk))
        )
        return [id_ for chunk in added for id_ in cast(FactsAdded, chunk).fact_ids]

    def declare(self, relation: str, *, single_valued: bool = True) -> None:
        """A new value of a single-valued relation retires the older. It applies to stored facts too."""
        self._connection.call(DECLARE, relation=relation, single_valued=single_valued)

    def retire(
        self, subject: str | EntityId, relation: str, object: Term | None = None, at: TimeLike | None = None
    ) -> Rows[Fact]:
        """End the matching facts at a time, by default now, and keep them as history."""
        return self._connection.rows(RETIRE, subject=subject, relation=relation, object=object, at=at)

    def get(self, id: str) -> Fact | None:
        return self._connection.call(GET_FACT, id=id)

    def match(
        self,
        subject: str | EntityId | None = None,
        relation: str | None = None,
        object: Term | None = None,
        at: TimeLike | None = None,
        *,
        history: bool = False,
        limit: int | None = None,
    ) -> Rows[Fact]:
        """The facts that match, oldest first. "?x" is a variable; "?" and None match anything."""
        return self._connection.rows(
            MATCH, subject=subject, relation=relation, object=object, at=at, history=history, limit=limit
        )

    def query(
        self,
        *patterns: PatternLike | Sequence[PatternLike],
        at: TimeLike | None = None,
        history: bool = False,
        limit: int | None = None,
    ) -> Rows[Binding]:
        """Each distinct way to bind the variables so that all the patterns, or a list of them, match."""
        first = patterns[0] if len(patterns) == 1 else None
        listed = isinstance(first, list | tuple) and all(isinstance(item, list | tuple) for item in first)
        found = self._connection.call(
            JOIN, patterns=first if listed else patterns, at=at, history=history, limit=limit
        )
        return Rows(map(Binding, found))

    def similar(
        self,
        query: Query,
        k: int = DEFAULT_K,
        *,
        where: PatternLike | None = None,
        threshold: float | None = None,
        at: TimeLike | None = None,
        history: bool = False,
    ) -> Rows[Fact]:
        """The k facts with the highest cosine to a pattern, text or vector, which is their `score`."""
        return self._connection.rows(
            SIMILAR, **_soft(query), k=k, where=where, threshold=threshold, at=at, history=history
        )

    def attend(
        self,
        query: Query,
        k: int = DEFAULT_K,
        *,
        where: PatternLike | None = None,
        at: TimeLike | None = None,
        history: bool = False,
    ) -> Attention:
        """The weights softmax(q·Eᵀ/√d), the mixed vector weights·E, and the k heaviest facts.

        `where` makes it hybrid: E then has only the rows of the facts that match that pattern.
        """
        found = self._connection.call(ATTEND, **_soft(query), k=k, where=where, at=at, history=history)
        return Attention(found.facts, found.fact_ids, np.array(found.weights), np.array(found.vector))

    def embed(self, query: Query) -> NDArray[np.float64]:
        """The vector q that `similar` and `attend` make of a query."""
        return np.array(self._connection.call(EMBED, **_soft(query)))

    def embeddings(
        self, *, where: PatternLike | None = None, at: TimeLike | None = None, history: bool = False
    ) -> Embeddings:
        """A copy of the matrix E, with the id of each row's fact, in the order of `attend`'s weights."""
        pages = [self._connection.call(MATRIX, where=where, at=at, history=history)]
        while pages[-1].next is not None:
            pages.append(
                self._connection.call(MATRIX, where=where, at=at, history=history, after=pages[-1].next)
            )
        rows = [np.frombuffer(p.matrix, "<f4").reshape(len(p.fact_ids), p.dimensions) for p in pages]
        return Embeddings([id_ for page in pages for id_ in page.fact_ids], np.concatenate(rows))


def _soft(query: Query) -> dict[str, Any]:
    if isinstance(query, str):
        return {"text": query}
    # A pattern's relation is never a number.
    if isinstance(query, list | tuple) and any(isinstance(term, str | EntityId | None) for term in query):
        return {"pattern": query}
    return {"vector": query}
