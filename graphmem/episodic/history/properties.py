"""The properties that observations gave with their events and sightings, such as a run's distance."""

from typing import Any

import numpy as np

from graphmem.core.arrays import Floats
from graphmem.core.records import NOWHERE
from graphmem.core.units import split_name
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.readings import Meaning, Readings
from graphmem.episodic.history.span_table import END, PLACE, SOURCE, START, STEP, Spans

# Each is read from its observation's record, which costs as much as so many pieces.
_RECORD_COST = 30


def properties_of(past: Past, found: Spans) -> list[dict[str, Any]]:
    """Returns each span's properties: its observation's, and its entity's in that observation."""
    past.spend(_RECORD_COST * len(found))
    numbers = np.unique(found[STEP][found[STEP] != NOWHERE])
    steps = {step.number: step for step in past.steps.steps(numbers)}
    properties = []
    for number, source in zip(found[STEP].tolist(), found[SOURCE].tolist(), strict=True):
        step, entity = steps.get(number), found.sources[source].entity
        own = [seen.properties for seen in step.sightings if seen.entity == entity] if step else []
        properties.append(((step and step.properties) or {}) | ((own and own[0]) or {}))
    return properties


def numbers_of(past: Past, found: Spans, name: str) -> Floats:
    """Returns each span's value of a property, or NaN if it has no number there."""
    values = (properties.get(name) for properties in properties_of(past, found))
    return np.array([value if type(value) in (int, float) else np.nan for value in values], np.float64)


def as_readings(past: Past, found: Spans, name: str) -> Readings:
    """Returns a property's numbers as amounts, one at the start of each span that has one."""
    found = found.whole()[0]
    values, (label, unit) = numbers_of(past, found, name), split_name(name)
    starts = found[START]
    ends = np.minimum(found[END], np.append(starts[1:], found[END][-1:]))
    readings = Readings.plain(
        Meaning(label, unit, "amount", is_plain=True), starts, ends, found[PLACE], values
    )
    return readings.taking(~np.isnan(values))
