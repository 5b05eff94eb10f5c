"""Fetching and listing."""

from itertools import islice

import numpy as np

from graphmem.model.edges import Ints, neighbour_of
from graphmem.model.kinds import EdgeType, NodeType
from graphmem.model.notes import GET_NOTE, LIST_NOTES, ListNotes, Note, NoteRecord
from graphmem.model.operation import ById
from graphmem.model.records import Thing
from graphmem.model.values import fold
from graphmem.space.access import Space, handles
from graphmem.space.notes import note_result
from graphmem.space.snapshot import Snapshot
from graphmem.space.uses import with_uses


@handles(GET_NOTE)
def get_note(space: Space, request: ById) -> Note | None:
    with space.reading() as now:
        record = now.by_id(request.id, NoteRecord)
        return note_result(now, with_uses(now, record)) if record else None


@handles(LIST_NOTES)
def list_notes(space: Space, request: ListNotes) -> list[Note]:
    end = None if request.limit is None else request.offset + request.limit
    with space.reading() as now:
        seqs = _candidates(now, request)
        if (request.actor, request.tag, request.memory_type) == (None, None, None):
            records = now.scan(seqs[request.offset : end])
        else:
            records = islice((note for note in now.scan(seqs) if _fits(note, request)), request.offset, end)
        return [note_result(now, with_uses(now, record)) for record in records]


def _candidates(space: Snapshot, request: ListNotes) -> Ints:
    """In order, the notes that pass every filter that the index can judge."""
    seqs = space.in_order(NodeType.NOTE, request.since, request.until, request.stream)
    if request.about is not None:
        things = np.array([thing.seq for thing in space.named(request.about, Thing)], np.int64)
        keys, _ = space.index.edges.typed(things, EdgeType.MENTIONS, incoming=True)
        seqs = seqs[np.isin(seqs, neighbour_of(keys))]
    return seqs[::-1] if request.order == "newest" else seqs


def _fits(note: NoteRecord, request: ListNotes) -> bool:
    return (
        (request.actor is None or fold(request.actor) == fold(note.actor or ""))
        and (request.tag is None or fold(request.tag) in map(fold, note.tags))
        and request.memory_type in (None, note.memory_type)
    )
