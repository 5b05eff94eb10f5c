"""Any model of the sentence-transformers library, by its name on huggingface.co or its folder."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from numpy.typing import ArrayLike

from graphmem.core.errors import InvalidInput

PREFIX = "sentence-transformers:"


class SentenceTransformerEmbedder:
    """The embedder behind `embedder="sentence-transformers:MODEL"`. It loads when it first embeds."""

    def __init__(self, name: str) -> None:
        self.name, self._model_name = name, name.removeprefix(PREFIX)
        if not self._model_name.strip():
            raise InvalidInput(f'name a model, as in "{PREFIX}paraphrase-multilingual-MiniLM-L12-v2"')
        if find_spec("sentence_transformers") is None:
            raise InvalidInput(
                f'embedder="{PREFIX}MODEL" needs an extra: in a clone of graphmem, '
                'run pip install ".[sentence-transformers]"'
            )
        # A model's tokenizer can't be shared between threads.
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> ArrayLike:
        with self._lock:
            vectors: ArrayLike = self._model.encode(list(texts), show_progress_bar=False)
        return vectors

    @cached_property
    def _model(self) -> Any:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from sentence_transformers import SentenceTransformer

        try:
            return SentenceTransformer(self._model_name)
        except Exception as error:  # The hub's client and the loaders raise errors of unrelated families.
            raise InvalidInput(
                f"could not load the model {self._model_name!r} ({type(error).__name__}); "
                "give its name on huggingface.co and be online, or give its folder"
            ) from error
