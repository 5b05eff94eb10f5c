"""Retention: thinning old readings to hourly figures, and dropping old observations."""

from collections.abc import Iterator
from datetime import tzinfo
from itertools import groupby, pairwise

import numpy as np
from msgspec.structs import replace

from graphmem.core.arrays import Ints
from graphmem.core.records import Seen, Step, Thinned
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.series import holds_only_readings
from graphmem.episodic.episodes.step_index import Readings, StepIndex, history_of
from graphmem.episodic.history.intervals import Values, values_of
from graphmem.semantic.notes.scoring import present
from graphmem.upkeep.forgetting.forget import forget_targets
from graphmem.upkeep.forgetting.targets import observed_before
from graphmem.upkeep.maintenance import jobs
from graphmem.upkeep.maintenance.schema import Maintain, Maintained
from graphmem.upkeep.rewriting.steps import rewrite

STEPS_PER_COMMIT = 8_000


def maintain(space: Space, request: Maintain) -> Maintained:
    """The maintenance of notes, and then the retention that the request asks for."""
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
            for run in _runs(history, numbers, before):
                count += _thin_run(draft, run, before, edits)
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


def _thin_run(draft: Draft, run: list[Step], before: int, edits: dict[int, Step | None]) -> int:
    """Makes one series of the run, with the first and the last reading of each hour.

    Returns how many went.
    """
    columns = []
    for at in range(len(run[0].sightings)):
        found, thinned = pages.reading_tables((step, step.sightings[at]) for step in run)
        columns.append(Readings(found[1], found[2].view(np.float64), thinned[1:]))
    times = columns[0].times
    kept = _kept_rows(times, before, draft.zone)
    is_done = bool(times[-1] < before)
    if len(kept) == len(times) and (not is_done or all(step.thin for step in run)):
        return 0
    sightings = [
        _thinned(seen, times, values_of(readings), kept)
        for seen, readings in zip(run[0].sightings, columns, strict=True)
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


def _kept_rows(times: Ints, before: int, zone: tzinfo) -> Ints:
    # By when each hour began, since the wall clock repeats one hour a year.
    hours = times - wall_clock(times, zone) % HOUR
    same_hour = (hours[1:] == hours[:-1]) & (times[1:] < before)
    return np.flatnonzero(~(np.append(False, same_hour) & np.append(same_hour, False)))


def _thinned(seen: Seen, times: Ints, known: Values, kept: Ints) -> Seen:
    figures = []
    for position, (first, last) in enumerate(pairwise(kept.tolist())):
        rows = slice(first, last)
        if (count := int(known.counts[rows].sum()) - 1) > 0:
            lengths = np.diff(times[first : last + 1])
            mean = float(np.average(known.levels[rows], weights=lengths if lengths.any() else None))
            lowest, highest = float(known.lowest[rows].min()), float(known.highest[rows].max())
            figures.append(
                Thinned(
                    position, count, lowest, highest, mean, float(known.rises[first + 1 : last + 1].sum())
                )
            )
    values = known.values[kept].tolist()
    return replace(
        seen,
        until=times.item(-1),
        state=values[-1],
        count=int(known.counts.sum()),
        values=values if len(values) > 1 else None,
        thinned=figures or None,
    )
