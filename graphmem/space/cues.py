"""From a request's cues and filters to seeds and a mask."""

from collections.abc import Collection

import numpy as np

from graphmem.model.edges import Ints, Mask, neighbour_of, way, way_of
from graphmem.model.episodes import Episode, Frame, Item
from graphmem.model.kinds import LAST_THING_CODE, NODE_CODES, EdgeType
from graphmem.model.layers import expired_until
from graphmem.model.notes import PART_CHARACTERS, NoteRecord
from graphmem.model.recall import Recall
from graphmem.model.records import NOWHERE, Entity, Event, Location, Thing
from graphmem.model.times import now
from graphmem.model.values import fold
from graphmem.space.snapshot import Snapshot
from graphmem.space.things import parts_of

_FRAME_NOTES = 3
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


def named_cues(space: Snapshot, request: Recall) -> dict[int, float]:
    things: list[Thing] = [*space.named(request.location, Location)] if request.location else []
    things += [thing for name in request.entities for thing in space.named(name, Entity)]
    things += [thing for name in request.events for thing in space.named(name, Event)]
    return {thing.seq: 1.0 for thing in things}


def with_frame_text(space: Snapshot, request: Recall) -> Recall:
    """A frame's latest notes stand in for words where the cue has none, and are not results themselves."""
    ids = request.frame.note_ids[-_FRAME_NOTES:] if request.frame and request.text is None else []
    held = space.by_ids(ids) if ids else {}
    notes = [note for id_ in ids if isinstance(note := held.get(id_), NoteRecord)]
    if not notes:
        return request
    text = "\n".join(note.text[:PART_CHARACTERS] for note in notes)
    return request.model_copy(
        update={"text": text, "exclude": [*request.exclude, *(note.id for note in notes)]}
    )


def open_notes_at(space: Snapshot, places: Collection[int]) -> dict[int, int]:
    """The notes of open frames that were observed at one of `places`, and where."""
    steps = space.index.records["step"].values() if places else ()
    return {step.note: step.place for step in steps if step.note != NOWHERE and step.place in places}


def frame_counts(space: Snapshot, frame: Frame | Episode) -> dict[int, int]:
    """By name, not by id, so that a frame from another space can be a cue."""
    places = frame.locations or ([Item(label=frame.location_label)] if frame.location_label else [])
    parts: list[tuple[list[Item], type[Thing]]] = [
        (places, Location),
        (frame.entities, Entity),
        (frame.events, Event),
    ]
    return {
        thing.seq: item.count
        for items, kind in parts
        for item in items
        for thing in (item.guid and space.named(item.guid, kind)) or space.lookup(fold(item.label), kind)
    }


def allowed_nodes(space: Snapshot, request: Recall) -> Mask | None:
    """None if the request has no filter."""
    if (request.since, request.until, request.stream) == (None, None, None) and not request.exclude:
        return None
    index = space.index
    since, until = space.period(request.since, request.until)
    fits = (index.starts >= since) | ((index.types == NODE_CODES["fact"]) & (index.ends > since))
    if request.stream is not None:
        stream = space.stream(request.stream)
        fits &= index.stream_numbers == (stream.number if stream else NOWHERE - 1)
    # Things have no time or stream, but one that is first known after `until` must not show.
    allowed: Mask = (fits | (index.types <= LAST_THING_CODE)) & (index.starts < until)
    if request.until is not None:
        allowed &= (index.ends <= until) | (index.types != NODE_CODES["episode"])
    if request.exclude:
        allowed[_excluded(space, request.exclude)] = False
    return allowed


def _excluded(space: Snapshot, names: list[str]) -> Ints:
    """What the names mean, with its parts, the memories that hold it, and the notes made there."""
    edges = space.index.edges
    things = parts_of(space, [thing for name in names for thing in space.named(name, Thing)])
    banned = np.array(sorted(things), np.int64)
    by_id = np.array([node.seq for node in space.by_ids(names).values()], np.int64)
    keys, _ = edges.rows(banned)
    holders = neighbour_of(keys[np.isin(way_of(keys), _HOLDING)])
    episodes = np.union1d(neighbour_of(keys[way_of(keys) == _HOLDING[0]]), by_id)
    within, _ = edges.typed(episodes, EdgeType.IN_EPISODE, incoming=True)
    still_open = np.array(list(open_notes_at(space, things)), np.int64)
    return np.concatenate([banned, by_id, holders, neighbour_of(within), still_open])


def moment_of(space: Snapshot, request: Recall) -> int:
    """When the question is asked."""
    return now() if request.now is None else space.micros(request.now)


def facts_hold(space: Snapshot, request: Recall, seqs: Ints) -> Mask:
    """A retired fact is recalled only for a period in which it held."""
    if request.since is not None:
        return space.index.ends[seqs] > space.micros(request.since)
    moment = moment_of(space, request)
    if request.now is None:
        # As for `facts.match`, the latest state, which a simulation may have put in the future.
        moment = max(moment, space.header.clock or moment)
    return space.index.ends[seqs] >= (
        moment + 1 if request.until is None else min(moment, space.micros(request.until))
    )


def expired_before(space: Snapshot, request: Recall) -> int:
    """Sensory notes up to this time have expired, whether or not upkeep has removed them yet."""
    return expired_until(moment_of(space, request), space.settings.lessons)
