import json
from datetime import UTC, datetime, timedelta

import pytest

import graphmem
from benchmarks.oddities import measure
from tests.days import at, doing, routine, routines
from tests.serving import run

TODAY = {"since": at(14), "until": at(15)}


def summary(items):
    return [(item.label, item.kind) for item in items]


def live(mem, today):
    mem.observe_many([*routines(14), *sorted(today, key=lambda observation: observation["time"])])


def record_until(mem, time):
    """Of the time after its last observation, a recording tells nothing."""
    mem.observe(time=time, entities=[{"label": "Thermometer", "state": 20}])


def fridge(start, seconds):
    return [
        {"time": start + timedelta(seconds=after), "entities": [{"label": "Fridge", "state": state}]}
        for after, state in ((0, "open"), (seconds, "closed"))
    ]


def fridge_days(days):
    return [o for day in range(days) for hour in (8, 19) for o in fridge(at(day, hour, day), 10 + day)]


def test_too_little_history_warns(mem):
    with pytest.warns(UserWarning, match="too little history"):
        assert mem.unusual() == []
    mem.observe_many(routines(3))
    with pytest.warns(UserWarning, match="too little history"):
        assert mem.unusual(since=at(2), until=at(3)) == []


def test_ordinary_days_have_nothing_odd(mem):
    live(mem, routine(14))
    assert mem.unusual() == mem.unusual(**TODAY) == mem.unusual(until=at(900)) == []


def test_each_kind_is_found_with_its_evidence_oddest_first(mem):
    today = [o for o in routine(14) if o["events"][0] not in ("shower", "cook")]
    today += [doing("shower", "Bathroom", at(14, 7, 15), 90), doing("get up", "Bedroom", at(14, 3, 5), 2)]
    live(mem, [*today, doing("smoke alarm", "Kitchen", at(14, 12))])
    record_until(mem, at(15))
    found = mem.unusual(**TODAY)
    assert {item.reason: item.time for item in found} == {
        "get up happened at 03:05, and within half an hour of that time on none of 14 earlier days.": at(
            14, 3, 5
        ),
        "shower lasted 90 min where 9 min is usual, longer than 14 of 14 earlier times.": at(14, 7, 15),
        "cook did not happen that day, though it did on 14 of 14 earlier days.": at(14, 18, 5),
        "smoke alarm happened at 12:00, and on none of 14 earlier days.": at(14, 12),
    }
    assert [item.score for item in found] == sorted((item.score for item in found), reverse=True)
    assert summary(mem.unusual(since=at(14, 4), until=at(14, 12))) == [("shower", "duration")]


def test_one_of_two_daily_doses_is_missed(mem):
    live(mem, [o for o in routine(14) if o["time"].hour != 8])
    (item,) = mem.unusual(**TODAY)
    assert item.reason.startswith("take pill did not happen around 08:0")


def test_a_routine_is_not_missed_before_it_is_due(mem):
    live(mem, routine(14)[:3])
    assert mem.unusual(since=at(14)) == mem.unusual(**TODAY) == []
    record_until(mem, at(15))
    assert mem.unusual(since=at(14), until=at(14, 18, 30)) == []
    assert summary(mem.unusual(since=at(14), until=at(14, 20))) == [("cook", "missed")]


def test_a_live_home_that_falls_silent_misses_its_routines(mem):
    last = datetime.now(UTC) - timedelta(hours=28)
    mem.observe_many(
        {"time": last - timedelta(days=back), "events": ["get up"]} for back in range(10, -1, -1)
    )
    assert summary(mem.unusual()) == [("get up", "missed")]


def test_a_weekday_routine_is_not_missed_at_the_weekend(mem):
    work = [doing("leave", "Hall", at(day, 9)) for day in range(26) if day % 7 < 5]
    mem.observe_many(sorted(routines(29) + work, key=lambda observation: observation["time"]))
    assert mem.unusual(since=at(26), until=at(28)) == []
    assert summary(mem.unusual(since=at(28), until=at(29))) == [("leave", "missed")]


@pytest.mark.parametrize(
    ("today", "kind"),
    [
        (fridge(at(14, 8), 900) + fridge(at(14, 19), 15), "duration"),
        (fridge(at(14, 8), 15) + fridge(at(14, 19), 15)[:1], "duration"),
        (fridge(at(14, 3), 15) + fridge(at(14, 8), 15) + fridge(at(14, 19), 15), "time"),
        ([], "missed"),
    ],
    ids=["left open", "still open", "at night", "never opened"],
)
def test_changes_of_state_are_judged_once_each(mem, today, kind):
    mem.observe_many(fridge_days(14) + today)
    record_until(mem, at(15))
    assert summary(mem.unusual(**TODAY)) == [("Fridge closed → open", kind)]


def test_sensors_without_events_are_judged(mem):
    rows = [*routines(14), *routine(14)]
    rows[-5] = doing("shower", "Bathroom", rows[-5]["time"], 90)
    mem.observe_many({"time": o["time"], "end_time": o["end_time"], "entities": o["events"]} for o in rows)
    assert summary(mem.unusual(**TODAY)) == [("shower", "duration")]


def test_a_stay_in_a_room_lasts_until_the_next_room(mem):
    for day in range(15):
        leaves = at(day, 7, 100 if day == 14 else 10 + day % 3)
        mem.observe_many([{"time": at(day, 7), "location": "Bathroom"}, {"time": leaves, "location": "Hall"}])
    assert summary(mem.unusual(**TODAY))[0] == ("Bathroom", "duration")


def test_hours_are_local_across_a_change_of_the_clocks(open_space):
    mem = open_space(timezone="Europe/Madrid")
    mem.observe_many({"time": f"2025-03-{day:02}T07:00", "events": ["get up"]} for day in range(10, 32))
    assert mem.unusual(since="2025-03-30T00:00") == []
    mem.observe(time="2025-04-01T01:30Z", events=["get up"])
    assert "at 03:30" in mem.unusual(since="2025-04-01T00:00")[0].reason


def test_the_command_line_reports_oddities_and_warns(tmp_path):
    store = tmp_path / "home.db"
    with graphmem.open(str(store)) as mem:
        live(mem, [*routine(14), doing("smoke alarm", "Kitchen", at(14, 12))])
    assert "on none of 14 earlier days" in run("unusual", "--store", store).stdout
    early = run("unusual", "--until", "2025-03-05T00:00", "--json", "--store", store)
    assert (early.returncode, json.loads(early.stdout)["items"]) == (0, [])
    assert "too little history" in early.stderr


def test_oddities_planted_in_real_homes_rank_in_their_days_top_three(data):
    assert measure(data)["in_top_three"] >= 24


def test_a_first_untimed_observation_in_a_room_is_no_first_visit(mem):
    live(mem, [*routine(14), {"time": at(14, 23, 30), "events": ["smoke alarm"]}])
    assert summary(mem.unusual(**TODAY)) == [("smoke alarm", "time")]
