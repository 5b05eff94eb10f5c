"""The timeline, its periods and zone, and the oddities."""

import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

import graphmem
from tests.api.explorer.spaces import ROOMS
from tests.api.explorer.viewer import PHONE, date_of


def episodes_in_view(see, mem):
    found = mem.episodes.list_all(see.address["since"], see.address["until"], overlap=True)
    assert set(see.ids(".span")) == {each.id for each in found}
    return found


def test_ten_minutes_fill_the_timeline_and_thirty_places_have_thirty_names(see, space):
    run = space("run")
    see.visit(run)
    expect(see("#timeline-title")).to_have_text("4 May 2026, 14:00 – 14:10")
    lane = see.boxes(".lane")[0]
    for episode, bar in zip(run.episodes.list_all(), see.boxes(".span"), strict=True):
        start = episode.start_time.minute * 60 + episode.start_time.second
        seconds = (episode.end_time - episode.start_time).total_seconds()
        assert bar["x"] - lane["x"] == pytest.approx(lane["width"] * start / 600, abs=2)
        assert bar["width"] == pytest.approx(lane["width"] * seconds / 600, abs=2)
    assert see.texts("#timeline g title") == ROOMS

    # Dragging from 14:02 to 14:04.
    see.page.mouse.move(lane["x"] + 0.205 * lane["width"], lane["y"] + 5)
    see.page.mouse.down()
    see.page.mouse.move(lane["x"] + 0.395 * lane["width"], lane["y"] + 5)
    see.page.mouse.up()
    expect(see("#timeline-title")).to_have_text("4 May 2026, 14:02 – 14:04")
    see.click("Latest")

    numbered = [re.compile(rf"room {number} ") for number in range(1, 31)]
    expect(see(".lane-name")).to_have_text(numbered)
    see.page.set_viewport_size(PHONE)
    expect(see(".lane-name").first).to_contain_text("…room 1 ")
    expect(see(".lane-name")).to_have_text(numbered)
    assert min(name["left"] for name in see.boxes(".lane-name")) >= see.boxes("#timeline")[0]["left"]


def test_it_zooms_from_a_year_of_shades_to_one_minute(see, space):
    year = space("year")
    see.visit(year)
    see.choose_length("1 year")
    expect(see("#timeline-title")).to_have_text("31 Dec 2024 – 31 Dec 2025")
    expect(see("#time-axis")).to_contain_text("Jul 2025")
    days = year.measure(by="location", every="day")
    assert sorted(text.partition(":")[0] for text in see.texts(".shade title")) == sorted(
        f"{day.key}, {day.start:%a} {date_of(day.start)}" for day in days
    )
    assert see(".span").count() == 0
    expect(see("#unusual")).to_contain_text("The last 31 days only: 1 Dec 2025 – 31 Dec 2025")

    see('.shade[aria-label^="Garden, Sun 15 Jun 2025"]').press("Enter")
    see.settle()
    expect(see("#timeline-title")).to_have_text("Sun 15 Jun 2025")
    see.click(see(".span").last)
    opened = see.address["open"]
    for _ in ("6 hours", "1 hour", "10 minutes", "3 minutes", "1 minute"):
        see.click("Zoom in")
        assert opened in [each.id for each in episodes_in_view(see, year)]
    expect(see.page.get_by_role("button", name="Zoom in", exact=True)).to_be_disabled()
    expect(see("#time-axis")).to_contain_text("20:00:00")

    see.click("Earlier")
    assert episodes_in_view(see, year) == []
    see.click("The previous episode, on 15 Jun 2025")
    assert [each.location_label for each in episodes_in_view(see, year)] == ["Kitchen"]


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_many_episodes_without_a_place_are_counted_and_many_places_open_further(see, fresh):
    start = datetime(2026, 1, 5)
    with graphmem.open(see.url, fresh.name, settings={"step_limit": 1}) as mem:
        mem.observe_many({"time": start + timedelta(hours=3 * n), "events": ["ping"]} for n in range(620))
    see.visit(fresh, since="2026-01-01", until="2026-04-01")
    assert sum(int(text.split()[-2]) for text in see.texts(".shade title")) == fresh.episodes.count() > 600

    start = datetime(2026, 6, 1)
    fresh.observe_many({"time": start + timedelta(minutes=5 * n), "location": f"room {n}"} for n in range(50))
    see.choose_day("2026-06-01")
    expect(see(".lane")).to_have_count(40)
    expect(see("#timeline-more .more")).to_have_text("and 10 more places")
    see.click(see("#timeline-more .more"))
    assert see.texts(".lane-name") == [f"room {n}" for n in range(50)]


def test_a_day_has_all_that_reaches_into_it_in_the_zone_that_the_page_names(see, space):
    house = space("house")
    see.visit(house)
    # The viewer is in Auckland.
    expect(see("#zone")).to_have_text("Europe/Madrid time")
    expect(see("#timeline-title")).to_have_text("25 Mar 2026 – 31 Mar 2026")
    see.choose_day("2026-03-31")
    assert episodes_in_view(see, house)[0].start_time.day == 30
    (door,) = house.timeline(event="open the door", since="2026-03-31", until="2026-03-31T01:00")
    mark = see('#timeline [aria-label^="Hall, 31 Mar 2026, 00:52"]').first
    lane, box = see.boxes(".lane")[0], mark.bounding_box()
    assert box["x"] - lane["x"] == pytest.approx(lane["width"] * 52 / 1440, abs=2)
    see.click(mark)
    assert see.address["open"] == door.episode_id

    # The clocks went forward on the 29th.
    see.click("Earlier")
    see.click("Earlier")
    expect(see("#timeline-title")).to_have_text("Sun 29 Mar 2026")
    episodes_in_view(see, house)
    lane, box = see.boxes(".lane")[0], see('.span[aria-label^="Study, 29 Mar 2026, 09:20"]').bounding_box()
    assert box["x"] - lane["x"] == pytest.approx(lane["width"] * (8 * 60 + 20) / (23 * 60), abs=2)


def test_an_oddity_opens_what_happened_around_it_and_a_missed_routine_looks_missed(see, space):
    house = space("house")
    see.visit(house, since="2026-03-31", until="2026-04-01")
    oddities = house.unusual(since="2026-03-31", until="2026-04-01")
    see.open_all("#unusual")
    assert see.texts("#unusual .oddity .quiet") == [each.reason for each in oddities]
    (missed,) = (each for each in oddities if each.kind == "missed")
    assert see.texts(".oddity.missed b, .oddity.missed time") == [
        "Missedtake pills",
        "31 Mar 2026, expected about 09:00",
    ]
    fills = [
        see(mark).first.evaluate("mark => getComputedStyle(mark).fill")
        for mark in (".odd-mark.missed", ".odd-mark:not(.missed)")
    ]
    assert fills[0] != fills[1]

    see.click(see(".odd-mark.missed"))
    expect(see("#detail")).to_contain_text(missed.reason)
    expect(see(".step.missed")).to_have_text("09:00take pills: expected, but not observed")
    assert see(".step.marked").count() == 0

    see.click(see(".oddity", has_text="happened at 00:52"))
    expect(see("#timeline-title")).to_have_text(re.compile("30 Mar 2026, 23:.. – 31 Mar 2026, 0[12]:"))
    expect(see(".step.marked")).to_contain_text("00:52:00open the door")
    around = house.timeline(since="2026-03-31T00:00", until="2026-03-31T01:52")[::-1]
    assert see.texts("#detail .step time")[-len(around) :] == [f"{each.time:%H:%M:%S}" for each in around]
