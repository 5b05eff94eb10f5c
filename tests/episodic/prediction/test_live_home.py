"""What a household wants to be told of, and what it doesn't."""

import random
from datetime import UTC, datetime, timedelta
from math import sin

import pytest

from benchmarks.oddities import alerts_per_day, load
from graphmem.episodic.watching.schema import ALERT_THRESHOLD
from tests.days import at, doing, routine, routines
from tests.episodic.prediction.test_unusual import TODAY, fridge, fridge_days, live, record_until, summary


def readings(hours, **sensors):
    """Every half hour. Each sensor is a function of the hour, and is silent where that gives None."""
    return [
        {"time": at(0, half / 2), "entities": [{"label": label, "state": round(value, 2)}]}
        for half in range(2 * hours)
        for label, sensor in sensors.items()
        if (value := sensor(half / 2)) is not None
    ]


def freezer(hour):
    return -18 + sin(hour * 1.7)


def test_a_freezer_that_thaws_is_one_alert_however_long_it_lasts(mem):
    rows = readings(24 * 10, Freezer=lambda hour: 6 if hour >= 24 * 8 + 20 else freezer(hour))
    mem.observe_many(rows[: 48 * 8 + 40])
    watcher = mem.watch("unusual", timeout=0)
    mem.observe(**rows[48 * 8 + 40])
    assert [item.text for item in watcher] == ["Freezer read 6, where -19 to -17 is usual."]
    mem.observe_many(rows[48 * 8 + 41 :])
    assert list(watcher) == []
    assert [(item.kind, item.time) for item in mem.unusual()] == [("reading", at(8, 20))]


def test_ordinary_sensors_raise_no_alert(local):
    rng = random.Random(0)
    weather = [rng.gauss(0, 2) for _ in range(22)]
    sensors = {
        "Freezer": freezer,
        "Garden": lambda h: 10 + h / 80 + 5 * sin(h / 3.82) + weather[int(h // 24)],
        "Battery": lambda h: 100 - h // 20,
        "Meter": lambda h: 5000 + 0.4 * h + 0.1 * sin(h),
        "Today": lambda h: h % 24 * 0.4,
        "Washer": lambda h: 2000 * (h % 48 < 1),
        "Solar": lambda h: 300 * sin(h % 24 / 8) if 7 < h % 24 < 19 else None,
    }
    local.observe_many(readings(24 * 21, **sensors))
    assert [item.reason for item in local.unusual() if item.score >= ALERT_THRESHOLD] == []


@pytest.mark.parametrize(
    ("sensor", "words"),
    [
        (lambda h: 900 + h + 30 * max(h - 340, 0), "Sensor rose by"),
        (lambda h: 900 + min(h, 336) + sin(h) / 9 * (h < 336), "in a day, where"),
        (lambda h: 100 - h / 10 - 12 * (h > 340), "Sensor read 5"),
    ],
    ids=["a leak", "a meter that stops", "a battery that drops"],
)
def test_a_reading_that_leaves_its_trend(local, sensor, words):
    local.observe_many(readings(24 * 15, Sensor=sensor))
    (item,) = local.unusual(**TODAY)
    assert words in item.reason and item.score >= ALERT_THRESHOLD


def test_sensors_that_fall_silent_together_are_one_item(local):
    def stopping(hour):
        return freezer(hour) if hour <= 24 * 14 + 9 else None

    local.observe_many(readings(24 * 15, Attic=stopping, Cellar=stopping, Hall=freezer))
    (item,) = local.unusual(**TODAY)
    assert item.score >= ALERT_THRESHOLD
    assert item.reason == (
        "Attic has been silent for 14.5 h from 09:00, though it usually reports at least every 30 min."
        " Also silent: Cellar."
    )


def test_an_unavailable_sensor_misses_no_routine(local):
    gone = {"time": at(14, 6), "entities": [{"label": "Fridge", "state": "unavailable"}]}
    local.observe_many([*fridge_days(14), gone])
    record_until(local, at(15))
    assert summary(local.unusual(**TODAY)) == [("Fridge", "silent")]


def test_a_door_that_is_still_open_is_found_in_the_night(local):
    local.observe_many(fridge_days(14) + fridge(at(14, 8), 15) + fridge(at(14, 18, 30), 11.5 * 3600))
    (item,) = local.unusual(at(14, 23), at(15, 7))
    assert item.time == at(14, 18, 30) and item.reason.startswith("Fridge was open for 11.5 h where")
    assert local.unusual(at(15, 6, 30), at(15, 7)) == []


def test_an_odd_hour_and_an_odd_length_are_both_told(local):
    local.observe_many(fridge_days(14) + fridge(at(14, 3), 3600) + fridge(at(14, 8), 15))
    (item,) = local.unusual(at(14), at(14, 9))
    assert "Fridge was open for 60 min" in item.reason and "Fridge opened at 03:00" in item.reason


def test_a_new_state_is_no_news_where_every_state_is_new(local):
    def report(day, hour, **states):
        return {"time": at(day, hour), "entities": [{"label": k, "state": v} for k, v in states.items()]}

    rows = [report(day, 8, Radio=f"song {day}", Boiler="fault" if day == 14 else "ok") for day in range(15)]
    local.observe_many(rows)
    assert [item.label for item in local.unusual(at(14), at(14, 9))] == ["Boiler ok → fault"]


def test_one_outing_or_one_absence_is_one_item(local):
    night = [doing("get up", "Bedroom", at(14, 3)), doing("cook", "Kitchen", at(14, 3, 9), 30)]
    live(local, night + routine(14))
    local.observe_many(routine(17))
    (outing,), (absence,) = local.unusual(**TODAY), local.unusual(at(15), at(16))
    assert "get up" in outing.reason and "cook" in outing.reason
    assert absence.kind == "missed" and "Also missed" in absence.reason


def test_nothing_is_missed_after_a_recordings_end(local):
    local.observe_many(routines(14))
    assert local.unusual(at(13), at(16)) == []
    for day in (14, 15, 40):
        with pytest.warns(UserWarning, match="no observation since 2025-03-16 23:0"):
            assert local.unusual(at(day), at(day + 1)) == []


def test_a_file_that_ended_yesterday_is_a_recording_until_something_is_observed(mem, cli, tmp_path):
    last = datetime.now(UTC) - timedelta(hours=28)
    rows = (f"{(last - timedelta(days=back)).isoformat()},get up\n" for back in range(10, -1, -1))
    (tmp_path / "log.csv").write_text("time,event\n" + "".join(rows))
    cli(mem, "ingest", tmp_path / "log.csv")
    assert mem.unusual() == []
    record_until(mem, last + timedelta(minutes=1))
    assert summary(mem.unusual()) == [("get up", "missed")]


def states(time, category=None, **reported):
    return {
        "time": time,
        "entities": [{"label": k, "state": v, "category": category} for k, v in reported.items()],
    }


def test_a_longer_period_lists_what_each_of_its_days_lists(local):
    rng, rows = random.Random(1), []
    for day in set(range(24)) - {17, 18}:
        rows += [o for o in routine(day) if day not in (14, 15, 21) or o["events"] != ["cook"]]
        for hour in (8, rng.choice([13] * 9 + [23.9, 0.1])):
            rows += fridge(
                at(day, hour), rng.choice([15] * 12 + [900, 40_000]) if day > 9 and hour > 8 else 15
            )
    local.observe_many(sorted(rows, key=lambda row: row["time"]))
    daily = [item for day in range(5, 24) for item in local.unusual(at(day), at(day + 1))]
    whole = {(item.label, item.time) for item in local.unusual(at(5), at(24))}
    assert {(item.label, item.time) for item in daily} == whole
    assert [item.time.date() for item in daily if item.label == "cook"][:2] == [at(14).date(), at(15).date()]


def test_a_state_that_is_reached_another_way_is_neither_missed_nor_new(local):
    for day in range(15):
        way = [(8, "not_home"), (9, "Work"), *([(17, "not_home")] if day < 14 else []), (17.5, "home")]
        local.observe_many(states(at(day, hour), Ana=zone) for hour, zone in way)
    record_until(local, at(15))
    assert not any("to home" in item.reason for item in local.unusual(**TODAY))


def test_what_only_came_late_is_not_named_as_missed_all_day(local):
    today = [o for o in routine(14) if o["events"][0] not in ("get up", "shower")]
    live(local, [*today, doing("shower", "Bathroom", at(14, 12), 9)])
    record_until(local, at(15))
    (missed,) = (item.reason for item in local.unusual(**TODAY) if item.kind == "missed")
    assert missed.startswith("get up did not happen that day")
    assert missed.endswith(" Missed at the usual time: shower.")


@pytest.mark.parametrize(
    ("category", "state", "words"),
    [
        ("smoke", "on", "smoke detected"),
        ("gas", "on", "gas detected"),
        ("carbon_monoxide", "detected", "carbon monoxide detected"),
        ("moisture", "on", "wet"),
        ("leak", True, "true"),
    ],
)
def test_a_safety_sensor_alerts_without_any_history(local, category, state, words):
    watcher = local.watch("unusual", timeout=0, threshold=1)
    local.observe(**states(at(0, 3), category, Sensor=state))
    assert [item.text for item in watcher] == [f"Sensor went off at 03:00: {words}."]
    with pytest.warns(UserWarning, match="only alarms were looked for"):
        assert summary(local.unusual()) == [("Sensor", "alarm")]


def test_each_alarm_is_told_once_however_usual_or_long_it_is(mem):
    rows = [
        states(at(day, 18, minute), "smoke", Alarm=s)
        for day in range(9)
        for minute, s in ((0, "on"), (2, "off"))
    ]
    mem.observe_many([*rows, states(at(9), "moisture", Soil=40), states(at(9), "gas", Meter=7)])
    watcher = mem.watch("unusual", timeout=0)
    for minute, state in enumerate(["on", "unavailable", "on", "off", "on"]):
        mem.observe(**states(at(9, 18, minute), "smoke", Alarm=state))
    assert [item.time for item in watcher] == [at(9, 18), at(9, 18, 4)]
    for day in (11, 13, 15):
        mem.observe(**states(at(day), "moisture", Soil=40))
        assert list(watcher) == []


def test_an_alarm_does_not_wait_for_the_next_judgement(local, monkeypatch):
    monkeypatch.setattr("graphmem.episodic.watching.polling.Pace.is_due", False)
    watcher = local.watch("unusual", timeout=60)
    monkeypatch.setattr("graphmem.episodic.watching.alerts.findings", None)
    local.observe(**states(at(0), "moisture", Cellar="on"))
    assert next(watcher).oddity.kind == "alarm"


@pytest.mark.parametrize("hour", [0.5, 16, 19.4])
def test_a_meter_that_repeats_its_value_raises_nothing(local, hour):
    rows = [(at(day, 19, 30), 900 * day) for day in range(20)]
    rows += [(at(20, hour), 900 * 19), (at(20, hour, 1), 900 * 19), (at(20, 19, 30), 900 * 20)]
    local.observe_many(states(time, "energy", Oven=value) for time, value in rows)
    assert local.unusual() == []


def test_an_untouched_real_home_raises_at_most_one_alert_in_two_days(data):
    assert alerts_per_day(load(data / "homes" / "ordonez_a" / "observations.jsonl")) <= 0.5
