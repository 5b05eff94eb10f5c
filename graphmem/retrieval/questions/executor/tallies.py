"""Groups what a query found by one of its keys, with the keys as answers give them."""

from datetime import date
from typing import Any

import numpy as np

from graphmem.core.records import NOWHERE
from graphmem.core.times import SECOND
from graphmem.episodic.history.calendar import Calendar, calendar_of
from graphmem.episodic.history.grouping import covered, grouped
from graphmem.episodic.history.span_table import END, PLACE, Spans
from graphmem.episodic.history.windows import Windows
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.lowering import Found
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, PERIODS

_CODES = {"entity": "thing", "person": "thing"}


def calendar_for(scene: Scene, asked: Windows, key: str | None, last: int = 0) -> Calendar:
    """Returns the cells of a key over the asked part of the record, which may be known to reach `last`."""
    first, beyond = asked.intersection(
        Windows.of(scene.record.extent[0], max(scene.horizon, last) + 1)
    ).extent
    return calendar_of(scene, asked, (first, beyond), key if key in PERIODS else None, key)


def slot_keys(scene: Scene, calendar: Calendar, key: str | None) -> list[Any]:
    """Returns each slot's key: a date for a day or a week, and otherwise a name or a number."""
    if key not in PERIODS:
        return [f"{t:02}:00–{t + 1:02}:00" if key == "hour" else t for _, t in calendar.labels]
    days: list[date] = [scene.snapshot.when(start).date() for start, _ in calendar.labels]
    return [f"{day:%B} {day.year}" if key == "month" else day.year if key == "year" else day for day in days]


def tally(scene: Scene, found: Found, key: str | None, by: str, *, summed: bool = False) -> dict[Any, float]:
    """Returns the size of each key that has a span: by "time" in seconds, by "count", or by "any" span.

    Places and entities are given by their codes. To have been in a place counts, whenever that began.
    """
    spans = found.spans.taking(found.spans[PLACE] != NOWHERE) if key == "place" else found.spans
    if by == "time":
        require_lengths(spans)
    calendar = calendar_for(scene, Windows.of(), key, int(spans[END].max(initial=0)))
    ongoing = by == "any" or any(source.kind in ("visit", "stay") for source in spans.sources)
    groups = grouped(scene, spans, calendar, _CODES.get(key or "", key), merge=not summed, ongoing=ongoing)
    sizes = groups.columns["micros"] / SECOND if by == "time" else groups.columns["count"].astype(np.int64)
    names = slot_keys(scene, calendar, key)
    keys = [names[slot] for slot in groups.slots.tolist()] if key in CALENDAR_KEYS else groups.keys
    return {
        k: size
        for k, size in zip(keys, sizes.tolist(), strict=True)
        if key is None or k not in (None, NOWHERE)
    }


def total(scene: Scene, found: Found, by: str, *, summed: bool = False) -> float:
    return tally(scene, found, None, by, summed=summed).get(None, 0)


def recorded(scene: Scene, found: Found, key: str) -> dict[Any, float]:
    """Returns the seconds that were asked about and that the record covers, for each day or other slot."""
    calendar = calendar_for(scene, found.asked, key)
    known = Windows.of(scene.record.extent[0], scene.horizon + 1).intersection(found.spans.known(scene))
    seconds = (covered(known, calendar) / SECOND).tolist()
    return {name: own for name, own in zip(slot_keys(scene, calendar, key), seconds, strict=True) if own}


def over_slots(scene: Scene, found: Found, key: str, by: str) -> dict[Any, float]:
    """As `tally`, with a 0 for each recorded day or other slot that has no span."""
    sizes = tally(scene, found, key, by)
    return dict.fromkeys(recorded(scene, found, key), 0) | sizes if key in CALENDAR_KEYS else sizes


def name_of(scene: Scene, key: str | None, code: Any) -> Any:
    """Returns what an answer lists for one of `tally`'s keys."""
    if key == "year":
        return str(code)
    return scene.place_name(code) if key == "place" else scene.snapshot.label(code) if key in _CODES else code


def require_lengths(spans: Spans) -> None:
    if not spans.have_lengths:
        raise Declined("That was observed without an end time, so its length is not known")
