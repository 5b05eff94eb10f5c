"""One SQLite file among threads, processes and accidents."""

import multiprocessing
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

import graphmem
from graphmem.engine.store.sqlite import engine
from tests.api.processes import eventually


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.db"


@pytest.mark.parametrize("reopens", [False, True])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_what_a_forked_child_writes_survives_the_parent_closing(path, reopens):
    processes = multiprocessing.get_context("fork")
    written, closed = processes.Event(), processes.Event()

    def write():
        own = graphmem.open(path) if reopens else mem
        own.observe(location="Hall")
        written.set()
        closed.wait(60)
        own.observe(location="Hall")

    with graphmem.open(path) as mem:
        mem.observe(location="Hall")
        child = processes.Process(target=write, daemon=True)
        child.start()
        assert written.wait(60)
        mem.observe(location="Hall")
    closed.set()
    child.join(60)
    assert child.exitcode == 0
    with graphmem.open(path) as mem:
        assert mem.frame().step_count == 4


def test_writes_that_queue_for_another_process_share_one_wait(path, monkeypatch):
    monkeypatch.setattr(engine, "BUSY_SECONDS", 1)
    with graphmem.open(path) as mem, closing(sqlite3.connect(path)) as other, ThreadPoolExecutor(6) as pool:
        other.execute("BEGIN IMMEDIATE")
        started = time.monotonic()
        for write in [pool.submit(mem.space(f"s{n % 2}").observe, location="Hall") for n in range(6)]:
            with pytest.raises(graphmem.StoreUnavailable, match="another process"):
                write.result()
        assert time.monotonic() - started < 4
        other.rollback()
        mem.observe(location="Hall")


def test_an_interrupt_as_the_lock_is_taken_releases_it(path, monkeypatch):
    interrupts = []

    class Interrupted(sqlite3.Connection):
        """Python handles a Ctrl-C that came during SQLite's wait when the statement returns."""

        def execute(self, statement, *values):
            cursor = super().execute(statement, *values)
            if statement == "BEGIN IMMEDIATE" and interrupts:
                raise interrupts.pop()
            return cursor

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Interrupted))
    with graphmem.open(path) as mem:
        interrupts.append(KeyboardInterrupt)
        with pytest.raises(KeyboardInterrupt):
            mem.observe(location="Hall")
        mem.observe(location="Hall")
        assert mem.frame().step_count == 1


def test_a_damaged_file_is_not_to_be_retried(path):
    with graphmem.open(path) as mem:
        mem.observe(location="Hall")
    whole = path.read_bytes()
    path.write_bytes(whole[:4096].ljust(len(whole), b"\xff"))
    with pytest.raises(graphmem.Error, match="restore it") as raised, graphmem.open(path) as mem:
        mem.frame()
    assert not isinstance(raised.value, graphmem.StoreUnavailable)


def holds_words(path):
    return any(b"zebra" in file.read_bytes() for file in path.parent.glob(f"{path.name}-wal")) or (
        # In another process, because closing the file here would drop SQLite's locks on it.
        subprocess.run(["grep", "-q", "zebra", path]).returncode == 0
    )


@pytest.mark.parametrize("forgetter", ["stays", "leaves"])
def test_forgotten_words_leave_the_files_once_a_reader_has(path, forgetter, caplog):
    with graphmem.open(path) as other, graphmem.open(path) as mem, closing(sqlite3.connect(path)) as reader:
        mem.remember("the zebra is in the garden", id="secret")
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM nodes").fetchall()
        mem.forget(note="secret")
        assert holds_words(path)
        if forgetter == "leaves":
            mem.close()
            assert "what was deleted stays in its files" in caplog.text
        reader.rollback()
        if forgetter == "leaves":
            other.observe(location="Hall")
        eventually(lambda: not holds_words(path))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("version", "waits"),
    [
        ("3.40.1", True),
        ("3.44.6", False),
        ("3.45.0", True),
        ("3.50.7", False),
        ("3.51.2", True),
        ("3.51.3", False),
    ],
)
def test_a_write_waits_for_a_checkpoint_where_sqlite_could_lose_it(path, monkeypatch, version, waits):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", tuple(map(int, version.split("."))))
    monkeypatch.setattr(engine, "BUSY_SECONDS", 0)
    refusals = []

    def connect(*arguments, connect=sqlite3.connect, **options):
        db = connect(*arguments, **options)
        db.set_trace_callback(lambda statement: "wal_checkpoint" in statement and write_meanwhile())
        return db

    def write_meanwhile():
        try:
            other.observe(location="Hall")
        except graphmem.StoreUnavailable as error:
            refusals.append(error)

    with graphmem.open(path, "other") as other:
        monkeypatch.setattr(sqlite3, "connect", connect)
        with graphmem.open(path) as mem:
            mem.remember("tea", id="note")
            mem.forget(note="note")
        assert (bool(refusals), other.frame() is None) == (waits, waits)
        other.observe(location="Hall")
