"""The real time of a bag's stamps, which in a simulator count from zero."""

import re
from collections.abc import Iterable
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from graphmem.core.times import SECOND, to_datetime, to_micros

# A time before 2001 was counted from the start of a simulation, or of a computer without a clock.
REAL = 10**9 * SECOND
_DATE_IN_NAME = re.compile(r"(20\d\d)[-_](\d\d)[-_](\d\d)-(\d\d)[-_](\d\d)[-_](\d\d)")


def own_stamp(header: Any) -> int:
    """In microseconds, and 0 if it was never set."""
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec + 500) // 1000


class BagClock:
    """Turns stamps into real times, in microseconds. `began` is when the first message was recorded."""

    def __init__(
        self, path: Path, began: int, stamps: Iterable[tuple[int, int]], start: datetime | None, zone: tzinfo
    ) -> None:
        """`stamps` are the messages' own, each with the time at which it was recorded."""
        stamp, received = next(((s, r) for s, r in stamps if s), (began, began))
        self.notice: str | None = None
        self._lag, self._shift = received - stamp if stamp < REAL <= received else 0, 0
        if stamp >= REAL:
            return
        if start is not None:
            self._shift = to_micros(start, zone) - began
            return
        source = "when it was recorded"
        if began < REAL:
            named = _date_in(path, zone)
            source = "the date in its name" if named else "when its file was last written"
            self._shift = (named or round(path.stat().st_mtime) * SECOND) - began
        when = to_datetime(began + self._shift, zone).isoformat(" ", "seconds")
        self.notice = (
            f"it has simulated time, so it is taken to begin {when}, {source}; --start gives another time"
        )

    def time(self, header: Any, received: int) -> int:
        """The real time of a message. One without a stamp has the time of its recording."""
        stamp = own_stamp(header)
        return stamp if stamp >= REAL else (stamp + self._lag if stamp else received) + self._shift


def _date_in(path: Path, zone: tzinfo) -> int | None:
    """The local time in a bag's name, where both of ROS's recorders put it."""
    try:
        found = _DATE_IN_NAME.search("/".join(path.absolute().parts[-2:]))
        return found and to_micros(datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*found.groups())), zone)
    except ValueError:
        return None
