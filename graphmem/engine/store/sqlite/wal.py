"""The write-ahead log: keeping checkpoints apart from writes, and scrubbing it of what was deleted."""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_POLL_SECONDS = 0.002


def has_reset_bug(version: tuple[int, int, int]) -> bool:
    """Whether a checkpoint can lose a commit that another connection starts the log anew with.

    See "The WAL-Reset Bug" in https://sqlite.org/wal.html.
    """
    return version < {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version[:2], (3, 51, 3))


class WriteAheadLog:
    def __init__(self, database: str) -> None:
        # SQLite too follows links before it names the log.
        real = os.path.realpath(database)
        self._path = f"{real}-wal"
        # An empty file, so that another process can finish a scrub that this one had to leave.
        self._reminder = Path(f"{real}-scrub")

    @contextmanager
    def alone(self, seconds: float) -> Iterator[None]:
        """Keeps out other processes' writes and checkpoints, where SQLite itself fails to.

        The lock is on the log, which lasts while the caller's connection is open. Closing the database or
        its `-shm` file instead would drop SQLite's own locks on them.
        """
        descriptor = None
        if sys.platform != "win32" and has_reset_bug(sqlite3.sqlite_version_info):
            with suppress(OSError):
                descriptor = os.open(self._path, os.O_RDONLY)
        if descriptor is None:
            yield
            return
        try:
            _lock(descriptor, time.monotonic() + seconds)
            yield
        finally:
            # Closing alone would leave the lock to a child that was forked meanwhile.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    @property
    def needs_scrub(self) -> bool:
        return os.access(self._reminder, os.F_OK)

    def scrub(self, db: sqlite3.Connection, milliseconds: int) -> bool:
        """Empty the log. False if a reader is in the way for that long, and then `needs_scrub` holds."""
        (patience,) = db.execute("PRAGMA busy_timeout").fetchone()
        db.execute(f"PRAGMA busy_timeout = {milliseconds}")
        # First, or it might remove what another process has left since the checkpoint.
        with suppress(OSError):
            self._reminder.unlink()
        busy = True
        with suppress(sqlite3.OperationalError):
            ((busy, _, _),) = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        db.execute(f"PRAGMA busy_timeout = {patience}")
        if busy:
            with suppress(OSError):
                self._reminder.touch()
        return not busy


def _lock(descriptor: int, deadline: float) -> None:
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                busy = sqlite3.OperationalError("database is locked")
                busy.sqlite_errorcode = sqlite3.SQLITE_BUSY
                raise busy from None
            time.sleep(_POLL_SECONDS)
        except OSError:
            return  # This file system has no such locks.
        else:
            return
