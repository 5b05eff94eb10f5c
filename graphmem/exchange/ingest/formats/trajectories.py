"""Trajectories in the TUM format: a time, a position and a quaternion on each line, as SLAM systems write."""

import json
import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from graphmem.core.times import to_datetime
from graphmem.exchange.ingest.source import BadRow, Entry, Source

COLUMNS = ["tx", "ty", "tz", "qx", "qy", "qz", "qw"]
# So many lines tell whether a file is a trajectory.
SAMPLE = 5
# Seconds since 1970 lie between these, and a greater number is in nanoseconds.
_FIRST_SECOND, _LAST_SECOND = 10**8, 10**10
_EXPECTED = "a line of a trajectory is a time and 'tx ty tz qx qy qz qw', with a quaternion of length 1"


def is_trajectory(source: Source) -> bool:
    rows = [numbers for _, numbers in islice(_rows(source), SAMPLE)]
    return bool(rows) and rows[0] is not None and 2 * sum(row is not None for row in rows) > len(rows)


def trajectory_entries(source: Source, start: datetime | None) -> Iterator[Entry | BadRow]:
    """An observation for each pose, with a z only if any has one. Times from zero need a `start`."""
    has_height = any(numbers and numbers[3] for _, numbers in _rows(source))
    for line, numbers in _rows(source):
        if numbers is None:
            yield BadRow(line, _EXPECTED)
            continue
        seconds, x, y, z, *turn = numbers
        seconds = seconds / 1e9 if seconds > _LAST_SECOND * 10**7 else seconds
        if 0 <= seconds < _FIRST_SECOND and start is None:
            raise source.error(
                "its times count from the start of a recording; say when that was with --start TIME", line
            )
        if not 0 <= seconds <= _LAST_SECOND:
            yield BadRow(line, f"{numbers[0]:g} is no time in seconds or nanoseconds")
            continue
        since = start.astimezone(UTC) if start and seconds < _FIRST_SECOND else to_datetime(0)
        when, height = since + timedelta(seconds=seconds), {"z": z} if has_height else {}
        yield Entry(
            line, when, {"time": when.isoformat(), "pose": {"x": x, "y": y, **height, "yaw": _heading(*turn)}}
        )


def read_trajectory(source: Source, start: datetime | None) -> list[dict[str, Any]]:
    """What `correct_poses` takes, from the TUM format, a JSON list or JSON Lines."""
    if is_trajectory(source):
        entries = list(trajectory_entries(source, start))
        if bad := next((entry for entry in entries if isinstance(entry, BadRow)), None):
            raise source.error(bad.cause, bad.line)
        return [entry.observation for entry in entries if isinstance(entry, Entry)]
    lines = [text for _, text in source.lines() if text.strip()]
    try:
        is_list = bool(lines) and lines[0].lstrip().startswith("[")
        return list(json.loads("".join(lines)) if is_list else map(json.loads, lines))
    except (ValueError, RecursionError):
        raise source.error(f"it is neither JSON nor in the TUM format, where {_EXPECTED}") from None


def _rows(source: Source) -> Iterator[tuple[int, list[float] | None]]:
    """The lines that are no comment or header, each with its numbers if it is a pose."""
    for line, text in source.lines():
        cells = text.partition("#")[0].split(maxsplit=len(COLUMNS) + 1)
        if not cells or cells[1:] == COLUMNS:
            continue
        try:
            numbers = list(map(float, cells))
        except ValueError:
            numbers = []
        is_pose = len(numbers) == 1 + len(COLUMNS) and all(map(math.isfinite, numbers))
        yield line, numbers if is_pose and abs(math.hypot(*numbers[4:]) - 1) < 0.01 else None


def _heading(x: float, y: float, z: float, w: float) -> float:
    """The yaw of a quaternion: that of a robot's x axis, or of a camera's z axis if y points down."""
    if 2 * (y * z + w * x) < -0.5:
        return round(math.atan2(y * z - w * x, x * z + w * y), 6)
    return round(math.atan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z), 6)
