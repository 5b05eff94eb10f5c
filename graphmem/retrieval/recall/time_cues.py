"""Reads the times in a cue: the periods that it names, and whether it asks for the first or last."""

import re
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, datetime, timedelta, tzinfo
from typing import Literal, NamedTuple

from graphmem.core.times import EARLIEST, LATEST, to_micros
from graphmem.engine.text.periods import Period

MOST_PERIODS = 4
MOST_YEARS = 10
# A moment, such as "at 3 pm", stands for this much time on each side.
_AROUND = timedelta(minutes=30)
_NEWEST = re.compile(r"\b(last|latest|now|currently|most recent(ly)?)\b")
_OLDEST = re.compile(r"\b(first|earliest)\b")

Order = Literal["newest", "oldest"]


class Stretch(NamedTuple):
    """In microseconds. After one that is a limit, nothing is a near miss."""

    since: int
    until: int
    is_limit: bool


def stretches(periods: list[Period], zone: tzinfo, first_year: int, last_year: int) -> list[Stretch]:
    """The times that the periods cover. "In May" is every May of those years."""
    found = set()
    for period in periods[:MOST_PERIODS]:
        years = range(first_year, last_year + 1)[-MOST_YEARS:] if period.any_year else ()
        named = period.since.year if period.since else 0
        for shift in {0, *(year - named for year in years)}:
            with suppress(ValueError, OverflowError):  # 29 February
                since, until = (_shifted(edge, shift, zone) for edge in (period.since, period.until))
                if since and until and period.is_moment:
                    since, until = since - _AROUND, until + _AROUND
                if any(edge and not MINYEAR < edge.year < MAXYEAR for edge in (since, until)):
                    continue
                edges = (
                    to_micros(since, zone) if since else EARLIEST,
                    to_micros(until, zone) if until else LATEST,
                )
                found.add(Stretch(*edges, period.is_limit))
    return sorted(found)


def order_asked(text: str, periods: list[Period]) -> Order | None:
    """The "last" of "last week" asks for no order."""
    text = text.lower()
    for period in reversed(periods):
        text = text[: period.start] + text[period.stop :]
    newest, oldest = _NEWEST.search(text), _OLDEST.search(text)
    return None if bool(newest) == bool(oldest) else "newest" if newest else "oldest"


def _shifted(edge: datetime | None, years: int, zone: tzinfo) -> datetime | None:
    return edge.replace(year=edge.year + years, tzinfo=zone) if edge and years else edge
