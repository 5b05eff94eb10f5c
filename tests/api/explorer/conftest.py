"""The explorer in headless Chromium, against a real server on each store. Servers and spaces are shared."""

import json
import re
import uuid

import pytest

import graphmem
from tests.api.explorer.spaces import FILLERS, ZONES
from tests.api.explorer.viewer import DESKTOP, Viewer
from tests.browser import launched, new_tab
from tests.serving import serving

PUBLIC = {
    "real home": "homes/kasteren_a/observations.jsonl",
    "real conversation": "dialogue/conv-26/observations.jsonl",
}


@pytest.fixture(scope="session")
def neo4j_server_url(neo4j_uri):
    with serving(neo4j_uri) as url:
        yield url


@pytest.fixture(params=["sqlite", "neo4j"])
def url(request):
    """A test of the page alone narrows it with `parametrize("url", ["sqlite"], indirect=True)`."""
    return request.getfixturevalue("server_url" if request.param == "sqlite" else "neo4j_server_url")


@pytest.fixture(scope="package")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_tab(chromium):
    with new_tab(chromium) as page:
        yield page


@pytest.fixture
def see(request, url):
    """Fails a test in which the page throws, breaks its security policy or calls outside.

    A new tab takes a second, so only a test that sets the clock, routes or keys has one: it asks for `tab`.
    """
    page, problems = request.getfixturevalue("tab" if "tab" in request.fixturenames else "shared_tab"), []
    listeners = {
        "pageerror": lambda error: problems.append(error.stack),
        "console": lambda line: (
            re.search("Security Policy|Trusted", line.text) and problems.append(line.text)
        ),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.set_viewport_size(DESKTOP)
    yield Viewer(page, url)
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert problems + page.outside == []


@pytest.fixture(scope="package")
def filled():
    """By server and name, the spaces that have been filled."""
    spaces = {}
    yield spaces
    for mem in spaces.values():
        with mem:
            mem.erase()


@pytest.fixture
def space(request, url, filled):
    """Gives one of `FILLERS` or `PUBLIC`, which no test may write to."""

    def opener(name):
        if (url, name) not in filled:
            path = name in PUBLIC and request.getfixturevalue("data") / PUBLIC[name]
            mem = filled[url, name] = graphmem.open(url, f"test-{uuid.uuid4().hex}", timezone=ZONES.get(name))
            if path:
                mem.observe_many(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
            else:
                FILLERS[name](mem)
        return filled[url, name]

    return opener


@pytest.fixture
def fresh(url):
    with graphmem.open(url, f"test-{uuid.uuid4().hex}", timezone="Europe/Madrid") as mem:
        yield mem
        mem.erase()
