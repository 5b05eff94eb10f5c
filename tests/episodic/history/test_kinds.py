"""Kinds of things: everyday words for their states, and people's zones."""

import pytest

from tests.households import at


def switch(mem, guid, *states, **fields):
    mem.observe_many(
        {"time": at(10 * n), "entities": [{"guid": guid, "label": "It", "state": state, **fields}]}
        for n, state in enumerate(states)
    )


@pytest.mark.parametrize(
    ("guid", "category", "states", "word", "minutes"),
    [
        ("binary_sensor.a", "door", ["off", "on", "off"], "open", 10),
        ("binary_sensor.a", "moisture", ["on", "on", "off"], "wet", 20),
        ("binary_sensor.a", "lock", ["on", "off", "off", "on"], "locked", 20),
        ("media_player.a", None, ["on", "playing", "paused", "off"], "on", 30),
        ("cover.a", "window", ["opening", "open", "closed"], "open", 20),
        ("climate.a", None, ["heat", "cool", "off"], "on", 20),
        ("person.a", None, ["Work", "not_home", "home"], "away", 20),
        # A gap between equal states is no second switching.
        ("light.a", None, ["on", "unavailable", "on", "off"], "on", 20),
    ],
)
def test_an_everyday_word_stands_for_the_states_of_a_kind(local, guid, category, states, word, minutes):
    switch(local, guid, *states, category=category)
    (row,) = local.measure("It", state=word)
    assert (row.count, row.seconds / 60) == (1, minutes)
    asked = local.ask({"want": "duration", "entities": ["It"], "state": word})
    assert asked.value.total_seconds() == row.seconds
    assert local.timeline("It", state=word)


def test_a_persons_zone_is_their_place(mem):
    switch(mem, "person.a", "home", "not_home", "Work")
    assert (mem.where("It").last.location, mem.where("It", at=at(5)).last.location) == ("Work", "home")
