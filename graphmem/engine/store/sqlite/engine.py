"""Connections, locking, the schema and errors of the embedded store."""

import logging
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from graphmem.core.errors import Error, InvalidInput, OutcomeUnknown, StoreUnavailable
from graphmem.core.records import FORMAT, refuse_newer
from graphmem.engine.store.protocol import Reader, Transaction
from graphmem.engine.store.sqlite.tables import MIGRATIONS, TABLES, SqliteSpace
from graphmem.engine.store.sqlite.wal import WriteAheadLog

log = logging.getLogger("graphmem")

APPLICATION_ID = 0x67726D6D
BUSY_SECONDS = 30
# The write-ahead log would otherwise stay as large as the largest transaction.
KEPT_LOG_BYTES = 16 * 2**20
# After a write has given up on another process's lock, those queued behind it don't wait again.
IMPATIENT_SECONDS = 1
# How long a deletion waits for readers to leave the log, and how often a thread then tries again.
SCRUB_MILLISECONDS = 200
SCRUB_AGAIN_SECONDS = 0.5
# The first with RETURNING.
OLDEST_SQLITE = (3, 35)

# The log may already hold the whole transaction, which recovery would then apply.
_AFTER_THE_COMMIT_RECORD = (
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_SHMMAP,
)

_file_stores: "weakref.WeakSet[SqliteStore]" = weakref.WeakSet()
# A caller can keep its own threads out of the store while it forks, but not the thread that scrubs.
_no_fork = threading.RLock()


class SqliteStore:
    has_cypher = False

    def __init__(self, address: str) -> None:
        if not address:
            raise InvalidInput("the store's name is empty; give a file, or ':memory:'")
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreUnavailable(
                f"this Python has SQLite {sqlite3.sqlite_version}, and graphmem needs 3.35 or later; "
                "install a newer Python, or use Neo4j"
            )
        self._in_memory = address == ":memory:"
        # Absolute, because later connections may be made from another working directory.
        self._path = address if self._in_memory else str(Path(address).expanduser().absolute())
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        self._impatient_until = 0.0
        self._log = None if self._in_memory else WriteAheadLog(self._path)
        self._scrubber: threading.Timer | None = None
        # Threads queue here, which is fairer and quicker than SQLite's sleeping and retrying.
        self._writing = threading.RLock()
        # A database in memory has one connection, so its readers queue too.
        self._reading: AbstractContextManager[Any] = self._writing if self._in_memory else nullcontext()
        if not self._in_memory:
            _file_stores.add(self)
        try:
            with self._connection() as db:
                self._prepare(db)
        except BaseException:
            self.close()
            raise
        self._finish_scrub()

    def reader(self, space: str) -> Reader:
        return SqliteSpace(space, self._connection, self._scrub)

    @contextmanager
    def transaction(self, space: str, *, write: bool) -> Iterator[Transaction]:
        with self._transaction(write) as db:
            yield SqliteSpace(space, lambda: nullcontext(db), self._scrub)

    def erase(self, space: str) -> None:
        with self._transaction(write=True) as db:
            for (number,) in db.execute("SELECT space FROM spaces WHERE name = ?", (space,)).fetchall():
                for table in TABLES:
                    db.execute(f"DELETE FROM {table} WHERE space = ?", (number,))
            db.execute("COMMIT")
            self._scrub(db)

    def upgrading(self) -> Iterator[str]:
        with self._connection() as db:
            query = "SELECT space, name FROM upgrading JOIN spaces USING (space)"
            marked = db.execute(query).fetchall() if self._format(db) == FORMAT else []
        for number, name in marked:
            yield name
            with self._transaction(write=True) as db:
                db.execute("DELETE FROM upgrading WHERE space = ?", (number,))
                db.execute("COMMIT")

    def spaces(self) -> list[str]:
        with self._connection() as db:
            return [name for (name,) in db.execute("SELECT name FROM spaces ORDER BY name")]

    def close(self) -> None:
        with self._writing:
            if self._scrubber and not self._closed and not self._finish_scrub():
                log.warning(
                    "Another program is reading %s, so what was deleted stays in its files until that ends "
                    "and graphmem next opens or writes the store.",
                    self._path,
                )
            self._closed = True
            self.disconnect()

    def disconnect(self) -> None:
        """Close the connections that no call is using."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[sqlite3.Connection]:
        with self._writing if write else self._reading, self._connection(write) as db, ExitStack() as held:
            try:
                if write:
                    self._lock(db, held)
                else:
                    db.execute("BEGIN")
                yield db
            finally:
                if db.in_transaction:
                    db.execute("ROLLBACK")
            if write and self._log and self._log.needs_scrub:
                self._scrub_later()

    def _scrub(self, db: sqlite3.Connection) -> None:
        """After a commit that deleted. What a reader still sees can't leave the files before it is done."""
        if self._log and not self._log.scrub(db, SCRUB_MILLISECONDS):
            self._scrub_later()

    def _scrub_later(self) -> None:
        if (
            not self._scrubber
            or self._scrubber is threading.current_thread()
            or not self._scrubber.is_alive()
        ):
            self._scrubber = threading.Timer(SCRUB_AGAIN_SECONDS, self._finish_scrub)
            self._scrubber.daemon = True
            self._scrubber.start()

    def _finish_scrub(self) -> bool:
        """Whether nothing is left to scrub. It hardly waits, because it holds up writers."""
        with self._writing, _no_fork:
            if self._closed or not self._log or not self._log.needs_scrub:
                return True
            with suppress(Error), self._connection() as db, self._log.alone(SCRUB_MILLISECONDS / 1000):
                if self._log.scrub(db, SCRUB_MILLISECONDS // 10):
                    return True
            self._scrub_later()
            return False

    def _lock(self, db: sqlite3.Connection, held: ExitStack) -> None:
        impatient = time.monotonic() < self._impatient_until
        try:
            if impatient:
                db.execute("PRAGMA busy_timeout = 0")
            if self._log:
                held.enter_context(self._log.alone(0 if impatient else BUSY_SECONDS))
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not impatient and error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                self._impatient_until = time.monotonic() + IMPATIENT_SECONDS
            raise
        finally:
            if impatient:
                db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        self._impatient_until = 0.0

    @contextmanager
    def _connection(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._reading:
            if self._closed:
                raise InvalidInput("the store is closed; call graphmem.open again")
            try:
                db = self._take()
                try:
                    yield db
                finally:
                    if self._closed:
                        db.close()
                    else:
                        self._idle.append(db)
            except sqlite3.Error as error:
                raise self._translated(error, write) from error

    def _take(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            db = sqlite3.connect(
                self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            db.execute("PRAGMA synchronous = FULL")
            # Without this, macOS leaves a synced write in the drive's cache.
            db.execute("PRAGMA fullfsync = ON")
            db.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")
            # What is forgotten must leave the file too.
            db.execute("PRAGMA secure_delete = ON")
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _prepare(self, db: sqlite3.Connection) -> None:
        """Makes or upgrades the tables in one transaction, so that a kill leaves the file as it was."""
        found = self._format(db)
        # A copy made by VACUUM INTO has lost its write-ahead log.
        _use_wal(db)
        if found == FORMAT:
            return
        try:
            db.execute("BEGIN IMMEDIATE")
            # Another process may have come first.
            for statement in chain.from_iterable(MIGRATIONS[self._format(db) :]):
                db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
            db.execute("COMMIT")
        except sqlite3.OperationalError as error:
            # An older file that can't be written can still be read as it is.
            if not found or error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_READONLY:
                raise
            db.rollback()

    def _format(self, db: sqlite3.Connection) -> int:
        """0 for an empty file."""
        application, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise InvalidInput(f"{self._path} is another program's database; name a different file")
        refuse_newer(version, self._path)
        return int(version) if tables else 0

    def _translated(self, error: sqlite3.Error, write: bool) -> Error:
        extended = getattr(error, "sqlite_errorcode", 0)
        if write and extended in _AFTER_THE_COMMIT_RECORD:
            return OutcomeUnknown(
                f"the disk failed or filled up while committing to {self._path} ({error}); "
                "check it, then resend with the same id"
            )
        code = extended & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            return InvalidInput(f"{self._path} is not a graphmem store; name a different file")
        if code == sqlite3.SQLITE_CORRUPT:
            return Error(f"{self._path} is damaged ({error}); restore it from an export")
        advice = {
            sqlite3.SQLITE_BUSY: f"another process has been writing for {BUSY_SECONDS} s; retry",
            sqlite3.SQLITE_PROTOCOL: "processes raced for its write-ahead log; retry",
            sqlite3.SQLITE_NOMEM: "free some memory, or send smaller batches",
            sqlite3.SQLITE_FULL: "the disk is full; free some space and retry",
            sqlite3.SQLITE_IOERR: "the disk failed or is full; check it and retry",
            sqlite3.SQLITE_CANTOPEN: "check that its folder exists and that you may write there",
            sqlite3.SQLITE_READONLY: "check that you may write to the file and its folder",
        }.get(code)
        if advice is None:
            return Error(f"SQLite failed on {self._path}: {error}")
        return StoreUnavailable(f"can't use {self._path} ({error}): {advice}")


def _use_wal(db: sqlite3.Connection) -> None:
    """Changing the journal ignores the busy timeout, so processes that start together retry."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_READONLY:
                return
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _before_fork() -> None:
    """A child inherits SQLite's record of a file's locks, but not the locks.

    Even its new connections would take none, so the parent, on closing, would delete the log that the
    child still writes to.
    """
    _no_fork.acquire()
    for store in list(_file_stores):
        store.disconnect()


def _in_child() -> None:
    global _no_fork
    _no_fork = threading.RLock()
    for store in list(_file_stores):
        store._writing = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=lambda: _no_fork.release(), after_in_child=_in_child
    )
