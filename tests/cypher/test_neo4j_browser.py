"""The pack in the real Neo4j Browser, as `graphmem neo4j up` serves it."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from graphmem.engine.store.launcher import LocalNeo4j
from tests.neo4j_server import VERSION, free_port
from tests.serving import COMMAND, run

ROOT = Path(__file__).parents[2]


@pytest.fixture
def readme_followed(chromium, tmp_path):
    """Runs the README's commands for Neo4j after the demo. The test chooses only the ports and the folder."""
    if not (shutil.which("java") and shutil.which("mvn")) and not os.environ.get("CI"):
        pytest.skip("NO JAVA AND MAVEN, SO THE PACK WAS NOT TRIED IN BROWSER")
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S | re.M)
    (steps,) = [block for block in blocks if "neo4j up" in block]
    bolt, browser = free_port(), free_port()
    command = f"""graphmem() {{
        [ "$*" = "neo4j up" ] && set -- "$@" --bolt-port {bolt} --browser-port {browser} --version {VERSION}
        {shlex.join(COMMAND)} "$@"
    }}"""
    home = tmp_path / "neo4j"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    environment["GRAPHMEM_NEO4J_DIR"] = str(home)
    try:
        done = subprocess.run(
            ["bash", "-ec", f"{command}\ngraphmem demo\n{steps}"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert "empty" not in done.stderr and "MATCH" in done.stdout
        yield f"http://127.0.0.1:{browser}/browser/", f"bolt://127.0.0.1:{bolt}", LocalNeo4j(home).auth
    finally:
        LocalNeo4j(home).down()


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


def test_the_readmes_steps_draw_the_demo_in_its_style_and_packs_stay_apart(readme_followed, tab, tmp_path):
    assert run("browser-pack", "other", "--space", "other", cwd=tmp_path).returncode == 0

    log_in(tab, *readme_followed)
    import_pack(tab, tmp_path)
    drop(tab, tmp_path / "other" / "graphmem-queries.zip")
    expect(tab.get_by_text("graphmem other", exact=True)).to_be_visible()
    tab.get_by_text("graphmem demo", exact=True).click()
    run_favourite(tab, "Things and their places (demo)")

    for caption, colour in {"Kitchen": "#5EB1FF", "Kettle": "#4FD6A4"}.items():
        node = tab.locator("g.node", has_text=re.compile(rf"^\s*{caption}\s*$"))
        expect(node.locator("circle.b-outline")).to_have_attribute("fill", colour)
    assert tab.outside == []
