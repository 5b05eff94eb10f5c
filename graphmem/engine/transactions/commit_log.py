"""Commit log: an index catches up with its space by the log's entries, or else is loaded anew."""

import msgspec
import numpy as np

from graphmem.core.collector import collector_paused
from graphmem.core.edge_keys import WAY_SHIFT, WAYS, way
from graphmem.core.kinds import LAST_THING_CODE, EdgeType
from graphmem.core.records import RECORD_TYPES, Header, Node, Record
from graphmem.engine.index.adjacency import ABSENT
from graphmem.engine.index.index import Index, Update
from graphmem.engine.store.protocol import LOG_LENGTH, Changeset, Reader
from graphmem.engine.transactions.saved_graph import load_graph
from graphmem.engine.transactions.snapshot import PAGE

# A commit that touched more is not listed, and other workers reload.
_MAX_LISTED = 25_000
_WAY_BITS = WAYS - 1 << WAY_SHIFT
_STAY = way(EdgeType.TYPICAL_IN) << WAY_SHIFT


class Entry(msgspec.Struct, array_like=True):
    """What one commit touched. It holds numbers and kinds, and never users' text."""

    nodes: list[int]
    records: list[tuple[str, str]]
    weights: dict[int, float]
    micros: dict[int, int]


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Entry).decode


def update_of(changes: Changeset) -> Update:
    edges = changes.new_edges + changes.changed_edges
    weights = dict.fromkeys(changes.removed_edges, ABSENT) | {edge.key: edge.weight for edge in edges}
    micros = {key: 0 for key in changes.removed_edges if key & _WAY_BITS == _STAY}
    micros |= {edge.key: edge.micros for edge in edges if edge.key & _WAY_BITS == _STAY}
    return Update(
        changes.header,
        [*changes.changed_nodes, *changes.new_nodes, *(r for r in changes.records if r.resident)],
        changes.removed_nodes,
        [key for key in changes.removed_records if RECORD_TYPES[key[0]].resident],
        weights,
        micros,
    )


def log_entry(update: Update) -> bytes:
    nodes = [record.seq for record in update.records if isinstance(record, Node)] + update.removed_nodes
    records = [(r.kind, r.id) for r in update.records if not isinstance(r, Node)] + update.removed_records
    if len(nodes) + len(records) + len(update.weights) > _MAX_LISTED:
        return b""
    return _encode(Entry(nodes, records, update.weights, update.micros))


def is_current(index: Index, head: Header | None) -> bool:
    return (index.header.epoch, index.header.version) == ((head.epoch, head.version) if head else ("", 0))


def missed(index: Index, store: Reader, head: Header | None) -> Update | None:
    """What `index` has missed, or None if the log doesn't reach back that far."""
    known = index.header
    if head is None or head.epoch != known.epoch or not 0 < head.version - known.version <= LOG_LENGTH:
        return None
    log = store.log(known.version)
    update = Update(head)
    seqs: set[int] = set()
    ids: dict[str, set[str]] = {}
    for version in range(known.version + 1, head.version + 1):
        if not log.get(version):
            return None
        entry = _decode(log[version])
        seqs.update(entry.nodes)
        for kind, id_ in entry.records:
            ids.setdefault(kind, set()).add(id_)
        update.weights.update(entry.weights)
        update.micros.update(entry.micros)
    nodes = _nodes(store, sorted(seqs))
    update.records += nodes
    update.removed_nodes = sorted(seqs - {node.seq for node in nodes})
    for kind, wanted in ids.items():
        # Ids that count up sort by length first.
        found: list[Record] = sorted(store.get(kind, list(wanted)), key=lambda r: (len(r.id), r.id))
        update.records += found
        update.removed_records += [(kind, id_) for id_ in wanted - {record.id for record in found}]
    return update


@collector_paused()
def load(store: Reader, head: Header | None, *, from_saved: bool = True) -> Index:
    if head is None:
        return Index(
            Header(epoch="", single_row_receipts=False, old_receipts=False, shown_below=None, census={}),
            np.empty((0, 5), np.int64),
            np.empty(0, np.int64),
            np.empty(0),
            {},
        )
    index = load_graph(store, head, from_saved=from_saved)
    index.keep(_nodes(store, np.flatnonzero((index.types > 0) & (index.types <= LAST_THING_CODE)).tolist()))
    for kind, record_type in RECORD_TYPES.items():
        if record_type.resident and not issubclass(record_type, Node):
            index.keep(list(store.scan(kind)))
    return index


def _nodes(store: Reader, seqs: list[int]) -> list[Node]:
    nodes = [node for first in range(0, len(seqs), PAGE) for node in store.nodes(seqs[first : first + PAGE])]
    return sorted(nodes, key=lambda node: node.seq)
