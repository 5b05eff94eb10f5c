"""The address, and the keys that open a space."""

import httpx
import pytest
from playwright.sync_api import expect

import graphmem
from graphmem_api.keys import KeyFile
from tests.serving import serving

PARTS = "#answer, .result[aria-current=true], #why, #detail-body, #timeline-title, #timeline-status"


def test_a_link_a_reload_and_back_all_show_the_same(see, space):
    talk, views = space("conversation"), []
    see.visit(talk)
    for step in (
        lambda: see.ask("lake"),
        lambda: see.click(see("[aria-label=Notes] .more")) or see.click(see(".result.note").nth(8)),
        lambda: see.choose_day("2024-06-02"),
        lambda: see.ask("compass"),
    ):
        step()
        views.append((see.page.url, see("#cue").input_value(), see.texts(PARTS)))
    assert len({str(texts) for *_, texts in views}) == 4

    for url, question, texts in views[-2::-1]:
        see.page.go_back()
        see.settle()
        assert (see.page.url, see("#cue").input_value(), see.texts(PARTS)) == (url, question, texts)
    see.page.goto(views[2][0])
    see.settle()
    assert see.texts(PARTS) == views[2][2]
    assert see.address.keys() == {"space", "cue", "open", "since", "until"}


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_a_mangled_address_still_opens(see, space):
    see.visit(space("run"), since="soon", until="0000-01-01", at="2026-13-45", k="-1", view="x", open="?")
    expect(see("#timeline-title")).to_have_text("4 May 2026, 14:00 – 14:10")
    expect(see("#detail")).to_contain_text("not in the space")


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
@pytest.mark.usefixtures("tab")
def test_keys_are_asked_for_cancelled_followed_and_dropped(see, tmp_path):
    with graphmem.open(tmp_path / "m.db", "home") as mem:
        mem.observe(location="Kitchen", entities=["Mug"])
        mem.space("private").observe(location="Vault")
    keys, page = tmp_path / "keys.json", see.page
    home, private, unused = (KeyFile(keys).create([name], "read") for name in ("home", "private", "unused"))

    def enter(secret):
        page.get_by_label("Key", exact=True).fill(secret)
        page.keyboard.press("Enter")

    with serving(tmp_path / "m.db", "--keys", keys) as url:
        page.goto(url)
        expect(see("#key-reason")).to_have_text("This server needs an API key.")
        page.get_by_role("button", name="Cancel").click()
        expect(see("#key-dialog")).to_be_hidden()
        page.get_by_role("button", name="Enter a key").click()
        enter("wröng")
        expect(see("#key-reason")).to_contain_text("wrong or has been revoked")
        enter(home[1])
        expect(see("#frame")).to_contain_text("Mug")
        # The bare address has become one that can't open another space.
        assert page.url == f"{url}/?space=home"

        see.click("API key")
        enter("wrong")
        expect(see("#key-reason")).to_contain_text("wrong or has been revoked")
        see.click("Cancel")
        see.ask("Where is the mug?")
        expect(see(".sentence")).to_contain_text("Kitchen")

        page.goto(f"{url}/?space=private")
        expect(see("#locked")).to_contain_text("not for that space")
        page.get_by_role("link", name="home", exact=True).click()
        expect(see("#frame")).to_contain_text("Mug")
        for (_, secret), name in ((unused, "unused"), (private, "private")):
            see.click("API key")
            enter(secret)
            expect(page).to_have_url(f"{url}/?space={name}")
            see.settle()
        expect(see("#frame")).to_contain_text("Vault")

        see.click("API key")
        page.get_by_role("button", name="Drop the present key").click()
        expect(see("#key-reason")).to_have_text("This server needs an API key.")
        assert page.evaluate("sessionStorage.length") == 0

        enter(private[1])
        expect(see("#frame")).to_contain_text("Vault")
        KeyFile(keys).revoke(private[0].id)
        expect(see("#key-reason")).to_contain_text("revoked")
        assert "Vault" not in page.content()
        enter(home[1])
        expect(see("#frame")).to_contain_text("Mug")
    expect(page.get_by_role("alert")).to_contain_text("doesn't answer")
    expect(see("#live")).to_have_text("offline")


def test_the_page_has_a_strict_policy_and_only_its_own_files_are_served(server_url):
    policy = httpx.get(server_url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert httpx.get(f"{server_url}/explorer/__init__.py").status_code == 404
