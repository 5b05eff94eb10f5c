"""Shares a worker's threads and memory among spaces, so that a space that is stuck stops no other."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager
from typing import TypeVar

from graphmem.core.errors import StoreUnavailable

T = TypeVar("T")

# Each is for reads, and again for writes. Calls on one space take turns anyway, so a few threads do.
# All together stay below the 100 connections of Neo4j's driver.
THREADS, THREADS_OF_A_SPACE = 48, 3
MAX_CALLS_OF_A_SPACE = 1_000
MAX_WAIT_SECONDS = 60
MAX_HELD_BYTES, MAX_HELD_BYTES_OF_A_SPACE = 512 * 2**20, 128 * 2**20
# A body this small is taken however much is held.
SMALL_BYTES = 2**16
# Parsed, a body takes many times its size. Past this size only a few are, and one of each space.
LARGE_BYTES, LARGE_AT_ONCE = 4 * 2**20, 2


class _Lane:
    def __init__(self) -> None:
        self.threads = asyncio.Semaphore(THREADS_OF_A_SPACE)
        self.large = asyncio.Semaphore(1)
        self.calls = self.nbytes = 0


class Lanes:
    """Calls wait here, where they hold no thread. It takes no lock, because only the event loop uses it."""

    def __init__(self) -> None:
        self.threads = {access: asyncio.Semaphore(THREADS) for access in ("read", "write")}
        self.large = asyncio.Semaphore(LARGE_AT_ONCE)
        self.pool = ThreadPoolExecutor(THREADS * len(self.threads), "call")
        self.nbytes = 0
        self._lanes: dict[tuple[str, str], _Lane] = {}

    @contextmanager
    def place(self, space: str, access: str) -> Iterator["Place"]:
        lane = self._lanes.get((space, access)) or self._lanes.setdefault((space, access), _Lane())
        if lane.calls >= MAX_CALLS_OF_A_SPACE:
            raise _busy(f"{MAX_CALLS_OF_A_SPACE:,} calls on this space are waiting already")
        place = Place(self, lane, access)
        lane.calls += 1
        try:
            yield place
        finally:
            lane.calls -= 1
            lane.nbytes -= place.nbytes
            self.nbytes -= place.nbytes
            if not lane.calls:
                del self._lanes[space, access]

    async def have_room(self, seconds: float) -> bool:
        """Whether a read and a write on an idle space would each get a thread within that time."""
        try:
            async with asyncio.timeout(seconds):
                for threads in self.threads.values():
                    async with threads:
                        pass
        except TimeoutError:
            return False
        return True


class Place:
    """One call's place in the lane of its space."""

    def __init__(self, lanes: Lanes, lane: _Lane, access: str) -> None:
        self._lanes, self._lane, self._access = lanes, lane, access
        self.nbytes = 0

    def hold(self, nbytes: int) -> None:
        """Count more of its body, or refuse it."""
        self.nbytes += nbytes
        self._lane.nbytes += nbytes
        self._lanes.nbytes += nbytes
        full = self._lane.nbytes > MAX_HELD_BYTES_OF_A_SPACE or self._lanes.nbytes > MAX_HELD_BYTES
        if full and self.nbytes > SMALL_BYTES:
            raise _busy("too many large requests are waiting already")

    async def run(self, call: Callable[[], T]) -> T:
        lanes, lane = self._lanes, self._lane
        large = [lane.large, lanes.large] if self.nbytes > LARGE_BYTES else []
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(MAX_WAIT_SECONDS):
                    for turn in (*large, lane.threads, lanes.threads[self._access]):
                        await held.enter_async_context(turn)
            except TimeoutError:
                raise _busy(f"this call has waited {MAX_WAIT_SECONDS} s for those before it") from None
            return await asyncio.get_running_loop().run_in_executor(lanes.pool, call)


def _busy(cause: str) -> StoreUnavailable:
    return StoreUnavailable(f"The server is busy: {cause}. Nothing was written. Wait and retry.")
