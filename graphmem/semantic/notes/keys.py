"""Keyed notes: a new note replaces the one with the same key, which is kept as history."""

from collections.abc import Iterable

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NoteRecord
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.filter_terms import of_key
from graphmem.semantic.notes.text_index import note_texts


def is_current(index: Index, notes: Ints) -> Mask:
    """Which of these notes no other has replaced."""
    return np.asarray(index.ends[notes] == index.starts[notes])


def with_key(snapshot: Snapshot, key: str) -> Ints:
    """The committed notes that have or had the key, in order of creation."""
    return np.sort(note_texts(snapshot).corpus.having(of_key(key)))


def holders(snapshot: Snapshot, keys: Iterable[str]) -> list[NoteRecord]:
    """The notes that have these keys now, each once, in the order of the keys."""
    latest = np.array([seq for key in dict.fromkeys(keys) for seq in with_key(snapshot, key)[-1:]], np.int64)
    return snapshot.nodes(latest[is_current(snapshot.index, latest)].tolist())


def keys_from(snapshot: Snapshot, prefix: str) -> list[str]:
    """The keys that notes have now and that start so, in order of first use. No note is loaded."""
    texts = note_texts(snapshot)
    terms = texts.key_terms(of_key(prefix))
    if not terms:
        return []
    rows, _, sizes = texts.corpus.fields.gather(terms)
    seqs, starts = texts.corpus["seq"][rows], sizes.cumsum() - sizes
    held = np.flatnonzero(is_current(snapshot.index, np.maximum.reduceat(seqs, starts)))
    order = held[np.minimum.reduceat(seqs, starts)[held].argsort()]
    return [terms[at].removeprefix(of_key("")) for at in order.tolist()]


def replace_keyed(draft: Draft, new: list[NoteRecord]) -> None:
    """Makes history of whatever had the keys of these notes, which the draft has just written."""
    held = {note.key: note for note in holders(draft, (note.key for note in new if note.key is not None))}
    for note in new:
        if note.key is not None:
            if old := held.get(note.key):
                draft.edit(old, draft.now).replaced_at = max(note.time, old.time + 1)
            held[note.key] = note
