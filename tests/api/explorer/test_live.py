"""The page keeps up with the space, and says so when it can't."""

import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.relay import Relay

OUTAGE = {"status": 503, "json": {"error": {"code": "store_unavailable", "message": "The store is down."}}}


def test_an_empty_space_fills_and_the_page_follows_a_frame_past_midnight(see, fresh):
    see.visit(fresh)
    expect(see("#empty")).to_contain_text("graphmem demo --store http://127.0.0.1")
    expect(see("#empty")).to_contain_text(f'space="{fresh.name}"')

    fresh.observe(time="2026-06-28T12:00", location="Garden")
    fresh.observe(time="2026-07-01T23:50", location="Shed", entities=["Rake"])
    expect(see("#frame")).to_contain_text("1 Jul 2026, 23:50")
    expect(see("#timeline-title")).to_have_text("28 Jun 2026 – 1 Jul 2026")
    see.ask("Where is the rake?")
    expect(see(".sentence")).to_contain_text("23:50")

    # A mere repeat, of which `watch` says nothing.
    fresh.observe(time="2026-07-02T00:04", location="Shed", entities=["Rake"])
    expect(see("#frame")).to_contain_text("1 Jul 2026, 23:50 – 2 Jul 2026, 00:04")
    expect(see("#timeline-title")).to_have_text("28 Jun 2026 – 2 Jul 2026")
    expect(see(".open-span title")).to_contain_text("2 Jul 2026, 00:04")
    expect(see(".sentence")).to_have_text(fresh.ask("Where is the rake?").text)
    expect(see("#results")).to_contain_text("The space has changed since")


def test_unusual_keeps_up_though_no_count_changes_and_the_watched_stream_stays(see, fresh):
    first = datetime(2026, 1, 1, 8)

    def door(time):
        fresh.observe(time=time, stream="door", events=["open the door"], auto_freeze=False)

    for day in range(14):
        door(first + timedelta(day))
    fresh.observe(time=first, stream="attic", entities=["Fan"])
    fresh.observe(time=first, stream="cellar", entities=["Pump"])
    see.visit(fresh)
    expect(see("#unusual")).to_contain_text("Nothing stood out.")
    before = fresh.stats().nodes
    door(first + timedelta(13, hours=15))
    assert fresh.stats().nodes == before
    oddities = fresh.unusual(since="2026-01-01", until="2026-01-15")
    assert oddities
    expect(see("#unusual .oddity .quiet")).to_have_text([each.reason for each in oddities])

    # First the stream that the page chose, and then one that the viewer did.
    for stream, thing in (("door", "open the door"), ("cellar", "Pump")):
        if stream == "cellar":
            see.page.get_by_label("Stream", exact=True).select_option(stream)
        expect(see("#frame")).to_contain_text(thing)
        fresh.freeze(stream=stream)
        expect(see("#frame")).to_contain_text(f"No frame is open in “{stream}”")
        expect(see("#stream")).to_have_value(stream)


def test_forgotten_corrected_and_erased_text_leaves_the_page(see, fresh):
    fresh.observe(id="code", location="Hall", actor="Ana", text="The safe opens with zanzibar")
    fresh.observe(id="plan", location="Hall", actor="Ana", text="The safe is behind the quokka")
    see.visit(fresh, cue="safe", open="code")
    for part in ("#results", "#graph", "#why", "#detail", "#frame"):
        expect(see(part)).to_contain_text("zanzibar")

    def wait_until_gone(word):
        see.page.wait_for_function("word => !document.documentElement.outerHTML.includes(word)", arg=word)

    fresh.forget(note="code")
    wait_until_gone("zanzibar")
    expect(see("#detail")).to_contain_text("It may have been forgotten")
    expect(see("#results")).to_contain_text("quokka")

    fresh.notes.correct("plan", text="The safe is behind the wombat")
    wait_until_gone("quokka")
    expect(see("#results")).to_contain_text("wombat")

    fresh.erase()
    wait_until_gone("wombat")
    expect(see("#empty")).to_be_visible()
    fresh.observe(location="Porch")
    expect(see("#frame")).to_contain_text("Porch")


@pytest.mark.usefixtures("tab")
def test_a_hung_server_stops_reading_live_and_every_panel_recovers(see, fresh):
    fresh.observe(time="2026-01-01T08:00", location="Hall", entities=["Mug"])
    see.page.clock.install()
    with Relay(see.url) as relay:
        see.url = relay.uri
        see.visit(fresh, cue="Where is the mug?")
        relay.hung = True
        see.page.get_by_label("Question").fill("Mug")
        see.page.keyboard.press("Enter")
        see.page.clock.fast_forward(9_000)
        expect(see("#live")).to_have_text("offline")
        expect(see.page.get_by_role("alert")).to_contain_text("doesn't answer")
        assert see(".sentence, .result, .node").count() == 0

        fresh.observe(time="2026-01-01T09:00", location="Attic", entities=["Mug"])
        relay.hung = False
        # What was sent meanwhile is lost, so the page must give that up too.
        see.page.clock.fast_forward(9_000)
        expect(see("#frame")).to_contain_text("Attic")
        see.settle()
        assert see(".failure").count() == 0
        expect(see("#problem")).to_be_hidden()
        for part in ("#results", "#graph", "#timeline"):
            expect(see(part)).to_contain_text("Attic")


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
@pytest.mark.usefixtures("tab")
def test_a_server_whose_heart_beats_while_its_store_hangs_is_not_live(see, space):
    see.page.clock.install()
    see.visit(space("run"))
    with see.page.expect_request("**/revision?*"):
        see.page.route("**/revision?*", lambda route: None)
    # Less than would end the stream itself.
    see.page.clock.fast_forward(5_500)
    expect(see("#live")).to_have_text("offline")
    see.page.unroute_all(behavior="ignoreErrors")


@pytest.mark.usefixtures("tab")
def test_a_pending_or_failed_question_shows_nothing_of_the_last_and_is_tried_again(see, space):
    house = space("house")
    see.page.clock.install()
    see.visit(house, cue="How long did I work?")
    see.click(see(".result").first)
    last = ".sentence, .chart, #answer .entry, .result, .node, .recalled, #detail:visible"
    assert see(last).count() > 20

    routes = re.compile(r"/(ask|recall)\?")
    see.page.route(routes, lambda route: None)
    see.page.get_by_label("Question").fill("Where is the mug?")
    see.page.keyboard.press("Enter")
    expect(see("#answer")).to_have_text("Asking…")
    assert see(last).count() == 0

    see.page.route(routes, lambda route: route.fulfill(**OUTAGE))
    see.page.keyboard.press("Enter")
    expect(see("#answer")).to_have_text("The store is down.")
    expect(see("#live")).to_have_text("retrying")
    assert see(last).count() == 0

    see.page.unroute(routes)
    see.page.clock.fast_forward(2_000)
    expect(see(".sentence")).to_have_text(house.ask("Where is the mug?").text)
    expect(see(".node").first).to_be_visible()
    expect(see("#problem")).to_be_hidden()

    see.ask("mug " * 300)
    expect(see("#answer .failure")).to_contain_text("1000")
