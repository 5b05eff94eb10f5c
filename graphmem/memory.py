"""`graphmem.open`, and the handle that it returns."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import tzinfo
from typing import Any, Self

from graphmem.backends.embedding import with_embedder
from graphmem.core.errors import Conflict, Forbidden, InvalidInput
from graphmem.core.handle import Connection
from graphmem.core.operation import Backend, Nothing, Scope
from graphmem.core.settings import Settings, settings_from
from graphmem.core.times import zone_name
from graphmem.core.values import space_name
from graphmem.episodes.api import Episodes, ObservingMethods
from graphmem.facts.api import Facts
from graphmem.graph.api import Entities, Graph, GraphMethods
from graphmem.graph.schema import INFO
from graphmem.notes.api import NoteMethods, Notes
from graphmem.prediction.api import PredictionMethods
from graphmem.recall.api import RecallMethods
from graphmem.reflection.api import LessonMethods
from graphmem.replay.api import Experiences
from graphmem.transfer.api import TransferMethods
from graphmem.upkeep.api import UpkeepMethods
from graphmem.world.api import WorldMethods

DEFAULT_STORE = "graphmem.db"
DEFAULT_SPACE = "default"


class Memory(
    ObservingMethods,
    RecallMethods,
    WorldMethods,
    PredictionMethods,
    NoteMethods,
    GraphMethods,
    LessonMethods,
    TransferMethods,
    UpkeepMethods,
):
    """A thread-safe handle on one space. Make it with `graphmem.open`."""

    _owns_backend = False

    @property
    def name(self) -> str:
        """The name of the space."""
        return self._connection.scope.space

    @property
    def settings(self) -> Settings:
        return self._connection.scope.settings

    @property
    def episodes(self) -> Episodes:
        return Episodes(self._connection)

    @property
    def graph(self) -> Graph:
        return Graph(self._connection)

    @property
    def notes(self) -> Notes:
        return Notes(self._connection)

    @property
    def entities(self) -> Entities:
        return Entities(self._connection)

    @property
    def facts(self) -> Facts:
        return Facts(self._connection)

    @property
    def experiences(self) -> Experiences:
        return Experiences(self._connection)

    def space(self, name: str) -> "Memory":
        """A cheap handle on another space. It shares this one's connections, and closes with it."""
        return Memory(self._connection.with_scope(space=space_name(name)))

    def spaces(self) -> list[str]:
        """The names of the store's spaces that hold something. On a server, those that the key covers."""
        return self._connection.backend.spaces()

    def close(self) -> None:
        """Release the connections. Open frames stay open in the store."""
        if self._owns_backend:
            self._connection.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open(
    store: str | os.PathLike[str] | None = None,
    space: str | None = None,
    *,
    auth: tuple[str, str] | None = None,
    api_key: str | None = None,
    timezone: str | tzinfo | None = None,
    embedder: Any = None,
    settings: Settings | Mapping[str, Any] | None = None,
) -> Memory:
    """Open a space in a file, ":memory:", Neo4j ("bolt://…", "neo4j://…") or a server ("http://…").

    An argument that is left out comes from GRAPHMEM_STORE, GRAPHMEM_SPACE, GRAPHMEM_API_KEY,
    GRAPHMEM_TIMEZONE or GRAPHMEM_EMBEDDER, and `auth` from NEO4J_USERNAME and NEO4J_PASSWORD.
    The first write that has a `timezone` stores it in the space.
    """
    name = space_name(_given(space, "SPACE", DEFAULT_SPACE))
    scope = Scope(name, settings_from(settings), zone_name(_given(timezone, "TIMEZONE")))
    backend = _connect(
        _given(store, "STORE", DEFAULT_STORE), auth, _given(api_key, "API_KEY"), scope.settings
    )
    try:
        recorded = _check_space(backend, scope)
        memory = Memory(
            Connection(with_embedder(backend, _given(embedder, "EMBEDDER"), recorded, name), scope)
        )
    except BaseException:
        backend.close()
        raise
    memory._owns_backend = True
    return memory


def _given(value: Any, variable: str, default: str | None = None) -> Any:
    return value if value is not None else os.environ.get(f"GRAPHMEM_{variable}") or default


def _connect(store: Any, auth: tuple[str, str] | None, api_key: str | None, settings: Settings) -> Backend:
    if not isinstance(store, str | os.PathLike):
        raise InvalidInput(f"a store is a path or a URL, not a {type(store).__name__}")
    # Imported here, so that a program loads only the side that it uses.
    if str(store).lower().startswith(("http://", "https://")):
        from graphmem.backends.http import HttpBackend

        return HttpBackend(str(store), api_key)
    from graphmem.backends.local import LocalBackend

    return LocalBackend(os.fspath(store), auth, settings)


def _check_space(backend: Backend, scope: Scope) -> str | None:
    """Fails early if the store is out of reach or disagrees. Returns the space's embedder."""
    # A key may be good for other spaces, which `Memory.space` reaches.
    with suppress(Forbidden):
        info = backend.call(INFO, scope, Nothing())
        if None not in (info.timezone, scope.timezone) and info.timezone != scope.timezone:
            raise Conflict(
                f"space {scope.space!r} is in time zone {info.timezone}, not {scope.timezone}; "
                "open it without a time zone, and give times from elsewhere their offset"
            )
        return info.embedder
    return None
