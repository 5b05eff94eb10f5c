"""The explorer in headless Chromium, against a real server."""

import json
import re
import uuid
from datetime import datetime, timedelta
from itertools import combinations
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect

import graphmem
from tests.serving import run, serving

KEYS = "where are the keys?"


@pytest.fixture
def page(tab):
    """Fails a test in which the page throws, breaks its security policy or calls outside."""
    problems = []
    tab.on("pageerror", lambda error: problems.append(error.message))
    tab.on(
        "console", lambda line: re.search("Security Policy|Trusted", line.text) and problems.append(line.text)
    )
    yield tab
    assert problems + tab.outside == []


@pytest.fixture
def visit(page, server_url):
    return lambda mem, **query: page.goto(f"{server_url}/?{urlencode({'space': mem.name, **query})}")


@pytest.fixture
def fresh(server_url):
    with graphmem.open(server_url, f"test-{uuid.uuid4().hex}", timezone="Europe/Madrid") as mem:
        yield mem
        mem.erase()


def ids_of(locator):
    return locator.evaluate_all("items => items.map(item => item.dataset.id)")


def test_a_cue_lists_scored_results_and_traces_the_path_of_the_selected_one(page, visit, served_demo):
    found = served_demo.recall(KEYS, k=3)
    visit(served_demo)
    page.get_by_label("Cue").fill(KEYS)
    page.get_by_role("button", name="Recall", exact=True).click()
    expect(page.locator(".result")).to_have_count(len(found.scores))
    assert ids_of(page.locator(".result")) == [
        r.id for r in [*found.notes, *found.facts, *found.episodes, *found.nodes]
    ]
    lit = {id_ for path in found.why.values() for id_ in path.node_ids}
    assert set(ids_of(page.locator(".node:not(.dim)"))) == lit
    assert page.locator(".node.dim").count() > 0

    episode = found.episodes[0].id
    row, why = page.locator(f'.result[data-id="{episode}"]'), found.why[episode]
    expect(row).to_contain_text(f"{found.scores[episode]:.3f}")
    row.click()
    expect(page.locator("#why")).to_contain_text(why.text)
    assert set(ids_of(page.locator(".node.on-trail"))) == set(why.node_ids)
    expect(page.locator(".trail-name")).to_have_text([kind.upper() for kind in why.edge_types])

    page.get_by_role("button", name="Cypher").click()
    assert sorted(page.locator("#cypher").inner_text().replace(",\n", "\n").splitlines()) == sorted(
        found.cypher().replace(",\n", "\n").splitlines()
    )


def test_no_two_captions_overlap(page, visit, served_demo):
    for cue in ("", KEYS):
        visit(served_demo, cue=cue)
        page.locator(".node").first.wait_for()
        boxes = page.locator(".node text:first-of-type").evaluate_all(
            "all => all.map(t => t.getBoundingClientRect())"
        )
        assert len(boxes) > 15
        for a, b in combinations(boxes, 2):
            assert (
                a["right"] < b["left"]
                or b["right"] < a["left"]
                or a["bottom"] < b["top"]
                or b["bottom"] < a["top"]
            )


def test_the_timeline_opens_an_episode_and_the_chosen_day_shows_its_oddities(page, visit, served_demo):
    visit(served_demo)
    expect(page.locator(".span")).to_have_count(len(served_demo.episodes.list_all(since="2026-03-16")))
    expect(page.locator("#growth-reading")).to_have_text(f"{sum(served_demo.stats().nodes.values())} nodes")
    expect(page.locator(".oddity").first).to_contain_text("03:10")

    page.get_by_role("button", name="Garden, 21 Mar 2026, 16:50").click()
    expect(page.locator("#detail")).to_contain_text("Ended by location_change")
    expect(page.locator("#detail")).to_contain_text("lock the shed")
    assert page.locator(".edge.lit").count() == page.locator(".node").count() - 1
    page.locator("#detail").get_by_role("button", name="What is this like?").click()
    expect(page.locator("#graph-title")).to_have_text("Activation from this episode")

    page.get_by_label("Day", exact=True).fill("2026-03-03")
    expect(page.locator(".span")).to_have_count(len(served_demo.episodes.list_all(until="2026-03-04")))
    expect(page.locator(".oddity")).to_have_count(0)
    page.get_by_role("button", name="Later").click()
    expect(page.get_by_label("Day", exact=True)).to_have_value("2026-03-10")


def test_the_keyboard_reaches_results_nodes_and_episodes(page, visit, served_demo):
    found = served_demo.recall(KEYS, k=3)
    visit(served_demo)
    page.locator(".span").first.wait_for()
    page.keyboard.type(f"/{KEYS}\n")
    expect(page.locator(".result")).to_have_count(len(found.scores))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#why")).to_contain_text(found.why[found.notes[1].id].text)

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".node")
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()

    tab_to(".span")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("#detail .lead")).to_have_text(served_demo.episodes.list_recent(2)[1].location_label)


def test_an_empty_space_says_what_to_do_and_then_follows_the_frame_live(page, visit, fresh):
    visit(fresh)
    expect(page.locator("#empty")).to_contain_text("graphmem demo --store http://127.0.0.1")
    expect(page.locator("#empty")).to_contain_text(f'space="{fresh.name}"')

    fresh.observe(time="2026-07-01T23:30", location="Shed", entities=["Rake"])
    expect(page.locator("#frame")).to_contain_text("Rake")
    # The space is in Madrid, and the viewer in Auckland.
    expect(page.locator("#frame")).to_contain_text("1 Jul 2026, 23:30")
    fresh.observe(time="2026-07-01T23:31", location="Shed", entities=[{"label": "Light", "state": "on"}])
    expect(page.locator("#frame")).to_contain_text("Light")
    fresh.freeze()
    expect(page.locator("#frame")).to_contain_text("No frame is open")
    expect(page.locator(".span")).to_have_count(1)

    page.get_by_label("Cue").fill("unicorn")
    page.keyboard.press("Enter")
    expect(page.locator("#recall-status")).to_have_text("Nothing matches “unicorn”.")


def test_users_text_is_shown_as_text(page, visit, fresh):
    markup = "<img src=x><b>bold</b>"
    fresh.observe(
        id=f"a/../?#{markup}",
        location=markup,
        entities=[{"label": "__proto__", "state": markup}],
        text=f"marker {markup}",
    )
    fresh.freeze()
    fresh.observe(location=markup, events=[markup])
    visit(fresh, cue=f"marker {markup}")
    for part in ("#results", "#why", "#graph", "#graph-title", "#frame", "#timeline"):
        expect(page.locator(part)).to_contain_text(markup)
    page.locator(".node.note .core").click()
    expect(page.locator("#detail .prose")).to_have_text(f"marker {markup}")
    assert page.locator("main img").count() == 0


def test_a_busy_period_is_drawn_in_bounded_parts(page, visit, fresh):
    start = datetime(2026, 1, 5)
    fresh.observe_many(
        {
            "time": start + timedelta(minutes=5 * n),
            "location": f"room {n % 30}",
            "entities": [f"thing {n % 90}"],
        }
        for n in range(501)
    )
    visit(fresh)
    expect(page.locator(".span")).to_have_count(400)
    assert page.locator(".lane").count() == 8
    assert 0 < page.locator(".node").count() <= 36
    page.get_by_role("button", name="Earlier").click()
    expect(page.locator(".span")).to_have_count(100)


def test_a_server_with_keys_asks_for_one_and_a_lost_server_is_reported(page, tmp_path):
    with graphmem.open(tmp_path / "m.db", "home") as mem:
        mem.observe(location="Kitchen", entities=["Mug"])
        mem.space("private").observe(location="Vault")
    keys = tmp_path / "keys.json"
    key = json.loads(run("keys", "create", "--keys", keys, "--space", "home", "--json").stdout)["key"]

    def enter(secret):
        page.get_by_label("API key").fill(secret)
        page.keyboard.press("Enter")

    with serving(tmp_path / "m.db", "--keys", keys) as url:
        page.goto(url)
        expect(page.locator("#key-reason")).to_have_text("This server needs one.")
        enter("wröng")
        expect(page.locator("#key-reason")).to_contain_text("wrong or has been revoked")
        enter(key)
        expect(page.locator("#frame")).to_contain_text("Mug")
        assert key not in page.url

        page.goto(f"{url}/?space=private")
        expect(page.locator("#key-reason")).to_contain_text("not for that space")
        page.goto(url)
        expect(page.locator("#frame")).to_contain_text("Mug")
    expect(page.get_by_role("alert")).to_contain_text("doesn't answer")
    expect(page.locator("#live")).to_have_text("offline")


def test_the_page_has_a_strict_policy_and_only_its_own_files_are_served(server_url):
    policy = httpx.get(server_url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert httpx.get(f"{server_url}/explorer/__init__.py").status_code == 404
