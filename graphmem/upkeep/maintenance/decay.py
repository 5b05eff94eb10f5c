"""Decay: a note's importance fades with disuse."""

from graphmem.core.memory_score import retention
from graphmem.core.records import NoteRecord
from graphmem.core.settings import ScoreWeights
from graphmem.core.times import DAY
from graphmem.engine.transactions.draft import Draft
from graphmem.semantic.notes.derived import UNDECAYED
from graphmem.semantic.notes.scoring import last_used


def decayed(note: NoteRecord, now: int, settings: ScoreWeights) -> float:
    """Returns a note's importance after its whole days of disuse. It starts from the original each time."""
    kept = retention((now - last_used(note)) // DAY * 24, note.access_count, settings)
    return _original(note) if kept == 1 else min(round(_original(note) * kept, 4), _original(note))


def decay(draft: Draft, note: NoteRecord, now: int) -> None:
    original, importance = _original(note), decayed(note, now, draft.settings.lessons)
    if importance != note.importance:
        note = draft.edit(note)
        note.importance, note.private[UNDECAYED] = importance, [original, importance]


def _original(note: NoteRecord) -> float:
    """Returns a note's importance before decay. One that was set since the last decay counts as original."""
    original, written = note.private.get(UNDECAYED, (None, None))
    return float(original) if written == note.importance else note.importance
