"""The backend that runs operations in this process, on a store."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from graphmem.core.errors import Conflict, Error
from graphmem.core.operation import Nothing, Operation, Q, R, Scope
from graphmem.core.records import UNSETTLED
from graphmem.core.settings import Settings
from graphmem.engine.store import open_store
from graphmem.engine.transactions.access import Hooks, Indexes, Space, deferred
from graphmem.episodic.causes.following import follow_edits
from graphmem.episodic.causes.handlers import HANDLERS as CAUSES
from graphmem.episodic.episodes.graph_updates import relabel_changes
from graphmem.episodic.episodes.handlers import HANDLERS as EPISODES
from graphmem.episodic.episodes.history_pages import SAVED_HISTORY
from graphmem.episodic.episodes.schema import OBSERVE
from graphmem.episodic.history.handlers import HANDLERS as HISTORY
from graphmem.episodic.prediction.handlers import HANDLERS as PREDICTION
from graphmem.episodic.spatial.handlers import HANDLERS as SPATIAL
from graphmem.episodic.watching.handlers import HANDLERS as WATCHING
from graphmem.exchange.ingest.handlers import HANDLERS as INGEST
from graphmem.exchange.ingest.schema import APPLIED, LOG_ROWS
from graphmem.exchange.transfer.handlers import HANDLERS as TRANSFER
from graphmem.exchange.transfer.schema import RESTORE
from graphmem.procedural.lessons.handlers import HANDLERS as LESSONS
from graphmem.procedural.lessons.storing import rebuild_lesson
from graphmem.procedural.replay.handlers import HANDLERS as REPLAY
from graphmem.retrieval.context.handlers import HANDLERS as CONTEXT
from graphmem.retrieval.questions.handlers import HANDLERS as QUESTIONS
from graphmem.retrieval.recall.handlers import HANDLERS as RECALL
from graphmem.semantic.extraction.handlers import HANDLERS as EXTRACTION
from graphmem.semantic.facts.claims import follow_claims
from graphmem.semantic.facts.handlers import HANDLERS as FACTS
from graphmem.semantic.facts.repair import relabel_facts
from graphmem.semantic.graph.handlers import HANDLERS as GRAPH
from graphmem.semantic.graph.schema import INFO
from graphmem.semantic.notes.access_counts import AccessCounts, store_access_counts
from graphmem.semantic.notes.handlers import HANDLERS as NOTES
from graphmem.semantic.notes.mentions import link_written_notes
from graphmem.semantic.notes.text_pages import SAVED_TEXT, mark_reindexed_notes
from graphmem.upkeep.forgetting.old_receipts import upgrade_receipts
from graphmem.upkeep.handlers import HANDLERS as UPKEEP
from graphmem.upkeep.maintenance.handlers import HANDLERS as MAINTENANCE
from graphmem.upkeep.projection.properties import show, show_the_rest
from graphmem.upkeep.schema import ERASE

_HANDLERS = dict(
    chain(
        GRAPH,
        NOTES,
        EPISODES,
        FACTS,
        EXTRACTION,
        HISTORY,
        SPATIAL,
        REPLAY,
        PREDICTION,
        CAUSES,
        WATCHING,
        RECALL,
        QUESTIONS,
        CONTEXT,
        LESSONS,
        MAINTENANCE,
        INGEST,
        TRANSFER,
        UPKEEP,
    )
)
# The server makes a route of each.
OPERATIONS = list(_HANDLERS)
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
    rebuilders=[rebuild_lesson],
    saved_indexes=[SAVED_HISTORY, SAVED_TEXT],
    show=show,
)
# Opening a space, loading observations into it and erasing it ask nothing about its past.
_OBSERVING = (INFO, ERASE, OBSERVE, APPLIED, LOG_ROWS)
_RECONCILE = deferred("graphmem.upkeep.merging.reconciling", "reconcile")
_MEGABYTE = 1_000_000


class LocalBackend:
    def __init__(self, store: str, auth: tuple[str, str] | None, settings: Settings, **neo4j: Any) -> None:
        self._settings = settings
        self.store = open_store(store, auth, **neo4j)
        self.indexes = Indexes(round(settings.index_budget_mb * _MEGABYTE))
        # If it is cut short, the next to open the store goes on.
        with suppress(Error):
            for name in self.store.upgrading():
                # An import that is unfinished upgrades its space when it ends.
                with suppress(Conflict):
                    self._upgrade(Scope(name, settings))

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        observes = operation in _OBSERVING
        if not observes:
            self._reconcile(scope)
        result: R = self.space(scope).run(_HANDLERS[operation], request)
        # Only catching up may have shown that another worker left the past unsettled.
        if (
            not observes
            and self.indexes.header(scope.space)
            and self._reconcile(scope)
            and operation.access == "read"
        ):
            result = self.space(scope).run(_HANDLERS[operation], request)
        header = self.indexes.header(scope.space)
        ends_import = operation is RESTORE and getattr(request, "space", None) is not None
        is_unshown = self.store.has_cypher and header is not None and header.shown_below is not None
        if ends_import or is_unshown or (header is not None and header.old_receipts):
            # The call has succeeded, and the next one tries again.
            with suppress(Error):
                self._upgrade(replace(scope, timezone=None))
        return result

    def _reconcile(self, scope: Scope) -> bool:
        """Rewrites the sightings that the tracker has revised, and says whether there were any.

        Observing leaves that to the next call of another kind, so that a long run pays for it once.
        """
        header = self.indexes.header(scope.space) or self.store.reader(scope.space).head()
        if header is not None and UNSETTLED in header.counters:
            # A store that can't be written answers as the tracker left it.
            with suppress(Error):
                self.space(scope).run(_RECONCILE, Nothing())
                return True
        return False

    def _upgrade(self, scope: Scope) -> None:
        """Does what is left after an upgrade, an import or a refresh, in commits that each stand alone."""
        head = self.store.reader(scope.space).head()
        if head is not None and head.old_receipts:
            self.space(scope).run(upgrade_receipts, Nothing())
        if self.store.has_cypher:
            self.space(scope).run(show_the_rest, Nothing())

    def ping(self) -> None:
        """Raises unless the store answers."""
        self.store.reader("default").head()

    def spaces(self) -> list[str]:
        return self.store.spaces()

    def close(self) -> None:
        for name, index in self.indexes.loaded().items():
            self._reconcile(Scope(name, self._settings))
            if (counts := index.built(AccessCounts)) and counts.waiting:
                # Access counts are best-effort.
                with suppress(Error), self.space(Scope(name, self._settings)).writing() as draft:
                    store_access_counts(draft, everything=True)
        self.store.close()

    def space(self, scope: Scope) -> Space:
        return Space(self.store, self.indexes, scope, _HOOKS)
