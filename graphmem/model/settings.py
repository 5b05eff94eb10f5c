"""Every setting, by keyword or as a GRAPHMEM_* environment variable."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from graphmem.model.errors import InvalidInput
from graphmem.model.learning import LessonSettings
from graphmem.model.problems import describe_problems
from graphmem.model.tuning.episodes import EpisodeSettings
from graphmem.model.tuning.perception import PerceptionSettings
from graphmem.model.tuning.replay import ReplaySettings


class _Groups(EpisodeSettings, PerceptionSettings, ReplaySettings, BaseModel):
    lessons: LessonSettings = Field(default_factory=LessonSettings)
    index_budget_mb: float = Field(
        default=1024, gt=0, description="RAM for the indexes of all spaces; the least recently used go first"
    )


class Settings(BaseSettings, _Groups):
    model_config = SettingsConfigDict(
        env_prefix="GRAPHMEM_",
        env_nested_delimiter="__",
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )


def settings_from(given: Settings | Mapping[str, Any] | None) -> Settings:
    if isinstance(given, Settings):
        return given
    for name in given or {}:
        # BaseSettings would obey keywords such as _env_file.
        if name not in Settings.model_fields:
            known = ", ".join(sorted(Settings.model_fields))
            raise InvalidInput(f"unknown setting {name!r:.80}; the settings are {known}")
    try:
        return Settings(**(given or {}))
    except ValidationError as error:
        raise InvalidInput(f"bad setting: {describe_problems(error.errors())}") from None
    except SettingsError as error:
        raise InvalidInput(f"bad setting: {error}") from None
