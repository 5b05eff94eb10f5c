"""Units, state classes and meters: what a sensor's figures mean."""

import pytest

from graphmem import InvalidInput
from tests.households import at


def read(mem, label, *states, every=60, start=0, **fields):
    mem.observe_many(
        {"time": at(start + every * n), "entities": [{"label": label, "state": state, **fields}]}
        for n, state in enumerate(states)
    )


@pytest.mark.parametrize(
    ("states", "increase"),
    [
        ([5000, 5005, 5009, 0, 5012, 5020], 20),
        ([5000, 5005, 5009, 0, 0, 0, 5012, 5020], 20),
        ([5000, 5005, 5009, 2, 6, 11], 20),
        ([5000, 5005, 5004.999, 5009, 5020], 20),
        ([5000, 5005, 5009, 99999, 5012, 5020], 20),
        # A new meter that doesn't start at 0.
        ([5000, 5005, 5009, 3000, 3011], 20),
        # One that starts again every day.
        ([1, 3, 5, 7, 1, 3, 5, 7, 1, 3, 5, 7], 20),
    ],
)
def test_a_meter_counts_across_glitches_and_resets(local, states, increase):
    read(local, "Energy", *states, state_class="total_increasing")
    (row,) = local.measure("Energy")
    assert (row.increase, row.sum) == pytest.approx((increase, increase))


def test_each_state_class_has_its_own_figures(local):
    read(local, "Net", 10, 14, 11, 13, state_class="total")
    read(local, "Steps", 900, 100, 500, 500, state_class="amount")
    read(local, "Heater", 1000, 0, 500, 0, unit="W")
    read(local, "Puzzle", 3, 9, 2)
    rows = [local.measure(name)[0] for name in ("Net", "Steps", "Heater", "Puzzle")]
    assert [(row.increase, row.sum) for row in rows] == [(3, 3), (None, 2000), (None, None), (None, None)]
    assert (rows[2].integral, rows[2].unit) == (1500, "W")
    assert local.ask("How much energy did the heater use?").unit == "Wh"
    assert local.ask("What is the total of my steps?").value == 2000
    assert not local.ask({"want": "reading", "pick": "total", "entities": ["Puzzle"]}).understood


def test_readings_are_kept_in_one_unit_through_export_and_merge(mem, open_space, tmp_path):
    read(mem, "Energy", "10 kWh", "12 kWh", "15000 Wh")
    read(mem, "Spare", 18000, 34000, start=180, unit="Wh")
    mem.entities.merge("Energy", "Spare")
    mem.export(tmp_path / "out")
    copy = open_space()
    copy.import_(tmp_path / "out")
    assert [(row.increase, row.unit) for row in copy.measure("Energy")] == [(24, "kWh")]
    assert copy.check().problems == []


def test_a_temperature_is_converted_with_its_offset(local):
    read(local, "Attic", "20 °C", "212 °F")
    assert [span.value for span in local.spans("Attic")] == [20, 100]


def test_units_that_cannot_be_converted_are_both_named(local):
    read(local, "Energy", "10 kWh")
    with pytest.raises(InvalidInput, match=r"°C.*kWh|kWh.*°C"):
        local.observe(entities=[{"label": "Energy", "state": 21, "unit": "°C"}])
    assert len(local.spans("Energy")) == 1


def test_coverage_is_the_share_of_the_period_that_was_recorded(local):
    read(local, "Attic", 20, "unavailable", 21, 22)
    assert local.measure("Attic", since=at(-60), until=at(180))[0].coverage == pytest.approx(0.5)
    read(local, "Energy", 1, 2, 3, 4, unit="kWh", state_class="total")
    answer = local.ask({"want": "reading", "entities": ["Energy"], "since": at(days=-9), "until": at(181)})
    assert (answer.value, "3 kWh" in answer.text, "record" in answer.text) == (3, True, True)


def test_what_has_not_happened_does_not_count(local):
    read(local, "Door", "open", "closed", "open")
    local.observe(time="2096-01-01", entities=[{"label": "Door", "state": "closed"}])
    assert [(span.label, span.seconds) for span in local.spans("Door")][-1] == ("open", 0)
    assert local.where("Door").state == "open"
    assert local.measure("Door", state="open", now=at(30))[0].seconds == 1800


def test_a_report_from_1970_is_refused_quickly_by_the_hour(local):
    local.observe(time="1970-01-01", entities=[{"label": "Door", "state": "open"}])
    read(local, "Door", "closed")
    with pytest.raises(InvalidInput, match="shorter period"):
        local.measure("Door", every="hour")
