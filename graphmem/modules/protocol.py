"""What a module is given, and what it may call."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol, TypedDict

from graphmem.core.errors import Error


class LLM(Protocol):
    def generate(self, prompt: str) -> str: ...


class MemoryMeta(TypedDict):
    """All that a module learns of a memory. `entropy` is the surprise when it was stored, from 0 to 1."""

    id: str
    tags: dict[str, str]
    entropy: float
    time: datetime


class Module(Protocol):
    def forward(
        self, query: Sequence[float], memories: Sequence[MemoryMeta], context: Mapping[str, Any]
    ) -> dict[str, Any]:
        """`query` is the cue's vector. The user's words travel in `context`."""
        ...


class ModelError(Error):
    """The language model is down, refused, or gave an answer that can't be used."""

    code, status = "model_error", 502

    @property
    def partial(self) -> str:
        """What the model had written when it reached its token limit."""
        return str(self.details.get("partial", ""))
