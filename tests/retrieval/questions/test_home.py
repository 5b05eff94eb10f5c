"""Quantifiers, kinds, readings, properties and follow-ups, as people ask them of a home."""

from datetime import timedelta

import pytest

from tests.retrieval.questions.homes import FIRST, NOW, reports
from tests.retrieval.questions.logs import check


def at(day, hour):
    return FIRST + timedelta(days=day - 1, hours=hour)


def test_quantifiers_and_the_present(home):
    cases = [
        (
            """Are all doors locked? | Is smoke detected? | Is there smoke? | Did the smoke alarm go off? | Is
            everyone home? | Did I lock the front door? | Was the kitchen light left on? | Is everything off?
            | Was anyone home at noon yesterday? | Was the front door locked all night? | Did I turn off the
            TV?""",
            False,
        ),
        (
            """Is any door locked? | Is anyone home? | is anyone at home | Did I leave any lights on? | Is the
            TV on? | Was the front door opened while Ana was away yesterday?""",
            True,
        ),
        ("Which doors are not locked? | Which locks are unlocked?", "Front door lock"),
        ("Who is home?", "Ana"),
        ("Where is Ben?", "away"),
        ("How many lights are on?", 1),
        ("How long was the TV on yesterday?", timedelta(hours=3)),
        ("How long was Ana away yesterday?", timedelta(hours=9)),
        ("How long was nobody home yesterday?", timedelta(hours=6)),
        ("How long were Ana and Ben both home yesterday?", timedelta(hours=14)),
        ("front door last opened | When was the front door last opened?", at(9, 17)),
        (
            """When does Ana leave for work? | Is the smoke alarm ok? | What time do the lights usually go on?
            | Was the front door opened while I was away? | Is the window open? | Is the TV locked? | Who
            lives here? | Is there room on the table? | Where is the blue mug? | Was the TV on last year? |
            Will Ana be home tomorrow? | Was the TV on tomorrow?""",
            None,
        ),
    ]
    check(home, cases, NOW)


def test_readings_and_properties(home):
    cases = [
        ("How much energy did we use yesterday?", 12.0),
        ("How much energy did we use yesterday in Wh?", 12000.0),
        ("Which appliance used most? | Which appliance used the most energy?", "Oven energy"),
        ("Which room is warmest?", "Kitchen"),
        ("What is the hall temperature in fahrenheit?", 62.6),
        ("Was it warmer than 21 degrees in the kitchen yesterday?", True),
        ("What color is the mug?", "red"),
        ("How far was my last run?", 11),
        ("How far did I run this week?", 38.0),
        ("How many runs with distance over 9?", 2),
        ("When was my second run?", at(2, 6)),
        ("What is my longest streak of running?", 5),
        ("What's the longest gap between runs?", timedelta(days=3, minutes=-18)),
        ("What is the median duration of my runs?", timedelta(minutes=42)),
        ("Where did the robot see the keys today?", {"Study"}),
    ]
    check(home, cases, NOW)


@pytest.mark.parametrize(
    ("talk", "value"),
    [
        (["How long was the TV on today?", "and yesterday?"], timedelta(hours=3)),
        (["When was the front door last opened?", "and before that?", "and before that?"], at(8, 17)),
        (["Is Ana home?", "and Ben?"], False),
        (["Is Ana home?", "where is she?"], "home"),
        (["Where are my keys?", "and before that?"], "Kitchen"),
        (["How much energy did we use yesterday?", "what about the oven?"], 2),
        (["Is Ana home?", "Which lights are on?"], "Sofa lamp"),
        (["Is Ana home?", "and the dog?"], None),
    ],
)
def test_a_follow_up_is_read_with_the_answer_before_it(home, talk, value):
    answer = None
    for question in talk:
        answer = home.ask(question, after=answer, now=NOW)
    assert answer.value == value


def test_a_follow_up_and_a_unit_pass_through_every_door(mem):
    mem.observe_many(reports())
    first = mem.ask("How much energy did we use yesterday?", now=NOW)
    second = mem.ask("and the oven?", after=first, now=NOW)
    assert (second.value, second.unit, second.text) == (
        2,
        "kWh",
        "On Wednesday 8 April 2026, the Oven energy came to 2 kWh.",
    )


@pytest.mark.parametrize("question", ["Is the TV broken?", "Who took the keys?", "Is Ana happy?"])
def test_a_declined_question_suggests_only_what_can_be_answered(home, question):
    answer = home.ask(question, now=NOW)
    assert (answer.understood, 1 <= len(answer.suggestions) <= 3) == (False, True)
    assert all(home.ask(each, now=NOW).understood for each in answer.suggestions)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("keys", "The Keys are in the Study, as of 10:00 on Thursday 9 April 2026."),
        ("Is the kitchen light on?", "No: the Kitchen light is off."),
        ("Are all doors locked?", "No: the Front door lock is unlocked."),
    ],
)
def test_a_sentence_can_be_read_aloud(home, question, text):
    assert home.ask(question, now=NOW).text == text
