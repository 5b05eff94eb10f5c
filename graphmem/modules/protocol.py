"""The protocols of modules and language models, a memory's metadata, and `ModelError`."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol, TypedDict

from graphmem.core.errors import Error

# A tag in backticks is being talked about.
_THOUGHT_TAG = re.compile(r"(?<!`)<(/?)think(?:ing)?>", re.IGNORECASE)


class LLM(Protocol):
    """A language model: any object with `generate`."""

    def generate(self, prompt: str) -> str:
        """Complete a prompt.

        Args:
            prompt: The whole prompt, as one text.

        Returns:
            The text of the answer.

        Raises:
            ModelError: The model gave no usable answer.
        """
        ...


class MemoryMeta(TypedDict):
    """All that a module learns of a memory.

    `entropy` is the surprise when it was stored, from 0 to 1. `time` is a datetime, as a `Controller` gives
    it, or a tick of your own clock.
    """

    id: str
    tags: dict[str, str]
    entropy: float
    time: datetime | float


class Module(Protocol):
    """A stateless step that a `Controller` calls: any object with `forward`."""

    def forward(
        self, query: Sequence[float], memories: Sequence[MemoryMeta], context: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Compute a result from a cue and the memories that it recalled.

        Args:
            query: The cue's vector: the embedder's, or without one a hashed bag of words.
            memories: The metadata of the recalled memories, best first.
            context: What the caller passed, and the user's words as "message".

        Returns:
            Any dict. A `Controller` stores its "reply" as the agent's turn.
        """
        ...


class ModelError(Error):
    """The language model is down, refused, or gave an answer that can't be used."""

    code, status = "model_error", 502

    @property
    def partial(self) -> str:
        """What the model had written when it reached its token limit."""
        return str(self.details.get("partial", ""))


def without_thoughts(answer: str) -> str:
    """An answer without its <think> blocks. One may be cut off, and the first may open in the prompt."""
    said: list[str] = []
    start, thinking = 0, False
    for tag in _THOUGHT_TAG.finditer(answer):
        if not (thinking or tag[1]):
            said.append(answer[start : tag.start()])
        start, thinking = tag.end(), not tag[1]
    return "".join([*said, "" if thinking else answer[start:]]).strip() if start else answer


def json_object_in(answer: str, opening: re.Pattern[str] = re.compile("{")) -> dict[str, Any]:
    """Models wrap JSON in code fences, prose and thoughts.

    The object starts where `opening` first matches.
    """
    answer = without_thoughts(answer)
    if (start := opening.search(answer)) is None:
        raise ModelError("The model's answer holds no JSON object of the kind that was asked for.")
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(answer, start.start())[0]
    except (ValueError, RecursionError):
        raise ModelError("The model's answer holds no complete JSON object.") from None
    return found
