"""An appliance runs when its power sensor says so."""

from datetime import timedelta

import pytest

from tests.days import at

NOW = at(6, 23)
WASH = [(0, 2000), (15, 4), (18, 120), (43, 3), (45, 450), (55, 4), (75, 1)]


def report(time, label, state, **more):
    return {"time": time, "entities": [{"label": label, "state": state, **more}]}


def washes(mem, label="Washer Power", phases=WASH, unit="W", **more):
    mem.observe(**report(at(0), label, phases[-1][1], unit=unit, **more))
    mem.observe_many(
        report(at(day, 9, minute), label, watts, unit=unit, **more)
        for day in range(7)
        for minute, watts in phases
    )


def plug(mem, label="Washer", guid="switch.washer"):
    mem.observe(**report(at(0), label, "on", guid=guid))


def minutes(mem, entity):
    return [
        (span.end - span.start) / timedelta(minutes=1) for span in mem.spans(entity=entity, state="running")
    ]


def test_a_run_is_found_from_the_power_and_a_defined_state_overrules_it(mem):
    plug(mem)
    washes(mem)
    assert minutes(mem, "Washer") == minutes(mem, "Washer Power") == [55] * 7
    answer = mem.ask("How often did the washer run?", now=NOW)
    assert answer.value == 7 and answer.text.endswith("Running means that Washer Power reads above 20 W.")
    assert "That is its plug" in mem.ask("Is the washer on?", now=NOW).text
    mem.define_state("Washer Power", "running", above=1000)
    assert minutes(mem, "Washer") == [15] * 7
    assert mem.ask("How long did the washer run today?", now=NOW).value == timedelta(minutes=15)
    mem.define_state("Washer", "running", above=2)
    assert minutes(mem, "Washer") == [75] * 7


@pytest.mark.parametrize(
    ("phases", "unit", "runs"),
    [
        ([(0, 2.0), (30, 0.12), (50, 0.001)], "kW", [50] * 7),
        ([(0, 110), (120, 14)], "W", [120] * 7),
        ([(0, 900), (0.1, 80), (20, 0)], "W", [20] * 7),
        ([(0, 64), (20, 60)], "W", []),
        ([(0, 3), (20, 0)], "W", []),
    ],
    ids=["in kilowatts", "with a high standby", "with an inrush", "always working", "never working"],
)
def test_the_level_suits_the_appliance(local, phases, unit, runs):
    washes(local, "Freezer Power", phases, unit)
    assert minutes(local, "Freezer Power") == runs
    assert local.ask("How often did the freezer run?", now=NOW).value == (len(runs) or None)


@pytest.mark.parametrize("question", ["Is the washer running?", "Has the washer finished?"])
def test_now_is_what_the_last_reading_says(local, question):
    plug(local)
    washes(local)
    during, after = (local.ask(question, now=now).value for now in (at(6, 9, 30), NOW))
    assert (during, after) == ("running" in question, "finished" in question)


def test_a_devices_entities_belong_together_whatever_they_are_called(local):
    plug(local, "P110", "switch.p110")
    washes(local, "P110 Current consumption", guid="sensor.p110", category="power")
    plug(local, "Kettle", "switch.kettle")
    for guid in ("switch.p110", "sensor.p110"):
        local.graph.update_node(local.entities.get(guid).node_id, device="Washing Machine")
    assert minutes(local, "P110") == [55] * 7
    assert local.ask("How many times did the washer run?", now=NOW).value == 7
    assert local.ask("What is running?", now=at(6, 9, 30)).value == "P110"
    assert minutes(local, "Kettle") == []


def test_a_strips_power_is_no_one_outlets(local):
    washes(local, "Strip Power", guid="sensor.strip")
    for name in ("Lamp", "Radio"):
        plug(local, name, f"switch.{name.lower()}")
    for name in ("Strip Power", "Lamp", "Radio"):
        local.graph.update_node(local.entities.get(name).node_id, device="Strip")
    assert minutes(local, "Lamp") == [] and minutes(local, "Strip Power") == [55] * 7


def test_what_tells_its_own_state_is_believed(local):
    local.observe_many(report(at(6, hour), "Fan", s, guid="fan.hall") for hour, s in ((1, "on"), (3, "off")))
    washes(local, "Fan Power")
    assert local.ask("How long did the fan run today?", now=NOW).value == timedelta(hours=2)
