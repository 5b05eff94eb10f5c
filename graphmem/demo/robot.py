"""A simulated robot that patrols a corridor and three rooms, and reports poses and noisy detections."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from graphmem.core.errors import Conflict
from graphmem.memory import Memory

Things = Mapping[str, tuple[str, float, float]]

# 2 February 2026, in UTC.
NOON = 1_770_033_600
QUESTIONS = ("How many chairs are there?", "Where is the nearest chair?", "What moved?")
STREAM = "simulated robot"
VIEW = {"range": 4.0, "fov": 2.0}
# Two frames a second, at half a metre a second.
SECONDS, METRES = 0.5, 0.25
NOISE, MISSED = 0.04, 0.15

# The corridor runs along y = 0. Each room has its door in the middle of its south wall.
ROOMS = {"kitchen": 3.0, "office": 9.0, "lounge": 15.0}
MORNING: Things = {
    "a": ("chair", 1.5, 5.2),
    "b": ("chair", 2.3, 5.4),
    "c": ("chair", 9.0, 5.5),
    "d": ("mug", 4.6, 5.0),
    "e": ("plant", 16.8, 5.3),
    "f": ("backpack", 10.8, 4.8),
    "g": ("extinguisher", 19.5, 0.4),
}
# A chair and the mug are carried to other rooms, the backpack is taken away, and a box is delivered.
AFTERNOON: Things = {name: thing for name, thing in MORNING.items() if name != "f"} | {
    "b": ("chair", 13.4, 5.2),
    "d": ("mug", 7.4, 5.1),
    "h": ("box", 15.0, 5.6),
}


def load(mem: Memory) -> None:
    """A second run adds nothing, and finishes a first that was cut short."""
    has_begun = mem.frame(STREAM) or mem.episodes.list_all(stream=STREAM, limit=1)
    if any(mem.stats().nodes.values()) and not has_begun:
        raise Conflict(f"space {mem.name!r} holds other memories; choose an empty space with --space")
    morning, afternoon = patrol(MORNING, NOON - 3 * 3600), patrol(AFTERNOON, NOON + 3 * 3600, seed=1)
    frames = [frame | {"id": f"demo-{at}", "stream": STREAM} for at, frame in enumerate(morning + afternoon)]
    mem.observe_many(frames[: len(morning)])
    if not mem.episodes.count():
        mem.freeze(STREAM)
    mem.observe_many(frames[len(morning) :])
    mem.places.define("kitchen", polygon=outline("kitchen"))


def outline(room: str) -> list[list[float]]:
    x = ROOMS[room]
    return [[x - 3, 1.0], [x + 3, 1.0], [x + 3, 6.0], [x - 3, 6.0]]


def patrol(things: Things, start: float, seed: int = 0) -> list[dict[str, Any]]:
    """Down the corridor, and back through each room. `start` is in Unix seconds."""
    corners = [(0.0, 0.0), (18.0, 0.0)]
    for x in reversed(ROOMS.values()):
        corners += [
            (x, 0),
            (x, 2),
            (x + 1.5, 2.5),
            (x + 1.5, 4),
            (x - 1.5, 4),
            (x - 1.5, 2.5),
            (x, 2),
            (x, 0),
        ]
    chance = random.Random(seed)
    return [
        {
            "time": start + SECONDS * at,
            "pose": pose,
            "view": VIEW,
            "entities": _detected(things, pose, chance),
        }
        for at, pose in enumerate(drive([*corners, (0.0, 0.0)]))
    ]


def drive(corners: Sequence[tuple[float, float]]) -> Iterator[list[float]]:
    """The poses along straight lines from corner to corner."""
    for (x, y), (to_x, to_y) in pairwise(corners):
        count, yaw = max(round(math.dist((x, y), (to_x, to_y)) / METRES), 1), math.atan2(to_y - y, to_x - x)
        yield from ([x + (to_x - x) * n / count, y + (to_y - y) * n / count, yaw] for n in range(count))


def _detected(things: Things, pose: list[float], chance: random.Random) -> list[dict[str, Any]]:
    found = []
    for category, x, y in things.values():
        bearing = math.remainder(math.atan2(y - pose[1], x - pose[0]) - pose[2], math.tau)
        in_view = math.dist((x, y), pose[:2]) <= VIEW["range"] and abs(bearing) <= VIEW["fov"] / 2
        if in_view and _room(x, y) == _room(pose[0], pose[1]) and chance.random() > MISSED:
            position = [round(chance.gauss(true, NOISE), 3) for true in (x, y)]
            found.append({"category": category, "position": position, "confidence": 0.9})
    return found


def _room(x: float, y: float) -> str | None:
    """Walls hide what is in another room."""
    return None if y < 1 else min(ROOMS, key=lambda room: abs(ROOMS[room] - x))
