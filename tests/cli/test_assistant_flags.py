import pytest

import graphmem


@pytest.fixture
def talk(mem):
    mem.observe(id="ana", actor="Ana", text="I adopted a cat", stream="monday", time="2026-01-05")
    mem.observe(id="bo", actor="Bo", text="I adopted a dog", stream="friday", time="2026-01-09")
    mem.remember("The shelter adopted new hours", id="hours", tags=["town"], memory_type="profile")
    mem.remember("We adopted the plan", id="plan", properties={"project": "apollo"})
    return mem


def test_recall_filters_by_its_flags(talk, cli):
    def recalled(*flags):
        return [note["note_id"] for note in cli(talk, "recall", "What did I adopt?", *flags)["notes"]]

    assert recalled("--actor", "Bo") == ["bo"]
    assert recalled("--tag", "town") == recalled("--memory-type", "profile") == ["hours"]
    assert recalled("--where", '{"project": "apollo"}') == ["plan"]
    assert (recalled("--asker", "Ana")[0], recalled("--asker", "Bo")[0]) == ("ana", "bo")
    with pytest.raises(graphmem.InvalidInput, match="JSON object"):
        recalled("--where", "project=apollo")


def test_context_takes_recent_messages_from_one_session_and_recalls_from_all(talk, cli):
    flags = ("--session", "friday", "--asker", "Ana", "-k", 1)
    built = cli(talk, "context", "What did I adopt?", *flags)
    shown = [(part["section"], part["id"]) for part in built["parts"]]
    assert shown == [("profile", "hours"), ("relevant", "ana"), ("recent", "bo")]


def test_a_key_replaces_and_words_forget(talk, cli):
    for town in ("Oslo", "Bergen"):
        cli(talk, "remember", f"Clara lives in {town}", "--key", "home")
    assert [note.text for note in talk.recall("Clara").notes] == ["Clara lives in Bergen"]
    assert cli(talk, "forget", "--text", "dog", "--dry-run")["note_ids"] == ["bo"]
    assert talk.notes.get("bo") is not None
    cli(talk, "forget", "--text", "dog")
    assert talk.notes.get("bo") is None
