"""Dates in English or ISO form, such as "last week" and "3 May 2024", as spans of local days.

`phrases.py` builds ranges and times of day on them.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from graphmem.core.patterns import regex
from graphmem.engine.text.numerals import CARDINAL, ORDINAL, number_in

_MONTHS = ("january february march april may june july august september october november december").split()  # noqa: SIM905
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 3}
_VAGUE = ("couple", "few", "several")
_SHIFTS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1}
_NAMED_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}

_FULL_MONTH = "|".join(_MONTHS)
_MONTH = rf"(?P<month>{_FULL_MONTH}|sept|{'|'.join(month[:3] for month in _MONTHS)})\.?"
DAY_OF_MONTH = rf"(?:[0-3]?\d(?:st|nd|rd|th)?|{ORDINAL})"
_DAY = rf"(?P<day>{DAY_OF_MONTH})"
_YEAR = r"(?P<year>(?:19|20|21)\d\d)"
_UNIT = r"(?P<unit>day|weekend|week|month|year)s?"
_COUNT = rf"(?P<count>\d{{1,4}}|{CARDINAL}|(?:a )?(?:{'|'.join(_COUNTS)}))(?: of)?"
_SHIFT = rf"(?P<shift>{'|'.join(_SHIFTS)})"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)}|mon|tues?|wed|thur?s?|fri)"
READ_CHARACTERS = 4_000
# After one of these words, a bare month or year is a date.
_LIMITS = ("since", "before", "after", "until", "from", "between", "through", "to", "and", "or", "than")
_AFTER_LIMIT = "(?:" + "|".join(rf"(?<=\b{word} )" for word in _LIMITS) + ")"
_TOKEN = regex(r"[a-z]+|\d+")

Days = tuple[date, date]


@dataclass(frozen=True, slots=True)
class Dated:
    """The days from `first` up to but without `end`, and the words that named them."""

    first: date
    end: date
    words: str
    is_relative: bool
    any_year: bool
    # Where the words begin in the lower-cased text.
    start: int


def dates_in(text: str, today: date) -> list[Dated]:
    """The dates that `text` names, for someone who says it on `today`."""
    text = text[:READ_CHARACTERS].lower()
    tokens = _CLUES.intersection(_TOKEN.findall(text))
    return list(_scan(text, tokens, today)) if tokens else []


def _scan(text: str, tokens: frozenset[str], today: date) -> Iterator[Dated]:
    for clues, pattern, resolve in _FORMS:
        if clues.isdisjoint(tokens):
            continue
        for match in pattern.finditer(text):
            try:
                first, end = resolve(match, today)
            except (ValueError, OverflowError):  # "31 June", or a day past the calendar's end
                continue
            parts = match.groupdict()
            any_year = "month" in parts and not parts.get("year")
            yield Dated(first, end, match[0], resolve is not _calendar, any_year, match.start())
            text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]


def _calendar(match: re.Match[str], today: date) -> Days:
    parts = match.groupdict()
    if not (name := parts.get("month")):
        return _period("year", date(int(parts["year"]), 1, 1))
    month = int(name) if name.isdigit() else [m[:3] for m in _MONTHS].index(name[:3]) + 1
    day = number_in(parts.get("day") or "1")
    year = int(parts.get("year") or today.year - ((month, day) > (today.month, today.day)))
    if match[0].startswith("last") and (year, month) == (today.year, today.month):
        year -= 1
    return _period("day" if parts.get("day") else "month", date(year, month, day))


def _period(unit: str, day: date) -> Days:
    """The calendar day, weekend, week, month or year that goes with `day`."""
    monday = day - timedelta(day.weekday())
    first = {
        "day": day,
        "weekend": monday + timedelta(5),
        "week": monday,
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
    return first, first + (timedelta(2) if unit == "weekend" else _steps(unit, 1))


def _steps(unit: str, count: int) -> relativedelta:
    days = {"day": 1, "week": 7, "weekend": 7}.get(unit, 0)
    return relativedelta(days=days * count, months={"month": 1, "year": 12}.get(unit, 0) * count)


def _count(match: re.Match[str]) -> int:
    return _COUNTS.get(match["count"].split()[-1]) or number_in(match["count"])


def _named_day(match: re.Match[str], today: date) -> Days:
    return _period("day", today + timedelta(_NAMED_DAYS.get(match[0], 0)))


def _ago(match: re.Match[str], today: date) -> Days:
    unit, count, slack = match["unit"], _count(match), int(match["count"].endswith(_VAGUE))
    earliest, latest = today - _steps(unit, count + slack), today - _steps(unit, count - slack)
    return _period(unit, earliest)[0], _period(unit, latest)[1]


def _recent(match: re.Match[str], today: date) -> Days:
    return _up_to(today, match["unit"], _count(match))


def _up_to(today: date, unit: str, count: int) -> Days:
    """So many days, weeks, months or years, of which today is the last day."""
    if count < 1:
        raise ValueError("no days")
    return today - _steps(unit, count) + timedelta(1), today + timedelta(1)


def _shifted(match: re.Match[str], today: date) -> Days:
    first, end = _period(match["unit"], today + _steps(match["unit"], _SHIFTS[match["shift"]]))
    # "Last week" is the calendar's, and "the last week" ends today.
    runs_on = match["shift"] == "past" or (match["lead"] and match["shift"] in ("last", "previous"))
    if runs_on and match["unit"] != "weekend":
        return _up_to(today, match["unit"], 1)
    return first, end


def _weekday(match: re.Match[str], today: date) -> Days:
    weekday = [name[:3] for name in WEEKDAYS].index(match["weekday"][:3])
    back, shift = (today.weekday() - weekday) % 7, _SHIFTS.get(match.groupdict().get("shift", ""))
    offsets = {None: -back, -1: -(back or 7), 0: weekday - today.weekday(), 1: 7 - back}
    return _period("day", today + timedelta(offsets[shift]))


_YEARS = [str(year) for year in range(1900, 2200)]
_MONTH_NAMES = [*_MONTHS, "sept", *(month[:3] for month in _MONTHS)]
_DAY_WORDS = ["yesterday", "night", "tomorrow", "today", "tonight", "morning", "afternoon", "evening"]

# A form is tried only on a text that holds one of its clues. The more exact forms come first, and each
# takes its words away from the rest.
_FORMS: list[tuple[frozenset[str], re.Pattern[str], Callable[[re.Match[str], date], Days]]] = [
    (frozenset(clues), re.compile(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])"), resolve)
    for clues, pattern, resolve in [
        (_YEARS, rf"{_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)(?:日|t[\d:]+z?)?", _calendar),
        (_YEARS, rf"{_YEAR}-(?P<month>0\d|1[0-2])(?![-/])", _calendar),
        (_MONTH_NAMES, rf"(?<!:){_DAY} (?:of )?{_MONTH}(?! {ORDINAL})(?:,? ?{_YEAR})?", _calendar),
        (_MONTH_NAMES, rf"{_MONTH} (?:the )?{_DAY}(?!:\d| ?[ap]m)(?:,? ?{_YEAR})?", _calendar),
        (_MONTH_NAMES, rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (_MONTHS, rf"(?:in|of|during|last|early|late|mid)[ -](?P<month>{_FULL_MONTH})", _calendar),
        (_MONTHS, rf"{_AFTER_LIMIT}(?P<month>{_FULL_MONTH})(?=$|[?.,]| (?:and|or|to|th|until))", _calendar),
        (_YEARS, rf"{_AFTER_LIMIT}{_YEAR}(?![-/:])", _calendar),
        (_YEARS, rf"(?:in|of|during|summer|winter|spring|autumn|fall) {_YEAR}", _calendar),
        (
            _DAY_WORDS,
            rf"(?:{'|'.join(_NAMED_DAYS)}|today|tonight|this (?:morning|afternoon|evening))",
            _named_day,
        ),
        (["ago", "back"], rf"{_COUNT} {_UNIT} (?:ago|back)", _ago),
        (list(_SHIFTS), rf"(?:last|past|previous) {_COUNT} {_UNIT}(?! of)", _recent),
        (list(_SHIFTS), rf"(?P<lead>this |the (?=last))?{_SHIFT} {_UNIT}(?! of)", _shifted),
        (list(_SHIFTS), rf"{_SHIFT} {_WEEKDAY}", _weekday),
        (WEEKDAYS, rf"(?P<weekday>{'|'.join(WEEKDAYS)})", _weekday),
    ]
]
_CLUES = frozenset().union(*(clues for clues, _, _ in _FORMS))
