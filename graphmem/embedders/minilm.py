"""all-MiniLM-L6-v2 as an int8 ONNX model: 23 MB, no torch, fetched from huggingface.co on first use."""

import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphmem.core.errors import InvalidInput

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# A space records only the embedder's name, so the weights behind that name must never change.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
FOLDER_VARIABLE = "GRAPHMEM_MINILM_PATH"
MAX_TOKENS = 256  # The length that the model was trained on.
# Both libraries report usage by default, and read these as they load. ONNX Runtime sends an event and
# stores a device id before its own switch can be called.
_NO_TELEMETRY = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


class MiniLM:
    """The embedder behind `embedder="minilm"`. It loads when it first embeds, not when it is made."""

    name = "minilm"

    @staticmethod
    def is_installed() -> bool:
        return all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers")))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One text a run: an int8 model quantises by the range of its whole input, so in a batch a
        # text's vector would depend on its companions.
        return np.array([self._embed_one(text) for text in texts], dtype=np.float32)

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        tokenizer, session = self._parts
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled: NDArray[np.float32] = session.run(None, feed)[0][0].mean(axis=0)
        return pooled

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        for variable in _NO_TELEMETRY:
            os.environ.setdefault(variable, "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(_fetch(TOKENIZER_FILE))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts are short, and a server's requests run side by side.
        session = onnxruntime.InferenceSession(
            _fetch(MODEL_FILE), options, providers=["CPUExecutionProvider"]
        )
        return tokenizer.compile(), session


def _fetch(name: str) -> str:
    """The path of one of the model's files: from the user's folder, the hub's cache, or the hub."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder, name)
        if not path.is_file():
            raise InvalidInput(f"{FOLDER_VARIABLE} has no {name}; copy it there from {REPOSITORY}")
        return str(path)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str):
        return cached
    try:
        return str(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # The hub's client raises errors of several unrelated families.
        raise InvalidInput(
            f"could not download {name} of {REPOSITORY} from huggingface.co ({type(error).__name__}); "
            f"retry when online, or set {FOLDER_VARIABLE} to a folder that holds the model"
        ) from error
