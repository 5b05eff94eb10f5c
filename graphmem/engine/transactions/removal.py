"""Cascading removal: a node goes with what derives from it, so that nothing dangles or is left unused."""

from collections.abc import Iterable

from graphmem.core.edge_keys import RECORDED_LANE, edge_key, unpack
from graphmem.core.kinds import EdgeType
from graphmem.core.records import (
    NOWHERE,
    Concept,
    EdgeName,
    Entity,
    EpisodeRecord,
    Event,
    Location,
    NoteRecord,
    Thing,
)
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.receipts import retire_receipts


def remove_notes(draft: Draft, seqs: Iterable[int], *, cascade: bool = True) -> None:
    """With `cascade`, a note that derives from a removed one is rebuilt from what is left, or goes too."""
    doomed = [node for node in draft.scan(sorted(set(seqs))) if isinstance(node, NoteRecord)]
    loose: set[int] = set()
    while doomed:
        derived = derived_from(draft, [note.seq for note in doomed]) if cascade else set()
        retire_receipts(draft, doomed)
        for note in doomed:
            _leave_step(draft, note)
            loose |= remove_node(draft, note.seq)
        doomed = unsaved(draft, derived)
    remove_unused(draft, loose)


def derived_from(draft: Draft, sources: Iterable[int]) -> set[int]:
    return {
        seq for source in sources for seq in draft.neighbours(source, EdgeType.DERIVED_FROM, incoming=True)
    }


def unsaved(draft: Draft, derived: set[int]) -> list[NoteRecord]:
    """Of notes that have lost a source, those that no rebuilder saves."""
    notes = [node for node in draft.scan(sorted(derived)) if isinstance(node, NoteRecord)]
    return [note for note in notes if not any(rebuild(draft, note) for rebuild in draft.rebuilders)]


def remove_node(draft: Draft, seq: int) -> set[int]:
    """Removes any node and closes the NEXT chain over it. Returns the things that it was linked to."""
    ends = [unpack(key) for key in draft.keys_at(seq)]
    before = next((s for s, kind, t, _ in ends if kind is EdgeType.NEXT and t == seq != s), NOWHERE)
    after = next((t for s, kind, t, _ in ends if kind is EdgeType.NEXT and s == seq != t), NOWHERE)
    draft.remove(seq)
    if NOWHERE not in (before, after):
        draft.link(before, EdgeType.NEXT, after, draft.now)
    if after == NOWHERE and seq < draft.index.size:
        _hand_back_end(draft, seq, before)
    # An index that has held its words or its steps must be built anew.
    draft.header.rewrites = draft.index.header.rewrites + 1
    linked = {end for source, _, target, _ in ends for end in (source, target)}
    # A theme is named after what it was found in. Maintenance finds it again in what is left.
    for source, kind, _, _ in ends:
        if (
            kind is EdgeType.DERIVED_FROM
            and isinstance(theme := draft.thing(source), Concept)
            and not theme.stated
        ):
            linked |= remove_node(draft, source)
    return {end for end in linked if draft.thing(end)}


def _hand_back_end(draft: Draft, seq: int, before: int) -> None:
    known = draft.index.records["stream"].get(str(draft.index.stream_numbers[seq]))
    stream = draft.stream(known.name) if known else None
    for end in ("last_note", "last_episode"):
        if stream is not None and getattr(stream, end) == seq:
            setattr(draft.edit_stream(stream.name), end, before)


def _leave_step(draft: Draft, note: NoteRecord) -> None:
    steps = [draft.edit_step(note.step)] if draft.has_step(note.step) else []
    for episode in draft.nodes(draft.neighbours(note.seq, EdgeType.IN_EPISODE)):
        if isinstance(episode, EpisodeRecord):
            steps += draft.edit(episode).steps
    for step in steps:
        if step.note == note.seq:
            step.note, step.note_id = NOWHERE, None


def remove_unused(draft: Draft, seqs: Iterable[int]) -> None:
    """Of these things, remove those that no memory holds and that the caller didn't state."""
    queue = sorted(set(seqs))
    for seq in queue:
        thing = draft.thing(seq)
        if thing is not None and _is_unused(draft, thing):
            queue += sorted(remove_node(draft, seq))


def _is_unused(draft: Draft, thing: Thing) -> bool:
    observed = (
        (isinstance(thing, Location) and (thing.visit_count > 0 or thing.searched or thing.position))
        or (isinstance(thing, Event) and (thing.pattern_count > 0 or thing.routine != NOWHERE))
        or (isinstance(thing, Entity) and thing.seen_at is not None)
    )
    if thing.stated or observed:
        return False
    keys = draft.keys_at(thing.seq)
    for source, kind, target, lane in map(unpack, keys):
        if (kind, target, lane) == (EdgeType.CAUSED_BY, thing.seq, RECORDED_LANE):
            return False
        holds_members = isinstance(thing, Concept) or (kind is EdgeType.TYPICAL_IN and target == thing.seq)
        if holds_members or not (draft.thing(source) and draft.thing(target)):
            return False
    return not any(edge.stated for edge in draft.edges(keys))


def drop_edge_names(draft: Draft) -> None:
    """The ids that callers gave to edges that are gone may hold their words."""
    if draft.header.counters.get("edge_name"):
        for name in draft.store.scan("edge_name"):
            if draft.weight_at(name_key(name)) is None:
                draft.discard(name)


def name_key(name: EdgeName) -> int:
    return edge_key(name.source, EdgeType(name.type), name.target, name.lane)
