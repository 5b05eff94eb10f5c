import pytest

import graphmem
from benchmarks.detector import Simulation
from tests.households import at, labels


def frames(scenes, start=0):
    """At ten a second."""
    return [
        {"time": at(seconds=start + n / 10), "location": "Lab", "entities": s} for n, s in enumerate(scenes)
    ]


def test_a_doubtful_sighting_adds_no_evidence(mem):
    mem.observe(
        location="Hall",
        entities=[{"label": "Ghost", "confidence": 0.2}, {"label": "Coat", "confidence": 0.8}],
    )
    assert labels(mem.graph.get_nodes_by_type("entity")) == ["Coat"]


def test_a_track_is_never_identity(mem):
    mem.observe(time=at(0), entities=[{"label": "Mug", "track": 1}])
    mem.observe(time=at(1), entities=[{"label": "Mug", "track": "b"}, {"label": "Bowl", "track": 1}])
    assert labels(mem.graph.get_nodes_by_type("entity")) == ["Mug", "Bowl"]


def test_readings_and_gaps_make_no_events(mem):
    for n, (degrees, door) in enumerate(
        [(20, "shut"), ("20.5", "unavailable"), ("Unknown", "unknown"), (22, "shut")]
    ):
        mem.observe(
            time=at(n),
            entities=[{"label": "Thermometer", "state": degrees}, {"label": "Door", "state": door}],
        )
    assert mem.stats().nodes["event"] == 0
    assert [o.state for o in mem.timeline(entity="Thermometer")] == [22, 20.5, 20]
    assert (mem.where("Thermometer").state, mem.where("Door", at=at(2)).state) == (22, "shut")


def test_a_sensor_without_a_location_is_not_carried_around(mem):
    for n, room in enumerate(["Kitchen", "Hall"]):
        mem.observe(time=at(10 * n), location=room)
        mem.observe(time=at(10 * n + 1), entities=[{"label": "Meter", "state": n}])
    assert mem.where("Meter").last is None


def test_presence_is_debounced_in_a_detectors_frames(mem):
    flicker = [["Desk", "Ghost"] if n % 9 == 8 else ["Desk"] for n in range(50)]
    mem.observe_many(frames(flicker + [["Desk", "Mug"]] * 6))
    assert labels(mem.graph.get_nodes_by_type("entity")) == ["Desk", "Mug"]


def test_state_is_debounced_in_a_detectors_frames(mem):
    states = ["on" if n % 7 == 6 else "off" for n in range(50)] + ["on"] * 8
    mem.observe_many(frames([[{"label": "Lamp", "state": state, "confidence": 0.9}] for state in states]))
    assert [(c.before, c.after) for c in mem.changes() if c.kind == "changed_state"] == [("off", "on")]


def test_a_bouncing_sensors_last_word_stands(mem):
    mem.observe_many(
        frames([[{"label": "Door", "state": state}] for state in ["shut"] * 5 + ["open", "shut", "open"]])
    )
    episode = mem.freeze()
    assert (labels(episode.events), episode.step_count) == (["Door shut → open"], 8)
    assert mem.check().ok


def test_quick_calls_that_are_no_detector_are_believed_at_once(mem):
    for _ in range(10):
        mem.observe(location="Kitchen", entities=[{"label": "Kettle", "state": "off"}])
    assert mem.observe(location="Kitchen", entities=[{"label": "Kettle", "state": "on"}]).events == [
        "Kettle off → on"
    ]


@pytest.mark.parametrize("seconds", [0.1, 1, 120])
def test_a_parked_robot_makes_one_episode(seconds):
    with graphmem.open(":memory:") as mem:
        scenes = (
            [thing for i, thing in enumerate(["Desk", "Mug", "Lamp"]) if (n + i) % 10] for n in range(1, 1501)
        )
        mem.observe_many(
            {"time": at(seconds=n * seconds), "location": "Lab", "entities": s} for n, s in enumerate(scenes)
        )
        assert (mem.freeze().step_count, mem.episodes.count()) == (1500, 1)


def test_a_flickering_detector_yields_the_moves_that_happened():
    simulation = Simulation(minutes=6, seed=2)
    with graphmem.open(":memory:") as mem:
        mem.observe_many(simulation.frames())
        assert sorted(labels(mem.graph.get_nodes_by_type("entity"))) == sorted(simulation.homes)
        assert {c.label: c.after for c in mem.changes(since=simulation.surveyed)} == simulation.moves
        assert mem.check().ok


@pytest.mark.parametrize(("hertz", "polls"), [(2, 3), (2, 1), (10, 3), (10, 15)])
def test_a_polled_contact_that_opens_briefly_has_opened(local, hertz, polls):
    states = ["closed"] * 20 + ["open"] * polls + ["closed"] * 20
    local.observe_many(
        {"time": at(seconds=n / hertz), "entities": [{"label": "Door", "state": state}]}
        for n, state in enumerate(states)
    )
    (opened,) = local.spans("Door", state="open")
    assert opened.seconds == pytest.approx(polls / hertz)
    assert local.check().ok


@pytest.mark.parametrize("state", ["12345678901234567891", 12345678901234567891])
def test_a_long_integer_keeps_its_digits(local, state):
    local.observe(entities=[{"label": "Card", "state": state}])
    assert local.where("Card").state == "12345678901234567891"
    assert len(local.timeline(state=str(state))) == 1
