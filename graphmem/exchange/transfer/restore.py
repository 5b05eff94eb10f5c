"""Restore: puts the lines of an export into an empty space, one commit a batch, so that it can resume."""

import secrets
from typing import Any

import msgspec

from graphmem.core.edge_keys import MAX_NODES, Edge
from graphmem.core.errors import Conflict, InvalidInput
from graphmem.core.records import IMPORTING, Header, ImportProgress, Node, Record, decode
from graphmem.core.times import zone_named
from graphmem.engine.store.protocol import Changeset, Reader
from graphmem.engine.transactions.access import Space
from graphmem.exchange.transfer import export_format
from graphmem.exchange.transfer.schema import RECORDS, Restore

_PROGRESS = "import_progress", "import"
_edge_line = msgspec.json.Decoder(export_format.EdgeLine).decode


def restore(space: Space, request: Restore) -> int:
    """It goes straight to the store: nothing is learned or linked anew, and no index is built."""
    name = space.scope.space
    with space.store.transaction(name, write=True) as store:
        header, progress = _standing(store, name, request.export)
        done = header.counters[IMPORTING]
        count = len(request.nodes) + len(request.edges) + len(request.records)
        if request.position != done or not (count or request.space):
            return done
        try:
            changes = _changes(store, request, header, progress)
        except (ValueError, OverflowError, RecursionError) as error:
            raise InvalidInput(f"the export can't be restored: {error}") from None
        header.counters[IMPORTING] = done + count
        changes.header.version += 1
        store.commit(changes)
        return done + count


def _standing(store: Reader, name: str, export: str) -> tuple[Header, ImportProgress]:
    header = store.head()
    if header is None:
        fresh = Header(epoch=secrets.token_hex(8), counters={IMPORTING: 0})
        return fresh, ImportProgress(id=_PROGRESS[1], export=export)
    if IMPORTING not in header.counters:
        raise Conflict(f"space {name!r} is not empty; import into another space, or erase this one first")
    (progress,) = store.get(_PROGRESS[0], [_PROGRESS[1]])
    if progress.export != export:
        raise Conflict(
            f"the import of another export into space {name!r} is unfinished; erase the space first"
        )
    return header, progress


def _changes(store: Reader, request: Restore, header: Header, progress: ImportProgress) -> Changeset:
    changes = Changeset(header, new_nodes=_nodes(store, request.nodes, header))
    changes.new_edges = _edges(store, request.edges, changes.new_nodes, progress)
    changes.records = [_bookkeeping(line) for line in request.records]
    if request.space is None:
        changes.records.append(progress)
    else:
        changes.header = _finished(header, request.space)
        changes.removed_records.append(_PROGRESS)
    return changes


def _nodes(store: Reader, given: list[str], header: Header) -> list[Node]:
    nodes = [export_format.node_from(line) for line in given]
    ids = {node.id for node in store.get(None, [node.id for node in nodes])} if nodes else set()
    for node in nodes:
        if node.id in ids or not header.next_seq <= node.seq < MAX_NODES:
            raise ValueError(f"the node {node.id!r} comes twice, or out of order")
        if any(abs(number) >= 2**63 for number in (*node.span(), node.created_at, node.updated_at)):
            raise ValueError(f"the node {node.id!r} has a time that is out of range")
        ids.add(node.id)
        header.next_seq = node.seq + 1
    return nodes


def _edges(store: Reader, given: list[str], new: list[Node], progress: ImportProgress) -> list[Edge]:
    parsed = [_edge_line(line) for line in given]
    ends = list({id_ for line in parsed for id_ in (line.source_id, line.target_id)})
    nodes = {node.id: node for node in (*new, *(store.get(None, ends) if ends else ()))}
    edges = [export_format.edge_from(line, nodes) for line in parsed]
    for edge, line in zip(edges, parsed, strict=True):
        if edge.key <= progress.last_edge:
            raise ValueError(f"the edge {line.edge_id!r} comes twice, or out of order")
        progress.last_edge = edge.key
    return edges


def _bookkeeping(line: str) -> Record:
    record: Record = decode(line)
    if isinstance(record, Node | ImportProgress) or record.derived:
        raise ValueError(f"a {record.kind} doesn't belong in {RECORDS}")
    return record


def _finished(header: Header, fields: dict[str, Any]) -> Header:
    """A new epoch makes every worker load the space anew."""
    final = msgspec.convert(
        fields | {"epoch": secrets.token_hex(8), "version": header.version, "saved": {}, "census": None},
        Header,
    )
    zone_named(final.timezone)
    if not header.next_seq <= final.next_seq <= MAX_NODES or IMPORTING in final.counters:
        raise ValueError("its manifest doesn't fit its nodes")
    return final
