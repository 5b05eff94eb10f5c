"""Filters: which nodes the filters and exclusions of a request allow. Recall's first stage."""

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.edge_keys import neighbour_of, node_of, way, way_of
from graphmem.core.kinds import LAST_THING_CODE, NODE_CODES, EdgeType
from graphmem.core.memory_types import expired_until
from graphmem.core.records import NOWHERE, Entity, Thing
from graphmem.engine.transactions.identity import parts_of
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.recall.cues import open_notes_at
from graphmem.retrieval.recall.schema import Recall
from graphmem.semantic.notes import filter_terms
from graphmem.semantic.notes.keys import is_current
from graphmem.semantic.notes.listing import mention_test
from graphmem.semantic.notes.scoring import present
from graphmem.semantic.notes.text_index import note_texts
from graphmem.upkeep.rewriting.steps import things_in

# The edges by which a memory holds a thing.
_HOLDING = [
    way(kind, incoming=True)
    for kind in (
        EdgeType.OCCURRED_IN,
        EdgeType.INVOLVES,
        EdgeType.MENTIONS,
        EdgeType.SUBJECT,
        EdgeType.OBJECT,
    )
]


def allowed_nodes(snapshot: Snapshot, request: Recall) -> Mask | None:
    """None if the request has no filter."""
    is_of_notes = request.actor or request.tags or request.memory_type or request.where
    if (request.since, request.until, request.stream) == (None, None, None) and not (
        request.exclude or is_of_notes
    ):
        return None
    index = snapshot.index
    since, until = snapshot.period(request.since, request.until)
    fits = (index.starts >= since) | ((index.types == NODE_CODES["fact"]) & (index.ends > since))
    things = index.types <= LAST_THING_CODE
    if request.stream is not None:
        stream = snapshot.stream(request.stream)
        number = stream.number if stream else NOWHERE - 1
        fits &= index.stream_numbers == number
        if len(index.streams) > bool(stream):
            things &= ~_foreign_things(snapshot, np.flatnonzero(things), number)
    if is_of_notes:
        fits &= _with_fields(snapshot, request)
    # Things have no time, but one that is first known after `until` must not show.
    allowed: Mask = (fits | things) & (index.starts < until)
    if request.until is not None:
        allowed &= (index.ends <= until) | (index.types != NODE_CODES["episode"])
    if request.exclude:
        allowed[_excluded(snapshot, request.exclude)] = False
    return allowed


def _foreign_things(snapshot: Snapshot, things: Ints, stream: int) -> Mask:
    """The things that other streams have observed or named, and this one hasn't."""
    index = snapshot.index
    keys, _ = index.edges.rows(things)
    in_frames = [(seq, step.stream) for step in index.records["step"].values() for seq in things_in(step)]
    open_things, open_streams = np.array(in_frames, np.int64).reshape(-1, 2).T
    held = np.append(node_of(keys), open_things)
    streams = np.append(index.stream_numbers[neighbour_of(keys)], open_streams)
    foreign = np.zeros(index.size, np.bool_)
    foreign[held[streams != NOWHERE]] = True
    foreign[held[streams == stream]] = False
    return foreign


def _with_fields(snapshot: Snapshot, request: Recall) -> Mask:
    """The notes that have the actor, the type, every tag and every property."""
    wanted = [{filter_terms.of_tag(tag)} for tag in request.tags]
    wanted += [{filter_terms.of_property(name, value)} for name, value in request.where.items()]
    if request.memory_type is not None:
        wanted.append({filter_terms.of_type(request.memory_type)})
    if request.actor is not None:
        wanted.append(set(map(filter_terms.of_actor, names_of_actor(snapshot, request.actor))))
    corpus, held = note_texts(snapshot).corpus, np.zeros(snapshot.index.size, np.int32)
    for alternatives in wanted:
        for field in alternatives:
            held[corpus.having(field)] += 1
    return np.asarray(held == len(wanted))


def names_of_actor(snapshot: Snapshot, actor: str) -> list[str]:
    """Notes keep an actor's name as it was given, which may be any of an entity's names."""
    return [actor, *(name for e in snapshot.named(actor, Entity) for name in (e.label, *e.aliases))]


def _excluded(snapshot: Snapshot, names: list[str]) -> Ints:
    """What the names mean, with its parts, the memories that hold it, and the notes made there."""
    edges = snapshot.index.edges
    things = parts_of(snapshot, [thing for name in names for thing in snapshot.named(name, Thing)])
    banned = np.array(sorted(things), np.int64)
    by_id = np.array([node.seq for node in snapshot.by_ids(names).values()], np.int64)
    keys, _ = edges.rows(banned)
    holders = neighbour_of(keys[np.isin(way_of(keys), _HOLDING)])
    notes = np.unique(holders[snapshot.index.types[holders] == NODE_CODES["note"]])
    if len(notes) and (mentions := mention_test(snapshot, [snapshot.thing(seq) for seq in sorted(things)])):
        holders = np.setdiff1d(holders, [note.seq for note in snapshot.scan(notes) if not mentions(note)])
    episodes = np.union1d(neighbour_of(keys[way_of(keys) == _HOLDING[0]]), by_id)
    within, _ = edges.typed(episodes, EdgeType.IN_EPISODE, incoming=True)
    still_open = np.array(list(open_notes_at(snapshot, things)), np.int64)
    return np.concatenate([banned, by_id, holders, neighbour_of(within), still_open])


def notes_hold(snapshot: Snapshot, request: Recall, seqs: Ints) -> Mask:
    """A replaced note is recalled only for a period at whose end it still held."""
    holds = is_current(snapshot.index, seqs)
    if request.until is not None:
        holds |= snapshot.index.ends[seqs] >= snapshot.micros(request.until)
    return holds


def facts_hold(snapshot: Snapshot, request: Recall, seqs: Ints) -> Mask:
    """A retired fact is recalled only for a period in which it held."""
    if request.since is not None:
        return snapshot.index.ends[seqs] > snapshot.micros(request.since)
    starts, ends = snapshot.index.starts[seqs], snapshot.index.ends[seqs]
    now = moment = present(snapshot, request.now)
    if request.now is None:
        # As for `facts.match`, the latest state, which a simulation may have put in the future.
        moment = max(now, snapshot.header.clock or now)
    earliest = moment + 1 if request.until is None else min(moment, snapshot.micros(request.until))
    # What holds by the real clock is seen whatever has been observed.
    return (ends >= earliest) | ((starts <= now) & (ends > now))


def expired_before(snapshot: Snapshot, request: Recall) -> int:
    """Sensory notes up to this time have expired, whether or not upkeep has removed them yet."""
    return expired_until(present(snapshot, request.now), snapshot.settings.lessons)
