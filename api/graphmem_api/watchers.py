"""The route `watch`: Server-Sent Events for many watchers, who hold no thread and no queue.

One task for each space asks whether it has changed, and looks once for all the watchers that stand at the
same cursor, and encodes once for them. A watcher that lags asks from its own cursor when it is ready.
"""

import asyncio
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request, Response
from starlette.types import Receive, Scope, Send

from graphmem.backends.local import LocalBackend
from graphmem.core import operation
from graphmem.core.errors import Error, StoreUnavailable
from graphmem.engine.transactions.access import Space
from graphmem.episodic.watching.polling import PAUSE_SECONDS, Pace, first_look, look
from graphmem.episodic.watching.schema import EVENT_STREAM, WATCH, News, Watch
from graphmem_api.failures import log, respond
from graphmem_api.lanes import Lanes

MAX_WATCHERS, MAX_WATCHERS_OF_A_SPACE = 5_000, 1_000
# A watcher that takes no bytes for so long is dropped.
SLOW_SECONDS = 20
HEARTBEAT_SECONDS = 2
# The pause after a round grows with its work, so that writers keep most of the process.
PAUSE_FACTOR, PAUSE_FACTOR_IF_BEHIND, MAX_PAUSE_SECONDS = 20, 6, 1
_HEADERS = [
    (b"content-type", EVENT_STREAM.encode()),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]


class _Events(NamedTuple):
    news: News
    body: bytes


@dataclass
class _Group:
    """The watchers that wait for the same thing."""

    space: Space
    request: Watch
    waiting: set[asyncio.Future[_Events | Error | None]] = field(default_factory=set)
    # The space's head at the last look that found nothing.
    head: object = ()


class Watchers:
    """It takes no lock, because only the event loop uses it."""

    def __init__(self, backend: LocalBackend, lanes: Lanes) -> None:
        self._backend, self._lanes = backend, lanes
        self._counts: Counter[str] = Counter()
        self._groups: dict[str, dict[object, _Group]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def add_route(
        self, routes: APIRouter, scope_of: Callable[[Request, str], operation.Scope], **described: Any
    ) -> None:
        async def watch(http: Request, space: str, fields: Annotated[Watch, Query()]) -> Response:
            if resumed := http.headers.get("last-event-id"):
                fields = Watch(**fields.model_dump() | {"after": resumed})
            return _Stream(self, self._backend.space(scope_of(http, space)), fields, http.state.readmit)

        routes.add_api_route(
            "/" + WATCH.path,
            watch,
            response_class=Response,
            responses={200: {"content": {EVENT_STREAM: {}}}},
            **described,
        )

    def join(self, name: str) -> None:
        if self._counts[name] >= MAX_WATCHERS_OF_A_SPACE or self._counts.total() >= MAX_WATCHERS:
            raise StoreUnavailable(
                f"The server is busy: a worker takes {MAX_WATCHERS_OF_A_SPACE:,} watchers of a space, and"
                f" {MAX_WATCHERS:,} in all. Close some, or retry later."
            )
        self._counts[name] += 1
        if name not in self._groups:
            self._groups[name] = {}
            self._tasks.add(task := asyncio.create_task(self._follow(name)))
            task.add_done_callback(self._tasks.discard)

    def leave(self, name: str) -> None:
        self._counts[name] -= 1
        if not self._counts[name]:
            del self._counts[name]

    async def run(self, name: str, call: Callable[[], Any]) -> Any:
        with self._lanes.place(name, "read") as place:
            return await place.run(call)

    async def wait(self, space: Space, request: Watch, cursor: str, seconds: float) -> _Events | None:
        """The news after the cursor, or None if there is none within that time."""
        groups = self._groups[space.scope.space]
        key = cursor, *request.kinds, request.threshold, space.scope.timezone
        group = groups.get(key) or groups.setdefault(key, _Group(space, _from(request, cursor)))
        loop = asyncio.get_running_loop()
        group.waiting.add(answer := loop.create_future())
        timer = loop.call_later(seconds, _settle, answer, None)
        try:
            found: _Events | Error | None = await answer
        finally:
            timer.cancel()
            group.waiting.discard(answer)
        if isinstance(found, Error):
            raise found
        return found

    async def _follow(self, name: str) -> None:
        groups, pace = self._groups[name], Pace()
        while self._counts[name]:
            for key in [key for key, group in groups.items() if not group.waiting]:
                del groups[key]
            judge, due = pace.is_due, list(groups.values())
            try:
                answers, seconds = await self.run(name, partial(self._round, name, due, judge))
            except Exception as error:
                if not isinstance(error, Error):
                    log.exception("watching %s failed", name)
                    error = Error("graphmem failed. The server's log has the cause.")
                answers, seconds = [(group, error) for group in due], 0
            if judge and due:
                pace.judged(seconds)
            began = time.thread_time()
            for group, found in answers:
                for answer in group.waiting:
                    _settle(answer, found)
            # Meanwhile each of those watchers sends its bytes.
            await asyncio.sleep(0)
            work = time.thread_time() - began + (0 if judge else seconds)
            has_more = any(isinstance(found, _Events) and found.news.more for _, found in answers)
            pause = PAUSE_FACTOR_IF_BEHIND * work if has_more else max(PAUSE_FACTOR * work, PAUSE_SECONDS)
            await asyncio.sleep(min(pause, MAX_PAUSE_SECONDS))
        del self._groups[name]

    def _round(
        self, name: str, groups: list[_Group], judge: bool
    ) -> tuple[list[tuple[_Group, _Events | Error]], float]:
        """What there is for each group that has news, and the processor time that finding it took."""
        began, header = time.thread_time(), self._backend.store.reader(name).head()
        head = header and (header.epoch, header.version)
        answers: list[tuple[_Group, _Events | Error]] = []
        for group in groups:
            if group.head == head and not (judge and "unusual" in group.request.kinds):
                continue
            try:
                found = _events(group.space, group.request, judge)
            except Error as error:
                answers.append((group, error))
                continue
            if found.news.cursor == group.request.after:
                group.head = head
            else:
                group.head = ()
                answers.append((group, found))
        return answers, time.thread_time() - began


class _Stream(Response):
    """One watcher. `readmit` raises once its caller would no longer be let in."""

    def __init__(self, watchers: Watchers, space: Space, request: Watch, readmit: Callable[[], Any]) -> None:
        super().__init__()
        self._watchers, self._space, self._request, self._readmit = watchers, space, request, readmit
        self._run = partial(watchers.run, space.scope.space)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._watchers.join(self._space.scope.space)
        left = asyncio.create_task(_disconnection(receive))
        try:
            cursor = (await self._run(partial(first_look, self._space, self._request))).cursor
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            with suppress(TimeoutError):
                try:
                    last = await self._relay(cursor, send, left)
                except Error as error:
                    last = b"event: error\ndata: %s\n\n" % respond(error).body
                await _send(send, last, more=False)
        finally:
            left.cancel()
            self._watchers.leave(self._space.scope.space)

    async def _relay(self, cursor: str, send: Send, left: asyncio.Task[None]) -> bytes:
        """Returns the stream's last bytes."""
        timeout = inf if self._request.timeout is None else self._request.timeout
        deadline = time.monotonic() + timeout
        await _send(send, _mark(cursor))
        while not (left.done() or _is_stopping()):
            seconds = min(deadline - time.monotonic(), HEARTBEAT_SECONDS)
            if seconds <= 0:
                found = await self._run(partial(_events, self._space, _from(self._request, cursor), True))
            else:
                found = await self._watchers.wait(self._space, self._request, cursor, seconds)
            self._readmit()
            news, body = found or (News([], cursor), _mark(cursor))
            cursor = news.cursor
            if news.items:
                deadline = time.monotonic() + timeout
            elif seconds <= 0 and not news.more:
                return b"id: %s\nevent: end\ndata: {}\n\n" % cursor.encode()
            await _send(send, body)
        return b""


def _from(request: Watch, cursor: str) -> Watch:
    return request.model_copy(update={"after": cursor})


def _events(space: Space, request: Watch, judge: bool) -> _Events:
    news = look(space, request, judge)
    events = [
        f"id: {item.cursor}\nevent: {item.kind}\ndata: {item.model_dump_json()}\n\n" for item in news.items
    ]
    return _Events(news, "".join(events).encode() + _mark(news.cursor))


def _mark(cursor: str) -> bytes:
    """An id without data moves a client's Last-Event-ID, and is no event."""
    return b"id: %s\n\n" % cursor.encode()


def _settle(answer: asyncio.Future[Any], value: object) -> None:
    if not answer.done():
        answer.set_result(value)


async def _send(send: Send, body: bytes, more: bool = True) -> None:
    async with asyncio.timeout(SLOW_SECONDS):
        await send({"type": "http.response.body", "body": body, "more_body": more})


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _is_stopping() -> bool:
    """uvicorn waits for every answer to end before it tells the app, so ask its handler of signals."""
    return getattr(getattr(signal.getsignal(signal.SIGTERM), "__self__", None), "should_exit", False)
