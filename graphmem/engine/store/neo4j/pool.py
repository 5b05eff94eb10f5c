"""The driver's connections, which are all replaced once one of them is found dead."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import neo4j

# Drivers from before a fork. Closing or collecting one would say goodbye on the parent's connections.
_inherited: list[neo4j.Driver] = []


@dataclass
class Pool:
    driver: neo4j.Driver
    process: int = field(default_factory=os.getpid)
    users: int = 0
    # Whether it has reached the server, and so may hold connections that have died since.
    has_connected: bool = False


class Pools:
    """One current pool. One that was replaced is closed when its last call ends."""

    def __init__(self, new_driver: Callable[[], neo4j.Driver]) -> None:
        self._new_driver = new_driver
        self._current = Pool(new_driver())
        self._lock = threading.Lock()

    @contextmanager
    def current(self) -> Iterator[Pool]:
        with self._lock:
            if self._current.process != os.getpid():
                # Two processes on one connection would read each other's answers.
                _inherited.append(self._current.driver)
                self._current = Pool(self._new_driver())
            pool = self._current
            pool.users += 1
        try:
            yield pool
        finally:
            with self._lock:
                pool.users -= 1
                done = pool is not self._current and not pool.users
            if done:
                pool.driver.close()

    def replace(self, pool: Pool) -> None:
        """For a caller that is using `pool`."""
        with self._lock:
            if pool is self._current:
                self._current = Pool(self._new_driver())

    def close(self) -> None:
        with self.current() as pool:
            pool.driver.close()
