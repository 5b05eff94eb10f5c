"""Connections, locking, the schema and errors of the Neo4j store."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, LiteralString, TypeVar, cast
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions as failures

from graphmem.core.errors import Error, InvalidInput, StoreUnavailable, Unauthorized
from graphmem.core.records import FORMAT, refuse_newer
from graphmem.engine.store.cypher_files import cypher_folder
from graphmem.engine.store.neo4j import queries
from graphmem.engine.store.neo4j.errors import (
    has_code,
    is_lost,
    may_have_landed,
    outcome_unknown,
    translated,
    unreachable,
)
from graphmem.engine.store.neo4j.pool import Pools
from graphmem.engine.store.neo4j.reader import Neo4jReader
from graphmem.engine.store.neo4j.transaction import Neo4jTransaction
from graphmem.engine.store.protocol import Reader, Transaction

T = TypeVar("T")

DEFAULT_DATABASE = "neo4j"
CONNECT_SECONDS = 3
POOL_SIZE = 100
POOL_WAIT_SECONDS = 5
# A connection that has been idle for longer is tested first: the server may have restarted.
IDLE_SECONDS = 5
# Load balancers drop idle connections without a word, the hastiest after a minute.
LIFETIME_SECONDS = 50
FAIL_FAST_SECONDS = 1
SCHEMA_ATTEMPTS = 20
# Far below what overflows a heap of 1 GB.
ERASE_NODES, ERASE_EDGES = 2_000, 20_000

_FAILURES = (failures.DriverError, failures.Neo4jError, OSError)


class Neo4jStore:
    has_cypher = True

    def __init__(
        self, uri: str, auth: tuple[str, str] | None, database: str | None, options: Mapping[str, Any]
    ) -> None:
        if "@" in uri:
            raise InvalidInput(
                "put Neo4j's user and password in auth=, or in NEO4J_USERNAME and NEO4J_PASSWORD"
            )
        self._uri, self._auth, self._options = uri, auth, dict(options)
        # None is the user's home database.
        self._database: str | None = database or DEFAULT_DATABASE
        # With these, a cluster's new leader answers only once it has every write that this process has seen.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._closed = False
        self._silence = 0.0, ""
        try:
            urlsplit(uri).port  # noqa: B018 - raises for a bad port
            self._pools = Pools(self._new_driver)
        except (failures.ConfigurationError, ValueError, TypeError, OSError) as error:
            raise InvalidInput(f"bad Neo4j address, auth or driver option for {uri}: {error}") from None
        try:
            if not database:
                self._choose_database()
            self._migrate()
        except BaseException:
            self.close()
            raise

    def reader(self, space: str) -> Reader:
        return Neo4jReader(space, self._run)

    @contextmanager
    def transaction(self, space: str, *, write: bool) -> Iterator[Transaction]:
        # Neo4j reads are read-committed, so only the lock gives a reader a consistent view.
        while True:
            with self._locked(space) as locked:
                if not (write and locked.erasing):
                    yield locked
                    return
            self._finish_erasing(space)

    def erase(self, space: str) -> None:
        with self._locked(space) as locked:
            if locked.head() is not None:
                locked.ask(queries.HIDE)
                locked.finish()
        self._finish_erasing(space)

    def upgrading(self) -> Iterator[str]:
        for key, name in self._run(queries.UPGRADING, {})[0]:
            if name is not None:
                yield name
            self._run(queries.UPGRADED, {"key": key})

    def spaces(self) -> list[str]:
        return sorted(self._run(queries.SPACES, {})[0])

    def close(self) -> None:
        self._closed = True
        self._pools.close()

    def _new_driver(self) -> neo4j.Driver:
        options: dict[str, Any] = {
            "auth": self._auth,
            "connection_timeout": CONNECT_SECONDS,
            "connection_acquisition_timeout": POOL_WAIT_SECONDS,
            "liveness_check_timeout": IDLE_SECONDS,
            "max_connection_lifetime": LIFETIME_SECONDS,
            "max_connection_pool_size": POOL_SIZE,
            "notifications_min_severity": "OFF",
            "telemetry_disabled": True,
        }
        return neo4j.GraphDatabase.driver(self._uri, **options | self._options)

    def _choose_database(self) -> None:
        """The default one wherever it exists, since a store may be in it whatever the user's home is."""
        try:
            self._run("RETURN 1", {})
        except InvalidInput as error:
            if not has_code(error.__cause__, ".DatabaseNotFound"):
                raise
            self._database = None

    def _finish_erasing(self, space: str) -> None:
        """Readers already see the space as empty. Whoever gets here first deletes the rest."""
        erasure = None
        for query in queries.ERASE_STEPS:
            deleted, first = 1, 0
            while deleted:
                with self._locked(space) as locked:
                    # Another worker may have finished this erasure, and begun the next.
                    erasure = erasure or locked.erasing
                    if not erasure or locked.erasing != erasure:
                        return
                    deleted, first = locked.ask(query, first=first, limit=ERASE_NODES, edges=ERASE_EDGES)
                    if not deleted and query is queries.ERASE_STEPS[-1]:
                        locked.ask(queries.ERASED)
                    locked.finish()

    @contextmanager
    def _locked(self, space: str) -> Iterator[Neo4jTransaction]:
        def lock(session: neo4j.Session) -> tuple[neo4j.Transaction, Neo4jTransaction]:
            transaction = session.begin_transaction()
            return transaction, Neo4jTransaction(
                space,
                lambda query, values: _values(transaction.run(query, values)),
                lambda: self._commit(transaction),
            )

        with self._session(lock) as (transaction, locked):
            try:
                yield locked
            finally:
                # A failed rollback means a lost connection, and the server rolls back by itself.
                started = time.monotonic()
                try:
                    transaction.close()
                except _FAILURES as error:
                    self._note_silence(error, started)

    def _run(self, query: LiteralString, parameters: dict[str, Any]) -> list[Any]:
        with self._session(lambda session: _values(session.run(query, parameters))) as values:
            return values

    @contextmanager
    def _session(self, begin: Callable[[neo4j.Session], T]) -> Iterator[T]:
        """Gives what `begin` returns, which must be safe to run twice."""
        if self._closed:
            raise InvalidInput("the store is closed; call graphmem.open again")
        started = time.monotonic()
        until, message = self._silence
        if started < until:
            raise StoreUnavailable(message)
        try:
            with self._connected(begin) as begun:
                yield begun
        except (failures.DriverError, failures.Neo4jError) as error:
            self._note_silence(error, started)
            if has_code(error, ".InvalidBookmark", ".BookmarkTimeout"):
                # The database was replaced, or restored from a backup, and will never reach them.
                self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
            raise translated(error, self._uri, self._database) from error
        except ValueError as error:
            # The driver reports some failures to resolve a host's name in this way.
            if isinstance(error, Error) or not isinstance(error.__cause__, OSError):
                raise
            raise StoreUnavailable(f"can't reach Neo4j at {self._uri} ({error}); check its name") from error

    @contextmanager
    def _connected(self, begin: Callable[[neo4j.Session], T]) -> Iterator[T]:
        """What killed one idle connection has killed the others, so a second attempt takes a new one."""
        for may_repeat in (True, False):
            with self._pools.current() as pool:
                try:
                    # Even reads go to a cluster's leader, so that they see every worker's writes.
                    with pool.driver.session(
                        database=self._database, bookmark_manager=self._bookmarks
                    ) as session:
                        begun = begin(session)
                        pool.has_connected, may_repeat = True, False
                        yield begun
                    return
                except failures.DriverError as error:
                    all_busy = pool.users > self._options.get("max_connection_pool_size", POOL_SIZE)
                    if not is_lost(error) or not pool.has_connected or all_busy or self._closed:
                        raise
                    self._pools.replace(pool)
                    if not may_repeat:
                        raise

    def _note_silence(self, error: Exception, started: float) -> None:
        """Calls on one space queue, and each would otherwise wait out a timeout of its own."""
        if is_lost(error) and time.monotonic() - started >= CONNECT_SECONDS:
            self._silence = time.monotonic() + FAIL_FAST_SECONDS, unreachable(error, self._uri)

    def _commit(self, transaction: neo4j.Transaction) -> None:
        started = time.monotonic()
        try:
            transaction.commit()
        except (failures.DriverError, failures.Neo4jError) as error:
            self._note_silence(error, started)
            if may_have_landed(error):
                raise outcome_unknown(error, self._uri) from error
            raise

    def _migrate(self) -> None:
        (found,) = self._run(queries.FORMAT, {}) or [0]
        refuse_newer(found, f"Neo4j at {self._uri}")
        for path in sorted((cypher_folder() / "schema").glob("*.cypher")):
            version = int(path.name.partition("_")[0])
            if found < version <= FORMAT:
                text = re.sub(r"(?m)^//.*", "", path.read_text(encoding="utf-8"))
                for statement in filter(str.strip, text.split(";")):
                    self._change_schema(cast(LiteralString, statement))  # type: ignore[redundant-cast]
                self._run("CALL db.awaitIndexes(300)", {})
                self._run(queries.SET_FORMAT, {"format": version})

    def _change_schema(self, statement: LiteralString) -> None:
        """Processes that migrate at once deadlock or trip over each other's work, so try again."""
        for attempt in range(1, SCHEMA_ATTEMPTS + 1):
            try:
                self._run(statement, {})
                return
            except Error as error:
                if has_code(error.__cause__, ".Security.Forbidden"):
                    raise Unauthorized(
                        f"Neo4j at {self._uri} lacks graphmem's schema, and this user may not create "
                        "constraints and indexes; open the store once as a user who may, such as an architect"
                    ) from error
                if attempt == SCHEMA_ATTEMPTS or not isinstance(error.__cause__, failures.Neo4jError):
                    raise
                time.sleep(0.02 * attempt)


def _values(result: neo4j.Result) -> list[Any]:
    records = list(result)
    return list(records[0]) if records else []
