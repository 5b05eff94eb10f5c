"""Instances: each frame's detections are matched with known objects, and those that are missed vanish."""

import math
from collections.abc import Sequence

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.records import LATE_FRAMES, NOWHERE, Entity, Estimate, Seen
from graphmem.core.times import SECOND
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.evidence import is_same_pose
from graphmem.episodic.spatial import motion, revisions, tracking, views
from graphmem.episodic.spatial.association import Association
from graphmem.episodic.spatial.frame import Frame
from graphmem.episodic.spatial.identities import Identities
from graphmem.episodic.spatial.positions import INSTANCE, UNPLACED, VANISHED, Positions
from graphmem.episodic.spatial.registration import MOST_SHIFT
from graphmem.episodic.spatial.unplaced import count_unplaced

ROUNDING = 0.002
# From another place, an object is in sight only within this many metres of where it was last seen from.
SAME_VANTAGE = 1.0
# A sighting this recent is repeated when its place changes, which makes `last_seen` late by as much.
JUST_SEEN = 10 * SECOND
# A thing that moves is gone after this many frames without it, and not sooner while it is in view.
MOVER_MISSES = 2


class Tracker:
    """Matches one draft's detections. Its sightings are learned as any others, which moves the entities."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.settings = draft, draft.settings
        self.positions = draft.view(Positions).copy()
        self._stale = {seq for seq, node in draft.written.items() if isinstance(node, Entity)}
        self._newest = max((s.looked_at for s in draft.streams() if s.looked_at is not None), default=None)
        self._frame: Frame

    def track(self, frame: Frame) -> None:
        """Adds to the step the instances that it shows, and the things that it shows to be gone."""
        for seq in sorted(self._stale):
            self.positions.place(entity := self.draft.thing(seq), entity.position)
        step, self._frame = frame.step, frame
        frame.seen = {seen.entity: seen for seen in step.sightings}
        self._check_dimensions()
        for seen in step.sightings:
            self._watch(seen)
        association = Association(frame, self.positions)
        nearby = self._nearby(association.found)
        association.match_instances(nearby)
        self._lose_movers()
        unexplained = association.left_over
        for entity in nearby if frame.look is not None else ():
            if entity.seq not in frame.seen:
                self._miss(self.draft.thing(entity.seq), nearby, unexplained)
        association.match_candidates(nearby)
        self._count_unplaced(nearby)
        if step.leg and not step.told:
            self._follow_the_map(nearby)
        if frame.detections or frame.look is not None:
            self._note_time()
        step.looks = None if frame.look is None else [frame.look]
        step.sightings, self._stale = list(frame.seen.values()), set(frame.seen)

    @property
    def _is_late(self) -> bool:
        return self._newest is not None and self._frame.step.time < self._newest - revisions.LATE

    def _note_time(self) -> None:
        """Notes the frame's time. A late frame may change what later ones meant, so all is regrouped."""
        stream, time = self._frame.stream, self._frame.step.time
        self._newest = time if self._newest is None else max(self._newest, time)
        if LATE_FRAMES in self.draft.header.counters or (
            self._is_late and (self.positions.statuses >= INSTANCE).any()
        ):
            self.draft.next_number(LATE_FRAMES)
        stream.looked_at = time if stream.looked_at is None else max(stream.looked_at, time)

    def _count_unplaced(self, nearby: list[Entity]) -> None:
        frame, index = self._frame, self.positions
        sightings = [sighting for sighting in frame.detections if sighting.position is None]
        seqs = sorted(index.seqs[index.statuses == UNPLACED].tolist())
        if sightings or seqs or frame.stream.tallies:
            here = [entity for entity in map(self.draft.thing, seqs) if entity.place == frame.step.place]
            count_unplaced(frame, sightings, here, nearby)

    def _follow_the_map(self, nearby: list[Entity]) -> None:
        """Moves what was just seen to its new place, since a corridor is found only some metres in."""
        frame = self._frame
        for entity in nearby:
            is_recent = 0 <= frame.step.time - (entity.seen_at or 0) <= JUST_SEEN
            lies = entity.detected and entity.position and entity.estimate and not entity.estimate.moving
            if is_recent and lies and entity.vantage and entity.seq not in frame.seen:
                place, _ = frame.place_of(entity.position or [])
                if place not in (NOWHERE, entity.place) and self.draft.thing(place).discovered:
                    seen = frame.sight(entity, None)
                    seen.vantage, seen.glimpses = entity.vantage, []

    def _check_dimensions(self) -> None:
        if not (sizes := {len(s.position) for s in self._frame.detections if s.position is not None}):
            return
        if len(sizes) > 1:
            raise InvalidInput("the detections have mixed dimensions: some are [x, y] and some [x, y, z]")
        known = [len(c.estimate.position) for c in self._frame.stream.candidates[:1]]
        if (instances := self.positions.statuses >= INSTANCE).any():
            known.append(2 if np.isnan(self.positions.points.xyz[2, instances.argmax()]) else 3)
        if others := set(known) - sizes:
            raise InvalidInput(
                f"mixed dimensions: a detection's position has {sizes.pop()} numbers, "
                f"and the earlier ones in space {self.draft.name!r} have {others.pop()}"
            )

    def _watch(self, seen: Seen) -> None:
        """Keeps an estimate of a labelled thing that is seen in a view, so that it can be missed too."""
        if self._frame.look is None or not seen.present:
            return
        entity, time = self.draft.thing(seen.entity), self._frame.step.time
        if seen.position is not None and is_on_map(seen.position) and entity.estimate is None:
            self.draft.edit(entity).estimate = tracking.lying_at(seen.position, self.settings, time)
        elif entity.estimate is not None:
            estimate = self.draft.edit(entity).estimate
            if entity.position is None:
                estimate.misses = 0
            tracking.count_hit(estimate, time)
            if seen.position is not None and is_on_map(seen.position):
                estimate.position = seen.position

    def _nearby(self, found: Sequence[tracking.Detection]) -> list[Entity]:
        """The tracked entities that a detection could be, or that could be in view."""
        frame, index = self._frame, self.positions
        swift = tracking.TOP_SPEED * tracking.HINT_LIFE / SECOND
        off = math.hypot(*frame.stream.shift or ())
        discs = [
            (*d.position[:2], max(d.reach, MOST_SHIFT) + off + (d.hint is not None) * swift) for d in found
        ]
        if frame.look is not None:
            x, y, radius = views.disc_of(frame.look)
            discs.append((x, y, radius + off))
        seqs = set(frame.stream.followed)
        if discs:
            xs, ys, radii = np.array(discs).T
            rows = index.points.in_box(
                (xs - radii).min(), (xs + radii).max(), (ys - radii).min(), (ys + radii).max()
            )
            # A late frame may show what has vanished since.
            last = VANISHED if self._is_late else INSTANCE
            rows = rows[index.statuses[rows] <= last]
            plan = index.points.xyz[:2, rows, None]
            seqs.update(
                index.seqs[rows[(np.hypot(plan[0] - xs, plan[1] - ys) <= radii).any(axis=1)]].tolist()
            )
        entities = (entity for seq in sorted(seqs - frame.seen.keys()) if (entity := self.draft.thing(seq)))
        return [self._with_estimate(entity) for entity in entities]

    def _with_estimate(self, entity: Entity) -> Entity:
        """Restarts an instance's estimate if a sighting by name, or forgetting, has put it elsewhere."""
        if entity.detected and entity.position is not None and not _is_watched(entity):
            entity = self.draft.edit(entity)
            entity.estimate = tracking.lying_at(
                entity.position or [], self.settings, entity.positioned_at or 0
            )
        return entity

    def _lose_movers(self) -> None:
        """Reports as gone the moving things that have left the view, or been unseen for a moment."""
        frame, time = self._frame, self._frame.step.time
        for seq, last in list(frame.stream.followed.items()):
            if seq in frame.seen or seq in frame.setting_off or time == last:
                continue
            entity: Entity | None = self.draft.thing(seq)
            if not (entity and entity.estimate) or entity.estimate.last != last:
                del frame.stream.followed[seq]
                continue
            if entity.position is not None and frame.follows(entity) and self._has_gone(entity):
                frame.lose(entity)
            if abs(time - last) > tracking.HINT_LIFE:
                del frame.stream.followed[seq]

    def _has_gone(self, mover: Entity) -> bool:
        """Counts a miss of something that moves, and says whether it is no longer believed present."""
        look, time, estimate = self._frame.look, self._frame.step.time, self.draft.edit(mover).estimate
        assert estimate is not None
        pause = abs(time - estimate.last)
        if look is None or estimate.motion is None:
            return pause > (motion.QUICK if estimate.hint is None else tracking.HINT_LIFE)
        tracking.count_miss(estimate, time)
        x, y, _ = motion.predicted(estimate.motion, time)
        is_missed = estimate.misses >= MOVER_MISSES and pause >= motion.BELIEVED
        return is_missed or pause > tracking.HINT_LIFE or not views.covers(look, [x, y], 1.0)

    def _miss(self, entity: Entity, nearby: list[Entity], unexplained: Sequence[tracking.Detection]) -> None:
        frame, estimate = self._frame, entity.estimate
        if entity.seq in frame.setting_off or estimate is None or not _is_watched(entity):
            return
        if frame.follows(entity) or not self._is_in_sight(entity, estimate):
            return
        is_crowded = entity.detected and (
            any(
                other.category == entity.category
                and other.position is not None
                and other.seq != entity.seq
                and separation(other.position, estimate.position) < tracking.CROWD
                for other in nearby
            )
            # What lies in its very spot may be itself, under another name.
            or any(found.is_on(estimate.position, found.position) for found in unexplained)
        )
        entity = self.draft.edit(entity)
        assert entity.estimate is not None
        tracking.count_miss(entity.estimate, frame.step.time, tracking.CROWDED_MISS if is_crowded else 1)
        if _was_fleeting(entity.estimate, frame.step.time) and entity.detected and frame.is_timed:
            frame.lose(entity)
        elif frame.is_missed(entity.estimate, tracking.UNLIKELY_WITH_TWIN):
            if entity.detected and Identities(frame, self.positions).find_again(entity):
                return
            if frame.is_missed(entity.estimate, tracking.UNLIKELY):
                frame.lose(entity)

    def _is_in_sight(self, entity: Entity, estimate: Estimate) -> bool:
        """Whether the frame looks at it, and no wall is likely to be in the way."""
        frame, pose, here = self._frame, self._frame.step.pose, self._frame.step.place
        if frame.look is None or frame.step.time <= estimate.last:
            return False
        if not views.covers(frame.look, estimate.position):
            # What was seen at the edge of the view from here should be seen from here again.
            return (
                entity.detected
                and is_same_pose(pose, entity.vantage)
                and views.covers(frame.look, estimate.position, 1.05)
            )
        if (
            views.is_open(self.draft, here, entity.place)
            or pose is None
            or entity.vantage is None
            or frame.look.polygon
        ):
            return True
        is_same_vantage = separation(pose.point, entity.vantage.point) <= SAME_VANTAGE
        return is_same_vantage or frame.place_of(estimate.position)[0] == here


def _was_fleeting(estimate: Estimate, time: int) -> bool:
    """Whether it was seen for under a second, and has been missed for longer than that took."""
    lasted, pause = estimate.last - estimate.first, time - estimate.last
    return lasted < SECOND and pause >= max(lasted, motion.BELIEVED) and estimate.misses >= estimate.hits


def _is_watched(entity: Entity) -> bool:
    """Whether an entity is present, and its estimate agrees with its position."""
    position, estimate = entity.position, entity.estimate
    return (
        position is not None and estimate is not None and separation(position, estimate.position) <= ROUNDING
    )
