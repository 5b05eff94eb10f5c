"""Detections without a position, such as 2D boxes: counted by place, and kept with the pose that saw them.

Nothing tells two of a category apart, so a place has as many as one frame has shown there.
"""

from collections import defaultdict
from zlib import crc32

from graphmem.core.records import Entity, Seen
from graphmem.core.times import SECOND
from graphmem.core.values import fold_name
from graphmem.episodic.episodes.evidence import is_same_pose
from graphmem.episodic.episodes.schema import Sighting
from graphmem.episodic.spatial import views
from graphmem.episodic.spatial.claims import categories_of
from graphmem.episodic.spatial.frame import Frame, new_instance

# One is gone once this many frames in a row, from the pose that saw it, have shown too few.
MISSES = 8


def count_unplaced(
    frame: Frame, sightings: list[Sighting], unplaced: list[Entity], placed: list[Entity]
) -> None:
    """Sights as many instances as the frame has detections without a position, and loses the missed.

    `unplaced` are this place's instances without a position, and `placed` those around the observer.
    """
    draft, stream, step = frame.draft, frame.stream, frame.step
    by_category: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        by_category[fold_name(sighting.category or "")].append(sighting)
    is_quick = 0 <= step.time - (stream.looked_at or 0) < draft.settings.debounce_seconds * SECOND
    tallies, stream.tallies = stream.tallies, {}
    for category, own in by_category.items():
        # Those that lie in view at a known position explain as many of the detections.
        for entity in placed:
            if own and entity.seq not in frame.seen and _is_shown(frame, entity, category):
                own.pop()
                frame.sight(draft.edit(entity), None).glimpses = []
        known = [entity for entity in unplaced if fold_name(entity.category or "") == category]
        for rank, sighting in enumerate(own):
            if rank >= len(known) or not known[rank].present:
                # A detector's quick frames flicker, so there a new one must be confirmed.
                key = crc32(f"{category}/{rank}".encode())
                stream.tallies[key] = tallies.get(key, 0) + 1
                if frame.is_timed and is_quick and stream.tallies[key] < draft.settings.confirm_sightings:
                    continue
            entity = (
                known[rank] if rank < len(known) else new_instance(draft, sighting.category or "", step.time)
            )
            mapped = step.pose is not None and not step.told
            frame.describe(
                Seen(entity.seq, step.time, step.place, vantage=step.pose, mapped=mapped), sighting
            )
            draft.edit(entity).vantage = step.pose
    for entity in unplaced if frame.look is not None else ():
        if entity.present and entity.seq not in frame.seen and is_same_pose(entity.vantage, step.pose):
            stream.tallies[-1 - entity.seq] = misses = tallies.get(-1 - entity.seq, 0) + 1
            if (
                misses >= MISSES
                and step.time - (entity.seen_at or 0) >= draft.settings.debounce_seconds * SECOND
            ):
                frame.lose(entity)


def _is_shown(frame: Frame, entity: Entity, category: str) -> bool:
    if not (entity.detected and entity.position and entity.estimate) or entity.estimate.moving:
        return False
    in_view = frame.look is not None and views.covers(frame.look, entity.position, 1.0)
    return in_view and category in map(fold_name, categories_of(entity))
