"""What is near a point, and which objects there are."""

from collections.abc import Iterable

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import MAX_METRES, is_on_map, separation
from graphmem.core.records import Entity
from graphmem.core.times import LATEST
from graphmem.core.values import fold_name
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import SIGHTINGS
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history.limits import check_size
from graphmem.episodic.history.past_positions import Fix, fixes_at, seen_from
from graphmem.episodic.spatial.positions import INSTANCE, LABELLED, Positions
from graphmem.episodic.spatial.schema import Instances, Located, Near


def near(space: Space, request: Near) -> list[Located]:
    with space.reading() as snapshot:
        point, radius = request.point, 4 * MAX_METRES if request.radius is None else request.radius
        if request.at is None:
            seqs, distances = within(snapshot, point, radius, request.category)
            seqs, distances = seqs[: request.limit], distances[: request.limit]
            return _results(
                snapshot, fixes_at(snapshot, _entities(snapshot, seqs), LATEST), distances.tolist()
            )
        entities = _entities(snapshot, np.array(history_of(snapshot).keys(SIGHTINGS), np.int64))
        if request.category is not None:
            entities = [e for e in entities if fold_name(e.category or "") == fold_name(request.category)]
        fixes = [
            fix
            for fix in fixes_at(snapshot, entities, snapshot.micros(request.at))
            if is_on_map(fix.position)
        ]
        _check_point(point, bool(fixes) and all(len(fix.position) == 2 for fix in fixes))
        found = sorted((separation(point, fix.position), at) for at, fix in enumerate(fixes))
        found = [pair for pair in found if pair[0] <= radius][: request.limit]
        return _results(snapshot, [fixes[at] for _, at in found], [distance for distance, _ in found])


def instances(space: Space, request: Instances) -> list[Located]:
    with space.reading() as snapshot:
        index = _positions(snapshot)
        rows = _present(index, np.arange(index.points.size), request.category)
        fixes = fixes_at(snapshot, _entities(snapshot, np.sort(index.seqs[rows])), LATEST)
        return _results(snapshot, fixes, [None] * len(fixes))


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
    wanted = (statuses == LABELLED) | (statuses == INSTANCE)
    if category is not None:
        wanted &= index.categories[rows] == index.code(category)
    return rows.compress(wanted)


def _entities(snapshot: Snapshot, seqs: Ints) -> list[Entity]:
    return [entity for seq in seqs.tolist() if (entity := snapshot.thing(seq))]


def _results(snapshot: Snapshot, fixes: list[Fix], distances: Iterable[float | None]) -> list[Located]:
    check_size(len(fixes), "entities", "give a category, or a smaller radius")
    return [
        Located(
            label=fix.entity.label,
            node_id=fix.entity.id,
            category=fix.entity.category,
            location=snapshot.label(fix.place),
            position=fix.position,
            distance=distance,
            last_seen=snapshot.when(fix.time),
            seen_from=seen_from(fix.vantage),
        )
        for fix, distance in zip(fixes, distances, strict=True)
    ]
