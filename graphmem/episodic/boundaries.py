"""Where a stream is cut into episodes."""

from graphmem.model.records import NOWHERE, Step, Stream
from graphmem.model.times import SECOND
from graphmem.space.draft import Draft

# Steps that change nothing don't count toward the step limit, but a frame must not grow without bound.
IDLE_ALLOWANCE = 20


def cuts(draft: Draft, stream: Stream, new: Step) -> list[tuple[int, str]]:
    """Each (position, reason) ends an episode before that step of the frame. `new` comes after its last."""
    frame, settings = stream.frame, draft.settings
    assert frame is not None
    size = len(frame.steps)
    if frame.last - new.time > settings.late_seconds * SECOND:
        return [(size, "time_jump")]
    if new.time - frame.end > settings.silence_seconds * SECOND:
        return [(size, "silence")]
    last = draft.step(frame.steps[-1])
    moved = NOWHERE not in (new.place, last.place) and new.place != last.place
    if moved and new.time - draft.step(frame.steps[0]).time >= settings.hysteresis_seconds * SECOND:
        return [(size, "location_change")]
    if (
        frame.changes >= settings.step_limit and not new.idle
    ) or size >= IDLE_ALLOWANCE * settings.step_limit:
        return [(size, "step_limit")]
    return [(size, "surprise")] if new.surprise > settings.surprise_threshold else []
