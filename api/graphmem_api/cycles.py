"""Maintenance on a timer, for every space of the server's store."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from graphmem.memory import Memory
from graphmem.upkeep.maintenance.schema import Cycle

log = logging.getLogger("graphmem.service")

CYCLE_SECONDS = 3600.0
CYCLES_A_DAY = 24
STOP_SECONDS = 5


@contextmanager
def maintaining(
    memory: Memory, spaces: Callable[[], list[str]], seconds: float = CYCLE_SECONDS
) -> Iterator[None]:
    """The daily cycle comes first, or a server that restarts every night would never reach it."""
    stop = threading.Event()

    def run() -> None:
        for number in count():
            cycle: Cycle = "hourly" if number % CYCLES_A_DAY else "daily"
            with _logging_failure(f"{cycle} maintenance"):
                for name in spaces():
                    if not stop.is_set():
                        _maintain(memory.space(name), cycle)
            if stop.wait(seconds):
                return

    # A daemon, because each of its commits stands alone, and the next cycle finishes what was left.
    thread = threading.Thread(target=run, name="maintenance", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_SECONDS)


def _maintain(memory: Memory, cycle: Cycle) -> None:
    job = f"{cycle} maintenance of space={memory.name}"
    with _logging_failure(job):
        done = memory.maintain(cycle=cycle)
        counts = done.expired, len(done.summaries), done.decayed, len(done.strategies)
        log.info("%s: expired=%d summaries=%d decayed=%d strategies=%d", job, *counts)
        if done.warning:
            log.warning("%s: %s", job, done.warning)


@contextmanager
def _logging_failure(job: str) -> Iterator[None]:
    """One space's trouble must end neither the other spaces' turn nor the timer."""
    try:
        yield
    except Exception:
        log.exception("%s failed", job)
