"""One frame of a detector while it is tracked: what it holds, and the sightings that it gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

from graphmem.core.records import NOWHERE, Concept, Entity, Estimate, Location, Look, Seen, Step, Stream
from graphmem.core.times import SECOND
from graphmem.core.values import MAX_LABEL
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import categorise, create, obtain
from graphmem.episodic.episodes.debounce import known_state
from graphmem.episodic.episodes.schema import Sighting
from graphmem.episodic.spatial import motion, tracking

# Positions are given to the millimetre.
DIGITS = 3


@dataclass
class Frame:
    draft: Draft
    stream: Stream
    step: Step
    detections: list[Sighting]
    # Those with a position that fall short of `min_confidence`. They can only continue a thing that moves.
    doubtful: list[Sighting]
    look: Look | None
    # The caller gave its time.
    is_timed: bool
    # The observer is on ground that was travelled a while ago.
    knows_ground: bool
    # The place of a position, and whether the map gave it.
    place_of: Callable[[list[float]], tuple[int, bool]]
    # The step's sightings, by entity.
    seen: dict[int, Seen] = field(default_factory=dict)
    # The instances that a detection seems to show setting off, so that they are not missed.
    setting_off: set[int] = field(default_factory=set)

    def sight(self, entity: Entity, sighting: Sighting | None, *, moved: bool = False) -> Seen:
        """Reports an instance at its estimated position."""
        assert entity.estimate is not None
        step, position = self.step, [round(number, DIGITS) for number in entity.estimate.position]
        # Once a second is often enough to ask the map about something that lies still.
        is_placed = sighting and entity.vantage and (entity.seen_at or 0) // SECOND == step.time // SECOND
        if is_placed and step.pose and not (moved or step.told or step.leg):
            place, mapped = entity.place, True
        else:
            place, mapped = self.place_of(position)
        seen = Seen(
            entity.seq, step.time, place, position=position, vantage=step.pose, mapped=mapped, moved=moved
        )
        self.describe(seen, sighting)
        seen.quiet = seen.mapped and not moved and entity.place not in (NOWHERE, seen.place)
        return seen

    def describe(self, seen: Seen, sighting: Sighting | None) -> None:
        """Adds `seen` to the frame, with what the detector said besides."""
        self.seen[seen.entity] = seen
        if sighting is not None:
            seen.state, seen.confidence = known_state(sighting), sighting.confidence
            seen.properties = sighting.properties or None
            if (named := sighting.location) is not None:
                seen.place = obtain(self.draft, Location, named.label, self.step.time, named.guid).seq
                seen.mapped = False

    def lose(self, entity: Entity, *, quiet: bool = False) -> None:
        """Reports that an entity is gone or, if `quiet`, that it was a duplicate of another."""
        time = self.step.time
        self.seen[entity.seq] = Seen(entity.seq, time, entity.place, present=False, mapped=True, quiet=quiet)

    def roams(self, category: str) -> bool:
        """Whether things of the category are known to move by themselves."""
        return any(concept.roams for concept in self.draft.labelled(category, Concept))

    def may_move(self, category: str | None, estimate: Estimate) -> bool:
        """Whether it is moving, or is of a kind that moves while frames come quickly enough to follow it."""
        is_quick = self.is_timed and 0 <= self.step.time - (self.stream.looked_at or 0) <= motion.QUICK
        return estimate.moving or (is_quick and self.roams(category or ""))

    def follows(self, entity: Entity) -> bool:
        """Whether the stream follows it by its velocity, and doesn't take it to lie still."""
        is_followed = entity.seq in self.stream.followed
        return is_followed and entity.estimate is not None and self.may_move(entity.category, entity.estimate)

    def is_missed(self, estimate: Estimate, chance: float) -> bool:
        """Whether an object's misses are less likely than `chance`, and span more than a moment."""
        waited = self.step.time - estimate.missed_at >= self.draft.settings.debounce_seconds * SECOND
        return tracking.chance_of_misses(estimate) < chance and (waited or not self.is_timed)


def new_instance(draft: Draft, category: str, time: int, label: str = "") -> Entity:
    """An entity with the category's next number, unless a `label` is given."""
    concept = draft.edit(obtain(draft, Concept, category, time))
    while not label or draft.labelled(label, Entity):
        concept.numbered += 1
        label = f"{concept.label[: MAX_LABEL - 20]} {concept.numbered}"
    entity = create(draft, Entity, label, time, detected=True)
    categorise(draft, entity, category, time)
    return entity
