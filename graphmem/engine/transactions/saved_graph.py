"""The graph's index, saved so that opening a space needn't scan its nodes and edges.

Each full range of seqs has a page, with the types, times and outgoing edges of its nodes. Things are only
listed there, since their edges change with every observation. A commit that changes another node of a saved
range marks it, and one that removes a node writes the page anew. Loading reads the things, the marked nodes
and the newest ones from the store. So no page is behind or holds what was forgotten, even after a kill.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.edge_keys import NODE_SHIFT, WAY_SHIFT, node_of
from graphmem.core.kinds import LAST_THING_CODE
from graphmem.core.records import GraphPart, Header, Page
from graphmem.engine.index.index import Index
from graphmem.engine.store.protocol import Changeset, Outline, Reader

# Another size or layout needs another name.
NAME, PART_NODES = "graph.1", 2_048
# With more marks than this, a page is written anew.
MOST_CHANGED = 128
# How many pages of a backlog an ordinary write saves.
SAVED_BY_A_WRITE = 2
_PAGES_AT_ONCE = 32


def is_behind(index: Index) -> bool:
    return len(_parts(index)) < index.size // PART_NODES


def keep_graph(index: Index, changes: Changeset, *, everything: bool) -> None:
    """Adds to a commit the marks and the pages that it calls for. `index` doesn't have the commit yet."""
    parts, full = _parts(index), index.size // PART_NODES
    if not full:
        return
    most = full if everything else SAVED_BY_A_WRITE + len(changes.new_nodes) // PART_NODES
    due = range(len(parts), min(full, len(parts) + most))
    touched = _touched(index, changes, due.stop * PART_NODES)
    removes = changes.forgets or bool(changes.removed_nodes)
    crowded = [int(part.id) for part in parts.values() if len(part.changed) > MOST_CHANGED][:1]
    for number in sorted({*due, *touched, *crowded}):
        known, seqs = parts.get(str(number)), touched.get(number, set())
        if known is None or removes or number in crowded:
            changes.records.append(Page(id=page_id(number), data=_packed(index, number, seqs)))
            changed = seqs.difference(changes.removed_nodes)
        elif seqs.issubset(known.changed):
            continue
        else:
            changed = seqs.union(known.changed)
        changes.records.append(GraphPart(id=str(number), changed=sorted(changed)))


def load_outline(store: Reader, head: Header) -> Outline:
    """What `store.outline()` gives, in another order. If a page is damaged, that is what answers."""
    try:
        return _from_pages(store, head) or store.outline()
    except (KeyError, ValueError, zlib.error):
        return store.outline()


def graph_faults(store: Reader, index: Index) -> Iterator[str]:
    """Says so if the saved graph differs from an index that was built without it."""
    try:
        saved = _from_pages(store, index.header)
    except (KeyError, ValueError, zlib.error):
        yield "a page of the saved graph is damaged; `refresh` saves it anew"
        return
    if saved is not None:
        keys, weights = index.edges.outgoing()
        order, nodes = saved.keys.argsort(), saved.nodes[saved.nodes[:, 0].argsort()]
        if not (
            np.array_equal(saved.keys[order], keys)
            and np.array_equal(saved.weights[order], weights)
            and np.array_equal(nodes, _rows(index, np.flatnonzero(index.types)))
            and saved.micros == index.micros
        ):
            yield "the saved graph differs from the nodes and edges; `refresh` saves it anew"


def page_id(number: int | str) -> str:
    return f"{NAME}:{number}"


def _parts(index: Index) -> dict[str, GraphPart]:
    return index.records.get("graph_part", {})


def _touched(index: Index, changes: Changeset, beyond: int) -> dict[int, set[int]]:
    """By part, the nodes other than things whose times or outgoing edges the commit changes."""
    edges = chain(changes.new_edges, changes.changed_edges)
    seqs = {key >> NODE_SHIFT for key in chain(changes.removed_edges, (edge.key for edge in edges))}
    seqs -= {seq for seq in seqs if seq >= beyond or seq in index.things}
    seqs.update(seq for seq in changes.removed_nodes if seq < beyond)
    seqs.update(
        node.seq
        for node in changes.changed_nodes
        if node.seq < beyond and node.seq not in index.things and node.span() != index.span(node.seq)
    )
    touched = defaultdict(set)
    for seq in seqs:
        touched[seq // PART_NODES].add(seq)
    return touched


def _rows(index: Index, seqs: Ints) -> Ints:
    columns = index.types, index.starts, index.ends, index.stream_numbers
    return np.column_stack([seqs, *(column[seqs] for column in columns)])


def _packed(index: Index, number: int, without: set[int]) -> bytes:
    """The differences of neighbouring integers, byte by byte, which compress well."""
    seqs = np.arange(number * PART_NODES, (number + 1) * PART_NODES)
    seqs = seqs[(index.types[seqs] > 0) & ~np.isin(seqs, list(without))]
    is_thing = index.types[seqs] <= LAST_THING_CODE
    things, others = seqs[is_thing], seqs[~is_thing]
    keys, weights = index.edges.rows(others)
    outgoing = np.flatnonzero(keys >> WAY_SHIFT & 1 == 0)
    outgoing = outgoing[keys[outgoing].argsort()]
    keys, weights = keys[outgoing], weights[outgoing]
    # Most weights are 1.
    unusual = np.flatnonzero(weights != 1)
    sizes = np.array([len(things), 5 * len(others), len(keys), len(unusual)])
    arrays = [sizes, things, _rows(index, others).T.ravel(), keys, unusual, weights[unusual].view(np.int64)]
    steps = np.diff(np.concatenate(arrays), prepend=0).astype("<i8")
    return zlib.compress(steps.view(np.uint8).reshape(-1, 8).T.tobytes(), 1)


def _unpacked(data: bytes) -> tuple[Ints, Ints, Ints, Floats]:
    """The things' seqs, the other nodes' rows, and their edges' keys and weights."""
    planes = np.frombuffer(zlib.decompress(data), np.uint8).reshape(8, -1)
    cells = np.ascontiguousarray(planes.T).view("<i8").ravel().cumsum()
    things, rows, keys, unusual, their_weights = np.split(cells[4:], cells[:4].cumsum())
    weights = np.ones(len(keys))
    weights[unusual] = their_weights.view(np.float64)
    return things, rows.reshape(5, -1).T, keys, weights


def _from_pages(store: Reader, head: Header) -> Outline | None:
    """None if so little is saved that scanning the store is quicker."""
    parts: list[GraphPart] = list(store.scan("graph_part")) if head.next_seq >= PART_NODES else []
    beyond = len(parts) * PART_NODES
    if 2 * beyond <= head.next_seq:
        return None
    live, saved = [np.arange(beyond, head.next_seq)], []
    for first in range(0, len(parts), _PAGES_AT_ONCE):
        some = parts[first : first + _PAGES_AT_ONCE]
        pages = {page.id: page.data for page in store.get("page", [page_id(part.id) for part in some])}
        for part in some:
            things, rows, keys, weights = _unpacked(pages[page_id(part.id)])
            if part.changed:
                same = ~np.isin(node_of(keys), part.changed)
                rows, keys, weights = rows[~np.isin(rows[:, 0], part.changed)], keys[same], weights[same]
            live += [things, np.array(part.changed, np.int64)]
            saved.append((rows, keys, weights))
    rest = store.outline(np.unique(np.concatenate(live)).tolist())
    rows, keys, weights = map(np.concatenate, zip(*saved, (rest.nodes, rest.keys, rest.weights), strict=True))
    return Outline(rows, keys, weights, rest.micros)
