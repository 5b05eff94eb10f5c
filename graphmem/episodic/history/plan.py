"""The history plan: select spans, combine them with times and with other spans, and keep some of them.

`spans`, `measure` and every question are lowered to a `Match`. `grouping.py` adds up what it gives.
"""

import operator
from dataclasses import dataclass
from datetime import time
from functools import reduce
from typing import Any, Literal, NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.records import NOWHERE
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, EARLIEST, HOUR, LATEST, MINUTE, SECOND
from graphmem.core.values import fold
from graphmem.episodic.history.calendar import days_over, recurring
from graphmem.episodic.history.kinds import IN_USE, states_meant
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.properties import numbers_of, properties_of
from graphmem.episodic.history.selecting import Select, selected
from graphmem.episodic.history.span_table import (
    END,
    FINISH,
    NUMBER,
    ORIGIN,
    PLACE,
    SOURCE,
    START,
    Source,
    Spans,
)
from graphmem.episodic.history.windows import Windows

# Going to bed at 01:00 is late, not early.
DAWN = 4 * HOUR
_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "==": operator.eq}


class Test(NamedTuple):
    """A comparison with a number or a word.

    `of` names the property that is tested, and None a span's seconds.
    """

    op: str
    value: float | str
    of: str | None = None

    def passes(self, numbers: Any) -> Any:
        return _OPERATORS[self.op](numbers, self.value)


class When(NamedTuple):
    """A period, and the local hours and weekdays of it that count. Monday is 0."""

    since: int = EARLIEST
    until: int = LATEST
    hours: tuple[time, time] | None = None
    weekdays: tuple[int, ...] = ()
    # It is the one moment `since`, at which what lasts is taken to hold though the record ended earlier.
    is_moment: bool = False


ALWAYS = When()


class Anchor(NamedTuple):
    """Other spans that set the time. "after" and "before" mean the rest of their day."""

    relation: Literal["during", "after", "before", "same_day", "next", "previous"]
    match: "Match"


@dataclass(frozen=True)
class Match:
    """Spans in a time. The fields apply in this order."""

    select: Select
    when: When = ALWAYS
    tests: tuple[Test, ...] = ()
    # For each entity, the times at which it is known not to match.
    negated: bool = False
    # The times at which all the entities match, and for stays are in one place.
    together: bool = False
    edge: Literal["start", "end"] | None = None
    anchor: Anchor | None = None
    within: Windows | None = None
    # An event that starts in the period counts to its end.
    uncut: bool = False
    # Of the whole spans that are left, only the first so many, or with a negative number the last.
    limit: int | None = None


def matching(past: Past, match: Match) -> Spans:
    """Runs a match. What still lasts ends at the record's horizon."""
    when, is_next = match.when, match.anchor is not None and match.anchor.relation in ("next", "previous")
    found = selected(past, match.select, (when.since, when.until))
    if not found.sources:
        return found
    for test in match.tests:
        found = kept(past, found, test) if test.of else found
    found = _negated(past, found) if match.negated else found
    found = _together(found) if match.together else found
    found = _edges(past, found, match.edge) if match.edge else found
    found = until_horizon(past, found, past.now + 1 if when.is_moment else None)
    if match.anchor and is_next:
        return _neighbours(found, matching(past, match.anchor.match), match.anchor.relation == "next")
    within = found.cut(past, windows := windows_of(past, match))
    if when.is_moment and not len(within) and not match.negated and when.since < past.now:
        # "At 14:20" takes in what began during that minute.
        within = found.cut(past, Windows(windows.lows, windows.lows + MINUTE))
    if match.uncut:
        is_event = np.array([source.kind != "visit" for source in within.sources], np.bool_)[within[SOURCE]]
        runs_on = within.begins & is_event & (within[FINISH] != LATEST)
        within.cells[END] = np.where(runs_on, within[FINISH], within[END])
    for test in match.tests:
        within = within if test.of else kept(past, within, test)
    if match.limit:
        numbers = within.whole()[0][NUMBER]
        chosen = numbers[: match.limit] if match.limit > 0 else numbers[match.limit :]
        within = within.taking(np.isin(within[NUMBER], chosen))
    return within


def until_horizon(past: Past, found: Spans, horizon: int | None = None) -> Spans:
    """Ends what still lasts at the horizon, in place."""
    ends = np.minimum(found[END], np.maximum(past.horizon if horizon is None else horizon, found[START]))
    found.cells[END] = np.where(found[FINISH] == LATEST, ends, found[END])
    return found


def windows_of(past: Past, match: Match) -> Windows:
    """Returns the times that a match asks about, up to the present."""
    when = match.when
    windows = Windows.of(when.since, min(when.until, past.now + 1))
    if when.hours or when.weekdays:
        first, last = windows.intersection(Windows.of(past.record.extent[0] - DAY, past.horizon + DAY)).extent
        windows = windows.intersection(recurring(past, first, last, when.hours, when.weekdays))
    if match.anchor and match.anchor.relation not in ("next", "previous"):
        windows = windows.intersection(
            _around(past, matching(past, match.anchor.match), match.anchor.relation)
        )
    return windows if match.within is None else windows.intersection(match.within)


def kept(past: Past, found: Spans, test: Test) -> Spans:
    """Keeps the spans whose property, or whose length in seconds, passes a test."""
    if isinstance(test.value, str):
        words = (str(properties.get(test.of or "")) for properties in properties_of(past, found))
        return found.taking(np.array([fold(word) == fold(test.value) for word in words], np.bool_))
    if test.of:
        return found.taking(test.passes(numbers_of(past, found, test.of)))
    whole, lengths = found.whole()
    return found.taking(np.isin(found[NUMBER], whole[NUMBER][test.passes(lengths / SECOND)]))


def nth(past: Past, found: Spans, order: str, number: int = 1) -> Spans:
    """Returns the span that is nth by "first", "longest", "earliest" in the day or their opposites.

    Spans that tie with it and began at the same time come too.
    """
    whole, lengths = found.whole()
    if order not in ("longest", "shortest") and whole.begins.any() and (order != "last" or whole.begins[-1]):
        # What was going on as the period opened has no time in it.
        whole, lengths = whole.taking(whole.begins), lengths[whole.begins]
    ranks = lengths if order in ("longest", "shortest") else whole[START]
    if order in ("earliest", "latest"):
        ranks = (wall_clock(whole[START], past.snapshot.zone) - DAWN) % DAY
    ranks = -ranks if order in ("last", "latest", "longest") else ranks
    distinct = np.unique(np.stack([ranks, whole[START]]), axis=1)
    if number > distinct.shape[1]:
        return found.taking([])
    rank, start = distinct[:, number - 1]
    return found.taking(np.isin(found[NUMBER], whole[NUMBER][(ranks == rank) & (whole[START] == start)]))


def gaps(found: Spans) -> Spans:
    """Returns the pauses between consecutive spans."""
    reached = np.maximum.accumulate(found[END])
    is_pause = (found[START][1:] > reached[:-1]) & found.begins[1:]
    return Spans.of(Source("gap", "gap"), reached[:-1][is_pause], found[START][1:][is_pause], NOWHERE)


def statistic(name: str, values: Floats, weights: Ints | None = None) -> float:
    """Returns the mean, the median or the standard deviation of a sample of one or more values."""
    if weights is not None and weights.any():
        mean, order = float(np.average(values, weights=weights)), values.argsort()
        median = values[order][weights[order].cumsum().searchsorted(weights.sum() / 2)]
        deviation = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    else:
        mean, median = float(values.mean()), np.median(values)
        deviation = values.std(ddof=1) if len(values) > 1 else 0
    return {"mean": mean, "median": float(median), "deviation": float(deviation)}[name]


def _entities(found: Spans) -> list[int]:
    return list(dict.fromkeys(source.entity for source in found.sources))


def _together(found: Spans) -> Spans:
    own, parts = [found.of_entity(entity) for entity in _entities(found)], []
    if len(own) < 2:
        return found
    source = found.sources[0]._replace(entity=NOWHERE)
    for place in np.unique(found[PLACE]).tolist() if source.kind == "stay" else [NOWHERE]:
        each = (part.taking(part[PLACE] == place) if source.kind == "stay" else part for part in own)
        parts.append(Spans.of(source, *reduce(Windows.intersection, (part.windows for part in each)), place))
    return Spans.joined(parts) if parts else found


def _negated(past: Past, found: Spans) -> Spans:
    parts = []
    for entity in _entities(found):
        own = found.of_entity(entity)
        source = own.sources[0]
        known = Windows.of(past.record.extent[0]) if source.known is None else own.known(past)
        source = source._replace(label=f"not {source.label}" if source.label else "elsewhere")
        parts.append(Spans.of(source, *known.intersection(own.windows.complement()), NOWHERE))
    return Spans.joined(parts)


def _edges(past: Past, found: Spans, edge: str) -> Spans:
    """Returns the moment at which each span began or ended, unless that is only the record's own edge."""
    found, (first, last) = found.whole()[0], past.record.extent
    times, is_real = found[ORIGIN if edge == "start" else FINISH], np.ones(len(found), np.bool_)
    # A record of whole days begins and ends in the middle of something.
    if len(found) and past.snapshot.when(first).time() == time():
        is_real &= times != first
    if len(found) and past.snapshot.when(last - 1).time() >= time(23, 59):
        is_real &= times != last - 1
    for number, source in enumerate(found.sources):
        entity = past.snapshot.thing(source.entity)
        if edge == "start" and source.kind == "state" and source.known and entity and source.label:
            # That a sensor is at rest when it first reports is no change.
            meant, used = (states_meant(entity, word) for word in (source.label, IN_USE))
            if meant and used and meant.isdisjoint(used):
                is_real &= (found[SOURCE] != number) | (times != source.known.extent[0])
    return found.with_columns(dict.fromkeys((START, END, ORIGIN, FINISH), times)).taking(
        (is_real & (times != LATEST))[times.argsort(kind="stable")]
    )


def _around(past: Past, marks: Spans, relation: str) -> Windows:
    lows, highs = marks[START], np.maximum(marks[END], marks[START] + 1)
    if relation == "during" or not len(marks):
        return Windows.covering(lows, highs)
    days = days_over(past, lows.item(0), int(highs.max()))
    begins, ends = (
        days.lows[days.highs.searchsorted(lows, side="right")],
        days.highs[days.highs.searchsorted(highs)],
    )
    return Windows.covering(
        *{"after": (lows, ends), "before": (begins, lows), "same_day": (begins, ends)}[relation]
    )


def _neighbours(found: Spans, marks: Spans, is_after: bool) -> Spans:
    """Returns for each mark all that begins next after it, or that began last before it."""
    labels = {source.label for source in marks.sources} - {None}
    is_anchor = np.array([source.label in labels for source in found.sources], np.bool_)[found[SOURCE]]
    # What takes no time, and is at the mark, is the anchor itself or is part of it.
    found = found.taking(
        ~(np.isin(found[START], marks[START]) & ((found[FINISH] == found[START]) | is_anchor))
    )
    rows = found[START].searchsorted(marks[START]) - (not is_after)
    return found.taking(np.isin(found[START], found[START][rows[(rows >= 0) & (rows < len(found))]]))
