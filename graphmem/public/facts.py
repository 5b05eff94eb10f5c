from graphmem.facade.experience_memory import ExperienceMemory
from graphmem.facade.working_memory import Belief, WorkingMemory
from graphmem.model.facts import EntityId, Fact, Literal
from graphmem.model.replay import Experience, ExperienceStorage

__all__ = [
    "Belief",
    "EntityId",
    "Experience",
    "ExperienceMemory",
    "ExperienceStorage",
    "Fact",
    "Literal",
    "WorkingMemory",
]
