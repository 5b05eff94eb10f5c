"""Where to look for something."""

import pytest

import graphmem
from tests.episodic.spatial.scenes import START, chair, looks

HOUR, DAY = 3600, 86_400


def see(mem, time, place, *things):
    mem.observe(time=START + time, location=place, entities=list(things))


def ranking(mem, name, **more):
    return [lead.label for lead in mem.search(name, **more)]


def test_the_last_place_comes_first_then_the_usual_one_and_a_miss_counts(mem, cli):
    for day in range(6):
        see(mem, day * DAY, "hall", "keys")
    see(mem, 5 * DAY + 60, "garage", "bike")
    see(mem, 5 * DAY + 120, "office", "keys")
    leads = mem.search("keys")
    assert [(lead.label, lead.basis) for lead in leads] == [
        ("office", "last_seen"),
        ("hall", "usual"),
        ("garage", "none"),
    ]
    assert sum(lead.probability for lead in leads) == pytest.approx(1)
    assert ranking(mem, "keys", at=START + 30 * DAY)[0] == "hall"
    see(mem, 5 * DAY + 180, "office", {"label": "keys", "present": False})
    assert cli(mem, "search", "keys")[0]["label"] == "hall"
    see(mem, 5 * DAY + 240, "hall", {"label": "keys", "present": False})
    assert ranking(mem, "keys")[0] == "garage"
    assert ranking(mem, "keys", at=START + 5 * DAY + 150)[0] == "office"


def test_the_time_of_day_counts(local):
    for day in range(8):
        see(local, day * DAY, "table", "mug")
        see(local, day * DAY + 10 * HOUR, "sink", "mug")
    firsts = [ranking(local, "mug", at=START + 12 * DAY + hours * HOUR)[0] for hours in (0, 10)]
    assert firsts == ["table", "sink"]


def test_what_was_never_seen_is_looked_for_among_its_like(local):
    assert local.search("fork") == []
    see(local, 0, "shelf", "board game", "atlas")
    see(local, 60, "drawer", {"label": "spoon", "category": "cutlery"}, "butter knife")
    see(local, 120, "shed", "rake")
    see(local, 130, "shed", {"label": "fork", "category": "cutlery", "present": False})
    firsts = [ranking(local, name)[0] for name in ("fork", "bread knife", "card games", "leaf rakes")]
    assert firsts == ["drawer", "drawer", "shelf", "shed"]
    assert local.search("fork")[0].reason == "spoon, which is like it, was there"
    assert {(lead.basis, round(lead.probability, 2)) for lead in local.search("zebra")} == {("none", 0.33)}
    assert local.search("fork", at=START + 30)[0].basis == "none"
    see(local, 180, "drawer", {"label": "fork", "present": False})
    assert ranking(local, "fork")[0] == "shelf"


def test_an_embedder_knows_what_is_alike():
    class Meanings:
        name = "meanings"

        def embed(self, texts):
            return [[text in ("fork", "spoon"), text == "rake", 0.1] for text in texts]

    with graphmem.open(":memory:", embedder=Meanings()) as mem:
        see(mem, 0, "shed", "rake")
        see(mem, 60, "drawer", "spoon")
        assert ranking(mem, "fork") == ["drawer", "shed"]


def test_of_two_likely_places_the_nearer_comes_first(local):
    local.observe_many(looks(0, chair(2, 0)) + looks(100, chair(42, 0), pose=(40, 0, 0)))
    assert local.search("chair", [1, 0])[0].position == [2, 0]
    assert local.search("chair", "place 2")[0].position == [42, 0]
    with pytest.raises(graphmem.NotFound):
        local.search("chair", "attic")
