"""Fetching one note, and listing notes."""

from itertools import islice

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import neighbour_of
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.operation import ById
from graphmem.core.records import NoteRecord, Thing
from graphmem.core.values import fold
from graphmem.notes.access_counts import with_access_counts
from graphmem.notes.rendering import note_result
from graphmem.notes.schema import ListNotes, Note
from graphmem.space.access import Space
from graphmem.space.snapshot import Snapshot


def get_note(space: Space, request: ById) -> Note | None:
    with space.reading() as snapshot:
        record = snapshot.by_id(request.id, NoteRecord)
        return note_result(snapshot, with_access_counts(snapshot, record)) if record else None


def list_notes(space: Space, request: ListNotes) -> list[Note]:
    end = None if request.limit is None else request.offset + request.limit
    with space.reading() as snapshot:
        seqs = _candidates(snapshot, request)
        if (request.actor, request.tag, request.memory_type) == (None, None, None):
            records = snapshot.scan(seqs[request.offset : end])
        else:
            records = islice(
                (note for note in snapshot.scan(seqs) if _fits(note, request)), request.offset, end
            )
        return [note_result(snapshot, with_access_counts(snapshot, record)) for record in records]


def _candidates(snapshot: Snapshot, request: ListNotes) -> Ints:
    """In order, the notes that pass every filter that the index can judge."""
    seqs = snapshot.in_order(NodeType.NOTE, request.since, request.until, request.stream)
    if request.about is not None:
        things = np.array([thing.seq for thing in snapshot.named(request.about, Thing)], np.int64)
        keys, _ = snapshot.index.edges.typed(things, EdgeType.MENTIONS, incoming=True)
        seqs = seqs[np.isin(seqs, neighbour_of(keys))]
    return seqs[::-1] if request.order == "newest" else seqs


def _fits(note: NoteRecord, request: ListNotes) -> bool:
    return (
        (request.actor is None or fold(request.actor) == fold(note.actor or ""))
        and (request.tag is None or fold(request.tag) in map(fold, note.tags))
        and request.memory_type in (None, note.memory_type)
    )
