"""The saved graph and the census: they follow every change, survive a kill, and are checked."""

import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import graphmem
from graphmem.engine.store.sqlite.tables import SqliteSpace
from tests.households import THINGS, at, wandering

pytestmark = pytest.mark.usefixtures("small_segments")


def answers(mem):
    return [mem.stats().edges, mem.growth(every="hour"), *(mem.recall(thing).scores for thing in THINGS)]


def sql(path, query):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query).fetchall()


@pytest.fixture
def path(tmp_path):
    with graphmem.open(tmp_path / "m.db") as mem:
        log = list(wandering(120))
        for first in range(0, len(log), 10):
            mem.observe_many(log[first : first + 10])
        mem.observe(time=at(days=3), location="Attic")
    return tmp_path / "m.db"


@pytest.mark.parametrize("store", ["sqlite", "neo4j"], indirect=True)
def test_they_follow_every_kind_of_change(mem, open_space, monkeypatch):
    monkeypatch.setattr("graphmem.engine.transactions.census.MOST_WAITING", 2)
    monkeypatch.setattr("graphmem.engine.transactions.census.MOST_SPILLS", 3)
    notes = [{"id": f"n{n}", "text": f"Rex has bone {n}", "time": at(n)} for n in range(12)]
    changes = [
        lambda: mem.remember_many(notes),
        lambda: mem.observe_many(wandering(80)),
        lambda: mem.observe(time=at(days=2), location="Yard", entities=["Rex"]),
        lambda: mem.graph.link("n1", "related_to", "n2", weight=0.3),
        lambda: mem.facts.add("Rex", "likes", "Yard"),
        lambda: mem.forget(note="n3"),
        lambda: mem.forget(episode=mem.episodes.list_all()[1].id),
        lambda: mem.entities.merge("Book", "Phone"),
        lambda: mem.forget(entity="Rex"),
    ]
    for change in changes:
        change()
        assert mem.check().problems == []
    assert answers(open_space(mem.name)) == answers(mem)


def test_opening_reads_only_things_and_new_nodes_from_the_tables(path, monkeypatch):
    asked, outline = [], SqliteSpace.outline
    monkeypatch.setattr(
        SqliteSpace,
        "outline",
        lambda self, seqs, sources: asked.extend(seqs + sources) or outline(self, seqs, sources),
    )
    monkeypatch.delattr(SqliteSpace, "census")
    with graphmem.open(path) as mem:
        stats, last = mem.stats(), mem.growth()[-1]
    assert (last.nodes, last.edges) == (stats.nodes, stats.edges)
    episodes = {seq for (seq,) in sql(path, "SELECT seq FROM nodes WHERE id LIKE 'episode-%'")}
    assert 0 < len(episodes.intersection(asked)) < len(episodes) / 3


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM blobs WHERE id = 'graph.1:1'",
        "UPDATE blobs SET body = (SELECT body FROM blobs WHERE id = 'graph.1:0') WHERE id = 'graph.1:1'",
    ],
)
def test_a_damaged_page_changes_no_answer_and_is_found_and_mended(path, damage):
    with graphmem.open(path) as mem:
        before = answers(mem)
    sql(path, damage)
    with graphmem.open(path) as mem:
        assert answers(mem) == before
        assert "saved graph is damaged" in mem.check().problems[0]
        mem.refresh()
        assert mem.check().problems == []


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("UPDATE nodes SET finish = finish + 1 WHERE id = 'episode-1'", "saved graph differs"),
        ("UPDATE edges SET created_at = 0", "counters of `growth` differ"),
    ],
)
def test_check_compares_them_with_the_tables(path, damage, problem):
    sql(path, damage)
    with graphmem.open(path) as mem:
        assert any(problem in each for each in mem.check().problems)
        mem.refresh()
        assert mem.check().problems == []


def test_an_imported_space_is_counted_once_it_is_asked(path, tmp_path, monkeypatch):
    with graphmem.open(path) as mem:
        mem.export(tmp_path / "export")
        copy = mem.space("copy")
        copy.import_(tmp_path / "export")
        assert copy.growth() == mem.growth()
        assert copy.check().problems == []
        monkeypatch.delattr(SqliteSpace, "census")
        assert copy.growth() == mem.growth()


@pytest.mark.parametrize("zone", ["Europe/Madrid", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_growth_goes_by_the_calendar_across_changes_of_clocks(zone):
    with graphmem.open(":memory:", timezone=zone) as mem:
        mem.remember_many({"text": f"note {n}", "time": 1_774_569_600 + 2_000 * n} for n in range(480))
        days = Counter(note.time.date() for note in mem.notes.list_all())
        assert [(row.time.date(), row.nodes["note"]) for row in mem.growth()] == [
            (day, sum(count for other, count in days.items() if other <= day)) for day in sorted(days)
        ]


KILLED_WRITER = """
import os, signal, sys, graphmem
from graphmem.engine.store.sqlite import tables
from graphmem.engine.transactions import saved_graph
from tests.households import wandering

saved_graph.PART_NODES, saved_graph.SAVED_EVERY, write = 8, 3, tables._write

def dying(db, space, changes):
    write(db, space, changes)
    if any(record.id == "graph.1:3" for record in changes.records):
        os.kill(os.getpid(), signal.SIGKILL)

tables._write = dying
with graphmem.open(sys.argv[1]) as mem:
    for observation in wandering(100):
        mem.observe(**observation)
        print("stored", flush=True)
"""


def test_a_kill_while_the_graph_is_being_saved_loses_nothing(tmp_path, local):
    path, log = tmp_path / "killed.db", list(wandering(100))
    command = [sys.executable, "-c", KILLED_WRITER, path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.returncode == -signal.SIGKILL, done.stderr
    local.observe_many(log)
    with graphmem.open(path) as mem:
        assert mem.check().problems == []
        mem.observe_many(log[done.stdout.count("stored") :])
    with graphmem.open(path) as mem:
        assert (mem.check().problems, answers(mem)) == ([], answers(local))


def test_first_answers_about_a_sensor_need_neither_all_steps_nor_the_edges(tmp_path, monkeypatch):
    states = [20.5, 21, 21, "unavailable", 19, 18.5, 18]
    with graphmem.open(tmp_path / "m.db") as mem:
        for n in range(300):
            late = 2 * (n % 17 == 0)
            mem.observe(time=at(n - late), entities=[{"label": f"Probe {n % 2}", "state": states[n % 7]}])
            if n % 12 == 0:
                mem.freeze()

    def asked(mem):
        return (
            mem.where("Probe 0"),
            mem.timeline("Probe 0", limit=3),
            mem.measure(entity="Probe 0", every="hour"),
        )

    with graphmem.open(tmp_path / "m.db") as mem:
        probes = [each for each in mem.timeline(limit=None) if each.label == "Probe 0"]
        assert mem.timeline("Probe 0", limit=None) == probes and mem.recall("Probe 0").episodes
        loaded = asked(mem)
    monkeypatch.delattr("graphmem.episodic.episodes.step_index.StepIndex._load_steps")
    monkeypatch.delattr("graphmem.engine.index.index.Adjacency")
    monkeypatch.setattr("graphmem.episodic.episodes.step_index.LATEST_SEGMENTS", 12)
    with graphmem.open(tmp_path / "m.db") as mem:
        assert asked(mem) == loaded
