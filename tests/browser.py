"""Headless Chromium that can reach loopback only, and the demo behind a real server."""

import os
import shutil
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

import graphmem
from graphmem.demo import load

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def launched():
    """Playwright runs an event loop while it is open, which must not outlive the tests that use it."""
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        if os.environ.get("CI"):
            pytest.fail("CI needs Chromium on its PATH")
        pytest.skip("NO CHROMIUM ON THE PATH, SO THE BROWSER TESTS DID NOT RUN")
    no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[no_names, "--disable-gpu"])


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@contextmanager
def new_tab(chromium):
    """`.outside` lists the requests that were kept from leaving this machine."""
    context = chromium.new_context(viewport={"width": 1440, "height": 860}, timezone_id="Pacific/Auckland")
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.outside = []

    def note(request):
        if "ERR_NAME_NOT_RESOLVED" in (request.failure or ""):
            page.outside.append(request.url)

    # No other host resolves, so a request that is sent to one fails in this way.
    context.on("requestfailed", note)
    with closing(context):
        yield page


@pytest.fixture
def tab(chromium):
    with new_tab(chromium) as page:
        yield page


@pytest.fixture(scope="module")
def served_demo(server_url):
    with graphmem.open(server_url, "see-demo") as mem:
        load(mem)
        yield mem
        mem.erase()
