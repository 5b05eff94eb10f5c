"""Stored vectors: checking that they come from the space's embedder, and quantising them."""

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Header
from graphmem.engine.index.vector_table import quantise
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.schema import OWN_VECTORS, other_embedder

# The space's counter that rises when it is re-embedded, which voids every older vector at once.
EMBEDDING = "embedding"


def check_embedder(snapshot: Snapshot, embedder: str | None, size: int | None = None) -> None:
    """Vectors of two embedders can't be compared, even if they have one size."""
    header = snapshot.header
    if embedder is not None and header.embedder not in (None, embedder):
        raise other_embedder(snapshot.name, str(header.embedder), embedder)
    if size is not None and header.dimensions not in (None, size):
        raise InvalidInput(
            f"the vector has {size} numbers, but those of space {snapshot.name!r} have {header.dimensions}; "
            "keep each kind of vector in a space of its own, or change kind with `graphmem reembed`"
        )


def packed_vector(draft: Draft, vector: list[float] | None, embedder: str | None) -> bytes | None:
    """The vector as it is stored. The space records what made its first one."""
    check_embedder(draft, embedder, None if vector is None else len(vector))
    if vector is None:
        return None
    draft.header.embedder = draft.header.embedder or embedder or OWN_VECTORS
    draft.header.dimensions = len(vector)
    return quantise(vector).tobytes()


def embedding_of(header: Header) -> int:
    return header.counters.get(EMBEDDING, 0)
