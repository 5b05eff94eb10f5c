"""`caused_by`: causes that observations name."""

import pytest

import graphmem
from tests.episodic.causes.homes import edges, report
from tests.households import at
from tests.serving import run


def test_a_cause_is_an_observation_an_event_an_entity_or_a_new_name(mem):
    mem.observe(id="m1", time=at(), actor="Ana", text="Please air the room")
    mem.observe_many(
        [
            {"id": "a", "time": at(1), "events": ["window opens"], "caused_by": "m1"},
            {"id": "b", "time": at(1), "events": ["dog barks"]},
            {"time": at(2), "events": ["heating stops"], "caused_by": "a"},
            {"time": at(3), "events": ["baby wakes"], "caused_by": "dog barks"},
            {"time": at(4), "events": ["door shuts"], "caused_by": "Ana"},
            {"time": at(5), "events": ["vase falls"], "caused_by": "draught"},
        ]
    )
    told = mem.why("heating stops")
    assert (told.cause, told.time, told.origin) == ("window opens", at(1), "recorded")
    assert [(link.cause, link.time) for link in told.chain] == [("Please air the room", at())]
    found = map(mem.why, ("baby wakes", "door shuts", "vase falls"))
    assert [(each.cause, each.time) for each in found] == [
        ("dog barks", at(1)),
        ("Ana", None),
        ("draught", None),
    ]

    mem.forget(note="m1")
    assert (mem.why("window opens").cause, mem.check().problems) == (None, [])


def test_a_reading_and_a_first_report_can_be_cause_and_effect(local):
    local.observe_many(report(at(n), "Temperature", 20.0 - n, id=f"t{n}") for n in range(4))
    local.observe(**report(at(4), "Heater", "on", caused_by="t3"))
    told = local.why("Heater")
    assert (told.cause, told.time) == ("Temperature", at(3))
    assert local.ask("Why did the heater turn on?").value == "Temperature"


def test_a_named_cause_lasts_as_long_as_an_observation_names_it(local):
    local.observe_many({"time": at(days=n), "events": ["flood"], "caused_by": "storm"} for n in range(2))
    local.observe(time=at(days=2), events=["flood"])
    assert (local.causes()[0].count, local.why("flood").cause) == (2, None)
    local.forget(before=at(days=1))
    assert (local.causes()[0].count, local.why("flood", at=at(days=1)).cause) == (1, "storm")
    local.forget(before=at(days=2))
    assert (local.causes(), local.graph.find("storm"), local.check().problems) == ([], [], [])


def test_a_cause_that_was_named_by_its_id_goes_with_its_observation(local):
    local.observe(id="a", time=at(), events=["secret visit"])
    local.observe(time=at(1), events=["dog barks"], caused_by="a")
    local.forget(before=at(1))
    assert (local.why("dog barks").cause, local.graph.find("secret"), local.check().problems) == (
        None,
        [],
        [],
    )


def test_a_recorded_cause_follows_a_merge(local):
    local.observe(time=at(), entities=["Ana", "Anna"])
    local.observe(time=at(1), events=["door shuts"], caused_by="Anna")
    local.entities.merge("Ana", "Anna")
    assert (local.why("door shuts").cause, edges(local)) == ("Ana", {("Ana", "door shuts")})
    assert local.check().problems == []


@pytest.mark.parametrize(("cause", "problem"), [("later", "came later"), ("own", "itself"), (" ", "blank")])
def test_an_impossible_cause_is_refused(local, cause, problem):
    local.observe(id="later", time=at(5), events=["bang"])
    with pytest.raises(graphmem.InvalidInput, match=problem):
        local.observe(id="own", time=at(), events=["flash"], caused_by=cause)
    assert local.graph.find("flash") == []


def test_a_log_can_name_causes(tmp_path):
    log, store = tmp_path / "log.csv", str(tmp_path / "memory.db")
    log.write_text("time,event,caused_by\n2025-03-03 08:00,rain,\n2025-03-03 08:30,flood,rain\n")
    assert run("ingest", log, "--store", store).returncode == 0
    with graphmem.open(store) as mem:
        assert edges(mem) == {("rain", "flood")}
