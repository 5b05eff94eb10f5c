"""Spots: clusters all the stored detections by position, and finds when each spot was seen to be empty.

It does for the whole past, in order of time, what the tracker does frame by frame in order of arrival.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from graphmem.core.geometry import separation
from graphmem.core.records import Entity, Estimate, Look, Step
from graphmem.core.settings import Settings
from graphmem.core.times import LATEST, SECOND
from graphmem.core.values import fold_name
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.history.moves import HIDDEN
from graphmem.episodic.spatial import claims, tracking, views
from graphmem.episodic.spatial.instances import SAME_VANTAGE
from graphmem.episodic.spatial.point_table import Points
from graphmem.upkeep.merging.retelling import Told

# After a longer pause, an instance's sightings may be of another object, since the pose may have drifted.
PAUSE = 10 * SECOND


@dataclass(eq=False)
class Tracklet:
    """Sightings of one instance in one spot, close in time."""

    entity: Entity
    # How many moves the entity had made, and where it was believed to be, before any correction.
    moves: int
    believed: list[float]
    told: list[Told]
    found: tracking.Detection
    first: int
    last: int
    hits: int
    weight: float


@dataclass(eq=False)
class Spot:
    """A position at which tracklets lie, of one object or of several in turn."""

    position: list[float]
    categories: set[str]
    tracklets: list[Tracklet] = field(default_factory=list)
    weight: float = 0.0


@dataclass(eq=False)
class Rest:
    """The time for which one object lay in a spot."""

    spot: Spot
    tracklets: list[Tracklet]
    estimate: Estimate
    # The step that showed it to be gone, and whether it has been missed enough to have moved.
    vanished_in: Step | None = None
    is_missed: bool = False
    is_crowded: bool = False
    # The next rest in the same spot.
    then: "Rest | None" = None


def tracklets_of(
    entity: Entity, story: list[Told], believed: dict[int, list[float]], settings: Settings
) -> list[Tracklet]:
    """Cuts an entity's positioned sightings into tracklets. `believed` has their old positions by `id`."""
    tracklets, moves = list[Tracklet](), 0
    for told in story:
        seen, last = told.seen, tracklets[-1] if tracklets else None
        moves += seen.moved
        if last and seen.glimpses == [] and not seen.moved:
            last.told.append(told)
            continue
        glimpses = seen.glimpses or []
        hits = sum(glimpse.count for glimpse in glimpses) or seen.count
        shifted = [
            ([a + b for a, b in zip(g.position, (*(g.shift or (0, 0)), 0), strict=False)], g.count)
            for g in glimpses
        ]
        position = _mean(shifted) if shifted else seen.position or []
        found = tracking.detection(position, seen.vantage, settings, None)
        first, weight = glimpses[0].time if glimpses else told.step.time, hits / found.along**2
        if (
            last
            and last.moves == moves
            and first - last.last <= PAUSE
            and found.is_at(last.found.position, position)
        ):
            mean = _mean([(last.found.position, last.weight), (position, weight)])
            last.found = min(last.found, found, key=lambda each: each.along)._replace(position=mean)
            last.last = max(last.last, seen.until)
            last.hits, last.weight = last.hits + hits, last.weight + weight
            last.told.append(told)
        else:
            was = believed.get(id(seen)) or position
            tracklets.append(Tracklet(entity, moves, was, [told], found, first, seen.until, hits, weight))
    return tracklets


def spots_of(tracklets: Iterable[Tracklet]) -> list[Spot]:
    """Clusters the tracklets by position, in order of time."""
    spots, points, by_entity = list[Spot](), Points(0), defaultdict[int, list[Tracklet]](list)
    tracklets = sorted(tracklets, key=lambda each: (each.first, each.found.position))
    for tracklet in tracklets:
        by_entity[tracklet.entity.seq].append(tracklet)
    for tracklet in tracklets:
        found = tracklet.found
        rows, distances = points.around(found.position, found.reach)
        # Of the spots that it lies at, it prefers that of the instance which the tracker gave it to.
        options = [
            (not found.is_at(spots[row].position, found.position), not is_own, distance, row)
            for row, distance in zip(rows.tolist(), distances.tolist(), strict=True)
            if (is_own := _holds(spots[row], tracklet)) or _may_join(spots[row], tracklet, by_entity)
        ]
        if (row := min(options)[-1] if options else len(spots)) == len(spots):
            spots.append(Spot(found.position, set()))
        spot = spots[row]
        spot.position = _mean([(spot.position, spot.weight), (found.position, tracklet.weight)])
        spot.weight += tracklet.weight
        spot.categories.update(map(fold_name, claims.categories_of(tracklet.entity)))
        spot.tracklets.append(tracklet)
        points.put(row, spot.position)
    return spots


def without_strays(spots: list[Spot], least: int) -> list[Spot]:
    """Too few detections make no object of their own. They go back to their instance's main spot."""
    homes = {
        (tracklet.entity.seq, tracklet.moves): spot
        for spot in sorted(spots, key=lambda spot: spot.weight)
        for tracklet in spot.tracklets
    }
    for spot in spots:
        if sum(tracklet.hits for tracklet in spot.tracklets) < least:
            strays, spot.tracklets = spot.tracklets, []
            for stray in strays:
                home = homes[stray.entity.seq, stray.moves]
                if home is not spot:
                    stray.found = stray.found._replace(position=home.position)
                insort(home.tracklets, stray, key=lambda each: each.first)
    return [spot for spot in spots if spot.tracklets]


def _holds(spot: Spot, tracklet: Tracklet) -> bool:
    return any(
        (t.entity.seq, t.moves) == (tracklet.entity.seq, tracklet.moves) for t in reversed(spot.tracklets)
    )


def _may_join(spot: Spot, tracklet: Tracklet, by_entity: dict[int, list[Tracklet]]) -> bool:
    found, latest = tracklet.found, spot.tracklets[-1]
    if len(spot.position) != len(found.position):
        return False
    if spot.categories.isdisjoint(map(fold_name, claims.categories_of(tracklet.entity))):
        names = latest.entity.category or "", tracklet.entity.category or ""
        pause = tracklet.first - latest.last
        return pause > 0 and found.is_on(spot.position, found.position) and claims.is_renaming(*names, pause)
    if not found.is_at(spot.position, found.position):
        return False
    own = [
        each for each in by_entity[tracklet.entity.seq] if found.is_at(found.position, each.found.position)
    ]
    others = (each for seq in {t.entity.seq for t in spot.tracklets} for each in by_entity[seq])
    return not any(
        _are_two(a, b) for b in others if found.is_at(spot.position, b.found.position) for a in own
    )


def _are_two(one: Tracklet, other: Tracklet) -> bool:
    """Whether two were seen side by side, or as a move, and no correction has brought them together."""
    apart = separation(one.believed, other.believed)
    if one.entity.seq == other.entity.seq:
        is_told_apart = one.moves != other.moves and apart > tracking.CROWD
    else:
        is_told_apart = max(one.first, other.first) <= min(one.last, other.last)
    return is_told_apart and 2 * separation(one.found.position, other.found.position) >= apart


def _mean(weighed: Sequence[tuple[list[float], float]]) -> list[float]:
    total = sum(weight for _, weight in weighed)
    return [
        sum(point[axis] * weight for point, weight in weighed) / total for axis in range(len(weighed[0][0]))
    ]


class Looks:
    """All the looks that steps hold, by where they were."""

    def __init__(self, snapshot: Snapshot, steps: Iterable[Step]) -> None:
        self._snapshot = snapshot
        self._looks = sorted(
            ((look, step) for step in steps for look in step.looks or ()), key=lambda pair: pair[0].time
        )
        self._centres, self._reach = Points(0), 0.0
        for row, (look, _) in enumerate(self._looks):
            x, y, radius = views.disc_of(look)
            self._centres.put(row, [x, y])
            self._reach = max(self._reach, radius + 1)

    def at(self, spot: Spot) -> list[tuple[Look, Step]]:
        """Those that covered the spot with no wall between, in order of time."""
        seen = spot.tracklets[-1].told[-1].seen
        return [
            (look, step)
            for look, step in map(
                self._looks.__getitem__, self._centres.around(spot.position, self._reach)[0].tolist()
            )
            if views.covers(look, spot.position)
            and (
                views.is_open(self._snapshot, step.place, seen.place)
                or not (look.pose and seen.vantage and look.polygon is None)
                or separation(look.pose.point, seen.vantage.point) <= SAME_VANTAGE
            )
        ]


def _share_before(look: Look, time: int) -> float:
    """The share of its frames that came before that time."""
    return min(max((time - look.time) / (look.until - look.time + 1), 0.0), 1.0)


def rests_of(
    spot: Spot, looks: list[tuple[Look, Step]], is_crowded: bool, settings: Settings
) -> Iterator[Rest]:
    """Cuts the spot's sightings wherever it was missed more often than its rate of detection explains."""
    rest, counts = None, tracking.lying_at(spot.position, settings, 0)
    counts.hits, at = 0, 0
    for tracklet, following in zip_longest(spot.tracklets, spot.tracklets[1:]):
        if rest is None:
            rest = Rest(spot, [], tracking.lying_at(spot.position, settings, tracklet.first))
        rest.tracklets.append(tracklet)
        last, until = max(t.last for t in rest.tracklets[-2:]), following.first if following else LATEST
        frames, counts.misses, gone = 0.0, 0.0, None
        counts.hits += tracklet.hits
        while at < len(looks) and looks[at][0].time <= last:
            # Looks from before it came don't make it hard to detect.
            look, at = looks[at][0], at + 1
            frames += look.count * (1 - _share_before(look, rest.estimate.first))
        dropouts = max(frames - tracklet.hits, 0)
        if at and (look := looks[at - 1][0]).until > last and following is None:
            # An observer that stood still went on looking after the last detection.
            after = min(look.count * (look.until - last) / (look.until - look.time), dropouts)
            tracking.count_miss(counts, last, after)
            dropouts -= after
        counts.dropouts, counts.lapses = counts.dropouts + dropouts, counts.lapses + round(dropouts)
        while at < len(looks) and looks[at][0].time < until:
            (look, step), at = looks[at], at + 1
            weight = _share_before(look, until) * (tracking.CROWDED_MISS if is_crowded else 1)
            tracking.count_miss(counts, look.time, weight * look.count)
            if gone is None and step.time > last and tracking.chance_of_misses(counts) < tracking.UNLIKELY:
                gone = step
        estimate = rest.estimate
        estimate.last, estimate.hits = last, sum(t.hits for t in rest.tracklets)
        estimate.dropouts, estimate.lapses = counts.dropouts, counts.lapses
        if following is None or (gone is not None and until - last >= HIDDEN):
            estimate.misses, estimate.missed_at = counts.misses, counts.missed_at
            estimate.position = _mean([(t.found.position, t.weight) for t in rest.tracklets])
            certainty = min(estimate.hits, tracking.MEMORY) / rest.tracklets[-1].found.along ** 2
            estimate.information = certainty, 0.0, certainty, certainty
            rest.vanished_in = gone
            rest.is_missed = tracking.chance_of_misses(counts) < tracking.UNLIKELY_WITH_TWIN
            yield rest
            rest = None
        elif counts.misses:
            counts.dropouts, counts.lapses = counts.dropouts + counts.misses, counts.lapses + 1
