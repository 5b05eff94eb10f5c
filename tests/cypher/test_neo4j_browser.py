"""The pack in the real Neo4j Browser, as `graphmem neo4j up` serves it."""

import os
import re

import pytest
from playwright.sync_api import expect

import graphmem
from graphmem.demo import load
from tests.neo4j_server import NoNeo4j, launched_neo4j
from tests.serving import run


@pytest.fixture
def local_neo4j(chromium):
    try:
        with launched_neo4j(browser=True) as (server, launch):
            yield launch, server.auth
    except NoNeo4j as reason:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"NO LOCAL NEO4J, SO THE PACK WAS NOT TRIED IN BROWSER: {reason}")


def log_in(page, browser_url, uri, auth):
    page.goto(browser_url)
    page.get_by_test_id("boltaddress").fill(uri.partition("://")[2])
    page.get_by_test_id("username").fill(auth[0])
    page.get_by_test_id("password").fill(auth[1])
    page.get_by_test_id("connect").click()
    expect(page.get_by_text("You are connected as user")).to_be_visible()


def drop(page, path):
    files = page.evaluate_handle(
        """([name, bytes]) => {
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(bytes)], name));
            return files;
        }""",
        [path.name, list(path.read_bytes())],
    )
    for event in ("dragenter", "dragover", "drop"):
        page.dispatch_event("#monaco-main-editor", event, {"dataTransfer": files})


def run_favourite(page, title):
    page.get_by_text(title, exact=True).click()
    expect(page.locator("#monaco-main-editor")).to_contain_text("MATCH")
    page.get_by_test_id("editor-Run").click()


def import_pack(page, folder):
    drop(page, folder / "graphmem.grass")
    expect(page.get_by_text("node.Location")).to_be_attached()
    drop(page, folder / "graphmem-queries.zip")
    page.get_by_test_id("navigationFavorites").click()
    page.get_by_text("graphmem", exact=True).click()


def test_browser_imports_the_pack_and_draws_the_demo_in_its_style(local_neo4j, tab, tmp_path):
    launch, auth = local_neo4j
    with graphmem.open(launch.uri, "home", auth=auth) as mem:
        load(mem)
    assert run("browser-pack", tmp_path, "--space", "home").returncode == 0

    log_in(tab, launch.browser_url, launch.uri, auth)
    import_pack(tab, tmp_path)
    run_favourite(tab, "Things and their places")

    for caption, colour in {"Kitchen": "#5EB1FF", "Kettle": "#4FD6A4"}.items():
        node = tab.locator("g.node", has_text=re.compile(rf"^\s*{caption}\s*$"))
        expect(node.locator("circle.b-outline")).to_have_attribute("fill", colour)
    assert tab.outside == []
