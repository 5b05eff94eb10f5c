"""Positions as cues and in questions, and the robot's demo."""

import math
import subprocess
import sys

from typer.testing import CliRunner

from graphmem.cli import app
from tests.episodic.spatial.scenes import SQUARE, START, chair, looks


def test_ask_counts_finds_the_nearest_and_knows_a_move_within_a_room(mem):
    behind = {"pose": (0, 0, math.pi)}
    mem.observe_many(looks(0, chair(2, 0), chair(4, 1)))
    mem.observe_many(looks(1000, chair(-1, 0), **behind) + looks(1050, chair(4, 1)))
    assert mem.ask("How many chairs are there?").value == 2
    assert mem.ask("How many objects are there?").value == 2
    assert mem.ask("closest thing to chair 1").value == "chair 2"
    nearest = mem.ask("where is the nearest chair?")
    assert (nearest.value, nearest.evidence[0].position, nearest.evidence[0].distance) == (
        "chair 1",
        [-1, 0],
        1,
    )
    assert mem.ask("where is the nearest chair?", now=START + 100).evidence[0].position == [2, 0]
    assert mem.ask("which chair is closest to chair 1?").value == "chair 2"
    assert mem.ask("what moved since this morning?", now=START + 2000).value == ["chair 1"]
    assert "chair 3" not in mem.ask("where are the chairs?").text
    assert not mem.ask("where is the nearest sofa?").understood
    mem.places.define("hall", polygon=SQUARE)
    assert mem.ask("how many chairs are in the hall?").value == 1


def test_a_point_is_a_cue(mem, cli):
    for start, x in ((0, 0), (500, 40)):
        mem.observe_many(looks(start, chair(x + 2, 0), pose=(x, 0, 0)))
        mem.observe(time=START + start + 20, pose=[x, 0, 0], text=f"The floor is wet at {x}")
        mem.freeze()
    for x, label in ((0, "chair 1"), (40, "chair 2")):
        found = mem.recall(near=[x + 1, 0])
        assert found.notes[0].text == f"The floor is wet at {x}"
        assert found.episodes[0].entities[0].label == label
    assert cli(mem, "recall", "--near", "41,0")["notes"][0]["text"] == "The floor is wet at 40"
    assert not mem.recall(near=[20, 20])


def test_the_robot_demo_finds_what_was_moved_and_can_be_run_again(tmp_path):

    words = ["demo", "--robot", "--store", str(tmp_path / "demo.db")]
    first, second = (CliRunner().invoke(app, words, catch_exceptions=False).stdout for _ in range(2))
    assert first == second
    assert all(text in first for text in ("vanished", "moved", "(3 in all)", "kitchen → "))


def test_a_space_without_a_map_loads_no_geometry():
    program = (
        "import graphmem, sys; mem = graphmem.open(':memory:');"
        "mem.observe(location='hall', entities=['cat']);"
        "mem.recall('cat'); mem.forget(entity='cat'); mem.check();"
        "sys.exit(len({'shapely', 'lap', 'networkx', 'scipy'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
