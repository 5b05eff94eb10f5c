"""Readings: a sensor's value, its extremes, its mean and a meter's increase, and when an extreme was."""

from dataclasses import replace

import numpy as np

from graphmem.core.records import Entity
from graphmem.core.times import LATEST
from graphmem.episodic.history import intervals
from graphmem.episodic.history.measure import measured
from graphmem.episodic.history.spans import span_results
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.matching import windows_of
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.standing import state_of
from graphmem.retrieval.questions.executor.wording import shown
from graphmem.retrieval.questions.schema import MAX_EVIDENCE, Query

_FIGURES = {"most": "highest reading", "least": "lowest reading", "mean": "mean over time"}


def reading(scene: Scene, query: Query) -> Result:
    sensor = _sensor(scene, query)
    since, until = scene.period(query)
    if query.at is not None or (
        query.pick is None and (query.since, query.until, query.hours) == (None,) * 3
    ):
        found = state_of(scene, sensor, since if query.at else scene.now)
        return found or Result([], f"{sensor.label} had no reading{wording.period(query)}")
    selection = scene.selection(since, until)
    spans = selection.within(intervals.reading_spans(selection, sensor))
    lows, highs = windows_of(scene, query, *scene.record)
    ends = np.where(spans.ends == LATEST, np.maximum(scene.record[1], spans.starts), spans.ends)
    # How much of the windows lies before each time.
    edges = np.stack([lows, highs], 1).ravel().clip(*scene.record)
    reached = np.append(0, (np.diff(edges) * (np.arange(len(edges) - 1) % 2 == 0)).cumsum())
    own = np.stack([lows, highs], 1).ravel().searchsorted(spans.starts, side="right") % 2 == 1
    held = (
        np.interp(ends, edges, reached) - np.interp(spans.starts, edges, reached) if len(edges) else 0 * ends
    )
    # As in `measure`, a period without a reading of its own has the one that held throughout.
    rows = np.flatnonzero(own if own.any() else held > 0)
    if not len(rows):
        return Result([], f"{sensor.label} had no reading{wording.period(query)}")
    assert spans.values is not None
    known, pick = spans.values, query.pick or "mean"
    if pick == "mean":
        value = np.average(known.levels, weights=held) if held.any() else known.values[rows].mean()
    elif pick == "increase":
        value = known.rises[own].sum()
    else:
        column = {"most": known.highest, "least": known.lowest}.get(pick, known.values)[rows]
        row = {"most": int(column.argmax()), "least": int(column.argmin()), "first": 0, "last": -1}[pick]
        value, rows = column[row], rows[[row]]
    evidence = list(span_results(selection, spans.taking(rows[-MAX_EVIDENCE:])))
    figure = _FIGURES.get(pick, pick if pick == "increase" else f"{pick} reading")
    said = f"The {figure} of {sensor.label}{wording.period(query)} was {shown(float(value))}"
    when = "" if pick in ("mean", "increase") else f", on {shown(evidence[0].start)}"
    return Result(float(value), said + when, evidence)


def extreme(scene: Scene, query: Query) -> Result:
    """When the highest or lowest reading was, or on which day. A meter's days go by what it counted."""
    if query.pick not in ("most", "least") or query.want not in ("time", "day"):
        raise Declined("Readings can rank only times and days, by the most or the least")
    if (
        query.want == "day"
        and not (query.hours or query.weekdays)
        and is_meter(scene, sensor := _sensor(scene, query))
    ):
        selection = scene.selection(*scene.period(query))
        days = measured(
            selection, [selection.within(intervals.reading_spans(selection, sensor))], "day", None
        )
        best = (max if query.pick == "most" else min)(days, key=lambda day: day.increase or 0, default=None)
        if best is not None and best.start is not None:
            said = f"{sensor.label} rose {query.pick}{wording.period(query)} on {shown(best.start.date())}"
            return Result(best.start.date(), f"{said}, by {shown(best.increase)}")
    found = reading(scene, query)
    if not found.evidence:
        return replace(found, value=[])
    moment = found.evidence[0].start
    return replace(found, value=moment if query.want == "time" else moment.date())


def is_meter(scene: Scene, sensor: Entity) -> bool:
    """Whether its readings rise, and fall only when it is reset."""
    known = intervals.reading_spans(scene.selection(), sensor).values
    assert known is not None
    steps = np.diff(known.values)
    return bool((known.rises >= 0).all() and (steps > 0).sum() > 4 * (steps < 0).sum())


def _sensor(scene: Scene, query: Query) -> Entity:
    sensors = scene.named(query.entities, Entity)
    if len(sensors) != 1 or not scene.has_readings(sensors[0]):
        raise Declined("Readings are those of one entity that has reported numbers")
    others = (query.events, query.locations, query.exclude, query.state, query.options, query.edge, query.of)
    if any(others) or (query.above, query.below, query.after, query.before, query.during) != (None,) * 5:
        raise Declined("Readings can be narrowed only by time")
    return sensors[0]
