"""Instances: detections become entities, and the entities that are missed vanish or move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import View, is_on_map, separation
from graphmem.core.records import (
    NOWHERE,
    Candidate,
    Concept,
    Entity,
    Estimate,
    Location,
    Pose,
    Seen,
    Step,
    Stream,
)
from graphmem.core.times import MINUTE, SECOND
from graphmem.core.values import MAX_LABEL, fold_name
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import categorise, create, obtain
from graphmem.episodic.episodes.debounce import known_state
from graphmem.episodic.episodes.schema import Sighting
from graphmem.episodic.spatial import tracking
from graphmem.episodic.spatial.point_table import ABOVE, BELOW
from graphmem.episodic.spatial.positions import INSTANCE, RETIRED, VANISHED, Positions
from graphmem.episodic.spatial.tracking import Detection

# A stream keeps this many candidates besides those of its latest frame.
MAX_CANDIDATES = 256
# Positions are given to the millimetre.
DIGITS, ROUNDING = 3, 0.002
# From another place, an object is in sight only within this many metres of where it was last seen from.
SAME_VANTAGE = 1.0
# A retired instance that lasted no longer lends its entity to the next, or passers-by would fill the space.
FLEETING = MINUTE
# A sighting this recent is repeated when its place changes, which makes `last_seen` late by as much.
JUST_SEEN = 10 * SECOND
# A move is looked for among this many of the nearest instances of a category.
MAX_TWINS = 64


@dataclass
class Look:
    """One observation, as the tracker needs it."""

    stream: Stream
    step: Step
    detections: list[Sighting]
    view: View | None
    # It gave its time; it is from ground that was travelled a while ago.
    is_timed: bool
    knows_ground: bool
    # The place of a position, and whether the map gave it.
    place_of: Callable[[list[float]], tuple[int, bool]]


class Tracker:
    """Matches one draft's detections. Its sightings are learned as any others, which moves the entities."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.settings = draft, draft.settings
        self.positions = draft.view(Positions).copy()
        self._stale = {seq for seq, node in draft.written.items() if isinstance(node, Entity)}
        self._look: Look
        self._seen: dict[int, Seen]

    def track(self, look: Look) -> None:
        """Adds to the step the instances that it shows, and the things that it shows to be gone."""
        for seq in sorted(self._stale):
            self.positions.place(entity := self.draft.thing(seq), entity.position)
        step, self._look = look.step, look
        self._seen = {seen.entity: seen for seen in step.sightings}
        self._check_dimensions()
        for seen in step.sightings:
            self._watch(seen)
        sightings = look.detections
        found = [
            tracking.detection(s.position or [], step.pose, self.settings, self._hint(s)) for s in sightings
        ]
        nearby = self._nearby(found)
        new = self._match_instances(sightings, found, nearby)
        if look.view is not None:
            for entity in nearby:
                self._miss(entity, nearby)
        self._match_candidates([sightings[at] for at in new], [found[at] for at in new])
        if step.leg and not step.told:
            self._follow_the_map(nearby)
        step.sightings, self._stale = list(self._seen.values()), set(self._seen)

    def _follow_the_map(self, nearby: list[Entity]) -> None:
        """A room becomes a place only some metres after it is entered. What was just seen goes with it."""
        for entity in nearby:
            is_recent = 0 <= self._look.step.time - (entity.seen_at or 0) <= JUST_SEEN
            if (
                is_recent
                and entity.detected
                and entity.position
                and entity.vantage
                and entity.seq not in self._seen
            ):
                place, _ = self._look.place_of(entity.position)
                if place not in (NOWHERE, entity.place) and self.draft.thing(place).discovered:
                    self._sight(entity, None, False).vantage = entity.vantage

    def _hint(self, sighting: Sighting) -> int | None:
        return None if sighting.track is None else crc32(f"{self._look.stream.id}/{sighting.track}".encode())

    def _check_dimensions(self) -> None:
        if not (sizes := {len(s.position or ()) for s in self._look.detections}):
            return
        if len(sizes) > 1:
            raise InvalidInput("the detections have mixed dimensions: some are [x, y] and some [x, y, z]")
        known = [len(c.estimate.position) for c in self._look.stream.candidates[:1]]
        if (instances := self.positions.statuses >= INSTANCE).any():
            known.append(2 if np.isnan(self.positions.points.xyz[2, instances.argmax()]) else 3)
        if others := set(known) - sizes:
            raise InvalidInput(
                f"mixed dimensions: a detection's position has {sizes.pop()} numbers, "
                f"and the earlier ones in space {self.draft.name!r} have {others.pop()}"
            )

    def _watch(self, seen: Seen) -> None:
        """A labelled thing that a sensor with a view has placed can be missed too."""
        if self._look.view is None or not seen.present:
            return
        entity, time = self.draft.thing(seen.entity), self._look.step.time
        if seen.position is not None and is_on_map(seen.position) and entity.estimate is None:
            self.draft.edit(entity).estimate = self._estimate_at(seen.position, time)
        elif entity.estimate is not None:
            estimate = self.draft.edit(entity).estimate
            if entity.position is None:
                estimate.misses = 0
            tracking.count_hit(estimate, time)
            if seen.position is not None and is_on_map(seen.position):
                estimate.position = seen.position

    def _estimate_at(self, position: list[float], time: int) -> Estimate:
        return tracking.begin(tracking.detection(position, None, self.settings, None), time)

    def _nearby(self, found: list[Detection]) -> list[Entity]:
        """The tracked entities that a detection could be, or that could be in view."""
        pose, view = self._look.step.pose, self._look.view
        swift = tracking.TOP_SPEED * tracking.HINT_LIFE / SECOND
        discs = [(*d.position[:2], d.reach + (d.hint is not None) * swift) for d in found]
        if pose is not None and view is not None:
            discs.append((pose.x, pose.y, view.range))
        if not discs:
            return []
        xs, ys, radii = np.array(discs).T
        rows = self.positions.points.in_box(
            (xs - radii).min(), (xs + radii).max(), (ys - radii).min(), (ys + radii).max()
        )
        rows = rows[self.positions.statuses[rows] != RETIRED]
        plan = self.positions.points.xyz[:2, rows, None]
        rows = rows[(np.hypot(plan[0] - xs, plan[1] - ys) <= radii).any(axis=1)]
        entities = map(self.draft.thing, sorted(self.positions.seqs[rows].tolist()))
        return [self._with_estimate(entity) for entity in entities if entity.seq not in self._seen]

    def _with_estimate(self, entity: Entity) -> Entity:
        """An instance's estimate begins anew where a sighting by name, or forgetting, has put it."""
        if entity.detected and entity.position is not None and not _is_watched(entity):
            entity = self.draft.edit(entity)
            entity.estimate = self._estimate_at(entity.position or [], entity.positioned_at or 0)
        return entity

    def _match_instances(
        self, sightings: list[Sighting], found: list[Detection], nearby: list[Entity]
    ) -> list[int]:
        """Returns the numbers of the detections that are left. A vanished one must earn its return."""
        size, time = len(found[0].position) if found else 0, self._look.step.time
        known = [
            (entity, entity.estimate)
            for entity in nearby
            if entity.detected and entity.estimate and len(entity.position or ()) == size > 0
        ]
        allowed = _same_category([s.category for s in sightings], [entity.category for entity, _ in known])
        pairs = tracking.match(found, [estimate for _, estimate in known], allowed, time)
        for at, (column, has_moved) in pairs.items():
            entity = self.draft.edit(known[column][0])
            assert entity.estimate is not None
            tracking.refine(entity.estimate, found[at], time)
            if has_moved:
                fresh = tracking.begin(found[at], time)
                entity.estimate.position, entity.estimate.information = fresh.position, fresh.information
            self._sight(entity, sightings[at], has_moved)
        return [at for at in range(len(found)) if at not in pairs]

    def _match_candidates(self, sightings: list[Sighting], found: list[Detection]) -> None:
        look, time = self._look, self._look.step.time
        candidates = look.stream.candidates
        allowed = _same_category([s.category for s in sightings], [c.category for c in candidates])
        pairs = tracking.match(found, [c.estimate for c in candidates], allowed, time)
        matched = {column for column, _ in pairs.values()}
        kept = [c for at, c in enumerate(candidates) if at not in matched and self._may_be_there(c.estimate)]
        kept = kept[-MAX_CANDIDATES:]
        for at, (sighting, detection) in enumerate(zip(sightings, found, strict=True)):
            if at in pairs:
                candidate = candidates[pairs[at][0]]
                tracking.refine(candidate.estimate, detection, time)
                if pairs[at][1]:
                    candidate.estimate.position = detection.position
            else:
                candidate = Candidate(sighting.category or "", tracking.begin(detection, time))
                candidate.estimate.newcomer = look.knows_ground
            if candidate.estimate.hits >= self.settings.confirm_sightings:
                self._confirm(candidate, sighting)
            else:
                kept.append(candidate)
        look.stream.candidates = kept

    def _may_be_there(self, estimate: Estimate) -> bool:
        """Counts a miss of a candidate, if it is in view."""
        time = self._look.step.time
        if self._shows(estimate):
            tracking.count_miss(estimate, time)
        is_recent = abs(time - estimate.last) <= self.settings.silence_seconds * SECOND
        return is_recent and estimate.misses <= tracking.LEAST_MISSES

    def _shows(self, estimate: Estimate) -> bool:
        step, view, position = self._look.step, self._look.view, estimate.position
        if view is None or step.pose is None or step.time <= estimate.last:
            return False
        on_floor = step.pose.z is None or len(position) < 3 or -BELOW <= position[2] - step.pose.z <= ABOVE
        return on_floor and tracking.in_view(position, step.pose, view)

    def _miss(self, entity: Entity, nearby: list[Entity]) -> None:
        estimate, step = entity.estimate, self._look.step
        if (
            entity.seq in self._seen
            or estimate is None
            or not self._shows(estimate)
            or not _is_watched(entity)
        ):
            return
        if not self._has_clear_sight(entity, estimate, step.pose):
            return
        is_crowded = entity.detected and any(
            other.category == entity.category
            and other.position is not None
            and other.seq != entity.seq
            and separation(other.position, estimate.position) < tracking.CROWD
            for other in nearby
        )
        entity = self.draft.edit(entity)
        assert entity.estimate is not None
        tracking.count_miss(entity.estimate, step.time, tracking.CROWDED_MISS if is_crowded else 1)
        if self._is_missed(entity.estimate, tracking.UNLIKELY_WITH_TWIN):
            if entity.detected and (twin := self._twin(entity, entity.estimate)):
                self._take_over(entity, self.draft.edit(twin))
            elif self._is_missed(entity.estimate, tracking.UNLIKELY):
                self._seen[entity.seq] = Seen(entity.seq, step.time, entity.place, present=False, mapped=True)

    def _is_missed(self, estimate: Estimate, chance: float) -> bool:
        # Many frames in one moment are one look.
        waited = self._look.step.time - estimate.missed_at >= self.settings.debounce_seconds * SECOND
        return tracking.chance_of_misses(estimate) < chance and (waited or not self._look.is_timed)

    def _has_clear_sight(self, entity: Entity, estimate: Estimate, pose: Pose | None) -> bool:
        """The map has no walls, but there is likely to be one between two places."""
        here = self._look.step.place
        if entity.place in (here, NOWHERE) or pose is None or entity.vantage is None:
            return True
        is_same_vantage = separation(pose.point, entity.vantage.point) <= SAME_VANTAGE
        return is_same_vantage or self._look.place_of(estimate.position)[0] == here

    def _twin(self, entity: Entity, old: Estimate) -> Entity | None:
        """The nearest instance of its category that has turned up since it was last seen.

        One that was seen long before it was missed, on a first visit, may have been there all along.
        """
        for other in self._of_category(entity.category, INSTANCE, old.position):
            seen, new = self._seen.get(other.seq), other.estimate
            if new is None or not _follows(old, new) or (seen and (seen.moved or not seen.present)):
                continue
            if new.newcomer or new.first - old.last >= old.missed_at - new.first:
                return other
        return None

    def _take_over(self, entity: Entity, twin: Entity) -> None:
        """The older entity goes on where the twin is, and the twin retires."""
        old, new, time = entity.estimate, twin.estimate, self._look.step.time
        assert old is not None and new is not None
        entity.estimate, twin.estimate = new, self._estimate_at(new.position, time)
        twin.estimate.first, new.first, twin.became = new.first, old.first, entity.seq
        sighting = self._seen.get(twin.seq)
        self._seen[twin.seq] = Seen(twin.seq, time, twin.place, present=False, mapped=True, quiet=True)
        seen = self._sight(entity, None, self._is_apart(old, new))
        seen.vantage = sighting.vantage if sighting else twin.vantage

    def _is_apart(self, old: Estimate, new: Estimate) -> bool:
        return separation(old.position, new.position) > self.settings.position_tolerance

    def _confirm(self, candidate: Candidate, sighting: Sighting) -> None:
        """It is the nearest instance of its category that was last seen before it, and is missed."""
        new, category = candidate.estimate, candidate.category
        just_gone = [
            self.draft.thing(seq) for seq, seen in self._seen.items() if not (seen.present or seen.quiet)
        ]
        gone = [e for e in just_gone if e.detected and fold_name(e.category or "") == fold_name(category)]
        gone += [e for e in self._of_category(category, VANISHED, new.position) if e.seq not in self._seen]
        gone += [
            e
            for e in self._of_category(category, INSTANCE, new.position)
            if e.seq not in self._seen
            and e.estimate
            and self._is_missed(e.estimate, tracking.UNLIKELY_WITH_TWIN)
        ]
        estimates = [(e, e.estimate) for e in gone if e.estimate and _follows(e.estimate, new)]
        if not estimates:
            entity, has_moved = self._new_instance(candidate), False
        else:
            entity, old = min(estimates, key=lambda pair: separation(pair[1].position, new.position))
            entity, has_moved = self.draft.edit(entity), self._is_apart(old, new)
            new.first = old.first
            if not has_moved:
                # It had only been hidden, so it takes more misses next time.
                new.hits, new.dropouts = new.hits + old.hits, new.dropouts + old.dropouts + old.misses
                new.lapses += old.lapses + 1
        entity.estimate = new
        # An entity that is lent to a new object hasn't come back, or moved.
        self._sight(entity, sighting, has_moved).quiet |= not estimates and entity.place != NOWHERE

    def _new_instance(self, candidate: Candidate) -> Entity:
        draft, time = self.draft, self._look.step.time
        for entity in self._of_category(candidate.category, RETIRED, candidate.estimate.position):
            lasted = entity.estimate.last - entity.estimate.first if entity.estimate else FLEETING
            if lasted < FLEETING and entity.seq not in self._seen and not (entity.stated or entity.aliases):
                entity = draft.edit(entity)
                entity.became = NOWHERE
                return entity
        concept = draft.edit(obtain(draft, Concept, candidate.category, time))
        label = ""
        while not label or draft.labelled(label, Entity):
            concept.numbered += 1
            label = f"{concept.label[: MAX_LABEL - 20]} {concept.numbered}"
        entity = create(draft, Entity, label, time, detected=True)
        categorise(draft, entity, candidate.category, time)
        return entity

    def _of_category(self, category: str | None, status: int, point: list[float]) -> list[Entity]:
        """As they stood before this step, nearest first."""
        index = self.positions
        rows = np.flatnonzero((index.categories == index.code(category or "")) & (index.statuses == status))
        plan, seqs = index.points.xyz[:2, rows], index.seqs[rows]
        order = np.lexsort((seqs, np.hypot(plan[0] - point[0], plan[1] - point[1])))
        return [self.draft.thing(seq) for seq in seqs[order[:MAX_TWINS]].tolist()]

    def _sight(self, entity: Entity, sighting: Sighting | None, has_moved: bool) -> Seen:
        assert entity.estimate is not None
        step, position = self._look.step, [round(number, DIGITS) for number in entity.estimate.position]
        # Once a second is often enough to ask the map about something that lies still.
        is_placed = sighting and entity.vantage and (entity.seen_at or 0) // SECOND == step.time // SECOND
        if is_placed and step.pose and not (has_moved or step.told or step.leg):
            place, mapped = entity.place, True
        else:
            place, mapped = self._look.place_of(position)
        seen = Seen(
            entity.seq, step.time, place, position=position, vantage=step.pose, mapped=mapped, moved=has_moved
        )
        if sighting is not None:
            seen.state, seen.confidence = known_state(sighting), sighting.confidence
            seen.properties = sighting.properties or None
            if (named := sighting.location) is not None:
                seen.place, seen.mapped = (
                    obtain(self.draft, Location, named.label, step.time, named.guid).seq,
                    False,
                )
        seen.quiet = seen.mapped and not has_moved and entity.place not in (NOWHERE, seen.place)
        self._seen[entity.seq] = seen
        return seen


def _follows(old: Estimate, new: Estimate) -> bool:
    """Whether the new began after the old ended. Just after a short move, it can still pass for the old."""
    is_close = (
        separation(old.position, new.position) < 2 * tracking.CROWD and new.first > old.first + FLEETING
    )
    return new.first > old.last - (FLEETING if is_close else 0)


def _is_watched(entity: Entity) -> bool:
    """Whether its estimate is of where it is believed to be."""
    position, estimate = entity.position, entity.estimate
    return (
        position is not None and estimate is not None and separation(position, estimate.position) <= ROUNDING
    )


def _same_category(rows: Sequence[str | None], columns: Sequence[str | None]) -> np.ndarray:
    codes: dict[str, int] = {}
    left, right = (
        [codes.setdefault(fold_name(c or ""), len(codes)) for c in side] for side in (rows, columns)
    )
    return np.equal.outer(left, right)
