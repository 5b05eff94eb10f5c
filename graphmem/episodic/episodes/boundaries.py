"""Event segmentation: the rules by which a stream is cut into episodes."""

from graphmem.core.records import OpenFrame, Step, Stream
from graphmem.core.times import SECOND
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.location_changes import moves
from graphmem.episodic.episodes.series import READINGS_PER_CHANGE

# Steps that change nothing don't count toward the step limit, but a frame must not grow without bound.
IDLE_ALLOWANCE = 20
# A new activity lasts this long at least, and begins this long after everything else has ended.
ACTIVITY = 60 * SECOND
LULL = 30 * SECOND


def cuts(draft: Draft, stream: Stream, new: Step) -> list[tuple[int, str]]:
    """Each (position, reason) ends an episode before that step of the frame. `new` comes after its last."""
    frame, settings = stream.frame, draft.settings
    assert frame is not None
    size = len(frame.steps)
    if frame.last - new.time > settings.late_seconds * SECOND:
        return [(size, "time_jump")]
    found = dict.fromkeys(moves(draft, frame, new), "location_change")
    if new.time - frame.end > settings.silence_seconds * SECOND:
        found[size] = "silence"
    elif not found and (reason := _reason_in_place(draft, frame, new)):
        found[size] = reason
    return list(found.items())


def _reason_in_place(draft: Draft, frame: OpenFrame, new: Step) -> str | None:
    limit, threshold = draft.settings.step_limit, draft.settings.surprise_threshold
    if (frame.changes >= limit and not new.idle) or len(frame.steps) >= IDLE_ALLOWANCE * limit:
        return "step_limit"
    if frame.readings >= READINGS_PER_CHANGE * limit:
        return "step_limit"
    # A run of surprises is one episode.
    if new.surprise > threshold >= draft.step(frame.steps[-1]).surprise:
        return "surprise"
    return "new_activity" if _begins_activity(draft, frame, new) else None


def _begins_activity(draft: Draft, frame: OpenFrame, new: Step) -> bool:
    """Such as a shower after washing. Only steps that give their ends can show a lull."""
    if not new.events or new.end - new.time < ACTIVITY or new.time - frame.end < LULL:
        return False
    if not draft.step(frame.steps[-1]).timed:
        return False
    return not any(event in new.events for number in frame.steps for event in draft.step(number).events)
