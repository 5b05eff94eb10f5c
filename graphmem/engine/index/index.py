"""The index: what a worker holds of one space in RAM. It is derived from the store, and can be rebuilt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar, cast

import numpy as np

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.core.edge_keys import WAY_SHIFT, edge_key, neighbour_of
from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.records import Header, Node, Record, Step, Stream, Thing
from graphmem.engine.index.adjacency import Adjacency
from graphmem.engine.index.name_index import NameIndex

# For the memory budget: measured averages, rounded up for the gaps that the allocator leaves.
_EMPTY_BYTES, _THING_BYTES, _RECORD_BYTES, _EDGE_BYTES = 10_000, 2_900, 1_000, 32


class View(Protocol):
    """Something that a capability derives from records of some kinds, on first use.

    It is given every such record in order of creation, and from then on each that a commit writes.
    It may be given a record again, changed or not. It must not change records.

    A view with a class attribute `saved_as` names a saved index (`transactions/segments.py`). Of the nodes
    that aren't things, it is first given only those that no segment holds.
    """

    kinds: ClassVar[frozenset[str]]
    # False has it built anew after history is rewritten, by forgetting or merging.
    # A view of steps is always built anew when steps are rewritten.
    survives_rewrites: ClassVar[bool]

    def __init__(self, index: "Index") -> None: ...

    def put(self, records: Sequence[Any]) -> None: ...

    def drop(self, seqs: Sequence[int]) -> None:
        """These nodes are gone. They may be of any kind."""

    @property
    def nbytes(self) -> int:
        """A quick estimate."""


V = TypeVar("V", bound=View)


class PackedEdges(Protocol):
    """Outgoing edges of nodes other than things, which are unpacked when an edge is first asked for."""

    @property
    def size(self) -> int: ...

    def unpacked(self) -> tuple[Ints, Ints, Floats]:
        """The keys of those that weigh 1, and the keys and weights of the rest."""


@dataclass
class Update:
    """The state after one or more commits, of whatever they touched."""

    header: Header
    # Nodes in order of creation, then bookkeeping records of resident kinds.
    records: list[Record] = field(default_factory=list)
    removed_nodes: list[int] = field(default_factory=list)
    removed_records: list[tuple[str, str]] = field(default_factory=list)
    weights: dict[int, float] = field(default_factory=dict)
    micros: dict[int, int] = field(default_factory=dict)


class Index:
    def __init__(
        self,
        header: Header,
        nodes: Ints,
        keys: Ints,
        weights: Floats,
        micros: dict[int, int],
        packed: Sequence[PackedEdges] = (),
    ) -> None:
        self.header = header
        size = header.next_seq
        self._types = np.zeros(size, np.uint8)
        self._spans = np.zeros((3, size), np.int64)
        self._types[nodes[:, 0]] = nodes[:, 1]
        self._spans[:, nodes[:, 0]] = nodes[:, 2:].T
        # What `edges` is built from, until it is, and whether those keys have been sorted.
        self._unbuilt: tuple[Ints, Floats, Sequence[PackedEdges]] | None = keys, weights, packed
        self._is_sorted = False
        # Time spent, by the key of a TYPICAL_IN edge.
        self.micros = micros
        self.things: dict[int, Thing] = {}
        self.names = NameIndex()
        # Bookkeeping of resident kinds, by kind and id.
        self.records: dict[str, dict[str, Any]] = {"step": {}, "stream": {}}
        self.streams: dict[str, Stream] = {}
        self.views: dict[type[View], View] = {}

    @property
    def size(self) -> int:
        return self.header.next_seq

    @cached_property
    def edges(self) -> Adjacency:
        assert self._unbuilt is not None
        keys, weights, packed = self._unbuilt
        plain, *weighted = zip((keys[:0], keys, weights), *(each.unpacked() for each in packed), strict=True)
        keys, weights = map(np.concatenate, weighted)
        edges, self._unbuilt = Adjacency(self.size, keys, weights, plain), None
        return edges

    def neighbours(self, seq: int, kind: EdgeType, incoming: bool) -> tuple[Ints, Floats]:
        """As `Adjacency.neighbours`. A thing's own edges are found without building `edges`."""
        if self._unbuilt is None or incoming or seq not in self.things:
            return self.edges.neighbours(seq, kind, incoming)
        keys, weights, packed = self._unbuilt
        if not self._is_sorted:
            order = keys.argsort()
            keys, weights = keys[order], weights[order]
            self._unbuilt, self._is_sorted = (keys, weights, packed), True
        first = edge_key(seq, kind, 0)
        own = slice(*keys.searchsorted([first, first + (1 << WAY_SHIFT)]))
        return neighbour_of(keys[own]), weights[own]

    # Columns by seq. A deleted node has type code 0.

    @property
    def types(self) -> np.ndarray[Any, np.dtype[np.uint8]]:
        return self._types[: self.size]

    @property
    def starts(self) -> Ints:
        return self._spans[0, : self.size]

    @property
    def ends(self) -> Ints:
        return self._spans[1, : self.size]

    @property
    def stream_numbers(self) -> Ints:
        return self._spans[2, : self.size]

    def span(self, seq: int) -> tuple[int, ...]:
        """A node's start, end and stream number."""
        return tuple(self._spans[:, seq].tolist())

    def of_type(self, *kinds: str) -> Ints:
        wanted: Mask = np.zeros(self.size, np.bool_)
        for kind in kinds:
            wanted |= self.types == NODE_CODES[kind]
        return np.flatnonzero(wanted)

    def open_steps(self) -> Iterator[Step]:
        return iter(sorted(self.records["step"].values(), key=lambda step: step.number))

    def built(self, view: type[V]) -> V | None:
        return cast(V | None, self.views.get(view))

    def apply(self, update: Update) -> None:
        edges = self.edges
        if update.header.rewrites != self.header.rewrites:
            self.views = {kind: view for kind, view in self.views.items() if view.survives_rewrites}
        if update.header.step_rewrites != self.header.step_rewrites:
            self.views = {kind: view for kind, view in self.views.items() if "step" not in view.kinds}
        self.header = update.header
        self._make_room()
        for seq in update.removed_nodes:
            self._types[seq] = 0
            self.names.replace(self.things.pop(seq, None), None)
        for kind, id_ in update.removed_records:
            record = self.records.get(kind, {}).pop(id_, None)
            if isinstance(record, Stream):
                del self.streams[record.name]
        self._put_columns([record for record in update.records if isinstance(record, Node)])
        self.keep(update.records)
        edges.update(self.size, update.weights)
        self.micros.update(update.micros)
        for view in self.views.values():
            if update.removed_nodes:
                view.drop(update.removed_nodes)
            if records := [record for record in update.records if record.kind in view.kinds]:
                view.put(records)

    def keep(self, records: Sequence[Record]) -> None:
        """Hold on to those that are resident."""
        for record in records:
            if isinstance(record, Thing):
                self.names.replace(self.things.get(record.seq), record)
                self.things[record.seq] = record
            elif record.resident:
                self.records.setdefault(record.kind, {})[record.id] = record
                if isinstance(record, Stream):
                    self.streams[record.name] = record

    @property
    def nbytes(self) -> int:
        return (
            _EMPTY_BYTES
            + self._types.nbytes
            + self._spans.nbytes
            + self._edge_bytes()
            + _THING_BYTES * len(self.things)
            + _RECORD_BYTES * sum(map(len, self.records.values()))
            + sum(view.nbytes for view in self.views.values())
        )

    def _edge_bytes(self) -> int:
        if self._unbuilt is None:
            return self.edges.nbytes
        keys, _, packed = self._unbuilt
        return _EDGE_BYTES * (len(keys) + sum(each.size for each in packed))

    def _put_columns(self, nodes: list[Node]) -> None:
        if nodes:
            rows = np.array([(node.seq, NODE_CODES[node.kind], *node.span()) for node in nodes], np.int64)
            self._types[rows[:, 0]] = rows[:, 1]
            self._spans[:, rows[:, 0]] = rows[:, 2:].T

    def _make_room(self) -> None:
        if self.size > len(self._types):
            room = self.size * 3 // 2 - len(self._types)
            self._types = np.pad(self._types, (0, room))
            self._spans = np.pad(self._spans, ((0, 0), (0, room)))
