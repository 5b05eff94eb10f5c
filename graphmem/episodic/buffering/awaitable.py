"""The buffered writer for asyncio, apart so that other programs needn't import that."""

import asyncio
from typing import Any, Self

from graphmem.episodic.buffering.api import BufferedWriter
from graphmem.episodic.buffering.buffer import Queued


class AsyncBufferedWriter:
    """`BufferedWriter` with awaitable methods. Make it with `AsyncMemory.buffered`.

    Args:
        sync: The blocking writer to wrap.
    """

    def __init__(self, sync: BufferedWriter) -> None:
        self._sync = sync
        # Tasks that wait for room keep their order.
        self._turn = asyncio.Lock()

    async def observe(self, /, **observation: Any) -> None:
        """Queue a copy of one observation. It waits only while the queue is full.

        Args:
            **observation: The arguments of `Memory.observe`. `time` is by default that of this call.

        Raises:
            Error: An earlier observation was refused. This one is queued all the same.
        """
        queued, buffer = Queued.of(observation), self._sync._buffer
        async with self._turn:
            if not buffer.put(queued, wait=False):
                await asyncio.to_thread(buffer.put, queued)

    async def flush(self, timeout: float | None = None) -> None:
        """Wait until all that was queued before this call is durable.

        Args:
            timeout: The most seconds to wait; by default as long as an outage lasts.

        Raises:
            TimeoutError: The time is up. The observations stay queued.
            Error: An observation was refused. All the others are durable.
        """
        await asyncio.to_thread(self._sync.flush, timeout)

    async def __aenter__(self) -> Self:
        self._sync.__enter__()
        return self

    async def __aexit__(self, *exception: object) -> None:
        async with self._turn:
            await asyncio.to_thread(self._sync.__exit__)
