"""Answers to whether, how often, how long and when something happened."""

from datetime import timedelta
from itertools import compress
from typing import Any

import numpy as np

from graphmem.core.records import Entity
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR, LATEST, SECOND
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.matching import (
    Matches,
    alternatives,
    asks_for_neighbour,
    matching,
    recorded_days,
    windows_of,
)
from graphmem.retrieval.questions.executor.scene import Result, Scene, passes, series_of
from graphmem.retrieval.questions.executor.wording import counted, shown
from graphmem.retrieval.questions.schema import Filters, Query

# Going to bed at 01:00 is late, not early.
_DAWN = 4 * HOUR
_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12}


def restated(scene: Scene, query: Query, filters: list[Filters], adverb: str = "", amount: str = "") -> str:
    """The clause for any of `filters`, with its period and anchor."""

    def clause(each: Filters, adverb: str = "") -> str:
        tracks = [scene.history.entity(entity.seq) for entity in scene.named(each.entities, Entity)]
        return wording.clause(each, "used" if tracks and all(map(scene.is_timed, tracks)) else "seen", adverb)

    clauses = list(dict.fromkeys(clause(each, adverb) for each in filters))
    periods = list(dict.fromkeys(map(wording.period, filters)))
    said = f"{' or '.join(clauses)}{amount and f' {amount}'}{' or'.join(periods)}"
    for word, anchor in (("after", query.after), ("before", query.before), ("while", query.during)):
        if anchor is not None:
            nearness = (
                "" if word == "while" else "right " if asks_for_neighbour(query) else "on the same day "
            )
            said += f" {nearness}{word} {clause(anchor)}{wording.period(anchor)}"
    return said


def whether(scene: Scene, query: Query) -> Result:
    options = alternatives(query)
    if query.pick == "every" and query.options:
        parts = [whether(scene, query.model_copy(update=_only(query, each))) for each in options]
        said = "; ".join(part.text.partition(": ")[2] for part in parts)
        value = all(part.value for part in parts)
        return Result(value, f"{_yes(value)}: {said}", [span for part in parts for span in part.evidence])
    found = matching(scene, query, options, needs_lengths=query.having is not None)
    if query.pick == "every":
        amounts = daily(scene, found, options, query.by or "time")
        hits = passes(amounts, query.having) if query.having else daily(scene, found, options, "any") > 0
        enough = f"{_having(query)} " if query.having else ""
        said = restated(
            scene, query, options, amount=f"{enough}on {hits.sum()} of {counted(len(hits), 'day')}"
        )
        value = bool(len(hits) and hits.all())
        return Result(value, f"{_yes(value)}: {said}", found.evidence(scene))
    found = _long_enough(found, query)
    extent = "at some time" if query.since or query.until or query.hours else ""
    said = restated(scene, query, options, amount=f"{_having(query)} at a time" if query.having else extent)
    return Result(
        bool(found), f"Yes: {said}" if found else f"No: there is no record that {said}", found.evidence(scene)
    )


def amount(scene: Scene, query: Query) -> Result:
    """A count or a duration: in all, of one span, for each day, or on average."""
    options, is_time = alternatives(query), query.want == "duration"
    found = _long_enough(matching(scene, query, options, needs_lengths=True), query)
    if is_time:
        require_lengths(found)
    figure: Any = found.micros / SECOND if is_time else found.count
    adverb, manner = "", f" ({_having(query)} at a time)" if query.having else ""
    series = None
    if query.pick in ("each", "most", "least"):
        by, (days, asked) = "time" if is_time else "count", recorded_days(scene, options)
        figures = daily(scene, found, options, by).tolist()
        series = series_of(compress(days.dates, asked), figures, by)
        figure = (
            figures if query.pick == "each" else (max if query.pick == "most" else min)(figures, default=0)
        )
        figure, manner = (figures[0], "") if len(figures) == 1 else (figure, _DAILY[query.pick])
    elif query.pick == "mean":
        figure, manner = figure / max(len(found.spans()), 1), " at a time, on average,"
    elif query.pick is not None:
        found = one_span(scene, found, query.pick)
        figure = found.micros / SECOND
        manner = f" the {query.pick} time" + "".join(
            f", from {shown(s.start)}," for s in found.evidence(scene)
        )
    elif (
        query.per is not None and (units := recorded_days(scene, options)[1].sum() / _DAYS_IN[query.per]) > 1
    ):
        figure, manner = figure / float(units), f" per {query.per}, on average,"
    value = _typed(figure, is_time)
    size = f"for {shown(value)}" if is_time else f"{shown(value)} time{'s' * (value != 1)}"
    said = restated(scene, query, options, adverb, size + manner).rstrip(",")
    return Result(value, said, found.evidence(scene), series=series)


_DAILY = {"each": ", day by day,", "most": " on the day with the most", "least": " on the day with the least"}


def share(scene: Scene, query: Query) -> Result:
    """In percent of the time that was asked about and lies within the record."""
    options, (first, last) = alternatives(query), scene.record
    found = matching(scene, query, options, needs_lengths=True)
    require_lengths(found)
    periods = {(each.since, each.until, each.hours, *each.weekdays): each for each in options}.values()
    windows = [windows_of(scene, each, first, last) for each in periods]
    whole = sum(int((highs.clip(first, last) - lows.clip(first, last)).sum()) for lows, highs in windows)
    value = 100 * found.micros / whole if whole else 0.0
    return Result(
        value, restated(scene, query, options, amount=f"for {value:.1f}% of the time"), found.evidence(scene)
    )


def when(scene: Scene, query: Query) -> Result:
    options = alternatives(query)
    found = _long_enough(matching(scene, query, options, needs_lengths=True), query)
    found = found.spans() if query.pick is None else one_span(scene, found, query.pick)
    # What was already going on when the period opened has no time in it, unless nothing else has.
    found = found.taking(found.begins) if found.begins.any() else found
    if not found:
        return Result([], f"There is no record that {restated(scene, query, options)}")
    times = [scene.snapshot.when(start) for start in dict.fromkeys(found.whole_starts.tolist())]
    evidence = found.evidence(scene)
    if query.pick is None and len(times) > 1:
        return Result(times, f"{restated(scene, query, options)}: on {shown(times)}", evidence)
    span, (end,) = evidence[-1], found.whole_ends[-1:].tolist()
    said = restated(scene, query, options, query.pick or "")
    said += f"{':' if wording.period(query) or query.options else ''} on {shown(times[0])}"
    if span.kind in ("visit", "stay", "state") and end != found.whole_starts[-1]:
        said += ", and still is" if end == LATEST else f", until {shown(scene.snapshot.when(end))}"
    return Result(
        times[0], said + (f", in {span.location}" if span.location and not query.locations else ""), evidence
    )


def elapsed(scene: Scene, query: Query) -> Result:
    """The time from the start of the last or first span until now."""
    last = when(scene, query.model_copy(update={"want": "time", "pick": query.pick or "last"}))
    if last.value == []:
        return last
    value = timedelta(microseconds=scene.now - scene.snapshot.micros(last.value))
    return Result(value, f"{last.text}, so it began {shown(value)} ago", last.evidence)


def one_span(scene: Scene, found: Matches, pick: str) -> Matches:
    """The span that is first, longest or the like, with any that began at the same time."""
    if not found:
        return found
    if pick in ("first", "last", "earliest", "latest") and found.begins.any():
        found = found.taking(found.begins) if pick != "last" or found.begins[-1] else found
    if pick in ("longest", "shortest"):
        require_lengths(found)
        order = found.lengths
    elif pick in ("earliest", "latest"):
        order = (wall_clock(found.starts, scene.snapshot.zone) - _DAWN) % DAY
    else:
        order = found.starts
    row = order.argmax() if pick in ("last", "latest", "longest") else order.argmin()
    return found.taking((found.starts == found.starts[row]) & (order == order[row]))


def daily(scene: Scene, found: Matches, filters: list[Filters], by: str) -> Any:
    """For each recorded day that is asked about: seconds, how many spans began, or how many touch it."""
    days, asked = recorded_days(scene, filters)
    pieces, day = found.cut((days.borders[:-1], days.borders[1:]))
    weights = {"time": pieces.lengths / SECOND, "count": pieces.begins}.get(by)
    sums = np.bincount(day, weights, len(asked))[asked]
    return sums if by == "time" else sums.astype(np.int64)


def require_lengths(found: Matches) -> None:
    if len(found) and (found.whole_ends == found.whole_starts).all():
        raise Declined("That was observed without an end time, so its length is not known")


def _long_enough(found: Matches, query: Query) -> Matches:
    if query.having is None:
        return found
    require_lengths(found)
    return found.taking(passes(found.lengths / SECOND, query.having))


def _having(query: Query) -> str:
    assert query.having is not None
    limit = wording.bound(query.having, query.by != "count")
    return f"{limit} times" if query.by == "count" else f"for {limit}"


def _only(query: Query, filters: Filters) -> dict[str, Any]:
    return dict(filters) | {"options": [], "pick": query.per and "every"}


def _typed(figure: Any, is_time: bool) -> Any:
    if isinstance(figure, list):
        return [_typed(each, is_time) for each in figure]
    return timedelta(seconds=figure) if is_time else figure


def _yes(value: bool) -> str:
    return "Yes" if value else "No"
