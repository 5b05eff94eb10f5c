"""Times that don't depend on the calendar: "90 minutes ago", "the last hour", "2026-01-06T14:00+02:00"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from graphmem.core.patterns import regex
from graphmem.engine.text.numerals import CARDINAL, number_in

_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_WORDED = {"half an": 0.5, "half a": 0.5, "a couple of": 2, "couple of": 2, "an": 1, "a": 1}
_COUNT = rf"\d{{1,6}}(?:\.\d{{1,3}})?|{CARDINAL}|{'|'.join(_WORDED)}"
_HALF = r"(?: and a half)?"
_SMALL_UNIT = r"(?:hour|hr|minute|min|second|sec)s?|(?<=[\d ])h"
_TERM = regex(rf"(?:({_COUNT})({_HALF})[ -]?)?(days?|{_SMALL_UNIT})\b({_HALF})")
_COUNTED = rf"(?:{_COUNT}){_HALF}[ -]?"
_LENGTH = (
    rf"(?:{_COUNTED}days?,? (?:and )?)?(?:{_COUNTED})?(?:{_SMALL_UNIT})\b{_HALF}"
    rf"(?:,? (?:and )?{_COUNTED}(?:{_SMALL_UNIT})\b){{0,2}}"
)
_RECENT = regex(
    rf"\b(?:(?:last|past|previous) (?P<span>(?>{_LENGTH}))(?! of)|past (?P<day>day)\b(?! of)"
    rf"|(?<![.,])(?=\d|{_COUNTED})(?P<ago>{_LENGTH}) ago\b)"
)
_CLOCK = r"\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?"
_OFFSET = r"z| ?utc|[+-]\d\d(?::?\d\d)?"
# After a space, "14:00-16:00" is two times of day and not an offset.
_STAMP = regex(
    rf"\b\d{{4}}-\d\d-\d\d(?:t{_CLOCK}(?:{_OFFSET})?| {_CLOCK}(?:(?!-)|(?<=:\d\d:\d\d)(?=-0))(?:{_OFFSET}))"
    r"(?![\w:+])"
)


class Instants(NamedTuple):
    """Where the words begin and end, and the two times, which are equal for a moment."""

    start: int
    stop: int
    since: datetime
    until: datetime


def elapsed_in(text: str, now: datetime) -> Iterator[Instants]:
    """The times that a lower-cased text counts back from `now`, in time that has really passed."""
    for match in _RECENT.finditer(text) if "ago" in text or "ast " in text or "previous" in text else ():
        length = _length(match["span"] or match["day"] or match["ago"])
        since = (now.astimezone(UTC) - length).astimezone(now.tzinfo)
        yield Instants(*match.span(), since, since if match["ago"] else now)


def stamps_in(text: str, now: datetime) -> Iterator[Instants]:
    """The ISO 8601 times in a lower-cased text. One without an offset is in the zone of `now`."""
    for match in _STAMP.finditer(text):
        with suppress(ValueError):
            at = datetime.fromisoformat(re.sub(" ?UTC", "Z", match[0].upper()))
            at = at.astimezone(now.tzinfo) if at.tzinfo else at.replace(tzinfo=now.tzinfo)
            yield Instants(*match.span(), at, at)


def _length(words: str) -> timedelta:
    seconds = 0.0
    for count, half_before, unit, half_after in _TERM.findall(words):
        number = float(count) if count[:1].isdigit() else _WORDED.get(count or "a") or number_in(count)
        seconds += (number + 0.5 * bool(half_before or half_after)) * _SECONDS[unit[0]]
    return timedelta(seconds=seconds)
