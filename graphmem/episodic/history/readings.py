"""One sensor's readings as columns, with their unit, their state class and a meter's rises."""

import re
from typing import NamedTuple, Self, cast

import numpy as np

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.core.records import Entity
from graphmem.core.times import DAY, LATEST
from graphmem.core.units import StateClass
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import StoredReadings
from graphmem.episodic.episodes.tracks import Sightings
from graphmem.episodic.episodes.units import unit_of
from graphmem.episodic.history import meters
from graphmem.episodic.history.kinds import quantity_of
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.states import reports_of
from graphmem.episodic.history.stays import places_at

METERS = ("total_increasing", "total")
# How many of the latest readings a state class is inferred from.
SAMPLE = 500
_NAMED_METER = re.compile(r"(?i)(?<![a-z])(meter|counter|odometer|mileage|total)(?![a-z])")
# Home Assistant allows these device classes only for meters.
_FILED_AS_METER = ("energy", "gas", "water")


class Meaning(NamedTuple):
    """What readings are of. `state_class` is None where that is unclear."""

    label: str
    unit: str | None
    state_class: StateClass | None
    # Whether each reading counts alike in a mean, and not by how long it held.
    is_plain: bool


class Readings(NamedTuple):
    """Each reading, and what is known of the time up to the next, thinned readings included."""

    meaning: Meaning
    starts: Ints
    # The next reading or gap, or LATEST.
    ends: Ints
    places: Ints
    # As reported, and without a meter's glitches.
    reported: Floats
    values: Floats
    counts: Ints
    lowest: Floats
    highest: Floats
    # The mean over time, and the sum.
    levels: Floats
    totals: Floats
    # What a meter has counted since the reading before.
    rises: Floats

    @classmethod
    def plain(cls, meaning: Meaning, starts: Ints, ends: Ints, places: Ints, values: Floats) -> Self:
        ones, unknown = np.ones(len(values), np.int64), np.full(len(values), np.nan)
        return cls(
            meaning, starts, ends, places, values, values, ones, values, values, values, values, unknown
        )

    def taking(self, rows: Mask | Ints | slice) -> Self:
        return type(self)(self.meaning, *(column[rows] for column in self[1:]))  # type: ignore[arg-type]


def has_readings(past: Past, entity: Entity) -> bool:
    return bool((past.steps.entity(entity.seq).states == pages.READING).any())


def meaning_of(past: Past, entity: Entity) -> Meaning:
    """Returns what a sensor's readings mean. A state class that wasn't given is inferred."""
    track = past.steps.entity(entity.seq)
    track = track.taking(track.states == pages.READING)
    counts = track.details >> pages.COUNT_SHIFT
    state_class = cast(StateClass | None, entity.state_class) or _inferred(past, entity, track, counts)
    pace = (track.untils.max() - track.times[0]) / (counts.sum() - 1) if counts.sum() > 2 else 0
    # A wearable's or a diary's one figure a day is that day's, whenever it was written down.
    is_daily = 0.9 * DAY <= pace <= 1.3 * DAY and state_class not in METERS
    return Meaning(entity.label, unit_of(entity), state_class, state_class == "amount" or bool(is_daily))


def readings_of(past: Past, entity: Entity, since: int, until: int) -> Readings:
    """Returns the readings of a period, the one that held as it began, and maybe others near it."""
    track, meaning = past.sightings(entity), meaning_of(past, entity)
    if meaning.state_class == "total_increasing":
        # A fall is judged by the readings on both sides of it.
        later = track.times[track.rows_before(until + meters.LONGEST_GLITCH) :][:1].tolist() or [LATEST]
        since, until = since - meters.LONGEST_GLITCH, later[0] + 1
    stored = stored_readings(past, entity, since, until)
    known = int(stored.times.searchsorted(past.now, side="right"))
    times, values = stored.times[:known], stored.values[:known]
    ends = np.append(times[1:], LATEST)[:known]
    if ((track.states == pages.GAP) | (track.states >= 0)).any():
        reports = reports_of(past.steps, entity.seq, track, past.now)
        gaps = np.append(reports.times[reports.codes != pages.READING], LATEST)
        ends = np.minimum(ends, gaps[gaps.searchsorted(times, side="right")])
    if meaning.state_class == "amount" and known > 1:
        ends = np.minimum(ends, times + int(np.median(np.diff(times)) * 25 // 24))
    found = Readings.plain(meaning, times, ends, places_at(track, times), values)
    if meaning.state_class == "total_increasing":
        levels, rises, _ = meters.counted(times, values)
        found = Readings.plain(meaning, times, ends, found.places, levels)._replace(
            reported=values, rises=rises
        )
    elif meaning.state_class == "total":
        found = found._replace(rises=np.diff(values, prepend=values[:1]))
    return _with_thinned(found, stored) if stored.thinned.shape[1] and known else found


def stored_readings(past: Past, entity: Entity, since: int, until: int) -> StoredReadings:
    if past.stream is None:
        return past.steps.readings(entity.seq, since, until)
    # Saved readings don't say whose stream they are, so those of one stream come from the records.
    track = past.sightings(entity)
    steps = past.steps.steps(np.sort(track.steps[track.states == pages.READING]))
    sightings = ((step, seen) for step in steps for seen in step.sightings if seen.entity == entity.seq)
    return StoredReadings.of(*(table[1:] for table in pages.reading_tables(sightings)))


def _inferred(past: Past, entity: Entity, track: Sightings, counts: Ints) -> StateClass | None:
    quantity = quantity_of(entity)
    if quantity is not None and (not quantity.adds_up or "/kWh" in (entity.unit or "")):
        return "measurement"
    if not len(track):
        return None
    first = max(len(counts) - 1 - int(counts[::-1].cumsum().searchsorted(SAMPLE)), 0)
    stored = past.steps.readings(entity.seq, track.times.item(first), LATEST)
    times, values = stored.times[-SAMPLE:], stored.values[-SAMPLE:]
    is_named_one = entity.category in _FILED_AS_METER or bool(_NAMED_METER.search(entity.label))
    # Of a sensor that could measure anything, a few rises are no more than a warm morning.
    is_enough = is_named_one or quantity is not None or np.ptp(times) > 2 * DAY
    if is_enough and meters.rises_like_a_meter(values, is_named_one=is_named_one):
        return "total_increasing"
    return "amount" if quantity is not None and meters.varies_like_amounts(times, values) else None


def _with_thinned(found: Readings, stored: StoredReadings) -> Readings:
    """Lays the figures of the readings that thinning removed over those that it kept."""
    found, times = found.taking(np.arange(len(found.starts))), found.starts
    thinned, stretches = (table[:, table[0] <= times[-1]] for table in (stored.thinned, stored.stretches))
    rows = times.searchsorted(thinned[0], side="right") - 1
    lowest, highest, mean, increase = np.ascontiguousarray(thinned[2:]).view(np.float64)
    found.counts[rows] += thinned[1]
    found.lowest[rows], found.highest[rows], found.levels[rows] = lowest, highest, mean
    found.totals[rows] += np.where(lowest == highest, lowest * thinned[1], np.nan)
    if found.meaning.state_class == "total_increasing":
        # Format 2 thinned a meter's resets away, and kept only what it had counted.
        after = np.minimum(rows + 1, len(times) - 1)
        was_reset = (increase > 0) & (highest > found.values[after])
        found.rises[after[was_reset]] = increase[was_reset]
    firsts = times.searchsorted(stretches[0], side="right") - 1
    found.totals[firsts] = found.values[firsts] + np.ascontiguousarray(stretches[2]).view(np.float64)
    # A reading that came late, into a stretch that was thinned already, held for no time that is known.
    beyonds = times.searchsorted(stretches[1])
    for first, beyond in zip(firsts[beyonds > firsts + 1], beyonds[beyonds > firsts + 1], strict=True):
        found.levels[first:beyond] = found.levels[first]
    return found
