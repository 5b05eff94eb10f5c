"""The types of results, for annotations. graphmem makes them, so don't build them yourself."""

from graphmem.facade.facts import Attention, Binding, Embeddings
from graphmem.facade.working_memory import Thought
from graphmem.model.base import Rows
from graphmem.model.context import Context, ContextPart
from graphmem.model.episodes import Item
from graphmem.model.graph import Growth, Stats
from graphmem.model.layers import Layer, MemoryType
from graphmem.model.lessons import Lesson, Reflection
from graphmem.model.maintenance import Maintained
from graphmem.model.notes import Remembered
from graphmem.model.observation import BatchResult, StepResult
from graphmem.model.prediction import Oddity, Prediction, Ranked
from graphmem.model.recall import Path, Recollection
from graphmem.model.replay import Sample
from graphmem.model.runs import Advice, Outcome
from graphmem.model.transfer import Transferred
from graphmem.model.upkeep import Checked, Forgotten, Refreshed
from graphmem.model.world import Change, Occurrence, Stay, Whereabouts
from graphmem.recall.scoring import MemoryScore

__all__ = [
    "Advice",
    "Attention",
    "BatchResult",
    "Binding",
    "Change",
    "Checked",
    "Context",
    "ContextPart",
    "Embeddings",
    "Forgotten",
    "Growth",
    "Item",
    "Layer",
    "Lesson",
    "Maintained",
    "MemoryScore",
    "MemoryType",
    "Occurrence",
    "Oddity",
    "Outcome",
    "Path",
    "Prediction",
    "Ranked",
    "Recollection",
    "Reflection",
    "Refreshed",
    "Remembered",
    "Rows",
    "Sample",
    "Stats",
    "Stay",
    "StepResult",
    "Thought",
    "Transferred",
    "Whereabouts",
]
