"""The queue behind `Memory.buffered`, and the thread that commits it in batches."""

import logging
import pickle
import secrets
import threading
import time
from collections import deque
from typing import Any, NamedTuple

from graphmem.core.batches import BATCH_CHARACTERS, BATCH_ITEMS
from graphmem.core.errors import Error, InvalidInput, OutcomeUnknown, StoreUnavailable
from graphmem.core.handle import Connection
from graphmem.core.times import now
from graphmem.episodic.buffering.schema import OBSERVE_QUEUED, QueuedObservations
from graphmem.episodic.episodes.schema import Observation

# How long an observation waits for others to share its commit.
LINGER_SECONDS = 0.25
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.05, 5.0
MAX_QUEUED_BYTES = 256_000_000
_SHOWN_CHARACTERS = 300

_log = logging.getLogger("graphmem")


class Queued(NamedTuple):
    """One call of `observe`: when it was made, and a copy of its arguments."""

    time: int
    pickled: bytes

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Queued":
        """Copies by pickling, which is many times quicker than checking the arguments or `deepcopy`."""
        try:
            return cls(now(), pickle.dumps(fields, pickle.HIGHEST_PROTOCOL))
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
            # Checking makes plain data of a generator or a view of a dict.
            return cls(now(), pickle.dumps(_checked(fields).model_dump(exclude_unset=True)))


class _Ready(NamedTuple):
    number: int
    queued: Queued
    observation: Observation


class Buffer:
    """Observations stay in the queue until they are durable or refused."""

    def __init__(self, connection: Connection, capacity: int) -> None:
        self._connection, self._capacity = connection, capacity
        self._id = secrets.token_hex(12)
        self._queue: deque[Queued] = deque()
        self._bytes = self._done = self._wanted = 0
        self._refused: list[tuple[Exception, Any]] = []
        self._outage: Error | None = None
        self._closed = True
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="graphmem-writer", daemon=True)

    def start(self) -> None:
        if self._thread.ident is not None:
            raise InvalidInput("a writer serves one `with` block; call `buffered` again")
        self._closed = False
        self._thread.start()

    def put(self, queued: Queued, *, wait: bool = True) -> bool:
        """Returns False, with nothing queued, if it is full and may not wait."""
        with self._changed:
            while not self._closed and (len(self._queue) >= self._capacity or self._bytes > MAX_QUEUED_BYTES):
                self._hurry()
                if not wait:
                    return False
                self._changed.wait()
            if self._closed:
                raise InvalidInput("a writer works only inside its block: `with mem.buffered() as writer:`")
            self._queue.append(queued)
            self._bytes += len(queued.pickled)
            if len(self._queue) in (1, BATCH_ITEMS):
                self._changed.notify_all()
            self._raise_refused()
        return True

    def flush(self, timeout: float | None = None, *, close: bool = False) -> None:
        with self._changed:
            self._closed |= close
            wanted = self._hurry()
            if not self._changed.wait_for(lambda: self._done >= wanted, timeout):
                cause = f": {self._outage}" if self._outage else ""
                raise TimeoutError(f"{wanted - self._done:,} observations are still queued{cause}")
            self._raise_refused()

    def _hurry(self) -> int:
        """Has all that is queued committed without lingering, and returns what `_done` will then be."""
        self._wanted = self._done + len(self._queue)
        self._changed.notify_all()
        return self._wanted

    def _raise_refused(self) -> None:
        if self._refused:
            refused, self._refused = self._refused, []
            raise _refusal(refused) from refused[0][0]

    def _run(self) -> None:
        while batch := self._next_batch():
            ready = []
            for number, queued in enumerate(batch, self._done):
                fields = None
                try:
                    fields = pickle.loads(queued.pickled)
                    ready.append(_Ready(number, queued, _parsed(fields)))
                except Exception as error:  # The caller's objects may raise anything.
                    self._refuse(error, fields)
            if ready:
                self._commit(ready)
            with self._changed:
                self._bytes -= sum(len(self._queue.popleft().pickled) for _ in batch)
                self._done += len(batch)
                self._changed.notify_all()

    def _next_batch(self) -> list[Queued]:
        """Waits for one. It is empty once the writer is closed and nothing is left."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed)
            self._changed.wait_for(
                lambda: self._closed or self._wanted > self._done or len(self._queue) >= BATCH_ITEMS,
                LINGER_SECONDS,
            )
            batch, room = list[Queued](), BATCH_CHARACTERS
            for queued in self._queue:
                room -= len(queued.pickled)
                if batch and (room < 0 or len(batch) == BATCH_ITEMS):
                    break
                batch.append(queued)
            return batch

    def _commit(self, batch: list[_Ready]) -> None:
        """A batch that is refused is halved, until the observation at fault stands alone."""
        try:
            self._send(batch)
        except Exception as error:  # An embedder may raise anything.
            if len(batch) == 1:
                self._refuse(error, pickle.loads(batch[0].queued.pickled))
            else:
                self._commit(batch[: len(batch) // 2])
                self._commit(batch[len(batch) // 2 :])

    def _send(self, batch: list[_Ready]) -> None:
        """Tries until the store answers. The store skips the numbers that it has had from this writer."""
        request = QueuedObservations.model_construct(
            writer=self._id,
            numbers=[each.number for each in batch],
            times=[each.queued.time for each in batch],
            observations=[each.observation for each in batch],
        )
        pause = FIRST_RETRY_SECONDS
        while True:
            try:
                result = self._connection.send(OBSERVE_QUEUED, request)
                break
            except (StoreUnavailable, OutcomeUnknown) as error:
                if self._outage is None:
                    _log.warning("observations stay queued until the store is back: %s", error)
                self._outage = error
                time.sleep(pause)
                pause = min(2 * pause, LONGEST_RETRY_SECONDS)
        self._outage = None
        if result.step_id is not None:
            latest = self._connection.scope.latest
            latest.step_id, latest.stream = result.step_id, batch[-1].observation.stream

    def _refuse(self, error: Exception, fields: Any) -> None:
        with self._changed:
            self._refused.append((error, fields))


def _parsed(fields: dict[str, Any]) -> Observation:
    return Observation._parse({name: value for name, value in fields.items() if value is not None})


def _checked(fields: dict[str, Any]) -> Observation:
    try:
        return _parsed(fields)
    except InvalidInput as error:
        raise _refusal([(error, fields)]) from None


def _refusal(refused: list[tuple[Exception, Any]]) -> Error:
    """One error, of the first one's class, that holds all the observations that were refused."""
    error, fields = refused[0]
    more = f", and so were {len(refused) - 1:,} more" if len(refused) > 1 else ""
    kind, details = (type(error), error.details) if isinstance(error, Error) else (Error, {})
    return kind(
        f"the observation {fields!r:.{_SHOWN_CHARACTERS}} was refused{more}: {error}",
        **details | {"observations": [each for _, each in refused]},
    )
