"""Episodic graph memory for robots, simulated agents, smart homes and LLM agents."""

from graphmem.asynchronous import AsyncMemory, open_async
from graphmem.facade.recall import SpreadingActivationRetriever
from graphmem.memory import Memory, open
from graphmem.model.episodes import Episode, Frame
from graphmem.model.errors import (
    Ambiguous,
    Conflict,
    Error,
    InvalidInput,
    NotFound,
    OutcomeUnknown,
    StoreUnavailable,
    Unauthorized,
)
from graphmem.model.graph import GraphEdge, GraphNode
from graphmem.model.kinds import EdgeType, NodeType
from graphmem.model.settings import Settings
from graphmem.public.facts import *  # noqa: F403
from graphmem.public.files import *  # noqa: F403
from graphmem.public.homes import *  # noqa: F403
from graphmem.public.lessons import *  # noqa: F403
from graphmem.public.text import *  # noqa: F403

__all__ = [
    "Ambiguous",
    "AsyncMemory",
    "Conflict",
    "EdgeType",
    "Episode",
    "Error",
    "Frame",
    "GraphEdge",
    "GraphNode",
    "InvalidInput",
    "Memory",
    "NodeType",
    "NotFound",
    "OutcomeUnknown",
    "Settings",
    "SpreadingActivationRetriever",
    "StoreUnavailable",
    "Unauthorized",
    "open",
    "open_async",
]
