"""Similarity search: cosine and attention over the embedding matrix, after any exact filter."""

from math import sqrt

import numpy as np

from graphmem.core.arrays import Floats, Ints, least
from graphmem.core.errors import InvalidInput
from graphmem.core.models import Rows
from graphmem.core.records import Entity
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.hashing import DIMENSIONS, Vectors, pattern_features, text_features, unit
from graphmem.semantic.facts.joins import Matcher, Validity
from graphmem.semantic.facts.matrix import EmbeddedMatrix, HashedMatrix
from graphmem.semantic.facts.reembedding import embedded_matrix
from graphmem.semantic.facts.rendering import fact_result
from graphmem.semantic.facts.schema import (
    MATRIX_PAGE,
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
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.graph.entities import entity_of
from graphmem.semantic.notes.vectors import check_embedder

# Past this, a query's products would overflow 32 bits.
MAX_COMPONENT = 1e15
# Cosines are rounded so that equal facts tie, and the older wins, whatever the order of summation.
_DECIMALS = 6


def similar(space: Space, request: Similar) -> list[Fact]:
    with space.reading() as snapshot:
        matrix, query = _matrix(snapshot, request), _query(snapshot, request)
        rows = _rows(snapshot, matrix, request)
        if not len(rows):
            return []
        cosines = (matrix.times(rows, unit(query)) / sqrt(len(query))).round(_DECIMALS)
        if request.threshold is not None:
            rows, cosines = rows[cosines >= request.threshold], cosines[cosines >= request.threshold]
        return _best(snapshot, matrix.seqs[rows], cosines, request.k)


def attend(space: Space, request: Attend) -> Attended:
    with space.reading() as snapshot:
        matrix, query = _matrix(snapshot, request), _query(snapshot, request)
        rows = _rows(snapshot, matrix, request)
        if not len(rows):
            return Attended(facts=Rows(), fact_ids=[], weights=[], vector=[0.0] * len(query))
        logits = matrix.times(rows, query) / sqrt(len(query))
        weights = np.exp(logits - logits.max())
        weights /= weights.sum()
        return Attended.model_construct(
            facts=Rows(_best(snapshot, matrix.seqs[rows], weights, request.k)),
            fact_ids=matrix.ids[rows].tolist(),
            weights=weights.tolist(),
            vector=matrix.mix(rows, weights).tolist(),
        )


def embed(space: Space, request: SoftQuery) -> list[float]:
    with space.reading() as snapshot:
        vector: list[float] = _query(snapshot, request).tolist()
        return vector


def matrix_page(space: Space, request: MatrixRequest) -> MatrixPage:
    with space.reading() as snapshot:
        matrix = _matrix(snapshot, request)
        rows = _rows(snapshot, matrix, request)
        rows = rows[matrix.seqs[rows] > request.after]
        page = rows[:MATRIX_PAGE]
        return MatrixPage(
            fact_ids=matrix.ids[page].tolist(),
            dimensions=matrix.dimensions,
            matrix=matrix.take(page).astype("<f4", copy=False).tobytes(),
            next=int(matrix.seqs[page[-1]]) if len(rows) > len(page) else None,
        )


def _matrix(snapshot: Snapshot, request: Soft) -> HashedMatrix | EmbeddedMatrix:
    return (
        snapshot.view(HashedMatrix)
        if request.embedder is None
        else embedded_matrix(snapshot, request.embedder)
    )


def _rows(snapshot: Snapshot, matrix: HashedMatrix | EmbeddedMatrix, request: Among) -> Ints:
    if request.where is None:
        rows = matrix.holding(Validity(snapshot, request))
    else:
        rows = matrix.rows_of([fact.seq for fact in Matcher(snapshot, request).matches(request.where)])
    if isinstance(matrix, EmbeddedMatrix) and matrix.lacking:
        rows = np.setdiff1d(rows, matrix.rows_of(list(matrix.lacking)))
    return rows


def _best(snapshot: Snapshot, seqs: Ints, scores: Floats, k: int) -> list[Fact]:
    facts, best = snapshot.view(TripleIndex).facts, least(-scores, k)
    pairs = zip(seqs[best].tolist(), scores[best].tolist(), strict=True)
    return [fact_result(snapshot, facts[seq], score) for seq, score in pairs]


def _query(snapshot: Snapshot, request: SoftQuery) -> Vectors:
    """A caller's own vector is taken as it is. Any other has length √d, as the rows have."""
    if request.vector is None:
        if request.embedder is not None:
            raise InvalidInput("send the embedder's vector with its name")
        if request.pattern is None:
            vector = text_features(request.text or "")
        else:
            vector = pattern_features(_words(snapshot, request.pattern))
    else:
        vector = _given(snapshot, request.vector, request.embedder)
        if request.pattern is None and request.text is None:
            return vector
    return unit(vector) * np.float32(sqrt(len(vector)))


def _given(snapshot: Snapshot, vector: list[float], embedder: str | None) -> Vectors:
    if embedder is not None:
        check_embedder(snapshot, embedder, len(vector))
    elif len(vector) != DIMENSIONS:
        raise InvalidInput(
            f"the vector has {len(vector)} numbers, but hashed features have {DIMENSIONS}; "
            "start from facts.embed(query), or open the space with the embedder that made it"
        )
    if max(map(abs, vector)) > MAX_COMPONENT:
        raise InvalidInput(f"the vector holds a number beyond ±{MAX_COMPONENT:g}; scale it down")
    return np.array(vector, np.float32)


def _words(snapshot: Snapshot, pattern: Pattern) -> list[str | None]:
    relation = None if is_variable(pattern.relation) else pattern.relation
    return [_name(snapshot, pattern.subject), relation, _name(snapshot, pattern.object)]


def _name(snapshot: Snapshot, term: Term | None) -> str | None:
    """Rows hold first names, so any other name or id of an entity is turned into that."""
    if is_variable(term):
        return None
    if isinstance(term, EntityId):
        return entity_of(snapshot, term.entity_id).label
    if isinstance(term, str) and len(known := snapshot.named(term, Entity)) == 1:
        return known[0].label
    return term.text if isinstance(term, Literal) else str(term)
