import gc

import pytest

from graphmem.core.collector import collector_paused


def test_the_collector_is_left_as_it_was_found():
    with pytest.raises(ZeroDivisionError), collector_paused():
        with collector_paused():
            pass
        assert not gc.isenabled()
        raise ZeroDivisionError
    assert gc.isenabled()
