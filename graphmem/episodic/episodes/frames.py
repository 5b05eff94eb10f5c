"""A stream's open frame: steps are appended to it, repeats fold into them, and a boundary freezes it."""

from math import dist

from graphmem.core.records import NOWHERE, EpisodeRecord, OpenFrame, Seen, Step, Stream
from graphmem.core.times import SECOND
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.evidence import MAX_LOOKS, add_look, with_glimpse
from graphmem.episodic.episodes.freezing import write_episode
from graphmem.episodic.episodes.repeats import has_room, note_repeat
from graphmem.episodic.episodes.series import holds_only_readings, readings_are_changes

# A sighting continues an earlier one across a dropout this long.
DROPOUT = 60 * SECOND
# In a detector's frames, readings, positions and properties are kept no more often than this.
RESOLUTION = 30 * SECOND


def number(draft: Draft, step: Step) -> int:
    """A step is numbered only once it is certain to be kept."""
    step.id = step.id or str(draft.next_number("step"))
    return step.number


def changes_nothing(draft: Draft, stream: Stream, step: Step) -> bool:
    """Whether the frame already knows all that `step` reports, or it only reports readings."""
    frame = stream.frame
    if frame is None or step.deliberate or step.noticed or step.place not in (NOWHERE, *frame.places):
        return False
    if holds_only_readings(step) and not readings_are_changes(draft):
        return True
    for seen in step.sightings:
        earlier = _latest(draft, frame, seen.entity)
        if earlier is None or not _agrees(earlier[1], seen):
            return False
    return True


def extend(draft: Draft, stream: Stream, step: Step, scanning: bool) -> None:
    frame = stream.frame
    # A new alias or category is forgotten by its step's time, so what gave it is no mere repeat.
    may_repeat = not step.deliberate and step.place not in draft.described
    if frame is not None and may_repeat and step.time >= frame.last:
        last = draft.step(frame.steps[-1])
        if (last.place, last.visit) == (step.place, step.visit):
            step.sightings = [
                seen for seen in step.sightings if not _folded(draft, frame, step, seen, scanning)
            ]
            if not step.sightings and len(last.looks or ()) < MAX_LOOKS and _absorbs(last, step, scanning):
                last = draft.edit_step(last.number)
                if last.place != NOWHERE:
                    note_repeat(last, step.time - last.time, scanning)
                last.count += step.count
                last.inherited &= step.inherited
                last.end = max(last.end, step.end)
                last.end_pose = step.pose if step.pose != last.pose else None
                for look in step.looks or ():
                    last.looks = last.looks or []
                    add_look(last.looks, look)
                last.properties, last.vector = step.properties or last.properties, step.vector or last.vector
                frame.last, frame.end = step.time, max(frame.end, step.end)
                return
    number(draft, step)
    append(draft, stream, draft.put(step))


def append(draft: Draft, stream: Stream, step: Step, frame_id: str | None = None) -> None:
    if stream.frame is None:
        stream.frame = OpenFrame(
            id=frame_id or f"acf-{draft.next_number('acf')}", last=step.time, end=step.end
        )
    frame = stream.frame
    frame.changes += not step.idle or not frame.steps
    frame.readings += len(step.intervals or ())
    frame.steps.append(step.number)
    frame.last = max(frame.last, step.time if step.timed else step.end)
    frame.end = max(frame.end, step.end)
    if step.place != NOWHERE and step.place not in frame.places:
        frame.places.append(step.place)
    for seen in step.sightings:
        frame.sighted[seen.entity] = step.number


def freeze(draft: Draft, stream: Stream, reason: str, count: int | None = None) -> EpisodeRecord:
    """Make an episode of the frame's first `count` steps, or of all. The rest open the next frame."""
    assert stream.frame is not None
    steps = draft.open_steps(stream)
    frozen = steps[:count]
    episode = write_episode(draft, stream, frozen, boundary_reason=reason, source_acf_id=stream.frame.id)
    for step in frozen:
        draft.discard(step)
    stream.frame = None
    for step in steps[len(frozen) :]:
        append(draft, stream, step)
    return episode


def _latest(draft: Draft, frame: OpenFrame, entity: int) -> tuple[Step, Seen] | None:
    if entity not in frame.sighted:
        return None
    step = draft.step(frame.sighted[entity])
    return step, _sighting_of(step, entity)


def _sighting_of(step: Step, entity: int) -> Seen:
    return next(seen for seen in step.sightings if seen.entity == entity)


def _agrees(earlier: Seen, seen: Seen) -> bool:
    same_state = earlier.gap if seen.gap else seen.state in (None, earlier.state)
    return (earlier.place, earlier.present) == (seen.place, seen.present) and same_state and not seen.moved


def _folded(draft: Draft, frame: OpenFrame, step: Step, seen: Seen, scanning: bool) -> bool:
    """Adds `seen` to the sighting that it merely repeats, if there is one."""
    found = _latest(draft, frame, seen.entity)
    if found is None or any(draft.thing(event).subject == seen.entity for event in step.noticed):
        return False
    if seen.entity in draft.described or seen.place in draft.described:
        return False
    holder, earlier = found
    if holder.intervals or not has_room(earlier):
        return False
    unbroken = earlier.until >= frame.last or step.time - earlier.until <= DROPOUT
    # Forgetting a note or an actor takes its step, which must not hold anyone else's word.
    if holder.visit != step.visit or not unbroken or holder.note != NOWHERE or holder.actor != step.actor:
        return False
    coarse = scanning and step.time - holder.time < RESOLUTION
    if coarse and isinstance(seen.state, float) and isinstance(earlier.state, float):
        same = (earlier.place, earlier.present) == (seen.place, seen.present)
    else:
        same = _agrees(earlier, seen)
    if not same or not (coarse or _same_details(earlier, seen, draft.settings.position_tolerance)):
        return False
    earlier = _sighting_of(draft.edit_step(holder.number), seen.entity)
    if isinstance(earlier.state, str):
        earlier.repeats = earlier.repeats or []
        if seen.state is not None:
            note_repeat(earlier, step.time - holder.time, scanning)
    earlier.until = step.time
    earlier.count += 1
    earlier.anchor = earlier.anchor or earlier.position
    for detail in ("state", "confidence", "position"):
        if (value := getattr(seen, detail)) is not None:
            setattr(earlier, detail, value)
    if seen.vantage is not None:
        earlier.vantage = seen.vantage
    for glimpse in seen.glimpses or ():
        earlier.glimpses = with_glimpse(earlier.glimpses or [], glimpse)
    if seen.properties:
        earlier.properties = (earlier.properties or {}) | seen.properties
    return True


def _same_details(earlier: Seen, seen: Seen, tolerance: float) -> bool:
    if seen.properties and not seen.properties.items() <= (earlier.properties or {}).items():
        return False
    old, new = earlier.anchor or earlier.position, seen.position
    return old is None or new is None or (len(old) == len(new) and dist(old, new) <= tolerance)


def _absorbs(last: Step, step: Step, scanning: bool) -> bool:
    """An event's step absorbs nothing, since that would stretch the event."""
    same = step.properties in (None, last.properties) and step.vector in (None, last.vector)
    plain = not (last.deliberate or last.intervals or step.leg) and last.actor == step.actor
    return plain and has_room(last) and (same or (scanning and step.time - last.time < RESOLUTION))
