"""The backend that runs operations in this process, on a store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from graphmem.core.batches import BATCH_ITEMS
from graphmem.core.errors import Conflict, Error
from graphmem.core.operation import Nothing, Operation, Q, R, Scope
from graphmem.core.records import LATE_FRAMES, REVISED, NoteRecord
from graphmem.core.settings import Settings
from graphmem.engine.store import open_store
from graphmem.engine.transactions.access import Handler, Hooks, Indexes, Space, deferred
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.buffering.schema import OBSERVE_QUEUED
from graphmem.episodic.causes.following import follow_edits
from graphmem.episodic.episodes.graph_updates import relabel_changes
from graphmem.episodic.episodes.history_pages import SAVED_HISTORY
from graphmem.episodic.episodes.schema import OBSERVE
from graphmem.episodic.spatial.revisions import is_regrouping_due
from graphmem.exchange.ingest.schema import APPLIED, LOG_ROWS
from graphmem.exchange.transfer.schema import RESTORE
from graphmem.semantic.facts.claims import follow_claims
from graphmem.semantic.facts.repair import relabel_facts
from graphmem.semantic.notes.access_counts import AccessCounts, store_access_counts
from graphmem.semantic.notes.mentions import link_written_notes
from graphmem.semantic.notes.text_pages import SAVED_TEXT, mark_reindexed_notes
from graphmem.upkeep.projection.properties import show, show_the_rest
from graphmem.upkeep.schema import ERASE

# The capabilities whose handlers are loaded at once, so that no control loop waits for an import.
_AT_ONCE = (
    "semantic.graph",
    "semantic.notes",
    "episodic.episodes",
    "episodic.spatial",
    "retrieval.recall",
    "episodic.history",
    "episodic.buffering",
)
# The others are searched for an operation: first the one that declares its request, then in this order.
_ON_DEMAND = (
    "retrieval.questions",
    "semantic.facts",
    "episodic.prediction",
    "episodic.causes",
    "episodic.watching",
    "exchange.ingest",
    "exchange.transfer",
    "procedural.lessons",
    "procedural.replay",
    "retrieval.context",
    "semantic.extraction",
    "upkeep",
    "upkeep.maintenance",
)


def _handlers_of(capabilities: Iterable[str]) -> Iterator[Handler]:
    for capability in capabilities:
        yield from import_module(f"graphmem.{capability}.handlers").HANDLERS


def operations() -> list[Operation[Any, Any]]:
    """All of them. The server makes a route of each."""
    return [operation for operation, _ in _handlers_of(_AT_ONCE + _ON_DEMAND)]


def _handler(operation: Operation[Q, R]) -> Callable[[Space, Q], R]:
    if operation not in _HANDLERS:
        likely = [each for each in _ON_DEMAND if operation.request.__module__ == f"graphmem.{each}.schema"]
        handlers = _handlers_of([*likely, *_ON_DEMAND])
        _HANDLERS[operation] = next(run for own, run in handlers if own is operation)
    return _HANDLERS[operation]


def _rebuild_lesson(draft: Draft, note: NoteRecord) -> bool:
    from graphmem.procedural.lessons.storing import rebuild_lesson

    return rebuild_lesson(draft, note)


def _ends_load(operation: Operation[Any, Any], request: Any) -> bool:
    """Whether it is the last batch of an `observe_many` or an ingest, whose other batches are full."""
    rows = request.root if operation is OBSERVE else request.forms if operation is LOG_ROWS else None
    return isinstance(rows, list) and len(rows) < BATCH_ITEMS


_HANDLERS = dict(_handlers_of(_AT_ONCE))
_HOOKS = Hooks(
    before_commit=[
        link_written_notes,
        follow_claims,
        store_access_counts,
        relabel_changes,
        follow_edits,
        relabel_facts,
        mark_reindexed_notes,
    ],
    rebuilders=[_rebuild_lesson],
    saved_indexes=[SAVED_HISTORY, SAVED_TEXT],
    show=show,
)
# These writes add observations or prepare for that, so they needn't wait for the past to be rewritten.
_OBSERVING = (ERASE, OBSERVE, OBSERVE_QUEUED, APPLIED, LOG_ROWS)
_REVISE = deferred("graphmem.upkeep.merging.reconciling", "apply_revisions")
_FIT_IN = deferred("graphmem.upkeep.merging.reconciling", "fit_in_late_frames")
_UPGRADE_RECEIPTS = deferred("graphmem.upkeep.forgetting.old_receipts", "upgrade_receipts")
_MEGABYTE = 1_000_000


class LocalBackend:
    def __init__(self, store: str, auth: tuple[str, str] | None, settings: Settings, **neo4j: Any) -> None:
        self._settings = settings
        self.store = open_store(store, auth, **neo4j)
        self.indexes = Indexes(round(settings.index_budget_mb * _MEGABYTE))
        # The spaces in which this backend's writes have left late frames, to be fitted in before it closes.
        self._unfitted: set[str] = set()
        # If it is cut short, the next to open the store goes on.
        with suppress(Error):
            for name in self.store.upgrading():
                # An import that is unfinished upgrades its space when it ends.
                with suppress(Conflict):
                    self._upgrade(Scope(name, settings))

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        writes = operation.access == "write"
        if edits := writes and operation not in _OBSERVING:
            self._reconcile(scope, regroups=True)
        result: R = self.space(scope).run(_handler(operation), request)
        if writes and (header := self.indexes.header(scope.space)):
            is_due = is_regrouping_due(header, has_ended=_ends_load(operation, request))
            self._reconcile(scope, regroups=edits or is_due)
        header = self.indexes.header(scope.space)
        ends_import = operation is RESTORE and getattr(request, "space", None) is not None
        is_unshown = self.store.has_cypher and header is not None and header.shown_below is not None
        if ends_import or is_unshown or (header is not None and header.old_receipts):
            # The call has succeeded, and the next one tries again.
            with suppress(Error):
                self._upgrade(replace(scope, timezone=None))
        return result

    def _reconcile(self, scope: Scope, *, regroups: bool) -> None:
        """Rewrites the sightings that the tracker has revised, and fits in late frames if it `regroups`."""
        header = self.indexes.header(scope.space) or self.store.reader(scope.space).head()
        counters = header.counters if header else {}
        if LATE_FRAMES in counters:
            self._unfitted.add(scope.space)
        if REVISED in counters or (regroups and LATE_FRAMES in counters):
            # The caller's own write stands, and the next one tries again.
            with suppress(Error):
                self.space(scope).run(_FIT_IN if regroups else _REVISE, Nothing())

    def _upgrade(self, scope: Scope) -> None:
        """Does what is left after an upgrade, an import or a refresh, in commits that each stand alone."""
        head = self.store.reader(scope.space).head()
        if head is not None and head.old_receipts:
            self.space(scope).run(_UPGRADE_RECEIPTS, Nothing())
        if self.store.has_cypher:
            self.space(scope).run(show_the_rest, Nothing())

    def ping(self) -> None:
        """Raises unless the store answers."""
        self.store.reader("default").head()

    def spaces(self) -> list[str]:
        return self.store.spaces()

    def close(self) -> None:
        for name in sorted(self._unfitted):
            with suppress(Error):
                self._reconcile(Scope(name, self._settings), regroups=True)
        self._unfitted.clear()
        for name, index in self.indexes.loaded().items():
            if (counts := index.built(AccessCounts)) and counts.waiting:
                # Access counts are best-effort.
                with suppress(Error), self.space(Scope(name, self._settings)).writing() as draft:
                    store_access_counts(draft, everything=True)
        self.store.close()

    def space(self, scope: Scope) -> Space:
        return Space(self.store, self.indexes, scope, _HOOKS)
