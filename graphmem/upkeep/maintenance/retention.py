"""Retention: thinning old readings to hourly figures, and dropping old observations."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from graphmem.core.arrays import Ints
from graphmem.core.errors import Conflict
from graphmem.core.records import Seen, Step, Thinned
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.causes.learning import learn
from graphmem.episodic.causes.schema import Learn
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.series import holds_only_readings
from graphmem.episodic.episodes.step_index import StepIndex, StoredReadings, history_of
from graphmem.episodic.history import meters
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.readings import Readings, readings_of
from graphmem.semantic.notes.scoring import present
from graphmem.upkeep.forgetting.forget import forget_targets
from graphmem.upkeep.forgetting.targets import observed_before
from graphmem.upkeep.maintenance import jobs
from graphmem.upkeep.maintenance.schema import Maintain, Maintained
from graphmem.upkeep.rewriting.steps import rewrite

STEPS_PER_COMMIT = 8_000


def maintain(space: Space, request: Maintain) -> Maintained:
    """The maintenance of notes, the retention that the request asks for, and learning from what is left."""
    report = jobs.maintain(space, request)
    with space.reading() as snapshot:
        now = present(snapshot, request.now)
    if request.drop_after_days is not None:
        time = now - round(request.drop_after_days * DAY)
        gone = forget_targets(
            space, lambda draft: observed_before(history_of(draft), time, set()), dry_run=request.dry_run
        )
        report.dropped = gone.observations
    if request.thin_after_days is not None:
        report.thinned = _thin(space, now - round(request.thin_after_days * DAY), dry_run=request.dry_run)
    if request.cycle == "daily":
        # While somebody else forgets in batches, learning waits for the next cycle.
        with suppress(Conflict):
            learned = learn(space, Learn(dry_run=request.dry_run))
            report.learned = learned.added + learned.removed
    return report


def _thin(space: Space, before: int, *, dry_run: bool) -> int:
    """Returns how many readings went."""
    count, done = 0, -1
    while True:
        with space.rehearsing() if dry_run else space.writing() as draft:
            history = history_of(draft)
            numbers = _next_steps(history, before, done)
            if not len(numbers):
                return count
            done = int(numbers.max())
            edits: dict[int, Step | None] = {}
            runs, past = (
                list(_runs(history, numbers, before)),
                Past(draft, draft.when(draft.header.clock or 0)),
            )
            sensors = _sensors(draft, past, runs)
            for run in runs:
                count += _thin_run(draft, run, before, sensors, edits)
            rewrite(draft, edits)


def _next_steps(history: StepIndex, before: int, done: int) -> Ints:
    """All the steps of the next episodes, and open frames, that have readings to thin."""
    table = history.table
    due = np.flatnonzero(table.has(pages.CAN_THIN) & (table[pages.TIME] < before))
    due = due[due > done][:STEPS_PER_COMMIT]
    if not len(due):
        return due
    numbers = np.arange(due[0], due[-1] + 1)
    return numbers[
        table.has(pages.EXISTS, numbers) & np.isin(table[pages.EPISODE][numbers], table[pages.EPISODE][due])
    ]


def _runs(history: StepIndex, numbers: Ints, before: int) -> Iterator[list[Step]]:
    """The steps of one frame in which the same sensors give one reading after another, without a gap."""

    def frame_of(step: Step) -> tuple[int, int]:
        return history.episode(step.number), step.stream

    for _, steps in groupby(sorted(history.steps(numbers), key=frame_of), frame_of):
        runs: list[list[Step]] = []
        latest: dict[int, list[Step]] = {}
        for step in steps:
            is_plain = (
                holds_only_readings(step)
                and step.time < before
                and len({s.until for s in step.sightings}) == 1
            )
            run = latest.get(step.sightings[0].entity, []) if is_plain else []
            if not (
                run and _continues(run[-1], step) and all(latest.get(s.entity) is run for s in step.sightings)
            ):
                runs.append(run := [])
            if is_plain:
                run.append(step)
            latest.update((seen.entity, run) for seen in step.sightings)
        yield from filter(None, runs)


def _continues(earlier: Step, step: Step) -> bool:
    def sensors(of: Step) -> list[tuple[int, int]]:
        return [(seen.entity, seen.place) for seen in of.sightings]

    same_visit = earlier.place == step.place and (step.place < 0 or earlier.visit == step.visit)
    return same_visit and sensors(earlier) == sensors(step) and earlier.sightings[0].until <= step.time


class _Sensor(NamedTuple):
    """All of a sensor's readings near some runs, from every stream, and the times of those that must stay."""

    readings: Readings
    needed: Ints


def _sensors(draft: Draft, past: Past, runs: list[list[Step]]) -> dict[int, _Sensor]:
    extents: dict[int, list[int]] = {}
    for run in runs:
        for seen in run[-1].sightings:
            extents.setdefault(seen.entity, []).extend([run[0].time, seen.until + 1])
    sensors = {}
    for seq, times in extents.items():
        readings = readings_of(past, draft.thing(seq), min(times), max(times))
        state_class, rows = readings.meaning.state_class, list[int]()
        if state_class == "total_increasing":
            rows = meters.counted(readings.starts, readings.reported).decisive
        if state_class != draft.thing(seq).state_class and state_class != "measurement":
            # It was inferred from readings that are about to go.
            draft.edit(draft.thing(seq)).state_class = state_class
        sensors[seq] = _Sensor(readings, readings.starts[rows])
    return sensors


def _thin_run(
    draft: Draft, run: list[Step], before: int, sensors: dict[int, _Sensor], edits: dict[int, Step | None]
) -> int:
    """Makes one series of the run, with the first and the last reading of each hour.

    Returns how many went.
    """
    columns = []
    for at in range(len(run[0].sightings)):
        tables = pages.reading_tables((step, step.sightings[at]) for step in run)
        columns.append(StoredReadings.of(*(table[1:] for table in tables)))
    times, own = columns[0].times, [sensors[seen.entity] for seen in run[0].sightings]
    kept = _kept_rows(times, before, draft.zone, own)
    is_done = bool(times[-1] < before)
    if len(kept) == len(times) and (not is_done or all(step.thin for step in run)):
        return 0
    sightings = [
        _thinned(seen, stored, sensor.readings, kept)
        for seen, stored, sensor in zip(run[0].sightings, columns, own, strict=True)
    ]
    edits.update(dict.fromkeys(step.number for step in run))
    edits[run[0].number] = replace(
        run[0],
        end=times.item(-1),
        count=sum(step.count for step in run),
        sightings=sightings,
        intervals=np.diff(times[kept]).tolist() or None,
        thin=is_done,
    )
    return (len(times) - len(kept)) * len(sightings)


def _kept_rows(times: Ints, before: int, zone: tzinfo, sensors: list[_Sensor]) -> Ints:
    """Returns the rows that stay. A reading goes only if nothing but its own neighbours lie beside it."""
    # By when each hour began, since the wall clock repeats one hour a year.
    hours = times - wall_clock(times, zone) % HOUR
    joined = (hours[1:] == hours[:-1]) & (times[1:] < before)
    needed = np.zeros(len(times), np.bool_)
    for readings, decisive in sensors:
        # A late report, another stream's or a gap may lie between two readings of this run.
        firsts, beyonds = (readings.starts.searchsorted(times, side) for side in ("left", "right"))
        is_shared = beyonds - firsts > times.searchsorted(times, "right") - times.searchsorted(times)
        joined &= (firsts[1:] <= beyonds[:-1]) & (readings.ends[beyonds[:-1] - 1] >= times[1:])
        joined &= ~(is_shared[1:] | is_shared[:-1])
        needed |= np.isin(times, decisive)
    return np.flatnonzero(needed | ~(np.append(False, joined) & np.append(joined, False)))


def _thinned(seen: Seen, stored: StoredReadings, readings: Readings, kept: Ints) -> Seen:
    """Returns the sighting with the kept readings, and the figures of those between them."""
    times, figures = stored.times, []
    # The run's rows among all of the sensor's. Readings at one time are in the same order in both.
    own = readings.starts.searchsorted(times) + np.arange(len(times)) - times.searchsorted(times)
    earlier = {time: row for time, *row in stored.thinned.T.tolist()}
    totals = {time: total for time, _, total in stored.stretches.T.tolist()}
    for position, (first, last) in enumerate(pairwise(kept.tolist())):
        rows, time = own[first:last], times.item(first)
        if last - first > 1:
            lengths, total = (
                np.diff(times[first : last + 1]),
                readings.totals[rows].sum() - readings.values[rows[0]],
            )
            mean = np.average(readings.levels[rows], weights=lengths if lengths.any() else None)
            extremes = float(readings.lowest[rows].min()), float(readings.highest[rows].max())
            count = int(readings.counts[rows].sum()) - 1
            figures.append(
                Thinned(
                    position, count, *extremes, float(mean), 0.0, None if np.isnan(total) else float(total)
                )
            )
        elif time in earlier and times[last] > time:
            count, *bits = earlier[time]
            numbers = np.array([*bits, totals.get(time, 0)], np.int64).view(np.float64).tolist()
            figures.append(Thinned(position, count, *numbers[: 4 + (time in totals)]))
    values = stored.values[kept].tolist()
    return replace(
        seen,
        until=times.item(-1),
        state=values[-1],
        count=len(kept) + sum(each.count for each in figures),
        values=values if len(values) > 1 else None,
        thinned=figures or None,
    )
