"""What a card tells around its subject, and where the period and the focus are afterwards."""

from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.api.explorer.spaces import LONG_MESSAGE
from tests.api.explorer.viewer import DESKTOP, PHONE, lies_within, overlap


def test_an_oddity_keeps_its_reason_lists_what_went_on_and_gives_the_period_back(see, space):
    house, week = space("house"), {"since": "2026-03-25", "until": "2026-04-01"}
    see.visit(house, **week)
    (door,) = (each for each in house.unusual(**week) if each.label == "open the door")
    see.open_all("#unusual")
    see.click(see("#unusual .oddity", has_text=door.reason))
    assert see.texts("#detail .reason") == [door.reason]
    lasting = [s.label for s in house.spans(since=door.time, until=door.time + timedelta(seconds=1))]
    assert (
        [text.partition(" · ")[0] for text in see.texts("[aria-label='Still going on'] .text")]
        == lasting[:1]
        == ["sleep"]
    )
    assert see.address["since"] != week["since"]
    see.click("Close")
    assert see.address == {"space": house.name, **week}


def test_an_episode_without_events_tells_its_visits_its_readings_and_where_it_led(see, fresh):
    for second, value in (("00", 20), ("10", 22.5)):
        fresh.observe(
            time=f"2026-03-02T08:00:{second}",
            location="Hall",
            entities=[{"label": "Air", "state": f"{value} °C"}],
        )
    fresh.observe(time="2026-03-02T08:00:20", location="Porch")
    episode = fresh.freeze()
    fresh.observe(time="2026-03-02T09:00", location="Garden")
    later = fresh.freeze()
    see.visit(fresh, open=episode.id)
    assert see.texts("#detail [aria-label=Visits] .text") == [each.label for each in episode.locations]
    (row,) = fresh.measure("Air")
    assert see.texts("#detail [aria-label=Readings] .text") == [f"Air: {row.min:g} to {row.max:g} °C"]
    see.click(see("#detail [aria-label='Led to'] .entry"))
    assert see.address["open"] == later.id


def test_the_newest_streams_are_shown_and_the_rest_can_be_reached(see, fresh):
    names = [f"robot {n:02}" for n in range(15)]
    start = datetime(2026, 3, 2, 8)
    fresh.observe_many(
        {"time": start + timedelta(minutes=n), "stream": s, "location": s} for n, s in enumerate(names)
    )
    see.visit(fresh, since="2026-03-02", until="2026-03-03")
    assert fresh.stats().latest_streams == names[::-1]
    assert see.ids(".open-span") == [f"frame:{name}" for name in names[3:]]
    see.click("and 3 earlier open streams")
    assert see.ids(".open-span") == [f"frame:{name}" for name in names]


def test_the_hour_that_comes_twice_is_marked(see, fresh):
    for offset in ("+02:00", "+01:00"):
        fresh.observe(time=f"2026-10-25T02:30{offset}", location="Hall", events=["chime"])
    see.visit(fresh)
    assert see.texts("#frame .step time") == ["02:30:00", "02:30:00 (2nd)"]


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_a_neighbour_is_read_in_place_and_looking_further_keeps_the_note_in_view(see, space, size):
    see.page.set_viewport_size(size)
    see.visit(space("conversation"), open="turn-1-9")
    see("#detail summary", has_text="Read it whole").click()
    expect(see("#detail details .prose")).to_have_text(LONG_MESSAGE)
    see("#detail summary", has_text="Read it whole").click()
    before = see.boxes(".whole-note")[0]["top"]
    see.click(see("#detail [aria-label=Before] .more"))
    assert see("#detail [aria-label=Before] .entry").count() > 2
    (note,) = see.boxes(".whole-note")
    assert note["top"] == pytest.approx(before, abs=2)
    assert lies_within(note, {"left": 0, "top": 0, "right": size["width"], "bottom": size["height"]})


def test_the_focus_never_falls_to_the_body_or_under_the_sheet(see, space):
    see.page.set_viewport_size(PHONE)
    see.visit(space("demo"))
    for target in (
        "#suggestions .chip",
        ".result.episode",
        "#detail .chip",
        "#close-detail",
        "#unusual .oddity",
    ):
        see(target).first.focus()
        see.page.keyboard.press("Enter")
        see.settle()
        assert see.page.evaluate("document.activeElement !== document.body"), target
    see("#cue").focus()
    for _ in range(25):
        see.page.keyboard.press("Tab")
        if see(":focus").count() and not see("#detail :focus").count():
            assert not overlap(see.boxes(":focus")[0], see.boxes("#detail")[0])
