"""Detectors as they come: changing names, boxes without a position, polygons, captions and low confidence."""

import warnings

import pytest

from tests.episodic.spatial.scenes import START, chair, looks, spots, story


def thing(category, x=2):
    return {"category": category, "position": [x, 0]}


@pytest.mark.parametrize(("pause", "name"), [(100, "bench"), (86_400, "couch")])
def test_one_object_may_have_two_names(local, pause, name):
    local.observe_many(looks(0, thing("sofa")) + looks(pause, thing(name)) + looks(pause + 20, thing("sofa")))
    assert story(local.changes()) == [("sofa 1", "appeared")]
    assert local.instances(name) == local.instances("sofa") == local.instances()
    assert local.where(name).label == "sofa 1"


def test_what_is_seen_with_it_or_replaces_it_later_is_another_object(local):
    local.observe_many(looks(0, thing("table")) + looks(12, thing("table"), thing("vase")))
    local.observe_many(looks(3600, thing("table"), thing("lamp"), count=60))
    assert sorted(story(local.changes(since=START + 100))) == [("lamp 1", "appeared"), ("vase 1", "vanished")]


def test_detections_without_a_position_are_counted_and_kept_with_their_pose(mem):
    cup = {"category": "cup", "confidence": 0.9, "properties": {"box": [10, 10, 40, 60]}}
    mem.observe_many(looks(0, cup, cup, pose=(1, 2, 0.5)) + looks(20, cup, count=1, pose=(1, 2, 0.5)))
    assert [(each.label, each.position, each.seen_from) for each in mem.instances("cup")] == [
        ("cup 1", None, [1, 2, 0.5]),
        ("cup 2", None, [1, 2, 0.5]),
    ]
    assert mem.where("cup 2").last.seen_from == [1, 2, 0.5]
    mem.observe_many(looks(21, cup, pose=(1, 2, 0.5)))
    mem.correct_poses([{"time": START + second, "pose": [5, 2, 0.5]} for second in (0, 32)])
    assert [(each.label, each.seen_from) for each in mem.instances("cup")] == [("cup 1", [5, 2, 0.5])]
    assert mem.check().problems == []


def test_a_box_that_flickers_or_shows_a_known_object_adds_nothing(local):
    local.observe_many(looks(0, chair(2, 0)) + looks(12, {"category": "chair"}, count=20))
    local.observe_many(
        looks(40 + n / 10, chair(2, 0), *[{"category": "cat"}] * (n == 5), count=1)[0] for n in range(9)
    )
    assert spots(local.instances()) == [("chair 1", 2, 0)]


def test_a_view_may_be_a_polygon_of_a_fixed_camera(mem):
    half = [[0, -1], [3, -1], [3, 1], [0, 1]]
    frames = looks(0, chair(2, 0), chair(4, 0), view={"polygon": [[0, -1], [6, -1], [6, 1], [0, 1]]})
    mem.observe_many(frame | {"pose": None} for frame in frames + looks(100, view=half))
    assert spots(mem.instances()) == [("chair 2", 4, 0)]


def test_a_detector_that_is_never_believed_is_told_so(mem):
    unsure = chair(2, 0, confidence=0.3)
    with pytest.warns(UserWarning, match="always below min_confidence"):
        mem.observe_many(looks(0, {"label": "dock"}, unsure))
    with warnings.catch_warnings(action="error"):
        mem.observe_many(looks(0, chair(3, 0), count=1, stream="b") + looks(1, unsure, count=20, stream="b"))
