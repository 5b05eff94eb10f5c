"""Optional meaning: turning text into vectors, above the backend and before any lock."""

from typing import Any

from graphmem.embedding.backend import EmbeddingBackend
from graphmem.embedding.minilm import MiniLM
from graphmem.embedding.protocol import Embedder, as_embedder
from graphmem.model.embedding import other_embedder
from graphmem.model.operation import Backend

__all__ = ["Embedder", "with_embedder"]


def with_embedder(
    backend: Backend, embedder: Any, recorded: str | None = None, space: str = "NAME"
) -> Backend:
    """`backend`, with text embedded on its way in. `recorded` is the embedder of the `space` being opened.

    A space that records minilm is opened with it unasked, where the extra is installed.
    """
    if embedder is None:
        usable = recorded == MiniLM.name and MiniLM.is_installed()
        return EmbeddingBackend(backend, as_embedder(recorded) if usable else None, implied=True)
    chosen = as_embedder(embedder)
    if recorded not in (None, chosen.name):
        raise other_embedder(space, str(recorded), chosen.name)
    return EmbeddingBackend(backend, chosen, implied=False)
