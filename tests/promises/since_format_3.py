"""What a kept space holds from format 3 on. Whatever is newly stored gets a few lines in each function."""

from tests.households import at

FORGOTTEN = {"id": "code", "time": at(days=50), "stream": "safe", "text": "The code is 4711"}


def fill(mem, store):
    mem.observe(**FORGOTTEN)
    mem.forget(note="code")


def contents(mem):
    return {}


def assert_usable(mem):
    """Last, since it changes what `contents` gives."""
    assert mem.observe(**FORGOTTEN).duplicate
