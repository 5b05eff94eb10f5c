"""States, readings, changes, predictions and facts."""

from datetime import timedelta

from tests.retrieval.questions.logs import MON, TUE, WED, at, check

NOW = at(WED, "09:00")


def furnish(mem):
    def report(label, place, *states):
        return [
            {"time": time, "entities": [{"label": label, "state": state, "location": place}]}
            for time, state in states
        ]

    rows = report(
        "TV",
        "Lounge",
        (at(MON), "off"),
        (at(MON, "20:00"), "on"),
        (at(MON, "22:00"), "off"),
        (at(TUE, "19:00"), "on"),
        (at(TUE, "19:30"), "off"),
    )
    rows += report(
        "Back door",
        "Hall",
        (at(MON), "closed"),
        (at(TUE, "19:10"), "open"),
        (at(TUE, "19:15"), "closed"),
        (at(WED, "08:00"), "open"),
    )
    rows += report("Front door", "Hall", (at(MON), "closed"))
    rows += report(
        "sensor.attic_temperature",
        "Attic",
        (at(MON), 10),
        (at(MON, "12:00"), 20),
        (at(TUE), 8),
        (at(TUE, "23:00"), 3),
        (at(WED, "04:00"), -2),
        (at(WED, "08:30"), 6),
    )
    rows += report("sensor.attic_humidity", "Attic", (at(MON), 50), (at(TUE), 70))
    rows += report(
        "Energy meter", "Hall", *((at(MON) + timedelta(hours=6 * n), 100 + n * n) for n in range(10))
    )
    rows += [
        {"time": at(day, "10:00"), "location": place, "entities": ["keys"]}
        for day, place in ((MON, "Hall"), (TUE, "Lounge"))
    ]
    mem.observe_many(sorted(rows, key=lambda row: row["time"]))


def test_wordings_of_states_and_readings(mem):
    furnish(mem)
    cases = [
        ("How long was the TV on? | How long was the television used in total?", timedelta(hours=2.5)),
        ("How long was the TV on on Monday? | How long was the TV on Monday?", timedelta(hours=2)),
        (
            "How long was the TV on yesterday? | How long was the TV left on last night?",
            timedelta(minutes=30),
        ),
        (
            """How many times was the TV turned on? | How often did I switch the TV on? | How many times was
            the back door opened?""",
            2,
        ),
        ("When was the TV last turned off?", at(TUE, "19:30")),
        ("When was the back door last opened? | Since when is the back door open?", at(WED, "08:00")),
        ("How long has the back door been open?", timedelta(hours=1)),
        (
            """Is the back door open? | Is the TV off? | Is any door open? | Was the TV on at 9 pm on Monday?
            | Was the back door open while the TV was on? | Did the attic get below 0 degrees last night? |
            Did anything change yesterday?""",
            True,
        ),
        (
            """Is the TV on? | Was the back door opened today after 8:30 am? | Is the front door open? | Is
            the back door shut now? | Was the attic warmer than 25 degrees? | Are the keys in the hall?""",
            False,
        ),
        ("Is the back door open or closed? | What is the state of the back door?", "open"),
        ("Which doors are open? | What is open?", {"Back door"}),
        (
            """How cold did the attic get last night? | What was the lowest temperature in the attic? | What
            was the minimum attic temperature this week?""",
            -2.0,
        ),
        (
            """How warm is the attic? | What is the temperature in the attic? | What's the attic temperature
            now? | What is the temperature?""",
            6.0,
        ),
        ("How hot did it get in the attic on Monday? | How warm was the attic at 3 pm on Monday?", 20.0),
        ("What was the average temperature in the attic on Monday?", 15.0),
        ("How humid is the attic?", 70.0),
        ("When was the attic coldest?", at(WED, "04:00")),
        ("Which day was the attic warmest?", MON),
        ("How long was the attic temperature below 5?", timedelta(hours=9.5)),
        ("How much energy did we use yesterday? | How much electricity was consumed on Tuesday?", 49.0 - 9),
        ("What changed yesterday? | What has changed on Tuesday?", {"TV", "Back door", "keys"}),
        ("What moved yesterday?", {"keys"}),
        ("Was the attic colder on Monday than on Tuesday?", False),
        (
            """How cold is the lounge? | Is the door open? | Is the TV locked? |
            How long was the TV? | Was anything unusual today?""",
            None,
        ),
    ]
    check(mem, cases, NOW)


def test_wordings_of_facts(mem):
    for city, since, until in (("Oslo", 2015, 2019), ("Lyon", 2019, 2023), ("Porto", 2023, None)):
        mem.facts.add("Ana", "lives_in", city, since=f"{since}-01-01", until=until and f"{until}-01-01")
    for fact in [
        ("Ben", "lives_in", "Porto"),
        ("Ana", "works_at", "Acme"),
        ("Ana", "works_with", "Ben"),
        ("Ana", "manages", "Ben"),
        ("Cy", "manages", "Ana"),
        ("Ana", "age", 34),
        ("Ben", "born_in", "Oslo"),
        ("Portugal", "capital", "Lisbon"),
        ("Oslo", "capital_of", "Norway"),
        ("user", "likes", "jazz"),
    ]:
        mem.facts.add(*fact, since="2024-01-01")
    mem.facts.add("Cy", "works_at", "Initech", since="2020-01-01", until="2021-01-01")
    mem.observe(time="2024-06-01", actor="Ana", text="Look at this!", entities=["Rome"])
    cases = [
        (
            """Where does Ana live? | Where is Ana living now? | Which place does Ana live in? | Where does
            Ana reside?""",
            "Porto",
        ),
        (
            """Where did Ana live before? | Where did Ana use to live? | Where did Ana previously live? |
            Where did Ana live before Porto? | Where did Ana live in 2020? | Where did Ana live after
            Oslo? | Where did she live before?""",
            "Lyon",
        ),
        (
            """Where did Ana first live? | Where did Ana live before Lyon? | Where was Ben born? | What is the
            capital of Norway?""",
            "Oslo",
        ),
        ("Where has Ana lived?", ["Oslo", "Lyon", "Porto"]),
        ("Who lives in Porto?", {"Ana", "Ben"}),
        ("How many people live in Porto?", 2),
        (
            """Does Ana live in Porto? | Has Ana ever lived in Oslo? | Did Ana live in Lyon in 2021? | Does Cy
            manage Ana? | Is Cy Ana's manager?""",
            True,
        ),
        ("Does Ana live in Oslo? | Did Ana live in Lyon in 2016?", False),
        ("Does Ana manage Cy?", None),
        ("Does Ana live in Rome?", False),
        ("Where did Cy work?", "Initech"),
        (
            """Since when has Ana lived in Porto? | When did Ana start living in Porto? | When did Ana stop
            living in Lyon? | When did Ana move to Porto?""",
            at("2023-01-01"),
        ),
        ("How long did Ana live in Oslo?", at("2019-01-01") - at("2015-01-01")),
        ("Where does Ana work? | Who is Ana's employer?", "Acme"),
        ("Who does Ana work with? | Whom does Ana manage? | Who is managed by Ana?", "Ben"),
        ("Who manages Ana? | Who is Ana's manager? | Who is the boss of Ana? | Who is Ana managed by?", "Cy"),
        ("What is Ana's age?", 34),
        ("What is the capital of Portugal? | What's Portugal's capital?", "Lisbon"),
        ("What do I like?", "jazz"),
        (
            """When was Ben born? | Where does Cy live? | Why does Ana live in Porto? | Where is Ana? | Where
            does Ana not live? | Where does Ana's manager live? | Where does Ben work? | Where does she
            live? | Where did Ana go? | When did Ana move from Porto? | Where does Cy work?""",
            None,
        ),
    ]
    check(mem, cases, NOW)


def test_a_thing_stays_where_an_event_left_it(local):
    local.observe(time=at(MON, "08:00"), location="Kitchen", entities=["Mug"], events=["come home"])
    local.observe(time=at(MON, "09:00"), location="Study", entities=["Mug"], events=["read"])
    local.observe(time=at(WED, "08:00"), location="Hall", events=["go out"])
    cases = [
        ("Was the mug in the study yesterday?", True),
        ("Where was the mug yesterday? | Is the mug in the kitchen or the study?", {"Study"}),
        ("Where was the mug before the study?", {"Kitchen"}),
        ("When did I get home?", at(MON, "08:00")),
        ("Is anyone home? | Was I at home on Tuesday?", None),
    ]
    check(local, cases, NOW)
