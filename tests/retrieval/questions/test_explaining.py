"""Questions about causes and routines."""

import pytest

import graphmem
from tests.episodic.causes.homes import BREAKFAST, breakfasts, lamp_home, report
from tests.households import at

PRESSED, LIT, DARK = "Switch off → on", "Lamp off → on", "Lamp on → off"


@pytest.fixture(scope="module")
def home():
    with graphmem.open(":memory:") as mem:
        mem.observe_many(sorted(lamp_home(40) + breakfasts(range(16)), key=lambda row: row["time"]))
        mem.learn()
        mem.name_routine(next(each for each in mem.routines() if each.steps == BREAKFAST), "breakfast")
        yield mem


@pytest.mark.parametrize(
    ("question", "value", "words"),
    [
        ("Why did the lamp come on?", PRESSED, "as on 40 of 40 occasions"),
        ("What made the lamp turn off?", LIT, f"That was caused by “{PRESSED}”"),
        ("Why is the lamp off?", LIT, "earlier"),
        ("Why does the lamp turn on?", [PRESSED], "at once"),
        ("What happens when the switch turns on?", [LIT], "causes"),
        ("What happens if the lamp comes on?", [DARK], "after 1 minute 30 seconds"),
        ("What is my morning routine?", BREAKFAST, "on Mondays"),
        ("What is breakfast?", BREAKFAST, "then make toast"),
        ("Summarise yesterday", ["breakfast"], "open fridge once"),
        ("How many times did I have breakfast last week?", 5, "breakfast"),
    ],
)
def test_a_question_is_answered(home, question, value, words):
    answer = home.ask(question, now=at(800, days=15))
    assert (answer.value, words in answer.text) == (value, True), answer.text
    assert home.ask(answer.query, now=at(800, days=15)).value == value


@pytest.mark.parametrize(
    "question",
    [
        "Why did the radio turn on?",
        "Why did I walk?",
        "Why didn't the lamp come on?",
        "Why is the lamp on?",
        "Why did the lamp come on today?",
        "Why did the lamp come on twice?",
        "What happens when I walk?",
        "What is my evening routine?",
        "Summarise tomorrow",
    ],
)
def test_what_is_not_known_is_declined(home, question):
    assert not home.ask(question, now=at(800, days=15)).understood


def test_a_stated_cause_answers_without_learning(local):
    local.observe_many([report(at(), "Lamp", "off"), {"time": at(1), "events": ["clap"]}])
    local.observe(**report(at(1, 2), "Lamp", "on"))
    local.graph.link(LIT, "caused_by", "clap")
    answer = local.ask("Why did the lamp turn on?")
    assert answer.value == "clap" and "2 seconds earlier, as was stated" in answer.text


def test_what_merely_follows_is_not_called_an_effect(local):
    local.observe_many(lamp_home(8, works=False))
    local.learn()
    answer = local.ask("What happens when the switch turns on?")
    assert answer.value == ["Radio off → on"] and "isn't known to cause anything" in answer.text
