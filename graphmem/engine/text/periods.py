"""The reader of times: the periods that English words name, for `ask`, `recall` and the command line.

Dates come from `dates.py` and times of day from `clock.py`. Here they are joined: "Friday at 3 pm",
"between 10 and 14 July", "before last week". All times are those of a wall clock, without a zone.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from graphmem.engine.text.clock import PARTS_OF_DAY, WHOLE_NIGHT, Hours, hours_in
from graphmem.engine.text.dates import DAY_OF_MONTH, READ_CHARACTERS, WEEKDAYS, Dated, dates_in
from graphmem.engine.text.numerals import CARDINAL, ORDINAL, number_in

_DAY, _WEEK = timedelta(1), timedelta(7)
_THROUGH = r"(?:to|through|thru|until|till|up to|up until|-|–)"
_LENGTH = rf"(?:(\d{{1,4}}|{CARDINAL}|half an|an?) )?(hour|minute|min)s?"
_RECENT = re.compile(rf"\b(?:last|past) {_LENGTH}\b(?! of)|\b{_LENGTH} ago\b")
_RECURRING = re.compile(
    rf"\b(?:({'|'.join(WEEKDAYS)}|weekend|week ?day)s|(?:an?|every|each|any) (?:typical |average )?"
    rf"({'|'.join(WEEKDAYS)}|weekend|week ?day))\b"
)
_WEEKEND = re.compile(r"(?<=the )weekend\b|\b(?:the )?(week|weekend) before last\b")
_BARE_DAY = re.compile(
    rf"(?<=\bthe )(?:[0-3]?\d(?:st|nd|rd|th))\b(?=$|[?.,]| (?:at|in|and|or|than|{_THROUGH}) )"
)
_OPENING_DAY = re.compile(
    rf"(?<![\w:])(?:(between) (?:the )?({DAY_OF_MONTH}) and|({DAY_OF_MONTH}) ?{_THROUGH}) ?(?:the )?$"
)
_CLOSING_DAY = re.compile(rf" ?(and|{_THROUGH}) ?(?:the )?({DAY_OF_MONTH})(?:,? (\d{{4}}))?(?![\w:])")
_GLUE = re.compile(r"[ ,]*(?:'s )?(?:(?:on|at|in|of|during|from) )?(?:the )?")
_LIMIT = re.compile(r"\b(before|prior to|until|till|up to|up until|by|after|since|starting) (?:the )?$")
_BESIDE = re.compile(rf"\b(the|a|last|\d{{1,3}}|{CARDINAL}) (day|week)s? (before|after) (?:the )?$")
_ELSEWHEN = re.compile(r"(?:the )?(?:last|next|previous|this) days?")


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
    def length(self) -> timedelta | None:
        return None if self.since is None or self.until is None else self.until - self.since


def periods_in(text: str, now: datetime) -> list[Period]:
    """The periods that `text` names, in its order, for someone who says it when the clock shows `now`."""
    text, now = text[:READ_CHARACTERS].lower(), now.replace(tzinfo=None)
    try:
        found = sorted(_pieces(text, now), key=lambda piece: piece.start)
        found = _joined(text, [_with_bare_day(text, piece, found) for piece in found], _narrowing)
        return [_limited(text, period) for period in _joined(text, found, _range)]
    except (OverflowError, ValueError):  # A day past the calendar's end
        return []


def period_named(text: str, now: datetime) -> Period | None:
    """The one unbroken period that is all of `text`. A time of day alone is today's."""
    text = text.strip().lower()
    if text == "now":
        return Period(0, len(text), now.replace(tzinfo=None), now.replace(tzinfo=None))
    found = periods_in(re.sub(r"^(?=[a-z]+$)(?!\w*(?:day|night|morrow)$)", "in ", text), now)
    if len(found) != 1 or found[0].stop < len(text) or not _GLUE.fullmatch(text[: found[0].start]):
        return None
    period = found[0] if found[0].is_dated else narrowed(_days(0, 0, now.date(), now.date() + _DAY), found[0])
    return None if period is None or period.hours or period.weekdays else period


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


def _days(start: int, stop: int, first: date, end: date) -> Period:
    return Period(start, stop, datetime.combine(first, time()), datetime.combine(end, time()))


def _pieces(text: str, now: datetime) -> Iterator[Period]:
    """Each kind of piece takes its words away from the later ones."""
    for find in (_recurring, _recent, _dates, _times_of_day, _other_days):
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


def _recent(text: str, now: datetime) -> Iterator[Period]:
    for match in _RECENT.finditer(text) if "hour" in text or "min" in text else ():
        words, unit = match[1] or match[3] or "", match[2] or match[4]
        count = 0.5 if words == "half an" else number_in(words) or 1
        since = now - count * timedelta(minutes=60 if unit == "hour" else 1)
        yield Period(*match.span(), since, now if match[2] else since, is_relative=True)


def _dates(text: str, now: datetime) -> Iterator[Period]:
    for dated in dates_in(text, now.date()):
        # "The last day that I ran" and "the next day" are not counted from today.
        if not _ELSEWHEN.fullmatch(dated.words) or re.search(r"(in|over) $", text[: dated.start]):
            yield _of_date(dated)


def _of_date(dated: Dated) -> Period:
    period = replace(
        _days(dated.start, dated.start + len(dated.words), dated.first, dated.end),
        is_relative=dated.is_relative,
        any_year=dated.any_year and not dated.words.startswith("last"),
        any_week=dated.words in WEEKDAYS,
    )
    if stamp := re.search(r"t(\d\d):(\d\d)(?::(\d\d))?$", dated.words):
        at = datetime.combine(dated.first, time(*(int(part or 0) for part in stamp.groups())))  # type: ignore[arg-type]
        return replace(period, since=at, until=at)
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
        yield replace(_days(*match.span(), first, week + _WEEK), is_relative=True, any_week=not match[1])
    for match in _BARE_DAY.finditer(text):
        if (
            re.match(rf" (?:and|{_THROUGH}) (?:the )?\0", text[match.end() :])
            or "\0" in text[: match.start()]
        ):
            continue  # It takes its month from the date beside it.
        with suppress(ValueError):
            day = number_in(match[0])
            first = (today if day <= today.day else today.replace(day=1) - _DAY).replace(day=day)
            yield _days(*match.span(), first, first + _DAY)


def _with_bare_day(text: str, piece: Period, pieces: list[Period]) -> Period:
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
        return replace(
            piece, start=opening.start(), since=piece.since.replace(day=max(day, 1)), is_limit=True
        )
    between = re.search(r"between (?:the )?$", text[: piece.start])
    if closing and is_free(*closing.span()) and (between or closing[1] != "and"):
        with suppress(ValueError):
            last = piece.since.replace(day=number_in(closing[2]))
            if last > piece.since and (closing[2][0].isdigit() or re.fullmatch(ORDINAL, closing[2])):
                start = between.start() if between else piece.start
                both = replace(piece, start=start, stop=closing.end(), until=last + _DAY, is_limit=True)
                return replace(_in_year(both, int(closing[3])), any_year=False) if closing[3] else both
    return piece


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


def _narrowing(text: str, one: Period, other: Period) -> Period | None:
    if not _GLUE.fullmatch(text, one.stop, other.start):
        return None
    # In "Monday or Tuesday morning", and in "the morning or evening on Monday", a part is shared.
    if re.search(r"\bor (?:\w\w )?(?:the )?$", text[: one.start]) and one.is_dated != other.is_dated:
        return None
    if one.length and one.since and one.until and other.hours and one.length < _DAY:
        # "last night at 11 pm"
        midnight = datetime.combine(one.since, time())
        first, last = (midnight + timedelta(seconds=edge) for edge in other.hours)
        shift = next(
            (s for s in (0 * _DAY, _DAY / 2, _DAY) if one.since <= last + s and first + s < one.until), None
        )
        if shift is None:
            return None
        return replace(
            one, stop=other.stop, since=max(first + shift, one.since), until=min(last + shift, one.until)
        )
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
    elif one.any_week:
        since += (until - timedelta.resolution - since) // _WEEK * _WEEK
    if since >= until:
        return None
    start = between.start() if between else one.start
    any_year = one.any_year and other.any_year
    return Period(start, other.stop, since, until, None, (), one.is_relative, any_year, is_limit=True)


def _limited(text: str, period: Period) -> Period:
    """With "before", "since" or the like, if that stands before it."""
    if (beside := _BESIDE.search(text[: period.start])) and period.since and period.until:
        length = _DAY * {"day": 1, "week": 7}[beside[2]]
        count = number_in(beside[1]) or 1
        first = (
            period.since - count * length if beside[3] == "before" else period.until + (count - 1) * length
        )
        return Period(beside.start(), period.stop, first, first + length, is_relative=period.is_relative)
    match = _LIMIT.search(text[: period.start])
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
