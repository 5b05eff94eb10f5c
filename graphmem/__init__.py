"""Episodic graph memory for robots, simulated agents, smart homes and LLM agents."""

from importlib import import_module
from typing import TYPE_CHECKING

from graphmem.core.errors import (
    Ambiguous,
    Conflict,
    Error,
    Forbidden,
    InvalidInput,
    NotFound,
    OutcomeUnknown,
    RateLimited,
    StoreUnavailable,
    TooLarge,
    Unauthorized,
)

if TYPE_CHECKING:
    from graphmem import extractors as extractors
    from graphmem import modules as modules
    from graphmem import results as results
    from graphmem.asynchronous import AsyncMemory, open_async
    from graphmem.core.kinds import EdgeType, NodeType
    from graphmem.core.memory_score import memory_score
    from graphmem.core.settings import Settings
    from graphmem.embedders.protocol import Embedder
    from graphmem.episodic.episodes.schema import Episode, Frame
    from graphmem.extractors.protocol import Extractor
    from graphmem.memory import Memory, open
    from graphmem.modules import DialogueModule, ModelError, OpenAICompatible
    from graphmem.procedural.replay.experience_memory import ExperienceMemory
    from graphmem.procedural.replay.schema import Experience, ExperienceStorage
    from graphmem.retrieval.context.controller import Controller
    from graphmem.retrieval.questions.schema import Query
    from graphmem.retrieval.recall.api import SpreadingActivationRetriever
    from graphmem.semantic.facts.schema import EntityId, Fact, Literal
    from graphmem.semantic.facts.working_memory import Belief, WorkingMemory
    from graphmem.semantic.graph.schema import GraphEdge, GraphNode
    from graphmem.semantic.notes.schema import Note

__version__ = "0.3.0"

__all__ = [
    "Ambiguous",
    "AsyncMemory",
    "Belief",
    "Conflict",
    "Controller",
    "DialogueModule",
    "EdgeType",
    "Embedder",
    "EntityId",
    "Episode",
    "Error",
    "Experience",
    "ExperienceMemory",
    "ExperienceStorage",
    "Extractor",
    "Fact",
    "Forbidden",
    "Frame",
    "GraphEdge",
    "GraphNode",
    "InvalidInput",
    "Literal",
    "Memory",
    "ModelError",
    "NodeType",
    "NotFound",
    "Note",
    "OpenAICompatible",
    "OutcomeUnknown",
    "Query",
    "RateLimited",
    "Settings",
    "SpreadingActivationRetriever",
    "StoreUnavailable",
    "TooLarge",
    "Unauthorized",
    "WorkingMemory",
    "memory_score",
    "open",
    "open_async",
]

# By module, the names that are imported when they are first used, so that `graphmem --help` loads none.
_DEFERRED = {
    "asynchronous": ("AsyncMemory", "open_async"),
    "core.kinds": ("EdgeType", "NodeType"),
    "core.memory_score": ("memory_score",),
    "core.settings": ("Settings",),
    "embedders.protocol": ("Embedder",),
    "episodic.episodes.schema": ("Episode", "Frame"),
    "extractors.protocol": ("Extractor",),
    "memory": ("Memory", "open"),
    "modules": ("DialogueModule", "ModelError", "OpenAICompatible"),
    "procedural.replay.experience_memory": ("ExperienceMemory",),
    "procedural.replay.schema": ("Experience", "ExperienceStorage"),
    "retrieval.context.controller": ("Controller",),
    "retrieval.questions.schema": ("Query",),
    "retrieval.recall.api": ("SpreadingActivationRetriever",),
    "semantic.facts.schema": ("EntityId", "Fact", "Literal"),
    "semantic.facts.working_memory": ("Belief", "WorkingMemory"),
    "semantic.graph.schema": ("GraphEdge", "GraphNode"),
    "semantic.notes.schema": ("Note",),
}

# Tracebacks and `help` name a public class by the module that exports it.
for _name in globals().keys() & __all__:
    globals()[_name].__module__ = __name__

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("extractors", "modules", "results"):
            return import_module(f"graphmem.{name}")
        for module, names in _DEFERRED.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"graphmem.{module}"), name)
                if isinstance(value, type):
                    value.__module__ = __name__
                return value
        raise AttributeError(f"module 'graphmem' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
