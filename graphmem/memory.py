"""`graphmem.open`, and the handle that it returns."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from typing import Any, Self

from graphmem.embedding import with_embedder
from graphmem.facade.episodes import Episodes
from graphmem.facade.facts import FactMethods
from graphmem.facade.graph import Graph
from graphmem.facade.lessons import LessonMethods
from graphmem.facade.notes import NoteMethods
from graphmem.facade.observing import ObservingMethods
from graphmem.facade.prediction import PredictionMethods
from graphmem.facade.recall import RecallMethods
from graphmem.facade.replay import ReplayMethods
from graphmem.facade.transfer import TransferMethods
from graphmem.facade.upkeep import UpkeepMethods
from graphmem.facade.world import WorldMethods
from graphmem.model.errors import Conflict, Forbidden, InvalidInput
from graphmem.model.graph import INFO
from graphmem.model.operation import Backend, Nothing, Scope
from graphmem.model.settings import Settings, settings_from
from graphmem.model.times import zone_name
from graphmem.model.values import space_name

DEFAULT_STORE = "graphmem.db"
DEFAULT_SPACE = "default"


class Memory(
    ObservingMethods,
    RecallMethods,
    WorldMethods,
    PredictionMethods,
    NoteMethods,
    FactMethods,
    ReplayMethods,
    LessonMethods,
    TransferMethods,
    UpkeepMethods,
):
    """A thread-safe handle on one space. Make it with `graphmem.open`."""

    _owns_backend = False

    @property
    def name(self) -> str:
        """The name of the space."""
        return self._scope.space

    @property
    def settings(self) -> Settings:
        return self._scope.settings

    @property
    def episodes(self) -> Episodes:
        return Episodes(self._backend, self._scope)

    @property
    def graph(self) -> Graph:
        return Graph(self._backend, self._scope)

    def space(self, name: str) -> "Memory":
        """A cheap handle on another space. It shares this one's connections, and closes with it."""
        return Memory(self._backend, replace(self._scope, space=space_name(name)))

    def spaces(self) -> list[str]:
        """The names of the store's spaces that hold something. On a server, those that the key covers."""
        return self._backend.spaces()

    def close(self) -> None:
        """Release the connections. Open frames stay open in the store."""
        if self._owns_backend:
            self._backend.close()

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
        memory = Memory(with_embedder(backend, _given(embedder, "EMBEDDER"), recorded, name), scope)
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
        from graphmem.client import HttpBackend

        return HttpBackend(str(store), api_key)
    from graphmem.backend import LocalBackend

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
