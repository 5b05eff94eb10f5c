"""Appliances: when one runs, from the power sensor of its device, since its plug may be on all the time."""

import re

import numpy as np

from graphmem.core.arrays import Floats, Mask
from graphmem.core.records import Entity, StateRule
from graphmem.core.times import DAY, LATEST, MINUTE
from graphmem.core.units import converted, split_name
from graphmem.core.values import fold
from graphmem.episodic.episodes.units import unit_of
from graphmem.episodic.history.kinds import IN_USE, kind_of, quantity_of, states_meant, table
from graphmem.episodic.history.past import Past, are_summaries
from graphmem.episodic.history.readings import Readings, readings_of
from graphmem.episodic.history.sources import rules_named
from graphmem.episodic.history.span_table import Source, Spans
from graphmem.episodic.history.windows import Windows

RUNNING = "running"
RUNNING_WORDS = (RUNNING, "run", IN_USE, "used", "active")

# The level is found from the readings of so long a time, up to the latest.
SAMPLE = 56 * DAY
# An appliance rests at no more than the power that it stays under for this share of the time.
RESTING_SHARE = 0.2
# It runs from the highest of: so many watts, twice its rest, and this share of the power at which it works.
LEAST_WATTS, WORKING_SHARE = 5, 0.01
# A programme's pauses, as while the laundry soaks, are shorter than this.
PAUSE = 5 * MINUTE


def is_power_sensor(entity: Entity) -> bool:
    return not entity.state_counts and getattr(quantity_of(entity), "key", None) == "power"


def is_of_appliance(entity: Entity) -> bool:
    """True for a plug and a power sensor, which go by the name of their device too."""
    return is_power_sensor(entity) or kind_of(entity).key == "switch"


def power_sensor_of(past: Past, entity: Entity) -> Entity | None:
    """Returns the sensor that tells whether the entity runs: itself, or the one of its device or its name.

    None is for an entity whose own states tell that, as a fan's do, or that has no such sensor.
    """
    if is_power_sensor(entity):
        return entity
    if not _is_plug(entity):
        return None
    sensors, device = list(filter(is_power_sensor, past.entities())), entity.properties.get("device")
    sensors = [each for each in sensors if each.properties.get("device") == device]
    named = [each for each in sensors if _appliance_name(each) == _appliance_name(entity)]
    if not named and device is not None:
        # Of a device's several switches, such as a strip's outlets or a child lock, only a name can tell.
        plugs = [
            each for each in past.entities() if _is_plug(each) and each.properties.get("device") == device
        ]
        named = sensors if len(plugs) == 1 or fold(entity.label) == fold(str(device)) else []
    return named[0] if len(named) == 1 else None


def appliance_of(past: Past, sensor: Entity) -> Entity:
    """Returns the plug whose power a sensor measures, or else the sensor."""
    own, device = _appliance_name(sensor), sensor.properties.get("device")
    near = (e for e in past.entities() if _is_plug(e) and (device or _appliance_name(e) == own))
    same = (e for e in near if e.properties.get("device") == device)
    return next((plug for plug in same if power_sensor_of(past, plug) == sensor), sensor)


def running_spans(past: Past, entity: Entity, word: str, period: tuple[int, int]) -> Spans | None:
    """Returns the entity's runs near the period, or None if `word` or its power can't tell of any."""
    if fold(word) not in RUNNING_WORDS or fold(word) in map(fold, entity.state_counts):
        return None
    if (sensor := power_sensor_of(past, entity)) is None:
        return None
    defined = [each.state_rules[name] for each in (entity, sensor) for name in rules_named(each, RUNNING)]
    if (rule := next(iter(defined), None) or _found_rule(past, sensor)) is None:
        return None
    # A run that began before the period is found from its beginning, so that it isn't counted as a start.
    readings = _exact(past, sensor, period[0] - DAY, period[1] + rule.bridge)
    above, below = -np.inf if rule.above is None else rule.above, np.inf if rule.below is None else rule.below
    holds = (readings.lowest > above) & (readings.highest < below)
    # Where thinning has left only a stretch's extremes, it may be open whether that was a run.
    is_known = holds | (readings.highest <= above) | (readings.lowest >= below)
    known = Windows.covering(readings.starts[is_known], readings.ends[is_known])
    source = Source("state", RUNNING, entity.seq, known, None if defined else _explained(sensor, above))
    found = Spans.of(source, readings.starts[holds], readings.ends[holds], readings.places[holds])
    return found.bridged(max(rule.bridge, 1))


def as_of_plug(past: Past, entity: Entity, found: Spans) -> Spans:
    """Adds a remark to the states of a plug that is always on, lest they be taken for its appliance's."""
    if list(entity.state_counts) != ["on"] or (sensor := power_sensor_of(past, entity)) is None:
        return found
    remark = f"That is its plug; {sensor.label} tells when it runs."
    return Spans(found.cells, tuple(source._replace(remark=remark) for source in found.sources))


def running_level(levels: Floats, weights: Floats, least: float) -> float | None:
    """Returns the power above which an appliance runs, or None if it is never seen both to rest and to work.

    Each level counts by its weight in time. It works at the power at which it uses half of its energy.
    """
    order = levels.argsort()
    levels, weights = levels[order], weights[order]
    rest = max(_quantile(levels, weights, RESTING_SHARE), 0)
    works = levels > max(least, 2 * rest)
    if not works.any():
        return None
    working = _quantile(levels[works], (levels * weights)[works], 0.5)
    level = float(f"{max(least, 2 * rest, WORKING_SHARE * working):.2g}")
    return level if working >= 2 * level else None


def _found_rule(past: Past, sensor: Entity) -> StateRule | None:
    last = min(int(past.sightings(sensor).untils.max(initial=0)), past.now)
    readings = _exact(past, sensor, last - SAMPLE, LATEST)
    starts, ends = readings.starts.clip(last - SAMPLE), readings.ends.clip(None, max(last, past.horizon) + 1)
    if not (rows := ends > starts).any():
        return None
    unit = unit_of(sensor)
    least = converted(LEAST_WATTS, "W", unit) if unit in table().quantities["power"].units else LEAST_WATTS
    level = running_level(readings.levels[rows], (ends - starts)[rows].astype(np.float64), least)
    return None if level is None else StateRule(level, None, PAUSE)


def _exact(past: Past, sensor: Entity, since: int, until: int) -> Readings:
    """Returns the readings that held for a while, without the hourly summaries, which blur a run."""
    readings, track = readings_of(past, sensor, since, until), past.sightings(sensor)
    is_summary: Mask = are_summaries(past.snapshot, track.steps)
    is_exact = readings.ends > readings.starts
    for start, end in zip(track.times[is_summary].tolist(), track.untils[is_summary].tolist(), strict=True):
        is_exact[slice(*readings.starts.searchsorted([start, end + 1]))] = False
    return readings.taking(is_exact)


def _explained(sensor: Entity, level: float) -> str:
    unit = unit_of(sensor)
    return f"Running means that {sensor.label} reads above {level:g}{f' {unit}' if unit else ''}."


def _quantile(levels: Floats, weights: Floats, share: float) -> float:
    return levels.item(int(weights.cumsum().searchsorted(share * weights.sum())))


def _is_plug(entity: Entity) -> bool:
    """True for a switch, and for anything else whose states have never shown it at rest."""
    if not entity.state_counts:
        return False
    key, used = kind_of(entity).key, states_meant(entity, IN_USE) or frozenset()
    return key in ("switch", "plug") or (not key and used.issuperset(map(fold, entity.state_counts)))


def _appliance_name(entity: Entity) -> list[str]:
    """Returns "washer" for "Washer plug", "Washer Power (W)" and "sensor.washer_power"."""
    words = re.findall(r"[^\W_]+", re.sub(r"^[a-z_]+\.(?=\w+$)", "", fold(split_name(entity.label)[0])))
    return [word for word in words if word not in table().of_appliances]
