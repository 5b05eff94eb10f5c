"""Soft retrieval: cosine and attention over the embedding matrix, after any hard filter."""

from math import sqrt

import numpy as np

from graphmem.facts.features import DIMENSIONS, Vectors, pattern_features, text_features, unit
from graphmem.facts.matrix import EmbeddedMatrix, HashedMatrix
from graphmem.facts.patterns import Matcher, Validity
from graphmem.facts.registry import entity_of
from graphmem.facts.table import FactTable
from graphmem.facts.vectors import embedded_matrix
from graphmem.model.base import Rows
from graphmem.model.edges import Floats, Ints
from graphmem.model.errors import InvalidInput
from graphmem.model.facts import (
    ATTEND,
    EMBED,
    MATRIX,
    MATRIX_PAGE,
    SIMILAR,
    Among,
    Attend,
    Attended,
    EntityId,
    Fact,
    Literal,
    MatrixPage,
    MatrixRequest,
    Pattern,
    Similar,
    Soft,
    SoftQuery,
    Term,
    is_variable,
)
from graphmem.model.records import Entity
from graphmem.recall.arrays import least
from graphmem.space.access import Space, handles
from graphmem.space.fact_results import fact_result
from graphmem.space.notes import check_embedder
from graphmem.space.snapshot import Snapshot

# Past this, a query's products would overflow 32 bits.
MAX_COMPONENT = 1e15
# Cosines are rounded so that equal facts tie, and the older wins, whatever the order of summation.
_DECIMALS = 6


@handles(SIMILAR)
def similar(space: Space, request: Similar) -> list[Fact]:
    with space.reading() as now:
        matrix, query = _matrix(now, request), _query(now, request)
        rows = _rows(now, matrix, request)
        if not len(rows):
            return []
        cosines = (matrix.times(rows, unit(query)) / sqrt(len(query))).round(_DECIMALS)
        if request.threshold is not None:
            rows, cosines = rows[cosines >= request.threshold], cosines[cosines >= request.threshold]
        return _best(now, matrix.seqs[rows], cosines, request.k)


@handles(ATTEND)
def attend(space: Space, request: Attend) -> Attended:
    with space.reading() as now:
        matrix, query = _matrix(now, request), _query(now, request)
        rows = _rows(now, matrix, request)
        if not len(rows):
            return Attended(facts=Rows(), fact_ids=[], weights=[], vector=[0.0] * len(query))
        logits = matrix.times(rows, query) / sqrt(len(query))
        weights = np.exp(logits - logits.max())
        weights /= weights.sum()
        return Attended.model_construct(
            facts=Rows(_best(now, matrix.seqs[rows], weights, request.k)),
            fact_ids=matrix.ids[rows].tolist(),
            weights=weights.tolist(),
            vector=matrix.mix(rows, weights).tolist(),
        )


@handles(EMBED)
def embed(space: Space, request: SoftQuery) -> list[float]:
    with space.reading() as now:
        vector: list[float] = _query(now, request).tolist()
        return vector


@handles(MATRIX)
def matrix_page(space: Space, request: MatrixRequest) -> MatrixPage:
    with space.reading() as now:
        matrix = _matrix(now, request)
        rows = _rows(now, matrix, request)
        rows = rows[matrix.seqs[rows] > request.after]
        page = rows[:MATRIX_PAGE]
        return MatrixPage(
            fact_ids=matrix.ids[page].tolist(),
            dimensions=matrix.dimensions,
            matrix=matrix.take(page).astype("<f4", copy=False).tobytes(),
            next=int(matrix.seqs[page[-1]]) if len(rows) > len(page) else None,
        )


def _matrix(space: Snapshot, request: Soft) -> HashedMatrix | EmbeddedMatrix:
    return space.view(HashedMatrix) if request.embedder is None else embedded_matrix(space, request.embedder)


def _rows(space: Snapshot, matrix: HashedMatrix | EmbeddedMatrix, request: Among) -> Ints:
    if request.where is None:
        rows = matrix.holding(Validity(space, request))
    else:
        rows = matrix.rows_of([fact.seq for fact in Matcher(space, request).matches(request.where)])
    if isinstance(matrix, EmbeddedMatrix) and matrix.lacking:
        rows = np.setdiff1d(rows, matrix.rows_of(list(matrix.lacking)))
    return rows


def _best(space: Snapshot, seqs: Ints, scores: Floats, k: int) -> list[Fact]:
    facts, best = space.view(FactTable).facts, least(-scores, k)
    pairs = zip(seqs[best].tolist(), scores[best].tolist(), strict=True)
    return [fact_result(space, facts[seq], score) for seq, score in pairs]


def _query(space: Snapshot, request: SoftQuery) -> Vectors:
    """A caller's own vector is taken as it is. Any other has length √d, as the rows have."""
    if request.vector is None:
        if request.embedder is not None:
            raise InvalidInput("send the embedder's vector with its name")
        if request.pattern is None:
            vector = text_features(request.text or "")
        else:
            vector = pattern_features(_words(space, request.pattern))
    else:
        vector = _given(space, request.vector, request.embedder)
        if request.pattern is None and request.text is None:
            return vector
    return unit(vector) * np.float32(sqrt(len(vector)))


def _given(space: Snapshot, vector: list[float], embedder: str | None) -> Vectors:
    if embedder is not None:
        check_embedder(space, embedder, len(vector))
    elif len(vector) != DIMENSIONS:
        raise InvalidInput(
            f"the vector has {len(vector)} numbers, but hashed features have {DIMENSIONS}; "
            "start from facts.embed(query), or open the space with the embedder that made it"
        )
    if max(map(abs, vector)) > MAX_COMPONENT:
        raise InvalidInput(f"the vector holds a number beyond ±{MAX_COMPONENT:g}; scale it down")
    return np.array(vector, np.float32)


def _words(space: Snapshot, pattern: Pattern) -> list[str | None]:
    relation = None if is_variable(pattern.relation) else pattern.relation
    return [_name(space, pattern.subject), relation, _name(space, pattern.object)]


def _name(space: Snapshot, term: Term | None) -> str | None:
    """Rows hold first names, so any other name or id of an entity is turned into that."""
    if is_variable(term):
        return None
    if isinstance(term, EntityId):
        return entity_of(space, term.entity_id).label
    if isinstance(term, str) and len(known := space.named(term, Entity)) == 1:
        return known[0].label
    return term.text if isinstance(term, Literal) else str(term)
