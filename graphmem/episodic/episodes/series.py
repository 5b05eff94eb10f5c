"""Series: the readings that the same sensors give during one frame, kept as columns in a single step.

A reading costs a step only if it is its sensor's first in the frame. The later ones add a time and a
value to that step, so they make no node, no edge and no record.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, Seen, Step, Stream
from graphmem.core.times import SECOND
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.repeats import drop_repeats

# An open series is written whole by each commit that adds to it.
LONGEST_SERIES = 256
# So many readings end an episode, for each change that `step_limit` allows.
READINGS_PER_CHANGE = 50


class Sensors(NamedTuple):
    """Where an observation of readings was made, and each sensor's seq and place. A place may be NOWHERE."""

    place: int
    sighted: list[tuple[int, int]]


def holds_only_readings(step: Step) -> bool:
    """Whether a series could say all that the step says."""
    return (
        bool(step.sightings)
        and all(
            type(seen.state) is float
            and seen.present
            and seen.confidence is None
            and seen.position is None
            and not seen.properties
            for seen in step.sightings
        )
        and not (step.deliberate or step.noticed or step.properties or step.vector or step.actor != NOWHERE)
        and step.pose is None
    )


def readings_are_changes(draft: Draft) -> bool:
    """A `step_limit` that the caller has chosen counts every new value."""
    return "step_limit" in draft.settings.model_fields_set


def extend_series(draft: Draft, stream: Stream, time: int, sensors: Sensors, values: Sequence[float]) -> bool:
    """Adds an observation of nothing but readings to the series that it continues, if there is one.

    It returns False, having changed nothing, wherever more is to be learned or a boundary may be due.
    """
    frame, (place, sighted) = stream.frame, sensors
    if frame is None or stream.claims or stream.scans or (number := frame.sighted.get(sighted[0][0])) is None:
        return False
    step, settings = draft.step(number), draft.settings
    if (
        time < step.end
        or frame.last - time > settings.late_seconds * SECOND
        or time - frame.end > settings.silence_seconds * SECOND
        or frame.changes >= settings.step_limit
        or frame.readings >= READINGS_PER_CHANGE * settings.step_limit
        or step.count >= LONGEST_SERIES
        or step.thin
        or place != step.place
        or (place != NOWHERE and step.visit != stream.visit)
        or len(sighted) != len(step.sightings)
        or not (step.intervals or _can_begin_series(step))
    ):
        return False
    for at, seen in enumerate(step.sightings):
        known: Entity = draft.thing(seen.entity)
        if (
            sighted[at] != (seen.entity, seen.place)
            or frame.sighted.get(seen.entity) != number
            or known.seen_at != step.end
            or known.state is not None
            or (seen.place != NOWHERE and (known.place != seen.place or not known.present))
        ):
            return False
    step = draft.edit_step(number)
    if readings_are_changes(draft):
        frame.changes += [seen.state for seen in step.sightings] != list(values)
    for at, seen in enumerate(step.sightings):
        _add(draft, seen, time, values[at])
    if step.intervals is None:
        step.intervals = []
    step.intervals.append(time - step.end)
    step.end = stream.last_time = time
    step.count += 1
    frame.readings += 1
    if time > frame.last:
        frame.last, frame.end = time, max(frame.end, time)
    if draft.header.clock is None or time > draft.header.clock:
        draft.header.clock = time
    return True


def _can_begin_series(step: Step) -> bool:
    return step.count == 1 and all(seen.count == 1 for seen in step.sightings) and holds_only_readings(step)


def _add(draft: Draft, seen: Seen, time: int, value: float) -> None:
    entity: Entity = draft.edit(draft.thing(seen.entity), time)
    entity.seen_at = time
    if seen.place != NOWHERE:
        spent = min(time - seen.until, round(draft.settings.max_gap_seconds * SECOND))
        draft.count(seen.entity, EdgeType.TYPICAL_IN, seen.place, time, 0, spent)
        entity.placed_at = time
    if seen.values is None:
        assert isinstance(seen.state, float)
        seen.values = [seen.state]
    seen.values.append(value)
    seen.state, seen.until = value, time
    seen.count += 1


def times_of(step: Step) -> list[int]:
    """The time of each observation in a series, or the one time of another step."""
    return list(accumulate(step.intervals or (), initial=step.time))


def unfolded(step: Step) -> Iterator[Step]:
    """A series as one step for each new value and its repeats, oldest first."""
    times = times_of(step)
    rows = list(zip(*(seen.values or () for seen in step.sightings), strict=True))
    firsts = [at for at, row in enumerate(rows) if not at or row != rows[at - 1]]
    for first, beyond in pairwise([*firsts, len(rows)]):
        end, count = times[beyond - 1], beyond - first
        sightings = [
            Seen(seen.entity, end, seen.place, value, count=count)
            for seen, value in zip(step.sightings, rows[first], strict=True)
        ]
        yield replace(step, time=times[first], end=end, count=count, sightings=sightings, intervals=None)


def keeping(step: Step, positions: Sequence[int]) -> Step:
    """A series with only the observations at these positions, and what was thinned after each of them."""
    times, moved = times_of(step), {old: new for new, old in enumerate(positions)}
    kept = [times[at] for at in positions]
    sightings, count = [], len(kept)
    for seen in step.sightings:
        assert seen.values is not None
        values = [seen.values[at] for at in positions]
        thinned = [replace(t, position=moved[t.position]) for t in seen.thinned or () if t.position in moved]
        count = len(kept) + sum(each.count for each in thinned)
        sightings.append(
            replace(
                seen, until=kept[-1], state=values[-1], count=count, values=values, thinned=thinned or None
            )
        )
    intervals = [later - earlier for earlier, later in pairwise(kept)]
    if not intervals:
        sightings = [replace(seen, values=None) for seen in sightings]
    return replace(
        step, time=kept[0], end=kept[-1], count=count, sightings=sightings, intervals=intervals or None
    )


def remnant(step: Step, time: int) -> Step | None:
    """The repeats from `time` on. A parked robot's present is in a step that began long ago."""
    if step.intervals:
        positions = [at for at, its_time in enumerate(times_of(step)) if its_time >= time]
        return keeping(step, positions) if positions else None
    late = time - step.time
    sightings = [replace(seen, anchor=None, moved=False) for seen in step.sightings if seen.until >= time]
    repeated = step.end >= time and not step.timed
    if not (sightings or repeated):
        return None
    later = (step.count - 1) * (step.end - time) // (step.end - step.time) + 1 if repeated else 0
    rest = Step(
        id=step.id,
        time=time,
        end=step.end if repeated else time,
        stream=step.stream,
        count=later,
        place=step.place,
        sightings=sightings,
        actor=step.actor,
        properties=step.properties if repeated else None,
        visit=step.visit,
        idle=step.idle,
        pose=step.pose,
        told=step.told,
        leg=step.leg,
        repeats=step.repeats,
        paced=step.paced,
    )
    drop_repeats(rest, late)
    for seen in sightings:
        drop_repeats(seen, late)
    return rest
