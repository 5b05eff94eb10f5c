"""Series: the readings that the same sensors give during one frame, kept as columns in a single step.

A reading costs a step only if it is its sensor's first in the frame. The later ones add a time and a
value to that step, so they make no node, no edge and no record.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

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


class Cursor:
    """Where some sensors' readings were last added: the draft's own copies of the step and the entities."""

    __slots__ = ("first", "number", "sensors", "sighted", "step", "stream")

    def __init__(self, stream: Stream, sensors: Sensors) -> None:
        self.stream, self.sensors, self.first, self.number = stream, sensors, sensors.sighted[0][0], NOWHERE
        self.step: Any
        self.sighted: list[tuple[int, Any, Entity]]

    def move_to(self, draft: Draft, number: int) -> None:
        """The step becomes a series, if it is none yet."""
        self.number, self.step = number, draft.edit_step(number)
        self.step.intervals = self.step.intervals or []
        self.sighted = _with_entities(draft, self.step, own=True)
        for seen in self.step.sightings:
            seen.values = seen.values or [seen.state]


# An observation of nothing but readings: its cursor, its time, where its values begin, and its number.
Readings = tuple[Cursor | None, int, int, int]


def extend_series(draft: Draft, rows: Iterable[Readings], values: Sequence[float]) -> Readings | None:
    """Adds rows to the series that they continue, up to the first that continues none, and returns that.

    It stops wherever more is to be learned, or a boundary may be due.
    """
    settings, header, counts_changes = draft.settings, draft.header, readings_are_changes(draft)
    late, silence, limit = (
        settings.late_seconds * SECOND,
        settings.silence_seconds * SECOND,
        settings.step_limit,
    )
    for row in rows:
        cursor, time, first, _ = row
        if cursor is None:
            return row
        stream = cursor.stream
        frame = stream.frame
        if (
            frame is None
            or stream.claims
            or stream.scans
            or (number := frame.sighted.get(cursor.first)) is None
        ):
            return row
        if number == cursor.number:
            step, sighted = cursor.step, cursor.sighted
        elif _can_continue(step := draft.step(number), cursor.sensors):
            sighted = _with_entities(draft, step, own=False)
        else:
            return row
        end = step.end
        if (
            time < end
            or (frame.last - time > late if time < frame.last else time - frame.end > silence)
            or frame.changes >= limit
            or frame.readings >= READINGS_PER_CHANGE * limit
            or step.count >= LONGEST_SERIES
            or (step.place != NOWHERE and step.visit != stream.visit)
        ):
            return row
        for at, seen, known in sighted:
            if (
                (at and frame.sighted.get(seen.entity) != number)
                or known.seen_at != end
                or known.state is not None
                or (seen.place != NOWHERE and (known.place != seen.place or not known.present))
            ):
                return row
        if number != cursor.number:
            cursor.move_to(draft, number)
            step, sighted = cursor.step, cursor.sighted
        if counts_changes:
            frame.changes += any(seen.state != values[first + at] for at, seen, _ in sighted)
        for at, seen, entity in sighted:
            if seen.place != NOWHERE:
                spent = min(time - seen.until, round(settings.max_gap_seconds * SECOND))
                draft.count(seen.entity, EdgeType.TYPICAL_IN, seen.place, time, 0, spent)
                entity.placed_at = time
            if time > entity.updated_at:
                entity.updated_at = time
            entity.seen_at = seen.until = time
            seen.state = value = values[first + at]
            seen.values.append(value)
            seen.count += 1
        step.intervals.append(time - end)
        step.end = stream.last_time = time
        step.count += 1
        frame.readings += 1
        if time > frame.last:
            frame.last = time
            if time > frame.end:
                frame.end = time
        if header.clock is None or time > header.clock:
            header.clock = time
    return None


def _with_entities(draft: Draft, step: Step, *, own: bool) -> list[tuple[int, Any, Entity]]:
    entities = [draft.thing(seen.entity) for seen in step.sightings]
    return list(
        zip(range(len(entities)), step.sightings, map(draft.edit, entities) if own else entities, strict=True)
    )


def _can_continue(step: Step, sensors: Sensors) -> bool:
    """Whether the step is of just these sensors, and is a series or could begin one."""
    if step.thin or sensors != (step.place, [(seen.entity, seen.place) for seen in step.sightings]):
        return False
    is_single = step.count == 1 and all(seen.count == 1 for seen in step.sightings)
    return bool(step.intervals) or (is_single and holds_only_readings(step))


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
