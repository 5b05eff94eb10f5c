"""One robot's messages, gathered from a bag and turned into entries in the map frame, in order of time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.records import Pose
from graphmem.core.times import to_datetime
from graphmem.episodic.spatial.trajectory import Correction, carry
from graphmem.exchange.ingest.formats.logs.reader import Options
from graphmem.exchange.ingest.formats.ros import messages
from graphmem.exchange.ingest.formats.ros.clock import BagClock, own_stamp
from graphmem.exchange.ingest.formats.ros.closures import close_loops
from graphmem.exchange.ingest.formats.ros.transforms import Frames, Motion, Samples
from graphmem.exchange.ingest.source import BadRow, Entry

BODIES = ("base_link", "base_footprint")
_POSE_TOPIC = "the pose topic"

# A message of detections: its sightings, each with its frame. None stands for a pose alone.
Look = list[tuple[str, dict[str, Any]]] | None


class Recording:
    """Gathers one robot's messages. Its `name` becomes that of its stream."""

    def __init__(self, name: str, options: Options, clock: BagClock) -> None:
        self._name, self._options, self._clock = name, options, clock
        self.notices: list[str] = []
        self._frames, self._poses, self._pose_frame, self._child = Frames(), Samples(), "", ""
        self._looks: list[tuple[int, Look]] = []
        self._path: dict[int, Pose] = {}

    def add(self, topic: str, kind: str, message: Any, received: int) -> None:
        time = self._clock.time
        if kind in messages.TRANSFORMS:
            for each in message.transforms:
                self._frames.add(time(each.header, received), each, static=topic.endswith("_static"))
        elif kind in messages.DETECTIONS:
            self._looks.append((time(message.header, received), list(messages.detections_in(message))))
        elif kind == messages.PATH:
            samples = Samples()
            for each in (each for each in message.poses if own_stamp(each.header)):
                samples.add(time(each.header, received), each.pose.position, each.pose.orientation)
            # A plan has one stamp throughout, or stamps that are yet to come.
            is_past = (
                len(set(samples.times)) > 1 and max(samples.times) <= time(message.header, received) + 10**6
            )
            if is_past and message.header.frame_id.lstrip("/") == self._options.frame:
                self._path |= _by_time(samples)
        else:
            pose = getattr(message.pose, "pose", message.pose)
            self._poses.add(time(message.header, received), pose.position, pose.orientation)
            self._poses.holds = kind == messages.LOCALISED
            self._pose_frame = message.header.frame_id.lstrip("/") or self._options.frame
            self._child = getattr(message, "child_frame_id", BODIES[0]).lstrip("/")

    def entries(self) -> Iterator[Entry | BadRow]:
        """The observations in order of time. A row's line is its number in that order."""
        body, target = self._body(), self._options.frame
        stamps = set(self._poses.times) or (self._frames.stamps_of(body) if body else set())
        rows = [*self._looks, *((time, None) for time in stamps - {time for time, _ in self._looks})]
        rows.sort(key=lambda row: row[0])
        if not rows:
            return
        times = np.array([time for time, _ in rows], np.int64)
        if body == _POSE_TOPIC:
            self._frames.between(self._pose_frame, target, times)
        poses = _poses(self._frames.between(body, target, times)) if body else []
        unknown = {line: self._pose_frame or body or "" for line, pose in enumerate(poses) if pose is None}
        unknown |= self._transform_detections(rows, times)
        if body:
            self._correct(rows, poses, unknown, body)
        for line, (time, look) in enumerate(rows):
            when, observation = to_datetime(time), dict[str, Any]()
            if line in unknown:
                yield BadRow(
                    line + 1, f"the transform from {unknown[line]!r} to {target!r} is missing at {when}"
                )
                continue
            if poses and (pose := poses[line]):
                observation["pose"] = dict(zip("xyz", pose.point, strict=False)) | {"yaw": pose.yaw}
            if look is not None and self._options.view:
                observation["view"] = self._options.view
            if look:
                observation["entities"] = [sighting for _, sighting in look]
            if observation:
                stream = {"stream": self._name} if self._name else {}
                yield Entry(line + 1, when, {"time": when.isoformat(), **stream, **observation})

    def _body(self) -> str | None:
        """The frame whose poses are the robot's."""
        if self._poses.times:
            if self._poses.lacks_orientation():
                raise LookupError(
                    "the orientation of its poses was never set: their quaternions are all zero"
                )
            # A pose is a transform too, where tf doesn't repeat it.
            for frame in filter(None, (_POSE_TOPIC, self._child)):
                if frame != self._pose_frame:
                    self._frames.add_missing(frame, self._pose_frame, self._poses)
        own = (f"{self._name}/{frame}" for frame in BODIES)
        body = next((frame for frame in (_POSE_TOPIC, *own, *BODIES) if frame in self._frames), None)
        if body is None and (self._options.view or not self._looks):
            raise LookupError(f"it has no pose topic, and no transform to {' or '.join(BODIES)}")
        return body

    def _transform_detections(self, rows: list[tuple[int, Look]], times: Ints) -> dict[int, str]:
        """Returns the rows for which a frame's transform is unknown, with that frame."""
        by_frame: dict[str, list[tuple[int, dict[str, Any]]]] = {}
        for line, (_, look) in enumerate(rows):
            for frame, sighting in look or ():
                if "position" in sighting:
                    by_frame.setdefault(frame or self._options.frame, []).append((line, sighting))
        unknown = {}
        for frame, found in by_frame.items():
            motion = self._frames.between(frame, self._options.frame, times[[line for line, _ in found]])
            points = motion.rotation.apply([sighting["position"] for _, sighting in found]) + motion.shift
            for (line, sighting), point, known in zip(
                found, points.round(6).tolist(), motion.known, strict=True
            ):
                sighting["position"] = point
                if not known:
                    unknown[line] = frame
        return unknown

    def _correct(
        self, rows: list[tuple[int, Look]], poses: list[Pose | None], unknown: dict[int, str], body: str
    ) -> None:
        """Applies what SLAM found out later: its optimised path, or else the odometry frame's jumps."""
        lines = [line for line in range(len(rows)) if line not in unknown]
        times, old = [rows[line][0] for line in lines], [pose for line in lines if (pose := poses[line])]
        seen = [
            [
                each
                for _, each in rows[line][1] or ()
                if "position" in each and np.isfinite(each["position"]).all()
            ]
            for line in lines
        ]
        if self._path and old:
            correction = Correction(self._path, dict(zip(times, old, strict=True)))
            new = list(map(correction.pose, times, old))
        elif odometry := self._frames.odometry(body, self._options.frame):
            new = close_loops(times, old, seen, _by_time(odometry))
        else:
            return
        for line, was, pose, sightings in zip(lines, old, new, seen, strict=True):
            poses[line] = pose
            for sighting in sightings:
                sighting["position"] = carry(sighting["position"], was, pose)
        if moved := sum(was != pose for was, pose in zip(old, new, strict=True)):
            self.notices.append(f"{moved:,} poses were corrected by what SLAM found out later")


def _by_time(samples: Samples) -> dict[int, Pose]:
    times = np.unique(np.array(samples.times, np.int64))
    return {time: pose for time, pose in zip(times.tolist(), _poses(samples.at(times)), strict=True) if pose}


def _poses(motion: Motion) -> list[Pose | None]:
    """The pose at each time, or None if it isn't known. A robot that never leaves the plane has no z."""
    ahead = motion.rotation.apply([1, 0, 0])
    table = np.column_stack([motion.shift, np.arctan2(ahead[:, 1], ahead[:, 0])]).round(6)
    is_flat = not table[:, 2].any()
    return [
        Pose(x, y, yaw, None if is_flat else z) if known else None
        for (x, y, z, yaw), known in zip(table.tolist(), motion.known, strict=True)
    ]
