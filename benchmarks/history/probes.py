"""Measurements that run in a new process, with either today's graphmem or an earlier release's.

    python probes.py NAME STORE SPACE [NUMBER]

prints the figures as JSON. Neo4j's password comes from the environment.
"""

import json
import sys
from importlib import import_module
from itertools import islice
from statistics import median
from time import perf_counter

import graphmem
from benchmarks.speed import workload
from benchmarks.speed.measuring import CALLS, WARM_UP, Stopwatch, peak_megabytes

SENSOR = "sensor.temperature_0"
Found = dict[str, float]


def seconds(call, *arguments, **named) -> float:
    start = perf_counter()
    call(*arguments, **named)
    return perf_counter() - start


def first_answers(store: str, space: str) -> Found:
    """The first `open` imports the engine, which takes as long for any size, so that is timed apart."""
    imports = seconds(lambda: graphmem.open(":memory:").close())
    if "://" in store:
        import_module("neo4j")
    start = perf_counter()
    with graphmem.open(store, space) as mem:
        assert mem.where(SENSOR).state is not None and mem.timeline(SENSOR, limit=10)
        days = mem.measure(entity=SENSOR, every="day") if hasattr(mem, "measure") else []
        found = {"seconds": perf_counter() - start, "imports": imports, "peak MB": peak_megabytes()}
        if days:
            found["readings"] = sum(day.count for day in days)
            found["by day"] = median(seconds(mem.measure, entity=SENSOR, every="day") for _ in range(9))
    return found


def load_episodes(store: str, space: str, size: int) -> Found:
    with graphmem.open(store, space) as mem:
        return {"seconds": seconds(mem.observe_many, islice(workload.observations(), size + 1))}


def first_where(store: str, space: str) -> Found:
    """A `recall` comes first, and loads the graph's index."""
    seen = next(workload.observations())
    with graphmem.open(store, space) as mem:
        index = seconds(mem.recall, **workload.cue(seen))
        return {
            "index": index,
            "seconds": seconds(mem.where, workload.labels(seen)[0]),
            "peak MB": peak_megabytes(),
        }


def warm_calls(store: str, space: str) -> Found:
    watch = Stopwatch()
    with graphmem.open(store, space) as mem:
        for seen in islice(islice(workload.observations(), mem.episodes.count() + 1, None), WARM_UP + CALLS):
            with watch("observe"):
                mem.observe(**seen)
            with watch("recall"):
                assert mem.recall(**workload.cue(seen)).episodes
            with watch("where"):
                mem.where(workload.labels(seen)[0])
    return {name: timing["p50"] for name, timing in watch.figures().items()}


def load_namesakes(store: str, space: str, guids: int) -> Found:
    """One sighting each, of things that share a label."""
    rows = [
        {
            "time": workload.START + at,
            "location": "Store",
            "entities": [{"label": "Box", "guid": f"box-{at}"}],
        }
        for at in range(guids)
    ]
    with graphmem.open(store, space) as mem:
        return {"seconds": seconds(mem.observe_many, rows)}


if __name__ == "__main__":
    name, store, space, *numbers = sys.argv[1:]
    print(json.dumps(globals()[name](store, space, *map(int, numbers))))
