"""The types of results, for annotations. graphmem makes them, so don't build them yourself."""

from graphmem.core.advice import Advice, Outcome
from graphmem.core.memory_score import MemoryScore
from graphmem.core.memory_types import Layer, MemoryType
from graphmem.core.models import Rows
from graphmem.episodes.schema import BatchResult, Item, StepResult
from graphmem.extraction.schema import Extracted
from graphmem.facts.api import Attention, Binding, Embeddings
from graphmem.facts.working_memory import Thought
from graphmem.graph.schema import Growth, Stats
from graphmem.notes.schema import Remembered, StoredDocument
from graphmem.prediction.schema import Oddity, Prediction
from graphmem.questions.schema import Answer
from graphmem.recall.schema import Path, Recollection
from graphmem.reflection.schema import Context, ContextPart, Lesson, Maintained, Reflection
from graphmem.replay.schema import Sample
from graphmem.spatial.schema import Located, MappedPlace, Route
from graphmem.transfer.schema import Transferred
from graphmem.upkeep.schema import Checked, Forgotten, Refreshed
from graphmem.watching.api import AsyncWatcher, Watcher
from graphmem.watching.schema import Notification
from graphmem.world.schema import Change, Measurement, Occurrence, Ranked, Span, Stay, Whereabouts

__all__ = [
    "Advice",
    "Answer",
    "AsyncWatcher",
    "Attention",
    "BatchResult",
    "Binding",
    "Change",
    "Checked",
    "Context",
    "ContextPart",
    "Embeddings",
    "Extracted",
    "Forgotten",
    "Growth",
    "Item",
    "Layer",
    "Lesson",
    "Located",
    "Maintained",
    "MappedPlace",
    "Measurement",
    "MemoryScore",
    "MemoryType",
    "Notification",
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
    "Route",
    "Rows",
    "Sample",
    "Span",
    "Stats",
    "Stay",
    "StepResult",
    "StoredDocument",
    "Thought",
    "Transferred",
    "Watcher",
    "Whereabouts",
]
