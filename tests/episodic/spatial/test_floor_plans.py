"""An occupancy grid becomes rooms and doors."""

import math

import numpy as np
import pytest
from PIL import Image

import graphmem
from tests.episodic.spatial.scenes import leads_to, two_patrols

RESOLUTION = 0.05
CORRIDOR, KITCHEN, OFFICE, LOUNGE = POINTS = [10, 0], [3, 4], [9, 4], [15, 4]


def draw(folder, *, walls=(6, 12), origin=(-2, -2, 0), image="map.pgm", more=""):
    """The demo robot's building: a corridor, and three rooms with a door each and a table in the first."""
    x, y = np.meshgrid(*(np.arange(0, size, RESOLUTION) - 2 for size in (24, 10)))
    free = (x > -1) & (x < 21) & (abs(y) < 0.9)
    free |= (x > 0) & (x < 18) & (y > 1.1) & (y < 6) & np.all([abs(x - wall) > 0.1 for wall in walls], axis=0)
    free |= (abs((x % 6) - 3) < 0.45) & (x > 0) & (x < 18) & (abs(y - 1) < 0.2)
    free &= (abs(x - 3) > 0.4) | (abs(y - 3.2) > 0.4)
    Image.fromarray(np.where(free, 254, np.where(y > 6.2, 205, 0)).astype(np.uint8)[::-1]).save(
        folder / image
    )
    path = folder / "map.yaml"
    path.write_text(f"image: {image}\nresolution: {RESOLUTION}\norigin: {list(origin)}\n{more}")
    return path


def labels(mem, points=POINTS):
    return [place and place.label for place in map(mem.place_at, points)]


def test_rooms_take_over_the_past_and_doors_join_them(mem, cli, tmp_path):
    mem.observe_many(two_patrols())
    mem.places.rename(mem.place_at(KITCHEN).label, "kitchen")
    assert len(cli(mem, "places", "from-map", draw(tmp_path))) == 4
    corridor, *rooms = labels(mem)
    assert {place.label for place in mem.places.list_all()} == {corridor, *rooms}
    assert [stay.location for stay in mem.where("mug").history] == ["kitchen", rooms[1]]
    assert leads_to(mem) == {pair for room in rooms for pair in ((corridor, room), (room, corridor))}
    assert mem.check().problems == []


def test_a_newer_map_keeps_the_names_and_drops_the_rooms_that_are_gone(local, tmp_path):
    first = local.places.from_map(draw(tmp_path))
    assert len(leads_to(local)) == 6
    assert local.places.from_map(draw(tmp_path)) == first
    local.places.rename(local.place_at(KITCHEN).label, "kitchen")
    local.places.from_map(draw(tmp_path, walls=[6]))
    _, kitchen, office, lounge = labels(local)
    assert (kitchen, office, len(local.places.list_all())) == ("kitchen", lounge, 3)
    assert (len(leads_to(local)), local.check().problems) == (4, [])


def test_an_area_that_was_drawn_by_hand_stands_for_its_room(local, tmp_path):
    office = local.places.define("office", polygon=[[6, 1], [12, 1], [12, 6], [6, 6]])
    assert office in local.places.from_map(draw(tmp_path))
    assert ("office", labels(local)[0]) in leads_to(local)


def test_the_origin_may_be_turned_and_unknown_ground_is_no_floor(local, tmp_path):
    path = draw(tmp_path, origin=(2, -2, math.pi / 2), image="map.png", more="free_thresh: 0.25")
    path.write_text(path.read_text().replace("map.png", "/home/robot/map.png"), encoding="utf-16")
    local.places.from_map(path)
    assert len(set(labels(local, [[-y, x] for x, y in POINTS])) - {None}) == 4
    assert local.place_at([-7.5, 9]) is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("map.pgm", "other.pgm", "isn't there"),
        ("map.pgm", "map.yaml", "can't be read as an image"),
        ("resolution: 0.05", "resolution: 0", "resolution"),
        ("origin", "free_thresh: 0\norigin", "shows no room"),
        ("image: ", "image: [", "isn't YAML"),
        ("image: ", "saved: 2024-31-12\nimage: ", "month must be"),
        pytest.param("map.pgm", "m" * 300, "isn't there", id="long name"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(local, tmp_path, old, new, cause):
    path = draw(tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(graphmem.InvalidInput, match=cause):
        local.places.from_map(path)


def test_rooms_that_were_merged_stay_one_when_the_map_is_read_again(local, tmp_path):
    local.places.from_map(draw(tmp_path))
    corridor, first, second, third = labels(local)
    local.places.merge(first, second)
    assert len(local.places.from_map(draw(tmp_path))) == 3
    assert (labels(local), local.check().problems) == ([corridor, first, first, third], [])
    assert leads_to(local) == {
        pair for room in (first, third) for pair in ((corridor, room), (room, corridor))
    }
