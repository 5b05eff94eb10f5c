"""Which entity a confirmed object is: one that is back, has another name or has moved, or a new one."""

import numpy as np

from graphmem.core.geometry import separation
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Candidate, Concept, Entity, Estimate
from graphmem.core.values import fold_name
from graphmem.engine.transactions.identity import obtain, set_aliases
from graphmem.episodic.episodes.schema import Sighting
from graphmem.episodic.spatial import claims, tracking
from graphmem.episodic.spatial.frame import Frame, new_instance
from graphmem.episodic.spatial.positions import INSTANCE, VANISHED, Positions
from graphmem.episodic.spatial.revisions import hand_over, join

# A move is looked for among this many of the nearest instances of a category.
MAX_TWINS = 64
# An instance has at most this many other categories.
MAX_CATEGORIES = 8

Known = list[tuple[Entity, Estimate]]


class Identities:
    """Decides the identities in one frame. `positions` is the index from before that frame."""

    def __init__(self, frame: Frame, positions: Positions) -> None:
        self.frame, self.draft, self.positions = frame, frame.draft, positions

    def confirm(
        self, candidate: Candidate, sighting: Sighting, found: tracking.Detection, nearby: list[Entity]
    ) -> Entity:
        """Finds or makes the entity for a confirmed candidate, and adds its sighting to the frame."""
        new, frame = candidate.estimate, self.frame
        known = [(e, e.estimate) for e in self.of_category(candidate.category, new.position) if e.estimate]
        unseen = ((e, old) for e, old in known if e.seq not in frame.seen or not frame.seen[e.seq].present)
        gone = [(e, old) for e, old in unseen if self._is_gone(e, old) and claims.follows(old, new)]
        tolerance, moved = self.draft.settings.position_tolerance, new.moving
        if back := [(e, old) for e, old in gone if separation(old.position, new.position) <= tolerance]:
            entity, old = self.draft.edit(back[0][0]), back[0][1]
            new.first = old.first
            _inherit_misses(new, old)
        elif left := self._mistaken_mover(known, new, found):
            entity = self._take_back(self.draft.edit(left), new)
        elif namesake := self._namesake(candidate, found, nearby):
            entity = self._rename(self.draft.edit(namesake), candidate.category)
            new = entity.estimate or new
            tracking.refine(new, found, frame.step.time)
        elif origin := self._origin(gone, new, known, candidate.category):
            entity, moved = self.draft.edit(origin), True
            entity.left = entity.estimate
        else:
            entity = new_instance(self.draft, candidate.category, frame.step.time)
        entity.estimate = new
        frame.sight(entity, sighting, moved=moved).glimpses = (
            [candidate.glimpse] if candidate.glimpse else None
        )
        return entity

    def find_again(self, entity: Entity) -> bool:
        """Makes a missed instance one with a look-alike that has turned up since, if it can."""
        old, frame = entity.estimate, self.frame
        assert old is not None
        known = [(e, e.estimate) for e in self.of_category(entity.category, old.position) if e.estimate]
        twins = [
            (other, new)
            for other, new in known
            if other.position is not None
            and other.seq != entity.seq
            and not ((seen := frame.seen.get(other.seq)) and (seen.moved or not seen.present))
            and claims.is_move(old, new, is_sole=len(known) == 2)
            # One that was seen long before this was missed, on a first visit, may have been there all along.
            and (new.newcomer or new.first - old.last >= old.missed_at - new.first)
            and not _lived_together(entity, other)
        ]
        at = claims.clearly_nearest(old.position, [new for _, new in twins])
        if at is None or not self._may_have_left(old, known, entity.category or ""):
            return False
        keep, other = sorted((entity, twins[at][0]), key=lambda each: each.seq)
        if claims.is_named(other):
            return False
        self._join(self.draft.edit(keep), self.draft.edit(other), entity, self.draft.edit(twins[at][0]))
        return True

    def _is_gone(self, entity: Entity, old: Estimate) -> bool:
        is_lost = entity.position is None or entity.seq in self.frame.seen
        return is_lost or self.frame.is_missed(old, tracking.UNLIKELY_WITH_TWIN)

    def _origin(self, gone: Known, new: Estimate, known: Known, category: str) -> Entity | None:
        """The instance that has moved here, if there is good evidence of one."""
        able = [
            (entity, old)
            for entity, old in gone
            if claims.is_move(old, new, is_sole=len(known) == 1) and self._may_have_left(old, known, category)
        ]
        at = claims.clearly_nearest(new.position, [old for _, old in able])
        return None if at is None else able[at][0]

    def _may_have_left(self, old: Estimate, known: Known, category: str) -> bool:
        """Whether a move can be claimed: no look-alike lay beside it, and its kind doesn't move by itself."""
        others = (each.position for entity, each in known if each is not old and entity.position is not None)
        is_crowded = any(separation(old.position, position) < tracking.CROWD for position in others)
        return not (is_crowded or self.frame.roams(category))

    def _join(self, keep: Entity, other: Entity, missed: Entity, twin: Entity) -> None:
        """Joins a missed instance and its twin. The older of the two is kept, at the twin's position."""
        frame, old, new = self.frame, missed.estimate, twin.estimate
        assert old is not None and new is not None
        time, sighted = frame.step.time, frame.seen.get(twin.seq)
        vantage = sighted.vantage if sighted else twin.vantage
        hand_over(self.draft, frame.stream, missed.seq, NOWHERE, new.first, time)
        join(self.draft, frame.stream, other.seq, keep.seq, time)
        new.label = other.label if other is twin else None
        other.estimate = tracking.lying_at(new.position, self.draft.settings, time)
        keep.estimate, keep.left, other.became = new, old, keep.seq
        frame.lose(other, quiet=True)
        if keep is not twin:
            is_apart = separation(old.position, new.position) > self.draft.settings.position_tolerance
            seen = frame.sight(keep, None, moved=is_apart)
            seen.vantage, seen.glimpses = vantage, sighted.glimpses if sighted else []

    def _mistaken_mover(self, known: Known, new: Estimate, found: tracking.Detection) -> Entity | None:
        """The instance that was said to have left this spot, unless it really has gone and come back."""
        for entity, there in known:
            if (
                entity.left
                and found.is_at(entity.left.position, new.position)
                and new.first > entity.left.last
            ):
                has_come_back = there.hits >= claims.WELL_SEEN and self._is_lost(entity, there)
                is_there = found.is_at(there.position, new.position)
                if not (is_there or has_come_back or there.moving or new.moving) and new.last > there.first:
                    return entity
        return None

    def _is_lost(self, entity: Entity, estimate: Estimate) -> bool:
        seen = self.frame.seen.get(entity.seq)
        return not seen.present if seen else self._is_gone(entity, estimate)

    def _take_back(self, entity: Entity, new: Estimate) -> Entity:
        """Takes back a move. What was seen in the other spot becomes an instance of its own."""
        frame, there, old = self.frame, entity.estimate, entity.left
        assert there is not None and old is not None
        if there.label in entity.aliases:
            set_aliases(entity, [alias for alias in entity.aliases if alias != there.label])
            self.draft.renamed(entity)
        other = new_instance(self.draft, entity.category or "", frame.step.time, there.label or "")
        is_lost, sighted = self._is_lost(entity, there), frame.seen.get(entity.seq)
        other.estimate, there.label = there, None
        hand_over(self.draft, frame.stream, entity.seq, other.seq, there.first, frame.step.time)
        seen = frame.sight(other, None)
        seen.vantage, seen.glimpses = (sighted.vantage, sighted.glimpses) if sighted else (entity.vantage, [])
        if is_lost:
            seen.present, seen.position, seen.vantage, seen.glimpses = False, None, None, None
        _inherit_misses(new, old)
        return entity

    def _namesake(
        self, candidate: Candidate, found: tracking.Detection, nearby: list[Entity]
    ) -> Entity | None:
        """The instance of another category that lies in the very spot, and was never seen beside it."""
        new = candidate.estimate
        for entity in () if candidate.has_neighbour or new.moving else nearby:
            old = entity.estimate
            if (
                entity.detected
                and entity.position is not None
                and entity.seq not in self.frame.seen
                and old is not None
                and not old.moving
                and old.misses < tracking.LEAST_MISSES + new.hits
                and found.is_on(old.position, new.position)
                and len(entity.other_categories) < MAX_CATEGORIES
                and claims.is_renaming(entity.category or "", candidate.category, abs(new.first - old.last))
            ):
                return entity
        return None

    def _rename(self, entity: Entity, category: str) -> Entity:
        time = self.frame.step.time
        if fold_name(category) not in map(fold_name, claims.categories_of(entity)):
            entity.other_categories.append(category)
            self.draft.link(
                entity.seq, EdgeType.RELATED_TO, obtain(self.draft, Concept, category, time).seq, time
            )
        return entity

    def of_category(self, category: str | None, point: list[float]) -> list[Entity]:
        """The present and the vanished instances, nearest first."""
        index = self.positions
        rows = np.flatnonzero((index.statuses == INSTANCE) | (index.statuses == VANISHED))
        rows = index.of_category(rows, category or "")
        plan, seqs = index.points.xyz[:2, rows], index.seqs[rows]
        order = np.lexsort((seqs, np.hypot(plan[0] - point[0], plan[1] - point[1])))
        entities = map(self.draft.thing, seqs[order[:MAX_TWINS]].tolist())
        return [entity for entity in entities if entity.became == NOWHERE]


def _lived_together(missed: Entity, twin: Entity) -> bool:
    """Whether the twin may have been seen elsewhere while the missed one was, which makes them two."""
    assert missed.estimate is not None and twin.estimate is not None
    if twin.created_at >= twin.estimate.first:
        return False
    has_past = missed.created_at < missed.estimate.first
    return has_past or twin.left is None or twin.left.last >= missed.estimate.first


def _inherit_misses(new: Estimate, old: Estimate) -> None:
    """Carries over the misses of an object that was only hidden, so that it is given up less soon."""
    new.hits, new.lapses = new.hits + old.hits, new.lapses + old.lapses + 1
    new.dropouts += old.dropouts + old.misses
