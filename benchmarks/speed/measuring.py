"""Stopwatches, and the figures that they yield."""

import resource
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

# By name. A timing has "p50" and "p95" in milliseconds and "calls"; anything else has "value".
Figures = dict[str, dict[str, float]]

# A measurement that pauses after each turn, so that others can be measured in the same minutes.
Turns = Generator[None, None, Figures]
T = TypeVar("T")

WARM_UP, CALLS = 100, 200
A_TURN = 20


class Stopwatch:
    """Keeps the durations under each name, except the first `warm_up`."""

    def __init__(self, warm_up: int = WARM_UP) -> None:
        self._warm_up = warm_up
        self._seconds: defaultdict[str, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self._seconds[name].append(perf_counter() - start)

    def figures(self) -> Figures:
        return {name: timing(seconds[self._warm_up :]) for name, seconds in self._seconds.items()}


def timing(seconds: list[float]) -> dict[str, float]:
    p50, p95 = np.percentile(seconds, [50, 95]) * 1000
    return {"p50": p50, "p95": p95, "calls": len(seconds)}


def values(named: dict[str, float]) -> Figures:
    return {name: {"value": float(value)} for name, value in named.items()}


def under(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}/{name}": figure for name, figure in figures.items()}


def peak_megabytes() -> float:
    """The most memory that this process has had resident."""
    status = Path("/proc/self/status")
    if status.exists():
        # On Linux, getrusage starts from the parent's peak.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def alone(measure: Callable[..., Figures], *arguments: Any) -> Figures:
    """In a new process, so that no measurement inherits another's memory or caches."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def turns(items: Iterable[T], count: int) -> Iterator[list[T]]:
    """The first `count` items, a turn's worth at a time."""
    coming = islice(items, count)
    while turn := list(islice(coming, A_TURN)):
        yield turn


def side_by_side(measures: Mapping[str, tuple[Callable[..., Turns], *tuple[Any, ...]]]) -> Figures:
    """Each in a process of its own, one at a time and in turns, so that a slow minute falls on them all.

    A measure's name, up to any colon, is the prefix of its figures' names.
    """
    figures: Figures = {}
    with ExitStack() as stack:
        running = {}
        for name, (measure, *arguments) in measures.items():
            process = ProcessPoolExecutor(1, get_context("spawn"), _begin, (measure, arguments))
            running[name] = stack.enter_context(process)
        while running:
            for name in list(running):
                if (measured := running[name].submit(_take_turn).result()) is not None:
                    figures |= under(name.partition(":")[0], measured)
                    running.pop(name).shutdown()
    return figures


_turns: Turns


def _begin(measure: Callable[..., Turns], arguments: list[Any]) -> None:
    global _turns
    _turns = measure(*arguments)


def _take_turn() -> Figures | None:
    try:
        return next(_turns)
    except StopIteration as end:
        return end.value
