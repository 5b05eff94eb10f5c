"""The map of a space with poses."""

import math

import pytest
from playwright.sync_api import expect

from tests.api.explorer.viewer import PHONE, lies_within, overlap

AFTERNOON = "2026-02-02T15:00"


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def spot(see, node_id):
    return middle(see.boxes(f'.pin[data-id="{node_id}"] .ring')[0])


def test_the_path_places_objects_and_moves_are_where_the_api_has_them(see, space):
    robot = space("robot")
    see.visit(robot)
    objects, places, changes = robot.instances(), robot.places.list_all(), robot.changes(since=AFTERNOON)
    assert set(see.ids(".pin.object")) == {each.id for each in objects}
    assert set(see.ids(".pin.place")) == {each.id for each in places}
    assert see(".outline").count() == sum(each.polygon is not None for each in places) == 1

    # Two objects give the scale, which must then hold for all else, with y pointing up.
    a, b = objects[0], objects[-1]
    scale = math.dist(spot(see, a.id), spot(see, b.id)) / math.dist(a.position, b.position)
    origin = spot(see, a.id)

    def pixel(point):
        x, y = origin[0] + scale * (point[0] - a.position[0]), origin[1] - scale * (point[1] - a.position[1])
        return pytest.approx((x, y), abs=1)

    for each in [*objects, *places]:
        assert spot(see, each.id) == pixel(each.position)
    moves = [change for change in changes if change.kind == "moved"]
    assert see.ids(".move") == [move.id for move in moves] != []
    assert [middle(box) for box in see.boxes(".moved-from")] == [pixel(move.from_position) for move in moves]
    (gone,) = (change for change in changes if change.kind == "vanished")
    assert see.ids(".pin.vanished") == [gone.id]
    assert spot(see, gone.id) == pixel(gone.position)
    assert see.ids("#moves .entry") == [change.id for change in changes[::-1]]

    drawn = see(".way").evaluate_all(
        """ways => ways.flatMap(way => way.getAttribute("d").slice(1).split("L").map(text => {
            const [{ left, top }, [x, y]] = [way.ownerSVGElement.getBoundingClientRect(), text.split(" ")];
            return [left + Number(x), top + Number(y)];
        }))"""
    )
    poses = [step.pose for step in robot.timeline(since=AFTERNOON) if step.pose]
    assert len(poses) > 30
    assert all(any(tuple(point) == pixel(pose) for point in drawn) for pose in poses)

    see.click(see(f'.pin[data-id="{moves[0].id}"] .core'))
    expect(see(".standing")).to_contain_text(robot.where(moves[0].label).last.location)
    see.ask("How many chairs are there?")
    assert set(see.ids(".pin.marked")) == {each.id for each in robot.instances("chair")}


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_the_map_follows_the_period_and_zooms_and_its_labels_fit(see, space):
    robot = space("robot")
    see.visit(robot, since="2026-02-02T09:00", until="2026-02-02T10:00")
    morning = robot.near([0, 0], at="2026-02-02T10:00")
    assert set(see.ids(".pin.object")) == {each.id for each in morning} != {o.id for o in robot.instances()}
    assert see(".move").count() == 0

    before = see.boxes(".outline")[0]["width"]
    see.click("Zoom into the map")
    assert see.boxes(".outline")[0]["width"] == pytest.approx(2 * before, rel=0.02)
    see.click("Zoom out of the map")

    see.page.set_viewport_size(PHONE)
    see.click("Latest")
    labels = see.boxes(".pin text")
    assert len(labels) >= 8
    assert all(lies_within(label, see.boxes("#map")[0]) for label in labels)
    assert not any(overlap(a, b) for at, a in enumerate(labels) for b in labels[:at])
