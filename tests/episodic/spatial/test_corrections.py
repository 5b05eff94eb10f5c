"""Poses are corrected afterwards, and runs arrive in any order."""

import itertools
import json
import math

import pytest

import graphmem
from graphmem.demo import robot
from tests.episodic.spatial.scenes import (
    NOON,
    START,
    chair,
    crossing,
    driving,
    looks,
    spots,
    story,
    two_patrols,
)

DAY = 86_400


def displaced(frames, dx, dy, turn=0.0, *, growing=False):
    """The frames as a robot reports them whose map is turned and shifted, or drifts that far."""

    def moved(x, y, share):
        cos, sin = math.cos(turn * share), math.sin(turn * share)
        return [x * cos - y * sin + dx * share, x * sin + y * cos + dy * share]

    for at, frame in enumerate(frames):
        share, (x, y, yaw) = at / len(frames) if growing else 1, frame["pose"]
        seen = [each | {"position": moved(*each["position"], share)} for each in frame.get("entities", ())]
        yield frame | {"pose": [*moved(x, y, share), yaw + turn * share], "entities": seen}


def trajectory(frames, every=1):
    return [{"time": frame["time"], "pose": frame["pose"]} for frame in [*frames[:-1:every], frames[-1]]]


def told(mem, since=None):
    """The objects and their changes, without their labels, and their positions to compare within 5 cm."""
    rows = [(each.category, "lies", each.position, None) for each in mem.instances()]
    rows += [(c.category, c.kind, c.position, c.from_position) for c in mem.changes(since=since)]
    return sorted((category, kind, Roughly([*at, *(was or ())])) for category, kind, at, was in rows)


class Roughly(list):
    def __eq__(self, other):
        return list(self) == pytest.approx(list(other), abs=0.05)


def test_a_second_session_is_aligned_with_the_first(open_space):
    first, second = robot.patrol(robot.MORNING, START), robot.patrol(robot.AFTERNOON, NOON + 3600, seed=1)
    second[200] |= {"text": "The floor is wet"}
    mem, right = open_space(), open_space()
    right.observe_many(first + second)
    mem.observe_many([*first, *displaced(second, 40, -25, 1.0)])
    mem.entities.add_name("plant 2", "Fred")
    mem.places.rename(mem.where("Fred").last.location, "lounge")
    assert len(mem.instances()) == 14
    assert mem.correct_poses(trajectory(second, every=40)).merged == 6
    assert told(mem, NOON) == told(right, NOON)
    assert (len(mem.instances("plant")), mem.where("Fred").last.location) == (1, "lounge")
    assert mem.recall("wet floor").notes[0].pose == pytest.approx(second[200]["pose"], abs=0.05)
    assert mem.place_at([40, -25]) is None
    assert mem.route([0, 0], "Fred").distance < 25
    assert mem.check().problems == []
    mem.observe_many(robot.patrol(robot.AFTERNOON, NOON + 7200, seed=2))
    assert (mem.changes(since=NOON + 7000), mem.check().problems) == ([], [])


def test_a_loop_closure_takes_back_false_moves_and_doing_it_again_changes_nothing(local, exported):
    frames = robot.patrol(robot.MORNING, START) + robot.patrol(robot.MORNING, START + 300, seed=1)
    local.observe_many(displaced(frames, 2, 3, 0.1, growing=True))
    assert local.changes(since=START + 300) != []
    local.correct_poses(trajectory(frames))
    assert {kind for _, kind in story(local.changes())} == {"appeared"}
    found = local.instances()
    assert len(found) == len(robot.MORNING)
    assert all(min(math.dist(e.position, at) for e in found) < 0.1 for _, *at in robot.MORNING.values())
    assert {item.label for item in local.frame().entities} <= {each.label for each in found}
    before = exported(local)
    assert (local.correct_poses(trajectory(frames)).poses, local.check().problems) == (0, [])
    assert exported(local)["nodes.jsonl"] == before["nodes.jsonl"]


def test_a_walker_keeps_its_label_and_its_velocity_turns(local):
    frames = list(crossing(*(-2.5 + 0.13 * at for at in range(46))))
    turned = list(displaced(frames, 10, 0, math.pi / 2))
    local.observe_many(frames[:40])
    local.correct_poses(trajectory(turned[:40]))
    local.observe_many(turned[40:])
    (walker,) = local.instances("person")
    assert (walker.label, walker.velocity) == ("person 1", pytest.approx([-1.3, 0], abs=0.1))


def test_what_came_late_to_a_watched_spot_can_still_vanish_after_a_correction(local):
    frames = looks(0, count=200) + looks(200, chair(2, 0))
    local.observe_many(displaced(frames, 1, 0))
    local.correct_poses(trajectory(frames))
    assert spots(local.instances()) == [("chair 1", 2, 0)]
    local.observe_many(looks(300))
    assert local.instances() == []


def test_a_trajectory_is_one_streams(local):
    for stream in "ab":
        local.observe_many(looks(0, {"label": stream, "position": [2, 0]}, stream=stream))
    turned = [{"time": START + second, "pose": [1, 0, math.pi / 2]} for second in (0, 11)]
    with pytest.raises(graphmem.Ambiguous, match="a, b"):
        local.correct_poses(turned)
    with pytest.raises(graphmem.NotFound):
        local.correct_poses(turned, "c")
    with pytest.raises(graphmem.InvalidInput, match="no stream has a pose"):
        local.correct_poses([{"time": START + DAY, "pose": [0, 0, 0]}])
    with pytest.raises(graphmem.InvalidInput, match="yaw"):
        local.correct_poses([{"time": START, "pose": {"x": 0, "y": 0}}], "a")
    local.correct_poses(turned, "a")
    assert spots(local.instances()) == [("a", 1, 2), ("b", 2, 0)]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_command_takes_the_tum_format_and_json(mem, cli, tmp_path):
    mem.observe_many(driving(0, (0, 0), (2, 0)) + looks(8, chair(4, 0), pose=(2, 0, 0)))
    (tmp_path / "a.txt").write_text("# t tx ty tz qx qy qz qw\n0 0 1 0 0 0 0 1\n19 2 1 0 0 0 0 1\n")
    assert cli(mem, "correct-poses", tmp_path / "a.txt", "--start", "2025-06-15T15:06:40Z")["farthest"] == 1
    assert spots(mem.instances()) == [("chair 1", 4, 1)]
    (tmp_path / "b.json").write_text(
        json.dumps([{"time": START + t, "pose": [x, 5, 0]} for t, x in ((0, 0), (19, 2))])
    )
    cli(mem, "correct-poses", tmp_path / "b.json")
    assert spots(mem.instances()) == [("chair 1", 4, 5)]


def test_the_order_of_runs_makes_no_difference():
    lamp = {"category": "lamp", "position": [3, 2]}
    runs = [looks(0, chair(2, 1), lamp), looks(DAY, chair(4, -1)), looks(2 * DAY, chair(4, -1), lamp)]
    stories = []
    for order in itertools.permutations(runs):
        with graphmem.open(":memory:") as mem:
            for run in order:
                mem.observe_many(run)
            stories.append(told(mem))
            assert mem.check().problems == []
    assert {kind for _, kind, _ in stories[0]} == {"lies", "appeared", "moved", "vanished"}
    assert stories == [stories[0]] * 6


def test_late_frames_count_for_what_has_vanished_since(local):
    local.observe_many(looks(DAY) + looks(0, chair(2, 0)))
    local.observe_many(looks(100, chair(2, 0), count=2))
    assert story(local.changes()) == [("chair 1", "appeared"), ("chair 1", "vanished")]
    assert local.where("chair").last.last_seen.timestamp() == START + 101


def test_a_patrol_that_is_loaded_late_tells_the_same_story(open_space):
    frames, in_order, backwards = two_patrols(), open_space(), open_space()
    in_order.observe_many(frames)
    backwards.observe_many(frames[len(frames) // 2 :] + frames[: len(frames) // 2])
    assert told(open_space(backwards.name)) == told(in_order)
    assert backwards.check().problems == []


def test_a_pose_that_is_off_moves_nothing(local):
    room = [chair(2, 0), chair(3, 1), {"category": "lamp", "position": [2.5, -1]}]
    local.observe_many(
        [*looks(0, *room), *displaced(looks(3600, *room) + looks(3612, room[0], count=2), 0.3, 0.5)]
    )
    assert (local.changes(since=START + 100), len(local.instances())) == ([], 3)


def test_a_trajectory_that_never_ends_is_refused(local):
    with pytest.raises(graphmem.InvalidInput, match=r"100,?000"):
        local.correct_poses(itertools.repeat({"time": START, "pose": [0, 0, 0]}))
