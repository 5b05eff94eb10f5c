"""Poses become places and routes, and upkeep covers both."""

import random

import pytest

import graphmem
from graphmem.demo import robot
from tests.episodic.spatial.scenes import (
    NOON,
    SQUARE,
    START,
    chair,
    driving,
    leads_to,
    looks,
    spots,
    story,
    two_patrols,
)


def test_a_corridor_and_its_rooms_are_discovered_and_keep_their_ids(mem):
    morning = robot.patrol(robot.MORNING, START)
    mem.observe_many(morning)
    points = [[1, 0], [17, 0], [3, 4], [9, 4], [15, 4]]
    places = [mem.place_at(point).label for point in points]
    assert places[0] == places[1]
    assert len(set(places)) == 4
    assert mem.place_at([9, 30]) is None
    mem.observe_many(robot.patrol(robot.MORNING, NOON))
    assert [mem.place_at(point).label for point in points] == places
    assert {(places[0], room) for room in places[2:]} <= leads_to(mem)
    assert mem.where("mug").last.location == places[2]
    assert mem.changes(since=NOON) == []
    route = mem.route(places[2], "plant")
    assert route.places == [places[2], places[0], places[4]]
    assert all(y < 1 or abs(x - 3) < 2 or abs(x - 15) < 2 for x, y in route.waypoints)
    assert 17 < route.distance < 25


def test_a_parked_or_cruising_robot_adds_little(local):
    noise = random.Random(0).gauss
    local.observe_many({"time": START + n / 10, "pose": [noise(0, 0.02), 0, 0]} for n in range(2000))
    assert len(local.timeline()) == 1
    local.observe_many(
        {"time": START + 200 + n / 10, "pose": [abs(n % 400 - 200) / 20, 0, 0]} for n in range(4000)
    )
    assert len(local.timeline()) < 130
    assert len(local.places.list_all()) <= 2


def test_no_route_crosses_ground_that_was_not_travelled(mem):
    mem.observe_many(driving(0, (0, 0), (3, 0)) + driving(100, (0, 20), (3, 20)))
    with pytest.raises(graphmem.NotFound, match="no travelled way joins"):
        mem.route([0, 0], [0, 20])
    with pytest.raises(graphmem.NotFound, match="no travelled way comes"):
        mem.route([0, 0], [50, 50])


def test_an_area_holds_for_the_past_as_if_it_had_been_defined_first(open_space):
    first, last = open_space(), open_space()
    last.observe_many(two_patrols())
    for mem in (first, last):
        mem.places.define("corridor", polygon=[[-1, -1], [21, -1], [21, 1], [-1, 1]])
        for room in robot.ROOMS:
            mem.places.define(room, polygon=robot.outline(room))
    first.observe_many(two_patrols())
    for mem in (first, last):
        assert [stay.location for stay in mem.where("mug").history] == ["kitchen", "office"]
        assert {(place.label, place.visit_count) for place in mem.places.list_all()} == {
            ("corridor", 7),
            *((room, 2) for room in robot.ROOMS),
        }
        assert mem.graph.find("place 1") == []
        assert mem.graph.find("mug 1 moved from kitchen to office")
        mem.observe_many(robot.patrol(robot.AFTERNOON, NOON + 7200))
        assert mem.check().problems == []
    assert leads_to(first) == leads_to(last)


def test_the_smallest_area_on_the_right_floor_wins(mem):
    mem.places.define("downstairs", polygon=SQUARE, z=[0, 3])
    mem.places.define("upstairs", polygon=SQUARE, z=[3, 6])
    mem.places.define("nook", polygon=[[1, -1], [3, -1], [3, 1], [1, 1]], z=[3, 6])
    for _ in range(3):
        mem.observe(pose={"x": 0.5, "y": 0, "z": 3, "yaw": 0}, entities=[chair(2, 0)])
    assert mem.frame().location_label == "upstairs"
    assert [stay.location for stay in mem.contents("upstairs")] == ["nook"]
    assert mem.place_at([2, 0, 1]).label == "downstairs"


@pytest.mark.parametrize(
    ("polygon", "cause"),
    [
        ([[0, 0], [2, 2], [2, 0], [0, 2]], "crosses itself"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        ([[0, 0], [1, 0, 1], [1, 1]], "mixed dimensions"),
        ([[0, 0], [1, 0], [1, float("nan")]], "nan"),
    ],
)
def test_a_bad_polygon_is_refused(local, polygon, cause):
    with pytest.raises(graphmem.InvalidInput, match=cause):
        local.places.define("room", polygon=polygon)


def test_places_are_renamed_and_merged(mem, cli):
    mem.observe_many(two_patrols())
    kitchen, office = (mem.place_at([x, 4]) for x in (3, 9))
    assert cli(mem, "places", "rename", kitchen.label, "kitchen")["node_id"] == kitchen.id
    with pytest.raises(graphmem.Conflict):
        mem.places.rename(office.label, "kitchen")
    cli(mem, "places", "merge", "kitchen", office.label)
    mem.observe_many(robot.patrol(robot.AFTERNOON, NOON + 7200) + driving(20_000, (9, 4), (9, 7)))
    assert cli(mem, "place-at", "9,4")["label"] == "kitchen"
    assert [stay.location for stay in mem.where("mug").history] == ["kitchen"]
    assert {stay.label for stay in mem.contents(office.label)} >= {"mug 1"}
    assert cli(mem, "route", "-0.5,0", "mug")["places"][-1] == "kitchen"
    assert cli(mem, "near", "-1,5", "--category", "mug")[0]["label"] == "mug 1"
    assert len(cli(mem, "instances", "chair")) == 3
    assert mem.check().problems == []


def test_forgetting_takes_the_path_and_the_positions_with_it(mem, exported):
    far = driving(-900, (77.25, 0), (77.25, 4)) + looks(-800, chair(79.5, 4), pose=(77.25, 4, 0))
    far += looks(-700, {"category": "ghost", "position": [79.5, 5]}, count=1, pose=(77.25, 4, 0))
    mem.observe_many(far + two_patrols())
    mem.forget(before=START, purge=True)
    assert [word for word in (b"77.25", b"79.5", b"ghost") if word in b"".join(exported(mem).values())] == []
    assert mem.place_at([77.25, 2]) is None
    assert len(mem.instances("chair")) == 3
    mem.forget(entity="mug 1")
    assert mem.instances("mug") == mem.entities.find("mug 2") == []
    assert mem.check().problems == []
    mem.forget(stream="default")
    assert sum(mem.stats().nodes.values()) == 0
    assert exported(mem).get("records.jsonl", b"") == b""


def test_forgetting_a_later_episode_puts_an_instance_back(mem):
    mem.observe_many(looks(0, chair(2, 0)))
    mem.freeze()
    mem.observe_many(looks(500, chair(4, 1)))
    assert spots(mem.instances()) == [("chair 1", 4, 1)]
    mem.forget(episode=mem.freeze().id)
    mem.observe_many(looks(900, chair(2, 0)))
    assert (spots(mem.instances()), story(mem.changes())) == ([("chair 1", 2, 0)], [("chair 1", "appeared")])


def test_an_instance_that_is_merged_into_a_named_thing_is_still_tracked(mem):
    mem.entities.create("armchair")
    mem.observe_many(looks(0, chair(2, 0)))
    mem.entities.merge("armchair", "chair 1")
    mem.observe_many(looks(500, chair(4, 1)))
    assert (spots(mem.instances("chair")), mem.check().problems) == ([("armchair", 4, 1)], [])


@pytest.mark.parametrize(
    ("runs", "last"), [([[0], [0, 2]], 2), ([[0, 2], [0], [0]], 0), ([[0, 2], [2], [2]], 2)]
)
def test_two_instances_that_were_seen_side_by_side_merge_into_the_one_seen_last(local, runs, last):
    for at, ys in enumerate(runs):
        local.observe_many(looks(12 * at, *(chair(2, y) for y in ys)))
    local.entities.merge("chair 1", "chair 2")
    stay = local.where("chair 1").last
    assert spots(local.instances()) == spots([stay]) == [("chair 1", 2, last)]
    assert (stay.until, stay.last_seen.timestamp()) == (None, START + 12 * len(runs) - 1)
    assert local.check().problems == []


def test_a_merged_instance_is_still_known_by_the_other_ones_category(local):
    stool = {"category": "stool", "position": [3, 1]}
    local.observe_many(looks(0, chair(2, 0)) + looks(1000, stool))
    local.entities.merge("chair 1", "stool 1")
    local.observe_many(looks(2000, stool))
    assert spots(local.instances()) == spots(local.instances("stool")) == [("chair 1", 3, 1)]
    assert local.check().problems == []


def test_an_import_goes_on_where_the_export_stopped(open_space, tmp_path):
    observations, old, new = two_patrols(), open_space(), open_space()
    old.observe_many(observations[:500])
    old.export(tmp_path / "out")
    new.import_(tmp_path / "out")
    for mem in (old, new):
        mem.observe_many(observations[500:])
    assert (new.instances(), new.changes(), new.places.list_all()) == (
        old.instances(),
        old.changes(),
        old.places.list_all(),
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_graph_stays_whole_under_any_edits_of_the_map(local, seed):
    chance, observations = random.Random(seed), two_patrols()
    for first in range(0, len(observations), 90):
        local.observe_many(observations[first : first + 90])
        local.observe(time=observations[first : first + 90][-1]["time"], entities=["cat"])
        x, y, names = (
            chance.uniform(0, 15),
            chance.uniform(-2, 3),
            [p.label for p in local.places.list_all() if not p.polygon],
        )
        match chance.randrange(6):
            case 0 | 1:
                local.places.define(
                    chance.choice("AB"), polygon=[[x, y], [x + 5, y], [x + 5, y + 4], [x, y + 4]]
                )
            case 2 if len(names) > 1:
                local.places.merge(*chance.sample(names, 2))
            case 3:
                local.forget(before=observations[chance.randrange(first // 2 + 1)]["time"])
            case 4:
                local.forget(episode=local.freeze().id)
            case 5:
                keys = observations[first : first + 90 : 8]
                local.correct_poses(
                    {"time": k["time"], "pose": [k["pose"][0], k["pose"][1] + y, 0]} for k in keys
                )
        assert local.check().problems == []
        assert all(local.where(each.label).last.position == each.position for each in local.instances())
        local.changes()


def test_the_timeline_has_the_poses_that_were_kept(mem):
    poses = [[0, 0, 0], [1, 0, 0.5], [1, 1, 1.5]]
    mem.observe_many({"time": 1_750_000_000 + at, "pose": pose} for at, pose in enumerate(poses))
    mem.observe(time=1_750_000_010, stream="door", events=["ring"])
    assert [step.pose for step in mem.timeline()] == [None, *reversed(poses)]
