"""Open frames as Cypher sees them. A commit that only adds to a frame sends only the ends of its lists."""

from typing import Any

from graphmem.core.records import NOWHERE, OpenFrame, Step, Stream
from graphmem.episodes.step_counts import main_place
from graphmem.space.draft import Draft
from graphmem.store.protocol import Changeset, ShownFrame

_LISTED = 8


def show_frames(draft: Draft, changes: Changeset, *, everything: bool) -> None:
    """Those that the commit touches, or with `everything` all that are open."""
    stored, header = draft.index.records["stream"], draft.index.header
    streams = {record.id: record for record in changes.records if isinstance(record, Stream)}
    before = {id_: stored[id_].frame for id_ in streams if id_ in stored}
    touched = {str(step.stream) for step in changes.records if isinstance(step, Step)}
    # A note changes its stream, and is no part of a frame.
    touched.update(id_ for id_, stream in streams.items() if stream.frame != before.get(id_))
    if everything or draft.relabelled():
        touched.update(id_ for id_, stream in stored.items() if stream.frame)
        before = {}
    only_adds = header.shown_below is None and header.rewrites == draft.header.rewrites
    for id_ in sorted(touched):
        stream = streams.get(id_) or stored[id_]
        shown = before.get(id_) if only_adds else None
        changes.frames[id_] = _frame(draft, stream, stream.frame, shown) if stream.frame else None
    changes.frames.update((id_, None) for kind, id_ in changes.removed_records if kind == "stream")


def occurrences_in(steps: list[Step]) -> list[tuple[int, int, int]]:
    """Each event's seq, start and microseconds, as `spans` has them."""
    return [
        (event, step.time, step.end - step.time if step.timed and event in step.events else 0)
        for step in steps
        if step.events or step.noticed
        for event in dict.fromkeys(step.events + step.noticed)
    ]


def _frame(draft: Draft, stream: Stream, frame: OpenFrame, shown: OpenFrame | None) -> ShownFrame:
    steps = draft.open_steps(stream)
    known = len(shown.steps) if shown and shown.id == frame.id else 0
    entities, occurrences = _present_in(steps[:known]), occurrences_in(steps[:known])
    listed, kept = len(entities), len(occurrences)
    entities |= _present_in(steps[known:])
    occurrences += occurrences_in(steps[known:])
    start, place = min([step.time for step in steps]), draft.label(main_place(steps))
    count, notes = sum([step.count for step in steps]), sum([step.note != NOWHERE for step in steps])
    since = draft.when(start).isoformat(" ", "minutes")[:16]
    summary = f"{count:,} observation{'s' * (count != 1)}{f' in {place}' if place else ''} since {since}."
    summary += _listed(draft, "Seen", list(entities))
    summary += _listed(draft, "Happened", list(dict.fromkeys([event for event, _, _ in occurrences])))
    summary += f" {notes:,} message{'s' * (notes != 1)}." if notes else ""
    properties: dict[str, Any] = {
        "label": f"{place or 'Frame'} {since}",
        "summary": summary,
        "location_label": place,
        "step_count": count,
    }
    if not known:
        properties |= {"id": frame.id, "stream": stream.name}
    if not known or len(entities) > listed:
        properties["entities"] = [draft.thing(seq).label for seq in entities]
    events = [(draft.thing(event).label, time, micros) for event, time, micros in occurrences[kept:]]
    return ShownFrame(properties, start, frame.end, events if events or not known else None, kept)


def _present_in(steps: list[Step]) -> dict[int, None]:
    return {seen.entity: None for step in steps for seen in step.sightings if seen.present}


def _listed(draft: Draft, verb: str, things: list[int]) -> str:
    more = f" and {len(things) - _LISTED:,} more" if len(things) > _LISTED else ""
    return (
        f" {verb}: {', '.join(draft.thing(seq).label for seq in things[:_LISTED])}{more}." if things else ""
    )
