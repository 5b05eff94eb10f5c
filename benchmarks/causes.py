"""How well `learn` tells causes from their look-alikes, and what it costs.

    python -m benchmarks.causes rules [--seeds 10]
    python -m benchmarks.causes speed [--readings 10000000] [--store URL]

`rules` simulates 60 days of each kind of rule, all in one home. `speed` loads the home of 200 sensors.
"""

import argparse
import random
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import graphmem
from benchmarks.history.home import write_log
from graphmem.cli import app

START, DAY, DAYS = 1_735_689_600, 86_400, 60
Row = tuple[float, str] | tuple[float, str, float]
Rule = Callable[[random.Random], Iterator[Row]]
# Each kind of rule, with the edges that are true of it, and those that are indirect and so not scored.
KINDS: dict[str, tuple[Rule, list[str], list[str]]] = {}


def kind(true: str = "", indirect: str = "") -> Callable[[Rule], Rule]:
    """Edges are written as "AB BC", from cause to effect."""

    def register(rule: Rule) -> Rule:
        KINDS[rule.__name__] = rule, true.split(), indirect.split()
        return rule

    return register


def moments(rng: random.Random, a_day: float = 2) -> list[float]:
    return sorted(rng.randrange(DAYS) * DAY + rng.uniform(7, 23) * 3600 for _ in range(round(a_day * DAYS)))


def lag(rng: random.Random) -> float:
    """A hub's latency, which is now and then long."""
    return rng.lognormvariate(-1.6, 0.4) + (rng.random() < 0.03) * rng.uniform(1, 4)


@kind("AB")
def unreliable_switch(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), *[(at + lag(rng), "B")] * (rng.random() < 0.9)]


@kind("AB")
def half_hour_timer(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), (at + 1800 + lag(rng), "B")]


@kind("AB BC", "AC")
def chain(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), (then := at + lag(rng), "B"), (then + 5 + lag(rng), "C")]


@kind("AB AC")
def scene(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), (at + lag(rng), "B"), (at + 2 + lag(rng), "C")]


@kind("AB AC")
def scene_under_an_unseen_condition(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng, 4):
        yield from [(at, "A"), *[(at + lag(rng), "B"), (at + 2 + lag(rng), "C")] * (rng.random() < 0.4)]


@kind("AB")
def evenings_only(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng, 4):
        yield from [(at, "A"), *[(at + lag(rng), "B")] * (at % DAY > 19 * 3600)]


@kind("AB")
def installed_lately(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), *[(at + lag(rng), "B")] * (at > 48 * DAY)]


@kind()
def removed_lately(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), *[(at + lag(rng), "B")] * (at < 52 * DAY)]


@kind()
def quick_habit(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), (at + rng.lognormvariate(1.1, 0.3), "B")]


@kind()
def polled_habit(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at // 60 * 60, "A"), ((at + rng.uniform(2, 9)) // 60 * 60 + 0.02, "B")]


@kind()
def weekday_schedules(rng: random.Random) -> Iterator[Row]:
    for day in range(DAYS):
        at = day * DAY + (6.5 if day % 7 < 5 else 8.25) * 3600
        yield from [(at + lag(rng), "A"), (at + 45 + lag(rng), "B")]


@kind()
def two_heartbeats(rng: random.Random) -> Iterator[Row]:
    for at in range(0, DAYS * DAY, 14_003):
        yield from [(at + lag(rng), "A"), (at + 17 + lag(rng), "B")]


@kind()
def unseen_sunset(rng: random.Random) -> Iterator[Row]:
    for day in range(DAYS):
        at = day * DAY + 17 * 3600 + 60 * day + 0.5 * day**2
        yield from [(at + lag(rng), "A"), (at + 300 + lag(rng), "B")] * (rng.random() < 0.85)


@kind()
def one_threshold_two_devices(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng, 10):
        yield at, "Humidity", (level := rng.uniform(40, 80))
        yield from [(at + lag(rng), "A"), (at + 10 + lag(rng), "B")] * (level > 70)


@kind()
def unseen_scene_in_any_order(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at + lag(rng), "A"), (at + 0.1 + lag(rng), "B")]


@kind()
def unseen_scene_in_one_order(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at + lag(rng), "A"), (at + 2 + lag(rng), "B")]


@kind("AB AC")
def script_of_two_actions(rng: random.Random) -> Iterator[Row]:
    for at in moments(rng):
        yield from [(at, "A"), (then := at + lag(rng), "B"), (then + lag(rng), "C")]


def observations(names: list[str], seed: int) -> list[dict[str, Any]]:
    """Returns a home with these kinds of rule. An event's label is its kind and its letter."""
    rows = [(row, name) for name in names for row in KINDS[name][0](random.Random(f"{name} {seed}"))]
    return [
        {"time": START + round(at, 3)}
        | ({"entities": [{"label": what, "state": value[0]}]} if value else {"events": [f"{name} {what}"]})
        for (at, what, *value), name in sorted(rows)
    ]


def rules(seeds: int) -> None:
    right, wrong = Counter[str](), Counter[str]()
    for seed in range(seeds):
        with graphmem.open(":memory:") as mem:
            mem.observe_many(observations(list(KINDS), seed))
            mem.learn()
            for edge in mem.causes():
                name, pair = edge.effect[:-2], edge.cause[-1] + edge.effect[-1]
                _, true, indirect = KINDS[name] if edge.cause[:-2] == name else (None, [], [])
                right[name] += pair in true
                wrong[name] += pair not in true + indirect
    for name, (_, true, _) in KINDS.items():
        print(f"{name:34} found {right[name]:3} of {len(true) * seeds:3}, wrong {wrong[name]:3}")
    found, there = right.total(), seeds * sum(len(true) for _, true, _ in KINDS.values())
    print(f"precision {found / (found + wrong.total()):.2f}, recall {found / there:.2f}")


def speed(readings: int, store: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        log, store = Path(folder, "log.csv"), store or str(Path(folder, "memory.db"))
        space = f"benchmark-{uuid.uuid4().hex}"
        write_log(log, readings)
        started = time.perf_counter()
        app(["ingest", str(log), "--store", store, "--space", space], standalone_mode=False)
        ingest = time.perf_counter() - started
        with graphmem.open(store, space=space) as mem:
            mem.observe(stream="writer", events=["tick"])
            learner, waits, found = threading.Thread(target=lambda: found.append(mem.learn())), [0.0], []  # type: ignore[has-type]
            started = time.perf_counter()
            learner.start()
            while learner.is_alive():
                began = time.perf_counter()
                mem.observe(stream="writer", entities=["Probe"])
                waits.append(time.perf_counter() - began)
                learner.join(0.05)
            learn = time.perf_counter() - started
            print(f"ingest {ingest:.1f} s, learn {learn:.1f} s ({learn / ingest:.1%}): {found[0]}")
            print(f"{len(waits) - 1} writes meanwhile, the longest {max(waits):.2f} s")
            mem.erase()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["rules", "speed"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--readings", type=int, default=10_000_000)
    parser.add_argument("--store")
    options = parser.parse_args()
    rules(options.seeds) if options.measure == "rules" else speed(options.readings, options.store)


if __name__ == "__main__":
    main()
