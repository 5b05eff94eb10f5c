"""The outcome of an agent's run, and the advice that a reflector draws from it."""

from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from graphmem.core.values import Share


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    PARTIAL = "partial"
    TIMEOUT = "timeout"
    ERROR = "error"
    # The trace holds no call that could be recognised, and the caller gave no outcome.
    NOT_READ = "not read"


class Advice(BaseModel):
    """A reflector's verdict. A model's answer is validated against it."""

    model_config = ConfigDict(str_strip_whitespace=True, defer_build=True)

    reflection_text: str = Field(min_length=10, max_length=600)
    strategy_text: str = Field(min_length=10, max_length=600)
    importance: Share
    confidence: Share
    tags: list[Annotated[str, Field(min_length=1, max_length=64)]] = Field(default=[], max_length=8)
