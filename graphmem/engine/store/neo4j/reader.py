"""Reading one space's nodes and relationships from Neo4j."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, LiteralString

import msgspec

from graphmem.core.edge_keys import Edge, unpack
from graphmem.core.kinds import NODE_TYPES, EdgeType
from graphmem.core.records import Header, decode
from graphmem.core.times import SECOND
from graphmem.engine.store.neo4j import queries
from graphmem.engine.store.neo4j.outline import TYPE_BITS, outline_of, read_outline
from graphmem.engine.store.protocol import CENSUS_PERIOD, LOG_LENGTH, Outline

RunQuery = Callable[[LiteralString, dict[str, Any]], list[Any]]

_NODES_A_PAGE = 10_000
_RECORDS_A_PAGE = 2_000
VERSION_BYTES = 8

decode_header = msgspec.json.Decoder(Header).decode


class Neo4jReader:
    def __init__(self, name: str, run: RunQuery) -> None:
        self.name = name
        # The lock's node outlives the space, so it is found by a digest and needn't keep the name.
        self.key = hashlib.sha256(name.encode()).hexdigest()[:32]
        self._run = run

    def ask(self, query: LiteralString, **parameters: Any) -> list[Any]:
        """The values of the query's one record, or an empty list."""
        return self._run(query, {"space": self.name, "key": self.key, **parameters})

    def head(self) -> Header | None:
        found = self.ask(queries.HEAD)
        return decode_header(found[0]) if found and found[0] else None

    def log(self, after: int) -> dict[int, bytes]:
        head = self.head()
        versions = range(after + 1, head.version + 1)[-LOG_LENGTH:] if head else ()
        (slots,) = self.ask(queries.RECORDS, keys=[self.log_key(version) for version in versions])
        entries = {int.from_bytes(slot[:VERSION_BYTES]): bytes(slot[VERSION_BYTES:]) for slot in slots}
        return {version: entry for version, entry in entries.items() if version > after}

    def nodes(self, seqs: Sequence[int]) -> list[Any]:
        return [decode(body) for body in self.ask(queries.NODES, seqs=list(seqs))[0]]

    def head_and_nodes(self, seqs: Sequence[int]) -> tuple[Header | None, list[Any]]:
        head, bodies = self.ask(queries.HEAD_AND_NODES, seqs=list(seqs))
        return decode_header(head) if head else None, [decode(body) for body in bodies]

    def get(self, kind: str | None, ids: Sequence[str]) -> list[Any]:
        if kind is None:
            (bodies,) = self.ask(queries.NODES_BY_ID, ids=list(set(ids)))
        else:
            (bodies,) = self.ask(queries.RECORDS, keys=[self.record_key(kind, id_) for id_ in set(ids)])
        return [decode(body) for body in bodies]

    def scan(self, kind: str) -> Iterator[Any]:
        after = self.record_key(kind, "")
        # "0" is the character after "/".
        before = after[:-1] + "0"
        while True:
            bodies, after = self.ask(queries.SCAN, after=after, before=before, limit=_RECORDS_A_PAGE)
            yield from map(decode, bodies)
            if len(bodies) < _RECORDS_A_PAGE:
                return

    def edges(self, keys: Sequence[int]) -> list[Edge]:
        (rows,) = self.ask(queries.EDGES, edges=edge_ends(keys))
        return [_edge(*row) for row in rows]

    def outline(self, seqs: Sequence[int] | None = None, sources: Sequence[int] = ()) -> Outline:
        if seqs is not None:
            return outline_of(self.ask, seqs, sources)
        return read_outline(self.ask, list(self.pages()))

    def census(self) -> list[tuple[str, int, int]]:
        return [
            (NODE_TYPES[int(kind)].value if kind.isdigit() else kind.lower(), period * CENSUS_PERIOD, made)
            for page in self.pages()
            for kind, period, made in self.ask(
                queries.CENSUS, **page, types=TYPE_BITS, period=CENSUS_PERIOD // SECOND
            )[0]
        ]

    def pages(self) -> Iterator[dict[str, int]]:
        head = self.head()
        for first in range(0, head.next_seq if head else 0, _NODES_A_PAGE):
            yield {"first": first, "last": first + _NODES_A_PAGE}

    def record_key(self, kind: str, id_: str) -> str:
        return f"{self.name}/{kind}/{id_}"

    def log_key(self, version: int) -> str:
        return self.record_key("log", str(version % LOG_LENGTH))


def edge_ends(keys: Sequence[int]) -> list[list[Any]]:
    ends = ((unpack(key), key) for key in keys)
    return [[source, kind.name, target, lane, key] for (source, kind, target, lane), key in ends]


def _edge(
    key: int,
    weight: Any,
    seconds: Any,
    stated: bool | None,
    id_: Any,
    properties: str | None,
    created: int | None,
    updated: int | None,
) -> Edge:
    # An edge made by hand has none of our properties until the space is refreshed.
    return Edge(
        key,
        float(weight) if isinstance(weight, int | float) else 1.0,
        created or 0,
        (created or 0) if updated is None else updated,
        round((seconds or 0) * SECOND) if unpack(key)[1] is EdgeType.TYPICAL_IN else 0,
        stated=bool(stated),
        id=id_,
        properties=msgspec.json.decode(properties) if properties else None,
    )
