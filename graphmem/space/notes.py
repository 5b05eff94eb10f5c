"""Writing a note and its links. Every capability that stores text does it here."""

from typing import Any

import numpy as np

from graphmem.model.errors import Conflict
from graphmem.model.kinds import EdgeType
from graphmem.model.notes import Note, NoteRecord
from graphmem.model.records import NOWHERE, Stream
from graphmem.space.draft import Draft
from graphmem.space.snapshot import Snapshot

LABEL_CHARACTERS = 60


def write_note(
    draft: Draft,
    text: str,
    *,
    time: int,
    id: str | None = None,
    stream: Stream | None = None,
    about: list[int] | None = None,
    **fields: Any,
) -> NoteRecord:
    """`stream` is the draft's own copy. `about` holds the seqs of things, the actor's among them."""
    if id is not None and draft.by_ids([id]):
        raise Conflict(f"id {id!r} is taken; give the note another")
    if stream is not None:
        fields.update(stream=stream.name, stream_number=stream.number)
    label = " ".join(text[: 4 * LABEL_CHARACTERS].split())[:LABEL_CHARACTERS]
    note = draft.add(NoteRecord, id=id, time=time, label=label, text=text, about=about or [], **fields)
    for seq in note.about:
        draft.link(note.seq, EdgeType.MENTIONS, seq, time)
    if stream is not None:
        if stream.last_note != NOWHERE:
            draft.link(stream.last_note, EdgeType.NEXT, note.seq, time)
        stream.last_note = note.seq
    return note


def packed_vector(draft: Draft, vector: list[float] | None, embedder: str | None) -> bytes | None:
    return None if vector is None else np.array(vector, "<f4").tobytes()


def link_mentions(draft: Draft) -> None:
    """Runs once before every commit."""


def note_result(space: Snapshot, record: NoteRecord) -> Note:
    return Note(
        note_id=record.id,
        text=record.text,
        time=space.when(record.time),
        actor=record.actor,
        stream=record.stream,
        memory_type=record.memory_type,
        layer=record.layer,
        importance=record.importance,
        surprise=record.surprise,
        tags=record.tags,
        access_count=record.access_count,
        last_accessed_at=None if record.last_accessed_at is None else space.when(record.last_accessed_at),
        properties=record.properties,
    )
