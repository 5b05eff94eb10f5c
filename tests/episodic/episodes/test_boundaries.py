import random

import pytest

import graphmem
from tests.days import at, doing


@pytest.fixture
def local():
    with graphmem.open(":memory:") as mem:
        yield mem


def walk(places, every):
    return [{"time": at(second=i * every), "location": place} for i, place in enumerate(places)]


def episodes(mem, observations):
    mem.observe_many(observations)
    mem.freeze()
    return mem.episodes.list_all()


def test_a_move_after_minutes_closes_the_episode_at_once(mem):
    mem.observe_many(walk(["Kitchen"] * 4, every=60))
    frozen = mem.observe(time=at(minute=4), location="Hall").frozen
    assert (frozen.location_label, frozen.step_count, frozen.boundary_reason) == (
        "Kitchen",
        4,
        "location_change",
    )


def test_a_move_in_a_dense_stream_is_cut_where_it_began_once_it_has_held(mem):
    observations = walk(["Kitchen"] * 30 + ["Hall"] * 10, every=10)
    assert mem.observe_many(observations[:35]).frozen == 0
    found = episodes(mem, observations[35:])
    assert [(e.location_label, e.start_time, e.step_count) for e in found] == [
        ("Kitchen", at(), 30),
        ("Hall", at(minute=5), 10),
    ]


@pytest.mark.parametrize("every", [1, 5, 30, 60, 120])
def test_an_hour_of_flicker_is_one_episode(local, every):
    assert len(episodes(local, walk(["Kitchen", "Hall"] * (1800 // every), every))) == 1


def test_stray_readings_make_no_episode_and_hide_no_move(local):
    rng = random.Random(0)
    rooms = ["Kitchen", "Hall", "Office"]
    places = [rng.choice(rooms) if rng.random() < 0.05 else room for room in rooms for _ in range(900)]
    found = episodes(local, walk(places, every=1))
    assert [e.location_label for e in found] == rooms
    assert all(abs((e.start_time - at(minute=15 * i)).total_seconds()) < 30 for i, e in enumerate(found))


def test_a_short_first_stay_is_split_off_once_the_next_has_lasted(local):
    found = episodes(local, walk(["Hall"] * 2 + ["Kitchen"] * 30, every=10))
    assert [(e.location_label, e.step_count) for e in found] == [("Hall", 2), ("Kitchen", 30)]


def test_one_observation_can_confirm_a_move_and_make_another(local):
    local.observe_many(walk(["Kitchen"] * 10 + ["Hall"], every=10))
    local.observe(time=at(hour=1), location="Office")
    assert [e.location_label for e in local.episodes.list_all()] == ["Kitchen", "Hall"]


def test_without_hysteresis_every_move_cuts(open_space):
    mem = open_space(settings={"hysteresis_seconds": 0})
    assert len(episodes(mem, walk(["Kitchen", "Hall"] * 3, every=2))) == 6


def test_silence_counts_from_the_end_of_the_last_observation(local):
    sleep = [doing("sleep", "Bedroom", at(), 600), {"time": at(hour=20), "location": "Bedroom"}]
    found = episodes(local, [*sleep, {"time": at(day=2), "location": "Bedroom"}])
    assert [(e.step_count, e.boundary_reason) for e in found] == [(2, "silence"), (1, "manual")]


def test_a_lasting_new_event_after_a_lull_starts_an_episode(local):
    washes = [doing("wash", "Bathroom", at(minute=minute), 2) for minute in (0, 5)]
    found = episodes(local, [*washes, doing("shower", "Bathroom", at(minute=10), 8)])
    assert [(e.step_count, e.boundary_reason) for e in found] == [(2, "new_activity"), (1, "manual")]


def test_a_conversation_is_one_episode(local):
    turns = [{"time": at(minute=i), "actor": "AB"[i % 2], "text": f"Turn {i}"} for i in range(80)]
    assert len(episodes(local, turns)) == 1


def test_a_run_of_surprises_cuts_once(mem):
    mem.observe_many({"time": at(second=i), "events": ["tick"]} for i in range(100))
    usual = mem.observe(time=at(minute=2), events=["tick"])
    alarm = mem.observe(time=at(minute=3), events=["alarm"])
    assert usual.surprise < 0.05 < 0.95 < alarm.surprise
    assert (alarm.unexpected, alarm.frozen.boundary_reason) == (["alarm"], "surprise")
    assert mem.observe(time=at(minute=4), events=["siren"]).frozen is None


@pytest.mark.parametrize(
    ("odd", "unexpected"),
    [
        ({"location": "Office", "entities": ["Mug"]}, ["Mug"]),
        ({"location": "Kitchen", "entities": [{"label": "Mug", "present": False}]}, ["Mug"]),
        ({"location": "Kitchen", "entities": [{"label": "Mug", "state": "broken"}]}, ["Mug"]),
        ({"location": "Cellar"}, ["Cellar"]),
    ],
)
def test_a_step_names_what_was_unexpected(local, odd, unexpected):
    for day in range(20):
        step = local.observe(
            time=at(day, 8), location="Kitchen", entities=[{"label": "Mug", "state": "whole"}]
        )
        local.observe(time=at(day, 9), location="Office")
    assert (step.surprise, step.unexpected) == (0, [])
    step = local.observe(time=at(20, 8), **odd)
    assert step.surprise > 0.6
    assert step.unexpected == unexpected
