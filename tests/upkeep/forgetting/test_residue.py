"""What must not outlast `forget`: names that only the forgotten gave, and with `purge`, any digest."""

import json
import sqlite3
from contextlib import closing

import pytest

import graphmem
from tests.households import at

MARKER = "zyxwvut"


@pytest.fixture
def held(exported):
    return lambda mem: b"".join(exported(mem).values()).decode()


@pytest.mark.parametrize(
    "said",
    [
        {"entities": [{"label": "Mug", "guid": MARKER}]},
        {"location": {"label": "Hall", "guid": MARKER}},
        {"events": [{"label": "call", "event_type": MARKER}]},
        {"stream": MARKER},
    ],
    ids=lambda said: next(iter(said)),
)
def test_a_name_that_only_a_forgotten_observation_gave_goes_with_it(mem, held, said):
    mem.observe(time=at(0), location="Hall", entities=["Mug"])
    mem.observe(time=at(10), id="secret", text="Hush", **said)
    mem.observe(time=at(20), location="Hall", entities=["Mug"], events=["call"])
    assert MARKER in held(mem)
    mem.forget(note="secret")
    assert MARKER not in held(mem)
    assert (mem.where("Mug").last.location, mem.check().problems) == ("Hall", [])


def test_a_guid_that_a_remaining_observation_gave_stays(mem):
    mem.observe(time=at(0), location="Hall", entities=["Mug"])
    for minute in (10, 20):
        mem.observe(time=at(minute), id=f"n{minute}", text="Hush", entities=[{"label": "Mug", "guid": "m-1"}])
    mem.forget(note="n10")
    assert mem.where("m-1").label == "Mug"
    mem.forget(note="n20")
    assert mem.graph.find("m-1") == []


def receipts(text):
    lines = [json.loads(line) for line in text.splitlines() if '"kind":"receipt"' in line]
    return {line["id"]: line["digest"] for line in lines}


def test_a_purge_keeps_nothing_that_confirms_a_guess(mem, held):
    mem.remember("The code is 4711", id="code")
    mem.remember("Tea is at four", id="tea")
    mem.observe(id="pin", time=at(0), entities=[{"label": "Keypad", "state": "pin 4711"}])
    mem.observe(id="walk", time=at(30), location="Hall")
    mem.facts.declare("has_code")
    fact = mem.facts.add("Safe", "has_code", 4711)
    kept = {name: receipts(held(mem))[name] for name in ("tea", "walk")}
    for target in ({"note": "code"}, {"entity": "Keypad"}, {"fact": fact.id}):
        mem.forget(**target, purge=True)
    assert receipts(held(mem)) == kept | {"pin": ""}
    assert "single_valued" not in held(mem)
    # A right guess and a wrong one are answered alike.
    for guess in ("pin 4711", "pin 1234"):
        assert mem.observe(id="pin", time=at(0), entities=[{"label": "Keypad", "state": guess}]).duplicate
    assert mem.check().problems == []


def test_what_was_forgotten_earlier_can_be_purged_later(mem, held):
    mem.remember_many([{"id": "code", "text": "The code is 4711"}, {"id": "tea", "text": "Tea is at four"}])
    mem.forget(note="code")
    assert receipts(held(mem))["code"]
    mem.forget(purge=True)
    assert [bool(digest) for digest in receipts(held(mem)).values()] == [False, True]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_dry_run_needs_no_write_lock(mem, store, monkeypatch):
    monkeypatch.setattr("graphmem.engine.store.sqlite.engine.BUSY_SECONDS", 0)
    mem.observe(time=at(0), location="Hall", entities=["Mug"])
    with closing(sqlite3.connect(store)) as writer, graphmem.open(store, mem.name) as other:
        writer.execute("BEGIN IMMEDIATE")
        assert other.forget(entity="Mug", dry_run=True).nodes == 1


@pytest.mark.parametrize("frozen", [False, True])
def test_check_names_a_lone_step_far_in_the_future_and_how_to_forget_it(mem, frozen):
    mem.observe_many({"time": at(minute), "location": "Hall", "events": ["walk"]} for minute in range(3))
    mem.observe(time="2206-02-02T09:00", location="Hall", events=["walk"])
    if frozen:
        mem.observe(time=at(5), location="Hall", events=["walk"])
    (problem,) = mem.check().problems
    assert "2206-02-02 09:00:00" in problem
    eval(problem.partition("call ")[2].partition(", which")[0], {"forget": mem.forget, "freeze": mem.freeze})
    assert (mem.check().problems, len(mem.timeline())) == ([], 3 + frozen)
