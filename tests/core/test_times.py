from datetime import datetime

import pytest

import graphmem


@pytest.mark.parametrize(
    ("zone", "time"),
    [
        ("Europe/Madrid", "9998-12-31T23:59:59Z"),
        ("Pacific/Kiritimati", "9998-12-31T23:59:59-23:59"),
        ("America/New_York", "0002-01-01T00:00:00Z"),
    ],
)
def test_a_time_at_the_edge_of_the_range_comes_back_and_its_stream_goes_on(open_space, zone, time):
    mem, moment = open_space(timezone=zone), datetime.fromisoformat(time)
    mem.observe(time=time, location="Kitchen", entities=["mug"], text="See you tomorrow")
    mem.observe(time="2026-02-02T08:00", location="Office", entities=["pen"])
    mem.freeze()
    assert moment in [episode.start_time for episode in mem.episodes.list_all()]
    assert mem.graph.find("mug")[0].created_at == moment
    assert mem.notes.list_all(since=mem.where("mug", at=moment).last.since)[0].time == moment
    assert ["far in the future" in problem for problem in mem.check().problems] == [True] * (
        moment.year > 2026
    )


@pytest.mark.parametrize("time", ["9999-01-01T00:00", "9999-12-31T23:59:59-12:00", "0001-01-01T00:00+12:00"])
def test_a_time_beyond_it_is_refused(local, time):
    with pytest.raises(graphmem.InvalidInput, match="2 to 9998"):
        local.observe(time=time, entities=["mug"])
