"""Fetching one note, and listing notes."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import neighbour_of
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.operation import ById
from graphmem.core.records import Concept, NoteRecord, Thing
from graphmem.engine.text.analysis import Analyzer
from graphmem.engine.text.gazetteer import holds, unqualified
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.access_counts import with_access_counts
from graphmem.semantic.notes.keys import holders, is_current, keys_from, with_key
from graphmem.semantic.notes.longest_name import Naming
from graphmem.semantic.notes.rendering import note_result
from graphmem.semantic.notes.schema import KeyPrefix, Keys, ListNotes, Note
from graphmem.semantic.notes.text_index import names_of


def get_note(space: Space, request: ById) -> Note | None:
    with space.reading() as snapshot:
        record = snapshot.by_id(request.id, NoteRecord)
        return note_result(snapshot, with_access_counts(snapshot, record)) if record else None


def list_notes(space: Space, request: ListNotes) -> list[Note]:
    end = None if request.limit is None else request.offset + request.limit
    with space.reading() as snapshot:
        seqs = _candidates(snapshot, request)
        if (request.about, request.actor, request.tag, request.memory_type) == (None, None, None, None):
            records = snapshot.scan(seqs[request.offset : end])
        else:
            records = islice(filter(_filter(snapshot, request), snapshot.scan(seqs)), request.offset, end)
        return [note_result(snapshot, with_access_counts(snapshot, record)) for record in records]


def list_keys(space: Space, request: KeyPrefix) -> list[str]:
    with space.reading() as snapshot:
        return keys_from(snapshot, request.prefix)


def keyed_notes(space: Space, request: Keys) -> list[Note]:
    def notes(snapshot: Snapshot) -> list[Note]:
        records = holders(snapshot, request.keys)
        return [note_result(snapshot, with_access_counts(snapshot, record)) for record in records]

    return space.read(notes)


def _candidates(snapshot: Snapshot, request: ListNotes) -> Ints:
    """In order, the notes that pass every filter that the index can judge."""
    among = None if request.key is None else with_key(snapshot, request.key)
    seqs = snapshot.in_order(NodeType.NOTE, request.since, request.until, request.stream, among)
    if not request.history:
        seqs = seqs[is_current(snapshot.index, seqs)]
    if request.about is not None:
        things = np.array([thing.seq for thing in snapshot.named(request.about, Thing)], np.int64)
        keys, _ = snapshot.index.edges.typed(things, EdgeType.MENTIONS, incoming=True)
        seqs = seqs[np.isin(seqs, neighbour_of(keys))]
    return seqs[::-1] if request.order == "newest" else seqs


def _filter(snapshot: Snapshot, request: ListNotes) -> Callable[[NoteRecord], bool]:
    mentions = mention_test(snapshot, snapshot.named(request.about, Thing)) if request.about else None
    actor = Naming(snapshot, [request.actor]) if request.actor else None
    tag = Naming(snapshot, [request.tag], Concept) if request.tag else None
    return lambda note: (
        (actor is None or actor.fold(note.actor or "") in actor.names)
        and (tag is None or not tag.names.isdisjoint(map(tag.fold, note.tags)))
        and request.memory_type in (None, note.memory_type)
        and (mentions is None or mentions(note))
    )


def mention_test(snapshot: Snapshot, things: list[Thing]) -> Callable[[NoteRecord], bool] | None:
    """Tells whether a note that is linked to one of the things names it outside every longer name.

    None if no known name is longer, so that every such note does.
    """
    seqs, names = {thing.seq for thing in things}, {name for thing in things for name in names_of(thing)}
    labels = {label for thing in things for label in (thing.label, *thing.aliases)}
    kind = type(things[0]) if things else Thing
    naming, analyzer = Naming(snapshot, [*labels, *map(unqualified, labels)], kind), Analyzer()

    def mentions(note: NoteRecord) -> bool:
        if not seqs.isdisjoint(note.about):
            return True
        rest = naming.without_longer(note.text)
        terms = tuple(analyzer.terms(rest))
        return "\0" not in rest or any(holds(terms, name) for name in names)

    return mentions if naming.longer else None
