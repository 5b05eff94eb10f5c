"""The saved text index: notes as documents, the pages of a segment, and which edits make one stale."""

from collections.abc import Callable
from datetime import tzinfo

from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.records import NOWHERE, NoteRecord, Saved
from graphmem.core.times import SECOND, to_datetime
from graphmem.core.values import fold_name
from graphmem.engine.text import pages
from graphmem.engine.text.documents import Document
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.segments import Built, SavedIndex
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.filter_terms import fields_of

# The weight of a segment, where a note weighs 1 and so do this many of its characters.
# Changing or removing a note analyses its whole segment again, which keeps them small.
SEGMENT_NOTES = 1_024
CHARACTERS_PER_NOTE = 256
ROWS_PAGE, VECTORS_PAGE = "rows", "vectors"


def document_of(note: NoteRecord, label_of: Callable[[int], str | None], zone: tzinfo) -> Document:
    """All that the text index knows of a note."""
    actor = fold_name(note.actor or "")
    return Document(
        seq=note.seq,
        text=note.text,
        seconds=note.time // SECOND,
        day=to_datetime(note.time, zone).date(),
        actor=note.actor,
        stream=NOWHERE if note.stream is None else note.stream_number,
        about=tuple([label for label in map(label_of, note.about) if label and fold_name(label) != actor]),
        fields=fields_of(note),
        vectors=note.vector or b"",
        embedding=note.embedding,
    )


def mark_reindexed_notes(draft: Draft) -> None:
    """Runs before each commit. A saved note is indexed anew if it, or a label that it is about, changed."""
    beyond, index = draft.header.saved.get(SAVED_TEXT.name, Saved()).beyond, draft.index
    if not beyond:
        return
    things = [thing.seq for thing in draft.relabelled()] + list(index.things.keys() & draft.removed)
    before = draft.committed()
    seqs = {seq for thing in things for seq in before.neighbours(thing, EdgeType.MENTIONS, incoming=True)}
    saved = [
        seq
        for seq in seqs.union(draft.written) - draft.removed
        if seq < beyond and index.types[seq] == NODE_CODES["note"]
    ]
    for old in before.scan(sorted(saved)):
        new = draft.written.get(old.seq, old)
        if document_of(new, draft.label, draft.zone) != document_of(old, before.label, before.zone):
            draft.reindexed.add(old.seq)


def _build(snapshot: Snapshot, notes: list[NoteRecord]) -> Built:
    texts, times = (
        [document_of(note, snapshot.label, snapshot.zone) for note in notes],
        [n.time for n in notes],
    )
    built = {ROWS_PAGE: pages.encode_rows(texts)}
    if any(text.vectors for text in texts):
        built[VECTORS_PAGE] = pages.encode_vectors(texts)
    return Built(built, min(times), max(times))


def _weight(note: NoteRecord) -> int:
    return 1 + len(note.text) // CHARACTERS_PER_NOTE


SAVED_TEXT = SavedIndex(f"text-{pages.VERSION}", "note", _weight, lambda: SEGMENT_NOTES, _build)
