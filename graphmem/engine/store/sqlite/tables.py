"""One space's rows in SQLite."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import msgspec
import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import MAX_LANES, MAX_NODES, NEIGHBOUR_SHIFT, NODE_SHIFT, TYPE_SHIFT, Edge
from graphmem.core.kinds import EDGE_TYPES, NODE_CODES, NODE_TYPES
from graphmem.core.records import RECORD_TYPES, EpisodeRecord, Header, Node, decode, encode
from graphmem.engine.store.protocol import CENSUS_PERIOD, LOG_LENGTH, Changeset, Outline

T = TypeVar("T")

TABLES = ("nodes", "edges", "records", "blobs", "log", "upgrading", "spaces")
_FORMAT_1 = (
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
# Large rows would slow every search of `records`, whose rows are its index.
_FORMAT_2 = ("CREATE TABLE blobs (space INTEGER, kind TEXT, id TEXT, body BLOB, UNIQUE (space, kind, id))",)
# The spaces whose records are still to be upgraded, which is done after the tables and can be interrupted.
_FORMAT_3 = (
    "CREATE TABLE upgrading (space INTEGER PRIMARY KEY)",
    "INSERT INTO upgrading SELECT space FROM spaces",
)
# The statements that lead to each format from the one before.
MIGRATIONS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)

_SPACE = "space = (SELECT space FROM spaces WHERE name = ?)"
_KEY = f"(source << {NODE_SHIFT}) | (type << {TYPE_SHIFT}) | (target << {NEIGHBOUR_SHIFT}) | lane"
# Binding one key, as the second parameter, and splitting it here is quicker than binding its four parts.
_PARTS = (
    f"?2 >> {NODE_SHIFT}, ?2 >> {TYPE_SHIFT} & 15, "
    f"?2 >> {NEIGHBOUR_SHIFT} & {MAX_NODES}, ?2 & {MAX_LANES - 1}"
)
_ENDS = f"(source, type, target, lane) = ({_PARTS})"
_LISTED = "IN (SELECT value FROM json_each(?))"
_HEAD_AND_NODES = f"""SELECT 1, header FROM spaces WHERE name = ?1
    UNION ALL SELECT 0, body FROM nodes WHERE {_SPACE.replace("?", "?1")} AND seq {_LISTED}"""
_OUTLINE_NODES = f"""SELECT group_concat(seq), group_concat(type), group_concat(start), group_concat(finish),
    group_concat(stream) FROM nodes WHERE {_SPACE} AND seq {{}}"""
# Text would round a fraction, so the few edges that have one are read again as rows.
_OUTLINE_EDGES = f"""SELECT group_concat({_KEY}), group_concat(CAST(weight AS INTEGER)),
    group_concat({_KEY}) FILTER (WHERE weight <> CAST(weight AS INTEGER)),
    group_concat(({_KEY}) || ',' || micros) FILTER (WHERE micros)
    FROM edges WHERE {_SPACE} AND source {{}}"""
_PAGE = 2_000
_OUTLINE_PAGE = 20_000

# An episode of more bytes than this is stored compressed.
_COMPRESSED_FROM = 4_096
_header = msgspec.json.Decoder(Header).decode


class SqliteSpace:
    def __init__(
        self,
        name: str,
        connection: Callable[[], AbstractContextManager[sqlite3.Connection]],
        scrub: Callable[[sqlite3.Connection], None],
    ) -> None:
        self._scrub = scrub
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

    def head_and_nodes(self, seqs: Sequence[int]) -> tuple[Header | None, list[Any]]:
        rows = self._rows(_HEAD_AND_NODES, encode(seqs).decode())
        head = next((_header(body) for is_head, body in rows if is_head), None)
        return head, [_node_from(body) for is_head, body in rows if not is_head]

    def get(self, kind: str | None, ids: Sequence[str]) -> list[Any]:
        listed = encode(ids).decode()
        if kind is None:
            return self._bodies(f"nodes WHERE {_SPACE} AND id {_LISTED}", listed)
        return self._records(kind, f"id {_LISTED}", listed)

    def scan(self, kind: str) -> Iterator[Any]:
        last = ""
        while page := self._records(kind, f"id > ? ORDER BY id LIMIT {_PAGE}", last):
            last = page[-1].id
            yield from page

    def _records(self, kind: str, condition: str, parameter: str) -> list[Any]:
        record_type = RECORD_TYPES[kind]
        query = f"SELECT body FROM {_table(kind)} WHERE {_SPACE} AND kind = ? AND {condition}"
        bodies = (body for (body,) in self._rows(query, kind, parameter))
        if record_type.bulky:
            return [msgspec.msgpack.decode(body, type=record_type) for body in bodies]
        return list(map(decode, bodies))

    def _bodies(self, source: str, *parameters: Any) -> list[Any]:
        return [_node_from(body) for (body,) in self._rows(f"SELECT body FROM {source}", *parameters)]

    def edges(self, keys: Sequence[int]) -> list[Edge]:
        columns = "weight, created_at, updated_at, micros, stated, id, properties"
        query = f"SELECT {columns} FROM edges WHERE {_SPACE} AND {_ENDS}"
        with self._connection() as db:
            rows = [(key, row) for key in keys for row in db.execute(query, (self._name, key)).fetchall()]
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

    def outline(self, seqs: Sequence[int] | None = None, sources: Sequence[int] = ()) -> Outline:
        if seqs is None:
            size = head.next_seq if (head := self.head()) else 0
            which = "BETWEEN ? AND ?"
            pages: list[Any] = [(at, at + _OUTLINE_PAGE - 1) for at in range(0, size, _OUTLINE_PAGE)]
        else:
            which, pages = _LISTED, _lists_of(seqs)
        nodes = self._columns(_OUTLINE_NODES.format(which), pages, 5)
        pages += _lists_of(sources)
        keys, whole_weights, detailed, stays = self._columns(_OUTLINE_EDGES.format(which), pages, 4)
        weights = whole_weights.astype(np.float64)
        if edges := self.edges(detailed.tolist()):
            order = keys.argsort(kind="stable")
            weights[order[keys.searchsorted([e.key for e in edges], sorter=order)]] = [
                e.weight for e in edges
            ]
        micros = dict(zip(stays[::2].tolist(), stays[1::2].tolist(), strict=True))
        return Outline(np.column_stack(nodes), keys, weights, micros)

    def _columns(self, query: str, pages: list[tuple[Any, ...]], count: int) -> list[Ints]:
        """Each page is one row of texts that list integers, which is far quicker than a row each."""
        columns: list[list[Ints]] = [[np.empty(0, np.int64)] for _ in range(count)]
        for page in pages:
            for column, text in zip(columns, self._rows(query, *page)[0], strict=True):
                column.append(np.fromstring(text or "", np.int64, sep=","))
        return [np.concatenate(column) for column in columns]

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
            db.execute("COMMIT")
            if changes.removed_nodes or changes.forgets:
                self._scrub(db)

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


def _remove(db: sqlite3.Connection, space: int, changes: Changeset) -> None:
    _each(db, f"DELETE FROM edges WHERE space = ? AND {_ENDS}", changes.removed_edges, lambda k: (space, k))
    _each(db, "DELETE FROM nodes WHERE space = ? AND seq = ?", changes.removed_nodes, lambda n: (space, n))
    for table in ("records", "blobs"):
        keys = [key for key in changes.removed_records if _table(key[0]) == table]
        _each(db, f"DELETE FROM {table} WHERE space = ? AND kind = ? AND id = ?", keys, lambda k: (space, *k))


def _write(db: sqlite3.Connection, space: int, changes: Changeset) -> None:
    _each(
        db,
        "INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        changes.new_nodes,
        lambda n: (space, n.seq, n.id, NODE_CODES[n.kind], *n.span(), n.created_at, _body_of(n)),
    )
    _each(
        db,
        "UPDATE nodes SET start = ?, finish = ?, stream = ?, created_at = ?, body = ? "
        "WHERE space = ? AND seq = ?",
        changes.changed_nodes,
        lambda n: (*n.span(), n.created_at, _body_of(n), space, n.seq),
    )
    _write_edges(db, space, changes)
    _each(
        db,
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)",
        [record for record in changes.records if not record.bulky],
        lambda record: (space, record.kind, record.id, encode(record)),
    )
    _each(
        db,
        "INSERT OR REPLACE INTO blobs VALUES (?, ?, ?, ?)",
        [record for record in changes.records if record.bulky],
        lambda record: (space, record.kind, record.id, msgspec.msgpack.encode(record)),
    )


def _table(kind: str) -> str:
    return "blobs" if RECORD_TYPES[kind].bulky else "records"


def _body_of(node: Node) -> bytes:
    body = encode(node)
    return (
        zlib.compress(body, 3) if len(body) > _COMPRESSED_FROM and isinstance(node, EpisodeRecord) else body
    )


def _lists_of(seqs: Sequence[int]) -> list[tuple[str]]:
    return [(encode(seqs[at : at + _OUTLINE_PAGE]).decode(),) for at in range(0, len(seqs), _OUTLINE_PAGE)]


def _node_from(body: bytes) -> Any:
    return decode(body if body.startswith(b"{") else zlib.decompress(body))


def _write_edges(db: sqlite3.Connection, space: int, changes: Changeset) -> None:
    def common(e: Edge) -> tuple[Any, ...]:
        return space, e.key, e.weight, e.created_at, e.updated_at, e.micros

    # Binding None or a bool is slow, so the common kind of edge has a statement of its own.
    plain, stated = list[Edge](), list[Edge]()
    for edge in changes.new_edges:
        (stated if edge.stated or edge.id is not None or edge.properties else plain).append(edge)
    _each(db, f"INSERT INTO edges VALUES (?, {_PARTS}, ?, ?, ?, ?, 0, NULL, NULL)", plain, common)
    _each(
        db,
        f"INSERT INTO edges VALUES (?, {_PARTS}, ?, ?, ?, ?, ?, ?, ?)",
        stated,
        lambda e: (*common(e), e.stated, e.id, encode(e.properties) if e.properties else None),
    )
    _each(
        db,
        f"UPDATE edges SET weight = ?3, updated_at = ?4, micros = ?5 WHERE space = ?1 AND {_ENDS}",
        changes.changed_edges,
        lambda e: (space, e.key, e.weight, e.updated_at, e.micros),
    )


def _each(
    db: sqlite3.Connection, statement: str, items: list[T], row: Callable[[T], tuple[Any, ...]]
) -> None:
    """Rows are made one at a time, because thousands at once would set off the garbage collector."""
    if items:
        db.executemany(statement, map(row, items))
