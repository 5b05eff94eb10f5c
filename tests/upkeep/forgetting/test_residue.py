"""What must not outlast `forget`: names that only the forgotten gave, and any digest."""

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


def test_a_plain_forget_or_a_correction_keeps_nothing_that_confirms_a_guess(mem, held):
    mem.remember_many({"id": name, "text": f"The {name} is 4711"} for name in ("code", "typo", "tea"))
    pin = {"id": "pin", "time": at(0), "entities": [{"label": "Keypad", "state": "pin 4711"}]}
    mem.observe(**pin)
    mem.forget(note="code")
    mem.forget(entity="Keypad")
    mem.notes.correct("typo", "The typo is withheld")
    assert [name for name, digest in receipts(held(mem)).items() if digest] == ["tea"]
    assert mem.remember("The code is 4711", id="code") is None
    assert mem.observe(**pin).duplicate


def label(mem):
    mem.observe(id="a", time=at(0), text="Hush", entities=[{"guid": "p1", "label": f"Jane {MARKER}"}])
    mem.observe(time=at(1), location="Hall", entities=[{"guid": "p1", "label": "Guest"}])
    return {"note": "a"}


def label_of_a_place(mem):
    mem.observe(id="a", time=at(0), text="Hush", location={"guid": "r1", "label": MARKER})
    mem.observe(time=at(1), location={"guid": "r1"}, entities=["Mug"])
    mem.freeze()
    return {"note": "a"}


def inherited_place(mem):
    mem.observe(time=at(-5), location="Hall", entities=["Mug"])
    mem.observe(id="a", time=at(0), location=f"{MARKER} clinic", text="Hush")
    mem.observe(time=at(5), text="Other", entities=["Mug"])
    mem.observe(time=at(6), events=["wait"])
    mem.observe(time=at(9), location="Hall", entities=["Mug"])
    return {"note": "a"}


def former_label(mem):
    mem.observe(time=at(0), entities=[MARKER])
    mem.remember(f"{MARKER} is ill")
    mem.graph.update_node(mem.graph.find(MARKER)[0].id, label="Ana")
    return {"entity": "Ana"}


def history_of_a_key(mem):
    mem.remember(f"Ana has {MARKER}", key="health")
    return {"note": mem.remember("Ana has that and asthma", key="health").id}


def heading(mem):
    (section,) = mem.remember_document(f"# {MARKER}\n\nSecret", name="a.md").note_ids
    mem.notes.correct(section, "Withheld")
    return {"text": MARKER}


def fact(mem):
    mem.facts.add("Ana", "takes", f"{MARKER} daily")
    mem.remember(f"Ana likes {MARKER}s")
    return {"text": MARKER}


def literal(mem):
    mem.observe(entities=[MARKER])
    mem.facts.add("Bo", "owes", graphmem.Literal(f"ten euros to {MARKER}"))
    return {"entity": MARKER}


@pytest.mark.parametrize(
    "store_it",
    [literal, label, label_of_a_place, inherited_place, former_label, history_of_a_key, heading, fact],
)
def test_a_second_copy_of_the_words_goes_too(local, held, store_it):
    local.forget(**store_it(local))
    assert MARKER not in held(local)
    assert local.check().problems == []


def test_forgetting_an_episode_of_ten_thousand_years_asks_for_no_receipt_of_each_hour(local):
    local.episodes.store(graphmem.Episode("long", "0002-01-01", "9998-01-01", 3, "Attic", entities=["Trunk"]))
    assert local.forget(episode="long").episodes == 1


def test_a_label_or_a_place_that_a_remaining_observation_gave_stays(local):
    jane = [{"guid": "p1", "label": "Jane"}]
    local.observe(id="a", time=at(0), location="Clinic", text="Hush", entities=jane)
    local.observe(time=at(1), entities=["Mug"])
    local.observe(time=at(2), location="Clinic", entities=["Mug"])
    local.observe(time=at(3), entities=["Jane"])
    local.forget(note="a")
    assert (local.where("Jane").label, local.where("Mug").last.location) == ("Jane", "Clinic")


def test_a_former_label_takes_no_note_that_only_looked_like_it(local):
    local.observe(entities=["Bill"])
    local.remember_many([{"text": "Bill is ill"}, {"text": "The billing is late"}])
    local.graph.update_node(local.graph.find("Bill")[0].id, label="William")
    local.forget(entity="William")
    assert [note.text for note in local.notes.list_all()] == ["The billing is late"]


@pytest.mark.parametrize(
    ("said", "words", "goes"),
    [
        ("Tengo depresión", "depresion", True),
        ("I take an antidepressant", "Antidepressants", True),
        ("Two allergies", "allergy", True),
        ("Both viruses", "virus", True),
        ("Good news", "new", False),
        ("Paper planes", "plan", False),
    ],
)
def test_words_count_in_either_number_and_with_any_accents(local, said, words, goes):
    local.remember(said)
    assert local.forget(text=words).notes == goes


def test_the_turns_beside_a_forgotten_one_are_listed(mem):
    for n, text in enumerate(["Hello", "Hi", "I was put on sertraline", "That takes weeks to work", "Bye"]):
        mem.observe(id=f"t{n}", text=text)
    for dry_run in (True, False):
        gone = mem.forget(text="sertraline", dry_run=dry_run)
        assert (gone.note_ids, gone.nearby_note_ids) == (["t2"], ["t1", "t3"])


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


def test_an_objects_second_category_goes_with_the_episode_that_gave_it(local, held):
    for minute, category in enumerate(["sofa", MARKER]):
        seen = [{"category": category, "position": [2, 0]}]
        local.observe_many({"time": 60 * minute + s, "pose": [0, 0, 0], "entities": seen} for s in range(6))
        episode = local.freeze()
    assert local.instances(MARKER) == local.instances("sofa") != []
    local.forget(episode=episode.id)
    assert MARKER not in held(local)
    assert (len(local.instances("sofa")), local.check().problems) == (1, [])
