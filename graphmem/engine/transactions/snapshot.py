"""Snapshot: a space at its latest version, for reading."""

from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime
from difflib import get_close_matches
from itertools import islice
from typing import Any, TypeVar, cast

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import Edge, edge_key
from graphmem.core.errors import Ambiguous, NotFound
from graphmem.core.kinds import LAST_THING_CODE, NODE_CODES, EdgeType
from graphmem.core.operation import Scope
from graphmem.core.records import Header, Node, Record, Saved, Step, Stream, Thing, kind_of
from graphmem.core.times import EARLIEST, LATEST, to_datetime, to_micros, zone_named
from graphmem.core.values import fold, fold_name
from graphmem.engine.index.index import Index, V, View
from graphmem.engine.index.name_index import by_guid, by_id, by_typographic
from graphmem.engine.store.protocol import Reader
from graphmem.engine.transactions.retries import Unsaved

N = TypeVar("N", bound=Node)
T = TypeVar("T", bound=Thing)
B = TypeVar("B", bound=Record)

# A robot may ask for an unseen thing on every frame, so the search for a near label is bounded.
_SUGGESTED_AMONG = 500
_NEAR_ENOUGH = 0.8
PAGE = 2_000
# Reading so few takes no longer than saving them.
_FEW_NODES = 64


class Snapshot:
    """The records that it returns are shared: don't change them, and don't keep the snapshot."""

    def __init__(self, index: Index, store: Reader, scope: Scope) -> None:
        self.index = index
        self.store = store
        self.name = scope.space
        self.settings = scope.settings
        # What the caller should be told, although the call succeeds.
        self.warnings = scope.warnings
        self.header: Header = index.header
        self.timezone = index.header.timezone or scope.timezone
        self.zone = zone_named(self.timezone)
        # Whether a view that would have to read most of the space has its index saved first.
        self.wants_saved_indexes = False

    def micros(self, moment: datetime) -> int:
        return to_micros(moment, self.zone)

    def when(self, micros: int) -> datetime:
        return to_datetime(micros, self.zone)

    def period(self, since: datetime | None, until: datetime | None) -> tuple[int, int]:
        start = EARLIEST if since is None else self.micros(since)
        return start, LATEST if until is None else self.micros(until)

    def in_order(
        self,
        kind: str,
        since: datetime | None,
        until: datetime | None,
        stream: str | None,
        among: Ints | None = None,
    ) -> Ints:
        """The seqs of one type's nodes that start in the period and belong to the stream, oldest first."""
        index, (start, end) = self.index, self.period(since, until)
        seqs = index.of_type(kind) if among is None else among
        seqs = seqs[(index.starts[seqs] >= start) & (index.starts[seqs] < end)]
        if stream is not None:
            known = self.stream(stream)
            seqs = seqs[index.stream_numbers[seqs] == known.number] if known else seqs[:0]
        return seqs[index.starts[seqs].argsort(kind="stable")]

    # Things are all in RAM.

    def thing(self, seq: int) -> Any:
        """The location, entity, event or concept, or None."""
        return self.index.things.get(seq)

    def keeping(self, seqs: Iterable[int]) -> "Snapshot":
        """A snapshot that may be kept, and that knows only the time zone and these things."""
        return _Kept(self, seqs)

    def label(self, seq: int) -> str | None:
        thing = self.thing(seq)
        return thing.label if thing else None

    def lookup(self, key: Hashable, kind: type[T]) -> list[T]:
        """The things under one of the name index's keys, in order of creation."""
        things = self.index.things
        return [thing for seq in self.index.names.find(key) if isinstance(thing := things[seq], kind)]

    def labelled(self, name: str, kind: type[T]) -> list[T]:
        """The things with this label or alias. Typographic marks matter only if they tell things apart."""
        return (
            self.lookup(fold(name), kind)
            or self.lookup(fold_name(name), kind)
            or self.lookup(by_typographic(name), kind)
        )

    def named(self, name: str, kind: type[T]) -> list[T]:
        """What a caller means by `name`: a guid, else a node id, else every match of a label or alias."""
        return self.lookup(by_guid(name), kind) or self.lookup(by_id(name), kind) or self.labelled(name, kind)

    def one(self, name: str, kind: type[T]) -> T:
        found = self.named(name, kind)
        if not found:
            raise self.unknown(name, kind)
        if len(found) > 1:
            raise ambiguous(name, found)
        return found[0]

    def unknown(self, name: str, kind: type[T]) -> NotFound:
        """The error for a name that nothing bears, with the label that was probably meant."""
        noun = "node" if kind is Thing else kind_of(kind)
        things = islice(self.index.things.values(), _SUGGESTED_AMONG)
        labels = {fold(thing.label): thing.label for thing in things if isinstance(thing, kind)}
        near = get_close_matches(fold(name), labels, 1, _NEAR_ENOUGH)
        advice = f"; did you mean {labels[near[0]]!r}?" if near else ""
        return NotFound(f"space {self.name!r} has no {noun} named {name!r}{advice}")

    # Other nodes cost a round trip.

    def nodes(self, seqs: Iterable[int]) -> list[Any]:
        """In the order given, without those that are gone."""
        seqs = list(seqs)
        found: dict[int, Node] = {seq: thing for seq in seqs if (thing := self.thing(seq))}
        if missing := [seq for seq in dict.fromkeys(seqs) if seq not in found and self._stored(seq)]:
            found.update((node.seq, node) for node in self.store.nodes(missing))
        return [found[seq] for seq in seqs if seq in found]

    def scan(self, seqs: Iterable[int]) -> Iterator[Any]:
        """As `nodes`, a page at a time."""
        seqs = list(map(int, seqs))
        for first in range(0, len(seqs), PAGE):
            yield from self.nodes(seqs[first : first + PAGE])

    def by_ids(self, ids: Iterable[str]) -> dict[str, Any]:
        ids = list(ids)
        found = {id_: thing for id_ in ids for thing in self.lookup(by_id(id_), Thing)}
        if missing := [id_ for id_ in ids if id_ not in found]:
            found.update((node.id, node) for node in self.store.get(None, missing) if self._stored(node.seq))
        return found

    def by_id(self, node_id: str, kind: type[N]) -> N | None:
        node = self.by_ids([node_id]).get(node_id)
        return node if isinstance(node, kind) else None

    def require(self, node_id: str, kind: type[N]) -> N:
        node = self.by_id(node_id, kind)
        if node is None:
            noun = "node" if kind is Node else kind_of(kind)
            raise NotFound(f"space {self.name!r} has no {noun} with id {node_id!r}")
        return node

    def _stored(self, seq: int) -> bool:
        """Another worker may have committed nodes since this snapshot was taken. They are not part of it."""
        return 0 <= seq < self.index.size and bool(self.index.types[seq])

    # Edges.

    def weight(self, source: int, kind: EdgeType, target: int) -> float:
        """0 if there is no such edge."""
        return self.index.edges.weight(edge_key(source, kind, target)) or 0.0

    def edges(self, keys: Iterable[int]) -> list[Edge]:
        """Whole edges, with their times and properties, sorted by key. It costs a round trip."""
        keys = list(keys)
        return sorted(self.store.edges(keys), key=lambda edge: edge.key) if keys else []

    def neighbours(self, seq: int, kind: EdgeType, incoming: bool = False) -> dict[int, float]:
        """Neighbour -> weight, in order of creation."""
        if not 0 <= seq < self.index.size:
            return {}
        seqs, weights = self.index.neighbours(seq, kind, incoming)
        return dict(zip(seqs.tolist(), weights.tolist(), strict=True))

    # Bookkeeping.

    def records(self, kind: type[B], ids: Iterable[str]) -> dict[str, B]:
        if kind.resident:
            held = self.index.records.get(kind_of(kind), {})
            return {id_: held[id_] for id_ in ids if id_ in held}
        ids = list(ids)
        return {record.id: record for record in self.store.get(kind_of(kind), ids)} if ids else {}

    def stream(self, name: str) -> Stream | None:
        return self.index.streams.get(name)

    def stream_name(self, number: int) -> str:
        return str(self.index.records["stream"][str(number)].name)

    def step(self, number: int) -> Step:
        """A step of an open frame."""
        return cast(Step, self.index.records["step"][str(number)])

    def open_steps(self, stream: Stream | None) -> list[Step]:
        return [self.step(number) for number in stream.frame.steps] if stream and stream.frame else []

    def view(self, kind: type[V]) -> V:
        """A view of what is committed, built on first use. A draft's own edits are not in it."""
        view = self.index.built(kind)
        if view is None:
            seqs = self._unsaved(kind).tolist()
            view, committed = kind(self.index), self.committed()
            for first in range(0, len(seqs), PAGE):
                view.put(committed.nodes(seqs[first : first + PAGE]))
            for name in sorted(kind.kinds & self.index.records.keys()):
                view.put(
                    list(self.index.open_steps() if name == "step" else self.index.records[name].values())
                )
            self.index.views[kind] = view
        return view

    def committed(self) -> "Snapshot":
        """The space without a draft's edits."""
        return Snapshot(self.index, self.store, Scope(self.name, self.settings))

    def _unsaved(self, kind: type[View]) -> Ints:
        """The nodes that a new view must be given.

        It reads the others from its saved index, if it has one.
        """
        seqs = self.index.of_type(*(kind.kinds & NODE_CODES.keys()))
        if not (name := getattr(kind, "saved_as", None)):
            return seqs
        saved = self.index.header.saved.get(name, Saved(behind=True))
        seqs = seqs[(seqs >= saved.beyond) | (self.index.types[seqs] <= LAST_THING_CODE)]
        if saved.behind and self.wants_saved_indexes and len(seqs) > _FEW_NODES:
            raise Unsaved
        return seqs


class _Kept(Snapshot):
    """It holds no index and no store, so it neither changes nor keeps them from being freed."""

    def __init__(self, snapshot: Snapshot, seqs: Iterable[int]) -> None:
        self.name, self.zone = snapshot.name, snapshot.zone
        self._things = {seq: snapshot.thing(seq) for seq in seqs}

    def thing(self, seq: int) -> Any:
        return self._things[seq]


def ambiguous(name: str, things: list[T]) -> Ambiguous:
    candidates = [thing.guid or thing.id for thing in things]
    shown = ", ".join(candidates[:10]) + (", …" if len(candidates) > 10 else "")
    return Ambiguous(f"{name!r} names {len(things)} things; use one of these: {shown}", candidates=candidates)
