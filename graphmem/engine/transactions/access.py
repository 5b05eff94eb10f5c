"""Gives handlers a space to read or write, and keeps the spaces' indexes within their memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

from graphmem.core.errors import Conflict, Error
from graphmem.core.operation import Operation, Q, R, Scope
from graphmem.core.records import IMPORTING, Header
from graphmem.engine.index.index import Index, Update
from graphmem.engine.store.protocol import Changeset, Reader, Store
from graphmem.engine.transactions import commit_log
from graphmem.engine.transactions.census import keep_census
from graphmem.engine.transactions.draft import Draft, Rebuilder
from graphmem.engine.transactions.optimistic_read import read_optimistically, same_epoch
from graphmem.engine.transactions.retries import Stale, Unsaved
from graphmem.engine.transactions.saved_graph import is_behind, keep_graph
from graphmem.engine.transactions.segments import SavedIndex, keep_saved
from graphmem.engine.transactions.snapshot import Snapshot

# An answer from a stale index is wasted, so this many reads after another worker's write are not optimistic.
WARY_READS = 8

S = TypeVar("S", bound=Snapshot)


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

    def header(self, space: str) -> Header | None:
        """That of the space's index, if one is loaded."""
        index = getattr(self._slots.get(space), "index", None)
        return None if index is None else index.header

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
    # Brought up to date after those, in the same commit.
    saved_indexes: Sequence[SavedIndex]
    # Last of all, where the store has Cypher, it adds to the commit what that is to see.
    show: Callable[[Draft, Changeset], None]


class Space:
    """What a handler is given."""

    def __init__(self, store: Store, indexes: Indexes, scope: Scope, hooks: Hooks) -> None:
        self.store = store
        self.scope = scope
        self._indexes = indexes
        self.hooks = hooks
        self._holds_still = self._has_tried_saving = False

    def run(self, handler: Callable[["Space", Q], R], request: Q) -> R:
        """The handler's answer. It runs again if another worker got in its way, or an index must be saved."""
        while True:
            try:
                return handler(self, request)
            except Stale:
                if self._holds_still:
                    raise Error(
                        f"a saved index of space {self.scope.space!r} is damaged; run `graphmem refresh`"
                    ) from None
                self._holds_still = True
            except Unsaved:
                # A store that can't be written is answered from RAM.
                with suppress(Error):
                    self.save_indexes()
                self._has_tried_saving = True

    def save_indexes(self) -> None:
        """Saves what is left to save, in commits that each stand alone."""
        behind = True
        while behind:
            with self.writing() as draft:
                draft.saves_indexes = True
            behind = any(saved.behind for saved in draft.header.saved.values())

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """Costs one round trip, unless another worker has written."""
        name = self.scope.space
        with self._indexes.held(name) as slot:
            if not self._holds_still:
                yield self._latest(slot)
                return
            with self.store.transaction(name, write=False) as transaction:
                yield self._prepared(Snapshot(_catch_up(slot, transaction), transaction, self.scope))

    def read(self, answer: Callable[[Snapshot], R]) -> R:
        """As `reading`, but loading the answer's nodes costs no second round trip.

        `answer` may be run twice, and must change nothing before it has loaded nodes.
        """
        with self._indexes.held(self.scope.space) as slot:
            if slot.index is not None and not (slot.wary or self._holds_still):
                with suppress(Stale):
                    reader = self.store.reader(self.scope.space)
                    return read_optimistically(
                        slot.index, reader, self.scope, lambda s: answer(self._prepared(s))
                    )
            with self.reading() as snapshot:
                return answer(snapshot)

    def _latest(self, slot: _Slot) -> Snapshot:
        reader, index = self.store.reader(self.scope.space), slot.index
        if index is not None and commit_log.is_current(index, reader.head()):
            slot.wary = max(slot.wary - 1, 0)
        else:
            slot.wary = 0 if index is None else WARY_READS
            with self.store.transaction(self.scope.space, write=False) as transaction:
                index = _catch_up(slot, transaction)
        return self._prepared(Snapshot(index, same_epoch(index, reader), self.scope))

    def _prepared(self, snapshot: S) -> S:
        snapshot.wants_saved_indexes = not self._has_tried_saving
        return snapshot

    @contextmanager
    def rehearsing(self) -> Iterator[Draft]:
        """A draft that is never committed, and that keeps no writer of a file waiting."""
        name = self.scope.space
        with self._indexes.held(name) as slot, self.store.transaction(name, write=False) as transaction:
            yield self._draft(slot, transaction)

    def _draft(self, slot: _Slot, store: Reader) -> Draft:
        return self._prepared(Draft(_catch_up(slot, store), store, self.scope, self.hooks.rebuilders))

    @contextmanager
    def writing(self) -> Iterator[Draft]:
        """Locks the space, catches up, and commits the draft unless the block raises."""
        name = self.scope.space
        with self._indexes.held(name) as slot, self.store.transaction(name, write=True) as transaction:
            draft = self._draft(slot, transaction)
            yield draft
            # What the hooks need of an unsaved index, they build in RAM.
            draft.wants_saved_indexes = False
            for hook in self.hooks.before_commit:
                hook(draft)
            keep_saved(draft, self.hooks.saved_indexes)
            is_due = draft.saves_indexes and (draft.header.census is None or is_behind(draft.index))
            if changes := draft.changeset(even_if_empty=is_due):
                keep_graph(draft.index, changes, everything=draft.saves_indexes)
                keep_census(draft, changes)
                if self.store.has_cypher:
                    self.hooks.show(draft, changes)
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


def deferred(module: str, name: str) -> Callable[[Space, Any], Any]:
    """A handler whose module is imported when it first runs, since its libraries are slow to load."""
    return lambda space, request: getattr(import_module(module), name)(space, request)


def handler(operation: Operation[Q, R], run: Callable[[Space, Q], R]) -> Handler:
    """Pairs an operation with the function that runs it, so that the type checker compares the two."""
    return operation, run
