"""Remembering and correcting notes. Every capability that stores text writes its notes and links here."""

from typing import Any

from graphmem.core.edge_keys import edge_key
from graphmem.core.errors import Conflict, InvalidInput
from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import NOWHERE, Concept, Entity, NoteRecord, Stream, Thing
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create, obtain
from graphmem.engine.transactions.receipts import Receipts, blank_receipt
from graphmem.engine.transactions.removal import derived_from, remove_notes, remove_unused
from graphmem.semantic.notes.keys import replace_keyed
from graphmem.semantic.notes.originals import corrected_properties
from graphmem.semantic.notes.rendering import note_result
from graphmem.semantic.notes.schema import Correction, NewNote, NewNotes, Note, Remembered
from graphmem.semantic.notes.text_index import MENTIONABLE
from graphmem.semantic.notes.vectors import embedding_of, packed_vector

LABEL_CHARACTERS = 60


def remember(space: Space, request: NewNotes) -> Note | Remembered | None:
    batch = request.root if isinstance(request.root, list) else [request.root]
    with space.writing() as draft:
        receipts = Receipts(draft, (note.id for note in batch))
        new = [note for note in batch if receipts.is_new(note.id, note)]
        draft.look_up_ids(note.id for note in new if note.id is not None)
        written = [_write(draft, note) for note in new]
        replace_keyed(draft, written)
        if isinstance(request.root, list):
            return Remembered(remembered=len(new), duplicates=len(batch) - len(new))
        record = written[0] if written else draft.by_id(str(request.root.id), NoteRecord)
        return note_result(draft, record) if record else None


def correct(space: Space, request: Correction) -> Note:
    with space.writing() as draft:
        old = draft.require(request.id, NoteRecord)
        subjects = set(old.about)
        properties = old.properties
        if (request.text, request.about, request.tags, request.properties) != (None,) * 4:
            blank_receipt(draft, old.id)
        if request.text is not None and request.text != old.text:
            properties = corrected_properties(old, request.text)
            draft.forgets = True
            # They quote the old text. Maintenance summarises anew.
            derived = draft.nodes(sorted(derived_from(draft, [old.seq])))
            remove_notes(
                draft, [n.seq for n in derived if getattr(n, "memory_type", None) == MemoryType.SUMMARY]
            )
        if old.memory_type == MemoryType.SUMMARY and request.memory_type not in (None, MemoryType.SUMMARY):
            raise InvalidInput("a summary keeps its type; remember its text as a new note instead")
        note = rewrite_note(draft, old, request.text or old.text, _corrected_subjects(draft, old, request))
        remove_unused(draft, subjects - set(note.about))
        if request.tags is not None:
            note.tags = list(dict.fromkeys(request.tags))
        if request.memory_type is not None:
            note.memory_type = request.memory_type.value
        if request.importance is not None:
            note.importance = request.importance
        note.properties = properties if request.properties is None else request.properties
        if vector := packed_vector(draft, request.vector, request.embedder):
            note.vector, note.embedding = vector, embedding_of(draft.header)
        return note_result(draft, note)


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
        if note.extracted:
            note.extracted = False
            draft.reworded.add(note.seq)
    note.about = note.about if about is None else about
    # Those that the text still names come back before the commit.
    for seq in draft.neighbours(note.seq, EdgeType.MENTIONS).keys() - note.about:
        draft.cut(edge_key(note.seq, EdgeType.MENTIONS, seq))
    for seq in note.about:
        draft.link(note.seq, EdgeType.MENTIONS, seq, note.time)
    return note


def _write(draft: Draft, note: NewNote) -> NoteRecord:
    time = draft.now if note.time is None else draft.micros(note.time)
    return write_note(
        draft,
        note.text,
        id=note.id,
        time=time,
        stream=None if note.stream is None else draft.edit_stream(note.stream),
        about=_subjects(draft, note.actor, _things(draft, note.about, time), note.tags, time),
        key=note.key,
        actor=note.actor,
        memory_type=note.memory_type.value,
        importance=note.importance,
        tags=list(dict.fromkeys(note.tags)),
        properties=note.properties or {},
        vector=packed_vector(draft, note.vector, note.embedder),
    )


def _corrected_subjects(draft: Draft, note: NoteRecord, request: Correction) -> list[int] | None:
    if request.about is None and request.tags is None:
        return None
    if request.about is None:
        tagged = {concept.seq for tag in note.tags for concept in draft.labelled(tag, Concept)}
        things = [seq for seq in note.about if seq not in tagged]
    else:
        things = _things(draft, request.about, draft.now)
    return _subjects(
        draft, note.actor, things, note.tags if request.tags is None else request.tags, draft.now
    )


def _subjects(draft: Draft, actor: str | None, things: list[int], tags: list[str], time: int) -> list[int]:
    speaker = [] if actor is None else [obtain(draft, Entity, actor, time).seq]
    return list(dict.fromkeys([*speaker, *things, *(obtain(draft, Concept, tag, time).seq for tag in tags)]))


def _things(draft: Draft, names: list[str], time: int) -> list[int]:
    """Every thing that bears one of the names. A name that nothing bears makes an entity."""
    seqs: list[int] = []
    for name in names:
        known = [thing.seq for thing in draft.named(name, Thing) if thing.kind in MENTIONABLE]
        seqs += known or [create(draft, Entity, name, time).seq]
    return seqs


def _label(text: str) -> str:
    line = " ".join(text.lstrip()[: 4 * LABEL_CHARACTERS].split())
    return line if len(line) <= LABEL_CHARACTERS else line[: LABEL_CHARACTERS - 1].rstrip() + "…"
