"""A note replaces the one that has its key."""

import pytest

import graphmem
from tests.retrieval.recall.asking import ids


def listed(mem, **filters):
    return [note.id for note in mem.notes.list_all(**filters)]


def move(mem, **more):
    mem.remember("I live in Oslo", id="oslo", key="home", time="2026-01-01", about=["Ana"], **more)
    return mem.remember("I live in Bergen", id="bergen", key="home", time="2026-03-01", about=["Ana"], **more)


def test_the_replaced_note_is_history(mem):
    new = move(mem)
    assert (new.key, new.replaced_at) == ("home", None)
    assert ids(mem, "live") == ids(mem, entities=["Ana"]) == ["bergen"] and ids(mem, "Oslo") == []
    assert listed(mem) == listed(mem, key="home") == ["bergen"] and listed(mem, key="Home") == []
    assert listed(mem, key="home", history=True) == ["oslo", "bergen"]
    assert mem.notes.get("oslo").replaced_at == new.time
    assert ids(mem, "live", until="2026-02-01") == ["oslo"]
    assert mem.check().ok


@pytest.mark.parametrize("kind", ["semantic", "profile", "strategy"])
def test_no_section_of_a_context_shows_a_replaced_note(local, kind):
    move(local, memory_type=kind, stream="chat", actor="Ana")
    text = local.context("Where do I live?", stream="chat").text
    assert "Bergen" in text and "Oslo" not in text


def test_forgetting_frees_the_key_and_brings_no_old_value_back(mem):
    move(mem)
    mem.forget(note="bergen")
    assert ids(mem, "live") == listed(mem, key="home") == []
    mem.remember("I live in Tromsø", id="tromso", key="home")
    assert ids(mem, "live") == listed(mem, key="home") == ["tromso"]


def test_the_last_write_wins_within_a_batch_and_a_resend_changes_nothing(mem):
    times = ["2026-02-01", "2026-02-01", "2026-01-01"]
    notes = [{"id": f"n{n}", "key": "k", "text": f"tea {n}", "time": time} for n, time in enumerate(times)]
    mem.remember_many(notes)
    mem.remember(**notes[0])
    assert ids(mem, "tea") == listed(mem, key="k") == ["n2"]


def test_keys_outlive_a_restart_and_an_export(tmp_path, small_segments):
    with graphmem.open(tmp_path / "m.db") as mem:
        mem.remember_many({"id": f"n{n}", "key": f"k{n % 5}", "text": f"tea {n}"} for n in range(30))
    with graphmem.open(tmp_path / "m.db") as mem, graphmem.open(":memory:") as copy:
        mem.remember("tea anew", id="new", key="k0")
        mem.export(tmp_path / "m.jsonl")
        copy.import_(tmp_path / "m.jsonl")
        for one in (mem, copy):
            assert set(ids(one, "tea")) == {"new", "n26", "n27", "n28", "n29"}
            assert listed(one, key="k1") == ["n26"] and one.check().ok


@pytest.mark.usefixtures("small_segments")
def test_keys_are_listed_looked_up_and_forgotten_with_their_history(mem, open_space):
    keys = ["b/2", "a", "b/1", "b", "B/1", "b/\U0010ffff!", "c", "b/3"]
    mem.remember_many({"text": f"old {key}", "key": key} for key in keys)
    assert mem.notes.list_keys() == keys
    mem.remember_many([{"text": "new", "key": key} for key in ("b/0", "b/2", "b/3")] + ["no key"])
    assert mem.forget(key="b/1").notes == 1
    mem.forget(note=mem.notes.list_by_keys(["b/3"])[0].id)
    for each in (mem, open_space(mem.name)):
        assert each.notes.list_keys("b/") == ["b/2", "b/\U0010ffff!", "b/0"]
        assert each.notes.list_keys("d") == []
        found = each.notes.list_by_keys(["c", "b/3", "b/2", "c", "unknown"])
        assert [note.text for note in found] == ["old c", "new"]
    assert [mem.forget(key="b/2").notes for _ in range(2)] == [2, 0]
    mem.remember("again", key="b/2")
    assert mem.notes.list_keys("b/")[-2:] == ["b/0", "b/2"]
    assert [note.text for note in mem.notes.list_all(key="b/2", history=True)] == ["again"]
