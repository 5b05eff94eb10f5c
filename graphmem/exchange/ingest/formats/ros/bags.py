"""Opens a bag, which may be split into several files, and deals its messages to the robots in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.interfaces import Connection
from rosbags.rosbag1 import ReaderError as Ros1Error
from rosbags.rosbag2 import ReaderError

from graphmem.core.errors import InvalidInput
from graphmem.exchange.ingest.formats.logs.reader import Options, origin_of
from graphmem.exchange.ingest.formats.ros import messages
from graphmem.exchange.ingest.formats.ros.clock import BagClock, own_stamp
from graphmem.exchange.ingest.formats.ros.recording import Recording
from graphmem.exchange.ingest.formats.ros.topics import Robot, robots_in
from graphmem.exchange.ingest.source import BadRow, Entry

# The topics that are used are held in memory.
MAX_MESSAGES = 5_000_000
# In nanoseconds: one file goes on from another if it begins no longer before or after that one's end.
OVERLAP, PAUSE = 10**9, 10 * 10**9


@contextmanager
def _opened(paths: Sequence[Path]) -> Iterator[AnyReader]:
    try:
        with AnyReader(list(paths), default_typestore=messages.known_types()) as reader:
            yield reader
    except (AnyReaderError, ReaderError, Ros1Error, OSError) as error:
        raise InvalidInput(f"{paths[0]} can't be read as {kind_of_bag(paths[0])}: {error}") from None


def kind_of_bag(path: Path) -> str:
    return "a ROS 1 bag" if path.suffix == ".bag" else "a ROS 2 bag"


def recordings_among(paths: Sequence[Path]) -> list[list[Path]]:
    """Puts together the parts of each split bag, since only the first has the static transforms."""
    if len(paths) == 1:
        return [list(paths)]
    spans = []
    for path in dict.fromkeys(paths):
        with _opened([path]) as reader:
            spans.append((reader.start_time, reader.end_time, path))
    groups: list[tuple[int, list[Path]]] = []
    for start, end, path in sorted(spans):
        able = [
            g
            for g in groups
            if g[1][-1].suffix == path.suffix and -OVERLAP <= start - g[0] <= PAUSE and path.is_file()
        ]
        earlier = max(able, key=lambda group: group[1][-1].parent == path.parent, default=None)
        groups = [*(g for g in groups if g is not earlier), (end, [*(earlier[1] if earlier else ()), path])]
    return [parts for _, parts in groups]


class Bag:
    """Reads a bag once. `topics` and `warnings` then say how it was understood."""

    def __init__(self, paths: Sequence[Path], options: Options) -> None:
        self._paths, self._options = paths, options
        self.topics: dict[str, list[str]] = {}
        self.warnings: list[str] = []

    def entries(self) -> Iterator[Entry | BadRow]:
        try:
            with _opened(self._paths) as reader:
                recordings = self._read(reader)
            lines = 0
            for recording in recordings:
                first = lines
                for lines, entry in ((first + each.line, each) for each in recording.entries()):
                    yield entry._replace(line=lines)
                self.warnings += recording.notices
        except LookupError as error:
            raise InvalidInput(f"{self._paths[0]}: {error.args[0]}") from None

    def _read(self, reader: AnyReader) -> list[Recording]:
        robots = robots_in({each.topic: each.msgtype for each in reader.connections}, self._options.mapping)
        for robot in robots:
            self._describe(robot)
        owners: dict[str, list[int]] = {}
        for at, robot in enumerate(robots):
            for topic in (topic for topics in robot.topics.values() for topic in topics):
                owners.setdefault(topic, []).append(at)
        used = [each for each in reader.connections if each.topic in owners]
        if sum(each.msgcount for each in used) > MAX_MESSAGES:
            raise LookupError(f"its topics have more than {MAX_MESSAGES:,} messages; read a part at a time")
        start, zone = origin_of(self._options), self._options.zone
        clock = BagClock(self._paths[0], reader.start_time // 1000, _stamps(reader, used), start, zone)
        self.warnings += filter(None, [clock.notice])
        recordings = [Recording(robot.name, self._options, clock) for robot in robots]
        for connection, message, received in _messages(reader, used):
            for at in owners[connection.topic]:
                recordings[at].add(connection.topic, connection.msgtype, message, received)
        return recordings

    def _describe(self, robot: Robot) -> None:
        for field, topics in robot.topics.items():
            self.topics[field] = list(dict.fromkeys([*self.topics.get(field, ()), *topics]))
        if robot.other_poses:
            self.warnings.append(
                f"poses come from {robot.topics['pose'][0]}; "
                f"to use another, add --map pose={robot.other_poses[0]}"
            )
        detectors = robot.topics.get("entities", [])
        unviewed = "without --view RANGE,FOV, no object is ever found to be gone"
        if self._options.view and len(detectors) > 1:
            raise LookupError(
                f"--view describes one detector; choose it, as with --map entities={detectors[0]}"
            )
        if detectors and not self._options.view and unviewed not in self.warnings:
            self.warnings.append(unviewed)


def _messages(reader: AnyReader, connections: list[Connection]) -> Iterator[tuple[Connection, Any, int]]:
    """The messages, with when they were recorded in microseconds. Of a SLAM path, only the last."""
    paths: dict[str, tuple[Connection, int, bytes]] = {}
    for connection, received, data in reader.messages(connections):
        if connection.msgtype == messages.PATH:
            paths[connection.topic] = connection, received, data
        else:
            yield connection, reader.deserialize(data, connection.msgtype), (received + 500) // 1000
    for connection, received, data in paths.values():
        yield connection, reader.deserialize(data, connection.msgtype), (received + 500) // 1000


def _stamps(reader: AnyReader, connections: list[Connection]) -> Iterator[tuple[int, int]]:
    timely = [each for each in connections if not each.topic.endswith("_static")]
    for _, message, received in _messages(reader, timely or connections):
        yield from ((own_stamp(each.header), received) for each in getattr(message, "transforms", [message]))
