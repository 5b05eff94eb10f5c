from pydantic import BaseModel, Field

from graphmem.model.tuning.episodes import YEAR_SECONDS


class PerceptionSettings(BaseModel):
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
    max_gap_seconds: float = Field(
        default=86_400,
        gt=0,
        le=100 * YEAR_SECONDS,
        description="The most time that an unobserved entity is taken to stay where it was",
    )
