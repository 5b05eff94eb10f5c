"""Answers about a sensor's readings or a property's numbers: a value, an extreme, a mean or a total."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity
from graphmem.core.units import conversion
from graphmem.episodic.history.calendar import Calendar
from graphmem.episodic.history.grouping import covered, known_times, summed_up
from graphmem.episodic.history.kinds import quantity_of
from graphmem.episodic.history.plan import statistic, windows_of
from graphmem.episodic.history.properties import as_readings
from graphmem.episodic.history.readings import METERS, Readings, has_readings, readings_of
from graphmem.episodic.history.span_table import NUMBER
from graphmem.episodic.history.spans import reading_results, reading_spans
from graphmem.episodic.history.windows import Windows
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.amounts import chosen
from graphmem.retrieval.questions.executor.lowering import (
    alternatives,
    check_recorded,
    coverage_remarks,
    entities_of,
    found_by,
    lowered,
)
from graphmem.retrieval.questions.executor.scene import Result, Scene, series_of
from graphmem.retrieval.questions.executor.tallies import calendar_for, slot_keys
from graphmem.retrieval.questions.executor.wording import opening, shown, the
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, MAX_EVIDENCE, Filters, Query

_COLUMNS = {
    "most": "max",
    "least": "min",
    "mean": "mean",
    "first": "first",
    "last": "last",
    "increase": "increase",
}
_NAMES = {"most": "highest", "least": "lowest", "deviation": "standard deviation"}
# A day with less of its time recorded is left out of averages and of the search for the least.
_WHOLE = 0.9


@dataclass
class Sensor:
    """Readings in the unit that was asked for, and the times that were asked about."""

    readings: Readings
    asked: Windows
    known: Windows
    name: str
    # Its readings are a rate, so their total is their integral.
    is_rate: bool = False

    def unit(self, figure: str) -> str | None:
        unit = self.readings.meaning.unit
        return f"{unit}h" if unit and figure == "total" and self.is_rate else unit

    @property
    def plain_figure(self) -> str:
        """What stands for a period if the question doesn't say."""
        return "total" if self.readings.meaning.state_class in (*METERS, "amount") else "mean"


def reading(scene: Scene, query: Query) -> Result:
    options = alternatives(query)
    sensor = _only(scene, query, options)
    if query.per is None:
        return _figure(scene, query, options, sensor, query.pick or query.figure, query.unit)
    figure = query.figure or sensor.plain_figure
    sizes, unit = _per_slot(
        scene, sensor, query.per, figure, query.unit, whole=query.pick not in ("each", "most")
    )
    value, manner = chosen(query, sizes)
    said = f"the {_NAMES.get(figure, figure)} of {sensor.name} was {shown(value, unit)}{manner}"
    said += wording.anchored(scene, query)
    return Result(
        value, opening(scene, options) + said, (), series_of(sizes, unit), unit, _remarks(scene, sensor)
    )


def extreme(scene: Scene, query: Query) -> Result:
    """Answers when the highest or the lowest reading was."""
    sensor = _only(scene, query, alternatives(query))
    found = _figure(scene, query, [query], sensor, query.pick, query.unit)
    return replace(found, value=found.evidence[0].start, unit=None)


def by_option(scene: Scene, query: Query) -> list[Result]:
    """Returns the same figure for each option, all in one unit."""
    results: list[Result] = []
    for option in alternatives(query):
        unit = results[0].unit if results else query.unit
        results.append(_figure(scene, query, [option], _only(scene, query, [option]), query.figure, unit))
    return results


def by_key(scene: Scene, query: Query) -> tuple[dict[Any, float], str | None, str, list[str]]:
    """Returns a figure for each day, sensor or place, its unit, a clause that words it, and remarks."""
    limit = query.having and {">": "most", ">=": "most", "==": "mean"}.get(query.having.op, "least")
    if query.want in CALENDAR_KEYS:
        sensor = _only(scene, query, alternatives(query))
        is_level = sensor.plain_figure == "mean" and query.want == "day" and not sensor.is_rate
        figure = query.figure or (limit or query.pick if is_level else None) or sensor.plain_figure
        sizes, unit = _per_slot(
            scene, sensor, query.want, figure, query.unit, whole="least" in (query.pick, limit)
        )
        clause, remarks = (
            f"when the {_NAMES.get(figure, figure)} of {sensor.name} was",
            _remarks(scene, sensor),
        )
    elif query.want in ("entity", "place"):
        sizes, unit, figure = {}, query.unit, query.figure or "reading"
        for entity in entities_of(scene, query):
            own = query.model_copy(update={"entities": [entity.id], "kind": None})
            found = _figure(scene, query, [own], _only(scene, query, [own]), query.figure, unit)
            key = (
                entity.label if query.want == "entity" else scene.snapshot.label(entity.place) or entity.label
            )
            if key in sizes:
                raise Declined(f"Several sensors stand for {the(key)}")
            sizes[key], unit = found.value, found.unit
        clause, remarks = f"whose {_NAMES.get(figure, figure)} {wording.be(False, scene.is_now(query))}", []
    else:
        raise Declined("Readings can rank only times, things and places")
    tests = [wording.bound(query.having, None, unit)] if query.having else []
    tests += [wording.ordinal(_NAMES[query.pick], query.nth)] if query.pick in _NAMES else []
    return sizes, unit, f"{clause} {' and '.join(tests) or 'known'}", remarks


def _only(scene: Scene, query: Query, options: list[Filters]) -> Sensor:
    """Returns the one sensor that the options mean, or the property of their spans."""
    if query.property is not None:
        found = found_by(scene, query, options)
        readings = as_readings(scene, found.spans, query.property)
        name = f"{the(readings.meaning.label)} when {wording.restated(scene, Query(want='time'), options)}"
        if not len(readings.starts):
            raise Declined(f"There is no record of {name}")
        return Sensor(readings, found.asked, found.known, name)
    sensors: list[Entity] = list({e.seq: e for each in options for e in entities_of(scene, each)}.values())
    if len(sensors) != 1 or not has_readings(scene, sensors[0]):
        raise Declined("Readings are those of one entity that has reported numbers")
    narrowing = (
        "events",
        "locations",
        "exclude",
        "state",
        "above",
        "below",
        "edge",
        "of",
        "where",
        "negated",
    )
    if (query.limit and query.want not in CALENDAR_KEYS) or any(
        each.model_dump(include={*narrowing}, exclude_defaults=True) for each in options
    ):
        raise Declined("Readings can be narrowed only by time")
    asked = Windows.union(*(windows_of(scene, lowered(scene, query, each)) for each in options))
    readings, quantity = readings_of(scene, sensors[0], *asked.extent), quantity_of(sensors[0])
    is_rate = quantity is not None and quantity.key == "power"
    return Sensor(readings, asked, known_times(scene, readings), the(sensors[0].label), is_rate)


def _figure(
    scene: Scene, query: Query, options: list[Filters], sensor: Sensor, figure: str | None, unit: str | None
) -> Result:
    readings, first = sensor.readings, options[0]
    is_open = not (
        first.since or first.until or first.hours or first.weekdays or wording.anchored(scene, query)
    )
    if not query.property and (first.at is not None or (figure is None and is_open)):
        return _at(scene, sensor, first, unit)
    figure = figure or sensor.plain_figure
    if figure == "increase" and readings.meaning.state_class not in METERS:
        old, new = (_figure(scene, query, options, sensor, end, unit) for end in ("first", "last"))
        ends = (f"{shown(each.value, each.unit)} at {shown(each.evidence[0].start)}" for each in (old, new))
        if not (value := round(new.value - old.value, 9)):
            raise Declined(f"The first and the last reading of {sensor.name} in that time are the same")
        said = f"{sensor.name} {'fell' if value < 0 else 'rose'} by {shown(abs(value), new.unit)}"
        said += f", from {' to '.join(ends)}"
        return replace(new, value=value, text=said, evidence=[*old.evidence, *new.evidence])
    sizes, unit = _per_slot(
        scene, sensor, None, "mean" if figure in ("median", "deviation") else figure, unit
    )
    value, spans = sizes[None], reading_spans(scene, readings, sensor.asked)
    # A period without a reading of its own has the one that held throughout.
    is_own = figure not in ("mean", "median", "deviation") or readings.meaning.is_plain
    spans = spans.taking(spans.begins) if is_own and spans.begins.any() else spans
    rows, when = spans[NUMBER], ""
    if figure in ("median", "deviation"):
        if (readings.lowest[rows] != readings.highest[rows]).any():
            raise Declined("Those readings have been thinned, and only their extremes and means are left")
        scale, offset = _conversion(sensor.unit(figure), unit)
        value = statistic(
            figure,
            readings.values[rows] * scale + offset,
            None if readings.meaning.is_plain else spans.lengths,
        )
    elif figure in ("most", "least", "first", "last"):
        row = {
            "most": int(readings.highest[rows].argmax()),
            "least": int(readings.lowest[rows].argmin()),
            "first": 0,
            "last": -1,
        }
        spans = spans.taking([row[figure]])
    evidence = reading_results(scene, readings, spans.taking(slice(-MAX_EVIDENCE, None)))
    when = f", at {shown(evidence[0].start)}" if figure in ("most", "least", "first", "last") else ""
    noun = _NAMES.get(figure, figure) + " value" * bool(when)
    told = f"{sensor.name} came to" if figure in ("total", "increase") else f"the {noun} of {sensor.name} was"
    when += " in all" * (is_open and figure in ("total", "increase") and not query.limit)
    said = f"{told} {shown(value, unit)}{wording.anchored(scene, query)}{when}"
    return Result(
        value, opening(scene, options) + said, evidence, unit=unit, remarks=_remarks(scene, sensor, unit)
    )


def _at(scene: Scene, sensor: Sensor, filters: Filters, unit: str | None) -> Result:
    """Answers with the reading that held at one moment, by default now."""
    readings, at = sensor.readings, scene.now if filters.at is None else scene.snapshot.micros(filters.at)
    held = np.flatnonzero((readings.starts <= at) & ((readings.ends > at) | readings.meaning.is_plain))[-1:]
    if not len(held) or at > scene.now:
        raise Declined(f"There is no reading of {sensor.name} for that time")
    scale, offset = _conversion(readings.meaning.unit, unit)
    value, unit = (
        readings.values.item(held[0]) * scale + offset,
        readings.meaning.unit and (unit or readings.meaning.unit),
    )
    evidence = reading_results(
        scene, readings.taking(held), reading_spans(scene, readings.taking(held), Windows.of())
    )
    said = f"{sensor.name} {wording.be(False, scene.is_now(filters) or not filters.at)} {shown(value, unit)}"
    return Result(
        value,
        f"{opening(scene, [filters])}{said}, as reported at {shown(evidence[0].start)}",
        evidence,
        unit=unit,
    )


def _per_slot(
    scene: Scene, sensor: Sensor, key: str | None, figure: str, unit: str | None, *, whole: bool = False
) -> tuple[dict[Any, float], str | None]:
    """Returns a figure for each day or other slot, and its unit.

    With `whole`, totals of partial ones are left out.
    """
    if key is not None and key not in CALENDAR_KEYS:
        raise Declined("Readings can be taken for each hour, day, week, month or year")
    calendar: Calendar = calendar_for(scene, sensor.asked, key, sensor.known.extent[1])
    groups = summed_up(scene, [(None, sensor.readings)], calendar)
    if not groups.keys or (
        figure in ("total", "increase") and len(sensor.readings.starts) < 2 - sensor.readings.meaning.is_plain
    ):
        check_recorded(scene, sensor.asked, sensor.known, sensor.name)
        raise Declined(f"There is no reading of {sensor.name} for that time")
    column = groups.columns[_COLUMNS.get(figure) or ("integral" if sensor.is_rate else "sum")]
    if np.isnan(column).any():
        meaning = (
            "are levels, which don't add up"
            if sensor.readings.meaning.state_class == "measurement"
            else ("are not known to be a meter's or amounts; a `state_class` would say")
        )
        raise Declined(f"The readings of {sensor.name} {meaning}")
    rows = np.ones(len(column), np.bool_)
    if whole and figure == "total" and not sensor.readings.meaning.is_plain:
        full = covered(Windows.of(), calendar_for(scene, Windows.of(), key))
        rows = covered(sensor.known, calendar)[groups.slots] >= _WHOLE * np.median(full)
        rows = rows if rows.any() else ~rows
    scale, offset = _conversion(sensor.unit(figure), unit)
    names, sizes = slot_keys(scene, calendar, key), (column * scale + offset).round(9)[rows].tolist()
    return dict(zip((names[slot] for slot in groups.slots[rows]), sizes, strict=True)), sensor.unit(
        figure
    ) and (unit or sensor.unit(figure))


def _conversion(unit: str | None, wanted: str | None) -> tuple[float, float]:
    try:
        return conversion(unit, wanted) if unit and wanted else (1, 0)
    except InvalidInput as error:
        raise Declined(f"The readings are in {unit}, and {error}") from None


def _remarks(scene: Scene, sensor: Sensor, unit: str | None = "") -> list[str]:
    no_unit = ["Its unit wasn't recorded, so that is its readings times hours."] * (
        sensor.is_rate and unit is None
    )
    return coverage_remarks(scene, sensor.asked, sensor.known) + no_unit
