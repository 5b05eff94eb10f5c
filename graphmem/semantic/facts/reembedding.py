"""Embedding facts: listing those that lack a vector, and storing the vectors that an embedder made."""

from itertools import islice

from graphmem.core.records import FactRecord
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.matrix import EmbeddedMatrix
from graphmem.semantic.facts.schema import FactVectors, Sentences
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.notes.schema import OfEmbedder
from graphmem.semantic.notes.vectors import check_embedder, embedding_of, packed_vector

PAGE_FACTS = 128


def embedded_matrix(snapshot: Snapshot, embedder: str) -> EmbeddedMatrix:
    check_embedder(snapshot, embedder)
    matrix = snapshot.view(EmbeddedMatrix)
    matrix.follow_embedder()
    return matrix


def unembedded_facts(space: Space, request: OfEmbedder) -> Sentences:
    with space.reading() as snapshot:
        facts = snapshot.view(TripleIndex).facts
        seqs = islice(embedded_matrix(snapshot, request.embedder).lacking, PAGE_FACTS)
        return Sentences(sentences={facts[seq].id: facts[seq].label for seq in seqs})


def add_fact_vectors(space: Space, request: FactVectors) -> int:
    with space.writing() as draft:
        held, added = draft.by_ids(given.fact_id for given in request.facts), 0
        for given in request.facts:
            fact = held.get(given.fact_id)
            if isinstance(fact, FactRecord) and fact.label == given.sentence:
                fact = draft.edit(fact)
                fact.vector = packed_vector(draft, given.vector, request.embedder)
                fact.embedding = embedding_of(draft.header)
                added += 1
        return added
