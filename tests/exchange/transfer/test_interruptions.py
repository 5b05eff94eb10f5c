"""An export finishes whatever others do meanwhile, and one that is killed leaves no words behind."""

import multiprocessing
import os
import signal
from itertools import count

import pytest

import graphmem
from graphmem.core.handle import connection_of
from graphmem.exchange.transfer import export
from graphmem.exchange.transfer.schema import FILES, MANIFEST
from tests.serving import serving

LINE_BREAKS = "one\u2028two\x85three\nfour"


def after_each_call(mem, monkeypatch, act):
    send = connection_of(mem).send

    def watched(operation, request):
        result = send(operation, request)
        act()
        return result

    monkeypatch.setattr(connection_of(mem), "send", watched)


def test_an_export_finishes_beside_endless_forgetting(open_space, tmp_path, monkeypatch):
    mem, copy, numbers = open_space(), open_space(), count()
    other = open_space(mem.name)
    mem.remember(LINE_BREAKS, id="kept")

    def churn():
        other.remember("passing", id=(id_ := f"n{next(numbers)}"))
        other.forget(note=id_)

    after_each_call(mem, monkeypatch, churn)
    assert "forgotten while it ran" in mem.export(tmp_path / "out").warnings[0]
    copy.import_(tmp_path / "out")
    assert copy.notes.get("kept").text == LINE_BREAKS and copy.check().ok


def test_an_export_finishes_beside_writes_when_each_page_meets_another_worker(local, tmp_path, monkeypatch):
    other = local.space(local.name)
    other.remember("Ana prefers tea")
    after_each_call(local, monkeypatch, lambda: (export._copies.clear(), other.observe(location="Hall")))
    local.export(tmp_path)
    assert "prefers tea" in (tmp_path / "nodes.jsonl").read_text()


def test_an_export_of_several_pages_finishes_on_a_server_with_two_workers(tmp_path, monkeypatch):
    # Without it, each page would go down one connection, to one worker.
    monkeypatch.setattr("graphmem.backends.http.KEEP_ALIVE_SECONDS", 0)
    with (
        serving(tmp_path / "m.db", "--workers", 2) as url,
        graphmem.open(url) as mem,
        graphmem.open(url) as other,
    ):
        for number in range(10):
            mem.observe(location=f"Room {number}", text="tea", properties={"scan": "x" * 900_000})
        after_each_call(mem, monkeypatch, lambda: other.forget(note=other.remember("passing").note_id))
        mem.export(tmp_path / "out")
    with graphmem.open(":memory:") as copy:
        copy.import_(tmp_path / "out")
        assert copy.check().ok and len(copy.recall("tea", k=20).notes) == 10


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("moment", ["downloading", "syncing"])
def test_a_killed_export_leaves_no_words_past_the_next_one(local, tmp_path, monkeypatch, moment):
    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    def killed_export():
        calls = count()
        if moment == "syncing":
            monkeypatch.setattr(os, "fsync", die)
        else:
            after_each_call(local, monkeypatch, lambda: next(calls) and die())
        local.export(tmp_path)

    def holds_words():
        return any(b"zebra" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    local.remember("zebra " * 5000, id="secret")
    local.remember("tea")
    child = multiprocessing.get_context("fork").Process(target=killed_export)
    child.start()
    child.join(60)
    assert child.exitcode == -signal.SIGKILL
    assert holds_words() == (moment == "syncing")
    local.forget(note="secret")
    local.export(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*FILES, MANIFEST} and not holds_words()


def test_an_export_leaves_a_running_one_alone(tmp_path, local, monkeypatch):
    def export_meanwhile(descriptor):
        monkeypatch.undo()
        with graphmem.open(":memory:") as other:
            other.export(tmp_path)

    local.remember("tea")
    monkeypatch.setattr(os, "fsync", export_meanwhile)
    assert local.export(tmp_path).nodes == 1
