"""Detections become instances, which vanish and move."""

import math
import random

import pytest

import graphmem
from tests.episodic.spatial.scenes import (
    NOON,
    SQUARE,
    START,
    chair,
    driving,
    looks,
    spots,
    story,
    two_patrols,
)


def test_three_chairs_in_one_frame_are_three_after_a_few_sightings(mem):
    frames = looks(0, chair(2, 0), chair(2, 0.3), chair(3, -1), count=3)
    mem.observe_many(frames[:2])
    assert mem.instances() == []
    mem.observe(**frames[2])
    assert spots(mem.instances("Chair")) == [("chair 1", 2, 0), ("chair 2", 2, 0.3), ("chair 3", 3, -1)]
    stay = mem.where("chair 3").last
    assert (stay.location, stay.position, stay.seen_from) == ("place 1", [3, -1], [0, 0, 0])
    assert mem.where("chair", nearest=[3, -2]).label == "chair 3"
    with pytest.raises(graphmem.Ambiguous):
        mem.where("chair")


def test_a_noisy_detector_gives_one_smoothed_instance_and_few_steps(local):
    noise = random.Random(1).gauss
    local.observe_many(looks(n / 10, chair(noise(2, 0.1), noise(1, 0.1)), count=1)[0] for n in range(600))
    assert spots(local.instances()) == [("chair 1", 2, 1)]
    assert story(local.changes()) == [("chair 1", "appeared")]
    assert len(local.timeline()) <= 3


def test_only_what_was_looked_at_vanishes(mem):
    mem.observe_many(looks(0, chair(2, 0)) + looks(20, chair(-2, 0), pose=(0, 0, math.pi)))
    mem.observe_many(looks(200, count=30, view=None) + looks(300, count=2) + looks(302, chair(2, 0), count=1))
    assert len(mem.instances()) == 2
    mem.observe_many(looks(400))
    assert spots(mem.instances()) == [("chair 2", -2, 0)]
    (gone,) = mem.changes(since=START + 100)
    assert (gone.label, gone.kind, gone.category, gone.position) == ("chair 1", "vanished", "chair", [2, 0])
    assert [each.label for each in mem.near([2, 0], 1, at=START + 100)] == ["chair 1"]
    assert mem.near([2, 0], 1) == mem.near([2, 0], 1, at=START + 500) == []


@pytest.mark.parametrize("new_spot_first", [False, True])
def test_one_that_vanished_and_a_new_one_make_a_move(mem, new_spot_first):
    old, new = {"pose": (0, 0, 0)}, {"pose": (0, 0, math.pi)}
    mem.observe_many(looks(0, chair(2, 0)))
    mem.observe_many(looks(1000 if new_spot_first else 1100, chair(-3, 1), **new) if new_spot_first else [])
    mem.observe_many(looks(1050, **old))
    mem.observe_many([] if new_spot_first else looks(1100, chair(-3, 1), **new))
    (move,) = mem.changes(since=START + 100)
    assert (move.label, move.kind, move.from_position, move.position) == ("chair 1", "moved", [2, 0], [-3, 1])
    assert spots(mem.instances()) == [("chair 1", -3, 1)]
    assert mem.where("chair").last.position == [-3, 1]
    assert mem.check().problems == []


def test_what_is_hidden_for_a_moment_has_not_changed(local):
    local.observe_many(looks(0, chair(2, 0)) + looks(12) + looks(24, chair(2, 0)))
    assert story(local.changes()) == [("chair 1", "appeared")]
    local.observe_many(looks(36, count=150) + looks(200, chair(2, 0)))
    assert story(local.changes(since=START + 30)) == [("chair 1", "vanished"), ("chair 1", "appeared")]


def test_a_track_follows_a_walker_and_does_not_swap_neighbours(local):
    def frame(n):
        walker = {"category": "person", "position": [2, n * 0.6 - 2], "track": 9}
        return looks(n, walker, chair(4, 0, track=n % 2), chair(4, 1, track=1 - n % 2), count=1, view=None)[0]

    local.observe_many(map(frame, range(8)))
    assert spots(local.instances()) == [("person 1", 2, 2.2), ("chair 1", 4, 0), ("chair 2", 4, 1)]
    assert [change for change in story(local.changes()) if change[1] != "appeared"] == [("person 1", "moved")]


def test_a_thing_with_a_guid_moves_within_a_room_and_can_be_missed(mem):
    def mug(x):
        return {"label": "mug", "guid": "m", "position": [x, 0]}

    for at, x in enumerate([1, 1.1, 4]):
        mem.observe_many(looks(100 * at, mug(x), location="kitchen"))
    mem.observe_many(looks(300, location="kitchen"))
    move, gone = mem.changes(since=START + 50)
    assert (move.kind, move.before, move.from_position, move.position) == ("moved", "kitchen", [1, 0], [4, 0])
    assert (gone.kind, gone.position) == ("vanished", [4, 0])
    assert mem.changes()[0].position == [1, 0]


def test_a_position_without_a_location_is_kept_and_placed_later(mem):
    mem.observe(time=START, entities=[{"label": "keys", "position": [1, 1]}])
    assert (mem.where("keys").last.location, mem.where("keys").last.position) == (None, [1, 1])
    assert [(each.label, each.distance) for each in mem.near([4, 5], 5)] == [("keys", 5)]
    mem.places.define("hall", polygon=SQUARE)
    assert mem.where("keys").last.location == "hall"
    mem.observe(time=START + 9, location="garage", entities=["keys"])
    assert mem.near([1, 1]) == []
    assert mem.check().problems == []


def test_near_is_nearest_first_and_counts_height_only_if_asked(mem):
    things = [("lamp", [1, 0, 2]), ("cup", [1.5, 0, 0]), ("cup", [9, 0, 0])]
    mem.observe_many(looks(0, *({"category": c, "position": p} for c, p in things), view=None))
    assert [(each.label, each.distance) for each in mem.near([0, 0], 3)] == [("lamp 1", 1), ("cup 1", 1.5)]
    assert [each.label for each in mem.near([0, 0, 0], 3)] == ["cup 1", "lamp 1"]
    assert [each.label for each in mem.near([20, 0], category="cup", limit=1)] == ["cup 2"]


def test_two_patrols_show_what_changed_and_walls_hide_nothing_for_good(mem):
    mem.observe_many(two_patrols())
    changes = mem.changes(since=NOON)
    assert sorted((change.category, change.kind) for change in changes) == [
        ("backpack", "vanished"),
        ("box", "appeared"),
        ("chair", "moved"),
        ("mug", "moved"),
    ]
    assert len(mem.instances("chair")) == 3
    assert mem.check().problems == []


def test_results_depend_on_neither_batching_nor_restarts(open_space, exported):
    observations = two_patrols() + driving(20_000, (0, 0), (0, -4))
    whole, name = open_space(), open_space().name
    whole.observe_many(observations)
    for first in range(0, len(observations), 97):
        open_space(name).observe_many(observations[first : first + 97])

    def lines(mem):
        return {file: sorted(text.splitlines()) for file, text in exported(mem).items() if "jsonl" in file}

    assert lines(open_space(name)) == lines(whole)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"pose": [0, math.nan, 0]}, "finite"),
        ({"pose": [1, 2]}, r"\[x, y, yaw\]"),
        ({"entities": [chair(math.inf, 0)]}, "finite"),
        ({"entities": [{"position": [1, 1]}]}, "or else a category"),
        ({"view": [[0, 0], [1, 1], [2, 2]]}, "no area"),
        ({"entities": [chair(0, 0), {"category": "cup", "position": [0, 0, 0]}]}, "mixed dimensions"),
        ({"entities": [{"category": "cup", "position": [0, 0, 0]}]}, "mixed dimensions"),
        ({"entities": [chair(0, 0)], "view": {"range": 3, "fov": 1}}, "needs the pose"),
        ({"pose": [0, 0, 0], "view": {"range": 3, "fov": 90}}, "fov"),
    ],
)
def test_bad_geometry_is_refused_with_its_cause(local, fields, cause):
    local.observe_many(looks(0, chair(2, 0)))
    with pytest.raises(graphmem.InvalidInput, match=cause):
        local.observe(**fields)


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_positions_are_points_in_cypher(mem, cypher):
    mem.observe_many(looks(0, chair(3, 4), pose=(0, 0, 1)))
    query = "MATCH (e:Entity {space: $s})-[:TYPICAL_IN]->(l) RETURN point.distance(e.position, l.position)"
    assert cypher(query, s=mem.name) == [(5.0,)]
    assert mem.refresh().nodes == 0
    cypher("MATCH (l:Location {space: $s}) DETACH DELETE l", s=mem.name)
    mem.refresh()
    assert (mem.place_at([0, 0]).label, mem.check().problems) == ("place 2", [])


def test_a_short_move_is_one_move_though_a_detection_strays_to_the_old_spot(local):
    local.observe_many(looks(0, chair(2, 0)) + looks(500, chair(2, 0.45), count=1))
    local.observe_many(looks(501, chair(2, 0.1), count=1) + looks(502, chair(2, 0.45)))
    assert story(local.changes(since=START + 100)) == [("chair 1", "moved")]
