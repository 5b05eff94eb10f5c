"""Model-written wordings about a week of activities and places."""

from datetime import timedelta

from tests.retrieval.questions.logs import FRI, MON, SAT, SUN, THU, TUE, WED, WEEK, Scan, at, check, diary

NOW = at(SUN, "23:59")
scan = Scan(diary())
ALL = scan.events()


def most(keys, size, pick=max):
    best = pick(map(size, keys))
    return {key for key in keys if size(key) == best}


def longest(event):
    return max(
        (row for row in scan.rows if event in row["events"]), key=lambda row: row["end_time"] - row["time"]
    )


AMOUNTS = [
    (
        """How long did I walk? | How much time did I spend walking in total? | total time walking | What is
        the total amount of time I spent walking this week? | How many hours did I walk during the week? | How
        many minutes was I walking for? | What was my total walking time? | how much did i walk | What's the
        total duration of my walks? | How long was the user walking? | How much time spent walkng? | Can you
        tell me how long I walked altogether? | How much walking did I do over the past week? | For how long
        did I engage in the walking activity? | How much time was spent on walking?""",
        scan.time("walking"),
    ),
    (
        """How long did I watch TV on Tuesday? | How much TV did I watch on Tuesday? | Tuesday: how long was I
        watching television? | On March 3rd, how much time went to TV? """,
        scan.time("watching TV", on=TUE),
    ),
    (
        "How long did I bike? | How much time did I spend cycling? | How long did I ride my bike?",
        scan.time("bicycling"),
    ),
    (
        """How long did I work on the computer? | How much time did I spend on my computer? | How long did I
        use the computer? | How much computer work did I do?""",
        scan.time("computer work"),
    ),
    (
        """How long was I at work on Monday? | How much time did I spend at my main workplace on Monday? | How
        long did I stay at the office on Monday?""",
        scan.time("main workplace", on=MON),
    ),
    ("How long did I work in the lab? | How much time did I spend in the lab?", scan.time("lab work")),
    (
        "How long was I online? | How much time did I spend browsing the web? | How long did I surf the net?",
        scan.time("surfing the internet"),
    ),
    (
        "How long did I lay down on Saturday? | How long was I laying down Saturday?",
        scan.time("lying down", on=SAT),
    ),
    (
        """How long did I work out? | How much exercise did I get this week? | How long did I spend working
        out at the gym?""",
        scan.time("exercising"),
    ),
    (
        "How long did I eat at work? | How much time did I spend eating while I was at my workplace?",
        scan.time("eating", "main workplace"),
    ),
    (
        """How long was I in meetings? | How much time did I spend in a meeting? | How long were my meetings
        in total?""",
        scan.time("meeting"),
    ),
    (
        "How long did I sit in the evenings? | How much time did I spend sitting down after 6 pm?",
        scan.time("sitting", hours=(18, 24)),
    ),
    (
        """How long did I eat between 12pm and 3pm on Monday? | How long did I eat on Monday from noon to 3
        pm?""",
        scan.time("eating", on=MON, hours=(12, 15)),
    ),
    (
        """How long did I walk and run? | How much time did I spend walking or running? | What is the combined
        time of walking and running?""",
        scan.time("walking") + scan.time("running"),
    ),
    (
        """How long did I cook on Saturday and Sunday? | How long did I cook over the weekend? | How long did
        I cook on weekends?""",
        scan.time("cooking", on=SAT) + scan.time("cooking", on=SUN),
    ),
    (
        "How long did I cook from Monday to Wednesday? | How long did I cook between Monday and Wednesday?",
        sum((scan.time("cooking", on=day) for day in WEEK[:3]), timedelta()),
    ),
    (
        """How long was I away from home on Friday? | How much time did I spend outside of the house on
        Friday? | How long was I not at home on Friday?""",
        scan.time(on=FRI) - scan.time("home", on=FRI),
    ),
    (
        """How long do I sleep on average? | What is my average daily sleep time? | How many hours a day do I
        sleep? | On average, how much time do I spend sleeping each day? | How much do I sleep per night? |
        What is the average amount of time I spend sleeping per day? | How long do I usually sleep?""",
        scan.time("sleeping") / 7,
    ),
    (
        """What is the average length of my meetings? | How long does a meeting usually last? | How long is my
        average meeting?""",
        scan.time("meeting") / 3,
    ),
    ("How long did I cook each day?", [scan.time("cooking", on=day) for day in WEEK]),
    (
        """How long was my longest walk? | What was the longest time I spent walking at once? | What's the
        duration of my longest walking session?""",
        longest("walking")["end_time"] - longest("walking")["time"],
    ),
    ("How long did I sleep last night?", scan.time("sleeping", on=SAT, hours=(18, 34))),
    (
        """How much more time did I spend sleeping than eating? | How much longer did I sleep than eat? | What
        is the difference in time between sleeping and eating?""",
        scan.time("sleeping") - scan.time("eating"),
    ),
    (
        """What percentage of Monday did I spend at home? | What proportion of my time was spent at home on
        Monday?""",
        scan.time("home", on=MON) / timedelta(1) * 100,
    ),
    (
        """How many times did I eat? | How often do I eat? | How many meals did I have? | How frequently did I
        eat? | What is the number of times I ate? | On how many occasions did I eat? | How many eating
        sessions did I have? | How many different times was I eating this week? | Count how many times I ate.
        | How many instances of eating were there? | how many time did i eat | What is the frequency of my
        eating?""",
        scan.count("eating"),
    ),
    (
        """How many meetings did I have? | How many meetings did I attend this week? | How often was I in a
        meeting?""",
        3,
    ),
    (
        """How many times did I go to the gym? | How often did I visit the gym? | How many gym visits did I
        have? | How many trips to the gym did I make?""",
        2,
    ),
    (
        "How many times did I go outside on Monday? | How many times did I go out on Monday?",
        len(scan.arrivals("outside", MON)),
    ),
    ("How many times did I leave home? | How often did I leave the house?", 7),
    ("How many times a day do I eat? | How often do I eat per day on average?", scan.count("eating") / 7),
    (
        """How many days did I go to school? | On how many days was I at school? | How many days a week do I
        go to school? | How many days of the week did I attend school? | How many days out of the week am I at
        school?""",
        4,
    ),
    ("How many times was I at home on Saturday?", 2),
    ("How many times did I go home on Saturday?", 1),
    ("What was my average daily sleep?", scan.time("sleeping") / 7),
    ("How many days did I not exercise? | How many days did I skip the gym?", 5),
    (
        "How many different places did I visit on Monday? | How many locations was I at on Monday?",
        len(scan.places(on=MON)),
    ),
    (
        "How many different activities did I do on Friday? | How many activities did I do on Friday?",
        len(scan.events(on=FRI)),
    ),
    (
        "On how many days did I walk for more than an hour?",
        sum(scan.time("walking", on=day) > timedelta(hours=1) for day in WEEK),
    ),
    ("How many times did I run at school? | How many times did I bike on Monday?", 0),
]

WHETHER = [
    (
        """Did I exercise on Tuesday? | Did I do any exercise Tuesday? | Was I at the gym on Tuesday? | Have I
        ever been to the gym? | Did I go for a run today? | Did I get any exercise this week? | Is there any
        time I was outside? | Tell me whether I cooked. | Did I spend any time grooming on Monday? | Did I eat
        every day? | Do I sleep each day? | Did I eat at least once a day? | Did I sleep more than 5 hours
        every day? | Did I exercise at least twice this week? | Did I sleep for over 6 hours on Tuesday? | Did
        I go to school on more than 3 days? | Was there a day I didn't groom? | Are there any days when I did
        not walk? | Did I walk and run on Tuesday? | Did I bike on both Tuesday and Friday? | Was I asleep at
        3 am on Thursday? | Did I spend more time sleeping than eating? | Do I sleep more than I walk? | Did I
        walk less than I slept? | Was I at home longer than at school? | Did I eat more often than I
        exercised? | Did I walk more on Monday than on Friday? | Did I spend most of my time at home? | Did I
        wake up before 8 am on Monday? | Did I run after exercising on Sunday? | Did I have a meeting on
        Monday morning or afternoon? | Did I leave the house on Saturday? | Am I at home? | Did I eat while at
        work? | Did I sleep at all on Monday? | Do I exercise during the week? | Did I run on any day? | Did
        sleeping take me longer than cooking my food?""",
        True,
    ),
    (
        """Did I exercise on Monday? | Did I go to school on the weekend? | Was I at work on Friday? | Did I
        groom every day? | Do I go to the gym daily? | Did I exercise more than twice? | Did I exercise 3
        times? | Did I sleep less than 2 hours on Monday? | Did I walk and bike on Friday? | Did I bike on
        Tuesday and Wednesday? | Was I outside at midnight on Tuesday? | Did I spend more time eating than
        sleeping? | Did I spend more time at school compared to home? | Was there a day when I didn't eat? |
        Did I wake up before 5 am on Tuesday? | Did I groom after walking on Monday? | Did I cook at school? |
        Am I at the gym right now? | Did I exercise at least five days this week? | Did I run for 3 hours or
        more?""",
        False,
    ),
]

WHICH = [
    (
        """Which days did I exercise? | On which days have I participated in exercise? | On what days did I go
        to the gym? | What days of the week do I work out? | List the days when I ran. | What day did I
        exercise? | Which dates did I visit the gym? | What are the days I went running? | On which days did I
        both exercise and run? | Which days did I spend time at the gym?""",
        {TUE, SUN},
    ),
    (
        """Which days did I not go to school? | What days didn't I do lab work? | On which days was I not at
        school? | Which days had no lab work? | What days did I skip school? | Which days did I go without lab
        work?""",
        {FRI, SAT, SUN},
    ),
    (
        """Which day did I cook the most? | On what day did I spend the most time cooking? | What day did I
        cook the longest? | Which day had the most cooking? | What day of the week do I do the most cooking? |
        Which day has the highest amount of cooking time? | What day did I spend the longest time cooking? |
        When did I cook the most? | Which day did I spend more time cooking? | What is the day that I cooked
        the most?""",
        most(WEEK, lambda day: scan.time("cooking", on=day)),
    ),
    (
        """Which day did I sleep the least? | What day did I get the least amount of sleep? | On which day did
        I sleep the fewest hours?""",
        most(WEEK, lambda day: scan.time("sleeping", on=day), min),
    ),
    (
        """Which day did I eat the most times? | On which day did I eat most often? | What day did I eat most
        frequently?""",
        most(WEEK, lambda day: scan.count("eating", on=day)),
    ),
    (
        "On which day was my longest walk? | What day did I have the longest walking session?",
        longest("walking")["time"].date(),
    ),
    ("What was the last day I went to school? | Which day did I last do lab work?", THU),
    (
        "Which day did I wake up the earliest?",
        min(WEEK, key=lambda day: scan.of("sleeping", on=day)[0]["end_time"].time()),
    ),
    ("Did I walk more on Monday or Friday? | Which day did I walk more, Monday or Friday?", MON),
    (
        """What did I do the most? | Which activity took up most of my time? | What activity do I spend the
        most time on? | What did I spend the majority of my time doing on Monday? | What is my most time
        consuming activity? | Do I sleep or eat more? | Between eating and sleeping, which did I do the most?
        | What did I do more, eating or sleeping? | Which took longer, sleeping or cooking? | Which did I do
        the most: eating, sleeping or walking? | What was I doing at 3 am on Tuesday? | What was I doing today
        at 11:30 pm? | What activity did I do the longest on Tuesday? | What was my main activity on Monday? |
        What was the last thing I did on Monday? | Was more time spent on eating or on sleeping?""",
        "sleeping",
    ),
    (
        "What did I do the least on Monday? | Which activity did I spend the least time on on Monday?",
        most(scan.events(on=MON), lambda e: scan.time(e, on=MON), min),
    ),
    (
        """What activity did I do most often? | What is my most frequent activity? | What's my most common
        activity?""",
        most(ALL, scan.count),
    ),
    (
        "Besides sleeping, what did I do the most? | What did I do most other than sleep?",
        most(set(ALL) - {"sleeping"}, scan.time),
    ),
    (
        """What did I do on Friday? | What activities did I do on Friday? | List my activities for Friday. |
        What happened on Friday? | What was I up to on March 6? | What did my day look like on Friday? | What
        kinds of things did I do Friday? | Summarize what I did on Friday.""",
        set(scan.events(on=FRI)),
    ),
    (
        """What did I do at the gym? | What activities do I do when I'm at the gym? | When I was at the gym,
        what did I do?""",
        {"exercising"},
    ),
    (
        "What did I do on Monday morning? | What was I doing in the morning on Monday?",
        set(scan.events(on=MON, hours=(5, 12))),
    ),
    ("What activities did I not do on Friday?", set(ALL) - set(scan.events(on=FRI))),
    (
        "What do I do every day? | Which activities did I do daily?",
        {e for e in ALL if len(scan.days(e)) == 7},
    ),
    (
        """What did I do after exercising? | What do I usually do after I work out? | What activity follows
        exercising? | What did I do after leaving the gym on Sunday? | After the gym, what did I do? | What
        did I do right after I finished exercising?""",
        {"running"},
    ),
    (
        """What do I usually do before a meeting? | What did I do before my meeting on Monday? | What did I do
        before going to work on Monday?""",
        {"walking"},
    ),
    (
        """What did I do after waking up on Monday? | What was the first thing I did after I woke up on
        Tuesday?""",
        {"grooming"},
    ),
    ("Where did I go after the gym?", {"outside"}),
    (
        """Where do I spend most of my time? | Which location did I spend the most time at? | Where am I
        usually? | Where was I at 2 am on Friday? | Where am I? | Was I at school or at home more? | Where do
        I eat the most? | Where did I spend more time, at home or at work? | What place was I at the
        longest?""",
        "home",
    ),
    (
        """Where did I eat? | Where am I when I eat? | In which places do I eat? | Where was I when I was
        eating?""",
        {"home", "main workplace"},
    ),
    (
        "Where did I go on Tuesday? | Which places did I visit on Tuesday? | Where was I on Tuesday?",
        set(scan.places(on=TUE)),
    ),
    ("Did I spend less time sleeping or running?", "running"),
    (
        """Do I groom more in the morning or in the evening? | What time of day do I groom the most? | In
        which part of the day do I usually groom?""",
        "morning",
    ),
    ("Did I eat or groom first on Monday?", "grooming"),
]

WHEN = [
    (
        """When did I last exercise? | When was the last time I worked out? | What time did I exercise today?
        | When was my most recent workout? | At what time did I start exercising on Sunday? | What was the
        last time I exercised?""",
        scan.starts("exercising")[-1],
    ),
    (
        """When did I first eat on Wednesday? | What time was my first meal on Wednesday? | What is the
        earliest time I ate on Wednesday?""",
        scan.starts("eating", on=WED)[0],
    ),
    (
        """What time did I wake up on Thursday? | When did I get up Thursday? | What time did I stop sleeping
        on Thursday?""",
        scan.of("sleeping", on=THU)[0]["end_time"],
    ),
    (
        """What time did I go to bed on Monday? | When did I fall asleep on Monday night? | What time did I go
        to sleep on Monday?""",
        scan.starts("sleeping", on=MON)[-1],
    ),
    (
        """When did I get home on Monday? | What time did I arrive home on Monday? | When did I return home on
        Monday?""",
        scan.arrivals("home", MON)[0],
    ),
    (
        """What time did I get to work on Tuesday? | When did I go to work on Tuesday? | When did I arrive at
        my workplace on Tuesday?""",
        scan.arrivals("main workplace", TUE)[0],
    ),
    ("What time did I leave school on Monday?", scan.of("school", on=MON)[-1]["end_time"]),
    (
        "When did I finish my meeting on Monday? | What time did my meeting end on Monday?",
        scan.of("meeting", on=MON)[0]["end_time"],
    ),
    ("When did I exercise? | At what times did I exercise?", scan.starts("exercising")),
    ("How long ago did I last run? | How long has it been since I ran?", NOW - scan.starts("running")[-1]),
]

DECLINED = """How long did I swim? | How long did I work? | Did I walk enough? | What did I eat on Monday? |
    Who did I meet? | How far did I run? | Did I eat lunch? | When and where did I run? | Should I exercise
    more? | How long did I talk? | Did I walk more? | Do I usually walk? | How long did I sit with friends? |
    Didn't I walk on Monday? | How long did I not sleep? | Did I walk at 3? | What is the weather? | walking |
    Did I sleep the most? | Did I only walk on Monday? | Did I eat before or after the gym? | How long after
    waking did I eat? | Did I walk to school on Friday? | How much time passed between eating and sleeping? |
    How long between eating and sleeping? | Did I eat out? | How long did I walk? And run? | What did I watch
    on TV? | How long was I awake? | Did I go from home to school? | What did I cook? | Which day was I the
    most active? | Why did I walk on Monday?"""


def test_weekdays_are_those_of_the_week_that_is_named(local):
    local.observe_many(diary())
    wordings = (
        "Last week, did I walk more on Monday or Friday? | Did I walk more on Monday or Friday last week?"
    )
    check(
        local, [(wordings, MON), ("From what time to what time did I run?", None)], NOW + timedelta(hours=9)
    )


def test_an_average_is_of_one_span_or_of_a_day(local):
    local.observe_many(diary())
    walks = [row for row in scan.rows if "walking" in row["events"]]
    cases = [
        (
            "On average, how long are my walks? | How long is my average walk?",
            scan.time("walking") / len(walks),
        ),
        (
            "How long do I walk on average? | How long am I walking on average?",
            scan.time("walking") / len(WEEK),
        ),
    ]
    check(local, cases, NOW)


def test_wordings_of_a_diary(mem):
    mem.observe_many(diary())
    check(
        mem,
        [*AMOUNTS, *WHETHER, *WHICH, *WHEN, ("Was I at home all day on Monday?", False), (DECLINED, None)],
        NOW,
    )
