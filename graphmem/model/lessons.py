"""Reflecting on a run, and the lessons that come of it."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from graphmem.model.base import Model, Request, Rows
from graphmem.model.layers import MemoryType
from graphmem.model.operation import Nothing, Operation
from graphmem.model.runs import Advice, Outcome, RunError
from graphmem.model.times import Time
from graphmem.model.values import MAX_BATCH, Id, Label, Properties, Text, plain


def _outcome(value: Any) -> Any:
    if isinstance(value, bool):
        return Outcome.SUCCESS if value else Outcome.FAILURE
    return value.lower() if isinstance(value, str) else value


class Run(Request):
    task: Text
    trace: Annotated[list[Properties], Field(max_length=MAX_BATCH)] = Field(
        default_factory=list, description="OpenAI-style messages, or steps"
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


class Reflect(Run):
    advice: Advice | None = Field(default=None, description="A language model's view of the run")
    model_problem: Label | None = Field(default=None, description="Why there is none, if one was asked")


class Lesson(Model):
    """`runs` is how many runs taught it, and `times` how often it happened in them."""

    _brief = ("lesson_id", "runs", "text")

    lesson_id: str
    memory_type: MemoryType
    text: str
    reflection_text: str
    strategy_text: str
    importance: float
    confidence: float | None
    tags: list[str]
    runs: int
    times: int
    time: datetime

    @property
    def id(self) -> str:
        return self.lesson_id


class Reflection(Model):
    """What a run taught. The texts, numbers and tags are those of its main lesson."""

    _brief = ("outcome", "stored", "reflection_text", "strategy_text", "warning")

    outcome: Outcome
    stored: bool = Field(default=False, description="Whether the run has a lesson in the space")
    lesson_id: str | None = None
    reflection_text: str = ""
    strategy_text: str = ""
    importance: float = 0.0
    confidence: float = 0.0
    tags: list[str] = Field(default_factory=list)
    lessons: Rows[Lesson] = Field(default_factory=Rows)
    run_id: str | None = Field(default=None, description="The note that keeps the run as evidence")
    duplicate: bool = False
    warning: str | None = Field(default=None, description="What went wrong with the language model")

    @property
    def id(self) -> str | None:
        return self.lesson_id


REFLECT: Operation[Reflect, Reflection] = Operation(
    "reflect", "POST", "reflect", Reflect, Reflection, "write", "Learn from a run of an agent"
)
LIST_LESSONS: Operation[Nothing, list[Lesson]] = Operation(
    "list_lessons", "GET", "lessons", Nothing, list[Lesson], "read", "Every lesson, the most important first"
)
