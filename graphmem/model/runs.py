"""A run of an agent, and what can be learned from it."""

from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from graphmem.model.values import Share


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    PARTIAL = "partial"
    TIMEOUT = "timeout"
    ERROR = "error"


class RunError(BaseModel):
    """What went wrong. A string or an exception will do in its place."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    error_code: str | None = None
    error_category: str | None = None
    error_message: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if isinstance(value, BaseException):
            return {"error_code": type(value).__name__, "error_message": str(value)}
        return {"error_message": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.error_code or self.error_category or self.error_message.strip()):
            raise ValueError("an error needs an error_message, an error_code or an error_category")
        return self

    def __str__(self) -> str:
        return (
            " ".join(part for part in (self.error_code, self.error_message) if part)
            or f"{self.error_category}"
        )


class TraceStep(BaseModel):
    """One step of a trace that isn't in chat messages. Other fields, such as a timestamp, are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    event_id: str | None = None
    event_type: Literal["tool_call", "response", "error"]
    content: Any = None
    tool_name: str | None = None
    error: RunError | None = None

    @field_validator("event_type", mode="before")
    @classmethod
    def _fold(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        folded = value.lower().replace(" ", "_").replace("-", "_")
        return "response" if folded.endswith(("_response", "_result")) else folded


class Advice(BaseModel):
    """A reflector's verdict. A model's answer is validated against it."""

    model_config = ConfigDict(str_strip_whitespace=True)

    reflection_text: str = Field(min_length=10, max_length=600)
    strategy_text: str = Field(min_length=10, max_length=600)
    importance: Share
    confidence: Share
    tags: list[Annotated[str, Field(min_length=1, max_length=64)]] = Field(default=[], max_length=8)


class Recovery(BaseModel):
    """What a run did after a failure that worked, in names of tools and arguments alone."""

    model_config = ConfigDict(frozen=True)

    retried: bool
    called: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()


class Finding(BaseModel):
    """What one run adds to one lesson. It holds none of the run's values."""

    key: str
    kind: Literal["failure", "success"]
    tool: str | None = None
    problem: str = ""
    category: str | None = None
    times: int = 1
    recovery: Recovery | None = None
    path: tuple[str, ...] = ()
    cues: list[int] = []
    advice: Advice | None = None
