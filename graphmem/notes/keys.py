"""Keys: a note replaces the one that has its key, which stays as history."""

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NoteRecord
from graphmem.index.index import Index
from graphmem.notes.fields import of_key
from graphmem.notes.text_index import note_texts
from graphmem.space.draft import Draft
from graphmem.space.snapshot import Snapshot


def is_current(index: Index, notes: Ints) -> Mask:
    """Which of these notes no other has replaced."""
    return np.asarray(index.ends[notes] == index.starts[notes])


def with_key(snapshot: Snapshot, key: str) -> Ints:
    """The committed notes that have or had the key, in order of creation."""
    return np.sort(note_texts(snapshot).corpus.having(of_key(key)))


def replace_keyed(draft: Draft, new: list[NoteRecord]) -> None:
    """Makes history of whatever had the keys of these notes, which the draft has just written."""
    keys = dict.fromkeys(note.key for note in new if note.key is not None)
    latest = np.array([seq for key in keys for seq in with_key(draft, key)[-1:]], np.int64)
    holders = {note.key: note for note in draft.nodes(latest[is_current(draft.index, latest)].tolist())}
    for note in new:
        if note.key is not None:
            if old := holders.get(note.key):
                draft.edit(old, draft.now).replaced_at = max(note.time, old.time + 1)
            holders[note.key] = note
