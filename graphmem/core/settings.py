"""Settings of episodes, debouncing, replay, scoring and lessons, from arguments or the environment."""

import json
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from graphmem.core.errors import InvalidInput
from graphmem.core.validation import describe_problems

YEAR_SECONDS = 366 * 86_400

Mode = Literal["off", "lite", "full"]


class _Group(BaseModel):
    model_config = ConfigDict(defer_build=True)


class EpisodeSettings(_Group):
    """Where a stream is cut into episodes, and what counts as odd."""

    hysteresis_seconds: float = Field(
        default=60, ge=0, le=YEAR_SECONDS, description="How long a new location must hold to end the episode"
    )
    silence_seconds: float = Field(
        default=12 * 3600, gt=0, le=YEAR_SECONDS, description="A longer pause ends the episode"
    )
    step_limit: int = Field(
        default=200, ge=1, le=10_000, description="The most observations that change something in one episode"
    )
    surprise_threshold: float = Field(
        default=0.95, gt=0, le=1, description="A greater surprise ends the episode; 1 switches this off"
    )
    late_seconds: float = Field(
        default=600, ge=0, le=YEAR_SECONDS, description="A longer jump back in time starts a new episode"
    )
    unusual_threshold: float = Field(
        default=0.55, ge=0, le=1, description="The least score of what unusual() reports"
    )


class PerceptionSettings(_Group):
    """How far sightings are believed."""

    min_confidence: float = Field(
        default=0.5, ge=0, le=1, description="A sighting with less confidence adds no evidence"
    )
    debounce_seconds: float = Field(
        default=1, ge=0, le=3600, description="Frames closer than this come from a detector; 0 believes all"
    )
    debounce_frames: int = Field(
        default=5, ge=1, le=1000, description="How many of a detector's frames must agree on a change"
    )
    position_tolerance: float = Field(
        default=0.25, ge=0, description="A smaller change of position, in your units, is jitter"
    )
    detection_error: float = Field(
        default=0.06, ge=0.001, le=100, description="The standard error of a detection close by, in metres"
    )
    range_error: float = Field(
        default=0.06, ge=0, le=1, description="What each metre of range adds to it, along the line of sight"
    )
    confirm_sightings: int = Field(
        default=3, ge=1, le=1000, description="How many detections confirm a new instance"
    )
    max_gap_seconds: float = Field(
        default=86_400,
        gt=0,
        le=100 * YEAR_SECONDS,
        description="The most time that an unobserved entity is taken to stay where it was",
    )


class ReplaySettings(_Group):
    """Defaults of `ExperienceMemory`."""

    stm_capacity: int = Field(default=1000, ge=1, description="Experiences in an agent's short-term buffer")
    threshold: float = Field(default=0.8, ge=0, description="The least priority that consolidation saves")


class ScoreWeights(_Group):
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
    summaries: bool = True
    summary_min_events: int = Field(10, ge=2)
    summary_long_events: int = Field(50, ge=2)
    summary_idle_hours: float = Field(1.0, ge=0)
    dream_hours: float = Field(24.0, gt=0)
    dream_min_importance: float = Field(0.6, ge=0, le=1)
    keep_details: bool = Field(False, description="Mask only secrets, for a space that isn't shared.")

    def learns_from(self, kind: str) -> bool:
        """Say whether runs of one kind teach lessons.

        Args:
            kind: "success" or "failure".

        Returns:
            What the mode says, unless that part is overridden.
        """
        return self.parts.successes if kind == "success" else self.parts.failures

    @property
    def parts(self) -> Parts:
        """What the mode switches on, with the overrides applied."""
        given = {name: getattr(self, name) for name in Parts._fields}
        return MODES[self.mode]._replace(
            **{name: value for name, value in given.items() if value is not None}
        )


class Settings(EpisodeSettings, PerceptionSettings, ReplaySettings):
    """Every setting, by keyword or from a GRAPHMEM_* environment variable. docs/python.md lists them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    lessons: LessonSettings = Field(default_factory=LessonSettings)
    index_budget_mb: float = Field(
        default=1024, gt=0, description="RAM for the indexes of all spaces; the least recently used go first"
    )

    @model_validator(mode="before")
    @classmethod
    def _with_environment(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        found = _from_environment()
        if isinstance(given.get("lessons"), Mapping):
            given = {**given, "lessons": {**found.get("lessons", {}), **given["lessons"]}}
        return {**found, **given}


def _from_environment() -> dict[str, Any]:
    """In any case of letters. GRAPHMEM_LESSONS holds JSON, and GRAPHMEM_LESSONS__MODE one of its fields."""
    own = {name.lower(): value for name, value in os.environ.items() if name.upper().startswith("GRAPHMEM_")}
    found: dict[str, Any] = {
        name: own[key] for name in Settings.model_fields if (key := f"graphmem_{name}") in own
    }
    nested = "graphmem_lessons__"
    lessons = {name.removeprefix(nested): value for name, value in own.items() if name.startswith(nested)}
    if lessons or "lessons" in found:
        try:
            found["lessons"] = json.loads(found.get("lessons", "{}")) | lessons
        except (ValueError, TypeError):
            raise ValueError("GRAPHMEM_LESSONS must hold a JSON object") from None
    return found


def settings_from(given: Settings | Mapping[str, Any] | None) -> Settings:
    if isinstance(given, Settings):
        return given
    for name in given or {}:
        if name not in Settings.model_fields:
            known = ", ".join(sorted(Settings.model_fields))
            raise InvalidInput(f"unknown setting {name!r:.80}; the settings are {known}")
    try:
        return Settings(**(given or {}))
    except ValidationError as error:
        raise InvalidInput(f"bad setting: {describe_problems(error.errors())}") from None
