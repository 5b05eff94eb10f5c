"""Refreshing: taking in edits that were made with Cypher."""

import secrets

import numpy as np
from msgspec.structs import replace

from graphmem.core.kinds import NodeType
from graphmem.core.operation import Nothing
from graphmem.core.records import NOWHERE, Event, Location, Step
from graphmem.engine.store.protocol import Changeset
from graphmem.engine.transactions.access import Space, refuse_unfinished_import
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import drop_edge_names, remove_node
from graphmem.engine.transactions.saved_graph import page_id
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import history_of
from graphmem.semantic.facts.repair import mend_facts
from graphmem.upkeep.checking import Audit
from graphmem.upkeep.forgetting.forget import strip
from graphmem.upkeep.rewriting.remapping import mend_map
from graphmem.upkeep.rewriting.steps import edited, rewrite
from graphmem.upkeep.schema import Refreshed


def refresh(space: Space, request: Nothing) -> Refreshed:
    with space.store.transaction(space.scope.space, write=True) as store:
        head = store.head()
        refuse_unfinished_import(head)
        if head is None:
            return Refreshed(nodes=0, edges=0)
        # The new epoch makes every worker reload.
        header = replace(
            head, epoch=secrets.token_hex(8), version=head.version + 1, counters=dict(head.counters), saved={}
        )
        header.shown_below, header.census = 0, None
        nodes, edges = store.adopt_edits(header)
        # Saved indexes may be damaged, or hold what was deleted by hand, so they are made anew.
        saved = list(store.scan("segment"))
        stale = [("page", each.page_id(name)) for each in saved for name in each.pages]
        parts = list(store.scan("graph_part"))
        stale += [("page", page_id(part.id)) for part in parts]
        stale += [(record.kind, record.id) for record in (*saved, *parts, *store.scan("census"))]
        store.commit(Changeset(header, forgets=True, removed_records=stale))
    space.save_indexes()
    with space.writing() as draft:
        nodes += _mend_references(draft)
    with space.writing() as draft:
        draft.header.counts_edited = next(Audit(draft).counts(), None) is not None
    return Refreshed(nodes=nodes, edges=edges)


def _mend_references(draft: Draft) -> int:
    """Takes nodes that were deleted by hand out of whatever refers to them, and counts them."""
    index, history = draft.index, history_of(draft)

    def is_gone(seq: object) -> bool:
        return isinstance(seq, int) and seq != NOWHERE and not index.types[seq]

    tracks = {pages.SIGHTINGS: history.entity, pages.EVENTS: history.event, pages.PLACES: history.place}
    events = [thing for thing in index.things.values() if isinstance(thing, Event)]
    orphans = {e.seq for e in events if any(map(is_gone, (e.subject, e.before, e.after)))}
    lost = {
        seq: track(seq)
        for table, track in tracks.items()
        for seq in history.keys(table)
        if is_gone(seq) or seq in orphans
    }
    gone = lost.keys() - orphans
    edits: dict[int, Step | None] = {}
    strip(history, edits, lost)
    for step in edited(history, np.sort(history.all.steps), dict(edits)):
        if is_gone(step.note):
            gone.add(step.note)
            edits[step.number] = replace(step, note=NOWHERE, note_id=None)
    rewrite(draft, edits)
    for seq in sorted(orphans):
        remove_node(draft, seq)
    for known in list(index.streams.values()):
        for name in ("place", "last_event", "last_episode", "last_note"):
            if is_gone(getattr(draft.stream(known.name), name)):
                setattr(draft.edit_stream(known.name), name, NOWHERE)
    for thing in draft.nodes(index.of_type(NodeType.LOCATION, NodeType.ENTITY).tolist()):
        if isinstance(thing, Location) and any(map(is_gone, thing.regulars)):
            draft.edit(thing).regulars = [seq for seq in thing.regulars if not is_gone(seq)]
        elif not isinstance(thing, Location) and is_gone(thing.place):
            draft.edit(thing).place = NOWHERE
    mend_map(draft)
    mend_facts(draft)
    drop_edge_names(draft)
    return len(gone)
