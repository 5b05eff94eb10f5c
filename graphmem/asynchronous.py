"""The asyncio interface: `open_async` and `AsyncMemory`, which run each call in a worker thread."""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Generator, Iterable
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from graphmem.core.handle import connection_of
from graphmem.core.settings import Settings
from graphmem.episodic.buffering.api import CAPACITY
from graphmem.episodic.buffering.awaitable import AsyncBufferedWriter
from graphmem.episodic.episodes.api import Episodes
from graphmem.episodic.spatial.api import Places
from graphmem.episodic.watching.api import AsyncWatcher
from graphmem.episodic.watching.schema import ALERT_THRESHOLD
from graphmem.memory import Memory, open
from graphmem.procedural.replay.api import Experiences
from graphmem.semantic.facts.api import Facts
from graphmem.semantic.graph.api import Entities, Graph
from graphmem.semantic.notes.api import Notes

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")


class _Awaitable(Generic[S]):
    def __init__(self, sync: S) -> None:
        self.sync = sync


def _blocking(value: Any) -> Any:
    """Returns an argument with blocking handles in place of awaitable ones."""
    if type(value) in (list, tuple) and value and any(isinstance(each, _Awaitable) for each in value):
        return [_blocking(each) for each in value]
    return value.sync if isinstance(value, _Awaitable) else value


def _awaited(
    method: Callable[Concatenate[S, P], R],
) -> Callable[Concatenate[_Awaitable[S], P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(self: _Awaitable[S], /, *args: Any, **kwargs: Any) -> R:
        plain = {name: _blocking(value) for name, value in kwargs.items()}
        return await asyncio.to_thread(functools.partial(method, self.sync, *args, **plain))

    return call


class AsyncEpisodes(_Awaitable[Episodes]):
    """The methods of `Memory.episodes`, awaitable."""

    store = _awaited(Episodes.store)
    get = _awaited(Episodes.get)
    count = _awaited(Episodes.count)
    list_all = _awaited(Episodes.list_all)
    list_by_location = _awaited(Episodes.list_by_location)
    list_recent = _awaited(Episodes.list_recent)
    before = _awaited(Episodes.before)
    after = _awaited(Episodes.after)


class AsyncGraph(_Awaitable[Graph]):
    """The methods of `Memory.graph`, awaitable."""

    add_node = _awaited(Graph.add_node)
    get_node = _awaited(Graph.get_node)
    get_nodes_by_type = _awaited(Graph.get_nodes_by_type)
    find = _awaited(Graph.find)
    update_node = _awaited(Graph.update_node)
    add_edge = _awaited(Graph.add_edge)
    link = _awaited(Graph.link)
    get_edge = _awaited(Graph.get_edge)
    get_edges_from = _awaited(Graph.get_edges_from)
    get_edges_to = _awaited(Graph.get_edges_to)
    get_edges_between = _awaited(Graph.get_edges_between)
    update_edge_weight = _awaited(Graph.update_edge_weight)
    to_networkx = _awaited(Graph.to_networkx)


class AsyncNotes(_Awaitable[Notes]):
    """The methods of `Memory.notes`, awaitable."""

    get = _awaited(Notes.get)
    list_all = _awaited(Notes.list_all)
    list_recent = _awaited(Notes.list_recent)
    list_keys = _awaited(Notes.list_keys)
    list_by_keys = _awaited(Notes.list_by_keys)
    correct = _awaited(Notes.correct)


class AsyncEntities(_Awaitable[Entities]):
    """The methods of `Memory.entities`, awaitable."""

    create = _awaited(Entities.create)
    add_name = _awaited(Entities.add_name)
    resolve = _awaited(Entities.resolve)
    get = _awaited(Entities.get)
    find = _awaited(Entities.find)
    merge = _awaited(Entities.merge)


class AsyncPlaces(_Awaitable[Places]):
    """The methods of `Memory.places`, awaitable."""

    define = _awaited(Places.define)
    from_map = _awaited(Places.from_map)
    list_all = _awaited(Places.list_all)
    rename = _awaited(Places.rename)
    merge = _awaited(Places.merge)


class AsyncFacts(_Awaitable[Facts]):
    """The methods of `Memory.facts`, awaitable."""

    add = _awaited(Facts.add)
    add_many = _awaited(Facts.add_many)
    declare = _awaited(Facts.declare)
    retire = _awaited(Facts.retire)
    get = _awaited(Facts.get)
    match = _awaited(Facts.match)
    query = _awaited(Facts.query)
    similar = _awaited(Facts.similar)
    attend = _awaited(Facts.attend)
    embed = _awaited(Facts.embed)
    embeddings = _awaited(Facts.embeddings)


class AsyncExperiences(_Awaitable[Experiences]):
    """The methods of `Memory.experiences`, awaitable."""

    save_experiences = _awaited(Experiences.save_experiences)
    load_experiences = _awaited(Experiences.load_experiences)
    sample = _awaited(Experiences.sample)
    update_priorities = _awaited(Experiences.update_priorities)


class AsyncMemory(_Awaitable[Memory]):
    """`Memory` with awaitable methods. Make it with `graphmem.open_async`.

    Arguments, results and errors are those of `Memory`. Cancelling a call doesn't undo it.

    Args:
        sync: The blocking handle to wrap. It stays available as `.sync`.
    """

    observe = _awaited(Memory.observe)
    observe_many = _awaited(Memory.observe_many)
    frame = _awaited(Memory.frame)
    freeze = _awaited(Memory.freeze)
    recall = _awaited(Memory.recall)
    ask = _awaited(Memory.ask)
    where = _awaited(Memory.where)
    timeline = _awaited(Memory.timeline)
    contents = _awaited(Memory.contents)
    changes = _awaited(Memory.changes)
    spans = _awaited(Memory.spans)
    measure = _awaited(Memory.measure)
    define_state = _awaited(Memory.define_state)
    near = _awaited(Memory.near)
    instances = _awaited(Memory.instances)
    search = _awaited(Memory.search)
    correct_poses = _awaited(Memory.correct_poses)
    place_at = _awaited(Memory.place_at)
    route = _awaited(Memory.route)
    predict = _awaited(Memory.predict)
    unusual = _awaited(Memory.unusual)
    learn = _awaited(Memory.learn)
    causes = _awaited(Memory.causes)
    why = _awaited(Memory.why)
    routines = _awaited(Memory.routines)
    name_routine = _awaited(Memory.name_routine)
    remember = _awaited(Memory.remember)
    remember_many = _awaited(Memory.remember_many)
    reembed = _awaited(Memory.reembed)
    remember_document = _awaited(Memory.remember_document)
    extract = _awaited(Memory.extract)
    reflect = _awaited(Memory.reflect)
    lessons = _awaited(Memory.lessons)
    context = _awaited(Memory.context)
    maintain = _awaited(Memory.maintain)
    export = _awaited(Memory.export)
    import_ = _awaited(Memory.import_)
    stats = _awaited(Memory.stats)
    growth = _awaited(Memory.growth)
    forget = _awaited(Memory.forget)
    erase = _awaited(Memory.erase)
    check = _awaited(Memory.check)
    refresh = _awaited(Memory.refresh)
    spaces = _awaited(Memory.spaces)
    close = _awaited(Memory.close)

    def __init__(self, sync: Memory) -> None:
        super().__init__(sync)
        self.name: str = sync.name
        self.settings: Settings = sync.settings
        self.episodes = AsyncEpisodes(sync.episodes)
        self.graph = AsyncGraph(sync.graph)
        self.notes = AsyncNotes(sync.notes)
        self.entities = AsyncEntities(sync.entities)
        self.places = AsyncPlaces(sync.places)
        self.facts = AsyncFacts(sync.facts)
        self.experiences = AsyncExperiences(sync.experiences)

    def space(self, name: str) -> "AsyncMemory":
        """Get a handle on another space of the same store. This method is not awaited.

        Args:
            name: 1 to 128 of letters, digits and `_.:-@+|='`. The space needn't exist yet.

        Returns:
            A handle that shares this one's connections and settings, and closes with it.

        Raises:
            InvalidInput: The name breaks that rule.
        """
        return AsyncMemory(self.sync.space(name))

    def buffered(self, capacity: int = CAPACITY) -> AsyncBufferedWriter:
        """Get a writer that queues observations, as `Memory.buffered` does, for `async with`.

        Args:
            capacity: How many observations may be queued before `observe` waits.

        Returns:
            The writer. The end of its block waits until all is durable.
        """
        return AsyncBufferedWriter(self.sync.buffered(capacity))

    def watch(
        self,
        kinds: str | Iterable[str] | None = None,
        after: str | None = None,
        timeout: float | None = None,
        *,
        threshold: float = ALERT_THRESHOLD,
    ) -> AsyncWatcher:
        """Follow what happens in the space, with `async for`. It holds no thread while it waits.

        Args:
            kinds: Any of "episode", "change", "growth" and "unusual"; by default all.
            after: An earlier watcher's `.cursor`, to go on from there.
            timeout: End after this many seconds without an item; by default never.
            threshold: The least score of an "unusual" item, from 0 to 1.

        Returns:
            An async iterator. It begins when it is first awaited, entered or iterated.
        """
        fields = {"kinds": kinds, "after": after, "timeout": timeout, "threshold": threshold}
        return AsyncWatcher(connection_of(self.sync), **fields)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"Async{self.sync!r}"


class _Opening:
    """Await it, or enter it with `async with`."""

    def __init__(self, connect: Callable[[], Memory]) -> None:
        self._connect = connect

    def __await__(self) -> Generator[Any, None, AsyncMemory]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncMemory:
        self._memory = AsyncMemory(await asyncio.to_thread(self._connect))
        return self._memory

    async def __aexit__(self, *exception: object) -> None:
        await self._memory.close()


def _opening(connect: Callable[P, Memory]) -> Callable[P, _Opening]:
    @functools.wraps(connect, assigned=())
    def open_async(*args: P.args, **kwargs: P.kwargs) -> _Opening:
        """Open a space for asyncio. `graphmem.open` has the arguments' defaults and the errors.

        Args:
            store: A SQLite file, ":memory:", or the URL of Neo4j or of a graphmem server.
            space: The name of the space.
            auth: Neo4j's (user, password).
            api_key: A graphmem server's key.
            timezone: The space's time zone, as a name or a `ZoneInfo`.
            embedder: "minilm" or an `Embedder`, to match text by meaning.
            settings: A `Settings`, or a dict of settings.
            database: Neo4j's database.
            driver_options: Keywords for Neo4j's driver.
            extractor: What finds entities and facts in text.

        Returns:
            An object that gives an `AsyncMemory`, or raises, when it is awaited or entered: `mem = await
            open_async(…)`, or `async with open_async(…) as mem`.
        """
        return _Opening(functools.partial(connect, *args, **kwargs))

    return open_async


open_async = _opening(open)
