from pydantic import BaseModel, Field

YEAR_SECONDS = 366 * 86_400


class EpisodeSettings(BaseModel):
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
