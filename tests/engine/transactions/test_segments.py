"""The saved index of history: it follows every change, survives a kill, and is checked."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import graphmem
from graphmem.core.handle import connection_of
from graphmem.core.records import FORMAT
from graphmem.engine.store.sqlite.tables import SqliteSpace
from graphmem.episodic.episodes.step_index import StepIndex
from tests.households import THINGS, at, wandering
from tests.promises.formats import FOLDER, SPACE

pytestmark = pytest.mark.usefixtures("small_segments")


def answers(mem):
    known = [thing for thing in THINGS if mem.graph.find(thing)]
    return [mem.timeline(), mem.changes(), mem.predict(), mem.spans(), *map(mem.where, known)]


def rows(path, query):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query).fetchall()


@pytest.fixture
def fetched(monkeypatch):
    """The episodes that SQLite has been asked for."""
    episodes, fetch = [], SqliteSpace.head_and_nodes

    def watched(self, seqs):
        head, nodes = fetch(self, seqs)
        episodes.extend(node.id for node in nodes if node.kind == "episode")
        return head, nodes

    monkeypatch.setattr(SqliteSpace, "head_and_nodes", watched)
    return episodes


def test_a_worker_that_kept_up_one_that_restarted_and_an_unsaved_index_agree(mem, open_space, monkeypatch):
    log, follower = list(wandering(120, seed=5, streams=("a", "b"))), open_space(mem.name)
    for first in range(0, len(log), 15):
        mem.observe_many(log[first : first + 15])
        assert answers(follower) == answers(mem)
    saved = answers(open_space(mem.name))
    monkeypatch.setattr("graphmem.episodic.episodes.history_pages.SEGMENT_STEPS", 10**6)
    unsaved = open_space()
    unsaved.observe_many(log)
    assert saved == answers(mem) == answers(unsaved)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_after_a_restart_only_the_newest_episodes_are_read(mem, open_space, fetched):
    mem.observe_many(wandering(300))
    restarted = open_space(mem.name)
    restarted.where("Mug"), restarted.predict(), restarted.measure("Lamp", every="day")
    assert len(fetched) < 7 < mem.episodes.count() / 10


def test_removing_a_note_leaves_the_index_of_history_alone(local):
    local.observe_many(wandering(50))
    local.remember("Unrelated", id="unrelated")
    local.observe(time=at(), text="Passing", id="passing")
    local.notes.correct("passing", memory_type="sensory")
    local.where("Mug")
    (index,) = connection_of(local).backend._inner.indexes.loaded().values()
    built = index.built(StepIndex)
    local.forget(note="unrelated")
    assert local.maintain(cycle="hourly").expired == 1
    assert index.built(StepIndex) is built is not None
    assert [o.note_id for o in local.timeline(since=at(), until=at(seconds=1))] == [None]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_forgetting_one_observation_reads_only_the_episodes_around_it(mem, open_space, fetched, monkeypatch):
    mem.observe_many(wandering(600))
    read, fetch = [], SqliteSpace.nodes
    monkeypatch.setattr(SqliteSpace, "nodes", lambda self, seqs: read.extend(seqs) or fetch(self, seqs))
    doomed = mem.episodes.list_all()[100].id
    mem.where("Mug")
    read.clear()
    mem.forget(episode=doomed)
    assert len(set(read)) < 40 < mem.episodes.count() / 5
    assert mem.check().problems == []


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blobs SET body = (SELECT body FROM blobs WHERE id LIKE '%steps' ORDER BY id DESC LIMIT 1) "
        "WHERE id LIKE 'history:0:%steps'",
        "DELETE FROM blobs WHERE id LIKE 'history:0:%'",
        "DELETE FROM records WHERE id = 'history:0'",
    ],
)
def test_check_finds_a_damaged_index_and_refresh_saves_it_anew(mem, store, damage):
    mem.observe_many(wandering(60))
    before = answers(mem)
    rows(store, damage)
    (problem,) = mem.check().problems
    assert "`refresh` saves it anew" in problem
    mem.refresh()
    assert (mem.check().problems, answers(mem)) == ([], before)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_an_import_is_saved_by_its_first_question_and_erase_leaves_no_page(mem, open_space, store, tmp_path):
    mem.observe_many(wandering(300))
    # The graph's pages follow a commit behind, and an import's first question saves them all.
    mem.refresh()
    mem.export(tmp_path / "out")
    expected, pages = answers(mem), rows(store, "SELECT count(*) FROM blobs")
    mem.erase()
    assert rows(store, "SELECT count(*) FROM blobs") == [(0,)]
    mem.import_(tmp_path / "out")
    assert answers(mem) == expected
    assert rows(store, "SELECT count(*) FROM blobs") == pages


KILLED_WRITER = """
import os, signal, sys
import graphmem
from graphmem.episodic.episodes import history_pages
from graphmem.engine.store.sqlite import tables
from tests.households import wandering

history_pages.SEGMENT_STEPS, write, saves = 7, tables._write, []

def dying(db, space, changes):
    write(db, space, changes)
    saves.extend(record for record in changes.records if record.kind == "segment")
    if len(saves) > 2:
        os.kill(os.getpid(), signal.SIGKILL)

tables._write = dying
with graphmem.open(sys.argv[1]) as mem:
    for observation in wandering(100):
        mem.observe(**observation)
        print("stored", flush=True)
"""


def test_a_kill_while_a_segment_is_being_saved_loses_nothing(tmp_path, local):
    path = tmp_path / "killed.db"
    done = subprocess.run(
        [sys.executable, "-c", KILLED_WRITER, path], capture_output=True, text=True, cwd=FOLDER.parents[1]
    )
    assert done.returncode == -signal.SIGKILL, done.stderr
    log = list(wandering(100))
    local.observe_many(log)
    with graphmem.open(path) as mem:
        assert mem.check().problems == []
        mem.observe_many(log[done.stdout.count("stored") :])
        assert (mem.check().problems, answers(mem)) == ([], answers(local))


def test_a_kill_while_a_file_is_upgraded_leaves_it_as_it_was(tmp_path):
    path = shutil.copy(FOLDER / "format_1" / "store.sqlite", tmp_path)
    program = """
import os, signal, sqlite3, sys, graphmem
connect = sqlite3.connect
def dying(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(lambda sql: sql == "COMMIT" and os.kill(os.getpid(), signal.SIGKILL))
    return db
sqlite3.connect = dying
graphmem.open(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert rows(path, "PRAGMA user_version") == [(1,)]
    with graphmem.open(path, SPACE) as mem:
        before = answers(mem)
        mem.refresh()
        assert (mem.check().problems, answers(mem)) == ([], before)
    assert rows(path, "PRAGMA user_version") == [(FORMAT,)]
    assert rows(path, "SELECT count(*) > 0 FROM blobs") == [(1,)]


@pytest.mark.parametrize("seed", range(6))
def test_a_recount_of_the_neighbours_corrects_what_a_recount_of_everything_does(monkeypatch, seed):
    def after_forgetting():
        rng, log = random.Random(seed), list(wandering(120, seed, streams=("a", "b")))
        for sighting in (s for observation in log for s in observation["entities"] if rng.random() < 0.2):
            sighting["present"] = False
        with graphmem.open(":memory:") as mem:
            mem.observe_many(log)
            for episode in rng.sample(mem.episodes.list_all(), 6):
                mem.forget(episode=episode.id)
            mem.entities.merge("Book", "Phone")
            mem.forget(before=log[20]["time"])
            assert mem.check().problems == []
            return sorted(
                (key, e["weight"], e.get("seconds"))
                for *_, key, e in mem.graph.to_networkx().edges(keys=True, data=True)
            )

    near = after_forgetting()
    monkeypatch.setattr(
        "graphmem.upkeep.rewriting.steps.neighbourhood", lambda history, *_: sorted(history.all.steps)
    )
    assert near == after_forgetting()
