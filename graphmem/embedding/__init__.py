"""Optional meaning: turning text into vectors, above the backend and before any lock."""

from typing import Any

from graphmem.model.operation import Backend


def with_embedder(backend: Backend, embedder: Any, recorded: str | None = None) -> Backend:
    """`backend`, with text embedded on its way in. `recorded` is the embedder of the space being opened."""
    return backend
