"""Optimistic read: rank first, and check the version with the fetch, which saves a round trip."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from graphmem.core.operation import Scope
from graphmem.core.records import Header
from graphmem.index.index import Index
from graphmem.space.commit_log import is_current
from graphmem.space.snapshot import Snapshot
from graphmem.store.protocol import Reader

R = TypeVar("R")


class Stale(Exception):
    """Another worker has written, so the answer was dropped."""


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

    def __getattr__(self, name: str) -> Any:
        self.check()
        return getattr(self._store, name)

    def nodes(self, seqs: Sequence[int]) -> list[Any]:
        if self._asked:
            return self._store.nodes(seqs)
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
