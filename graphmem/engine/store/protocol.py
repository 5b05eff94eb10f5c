"""The store protocol: readers, transactions and the changeset of a commit. Both engines implement it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from graphmem.core.arrays import Floats, Ints
from graphmem.core.edge_keys import Edge
from graphmem.core.records import Header, Node, Record
from graphmem.core.times import MINUTE

# How many commits a space's log remembers. A reader that is further behind reloads.
LOG_LENGTH = 256
# Every time zone's hours and days begin on a quarter of an hour.
CENSUS_PERIOD = 15 * MINUTE


class Involvement(Struct, gc=False):
    """When an entity or an event was in an episode, how often, and for how long in all."""

    first: int
    last: int
    count: int
    micros: int
    # For an event that happened more than once, each start and its microseconds.
    occurrences: list[tuple[int, int]] | None = None
    # For an entity, the ids of the places where it was seen, in order of its last sighting in each.
    places: list[str] | None = None


class ShownFrame(NamedTuple):
    """An open frame as Cypher sees it. Properties that are left out stay as they are."""

    properties: dict[str, Any]
    start: int
    end: int
    # The label, start and microseconds of each event that follows the first `kept`. None keeps them all.
    events: list[tuple[str, int, int]] | None
    kept: int


@dataclass
class Changeset:
    """One commit. Removals apply first, and a removed node's edges are listed too."""

    header: Header
    # What the commit touched, for readers to catch up by. Empty if it is too much to list.
    log_entry: bytes = b""
    # What it replaces must leave the store's files, where the engine can see to that.
    forgets: bool = False
    new_nodes: list[Node] = field(default_factory=list)
    changed_nodes: list[Node] = field(default_factory=list)
    removed_nodes: list[int] = field(default_factory=list)
    new_edges: list[Edge] = field(default_factory=list)
    # Counted edges only, of which weight, micros and updated_at are written.
    changed_edges: list[Edge] = field(default_factory=list)
    removed_edges: list[int] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    removed_records: list[tuple[str, str]] = field(default_factory=list)
    # Changed nodes as they were, where that is at hand, so that a store can write only what differs.
    before: Mapping[int, Node] = field(default_factory=dict, compare=False, repr=False)
    # For Cypher alone: by episode and thing, its INVOLVES edges; by stream's id, its frame or None.
    involvements: dict[int, dict[int, Involvement]] = field(default_factory=dict)
    frames: dict[str, ShownFrame | None] = field(default_factory=dict)


@dataclass
class Outline:
    """A space's topology, without any bodies."""

    # A row a node: seq, type code, start, end, stream number.
    nodes: Ints
    keys: Ints
    weights: Floats
    micros: dict[int, int]


class Reader(Protocol):
    """Reads one space. What is absent is left out of a result, whose order is not defined."""

    def head(self) -> Header | None:
        """None for an empty space."""

    def log(self, after: int) -> dict[int, bytes]:
        """The log's entries by version."""

    def nodes(self, seqs: Sequence[int]) -> list[Any]: ...

    def head_and_nodes(self, seqs: Sequence[int]) -> tuple[Header | None, list[Any]]:
        """Both in one round trip."""

    def get(self, kind: str | None, ids: Sequence[str]) -> list[Any]:
        """Bookkeeping records of one kind, or nodes if `kind` is None."""

    def scan(self, kind: str) -> Iterator[Any]:
        """Every bookkeeping record of one kind."""

    def edges(self, keys: Sequence[int]) -> list[Edge]: ...

    def outline(self, seqs: Sequence[int] | None = None, sources: Sequence[int] = ()) -> Outline:
        """Of the whole space, or of these nodes and the edges that go out from them and from `sources`."""

    def census(self) -> list[tuple[str, int, int]]:
        """How many nodes and edges were made in each `CENSUS_PERIOD`: (type, its start, count)."""


class Transaction(Reader, Protocol):
    """Holds the space still. It is rolled back unless `commit` is called, once."""

    def commit(self, changes: Changeset) -> None:
        """Durable when it returns."""

    def adopt_edits(self, header: Header) -> tuple[int, int]:
        """Take in nodes and edges that were edited by hand, and count them. New ones advance `header`."""


class Store(Protocol):
    # Whether users query it directly, so that it is worth showing them what follows from the steps.
    has_cypher: bool

    def upgrading(self) -> Iterator[str]:
        """The spaces that an upgrade has still to go through. One is done once the next is asked for."""

    def reader(self, space: str) -> Reader:
        """Each of its calls stands alone, and takes no lock."""

    def transaction(self, space: str, *, write: bool) -> AbstractContextManager[Transaction]: ...

    def erase(self, space: str) -> None: ...

    def spaces(self) -> list[str]: ...

    def close(self) -> None: ...
