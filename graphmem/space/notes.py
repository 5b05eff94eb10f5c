"""Writing a note and its links. Every capability that stores text does it here."""

from typing import Any

from graphmem.model.edges import edge_key
from graphmem.model.embedding import OWN_VECTORS, other_embedder
from graphmem.model.errors import Conflict, InvalidInput
from graphmem.model.kinds import EdgeType
from graphmem.model.notes import Note, NoteRecord
from graphmem.model.records import NOWHERE, Stream
from graphmem.model.values import fold
from graphmem.recall.text.vectors import quantise
from graphmem.recall.text.views import embedding_of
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
    fields["embedding"] = embedding_of(draft.header)
    note = draft.add(NoteRecord, id=id, time=time, label=_label(text), text=text, about=about or [], **fields)
    for seq in note.about:
        draft.link(note.seq, EdgeType.MENTIONS, seq, time)
    if stream is not None:
        if stream.last_note != NOWHERE:
            draft.link(stream.last_note, EdgeType.NEXT, note.seq, time)
        stream.last_note = note.seq
    return note


def rewrite_note(draft: Draft, note: NoteRecord, text: str, about: list[int] | None = None) -> NoteRecord:
    """Give a note other words, or other subjects. It keeps its id, its time and its place in its stream."""
    note = draft.edit(note, draft.now)
    if text != note.text:
        note.text, note.label, note.vector = text, _label(text), None
    note.about = note.about if about is None else about
    # Those that the text still names come back before the commit.
    for seq in draft.neighbours(note.seq, EdgeType.MENTIONS).keys() - note.about:
        draft.cut(edge_key(note.seq, EdgeType.MENTIONS, seq))
    for seq in note.about:
        draft.link(note.seq, EdgeType.MENTIONS, seq, note.time)
    return note


def _label(text: str) -> str:
    line = " ".join(text.lstrip()[: 4 * LABEL_CHARACTERS].split())
    return line if len(line) <= LABEL_CHARACTERS else line[: LABEL_CHARACTERS - 1].rstrip() + "…"


def check_embedder(space: Snapshot, embedder: str | None, size: int | None = None) -> None:
    """Vectors of two embedders can't be compared, even if they have one size."""
    header = space.header
    if embedder is not None and header.embedder not in (None, embedder):
        raise other_embedder(space.name, str(header.embedder), embedder)
    if size is not None and header.dimensions not in (None, size):
        raise InvalidInput(
            f"the vector has {size} numbers, but those of space {space.name!r} have {header.dimensions}; "
            "keep each kind of vector in a space of its own, or change kind with `graphmem reembed`"
        )


def packed_vector(draft: Draft, vector: list[float] | None, embedder: str | None) -> bytes | None:
    """The vector as it is stored. The space records what made its first one."""
    check_embedder(draft, embedder, None if vector is None else len(vector))
    if vector is None:
        return None
    draft.header.embedder = draft.header.embedder or embedder or OWN_VECTORS
    draft.header.dimensions = len(vector)
    return quantise(vector).tobytes()


def note_result(space: Snapshot, record: NoteRecord) -> Note:
    implied = {fold(name) for name in (record.actor or "", *record.tags)}
    return Note(
        note_id=record.id,
        text=record.text,
        time=space.when(record.time),
        actor=record.actor,
        stream=record.stream,
        about=[label for label in map(space.label, record.about) if label and fold(label) not in implied],
        memory_type=record.memory_type,
        layer=record.layer,
        importance=record.importance,
        surprise=record.surprise,
        tags=record.tags,
        access_count=record.access_count,
        last_accessed_at=None if record.last_accessed_at is None else space.when(record.last_accessed_at),
        properties=record.properties,
    )
