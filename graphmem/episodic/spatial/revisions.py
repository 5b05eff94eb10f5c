"""Marks a space whose past must be told anew. `upkeep/merging/reconciling.py` does that before a read."""

from graphmem.core.records import UNSETTLED, Revision, Stream
from graphmem.core.times import MINUTE
from graphmem.engine.transactions.draft import Draft

# The values of the header's counter: some sightings change hands, or all objects are worked out anew.
SOME, ALL = 1, 2
# A frame is late if one that is this much newer has been tracked.
LATE = MINUTE


def hand_over(draft: Draft, stream: Stream, source: int, target: int, since: int, until: int) -> None:
    """The sightings of `source` from `since` until before `until` were of `target`, or of nothing."""
    stream.revisions.append(Revision(draft.next_number("revision"), source, target, since, until))
    draft.header.counters.setdefault(UNSETTLED, SOME)


def join(draft: Draft, stream: Stream, source: int, target: int) -> None:
    """`source` has been `target` all along."""
    hand_over(draft, stream, source, target, 0, 0)
    stream.revisions[-1].is_whole = True
