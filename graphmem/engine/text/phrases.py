"""The grammar of times: joins dates, times of day and instants into phrases.

"Friday at 3 pm", "between 10 and 14 July" and "before last week" are each one phrase. All times here carry
the speaker's zone, so Python adds to them by the wall clock. `periods.py` turns them into instants.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from graphmem.core.patterns import regex
from graphmem.engine.text.clock import DAY, HOUR, PARTS_OF_DAY, WHOLE_NIGHT, Hours, hours_in
from graphmem.engine.text.dates import DAY_OF_MONTH, WEEKDAYS, Dated, dates_in
from graphmem.engine.text.instants import elapsed_in, stamps_in
from graphmem.engine.text.numerals import CARDINAL, ORDINAL, number_in

_DAY, _WEEK = timedelta(1), timedelta(7)
_THROUGH = r"(?:to|through|thru|until|till|up to|up until|-|–)"
_RECURRING = regex(
    rf"\b(?:({'|'.join(WEEKDAYS)}|weekend|week ?day)s|(?:an?|every|each|any) (?:typical |average )?"
    rf"({'|'.join(WEEKDAYS)}|weekend|week ?day))\b"
)
_WEEKEND = regex(r"(?<=the )weekend\b|\b(?:the )?(week|weekend) before last\b")
_BARE_DAY = regex(rf"(?<=\bthe )(?:[0-3]?\d(?:st|nd|rd|th))\b(?=$|[?.,]| (?:at|in|and|or|than|{_THROUGH}) )")
_OPENING_DAY = regex(
    rf"(?<![\w:])(?:(between) (?:the )?({DAY_OF_MONTH}) and|({DAY_OF_MONTH}) ?{_THROUGH}) ?(?:the )?$"
)
_CLOSING_DAY = regex(rf" ?(and|{_THROUGH}) ?(?:the )?({DAY_OF_MONTH})(?:,? (\d{{4}}))?(?![\w:])")
GLUE = regex(r"[ ,]*(?:'s )?(?:(?:on|at|in|of|during|from) )?(?:the )?")
_LIMIT = regex(r"\b(before|prior to|until|till|up to|up until|by|after|since|starting) (?:the )?$")
_BESIDE = regex(rf"\b(the|a|last|\d{{1,3}}|{CARDINAL}) (day|week)s? (before|after) (?:the )?$")
_THIS_TIME = regex(r"\b(?:this|(?:the )?same) time (?:on )?$")
_UNTIL_NOW = regex(rf" (?:(and)|{_THROUGH}) now\b")
_SO_FAR = regex(r"\b(?:so far|earlier) $"), re.compile(r" (?:so far|to date)\b")
_ELSEWHEN = regex(r"(?:the )?(?:last|next|previous|this) days?")


@dataclass(frozen=True, slots=True)
class Period:
    """From `since` up to `until`, in these hours of these weekdays. None sets no limit."""

    # Where its words begin and end in the lower-cased text.
    start: int
    stop: int
    since: datetime | None = None
    until: datetime | None = None
    hours: Hours | None = None
    weekdays: tuple[int, ...] = ()
    is_relative: bool = False
    # It names no year, or is a weekday that names no week.
    any_year: bool = False
    any_week: bool = False
    # The words set its limits, as "before" and "between" do, so what is merely near it is no match.
    is_limit: bool = False

    @property
    def is_dated(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def is_moment(self) -> bool:
        return bool(self.since and self.until and self.since.timestamp() == self.until.timestamp())

    @property
    def length(self) -> timedelta | None:
        """By the wall clock, so that a calendar day is always one day long."""
        if self.since is None or self.until is None:
            return None
        return self.until.replace(tzinfo=None) - self.since.replace(tzinfo=None)


def read(text: str, now: datetime) -> list[Period]:
    """The phrases of a lower-cased text, in its order."""
    found = sorted(_pieces(text, now), key=lambda piece: piece.start)
    found = [_this_time(text, _with_bare_day(text, piece, found, now), now) for piece in found]
    for join in (_part_of_day, _narrowing, _range):
        found = _joined(text, found, join)
    return [_so_far(text, _limited(text, period, now), now) for period in found]


def narrowed(one: Period, other: Period) -> Period | None:
    """What both mean together, as "Friday" and "evening" do. None if they can't be joined."""
    if (one.hours and other.hours) or (one.weekdays and other.weekdays):
        return None
    dated = _dated_together(one, other) if one.is_dated and other.is_dated else one if one.is_dated else other
    if dated is None:
        return None
    both = replace(
        dated,
        start=min(one.start, other.start),
        stop=max(one.stop, other.stop),
        hours=one.hours or other.hours,
        weekdays=one.weekdays or other.weekdays,
    )
    if both.hours is None or both.since is None or both.length != _DAY or both.since.time() != time():
        return both
    first, last = WHOLE_NIGHT if both.hours == PARTS_OF_DAY["night"] else both.hours
    return replace(
        both,
        since=both.since + timedelta(seconds=first),
        until=both.since + timedelta(seconds=last),
        hours=None,
    )


def _dated_together(one: Period, other: Period) -> Period | None:
    inner, outer = (
        (one, other) if (one.length or timedelta.max) <= (other.length or timedelta.max) else (other, one)
    )
    if other.any_week and not one.any_week:
        inner, outer = other, one
    if inner.since is None or inner.until is None or outer.since is None or outer.until is None:
        return None
    if inner.any_week and outer.until - outer.since <= _WEEK + _DAY:
        # "Monday last week", "Monday 2 March"
        shift = (outer.until - timedelta.resolution - inner.since) // _WEEK * _WEEK
        moved = replace(inner, since=inner.since + shift, until=inner.until + shift, any_week=False)
        return moved if inner.since + shift >= outer.since else None
    if inner.any_year and (outer.since.month, outer.since.day, outer.until.year) == (
        1,
        1,
        outer.since.year + 1,
    ):
        # "in May last year"
        return replace(_in_year(inner, outer.since.year), any_year=False)
    return inner if outer.since <= inner.since and inner.until <= outer.until else None


def _in_year(period: Period, year: int) -> Period:
    assert period.since is not None and period.until is not None
    until = period.until.replace(year=period.until.year + year - period.since.year)
    return replace(period, since=period.since.replace(year=year), until=until)


def _days(start: int, stop: int, first: date, end: date, now: datetime) -> Period:
    since, until = (datetime.combine(day, time(), now.tzinfo) for day in (first, end))
    return Period(start, stop, since, until)


def _pieces(text: str, now: datetime) -> Iterator[Period]:
    """Each kind of piece takes its words away from the later ones."""
    for find in (_recurring, _instants, _dates, _times_of_day, _other_days):
        for piece in list(find(text, now)):
            yield piece
            text = text[: piece.start] + "\0" * (piece.stop - piece.start) + text[piece.stop :]


def _recurring(text: str, now: datetime) -> Iterator[Period]:
    for match in _RECURRING.finditer(text) if "day" in text or "week" in text else ():
        word = (match[1] or match[2]).replace(" ", "")
        if not re.search(r"(?:which|what|many) $", text[: match.start()]):
            days = {"weekend": (5, 6), "weekday": (0, 1, 2, 3, 4)}.get(word) or (WEEKDAYS.index(word),)
            # "Every" is left for the caller, to whom it matters.
            yield Period(match.start(1 if match[1] else 2), match.end(), weekdays=days)


def _instants(text: str, now: datetime) -> Iterator[Period]:
    yield from (Period(*found) for found in stamps_in(text, now))
    yield from (Period(*found, is_relative=True) for found in elapsed_in(text, now))


def _dates(text: str, now: datetime) -> Iterator[Period]:
    for dated in dates_in(text, now.date()):
        # "The last day that I ran" and "the next day" are not counted from today.
        if not _ELSEWHEN.fullmatch(dated.words) or re.search(r"(in|over) $", text[: dated.start]):
            yield _of_date(dated, now)


def _of_date(dated: Dated, now: datetime) -> Period:
    if dated.words in ("tonight", "this evening") and now.hour * HOUR < WHOLE_NIGHT[1] - DAY:
        # In the small hours, the night that began yesterday is still going on.
        dated = replace(dated, first=dated.first - _DAY, end=dated.first)
    period = replace(
        _days(dated.start, dated.start + len(dated.words), dated.first, dated.end, now),
        is_relative=dated.is_relative,
        any_year=dated.any_year and not dated.words.startswith("last"),
        any_week=dated.words in WEEKDAYS,
    )
    part = PARTS_OF_DAY.get(dated.words.split()[-1].removeprefix("to"))
    return (part and narrowed(period, Period(period.start, period.stop, hours=part))) or period


def _times_of_day(text: str, now: datetime) -> Iterator[Period]:
    return (Period(start, stop, hours=hours) for start, stop, hours in hours_in(text))


def _other_days(text: str, now: datetime) -> Iterator[Period]:
    today = now.date()
    monday = today - today.weekday() * _DAY
    for match in _WEEKEND.finditer(text) if "week" in text else ():
        week = monday - _WEEK * (2 if match[1] else today.weekday() < 5)
        first = week + 5 * _DAY * (match[1] != "week")
        yield replace(_days(*match.span(), first, week + _WEEK, now), is_relative=True, any_week=not match[1])
    for match in _BARE_DAY.finditer(text):
        if (
            re.match(rf" (?:and|{_THROUGH}) (?:the )?\0", text[match.end() :])
            or "\0" in text[: match.start()]
        ):
            continue  # It takes its month from the date beside it.
        with suppress(ValueError):
            day = number_in(match[0])
            first = (today if day <= today.day else today.replace(day=1) - _DAY).replace(day=day)
            yield _days(*match.span(), first, first + _DAY, now)


def _with_bare_day(text: str, piece: Period, pieces: list[Period], now: datetime) -> Period:
    """A range that names its month once: "10 to 14 July", "July 10-14"."""
    if piece.is_relative or piece.length != _DAY or piece.since is None:
        return piece

    def is_free(start: int, stop: int) -> bool:
        return not any(other.start < stop and start < other.stop for other in pieces)

    opening, closing = _OPENING_DAY.search(text[: piece.start]), _CLOSING_DAY.match(text, piece.stop)
    if (
        opening
        and is_free(*opening.span())
        and (day := number_in(opening[2] or opening[3])) < piece.since.day
    ):
        both = replace(
            piece, start=opening.start(), since=piece.since.replace(day=max(day, 1)), is_limit=True
        )
        with suppress(ValueError):
            # "2 to 10 January" is this year's from the 2nd on.
            later = _in_year(both, piece.since.year + 1)
            return later if piece.any_year and later.since and later.since <= now else both
        return both
    between = re.search(r"between (?:the )?$", text[: piece.start])
    if closing and is_free(*closing.span()) and (between or closing[1] != "and"):
        with suppress(ValueError):
            last = piece.since.replace(day=number_in(closing[2]))
            if last > piece.since and (closing[2][0].isdigit() or re.fullmatch(ORDINAL, closing[2])):
                start = between.start() if between else piece.start
                both = replace(piece, start=start, stop=closing.end(), until=last + _DAY, is_limit=True)
                return replace(_in_year(both, int(closing[3])), any_year=False) if closing[3] else both
    return piece


def _this_time(text: str, day: Period, now: datetime) -> Period:
    """The moment of "this time yesterday" or "the same time last week"."""
    lead = _THIS_TIME.search(text, 0, day.start)
    if lead is None or day.since is None or day.until is None:
        return day
    if day.length == _DAY:
        at = datetime.combine(day.since, now.timetz())
    elif day.length == _WEEK:
        at = datetime.combine(day.since + (now.weekday() - day.since.weekday()) % 7 * _DAY, now.timetz())
    elif day.until == day.since + relativedelta(months=1):
        at = now + relativedelta(year=day.since.year, month=day.since.month)
    elif day.until == day.since + relativedelta(years=1):
        at = now + relativedelta(year=day.since.year)
    else:
        return day
    return replace(day, start=lead.start(), since=at, until=at)


def _joined(
    text: str, pieces: list[Period], join: Callable[[str, Period, Period], Period | None]
) -> list[Period]:
    found: list[Period] = []
    for piece in pieces:
        if found and (both := join(text, found[-1], piece)):
            found[-1] = both
        else:
            found.append(piece)
    return found


def _part_of_day(text: str, day: Period, part: Period) -> Period | None:
    """Joined first, since in "7 o'clock yesterday evening" it says which 7 o'clock."""
    is_pair = day.length == _DAY and text[day.stop : part.stop].removeprefix(" ") in PARTS_OF_DAY
    return _narrowing(text, day, part) if is_pair else None


def _narrowing(text: str, one: Period, other: Period) -> Period | None:
    if (
        other.hours
        and not other.is_dated
        and text[one.stop : other.start] == " since "
        and one.length == _DAY
    ):
        # "today since 9 am"
        return narrowed(one, replace(other, hours=(other.hours[0], DAY)))
    if not GLUE.fullmatch(text, one.stop, other.start):
        return None
    # In "Monday or Tuesday morning", and in "the morning or evening on Monday", a part is shared.
    if re.search(r"\bor (?:\w\w )?(?:the )?$", text[: one.start]) and one.is_dated != other.is_dated:
        return None
    start, stop = one.start, other.stop
    if one.hours and not one.is_dated and other.length and other.length < _DAY:
        one, other = other, one
    if one.length and one.since and one.until and other.hours and one.length < _DAY:
        # "last night at 11 pm", "at 11 pm last night"
        midnight = datetime.combine(one.since, time(), one.since.tzinfo)
        first, last = (midnight + timedelta(seconds=edge) for edge in other.hours)
        shift = next(
            (s for s in (0 * _DAY, _DAY / 2, _DAY) if one.since <= last + s and first + s < one.until), None
        )
        if shift is None:
            return None
        # "After 10 pm last night" doesn't end at midnight.
        opens, closes = (
            text.startswith(words, other.start) for words in (("before", "until", "by"), "after")
        )
        since = one.since if opens else max(first + shift, one.since)
        until = one.until if closes else min(last + shift, one.until)
        return replace(one, start=start, stop=stop, since=since, until=until)
    return narrowed(one, other)


def _range(text: str, one: Period, other: Period) -> Period | None:
    between = re.search(r"between (?:the )?$", text[: one.start])
    link = rf" ?(?:{'and|' * bool(between)}{_THROUGH}) ?(?:the )?"
    if one.since is None or other.until is None or not re.fullmatch(link, text[one.stop : other.start]):
        return None
    if re.search(r"compared? (?:\w+ ){0,4}$", text[: one.start]):
        return None
    since, until = one.since, other.until
    if one.any_year and not other.any_year and other.since is not None:
        since = since.replace(year=other.since.year)
        since = since if since < until else since.replace(year=since.year - 1)
    elif other.any_year:
        ends = (_in_year(other, since.year + later).until for later in (0, 1))
        until = next((end for end in ends if end and end > since), until)
    elif one.any_week and other.any_week:
        until += (since - until) // _WEEK * _WEEK + _WEEK
    elif one.any_week:
        since += (until - timedelta.resolution - since) // _WEEK * _WEEK
    if since.timestamp() >= until.timestamp():
        return None
    start = between.start() if between else one.start
    any_year = one.any_year and other.any_year
    return Period(start, other.stop, since, until, None, (), one.is_relative, any_year, is_limit=True)


def _limited(text: str, period: Period, now: datetime) -> Period:
    """With "before", "since" or the like, if that stands before it."""
    if (beside := _BESIDE.search(text[: period.start])) and period.since and period.until:
        length = _DAY * {"day": 1, "week": 7}[beside[2]]
        count = number_in(beside[1]) or 1
        first = (
            period.since - count * length if beside[3] == "before" else period.until + (count - 1) * length
        )
        return Period(beside.start(), period.stop, first, first + length, is_relative=period.is_relative)
    match = _LIMIT.search(text[: period.start])
    if match and match[1] == "since" and period.hours and not period.is_dated and not period.weekdays:
        # "Since 10 pm" starts at the latest 10 pm.
        at = datetime.combine(now, time(), now.tzinfo) + timedelta(seconds=period.hours[0])
        period = replace(period, since=at - _DAY * (at > now), hours=None, is_relative=True)
    if match is None or period.since is None:
        return period
    since, until = {
        "before": (None, period.since),
        "prior to": (None, period.since),
        "after": (period.until, None),
        "since": (period.since, None),
        "starting": (period.since, None),
    }.get(match[1], (None, period.until))
    return replace(
        period, start=match.start(), since=since, until=until, any_year=False, any_week=False, is_limit=True
    )


def _so_far(text: str, period: Period, now: datetime) -> Period:
    """With the words that say that it ends now: "so far today", "from Monday until now"."""
    if period.since is None or period.since > now:
        return period
    between = re.search(r"between (?:the )?$", text[: period.start])
    if (end := _UNTIL_NOW.match(text, period.stop)) and (between or not end[1]):
        start = between.start() if between else period.start
        return replace(
            period, start=start, stop=end.end(), until=None, any_year=False, any_week=False, is_limit=True
        )
    if period.until is not None and period.until <= now:
        return period
    before, after = _SO_FAR[0].search(text, 0, period.start), _SO_FAR[1].match(text, period.stop)
    return replace(
        period, start=before.start() if before else period.start, stop=after.end() if after else period.stop
    )
