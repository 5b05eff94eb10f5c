"""Facts and an embedder. A fact's sentence is known only once it is stored, so it is embedded afterwards."""

from contextlib import suppress
from typing import Any

from graphmem.embedding.protocol import Embedder, embed
from graphmem.model.embedding import OfEmbedder
from graphmem.model.errors import Error, Forbidden, NotFound
from graphmem.model.facts import (
    ADD_FACT_VECTORS,
    UNEMBEDDED_FACTS,
    EntityId,
    FactVector,
    FactVectors,
    Literal,
    Pattern,
    Soft,
    SoftQuery,
    is_variable,
    sentence,
)
from graphmem.model.operation import Backend, Operation, Q, R, Scope
from graphmem.model.registry import RESOLVE, OfEntity

FACT_OPERATIONS = frozenset({"add_facts", "similar_facts", "attend_facts", "embed_query", "fact_embeddings"})


def call_with_meaning(
    backend: Backend, embedder: Embedder, operation: Operation[Q, R], scope: Scope, request: Q
) -> R:
    if not isinstance(request, Soft):
        result = backend.call(operation, scope, request)
        # The caller's write is committed and must not seem to have failed. The next call tries again.
        with suppress(Error):
            embed_facts(backend, scope, embedder)
        return result
    if request.embedder is not None:
        return backend.call(operation, scope, request)
    # A key that may only read searches the facts that others have embedded.
    with suppress(Forbidden):
        embed_facts(backend, scope, embedder)
    update: dict[str, Any] = {"embedder": embedder.name}
    if isinstance(request, SoftQuery) and request.vector is None:
        text = request.text if request.pattern is None else _wording(backend, scope, request.pattern)
        update["vector"] = embed(embedder, [_spoken(text or "")])[0]
    return backend.call(operation, scope, request.model_copy(update=update))


def embed_facts(backend: Backend, scope: Scope, embedder: Embedder) -> int:
    """Give a vector to every fact that lacks one. Returns how many did."""
    total = 0
    while page := backend.call(UNEMBEDDED_FACTS, scope, OfEmbedder(embedder=embedder.name)).sentences:
        vectors = embed(embedder, list(map(_spoken, page.values())))
        facts = [
            FactVector(fact_id=id_, sentence=text, vector=vector)
            for (id_, text), vector in zip(page.items(), vectors, strict=True)
        ]
        total += backend.call(ADD_FACT_VECTORS, scope, FactVectors(embedder=embedder.name, facts=facts))
    return total


def _spoken(text: str) -> str:
    return text.replace("_", " ")


def _wording(backend: Backend, scope: Scope, pattern: Pattern) -> str:
    words: list[object] = []
    for term in pattern.terms:
        if isinstance(term, EntityId):
            entity = backend.call(RESOLVE, scope, OfEntity(entity=term.entity_id))
            if entity is None:
                raise NotFound(f"space {scope.space!r} has no entity with id {term.entity_id}")
            words.append(entity.label)
        elif not is_variable(term):
            words.append(term.text if isinstance(term, Literal) else term)
    return sentence(*words)
