"""`revision`, by which a client that keeps answers learns that they may be out of date."""

import httpx
import pytest


@pytest.mark.parametrize("store", ["http"], indirect=True)
def test_it_tells_writing_from_forgetting_and_reading_changes_nothing(store, mem):
    def changed_by(call):
        url = f"{store}/v1/spaces/{mem.name}/revision"
        before = httpx.get(url).json()
        call()
        return {name for name, token in httpx.get(url).json().items() if token != before[name]}

    mem.observe(id="said", location="Hall", text="a secret")
    assert changed_by(lambda: mem.recall("secret")) == set()
    assert changed_by(lambda: mem.observe(location="Hall")) == {"written"}
    assert changed_by(lambda: mem.forget(note="said")) == {"written", "rewritten"}
    assert changed_by(mem.erase) == {"written", "rewritten"}
