"""Notes what the tracker has found out about the past, and says when that is rewritten.

The writer does it, in a commit of its own just after it has observed (`upkeep/merging/reconciling.py`).
"""

from graphmem.core.records import LATE_FRAMES, REVISED, Header, Revision, Stream
from graphmem.core.times import MINUTE
from graphmem.engine.transactions.draft import Draft

# A frame is late if one that is this much newer has been tracked.
LATE = MINUTE
# Fitting in late frames reads all steps. It waits until that is no more than so many for each frame, which
# bounds a frame's cost: while more frames are expected, and once a load has ended.
STEPS_A_FRAME, STEPS_A_LAST_FRAME = 50, 1_000


def hand_over(draft: Draft, stream: Stream, source: int, target: int, since: int, until: int) -> None:
    """Notes that the sightings of `source` from `since` until before `until` were of `target`, or false."""
    stream.revisions.append(Revision(draft.next_number("revision"), source, target, since, until))
    draft.next_number(REVISED)


def join(draft: Draft, stream: Stream, source: int, target: int, time: int) -> None:
    """Notes that `source` has been `target` all along."""
    hand_over(draft, stream, source, target, time, time)
    stream.revisions[-1].is_whole = True


def is_regrouping_due(header: Header, *, has_ended: bool) -> bool:
    """Whether enough frames wait to be worth finding all objects anew. A load of them may have ended."""
    allowed = header.counters.get(LATE_FRAMES, 0) * (STEPS_A_LAST_FRAME if has_ended else STEPS_A_FRAME)
    return allowed > header.counters.get("step", 0)
