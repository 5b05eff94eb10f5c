"""Public methods of facts: state and retire them, match patterns, and search by similarity."""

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
from graphmem.semantic.facts.pattern_text import is_pattern_text
from graphmem.semantic.facts.schema import (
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
    """The embedding matrix of facts. Row i of `matrix` belongs to `fact_ids[i]`."""

    fact_ids: list[str]
    matrix: NDArray[np.float32]


class Facts(Handle):
    """`mem.facts`: long-term (subject, relation, object) facts, and when each held.

    A string names an entity, and a number or boolean is a literal; `EntityId` and `Literal` say otherwise. In
    a pattern, "?x" is a variable, and "?" and None match anything.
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
        """State a fact. One that already holds is not doubled, and keeps the higher confidence.

        Args:
            subject: An entity's name, guid or `EntityId`. A new name makes an entity.
            relation: Its name, such as "lives_in".
            object: An entity, as for `subject`, or a literal: a number, a boolean or a `Literal`.
            since: When it began to hold; by default now.
            until: When it stopped holding, exclusive; by default it goes on.
            confidence: From 0 to 1.
            properties: Any JSON data. It is merged into that of a fact that already holds.

        Returns:
            The fact as stored.

        Raises:
            InvalidInput: A term is a variable, the subject is a literal, or `until` is not after `since`.
            Ambiguous: A name belongs to several entities.
            NotFound: An `EntityId` is unknown.
        """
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
        """State facts in order, much faster than by `add`.

        The form of all is checked before any is written. They are then committed up to 1,000 at a time, and
        an error's `committed` says how many were stored before it.

        Args:
            facts: (subject, relation, object) tuples, with a confidence as an optional fourth item, or dicts
                of the arguments of `add`.

        Returns:
            One fact id for each item, whether it was new or known.

        Raises:
            InvalidInput: An item is not a valid fact.
            Ambiguous: A name belongs to several entities.
            NotFound: An `EntityId` is unknown.
        """
        added = in_chunks(
            facts, NewFact, lambda chunk: self._connection.send(ADD_FACTS, NewFacts.model_construct(chunk))
        )
        return [id_ for chunk in added for id_ in cast(FactsAdded, chunk).fact_ids]

    def declare(self, relation: str, *, single_valued: bool = True) -> None:
        """Say whether a relation has one value at a time. This applies to stored facts too.

        Args:
            relation: Its name.
            single_valued: If True, a subject's new value retires its older one. If False, values accumulate,
                as they do for any undeclared relation but lives_in.
        """
        self._connection.call(DECLARE, relation=relation, single_valued=single_valued)

    def retire(
        self, subject: str | EntityId, relation: str, object: Term | None = None, at: TimeLike | None = None
    ) -> Rows[Fact]:
        """End the matching facts, and keep them as history.

        Args:
            subject: An entity's name, guid or `EntityId`.
            relation: The relation's name.
            object: Only the fact with this object; by default every object.
            at: When they stop holding; by default now.

        Returns:
            The facts that were ended.

        Raises:
            NotFound: No matching fact holds at that time.
        """
        return self._connection.rows(RETIRE, subject=subject, relation=relation, object=object, at=at)

    def get(self, id: str) -> Fact | None:
        """Get one fact, whether or not it still holds.

        Args:
            id: Its `fact_id`.

        Returns:
            The fact, or None if there is none with that id.
        """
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
        """Find the facts that match one pattern exactly.

        Args:
            subject: An entity or a variable; by default any. A shared name matches all who have it.
            relation: A relation or a variable; by default any.
            object: An entity, a literal or a variable; by default any.
            at: Use the facts that held then; by default the latest state, which includes future facts.
            history: Also use the facts that had ended.
            limit: The most to return; by default all.

        Returns:
            The facts, oldest first.
        """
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
        """Join patterns on the variables that they share.

        Args:
            *patterns: 1 to 16 (subject, relation, object) patterns, or one list of them. A pattern may be
                text, such as "[?x, fought_at, Austerlitz]". Quote a name that holds a comma or is a number.
            at: Use the facts that held then; by default the latest state, which includes future facts.
            history: Also use the facts that had ended.
            limit: The most to return; by default all.

        Returns:
            One dict of values by variable, such as {"?x": "Ana"}, for each distinct way to match them all.

        Raises:
            InvalidInput: A pattern is malformed, or the join looks at more than two million facts.
        """
        first = patterns[0] if len(patterns) == 1 else None
        listed = isinstance(first, list | tuple) and all(
            isinstance(item, list | tuple) or is_pattern_text(item) for item in first
        )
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
        """Find the facts whose vectors are nearest to a query, by cosine.

        Without an embedder the vectors are hashed features, which forgive spelling but know no meaning.

        Args:
            query: A text, a (subject, relation, object) pattern, or a vector of the size that `embed` gives.
            k: The most to return, from 1 to 1,000.
            where: A (subject, relation, object) pattern that facts must match first.
            threshold: The least cosine to return; by default any.
            at: Use the facts that held then; by default the latest state, which includes future facts.
            history: Also use the facts that had ended.

        Returns:
            The facts, nearest first, each with its cosine as `score`.

        Raises:
            InvalidInput: The text is empty or over 20,000 characters, or the vector has the wrong size.
            NotFound: An `EntityId` in `query` is unknown.
        """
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
        """Compute the attention of a query q over the facts' embedding matrix E.

        Args:
            query: A text, a (subject, relation, object) pattern, or a vector of the size that `embed` gives.
            k: How many of the heaviest facts to return in full, from 1 to 1,000.
            where: A (subject, relation, object) pattern. E then has only the rows of the facts that match.
            at: Use the facts that held then; by default the latest state, which includes future facts.
            history: Also use the facts that had ended.

        Returns:
            The `weights` softmax(q·Eᵀ/√d), one for each of `fact_ids`; the mixed `vector` weights·E; and the
            k heaviest `facts`, each with its weight as `score`.

        Raises:
            InvalidInput: The text is empty or over 20,000 characters, or the vector has the wrong size.
            NotFound: An `EntityId` in `query` is unknown.
        """
        found = self._connection.call(ATTEND, **_soft(query), k=k, where=where, at=at, history=history)
        return Attention(found.facts, found.fact_ids, np.array(found.weights), np.array(found.vector))

    def embed(self, query: Query) -> NDArray[np.float64]:
        """Compute the vector q that `similar` and `attend` make of a query.

        Args:
            query: A text, a (subject, relation, object) pattern, or a vector, which is used as it is.

        Returns:
            A vector of d numbers. That of a text or a pattern has length √d.

        Raises:
            InvalidInput: The text is empty or over 20,000 characters, or the vector has the wrong size.
            NotFound: An `EntityId` in `query` is unknown.
        """
        return np.array(self._connection.call(EMBED, **_soft(query)))

    def embeddings(
        self, *, where: PatternLike | None = None, at: TimeLike | None = None, history: bool = False
    ) -> Embeddings:
        """Copy the facts' embedding matrix E.

        Args:
            where: A (subject, relation, object) pattern that facts must match first.
            at: Use the facts that held then; by default the latest state, which includes future facts.
            history: Also use the facts that had ended.

        Returns:
            `fact_ids`, and a float32 `matrix` with a row for each, in the order of `attend`'s weights.
        """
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
