"""Cues other than words: the things that a request names, and what a frame holds."""

from collections.abc import Collection

from graphmem.core.records import NOWHERE, Entity, Event, Location, NoteRecord, Thing
from graphmem.engine.text.tokenizer import PART_CHARACTERS
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.schema import Episode, Frame, Item
from graphmem.episodic.spatial.nearby import within
from graphmem.retrieval.recall.schema import Recall

_FRAME_NOTES = 3
_NEAR_THINGS = 20


def named_cues(snapshot: Snapshot, request: Recall) -> dict[int, float]:
    things: list[Thing] = [*snapshot.named(request.location, Location)] if request.location else []
    things += [thing for name in request.entities for thing in snapshot.named(name, Entity)]
    things += [thing for name in request.events for thing in snapshot.named(name, Event)]
    return (_cues_at(snapshot, request.near) if request.near else {}) | {thing.seq: 1.0 for thing in things}


def _cues_at(snapshot: Snapshot, point: list[float]) -> dict[int, float]:
    """The place, and the things within its reach, which count the less the further they are."""
    from graphmem.episodic.spatial.map import REACH, Ground

    seqs, distances = (column[:_NEAR_THINGS].tolist() for column in within(snapshot, point, REACH))
    found = {seq: 1 / (1 + distance) for seq, distance in zip(seqs, distances, strict=True)}
    place = snapshot.view(Ground).place_at(point)
    return found if place == NOWHERE else found | {place: 1.0}


def with_frame_text(snapshot: Snapshot, request: Recall) -> Recall:
    """A frame's latest notes stand in for words where the cue has none, and are not results themselves."""
    ids = request.frame.note_ids[-_FRAME_NOTES:] if request.frame and request.text is None else []
    held = snapshot.by_ids(ids) if ids else {}
    notes = [note for id_ in ids if isinstance(note := held.get(id_), NoteRecord)]
    if not notes:
        return request
    text = "\n".join(note.text[:PART_CHARACTERS] for note in notes)
    return request.model_copy(
        update={"text": text, "exclude": [*request.exclude, *(note.id for note in notes)]}
    )


def open_notes_at(snapshot: Snapshot, places: Collection[int]) -> dict[int, int]:
    """The notes of open frames that were observed at one of `places`, and where."""
    steps = snapshot.index.records["step"].values() if places else ()
    return {step.note: step.place for step in steps if step.note != NOWHERE and step.place in places}


def frame_counts(snapshot: Snapshot, frame: Frame | Episode) -> dict[int, int]:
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
        for thing in (item.guid and snapshot.named(item.guid, kind)) or snapshot.labelled(item.label, kind)
    }
