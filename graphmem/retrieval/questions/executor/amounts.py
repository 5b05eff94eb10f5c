"""Answers to how often, how long and when something happened, and to the gaps and streaks in it."""

from dataclasses import replace
from datetime import time, timedelta
from itertools import groupby
from typing import Any

import numpy as np

from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR, LATEST, MINUTE, SECOND
from graphmem.episodic.history.plan import DAWN, gaps, matching, nth, statistic
from graphmem.episodic.history.span_table import FINISH, ORIGIN, START, Spans
from graphmem.episodic.history.windows import Windows
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.lowering import Found, found_by, lowered, test_of
from graphmem.retrieval.questions.executor.scene import Result, Scene, series_of
from graphmem.retrieval.questions.executor.tallies import (
    name_of,
    over_slots,
    recorded,
    require_lengths,
    total,
)
from graphmem.retrieval.questions.executor.wording import counted, opening, restated, shown, sized
from graphmem.retrieval.questions.schema import ONE_SPAN, STATISTICS, Query

_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
_READ_OUT = 3
# A time is usual if half of the occasions lie this near to it.
_USUAL_SPREAD = 2 * HOUR
_OF_PRESENCE = {"want", "locations", "since", "until", "hours", "weekdays", "per", "stream"}
SUMMARIES = {"mean": "on average", "median": "at the median", "deviation": "as a standard deviation"}
UNITS = {"time": "seconds", "count": "times"}


def amount(scene: Scene, query: Query) -> Result:
    """Answers with a count or a duration: in all, of one span, for each day or place, or on average."""
    found, by = found_by(scene, query), "time" if query.want == "duration" else "count"
    if query.per and query.pick:
        size, manner, series = _of_each(scene, query, found, by)
    elif query.pick:
        found.spans, size, manner = _of_spans(scene, query, found.spans)
        series = None
    else:
        size, manner, series = total(scene, found, by, summed=query.summed), "", None
        if query.per in _DAYS_IN and (days := list(recorded(scene, found, "day"))):
            units = len(days) / _DAYS_IN[query.per]
            size, manner = (
                (size / units, f" per {query.per} on average{_over(days)}") if units > 1 else (size, "")
            )
    value = [_typed(each, by) for each in size] if isinstance(size, list) else _typed(size, by)
    figure = "for " * (by == "time") + (
        shown(value) + " times" * (by == "count") if isinstance(size, list) else sized(size, by)
    )
    manner += f", for {wording.bound(query.having, 'time')} at a time" if query.having else ""
    is_sum = by == "time" and not (manner or query.since or query.until) and len(found.spans.whole()[1]) > 1
    said = restated(scene, query, found.options, amount=figure + manner + " in all" * is_sum)
    if by == "time" and query.locations and query.model_dump(exclude_defaults=True).keys() <= _OF_PRESENCE:
        where = wording.listed([wording.inside(wording.label(scene, name)) for name in query.locations], "or")
        said = f"the time spent {where} was {shown(value)}{manner}{' in all' * is_sum}"
    said = opening(scene, found.options) + said
    remarks = found.remarks(scene) + ([] if query.pick else _counting_remarks(scene, query, found, by))
    return Result(value, said, scene.evidence(found.spans), series, remarks=remarks)


def share(scene: Scene, query: Query) -> Result:
    """Answers in percent of the time that was asked about and that the record covers."""
    found = found_by(scene, query)
    whole = sum(recorded(scene, found, "year").values())
    value = 100 * total(scene, found, "time") / whole if whole else 0.0
    said = restated(scene, query, found.options, amount=f"for {value:.1f}% of the time")
    return Result(
        value,
        opening(scene, found.options) + said,
        scene.evidence(found.spans),
        unit="%",
        remarks=found.remarks(scene),
    )


def when(scene: Scene, query: Query) -> Result:
    found = found_by(scene, query)
    spans = (
        nth(scene, found.spans, query.pick, query.nth) if query.pick in ONE_SPAN else found.spans
    ).whole()[0]
    # What was already going on when the period opened has no time in it, unless nothing else has.
    spans, period = spans.taking(spans.begins) if spans.begins.any() else spans, opening(scene, found.options)
    if not len(spans) and query.at:
        raise Declined(f"It isn't so that {restated(scene, query, found.options)}")
    if not len(spans):
        few = f"fewer than {query.nth} times" if query.nth > 1 else ""
        said = restated(scene, query, found.options, "" if few else "never", few)
        return Result([], f"{period or 'in all the record, '}{said}", remarks=found.remarks(scene))
    times, evidence = (
        list(map(scene.snapshot.when, dict.fromkeys(spans[ORIGIN].tolist()))),
        scene.evidence(spans),
    )
    if query.pick == "usual":
        clocks = (wall_clock(spans[ORIGIN], scene.snapshot.zone) - DAWN) % DAY + DAWN
        if np.median(abs(clocks - (clock := np.median(clocks)))) > _USUAL_SPREAD:
            raise Declined("That has no usual time, since it varies too much")
        usual = time(*divmod(round(clock / MINUTE) % 1440, 60))
        said = restated(
            scene,
            query,
            found.options,
            "usually",
            f"at {usual:%H:%M}, the median of {counted(len(times), 'time')}",
        )
        return Result(usual, period + said, evidence)
    if query.pick is None and len(times) > 1:
        # When somebody started running may be when they took it up.
        first = f"first at {shown(times[0])} and " * bool(query.events and query.edge == "start")
        said = (
            f"at {shown(times)}"
            if len(times) <= _READ_OUT
            else f"{len(times):,} times, {first}most recently at {shown(times[-1])}"
        )
        return Result(times, period + restated(scene, query, found.options, amount=said), evidence)
    if query.at:
        return Result(
            times[0], f"{period}{restated(scene, query, found.options)}, since {shown(times[0])}", evidence
        )
    span, finish = evidence[-1], spans[FINISH].item(-1)
    # A visit is known to be over only when the next one begins.
    said = f"{'by' if (span.kind, query.edge) == ('visit', 'end') else 'at'} {shown(times[0])}"
    said += (
        f" {wording.inside(span.location)}"
        if span.location and not query.locations and span.kind != "state"
        else ""
    )
    if span.kind in ("visit", "stay", "state") and finish != spans[ORIGIN][-1]:
        said += ", which still lasts" if finish == LATEST else f", until {shown(scene.snapshot.when(finish))}"
    # A time says its own day.
    period = "" if found.asked.micros <= DAY + HOUR and not query.pick else period
    is_plain = query.pick in (None, "first", "last") and query.nth == 1
    said += "" if is_plain else f", the {wording.ordinal(query.pick or '', query.nth)} time"
    return Result(
        times[0],
        period + restated(scene, query, found.options, (query.pick or "") * is_plain, said),
        evidence,
    )


def elapsed(scene: Scene, query: Query) -> Result:
    """Answers with the time since a span began, or from the end of `after` until the next began."""
    if query.after is None:
        last = when(scene, query.model_copy(update={"want": "time", "pick": query.pick or "last"}))
        if last.value == []:
            return last
        value = timedelta(microseconds=scene.now - scene.snapshot.micros(last.value))
        return replace(
            last, value=value, text=f"{last.text}: that is {shown(value)}{'' if query.at else ' ago'}"
        )
    anchor = lowered(scene, query, query).anchor
    assert anchor is not None
    marks, found = (
        matching(scene, anchor.match)[START],
        found_by(scene, query.model_copy(update={"after": None})),
    )
    spans = found.spans.taking(found.spans.begins)
    rows = spans[START].searchsorted(marks)
    # Of several marks before one span, the nearest counts.
    pairs = np.flatnonzero((rows < len(spans)) & (np.diff(rows, append=-1) != 0))
    if not len(pairs) or (len(pairs) > 1 and not query.pick):
        raise Declined(
            "That happened several times; ask for the first, the last or the average"
            if len(pairs)
            else "The one never followed the other"
        )
    pairs = {"first": pairs[:1], "last": pairs[-1:]}.get(query.pick or "", pairs)
    value = timedelta(microseconds=float((spans[START][rows[pairs]] - marks[pairs]).mean()))
    adverb = {"mean": "on average"}.get(query.pick or "", query.pick or "")
    said = opening(scene, [query]) + restated(scene, query, found.options, adverb, shown(value))
    return Result(value, said, scene.evidence(spans.taking(rows[pairs])))


def gap(scene: Scene, query: Query) -> Result:
    """Answers with a pause between one span and the next."""
    found = found_by(scene, query)
    pauses = gaps(found.spans)
    if not len(pauses) or (len(pauses) > 1 and not query.pick):
        raise Declined(
            "There are several gaps; ask for the longest or the average"
            if len(pauses)
            else "That hasn't happened twice, so there is no gap"
        )
    pauses, size, _ = _of_spans(scene, query.model_copy(update={"pick": query.pick or "last"}), pauses)
    which = query.pick if query.pick in STATISTICS else wording.ordinal(query.pick or "only", query.nth)
    said = f"the {which} gap between the times that {restated(scene, query, found.options)} was "
    began = shown(scene.snapshot.when(pauses[START].item(0)))
    said += sized(size, "time") + (
        f", of {counted(len(pauses), 'gap')}" if query.pick in STATISTICS else f", from {began}"
    )
    return Result(timedelta(seconds=size), opening(scene, found.options) + said, scene.evidence(pauses))


def streak(scene: Scene, query: Query) -> Result:
    """Answers with a run of days that have a span: the longest or the last. With "never", of days without."""
    found, by = found_by(scene, query), (query.by or "time") if query.having else "any"
    sizes = over_slots(scene, found, "day", by)
    hits = [
        day
        for day, size in sizes.items()
        if bool(test_of(query.having).passes(size) if query.having else size) != (query.pick == "never")
    ]
    runs = [
        [day for _, day in run]
        for _, run in groupby(enumerate(sorted(hits)), lambda at: at[1].toordinal() - at[0])
    ]
    run = (runs[-1] if query.pick == "last" else max(runs[::-1], key=len)) if runs else []
    enough = f"for {wording.bound(query.having, by)} " if query.having else ""
    which = "most recently" if query.pick == "last" else "at most"
    extent = f"{enough}on {counted(len(run), 'day')} in a row {which}"
    said = restated(scene, query, found.options, "never" * (query.pick == "never"), extent)
    said += f",{wording.days(run[0], run[-1])}" if run else ""
    return Result(len(run), opening(scene, found.options) + said, scene.evidence(found.spans), unit="days")


def chosen(query: Query, sizes: dict[Any, float]) -> tuple[Any, str]:
    """Applies the query's pick to a figure for each day or other key, and words the manner of it."""
    figures, pick, noun = list(sizes.values()), query.pick or "mean", query.per or "day"
    if not figures:
        raise Declined(f"The record has no {noun} for that")
    if pick == "each":
        return (
            (figures[0], "")
            if len(figures) == 1 and noun in _DAYS_IN
            else (figures, f", {noun} by {noun}, for {shown(list(sizes))}")
        )
    if pick in STATISTICS:
        span = _over(list(sizes)) if noun == "day" else f", over {counted(len(sizes), noun)}"
        return statistic(pick, np.array(figures, np.float64)), f" per {noun} {SUMMARIES[pick]}{span}"
    best = (max if pick == "most" else min)(sizes, key=sizes.__getitem__)
    return sizes[best], f" at {pick} for one {noun}, which was {shown(best)}"


def _of_each(scene: Scene, query: Query, found: Found, by: str) -> tuple[Any, str, Any]:
    sizes = over_slots(scene, found, query.per or "", by)
    sizes = {name_of(scene, query.per, key): size for key, size in sizes.items()}
    return *chosen(query, sizes), series_of(sizes, UNITS[by])


def _of_spans(scene: Scene, query: Query, spans: Spans) -> tuple[Spans, float, str]:
    """Returns one span's seconds or a statistic of them all, with those spans and the manner of it."""
    require_lengths(spans)
    pick = query.pick or ""
    spans = nth(scene, spans, pick, query.nth) if pick in ONE_SPAN else spans
    if not len(spans):
        raise Declined(
            "That hasn't happened so often" if query.nth > 1 else "That hasn't happened, so it has no length"
        )
    if pick in STATISTICS:
        lengths = spans.whole()[1] / SECOND
        return (
            spans,
            statistic(pick, lengths),
            f" at a time {SUMMARIES[pick]}, over {counted(len(lengths), 'time')}",
        )
    began = shown(scene.snapshot.when(spans[START].item(0)))
    return spans, spans.windows.micros / SECOND, f" the {wording.ordinal(pick, query.nth)} time, from {began}"


def _counting_remarks(scene: Scene, query: Query, found: Found, by: str) -> list[str]:
    """Says which way was taken where a figure could fairly be counted in two."""
    spans = found.spans
    if by == "time" and spans.lengths.sum() > spans.windows.micros:
        return ["Time in which they overlap is counted " + ("for each." if query.summed else "once.")]
    unseen = found.asked.intersection(Windows.of(scene.horizon, scene.now)).micros
    if by == "time" and unseen >= MINUTE and (spans[FINISH] == LATEST).any():
        return [f"It still lasted at the latest observation, at {shown(scene.snapshot.when(scene.horizon))}."]
    is_presence = any(source.kind in ("visit", "stay") for source in spans.sources)
    earlier = int((~spans.whole()[0].begins).sum()) if by == "count" else 0
    was = f"{earlier} {'was' if earlier == 1 else 'were'} under way already"
    return [f"Of those, {was}." if is_presence else f"Besides those, {was}."] * bool(earlier)


def _over(days: list[Any]) -> str:
    return f", over the {counted(len(days), 'day')}{wording.days(min(days), max(days))}"


def _typed(size: float, by: str) -> Any:
    return timedelta(seconds=size) if by == "time" else size
