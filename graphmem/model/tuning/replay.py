from pydantic import BaseModel, Field


class ReplaySettings(BaseModel):
    """Defaults of `ExperienceMemory`."""

    stm_capacity: int = Field(default=1000, ge=1, description="Experiences in an agent's short-term buffer")
    threshold: float = Field(default=0.8, ge=0, description="The least priority that consolidation saves")
