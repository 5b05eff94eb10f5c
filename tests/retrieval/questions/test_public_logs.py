"""Model-written wordings about the public homes, objects, book and talks."""

from collections import Counter
from datetime import date, timedelta
from itertools import pairwise

import pytest

from tests.retrieval.questions.logs import Scan, at, check, read

on_both_stores = pytest.mark.parametrize("store", ["sqlite", "neo4j"], indirect=True)


def loaded(mem, folder):
    rows = read(folder / "observations.jsonl")
    mem.observe_many(rows)
    return Scan(rows)


def test_wordings_of_a_home_with_doors(local, data):
    scan, day = loaded(local, data / "homes/kasteren_a"), date(2008, 3, 5)
    doors = [name for name in scan.entities() if "door" in name]
    daily = Counter(start.date() for start in scan.starts("Microwave"))
    cases = [
        (
            """When was the fridge last used? | When did I last open the fridge? | What was the last time
            someone used the refrigerator? | When was the kitchen fridge most recently opened? | last time the
            frdige was used""",
            scan.starts("Fridge")[-1],
        ),
        (
            "When was the dishwasher first used? | When did the dish washer first run?",
            scan.starts("Dishwasher")[0],
        ),
        (
            """How many times was the toilet flushed on 5 March? | How often did I flush the toilet on March
            5th?""",
            scan.count("ToiletFlush", on=day),
        ),
        (
            "How often was the front door opened? | How many times did the main door open?",
            scan.count("Frontdoor"),
        ),
        ("How many times was the bedroom door used on 2008-03-05?", scan.count("Hall-Bedroom door", on=day)),
        ("How many times was any door opened? | How often were the doors used?", sum(map(scan.count, doors))),
        (
            "Which door was used the most? | Which of the doors is opened most often?",
            max(doors, key=scan.count),
        ),
        (
            "Which days was the washing machine used? | On what dates did I run the washer?",
            set(scan.days("Washingmachine")),
        ),
        ("On which day was the microwave used most?", {d for d in daily if daily[d] == max(daily.values())}),
        (
            "How long was the freezer open on 5 March? | For how long was the freezer in use on 5 March?",
            scan.time("Freezer", on=day),
        ),
        (
            """Was the fridge used more than the freezer? | Was anyone in the kitchen on 5 March? | Has the
            microwave ever been used?""",
            True,
        ),
        ("Was the fridge used in the bedroom?", False),
        ("Was the microwave used on 1 January 2008?", None),
        (
            "What was used in the kitchen on 5 March? | Which things were used in the kitchen on 5 March?",
            set(scan.entities("Kitchen", on=day)),
        ),
        ("Which rooms were used on 5 March?", set(scan.places(on=day))),
        ("Where is the microwave? | Which room is the fridge in? | Where's the cups cupboard?", "Kitchen"),
        (
            "How many times was the toilet door used between 1 am and 5 am?",
            scan.count("Hall-Toilet door", hours=(1, 5)),
        ),
        (
            """When was the door last used? | When was the oven last used? | Who used the fridge? | What is in
            the fridge? | When was the fridge closed? | How cold is the fridge? | When was the cupboard
            opened?""",
            None,
        ),
    ]
    check(local, cases, at("2008-03-24"))
    said = local.ask("When was the fridge last used?").text
    assert said == "The Fridge was last used at 18:28 on Friday 21 March 2008 in the Kitchen."


def test_wordings_of_a_home_with_a_bed(local, data):
    scan, day = loaded(local, data / "homes/ordonez_a"), date(2011, 12, 10)
    cases = [
        (
            """How long was I in bed yesterday? | How long was the bed used on Saturday? | How long was the
            bed occupied on 10 December?""",
            scan.time("Bed", on=day),
        ),
        (
            "When did I last shower? | When did I last take a shower? | When was I last in the shower?",
            scan.starts("Shower", on=day + timedelta(1))[-1],
        ),
        (
            "How many times did I use the toilet yesterday? | How often did I go to the loo yesterday?",
            scan.count("Toilet", on=day),
        ),
        (
            "How many showers did I take last week?",
            sum(scan.count("Shower", on=date(2011, 11, 28) + timedelta(n)) for n in range(7)),
        ),
        ("Did I use the stove or the toilet more often?", max(["Cooktop", "Toilet"], key=scan.count)),
        ("What was used in the living room?", {"Seat"}),
        (
            "What happened in the kitchen yesterday morning?",
            set(scan.events("Kitchen", on=day, hours=(5, 12))),
        ),
    ]
    check(local, cases, at("2011-12-11", "23:59"))


@on_both_stores
def test_where_every_object_is_now(mem, data):
    scan = loaded(mem, data / "objects/homer_a")
    last = {name: row["location"] for row in scan.rows for name in scan.things(row)}
    cases = [
        (f"Where is the {name} now? | Where's my {name.replace('_', ' ')}?", place)
        for name, place in last.items()
    ]
    check(mem, cases, None)
    assert len(last) == 50


def test_wordings_of_objects(local, data):
    scan, then = loaded(local, data / "objects/homer_a"), at("2025-02-03", "08:30")
    last = {name: row["location"] for row in scan.rows for name in scan.things(row)}
    earlier = {name: row["location"] for row in scan.rows if row["time"] <= then for name in scan.things(row)}
    mug = scan.of("mug")
    moves = [row for before, row in pairwise(mug) if row["location"] != before["location"]]
    cases = [
        (
            """Where did I leave the mug? | Where did I put my mug? | Where was the mug last seen? | Do you
            know where the mug is? | What is the current location of the mug? | Where can I find the mug? |
            What's the mug's location? | Find the mug""",
            last["mug"],
        ),
        ("Where does the milk belong?", "fridge 1006"),
        ("Where is the toothpaste?", last["tooth_paste"]),
        ("Where is the guitar?", last["instrument_guitar"]),
        ("Where is the remote?", last["remote_control"]),
        ("Where are the cards?", last["deck_of_cards"]),
        ("Where is the frying pan? | Where is the pan?", last["fryingpan"]),
        (
            "Where was the mug at 8:30 am on 3 February? | Where was the mug on 2025-02-03 at 08:30?",
            earlier["mug"],
        ),
        (
            """Where is the mug usually? | Where do I normally keep the mug? | What is the usual place of the
            mug? | Where does the mug belong?""",
            local.where("mug").usual[0].label,
        ),
        (
            """What is in the fridge? | What's inside the refrigerator right now? | What does the fridge
            contain? | Which items are in fridge 1006? | List everything in the fridge.""",
            {name for name in last if last[name] == "fridge 1006"},
        ),
        (
            "What was in the sink at 8:30 on 3 February?",
            {name for name in earlier if earlier[name] == "sink 120"},
        ),
        ("What is on the table?", {name for name in last if last[name].startswith("table ")}),
        ("How many things are in the fridge?", list(last.values()).count("fridge 1006")),
        ("Is the milk in the fridge?", last["milk"] == "fridge 1006"),
        ("Has the guitar ever been in the fridge?", False),
        ("Where has the mug been? | Which places has the mug been in?", set(scan.places("mug"))),
        ("How many times was the mug moved? | How often did the mug move?", len(moves)),
        ("When was the mug last moved?", moves[-1]["time"]),
        (
            "When was the mug last put in the sink? | When did I last leave the mug in the sink?",
            [row["time"] for row in moves if row["location"] == "sink 120"][-1],
        ),
        (
            """Where is the tablet? | Where is the red mug? | Where is the food? | What is in the kitchen? |
            When was the mug last used? | Who moved the mug? | What is next to the mug? | When was the fridge
            last opened? | Where is the coffee mug? | Is the mug clean?""",
            None,
        ),
    ]
    check(local, cases, at("2025-03-22"))


def test_wordings_of_a_book(local, data):
    scan, day = loaded(local, data / "questions/tulving/book"), date(2026, 2, 27)
    cases = [
        (
            "Who was seen on 27 February 2026? | Who did something on February 27, 2026?",
            set(scan.entities(on=day)),
        ),
        ("On which dates was anyone at the High Line?", set(scan.days("High Line"))),
        ("What took place at the High Line?", set(scan.events("High Line"))),
        ("Where has Henry been?", set(scan.places("Henry Reed"))),
        (
            "Who attended a hackathon? | Name everyone who took part in the Tech Hackathon.",
            set(scan.entities("Tech Hackathon")),
        ),
        ("What did Mila Gonzalez do on February 27, 2026?", {"Theater Performance"}),
        ("Where was Henry Reed last seen?", "Port Jefferson"),
        ("List all dates when Henry Reed was observed, from earliest to latest.", scan.days("Henry Reed")),
        ("Who was at the High Line on February 27, 2026?", {"Jackson Ramos"}),
        ("Where was Zoe Brown on February 27, 2026? | Who was at Astronomy Night at the High Line?", []),
        ("What did Henry Reed do after the Film Festival?", {"Ice Sculpture Exhibition"}),
        ("How many people visited the High Line?", 3),
        (
            """Where was Thomas last seen? | Where was Zoe Green last seen? | How long was the Fashion Show? |
            Who was at the Jazz Night?""",
            None,
        ),
    ]
    check(local, cases, at("2027-06-01"))


def test_wordings_of_talks(local, data):
    rows = read(data / "questions/talks/conv-26/observations.jsonl")
    local.observe_many(rows)

    def said(first, last=None, actor=None):
        days = date(2023, *first), date(2023, *(last or first))
        return {
            r["id"] for r in rows if days[0] <= r["time"].date() <= days[1] and actor in (None, r["actor"])
        }

    cases = [
        (
            """What did we go over on the eighth of May? | Summarize our conversation from May 8, 2023. | What
            topics came up on 8 May? | What was said one hundred and sixty-seven days ago? | Remind me what we
            spoke about on 2023-05-08. | What were we talking about on May 8th? | Show me the messages from
            May 8.""",
            said((5, 8)),
        ),
        (
            """What did we discuss last month? | What did we talk about a month ago? | What did we chat about
            in September? | What kinds of things did we discuss one month ago?""",
            said((9, 1), (9, 30)),
        ),
        ("What did we discuss earlier today? | What have we talked about this morning?", said((10, 22))),
        (
            "What did we cover July 3-12? | What was discussed from the 3rd to the 12th of July?",
            said((7, 3), (7, 12)),
        ),
        (
            "What have we discussed since October 13th? | What did we talk about in the past two weeks?",
            said((10, 13), (10, 22)),
        ),
        ("What did Caroline say on Friday?", said((10, 20), actor="Caroline")),
        ("Did we talk on May 9th?", False),
        ("How many messages were there on May 8th?", len(said((5, 8)))),
        (
            """What did Caroline say about adoption? | What did we discuss in our third session? | When did
            Caroline go to the support group? | What did Melanie do yesterday? | Where is Caroline?""",
            None,
        ),
    ]
    check(local, cases, at("2023-10-22", "12:00"))
