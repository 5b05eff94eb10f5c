"""A bag's poses and detections as entries in the map frame, in order of time."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.interfaces import Connection
from rosbags.rosbag2 import ReaderError

from graphmem.core.errors import InvalidInput
from graphmem.core.times import to_datetime
from graphmem.exchange.ingest.formats.logs.reader import Options
from graphmem.exchange.ingest.formats.ros import messages
from graphmem.exchange.ingest.formats.ros.transforms import Frames, Motion, Samples
from graphmem.exchange.ingest.source import BadRow, Entry

# The topics that are used are held in memory.
MAX_MESSAGES = 5_000_000
BODIES = ("base_link", "base_footprint")
# These hold poses that the robot was given, not ones that it had.
_NOT_THE_ROBOTS = re.compile("goal|initial|target|setpoint")
_POSE_TOPIC = "the pose topic"


class Bag:
    """Reads a bag once. `topics` and `warnings` then say how it was understood."""

    def __init__(self, path: Path, options: Options) -> None:
        self._path, self._options = path, options
        self.topics: dict[str, list[str]] = {}
        self.warnings: list[str] = []
        self._frames, self._poses, self._pose_frame = Frames(), Samples(), ""
        # Each message of detections: its time, and its sightings with their frames.
        self._looks: list[tuple[int, list[tuple[str, dict[str, Any]]]]] = []

    def entries(self) -> Iterator[Entry | BadRow]:
        """A row's line is its number in order of time."""
        try:
            with AnyReader([self._path], default_typestore=messages.known_types()) as reader:
                self._read(reader, self._choose(reader.connections))
            yield from self._located()
        except (AnyReaderError, ReaderError, OSError) as error:
            raise InvalidInput(f"{self._path} can't be read as a ROS 2 bag: {error}") from None
        except LookupError as error:
            raise InvalidInput(f"{self._path}: {error.args[0]}") from None

    def _choose(self, connections: list[Connection]) -> list[Connection]:
        types, mapping = {each.topic: each.msgtype for each in connections}, self._options.mapping
        listed = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(types.items()))
        for field, topics in mapping.items():
            fitting = {"pose": messages.POSES, "entities": (messages.DETECTIONS,)}.get(field, ())
            if wrong := [topic for topic in topics if types.get(topic) not in fitting]:
                raise LookupError(
                    f"--map {field}={wrong[0]}: in a bag, map pose or entities to one of {listed:.1000}"
                )
        own = [t for t, kind in types.items() if kind in messages.POSES and not _NOT_THE_ROBOTS.search(t)]
        poses = mapping.get("pose") or sorted(own, key=lambda t: (messages.POSES.index(types[t]), len(t), t))
        if len(poses) > 1:
            self.warnings.append(f"poses come from {poses[0]}; to use another, add --map pose={poses[1]}")
        chosen = {
            "pose": poses[:1],
            "entities": mapping.get("entities")
            or sorted(t for t in types if types[t] == messages.DETECTIONS),
            "transforms": sorted(t for t in types if types[t] == messages.TRANSFORMS),
        }
        self.topics = {field: topics for field, topics in chosen.items() if topics}
        if not self.topics:
            raise LookupError(f"it has no poses, transforms or Detection3DArray, only {listed:.1000}")
        if self._options.view and len(chosen["entities"]) > 1:
            raise LookupError(
                f"--view describes one detector; choose it, as with --map entities={chosen['entities'][0]}"
            )
        if chosen["entities"] and not self._options.view:
            self.warnings.append("without --view RANGE,FOV, no object is ever found to be gone")
        used = [each for each in connections if any(each.topic in topics for topics in chosen.values())]
        if sum(each.msgcount for each in used) > MAX_MESSAGES:
            raise LookupError(f"its topics have more than {MAX_MESSAGES:,} messages; split the bag")
        return used

    def _read(self, reader: AnyReader, connections: list[Connection]) -> None:
        child = ""
        for connection, received, data in reader.messages(connections):
            message: Any = reader.deserialize(data, connection.msgtype)
            if connection.msgtype == messages.TRANSFORMS:
                for each in message.transforms:
                    self._frames.add(
                        messages.stamp_of(each.header, received),
                        each,
                        static=connection.topic.endswith("_static"),
                    )
            elif connection.msgtype == messages.DETECTIONS:
                self._looks.append(
                    (messages.stamp_of(message.header, received), list(messages.detections_in(message)))
                )
            else:
                pose = getattr(message.pose, "pose", message.pose)
                self._poses.add(messages.stamp_of(message.header, received), pose.position, pose.orientation)
                self._pose_frame = message.header.frame_id.lstrip("/") or self._options.frame
                child = getattr(message, "child_frame_id", "").lstrip("/")
        if self._poses.times:
            # Odometry is a transform too, where tf doesn't repeat it.
            for frame in filter(None, (_POSE_TOPIC, child)):
                self._frames.links.setdefault(frame, (self._pose_frame, self._poses))

    def _located(self) -> Iterator[Entry | BadRow]:
        frames, target = self._frames, self._options.frame
        body = next((frame for frame in (_POSE_TOPIC, *BODIES) if frame in frames.links), None)
        if body is None and (self._options.view or not self._looks):
            raise LookupError(f"it has no pose topic, and no transform to {' or '.join(BODIES)}")
        links = [frames.links[frame][1] for frame in frames.ancestry(body)[:-1]] if body else []
        stamps = next(
            (set(link.times) for link in links if len(link.times) > 1 or link is self._poses), set()
        )
        rows = [*self._looks, *((time, None) for time in stamps - {time for time, _ in self._looks})]
        rows.sort(key=lambda row: row[0])
        if not rows:
            return
        times = np.array([time for time, _ in rows], np.int64)
        if body == _POSE_TOPIC:
            frames.between(self._pose_frame, target, times[:1])
        poses = _poses(frames.between(body, target, times)) if body else None
        unknown = self._transform_detections(rows, times)
        for line, (time, look) in enumerate(rows):
            when, observation = to_datetime(time), dict[str, Any]()
            if poses and poses[line] is None:
                unknown.setdefault(line, self._pose_frame or body or "")
            if line in unknown:
                yield BadRow(
                    line + 1, f"the transform from {unknown[line]!r} to {target!r} is missing at {when}"
                )
                continue
            if poses:
                observation["pose"] = poses[line]
            if look is not None and self._options.view:
                observation["view"] = self._options.view
            if look:
                observation["entities"] = [sighting for _, sighting in look]
            if observation:
                yield Entry(line + 1, when, {"time": when.isoformat(), **observation})

    def _transform_detections(self, rows: list[tuple[int, Any]], times: Any) -> dict[int, str]:
        """Returns the rows for which a frame's transform is unknown, with that frame."""
        by_frame: dict[str, list[tuple[int, dict[str, Any]]]] = {}
        for line, (_, look) in enumerate(rows):
            for frame, sighting in look or ():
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


def _poses(motion: Motion) -> list[dict[str, float] | None]:
    """A robot that never leaves the plane has no z."""
    ahead = motion.rotation.apply([1, 0, 0])
    table = np.column_stack([motion.shift, np.arctan2(ahead[:, 1], ahead[:, 0])]).round(6)
    names, table = (
        (("x", "y", "z", "yaw"), table) if table[:, 2].any() else (("x", "y", "yaw"), table[:, [0, 1, 3]])
    )
    return [
        dict(zip(names, row, strict=True)) if known else None
        for row, known in zip(table.tolist(), motion.known, strict=True)
    ]
