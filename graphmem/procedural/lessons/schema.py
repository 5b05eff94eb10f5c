"""Request and result types of lessons, and their operations."""

from datetime import datetime

from pydantic import (
    Field,
)

from graphmem.core.advice import Advice, Outcome
from graphmem.core.memory_types import MemoryType
from graphmem.core.models import Model, Rows
from graphmem.core.operation import Embeds, Nothing, Operation
from graphmem.core.values import (
    Label,
)
from graphmem.procedural.traces.runs import Run


class Reflect(Run):
    advice: Advice | None = Field(default=None, description="A language model's view of the run")
    model_problem: Label | None = Field(default=None, description="Why there is none, if one was asked")


class Lesson(Model):
    """What runs have taught. `runs` is how many taught it, and `times` how often it happened in them."""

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
        """The same as `lesson_id`."""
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
    warning: str | None = Field(
        default=None, description="What went wrong with the language model, and what was passed over"
    )

    @property
    def id(self) -> str | None:
        """The same as `lesson_id`."""
        return self.lesson_id


REFLECT: Operation[Reflect, Reflection] = Operation(
    "reflect",
    "POST",
    "reflect",
    Reflect,
    Reflection,
    "write",
    "Learn from a run of an agent",
    Embeds.NEW_NOTES,
)
LIST_LESSONS: Operation[Nothing, list[Lesson]] = Operation(
    "list_lessons", "GET", "lessons", Nothing, list[Lesson], "read", "Every lesson, the most important first"
)
