"""Optimistic read: rank first, and check the version with the fetch, which saves a round trip."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from graphmem.core.edge_keys import Edge
from graphmem.core.operation import Scope
from graphmem.core.records import Header
from graphmem.engine.index.index import Index
from graphmem.engine.store.protocol import Reader
from graphmem.engine.transactions.commit_log import is_current
from graphmem.engine.transactions.retries import Stale
from graphmem.engine.transactions.snapshot import Snapshot

R = TypeVar("R")


def read_optimistically(index: Index, store: Reader, scope: Scope, answer: Callable[[Snapshot], R]) -> R:
    """No result and no error of `answer` comes out unless `index` proves to be current."""
    reader = _CheckingReader(index, store)
    try:
        result = answer(Snapshot(index, cast(Reader, reader), scope))
    except Exception:
        reader.check()
        raise
    reader.check()
    return result


class _CheckingReader:
    """Asks for the space's head along with the first nodes that are wanted."""

    def __init__(self, index: Index, store: Reader) -> None:
        self._index, self._store, self._asked = index, store, False
        self._later = same_epoch(index, store)

    def __getattr__(self, name: str) -> Any:
        self.check()
        return getattr(self._later, name)

    def nodes(self, seqs: Sequence[int]) -> list[Any]:
        if self._asked:
            return self._later.nodes(seqs)
        self._asked = True
        head, nodes = self._store.head_and_nodes(seqs)
        self._compare(head)
        return nodes

    def check(self) -> None:
        if not self._asked:
            self._asked = True
            self._compare(self._store.head())

    def _compare(self, head: Header | None) -> None:
        if not is_current(self._index, head):
            raise Stale


def same_epoch(index: Index, store: Reader) -> Reader:
    """`store`, which raises `Stale` rather than answer from a space that has been erased since `index`.

    After an erase the numbers start anew, so an old one would fetch an unrelated node.
    """
    return cast(Reader, _SameEpochReader(index.header.epoch, store))


class _SameEpochReader:
    def __init__(self, epoch: str, store: Reader) -> None:
        self._epoch, self._store = epoch, store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def nodes(self, seqs: Sequence[int]) -> list[Any]:
        head, nodes = self._store.head_and_nodes(seqs)
        return self._if_same(nodes, head)

    def get(self, kind: str | None, ids: Sequence[str]) -> list[Any]:
        found = self._store.get(kind, ids)
        return found and self._if_same(found, self._store.head())

    def edges(self, keys: Sequence[int]) -> list[Edge]:
        return self._if_same(self._store.edges(keys), self._store.head())

    def _if_same(self, found: list[Any], head: Header | None) -> list[Any]:
        if (head.epoch if head else "") != self._epoch:
            raise Stale
        return found
