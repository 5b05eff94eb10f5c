"""The graph's index, saved so that opening a space needn't scan its nodes and edges.

Each range of seqs has a page, with the types, times and outgoing edges of its nodes. The edges of things are
left out, since they change with every observation. A commit that changes what a page holds of a node marks
it, and one that removes a node writes the page anew. Loading reads the things' edges, the marked nodes and
the newest ones from the store. So no page is behind or holds what was forgotten, even after a kill.
The pages' edges stay compressed until one is asked for, which few questions about history do.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.edge_keys import NODE_SHIFT, WAY_SHIFT, node_of
from graphmem.core.kinds import LAST_THING_CODE
from graphmem.core.records import GraphPart, Header, Page
from graphmem.engine.index.index import Index, PackedEdges
from graphmem.engine.store.protocol import Changeset, Reader

# Another size or layout needs another name.
NAME, PART_NODES = "graph.1", 2_048
# The last page is written anew each time that it can cover so many more nodes.
SAVED_EVERY = 128
# With more marks than this, a page is written anew.
MOST_CHANGED = 128
# How many pages of a backlog an ordinary write saves.
SAVED_BY_A_WRITE = 2
_PAGES_AT_ONCE = 32


class _Edges(NamedTuple):
    """A page's edges, still compressed, and the nodes whose edges have changed since."""

    data: bytes
    size: int
    changed: list[int]

    def unpacked(self) -> tuple[Ints, Ints, Floats]:
        plain, keys, weights = _arrays(zlib.decompress(self.data), 3)
        if self.changed:
            same = ~np.isin(node_of(keys), self.changed)
            plain, keys, weights = plain[~np.isin(node_of(plain), self.changed)], keys[same], weights[same]
        return plain, keys, weights.view(np.float64)


def is_behind(index: Index) -> bool:
    return _reach(_parts(index).values()) < index.size - index.size % SAVED_EVERY


def keep_graph(index: Index, changes: Changeset, *, everything: bool) -> None:
    """Adds to a commit the marks and the pages that it calls for. `index` doesn't have the commit yet."""
    parts, wanted = _parts(index), index.size - index.size % SAVED_EVERY
    if not wanted:
        return
    reach, most = _reach(parts.values()), SAVED_BY_A_WRITE + len(changes.new_nodes) // PART_NODES
    wanted = max(wanted if everything else min(wanted, (reach // PART_NODES + most) * PART_NODES), reach)
    due = range(reach // PART_NODES, (wanted - 1) // PART_NODES + 1) if wanted > reach else ()
    touched = _touched(index, changes, wanted)
    removes = changes.forgets or bool(changes.removed_nodes)
    crowded = [int(part.id) for part in parts.values() if len(part.changed) > MOST_CHANGED][:1]
    for number in sorted({*due, *touched, *crowded}):
        known, seqs = parts.get(str(number)), touched.get(number, set())
        beyond = min(wanted, (number + 1) * PART_NODES)
        if known is None or removes or number in crowded or number in due:
            changes.records.append(Page(id=page_id(number), data=_packed(index, number, beyond, seqs)))
            changed = seqs.difference(changes.removed_nodes)
        elif seqs.issubset(known.changed):
            continue
        else:
            changed = seqs.union(known.changed)
        changes.records.append(GraphPart(id=str(number), changed=sorted(changed), beyond=beyond))


def load_graph(store: Reader, head: Header, *, from_saved: bool) -> Index:
    """An index of the nodes and edges, without records. If a page is damaged, it comes from the tables."""
    with suppress(KeyError, ValueError, zlib.error):
        if from_saved and (index := _from_pages(store, head)):
            return index
    whole = store.outline()
    return Index(head, whole.nodes, whole.keys, whole.weights, whole.micros)


def graph_faults(store: Reader, index: Index) -> Iterator[str]:
    """Says so if the saved graph differs from an index that was built without it."""
    try:
        saved = _from_pages(store, index.header)
    except (KeyError, ValueError, zlib.error):
        yield "a page of the saved graph is damaged; `refresh` saves it anew"
        return
    if saved is not None:
        ours, theirs = (
            (*each.edges.outgoing(), _rows(each, np.flatnonzero(each.types))) for each in (saved, index)
        )
        if not (all(map(np.array_equal, ours, theirs)) and saved.micros == index.micros):
            yield "the saved graph differs from the nodes and edges; `refresh` saves it anew"


def page_id(number: int | str) -> str:
    return f"{NAME}:{number}"


def _parts(index: Index) -> dict[str, GraphPart]:
    return index.records.get("graph_part", {})


def _reach(parts: Iterable[GraphPart]) -> int:
    """The first seq that no page covers."""
    return max((part.beyond for part in parts), default=0)


def _touched(index: Index, changes: Changeset, beyond: int) -> dict[int, set[int]]:
    """By part, the nodes whose saved times or edges the commit changes."""
    edges = chain(changes.new_edges, changes.changed_edges)
    seqs = {key >> NODE_SHIFT for key in chain(changes.removed_edges, (edge.key for edge in edges))}
    seqs -= {seq for seq in seqs if seq >= beyond or seq in index.things}
    seqs.update(seq for seq in changes.removed_nodes if seq < beyond)
    seqs.update(
        node.seq
        for node in changes.changed_nodes
        if node.seq < beyond and node.span() != index.span(node.seq)
    )
    touched = defaultdict(set)
    for seq in seqs:
        touched[seq // PART_NODES].add(seq)
    return touched


def _rows(index: Index, seqs: Ints) -> Ints:
    columns = index.types, index.starts, index.ends, index.stream_numbers
    return np.column_stack([seqs, *(column[seqs] for column in columns)])


def _packed(index: Index, number: int, beyond: int, without: set[int]) -> bytes:
    """The nodes and then the edges, compressed apart."""
    seqs = np.arange(number * PART_NODES, beyond)
    seqs = seqs[(index.types[seqs] > 0) & ~np.isin(seqs, list(without))]
    keys, weights = index.edges.rows(seqs[index.types[seqs] > LAST_THING_CODE])
    outgoing = np.flatnonzero(keys >> WAY_SHIFT & 1 == 0)
    outgoing = outgoing[keys[outgoing].argsort()]
    keys, weights = keys[outgoing], weights[outgoing]
    # Most weights are 1.
    plain = weights == 1
    edges = _compressed(keys[plain], keys[~plain], weights[~plain].view(np.int64))
    return _compressed(_rows(index, seqs).T.ravel(), np.array([len(keys), zlib.crc32(edges)])) + edges


def _compressed(*arrays: Ints) -> bytes:
    """The differences of neighbouring integers, byte by byte, which compress well."""
    steps = np.diff(np.concatenate([np.array(list(map(len, arrays[:-1]))), *arrays]), prepend=0).astype("<i8")
    return zlib.compress(steps.view(np.uint8).reshape(-1, 8).T.tobytes(), 1)


def _arrays(data: bytes, count: int) -> list[Ints]:
    planes = np.frombuffer(data, np.uint8).reshape(8, -1)
    cells = np.column_stack(tuple(planes)).view("<i8").ravel().cumsum()
    return np.split(cells[count - 1 :], cells[: count - 1].cumsum())


def _unpacked(data: bytes, changed: list[int]) -> tuple[Ints, _Edges]:
    """The rows and edges of the nodes that haven't changed."""
    inflating = zlib.decompressobj()
    cells, (size, checksum) = _arrays(inflating.decompress(data), 2)
    if not inflating.eof or zlib.crc32(inflating.unused_data) != checksum:
        raise ValueError("the page is damaged")
    rows = cells.reshape(5, -1).T
    rows = rows[~np.isin(rows[:, 0], changed)] if changed else rows
    return rows, _Edges(inflating.unused_data, int(size), changed)


def _from_pages(store: Reader, head: Header) -> Index | None:
    """None if so little is saved that scanning the store is quicker."""
    parts = [part for part in store.scan("graph_part") if part.beyond] if head.next_seq >= SAVED_EVERY else []
    if 2 * (beyond := _reach(parts)) <= head.next_seq:
        return None
    if len(parts) * PART_NODES < beyond:
        raise KeyError("a part is missing")
    nodes, edges = [], list[PackedEdges]()
    for first in range(0, len(parts), _PAGES_AT_ONCE):
        some = parts[first : first + _PAGES_AT_ONCE]
        pages = {page.id: page.data for page in store.get("page", [page_id(part.id) for part in some])}
        for part in some:
            rows, packed = _unpacked(pages[page_id(part.id)], part.changed)
            nodes.append(rows)
            edges.append(packed)
    saved = np.concatenate(nodes)
    unsaved = sorted({*range(beyond, head.next_seq), *(seq for part in parts for seq in part.changed)})
    rest = store.outline(unsaved, sources=saved[saved[:, 1] <= LAST_THING_CODE, 0].tolist())
    return Index(head, np.concatenate([saved, rest.nodes]), rest.keys, rest.weights, rest.micros, edges)
