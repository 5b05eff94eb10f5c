import asyncio
from contextlib import ExitStack, closing

import httpx
import pytest

import graphmem
from graphmem.backends.local import LocalBackend
from graphmem.core.operation import Scope
from graphmem.episodic.watching.schema import Watch
from graphmem_api import watchers
from graphmem_api.keys import KeyFile
from graphmem_api.lanes import THREADS, Lanes
from tests.serving import serving


def test_streams_hold_no_thread_and_end_with_their_key_or_their_server(tmp_path):
    keys = KeyFile(tmp_path / "keys.json")
    (_, writer), (key, reader) = keys.create(["*"], "write"), keys.create(["default"], "read")
    with ExitStack() as clients:
        http = clients.enter_context(httpx.Client(limits=httpx.Limits(max_connections=None), timeout=60))
        http.headers["Authorization"] = f"Bearer {writer}"
        with serving(tmp_path / "home.db", "--keys", keys.path) as url:
            mem = clients.enter_context(graphmem.open(url, api_key=writer))
            route = f"{url}/v1/spaces/default/watch"
            streams = [
                clients.enter_context(http.stream("GET", route)).iter_lines() for _ in range(THREADS + 2)
            ]
            watcher = clients.enter_context(graphmem.open(url, api_key=reader)).watch()
            start = watcher.cursor
            mem.observe(entities=["Mug"])
            assert all("event: growth" in lines for lines in streams)
            assert next(watcher).label == "Mug"
            resumed = http.get(route, params={"timeout": 0}, headers={"Last-Event-ID": start}).text
            assert '"label":"Mug"' in resumed and "event: end" in resumed
            keys.revoke(key.id)
            mem.observe(entities=["Diary"])
            with pytest.raises(graphmem.Unauthorized, match="revoked"):
                next(watcher)
        # A stream that the server had to cut would raise here.
        assert any("Diary" in line for line in list(streams[0]))


def test_a_watcher_that_takes_nothing_is_dropped_and_frees_its_place(monkeypatch):
    monkeypatch.setattr(watchers, "SLOW_SECONDS", 0.05)
    monkeypatch.setattr(watchers, "MAX_WATCHERS_OF_A_SPACE", 1)

    async def stuck(message=None):
        if message is None or message["type"] == "http.response.body":
            await asyncio.Event().wait()

    async def main(backend):
        hub, space = watchers.Watchers(backend, Lanes()), backend.space(Scope("home", graphmem.Settings()))
        first, second, third = (watchers._Stream(hub, space, Watch(), lambda: None) for _ in range(3))
        outcomes = await asyncio.gather(
            first({}, stuck, stuck), second({}, stuck, stuck), return_exceptions=True
        )
        assert outcomes[0] is None and isinstance(outcomes[1], graphmem.StoreUnavailable)
        await third({}, stuck, stuck)

    with closing(LocalBackend(":memory:", None, graphmem.Settings())) as backend:
        asyncio.run(asyncio.wait_for(main(backend), 60))


def test_watchers_share_the_reading_of_a_long_backlog(tmp_path, monkeypatch):
    store, looks, look = str(tmp_path / "home.db"), [], watchers.look
    monkeypatch.setattr(watchers, "look", lambda *given: looks.append(given) or look(*given))
    monkeypatch.setattr("graphmem.episodic.watching.news.PAGE", 10)
    with graphmem.open(store) as mem:
        request = Watch(kinds=["growth"], after=mem.watch().cursor)
        mem.observe(entities=[f"Thing {number}" for number in range(50)])

    async def watch(hub, space):
        got, done = bytearray(), asyncio.Event()

        async def receive():
            await done.wait()
            return {"type": "http.disconnect"}

        async def send(message):
            got.extend(message.get("body", b""))
            if got.count(b"event: growth") == 50:
                done.set()

        await watchers._Stream(hub, space, request, lambda: None)({}, receive, send)

    async def main(backend):
        hub, space = watchers.Watchers(backend, Lanes()), backend.space(Scope("default", graphmem.Settings()))
        await asyncio.gather(*(watch(hub, space) for _ in range(30)))

    monkeypatch.setattr(watchers, "HEARTBEAT_SECONDS", 0.2)
    with closing(LocalBackend(store, None, graphmem.Settings())) as backend:
        asyncio.run(asyncio.wait_for(main(backend), 60))
    assert len(looks) < 30 * 5 / 2
