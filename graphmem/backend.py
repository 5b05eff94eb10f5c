"""The backend that runs operations in this process, on a store."""

from contextlib import suppress

# Importing a capability registers its handlers.
import graphmem.episodic
import graphmem.facts
import graphmem.files
import graphmem.graph
import graphmem.notes
import graphmem.reflection
import graphmem.replay
import graphmem.space.retrieval
import graphmem.upkeep  # noqa: F401
from graphmem.model.errors import Error
from graphmem.model.operation import Operation, Q, R, Scope
from graphmem.model.settings import Settings
from graphmem.space.access import HANDLERS, Indexes, Space
from graphmem.space.uses import Uses, store_uses
from graphmem.store import open_store

_MEGABYTE = 1_000_000


class LocalBackend:
    def __init__(self, store: str, auth: tuple[str, str] | None, settings: Settings) -> None:
        self._settings = settings
        self.store = open_store(store, auth)
        self.indexes = Indexes(round(settings.index_budget_mb * _MEGABYTE))

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        result: R = HANDLERS[operation.name](Space(self.store, self.indexes, scope), request)
        return result

    def ping(self) -> None:
        """Raises unless the store answers."""
        self.store.reader("default").head()

    def spaces(self) -> list[str]:
        return self.store.spaces()

    def close(self) -> None:
        for name, index in self.indexes.loaded().items():
            if (uses := index.built(Uses)) and uses.waiting:
                # Access counts are best-effort.
                space = Space(self.store, self.indexes, Scope(name, self._settings))
                with suppress(Error), space.writing() as draft:
                    store_uses(draft, everything=True)
        self.store.close()
