"""One space's rows in SQLite."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

import msgspec
import numpy as np

from graphmem.model.edges import NEIGHBOUR_SHIFT, NODE_SHIFT, TYPE_SHIFT, Edge, unpack
from graphmem.model.kinds import EDGE_CODES, EDGE_TYPES, NODE_CODES, NODE_TYPES, EdgeType
from graphmem.model.records import Header, Node, decode, encode
from graphmem.store.protocol import CENSUS_PERIOD, LOG_LENGTH, Changeset, Outline

TABLES = ("nodes", "edges", "records", "log", "spaces")
SCHEMA = (
    "CREATE TABLE spaces (space INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, header BLOB)",
    """CREATE TABLE nodes (space INTEGER, seq INTEGER, id TEXT, type INTEGER, start INTEGER, finish INTEGER,
        stream INTEGER, created_at INTEGER, body BLOB, UNIQUE (space, seq), UNIQUE (space, id))""",
    """CREATE TABLE edges (space INTEGER, source INTEGER, type INTEGER, target INTEGER, lane INTEGER,
        weight REAL, created_at INTEGER, updated_at INTEGER, micros INTEGER, stated INTEGER, id TEXT,
        properties BLOB, PRIMARY KEY (space, source, type, target, lane)) WITHOUT ROWID""",
    """CREATE TABLE records (space INTEGER, kind TEXT, id TEXT, body BLOB,
        PRIMARY KEY (space, kind, id)) WITHOUT ROWID""",
    "CREATE TABLE log (space INTEGER, version INTEGER, entry BLOB, UNIQUE (space, version))",
)

_SPACE = "space = (SELECT space FROM spaces WHERE name = ?)"
_KEY = f"(source << {NODE_SHIFT}) | (type << {TYPE_SHIFT}) | (target << {NEIGHBOUR_SHIFT}) | lane"
_ENDS = "source = ? AND type = ? AND target = ? AND lane = ?"
_LISTED = "IN (SELECT value FROM json_each(?))"
_PAGE = 2_000
_SCRUB_MILLISECONDS = 200

_header = msgspec.json.Decoder(Header).decode


class SqliteSpace:
    def __init__(
        self, name: str, connection: Callable[[], AbstractContextManager[sqlite3.Connection]]
    ) -> None:
        self._name = name
        self._connection = connection

    def _rows(self, query: str, *parameters: Any) -> list[Any]:
        with self._connection() as db:
            return db.execute(query, (self._name, *parameters)).fetchall()

    def head(self) -> Header | None:
        rows = self._rows("SELECT header FROM spaces WHERE name = ?")
        return _header(rows[0][0]) if rows else None

    def log(self, after: int) -> dict[int, bytes]:
        return dict(self._rows(f"SELECT version, entry FROM log WHERE {_SPACE} AND version > ?", after))

    def nodes(self, seqs: Sequence[int]) -> list[Any]:
        return self._bodies(f"nodes WHERE {_SPACE} AND seq {_LISTED}", encode(seqs).decode())

    def get(self, kind: str | None, ids: Sequence[str]) -> list[Any]:
        listed = encode(ids).decode()
        if kind is None:
            return self._bodies(f"nodes WHERE {_SPACE} AND id {_LISTED}", listed)
        return self._bodies(f"records WHERE {_SPACE} AND kind = ? AND id {_LISTED}", kind, listed)

    def scan(self, kind: str) -> Iterator[Any]:
        last = ""
        query = f"records WHERE {_SPACE} AND kind = ? AND id > ? ORDER BY id LIMIT {_PAGE}"
        while page := self._bodies(query, kind, last):
            last = page[-1].id
            yield from page

    def _bodies(self, source: str, *parameters: Any) -> list[Any]:
        return [decode(body) for (body,) in self._rows(f"SELECT body FROM {source}", *parameters)]

    def edges(self, keys: Sequence[int]) -> list[Edge]:
        columns = "weight, created_at, updated_at, micros, stated, id, properties"
        query = f"SELECT {columns} FROM edges WHERE {_SPACE} AND {_ENDS}"
        with self._connection() as db:
            rows = [
                (key, row) for key in keys for row in db.execute(query, (self._name, *_ends(key))).fetchall()
            ]
        return [
            Edge(
                key,
                weight,
                created,
                updated,
                micros,
                False,
                bool(stated),
                id_,
                body and msgspec.json.decode(body),
            )
            for key, (weight, created, updated, micros, stated, id_, body) in rows
        ]

    def outline(self) -> Outline:
        name = (self._name,)
        with self._connection() as db:
            rows = db.execute(f"SELECT seq, type, start, finish, stream FROM nodes WHERE {_SPACE}", name)
            nodes: Any = np.fromiter(rows, np.dtype((np.int64, 5)))
            rows = db.execute(f"SELECT {_KEY}, weight FROM edges WHERE {_SPACE}", name)
            edges = np.fromiter(rows, [("key", np.int64), ("weight", np.float64)])
            typical = EDGE_CODES[EdgeType.TYPICAL_IN]
            sources = np.unique(edges["key"][edges["key"] >> TYPE_SHIFT & 15 == typical] >> NODE_SHIFT)
            micros = db.execute(
                f"SELECT {_KEY}, micros FROM edges WHERE {_SPACE} AND source {_LISTED} AND type = {typical} "
                "AND micros",
                (self._name, encode(sources.tolist()).decode()),
            )
            return Outline(nodes, edges["key"], edges["weight"], dict(micros))

    def census(self) -> list[tuple[str, int, int]]:
        # SQL's remainder has the sign of the time, which is negative before 1970.
        period = f"created_at - (created_at % {CENSUS_PERIOD} + {CENSUS_PERIOD}) % {CENSUS_PERIOD}"
        query = f"SELECT type, {period}, count(*) FROM {{}} WHERE {_SPACE} GROUP BY 1, 2"
        nodes = [(NODE_TYPES[code].value, start, n) for code, start, n in self._rows(query.format("nodes"))]
        return nodes + [(EDGE_TYPES[c].value, start, n) for c, start, n in self._rows(query.format("edges"))]

    def adopt_edits(self, header: Header) -> tuple[int, int]:
        return 0, 0

    def commit(self, changes: Changeset) -> None:
        with self._connection() as db:
            space = self._write_header(db, changes)
            _remove(db, space, changes)
            _write(db, space, changes)
            if changes.removed_nodes:
                self.commit_and_scrub(db)
            else:
                db.execute("COMMIT")

    def _write_header(self, db: sqlite3.Connection, changes: Changeset) -> int:
        row = encode(changes.header), self._name
        found = db.execute("UPDATE spaces SET header = ? WHERE name = ? RETURNING space", row).fetchall()
        found = (
            found
            or db.execute("INSERT INTO spaces (header, name) VALUES (?, ?) RETURNING space", row).fetchall()
        )
        space: int = found[0][0]
        version = changes.header.version
        db.execute("DELETE FROM log WHERE space = ? AND version <= ?", (space, version - LOG_LENGTH))
        db.execute("INSERT OR REPLACE INTO log VALUES (?, ?, ?)", (space, version, changes.log_entry))
        return space

    @staticmethod
    def commit_and_scrub(db: sqlite3.Connection) -> None:
        """Commit, then empty the write-ahead log of what was deleted, unless a reader is in the way."""
        db.execute("COMMIT")
        (patience,) = db.execute("PRAGMA busy_timeout").fetchone()
        db.execute(f"PRAGMA busy_timeout = {_SCRUB_MILLISECONDS}")
        with suppress(sqlite3.OperationalError):
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        db.execute(f"PRAGMA busy_timeout = {patience}")


def _ends(key: int) -> tuple[int, int, int, int]:
    source, kind, target, lane = unpack(key)
    return source, EDGE_CODES[kind], target, lane


def _remove(db: sqlite3.Connection, space: int, changes: Changeset) -> None:
    _each(
        db,
        f"DELETE FROM edges WHERE space = ? AND {_ENDS}",
        [(space, *_ends(k)) for k in changes.removed_edges],
    )
    _each(
        db, "DELETE FROM nodes WHERE space = ? AND seq = ?", [(space, seq) for seq in changes.removed_nodes]
    )
    _each(
        db,
        "DELETE FROM records WHERE space = ? AND kind = ? AND id = ?",
        [(space, *key) for key in changes.removed_records],
    )


def _write(db: sqlite3.Connection, space: int, changes: Changeset) -> None:
    def columns(node: Node) -> tuple[Any, ...]:
        return *node.span(), node.created_at, encode(node)

    _each(
        db,
        "INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(space, n.seq, n.id, NODE_CODES[n.kind], *columns(n)) for n in changes.new_nodes],
    )
    _each(
        db,
        "UPDATE nodes SET start = ?, finish = ?, stream = ?, created_at = ?, body = ? "
        "WHERE space = ? AND seq = ?",
        [(*columns(n), space, n.seq) for n in changes.changed_nodes],
    )
    _each(
        db,
        "INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                space,
                *_ends(e.key),
                e.weight,
                e.created_at,
                e.updated_at,
                e.micros,
                e.stated,
                e.id,
                _json(e.properties),
            )
            for e in changes.new_edges
        ],
    )
    _each(
        db,
        f"UPDATE edges SET weight = ?, updated_at = ?, micros = ? WHERE space = ? AND {_ENDS}",
        [(e.weight, e.updated_at, e.micros, space, *_ends(e.key)) for e in changes.changed_edges],
    )
    _each(
        db,
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)",
        [(space, record.kind, record.id, encode(record)) for record in changes.records],
    )


def _json(properties: dict[str, Any] | None) -> bytes | None:
    return encode(properties) if properties else None


def _each(db: sqlite3.Connection, statement: str, rows: list[Any]) -> None:
    if rows:
        db.executemany(statement, rows)
