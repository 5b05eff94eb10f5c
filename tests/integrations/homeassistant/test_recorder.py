"""Copies of the recorder: a simulated household against a plain scan, and what happens to entities."""

import json
from datetime import timedelta
from itertools import count, pairwise

import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from graphmem.episodic.watching.schema import ALERT_THRESHOLD
from tests.integrations.homeassistant.recorders import Household, at, named, write_recorder

# February and March 2026, up to noon on a Tuesday.
FEBRUARY, MARCH, LAST_WEEK = (at(0), at(28)), (at(28), at(52)), (at(43), at(50))
TICKS = [("sensor.tick", at(0, hour), hour % 5, {}) for hour in range(72)]
on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def ingest(store, recorder):
    words = ["ingest", str(recorder), "--store", store, "--timezone", "UTC", "--json"]
    return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)["observed"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """An early copy, and one after the recorder has purged those days and some more."""
    folder, household = tmp_path_factory.mktemp("home"), Household(52, seed=0)
    store, last = str(folder / "home.db"), household.copy(folder / "late", at(38), household.now)
    assert ingest(store, household.copy(folder / "early", at(20), at(30))) and ingest(store, last)
    assert ingest(store, last) == 0
    with graphmem.open(store) as mem:
        household.mem, household.ask = mem, lambda text, now=household.now: mem.ask(text, now=now).value
        yield household


def used(home, meter, period):
    return home.state(meter, period[1]) - home.state(meter, period[0])


def test_who_is_home_and_how_long_ana_was_away(home):
    for now in (at(50, 6), at(50, 12)):
        people = [name for name in ("Ana", "Ben") if home.state(f"person.{name.lower()}", now) == "home"]
        found = home.ask("Who is home?", now)
        assert sorted([found] if isinstance(found, str) else found) == people
    stays = [
        (zone, end - start)
        for (start, zone), (end, _) in pairwise(home.series["person.ana"])
        if at(43) < start < at(50)
    ]
    assert home.ask("How long was Ana away last week?") == sum(
        (t for z, t in stays if z != "home"), timedelta()
    )
    assert home.ask("Was Ana at the gym last week?") is False


def test_whether_all_doors_are_locked(home):
    for now in (at(50, 3), at(50, 20), home.now):
        expected = all(home.state(lock, now) == "locked" for lock in ("lock.front", "lock.back"))
        assert home.ask("Are all the doors locked?", now) is expected
    assert home.ask("Are all the doors locked?") is False


def test_the_days_between_two_copies_are_not_known(home):
    found = [home.ask(f"Was the back door unlocked on {day} March?") for day in (1, 6, 12)]
    assert found == [True, None, True]


def test_how_often_the_washer_ran_is_known_only_from_states(home):
    runs = [end - start for start, end in home.runs["washer"] if LAST_WEEK[0] <= start < LAST_WEEK[1]]
    assert home.ask("How often did the washer run last week?") == len(runs) > 0
    assert home.ask("How long did the washer run last week?") == sum(runs, timedelta())
    assert home.ask("How often did the washer run on 10 February?") is None


def test_energy_is_counted_once_across_states_and_statistics(home):
    this, last = (used(home, "sensor.house_energy", month) for month in (MARCH, FEBRUARY))
    assert home.ask("How much energy did we use last month?") == pytest.approx(last)
    assert home.ask("How much energy did we use this month?") == pytest.approx(this)
    assert home.ask("Did we use more energy this month than last month?") is (this > last)
    assert home.ask("How does this month's energy compare to last month?") == pytest.approx(this - last)
    for words, period in (("last month", FEBRUARY), ("last week", LAST_WEEK)):
        most = max(home.runs, key=lambda key: used(home, f"sensor.{key}_energy", period))
        found = home.ask(f"Which appliance used the most energy {words}?")
        assert found == home.attributes[f"sensor.{most}_energy"]["friendly_name"]


def test_the_statistics_keep_a_levels_extremes_and_mean(home):
    held = [
        (v, min(end, at(14)) - t)
        for (t, v), (end, _) in pairwise(home.series["sensor.outside"])
        if t < at(14)
    ]
    period = "from 1 February to 14 February"
    assert home.ask(f"What was the highest outside temperature {period}?") == max(v for v, _ in held)
    mean = sum(value * (length / timedelta(days=14)) for value, length in held)
    assert home.ask(f"What was the average outside temperature {period}?") == pytest.approx(mean)


def test_an_ordinary_household_gets_no_alert_about_a_meter(home):
    odd = [item for item in home.mem.unusual() if item.score >= ALERT_THRESHOLD and item.kind == "reading"]
    assert odd == [] and home.mem.check().ok


def test_a_floor_holds_what_its_areas_do(home):
    assert sorted(home.ask("What is on in the basement?")) == ["Dishwasher", "Dryer", "Washing Machine"]


@pytest.fixture
def load(mem, cli, tmp_path):
    """Ingests a copy whose states are (entity id, hour, state, attributes)."""
    numbers = count()

    def loader(states, statistics=None, ticks=TICKS, **registries):
        rows = [(entity, at(0, hour), state, attributes) for entity, hour, state, attributes in states]
        folder = tmp_path / f"copy{next(numbers)}"
        return cli(mem, "ingest", write_recorder(folder, rows + ticks, statistics, **registries))["observed"]

    return loader


def listing(**ids):
    return {"entity": {"entities": [{"entity_id": f"light.{name}", "id": key} for name, key in ids.items()]}}


def lamp(entity, name, *hours):
    return [(f"light.{entity}", hour, ("on", "off")[n % 2], named(name)) for n, hour in enumerate(hours)]


def lights(mem):
    nodes = (node for node in mem.graph.get_nodes_by_type("entity") if node.label != "sensor.tick")
    return {node.label: len(mem.spans(entity=node.node_id, state="on")) for node in nodes}


@pytest.mark.parametrize("has_registry", [True, False])
def test_a_renamed_entity_stays_one_thing(mem, load, has_registry):
    load(lamp("x1", "Bulb", 8, 9, 20), **listing(x1="a") if has_registry else {})
    later = [*lamp("desk", "Bulb", 8, 9, 20), ("light.desk", 21, "off", named("Desk Lamp"))]
    assert load(later, **listing(desk="a") if has_registry else {}) == 1
    assert load(later) == 0
    assert lights(mem) == {"Desk Lamp": 2} and mem.check().ok
    assert [mem.where(name).state for name in ("light.desk", "light.x1", "Bulb")] == ["off"] * 3


@on_sqlite
def test_entity_ids_can_change_hands(mem, load):
    load(lamp("a", "Old", 1, 2) + lamp("b", "Other", 3, 4), **listing(a="1", b="2"))
    later = lamp("b", "Old", 1, 2, 5, 6) + lamp("c", "Other", 3, 4) + lamp("a", "New", 7, 8, 9, 10, 11, 12)
    assert load(later, **listing(b="1", c="2", a="3")) == 8
    assert load(later, **listing(b="1", c="2", a="3")) == 0
    assert lights(mem) == {"Old": 2, "Other": 1, "New": 3}


@on_sqlite
def test_another_entity_with_a_like_history_is_not_taken_for_it(mem, load):
    load(lamp("a", "Left", 1, 2))
    load(lamp("b", "Right", 1, 2))
    assert lights(mem) == {"Left": 1, "Right": 1}


@on_sqlite
def test_a_removed_entity_ends_and_one_that_is_reloaded_does_not(mem, load):
    heater, fan = named("Heater"), named("Fan")
    states = [("switch.h", 8, "on", heater), ("switch.h", 9, None, {}), ("sensor.never_stored", 9, None, {})]
    load([*states, ("switch.f", 8, "on", fan), ("switch.f", 9, None, {}), ("switch.f", 9.001, "on", fan)])
    assert [span.end for span in mem.spans(entity="Heater", state="on")] == [at(0, 9)]
    assert len(mem.spans(entity="Fan")) == 1 and mem.entities.get("sensor.never_stored") is None
    assert mem.ask("Are all the switches on?", now=at(2)).value is True


@on_sqlite
def test_a_removed_sensor_is_neither_silent_nor_missed(mem, load):
    states = [("sensor.t", hour, 20 + hour % 3, named("Attic")) for hour in range(240)]
    states += lamp("a", "Lamp", *(24 * day + hour for day in range(10) for hour in (18, 19)))[:-1]
    states += [("sensor.t", 240, None, {}), ("light.a", 234.5, None, {})]
    load(states, ticks=[("sensor.tick", at(0, hour), hour % 5, {}) for hour in range(24 * 13)])
    assert [item.reason for item in mem.unusual()] == []


@on_sqlite
def test_a_change_of_unit_is_converted_or_else_begins_another_sensor(mem, load):
    def meter(hour, value, unit):
        return "sensor.e", hour, value, named("Meter", "energy", unit, "total_increasing")

    states = [meter(0, 5000, "Wh"), meter(5, 6000, "Wh"), meter(9, 8, "kWh")]
    states += [meter(30, 2, "m³"), meter(31, 7, "m³")]
    load(states)
    assert load(states) == 0
    assert [span.value for span in mem.spans(entity="Meter")] == [5000, 6000, 8000]
    assert [(span.value, span.unit) for span in mem.spans(entity="Meter in m³")] == [(2, "m³"), (7, "m³")]


@on_sqlite
def test_statistics_count_what_a_meter_had_reached_before_its_reset(mem, load):
    hours = [(None, 1), (3, 3), (5, 5), (1, 8), (2, 9)]
    statistics = {("sensor.e", "kWh"): [(at(0, n), None, None, None, *row) for n, row in enumerate(hours)]}
    load([("sensor.e", 5, 2500, named("Meter", "energy", "Wh", "total_increasing"))], statistics)
    assert mem.ask("How much energy did the meter use on 1 February?", now=at(2)).value == 9.5


@on_sqlite
def test_areas_follow_their_registry_and_a_child_device_its_parent(mem, load):
    def registries(name, floor):
        return {
            "floor": {"floors": [{"floor_id": "f", "name": floor}]},
            "area": {"areas": [{"id": "k", "name": name, "floor_id": "f"}]},
            "device": {
                "devices": [{"id": "p", "area_id": "k"}],
                "child_devices": [{"id": "c", "parent_device_id": "p"}],
            },
            "entity": {"entities": [{"entity_id": "light.a", "id": "1", "device_id": "c"}]},
        }

    load(lamp("a", "Lamp", 1, 2), **registries("Study", "Ground"))
    load(lamp("a", "Lamp", 1, 2, 3, 4), **registries("Office", "Attic"))
    assert [span.location for span in mem.spans(entity="Lamp", state="on", location="Attic")] == [
        "Office"
    ] * 2
    assert mem.spans(entity="Lamp", state="on", location="Ground") == [] and mem.check().ok


@on_sqlite
def test_a_history_in_json_brings_its_units(mem, cli, tmp_path):
    rows = [
        {
            "entity_id": "sensor.t",
            "state": state,
            "last_changed": str(at(0, n)),
            "attributes": named("Hall", None, unit),
        }
        for n, (state, unit) in enumerate([("20", "°C"), ("unavailable", "°C"), ("77", "°F")])
    ]
    (tmp_path / "history.json").write_text(json.dumps([rows]))
    cli(mem, "ingest", tmp_path / "history.json")
    assert [(span.value, span.unit) for span in mem.spans(entity="Hall")] == [(20, "°C"), (25, "°C")]
