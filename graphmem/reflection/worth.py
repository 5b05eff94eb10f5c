"""`memory_score` for stored notes."""

from datetime import datetime

from graphmem.model import times
from graphmem.model.notes import NoteRecord
from graphmem.model.times import SECOND
from graphmem.recall.scoring import memory_score
from graphmem.reflection.decay import last_used
from graphmem.space.snapshot import Snapshot
from graphmem.space.uses import with_uses


def present(space: Snapshot, now: datetime | None) -> int:
    return times.now() if now is None else space.micros(now)


def worth(
    space: Snapshot, note: NoteRecord, relevance: float, now: int, importance: float | None = None
) -> float:
    note = with_uses(space, note)
    return memory_score(
        relevance,
        note.importance if importance is None else importance,
        last_used(note) / SECOND,
        access_count=note.access_count,
        now=now / SECOND,
        settings=space.settings.lessons,
    ).final_score
