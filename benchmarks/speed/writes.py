"""graphmem's writes, beside bare writes of the same nodes and edges.

A rehearsal in memory records which nodes and edges each commit makes or changes. The bare writer gets
those as ready rows, with the properties that Cypher shows. It validates nothing, learns nothing, takes
no lock of a space, and writes no steps, frames or log.
"""

import gc
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from time import perf_counter
from typing import Any
from unittest.mock import patch

import graphmem
from benchmarks.speed import workload
from benchmarks.speed.measuring import CALLS, WARM_UP, Figures, Stopwatch, values
from benchmarks.speed.sites import Site
from graphmem.core.edge_keys import unpack
from graphmem.core.kinds import COUNTED, EDGE_CODES
from graphmem.engine.store.neo4j.properties import visible_properties, visible_times
from graphmem.engine.store.protocol import Changeset
from graphmem.engine.store.sqlite.tables import SqliteSpace

# Episodes in each timed call. A first, smaller call warms up both writers and Neo4j's compiler.
EPISODES, TURNS, WARM_EPISODES = 5_000, 2, 3_000

# Turns a commit into ready rows, and returns the function that writes them.
Writer = Callable[[Changeset], Callable[[], object]]


def writes(site: Site, episodes: int = EPISODES) -> Figures:
    """The two writers take turns, so that a slow moment of the machine falls on both."""
    coming = workload.observations()
    watch, ours, bare = Stopwatch(), [], []
    site.empty()
    with site.open() as mem, (_neo4j if site.auth else _sqlite)(site) as writer, _rehearsal() as rehearse:
        for size in [WARM_EPISODES] + TURNS * [episodes]:
            batch = list(islice(coming, size))
            transactions = list(map(writer, rehearse(batch)))
            # The collector must not walk the benchmark's own rows during a timed call.
            gc.freeze()
            ours.append(_seconds(mem.observe_many, batch))
            bare.append(sum(map(_seconds, transactions)))
        singles = [(seen, writer(*rehearse([seen]))) for seen in islice(coming, WARM_UP + CALLS)]
        for seen, write in singles:
            with watch("observe"):
                mem.observe(**seen)
            with watch("bare transaction"):
                write()
    site.empty()
    return watch.figures() | values(
        {
            "observe_many, µs an episode": sum(ours[1:]) / (TURNS * episodes) * 1e6,
            "bare batches, µs an episode": sum(bare[1:]) / (TURNS * episodes) * 1e6,
        }
    )


def _seconds(call: Callable[..., object], *arguments: Any) -> float:
    start = perf_counter()
    call(*arguments)
    return perf_counter() - start


@contextmanager
def _rehearsal() -> Iterator[Callable[[list[workload.Row]], list[Changeset]]]:
    def rehearse(batch: list[workload.Row]) -> list[Changeset]:
        with patch.object(SqliteSpace, "commit", autospec=True, side_effect=SqliteSpace.commit) as commit:
            mem.observe_many(batch)
        return [call.args[1] for call in commit.call_args_list]

    with graphmem.open(":memory:") as mem:
        yield rehearse


def _properties(node: Any) -> dict[str, Any]:
    return {"id": node.id, **visible_properties(node), **visible_times(node)}


@contextmanager
def _sqlite(site: Site) -> Iterator[Writer]:
    def prepare(changes: Changeset) -> Callable[[], None]:
        def ends(key: int) -> tuple[int, int, int]:
            source, kind, target, _ = unpack(key)
            return source, EDGE_CODES[kind], target

        rows = {
            "INSERT INTO nodes VALUES (?, ?, ?, ?)": [
                (n.seq, n.id, n.kind, json.dumps(_properties(n))) for n in changes.new_nodes
            ],
            "UPDATE nodes SET properties = ? WHERE seq = ?": [
                (json.dumps(_properties(n)), n.seq) for n in changes.changed_nodes
            ],
            "INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?)": [
                (*ends(e.key), e.weight, e.micros, e.created_at, e.updated_at) for e in changes.new_edges
            ],
            "UPDATE edges SET weight = ?, micros = ?, updated_at = ? "
            "WHERE source = ? AND type = ? AND target = ?": [
                (e.weight, e.micros, e.updated_at, *ends(e.key)) for e in changes.changed_edges
            ],
        }

        def write() -> None:
            with db:
                for statement, its_rows in rows.items():
                    db.executemany(statement, its_rows)

        return write

    file = replace(site, store=f"{site.store}.bare")
    file.empty()
    with closing(sqlite3.connect(file.store)) as db:
        db.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000;
            CREATE TABLE nodes (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, type, properties);
            CREATE TABLE edges (source, type, target, weight, micros, created_at, updated_at,
                PRIMARY KEY (source, type, target)) WITHOUT ROWID""")
        yield prepare
    file.empty()


_TIME = "datetime({epochMillis: %s / 1000})"
_SET_NODE = f"SET n += row[2] FOREACH (time IN row[3] | SET n[time[0]] = {_TIME % 'time[1]'})"
_BARE_WRITE = f"""CYPHER replan=skip
CALL () {{ UNWIND $rows.new_nodes AS row CREATE (n:Bare:$(row[1]) {{seq: row[0]}}) {_SET_NODE} }}
CALL () {{
    UNWIND $rows.changed_nodes AS row MATCH (n:Bare {{seq: row[0]}}) USING INDEX SEEK n:Bare(seq) {_SET_NODE}
}}
CALL () {{
    UNWIND $rows.new_edges AS row
    MATCH (a:Bare {{seq: row[0]}}) USING INDEX SEEK a:Bare(seq)
    MATCH (b:Bare {{seq: row[2]}}) USING INDEX SEEK b:Bare(seq)
    CREATE (a)-[r:$(row[1])]->(b)
    SET r.weight = row[3], r.seconds = row[4], r.created_at = {_TIME % "row[5]"}, r.bare_key = row[6]
}}""" + "".join(
    f"""
CALL () {{
    UNWIND $rows.counts.{kind.name} AS row
    MATCH ()-[r:{kind.name} {{bare_key: row[0]}}]->() USING INDEX SEEK r:{kind.name}(bare_key)
    SET r.weight = row[1], r.seconds = row[2], r.updated_at = {_TIME % "row[3]"}
}}"""
    for kind in sorted(COUNTED)
)
_BARE_SCHEMA = [
    "CREATE INDEX bare IF NOT EXISTS FOR (n:Bare) ON (n.seq)",
    "CREATE CONSTRAINT bare_id IF NOT EXISTS FOR (n:Bare) REQUIRE n.id IS UNIQUE",
    *(f"CREATE INDEX bare_{k} IF NOT EXISTS FOR ()-[r:{k.name}]-() ON (r.bare_key)" for k in COUNTED),
    "CALL db.awaitIndexes()",
]
_BARE_ERASE = [
    "MATCH (:Bare)-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 20000 ROWS",
    "MATCH (n:Bare) CALL (n) { DELETE n } IN TRANSACTIONS OF 20000 ROWS",
]


@contextmanager
def _neo4j(site: Site) -> Iterator[Writer]:
    """One statement a transaction, which commits by itself: a single round trip."""

    def prepare(changes: Changeset) -> Callable[[], object]:
        rows = _neo4j_rows(changes)
        return lambda: session.run(_BARE_WRITE, rows=rows).consume()

    with site.driver() as driver, driver.session(database="neo4j") as session:
        for statement in _BARE_SCHEMA + _BARE_ERASE:
            session.run(statement).consume()
        yield prepare


def _neo4j_rows(changes: Changeset) -> dict[str, Any]:
    def node_row(node: Any) -> list[Any]:
        properties = {"id": node.id, **visible_properties(node)}
        return [node.seq, node.kind.capitalize(), properties, list(visible_times(node).items())]

    new_edges, counts = [], {kind.name: [] for kind in COUNTED}
    for e in changes.new_edges:
        source, kind, target, _ = unpack(e.key)
        key = e.key if e.counted else None
        new_edges.append([source, kind.name, target, e.weight, e.micros / 1e6 or None, e.created_at, key])
    for e in changes.changed_edges:
        counts[unpack(e.key)[1].name].append([e.key, e.weight, e.micros / 1e6 or None, e.updated_at])
    return {
        "new_nodes": list(map(node_row, changes.new_nodes)),
        "changed_nodes": list(map(node_row, changes.changed_nodes)),
        "new_edges": new_edges,
        "counts": counts,
    }
