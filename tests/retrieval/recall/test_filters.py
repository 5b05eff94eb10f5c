"""Filters on notes, which act before ranking."""

import pytest

import graphmem
from tests.retrieval.recall.asking import ids, store_notes


@pytest.mark.parametrize(
    "wanted",
    [
        {"actor": "ana"},
        {"tags": ["Diet", "home"]},
        {"memory_type": "profile"},
        {"where": {"floor": 1.0}},
        {"where": {"kit": {"b": [2], "a": None}}, "tags": ["diet"]},
    ],
)
def test_a_filter_finds_a_note_that_better_matches_would_crowd_out(mem, wanted):
    mem.remember(
        "On Sundays there is sometimes tea as well",
        id="wanted",
        actor="Ana",
        tags=["diet", "home"],
        memory_type="profile",
        properties={"floor": 1, "kit": {"a": None, "b": [2]}},
    )
    other = {"text": "tea, Ana, home", "actor": "Bo", "tags": ["diet"], "properties": {"floor": True}}
    mem.remember_many([other] * 130)
    mem.facts.add("tea", "is", "hot")
    found = mem.recall("tea", k=3, **wanted)
    assert [note.id for note in found.notes] == ["wanted"] and found.facts == []


def test_filters_follow_corrections_and_know_an_actors_other_names(local):
    local.remember("tea", id="n", actor="Ana", properties={"floor": 1})
    assert ids(local, "tea", actor="Nobody") == ids(local, "tea", where={"floor": 2}) == []
    local.notes.correct("n", properties={"floor": 2})
    local.entities.add_name("Ana", "Mum")
    assert ids(local, "tea", actor="Mum", where={"floor": 2}) == ["n"]


@pytest.mark.parametrize("bad", [{"memory_type": "nice"}, {"where": "floor"}, {"actor": " "}, {"asker": 3}])
def test_a_bad_filter_is_refused(local, bad):
    with pytest.raises(graphmem.InvalidInput):
        local.recall("tea", **bad)


def test_an_exclusion_spares_a_note_that_names_only_a_longer_name(mem):
    mem.entities.create("Ana")
    mem.entities.create("Ana Maria")
    store_notes(mem, short="Ana drinks tea", long="Ana Maria drinks tea", both="Ana Maria made Ana tea")
    assert ids(mem, "tea", exclude=["Ana"]) == ["long"]
    assert ids(mem, "tea", exclude=["Ana Maria"]) == ["short"]
