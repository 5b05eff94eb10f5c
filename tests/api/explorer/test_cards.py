"""The cards of things, episodes, frames and notes."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.explorer.spaces import LONG_MESSAGE, OBJECTS
from tests.api.explorer.viewer import lies_within, moment_of


def test_a_thing_leads_with_where_and_how_it_is_and_numbers_are_as_stored(see, space):
    house = space("house")
    mug = house.where("Mug")
    see.visit(house, open=mug.id)
    assert see.texts(".standing dd b")[:2] == [mug.last.location, mug.state] == ["Kitchen", "dirty"]
    expect(see(".standing")).to_contain_text(f"since {moment_of(mug.last.since)}")
    assert see.boxes(".standing")[0]["bottom"] < see.boxes("#detail .step")[0]["top"]
    see.open_all("#detail")
    assert see.texts("#detail .step time") == [f"{step.time:%H:%M:%S}" for step in house.timeline("Mug")]
    see("#detail summary").click()
    expect(see("#detail details")).to_contain_text(f"serial{2**60 + 1}")

    see.ask("Meter")
    see.click(see(".result.entity", has_text="Meter"))
    assert see.texts(".standing dd b")[0] == str(house.where("Meter").state) == "12345.67"
    see.choose_day("2026-03-27")
    readings = house.spans("Meter", since="2026-03-27", until="2026-03-28")
    assert [float(value) for _, value in see.figures("#detail")] == [span.value for span in readings]
    assert see.boxes("#detail .line")[0]["height"] > 30

    see.ask("Kitchen")
    see.click(see(".result.location", has_text="Kitchen"))
    assert see.texts("[aria-label='Here now'] .chip") == [stay.label for stay in house.contents("Kitchen")]


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_many_readings_are_plotted_by_the_day_with_their_range(see, fresh):
    fresh.observe_many(
        {"time": 1_767_222_000 + 1_800 * n, "entities": [{"label": "Tank", "state": n % 7 + 0.25}]}
        for n in range(1_600)
    )
    see.visit(fresh, open=fresh.where("Tank", limit=0).id, since="2026-01-01", until="2026-03-01")
    days = fresh.measure("Tank", every="day")
    shown = [float(n) for _, figure in see.figures("#detail") for n in re.findall(r"[\d.]+", figure)]
    assert shown == pytest.approx([n for day in days for n in (day.mean, day.min, day.max)], abs=0.001)


def test_an_episode_lists_its_events_in_order_and_a_collision_hides_behind_nothing(see, space):
    run = space("run")
    (collision,) = run.timeline(event="collision")
    episode = run.episodes.get(collision.episode_id)
    see.visit(run)
    see.click(see(f'.visit[data-id^="{episode.id} "]').first)
    steps = [step for step in run.timeline()[::-1] if step.episode_id == episode.id and step.events]
    assert see.texts("#detail .step time") == [f"{step.time:%H:%M:%S}" for step in steps]
    assert see.texts("#detail .happening") == [event for step in steps for event in step.events]
    expect(see("#detail .happening", has_text="collision")).to_be_in_viewport()
    expect(see("#detail")).to_contain_text(f"Ended by {episode.boundary_reason}")

    see.click(f"and {len(episode.entities) - 10} more")
    assert see.texts("#detail .chip") == [item.label for item in episode.entities]
    assert set(OBJECTS) < set(see.texts("#detail .chip"))


@pytest.mark.parametrize(
    ("url", "name"),
    [("sqlite", "conversation"), ("neo4j", "conversation"), ("sqlite", "real conversation")],
    indirect=["url"],
)
def test_episodes_and_frames_list_their_messages_and_a_note_opens_between_its_turns(see, space, name):
    talk = space(name)
    episode = talk.episodes.list_all()[1]
    see.visit(talk, open=episode.id)
    for part, ids in (("#detail", episode.note_ids), ("#frame", talk.frame().note_ids)):
        see.open_all(part)
        notes = [talk.notes.get(id_) for id_ in ids]
        assert see.texts(f"{part} .step time") == [f"{note.time:%H:%M:%S}" for note in notes]
        for text, note in zip(see.texts(f"{part} .message"), notes, strict=True):
            assert text.startswith(f"{note.actor}: {' '.join(note.text.split())[:200]}")

    ids = episode.note_ids
    see.click(see("#detail .step").nth(7))
    note = talk.notes.get(ids[7])
    assert see.texts(".prose") == [note.text if name == "real conversation" else LONG_MESSAGE]
    assert lies_within(see.boxes(".prose")[0], see.boxes(".whole-note")[0])
    expect(see(".whole-note")).to_contain_text(f"{note.actor} · {moment_of(note.time)}")
    assert (see.ids("[aria-label=Before] .entry"), see.ids("[aria-label=After] .entry")) == (
        ids[5:7],
        ids[8:10],
    )
    see.click(see("[aria-label=After] .more"))
    assert see.ids("[aria-label=After] .entry") == ids[8:16]


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_an_event_is_found_behind_many_readings_and_every_kind_of_node_opens(see, fresh, space):
    fresh.observe(time=0, location="Lab", events=["spark"])
    fresh.observe_many({"time": n, "entities": [{"label": "Probe", "state": n}]} for n in range(1, 700))
    see.visit(fresh)
    assert see.texts("#frame .happening") == ["spark"]

    demo = space("demo")
    see.visit(demo)
    for kind in ("event", "concept", "fact", "experience"):
        node = demo.graph.get_nodes_by_type(kind)[0]
        see.page.evaluate("async id => (await import('./explorer/address.js')).openNode(id)", node.id)
        see.settle()
        assert see.texts("#detail h2, #detail .lead") == [kind.title(), node.label]


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_users_text_is_shown_as_text(see, fresh):
    markup = "<img src=x><b>bold</b>"
    fresh.observe(
        id=f"a/../?#{markup}",
        location=markup,
        entities=[{"label": "__proto__", "state": markup}],
        text=f"marker {markup}",
    )
    fresh.freeze()
    fresh.observe(location=markup, events=[markup])
    see.visit(fresh, cue=f"marker {markup}")
    for part in ("#results", "#why", "#graph", "#graph-title", "#frame", "#timeline"):
        expect(see(part)).to_contain_text(markup)
    see.click(see(".node.note .core"))
    expect(see("#detail .prose")).to_have_text(f"marker {markup}")
    assert see("main img").count() == 0
