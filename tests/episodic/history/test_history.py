"""`spans`, `measure` and defined states, held against a plain scan and on cases that can be read."""

import csv
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from tests.episodic.history import plain_scan as scan
from tests.households import at, labels

HOUR = timedelta(hours=1)
ALWAYS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
GROUPINGS = [
    (None, None),
    ("hour", None),
    ("day", "hour"),
    ("week", "weekday"),
    ("month", "label"),
    ("day", "label"),
]


def figures_of(rows):
    return {
        r.start: pytest.approx([r.count, r.min, r.max, r.mean, r.first, r.last, r.increase]) for r in rows
    }


def assert_agrees(mem, log, rng):
    first = min(each["time"] for each in log) + timedelta(minutes=rng.randrange(1500))
    subjects = [
        ({"entity": "Door"}, "state", scan.states(log, "Door")),
        ({"entity": "Lamp", "state": "on"}, "state", [s for s in scan.states(log, "Lamp") if s[0] == "on"]),
        ({"event": "cook"}, "event", scan.events(log, "cook")),
        ({"location": "Hall"}, "location", [span for span in scan.visits(log) if span[0] == "Hall"]),
        (
            {"entity": "Power", "above": 10, "bridge_seconds": 400},
            "state",
            [("above 10", *span[1:]) for span in scan.above(log, "Power", 10, 400)],
        ),
    ]
    for since, until in [ALWAYS, (first, first + timedelta(minutes=rng.randrange(1, 1500)))]:
        for filters, kind, spans in subjects:
            found = mem.spans(**filters, since=since, until=until)
            assert [(s.label, s.start, s.end, s.seconds) for s in found] == scan.cut(spans, log, since, until)
            for every, by in GROUPINGS:
                rows = mem.measure(
                    **filters, since=since, until=until, every=every, by=kind if by == "label" else by
                )
                found = {(r.start, r.key): [r.count, r.seconds] for r in rows if r.count or r.seconds}
                resumed = (
                    scan.resumptions(log, filters["entity"])
                    if "Door" in filters.values() or "state" in filters
                    else ()
                )
                assert found == scan.totals(spans, log, since, until, every, by, resumed)
        for sensor in {s["label"] for o in log for s in o.get("entities", ())} & {"Power", "Meter"}:
            for every in ("hour", "day"):
                rows = mem.measure(sensor, since=since, until=until, every=every)
                assert figures_of(rows) == scan.figures(log, sensor, since, until, every)
    for sensor in ("Door", "Power"):
        said = [state for time, state in scan.told(log, sensor) if time <= first and state not in scan.GAPS]
        assert mem.where(sensor, at=first).state == (said[-1] if said else None)


def live_through(open_space, seed):
    log, rng = scan.home_log(seed), random.Random(seed)
    mem = open_space(timezone=scan.ZONE, settings={"step_limit": 9} if seed % 3 else None)
    mem.observe_many(log[:100])
    mem.spans("Door")
    for observation in log[100:]:
        mem.observe(**observation)
    assert_agrees(mem, log, rng)
    restarted = open_space(mem.name)
    assert_agrees(restarted, log, rng)
    mem.forget(stream="Bo")
    mem.forget(entity="Meter")
    assert_agrees(restarted, [o for o in log if o.get("stream") not in ("Bo", "meter")], rng)
    assert mem.check().problems == []


@pytest.mark.parametrize("seed", [0, 1])
def test_history_agrees_with_a_plain_scan_on_every_store(open_space, small_segments, seed):
    live_through(open_space, seed)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("seed", range(2, 14))
def test_history_agrees_with_a_plain_scan(open_space, small_segments, seed):
    live_through(open_space, seed)


def report(mem, label, *states, every=10, start=0):
    mem.observe_many(
        {"time": at(start + every * n), "entities": [{"label": label, "state": state}]}
        for n, state in enumerate(states)
    )


def test_a_run_that_is_reported_again_between_other_sensors_is_one(mem):
    for minute in range(0, 90, 30):
        report(mem, "Washer", "on", start=minute)
        report(mem, "Door", "open", "shut", start=minute + 5)
    report(mem, "Washer", "off", start=95)
    assert [(s.label, s.start, s.end) for s in mem.spans("Washer")] == [
        ("on", at(0), at(95)),
        ("off", at(95), None),
    ]
    (row,) = mem.measure("Washer", state="on")
    assert (row.start, row.key, row.count, row.seconds, row.mean) == (None, None, 1, 95 * 60, None)


def test_a_defined_state_works_wherever_a_state_does_and_for_the_past(mem, open_space, tmp_path):
    report(mem, "Washer", 0, 500, 2, 400, 0, 0, 0, 300, 0, every=2)
    mem.define_state("Washer", "running", above=10, bridge_seconds=180)
    runs = [(at(2), at(8)), (at(14), at(16))]
    assert [(s.start, s.end) for s in mem.spans(state="Running")] == runs
    assert [(o.time, o.end_time) for o in mem.timeline("Washer", state="running")] == runs[::-1]
    assert [(c.time, c.after) for c in mem.changes(until=at(10))] == [(at(2), "running"), (at(8), None)]
    assert [(r.key, r.count, r.seconds) for r in mem.measure("Washer", by="state")] == [("running", 2, 480)]

    mem.entities.merge(mem.entities.create("Laundry"), "Washer")
    mem.export(tmp_path / "out")
    copy = open_space()
    copy.import_(tmp_path / "out")
    assert copy.measure("Laundry", state="running")[0].count == 2
    copy.forget(entity="Laundry")
    assert copy.spans(state="running") == []


def test_readings_are_occurrences_and_states_as_ever(mem):
    report(mem, "Attic", 20, 20, 21.5, 19, 19, 22)
    report(mem, "Door", "open", start=25)
    assert [(o.time, o.end_time, o.state) for o in mem.timeline("Attic", since=at(5), until=at(45))] == [
        (at(30), at(40), 19),
        (at(20), at(20), 21.5),
        (at(5), at(10), 20),
    ]
    assert [o.state for o in mem.timeline(limit=4)] == [22, 19, "open", 21.5]
    assert [o.time for o in mem.timeline(state=21.5)] == [at(20)]
    assert (mem.where("Attic").state, mem.where("Attic", at=at(29)).state) == (22, 21.5)
    (episode,) = mem.episodes.list_all()
    assert (episode.step_count, episode.entities[0].state, episode.end_time) == (6, 22, at(50))
    assert mem.forget(before=at(25)).observations == 3
    assert [s.value for s in mem.spans("Attic")] == [19, 19, 22]


def test_a_thing_without_states_has_its_stays_or_its_firings(mem):
    for minute, room in [(0, "Shelf"), (10, "Table"), (30, "Office"), (60, "Shelf")]:
        mem.observe(time=at(minute), location=room, entities=["Mug"])
    mem.observe(time=at(70), end_time=at(72), entities=["Fridge"], events=["Fridge used"], stream="sensors")
    for part in ("Shelf", "Table"):
        mem.graph.add_node(graphmem.GraphNode(node_type="location", label="Kitchen"))
        mem.graph.link(part, "part_of", "Kitchen")
    assert labels(mem.spans("Mug")) == ["Shelf", "Table", "Office", "Shelf"]
    assert [(r.key, r.count, r.seconds / 60) for r in mem.measure("Mug", by="location")] == [
        ("Office", 1, 30),
        ("Shelf", 2, 22),
        ("Table", 1, 20),
    ]
    assert [(s.label, s.seconds / 60) for s in mem.spans(location="Kitchen")] == [
        ("Kitchen", 30),
        ("Kitchen", 12),
    ]
    assert [(s.label, s.seconds) for s in mem.spans("Fridge")] == [("Fridge", 120)]
    assert [(r.key, r.count) for r in mem.measure(event="Fridge used", by="entity")] == [("Fridge", 1)]


def test_a_misspelt_name_or_a_rule_that_cannot_hold_is_refused(mem):
    report(mem, "Washer", 1)
    with pytest.raises(graphmem.NotFound, match="did you mean 'Washer'"):
        mem.measure("Wsher")
    with pytest.raises(graphmem.InvalidInput, match="must be the smaller"):
        mem.spans("Washer", above=5, below=1)
    with pytest.raises(graphmem.InvalidInput, match="above, below or both"):
        mem.define_state("Washer", "running")


def test_an_answer_past_the_limit_is_refused(local, monkeypatch):
    monkeypatch.setattr("graphmem.episodic.history.limits.MAX_ROWS", 3)
    report(local, "Door", *["open", "shut"] * 3, every=60)
    for call in (
        local.timeline,
        local.changes,
        lambda: local.spans("Door"),
        lambda: local.measure("Door", every="hour"),
    ):
        with pytest.raises(graphmem.InvalidInput, match="more than 3"):
            call()
    assert len(local.timeline(limit=3)) == 3


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_command_draws_bars_and_rows_become_a_table(mem, store):
    report(mem, "Meter", 0, 4, 4, 6, every=12 * 60)
    words = ["measure", "Meter", "--every", "day", "--store", store, "--space", mem.name]
    lines = CliRunner().invoke(app, words, catch_exceptions=False).stdout.splitlines()
    assert [line.count("█") for line in lines if "2026-" in line] == [30, 15]
    assert mem.measure("Meter", every="day").to_pandas()["increase"].tolist() == [4, 2]


def thin_and_compare(mem, seed):
    log, counted = scan.meter_log(seed)
    mem.observe_many(log[:150])
    mem.freeze()
    mem.observe_many(log[150:])
    now = scan.STARTS[seed % 2] + timedelta(minutes=4 * 250)
    figures = {start: each.expected for start, each in figures_of(mem.measure("Meter", every="hour")).items()}
    recent = mem.timeline("Meter", since=now + HOUR)
    readings, limits = len(mem.spans("Meter")), {"now": now, "thin_after_days": 0}
    assert mem.measure("Meter")[0].increase == pytest.approx(counted)
    planned = mem.maintain(**limits, dry_run=True).thinned
    assert mem.maintain(**limits).thinned == planned > 20
    assert len(mem.spans("Meter")) <= readings - planned / 2
    assert mem.maintain(**limits).thinned == 0
    assert figures_of(mem.measure("Meter", every="hour")) == figures
    assert mem.timeline("Meter", since=now + HOUR) == recent
    assert mem.check().problems == []


def test_thinning_keeps_the_figures_on_every_store(open_space, small_segments):
    thin_and_compare(open_space(timezone=scan.ZONE), 0)


@pytest.mark.parametrize("seed", range(1, 9))
def test_thinning_keeps_the_figures_of_late_repeated_and_interleaved_reports(seed):
    with graphmem.open(":memory:", timezone=scan.ZONE) as mem:
        thin_and_compare(mem, seed)


def test_a_report_that_arrives_after_thinning_changes_no_increase(local):
    report(local, "Gas meter", *range(100, 160), every=1)
    assert local.maintain(now=at(days=1), thin_after_days=0).thinned > 40
    report(local, "Gas meter", 130.5, start=30.5)
    assert local.measure("Gas meter")[0].increase == 59


def test_old_observations_are_dropped_but_not_what_was_remembered(mem):
    mem.remember("Ana likes tea", time=at(0))
    mem.facts.add("Ana", "likes", "tea")
    report(mem, "Meter", 1, 2, 3, 4, every=24 * 60)
    assert mem.maintain(now=at(days=3), drop_after_days=1.5).dropped == 2
    assert [span.value for span in mem.spans("Meter")] == [3, 4]
    assert (len(mem.notes.list_all()), len(mem.facts.match())) == (1, 1)


def test_a_real_meters_history_gives_its_use_per_day(data, mem, cli):
    path = data / "files" / "home_assistant_history.csv"
    cli(mem, "ingest", path)
    with path.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["state"] not in scan.GAPS]
    meter, used = rows[0]["entity_id"], defaultdict(float)
    for earlier, later in pairwise(row for row in rows if row["entity_id"] == meter):
        used[later["last_changed"][:10]] += float(later["state"]) - float(earlier["state"])
    found = {f"{row.start:%F}": row.increase for row in mem.measure(meter, every="day") if row.count}
    assert len(found) > 300
    # It dips by 0.117 over one midnight. That counts as nothing, and so does the way back.
    assert found == pytest.approx(used, abs=0.12)
    assert sum(found.values()) == pytest.approx(sum(used.values()))


def test_an_empty_space_measures_nothing_and_covers_nothing(mem):
    (row,) = mem.measure()
    assert (row.count, row.seconds, row.coverage) == (0, 0, 0)
