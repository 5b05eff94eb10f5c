"""Episodic graph memory for robots, simulated agents, smart homes and LLM agents."""

from graphmem.asynchronous import AsyncMemory, open_async
from graphmem.embedding import Embedder
from graphmem.facade.controller import Controller
from graphmem.facade.experience_memory import ExperienceMemory
from graphmem.facade.recall import SpreadingActivationRetriever
from graphmem.facade.working_memory import Belief, WorkingMemory
from graphmem.memory import Memory, open
from graphmem.model.episodes import Episode, Frame
from graphmem.model.errors import (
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
from graphmem.model.facts import EntityId, Fact, Literal
from graphmem.model.graph import GraphEdge, GraphNode
from graphmem.model.kinds import EdgeType, NodeType
from graphmem.model.notes import Note
from graphmem.model.replay import Experience, ExperienceStorage
from graphmem.model.settings import Settings
from graphmem.modules import DialogueModule, ModelError, OpenAICompatible
from graphmem.recall.scoring import memory_score

__version__ = "0.1.0"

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
