"""What a sample of 32 costs from 100,000 stored experiences, against 1,000. It fails past 3 times.

python -m benchmarks.replay [STORE]
"""

import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

import graphmem

SIZES = (1_000, 100_000)
BATCH = 32
ROUNDS, CALLS = 10, 30
MAX_RATIO = 3
# On a busy machine, elapsed time includes other programs' turns. CPU time leaves out a server's work.
CLOCKS = {"elapsed": time.perf_counter, "CPU": time.process_time}


@contextmanager
def scratch_space(store: str | None) -> Iterator[graphmem.Memory]:
    with (
        tempfile.TemporaryDirectory() as folder,
        graphmem.open(store or f"{folder}/bench.db", f"bench-{uuid.uuid4().hex}") as mem,
    ):
        try:
            yield mem
        finally:
            mem.erase()


def mean_ms(call: Callable[..., object], arguments: list[tuple], clock: Callable[[], float]) -> float:
    """The mean, since on a busy machine a median leaps once a call outlasts its turn on the CPU."""
    start = clock()
    for given in arguments:
        call(*given)
    return 1000 * (clock() - start) / len(arguments)


def filled(mem: graphmem.Memory, size: int) -> graphmem.ExperienceMemory:
    chance = np.random.default_rng(0)
    mem.experiences.save_experiences(
        {
            "agent_id": 0,
            "timestamp": tick,
            "state": {"sensors": chance.random(4)},
            "action": {"move": tick % 4},
            "next_state": {"sensors": chance.random(4)},
            "reward": 0.0,
            "priority": chance.exponential(),
        }
        for tick in range(size)
    )
    return graphmem.ExperienceMemory(mem.experiences, seed=0)


def sample(memory: graphmem.ExperienceMemory) -> None:
    memory.sample(0, BATCH)


def sample_and_update(memory: graphmem.ExperienceMemory) -> None:
    samples = memory.sample(0, BATCH)
    memory.update_priorities(samples, [drawn.weight for drawn in samples])


def ratio(work: Callable[..., None], memories: list[graphmem.ExperienceMemory], clock: str) -> float:
    for memory in memories:
        work(memory)
    # The sizes take turns, so that a change in the machine's load falls on both.
    rounds = [[mean_ms(work, [(m,)] * CALLS, CLOCKS[clock]) for m in memories] for _ in range(ROUNDS)]
    few, many = np.mean(rounds, axis=0)
    print(f"{work.__name__}, {clock}: {few:.2f} ms, then {many:.2f} ms: {many / few:.2f}×", flush=True)
    return float(many / few)


def main(store: str | None = None) -> None:
    with scratch_space(store) as small, scratch_space(store) as large:
        memories = [filled(mem, size) for mem, size in zip((small, large), SIZES, strict=True)]
        ratios = [ratio(sample, memories, clock) for clock in CLOCKS]
        for clock in CLOCKS:
            ratio(sample_and_update, memories, clock)
    if max(ratios) > MAX_RATIO:
        sys.exit(f"a sample costs more than {MAX_RATIO} times as much from the larger memory")


if __name__ == "__main__":
    main(*sys.argv[1:])
