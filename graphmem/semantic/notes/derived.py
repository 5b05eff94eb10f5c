"""Derived notes, which graphmem writes itself: lessons, strategies and summaries."""

from typing import Any

from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import NoteRecord
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.writing import rewrite_note, write_note

# A note's importance before decay, and what decay last made of it.
UNDECAYED = "undecayed"


def derive(draft: Draft, id: str, text: str, kind: MemoryType, time: int, **fields: Any) -> NoteRecord:
    """Writes a derived note. Give it its latest source's time, so that reads of earlier times miss it."""
    return write_note(draft, text, id=id, time=time, memory_type=kind.value, **fields)


def revise(draft: Draft, note: NoteRecord, text: str, importance: float, time: int) -> NoteRecord:
    note = rewrite_note(draft, note, text)
    note.importance, note.time = importance, time
    note.private.pop(UNDECAYED, None)
    return note


def sources_of(snapshot: Snapshot, note: NoteRecord) -> list[NoteRecord]:
    sources = snapshot.scan(snapshot.neighbours(note.seq, EdgeType.DERIVED_FROM))
    return [source for source in sources if isinstance(source, NoteRecord)]
