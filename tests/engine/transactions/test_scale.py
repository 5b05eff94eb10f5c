"""What must stay true of a large space, as far as it can be checked without a clock."""

import subprocess
import sys
import tracemalloc
from collections import Counter
from itertools import islice

import pytest

import graphmem
from benchmarks.speed import crowding, rivals, workload
from benchmarks.speed.report import report
from benchmarks.speed.sites import Site
from graphmem.backends.local import LocalBackend
from graphmem.core import batches
from graphmem.core.handle import Connection
from graphmem.core.operation import Scope
from graphmem.core.settings import Settings
from graphmem.engine.index import activation

EPISODES = 3_000


@pytest.fixture(scope="module")
def patrolled(tmp_path_factory):
    site = Site(str(tmp_path_factory.mktemp("scale") / "patrol.db"), "patrol")
    with site.open() as mem:
        mem.observe_many(islice(workload.observations(), EPISODES + 1))
    return site


def test_the_workload_is_seeded_and_its_hub_holds_a_quarter_of_the_episodes(patrolled):
    assert list(islice(workload.observations(), 50)) == list(islice(workload.observations(), 50))
    with patrolled.open() as mem:
        places = Counter(episode.location_label for episode in mem.episodes.list_all()[:EPISODES])
        assert any("moved from" in node.label for node in mem.graph.get_nodes_by_type("event"))
    assert places.total() == EPISODES
    assert places[workload.HUB] / EPISODES == pytest.approx(0.25, abs=0.02)


def test_bounded_spreading_agrees_with_the_whole_formula(patrolled, monkeypatch):
    monkeypatch.setattr(rivals, "COMPARED_CUES", 30)
    assert min(figure["value"] for figure in rivals.agreement(patrolled).values()) >= 0.95


def test_a_hub_too_large_to_follow_does_not_drown_a_rare_cue(patrolled, monkeypatch):
    monkeypatch.setattr(activation, "CUE_BUDGET", 200)
    monkeypatch.setattr(activation, "HOP_BUDGET", 400)
    assert crowding.rare_cue(patrolled)["rare episodes ranked first"]["value"] == 1


def test_a_tiny_space_answers_the_same_beside_a_larger_one(mem, open_space):
    history = list(islice(workload.observations(), 300))
    mem.observe_many(history)
    tiny = open_space()
    tiny.observe_many(history[:30])
    with graphmem.open(":memory:", tiny.name) as alone:
        alone.observe_many(history[:30])
        expected = alone.recall(location=workload.HUB)
    assert len(expected.episodes) == 10
    assert tiny.recall(location=workload.HUB) == expected


def test_identical_frames_make_no_larger_a_graph_than_one(mem):
    frame = {"location": "Hall", "entities": ["Mug", {"label": "Lamp", "state": "on"}]}
    mem.observe_many(frame | {"time": workload.START + number / 30} for number in range(10_000))
    assert mem.freeze().step_count == 10_000
    stats = mem.stats()
    assert (sum(stats.nodes.values()), sum(stats.edges.values())) == (4, 6)


def test_many_spaces_stay_within_the_index_budget_and_still_answer():
    settings = Settings(index_budget_mb=0.5)
    backend = LocalBackend(":memory:", None, settings)
    spaces = [
        graphmem.Memory(Connection(backend, Scope(f"home-{number}", settings))) for number in range(100)
    ]
    for mem in spaces:
        mem.observe(location="Hall", entities=[f"mug of {mem.name}"])
        assert backend.indexes.nbytes <= backend.indexes.budget
    assert 1 < len(backend.indexes) < len(spaces)
    assert all(mem.where(f"mug of {mem.name}").last.location == "Hall" for mem in spaces)
    backend.close()


def test_a_longer_batch_takes_no_more_memory(monkeypatch):
    monkeypatch.setattr(batches, "HELD_BYTES", 10_000)
    monkeypatch.setattr("graphmem.core.batches.BATCH_ITEMS", 100)

    def peak(count):
        frames = ({"time": workload.START + n, "location": "Hall", "entities": ["Mug"]} for n in range(count))
        with graphmem.open(":memory:") as mem:
            mem.observe(**next(frames))
            tracemalloc.start()
            try:
                mem.observe_many(frames)
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    assert peak(3_000) < 1.5 * peak(500)


@pytest.mark.parametrize("arguments", [["-c", "import graphmem"], ["-m", "graphmem", "--help"]])
def test_starting_up_loads_neither_scipy_nor_fastapi(arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "graphmem" in loaded
    assert not loaded & {"scipy", "fastapi"}


def test_the_report_marks_a_missed_target_and_leaves_out_what_was_not_measured():
    table = report(
        {
            "sqlite/100000/recall": {"p50": 5, "p95": 9},
            "sqlite/10000/recall": {"p50": 3, "p95": 4},
            "sqlite/100000/igraph PageRank": {"p50": 100, "p95": 150},
        }
    )
    assert "| 5 | igraph PageRank | 100 | 20× faster | ≥ 25× faster | **no** |" in table
    assert "| 9 | itself at 10k | 4 | 2.25× | ≤ 3× | yes |" in table
    assert "Neo4j" not in table
