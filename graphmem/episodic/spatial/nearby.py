"""What is near a point, and which objects there are."""

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import MAX_METRES, is_on_map, separation
from graphmem.core.records import Entity
from graphmem.core.times import LATEST, SECOND
from graphmem.core.values import fold_name
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import ABSENT, SIGHTINGS
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history.limits import check_size
from graphmem.episodic.history.past_positions import Fix, fixes_at, seen_from
from graphmem.episodic.spatial.motion import BELIEVED
from graphmem.episodic.spatial.positions import INSTANCE, LABELLED, UNPLACED, Positions
from graphmem.episodic.spatial.schema import Instances, Located, Near


def near(space: Space, request: Near) -> list[Located]:
    with space.reading() as snapshot:
        point, radius = request.point, 4 * MAX_METRES if request.radius is None else request.radius
        if request.at is None:
            seqs = within(snapshot, point, radius, request.category)[0][: request.limit]
            return _results(snapshot, fixes_at(snapshot, _entities(snapshot, seqs), LATEST), point)
        entities = _entities(snapshot, np.array(history_of(snapshot).keys(SIGHTINGS), np.int64))
        if request.category is not None:
            entities = [
                e
                for e in entities
                if fold_name(request.category) in map(fold_name, [e.category or "", *e.other_categories])
            ]
        fixes = [
            fix
            for fix in fixes_at(snapshot, entities, snapshot.micros(request.at))
            if is_on_map(fix.position)
        ]
        _check_point(point, bool(fixes) and all(len(fix.position) == 2 for fix in fixes))
        found = sorted((separation(point, fix.position), at) for at, fix in enumerate(fixes))
        found = [pair for pair in found if pair[0] <= radius][: request.limit]
        return _results(snapshot, [fixes[at] for _, at in found], point)


def instances(space: Space, request: Instances) -> list[Located]:
    with space.reading() as snapshot:
        return believed_present(snapshot, request.category)


def believed_present(snapshot: Snapshot, category: str | None) -> list[Located]:
    """The entities with a position, and the instances that were detected without one, oldest first."""
    index = _positions(snapshot)
    rows = _present(index, np.arange(index.points.size), category)
    fixes = fixes_at(snapshot, _entities(snapshot, index.seqs[rows]), LATEST)
    rows = np.flatnonzero(index.statuses == UNPLACED)
    for entity in _entities(
        snapshot, index.seqs[rows if category is None else index.of_category(rows, category)]
    ):
        # Forgetting may have left no more of an instance than that it was missed.
        if entity.present and (history_of(snapshot).entity(entity.seq).details & ABSENT == 0).any():
            fixes.append(Fix(entity, [], entity.place, entity.seen_at or 0, entity.vantage))
    return _results(snapshot, sorted(fixes, key=lambda fix: fix.entity.seq), None)


def within(
    snapshot: Snapshot, point: list[float], radius: float, category: str | None = None
) -> tuple[Ints, Floats]:
    """The seqs of the entities that are believed to be there, nearest first, and their distances."""
    index = _positions(snapshot)
    rows = _present(index, index.points.around(point, radius)[0], category)
    if len(point) == 3:
        _check_point(point, bool(index.points.size and np.isnan(index.points.xyz[2]).all()))
    offsets = index.points.xyz[: len(point), rows] - np.array(point)[:, None]
    distances, seqs = np.sqrt(np.nansum(offsets**2, axis=0)), index.seqs[rows]
    order = np.lexsort((seqs, distances))[: (distances <= radius).sum()]
    return seqs[order], distances[order]


def _check_point(point: list[float], is_flat: bool) -> None:
    if len(point) == 3 and is_flat:
        raise InvalidInput("mixed dimensions: the point has a z, and the positions have none; give [x, y]")


def _positions(snapshot: Snapshot) -> Positions:
    index = snapshot.view(Positions)
    if index.unchecked:
        for fix in fixes_at(snapshot, snapshot.nodes(sorted(index.unchecked)), LATEST):
            index.place(fix.entity, fix.position)
        index.unchecked.clear()
    return index


def _present(index: Positions, rows: Ints, category: str | None) -> Ints:
    statuses = index.statuses[rows]
    rows = rows.compress((statuses == LABELLED) | (statuses == INSTANCE))
    return rows if category is None else index.of_category(rows, category)


def _entities(snapshot: Snapshot, seqs: Ints) -> list[Entity]:
    return [entity for seq in seqs.tolist() if (entity := snapshot.thing(seq))]


def _results(snapshot: Snapshot, fixes: list[Fix], point: list[float] | None) -> list[Located]:
    check_size(len(fixes), "entities", "give a category, or a smaller radius")
    return [_located(snapshot, fix, point) for fix in fixes]


def _located(snapshot: Snapshot, fix: Fix, point: list[float] | None) -> Located:
    """The result for one entity. A moving thing's position is carried forward to the latest frame."""
    estimate, position, velocity = fix.entity.estimate, fix.position, None
    if estimate and estimate.moving and estimate.motion and estimate.last == fix.time:
        velocity = [round(speed, 3) for speed in estimate.motion.state[2:]]
        if point is None:
            seconds = min((snapshot.header.clock or 0) - fix.time, BELIEVED) / SECOND
            plan = (round(at + speed * seconds, 3) for at, speed in zip(position, velocity, strict=False))
            position = [*plan, *position[2:]]
    return Located(
        label=fix.entity.label,
        node_id=fix.entity.id,
        category=fix.entity.category,
        location=snapshot.label(fix.place),
        position=position or None,
        velocity=velocity,
        distance=point and separation(point, position),
        last_seen=snapshot.when(fix.time),
        seen_from=seen_from(fix.vantage),
    )
