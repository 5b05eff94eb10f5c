"""Things that move by themselves, and the evidence that a move needs."""

import json
import math

import pytest

import graphmem
from benchmarks import street
from graphmem.core.handle import connection_of
from graphmem.semantic.graph.schema import REVISION
from tests.episodic.spatial.scenes import START, chair, crossing, driving, looks, spots, story

BEHIND = {"pose": (0, 0, math.pi)}


def test_a_walker_keeps_its_label_and_is_gone_once_it_leaves_the_view(mem):
    ys = [None if 25 <= at < 32 else -2.5 + 0.13 * at for at in range(55)]
    frames = list(crossing(*ys, *[None] * 5))
    mem.observe_many(frames[:45])
    (walker,) = mem.instances("person")
    assert (walker.label, walker.velocity) == ("person 1", pytest.approx([0, 1.3], abs=0.1))
    mem.observe_many(frames[45:] + looks(10, count=30, **BEHIND))
    assert spots(mem.instances()) == [("car 1", 5, 0)]
    assert mem.where("person").last.position == pytest.approx([3, ys[-1]], abs=0.1)
    assert [kind for label, kind in story(mem.changes()) if label == "person 1"] == [
        "appeared",
        "moved",
        "vanished",
    ]
    assert mem.check().problems == []


def test_a_walker_that_stops_stays_when_the_observer_turns_away(local):
    local.observe_many(crossing(*(min(-2.5 + 0.13 * at, 1) for at in range(120))))
    local.observe_many(looks(12, count=30, **BEHIND))
    (person,) = local.instances("person")
    assert (spots([person]), person.velocity) == ([("person 1", 3, 1)], None)


def test_doubtful_detections_continue_a_walker_and_begin_nothing(local):
    frames = list(crossing(*(-2.5 + 0.13 * at for at in range(40))))
    for frame in frames[25:]:
        frame["entities"] = [frame["entities"][1] | {"confidence": 0.3}, chair(2, 0, confidence=0.3)]
    local.observe_many(frames)
    assert (spots(local.instances("person")), local.instances("chair")) == ([("person 1", 3, 2.6)], [])


def test_a_walker_is_gone_without_a_view_too(local):
    frames = crossing(*(-2.5 + 0.13 * at for at in range(30)), *[None] * 8)
    local.observe_many(frame | {"view": None} for frame in frames)
    assert spots(local.instances()) == [("car 1", 5, 0)]


def test_the_first_walker_is_gone_once_people_are_known_to_walk(local):
    local.observe_many([*crossing(*(2 + 0.13 * at for at in range(7))), *looks(1, count=7, **BEHIND)])
    assert len(local.instances("person")) == 1
    local.observe_many(crossing(*(-2.5 + 0.13 * at for at in range(30)), start=9))
    assert spots(local.instances("person")) == [("person 2", 3, 1.3)]


def test_a_street_is_followed_better_than_by_its_last_frame():
    with graphmem.open(":memory:", settings=street.SETTINGS) as mem:
        (f1, ghosts, same_label), (last_f1, last_ghosts, _) = street.run(mem, seed=7, speed=0, seconds=10)
    assert f1 > last_f1 and ghosts <= last_ghosts and same_label > 0.95


def labels_everywhere(mem):
    episodes = [*mem.episodes.list_all(), mem.frame()]
    in_episodes = {item.label for each in episodes for item in each.entities + getattr(each, "missing", [])}
    return [in_episodes, {c.label for c in mem.changes()}, {e.label for e in mem.instances()}]


def test_a_move_leaves_no_second_instance_anywhere_and_is_taken_back(mem):
    mem.observe_many(looks(0, chair(2, 0)) + looks(1000, chair(-3, 1), **BEHIND) + looks(1050, count=5))
    assert labels_everywhere(mem) == [{"chair 1"}] * 3
    assert (story(mem.changes(since=START + 100)), mem.where("chair 2").label) == (
        [("chair 1", "moved")],
        "chair 1",
    )
    assert mem.stats().nodes["entity"] == 1
    mem.observe_many(looks(1060, chair(2, 0)))
    assert labels_everywhere(mem) == [{"chair 1", "chair 2"}] * 3
    assert story(mem.changes(since=START + 100)) == [("chair 2", "appeared")]
    assert spots(mem.instances()) == [("chair 1", 2, 0), ("chair 2", -3, 1)]
    assert mem.check().problems == []
    mem.observe_many(looks(1100, **BEHIND))
    assert story(mem.changes(since=START + 100)) == [("chair 1", "moved")] * 2
    assert (spots(mem.instances()), mem.check().problems) == ([("chair 1", 2, 0)], [])


def test_the_writer_rewrites_the_past_and_no_reader_does(tmp_path):
    def version(mem):
        return connection_of(mem).call(REVISION).written

    def read_anew():
        before = version(writer)
        with graphmem.open(tmp_path / "m.db") as reader:
            found = labels_everywhere(reader), story(reader.changes(since=START - 400))
            assert reader.check().problems == []
        assert version(writer) == before
        return found

    with graphmem.open(tmp_path / "m.db") as writer:
        for frame in looks(0, chair(2, 0)) + looks(1000, chair(-3, 1), **BEHIND) + looks(1050, count=5):
            writer.observe(**frame)
        assert read_anew() == ([{"chair 1"}] * 3, [("chair 1", "appeared"), ("chair 1", "moved")])
        writer.observe_many(driving(2000, (0, 0), (-150, 0)))
        for frame in looks(-500, chair(2, 0), count=3):
            writer.observe(**frame)
        # Three late frames are too few to be worth reading all steps, so they wait for the writer to close.
        assert len(read_anew()[0][2]) == 2
    with graphmem.open(tmp_path / "m.db") as writer:
        assert read_anew() == ([{"chair 1"}] * 3, [("chair 1", "moved")])


def test_forgetting_its_sightings_does_not_bring_back_what_vanished(local):
    local.observe_many(looks(0, chair(2, 0)) + looks(1000))
    local.forget(before=START + 500)
    assert local.instances() == []


def test_what_goes_there_and_back_has_moved_twice(local):
    local.observe_many(looks(0, chair(2, 0)) + looks(500, chair(4, 1)) + looks(1000, chair(2, 0)))
    assert story(local.changes(since=START + 100)) == [("chair 1", "moved")] * 2
    assert (spots(local.instances()), local.check().problems) == ([("chair 1", 2, 0)], [])


def test_without_good_evidence_one_vanished_and_another_appeared(open_space):
    either, far = open_space(), open_space()
    either.observe_many(looks(0, chair(2, -1), chair(2, 1)) + looks(300) + looks(600, chair(4, 0)))
    assert [kind for _, kind in story(either.changes(since=START + 100))] == [
        "vanished",
        "vanished",
        "appeared",
    ]
    far.observe_many(looks(0, chair(2, -1), chair(2, 1)) + looks(300, chair(2, 1)))
    far.observe_many(looks(600, chair(92, 0), pose=(90, 0, 0)))
    assert story(far.changes(since=START + 100)) == [("chair 1", "vanished"), ("chair 3", "appeared")]


@pytest.mark.parametrize("run", ["mrclam6_robot3", "mrclam6_robot5"])
def test_a_real_run_gives_its_pillars_and_none_moves(local, data, run):
    run = data / "space/arena" / run
    local.observe_many(map(json.loads, (run / "observations.jsonl").read_text().splitlines()))
    pillars, found = json.loads((run / "truth.json").read_text())["pillars"], local.instances("pillar")
    assert len(found) == len(pillars)
    assert all(min(math.dist(each.position, true) for each in found) < 0.25 for true in pillars)
    assert [c for c in local.changes() if (c.category, c.kind) == ("pillar", "moved")] == []
