"""The census: how many nodes and edges of each type were made in each quarter of an hour.

Every commit counts what it adds and removes. The newest counts wait in the space's header, which is written
anyway. Once they are many they spill into a record, which takes no reading. Once the spills are many, or
something is removed, all move to blocks of a few days each.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import TYPE_SHIFT, Edge
from graphmem.core.kinds import EDGE_TYPES, NODE_CODES
from graphmem.core.records import CensusBlock, Header, Node
from graphmem.engine.store.protocol import CENSUS_PERIOD, Changeset, Reader
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import PAGE

# A cell is a period's number and a type's code in one integer. Edges' codes follow those of nodes.
CODE_BITS, FIRST_EDGE_CODE = 5, 16
CODES = NODE_CODES | {kind.value: code for code, kind in enumerate(EDGE_TYPES, FIRST_EDGE_CODE)}
# A block holds 512 periods.
_BLOCK_BITS = CODE_BITS + 9
MOST_WAITING, MOST_SPILLS = 32, 32


def keep_census(draft: Draft, changes: Changeset) -> None:
    """Adds the commit's counts to it. A space without a census gets one when its indexes are saved."""
    header, store = changes.header, draft.store
    if header.census is None and not draft.saves_indexes:
        return
    counts = Counter(_recounted(store) if header.census is None else header.census)
    counts.update(map(_node_cell, changes.new_nodes))
    counts.update(_edge_cells(changes.new_edges))
    for node in changes.changed_nodes:
        if (before := draft.made_at.get(node.seq, node.created_at)) != node.created_at:
            counts[_node_cell(node)] += 1
            counts[_cell(node.kind, before)] -= 1
    for first in range(0, len(changes.removed_nodes), PAGE):
        counts.subtract(map(_node_cell, store.nodes(changes.removed_nodes[first : first + PAGE])))
    for first in range(0, len(changes.removed_edges), PAGE):
        counts.subtract(_edge_cells(store.edges(changes.removed_edges[first : first + PAGE])))
    header.census = {cell: count for cell, count in counts.items() if count}
    # A count that is taken back must not go on showing when something forgotten was made.
    if min(header.census.values(), default=0) < 0 or header.census_spills >= MOST_SPILLS:
        spills = [f"spill-{number}" for number in range(header.census_spills)]
        _add_stored(store, spills, lambda _: counts)
        changes.removed_records += [("census", id_) for id_ in spills]
        _move_to_blocks(store, counts, changes)
        header.census, header.census_spills = {}, 0
    elif len(header.census) > MOST_WAITING:
        changes.records.append(_packed(f"spill-{header.census_spills}", counts))
        header.census, header.census_spills = {}, header.census_spills + 1


def read_census(store: Reader, header: Header) -> tuple[Ints, Ints]:
    """Cells and their counts, in no order, and a cell maybe twice. The store must be held still."""
    try:
        blocks = [] if header.census is None else [_unpacked(block) for block in store.scan("census")]
    except zlib.error:
        return read_census(store, Header(epoch=header.epoch))
    waiting = _recounted(store) if header.census is None else header.census
    cells, counts = np.concatenate([*blocks, np.array([list(waiting), list(waiting.values())], np.int64)], 1)
    return cells, counts


def census_faults(store: Reader, header: Header) -> Iterator[str]:
    if header.census is not None:
        kept = Counter[int]()
        for cell, count in zip(*(column.tolist() for column in read_census(store, header)), strict=True):
            kept[cell] += count
        if kept != Counter(_recounted(store)):
            yield "the counters of `growth` differ from the nodes and edges; `refresh` counts them anew"


def _recounted(store: Reader) -> dict[int, int]:
    counts = Counter[int]()
    for kind, time, count in store.census():
        counts[_cell(kind, time)] += count
    return counts


def _cell(kind: str, time: int) -> int:
    return time // CENSUS_PERIOD << CODE_BITS | CODES[kind]


def _node_cell(node: Node) -> int:
    return _cell(node.kind, node.created_at)


def _edge_cells(edges: Iterable[Edge]) -> list[int]:
    return [
        e.created_at // CENSUS_PERIOD << CODE_BITS | FIRST_EDGE_CODE | e.key >> TYPE_SHIFT & 15 for e in edges
    ]


def _move_to_blocks(store: Reader, counts: dict[int, int], changes: Changeset) -> None:
    blocks: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for cell, count in counts.items():
        blocks[str(cell >> _BLOCK_BITS)][cell] = count
    _add_stored(store, list(blocks), blocks.__getitem__)
    for id_, cells in blocks.items():
        if any(cells.values()):
            changes.records.append(_packed(id_, cells))
        else:
            changes.removed_records.append(("census", id_))


def _add_stored(store: Reader, ids: list[str], counter_for: Callable[[str], Counter[int]]) -> None:
    for block in store.get("census", ids) if ids else ():
        # Damage must not stop a write. `check` reports the counts that it has cost.
        with suppress(zlib.error):
            counter_for(block.id).update(dict(_unpacked(block).T.tolist()))


def _packed(id_: str, counts: dict[int, int]) -> CensusBlock:
    rows = np.array(sorted(pair for pair in counts.items() if pair[1]), "<i8")
    return CensusBlock(id=id_, data=zlib.compress(rows.T.tobytes(), 1))


def _unpacked(block: CensusBlock) -> Ints:
    return np.frombuffer(zlib.decompress(block.data), "<i8").reshape(2, -1)
