"""Forgetting the notes that hold some words."""

import pytest

import graphmem
from tests.retrieval.recall.asking import ids, store_notes, talk


def test_the_notes_go_whoever_said_them_with_their_summary(mem):
    talk(
        mem, "2026-02-01T09", a="user: My sister CLARA is ill", b="bot: Is Clara's fever high?", c="user: No"
    )
    mem.remember("Clarance is well", id="other")
    fillers = [f"f{n}" for n in range(20)]
    talk(mem, "2026-02-01T10", **dict.fromkeys(fillers, "user: Thanks"))
    summaries = mem.maintain(cycle="hourly", now="2026-02-03").summaries
    rehearsed = mem.forget(text="Clara", dry_run=True)
    assert rehearsed.note_ids == ["a", "b", summaries[0]] and mem.notes.get("a")
    assert mem.forget(text="Clara") == rehearsed.model_copy(update={"dry_run": False})
    assert [note.id for note in mem.notes.list_all() if note.id not in summaries] == ["c", *fillers, "other"]
    assert ids(mem, "sister fever") == [] and mem.check().ok


@pytest.mark.parametrize(
    ("words", "gone"),
    [
        ("Bill", ["bill"]),
        ("dentist, appointment", ["visit"]),
        ("a@b.org", ["mail"]),
        ("钥匙", ["keys"]),
        (".*", []),
        ("Oslo", ["old"]),
    ],
)
def test_every_word_must_stand_whole(local, words, gone):
    store_notes(local, bill="Bill is a dentist", visit="An appointment at the dentist, and billing")
    store_notes(local, mail="Write to a@b.org.", keys="我的钥匙在桌上")
    local.remember_many([{"id": "old", "key": "home", "text": "Oslo"}, {"key": "home", "text": "Bergen"}])
    assert local.forget(text=words).note_ids == gone


@pytest.mark.parametrize("target", [{"text": " "}, {"text": "?!"}, {"text": "tea", "actor": "Ana"}])
def test_no_words_or_two_targets_are_refused(local, target):
    with pytest.raises(graphmem.InvalidInput):
        local.forget(**target)
