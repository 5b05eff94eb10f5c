"""A transaction on one space in Neo4j: it takes the lock, and writes a changeset."""

from collections.abc import Callable
from typing import Any

from graphmem.core.errors import Conflict
from graphmem.core.kinds import COUNTED
from graphmem.core.records import Header, encode
from graphmem.core.times import EPOCH
from graphmem.store.neo4j import queries
from graphmem.store.neo4j.edits import adopt_edits
from graphmem.store.neo4j.properties import count_row, edge_row, node_row
from graphmem.store.neo4j.reader import VERSION_BYTES, Neo4jReader, RunQuery, decode_header, edge_ends
from graphmem.store.protocol import Changeset


class Neo4jTransaction(Neo4jReader):
    def __init__(self, name: str, run: RunQuery, commit: Callable[[], None]) -> None:
        super().__init__(name, run)
        self.finish = commit
        head, self.erasing = self.ask(queries.LOCK)
        self._head = decode_header(head) if head else None

    def head(self) -> Header | None:
        return self._head

    def adopt_edits(self, header: Header) -> tuple[int, int]:
        return adopt_edits(self, header)

    def commit(self, changes: Changeset) -> None:
        if changes.removed_edges or changes.removed_nodes:
            self.ask(queries.REMOVE, edges=edge_ends(changes.removed_edges), nodes=changes.removed_nodes)
        (matched,) = self.ask(queries.WRITE, commit=self._rows(changes), epoch=EPOCH)
        if matched < len(changes.changed_nodes) + len(changes.new_edges) + len(changes.changed_edges):
            raise Conflict(
                f"a node or edge of space {self.name!r} was deleted outside graphmem; run `graphmem refresh`"
            )
        self.finish()

    def _rows(self, changes: Changeset) -> dict[str, Any]:
        counts: dict[str, list[Any]] = {kind.name: [] for kind in COUNTED}
        for edge in changes.changed_edges:
            kind, row = count_row(self.name, edge)
            counts[kind].append(row)
        version = changes.header.version
        records: list[Any] = [[self.record_key(r.kind, r.id), encode(r).decode()] for r in changes.records]
        records.append([self.log_key(version), version.to_bytes(VERSION_BYTES) + changes.log_entry])
        return {
            "head": encode(changes.header).decode(),
            "records": records,
            "removed_records": [self.record_key(*key) for key in changes.removed_records],
            "new_nodes": [node_row(self.name, node) for node in changes.new_nodes],
            "changed_nodes": [node_row(self.name, node) for node in changes.changed_nodes],
            "new_edges": [edge_row(self.name, edge) for edge in changes.new_edges],
            "counts": counts,
        }
