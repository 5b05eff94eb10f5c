import random

import pytest

import graphmem
from tests.households import ROOMS, THINGS, at, labels, wandering


def stays(found):
    return [(stay.location, stay.since, stay.until) for stay in found.history]


def test_where_gives_the_last_stay_and_those_before(mem):
    mem.observe(
        time=at(0), location="Kitchen", entities=[{"label": "Mug", "position": [1, 2], "confidence": 0.9}]
    )
    mem.observe(
        time=at(5), location="Kitchen", entities=[{"label": "Mug", "position": [4, 2], "confidence": 0.7}]
    )
    mem.observe(time=at(60), location="Office", entities=["Mug"])
    found = mem.where("mug")
    assert stays(found) == [("Kitchen", at(0), at(60)), ("Office", at(60), None)]
    assert (found.last, mem.where("Mug", limit=1).history) == (found.history[1], [found.last])
    assert (found.history[0].position, found.history[0].confidence) == ([4, 2], 0.7)
    earlier = mem.where("Mug", at=at(2))
    assert (stays(earlier), earlier.last.position) == ([("Kitchen", at(0), None)], [1, 2])
    assert mem.where("Mug", at=at(-1)).last is None
    with pytest.raises(graphmem.NotFound, match="Unicorn"):
        mem.where("Unicorn")


def test_usual_places_go_by_time_with_gaps_capped(mem):
    for day in range(3):
        for minute, place in [(0, "Table"), (10, "Sink"), (20, "Table"), (30, "Cupboard")]:
            mem.observe(time=at(minute, days=day), location=place, entities=["Bowl"])
    mem.observe(time=at(days=3), location="Garden", entities=["Bowl"])
    mem.observe(time=at(days=300), location="Sink", entities=["Bowl"])
    usual = mem.where("Bowl").usual
    assert [(r.label, r.count, r.seconds / 60) for r in usual] == [
        ("Cupboard", 3, 3 * 1410),
        ("Garden", 1, 1440),
        ("Table", 6, 60),
        ("Sink", 4, 30),
    ]
    assert sum(r.probability for r in usual) == pytest.approx(1)
    assert mem.where("Bowl").next[0].label == "Table"


def test_a_late_sighting_slots_into_history(mem):
    for minute, place in [(0, "Kitchen"), (2, "Kitchen"), (1, "Hall")]:
        step = mem.observe(time=at(minute), entities=[{"label": "Mug", "location": place}])
    assert step.events == []
    assert stays(mem.where("Mug")) == [
        ("Kitchen", at(0), at(1)),
        ("Hall", at(1), at(2)),
        ("Kitchen", at(2), None),
    ]


def test_looking_in_vain_ends_a_stay_only_where_it_was(mem):
    mem.observe(time=at(0), location="Kitchen", entities=[{"label": "Mug", "location": "Shelf"}])
    mem.observe(time=at(10), location="Office", entities=[{"label": "Mug", "present": False}])
    assert stays(mem.where("Mug")) == [("Shelf", at(0), None)]
    step = mem.observe(time=at(20), location="Kitchen", entities=[{"label": "Mug", "present": False}])
    assert (step.events, stays(mem.where("Mug"))) == (["Mug gone from Shelf"], [("Shelf", at(0), at(20))])
    assert (mem.contents("Shelf"), labels(mem.contents("Shelf", at=at(15)))) == ([], ["Mug"])
    episode = mem.freeze()
    assert (labels(episode.missing), episode.entities) == (["Mug"], [])


def test_contents_follow_part_of(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Door", {"label": "Mug", "location": "Shelf"}])
    mem.observe(time=at(9), location="Office", entities=["Desk"])
    mem.graph.add_node(graphmem.GraphNode(node_type="entity", label="Handle"))
    mem.graph.add_node(graphmem.GraphNode(node_type="location", label="Flat"))
    for part, whole in [("Shelf", "Kitchen"), ("Kitchen", "Flat"), ("Flat", "Kitchen"), ("Handle", "Door")]:
        mem.graph.link(part, "part_of", whole)
    assert [(s.label, s.location) for s in mem.contents("Flat")] == [
        ("Door", "Kitchen"),
        ("Mug", "Shelf"),
        ("Handle", "Kitchen"),
    ]
    with pytest.raises(graphmem.NotFound):
        mem.contents("Moon")


def test_where_and_contents_agree_with_a_plain_scan(mem):
    observations = list(wandering(200, seed=5, streams=("a", "b")))
    mem.observe_many(observations)
    for moment in random.Random(1).sample([o["time"] for o in observations[20:]], 4):
        truth = {
            e["label"]: o["location"] for o in observations if o["time"] <= moment for e in o["entities"]
        }
        assert {thing: mem.where(thing, at=moment).last.location for thing in THINGS} == truth
        assert {stay.label: room for room in ROOMS for stay in mem.contents(room, at=moment)} == truth


def test_changes_tell_four_kinds_apart(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Mug", "Keys", {"label": "Lamp", "state": "off"}])
    gone, lit = {"label": "Keys", "present": False}, {"label": "Lamp", "state": "on"}
    mem.observe(time=at(10), location="Kitchen", entities=["Cake", gone, lit])
    mem.observe(time=at(20), location="Office", entities=["Mug", "Desk"])
    assert [(c.label, c.kind, c.before, c.after) for c in mem.changes("Kitchen", since=at(1))] == [
        ("Keys", "vanished", "Kitchen", None),
        ("Lamp", "changed_state", "off", "on"),
        ("Cake", "appeared", None, "Kitchen"),
        ("Mug", "moved", "Kitchen", "Office"),
    ]
    assert labels(mem.changes(since=at(11))) == ["Mug", "Desk"]
    assert labels(mem.changes("Kitchen", since=at(1), until=at(20))) == ["Keys", "Lamp", "Cake"]


def test_an_episode_records_what_was_expected_but_missing(mem):
    for day in range(5):
        mem.observe(
            time=at(0, days=day), location="Hall", entities=["Mirror", "Coat"][: 1 if day == 4 else 2]
        )
        hall = mem.observe(time=at(30, days=day), location="Office").frozen
        assert labels(hall.missing) == (["Coat"] if day == 4 else [])


def test_the_timeline_filters_exactly_and_includes_the_open_frame(mem):
    for minute, state in [(0, "open"), (1, "closed"), (900, "open"), (902, "closed")]:
        mem.observe(time=at(minute), location="Kitchen", entities=[{"label": "Fridge", "state": state}])
    mem.observe(time=at(5), end_time=at(8), stream="b", location="Hall", entities=["Door"], events=["knock"])
    latest, first = mem.timeline(entity="Fridge", state="Open")
    assert (latest.time, latest.label, latest.episode_id) == (at(900), "Fridge closed → open", None)
    assert (first.time, first.episode_id) == (at(0), mem.episodes.list_all()[0].id)
    assert mem.timeline(state="open", limit=1) == [latest]
    (knock,) = mem.timeline(event="knock")
    assert (knock.end_time, knock.entities, knock.stream) == (at(8), ["Door"], "b")
    assert (
        mem.timeline(location="Hall")
        == mem.timeline(stream="b")
        == mem.timeline(since=at(2), until=at(900))
        == [knock]
    )
    assert mem.timeline(entity="Fridge", location="Hall") == mem.timeline(entity="Ghost") == []


def test_a_read_as_of_a_time_shows_nothing_later(mem):
    mem.observe_many({"time": at(n), "location": "Kitchen", "entities": ["Mug"]} for n in range(10))
    mem.observe(time=at(30), location="Office", entities=[{"label": "Mug", "state": "full"}])
    found = mem.where("Mug", at=at(4))
    assert (found.last.last_seen, found.last.until, found.state) == (at(4), None, None)
    assert (labels(found.usual), found.usual[0].seconds, found.next) == (["Kitchen"], 240, [])
    assert [o.end_time for o in mem.timeline(entity="Mug", until=at(4))] == [at(4)]


def test_a_period_holds_the_repeats_that_reach_into_it(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Mug"], events=["brew"])
    mem.observe_many({"time": at(n), "location": "Kitchen", "entities": ["Mug"]} for n in range(1, 10))
    for filters in ({}, {"entity": "Mug"}, {"location": "Kitchen"}, {"stream": "default"}):
        (found,) = mem.timeline(**filters, since=at(4), until=at(7))
        assert (found.time, found.end_time, found.events) == (at(4), at(7), [])
        assert mem.timeline(**filters, since=at(9, 1)) == []
        assert mem.timeline(**filters, since=at(4), until=at(4)) == []
    assert mem.timeline(event="brew", since=at(4)) == []


def test_a_period_holds_a_sighting_that_goes_on_while_others_change(mem):
    for n, state in enumerate(["on", "off", "on"]):
        mem.observe(time=at(n), location="Kitchen", entities=["Mug", {"label": "Lamp", "state": state}])
    assert [(o.time, o.end_time) for o in mem.timeline("Mug", since=at(1))] == [(at(1), at(2))]
    assert [o.time for o in mem.timeline(since=at(1))] == [at(2), at(1)]


def test_a_period_holds_a_place_in_which_a_sighting_from_elsewhere_goes_on(mem):
    mug = {"label": "Mug", "location": "Kitchen"}
    mem.observe(time=at(0), location="Hall", entities=[mug])
    mem.observe(time=at(2), location="Hall", entities=[mug, "Cat"])
    assert [(o.time, o.entities) for o in mem.timeline(location="Kitchen", since=at(1))] == [(at(1), ["Mug"])]


def test_slow_movement_is_not_taken_for_jitter(mem):
    mem.observe_many(
        {
            "time": at(seconds=10 * n),
            "location": "Hall",
            "entities": [{"label": "Cart", "position": [n / 5]}, "Cart"],
        }
        for n in range(20)
    )
    assert mem.where("Cart", at=at(0, 1)).last.position[0] <= mem.settings.position_tolerance
    assert mem.where("Cart").last.position == [3.8]


def test_a_stated_typical_place_is_usual_until_a_stay_is_known(mem):
    for kind, label in [("entity", "Mug"), ("location", "Shelf"), ("location", "Desk")]:
        mem.graph.add_node(graphmem.GraphNode(node_type=kind, label=label))
    mem.graph.link("Mug", "typical_in", "Desk", 1)
    mem.graph.link("Mug", "typical_in", "Shelf", 3)
    assert [(usual.label, usual.probability) for usual in mem.where("Mug").usual] == [
        ("Shelf", 0.75),
        ("Desk", 0.25),
    ]
    mem.observe(location="Sink", entities=["Mug"])
    assert [usual.label for usual in mem.where("Mug").usual] == ["Sink"]
