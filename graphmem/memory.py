"""The entry point: `graphmem.open`, and the `Memory` handle that it returns."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import tzinfo
from typing import Any, Self

from graphmem.backends.embedding import with_embedder
from graphmem.backends.extracting import with_extractor
from graphmem.core.errors import Conflict, Forbidden, InvalidInput
from graphmem.core.handle import Connection
from graphmem.core.operation import Backend, Nothing, Scope
from graphmem.core.settings import Settings, settings_from
from graphmem.core.times import zone_name
from graphmem.core.values import space_name
from graphmem.episodic.buffering.api import BufferingMethods
from graphmem.episodic.causes.api import CauseMethods
from graphmem.episodic.episodes.api import Episodes, ObservingMethods
from graphmem.episodic.history.api import HistoryMethods
from graphmem.episodic.prediction.api import PredictionMethods
from graphmem.episodic.spatial.api import Places, SpatialMethods
from graphmem.episodic.watching.api import WatchMethods
from graphmem.exchange.ingest.api import DocumentMethods
from graphmem.exchange.transfer.api import TransferMethods
from graphmem.procedural.lessons.api import LessonMethods
from graphmem.procedural.replay.api import Experiences
from graphmem.retrieval.context.api import ContextMethods
from graphmem.retrieval.questions.api import QuestionMethods
from graphmem.retrieval.recall.api import RecallMethods
from graphmem.semantic.extraction.api import ExtractionMethods
from graphmem.semantic.facts.api import Facts
from graphmem.semantic.graph.api import Entities, Graph, GraphMethods
from graphmem.semantic.graph.schema import INFO
from graphmem.semantic.notes.api import NoteMethods, Notes
from graphmem.upkeep.api import UpkeepMethods
from graphmem.upkeep.maintenance.api import MaintenanceMethods

DEFAULT_STORE = "graphmem.db"
DEFAULT_SPACE = "default"


class Memory(
    ObservingMethods,
    BufferingMethods,
    RecallMethods,
    QuestionMethods,
    HistoryMethods,
    SpatialMethods,
    PredictionMethods,
    CauseMethods,
    WatchMethods,
    NoteMethods,
    DocumentMethods,
    ExtractionMethods,
    GraphMethods,
    LessonMethods,
    ContextMethods,
    MaintenanceMethods,
    TransferMethods,
    UpkeepMethods,
):
    """A thread-safe handle on one space. Make it with `graphmem.open`.

    A time is a datetime, a date, ISO 8601 text or Unix seconds. Without a zone it is in the space's time
    zone. A period runs from `since` up to, but not including, `until`. Labels match whatever their case and
    spacing, and have at most 1,000 characters. Ids and stream names have at most 256.

    Each method lists the errors that are particular to it. Any call that reaches the store, here or on a part
    such as `mem.facts`, may also raise those below.

    Raises:
        InvalidInput: An argument has the wrong type or is out of range, or the handle is closed.
        TooLarge: The request is past a server's size limit.
        Conflict: The space has another format, time zone or embedder, or an import into it is unfinished.
        Unauthorized: The password or API key is missing or wrong.
        Forbidden: The key doesn't allow this call, or this space.
        StoreUnavailable: The store is down, full or busy. Nothing was written, so retry.
        RateLimited: The API key is past its request rate. Wait, then retry.
        OutcomeUnknown: The connection broke during a commit. Resend with the same `id`.
    """

    _owns_backend = False

    @property
    def name(self) -> str:
        """The name of the space."""
        return self._connection.scope.space

    @property
    def settings(self) -> Settings:
        """The settings of this handle. They aren't stored in the space."""
        return self._connection.scope.settings

    @property
    def episodes(self) -> Episodes:
        """The methods that list, fetch and store episodes."""
        return Episodes(self._connection)

    @property
    def graph(self) -> Graph:
        """The methods that read and edit nodes and edges."""
        return Graph(self._connection)

    @property
    def notes(self) -> Notes:
        """The methods that list, fetch and correct notes."""
        return Notes(self._connection)

    @property
    def entities(self) -> Entities:
        """The registry of entities: their ids, names and aliases."""
        return Entities(self._connection)

    @property
    def places(self) -> Places:
        """The methods that define, list, rename and merge places on the map."""
        return Places(self._connection)

    @property
    def facts(self) -> Facts:
        """The methods that state and retrieve long-term facts."""
        return Facts(self._connection)

    @property
    def experiences(self) -> Experiences:
        """The long-term storage of experiences, with prioritised replay."""
        return Experiences(self._connection)

    def space(self, name: str) -> "Memory":
        """Get a handle on another space of the same store, without contacting the store.

        Args:
            name: 1 to 128 of letters, digits and `_.:-@+|='`. The space needn't exist yet.

        Returns:
            A handle that shares this one's connections and settings, and closes with it.

        Raises:
            InvalidInput: The name breaks that rule.
        """
        return Memory(self._connection.with_scope(space=space_name(name)))

    def spaces(self) -> list[str]:
        """List the store's spaces that hold something.

        Returns:
            Their names. On a server, only those that the API key covers.
        """
        return self._connection.backend.spaces()

    def close(self) -> None:
        """Release the connections. Open frames stay open in the store.

        On a handle from `space` it does nothing.
        """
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
    database: str | None = None,
    driver_options: Mapping[str, Any] | None = None,
    extractor: Any = None,
) -> Memory:
    """Open a space in a store.

    An argument that is left out comes from the environment variable named below, if that is set.

    Args:
        store: A SQLite file, ":memory:", Neo4j ("bolt://…", "neo4j://…") or a graphmem server ("http://…",
            "https://…"). By default GRAPHMEM_STORE, or "graphmem.db".
        space: 1 to 128 of letters, digits and `_.:-@+|='`. By default GRAPHMEM_SPACE, or "default".
        auth: Neo4j's (user, password). By default NEO4J_USERNAME and NEO4J_PASSWORD.
        api_key: A graphmem server's key. By default GRAPHMEM_API_KEY.
        timezone: A name such as "Europe/Madrid", or a `ZoneInfo`. The first write that has one stores it in
            the space. By default GRAPHMEM_TIMEZONE, or the space's own, or UTC.
        embedder: "minilm", "sentence-transformers:MODEL" or an `Embedder`. By default GRAPHMEM_EMBEDDER, or
            "minilm" if the space records it and the extra `embed` is installed, or none.
        settings: A `Settings`, or a dict such as {"step_limit": 50}. The rest come from GRAPHMEM_*.
        database: Neo4j's database. By default NEO4J_DATABASE, or "neo4j" if it exists, or the user's home.
        driver_options: Keywords for `neo4j.GraphDatabase.driver`, such as `trusted_certificates`.
        extractor: "spacy", "llm", a language model or an `Extractor`, to find the entities and facts in the
            text that is written. By default GRAPHMEM_EXTRACTOR, or none.

    Returns:
        A thread-safe handle. Close it, or use it in a `with` block.

    Raises:
        InvalidInput: The store, space name, time zone, embedder, extractor or a setting is not valid.
        Conflict: The space has another time zone, embedder or format.
        Unauthorized: The password or API key is missing or wrong.
        StoreUnavailable: The store can't be reached or used.
    """
    name = space_name(_given(space, "SPACE", DEFAULT_SPACE))
    scope = Scope(name, settings_from(settings), zone_name(_given(timezone, "TIMEZONE")))
    backend = _connect(
        _given(store, "STORE", DEFAULT_STORE),
        auth,
        _given(api_key, "API_KEY"),
        scope.settings,
        database,
        driver_options,
    )
    try:
        recorded = _check_space(backend, scope)
        extracting = with_extractor(backend, _given(extractor, "EXTRACTOR"))
        memory = Memory(
            Connection(with_embedder(extracting, _given(embedder, "EMBEDDER"), recorded, name), scope)
        )
    except BaseException:
        backend.close()
        raise
    memory._owns_backend = True
    return memory


def _given(value: Any, variable: str, default: str | None = None) -> Any:
    return value if value is not None else os.environ.get(f"GRAPHMEM_{variable}") or default


def _connect(
    store: Any,
    auth: tuple[str, str] | None,
    api_key: str | None,
    settings: Settings,
    database: Any,
    options: Any,
) -> Backend:
    if not isinstance(store, str | os.PathLike):
        raise InvalidInput(f"a store is a path or a URL, not a {type(store).__name__}")
    if not isinstance(database, str | None) or not isinstance(options, Mapping | None):
        raise InvalidInput("database is a name, and driver_options a dict of the Neo4j driver's keywords")
    if (database or options) and not re.match(r"(?i)(bolt|neo4j)[+\w]*://", str(store)):
        raise InvalidInput("database and driver_options are for a store at bolt:// or neo4j://")
    # Imported here, so that a program loads only the side that it uses.
    if str(store).lower().startswith(("http://", "https://")):
        from graphmem.backends.http import HttpBackend

        return HttpBackend(str(store), api_key)
    from graphmem.backends.local import LocalBackend

    return LocalBackend(os.fspath(store), auth, settings, database=database, driver_options=options)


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
