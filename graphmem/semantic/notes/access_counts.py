"""Access counts: how often notes are recalled. They wait in RAM for a write, so a recall never writes."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, ClassVar

from msgspec.structs import replace

from graphmem.core.records import NoteRecord
from graphmem.core.times import now
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot

# A write carries the waiting counts once the oldest has waited this long, and at most this many of them.
WAIT_MICROS = 300 * 1_000_000
FLUSHED_AT_ONCE = 200
_COUNT_BYTES = 200


class AccessCounts:
    """By seq, the accesses not yet stored and the time of the last. They are lost with the index."""

    kinds: ClassVar[frozenset[str]] = frozenset()
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.waiting: dict[int, tuple[int, int]] = {}
        self.since = 0

    def put(self, records: Sequence[Any]) -> None:
        """It derives nothing from records."""

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            self.waiting.pop(seq, None)

    @property
    def nbytes(self) -> int:
        return _COUNT_BYTES * len(self.waiting)


def count_access(snapshot: Snapshot, seqs: Iterable[int]) -> None:
    """Count an access to each of these notes."""
    if seqs := list(seqs):
        counts, moment = snapshot.view(AccessCounts), now()
        counts.since = counts.since if counts.waiting else moment
        counts.waiting.update({seq: (counts.waiting.get(seq, (0, 0))[0] + 1, moment) for seq in seqs})


def with_access_counts(snapshot: Snapshot, note: NoteRecord) -> NoteRecord:
    """The note as it will be once its waiting accesses are stored."""
    counts = snapshot.index.built(AccessCounts)
    if counts is None or note.seq not in counts.waiting:
        return note
    count, last = counts.waiting[note.seq]
    return replace(note, access_count=note.access_count + count, last_accessed_at=last)


def store_access_counts(draft: Draft, *, everything: bool = False) -> None:
    """Put the counts that are due, or all, into the draft. If its commit fails they are lost."""
    counts = draft.index.built(AccessCounts)
    if counts is None or not counts.waiting:
        return
    if not (everything or (draft.written and draft.now - counts.since >= WAIT_MICROS)):
        return
    for note in draft.nodes(islice(counts.waiting, None if everything else FLUSHED_AT_ONCE)):
        own = draft.edit(note)
        count, own.last_accessed_at = counts.waiting.pop(note.seq)
        own.access_count += count
