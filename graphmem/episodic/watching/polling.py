"""The feed of a store in this process, which asks for news at a pace that leaves the space to its writers."""

import time
from collections.abc import AsyncGenerator, Generator
from copy import copy
from functools import partial
from math import inf

from graphmem.engine.transactions.access import Space
from graphmem.episodic.watching.news import news, start
from graphmem.episodic.watching.schema import News, Watch

PAUSE_SECONDS = 0.05
# A look is followed by a pause this many times as long, and oddities are looked for at most so often.
PAUSE_FACTOR, JUDGING_SECONDS = 40, 0.5


def first_look(space: Space, request: Watch) -> News:
    return copy(space).run(start, request)


def look(space: Space, request: Watch, judge: bool) -> News:
    # A `Space` remembers how one call had to be retried.
    return copy(space).run(partial(news, judge=judge), request)


class Pace:
    """When to look for oddities next."""

    def __init__(self) -> None:
        self._due = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def judged(self, seconds: float) -> None:
        self._due = time.monotonic() + min(max(JUDGING_SECONDS, PAUSE_FACTOR * seconds), 60)


class PolledFeed:
    def __init__(self, space: Space, request: Watch) -> None:
        self._space, self._request, self._pace = space, request, Pace()
        self._timeout = inf if request.timeout is None else request.timeout
        self._deadline: float | None = None

    def __iter__(self) -> Generator[News, None, None]:
        while True:
            found, pause = self._look()
            yield found
            time.sleep(pause)

    async def __aiter__(self) -> AsyncGenerator[News, None]:
        import asyncio

        while True:
            found, pause = await asyncio.to_thread(self._look)
            yield found
            await asyncio.sleep(pause)

    def _look(self) -> tuple[News, float]:
        """The news, and how long to wait for the next."""
        began = time.monotonic()
        if self._deadline is None:
            found, self._deadline, pause = first_look(self._space, self._request), began + self._timeout, 0.0
        else:
            is_last = began >= self._deadline
            judge = is_last or self._pace.is_due
            found = look(self._space, self._request, judge)
            now = time.monotonic()
            if judge and not found.more:
                self._pace.judged(now - began)
            if found.items:
                self._deadline = now + self._timeout
            found = found._replace(ended=is_last and not (found.items or found.more))
            pause = 0 if found.more else min(PAUSE_SECONDS, max(self._deadline - now, 0))
        self._request = self._request.model_copy(update={"after": found.cursor})
        return found, pause
