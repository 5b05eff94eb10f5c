"""Memory types and layers: a note's type decides its layer, which decides how long it is kept."""

from enum import StrEnum

from graphmem.core.settings import LessonSettings
from graphmem.core.times import HOUR


class MemoryType(StrEnum):
    SENSORY = "sensory"
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    PROFILE = "profile"
    SUMMARY = "summary"
    REFLECTION = "reflection"
    STRATEGY = "strategy"


class Layer(StrEnum):
    STM = "stm"
    EM = "em"
    SM = "sm"
    LTM = "ltm"
    RM = "rm"


_LAYERS = {
    MemoryType.SENSORY: Layer.STM,
    MemoryType.EPISODIC: Layer.EM,
    MemoryType.SEMANTIC: Layer.SM,
    MemoryType.PROFILE: Layer.LTM,
    MemoryType.SUMMARY: Layer.LTM,
    MemoryType.REFLECTION: Layer.RM,
    MemoryType.STRATEGY: Layer.RM,
}


def layer_of(memory_type: str) -> Layer:
    return _LAYERS[MemoryType(memory_type)]


def expired_until(now: int, settings: LessonSettings) -> int:
    """Sensory notes up to and including this time have expired. No other type expires."""
    return now - round(settings.sensory_hours * HOUR)
