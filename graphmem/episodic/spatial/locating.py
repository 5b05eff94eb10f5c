"""Reads an observation's pose and positions, to give its step a place and the sighted instances."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.records import AREAS, NOWHERE, WAYPOINTS, Pose, Seen, Step, Stream
from graphmem.core.times import MINUTE
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.schema import Observation, Sighting
from graphmem.episodic.episodes.series import holds_only_readings

if TYPE_CHECKING:
    from graphmem.episodic.spatial.instances import Tracker
    from graphmem.episodic.spatial.mapping import Mapper

# Ground is known once it was travelled this long ago.
KNOWN_AFTER = MINUTE
# A detector that has never been believed is told so after this many observations.
WARN_AFTER = frozenset(10**power for power in range(1, 10))


class SpatialLocator:
    """The `Locator` of one draft. It loads the map and the tracker once an observation needs them."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._observation: Observation
        self._tracker: Tracker | None = None

    @cached_property
    def _mapper(self) -> "Mapper":
        from graphmem.episodic.spatial.mapping import Mapper

        return Mapper(self._draft)

    def takes(self, observation: Observation) -> Observation | None:
        if observation.entities and (observation.pose or observation.entities[0].confidence is not None):
            self._heed_confidence(observation)
        if observation.pose is None and observation.view is None:
            for sighting in observation.entities:
                if sighting.position is not None or sighting.is_detection:
                    break
            else:
                # It may still end a position, which the tracker must then hear of.
                self._tracker = None if observation.entities else self._tracker
                return None
        self._observation = observation
        labelled = [sighting for sighting in observation.entities if not sighting.is_detection]
        if len(labelled) < len(observation.entities):
            return observation.model_copy(update={"entities": labelled})
        is_blind = observation.pose is None and observation.view is None
        if is_blind and (observation.location is not None or not self._has_map):
            self._tracker = None
            return None
        return observation

    def _heed_confidence(self, observation: Observation) -> None:
        """Warns of a stream that has never said anything with enough confidence."""
        stream, least = self._draft.edit_stream(observation.stream), self._draft.settings.min_confidence
        if stream.doubted is None:
            return
        # A labelled thing without a confidence, such as the robot's dock, is no word of the detector's.
        detected = (s for s in observation.entities if s.is_detection or s.confidence is not None)
        if (
            best := max((1.0 if s.confidence is None else s.confidence for s in detected), default=None)
        ) is None:
            return
        stream.doubted = None if best >= least else stream.doubted + 1
        if stream.doubted in WARN_AFTER:
            self._draft.warnings.append(
                f"nothing that stream {stream.name!r} has seen so far is remembered: its confidence, now "
                f"{best:.2g}, is always below min_confidence, which is {least:g}. Lower that setting"
            )

    @property
    def _has_map(self) -> bool:
        counters = self._draft.header.counters
        return bool(counters.get(WAYPOINTS) or counters.get(AREAS))

    def place_observer(self, stream: Stream, step: Step) -> None:
        if (given := self._observation.pose) is not None:
            step.pose, step.told = Pose(given.x, given.y, given.yaw or 0.0, given.z), self._is_told
            self._mapper.follow(stream, step, step.pose)
        elif not self._is_told and any(sighting.is_detection for sighting in self._observation.entities):
            step.place = stream.place

    @property
    def _is_told(self) -> bool:
        return self._observation.location is not None

    def place_sighting(self, step: Step, seen: Seen) -> None:
        if not seen.present:
            return
        seen.vantage = step.pose
        if seen.position is None:
            seen.mapped = step.pose is not None and not step.told and seen.place != NOWHERE
        elif not is_on_map(seen.position):
            if step.pose is not None:
                raise InvalidInput(
                    f"mixed dimensions: beside a pose, a position is [x, y] or [x, y, z] in the map frame, "
                    f"and that of {self._draft.label(seen.entity)!r} is {seen.position}"
                )
        elif not self._is_told:
            seen.place, seen.mapped = self._place_of(step, seen.position)
            entity = self._draft.thing(seen.entity)
            if entity.position is not None and entity.place != seen.place and is_on_map(entity.position):
                seen.quiet = (
                    separation(entity.position, seen.position) <= self._draft.settings.position_tolerance
                )

    def _place_of(self, step: Step, position: list[float]) -> tuple[int, bool]:
        if self._is_told or not self._has_map:
            return step.place, False
        if len(position) == 2 and step.pose is not None and step.pose.z is not None:
            position = [*position, step.pose.z]
        place, here = self._mapper.ground.place_at(position), self._draft.thing(step.place)
        # Far from any path it is where the observer is, unless that is an area which it lies outside of.
        return step.place if place == NOWHERE and here and here.polygon is None else place, True

    def add_detections(self, stream: Stream, step: Step) -> None:
        observation, draft = self._observation, self._draft
        least = draft.settings.min_confidence
        detections = [
            s
            for s in observation.entities
            if s.is_detection and (s.confidence is None or s.confidence >= least)
        ]
        if detections or observation.view is not None or (stream.followed and step.pose is not None):
            self._track(stream, step, detections)
        elif step.sightings:
            self._tracker = None
        if not (step.leg or step.told) and holds_only_readings(replace(step, pose=None)):
            # Readings are kept as series, which have no room for a pose that the path doesn't need.
            step.pose = step.looks = None
            for seen in step.sightings:
                seen.vantage, seen.mapped = None, False

    def _track(self, stream: Stream, step: Step, detections: list[Sighting]) -> None:
        from graphmem.episodic.spatial.frame import Frame
        from graphmem.episodic.spatial.instances import Tracker
        from graphmem.episodic.spatial.views import look_of

        view, trail = self._observation.view, None if step.pose is None else stream.trail
        self._tracker, least = self._tracker or Tracker(self._draft), self._draft.settings.min_confidence
        frame = Frame(
            self._draft,
            stream,
            step,
            detections,
            doubtful=[
                s
                for s in self._observation.entities
                if s.is_detection and s.position and least / 2 <= (s.confidence or 0) < least
            ],
            look=None if view is None else look_of(view, step.pose, step.time),
            is_timed=self._observation.time is not None,
            knows_ground=trail is not None
            and step.time - self._mapper.waypoint(trail.waypoint).time >= KNOWN_AFTER,
            place_of=lambda position: self._place_of(step, position),
        )
        self._tracker.track(frame)
