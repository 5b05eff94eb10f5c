"""The settings of scoring, lessons, context and maintenance."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Mode = Literal["off", "lite", "full"]


class ScoreWeights(BaseModel):
    """The terms of `memory_score`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    relevance_weight: float = Field(0.5, ge=0)
    importance_weight: float = Field(0.3, ge=0)
    recency_weight: float = Field(0.2, ge=0)
    decay_rate: float = Field(0.001, ge=0, description="Per hour since the last use.")
    access_boost: float = Field(1.0, ge=0, description="How much use slows decay. 0 switches that off.")


class Parts(NamedTuple):
    """What a mode switches on."""

    failures: bool
    successes: bool
    dreaming: bool
    max_lessons: int
    lesson_tokens: int


MODES: dict[Mode, Parts] = {
    "off": Parts(False, False, False, 0, 0),
    "lite": Parts(True, False, False, 3, 512),
    "full": Parts(True, True, True, 5, 1024),
}


class LessonSettings(ScoreWeights):
    """A mode, and overrides of its parts: None leaves a part as the mode has it."""

    mode: Mode = "full"
    failures: bool | None = None
    successes: bool | None = None
    dreaming: bool | None = None
    max_lessons: int | None = Field(None, ge=0)
    lesson_tokens: int | None = Field(None, ge=0)

    min_importance: float = Field(0.3, ge=0, le=1)
    context_tokens: int = Field(4096, ge=0)
    sensory_hours: float = Field(24.0, gt=0)
    summary_min_events: int = Field(10, ge=2)
    summary_long_events: int = Field(50, ge=2)
    summary_idle_hours: float = Field(1.0, ge=0)
    dream_hours: float = Field(24.0, gt=0)
    dream_min_importance: float = Field(0.6, ge=0, le=1)

    def learns_from(self, kind: str) -> bool:
        return self.parts.successes if kind == "success" else self.parts.failures

    @property
    def parts(self) -> Parts:
        given = {name: getattr(self, name) for name in Parts._fields}
        return MODES[self.mode]._replace(
            **{name: value for name, value in given.items() if value is not None}
        )
