"""Time. Inside graphmem it is an integer of microseconds since 1970, which is exact and sorts."""

import time
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from numbers import Real
from typing import Annotated, Any, cast
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator

from graphmem.core.errors import InvalidInput

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EARLIEST, LATEST = -(2**62), 2**62

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_FIRST, _LAST = datetime(1, 12, 31, tzinfo=UTC), datetime(9999, 1, 2, tzinfo=UTC)

TimeLike = datetime | date | str | float


def now() -> int:
    return time.time_ns() // 1000


def to_micros(moment: datetime, zone: tzinfo) -> int:
    """`moment` on the inner scale. Without a zone of its own it is in `zone`."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=zone)) - EPOCH) // _MICROSECOND


def to_datetime(micros: int, zone: tzinfo = UTC) -> datetime:
    """Local time with a fixed offset: two datetimes of one `ZoneInfo` compare by wall clock."""
    moment = EPOCH + _MICROSECOND * micros
    if zone is UTC:
        return moment
    local = moment.astimezone(zone)
    minutes = (local.utcoffset() or timedelta()) // timedelta(minutes=1)
    return moment.astimezone(timezone(timedelta(minutes=minutes)))


def zone_named(name: str | None) -> tzinfo:
    if name is None or name == "UTC":
        return UTC
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError):
        raise InvalidInput(f"unknown time zone {name!r}; use a name such as 'Europe/Madrid'") from None


def zone_name(zone: str | tzinfo | None) -> str | None:
    """A space stores its zone by name, so a fixed offset other than UTC's won't do."""
    name: Any = "UTC" if zone is UTC else getattr(zone, "key", zone)
    zone_named(name)
    return cast(str | None, name)


def _from_seconds(value: Any) -> Any:
    if isinstance(value, datetime) or (type(value) is str and value[4:5] == "-" and value[0].isdigit()):
        return value
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]").item()
    # Left alone, pydantic reads a large number as milliseconds.
    if (
        value is None
        or isinstance(value, bool | timedelta)
        or (isinstance(value, str) and value[:1].isalpha())
    ):
        raise ValueError("a time is a datetime, ISO 8601 text or Unix seconds")
    if isinstance(value, str) and value.removeprefix("-").replace(".", "", 1).isdecimal():
        value = float(value)
    if not isinstance(value, Real):
        return value
    try:
        return EPOCH + timedelta(seconds=float(value))
    except (OverflowError, ValueError):
        raise ValueError(f"{value} is out of range: a number is Unix seconds, not milliseconds") from None


def _in_range(moment: datetime) -> datetime:
    if moment != moment:
        raise ValueError("is empty (NaT)")
    # A time that was accepted comes back in the space's zone, where its year may be the next or the last.
    near = moment.tzinfo is not None and _FIRST <= moment <= _LAST
    if not (2 <= moment.year <= 9998 or near):
        raise ValueError("the year must be from 2 to 9998")
    if moment.tzinfo is None or isinstance(moment.tzinfo, timezone):
        return moment
    return to_datetime(to_micros(moment, UTC), moment.tzinfo)


Time = Annotated[
    datetime,
    BeforeValidator(_from_seconds, json_schema_input_type=datetime | float),
    AfterValidator(_in_range),
]
