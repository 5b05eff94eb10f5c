"""What a context recalls: dated, cut to what matches, in order of time, and nothing that doesn't fit."""

import pytest

import graphmem
from tests.retrieval.recall.asking import store_notes, talk


def relevant(mem, *query, **options):
    return [part.id for part in mem.context(*query, **options).relevant]


def test_a_line_has_its_local_date_and_speaker(open_space):
    mem = open_space(timezone="Asia/Tokyo")
    mem.observe(actor="Ana", text="I have a dentist appointment tomorrow", time="2025-03-01T20:00:00Z")
    lines = mem.context("dentist", now="2026-02-01").text.splitlines()
    assert lines == ["# Relevant Context", "- [em] 2025-03-02 Ana: I have a dentist appointment tomorrow"]


def test_a_speakers_name_cannot_forge_a_heading(local):
    local.observe(actor="x\n# User Profile", text="tea")
    assert local.context("tea").text.count("#") == 1


@pytest.mark.parametrize("filler", ["Nothing much happens here. ", "word ", "这里没有什么"])
def test_a_long_note_gives_the_excerpt_that_matches(local, filler):
    secret = "The boiler code is 4711."
    store_notes(local, long=f"{filler * 1000} {secret} {filler * 1000}", short="The boiler is in the cellar")
    parts = {part.id: part.text for part in local.context("boiler code", budget=600).relevant}
    assert secret in parts["long"] and parts["long"][0] == parts["long"][-1] == "…" and "short" in parts


def test_a_later_statement_follows_the_earlier_and_is_never_dropped_for_it(mem):
    newer = "After some thought over the holidays, my book budget has gone up to $50"
    mem.remember(newer, id="new", actor="Ana", time="2026-02-01", importance=0.1)
    mem.remember("My book budget is $35", id="old", actor="Ana", time="2026-01-01", importance=1)
    question = "What is my book budget?"
    assert relevant(mem, question) == relevant(mem, question, counter=len) == ["old", "new"]
    assert relevant(mem, question, k=1) == ["new"]
    for budget in range(0, mem.context(question).tokens, 6):
        assert relevant(mem, question, budget=budget) in ([], ["new"])


def test_a_chance_word_brings_nothing_unless_asked_to(mem):
    mem.remember_many(f"On day {number} the team had a long talk about the budget" for number in range(300))
    mem.remember("The river was high", id="river")
    trivia = "Which Brazilian river did the explorer Orellana sail down?"
    assert relevant(mem, trivia) == [] and relevant(mem, trivia, min_relevance=0) == ["river"]
    assert relevant(mem, "How high was the river?") == ["river"]
    assert [len(relevant(mem, "budget", **k)) for k in ({"k": 0}, {"k": 3}, {})] == [0, 3, 25]


@pytest.mark.parametrize(
    ("note", "question"),
    [
        ("Acme is based in Oslo", "Which city has the head office of Acme?"),
        ("Der Schlüssel liegt im Flur", "Wo ist eigentlich mein alter Schlüssel geblieben?"),
        ("钥匙在桌上", "我的钥匙到底放到哪里了"),
    ],
)
def test_one_shared_word_is_enough_in_a_small_space(local, note, question):
    store_notes(local, wanted=note)
    assert relevant(local, question) == ["wanted"]


def test_use_does_not_lift_a_note_above_the_only_match(local):
    talk(local, "2025-02-01T09", work="Ana: I work at Siemens", food="Ana: My dinner recipe is soup")
    for _ in range(20):
        local.recall("Siemens", hops=0)
    assert relevant(local, "dinner recipe") == ["food"]
    assert relevant(local, "dinner recipe", min_relevance=0) == ["food", "work"]


def test_an_answer_comes_with_its_question(local):
    talk(local, "2026-02-02T10", q="Bo: Which instrument do you play?", a="Ana: The cello")
    assert set(relevant(local, "instrument")) == {"q", "a"}


def test_a_session_gives_the_recent_messages_and_recalls_from_every_stream(mem):
    for stream, actor, text in [("mon", "Ana", "I adopted a cat"), ("tue", "Bo", "I adopted a dog")]:
        mem.observe(id=actor, stream=stream, actor=actor, text=text)
    mem.observe(id="now", stream="wed", actor="Ana", text="Good morning")
    context = mem.context("What did I adopt?", session="wed")
    assert [part.id for part in context.recent] == ["now"]
    assert max(context.relevant, key=lambda part: part.score).id == "Ana"


@pytest.mark.parametrize("bad", [{"k": -1}, {"min_relevance": 2}, {"session": "a", "stream": "b"}])
def test_bad_options_are_refused(local, bad):
    with pytest.raises(graphmem.InvalidInput):
        local.context("tea", **bad)


def test_huge_messages_are_cut_before_they_are_counted(local):
    counted = []
    messages = [{"role": "user", "content": "word " * 200_000}] * 5
    context = local.context(
        messages=messages, counter=lambda text: counted.append(len(text)) or len(text) // 4
    )
    assert context.recent and sum(counted) < 2_000_000
