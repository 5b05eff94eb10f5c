"""The sentences of answers, which restate what was counted."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from graphmem.retrieval.questions.schema import Bound, Filters

_SHOWN = 12
_OPS = {">": "more than", ">=": "at least", "<": "less than", "<=": "at most", "==": "exactly"}


def shown(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{shown(value.date())} at {value:%H:%M}"
    if isinstance(value, date):
        return f"{value:%a} {value.day} {value:%b} {value.year}"
    if isinstance(value, timedelta):
        return _duration(round(abs(value).total_seconds()))
    if isinstance(value, list):
        return listed([shown(item) for item in value]) or "none"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def listed(items: Sequence[str], word: str = "and") -> str:
    if len(items) > _SHOWN:
        items = [*items[:_SHOWN], f"{len(items) - _SHOWN:,} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(count: float, noun: str) -> str:
    return f"{count:,.6g} {noun}{'s' * (count != 1)}"


def bound(limit: Bound, is_time: bool) -> str:
    return f"{_OPS[limit.op]} {_duration(round(limit.value)) if is_time else shown(limit.value)}"


def clause(filters: Filters, verb: str = "seen", adverb: str = "") -> str:
    """What the filters say happened, as "Fridge was last used". `verb` is for an entity by itself."""
    who, places = listed(filters.entities, "or"), listed(filters.locations, "or")
    adverb, where = adverb and f"{adverb} ", places and f" in {places}"
    limits = [
        f"{word} {value:g}" for word in ("above", "below") if (value := getattr(filters, word)) is not None
    ]
    state = filters.state or " and ".join(limits)
    if filters.events or filters.of == "events":
        what = listed([f"“{event}”" for event in filters.events], "or") or "something"
        happened = {None: "happened", "start": "began", "end": "ended"}[filters.edge]
        said = f"{what} {adverb}{happened}{who and f' with {who}'}{state and f' {state}'}{where}"
    elif state:
        was = {None: f"was {adverb}", "start": f"{adverb}became ", "end": f"{adverb}stopped being "}[
            filters.edge
        ]
        said = f"{who or 'something'} {was}{state}{where}"
    elif filters.of == "moves":
        said = f"{who or 'something'} {adverb}moved{places and f' to {places}'}"
    elif who and places and filters.of != "sightings":
        was = {None: f"was {adverb}in", "start": f"{adverb}came to", "end": f"{adverb}left"}[filters.edge]
        said = f"{who} {was} {places}"
    elif who or filters.of == "sightings":
        until = "until " * (filters.edge == "end" and verb == "used")
        said = f"{who or 'something'} was {adverb}{verb}{where} {until}".rstrip()
    elif places or filters.of == "visits":
        visited = {None: "visited", "start": "entered", "end": "left"}[filters.edge]
        said = f"{places or 'a place'} was {adverb}{visited}"
    else:
        said = f"something {adverb}happened"
    return said + (f" (leaving out {listed(filters.exclude)})" if filters.exclude else "")


def period(filters: Filters) -> str:
    """With a space before it, or empty."""
    since, until = filters.since, filters.until
    if filters.at is not None:
        said = f" on {shown(filters.at)}"
    elif since is None or until is None:
        said = f" since {_edge(since)}" if since else f" before {_edge(until)}" if until else ""
    elif since.time() != time() or until.time() != time():
        end = f"{until:%H:%M}" if until.date() == since.date() else shown(until)
        said = f" from {shown(since)} to {end}"
    else:
        first, last = since.date(), until.date() - timedelta(1)
        said = f" on {shown(first)}" if first == last else f" from {shown(first)} to {shown(last)}"
    if filters.weekdays:
        said += f" on {listed([f'{day}s' for day in filters.weekdays])}"
    if filters.hours:
        start, end = (f"{edge:%H:%M}" for edge in filters.hours)
        said += f" at {start} on any day" if start == end else f" between {start} and {end}"
    return said


def _edge(moment: datetime) -> str:
    return shown(moment.date() if moment.time() == time() else moment)


def _duration(seconds: int) -> str:
    days = seconds // 86_400 if seconds >= 4 * 86_400 else 0
    hours, rest = divmod(seconds - days * 86_400, 3_600)
    parts = [(days, "days"), (hours, "h"), (rest // 60, "min"), (rest % 60 * (seconds < 3_600), "s")]
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count) or "0 min"
