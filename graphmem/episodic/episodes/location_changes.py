"""Hysteresis: which changes of location end an episode.

A move that comes after a pause is believed at once. One amid a flurry of readings may be a flicker, so
it is judged later, and the frame is then split where the move began.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from graphmem.core.records import NOWHERE, OpenFrame, Step
from graphmem.core.times import SECOND
from graphmem.engine.transactions.draft import Draft

# After this many times `hysteresis_seconds`, a stay or a pause is beyond doubt.
SETTLED_HOLDS = 3
# These bound the work for a sensor that flickers many times a second.
RECENT_VISITS = 32
REVIEWS_PER_HOLD = 12


class _Visit(NamedTuple):
    """The steps of one visit, from `position` in the frame. `last` is its latest observation's time."""

    position: int
    place: int
    first: int
    last: int


def moves(draft: Draft, frame: OpenFrame, new: Step) -> Iterator[int]:
    """The positions in the frame before which a move cuts it. `new` comes after its last step."""
    if not frame.places or (len(frame.places) == 1 and new.place in (NOWHERE, frame.places[0])):
        return
    hold = round(draft.settings.hysteresis_seconds * SECOND)
    tick = max(hold // REVIEWS_PER_HOLD, 1)
    if hold and not new.timed and new.time // tick == frame.last // tick:
        return
    visits = _recent_visits(draft, frame, new)
    judge = _Judge(visits, new, hold, draft.step(frame.steps[0]).time, frame.places[0])
    for i, visit in enumerate(visits[1:], 1):
        if judge.cuts_at(i):
            judge.begin_at(i)
            yield visit.position
    # A silence shows nothing about where the time was spent.
    if new.time - frame.last < judge.settled and (late := judge.takeover()) is not None:
        yield visits[late].position


class _Judge:
    """The frame begins at `start`, in `home`. Visits before `oldest` are no longer part of it."""

    def __init__(self, visits: list[_Visit], new: Step, hold: int, start: int, home: int) -> None:
        self.visits, self.new = visits, new
        self.hold, self.settled = hold, SETTLED_HOLDS * hold
        self.start, self.home, self.oldest = start, home, 0

    def begin_at(self, i: int) -> None:
        self.start, self.home, self.oldest = self.visits[i].first, self.visits[i].place, i

    def cuts_at(self, i: int) -> bool:
        before, visit = self.visits[i - 1], self.visits[i]
        if visit.place == before.place:
            return False
        pause, age = max(visit.first - before.last, 0), visit.first - self.start
        just_now = i == len(self.visits) - 1 and visit.first == self.new.time
        steady = i == self.oldest + 1 and age >= self.settled
        if just_now and pause >= (self.hold if steady else self.settled):
            return True
        earlier, later = self.visits[self.oldest : i], self.visits[i + 1 :]
        if any(v.place == visit.place and visit.first - v.last < self.settled for v in earlier):
            return False
        if just_now:
            return self.new.end - self.new.time >= self.settled
        undone = any(
            v.place in (before.place, self.home) and v.first - visit.first < self.settled for v in later
        )
        return not undone and min(age, self.new.time - visit.first) >= self.hold

    def takeover(self) -> int | None:
        """The visit since which the present place has had the most time, if by a margin beyond doubt."""
        visits = self.visits[self.oldest + 1 :]
        if not visits or visits[-1].place == self.home:
            return None
        here = visits[-1].place
        ends = [visit.first for visit in visits[1:]] + [visits[-1].last]
        times = [
            (end - v.first) * (1 if v.place == here else -1) for v, end in zip(visits, ends, strict=True)
        ]
        lead, back = max((lead, -back) for back, lead in enumerate(accumulate(reversed(times))))
        return len(self.visits) - 1 + back if lead >= self.settled else None


def _recent_visits(draft: Draft, frame: OpenFrame, new: Step) -> list[_Visit]:
    visits: list[_Visit] = []
    beyond = len(frame.steps)
    while beyond and len(visits) < RECENT_VISITS:
        last = draft.step(frame.steps[beyond - 1])
        beyond = bisect_left(frame.steps, last.visit, 0, beyond - 1, key=lambda n: draft.step(n).visit)
        first = draft.step(frame.steps[beyond])
        # A frame can open with a sensor's report, which has no place.
        place = frame.places[0] if first.place == NOWHERE else first.place
        visits.insert(0, _Visit(beyond, place, first.time, last.time if last.timed else last.end))
    if new.place in (NOWHERE, visits[-1].place):
        return [*visits[:-1], visits[-1]._replace(last=new.time)]
    return [*visits, _Visit(len(frame.steps), new.place, new.time, new.time)]
