"""The backend that runs operations in this process, on a store."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from graphmem.core.errors import Conflict, Error
from graphmem.core.operation import Nothing, Operation, Q, R, Scope
from graphmem.core.settings import Settings
from graphmem.episodes.graph_updates import relabel_changes
from graphmem.episodes.handlers import HANDLERS as EPISODES
from graphmem.episodes.history_pages import SAVED_HISTORY
from graphmem.extraction.handlers import HANDLERS as EXTRACTION
from graphmem.facts.claims import follow_claims
from graphmem.facts.handlers import HANDLERS as FACTS
from graphmem.facts.repair import relabel_facts
from graphmem.graph.handlers import HANDLERS as GRAPH
from graphmem.ingest.handlers import HANDLERS as INGEST
from graphmem.notes.access_counts import AccessCounts, store_access_counts
from graphmem.notes.handlers import HANDLERS as NOTES
from graphmem.notes.mentions import link_written_notes
from graphmem.notes.text_pages import SAVED_TEXT, mark_reindexed_notes
from graphmem.prediction.handlers import HANDLERS as PREDICTION
from graphmem.questions.handlers import HANDLERS as QUESTIONS
from graphmem.recall.handlers import HANDLERS as RECALL
from graphmem.reflection.handlers import HANDLERS as REFLECTION
from graphmem.reflection.lessons import rebuild_lesson
from graphmem.replay.handlers import HANDLERS as REPLAY
from graphmem.space.access import Hooks, Indexes, Space
from graphmem.spatial.handlers import HANDLERS as SPATIAL
from graphmem.store import open_store
from graphmem.transfer.handlers import HANDLERS as TRANSFER
from graphmem.transfer.schema import RESTORE
from graphmem.upkeep.handlers import HANDLERS as UPKEEP
from graphmem.upkeep.showing import show, show_the_rest
from graphmem.watching.handlers import HANDLERS as WATCHING
from graphmem.world.handlers import HANDLERS as WORLD

_HANDLERS = dict(
    chain(
        GRAPH,
        NOTES,
        EPISODES,
        FACTS,
        EXTRACTION,
        WORLD,
        SPATIAL,
        REPLAY,
        PREDICTION,
        WATCHING,
        RECALL,
        QUESTIONS,
        REFLECTION,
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
        relabel_facts,
        mark_reindexed_notes,
    ],
    rebuilders=[rebuild_lesson],
    saved_indexes=[SAVED_HISTORY, SAVED_TEXT],
    show=show,
)
_MEGABYTE = 1_000_000


class LocalBackend:
    def __init__(self, store: str, auth: tuple[str, str] | None, settings: Settings, **neo4j: Any) -> None:
        self._settings = settings
        self.store = open_store(store, auth, **neo4j)
        self.indexes = Indexes(round(settings.index_budget_mb * _MEGABYTE))
        # If it is cut short, the next to open the store goes on.
        with suppress(Error):
            for name in self.store.upgrading():
                # An import that is unfinished shows its space when it ends.
                with suppress(Conflict):
                    self.space(Scope(name, settings)).run(show_the_rest, Nothing())

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        result: R = self.space(scope).run(_HANDLERS[operation], request)
        if self.store.has_cypher:
            header = self.indexes.header(scope.space)
            ends_import = operation is RESTORE and getattr(request, "space", None) is not None
            if ends_import or (header is not None and header.shown_below is not None):
                # The call has succeeded, and the next one tries again.
                with suppress(Error):
                    self.space(replace(scope, timezone=None)).run(show_the_rest, Nothing())
        return result

    def ping(self) -> None:
        """Raises unless the store answers."""
        self.store.reader("default").head()

    def spaces(self) -> list[str]:
        return self.store.spaces()

    def close(self) -> None:
        for name, index in self.indexes.loaded().items():
            if (counts := index.built(AccessCounts)) and counts.waiting:
                # Access counts are best-effort.
                with suppress(Error), self.space(Scope(name, self._settings)).writing() as draft:
                    store_access_counts(draft, everything=True)
        self.store.close()

    def space(self, scope: Scope) -> Space:
        return Space(self.store, self.indexes, scope, _HOOKS)
