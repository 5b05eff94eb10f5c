"""What holds of every question: no word is dropped, and `ask` agrees with the direct calls."""

import random
from datetime import timedelta

import pytest

import graphmem
from tests.episodic.history import plain_scan as scan
from tests.retrieval.questions.homes import NOW, UNDERSTOOD

THAT_MATTER = """not, never, all, both, only, almost, except, before, after, second, last, first, longest,
    most, least, usually, on average, median, total, per day, together, twice, yesterday, on Mondays, at 3 pm,
    in the Hall, Ben, blue, upstairs, accidentally, for an hour, again, half, nobody, off, than, while"""


def test_a_word_that_matters_changes_the_query_or_declines_it(home):
    dice, faults = random.Random(7), []
    for question in UNDERSTOOD:
        first, words = home.ask(question, now=NOW), question.rstrip("?").split()
        assert first.understood, question
        for added in dice.sample([each.strip() for each in THAT_MATTER.split(",")], 14):
            at = dice.randint(2, len(words))
            changed = " ".join([*words[:at], added, *words[at:]])
            # A sum is a total already, "which" lists all, and a thing is where it was last.
            is_implied = added in ("total", "all", "last") or added.lower() in question.lower()
            second = home.ask(changed, now=NOW)
            if second.understood and second.query == first.query and not is_implied:
                faults.append(changed)
    assert faults == []


@pytest.mark.parametrize("seed", range(4))
def test_ask_agrees_with_the_direct_calls(seed):
    log, dice = scan.home_log(seed), random.Random(seed)
    with graphmem.open(":memory:", timezone=scan.ZONE) as mem:
        mem.observe_many(log)
        for _ in range(6):
            since = min(each["time"] for each in log) + timedelta(minutes=dice.randrange(300, 1500))
            period = {"since": since, "until": since + timedelta(minutes=dice.randrange(600, 1500))}
            for direct, asked in [
                ({"entity": "Lamp", "state": "on"}, {"entities": ["Lamp"], "state": "on"}),
                ({"event": "cook"}, {"events": ["cook"]}),
                ({"entity": "Power", "above": 10}, {"entities": ["Power"], "above": 10}),
            ]:
                (row,) = mem.measure(**direct, **period, merge=True)
                count, time = (mem.ask({"want": want, **asked, **period}) for want in ("count", "duration"))
                # `ask` claims no 0 where nothing was recorded, and no length of what has none.
                has_length = row.coverage and (row.seconds or not row.count)
                assert count.value == (row.count if row.coverage else None)
                assert time.value == (timedelta(seconds=row.seconds) if has_length else None)
            for sensor, pick, figure in [("Meter", "increase", "increase"), ("Power", "mean", "mean")]:
                answer = mem.ask({"want": "reading", "pick": pick, "entities": [sensor], **period})
                assert answer.value == pytest.approx(getattr(mem.measure(sensor, **period)[0], figure))


def test_two_things_at_once_count_once_or_for_each_and_the_sentence_says_which(local):
    for time, state in (("2026-03-02T10:00", "on"), ("2026-03-02T12:00", "off")):
        local.observe(time=time, entities=[{"label": name, "state": state} for name in ("Fan", "Lamp")])
    query = {"want": "duration", "entities": ["Fan", "Lamp"], "state": "on"}
    once, each = local.ask(query), local.ask(query | {"summed": True})
    assert [local.measure(state="on", merge=merge)[0].seconds for merge in (True, False)] == [7200, 14400]
    assert (once.value, each.value) == (timedelta(hours=2), timedelta(hours=4))
    assert ("counted once" in once.text, "counted for each" in each.text) == (True, True)


def test_a_thing_s_usual_place_is_the_same_when_asked(local):
    for day, place in ((1, "Kitchen"), (2, "Kitchen"), (3, "Office"), (20, "Hall")):
        local.observe(time=f"2026-03-{day:02}T10:00", location=place, entities=["Mug"])
    assert local.ask("Where is the mug usually?").value == local.where("Mug").usual[0].label == "Kitchen"


def test_what_lasted_to_the_records_end_is_not_denied_for_the_time_after_it(local):
    for time, state in (("08:00", "closed"), ("10:00", "open")):
        local.observe(time=f"2026-03-02T{time}", entities=[{"label": "Door", "state": state}])
    for question in ("Was the door open", "How long was the door open"):
        answer = local.ask(f"{question} in the last 10 minutes?", now="2026-03-02T10:30")
        assert not answer.understood and "still lasted at 10:00" in answer.text
    assert local.ask("Was the door closed in the last 10 minutes?", now="2026-03-02T10:30").value is False
