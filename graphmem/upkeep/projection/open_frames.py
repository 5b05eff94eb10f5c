"""Open frames as Cypher sees them. A commit that adds to a frame pays only for what it adds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, ClassVar

from graphmem.core.records import NOWHERE, Step, Stream
from graphmem.core.times import LATEST
from graphmem.engine.index.index import Index
from graphmem.engine.store.protocol import Changeset, ShownFrame
from graphmem.engine.transactions.draft import Draft

_LISTED = 8
_TALLY_BYTES = 4_000


@dataclass
class _Tally:
    """What a frame's steps add up to. It holds for as long as `stream` is the very record in the index."""

    stream: Stream
    start: int = LATEST
    count: int = 0
    notes: int = 0
    occurrences: int = 0
    # How many observations were made in each.
    places: dict[int, int] = field(default_factory=dict)
    entities: dict[int, None] = field(default_factory=dict)
    events: dict[int, None] = field(default_factory=dict)

    def add(self, step: Step, before: Step | None) -> list[tuple[int, int, int]]:
        """Takes in a new step, or the repeats of one. Returns the occurrences that are new."""
        added = step.count - (before.count if before else 0)
        self.count += added
        if step.place != NOWHERE:
            self.places[step.place] = self.places.get(step.place, 0) + added
        if before:
            return []
        occurrences = occurrences_in(step)
        self.start, self.notes = min(self.start, step.time), self.notes + (step.note != NOWHERE)
        self.occurrences += len(occurrences)
        self.entities.update((seen.entity, None) for seen in step.sightings if seen.present)
        self.events.update((event, None) for event, _, _ in occurrences)
        return occurrences


class _Tallies:
    """By stream's id, the tally that this worker last wrote."""

    kinds: ClassVar[frozenset[str]] = frozenset()
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.of: dict[str, _Tally] = {}

    def put(self, records: Sequence[Any]) -> None:
        """It derives nothing from records."""

    def drop(self, seqs: Sequence[int]) -> None:
        """Removing a node raises `rewrites`, after which the view is built anew."""

    @property
    def nbytes(self) -> int:
        return _TALLY_BYTES * len(self.of)


def show_frames(draft: Draft, changes: Changeset, *, everything: bool) -> None:
    """Those that the commit touches, or with `everything` all that are open."""
    stored, header = draft.index.records["stream"], draft.index.header
    streams = {record.id: record for record in changes.records if isinstance(record, Stream)}
    written: dict[str, list[Step]] = {}
    for step in changes.records:
        if isinstance(step, Step):
            written.setdefault(str(step.stream), []).append(step)
    # A note changes its stream, and is no part of a frame.
    touched = {
        id_ for id_, stream in streams.items() if stream.frame != getattr(stored.get(id_), "frame", None)
    }
    touched.update(written)
    if anew := everything or bool(draft.relabelled()):
        touched.update(id_ for id_, stream in stored.items() if stream.frame)
    only_adds = not anew and header.shown_below is None and header.rewrites == draft.header.rewrites
    tallies = draft.view(_Tallies).of if touched else {}
    for id_ in sorted(touched):
        stream, tally, old = streams.get(id_) or stored[id_], tallies.pop(id_, None), stored.get(id_)
        if stream.frame is None:
            changes.frames[id_] = None
            continue
        if only_adds and tally and tally.stream is old and old.frame and old.frame.id == stream.frame.id:
            known = draft.index.records["step"]
            steps = [(step, known.get(step.id)) for step in written.get(id_, ())]
        else:
            tally, steps = _Tally(stream), [(step, None) for step in draft.open_steps(stream)]
        changes.frames[id_] = _frame(draft, stream, tally, steps)
        if id_ in streams:
            tally.stream, tallies[id_] = stream, tally
    changes.frames.update((id_, None) for kind, id_ in changes.removed_records if kind == "stream")


def occurrences_in(step: Step) -> list[tuple[int, int, int]]:
    """Each event's seq, start and microseconds, as `spans` has them."""
    return [
        (event, step.time, step.end - step.time if step.timed and event in step.events else 0)
        for event in dict.fromkeys(step.events + step.noticed)
    ]


def _frame(draft: Draft, stream: Stream, tally: _Tally, steps: list[tuple[Step, Step | None]]) -> ShownFrame:
    assert stream.frame is not None
    is_new, listed, kept = tally.start == LATEST, len(tally.entities), tally.occurrences
    events = [(draft.thing(seq).label, at, micros) for pair in steps for seq, at, micros in tally.add(*pair)]
    place = draft.label(max(tally.places, key=tally.places.__getitem__, default=NOWHERE))
    since = draft.when(tally.start).isoformat(" ", "minutes")[:16]
    summary = f"{_counted(tally.count, 'observation')}{f' in {place}' if place else ''} since {since}."
    summary += _listed(draft, "Seen", tally.entities) + _listed(draft, "Happened", tally.events)
    properties: dict[str, Any] = {
        "label": f"{place or 'Frame'} {since}",
        "summary": summary + (f" {_counted(tally.notes, 'message')}." if tally.notes else ""),
        "location_label": place,
        "step_count": tally.count,
    }
    if is_new:
        properties |= {"id": stream.frame.id, "stream": stream.name}
    if is_new or len(tally.entities) > listed:
        properties["entities"] = [draft.thing(seq).label for seq in tally.entities]
    return ShownFrame(properties, tally.start, stream.frame.end, events if events or is_new else None, kept)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(draft: Draft, verb: str, things: Collection[int]) -> str:
    labels = ", ".join([draft.thing(seq).label for seq in islice(things, _LISTED)])
    more = f" and {len(things) - _LISTED:,} more" if len(things) > _LISTED else ""
    return f" {verb}: {labels}{more}." if things else ""
