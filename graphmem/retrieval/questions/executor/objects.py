"""The objects of a category: which there are, and which is nearest."""

import numpy as np

from graphmem.core.geometry import is_on_map
from graphmem.core.records import Entity, Location
from graphmem.engine.transactions.identity import parts_of
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history.name_resolution import of_category
from graphmem.episodic.history.past_positions import fixes_at
from graphmem.episodic.spatial.nearby import near
from graphmem.episodic.spatial.schema import Located, Near
from graphmem.episodic.spatial.search import likely_places
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.scene import Result, Scene, series_of
from graphmem.retrieval.questions.schema import Query


def instances(scene: Scene, query: Query) -> Result:
    found = sorted(_around(scene, query, [0, 0]), key=lambda each: (len(each.node_id), each.node_id))
    if query.locations:
        region = parts_of(scene.snapshot, scene.named(query.locations, Location))
        inside = {scene.snapshot.label(place) for place in region}
        found = [each for each in found if each.location in inside]
    labels, scope = (
        [each.label for each in found],
        f" in {wording.listed(query.locations)}" * bool(query.locations),
    )
    said = f"what is believed present{scope}: {wording.listed(labels) if labels else 'none'}"
    return Result(labels, said, [each.model_copy(update={"distance": None}) for each in found])


def nearest(scene: Scene, query: Query) -> Result:
    """Its value is the object's label, and its evidence has the position."""
    noun = query.category or "object"
    others = scene.named(query.entities, Entity)
    fixes = [
        fix for fix in fixes_at(scene.snapshot, others, scene.known_until - 1) if is_on_map(fix.position)
    ]
    if others and len(fixes) != 1:
        raise Declined(f"{wording.listed(query.entities)} has no one known position")
    point = fixes[0].position if others else _latest_pose(scene)
    found = [each for each in _around(scene, query, point[:2]) if each.id not in [e.id for e in others]]
    if not found:
        return Result(None, f"no {'other ' * bool(others)}{noun} is believed present")
    best, origin = found[0], others[0].label if others else "the latest pose"
    spot = f"at ({', '.join(f'{n:.2f}' for n in best.position or ())})" + f" in {best.location}" * bool(
        best.location
    )
    return Result(
        best.label,
        f"the nearest {noun} is {best.label}, {spot}, {best.distance:.1f} m from {origin}",
        [best],
    )


def sought(scene: Scene, query: Query) -> Result:
    """Names the likeliest place to look, if anything speaks for one."""
    if scene.stream is not None:
        raise Declined("Where to look is judged for the whole space, not for one stream")
    leads = likely_places(scene.snapshot, query.category or "", min(scene.now, scene.horizon), limit=3)
    if not leads or leads[0].basis == "none":
        raise Declined(f"Nothing like “{query.category}” has been seen, so no place is likelier than another")
    best = leads[0]
    said = (
        f"the likeliest place for “{query.category}” is {wording.inside(best.label)} ({best.probability:.0%})"
    )
    return Result(
        best.label,
        f"{said}: {best.reason.rstrip('.')}",
        series=series_of({each.label: each.probability for each in leads}, "probability"),
    )


def _around(scene: Scene, query: Query, point: list[float]) -> list[Located]:
    members = of_category(scene.snapshot, query.category) if query.category else scene.entities()
    noun = query.category or "object"
    if not members or any(entity.positioned_at is None and entity.seen_at is not None for entity in members):
        raise Declined(
            f"Not every {noun} has been given a position" if members else f"No {noun} has been seen"
        )
    is_past = scene.known_until <= (scene.snapshot.header.clock or 0)
    return near(
        scene.space,
        Near(point=point, category=query.category, at=scene.snapshot.when(scene.now) if is_past else None),
    )


def _latest_pose(scene: Scene) -> list[float]:
    streams = [s for s in scene.snapshot.index.streams.values() if s.leg and scene.stream in (None, s.name)]
    if len(streams) > 1:
        raise Declined("Several streams have poses; say which one is asking, with stream")
    if streams and streams[0].trail and (streams[0].last_time or 0) < scene.known_until:
        return streams[0].trail.latest.point
    for track in (scene.steps.stream(stream.number) for stream in streams):
        steps = track.steps[: track.rows_before(scene.known_until)]
        for step in scene.steps.steps(np.extract(scene.steps.table.has(pages.ON_PATH, steps), steps)[-1:]):
            if step.pose is not None:
                return step.pose.point
    raise Declined("No pose is known, so nothing is nearest; name something that it should be near to")
