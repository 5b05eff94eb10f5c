"""A pack is written for its space, and its answers equal the Python calls'."""

import json
import re
from datetime import datetime
from zipfile import ZipFile

import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from tests.cypher.mirror import THINGS, assert_follows, assert_lists_the_day, native, unruly

# A name that would end a string, and holds what a pack replaces.
NAP = "nap' \\ 'demo' 'UTC'"
on_neo4j = pytest.mark.parametrize("store", ["neo4j"], indirect=True)


def pack(folder, *options):
    """The queries by file, and the warnings."""
    done = CliRunner().invoke(app, ["browser-pack", str(folder), *options], catch_exceptions=False)
    with ZipFile(folder / "graphmem-queries.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}, done.stderr


@on_neo4j
def test_the_answers_equal_the_python_calls(open_space, store, cypher, tmp_path):
    mem = open_space(timezone="America/Los_Angeles")
    mem.observe_many(unruly(80, seed=3))
    # Over the night when clocks change, twice in one episode, up to midnight, and in the open frame.
    naps = [
        "03-07T23:00 03-09T01:00",
        "03-09T23:59 03-10T00:00",
        "03-10T00:01 03-10T00:02:00.25",
        "03-11T20:00 04-30T03:00",
    ]
    for start, end in map(str.split, naps):
        mem.observe(time=f"2026-{start}", end_time=f"2026-{end}", location="Den", events=[NAP], stream="naps")
    aloft = [{"label": "Drone", "position": [1.5, 4, 30]}, {"label": "Cart", "position": [-2, 7.25]}]
    mem.observe(time="2026-03-12", entities=aloft, stream="air")
    for present in (True, False):
        lamp = {"label": "Lamp", "present": present}
        mem.observe(time=f"2026-03-12T0{2 - present}:00", location="Den", entities=[lamp], stream="air")
    for label in set(THINGS) - {"Lamp", "Cart"}:
        mem.observe(time="2026-03-12T03:00", location="Den", entities=[label], stream="air")
    mem.facts.add("Cart", "carries", "Mug")
    mem.remember("The Lamp is new")
    texts, warnings = pack(tmp_path, "--store", store, "--space", mem.name)
    queries = {name.rpartition("/")[2][3:-7]: text for name, text in texts.items()}
    answers = {name: [tuple(map(native, row)) for row in cypher(text)] for name, text in queries.items()}
    assert warnings == ""

    known = [mem.where(label) for label in sorted([*THINGS, "Bo", "Drone"])]
    assert [each.label for each in known if each.last.until] == ["Lamp"]
    known = [each for each in known if not each.last.until]
    assert answers["where_now"] == [(w.label, w.last.location, w.last.last_seen, w.state) for w in known]
    events = [node.label for node in mem.graph.get_nodes_by_type("event")]
    assert {event: (time, count) for event, time, count in answers["when_last"]} == {
        event: (mem.timeline(event=event, limit=1)[0].time, mem.measure(event=event)[0].count)
        for event in events
    }
    days = mem.measure(event=NAP, every="day")
    assert answers["time_per_day"] == [(NAP, day.start.date(), day.count, day.seconds) for day in days]
    assert days[1].seconds == 23 * 3600
    near = mem.near(mem.near([0, 0])[0].position[:2])
    assert len(near) > 1
    assert {row[0]: row[1] for row in answers["what_is_near"]} == pytest.approx(
        {e.label: e.distance for e in near}
    )
    assert {row[0]: row[2] for row in answers["open_frames"]} == {
        stream: mem.frame(stream).end_time for stream in mem.stats().open_streams
    }

    assert_lists_the_day(mem, answers["one_day"], datetime(2026, 3, 12))
    assert answers["growth_by_day"][0][0] == mem.timeline()[-1].time.date()
    assert answers["facts_about_a_thing"][0][:3] == ("Cart", "carries", "Mug")
    assert answers["object_history"] and answers["notes_about_a_thing"]


@on_neo4j
def test_a_thing_is_followed_through_a_real_home(open_space, store, cypher, data, tmp_path):
    lines = (data / "homes/kasteren_a/observations.jsonl").read_text(encoding="utf-8").splitlines()
    (mem := open_space()).observe_many(map(json.loads, lines[:300]))
    texts, _ = pack(tmp_path, "--store", store, "--space", mem.name)
    (history,) = (text for name, text in texts.items() if "object_history" in name)
    assert_follows(mem, cypher(history), re.search("label: '(.*)'", history)[1])
    assert [name for name, text in texts.items() if not cypher(text)] == []


def test_a_query_that_the_space_has_no_data_for_is_left_out(tmp_path):
    with graphmem.open(tmp_path / "m.db") as mem:
        mem.observe(location="Hall", events=["knock"])
    texts, _ = pack(tmp_path, "--store", str(tmp_path / "m.db"))
    names = {name.rpartition("/")[2][3:-7] for name in texts}
    assert names == {"map_of_places", "one_day", "growth_by_day", "when_last", "open_frames"}


def test_an_empty_or_unreadable_space_gets_a_warning_and_a_pack_of_its_own(tmp_path):
    with graphmem.open(tmp_path / "m.db", "home") as mem:
        mem.remember("Hello")
    (tmp_path / "junk.db").write_text("not a store, " * 100)
    empty, warning = pack(tmp_path, "--store", str(tmp_path / "m.db"))
    assert "space 'default' is empty; --space can name home" in warning
    unread, warning = pack(tmp_path, "--store", str(tmp_path / "junk.db"), "--space", "home")
    assert "can't be read" in warning
    assert not any(name in text for text in empty.values() for name in ("'demo'", "Keys", "Ana", "coat"))
    folders, titles = (
        [{name.partition("/")[0] for name in each} for each in (empty, unread)],
        [{text.partition("\n")[0] for text in each.values()} for each in (empty, unread)],
    )
    assert folders == [{"graphmem default"}, {"graphmem home"}]
    assert titles[0].isdisjoint(titles[1])
