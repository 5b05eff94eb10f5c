"""The time that writes take on Neo4j, beside another checkout of graphmem.

    python -m benchmarks.writing_beside OTHER_CHECKOUT [--rounds 30]

Each checkout has a process and spaces of its own, in the Neo4j at NEO4J_URI. They take turns.
"""

import argparse
import multiprocessing
import os
import random
import sys
import time
import uuid
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any

WARMING_ROUNDS = 5
# A workload, and how many observations a call has. Single ones have twenty times the rounds.
TURNS = [("robot", 1), ("robot", 100), ("home", 1), ("home", 1_000), ("chat", 1), ("late", 1)]


def home(late: float = 0) -> Iterator[dict[str, Any]]:
    """Thirty sensors in six rooms, of which half are switches. A share of the reports is ten minutes late."""
    rng = random.Random(0)
    for step in count():
        sensor = rng.randrange(30)
        state = rng.choice(["on", "off"]) if sensor % 2 else round(rng.uniform(15, 25), 1)
        seen = {"label": f"Sensor {sensor}", "state": state, "location": f"Room {sensor % 6}"}
        yield {"time": 1_750_000_000 + 10 * step - 600 * (rng.random() < late), "entities": [seen]}


def chat() -> Iterator[dict[str, Any]]:
    for step in count():
        yield {
            "time": 1_750_000_000 + 20 * step,
            "actor": f"Speaker {step % 2}",
            "text": f"Remark {step} on tea",
        }


def work(checkout: str, pipe: Any) -> None:
    sys.path.insert(0, checkout)
    import graphmem
    from benchmarks.speed import workload

    assert Path(graphmem.__file__).is_relative_to(checkout)
    sources = {"robot": workload.observations, "home": home, "chat": chat, "late": lambda: home(late=0.2)}
    with graphmem.open(os.environ["NEO4J_URI"]) as store:
        spaces = {turn: (store.space(f"benchmark-{uuid.uuid4().hex}"), sources[turn[0]]()) for turn in TURNS}
        while turn := pipe.recv():
            mem, coming = spaces[turn]
            batch, started = list(islice(coming, turn[1])), time.perf_counter()
            mem.observe_many(batch)
            pipe.send(time.perf_counter() - started)
        for mem, _ in spaces.values():
            mem.erase()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    pipes = []
    for checkout in (options.other.resolve(), Path(__file__).parents[1]):
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=work, args=(str(checkout), theirs)).start()
        pipes.append(ours)
    for turn in TURNS:
        times: list[list[float]] = [[], []]
        scale = 20 if turn[1] == 1 else 1
        for round_ in range(scale * (WARMING_ROUNDS + options.rounds)):
            for side in (0, 1) if round_ % 2 else (1, 0):
                pipes[side].send(turn)
                times[side].append(1000 * pipes[side].recv())
        other, this = (each[scale * WARMING_ROUNDS :] for each in times)
        ratio = median(b / a for a, b in zip(other, this, strict=True))
        figures = f"{median(other):.1f} ms there, {median(this):.1f} ms here, median ratio {ratio:.2f}"
        print(f"{turn[0]}, {turn[1]:,} a call: {figures}", flush=True)
    for pipe in pipes:
        pipe.send(None)


if __name__ == "__main__":
    main()
