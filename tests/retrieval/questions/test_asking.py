"""The typed query, the answer's fields, a language model's part, and the other doors."""

import json
import random
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import graphmem
from graphmem import InvalidInput, ModelError, NotFound, Query
from graphmem.retrieval.questions.reader.lexicon import lexicon
from tests.retrieval.questions.logs import MON, SUN, TUE, at, diary
from tests.retrieval.questions.test_house import furnish


@pytest.fixture
def walker(mem):
    for day, end in ((MON, "08:30"), (TUE, "09:00")):
        mem.observe(time=at(day, "08:00"), end_time=at(day, end), location="Park", events=["walking"])
    mem.observe(time=at(TUE, "10:00"), location="Office", entities=["Mug"], text="I went swimming once")
    return mem


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        ({"want": "whether"}, True),
        ({"want": "count"}, 2),
        ({"want": "count", "per": "day"}, 1.0),
        ({"want": "duration"}, timedelta(minutes=90)),
        ({"want": "duration", "pick": "each", "per": "day"}, [timedelta(minutes=30), timedelta(hours=1)]),
        ({"want": "time", "pick": "last"}, at(TUE, "08:00")),
        ({"want": "day"}, [MON, TUE]),
        ({"want": "day", "pick": "most"}, TUE),
        ({"want": "weekday", "pick": "least"}, "Monday"),
        ({"want": "time", "locations": ["Office"]}, []),
    ],
)
def test_a_value_has_one_type_on_every_store(walker, fields, value):
    answer = walker.ask(fields | {"events": ["walking"]})
    assert (answer.value, type(answer.value)) == (value, type(value))


def test_the_query_prints_as_python_that_asks_the_same(walker):
    answer = walker.ask("How long did I walk yesterday morning?", now=at(TUE, "12:00"))
    assert str(answer).startswith(
        "From 05:00 to 12:00 on Monday 2 March 2026, “walking” happened for 30 minutes."
    )
    assert [(span.label, span.seconds) for span in answer.evidence] == [("walking", 1800)]
    assert walker.ask(eval(str(answer.query), {"Query": Query})).value == answer.value


def test_a_declined_question_names_the_word_and_recalls(walker):
    answer = walker.ask("How long did I swim?")
    assert (answer.understood, answer.value, "“swim”" in answer.text) == (False, None, True)
    assert answer.recollection.notes[0].text == "I went swimming once"


def test_a_faulty_query_is_an_error_and_not_a_zero(walker):
    with pytest.raises(NotFound, match="did you mean 'walking'"):
        walker.ask(Query(want="count", events=["walkng"]))
    for question, cause in [
        ({"want": "count", "pick": "last"}, "as pick"),
        ({"want": "which"}, "two or more options"),
        ({"want": "notes", "events": ["walking"]}, "without events"),
        ({"want": "count", "evnts": []}, "evnts"),
        ("why " * 300, "1000|1,000"),
        (None, "give a question"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            walker.ask(question)


def test_now_and_stream_narrow_what_counts(walker):
    walker.observe(time=at(TUE, "11:00"), stream="dog", location="Yard", events=["walking"])
    counts = [
        walker.ask("How often did I walk?", **given).value for given in ({}, {"stream": "dog"}, {"now": TUE})
    ]
    assert counts == [3, 1, 1]


def test_names_follow_merging_and_forgetting(walker):
    walker.observe(time=at(TUE, "11:00"), location="Shed", entities=["Beaker"])
    assert walker.ask("Where is the mug?").value == "Office"
    walker.entities.merge("Mug", "Beaker")
    assert [walker.ask(f"Where is the {name}?").value for name in ("mug", "beaker")] == ["Shed", "Shed"]
    walker.forget(entity="Mug")
    assert not walker.ask("Where is the beaker?").understood


def test_a_thing_that_was_missed_is_nowhere(walker):
    walker.observe(time=at(TUE, "11:00"), location="Office", entities=[{"label": "Mug", "present": False}])
    answer = walker.ask("Where is the mug?")
    assert (answer.value, "found gone from the Office" in answer.text) == ([], True)
    assert walker.ask("What is in the office?").value == []


def test_days_are_local_across_a_change_of_clocks(open_space):
    mem = open_space(timezone="Europe/Madrid")
    mem.observe(time="2026-03-28T23:00", end_time="2026-03-29T07:00", events=["sleeping"])
    assert mem.ask("How long did I sleep on 29 March 2026?").value == timedelta(hours=6)
    assert mem.ask("On which days did I sleep?").value == [date(2026, 3, 28), date(2026, 3, 29)]


def test_what_comes_next_and_what_was_odd(local):
    for day in range(1, 22):
        for clock, event in (("07:00", "coffee"), ("08:00", "commute")):
            local.observe(time=f"2026-03-{day:02}T{clock}", location="Hall", events=[event])
    local.observe(time="2026-03-22T03:00", location="Hall", events=["commute"])
    assert local.ask("What will happen after coffee?").value == "commute"
    assert local.ask("What was unusual last night?", now="2026-03-22T06:30").value == ["commute"]


def test_an_ordinal_is_not_taken_for_seconds(walker):
    assert walker.ask("When did I walk for the second time?").value == at(TUE, "08:00")
    assert walker.ask("When did I second to last walk?").value == at(MON, "08:00")


class Scripted:
    def __init__(self, reply):
        self.reply, self.prompts = reply, []

    def generate(self, prompt):
        self.prompts.append(prompt)
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply


def test_a_model_writes_the_query_only_for_what_is_declined(walker):
    model = Scripted('<think>{}</think>```json\n{"want": "count", "events": ["walking"], "pick": null}\n```')
    assert walker.ask("How long did I walk?", llm=model).value == timedelta(minutes=90)
    assert model.prompts == []
    assert walker.ask("¿Cuántas veces caminé?", llm=model).value == 2
    assert all(word in model.prompts[0] for word in ("caminé", "walking", "Office"))


@pytest.mark.parametrize(
    "reply",
    ["Seven times.", "null", '{"value": 7}', '{"want": "count", "events": ["swimming"]}', ModelError("down")],
)
def test_a_model_never_supplies_the_answer(local, reply):
    local.observe(events=["walking"], text="I went swimming once")
    answer = local.ask("How often did I swim?", llm=Scripted(reply))
    assert (answer.understood, answer.value, len(answer.recollection.notes)) == (False, None, 1)


def test_context_leads_with_the_answer_and_with_where_things_are(walker):
    first = walker.context("Where is the mug?").relevant[0]
    assert (first.label, first.text.startswith("The Mug is in the Office")) == ("answer", True)
    assert "- [now] The Mug is in the Office" in walker.context("Please wash my mug").text
    assert "Office" not in walker.context("Where is the mug?", stream="other").text


def test_the_command_asks_and_takes_times_in_words(open_space, cli):
    mem = open_space(timezone="Pacific/Kiritimati")
    today = datetime.now(ZoneInfo("Pacific/Kiritimati")).date()
    for back in (5, 1):
        mem.observe(time=f"{today - timedelta(back)}T01:00", events=["walking"])
    assert cli(mem, "ask", "how", "often", "did", "I", "walk?")["value"] == 2
    assert cli(mem, "ask", "and yesterday?", "--after", "how often did I walk?")["value"] == 1
    assert cli(mem, "ask", json.dumps({"want": "day", "events": ["walking"]}))["value_type"] == "date"
    assert len(cli(mem, "timeline", "--since", "3 days ago")) == 1
    assert len(cli(mem, "timeline", "--until", "3 days ago at 9 pm")) == 1


def test_any_words_give_an_answer_or_a_refusal():
    words = [" ".join(phrase) for phrase in lexicon().senses]
    names = """walking, eating, home, school, TV, on, open, door, keys, attic, cold, Ana, live, Oslo, Monday,
        last night, at 3 pm, in the morning, on weekends, in 1999, at least 2 hours, twice, below 5, 3 days,
        or"""
    heads = ["what", "did I", "how long", "how many", "when", "where", "which day", "is the", "who", ""]
    dice = random.Random(1)
    with graphmem.open(":memory:") as mem:
        furnish(mem)
        mem.observe_many(diary())
        mem.facts.add("Ana", "lives_in", "Oslo", since="2020-01-01")
        answers = [
            mem.ask(" ".join([dice.choice(heads), *dice.sample(said, len(said))]), now=at(SUN, "23:59"))
            for _ in range(600)
            for said in [
                dice.sample(words, dice.randint(0, 2)) + dice.sample(names.split(","), dice.randint(0, 3))
            ]
        ]
    assert 30 < sum(answer.understood for answer in answers) < 300


@pytest.mark.parametrize(
    ("fields", "unit", "figures"),
    [
        ({"want": "duration", "pick": "each", "per": "day"}, "seconds", {MON: 1800, TUE: 3600}),
        ({"want": "count", "pick": "most", "per": "day", "weekdays": ["Tuesday"]}, "times", {TUE: 1}),
        ({"want": "weekday", "pick": "most"}, "seconds", {"Monday": 1800, "Tuesday": 3600}),
        ({"want": "place", "pick": "most", "by": "count"}, "times", {"Park": 2}),
    ],
)
def test_a_series_has_the_figures_that_were_compared(walker, fields, unit, figures):
    series = walker.ask({"events": ["walking"], **fields}).series
    assert series.unit == unit
    assert dict(zip(series.keys, series.values, strict=True)) == {str(k): v for k, v in figures.items()}
