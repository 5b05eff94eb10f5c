"""Draft: edits laid over a snapshot. Reads see them, and the difference becomes one commit."""

import re
import secrets
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from graphmem.core.edge_keys import MAX_NODES, WAY_SHIFT, Edge, edge_key, mirrored, unpack
from graphmem.core.errors import Conflict
from graphmem.core.kinds import COUNTED, NODE_CODES, EdgeType
from graphmem.core.operation import Scope
from graphmem.core.records import Node, NoteRecord, Record, Step, Stream, Thing, kind_of
from graphmem.core.times import now
from graphmem.engine.index.index import Index
from graphmem.engine.index.name_index import NameIndex
from graphmem.engine.store.protocol import Changeset, Reader
from graphmem.engine.transactions.snapshot import B, N, Snapshot, T

_GENERATED_ID = re.compile(rf"({'|'.join(NODE_CODES)})-(\d{{1,15}})")


# It is offered each note that has lost a source, and returns True if it has rebuilt the note from the rest.
Rebuilder = Callable[["Draft", NoteRecord], bool]


class Draft(Snapshot):
    def __init__(
        self, index: Index, store: Reader, scope: Scope, rebuilders: Sequence[Rebuilder] = ()
    ) -> None:
        super().__init__(index, store, scope)
        self.rebuilders = rebuilders
        old = index.header
        self.header = msgspec.structs.replace(old, counters=dict(old.counters), saved=dict(old.saved))
        self.now = now()
        # Set where a user's words are replaced.
        self.forgets = False
        # The things that the observation in hand gave a new alias or category.
        self.described: set[int] = set()
        # Stored nodes that have changed in a way that a saved index would show.
        self.reindexed: set[int] = set()
        # By number, the stored steps that have been replaced, or with None removed.
        self.rewritten: Mapping[int, Step | None] = {}
        # Notes that an extractor had read before their text changed, and guesses that went as they must.
        self.reworded: set[int] = set()
        self.unfounded: set[int] = set()
        # Set to have indexes saved even though nothing is written.
        self.saves_indexes = False
        self._stored_nodes = index.size
        # Nodes that this draft made or changed, by seq, and the seqs of those that it removed.
        self.written: dict[int, Any] = {}
        # When each stored node that it has changed was made, as the store has it.
        self.made_at: dict[int, int] = {}
        self.removed: set[int] = set()
        self._ids: dict[str, int] = {}
        self._looked_up: dict[str, Any] = {}
        self._relabelled: set[int] = set()
        self._names = NameIndex()
        self._named: dict[int, Thing] = {}
        self._records: dict[tuple[str, str], Any] = {}
        self._streams: dict[str, Stream | None] = {}
        self._edges: dict[int, Edge] = {}
        # Edges that the store holds: those whose counts change, and those that go.
        self._recounted: set[int] = set()
        self._cut: set[int] = set()
        self._made_at: dict[int, list[int]] | None = None

    # Nodes.

    def next_number(self, counter: str) -> int:
        """Counts from 0, and never repeats within the space."""
        number = self.header.counters.get(counter, 0)
        self.header.counters[counter] = number + 1
        return number

    def add(self, kind: type[N], *, id: str | None = None, time: int, **fields: Any) -> N:
        """A new node, made at `time`. The caller has checked that a given `id` is free."""
        if self.header.next_seq >= MAX_NODES:
            raise Conflict(f"space {self.name!r} has made its {MAX_NODES:,} nodes; continue in another space")
        if id is None:
            id = f"{kind_of(kind)}-{self.next_number(kind_of(kind))}"
        else:
            self._reserve(id)
        if "time" in kind.__struct_fields__:
            fields["time"] = time
        node = kind(id=id, seq=self.header.next_seq, created_at=time, updated_at=time, **fields)
        self.header.next_seq += 1
        self.written[node.seq], self._ids[id] = node, node.seq
        if isinstance(node, Thing):
            self.renamed(node)
        return node

    def add_id(self, thing: Thing, id: str) -> None:
        """Make the draft's own copy of a thing answer to another id too, which is free."""
        self._reserve(id)
        thing.former_node_ids.append(id)
        self._ids[id] = thing.seq
        self.renamed(thing)

    def _reserve(self, id: str) -> None:
        """A caller's id that looks like one of ours must not be generated later."""
        if taken := _GENERATED_ID.fullmatch(id):
            counters = self.header.counters
            counters[taken[1]] = max(counters.get(taken[1], 0), int(taken[2]) + 1)

    def edit(self, node: N, time: int | None = None) -> N:
        """The draft's own copy of `node`, to change in place. After changing names, call `renamed`."""
        own: N | None = self.written.get(node.seq)
        if own is None:
            own = self.written[node.seq] = node.clone()
            self._ids[node.id], self.made_at[node.seq] = node.seq, node.created_at
        if time is not None and time > own.updated_at:
            own.updated_at = time
        return own

    def renamed(self, thing: Thing) -> None:
        before = self._named.get(thing.seq) or self.index.things.get(thing.seq)
        if before is not None and before.label != thing.label:
            self._relabelled.add(thing.seq)
        # The copy remembers which keys to take back when it is renamed again.
        named = thing.clone()
        self._names.replace(self._named.get(thing.seq), named)
        self._named[thing.seq] = named

    def relabelled(self) -> list[Thing]:
        """The things whose label this draft has changed."""
        return [thing for seq in sorted(self._relabelled) if (thing := self.thing(seq))]

    def remove(self, seq: int) -> None:
        """Remove a node with its edges."""
        for key in self.keys_at(seq):
            self.cut(key)
        self.written.pop(seq, None)
        self.removed.add(seq)

    def thing(self, seq: int) -> Any:
        node = self.written.get(seq)
        if node is None:
            return None if seq in self.removed else self.index.things.get(seq)
        return node if isinstance(node, Thing) else None

    def lookup(self, key: Hashable, kind: type[T]) -> list[T]:
        found = []
        for seq in self.index.names.find(key):
            if seq not in self._named and isinstance(thing := self.thing(seq), kind):
                found.append(thing)
        if drafted := self._names.find(key):
            found += [thing for seq in drafted if isinstance(thing := self.thing(seq), kind)]
            found.sort(key=lambda thing: thing.seq)
        return found

    def nodes(self, seqs: Iterable[int]) -> list[Any]:
        seqs = [seq for seq in seqs if seq not in self.removed]
        found = {node.seq: node for node in super().nodes(seq for seq in seqs if seq not in self.written)}
        return [node for seq in seqs if (node := self.written.get(seq) or found.get(seq))]

    def by_ids(self, ids: Iterable[str]) -> dict[str, Any]:
        ids = list(ids)
        self.look_up_ids(ids)
        found = {id_: self._looked_up.get(id_) for id_ in ids}
        found.update((id_, self.written.get(self._ids[id_])) for id_ in ids if id_ in self._ids)
        return {id_: node for id_, node in found.items() if node and node.seq not in self.removed}

    def look_up_ids(self, ids: Iterable[str]) -> None:
        """Fetch nodes by id in one round trip, so that asking for each later costs none."""
        if unknown := [id_ for id_ in ids if id_ not in self._ids and id_ not in self._looked_up]:
            self._looked_up.update(dict.fromkeys(unknown) | super().by_ids(unknown))

    # Edges.

    def weight_at(self, key: int) -> float | None:
        edge = self._edges.get(key)
        if edge is not None:
            return edge.weight
        return None if key in self._cut else self.index.edges.weight(key)

    def weight(self, source: int, kind: EdgeType, target: int) -> float:
        return self.weight_at(edge_key(source, kind, target)) or 0.0

    def link(self, source: int, kind: EdgeType, target: int, time: int, weight: float = 1) -> None:
        """Make an edge, unless there is one."""
        key = edge_key(source, kind, target)
        is_new = source >= self._stored_nodes or target >= self._stored_nodes
        if key not in self._edges and (is_new or self.weight_at(key) is None):
            self._make(Edge(key, weight, time, time, 0, kind in COUNTED and self.thing(source) is not None))

    def count(
        self, source: int, kind: EdgeType, target: int, time: int, amount: int = 1, micros: int = 0
    ) -> None:
        """Change the weight and time spent of a counted edge between things. It goes when its weight does."""
        key = edge_key(source, kind, target)
        edge = self._edges.get(key)
        if edge is None:
            weight = None if key in self._cut else self.index.edges.weight(key)
            if weight is None:
                if amount > 0:
                    self._make(Edge(key, amount, time, time, max(micros, 0), True))
                return
            edge = self._edges[key] = Edge(key, weight, time, time, self.index.micros.get(key, 0), True)
            self._recounted.add(key)
        edge.weight += amount
        edge.updated_at = time
        if micros:
            edge.micros = max(edge.micros + micros, 0)
        if amount < 0 and edge.weight <= 0:
            self.cut(key)

    def put_edge(self, edge: Edge) -> None:
        """Make an edge, in place of any that has its key."""
        source, kind, _, lane = unpack(edge.key)
        self.cut(edge.key)
        edge.counted = kind in COUNTED and self.thing(source) is not None and not lane
        self._make(edge)

    def _make(self, edge: Edge) -> None:
        self._edges[edge.key] = edge
        if self._made_at is not None:
            self._note_ends(self._made_at, edge.key)

    def cut(self, key: int) -> None:
        """Remove an edge, if there is one."""
        self._edges.pop(key, None)
        self._recounted.discard(key)
        if self.index.edges.weight(key) is not None:
            self._cut.add(key)

    def edges(self, keys: Iterable[int]) -> list[Edge]:
        keys = [key for key in keys if self.weight_at(key) is not None]
        made = [self._edges[key] for key in keys if key in self._edges and key not in self._recounted]
        stored = super().edges(key for key in keys if key not in self._edges or key in self._recounted)
        for edge in stored:
            if recounted := self._edges.get(edge.key):
                edge.weight, edge.micros = recounted.weight, recounted.micros
        return sorted(made + stored, key=lambda edge: edge.key)

    def keys_at(self, seq: int) -> list[int]:
        """The outgoing keys of every edge that starts or ends at a node."""
        keys = set(self._drafted_at(seq))
        if seq < self.index.size:
            held, _ = self.index.edges.rows(np.array([seq]))
            keys.update(np.where(held >> WAY_SHIFT & 1, mirrored(held), held).tolist())
        return sorted(key for key in keys if key in self._edges or self.weight_at(key) is not None)

    def neighbours(self, seq: int, kind: EdgeType, incoming: bool = False) -> dict[int, float]:
        others = set(super().neighbours(seq, kind, incoming))
        for source, its_kind, target, _ in map(unpack, self._drafted_at(seq)):
            if its_kind is kind and (target if incoming else source) == seq:
                others.add(source if incoming else target)
        keys = {n: edge_key(n, kind, seq) if incoming else edge_key(seq, kind, n) for n in sorted(others)}
        return {other: weight for other, key in keys.items() if (weight := self.weight_at(key)) is not None}

    def edge_growth(self) -> int:
        """How many more edges the space will have."""
        return len(self._edges) - len(self._recounted) - len(self._cut)

    def _drafted_at(self, seq: int) -> list[int]:
        # Most drafts never ask, so they needn't pay for this table.
        if self._made_at is None:
            self._made_at = {}
            for key in self._edges:
                self._note_ends(self._made_at, key)
        return self._made_at.get(seq, [])

    @staticmethod
    def _note_ends(table: dict[int, list[int]], key: int) -> None:
        source, _, target, _ = unpack(key)
        table.setdefault(source, []).append(key)
        table.setdefault(target, []).append(key)

    # Bookkeeping.

    def put(self, record: B) -> B:
        """Store a bookkeeping record, as it stands when the draft is committed."""
        self._records[record.kind, record.id] = record
        if isinstance(record, Stream):
            self._streams[record.name] = record
        return record

    def discard(self, record: Record) -> None:
        self._records[record.kind, record.id] = None
        if isinstance(record, Stream):
            self._streams[record.name] = None

    def discard_id(self, kind: type[Record], id_: str) -> None:
        """As `discard`, for a record that needn't be loaded first."""
        self._records[kind_of(kind), id_] = None

    def records(self, kind: type[B], ids: Iterable[str]) -> dict[str, B]:
        name, ids = kind_of(kind), list(ids)
        found = super().records(kind, (id_ for id_ in ids if (name, id_) not in self._records))
        return found | {id_: record for id_ in ids if (record := self._records.get((name, id_)))}

    def stream(self, name: str) -> Stream | None:
        return self._streams[name] if name in self._streams else self.index.streams.get(name)

    def streams(self) -> list[Stream]:
        return [stream for stream in (self.index.streams | self._streams).values() if stream]

    def edit_stream(self, name: str) -> Stream:
        """The draft's own copy of a stream, which is made if it is new."""
        if own := self._streams.get(name):
            return own
        known = self.stream(name)
        return self.put(known.clone() if known else Stream(id=str(self.next_number("stream")), name=name))

    def step(self, number: int) -> Step:
        return self._records.get(("step", str(number))) or super().step(number)

    def has_step(self, number: int) -> bool:
        """Whether the step is in an open frame."""
        return bool(self.records(Step, [str(number)]))

    def edit_step(self, number: int) -> Step:
        return self._records.get(("step", str(number))) or self.put(super().step(number).clone())

    # The commit.

    def changeset(self, *, even_if_empty: bool = False) -> Changeset | None:
        """None if nothing changed."""
        size, held = self.index.size, self.index.records
        nodes: list[Node] = [self.written[seq] for seq in sorted(self.written)]
        changes = Changeset(
            self.header,
            forgets=self.forgets or self.header.rewrites != self.index.header.rewrites,
            new_nodes=[node for node in nodes if node.seq >= size],
            changed_nodes=[n for n in nodes if n.seq < size and n != self.index.things.get(n.seq)],
            before=self.index.things,
            removed_nodes=sorted(seq for seq in self.removed if seq < size),
            new_edges=[edge for key, edge in self._edges.items() if key not in self._recounted],
            changed_edges=[self._edges[key] for key in sorted(self._recounted)],
            removed_edges=sorted(self._cut),
            records=[record for record in self._records.values() if record],
            removed_records=[
                (kind, id_)
                for (kind, id_), record in self._records.items()
                # A step that was made and frozen in this draft never reached the store.
                if record is None and (kind not in held or id_ in held[kind])
            ],
        )
        if not even_if_empty and changes == Changeset(self.index.header):
            return None
        self.header.epoch = self.header.epoch or secrets.token_hex(8)
        self.header.timezone = self.header.timezone or self.timezone
        self.header.version += 1
        return changes
