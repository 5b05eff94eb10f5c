"""What fits on a laptop and on a phone, and what the keyboard reaches."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.api.explorer.viewer import PHONE

KEYS = "where are the keys?"
FAULTS = Path(__file__).with_name("faults.js").read_text(encoding="utf-8")
CUES = {
    "demo": KEYS,
    "run": "collision",
    "conversation": "compass",
    "real home": "Fridge",
}


@pytest.mark.parametrize(
    ("url", "name"), [*(("sqlite", name) for name in CUES), ("neo4j", "demo")], indirect=["url"]
)
def test_no_node_is_cut_off_and_no_arrow_crosses_a_third_one(see, space, name):
    mem, arrows = space(name), 0
    see.visit(mem)
    assert see.page.evaluate(FAULTS) == []
    found = mem.recall(CUES[name], k=10)
    see.ask(CUES[name])
    assert see(".node").count() >= 8
    for id_ in see.ids(".result")[1::3]:
        see(f'.result[data-id="{id_}"]').dispatch_event("click")
        see.settle()
        assert see.page.evaluate(FAULTS) == []
        assert set(see.ids(".on-trail")) == set(found.why[id_].node_ids)
        assert see(".trail").count() == len(found.why[id_].edge_types)
        arrows += len(found.why[id_].edge_types)
    assert arrows
    assert see.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1280, 800]


def test_on_a_phone_choosing_a_result_shows_its_reason(see, space):
    demo = space("demo")
    found = demo.recall(KEYS, k=10)
    see.page.set_viewport_size(PHONE)
    see.visit(demo, cue=KEYS)
    for chosen in (found.notes[0], found.nodes[1]):
        see.click(see(f'.result[data-id="{chosen.id}"]'))
        expect(see("#detail .why p")).to_have_text(found.why[chosen.id].text)
        expect(see("#detail .why p")).to_be_in_viewport(ratio=1)
        assert see.page.evaluate(FAULTS) == []
        assert see.page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        see.click("Close")


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_the_keyboard_reaches_results_nodes_and_episodes(see, space):
    demo, keyboard = space("demo"), see.page.keyboard
    found = demo.recall(KEYS, k=10)
    see.visit(demo)
    keyboard.type(f"/{KEYS}\n")
    see.settle()
    for _ in range(3):
        keyboard.press("ArrowDown")
    expect(see("#why")).to_contain_text(found.why[found.notes[2].id].text)
    keyboard.press("Escape")
    see.settle()

    def tab_to(selector):
        for _ in range(60):
            keyboard.press("Tab")
            if see(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".node")
    keyboard.press("Enter")
    expect(see("#detail")).to_be_visible()
    keyboard.press("Escape")
    expect(see("#detail")).to_be_hidden()
    see.settle()

    tab_to(".open-span")
    keyboard.press("ArrowLeft")
    keyboard.press("Enter")
    expect(see("#detail .lead")).to_have_text(demo.episodes.list_recent(1)[0].location_label)
