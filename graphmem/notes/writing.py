"""Remembering and correcting."""

from graphmem.model.errors import InvalidInput
from graphmem.model.layers import MemoryType
from graphmem.model.notes import (
    CORRECT_NOTE,
    REMEMBER,
    Correction,
    NewNote,
    NewNotes,
    Note,
    NoteRecord,
    Remembered,
)
from graphmem.model.records import Concept, Entity, Thing
from graphmem.model.values import fold
from graphmem.recall.text.views import MENTIONABLE, embedding_of
from graphmem.space.access import Space, handles
from graphmem.space.draft import Draft
from graphmem.space.notes import note_result, packed_vector, rewrite_note, write_note
from graphmem.space.receipts import Receipts
from graphmem.space.removal import derived_from, remove_notes, remove_unused
from graphmem.space.things import create, obtain


@handles(REMEMBER)
def remember(space: Space, request: NewNotes) -> Note | Remembered | None:
    batch = request.root if isinstance(request.root, list) else [request.root]
    with space.writing() as draft:
        receipts = Receipts(draft, (note.id for note in batch))
        new = [note for note in batch if receipts.is_new(note.id, note)]
        draft.look_up_ids(note.id for note in new if note.id is not None)
        written = [_write(draft, note) for note in new]
        if isinstance(request.root, list):
            return Remembered(remembered=len(new), duplicates=len(batch) - len(new))
        record = written[0] if written else draft.by_id(str(request.root.id), NoteRecord)
        return note_result(draft, record) if record else None


def _write(draft: Draft, note: NewNote) -> NoteRecord:
    time = draft.now if note.time is None else draft.micros(note.time)
    return write_note(
        draft,
        note.text,
        id=note.id,
        time=time,
        stream=None if note.stream is None else draft.edit_stream(note.stream),
        about=_subjects(draft, note.actor, _things(draft, note.about, time), note.tags, time),
        actor=note.actor,
        memory_type=note.memory_type.value,
        importance=note.importance,
        tags=list(dict.fromkeys(note.tags)),
        properties=note.properties or {},
        vector=packed_vector(draft, note.vector, note.embedder),
    )


def _things(draft: Draft, names: list[str], time: int) -> list[int]:
    """Every thing that bears one of the names. A name that nothing bears makes an entity."""
    seqs: list[int] = []
    for name in names:
        known = [thing.seq for thing in draft.named(name, Thing) if thing.kind in MENTIONABLE]
        seqs += known or [create(draft, Entity, name, time).seq]
    return seqs


def _subjects(draft: Draft, actor: str | None, things: list[int], tags: list[str], time: int) -> list[int]:
    speaker = [] if actor is None else [obtain(draft, Entity, actor, time).seq]
    return list(dict.fromkeys([*speaker, *things, *(obtain(draft, Concept, tag, time).seq for tag in tags)]))


@handles(CORRECT_NOTE)
def correct(space: Space, request: Correction) -> Note:
    with space.writing() as draft:
        old = draft.require(request.id, NoteRecord)
        subjects = set(old.about)
        if request.text not in (None, old.text):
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
        if request.properties is not None:
            note.properties = request.properties
        if vector := packed_vector(draft, request.vector, request.embedder):
            note.vector, note.embedding = vector, embedding_of(draft.header)
        return note_result(draft, note)


def _corrected_subjects(draft: Draft, note: NoteRecord, request: Correction) -> list[int] | None:
    if request.about is None and request.tags is None:
        return None
    if request.about is None:
        tagged = {concept.seq for tag in note.tags for concept in draft.lookup(fold(tag), Concept)}
        things = [seq for seq in note.about if seq not in tagged]
    else:
        things = _things(draft, request.about, draft.now)
    return _subjects(
        draft, note.actor, things, note.tags if request.tags is None else request.tags, draft.now
    )
