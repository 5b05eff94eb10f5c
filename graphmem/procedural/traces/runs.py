"""A run of an agent as it is given: its task, its messages or steps, and how it ended."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from graphmem.core.advice import Outcome
from graphmem.core.models import Request
from graphmem.core.times import Time
from graphmem.core.values import MAX_BATCH, Id, Label, Properties, Text, plain


class RunError(BaseModel):
    """What went wrong. A string or an exception will do in its place, and "code" for "error_code"."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    error_code: str | None = None
    error_category: str | None = None
    error_message: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if isinstance(value, BaseException):
            return {"error_code": type(value).__name__, "error_message": str(value)}
        if isinstance(value, Mapping):
            short = [name for name in ("code", "category", "message") if f"error_{name}" not in value]
            return {f"error_{name}" if name in short else name: item for name, item in value.items()}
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
        folded = value.lower().replace(" ", "_").replace("-", "_").removesuffix("_event")
        return "response" if folded.endswith(("_response", "_result")) else folded


def _outcome(value: Any) -> Any:
    if isinstance(value, bool):
        return Outcome.SUCCESS if value else Outcome.FAILURE
    return value.lower() if isinstance(value, str) else value


class Run(Request):
    task: Text
    trace: Annotated[list[Properties], Field(max_length=MAX_BATCH)] = Field(
        default_factory=list, description="Messages, or steps"
    )
    outcome: Annotated[Outcome, BeforeValidator(_outcome)] | None = None
    error: Annotated[RunError, BeforeValidator(plain, json_schema_input_type=RunError | str)] | None = None
    id: Id | None = Field(
        default=None, description="Applied once; also the id of the note that keeps the run"
    )
    stream: Id | None = None
    actor: Label | None = None
    time: Time | None = None

    @model_validator(mode="after")
    def _shows_what_happened(self) -> Self:
        if not (self.trace or self.outcome or self.error):
            raise ValueError("there is nothing to reflect on; give a trace, an outcome or an error")
        return self
