"""Every part of a result obeys every filter. Each secret word belongs to one person, stream and month."""

import pytest

from tests.semantic.extraction.fakes import Spelt

PEOPLE = {"Ana": ("ana", "2026-01-10"), "Bo": ("bo", "2026-03-10")}
QUERIES = [
    "What is {} allergic to?",
    "Where does {} live?",
    "Where is {}'s Mug?",
    "What did {} say?",
    "{} tea",
]


@pytest.fixture
def mem(open_space):
    mem = open_space(extractor=Spelt())
    for actor, (stream, time) in PEOPLE.items():
        whose, secret = {"actor": actor, "stream": stream, "time": time}, f"zq{stream}"
        mem.observe(**whose, text=f"I allergic_to {secret}nuts. I lives_in {secret}town. I like tea")
        mem.observe(**whose, text=f"The tea was {secret}leaf", entities=["Mug"], location="Hall")
        mem.freeze(stream)
        tagged = {"tags": [stream], "properties": {"of": stream}}
        mem.remember(f"Takes {secret}pills with tea", **whose, **tagged, memory_type="profile")
    return mem


def secrets(result):
    text = result.model_dump_json()
    return {stream for stream, _ in PEOPLE.values() if f"zq{stream}" in text}


def test_no_part_of_a_context_or_a_recall_is_from_outside_its_filters(mem):
    queries = [query.format(name) for query in QUERIES for name in PEOPLE]
    assert set().union(*(secrets(mem.context(query, min_relevance=0)) for query in queries)) == {"ana", "bo"}
    for query in queries:
        for options in ({}, {"asker": "Ana"}):
            assert secrets(mem.context(query, stream="bo", min_relevance=0, **options)) == {"bo"}, query
    filters = [
        {"stream": "bo"},
        {"actor": "Bo"},
        {"tags": ["bo"]},
        {"where": {"of": "bo"}},
        {"exclude": ["Ana"]},
    ]
    for wanted in filters:
        assert set().union(*(secrets(mem.recall(query, **wanted)) for query in queries)) == {"bo"}, wanted
    assert set().union(*(secrets(mem.recall(query, until="2026-02-01")) for query in queries)) == {"ana"}
    assert [secrets(note) for note in mem.recall("tea", since="2026-02-01").notes] == [{"bo"}] * 3


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_stream_recalls_no_thing_that_only_another_has_observed(mem, is_frozen):
    mem.observe(stream="ana", location="zqana clinic", entities=["zqana pen", "Mug"], events=["zqana shot"])
    mem.observe(stream="bo", entities=["zqbo bike"])
    if is_frozen:
        mem.freeze("ana")
    for cue in ("Mug", "pen", "Ana", "clinic"):
        assert "zqana" not in mem.recall(cue, stream="bo").model_dump_json()
    assert mem.recall("bike", stream="bo").nodes[0].label == "zqbo bike"
    assert mem.recall("pen", stream="ana").nodes[0].label == "zqana pen"


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_stream_gets_exact_answers_from_its_own_guesses_and_from_stated_facts(mem):
    mem.facts.add("Cy", "lives_in", "Oslo")
    for name, town in (("Bo", "zqbotown"), ("Cy", "Oslo")):
        [answer, *_] = mem.context(f"Where does {name} live?", stream="bo").relevant
        assert answer.label == "answer" and town in answer.text


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("who", [{"asker": "Bo"}, {"session": "bo"}, {"asker": "Bo", "session": "ana"}])
def test_a_profile_is_the_askers_alone(mem, who):
    mem.remember("Hums", stream="ana", memory_type="profile")
    mem.remember("Snores", about=["Ana"], actor="Bo", memory_type="profile")
    mem.remember("Answers briefly", about=["style"], actor="assistant", memory_type="profile")
    assert {part.text for part in mem.context("Hello", **who).profile} == {
        "Takes zqbopills with tea",
        "Answers briefly",
        "Bo is allergic to zqbonuts",
        "Bo lives in zqbotown",
    }


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_without_an_asker_a_profile_note_says_whose_it_is(mem):
    assert {part.line for part in mem.context("Hello").profile} == {
        "- [Ana] Takes zqanapills with tea",
        "- [Bo] Takes zqbopills with tea",
    }


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_profile_has_lasting_facts_with_their_dates_and_marks_the_guesses(open_space):
    mem = open_space(extractor=Spelt())
    mem.observe(actor="user", text="I has toes. I wants soup. I likes jazz.", time="2026-01-10")
    for town, since in (("York", "2024-01-01"), ("Leeds", "2019-01-01")):
        mem.facts.add("user", "lives_in", town, since=since)
    assert [part.line for part in mem.context("Hello", session="new").profile] == [
        "- [fact] 2024-01-01: user lives in York",
        "- [guess] 2026-01-10: user likes jazz",
    ]
    assert (
        mem.context("Leeds").relevant[0].line == "- [sm] 2019-01-01: user lives_in Leeds (until 2024-01-01)"
    )
