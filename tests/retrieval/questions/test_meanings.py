"""What a question leaves unsaid: which occasion, which figure, and as of when the answer holds."""

from datetime import time, timedelta

import pytest

import graphmem
from tests.retrieval.questions.homes import NOW
from tests.retrieval.questions.logs import MONDAY, at, check

DAYS = [MONDAY + timedelta(day) for day in range(10)]
EVENING = at(DAYS[-1], "19:00")
HELEN = {"label": "Helen", "category": "person"}


def _day(number, day):
    def did(clock, minutes, event, place, **fields):
        start = at(day, clock)
        end = start + timedelta(minutes=minutes)
        return {"time": start, "end_time": end, "location": place, "events": [event], **fields}

    yield {"time": at(day, "07:00"), "entities": [{"label": "Weight", "state": f"{80 - number / 2} kg"}]}
    yield did("08:00", 5, "coffee", "Kitchen")
    yield did("12:00", 30, "lunch", "Kitchen", properties={"cost": 8 + number % 2})
    if number % 3 == 0:
        yield did("10:00", 20 + number, "walk", "Garden", properties={"distance_km": 1 + number / 3})
    if number == 4:
        yield did("15:00", 90, "visit", "Lounge", entities=[HELEN, "Cake"])
    if number not in (2, 9):
        yield did("20:00", 1, "pills", "Kitchen", actor="Joyce")


@pytest.fixture(scope="module")
def cared():
    """Ten days of Arthur, whom no observation names. Today's pills are still to come."""
    with graphmem.open(":memory:") as mem:
        rows = (row for number, day in enumerate(DAYS) for row in _day(number, day))
        mem.observe_many(sorted(rows, key=lambda row: row["time"]))
        mem.facts.add("Arthur", "allergic_to", "cashews", since="2020-01-01", until="2026-03-03")
        mem.facts.add("Arthur", "doctor", "Dr Patel", since="2020-01-01")
        mem.facts.add("Helen", "daughter_of", "Arthur", since="1970-01-01")
        mem.facts.add("Helen", "lives_in", "York", since="2020-01-01")
        yield mem


def test_an_adjective_asks_for_an_extreme_unless_it_asks_about_a_moment(home):
    cases = [
        ("How cold did the kitchen get? | How cold was the kitchen yesterday?", 18.0),
        ("How high has the kitchen temperature gone? | How warm is the kitchen?", 18 + 20.5 / 6),
        ("How cold was the kitchen at noon yesterday?", 20.0),
        ("How much has the oven used today?", 2.0),
    ]
    check(home, cases, NOW)


def test_a_level_changes_by_its_last_reading_less_its_first(cared):
    cases = [
        ("How much weight have I lost? | By how much did my weight change?", -4.5),
        ("Has my weight gone down? | Did my weight drop below 76 kg? | Do I weigh less than 76 kg?", True),
        ("Did I gain weight last week?", False),
        ("Have I lost more than 20 kg? | Did my weight hit 70 kg? | Did my weight drop yesterday?", None),
    ]
    check(cared, cases, EVENING)


def test_what_is_done_daily_is_asked_of_today(cared):
    cases = [
        ("Has he had his pills? | Did he take his pills? | Has he had pills yet?", False),
        ("Has he had lunch? | Has he ever had pills? | Has Helen visited yet?", True),
    ]
    check(cared, cases, EVENING)
    assert "most recently at 15:00 on Friday 6 March" in cared.ask("Has Helen visited?", now=EVENING).text


def test_a_habit_is_not_a_total_and_one_occasion_is_the_last(cared):
    cases = [
        ("When does he have lunch?", time(12)),
        ("How long does he walk? | How long are his walks?", timedelta(minutes=24.5)),
        ("How long was his walk?", timedelta(minutes=29)),
        ("How far was his walk?", 4.0),
        ("Were any walks longer than an hour? | Did he walk for more than an hour?", False),
        ("Do I have a visit?", False),
        ("Does he still walk? | Has he stopped walking?", None),
    ]
    check(cared, cases, EVENING)


def test_a_daily_thing_is_missed_on_the_finished_days_without_it(cared):
    cases = [
        ("When did he miss his pills?", [DAYS[2]]),
        ("How many times has he forgotten his pills?", 1),
        ("Did he skip lunch yesterday?", False),
        (
            "Did he miss his pills today? | Did he forget to have lunch? | When did he miss a visit?",
            None,
        ),
    ]
    check(cared, cases, EVENING)


def test_a_weekly_thing_is_missed_only_on_its_own_weekday():
    with graphmem.open(":memory:") as mem:
        mem.observe_many({"time": at(MONDAY + timedelta(day)), "events": ["yoga"]} for day in (0, 7, 21, 28))
        check(mem, [("When did I miss yoga?", [MONDAY + timedelta(14)])], at(MONDAY + timedelta(29)))


def test_a_property_is_found_by_what_it_measures(cared):
    cases = [
        ("How much did I spend on lunch last week?", 59.0),
        ("What is the most I've spent on lunch?", 9.0),
        ("How many walks were over 2 km?", 2),
        ("Did I walk further this week than last?", False),
        ("Which day did I walk the farthest?", DAYS[9]),
        ("How much did I spend on coffee?", None),
    ]
    check(cared, cases, EVENING)


def test_what_is_counted_is_what_was_asked_for(cared):
    cases = [
        ("How much coffee did I drink yesterday? | How many cups of coffee did I have today?", 1),
        ("How many mornings did he walk?", 4),
        ("Did he have two coffees yesterday? | Did he have more than 4 walks last week?", False),
        ("How many nights did he walk?", None),
        ("What did he do after his last walk?", ["lunch"]),
        ("Did he have lunch more on weekdays than on weekends?", False),
    ]
    check(cared, cases, EVENING)


def test_people_are_told_from_whoever_is_observed(cared):
    cases = [
        ("Who gave him his pills yesterday?", ["Joyce"]),
        ("Where does Helen live?", "York"),
        ("Does Arthur have a daughter?", True),
        ("Does Helen have a daughter?", None),
        ("Who is his doctor?", "Dr Patel"),
        ("How long did Helen stay?", timedelta(minutes=90)),
        ("Was Helen here on Friday? | Did I see the cake?", True),
        ("When did Arthur last have pills? | Is Helen in the lounge? | What were the last pills?", None),
    ]
    check(cared, cases, EVENING)


def test_an_outcome_is_asked_of_now_and_what_stayed_so_of_all_the_time(home):
    cases = [
        ("Has Ben left?", True),
        (
            "Has Ana left yet? | Has everyone left? | Has the TV stopped? | Have the lights been turned off?",
            False,
        ),
        ("Has the TV been off all day? | Has the front door been closed since yesterday?", False),
        ("Did the back door stay locked yesterday? | Was it above 16 in the hall all day yesterday?", True),
    ]
    check(home, cases, NOW)


def test_in_a_home_of_one_that_person_is_who_asks():
    with graphmem.open(":memory:") as mem:
        for clock, zone, watts in (("08:00", "not_home", 2), ("17:30", "home", 90), ("18:30", "home", 80)):
            alex = {"guid": "person.alex", "label": "Alex", "state": zone}
            fridge = {"label": "Fridge power", "category": "power", "state": watts, "unit": "W"}
            mem.observe(time=at(MONDAY, clock), entities=[alex, fridge])
        cases = [
            ("Am I home? | Was I home by 6pm?", True),
            ("Was I home by 5pm today? | Did I stay home today?", False),
            ("When did I get home?", at(MONDAY, "17:30")),
            ("How much power is the fridge using?", 80.0),
            ("Was I out until 7pm?", None),
        ]
        check(mem, cases, at(MONDAY, "19:00"))


def test_a_fact_answers_only_what_it_states():
    with graphmem.open(":memory:") as mem:
        mem.facts.add_many(
            [("user", "likes", "tea"), ("Ben", "married_to", "Eva"), ("Ben", "speaks", "French")]
        )
        cases = [
            ("Do I like tea?", True),
            ("Do you like tea? | What does Ben's wife do? | Did Ben speak?", None),
        ]
        check(mem, cases, None)


def test_what_is_no_question_of_its_kind_is_declined(home):
    questions = """Turn off the sofa lamp | Leave the TV on | switch the TV on
    | Are the keys where they were yesterday? | What share of the energy did the oven use?
    | Was the house empty yesterday?"""
    check(home, [(questions, None)], NOW)


def test_overnight_is_last_night_unless_more_is_asked(home):
    since = [
        home.ask(f"Was the sofa lamp {ever}on overnight?", now=NOW).query.since for ever in ("", "ever ")
    ]
    assert since == [at("2026-04-08", "22:00"), None]


def test_an_answer_about_a_time_after_the_record_says_as_of_when(home):
    said = home.ask("Was the TV on 2 hours ago?", now=NOW + timedelta(1)).text
    assert said.endswith("That is as of 20:30 on Thursday 9 April 2026, when the record ends.")
    assert home.ask("Is the TV on?", now=NOW).text == "Yes: the TV is playing."


def test_answers_can_be_read_aloud(cared, home):
    for question, said in {
        "What did Arthur use to be allergic to?": "Arthur used to be allergic to cashews (from",
        "Who is Arthur's daughter?": "Helen is the daughter of Arthur (since",
        "Who is Arthur's doctor?": "Arthur's doctor is Dr Patel (since",
        "How long was I in the garden?": "The time spent in the Garden was ",
    }.items():
        assert cared.ask(question, now=EVENING).text.startswith(said)
    assert home.ask("Who is home?", now=NOW).text == "Ana is at home."
    assert home.ask("Which appliance used most?", now=NOW).text.startswith("The Oven energy had the highest")
