"""Correcting past poses: they move with what was seen from them, and map and objects are made anew."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from graphmem.core.errors import Ambiguous, InvalidInput, NotFound
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.records import NOWHERE, Glimpse, Pose, Seen, Step, Stream
from graphmem.core.times import SECOND
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.spatial.mapping import JUMP, SPACING, Mapper, travelled
from graphmem.episodic.spatial.schema import Corrected, CorrectPoses
from graphmem.episodic.spatial.trajectory import Correction, carry, carry_pose
from graphmem.upkeep.merging.reconciling import revise
from graphmem.upkeep.merging.relocating import Relocation, check_size, mapped_steps

# A discovered place that keeps less than this share of its waypoints lies on another's ground, and goes.
OWN_GROUND = 0.7
# A path that was broken by a jump of the pose is joined again if the jump took no longer.
INSTANT = 5 * SECOND


def correct_poses(space: Space, request: CorrectPoses) -> Corrected:
    with space.writing() as draft:
        history = history_of(draft)
        old = {step.number: step for step in history.steps(check_size(mapped_steps(history)))}
        keys = {
            draft.micros(k.time): Pose(k.pose.x, k.pose.y, k.pose.yaw or 0.0, k.pose.z)
            for k in request.trajectory
        }
        stream = _stream_meant(draft, request.stream, old.values(), Correction(keys, {}))
        own = [step for step in old.values() if step.stream == stream.number]
        correction = Correction(keys, dict(_reported(own)))
        new = {number: step.clone() for number, step in old.items()}
        believed = {
            id(seen): seen.position for step in new.values() for seen in step.sightings if seen.position
        }
        for step in own:
            _correct_step(new[step.number], correction)
        moved = [step.number for step in own if new[step.number] != step]
        if not moved:
            return Corrected(poses=0, farthest=0, merged=0)
        _correct_stream(draft, stream, correction)
        _rejoin(stream, [(step, new[step.number]) for step in own if step.leg])
        mapper = Mapper(draft)
        places = _redraw(mapper, old, new)
        _correct_notes(draft, (new[number] for number in moved))
        relocation = Relocation(mapper, corrected=set(moved))
        for number, step in old.items():
            relocation.relocate(step, new[number])
        merged = revise(draft, old, new, believed, lambda: places | relocation.commit(old, new))
        ways = [
            separation(a.point, b.point)
            for n in moved
            if (a := old[n].pose) and (b := new[n].pose) and a != b
        ]
        return Corrected(poses=len(ways), farthest=round(max(ways, default=0), 3), merged=merged)


def _stream_meant(draft: Draft, name: str | None, steps: Iterable[Step], period: Correction) -> Stream:
    """Returns the one stream whose poses the trajectory corrects, since it is one observer's."""
    if name is not None and draft.stream(name) is None:
        raise NotFound(f"space {draft.name!r} has no stream named {name!r}")
    numbers = {s.stream for s in steps if s.pose and s.time <= period.until and s.end >= period.since}
    names = sorted(found for found in map(draft.stream_name, numbers) if name in (None, found))
    if not names:
        first, last = (draft.when(time).isoformat(" ", "seconds") for time in (period.since, period.until))
        who = "no stream has a" if name is None else f"stream {name!r} has no"
        raise InvalidInput(f"{who} pose between {first} and {last}, which the trajectory covers")
    if len(names) > 1:
        raise Ambiguous(
            f"several streams have poses in that period; give as stream one of {', '.join(names[:10])}",
            candidates=names,
        )
    return draft.edit_stream(names[0])


def _reported(steps: list[Step]) -> Iterator[tuple[int, Pose]]:
    """Every pose that was kept, with its time."""
    for step in steps:
        found = [
            (step.time, step.pose),
            (step.end, step.end_pose or step.pose),
            *((k.time, k.pose) for k in step.looks or ()),
        ]
        found += [(glimpse.time, glimpse.pose) for seen in step.sightings for glimpse in seen.glimpses or ()]
        yield from ((time, pose) for time, pose in found if pose is not None)


def _correct_step(step: Step, correction: Correction) -> None:
    reported = step.pose
    step.pose = step.pose and correction.pose(step.time, step.pose)
    step.end_pose = step.end_pose and correction.pose(step.end, step.end_pose)
    for look in step.looks or ():
        if (was := look.pose) and correction.covers(look.time):
            look.pose, look.shift = correction.pose(look.time, was), None
            corners = (carry(corner, was, look.pose) for corner in look.polygon or ())
            look.polygon = tuple((x, y) for x, y in corners) or None
    for seen in step.sightings:
        _correct_sighting(step, reported, seen, correction)


def _correct_sighting(step: Step, reported: Pose | None, seen: Seen, correction: Correction) -> None:
    seen.glimpses = seen.glimpses and [_corrected(glimpse, correction) for glimpse in seen.glimpses]
    if (was := seen.vantage) is None:
        return
    if seen.glimpses == [] and not seen.moved and reported is not None and step.pose is not None:
        # It only repeats an earlier sighting, whose pose it has.
        seen.vantage = carry_pose(was, reported, step.pose)
    else:
        seen.vantage = correction.pose(seen.until, was)
    if seen.position and is_on_map(seen.position) and seen.vantage != was:
        seen.position = [round(number, 3) for number in carry(seen.position, was, seen.vantage)]
        seen.anchor = seen.anchor and [round(number, 3) for number in carry(seen.anchor, was, seen.vantage)]


def _corrected(glimpse: Glimpse, correction: Correction) -> Glimpse:
    if glimpse.pose is None or not correction.covers(glimpse.time):
        return glimpse
    pose = correction.pose(glimpse.time, glimpse.pose)
    return Glimpse(
        glimpse.time, glimpse.until, glimpse.count, carry(glimpse.position, glimpse.pose, pose), pose
    )


def _correct_stream(draft: Draft, stream: Stream, correction: Correction) -> None:
    """Moves the things that the stream is following, and the objects that it has not yet confirmed."""
    stream.shift = None
    for entity in filter(None, map(draft.thing, stream.followed)):
        estimate, was = draft.edit(entity).estimate, entity.vantage
        if was and estimate and estimate.moving and (motion := estimate.motion):
            pose, (x, y, vx, vy) = correction.pose(estimate.last, was), motion.state
            (x, y), ahead = carry((x, y), was, pose), carry((x + vx, y + vy), was, pose)
            motion.state, motion.origin = (x, y, ahead[0] - x, ahead[1] - y), (x, y)
            estimate.position = carry(estimate.position, was, pose)
    for candidate in stream.candidates:
        if candidate.glimpse is not None and correction.covers(candidate.glimpse.time):
            candidate.glimpse = _corrected(candidate.glimpse, correction)
            candidate.estimate.position, candidate.estimate.motion = candidate.glimpse.position, None


def _correct_notes(draft: Draft, steps: Iterable[Step]) -> None:
    poses = {step.note: step.pose for step in steps if step.note != NOWHERE}
    for note in draft.scan(sorted(poses)):
        draft.edit(note).pose = poses[note.seq]


def _rejoin(stream: Stream, path: list[tuple[Step, Step]]) -> None:
    """Renumbers the legs, given each step of the path as it was and as it will be."""
    shift = 0
    for (was, before), (old, step) in pairwise(path):
        assert before.pose is not None and step.pose is not None
        way = separation(before.pose.point, step.pose.point)
        if old.leg == was.leg + 2 and way <= JUMP and 0 <= old.time - was.end <= INSTANT:
            shift -= 1
        elif old.leg == was.leg + 1 and way > 2 * JUMP:
            shift += 1
        step.leg += shift
    stream.leg += shift


def _redraw(mapper: Mapper, old: dict[int, Step], new: dict[int, Step]) -> set[int]:
    """Makes the waypoints anew. Each takes along the place that its pose had. Returns all the old places."""
    draft, ground = mapper.draft, mapper.ground
    path = [step for step in new.values() if step.leg]
    passed: list[int] = []
    waypoints, ends = travelled(draft, path, passed)
    settled = set()
    for step, number in zip(path, passed, strict=True):
        pose, waypoint = old[step.number].pose, waypoints[number]
        if pose is None or waypoint.pinned or (source := ground.nearest(pose.point, SPACING)) == NOWHERE:
            continue
        was = mapper.waypoint(source)
        if (was.pinned or number not in settled) and ground.area_at(waypoint.position) == NOWHERE:
            waypoint.place, waypoint.pinned, waypoint.spine = was.place, was.pinned, was.spine
        settled.add(number)
    before, after = Counter(ground.places.tolist()), Counter(waypoint.place for waypoint in waypoints)
    for waypoint in waypoints:
        if not waypoint.pinned and after[waypoint.place] < OWN_GROUND * before[waypoint.place]:
            waypoint.place, waypoint.spine = NOWHERE, False
    mapper.begin_anew(waypoints)
    latest = {step.stream: step for step in new.values() if step.pose}
    for number, (leg, trail) in ends.items():
        stream, last = draft.edit_stream(draft.stream_name(number)), latest[number]
        trail.latest = last.end_pose or last.pose or trail.latest
        stream.trail = trail if stream.trail and leg == stream.leg else None
    mapper.settle_all()
    mapper.centre(places := set(before) - {NOWHERE})
    return places
