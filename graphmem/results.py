"""The types of results, for annotations. graphmem makes them, so don't build them yourself."""

from graphmem.core.advice import Advice, Outcome
from graphmem.core.memory_score import MemoryScore
from graphmem.core.memory_types import Layer, MemoryType
from graphmem.core.models import Rows
from graphmem.episodic.buffering.api import BufferedWriter
from graphmem.episodic.buffering.awaitable import AsyncBufferedWriter
from graphmem.episodic.causes.schema import Cause, Explanation, Learned, Routine
from graphmem.episodic.episodes.schema import BatchResult, Item, StepResult
from graphmem.episodic.history.schema import Change, Measurement, Occurrence, Ranked, Span, Stay, Whereabouts
from graphmem.episodic.prediction.schema import Oddity, Prediction
from graphmem.episodic.spatial.schema import Corrected, Lead, Located, MappedPlace, Route
from graphmem.episodic.watching.api import AsyncWatcher, Watcher
from graphmem.episodic.watching.schema import Notification
from graphmem.exchange.transfer.schema import Transferred
from graphmem.procedural.lessons.schema import Lesson, Reflection
from graphmem.procedural.replay.schema import Sample
from graphmem.retrieval.context.schema import Context, ContextPart
from graphmem.retrieval.questions.schema import Answer
from graphmem.retrieval.recall.schema import Path, Recollection
from graphmem.semantic.extraction.schema import Extracted
from graphmem.semantic.facts.api import Attention, Binding, Embeddings
from graphmem.semantic.facts.working_memory import Thought
from graphmem.semantic.graph.schema import Growth, Stats
from graphmem.semantic.notes.schema import Remembered, StoredDocument
from graphmem.upkeep.maintenance.schema import Maintained
from graphmem.upkeep.schema import Checked, Forgotten, Refreshed

__all__ = [
    "Advice",
    "Answer",
    "AsyncBufferedWriter",
    "AsyncWatcher",
    "Attention",
    "BatchResult",
    "Binding",
    "BufferedWriter",
    "Cause",
    "Change",
    "Checked",
    "Context",
    "ContextPart",
    "Corrected",
    "Embeddings",
    "Explanation",
    "Extracted",
    "Forgotten",
    "Growth",
    "Item",
    "Layer",
    "Lead",
    "Learned",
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
    "Routine",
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

# Tracebacks and `help` name a public class by the module that exports it.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
