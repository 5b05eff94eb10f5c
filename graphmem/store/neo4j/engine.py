"""Connections, locking, the schema and errors of the Neo4j store."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, LiteralString, cast
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions as failures

from graphmem.core.errors import Error, InvalidInput, StoreUnavailable
from graphmem.core.records import FORMAT, refuse_newer
from graphmem.store.cypher_files import cypher_folder
from graphmem.store.neo4j import queries
from graphmem.store.neo4j.errors import is_lost, may_have_landed, outcome_unknown, translated, unreachable
from graphmem.store.neo4j.reader import Neo4jReader
from graphmem.store.neo4j.transaction import Neo4jTransaction
from graphmem.store.protocol import Reader, Transaction

CONNECT_SECONDS = 3
POOL_WAIT_SECONDS = 5
# A connection that has been idle for longer is tested first: the server may have restarted.
IDLE_SECONDS = 5
FAIL_FAST_SECONDS = 1
SCHEMA_ATTEMPTS = 20
# Far below what overflows a heap of 1 GB.
ERASE_NODES, ERASE_EDGES = 2_000, 20_000

_FAILURES = (failures.DriverError, failures.Neo4jError, OSError)
# Drivers from before a fork. Closing or collecting one would say goodbye on the parent's connections.
_inherited: list[neo4j.Driver] = []


class Neo4jStore:
    def __init__(self, uri: str, auth: tuple[str, str] | None, database: str) -> None:
        if "@" in uri:
            raise InvalidInput(
                "put Neo4j's user and password in auth=, or in NEO4J_USERNAME and NEO4J_PASSWORD"
            )
        self._uri, self._auth, self._database = uri, auth, database
        self._closed = False
        self._silence = 0.0, ""
        try:
            urlsplit(uri).port  # noqa: B018 - raises for a bad port
            self._driver, self._process = self._new_driver(), os.getpid()
        except (failures.ConfigurationError, ValueError) as error:
            raise InvalidInput(f"bad Neo4j address or auth for {uri}: {error}") from None
        try:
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

    def spaces(self) -> list[str]:
        return sorted(self._run(queries.SPACES, {})[0])

    def close(self) -> None:
        self._closed = True
        self._own_driver().close()

    def _new_driver(self) -> neo4j.Driver:
        return neo4j.GraphDatabase.driver(
            self._uri,
            auth=self._auth,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=POOL_WAIT_SECONDS,
            liveness_check_timeout=IDLE_SECONDS,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )

    def _own_driver(self) -> neo4j.Driver:
        """Two processes on one connection would read each other's answers."""
        if self._process != os.getpid():
            _inherited.append(self._driver)
            self._driver, self._process = self._new_driver(), os.getpid()
        return self._driver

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
        with self._session() as session:
            transaction = session.begin_transaction()
            try:
                yield Neo4jTransaction(
                    space,
                    lambda query, values: _values(transaction.run(query, values)),
                    lambda: self._commit(transaction),
                )
            finally:
                # A failed rollback means a lost connection, and the server rolls back by itself.
                started = time.monotonic()
                try:
                    transaction.close()
                except _FAILURES as error:
                    self._note_silence(error, started)

    def _run(self, query: LiteralString, parameters: dict[str, Any]) -> list[Any]:
        with self._session() as session:
            return _values(session.run(query, parameters))

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        if self._closed:
            raise InvalidInput("the store is closed; call graphmem.open again")
        started = time.monotonic()
        until, message = self._silence
        if started < until:
            raise StoreUnavailable(message)
        try:
            # Even reads go to a cluster's leader, so that they see every worker's writes.
            with self._own_driver().session(database=self._database) as session:
                yield session
        except (failures.DriverError, failures.Neo4jError) as error:
            self._note_silence(error, started)
            raise translated(error, self._uri, self._database) from error
        except ValueError as error:
            # The driver reports some failures to resolve a host's name in this way.
            if isinstance(error, Error) or not isinstance(error.__cause__, OSError):
                raise
            raise StoreUnavailable(f"can't reach Neo4j at {self._uri} ({error}); check its name") from error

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
                if attempt == SCHEMA_ATTEMPTS or not isinstance(error.__cause__, failures.Neo4jError):
                    raise
                time.sleep(0.02 * attempt)


def _values(result: neo4j.Result) -> list[Any]:
    records = list(result)
    return list(records[0]) if records else []
