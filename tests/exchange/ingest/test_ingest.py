import gzip
import json
import random
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

import graphmem
from tests.serving import COMMAND, run

on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

HEADER = "time,room,sensor,event\n"
ROOMS = ["Küche", "Hall", "Study"]
START = datetime(2026, 2, 13, tzinfo=UTC)


def log(count):
    return HEADER + "".join(
        f"{START + timedelta(minutes=5 * at):%Y-%m-%d %H:%M},{ROOMS[at // 3 % 3]},S{at % 7},use {at % 4}\n"
        for at in range(count)
    )


def steps(mem):
    frame = mem.frame()
    return sum(episode.step_count for episode in mem.episodes.list_all()) + (frame.step_count if frame else 0)


def test_ingesting_a_file_twice_counts_it_once(mem, cli, write, exported):
    path = write(log(20))
    assert cli(mem, "ingest", path)["observed"] == 20
    once = exported(mem)
    again = cli(mem, "ingest", path)
    assert (again["observed"], again["duplicates"], steps(mem)) == (0, 20, 20)
    assert exported(mem) == once


def test_an_id_that_was_sent_before_is_not_counted_by_a_file_or_a_resend(mem, cli, write):
    message = {"id": "m1", "time": "2026-02-13T10:00:00", "actor": "Ana", "text": "The keys are in my coat"}
    mem.observe(**message)
    assert cli(mem, "ingest", write(json.dumps(message)))["duplicates"] == 1
    assert mem.observe(**message).duplicate
    assert steps(mem) == 1


def test_a_log_that_has_grown_and_was_saved_again_adds_only_its_new_rows(open_space, cli, write, exported):
    grown, whole = open_space(), open_space()
    cli(grown, "ingest", write(log(12)))
    resaved = gzip.compress(log(30).replace(",", ";").replace("\n", "\r\n").encode("utf-16"))
    result = cli(grown, "ingest", write(resaved))
    assert (result["observed"], result["duplicates"]) == (18, 12)
    cli(whole, "ingest", write(log(30)))
    assert exported(grown) == exported(whole)


@on_sqlite
def test_equal_rows_of_one_file_all_count_but_an_overlap_of_two_files_does_not(mem, cli, write):
    row = "2026-02-13 10:00,Hall,Bell,ring\n"
    first, second = write(HEADER + row * 2, "first"), write(HEADER + row * 3, "second")
    assert cli(mem, "ingest", first, second)["observed"] == steps(mem) == 3


def test_a_better_lookup_file_counts_no_row_again(mem, cli, write):
    cli(mem, "ingest", write(log(5)))
    result = cli(mem, "ingest", write(log(8)), "--lookup", write("sensor,name\nS0,Kettle\n", "lookup"))
    assert (result["observed"], result["duplicates"], steps(mem)) == (3, 5, 8)
    assert mem.where("Kettle").last.location == "Study"


def test_a_taken_id_stops_the_ingest_before_anything_is_written(mem, cli, write, monkeypatch):
    monkeypatch.setattr("graphmem.core.batches.BATCH_ITEMS", 1)
    mem.observe(id="m2", text="first")
    path = write("id,text\nm1,a\nm2,b\nm3,c\n")
    with pytest.raises(graphmem.InvalidInput, match="line 3: the space has other content under the id 'm2'"):
        cli(mem, "ingest", path)
    assert steps(mem) == 1
    assert cli(mem, "ingest", path, "--skip-bad")["observed"] == 2


def test_a_row_that_only_the_space_can_refuse_is_found_and_skipped(mem, cli, write):
    mem.observe(time=0, entities=[{"guid": guid, "label": "Chair"} for guid in "ab"])
    path = write("time,object\n10,Mug\n20,Chair\n30,Pen\n")
    with pytest.raises(graphmem.InvalidInput, match="lines 2 to 4: 'Chair' names 2 things"):
        cli(mem, "ingest", path)
    result = cli(mem, "ingest", path, "--skip-bad")
    assert (result["observed"], [row["line"] for row in result["bad_rows"]]) == (2, [3])


def test_a_bad_row_is_named_and_nothing_is_written_unless_it_may_be_skipped(tmp_path, write):
    path, store = write(log(4) + "soon,Hall,S1,use\n", "bad.csv"), tmp_path / "m.db"
    refused = run("ingest", path, "--store", store)
    assert refused.returncode == 2
    assert "bad.csv, line 6: 'soon' is not a date and time" in refused.stderr
    skipped = run("ingest", "-", "--store", store, "--skip-bad", input=path.read_text())
    assert "Stored 4 observations" in skipped.stdout
    assert "Skipped 1 bad row." in skipped.stdout
    assert "standard input, line 6: 'soon'" in skipped.stderr


def test_a_dry_run_shows_the_reading_and_makes_no_store(tmp_path, write):
    store = tmp_path / "m.db"
    shown = run("ingest", write(log(9)), "--dry-run", "--store", store, "--timezone", "Asia/Tokyo").stdout
    for words in ("read as CSV", "location", "room", "Küche", "Asia/Tokyo", "9 observations from 2026-02-13"):
        assert words in shown
    assert not store.exists()


def test_the_time_zone_is_stored_by_a_new_space_and_only_read_by_one_that_has_its_own(mem, cli, write):
    cli(mem, "ingest", write("time,room\n2026-02-13 10:00,A\n"), "--timezone", "Europe/Madrid")
    cli(mem, "ingest", write("time,room\n2026-02-13 10:01,A\n"))
    cli(mem, "ingest", write("time,room\n2026-02-13 09:02,A\n"), "--timezone", "UTC")
    frame = mem.frame()
    assert frame.start_time.isoformat() == "2026-02-13T10:00:00+01:00"
    assert frame.end_time.isoformat() == "2026-02-13T10:02:00+01:00"


@on_sqlite
def test_a_killed_ingest_resumes_to_the_same_memory(open_space, store, cli, write, exported):
    path, killed, whole = write(log(2_000)), open_space(), open_space()
    with subprocess.Popen([*COMMAND, "ingest", path, "--store", store, "--space", killed.name]) as process:
        while process.poll() is None and not killed.episodes.count():
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    resumed = cli(killed, "ingest", path)
    assert 0 < resumed["observed"] == 2_000 - resumed["duplicates"] < 2_000
    cli(whole, "ingest", path)
    assert exported(killed) == exported(whole)


def simulated_history():
    """Three days of a made-up home, sensor after sensor as Home Assistant writes them."""
    chance, rows = random.Random(7), {}
    for sensor in ["fridge_door", "front_door", "hall_motion", "bath_motion", "study_window"]:
        starts = [START + timedelta(minutes=10 * at) for at in sorted(chance.sample(range(1, 432), 12))]
        changes = [
            (at + timedelta(seconds=s), state) for at in starts for s, state in [(0, "on"), (40, "off")]
        ]
        rows[f"binary_sensor.{sensor}"] = [(START, "off"), *changes, (START + timedelta(3), "unavailable")]
    rows["sensor.attic_temperature"] = [(START + timedelta(hours=h), 15 + h / 8) for h in range(72)]
    lines = [f"{name},{state},{at:%Y-%m-%dT%H:%M:%S.000Z}" for name in rows for at, state in rows[name]]
    return "\n".join(["entity_id,state,last_changed", *lines]), rows


def test_a_history_of_many_sensors_merges_by_time_and_says_when_the_fridge_was_opened(mem, cli, write):
    history, rows = simulated_history()
    lookup = """entity_id,name,room,on,off
binary_sensor.fridge_door,Fridge,Kitchen,opened,closed
binary_sensor.front_door,Front door,Hall,opened,closed
binary_sensor.bath_motion,Bath motion,Bathroom,,
sensor.attic_temperature,Thermometer,Attic,,
"""
    cli(mem, "ingest", write(history), "--lookup", write(lookup, "lookup"))
    episodes = mem.episodes.list_all()
    assert [e.episode_id for e in episodes] == [f"episode-{at}" for at in range(len(episodes))]
    assert "Attic" not in {episode.location_label for episode in episodes}
    assert mem.where("Thermometer").last.location == "Attic"
    last_opened = max(at for at, state in rows["binary_sensor.fridge_door"] if state == "on")
    assert mem.timeline("Fridge", state="opened", limit=1)[0].time == last_opened


@on_sqlite
def test_the_ordonez_log_asks_about_its_two_places_and_then_loads(mem, cli, data):
    path = data / "files" / "OrdonezA_Sensors.txt"
    with pytest.raises(graphmem.InvalidInput, match="'Location' and 'Place' could each be the location"):
        cli(mem, "ingest", path)
    cli(mem, "ingest", path, "--map", "location=Place", "--map", "entities=Location")
    assert steps(mem) == 409
    assert mem.where("Fridge").usual[0].label == "Kitchen"


@on_sqlite
def test_the_kasteren_log_loads_with_the_names_in_its_preamble(mem, cli, data, write):
    cli(mem, "ingest", data / "files" / "kasterenSenseData.txt", "--lookup", write("id,room\n8,Kitchen\n"))
    assert steps(mem) == 1319
    assert len(mem.graph.get_nodes_by_type("entity")) == len(mem.graph.get_nodes_by_type("event")) == 14
    assert mem.where("Fridge").last.since == datetime(2008, 2, 25, 9, 49, 39, tzinfo=UTC)


@on_sqlite
def test_a_meter_s_history_makes_readings_and_no_events(mem, cli, data):
    assert cli(mem, "ingest", data / "files" / "home_assistant_history.csv")["observed"] == 14_516
    assert len(mem.graph.get_nodes_by_type("entity")) == 1
    assert mem.graph.get_nodes_by_type("event") == []
    assert mem.episodes.list_all()[0].entities[0].state == pytest.approx(5051.03, abs=0.01)
