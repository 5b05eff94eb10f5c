"""The reader of times: the periods that English words name, for `ask`, `recall` and the command line.

A phrase is read whole or not at all. The times that come out are instants, each with the fixed offset that
the zone had then, so they compare and subtract rightly across a change of daylight saving.
"""

import re
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from graphmem.core.errors import InvalidInput
from graphmem.core.patterns import regex
from graphmem.core.times import to_datetime, to_micros
from graphmem.engine.text import phrases
from graphmem.engine.text.dates import READ_CHARACTERS, WEEKDAYS
from graphmem.engine.text.numerals import CARDINAL
from graphmem.engine.text.phrases import Period

__all__ = ["Period", "UnclearTime", "narrowed", "period_named", "periods_in", "rough_periods_in"]

_UNIT = r"(?:second|minute|min|hour|day|night|weekend|week|fortnight|month|quarter|year)s?"
_LENGTH = rf"(?:\d+|an?|{CARDINAL}) {_UNIT}"
# Words that change the meaning of the time beside them, and that the reader doesn't know.
_QUALIFIES_NEXT = regex(
    r"(?:\b(?:(?:early|late|later)(?: in)?|mid|q[1-4]|same time|this time|half|quarter"
    r"|(?:middle|start|beginning|end|rest|half|part|quarter|eve|week|summer|winter|spring|autumn|fall) of"
    rf"|(?:first|second|third|fourth|last|final) (?:\w+ )?(?:{_UNIT}|{'|'.join(WEEKDAYS)}) of"
    rf"|(?:last|past|previous|next) (?:\d+|{CARDINAL}|few)|\d\d?:\d\d(?:z|[+]\d\d:?\d\d)"
    rf"|{_LENGTH},? and)[ -](?:the )?|\d[./:,])$"
)
# "2 hours before noon" is a time, and "for 2 hours before noon" a length and a time.
_SHIFTS_NEXT = regex(rf"(?<!for )(?<!than )(?<!least )(?<!most )(?<!over )(?<!under )\b{_LENGTH} $")
# "A week last Friday" is eight days before a Saturday.
_WEEKS = re.compile(rf"\b(?:a|\d+|{CARDINAL}) weeks? (?:on |from )?$")
_DAY_OF_IT = re.compile(r"\bthe \d\d?(?:st|nd|rd|th) (?:of )?$")
_MINUTES = regex(rf"\b(?:\d\d?|{CARDINAL})(?: minutes?)? $")
_SKIPPED_DAY = regex(r"\b(?:29|3\d)(?:st|th)? $")
_QUALIFIES_LAST = regex(
    r" ?(?:utc|gmt|[ecmp][sd]t|[cew]es?t|bst|ist|jst|aest|before last|and a half|or so)\b|-?ish\b|[+/:.]\d"
    r"|(?: at \d\d?(?:\.\d\d)?|,? on the \d\d?(?:st|nd|rd|th))(?=$|[?!]|\.$)"
)
_QUALIFIED = regex(r"(?:early|late|mid|summer|winter|spring|autumn|fall)\b")
_OCLOCK = regex(r"(?<!\d\d)(?<!twelve) o'?clock|1[01] o'?clock")
_HALF_OF_DAY = regex(r"[\d ][ap]\.?m\b|morning|noon|evening|night")
_NEARBY = 60


class UnclearTime(InvalidInput):
    """Words name a time, but only a part of them could be read."""


def periods_in(text: str, now: datetime, zone: tzinfo) -> list[Period]:
    """The periods that `text` names, in its order, for someone who says it in `zone` at `now`.

    Raises `UnclearTime` for a phrase such as "early March" or "3 pm EST", of which a part alone would be
    another time than the one that is meant.
    """
    found = rough_periods_in(text, now, zone)
    text = text[:READ_CHARACTERS].lower()
    for period in found:
        if words := _unread(text, period):
            raise UnclearTime(f"The time “{words}” couldn't be read")
    return found


def rough_periods_in(text: str, now: datetime, zone: tzinfo) -> list[Period]:
    """As `periods_in`, for a search that a near time still helps: "early March" is all of March."""
    try:
        found = phrases.read(text[:READ_CHARACTERS].lower(), _local(now, zone))
        return [_with_offsets(period, zone) for period in found]
    except (OverflowError, ValueError):  # A day past the calendar's end
        return []


def period_named(text: str, now: datetime, zone: tzinfo) -> Period | None:
    """The one unbroken period that is all of `text`. A time of day alone is today's."""
    text = text.strip().lower()
    if text == "now":
        return _with_offsets(Period(0, len(text), now, now), zone)
    text = re.sub(r"^(?=[a-z]+$)(?!\w*(?:day|night|morrow)$)", "in ", text)
    found = rough_periods_in(text, now, zone)
    if len(found) != 1 or found[0].stop < len(text) or not phrases.GLUE.fullmatch(text[: found[0].start]):
        return None
    if _unread(text, found[0]):
        return None
    today = periods_in("today", now, zone)[0]
    period = found[0] if found[0].is_dated else narrowed(today, found[0], zone)
    return None if period is None or period.hours or period.weekdays else period


def narrowed(one: Period, other: Period, zone: tzinfo) -> Period | None:
    """What both mean together, as "Friday" and "evening" do. None if they can't be joined."""
    one, other = (
        replace(
            each, since=each.since and _local(each.since, zone), until=each.until and _local(each.until, zone)
        )
        for each in (one, other)
    )
    both = phrases.narrowed(one, other)
    return both and _with_offsets(both, zone)


def _local(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _with_offsets(period: Period, zone: tzinfo) -> Period:
    since, until = (
        edge and to_datetime(to_micros(edge, zone), zone) for edge in (period.since, period.until)
    )
    # A time that the clock skipped in spring lands after the gap, and so perhaps after the period's end.
    return replace(period, since=min(since, until) if since and until else since, until=until)


def _unread(text: str, period: Period) -> str | None:
    """The whole phrase, if `period` stands for only a part of it."""
    words = text[period.start : period.stop]
    near = max(period.start - _NEARBY, 0)
    before = _QUALIFIES_NEXT.search(text, near, period.start + (3 if words.startswith("of ") else 0))
    if words.startswith(("before ", "after ")):
        before = before or _SHIFTS_NEXT.search(text, near, period.start)
    elif words.startswith("past ") and period.hours:
        before = before or _MINUTES.search(text, near, period.start)
    elif re.fullmatch(r"(?!in |during )[a-z]+,? \d{4}", words):
        # "30 February 2026"
        before = before or _SKIPPED_DAY.search(text, near, period.start)
    if period.length == timedelta(1):
        before = before or _WEEKS.search(text, near, period.start)
    elif words.endswith("month"):
        before = before or _DAY_OF_IT.search(text, near, period.start)
    after = _QUALIFIES_LAST.match(text, period.stop)
    # An ISO time that is read as a mere date has a time of day that no clock shows.
    is_bad_stamp = re.search(r"\dt[\d:]+z?$", words) and period.length == timedelta(1)
    is_either_half = _OCLOCK.search(words) and not _HALF_OF_DAY.search(words)
    if before or after or is_bad_stamp or is_either_half or _QUALIFIED.search(words):
        return text[before.start() if before else period.start : after.end() if after else period.stop]
    return None
