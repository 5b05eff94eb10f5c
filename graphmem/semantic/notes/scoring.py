"""Computes `memory_score` for stored notes."""

from datetime import datetime

from graphmem.core import times
from graphmem.core.memory_score import memory_score
from graphmem.core.records import NoteRecord
from graphmem.core.times import SECOND
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.access_counts import with_access_counts


def last_used(note: NoteRecord) -> int:
    return max(note.time, note.last_accessed_at or note.time)


def present(snapshot: Snapshot, now: datetime | None) -> int:
    return times.now() if now is None else snapshot.micros(now)


def score_of(
    snapshot: Snapshot, note: NoteRecord, relevance: float, now: int, importance: float | None = None
) -> float:
    note = with_access_counts(snapshot, note)
    return memory_score(
        relevance,
        note.importance if importance is None else importance,
        last_used(note) / SECOND,
        access_count=note.access_count,
        now=now / SECOND,
        settings=snapshot.settings.lessons,
    ).final_score
