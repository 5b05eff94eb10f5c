"""An hour of a simulated 10 Hz detector: episodes, duplicates, moves found, and disk.

python -m benchmarks.detector
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import graphmem

ROOMS = ("Kitchen", "Hall", "Office")
OBJECTS, MOVED = 20, 5
FRAMES_A_SECOND = 10
# The robot makes this many rounds of the rooms. Objects move after the second.
ROUNDS = 4
DROPOUTS, FALSE_DETECTIONS, TRACK_CHANGES = 0.10, 0.02, 0.01
PHANTOMS = ("cat", "umbrella", "vase")
START = datetime(2026, 2, 2, 9, tzinfo=UTC)


class Simulation:
    """A false detection is as confident as a true one, and is of a phantom or of an object elsewhere."""

    def __init__(self, minutes: float, seed: int) -> None:
        self._rng = rng = random.Random(seed)
        self._count = round(minutes * 60 * FRAMES_A_SECOND)
        self.homes = {f"object {n}": ROOMS[n % len(ROOMS)] for n in range(OBJECTS)}
        self.moves = {
            name: rng.choice([room for room in ROOMS if room != self.homes[name]])
            for name in rng.sample(sorted(self.homes), MOVED)
        }
        self.surveyed = START + timedelta(minutes=minutes / ROUNDS)

    def frames(self) -> Iterator[dict[str, Any]]:
        rng = self._rng
        tracks = {name: rng.randrange(10**6) for name in [*self.homes, *PHANTOMS]}
        spots = {name: (rng.uniform(0, 5), rng.uniform(0, 5)) for name in tracks}
        for n in range(self._count):
            room = ROOMS[n * ROUNDS * len(ROOMS) // self._count % len(ROOMS)]
            places = self.homes | (self.moves if n >= self._count // 2 else {})
            names = [name for name, place in places.items() if place == room and rng.random() >= DROPOUTS]
            if rng.random() < FALSE_DETECTIONS:
                names.append(rng.choice([name for name in tracks if places.get(name) != room]))
            tracks.update((name, rng.randrange(10**6)) for name in names if rng.random() < TRACK_CHANGES)
            entities = [
                {
                    "label": name,
                    "track": tracks[name],
                    "confidence": round(rng.uniform(0.6, 0.99), 2),
                    "position": [round(rng.gauss(axis, 0.03), 3) for axis in spots[name]],
                }
                for name in names
            ]
            yield {
                "time": START + timedelta(seconds=n / FRAMES_A_SECOND),
                "location": room,
                "entities": entities,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--batch", type=int, default=10, help="frames for each call of observe_many")
    arguments = parser.parse_args()
    simulation = Simulation(arguments.minutes, arguments.seed)
    frames = list(simulation.frames())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "robot.db"
        with graphmem.open(path) as mem:
            for first in range(0, len(frames), arguments.batch):
                mem.observe_many(frames[first : first + arguments.batch])
            mem.freeze()
            nodes = mem.stats().nodes
            found = {change.label: change.after for change in mem.changes(since=simulation.surveyed)}
        megabytes = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
    right = sum(found.get(name) == room for name, room in simulation.moves.items())
    print(f"frames {len(frames)}, episodes {nodes['episode']}, entities {nodes['entity']} of {OBJECTS}")
    print(f"moves found {right} of {MOVED}, other changes {len(found) - right}, store {megabytes:.2f} MB")


if __name__ == "__main__":
    main()
