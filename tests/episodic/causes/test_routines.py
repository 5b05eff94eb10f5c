"""Routines: what is found, how it is named, and how it follows the history."""

from datetime import timedelta

import pytest

import graphmem
from tests.episodic.causes.homes import BREAKFAST, breakfasts
from tests.households import at, labels


def learned(mem, days=21):
    mem.observe_many(breakfasts(range(days)))
    mem.learn()
    (routine,) = mem.routines()
    return routine


def test_a_routine_is_a_concept_with_parts_and_episodes(mem):
    routine = learned(mem)
    assert (routine.steps, len(routine.occurrences)) == (BREAKFAST, 15)
    assert routine.weekdays == ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
    assert abs(at().replace(hour=routine.start.hour, minute=routine.start.minute) - at()) < timedelta(
        minutes=8
    )
    first = [row["time"] for row in breakfasts([0])]
    assert (routine.occurrences[0].start, routine.occurrences[0].end) == (first[0], first[2])
    kinds = [edge.edge_type for edge in mem.graph.get_edges_to(routine.id)]
    assert (kinds.count("part_of"), kinds.count("related_to")) == (3, 15)
    assert {routine.label, "make toast"} <= set(labels(mem.recall("open fridge").nodes))


def test_a_round_through_several_rooms_is_a_routine(local):
    round_ = [(0, "Bedroom", "wake up"), (15, "Bathroom", "shower"), (40, "Kitchen", "coffee")]
    local.observe_many(
        {"time": at(minutes + (day * minutes + day) % 7, days=day), "location": room, "events": [event]}
        for day in range(7)
        for minutes, room, event in round_
    )
    local.learn()
    assert [each.steps for each in local.routines()] == [["wake up", "shower", "coffee"]]


def test_a_name_outlasts_learning_and_works_as_an_event(mem):
    routine = mem.name_routine(learned(mem, 12), "breakfast")
    mem.observe_many(breakfasts(range(12, 15)))
    for _ in ("before the next learn", "after it"):
        assert len(mem.spans(event="breakfast")) == len(mem.timeline(event="breakfast")) == 11
        assert mem.measure(event="breakfast")[0].count == 11
        assert mem.ask("When did I last have breakfast?").value == breakfasts([14])[0]["time"]
        assert mem.predict("breakfast").events[0].label == "walk"
        mem.learn()
    assert [(each.id, each.label) for each in mem.routines()] == [(routine.id, "breakfast")]
    assert mem.check().problems == []


def test_a_name_can_be_changed_and_taken_away_but_not_shared(local):
    routine = learned(local)
    with pytest.raises(graphmem.Conflict, match="already named"):
        local.name_routine(routine, "walk")
    with pytest.raises(graphmem.NotFound, match="no routine"):
        local.name_routine("walk", "stroll")
    local.graph.update_node(routine.id, label="brunch")
    assert len(local.spans(event="brunch")) == 15
    assert local.name_routine("brunch", "breakfast").named and local.graph.find("brunch") == []
    assert local.name_routine("breakfast", None).label == routine.label
    assert (local.graph.find("breakfast"), local.check().problems) == ([], [])


def test_an_occurrence_that_is_also_reported_by_the_name_counts_once(local):
    local.name_routine(learned(local, 4), "breakfast")
    rows = breakfasts([4])
    rows[1]["events"].append("breakfast")
    local.observe_many([*rows, {"time": at(days=5), "events": ["breakfast"]}])
    assert len(local.spans(event="breakfast")) == len(local.timeline(event="breakfast")) == 6


def test_a_routine_follows_forget_at_once(mem, exported):
    learned(mem)
    mem.forget(before=at(days=6))
    assert len(mem.routines()[0].occurrences) == 10
    mem.forget(entity="Fridge")
    (routine,) = mem.routines()
    assert (routine.steps, routine.occurrences[0].start) == (BREAKFAST[1:], breakfasts([7])[1]["time"])
    assert not any(b"fridge" in content.lower() for content in exported(mem).values())
    assert mem.check().problems == []
    mem.forget(before=at(days=17, minutes=-60))
    assert (mem.routines(), mem.check().problems) == ([], [])


def test_a_named_routine_stays_when_its_history_goes(local):
    local.name_routine(learned(local), "breakfast")
    local.forget(before=at(days=17, minutes=100))
    local.learn()
    assert [(each.label, len(each.occurrences)) for each in local.routines()] == [("breakfast", 1)]
    local.forget(before=at(days=30))
    local.learn()
    assert [(each.label, each.steps) for each in local.routines()] == [("breakfast", [])]
    assert (local.spans(event="breakfast"), local.check().problems) == ([], [])


def test_a_label_follows_the_renaming_of_a_step(local):
    learned(local)
    local.graph.update_node(local.graph.find("make toast")[0].id, label="grill bread")
    assert [(r.label, r.named) for r in local.routines()] == [
        ("open fridge, boil kettle, grill bread", False)
    ]
