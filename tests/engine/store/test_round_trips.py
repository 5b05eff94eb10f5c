"""Round trips are counted on the wire, by a relay in front of the real server."""

from itertools import islice

import pytest

import graphmem
from benchmarks.speed import workload
from graphmem.engine.store.neo4j import engine
from graphmem.engine.transactions import access
from tests.relay import Relay


@pytest.fixture
def relay(store, monkeypatch):
    # A slow machine must not add the test of an idle connection.
    monkeypatch.setattr(engine, "IDLE_SECONDS", 3600)
    with Relay(store) as relay:
        yield relay


@pytest.fixture
def calls(mem, relay):
    """Each has been made once already, on a handle whose traffic goes through the relay."""
    coming = workload.observations()
    first = next(coming)
    mem.observe_many([first, *islice(coming, 40)])
    mem.remember("The keys are in the blue coat")
    thing = workload.labels(first)[0]
    with graphmem.open(relay.uri, mem.name) as relayed:
        calls = {
            "recall": lambda: relayed.recall(**workload.cue(first)),
            "recall of 40": lambda: relayed.recall(**workload.cue(first), k=40),
            "recall by text": lambda: relayed.recall("where are the keys?"),
            "where": lambda: relayed.where(thing),
            "predict": relayed.predict,
            "timeline": lambda: relayed.timeline(thing, limit=10),
            "observe": lambda: relayed.observe(**next(coming)),
            "observe with an id": lambda: relayed.observe(**(seen := next(coming)), id=str(seen["time"])),
            "observe 20": lambda: relayed.observe_many(islice(coming, 20)),
        }
        for call in calls.values():
            call()
        yield calls


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_a_call_on_neo4j_takes_a_fixed_number_of_round_trips(calls, relay):
    assert {name: relay.count(call) for name, call in calls.items()} == {
        "recall": 1,
        "recall of 40": 1,
        "recall by text": 1,
        "where": 1,
        "predict": 1,
        "timeline": 1,
        # Begin, lock, write, commit. An id adds the look for its receipt.
        "observe": 4,
        "observe with an id": 5,
        "observe 20": 4,
    }


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_catching_up_costs_the_same_for_one_write_as_for_many(mem, calls, relay):
    def trips_after(writes):
        for number in range(writes):
            mem.observe(location=f"shed {writes} {number}", entities=["Spade"])
        return relay.count(calls["recall"])

    # The first recall finds out only as it loads its results. The next ones ask beforehand.
    assert trips_after(1) - 1 == trips_after(1) == trips_after(6) <= 10
    quiet = [relay.count(calls["recall"]) for _ in range(access.WARY_READS + 1)]
    assert quiet == [2] * access.WARY_READS + [1]


@pytest.mark.parametrize("store", ["http"], indirect=True)
def test_a_call_over_http_takes_one_round_trip(calls, relay):
    assert {relay.count(call) for call in calls.values()} == {1}
