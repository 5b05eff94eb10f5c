"""Public methods of buffering: `Memory.buffered`, and the writers that it gives."""

from typing import Any, Self

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle
from graphmem.episodic.buffering.buffer import Buffer, Queued

CAPACITY = 10_000


class BufferedWriter:
    """Queues observations, which a thread commits in order. Make it with `Memory.buffered`.

    An observation that is refused loses no other. The next call raises its error, whose
    `details["observations"]` holds the arguments of all that were refused since the last such error.

    Args:
        buffer: The queue behind it.
    """

    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer

    def observe(self, /, **observation: Any) -> None:
        """Queue a copy of one observation. It waits only while the queue is full.

        Args:
            **observation: The arguments of `Memory.observe`. `time` is by default that of this call.

        Raises:
            Error: An earlier observation was refused. This one is queued all the same.
        """
        self._buffer.put(Queued.of(observation))

    def flush(self, timeout: float | None = None) -> None:
        """Wait until all that was queued before this call is durable.

        Args:
            timeout: The most seconds to wait; by default as long as an outage lasts.

        Raises:
            TimeoutError: The time is up. The observations stay queued.
            Error: An observation was refused. All the others are durable.
        """
        if timeout is not None and not (isinstance(timeout, int | float) and 0 <= timeout < 1e9):
            raise InvalidInput(f"timeout is a number of seconds, not {timeout!r:.80}")
        self._buffer.flush(timeout)

    def __enter__(self) -> Self:
        self._buffer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._buffer.flush(close=True)


class BufferingMethods(Handle):
    """The method of `Memory` that observes without waiting for the store."""

    def buffered(self, capacity: int = CAPACITY) -> BufferedWriter:
        """Get a writer whose `observe` returns at once, while a thread commits four batches a second.

        Use it in a `with` block, whose end waits until all is durable. A crash loses what is still queued.
        While the store is down it keeps trying, and counts nothing twice.

        Args:
            capacity: How many observations may be queued before `observe` waits, as it also does at 256 MB.

        Returns:
            The writer. Other calls see an observation once it is committed, as it is after `flush`.
        """
        if type(capacity) is not int or capacity < 1:
            raise InvalidInput(f"capacity is a whole number from 1 up, not {capacity!r:.80}")
        return BufferedWriter(Buffer(self._connection, capacity))
