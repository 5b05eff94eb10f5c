"""The notes that go along with a forgotten one, and those that may still tell of it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.records import NoteRecord
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.keys import with_key
from graphmem.semantic.notes.originals import SESSION_ITEM, session_item


def replaced_by(snapshot: Snapshot, notes: list[NoteRecord]) -> set[int]:
    """The history of those that hold a key now. Nobody would see it any more, or think to forget it."""
    keys = {note.key for note in notes if note.key is not None and note.replaced_at is None}
    return {seq for key in keys for seq in with_key(snapshot, key).tolist()}


def bound_items(snapshot: Snapshot, notes: Iterable[NoteRecord], *, spare_last: bool = False) -> set[int]:
    """The items that an Agents session can't keep without these: a model's API refuses half of a pair.

    A tool's call is bound to its output, and reasoning to the item after it. With `spare_last`, a session's
    last item goes alone, as `pop_item` needs.
    """
    index, found = snapshot.index, set[int]()
    items = [note for note in notes if SESSION_ITEM in note.properties]
    if spare_last:
        items = [note for note in items if snapshot.neighbours(note.seq, EdgeType.NEXT)]
    for stream in {note.stream_number for note in items}:
        seqs = index.of_type(NodeType.NOTE)
        bonds = _bonds(list(snapshot.scan(seqs[index.stream_numbers[seqs] == stream])))
        queue = [note.seq for note in items if note.stream_number == stream]
        for seq in queue:
            queue += sorted(bonds[seq] - found)
            found |= bonds[seq]
    return found


def _bonds(notes: list[NoteRecord]) -> defaultdict[int, set[int]]:
    items = [(note.seq, item) for note in notes if (item := session_item(note))]
    pairs = [(seq, after) for (seq, item), (after, _) in pairwise(items) if item.get("type") == "reasoning"]
    unanswered: dict[str, int] = {}
    for seq, item in items:
        if isinstance(call := item.get("call_id"), str):
            if call in unanswered:
                pairs.append((unanswered.pop(call), seq))
            else:
                unanswered[call] = seq
    bonds = defaultdict(set)
    for one, other in pairs:
        bonds[one].add(other)
        bonds[other].add(one)
    return bonds


def neighbouring_turns(snapshot: Snapshot, notes: list[int]) -> list[int]:
    """The notes just before and after these in their streams, as a reply is."""
    near = {
        other
        for seq in notes
        for incoming in (False, True)
        for other in snapshot.neighbours(seq, EdgeType.NEXT, incoming)
    }
    return sorted(near.difference(notes))
