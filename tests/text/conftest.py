import pytest

import graphmem


@pytest.fixture
def local():
    """For rules of ranking, which no store has a part in."""
    with graphmem.open(":memory:") as mem:
        yield mem
