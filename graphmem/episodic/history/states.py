"""An entity's states in order of time, whatever the order in which they were reported."""

from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import Seen, Step
from graphmem.core.times import LATEST
from graphmem.episodic.episodes.history_pages import GAP, NO_STATE, READING
from graphmem.episodic.episodes.repeats import repeat_times
from graphmem.episodic.episodes.series import times_of
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.episodic.episodes.tracks import Sightings


class Reports(NamedTuple):
    """When an entity told its state, the state's code, and the step that told it."""

    times: Ints
    codes: Ints
    steps: Ints


def reports_of(history: StepIndex, entity: int, track: Sightings, now: int = LATEST) -> Reports:
    """A sighting stands for its repeats. They count apart only where a late report falls between them."""
    told = track.taking(track.states != NO_STATE)
    times, codes, steps = [told.times], [told.states], [told.steps]
    overlapped = np.flatnonzero(interleaved(told.times, told.untils))
    for row, step in zip(overlapped.tolist(), history.steps(told.steps[overlapped]), strict=True):
        later = np.array(_times_told(step, _sighting(step, entity))[1:], np.int64)
        later = later[later <= now]
        times.append(later)
        codes.append(np.full_like(later, told.states[row]))
        steps.append(np.full_like(later, step.number))
    reports = Reports(*map(np.concatenate, (times, codes, steps)))
    if not len(overlapped):
        return reports
    order = np.lexsort((reports.steps, reports.times))
    return Reports(*(column[order] for column in reports))


def interleaved(times: Ints, untils: Ints) -> Mask:
    """Marks the runs of repeats, in order of their first times, that another report falls within."""
    has_later = np.append(untils[:-1] > times[1:], False)[: len(times)]
    if not has_later.any():
        return has_later
    has_later[1:] |= (np.maximum.accumulate(untils)[:-1] > times[1:]) & (untils > times)[1:]
    return has_later


def state_at(history: StepIndex, entity: int, at: int) -> str | float | None:
    """The last state or reading that was told by then. A gap keeps the one before it."""
    track = history.entity(entity)
    codes = track.states[: track.rows_before(at + 1)]
    rows = np.flatnonzero((codes != NO_STATE) & (codes != GAP))
    if not len(rows):
        return None
    last, untils = rows.item(-1), track.untils
    # Those that were still being repeated when the last one began may have had the last word.
    rivals = rows[untils[rows] >= track.times[last]]
    if len(rivals) == 1 and untils[last] <= at:
        return track.values.item(last) if codes[last] == READING else history.state_name(codes.item(last))
    said = []
    for step in history.steps(track.steps[rivals]):
        seen = _sighting(step, entity)
        times = [time for time in _times_told(step, seen) if time <= at]
        said.append((times[-1], step.number, seen.values[len(times) - 1] if seen.values else seen.state))
    return max(said, key=lambda each: each[:2])[2]


def _sighting(step: Step, entity: int) -> Seen:
    return next(seen for seen in step.sightings if seen.entity == entity)


def _times_told(step: Step, seen: Seen) -> list[int]:
    if step.intervals:
        return times_of(step)
    if seen.repeats is not None:
        return [step.time, *(step.time + repeat_times(seen)).tolist()]
    return [step.time, seen.until] if seen.until > step.time else [step.time]
