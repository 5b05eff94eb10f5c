"""The same observations give the same memory, whatever the store and however they arrive."""

import pytest

import graphmem
from tests.households import THINGS, wandering

OBSERVATIONS = list(wandering(120, seed=7, streams=("default", "robot")))


def memory_of(mem):
    cues = [mem.recall(entities=[thing]) for thing in THINGS] + [mem.recall(mem.frame())]
    return {
        "episodes": mem.episodes.list_all(),
        "frame": mem.frame(),
        "recalled": [(found.episodes, found.nodes, found.scores, found.why) for found in cues],
        "where": [mem.where(thing) for thing in THINGS],
        "predicted": mem.predict(),
        "timeline": mem.timeline(),
        "edges": list(mem.graph.to_networkx().edges(data=True)),
        "growth": mem.growth(),
    }


@pytest.fixture(scope="module")
def expected():
    with graphmem.open(":memory:") as mem:
        mem.observe_many(OBSERVATIONS)
        return memory_of(mem)


def test_in_one_batch(mem, expected):
    mem.observe_many(iter(OBSERVATIONS))
    assert memory_of(mem) == expected


def test_one_at_a_time_through_two_workers_that_also_read(mem, open_space, expected):
    workers = [mem, open_space(mem.name)]
    for n, observation in enumerate(OBSERVATIONS):
        workers[n % 3 == 0].observe(**observation)
        if n % 10 == 0:
            workers[n % 4 == 0].recall("Mug")
            workers[n % 4 == 0].timeline(limit=1)
    assert memory_of(workers[0]) == memory_of(workers[1]) == expected


def test_with_a_restart_in_the_middle(mem, open_space, expected):
    mem.observe_many(OBSERVATIONS[:61])
    mem.close()
    reopened = open_space(mem.name)
    reopened.observe_many(OBSERVATIONS[61:])
    assert memory_of(reopened) == expected


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_for_a_worker_that_is_further_behind_than_the_log(mem, open_space):
    behind = open_space(mem.name)
    behind.observe(**OBSERVATIONS[0])
    for observation in wandering(300, seed=8):
        mem.observe(**observation)
    assert memory_of(behind) == memory_of(mem)


def test_no_worker_serves_an_erased_space(mem, open_space):
    other = open_space(mem.name)
    mem.observe(location="Kitchen")
    assert other.frame().location_label == "Kitchen"
    mem.erase()
    mem.observe(location="Hall")
    assert (other.frame().location_label, other.graph.find("Kitchen")) == ("Hall", [])


def test_a_name_learned_late_reaches_earlier_changes_in_a_batch_too(mem):
    sightings = [{"state": "on"}, {"state": "off"}, {"label": "Lamp"}]
    mem.observe_many({"entities": [{"guid": "d1", **sighting}]} for sighting in sightings)
    assert [event.label for event in mem.frame().events] == ["Lamp on → off"]
