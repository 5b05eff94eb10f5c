"""What `beside` runs in a new process, with either checkout's graphmem. It prints milliseconds as JSON.

They are processor time, except for what a caller of `observe` waits.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import islice
from statistics import median

import graphmem
from benchmarks.speed import workload

CALLS, FRAMES = 150, 90
Found = dict[str, float]


def timed(call: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    call()
    return (clock() - start) * 1000


def load_episodes(store: str, size: int) -> Found:
    with graphmem.open(store) as mem:
        return {"load": timed(lambda: mem.observe_many(islice(workload.observations(), size + 1)))}


def load_notes(store: str, size: int) -> Found:
    with graphmem.open(store) as mem:
        return {"load": timed(lambda: mem.remember_many(islice(workload.notes(), size)))}


def at_30_hz(store: str) -> Found:
    """Through the buffered writer, if the checkout has one."""
    waits = []
    with graphmem.open(store) as mem:
        with mem.buffered() if hasattr(mem, "buffered") else nullcontext(mem) as writer:
            for seen in islice(workload.observations(), FRAMES):
                waits.append(timed(partial(writer.observe, **seen), time.perf_counter))
                time.sleep(1 / 30)
        assert mem.episodes.count() == FRAMES - 1
    return {"observe at 30 Hz": median(waits)}


def recall(store: str) -> Found:
    cues = [workload.cue(seen) for seen in islice(workload.observations(), CALLS)]
    # This imports the engine, which takes as long for any size.
    graphmem.open(":memory:").close()
    start = time.process_time()
    with graphmem.open(store) as mem:

        def read(cue: dict[str, object]) -> None:
            assert [episode.location_label for episode in mem.recall(**cue).episodes]

        read(cues[0])
        first = (time.process_time() - start) * 1000
        return {"open and first recall": first, "recall": median(timed(partial(read, cue)) for cue in cues)}


def whole_history(store: str) -> Found:
    with graphmem.open(store) as mem:
        today = mem.timeline(limit=1)[0].time.date()
        return {"growth": timed(lambda: mem.growth()[-1].nodes), "unusual": timed(lambda: mem.unusual(today))}


def text_recall(store: str, size: int) -> Found:
    """By words alone."""
    questions = workload.questions([note["text"] for note in islice(workload.notes(), size)], CALLS)
    with graphmem.open(store) as mem:

        def read(question: str) -> None:
            assert [note.text for note in mem.recall(question).notes]

        return {"text recall": median(timed(partial(read, question)) for question in questions)}


if __name__ == "__main__":
    name, store, *numbers = sys.argv[1:]
    print(json.dumps(globals()[name](store, *map(int, numbers))))
