"""The spaCy extractor, with the real model."""

from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphmem

pytestmark = pytest.mark.usefixtures("spacy_model")


@pytest.fixture
def mem():
    with graphmem.open(":memory:", extractor="spacy") as mem:
        yield mem


def told(mem, text, actor="Ana", time="2026-12-01"):
    mem.observe(actor=actor, text=text, time=time)
    return {fact.label for fact in mem.facts.match()}


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("I live in Munich.", {"Ana lives_in Munich"}),
        ("We live in a small flat in Prague.", {"Ana has_home small flat", "Ana lives_in Prague"}),
        ("I live in Leeds, do you?", {"Ana lives_in Leeds"}),
        ("I work as a nurse at Mercy Hospital.", {"Ana works_as nurse", "Ana works_at Mercy Hospital"}),
        ("I just got a job at Globex.", {"Ana works_at Globex"}),
        ("I'm allergic to peanuts and shellfish.", {"Ana allergic_to peanuts", "Ana allergic_to shellfish"}),
        ("I have a dog named Rex.", {"Ana has_pet dog", "Ana has_pet Rex"}),
        ("i love hiking and jazz", {"Ana likes hiking", "Ana likes jazz"}),
        ("I can't stand jazz.", {"Ana dislikes jazz"}),
        ("I'm planning to visit Japan next spring.", {"Ana plans_to visit Japan"}),
        ("I'm moving to Lisbon next month.", {"Ana plans_to moving to Lisbon"}),
        (
            "My sister Maria works at Siemens.",
            {
                "Ana has_family sister",
                "Ana has_sister Maria",
                "Ana has_sibling Maria",
                "Maria works_at Siemens",
            },
        ),
        ("My son is allergic to milk.", {"Ana has_family son", "Ana's son allergic_to milk"}),
        ("Maria works at Siemens and lives in Bonn.", {"Maria works_at Siemens", "Maria lives_in Bonn"}),
        ("I live in Bonn and love jazz.", {"Ana lives_in Bonn", "Ana likes jazz"}),
        ("I live in Munich and work at Siemens.", {"Ana lives_in Munich", "Ana works_at Siemens"}),
        ("My dogs and cats kept me awake.", {"Ana has_pet dogs", "Ana has_pet cats"}),
        ("I'm lactose intolerant.", {"Ana is lactose intolerant"}),
        ("I'm allergic to animals with fur.", {"Ana allergic_to animals with fur"}),
        ("sounds great i love sushi what about you ?", {"Ana likes sushi"}),
        ("Have you tried kimchi? I love it.", {"Ana likes kimchi"}),
        (
            "I take my coffee with oat milk.",
            {"Ana has coffee", "Ana takes coffee", "Ana takes_coffee_with oat milk"},
        ),
        ("I'm thinking about getting a dog.", {"Ana is_thinking_about getting a dog"}),
        ("As a nurse, I rest.", {"Ana works_as nurse", "Ana does rest"}),
        ("Since moving to Leeds, I sing.", {"Ana lives_in Leeds", "Ana does sing"}),
        ("What I really love is jazz.", {"Ana likes jazz"}),
        ("One thing I hate is traffic.", {"Ana dislikes traffic"}),
        ("What I need is a nap.", set()),
        ("Been living in Turin for years.", {"Ana lives_in Turin"}),
        ("whats your favorite color ? mines blue", {"Ana likes blue"}),
        ("Jazz is not my thing.", {"Ana dislikes Jazz"}),
        ("Fish and chips is my favourite.", {"Ana likes Fish and chips"}),
        ("Me and Bob live in Oslo.", {"Ana lives_in Oslo", "Bob lives_in Oslo"}),
        ("It rains a lot here in Bergen.", {"Ana is_in Bergen"}),
        ("i love jazz you ?", {"Ana likes jazz"}),
        ("I just broke up with my partner.", {"Ana broke_up_with partner"}),
        ("I like anime, but reading subtitles gets old.", {"Ana likes anime"}),
        (
            "i just sit in my parents basement",
            {"Ana sits_in basement", "Ana does sit", "Ana has_family parents"},
        ),
        ("I moved to Linux.", {"Ana moved_to Linux"}),
        ("i moved to bristol", {"Ana lives_in bristol"}),
        ("I work at the kitchen table.", {"Ana works_in kitchen table"}),
        ("I'm a terrible cook.", {"Ana is terrible cook"}),
        ("I loved the film.", {"Ana loved film"}),
        ("Correction: I'm allergic to walnuts, not cashews.", {"Ana allergic_to walnuts"}),
        ("Sorry, it's actually walnuts I'm allergic to.", {"Ana allergic_to walnuts"}),
        ("Remember that I'm allergic to nuts.", {"Ana allergic_to nuts"}),
        ("Write a menu, since I'm allergic to nuts.", {"Ana allergic_to nuts"}),
        ("My home is in Cork.", {"Ana lives_in Cork"}),
        ("I'm employed by the BBC.", {"Ana works_at BBC"}),
        ("I'm not a fan of jazz.", {"Ana dislikes jazz"}),
        ("My car is red.", {"Ana has car", "Ana car_is red"}),
        ("Bob moved to Madrid. He works for Google.", {"Bob lives_in Madrid", "Bob works_at Google"}),
    ],
)
def test_what_people_say_of_themselves_and_others(mem, text, facts):
    assert told(mem, text) == facts


@pytest.mark.parametrize(
    "text",
    [
        "Do I live in Paris?",
        "Should I move to Paris?",
        "If I lived in Rome, I would be happy.",
        "If I move to Rome, I will buy a scooter.",
        "I might move to Rome.",
        "I wish I lived in Spain.",
        "I don't live in Oslo.",
        "I'm not allergic to cats.",
        "I don't have a car.",
        "I don't think I like opera.",
        "Tom thinks I live in Paris.",
        'Tom said "I live in Paris" at the party.',
        "You should move to Paris.",
        "I'm no nurse.",
        "Translate into French: I live in Paris.",
        "Tom texted me this:\nI moved to Spain.\n\nI love tapas.",
        "> I live in Paris.\n\nReally?",
        "Is this right? 'I live in Paris'",
        "I live in Paris, she said.",
        "Write a story where I live in Paris.",
        "Pretend I'm a doctor. I work at Mercy Hospital.",
        "In the game I have a dog.",
        "Is this sentence correct? I live in London since 2010.",
        "Write a bio for a character. I am a pilot. I live in Dubai.",
        "A user might type I live in Boston.",
        "I live in Leeds. Just kidding!",
        "I basically live in Excel.",
    ],
)
def test_a_question_a_condition_or_a_denial_states_nothing(mem, text):
    told(mem, text)
    assert mem.facts.match(history=True) == []


def test_an_assistant_states_nothing(mem):
    assert told(mem, "I love jazz, and Ana lives in Rome.", actor="assistant") == set()


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("I work at Acme.", "I no longer work at Acme."),
        ("I work at Acme.", "I quit my job at Acme last week."),
        ("I eat meat.", "I don't eat meat anymore."),
        ("I live in Lyon.", "I used to live in Lyon."),
        ("I have a car.", "I sold my car."),
        ("I work at Acme.", "I got laid off."),
        ("I'm allergic to cats.", "I'm not allergic to cats."),
    ],
)
def test_a_fact_can_be_ended(mem, first, then):
    assert told(mem, first, time="2026-01-01")
    assert told(mem, then) == set()


@pytest.mark.parametrize(
    "then",
    [
        "I moved to Gmail.",
        "I live in Slack.",
        "When I was ten, we moved to Paris.",
        "I work at home on Fridays.",
        "I work at Starbucks sometimes.",
        "I don't work at Acme on Fridays.",
        "I'm so fired up.",
        "I'm a painter.",
    ],
)
def test_only_firm_evidence_retires_a_guess(mem, then):
    before = told(mem, "I live in Leeds. I work at Acme. I'm a nurse.", time="2026-01-01")
    assert len(before) == 3 and before <= told(mem, then)
    assert {part.text.replace(" ", "_") for part in mem.context().profile} == {
        f.replace(" ", "_") for f in before
    }


def test_a_town_and_a_region_dont_rule_each_other_out(mem):
    told(mem, "I live in Berlin.", time="2026-01-01")
    told(mem, "I live in Germany.", actor="Bo")
    told(mem, "I live in Leeds.", actor="Cy")
    assert mem.ask("Does Ana live in Leeds?").value is False
    assert not mem.ask("Does Ana live in Germany?").understood
    told(mem, "I live in Germany.")
    assert not mem.ask("Does Ana live in Berlin?").understood


def test_a_move_is_dated_by_its_words(mem):
    told(mem, "I live in Munich.", time="2026-01-01")
    told(mem, "I moved to Berlin last May.")
    munich, berlin = mem.facts.match("Ana", "lives_in", history=True)
    assert munich.until.date() == berlin.since.date() == date(2026, 5, 1)
    assert mem.ask("Since when has Ana lived in Berlin?").value == berlin.since
    assert "since when" in mem.ask("How long did Ana live in Munich?").text
    assert mem.entities.get("Berlin").properties["category"] == "place"


def test_a_shared_name_is_a_node_on_the_path(mem):
    mem.remember("The old telescope was built by Wilhelm Struve.")
    mem.remember("Wilhelm Struve was born in Altona.", id="birth")
    mem.remember_many({"text": f"Filler number {at} says little."} for at in range(20))
    path = mem.recall("Who built the telescope?").why["birth"]
    assert "Wilhelm Struve" in path.labels


@given(
    st.lists(
        st.sampled_from(
            [
                "I",
                "my",
                "we",
                "like",
                "not",
                "and",
                "or",
                ",",
                ".",
                "?",
                '"',
                "to",
                "be",
                "dog",
                "used",
                "no",
                "longer",
                "of",
                "favourite",
                "Rome",
                "if",
                "-",
                "'s",
                "\n",
            ]
        ),
        max_size=25,
    )
)
def test_any_run_of_words_is_read_without_failure(words):
    with graphmem.open(":memory:", extractor="spacy") as mem:
        mem.remember(" ".join(["So", *words]), actor="Ana")
        assert mem.extract().notes == 0


def test_a_missing_model_gets_the_command_that_installs_it(monkeypatch):
    from graphmem.extractors.english import extractor

    monkeypatch.setattr(extractor, "MODEL", "en_core_web_none")
    with pytest.raises(graphmem.InvalidInput, match="python -m spacy download en_core_web_none"):
        extractor.SpacyExtractor()


def test_everyday_words_that_became_entities_dont_make_a_strange_question_familiar(mem):
    mem.observe_many({"actor": "Ana", "text": f"Entry {n} of the ledger is fine by me."} for n in range(150))
    mem.observe(actor="Ana", text="I love novels.")
    mem.observe(actor="assistant", text="# Best Practices\n\nAlways ask Grace Hopper first.")
    assert "Grace Hopper" not in {node.label for node in mem.recall("Grace Hopper").nodes}
    assert mem.context("Which Peruvian publisher printed the novels of Vargas Llosa?").relevant == []
    assert mem.context("Which novels should I read?").relevant != []


def test_every_step_of_an_explanation_is_an_edge(mem):
    mem.remember(
        "The film Northern Tide is based on a novel by Ines Varga. Filming began in August.", id="film"
    )
    mem.remember("Ines Varga was born in Szeged.", id="author")
    mem.remember("The calf was born in August.", id="calf")
    paths = mem.recall("Where was the author behind Northern Tide born?").why
    assert paths["author"].labels[1] == "Ines Varga"
    for one, other in (pair for path in paths.values() for pair in pairwise(path.node_ids)):
        assert mem.graph.get_edges_between(one, other) or mem.graph.get_edges_between(other, one)
