"""Relocating: putting past steps and sightings in the places that a changed map gives them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.records import NOWHERE, Entity, Event, Seen, Step
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.graph_updates import MOVE, RETURN, VANISHING, change_event
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.spatial.mapping import Mapper
from graphmem.upkeep.rewriting.steps import rewrite

# It is one commit, which reads every step of the streams concerned.
MAX_STEPS = 500_000


def mapped_steps(history: StepIndex) -> list[int]:
    """The numbers of all steps of the streams that have a path or a position."""
    found = [np.flatnonzero(history.table.has(pages.ON_PATH))]
    for track in map(history.entity, history.keys(pages.SIGHTINGS)):
        found.append(track.steps[track.details & pages.POSITIONED > 0])
    return _whole_streams(history, found)


def _whole_streams(history: StepIndex, steps: list[Ints]) -> list[int]:
    table = history.table
    streams = np.unique(table[pages.STREAM][np.concatenate(steps)])
    return np.flatnonzero(table.has(pages.EXISTS) & np.isin(table[pages.STREAM], streams)).tolist()


def check_size(numbers: list[int]) -> list[int]:
    if len(numbers) > MAX_STEPS:
        raise InvalidInput(
            f"the map's past has more than {MAX_STEPS:,} steps to rewrite; forget older ones first",
            limit="relocated_steps",
            maximum=MAX_STEPS,
        )
    return numbers


@dataclass
class _Walk:
    """One stream's latest step with a place: its old place and visit, and its new place."""

    old: int = NOWHERE
    visit: int = NOWHERE
    new: int = NOWHERE
    # What is added to the numbers of its visits.
    shift: int = 0


@dataclass
class Relocation:
    """Gives past steps their new places.

    The cause is that `areas` have new polygons, `successors` replace places, or `corrected` steps have moved.
    """

    mapper: Mapper
    areas: Set[int] = frozenset()
    successors: Mapping[int, int] = field(default_factory=dict)
    corrected: Set[int] = frozenset()

    def __post_init__(self) -> None:
        self._draft, self._history = self.mapper.draft, history_of(self.mapper.draft)
        self._walks: dict[int, _Walk] = {}
        # By entity: its latest sighting in a place, as it was and as it will be.
        self._latest: dict[int, tuple[Seen, Seen]] = {}

    def run(self) -> set[int]:
        """Relocates and rewrites all steps concerned. Returns the things that the changed ones held."""
        found = [self._history.place(seq).steps for seq in self.successors]
        for event in self._draft.index.things.values():
            if isinstance(event, Event) and event.before in self.successors:
                found.append(self._history.event(event.seq).steps)
        numbers = mapped_steps(self._history) if self.areas else _whole_streams(self._history, found)
        old = {step.number: step for step in self._history.steps(check_size(numbers))}
        return self.commit(old, {number: self.relocate(step, step.clone()) for number, step in old.items()})

    def commit(self, old: Mapping[int, Step], relocated: Mapping[int, Step]) -> set[int]:
        """Rewrites the steps, which `relocate` has been given in order."""
        new = list(relocated.values())
        # A visit is recounted whole.
        visits = {(step.stream, step.visit) for step in new if step != old[step.number]}
        edits = {step.number: step for step in new if (step.stream, step.visit) in visits}
        streams = {n: self._draft.edit_stream(self._draft.stream_name(n)) for n, _ in visits}
        for number, stream in streams.items():
            stream.visit += self._walks[number].shift
        touched = rewrite(self._draft, edits)
        running: dict[int, set[tuple[int, int, int]]] = {}
        for step in (step for step in new if step.stream in streams and not step.stated):
            for seen in step.sightings:
                marks = running.setdefault(seen.entity, set())
                if step.visit == streams[step.stream].visit and seen.present and seen.place != NOWHERE:
                    marks.add((step.stream, step.visit, seen.place))
        for seq, marks in running.items():
            entity: Entity = self._draft.edit(self._draft.thing(seq))
            entity.counted = sorted(marks | {mark for mark in entity.counted if mark[0] not in streams})
        return touched

    def _place(self, old: int, point: list[float], step: Step) -> int:
        """The new place of a point. It changes only if its step was corrected, or its area has changed."""
        ground = self.mapper.ground
        if step.number in self.corrected:
            # Far from any path, a thing is where the observer is.
            place, here = ground.place_at(point), self._draft.thing(step.place)
            return step.place if place == NOWHERE and here and here.polygon is None else place
        if self.areas and (old in self.areas or ground.area_at(point) in self.areas):
            return ground.place_at(point)
        return old

    def relocate(self, was: Step, step: Step) -> Step:
        """Gives `step`, which is a copy of `was`, its new places, visit and events."""
        walk = self._walks.setdefault(was.stream, _Walk())
        if step.pose is not None and not was.told:
            step.place = self._place(was.place, step.pose.point, step)
        elif was.pose is None and not was.stated and (was.place, was.visit) == (walk.old, walk.visit):
            # It took its place from the pose before it.
            step.place = walk.new
        step.place = self.successors.get(step.place, was.place if step.place == NOWHERE else step.place)
        if not was.stated:
            if step.place != NOWHERE:
                if was.visit == walk.visit:
                    walk.shift += step.place != walk.new
                elif was.visit == walk.visit + 1:
                    walk.shift -= step.place == walk.new
                walk.old, walk.visit, walk.new = was.place, was.visit, step.place
            step.visit += walk.shift
        earlier = {seen.entity: self._latest.get(seen.entity) for seen in step.sightings}
        for old, seen in zip(was.sightings, step.sightings, strict=True):
            self._relocate_sighting(was, step, seen)
            if seen.present and (old.place, seen.place) != (NOWHERE, NOWHERE):
                self._latest[seen.entity] = old, seen
        events = (self._draft.thing(seq) for seq in was.noticed)
        step.noticed = [seq for event in events if (seq := self._renamed(event, step, earlier)) != NOWHERE]
        return step

    def _relocate_sighting(self, was: Step, step: Step, seen: Seen) -> None:
        old, new = self._latest.get(seen.entity) or (None, None)
        if not seen.present:
            if old and new and old.place == seen.place:
                seen.place = new.place
        elif seen.position and is_on_map(seen.position) and (seen.mapped or seen.place == NOWHERE):
            point = seen.position
            if len(point) == 2 and seen.vantage and seen.vantage.z is not None:
                point = [*point, seen.vantage.z]
            if (place := self._place(seen.place, point, step)) != seen.place:
                seen.place, seen.mapped = place, True
            if new and new.position and new.place not in (NOWHERE, seen.place) and not seen.moved:
                seen.quiet = (
                    separation(new.position, seen.position) <= self._draft.settings.position_tolerance
                )
        elif seen.place == was.place != NOWHERE and (seen.mapped or was.pose is None):
            seen.place = step.place
        seen.place = self.successors.get(seen.place, seen.place)

    def _renamed(self, event: Event, step: Step, earlier: Mapping[int, tuple[Seen, Seen] | None]) -> int:
        """The seq of the same change between the new places, or NOWHERE if that is no change."""
        seen = next((seen for seen in step.sightings if seen.entity == event.subject), None)
        if event.event_type not in (MOVE, VANISHING, RETURN) or seen is None:
            return event.seq
        before, after = event.before, None if event.after is None else seen.place
        if isinstance(before, int):
            pair = earlier[seen.entity]
            before = (
                pair[1].place if pair and pair[0].place == before else self.successors.get(before, before)
            )
        if before == after or NOWHERE in (before, after):
            return NOWHERE
        entity = self._draft.thing(seen.entity)
        return change_event(self._draft, entity, event.event_type, before, after, step.time).seq
