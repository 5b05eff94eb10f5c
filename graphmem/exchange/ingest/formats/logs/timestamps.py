"""Timestamp parsing, with the date order and epoch unit inferred from the whole file."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from itertools import takewhile
from typing import Any

from dateutil import parser

from graphmem.exchange.ingest.schema import TimeUnit
from graphmem.exchange.ingest.source import ORDINARY_YEARS, Undecided

# As seconds this would be the year 5138, and as milliseconds it is 1973.
SMALLEST_MILLISECONDS = 1e11
SPREADSHEET_DAYS = (32874, 73051)  # 1990 to 2100
# A smaller step back in the hour that autumn repeats is a late row, not the clocks changing.
CLOCKS_WENT_BACK = timedelta(minutes=2)

LONGEST_TIME = 200

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_SPREADSHEET_EPOCH = _EPOCH.replace(year=1899, month=12, day=30, tzinfo=None)
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE]\+?\d+)?")
_ISO = re.compile(r"\d{4}-(?:0\d|1[0-2])-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?", re.ASCII)
_ISO_WITH_OFFSETS = re.compile(
    r"(?:[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)\n)*+", re.ASCII
)
_ROUNDED = re.compile(r"\d([.,]\d{1,5})?E\+\d+")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d[0-5]\d([0-5]\d)?)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_DOTTED_CLOCK = re.compile(r"(?<=[ T])(\d\d?)\.(\d\d)(?:\.(\d\d))?$")
_WEB_LOG_DATE = re.compile(r"(?<=[a-z]/\d{4}):")
_CJK_DATE = re.compile(r"(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]")
# dateutil reads GMT+1 as POSIX does, an hour west, but browsers and people mean east.
_ZONE_WORDS = re.compile(r"(GMT|UTC)(?=[+-]\d)|\s*\([A-Za-z ]+\)$|(?<=[+-]\d{4}) [A-Z]{3,4}$")
_ELAPSED = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d)([.,]\d+)?")
_DEFAULTS = (_SPREADSHEET_EPOCH.replace(year=2000, month=1, day=1), _SPREADSHEET_EPOCH.replace(year=2004))


class Clock:
    """Reads one file's times. `survey` gives all of them, and is called only where one is in doubt.

    With an `origin`, numbers and times such as 00:01:30 count from it.
    """

    def __init__(
        self,
        zone: tzinfo,
        survey: Callable[[], Iterable[Any]],
        day_first: bool | None = None,
        unit: TimeUnit | None = None,
        origin: datetime | None = None,
    ) -> None:
        self._origin = origin
        self._zone, self._survey = zone, survey
        self._day_first, self._unit = day_first, unit
        self._order_stated = day_first is not None
        self._previous: datetime | None = None
        self._came_forward = True

    def start(self, value: Any) -> datetime:
        """The moment in UTC. Rows come in order, which tells the two passes of a repeated hour apart."""
        moment = self._read(value)
        if moment.tzinfo is None:
            moment = self._previous = self._in_sequence(moment.replace(tzinfo=self._zone))
        return _in_utc(moment, value)

    def starts(self, cells: list[str]) -> list[int]:
        """`start` of each cell in microseconds, up to the first that is bad or outside the ordinary years."""
        moments: list[datetime] = []
        with suppress(ValueError, Undecided):
            is_exact = _ISO_WITH_OFFSETS.fullmatch("\n".join([*cells, ""]))
            moments.extend(map(datetime.fromisoformat if is_exact else self.start, cells))
        ordinary = moments if is_exact else takewhile(lambda moment: moment.year in ORDINARY_YEARS, moments)
        return [(moment - _EPOCH) // _MICROSECOND for moment in ordinary]

    def end(self, value: Any, start: datetime | None) -> datetime:
        moment = self._read(value)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=self._zone)
            if start and _in_utc(moment, value) < start and _is_repeated(moment):
                moment = moment.replace(fold=1)
        return _in_utc(moment, value)

    def _in_sequence(self, moment: datetime) -> datetime:
        previous = self._previous
        if previous is None or not _is_repeated(moment):
            return moment
        if not _is_repeated(previous) or previous.date() != moment.date():
            self._came_forward = previous < moment
            return moment
        went_back = self._came_forward and previous - moment > CLOCKS_WENT_BACK
        return moment.replace(fold=int(went_back or previous.fold))

    def _read(self, value: Any) -> datetime:
        detail = ""
        try:
            if type(value) is str and _ISO.fullmatch(value):
                return datetime.fromisoformat(value)
            if self._origin and (elapsed := self._elapsed(str(value).strip())) is not None:
                return self._origin + elapsed
            if isinstance(value, str) and len(text := " ".join(value.split())) <= LONGEST_TIME:
                return self._from_text(text)
            if isinstance(value, int | float) and not isinstance(value, bool):
                return _from_number(value, self._unit)
        except _Explained as error:
            detail = f": {error}"
        except (ValueError, ArithmeticError):
            pass
        raise ValueError(f"{str(value)[:60]!r} is not a date and time{detail}")

    def _elapsed(self, text: str) -> timedelta | None:
        if len(text) > LONGEST_TIME:
            return None
        if _NUMBER.fullmatch(text):
            per_second = 1 / 86400 if self._unit == "days" else _PER_SECOND[self._unit or "s"]
            return timedelta(seconds=float(text.replace(",", ".")) / per_second)
        if not (clock := _ELAPSED.fullmatch(text)):
            return None
        hours, minutes, seconds, fraction = clock.groups("")
        if not (hours or fraction or self._unit == "s"):
            raise _Explained("it could be hours and minutes. If it is minutes and seconds, add --time-unit s")
        exact = float(seconds + fraction.replace(",", "."))
        return timedelta(hours=int(hours or 0), minutes=int(minutes), seconds=exact)

    def _from_text(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text):
            return self._from_digits(text)
        try:
            return datetime.fromisoformat(_DOTTED_CLOCK.sub(_with_colons, text))
        except ValueError:
            if _ELAPSED.fullmatch(text):
                raise _Explained(
                    "it lacks a year, month or day. If it counts from the start of a recording, "
                    "say when that was with --start TIME"
                ) from None
            text = _WEB_LOG_DATE.sub(" ", text)
            text = _DAY_AND_MONTH.sub(self._iso_date, _CJK_DATE.sub(r"\1-\2-\3 ", text), count=1)
            return self._from_words(_ZONE_WORDS.sub("", _DOTTED_CLOCK.sub(_with_colons, text)))

    def _from_digits(self, text: str) -> datetime:
        if _ROUNDED.fullmatch(text):
            raise _Explained("a spreadsheet has rounded it. Format the column as a whole number")
        if self._unit is None and _COMPACT_DATE.fullmatch(text) and self._all_compact:
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
        if self._unit is None and _could_be_days(text) and self._all_could_be_days:
            raise Undecided(
                f"{text} could be a spreadsheet's date or a count of seconds. "
                "Say which with --time-unit days or --time-unit s"
            )
        return _from_number(int(text) if text.isdecimal() else float(text.replace(",", ".")), self._unit)

    def _from_words(self, text: str) -> datetime:
        named: list[str] = []

        def offset(name: str | None, seconds: int | None) -> int | None:
            if name and seconds is None:
                named.append(name)
            return seconds

        # dateutil fills what is missing from a default, so only two defaults show a gap.
        moment, other = (parser.parse(text, default=default, tzinfos=offset) for default in _DEFAULTS)
        if moment != other:
            raise _Explained("it lacks a year, month or day")
        if re.match(r"\d{4}[-/.](1[3-9]|[2-9]\d)", text):  # dateutil would swap month and day.
            raise _Explained("there is no such month")
        return self._in_named_zone(moment, named[0]) if named else moment

    def _in_named_zone(self, moment: datetime, name: str) -> datetime:
        for fold in (0, 1):
            if (local := moment.replace(tzinfo=self._zone, fold=fold)).tzname() == name:
                return local
        raise _Explained(f"{name} can mean several zones. Name one that uses it with --timezone")

    def _iso_date(self, date: re.Match[str]) -> str:
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        if len(date[4]) == 2:
            if date[2] == "-" and not self._order_stated:
                raise Undecided(
                    f"in {date[0]} the year could be first or last. If it is last, say --day-first or "
                    "--month-first; if it is first, write it with four digits"
                )
            year += 1900 if year >= 69 else 2000  # As POSIX has it.
        if self._day_first is None and first != second and min(first, second) <= 12:
            self._day_first = self._surveyed_order(date[0])
        day, month = (first, second) if self._day_first else (second, first)
        return f"{year:04}-{month:02}-{day:02}"

    def _surveyed_order(self, example: str) -> bool:
        proofs: dict[bool, str] = {}
        for value in self._survey():
            date = _DAY_AND_MONTH.search(value) if isinstance(value, str) else None
            if date and min(int(date[1]), int(date[3])) <= 12 < max(int(date[1]), int(date[3])) <= 31:
                proofs.setdefault(int(date[1]) > 12, date[0])
        if len(proofs) == 1:
            return next(iter(proofs))
        doubt = f"{proofs[True]} and {proofs[False]} disagree" if proofs else f"{example} reads both ways"
        raise Undecided(
            f"day and month are ambiguous: {doubt}. Say which comes first with --day-first or --month-first"
        )

    @cached_property
    def _all_compact(self) -> bool:
        return all(_COMPACT_DATE.fullmatch(text) for text in self._numbers())

    @cached_property
    def _all_could_be_days(self) -> bool:
        return all(_could_be_days(text) for text in self._numbers())

    def _numbers(self) -> Iterable[str]:
        return (text for value in self._survey() if _NUMBER.fullmatch(text := str(value).strip()))


class _Explained(ValueError):
    """A cause that is worth showing, unlike those of the parsers underneath."""


def _from_number(number: float, unit: TimeUnit | None) -> datetime:
    if unit == "days":
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    fitting = (scale for scale in _PER_SECOND.values() if abs(number) < SMALLEST_MILLISECONDS * scale)
    scale = _PER_SECOND[unit] if unit else next(fitting, 1)
    seconds, rest = divmod(number, scale)
    return _EPOCH + timedelta(seconds=seconds, microseconds=rest * 10**6 / scale)


def _could_be_days(text: str) -> bool:
    return SPREADSHEET_DAYS[0] <= float(text.replace(",", ".")) < SPREADSHEET_DAYS[1]


def _with_colons(clock: re.Match[str]) -> str:
    return f"{int(clock[1]):02}:{clock[2]}:{clock[3] or '00'}"


def _is_repeated(moment: datetime) -> bool:
    first, second = moment.replace(fold=0).utcoffset(), moment.replace(fold=1).utcoffset()
    return first is not None and second is not None and first > second


def _in_utc(moment: datetime, value: Any) -> datetime:
    try:
        return moment.astimezone(UTC)
    except (OverflowError, ValueError):
        raise ValueError(f"{value!r} is outside the years 1 to 9999") from None
