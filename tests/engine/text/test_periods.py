from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.engine.text.periods import UnclearTime, period_named, periods_in, rough_periods_in

# A Wednesday.
NOW = datetime(2026, 3, 11, 15, 30, tzinfo=UTC)
NEW_YORK = ZoneInfo("America/New_York")

PERIODS = """
between 10 and 14 July | 2025-07-10 | 2025-07-15
from 2026-01-10 to 2026-01-14 | 2026-01-10 | 2026-01-15
February 10-14 | 2026-02-10 | 2026-02-15
the 3rd to the 5th of March | 2026-03-03 | 2026-03-06
from December 28th through January third | 2025-12-28 | 2026-01-04
between May 3 and June 9, 2021 | 2021-05-03 | 2021-06-10
from March 1 to March 20 | 2026-03-01 | 2026-03-21
from January to February | 2026-01-01 | 2026-03-01
between Friday and Monday | 2026-03-06 | 2026-03-10
from Monday 9am to Tuesday 5pm | 2026-03-09T09:00 | 2026-03-10T17:00
before 10 July 2025 | | 2025-07-10
after 3 March | 2026-03-04 |
the day after 3 March | 2026-03-04 | 2026-03-05
the week before 8 March | 2026-03-01 | 2026-03-08
since Monday | 2026-03-09 |
until last Friday | | 2026-03-07
May eighth | 2025-05-08 | 2025-05-09
January twenty-first | 2026-01-21 | 2026-01-22
on the 20th | 2026-02-20 | 2026-02-21
yesterday morning | 2026-03-10T05:00 | 2026-03-10T12:00
yesterday evening | 2026-03-10T18:00 | 2026-03-11
this afternoon | 2026-03-11T12:00 | 2026-03-11T18:00
last night | 2026-03-10T18:00 | 2026-03-11T06:00
last night at 2 am | 2026-03-11T02:00 | 2026-03-11T02:00
Friday night | 2026-03-06T18:00 | 2026-03-07T06:00
at 2:00 pm on Friday | 2026-03-06T14:00 | 2026-03-06T14:00
on Friday at seven in the evening | 2026-03-06T19:00 | 2026-03-06T19:00
Thursday before 15:00 PM | 2026-03-05 | 2026-03-05T15:00
yesterday between 2 and 4 pm | 2026-03-10T14:00 | 2026-03-10T16:00
yesterday from 11 to 1 pm | 2026-03-10T11:00 | 2026-03-10T13:00
today between midnight and 1:00 AM | 2026-03-11 | 2026-03-11T01:00
Monday last week | 2026-03-02 | 2026-03-03
Monday 2 March | 2026-03-02 | 2026-03-03
in May last year | 2025-05-01 | 2025-06-01
last week | 2026-03-02 | 2026-03-09
over the last week | 2026-03-05 | 2026-03-12
the week before last | 2026-02-23 | 2026-03-02
over the weekend | 2026-03-07 | 2026-03-09
one hundred and one days ago | 2025-11-30 | 2025-12-01
in the past 2 hours | 2026-03-11T13:30 | 2026-03-11T15:30
half an hour ago | 2026-03-11T15:00 | 2026-03-11T15:00
the last 7 days | 2026-03-05 | 2026-03-12
past two weeks | 2026-02-26 | 2026-03-12
the past day | 2026-03-10T15:30 | 2026-03-11T15:30
the last 24h | 2026-03-10T15:30 | 2026-03-11T15:30
the last 1 hour 30 minutes | 2026-03-11T14:00 | 2026-03-11T15:30
the last hour and a half | 2026-03-11T14:00 | 2026-03-11T15:30
1.5 hours ago | 2026-03-11T14:00 | 2026-03-11T14:00
1 day and 2 hours ago | 2026-03-10T13:30 | 2026-03-10T13:30
2026-01-06T14:00+02:00 | 2026-01-06T12:00 | 2026-01-06T12:00
2026-01-06 14:00:00-05:00 | 2026-01-06T19:00 | 2026-01-06T19:00
2026-01-06 14:00-16:00 | 2026-01-06T14:00 | 2026-01-06T16:00
from 2026-01-06T12:00:00.5Z to 2026-01-06T13:00Z | 2026-01-06T12:00:00.5 | 2026-01-06T13:00
this time yesterday | 2026-03-10T15:30 | 2026-03-10T15:30
the same time last week | 2026-03-04T15:30 | 2026-03-04T15:30
this time last year | 2025-03-11T15:30 | 2025-03-11T15:30
since 10 pm | 2026-03-10T22:00 |
since noon | 2026-03-11T12:00 |
since 9 am yesterday | 2026-03-10T09:00 |
yesterday since 9 am | 2026-03-10T09:00 | 2026-03-11
at 2 am last night | 2026-03-11T02:00 | 2026-03-11T02:00
7 o'clock yesterday evening | 2026-03-10T19:00 | 2026-03-10T19:00
between 2 and 20 March | 2026-03-02 | 2026-03-21
from Monday to Friday | 2026-03-09 | 2026-03-14
between Monday and now | 2026-03-09 |
after 10 pm last night | 2026-03-10T22:00 | 2026-03-11T06:00
before 2 am last night | 2026-03-10T18:00 | 2026-03-11T02:00
so far today | 2026-03-11 | 2026-03-12
this week so far | 2026-03-09 | 2026-03-16
last month | 2026-02-01 | 2026-03-01
in 2025 | 2025-01-01 | 2026-01-01
2025-11 | 2025-11-01 | 2025-12-01
"""


@pytest.mark.parametrize("line", PERIODS.strip().splitlines())
def test_words_name_this_period(line):
    words, *edges = (part.strip() for part in line.split("|"))
    (period,) = periods_in(words, NOW, UTC)
    assert [period.since, period.until] == [
        datetime.fromisoformat(edge).replace(tzinfo=UTC) if edge else None for edge in edges
    ]
    assert period.stop == len(words) and words[: period.start] in (
        "",
        "the ",
        "from ",
        "on ",
        "at ",
        "in the ",
        "on the ",
        "over ",
        "over the ",
    )
    assert period.hours is None


@pytest.mark.parametrize(
    ("words", "hours", "weekdays"),
    [
        ("in the evenings", (18, 24), ()),
        ("at night", (22, 30), ()),
        ("from 11 pm to 2 am", (23, 26), ()),
        ("on weekends after noon", (12, 24), (5, 6)),
        ("on Mondays", None, (0,)),
    ],
)
def test_words_name_what_recurs(words, hours, weekdays):
    (period,) = periods_in(words, NOW, UTC)
    assert (period.hours, period.weekdays) == (hours and (hours[0] * 3600, hours[1] * 3600), weekdays)


@pytest.mark.parametrize(
    "words", ["from 3 to 5 people", "the last day I ran", "I am one", "she wants to march on"]
)
def test_numbers_and_words_that_only_look_like_times_are_none(words):
    assert periods_in(words, NOW, UTC) == []


@pytest.mark.parametrize(
    "words",
    [
        *("early March", "summer 2025", "the end of last month", "the first week of March", "3 pm EST"),
        *("2 weeks and 3 days ago", "1.5 days ago", "2 hours before noon", "the night before last"),
        *("30 February 2026", "2026-01-06T25:00", "yesterday at 3 o'clock", "half past 3 pm"),
        *("twenty past 3 pm", "the last 3 nights", "yesterday at 9", "14:00Z yesterday"),
        *("a week last Friday", "last month on the 5th"),
    ],
)
def test_a_phrase_that_is_read_only_in_part_is_refused(words, local):
    with pytest.raises(UnclearTime):
        periods_in(words, NOW, UTC)
    local.observe(time="2026-03-01", events=["barking"])
    assert not local.ask(f"How many times did barking happen {words}?", now=NOW).understood


@pytest.mark.parametrize(
    ("words", "now", "since", "hours"),
    [
        ("the last hour", "2026-03-08T03:20-04:00", "2026-03-08T01:20-05:00", 1),
        ("the last hour", "2026-11-01T01:20-05:00", "2026-11-01T01:20-04:00", 1),
        ("yesterday", "2026-03-09T12:00Z", "2026-03-08T00:00-05:00", 23),
        ("this time yesterday", "2026-03-08T09:00-04:00", "2026-03-07T09:00-05:00", 0),
        ("2026-11-01T06:30Z", "2026-12-01T00:00Z", "2026-11-01T01:30-05:00", 0),
        ("tonight", "2026-01-07T01:00-05:00", "2026-01-06T18:00-05:00", 12),
    ],
)
def test_periods_are_instants_in_the_speakers_zone(words, now, since, hours):
    (period,) = periods_in(words, datetime.fromisoformat(now), NEW_YORK)
    assert period.since.isoformat(timespec="minutes") == since
    assert (period.until - period.since, period.is_moment) == (timedelta(hours=hours), not hours)


def test_a_whole_text_is_one_period_or_none():
    assert period_named("6 pm", NOW, UTC).since == datetime(2026, 3, 11, 18, tzinfo=UTC)
    assert period_named("January", NOW, UTC).since == datetime(2026, 1, 1, tzinfo=UTC)
    assert [period_named(text, NOW, UTC) for text in ("yesterday or so", "not today", "Mondays")] == [
        None
    ] * 3


WORDS = """0 1 12 24 29 31 99 3rd 2024 2024-02-29 2024-1-1t25:00z 7:61 12:30 am pm noon midnight may february
between and from to - before after since the on at last next night morning weekend week monday mondays hour
ago twenty first hundred yesterday , İ"""


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join), st.datetimes())
def test_any_words_at_any_time_give_only_periods_that_go_forward(text, now):
    for period in rough_periods_in(text, now, NEW_YORK):
        assert period.start < period.stop
        assert period.length is None or period.since <= period.until
