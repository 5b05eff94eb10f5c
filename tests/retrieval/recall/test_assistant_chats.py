"""Ranking in chats between a user and an assistant, whatever the two are called."""

import pytest

from tests.retrieval.recall.asking import ids, store_notes, talk

ADVICE = "You could keep your budget for books small, as a budget for books helps you. " * 30


@pytest.mark.parametrize(("asker", "other"), [("user", "assistant"), ("assistant", "Kim")])
def test_what_the_asker_told_beats_long_replies_that_repeat_the_words(mem, asker, other):
    turns = {"told": f"{asker}: I raised my budget for books to $50, can you help me spend it?"}
    for number in range(12):
        turns |= {f"r{number}": f"{other}: {ADVICE}", f"u{number}": f"{asker}: I see, thank you"}
    talk(mem, "2026-02-01T09", **turns)
    assert ids(mem, "What is my budget for books?")[0] == "told"
    assert ids(mem, "What did you say about a budget for books?")[0].startswith("r")


def test_what_only_the_assistant_said_is_still_found_first(local):
    talk(
        local,
        "2026-02-01T09",
        a="user: I think I need my plans for my trip",
        b="bot: Your flight leaves at nine. You should pack your bag, and you need your passport.",
        c="user: Thanks, I will",
    )
    assert ids(local, "When does my flight leave?")[0] == "b"


@pytest.mark.parametrize("asker", ["Ana", "Bo"])
def test_i_means_the_asker(mem, asker):
    talk(mem, "2026-02-01T09", Ana="Ana: I adopted a cat")
    talk(mem, "2026-02-02T09", Bo="Bo: I adopted a dog")
    assert ids(mem, "What did I adopt?", asker=asker)[0] == asker
    assert max(mem.context("What did I adopt?", asker=asker).relevant, key=lambda p: p.score).id == asker


def test_a_request_brings_up_a_standing_preference(local):
    local.remember_many(f"A hotel in Rome, number {number}" for number in range(30))
    local.remember("I prefer a quiet hotel with a garden, far from any bars", id="liking")
    assert "liking" in ids(local, "Can you recommend a hotel in Rome?", k=3)[1:]
    assert "liking" not in ids(local, "Which hotel in Rome was it?", k=3)


def test_decay_and_edge_weights_act_on_notes(local):
    talk(local, "2026-02-01T09", match="Ana: The cello arrived", next="Bo: Wonderful")
    store_notes(local, mayor="The mayor is Ines Varga", linked="Ines Varga studied optics")

    def scores(cue, id_, edge, weights):
        by_decay = [local.recall(cue, decay=decay).scores[id_] for decay in (0.05, 0.2, 0.5)]
        return by_decay, [local.recall(cue, edge_weights={edge: weight}).scores[id_] for weight in weights]

    turns = scores("cello", "next", "next", (0.05, 0.2, 0.4))
    links = scores("the mayor's profession", "linked", "mentions", (0.02, 0.1, 0.3))
    assert all(low < middle < high for low, middle, high in (*turns, *links))


def test_among_peers_a_turn_that_tells_the_time_answers_when(local):
    for day, text in ((2, "I went skating two days ago"), (9, "I went skating with such joy")):
        local.observe(actor="Bo", text="I see", time=f"2026-02-{day:02}T10:00")
        local.observe(id=str(day), actor="Ana", text=text, time=f"2026-02-{day:02}T10:01")
    assert local.recall("When did Ana go skating?").notes[0].id == "2"
