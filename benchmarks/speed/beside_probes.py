"""What `beside` runs in a new process, with either checkout's graphmem. It prints milliseconds as JSON.

They are processor time, except on Neo4j and for what a caller of `observe` waits.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from itertools import islice
from statistics import median

import graphmem
from benchmarks.speed import workload

CALLS, FRAMES = 150, 90
Found = dict[str, float]
ON_NEO4J = any("://" in argument for argument in sys.argv)
CLOCK = time.perf_counter if ON_NEO4J else time.process_time


def timed(call: Callable[[], object], clock: Callable[[], float] = CLOCK) -> float:
    start = clock()
    call()
    return (clock() - start) * 1000


def load_episodes(store: str, space: str, size: int) -> Found:
    with graphmem.open(store, space) as mem:
        if not mem.episodes.count():
            mem.observe_many(islice(workload.observations(), size + 1))
    return {}


def load_notes(store: str, space: str, size: int) -> Found:
    with graphmem.open(store, space) as mem:
        if not mem.stats().nodes.get("note"):
            mem.remember_many(islice(workload.notes(), size))
    return {}


def at_30_hz(store: str, space: str) -> Found:
    """Through the buffered writer, if the checkout has one."""
    waits = []
    with graphmem.open(store, space) as mem:
        mem.erase()
        with mem.buffered() if hasattr(mem, "buffered") else nullcontext(mem) as writer:
            for seen in islice(workload.observations(), FRAMES):
                waits.append(timed(partial(writer.observe, **seen), time.perf_counter))
                time.sleep(1 / 30)
        assert mem.episodes.count() == FRAMES - 1
    return {"observe at 30 Hz": median(waits)}


def recall(store: str, space: str) -> Found:
    cues = [workload.cue(seen) for seen in islice(workload.observations(), CALLS)]
    # This imports the engine, which takes as long for any size.
    graphmem.open(":memory:").close()
    if ON_NEO4J:
        import_module("neo4j")
    start = CLOCK()
    with graphmem.open(store, space) as mem:

        def read(cue: dict[str, object]) -> None:
            assert [episode.location_label for episode in mem.recall(**cue).episodes]

        read(cues[0])
        first = (CLOCK() - start) * 1000
        return {"open and first recall": first, "recall": median(timed(partial(read, cue)) for cue in cues)}


def whole_history(store: str, space: str) -> Found:
    with graphmem.open(store, space) as mem:
        today = mem.timeline(limit=1)[0].time.date()
        return {"growth": timed(lambda: mem.growth()[-1].nodes), "unusual": timed(lambda: mem.unusual(today))}


def text_recall(store: str, space: str, size: int) -> Found:
    """By words alone."""
    questions = workload.questions([note["text"] for note in islice(workload.notes(), size)], CALLS)
    with graphmem.open(store, space) as mem:

        def read(question: str) -> None:
            assert [note.text for note in mem.recall(question).notes]

        return {"text recall": median(timed(partial(read, question)) for question in questions)}


if __name__ == "__main__":
    name, store, space, *numbers = sys.argv[1:]
    print(json.dumps(globals()[name](store, space, *map(int, numbers))))
