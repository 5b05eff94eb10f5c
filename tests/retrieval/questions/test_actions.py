"""What an action was done to, and the words by which people ask about everyday events."""

from datetime import timedelta

from graphmem.demo import household
from tests.households import at
from tests.retrieval.questions.logs import check


def person(name):
    return {"label": name, "category": "person"}


def test_the_object_of_an_action(local):
    knife = {"label": "knife", "category": "tool", "properties": {"color": "black"}}
    done = [
        ("open", {"label": "fridge", "state": "open"}, "kitchen", {}),
        ("pick up", knife, "kitchen", {}),
        ("cut", "onion", "kitchen", {}),
        ("put down", {"label": "knife", "location": "drawer"}, "kitchen", {}),
        ("talk", person("Maria"), "living room", {}),
        ("deliver", "parcel", "office", {"outcome": "failed"}),
        ("deliver", "parcel", "office", {"outcome": "done"}),
    ]
    for n, (event, thing, room, properties) in enumerate(done):
        local.observe(time=at(10 * n), events=[event], entities=[thing], location=room, properties=properties)
    cases = [
        ("Where did I put the knife? | I can't find the knife", {"drawer"}),
        (
            "What did I put in the drawer? | What did I put down in the kitchen? | What tools did I use?",
            {"knife"},
        ),
        ("Where was the knife before I put it down?", {"kitchen"}),
        ("What did I chop?", {"onion"}),
        ("What colour is the knife I picked up?", "black"),
        ("Who did I speak with?", {"Maria"}),
        ("When did I talk to Maria?", at(40)),
        ("Was the fridge open when I cut the onion?", True),
        ("How many rooms did you visit?", 3),
        ("How many deliveries failed?", 1),
        ("Where was the knife before I picked it up? | What else was in the room with the knife?", None),
    ]
    check(local, cases, at(90))


def test_the_demo_as_a_newcomer_asks_it(local):
    local.observe_many(household.observations())
    cases = [
        ("did i take my keys to work friday | did i shower today | is everything off in the kitchen", True),
        ("was there a day i didnt cook dinner", False),
        ("how many times did i go in the garden in march", 7),
        ("what appliances weren't used today", []),
        ("is the front door locked | what was i doing at 3pm on thursday | what did i have for dinner", None),
        ("how many in the kitchen | are there more keys than mugs", None),
    ]
    check(local, cases, "2026-03-22T23:30")
    assert "blue coat" in local.ask("what did ana say yesterday", now="2026-03-22T23:30").text


def test_everyday_words_for_events(local):
    for day in range(10):
        for event, start, end in (("go to bed", -540, -60), ("leave house", 60, 900), ("dinner", 920, 950)):
            local.observe(time=at(start, days=day), end_time=at(end, days=day), events=[event])
        if day in (0, 4, 5):
            local.observe(time=at(days=day), end_time=at(12, days=day), events=["take shower"])
    cases = [
        ("When did he last get up?", at(-60, days=9)),
        ("When did he last get back home?", at(900, days=9)),
        ("How many times did he eat?", 10),
        ("average shower length", timedelta(minutes=12)),
        ("What's the longest he has gone without a shower?", timedelta(days=4, minutes=-12)),
        ("Did he leave the house at night? | Has he showered since he got up?", False),
        ("What activity takes the longest?", "leave house"),
        ("Did Bob take a shower? | Did he shower in the garden? | Who did he have dinner with?", None),
    ]
    check(local, cases, at(1000, days=9))
