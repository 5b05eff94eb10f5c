"""How an embedder, which runs above the backend, gives facts their vectors."""

from itertools import islice

from graphmem.facts.matrix import EmbeddedMatrix
from graphmem.facts.table import FactTable
from graphmem.model.embedding import OfEmbedder
from graphmem.model.facts import ADD_FACT_VECTORS, UNEMBEDDED_FACTS, FactRecord, FactVectors, Sentences
from graphmem.recall.text.views import embedding_of
from graphmem.space.access import Space, handles
from graphmem.space.notes import check_embedder, packed_vector
from graphmem.space.snapshot import Snapshot

PAGE_FACTS = 128


def embedded_matrix(space: Snapshot, embedder: str) -> EmbeddedMatrix:
    check_embedder(space, embedder)
    matrix = space.view(EmbeddedMatrix)
    matrix.follow_embedder()
    return matrix


@handles(UNEMBEDDED_FACTS)
def unembedded_facts(space: Space, request: OfEmbedder) -> Sentences:
    with space.reading() as now:
        facts = now.view(FactTable).facts
        seqs = islice(embedded_matrix(now, request.embedder).lacking, PAGE_FACTS)
        return Sentences(sentences={facts[seq].id: facts[seq].label for seq in seqs})


@handles(ADD_FACT_VECTORS)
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
