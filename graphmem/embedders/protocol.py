"""The `Embedder` protocol, and the checks on an embedder and on its vectors."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from graphmem.core.errors import InvalidInput
from graphmem.core.values import MAX_DIMENSIONS
from graphmem.embedders.minilm import MiniLM
from graphmem.embedders.sentence_transformer import PREFIX, SentenceTransformerEmbedder


class Embedder(Protocol):
    """Turns texts into vectors whose cosine is high for texts of like meaning."""

    @property
    def name(self) -> str:
        """The model's name. A space records it and refuses any other, so change it with the model."""

    def embed(self, texts: Sequence[str]) -> ArrayLike:
        """Turn texts into vectors. It runs in the caller's process, before the store is locked.

        Args:
            texts: Notes or their parts, facts as sentences, or a query.

        Returns:
            One vector for each text, in order, all of one size, of at most 8,192 finite numbers.
        """


@cache
def _minilm() -> MiniLM:
    """One for the process, so that opening a space doesn't load the model again."""
    if not MiniLM.is_installed():
        raise InvalidInput(
            'embedder="minilm" needs an extra: in a clone of graphmem, run pip install ".[embed]"'
        )
    return MiniLM()


@cache
def _sentence_transformer(name: str) -> SentenceTransformerEmbedder:
    return SentenceTransformerEmbedder(name)


def as_embedder(given: Any) -> Embedder:
    if isinstance(given, str) and given == MiniLM.name:
        return _minilm()
    if isinstance(given, str) and given.startswith(PREFIX):
        return _sentence_transformer(given)
    name = getattr(given, "name", None)
    if not (isinstance(name, str) and name.strip() and callable(getattr(given, "embed", None))):
        raise InvalidInput(
            f'an embedder is "{PREFIX}MODEL", "minilm", or an object with `name` and `embed(texts)`, '
            f"not {given!r:.80}"
        )
    embedder: Embedder = given
    return embedder


def embed(embedder: Embedder, texts: list[str]) -> list[list[float]]:
    """The embedder's vectors, checked."""
    returned = embedder.embed(texts)
    try:
        vectors = np.asarray(returned, np.float64)
    except (TypeError, ValueError):
        vectors = np.empty(0)
    fits = vectors.ndim == 2 and len(vectors) == len(texts) and 0 < vectors.shape[1] <= MAX_DIMENSIONS
    if not (fits and np.isfinite(vectors).all()):
        raise InvalidInput(
            f"embedder {embedder.name!r} must return one vector for each text, all of one size, "
            f"of at most {MAX_DIMENSIONS} finite numbers"
        )
    rows: list[list[float]] = vectors.tolist()
    return rows
