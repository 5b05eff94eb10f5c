"""A context shows what a speaker later said on the matter of a recalled statement."""

import pytest

import graphmem

CHATTER = ["Nice weather", "Tell a joke", "Thanks a lot", "Good morning", "See you soon"]


def chat(mem, *texts, actor="Ana", first=1):
    for month, text in enumerate(texts, first):
        mem.observe(actor=actor, text=text, time=f"2026-{month:02}-10T10:00", stream=f"{actor}{month}")


def shown(mem, query, **options):
    return [part.text for part in mem.context(query, **options).relevant]


def test_a_change_without_the_querys_words_follows_the_statement_with_its_date(mem):
    old, new = "I'm allergic to cashews, mind that for recipes", "It's walnuts I'm allergic to, not cashews"
    chat(mem, old, *CHATTER, new, "The cashews are in the jar")
    lines = mem.context("Suggest a dinner recipe", k=2).text.splitlines()
    assert lines[1:] == [f"- [em] 2026-01-10 Ana: {old}", f"- [em] 2026-07-10 Ana: {new}"]
    assert shown(mem, "Suggest a dinner recipe", k=1) == [old]


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("Mi vuelo a Roma sale el martes", "Han cancelado lo de Roma", "¿Cuándo sale mi vuelo?"),
        ("我的航班周二飞往罗马", "罗马不去了", "航班是什么时候？"),
    ],
)
def test_likeness_needs_no_english(local, old, new, query):
    chat(local, old, *CHATTER, new)
    assert shown(local, query) == [old, new]


def test_a_change_of_the_change_is_shown_too(local):
    said = ["The dentist is on Monday at Elmwood", "Elmwood moved it to Friday", "Friday is off, so Saturday"]
    chat(local, *said, *CHATTER)
    assert shown(local, "When is the dentist?") == said


def test_the_little_that_was_told_since_is_shown_although_it_shares_no_word(local):
    said = ["I'm flying to Tokyo on October 12", "cancelled the Japan trip"]
    chat(local, *said)
    assert shown(local, "When am I flying to Tokyo?") == said
    chat(local, *CHATTER, first=3)
    assert shown(local, "When am I flying to Tokyo?") == said[:1]


def test_meaning_finds_it_among_much_else():
    class Travel:
        name = "travel"

        def embed(self, texts):
            return [
                [text.startswith("When"), "Tokyo" in text, "Japan" in text or "October" in text, 0.1]
                for text in texts
            ]

    with graphmem.open(":memory:", embedder=Travel()) as mem:
        chat(mem, "I'm flying to Tokyo on October 12", *CHATTER, "cancelled the Japan trip")
        assert shown(mem, "When am I flying to Tokyo?")[1:] == ["cancelled the Japan trip"]


def test_an_earlier_note_and_another_speakers_or_streams_are_no_later_word(local):
    chat(local, "Elmwood is closed", "The dentist is on Monday at Elmwood")
    chat(local, "Elmwood moved it to Friday", actor="Bo", first=3)
    assert shown(local, "dentist") == ["The dentist is on Monday at Elmwood"]
    chat(local, "Elmwood moved it to Sunday", first=4)
    assert len(shown(local, "dentist")) == 2 and len(shown(local, "dentist", stream="Ana2", messages=[])) == 1
