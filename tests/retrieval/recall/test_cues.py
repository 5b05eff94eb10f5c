"""Neighbours, links, actors, dates, filters and structured cues, beside words."""

from datetime import date

import pytest

import graphmem
from graphmem.engine.text.dates import dates_in
from tests.retrieval.recall.asking import ids, store_notes, talk


def test_an_answer_is_found_by_the_words_of_its_question(mem):
    talk(mem, "2026-02-01T09", x="Bo: Nice weather", y="Ana: Indeed")
    talk(mem, "2026-02-02T10", q="Bo: Which instrument do you play?", a="Ana: The cello, since I was six")
    found = mem.recall("Which instrument does Ana play?")
    assert found.notes[0].id == "a"
    assert (found.why["a"].node_ids, found.why["a"].edge_types) == (["q", "a"], ["next"])
    assert "a" not in ids(mem, "instrument", hops=0) + ids(mem, "instrument", edge_weights={"next": 0})


def test_words_do_not_spread_to_another_stream(local):
    local.observe(id="q", text="Which instrument do you play?", stream="one")
    local.observe(id="elsewhere", text="The cello", stream="two")
    assert ids(local, "instrument") == ["q"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_question_follows_links_through_what_notes_name(mem, order):
    notes = [
        {"id": "film", "about": ["Glass Harbour"], "text": "Glass Harbour is a film directed by Ines Varga."},
        {"id": "director", "about": ["Ines Varga"], "text": "She was born in Tarnow Mills."},
        {"id": "town", "text": "The Orla flows through Tarnow Mills, a river town."},
        *({"id": f"decoy{n}", "text": f"Someone was born by river number {n}."} for n in range(8)),
    ]
    mem.remember_many(notes[::order])
    question = "Which river passes the town where the director of Glass Harbour was born?"
    found = mem.recall(question, k=3)
    assert {note.id for note in found.notes} == {"film", "director", "town"}
    assert found.why["director"].labels[1] == "Ines Varga"
    assert "director" not in ids(mem, question, k=3, hops=0)


def test_a_name_that_two_notes_share_links_them_and_explains_the_link(local):
    store_notes(local, a="The mayor is Ines Varga", b="Ines Varga studied optics", c="Someone else runs")
    found = local.recall("What is the mayor's profession?")
    assert [note.id for note in found.notes] == ["a", "b"]
    assert "which shares the name “Ines Varga” with" in found.why["b"].text


def test_a_named_actor_is_a_cue_for_what_they_said(local):
    talk(local, "2026-02-01T10", ana="Ana Silva: I adopted a cat")
    talk(local, "2026-02-02T10", bo="Bo: I adopted a dog, Ana")
    assert ids(local, "What did Ana adopt?")[0] == "ana"
    assert ids(local, "What did Bo adopt?")[0] == "bo"


def test_relative_dates_resolve_in_the_spaces_zone_against_now(open_space):
    mem = open_space(timezone="Asia/Tokyo")
    # In UTC the second and third fall on one day.
    times = {"week": "2026-03-04T12:00", "yesterday": "2026-03-10T23:30", "today": "2026-03-11T03:30"}
    mem.remember_many({"id": id_, "text": "I ate noodles", "time": time} for id_, time in times.items())
    now = "2026-03-10T19:00:00Z"
    assert ids(mem, "What did I eat yesterday?", now=now)[0] == "yesterday"
    assert ids(mem, "What did I eat today?", now=now)[0] == "today"
    assert ids(mem, "What did I eat last week?", now=now)[0] == "week"
    assert ids(mem, "noodles on 4 March 2026")[0] == "week"
    assert ids(mem, "yesterday", now=now) == ["yesterday"]


def test_without_now_a_relative_date_goes_by_the_clock(local):
    local.remember("I ate soup", id="recent")
    local.remember("I ate soup", id="old", time="2001-01-01")
    assert ids(local, "in the last 3 days") == ["recent"]


def test_a_relative_date_in_a_note_resolves_against_the_notes_own_time(local):
    local.remember("I saw the dentist two weeks ago", id="told", time="2026-03-20")
    local.remember("I saw a film", id="other", time="2026-03-20")
    assert ids(local, "5 March 2026") == ["told"]


def test_a_date_selects_episodes_that_have_no_text(local):
    episodes = []
    for day in (1, 2, 3):
        local.observe(time=f"2026-03-0{day}T08:00", location="Kitchen", entities=["Kettle"])
        episodes.append(local.freeze().id)
    for cue in ("what happened yesterday?", "kettle yesterday"):
        assert local.recall(cue, now="2026-03-03T12:00").episodes[0].id == episodes[1]


@pytest.mark.parametrize(
    ("words", "first", "end"),
    [
        ("the day before yesterday", "2026-03-09", "2026-03-10"),
        ("last week", "2026-03-02", "2026-03-09"),
        ("last weekend", "2026-03-07", "2026-03-09"),
        ("last Wednesday", "2026-03-04", "2026-03-05"),
        ("on Monday", "2026-03-09", "2026-03-10"),
        ("next month", "2026-04-01", "2026-05-01"),
        ("three days ago", "2026-03-08", "2026-03-09"),
        ("the past week", "2026-03-05", "2026-03-12"),
        ("on 2024-02-29", "2024-02-29", "2024-03-01"),
        ("2024年2月9日", "2024-02-09", "2024-02-10"),
        ("May 3rd, 2023", "2023-05-03", "2023-05-04"),
        ("in December", "2025-12-01", "2026-01-01"),
        ("in 1999", "1999-01-01", "2000-01-01"),
    ],
)
def test_a_date_means_these_days_on_a_wednesday(words, first, end):
    found = dates_in(words, date(2026, 3, 11))
    assert [(dated.first.isoformat(), dated.end.isoformat()) for dated in found] == [(first, end)]


@pytest.mark.parametrize("words", ["you may march", "room 2024", "2026-13-45", "my last name"])
def test_words_that_only_look_like_dates_are_none(words):
    assert dates_in(words, date(2026, 3, 11)) == []


def test_dates_at_the_calendars_ends_raise_nothing(local):
    local.observe(text="999 years ago, and next year", time="0002-01-01")
    local.observe(text="next year, in December", time="9998-12-31")
    local.freeze()
    for now in ("0002-01-01", "9998-12-31"):
        assert local.recall("999 years ago, last year, next year, in December", now=now).notes


def visit(mem, place, day, **seen):
    mem.observe(id=place, time=f"2026-03-0{day}T08:00", location=place, text="The battery is low", **seen)


@pytest.mark.parametrize("last_is_frozen", [True, False])
def test_words_combine_with_a_location_and_with_an_exclusion(mem, last_is_frozen):
    for day, place in enumerate(["Garage", "Attic", "Kitchen"], start=1):
        visit(mem, place, day)
    if last_is_frozen:
        mem.freeze()
    for place in ("Garage", "Kitchen"):
        assert ids(mem, "battery", location=place)[0] == place
        assert set(ids(mem, "battery", exclude=[place])) == {"Garage", "Attic", "Kitchen"} - {place}
    assert mem.recall("battery", location="Garage").episodes[0].location_label == "Garage"


def test_words_and_a_frame_find_the_episode_that_fits_both(local):
    episodes = {}
    for day, (thing, text) in enumerate(
        [("Drill", "it broke"), ("Drill", "all fine"), ("Mop", "it broke")], 1
    ):
        local.observe(time=f"2026-03-0{day}T08:00", entities=[thing], text=text)
        episodes[thing, text] = local.freeze().id
    local.observe(time="2026-03-05T08:00", entities=["Drill"])
    for text in ("it broke", "all fine"):
        assert local.recall(local.frame(), text=text).episodes[0].id == episodes["Drill", text]


def test_a_frame_of_talk_recalls_earlier_talk_on_its_subject(local):
    talk(local, "2026-03-01T10", wanted="Ana: The boiler leaks")
    talk(local, "2026-03-02T10", other="Ana: The film was good")
    talk(local, "2026-03-03T10", cue="Ana: Is the boiler mended?")
    found = local.recall(local.frame())
    assert found.notes[0].id == "wanted"
    assert found.episodes[0].note_ids == ["wanted"]
    assert "cue" not in found.scores


def test_a_period_hides_later_notes_even_from_paths(mem):
    talk(mem, "2026-03-01T10", early="Ana: Hello there", late="Bo: The quokka escaped")
    assert ids(mem, "quokka") == ["late", "early"]
    assert mem.recall("quokka", until="2026-03-01T10:01").scores == {}
    assert ids(mem, "quokka", stream="other") == []


def test_facts_are_found_by_their_words_while_they_hold(local):
    local.facts.add("Ana", "works at", "Observatory", since="2020-01-01", until="2022-01-01")
    local.facts.add("Ana", "works at", "Bakery", since="2022-01-01")
    local.facts.add("Bo", "plays", "Chess", since="2020-01-01")

    def labels(**period):
        found = local.recall("who works where?", **period)
        return [found.why[fact.id].labels[-1].split()[-1] for fact in found.facts]

    assert labels() == ["Bakery"]
    assert labels(until="2021-01-01") == ["Observatory"]
    assert sorted(labels(since="2021-01-01")) == ["Bakery", "Observatory"]


def test_a_cue_of_the_wrong_type_is_refused(local):
    with pytest.raises(graphmem.InvalidInput, match="cue"):
        local.recall(42)
