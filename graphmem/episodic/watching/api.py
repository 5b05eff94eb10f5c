"""The public method `watch`, and the iterators that it returns."""

import time
from collections import deque
from collections.abc import AsyncGenerator, Generator, Iterable
from contextlib import aclosing, closing
from typing import Any, Self

from graphmem.core.handle import Connection, Handle
from graphmem.episodic.watching.schema import ALERT_THRESHOLD, WATCH, Feed, News, Notification, Watch


class _Following:
    """What the blocking and the awaitable watcher share: all but the waiting."""

    def __init__(self, connection: Connection, **fields: Any) -> None:
        self._connection = connection
        self._request = Watch(**{name: value for name, value in fields.items() if value is not None})
        self._cursor = self._fetched = self._request.after or ""
        self._items: deque[Notification] = deque()
        self._closed = False

    @property
    def cursor(self) -> str:
        """Pass it as `after`, in any process, to go on just after the last item that this one gave."""
        return self._cursor

    def _feed(self, waiting_since: float) -> Feed:
        timeout = self._request.timeout
        left = None if timeout is None else max(timeout - (time.monotonic() - waiting_since), 0)
        request = self._request.model_copy(
            update={"after": self._fetched or self._request.after, "timeout": left}
        )
        return self._connection.send(WATCH, request)

    def _take(self, news: News) -> None:
        self._items.extend(news.items)
        self._fetched = news.cursor
        if not self._items:
            self._cursor = news.cursor

    def _pop(self) -> Notification:
        item = self._items.popleft()
        self._cursor = item.cursor if self._items else self._fetched
        return item


class Watcher(_Following):
    """An iterator of `Notification`s, for one thread. It can go on after a timeout or an error."""

    _news: Generator[News, None, None] | None = None

    def _start(self) -> Self:
        with closing(iter(self._feed(time.monotonic()))) as news:
            self._take(next(news))
        return self

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Notification:
        began, is_fresh = time.monotonic(), False
        while not self._closed:
            if self._items:
                return self._pop()
            if self._news is None:
                self._news, is_fresh = iter(self._feed(began)), True
            news = next(self._news, None)
            if news is not None:
                self._take(news)
            if news is None or news.ended:
                self._hang_up()
                # An older feed has also counted as silence the time that the caller was busy.
                if news is not None and is_fresh:
                    break
        raise StopIteration

    def _hang_up(self) -> None:
        if self._news is not None:
            self._news.close()
            self._news = None

    def close(self) -> None:
        """Stop watching. `cursor` stays good."""
        self._closed = True
        self._hang_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncWatcher(_Following):
    """`Watcher` for `async for`. It begins when it is first awaited, entered or iterated."""

    _news: AsyncGenerator[News, None] | None = None

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Notification:
        began, is_fresh = time.monotonic(), False
        while not self._closed:
            if self._items:
                return self._pop()
            if self._news is None:
                self._news, is_fresh = self._feed(began).__aiter__(), True
            news = await anext(self._news, None)
            if news is not None:
                self._take(news)
            if news is None or news.ended:
                await self._hang_up()
                if news is not None and is_fresh:
                    break
        raise StopAsyncIteration

    async def _hang_up(self) -> None:
        if self._news is not None:
            await self._news.aclose()
            self._news = None

    async def close(self) -> None:
        """Stop watching. `cursor` stays good."""
        self._closed = True
        await self._hang_up()

    async def __aenter__(self) -> Self:
        async with aclosing(self._feed(time.monotonic()).__aiter__()) as news:
            self._take(await anext(news))
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class WatchMethods(Handle):
    """The method of `Memory` that follows a space."""

    def watch(
        self,
        kinds: str | Iterable[str] | None = None,
        after: str | None = None,
        timeout: float | None = None,
        *,
        threshold: float = ALERT_THRESHOLD,
    ) -> Watcher:
        """Follow what happens in the space from this call on, whichever worker writes it.

        Args:
            kinds: Any of "episode", "change", "growth" and "unusual"; by default all.
            after: An earlier watcher's `.cursor`, to go on from there with nothing missed or repeated.
            timeout: End after this many seconds without an item; by default never. 0 only catches up.
            threshold: The least score of an "unusual" item, from 0 to 1.

        Returns:
            An iterator of `Notification`s, with a `.cursor`.

        Raises:
            InvalidInput: A kind is unknown, or `after` is no cursor of this space.
            Conflict: The cursor is too old, because the space was erased, restored or refreshed.
        """
        fields = {"kinds": kinds, "after": after, "timeout": timeout, "threshold": threshold}
        return Watcher(self._connection, **fields)._start()
