"""Alerts: the oddities that pass a watcher's threshold, each cause reported once."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar

from graphmem.core.times import HOUR, LATEST
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.prediction.alarms import alarms
from graphmem.episodic.prediction.oddities import Finding, merged
from graphmem.episodic.prediction.unusual import findings, present_of
from graphmem.episodic.watching.cursor import Cursor, checksum
from graphmem.episodic.watching.schema import Notification

# Hours. Each look goes back so far, since an oddity can become one well after it began.
LOOK_BACK = 24
REMEMBERED = 2 * LOOK_BACK
# With these a cursor stays within its limit. Only the oddest of a day are told if there are more.
MAX_TOLD, MAX_A_DAY = 480, 100
# So that a leak sensor that flaps leaves room for the smoke alarm.
MAX_A_THING = 20
# While nothing is written, a judgement stands for so many times what it took, and at most a minute.
STANDS_FOR, STANDS_SECONDS = 200, 60
# A cursor's `judged` in a space without history.
_NEVER = -(2**40)


class _Judgements:
    """The latest findings, which all the watchers of a process share."""

    kinds: ClassVar[frozenset[str]] = frozenset()
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.key: tuple[int, int, str | None] | None = None
        self.until = 0.0
        self.found: list[Finding] = []
        self._alarms: tuple[object, list[Finding]] = None, []

    def put(self, records: Sequence[Any]) -> None:
        """The key holds the space's version."""

    def drop(self, seqs: Sequence[int]) -> None:
        """As for `put`."""

    @property
    def nbytes(self) -> int:
        return 1_000 * len(self.found)

    def since(self, snapshot: Snapshot, hour: int) -> list[Finding]:
        key, began = (snapshot.header.version, hour, snapshot.timezone), time.monotonic()
        if key != self.key or began >= self.until:
            self.found, self.key = findings(snapshot, hour * HOUR, LATEST) or [], key
            self.until = began + min(STANDS_FOR * (time.monotonic() - began), STANDS_SECONDS)
        return self.found

    def alarms_since(self, snapshot: Snapshot, hour: int) -> list[Finding]:
        key, found = self._alarms
        if key != (wanted := (snapshot.header.version, hour, snapshot.timezone)):
            found = merged(snapshot, alarms(snapshot, hour * HOUR, LATEST))
            self._alarms = wanted, found
        return found


def alerts(
    snapshot: Snapshot, cursor: Cursor, threshold: float, judge: bool
) -> tuple[list[Notification], Cursor]:
    """Without `judge` it looks only for alarms, which are quick to find and must not wait.

    A cursor that has never looked takes what is odd already as told.
    """
    if not len(history_of(snapshot).all):
        return [], cursor.but(judged=_NEVER, told=())
    now = present_of(snapshot) // HOUR
    judged = now if cursor.judged is None or cursor.judged == _NEVER else min(cursor.judged, now)
    judgements = snapshot.view(_Judgements)
    found = judgements.alarms_since(snapshot, judged - LOOK_BACK)
    if judge:
        found = found + judgements.since(snapshot, judged - LOOK_BACK)
    told, items = dict(cursor.told), []
    for finding in _worth_telling(found, threshold):
        causes, oddity = [checksum(cause) for cause in finding.causes], finding.oddity
        is_new = told.keys().isdisjoint(causes)
        if judge:
            judged = min(max(judged, snapshot.micros(oddity.time) // HOUR), now)
        told |= dict.fromkeys(causes, now)
        if is_new and cursor.judged is not None:
            items.append(
                Notification(
                    kind="unusual",
                    time=oddity.time,
                    label=oddity.label,
                    node_id=oddity.node_id,
                    text=oddity.reason,
                    cursor=str(_at(cursor, judged, told)),
                    oddity=oddity,
                )
            )
    return items, _at(cursor, now if judge else judged, told)


def _worth_telling(found: list[Finding], threshold: float) -> list[Finding]:
    """Oldest first. `found` is oddest first."""
    days: dict[object, list[Finding]] = {}
    counts: Counter[object] = Counter()
    for finding in found:
        day = finding.oddity.time.date()
        counts[own := (day, finding.oddity.node_id)] += 1
        if finding.oddity.score >= threshold and counts[own] <= MAX_A_THING:
            days.setdefault(day, []).append(finding)
    return sorted((f for day in days.values() for f in day[:MAX_A_DAY]), key=lambda f: f.oddity.time)


def _at(cursor: Cursor, judged: int, told: dict[int, int]) -> Cursor:
    recent = [(cause, hour) for cause, hour in told.items() if hour >= judged - REMEMBERED]
    return cursor.but(judged=judged, told=tuple(sorted(sorted(recent, key=lambda t: t[1])[-MAX_TOLD:])))
