"""What a household wants to be told of, and what it doesn't."""

import random
from datetime import timedelta
from math import sin

import pytest

from benchmarks.oddities import alerts_per_day, load
from graphmem.episodic.watching.schema import ALERT_THRESHOLD
from tests.days import at, doing, routine, routines
from tests.episodic.prediction.test_unusual import TODAY, fridge, fridge_days, live, summary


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
        "Attic has been silent for 15.0 h from 09:00, though it usually reports at least every 30 min."
        " Also silent: Cellar."
    )


def test_an_unavailable_sensor_misses_no_routine(local):
    gone = {"time": at(14, 6), "entities": [{"label": "Fridge", "state": "unavailable"}]}
    local.observe_many([*fridge_days(14), gone])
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
    (outing,), (absence,) = local.unusual(**TODAY), local.unusual(at(15), at(17))
    assert "get up" in outing.reason and "cook" in outing.reason
    assert absence.kind == "missed" and "Also missed" in absence.reason


@pytest.mark.filterwarnings("error")
def test_the_time_after_a_recording_is_not_too_little_history(local):
    local.observe_many(routines(14))
    assert [item.kind for item in local.unusual(since=at(15))] == ["missed"]
    with pytest.warns(UserWarning, match="no observation since 2025-03-16 23:0"):
        assert local.unusual(since=at(40), until=at(40) + timedelta(days=1)) == []


def test_an_untouched_real_home_raises_at_most_one_alert_in_two_days(data):
    assert alerts_per_day(load(data / "homes" / "ordonez_a" / "observations.jsonl")) <= 0.5
