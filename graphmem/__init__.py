"""Episodic graph memory for robots, simulated agents, smart homes and LLM agents."""

import sys

from graphmem import extractors, results
from graphmem.asynchronous import AsyncMemory, open_async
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

__version__ = "0.2.0"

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

# Tracebacks and `help` name a public class by the module that exports it.
for _module in (sys.modules[__name__], results, extractors):
    for _name in _module.__all__:
        if isinstance(_exported := getattr(_module, _name), type):
            _exported.__module__ = _module.__name__
