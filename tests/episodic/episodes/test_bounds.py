"""The graph grows no faster than the job needs."""

from itertools import permutations

import graphmem
from graphmem.engine.transactions.draft import Draft
from tests.households import at, labels


def test_a_button_whose_state_is_a_time_makes_one_event(mem):
    mem.observe_many(
        {"time": at(n), "entities": [{"label": "Bell", "state": at(n).isoformat()}]} for n in range(30)
    )
    assert labels(mem.graph.get_nodes_by_type("event")) == ["Bell changed"]
    assert (len(mem.changes()), mem.where("Bell").state, mem.check().problems) == (29, at(29).isoformat(), [])


def test_states_that_never_come_again_stop_making_events(local):
    local.observe_many(
        {"time": at(n), "entities": [{"label": "Radio", "state": f"song {n}"}]} for n in range(300)
    )
    events = labels(local.graph.get_nodes_by_type("event"))
    assert (len(events), events[0], events[-1]) == (64, "Radio song 0 → song 1", "Radio changed")


def test_past_many_pairs_of_places_a_move_names_only_where_it_led(local):
    rooms = [room for pair in permutations(range(20), 2) for room in pair]
    local.observe_many(
        {"time": at(n), "location": f"Bay {room}", "entities": ["Cart"]} for n, room in enumerate(rooms)
    )
    events = labels(local.graph.get_nodes_by_type("event"))
    assert (len(events), events[0]) == (64 + 20, "Cart moved from Bay 0 to Bay 1")
    assert {f"Cart moved to Bay {room}" for room in range(20)} < set(events)
    assert (local.changes()[-1].before, local.check().problems) == ("Bay 19", [])


def test_a_new_guid_is_not_compared_with_every_namesake(local, monkeypatch):
    looked_at, lookup = [], Draft.lookup
    monkeypatch.setattr(Draft, "lookup", lambda *key: looked_at.extend(found := lookup(*key)) or found)
    local.observe_many({"time": at(n), "entities": [{"label": "Chair", "guid": n}]} for n in range(300))
    assert len(looked_at) < 3 * len(local.graph.find("Chair")) == 900


def test_readings_make_few_episodes_unless_a_step_limit_is_chosen():
    readings = [{"time": at(n), "entities": [{"label": f"Sensor {n % 5}", "state": n}]} for n in range(1000)]
    for settings, episodes in [(None, 0), ({"step_limit": 200}, 4)]:
        with graphmem.open(":memory:", settings=settings) as mem:
            assert mem.observe_many(readings).frozen == episodes
            assert [o.state for o in mem.timeline()] == list(range(1000))[::-1]
