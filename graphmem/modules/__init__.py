"""Language model modules and their client. A module is stateless, and never sees the store."""

from graphmem.modules.client import OpenAICompatible
from graphmem.modules.dialogue import DialogueModule
from graphmem.modules.protocol import LLM, MemoryMeta, ModelError, Module
from graphmem.modules.reflector import ReflectorModule
from graphmem.modules.summariser import SummariserModule

__all__ = [
    "LLM",
    "DialogueModule",
    "MemoryMeta",
    "ModelError",
    "Module",
    "OpenAICompatible",
    "ReflectorModule",
    "SummariserModule",
]
