"""A home that many tests ask about and none changes."""

import pytest

import graphmem
from tests.retrieval.questions.homes import reports


@pytest.fixture(scope="package")
def home():
    with graphmem.open(":memory:") as mem:
        mem.observe_many(reports())
        yield mem
