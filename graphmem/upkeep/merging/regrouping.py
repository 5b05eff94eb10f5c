"""Regrouping: finds anew, from the stored detections and looks, which objects there are and what moved."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest

from graphmem.core.geometry import is_on_map, separation
from graphmem.core.records import NOWHERE, Candidate, Concept, Entity, Estimate, Look, Seen, Step, Stream
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.history.moves import PAUSE
from graphmem.episodic.spatial import claims, motion, tracking
from graphmem.episodic.spatial.frame import DIGITS, new_instance
from graphmem.episodic.spatial.locating import KNOWN_AFTER
from graphmem.episodic.spatial.point_table import Points
from graphmem.episodic.spatial.segmentation import BESIDE
from graphmem.upkeep.merging.retelling import Told
from graphmem.upkeep.merging.spots import (
    Looks,
    Rest,
    Spot,
    Tracklet,
    rests_of,
    spots_of,
    tracklets_of,
    without_strays,
)

# A stored position that is this many metres from its object's is left as it is.
CLOSE_ENOUGH = 0.01
# The rests of one object, in order of time.
Life = list[Rest]


class Regrouping:
    """Gives each sighting in `told` to the right instance, and adds absences. `steps` hold all evidence."""

    def __init__(self, draft: Draft, steps: Sequence[Step], told: list[Told]) -> None:
        self._draft, self._settings, self._steps, self._told = draft, draft.settings, steps, told
        # The instances that were others, and each instance's new estimates of where it is and where it was.
        self.successors: dict[int, int] = {}
        self.estimates: dict[int, tuple[Estimate, Estimate | None]] = {}
        self._absences: dict[int, list[Told]] = defaultdict(list)

    def run(self, believed: dict[int, list[float]]) -> None:
        """Regroups. `believed` has the sightings' positions from before any correction, by `id`."""
        spots = without_strays(spots_of(self._tracklets(believed)), self._settings.confirm_sightings)
        spots += spots_of(list(self._promoted(spots)))
        lives = self._lives(self._rests(spots))
        for life, entity in zip(lives, self._entities(lives), strict=True):
            for rest, following in zip_longest(life, life[1:]):
                self._settle(rest, following, entity)
            has_moved = len(life) > 1 and life[-2].spot is not life[-1].spot
            self.estimates[entity.seq] = life[-1].estimate, life[-2].estimate if has_moved else None
        for told in self._told:
            told.seen.entity = self.successors.get(told.seen.entity, told.seen.entity)

    def _tracklets(self, believed: dict[int, list[float]]) -> list[Tracklet]:
        """Returns the tracklets of the instances that lie still. What was seen moving stays as tracked."""
        stories: dict[int, list[Told]] = defaultdict(list)
        for told in self._told:
            stories[told.seen.entity].append(told)
        stories.pop(NOWHERE, None)
        tracklets = []
        for seq, story in stories.items():
            entity = self._draft.thing(seq)
            placed = [t for t in story if t.seen.present and t.seen.position and is_on_map(t.seen.position)]
            if placed and not (self._was_under_way(placed) or self._has_wandered(entity, placed)):
                tracklets += tracklets_of(entity, placed, believed, self._settings)
                self._absences[seq] = [told for told in story if not told.seen.present and told.seen.mapped]
        for absences in self._absences.values():
            for told in absences:
                told.seen.entity = NOWHERE
        return tracklets

    def _was_under_way(self, story: list[Told]) -> bool:
        """Whether the instance really moved. If corrected poses explain its motion, that is unmarked."""
        runs: list[list[Told]] = []
        for earlier, told in pairwise(story):
            if told.seen.moved and told.step.time - earlier.seen.until <= PAUSE:
                runs += [] if runs and runs[-1][-1] is earlier else [[earlier]]
                runs[-1].append(told)
        if any(len(run) > 2 and self._way(run) > 2 for run in runs):
            return True
        for told in (told for run in runs if len(run) > 2 for told in run):
            told.seen.moved = False
        return False

    def _has_wandered(self, entity: Entity, story: list[Told]) -> bool:
        """Whether it is of a kind that moves, and has either shifted or been lost before it had parked."""
        is_lost = entity.position is None and entity.estimate and motion.seems_to_move(entity.estimate)
        return self._roams([entity.category or ""]) and bool(is_lost or self._way(story) > 1)

    def _way(self, story: list[Told]) -> float:
        """How far it got from its first position, in reaches of a detection there."""
        start = tracking.detection(story[0].seen.position or [], story[0].seen.vantage, self._settings, None)
        return max(separation(start.position, told.seen.position or []) for told in story) / start.reach

    def _roams(self, categories: Iterable[str]) -> bool:
        return any(concept.roams for name in categories for concept in self._draft.labelled(name, Concept))

    def _promoted(self, spots: list[Spot]) -> Iterator[Tracklet]:
        """Candidates that were too few in any one spot, but that the correction has brought together."""
        groups: list[list[tuple[Stream, Candidate]]] = []
        taken = Points(0)
        for row, spot in enumerate(spots):
            taken.put(row, spot.position)
        for stream in self._draft.streams():
            for candidate in (c for c in stream.candidates if c.glimpse and not c.estimate.moving):
                position = candidate.estimate.position
                found = tracking.detection(
                    position, candidate.glimpse.pose if candidate.glimpse else None, self._settings, None
                )
                if not len(taken.around(position, found.reach)[0]):
                    for group in (g for g in groups if g[0][1].category == candidate.category):
                        if found.is_at(group[0][1].estimate.position, position):
                            group.append((stream, candidate))
                            break
                    else:
                        groups.append([(stream, candidate)])
        for group in groups:
            if len(group) > 1 and sum(c.estimate.hits for _, c in group) >= self._settings.confirm_sightings:
                yield from self._confirm(group)

    def _confirm(self, group: list[tuple[Stream, Candidate]]) -> list[Tracklet]:
        story, entity = [], None
        for stream, candidate in sorted(group, key=lambda pair: pair[1].estimate.last):
            glimpse = candidate.glimpse
            assert glimpse is not None
            own = (
                step for step in self._steps if step.stream == stream.number and step.time <= glimpse.until
            )
            if (step := max(own, key=lambda step: step.time, default=None)) and not step.stated:
                entity = entity or new_instance(self._draft, candidate.category, glimpse.time)
                seen = Seen(
                    entity.seq,
                    max(step.time, glimpse.until),
                    step.place,
                    position=glimpse.position,
                    vantage=glimpse.pose,
                    mapped=True,
                    glimpses=[glimpse],
                )
                step.sightings.append(seen)
                story.append(Told(step, seen, entity.seq, entity.seq))
                self._draft.edit_stream(stream.name).candidates.remove(candidate)
        self._told += story
        return tracklets_of(entity, story, {}, self._settings) if entity else []

    def _rests(self, spots: list[Spot]) -> list[Rest]:
        looks, path, points, rests = Looks(self._draft, self._steps), Points(1), Points(0), list[Rest]()
        for step in self._steps:
            if step.leg and step.pose:
                path.put(path.size, step.pose.point, step.time)
        for row, spot in enumerate(spots):
            points.put(row, spot.position)
        for spot in spots:
            others = (spots[row] for row in points.around(spot.position, tracking.CROWD)[0].tolist())
            is_crowded = any(
                other is not spot
                and other.categories & spot.categories
                and separation(other.position, spot.position) < tracking.CROWD
                for other in others
            )
            own = list(rests_of(spot, covering := looks.at(spot), is_crowded, self._settings))
            for rest, following in zip_longest(own, own[1:]):
                rest.is_crowded = is_crowded
                rest.then, vantage = following, rest.tracklets[0].told[0].seen.vantage
                passed = path.tags[0, path.around(vantage.point, BESIDE)[0]] if vantage else path.tags[0, :0]
                rest.estimate.newcomer = bool((passed <= rest.estimate.first - KNOWN_AFTER).any())
                self._keep_old_absence(rest, covering)
            rests += own
        return sorted(rests, key=lambda rest: (rest.estimate.first, rest.estimate.position))

    def _keep_old_absence(self, rest: Rest, looks: list[tuple[Look, Step]]) -> None:
        """Keeps the tracker's absence if its look still covers the spot, or if no looks were stored."""
        until = rest.then.estimate.first if rest.then else None
        latest = rest.tracklets[-1]
        for told in self._absences[latest.entity.seq]:
            if (
                rest.estimate.last < told.step.time
                and (until is None or told.step.time < until)
                and not told.seen.quiet
            ):
                if latest.told[-1].seen.glimpses is None or any(step is told.step for _, step in looks):
                    rest.vanished_in, rest.is_missed = told.step, True
                    rest.estimate.missed_at = rest.estimate.missed_at or told.step.time
                return

    def _lives(self, rests: list[Rest]) -> list[Life]:
        """Joins the rests by the tracker's rules for a move, but knowing what came later."""
        lives, lost, counts = list[Life](), list[Life](), Counter[str]()
        # By entity and its number of moves, the life that has those sightings.
        ends: dict[tuple[int, int], Life] = {}
        for rest in rests:
            new, categories = rest.estimate, rest.spot.categories
            life = next((life for life in lost if life[-1].then is rest), None)
            first = rest.tracklets[0]
            if life is None and (tracked := ends.get((first.entity.seq, first.moves - 1))):
                life = tracked if _still_moved(tracked[-1], rest) else None
            if life is None and not self._roams(categories):
                is_sole = max(counts[category] for category in categories) == 1
                able = [life for life in lost if _may_have_moved(life[-1], rest, is_sole)]
                at = claims.clearly_nearest(new.position, [life[-1].estimate for life in able])
                life = None if at is None else able[at]
            if life is None:
                lives.append(life := [])
                counts.update(categories)
            lost = [other for other in lost if other is not life]
            life.append(rest)
            ends[rest.tracklets[-1].entity.seq, rest.tracklets[-1].moves] = life
            lost += [life] * rest.is_missed
        return lives

    def _entities(self, lives: list[Life]) -> list[Entity]:
        """An entity for each life: the one that has most of its detections there, a named one first."""
        shares: dict[int, Counter[int]] = defaultdict(Counter)
        for at, life in enumerate(lives):
            for tracklet in (tracklet for rest in life for tracklet in rest.tracklets):
                shares[tracklet.entity.seq][at] += tracklet.hits
        heirs: dict[int, Entity] = {}
        for entity in sorted(map(self._draft.thing, shares), key=lambda e: (not claims.is_named(e), e.seq)):
            heir = heirs.setdefault(shares[entity.seq].most_common(1)[0][0], entity)
            if heir is not entity:
                self.successors[entity.seq] = heir.seq
        return [
            heirs.get(at)
            or new_instance(self._draft, life[0].tracklets[0].entity.category or "", life[0].estimate.first)
            for at, life in enumerate(lives)
        ]

    def _settle(self, rest: Rest, following: Rest | None, entity: Entity) -> None:
        position = [round(number, DIGITS) for number in rest.estimate.position]
        story = sorted(
            (told for tracklet in rest.tracklets for told in tracklet.told), key=lambda told: told.order
        )
        for told in story:
            seen = told.seen
            seen.entity, seen.moved, told.run = entity.seq, False, id(rest.spot)
            if separation(seen.position or [], position) > CLOSE_ENOUGH:
                seen.position, seen.anchor = position, None
        rest.estimate.position = story[-1].seen.position or position
        if (step := rest.vanished_in) and (
            following is None or step.time < following.tracklets[0].told[0].step.time
        ):
            absences = self._absences[rest.tracklets[-1].entity.seq]
            old = next((t for t in absences if t.step is step and t.seen.entity == NOWHERE), None)
            if old is None:
                step.sightings.append(seen := Seen(entity.seq, step.time, present=False, mapped=True))
                self._told.append(old := Told(step, seen, entity.seq, 0))
            old.seen.entity, old.run = entity.seq, id(rest.spot)


def _still_moved(old: Rest, new: Rest) -> bool:
    """Whether the tracker claimed this move, and neither a correction nor a late run has touched it."""
    left, came = old.tracklets[-1], new.tracklets[0]
    is_its_move = (left.entity.seq, left.moves + 1) == (came.entity.seq, came.moves)
    change = separation(old.spot.position, new.spot.position) - separation(left.believed, came.believed)
    is_intact = old.then is None and old.spot is not new.spot and abs(change) <= tracking.CROWD
    return is_its_move and is_intact and claims.follows(old.estimate, new.estimate)


def _may_have_moved(old: Rest, new: Rest, is_sole: bool) -> bool:
    """Whether the new rest can be of the old one's object.

    If that is seen in its old spot again, the new spot must have been well seen, and then seen empty.
    """
    if old.spot.categories.isdisjoint(new.spot.categories) or not claims.is_move(
        old.estimate, new.estimate, is_sole=is_sole
    ):
        return False
    if old.is_crowded:
        return False
    one, other = (rest.tracklets[-1].entity for rest in (old, new))
    if one.seq != other.seq and claims.is_named(one) and claims.is_named(other):
        return False
    was_left = new.is_missed and new.estimate.hits >= claims.WELL_SEEN
    return old.then is None or (was_left and new.estimate.last < old.then.estimate.first)
