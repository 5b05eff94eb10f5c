"""Gives handlers a space to read or write, and keeps the spaces' indexes within their memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from graphmem.core.errors import Conflict
from graphmem.core.operation import Operation, Q, R, Scope
from graphmem.core.records import IMPORTING, Header
from graphmem.index.index import Index, Update
from graphmem.space import commit_log
from graphmem.space.draft import Draft, Rebuilder
from graphmem.space.optimistic_read import Stale, read_optimistically
from graphmem.space.snapshot import Snapshot
from graphmem.store.protocol import Reader, Store

# An answer from a stale index is wasted, so this many reads after another worker's write are not optimistic.
WARY_READS = 8


@dataclass
class _Slot:
    # Readers take it too, because an index sorts its recent writes when it is read.
    lock: threading.RLock = field(default_factory=threading.RLock)
    index: Index | None = None
    nbytes: int = 0
    users: int = 0
    # How many more reads ask first whether another worker has written.
    wary: int = 0


class Indexes:
    """One index a space, built on first use. The least recently used are dropped past `budget` bytes."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.nbytes = 0
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._slots)

    def loaded(self) -> dict[str, Index]:
        with self._lock:
            return {space: slot.index for space, slot in self._slots.items() if slot.index}

    @contextmanager
    def held(self, space: str) -> Iterator[_Slot]:
        with self._lock:
            slot = self._slots.get(space) or self._slots.setdefault(space, _Slot())
            self._slots.move_to_end(space)
            slot.users += 1
        nbytes = slot.nbytes
        try:
            with slot.lock:
                try:
                    yield slot
                finally:
                    nbytes = slot.index.nbytes if slot.index else 0
        finally:
            self._release(space, slot, nbytes)

    def _release(self, space: str, slot: _Slot, nbytes: int) -> None:
        with self._lock:
            slot.users -= 1
            self.nbytes += nbytes - slot.nbytes
            slot.nbytes = nbytes
            if not nbytes and not slot.users:
                del self._slots[space]
            while self.nbytes > self.budget:
                idle = next((name for name, s in self._slots.items() if not s.users and name != space), None)
                if idle is None:
                    break
                self.nbytes -= self._slots.pop(idle).nbytes


@dataclass(frozen=True)
class Hooks:
    """How capabilities keep in step with what others write. `backends/local.py` lists them."""

    # Run on every draft, in this order, just before it is committed.
    before_commit: Sequence[Callable[[Draft], None]]
    rebuilders: Sequence[Rebuilder]


class Space:
    """What a handler is given."""

    def __init__(self, store: Store, indexes: Indexes, scope: Scope, hooks: Hooks) -> None:
        self.store = store
        self.scope = scope
        self._indexes = indexes
        self._hooks = hooks

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """Costs one round trip, unless another worker has written."""
        with self._indexes.held(self.scope.space) as slot:
            yield self._latest(slot)

    def read(self, answer: Callable[[Snapshot], R]) -> R:
        """As `reading`, but loading the answer's nodes costs no second round trip.

        `answer` may be run twice, and must change nothing before it has loaded nodes.
        """
        with self._indexes.held(self.scope.space) as slot:
            if slot.index is not None and not slot.wary:
                with suppress(Stale):
                    return read_optimistically(
                        slot.index, self.store.reader(self.scope.space), self.scope, answer
                    )
            return answer(self._latest(slot))

    def _latest(self, slot: _Slot) -> Snapshot:
        reader = self.store.reader(self.scope.space)
        if slot.index is not None and commit_log.is_current(slot.index, reader.head()):
            slot.wary = max(slot.wary - 1, 0)
            return Snapshot(slot.index, reader, self.scope)
        slot.wary = 0 if slot.index is None else WARY_READS
        with self.store.transaction(self.scope.space, write=False) as transaction:
            return Snapshot(_catch_up(slot, transaction), reader, self.scope)

    @contextmanager
    def writing(self) -> Iterator[Draft]:
        """Locks the space, catches up, and commits the draft unless the block raises."""
        name = self.scope.space
        with self._indexes.held(name) as slot, self.store.transaction(name, write=True) as transaction:
            draft = Draft(_catch_up(slot, transaction), transaction, self.scope, self._hooks.rebuilders)
            yield draft
            for hook in self._hooks.before_commit:
                hook(draft)
            if changes := draft.changeset():
                update = commit_log.update_of(changes)
                changes.log_entry = commit_log.log_entry(update)
                transaction.commit(changes)
                _apply(slot, draft.index, update)

    def erase(self) -> None:
        with self._indexes.held(self.scope.space) as slot:
            slot.index = None
            self.store.erase(self.scope.space)


def refuse_unfinished_import(head: Header | None) -> None:
    if head is not None and IMPORTING in head.counters:
        raise Conflict("an import into this space is unfinished; run it again, or erase the space")


def _catch_up(slot: _Slot, store: Reader) -> Index:
    head, index = store.head(), slot.index
    refuse_unfinished_import(head)
    if index is not None and commit_log.is_current(index, head):
        return index
    if index is not None and (update := commit_log.missed(index, store, head)):
        return _apply(slot, index, update)
    slot.index = index = None
    slot.index = commit_log.load(store, head)
    return slot.index


def _apply(slot: _Slot, index: Index, update: Update) -> Index:
    # An index that is interrupted half way must not be used again.
    slot.index = None
    index.apply(update)
    slot.index = index
    return index


Handler = tuple[Operation[Any, Any], Callable[[Space, Any], Any]]
Handlers = list[Handler]


def handler(operation: Operation[Q, R], run: Callable[[Space, Q], R]) -> Handler:
    """Pairs an operation with the function that runs it, so that the type checker compares the two."""
    return operation, run
