"""However often something was repeated, a late report takes its place in time."""

from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.core.records import Seen
from graphmem.core.times import SECOND
from graphmem.episodic.episodes.repeats import drop_repeats, note_repeat, repeat_times
from tests.households import at

PACES = {"even": [60] * 600, "uneven": [40 + n * n % 17 for n in range(700)], "polled": [0.5] * 600}


@pytest.mark.parametrize("pace", PACES)
def test_a_late_report_lasts_until_the_next_repeat(local, pace):
    times = list(accumulate(PACES[pace]))

    def report(seconds, place, state):
        return {
            "time": at(seconds=seconds),
            "location": place,
            "entities": [{"label": "Pump", "state": state}],
        }

    local.observe_many(report(seconds, "Shed", "on") for seconds in times)
    local.observe(**report(times[400] - 0.25, "Yard", "off"))
    assert [span.seconds for span in local.spans("Pump", state="off")] == [0.25]
    assert [span.seconds for span in local.spans(location="Yard")] == [0.25]
    assert local.check().ok


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 1, 1, 2, 60]), max_size=30), st.integers(0, 40))
def test_every_time_comes_back_also_after_the_early_ones_are_dropped(gaps, cut):
    times, seen = [seconds * SECOND for seconds in accumulate(gaps)], Seen(0, 0)
    for time in times:
        note_repeat(seen, time)
    assert repeat_times(seen).tolist() == times
    drop_repeats(seen, cut * SECOND)
    assert repeat_times(seen).tolist() == [time - cut * SECOND for time in times if time > cut * SECOND]
