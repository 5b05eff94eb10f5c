import asyncio
import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from tests.days import at, doing, routines


def switch(mem, minute, **states):
    entities = [{"label": label, "state": state} for label, state in states.items()]
    mem.observe(time=at(0, 8, minute), location="Hall", entities=entities)


def texts(items):
    return [item.text for item in items]


def test_another_workers_writes_are_seen_and_every_cursor_resumes_exactly(open_space):
    mem = open_space()
    watcher, other = mem.watch(timeout=0), open_space(mem.name)
    switch(other, 0, Door="closed", Lamp="off")
    switch(other, 1, Door="open", Lamp="on")
    episode = other.freeze()
    items = list(watcher)
    assert [item.episode for item in items if item.kind == "episode"] == [episode]
    assert [item.change for item in items if item.kind == "change"] == mem.changes(since=at(0, 8, 1))
    assert {"New location: Hall", "New entity: Door"} <= set(texts(items))
    for done, item in enumerate(items, 1):
        assert texts(other.watch(after=item.cursor, timeout=0)) == texts(items[done:])
    switch(other, 2, Door="closed")
    assert "Door open → closed" in texts(watcher)
    assert list(watcher) == []


def test_a_long_backlog_comes_whole_and_in_order(mem):
    cursor = mem.watch().cursor
    mem.observe_many(
        {"time": at(0, 0, n), "entities": [{"label": "Lamp", "state": ["on", "off"][n % 2]}]}
        for n in range(450)
    )
    found = mem.watch("change", cursor, 0)
    assert [item.time for item in found] == [at(0, 0, n) for n in range(1, 450)]


def test_a_waiting_watcher_gets_a_later_write(mem):
    switch(mem, 0, Door="closed")
    with mem.watch("change", timeout=60) as watcher:
        writer = threading.Timer(0.2, switch, (mem, 1), {"Door": "open"})
        writer.start()
        assert next(watcher).text == "Door closed → open"
        writer.join()
    assert list(watcher) == []


def test_it_is_an_async_iterator(store, mem):
    async def main():
        async with graphmem.open_async(store, mem.name) as other:
            watcher = await other.watch(["growth"], timeout=0.1)
            await other.observe(entities=["Mug"])
            assert [item.label async for item in watcher] == ["Mug"]
            assert [item async for item in other.watch(after=watcher.cursor, timeout=0)] == []
            with pytest.raises(graphmem.InvalidInput, match="no cursor"):
                await other.watch(after="x")

    asyncio.run(main())


def test_what_is_forgotten_is_not_delivered_and_bad_cursors_are_named(open_space):
    mem = open_space()
    mem.observe(time=at(0, 8), entities=["Mug"])
    cursor = mem.watch().cursor
    switch(mem, 0, Safe="closed")
    switch(mem, 1, Safe="open")
    mem.forget(entity="Safe")
    assert texts(mem.watch(after=cursor, timeout=0)) == ["New location: Hall"]
    with pytest.raises(graphmem.InvalidInput, match="no cursor"):
        mem.watch(after=cursor[:-3])
    with pytest.raises(graphmem.InvalidInput, match="another space"):
        open_space().watch(after=cursor)
    with pytest.raises(graphmem.InvalidInput, match="kinds"):
        mem.watch(["gossip"])
    mem.erase()
    with pytest.raises(graphmem.Conflict, match="too old"):
        mem.watch(after=cursor)


def test_an_oddity_is_told_once_and_one_from_before_the_watch_never(mem):
    mem.observe_many([*routines(14), doing("flood", "Kitchen", at(14, 1))])
    watcher = mem.watch("unusual", timeout=0, threshold=0.6)
    mem.observe(**doing("smoke alarm", "Kitchen", at(14, 4)))
    assert [item.oddity.label for item in watcher] == ["smoke alarm"]
    mem.observe(**doing("smoke alarm", "Kitchen", at(14, 4, 20)))
    assert list(mem.watch("unusual", watcher.cursor, 0, threshold=0.6)) == []


def test_a_routine_is_reported_when_it_is_due_with_no_write(local, monkeypatch):
    clock = [at(14, 7)]
    monkeypatch.setattr("graphmem.core.times.now", lambda: int(clock[0].timestamp() * 1e6))
    monkeypatch.setattr("graphmem.episodic.watching.alerts.STANDS_SECONDS", 0)
    local.observe_many({"time": at(day, 8), "events": ["take pill"]} for day in range(14))
    watcher = local.watch("unusual", timeout=0, threshold=0.7)
    assert list(watcher) == []
    clock[0] = at(14, 9, 5)
    assert [(item.label, item.oddity.kind) for item in watcher] == [("take pill", "missed")]
    for hours in (3, 16):
        clock[0] = at(14, 9) + timedelta(hours=hours)
        assert list(watcher) == []


def test_the_command_posts_retries_and_keeps_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr("graphmem.cli.watch.RETRY_SECONDS", (0,))
    posted, statuses = [], [503, 200, 404, 200]

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["label"])
            self.send_response(statuses.pop(0))
            self.end_headers()

    store = str(tmp_path / "home.db")
    with HTTPServer(("127.0.0.1", 0), Hook) as server, graphmem.open(store) as mem:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        words = ["watch", "--json", "--timeout", "0", "--store", store, "--cursor-file", f"{store}.cursor"]
        words += ["--webhook", f"http://127.0.0.1:{server.server_port}/secret"]
        assert CliRunner().invoke(app, words).stdout == ""
        mem.observe(entities=["Mug", "Keys"])
        refused, resumed = CliRunner().invoke(app, words), CliRunner().invoke(app, words)
        server.shutdown()
    assert "404" in str(refused.exception) and "secret" not in str(refused.exception)
    assert [json.loads(run.stdout)["label"] for run in (refused, resumed)] == ["Mug", "Keys"]
    assert posted == ["Mug", "Mug", "Keys", "Keys"]
