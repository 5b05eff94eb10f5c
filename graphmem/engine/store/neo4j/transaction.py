"""A transaction on one space in Neo4j: it takes the lock, and writes a changeset."""

from collections.abc import Callable
from typing import Any

from graphmem.core.edge_keys import Edge, node_of, unpack
from graphmem.core.errors import Conflict
from graphmem.core.kinds import COUNTED, EdgeType
from graphmem.core.records import Header, encode
from graphmem.core.times import EPOCH
from graphmem.engine.store.neo4j import queries
from graphmem.engine.store.neo4j.edits import adopt_edits
from graphmem.engine.store.neo4j.properties import (
    INVOLVEMENT_NAMES,
    change_row,
    count_row,
    edge_row,
    frame_row,
    involvement_row,
    node_row,
)
from graphmem.engine.store.neo4j.reader import VERSION_BYTES, Neo4jReader, RunQuery, decode_header, edge_ends
from graphmem.engine.store.protocol import Changeset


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
        edges, involved, stored = self._edge_rows(changes)
        rows = self._rows(changes) | {"new_edges": edges, "involvements": involved}
        (matched,) = self.ask(queries.WRITE, commit=rows, epoch=EPOCH)
        if matched < len(changes.changed_nodes) + len(changes.new_edges) + len(changes.changed_edges):
            raise Conflict(
                f"a node or edge of space {self.name!r} was deleted outside graphmem; run `graphmem refresh`"
            )
        if stored:
            self.ask(queries.SHOW_INVOLVEMENTS, episodes=stored, names=INVOLVEMENT_NAMES, epoch=EPOCH)
        self.finish()

    def _edge_rows(self, changes: Changeset) -> tuple[list[Any], list[Any], list[Any]]:
        """The new edges; apart from them, the usual INVOLVES by new episode; and what others are to show."""
        shown = changes.involvements
        made = {node.seq: node.created_at for node in changes.new_nodes if node.seq in shown}
        unusual = shown.keys() - made.keys()
        edges, involved = [], dict[int, list[Any]]()
        for edge in changes.new_edges:
            if node_of(edge.key) in made:
                source, kind, target, lane = unpack(edge.key)
                if kind is EdgeType.INVOLVES:
                    is_usual = edge == Edge(edge.key, int(edge.weight), made[source], made[source])
                    if is_usual and not lane and target in shown[source]:
                        row = [*involvement_row(shown[source][target]), int(edge.weight), target]
                        involved.setdefault(source, []).append(row)
                        continue
                    unusual.add(source)
            edges.append(edge_row(self.name, edge))
        stored = [
            [seq, {str(to): involvement_row(each) for to, each in shown[seq].items()}] for seq in unusual
        ]
        return edges, list(involved.items()), stored

    def _rows(self, changes: Changeset) -> dict[str, Any]:
        counts: dict[str, list[Any]] = {kind.name: [] for kind in COUNTED}
        for edge in changes.changed_edges:
            kind, row = count_row(self.name, edge)
            counts[kind].append(row)
        version, changed, before = changes.header.version, changes.changed_nodes, changes.before
        records: list[Any] = [[self.record_key(r.kind, r.id), encode(r).decode()] for r in changes.records]
        records.append([self.log_key(version), version.to_bytes(VERSION_BYTES) + changes.log_entry])
        # A frame's node is a record too, so the same index finds it, and erasing takes it.
        frames = {self.record_key("frame", stream): frame for stream, frame in changes.frames.items()}
        return {
            "head": encode(changes.header).decode(),
            "records": records,
            "removed_records": [self.record_key(*key) for key in changes.removed_records]
            + [key for key, frame in frames.items() if frame is None],
            "new_nodes": [node_row(self.name, node) for node in changes.new_nodes],
            "changed_nodes": [node_row(self.name, node) for node in changed if node.seq not in before],
            "amended_nodes": [change_row(node, before[node.seq]) for node in changed if node.seq in before],
            "frames": [frame_row(self.name, key, frame) for key, frame in frames.items() if frame],
            "counts": counts,
        }
