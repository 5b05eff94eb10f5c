import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import graphmem
from graphmem.demo import household, load
from tests.serving import run


def test_the_demo_holds_every_kind_of_node_and_loading_it_again_adds_nothing(mem):
    load(mem)
    first = mem.stats()
    assert all(first.nodes.values()), first.nodes
    assert all(first.edges.values()), first.edges
    assert mem.frame().location_label == "Bedroom"
    assert [lesson.runs for lesson in mem.lessons() if lesson.memory_type == "reflection"] == [2]

    load(mem)
    assert mem.stats() == first
    assert mem.check().problems == []


def test_the_planted_oddity_is_the_oddest_thing_of_its_day():
    with graphmem.open(":memory:") as mem:
        load(mem)
        oddest = mem.unusual(since=household.LAST_DAY, until=household.END)[0]
    assert oddest.time.replace(tzinfo=None) - household.LAST_DAY < timedelta(hours=4)
    assert "Front door" in oddest.label


def test_the_command_explains_a_recall_and_leaves_the_configured_space_alone(tmp_path):
    shown = run("demo", cwd=tmp_path, env=os.environ | {"GRAPHMEM_SPACE": "home"})
    assert shown.returncode == 0, shown.stderr
    for expected in ("simulated", "location_change", "Growth", "keys in my blue coat", "why:", "?space=demo"):
        assert expected in shown.stdout
    with graphmem.open(tmp_path / "graphmem.db", "home") as mem:
        assert not any(mem.stats().nodes.values())
        assert mem.space("demo").episodes.count() > 100

    again = json.loads(run("demo", "--json", cwd=tmp_path).stdout)
    assert again["answers"]["Where is the mug?"]["value"] == "Living room"
    assert all(answer["understood"] for answer in again["answers"].values())
    assert "blue coat" in again["recall"]["notes"][0]["text"]


def test_the_command_refuses_a_space_with_other_memories(tmp_path):
    with graphmem.open(tmp_path / "mine.db", "demo") as mem:
        mem.remember("Mine")
        before = mem.stats()
        refused = run("demo", "--store", tmp_path / "mine.db")
        assert refused.returncode == 1
        assert "--space" in refused.stderr
        assert mem.stats() == before


def test_the_simulated_agent_finds_things_again_in_fewer_steps():
    example = Path(__file__).parents[2] / "examples" / "find_again.py"
    printed = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
    *seeds, (without, dictionary, with_memory) = [
        list(map(float, line.split()[1:])) for line in printed.splitlines()[-9:]
    ]
    assert with_memory < 0.85 * without and with_memory <= dictionary
    assert sum(remembering < searching for searching, _, remembering in seeds) >= 7
