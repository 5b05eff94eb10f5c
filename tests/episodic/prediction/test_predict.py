import json
from itertools import islice

import pytest

import graphmem
from benchmarks import doors
from tests.days import at, doing, labels, routine, routines
from tests.serving import run


def test_an_empty_space_predicts_nothing(mem):
    for likely in (mem.predict(), mem.predict(after="get up", at=at(), stream="robot")):
        assert (likely.events, likely.locations, likely.entities) == ([], [], [])


def test_after_gives_counts_and_the_delay_from_the_earlier_end(mem):
    mem.observe_many([*routines(3), routine(3)[0], doing("cook", "Kitchen", at(3, 9))])
    likely = mem.predict(after="Get Up")
    assert [(e.label, e.count, e.probability) for e in likely.events] == [
        ("shower", 3, 0.75),
        ("cook", 1, 0.25),
    ]
    assert likely.events[0].seconds == 600
    assert [(place.label, place.count) for place in likely.locations] == [("Bathroom", 3), ("Kitchen", 1)]


def test_after_takes_a_location_or_an_entity(mem):
    mem.observe_many(o | {"entities": ["Towel"] if o["events"] == ["shower"] else []} for o in routines(3))
    assert labels(mem.predict(after="Towel").events) == ["take pill"]
    likely = mem.predict(after="Bathroom")
    assert (labels(likely.events), labels(likely.locations)) == (["shower"], ["Kitchen"])
    assert [(e.label, e.count, e.probability) for e in likely.entities] == [("Towel", 3, 1)]


def test_at_favours_its_time_of_day(mem):
    mem.observe_many(routines(6))
    assert mem.predict(after="take pill", at=at(7, 8)).events[0].label == "cook"
    assert mem.predict(after="take pill", at=at(7, 21)).events[0].label == "go to bed"
    assert mem.predict(at=at(7, 18)).events[0].label == "cook"


def test_at_uses_nothing_later(mem):
    mem.observe_many([*routines(2), routine(2)[0]])
    then = [mem.predict(after, at=at(2, 7, 10)) for after in (None, "get up")]
    mem.observe_many([doing("sing", "Bedroom", at(2, 8)) | {"entities": ["Guitar"]}, *routine(3)])
    assert [mem.predict(after, at=at(2, 7, 10)) for after in (None, "get up")] == then
    assert (then[0].events[0].label, then[0].events[0].count) == ("shower", 2)


def test_the_lead_up_tells_apart_what_counts_cannot(mem):
    cycle = ["a", "hub", "b", "hub", "c", "hub"]
    mem.observe_many({"time": at(minute=i), "events": [cycle[i % 6]]} for i in range(60))
    for i in range(60, 66):
        likely = mem.predict().events
        assert likely[0].label == cycle[i % 6]
        assert sum(event.probability for event in likely) == pytest.approx(1)
        mem.observe(time=at(minute=i), events=[cycle[i % 6]])


def test_a_stream_follows_its_own_history_and_a_new_one_borrows(mem):
    for stream, drink in (("ana", "tea"), ("ben", "coffee")):
        events = ["wake", drink] * 3 + ["wake"]
        mem.observe_many({"time": at(hour=i), "events": [e], "stream": stream} for i, e in enumerate(events))
    mem.observe(time=at(1), events=["wake"], stream="guest")
    assert labels(mem.predict(stream="ana").events) == ["tea"]
    assert labels(mem.predict(after="wake", stream="ben").events) == ["coffee"]
    assert (
        labels(mem.predict(stream="guest").events) == labels(mem.predict("wake").events) == ["tea", "coffee"]
    )


def test_predictions_survive_a_restart(open_space):
    mem = open_space()
    for observation in routines(3):
        mem.observe(**observation)
        before = mem.predict()
    assert before.events[0].label == "get up"
    assert open_space(mem.name).predict() == before


def test_a_forgotten_episode_joins_nothing(mem):
    mem.observe_many(routines(2))
    mem.forget(episode=mem.episodes.list_by_location("Bathroom")[0].id)
    assert [(e.label, e.count) for e in mem.predict(after="get up").events] == [("shower", 1)]


def test_where_an_object_goes_next_depends_on_what_just_happened(mem):
    for day in range(21):
        task, place = ("cook", "Stove") if day % 3 == 2 else ("eat", "Table")
        mem.observe_many(
            [
                {"time": at(day, 8), "location": "Drawer", "entities": ["Spoon"]},
                {"time": at(day, 12), "events": [task]},
                {"time": at(day, 12, 5), "location": place, "entities": ["Spoon"]},
            ]
        )
    assert [(p.label, p.count) for p in mem.where("Spoon", at=at(20, 12, 1)).next] == [
        ("Stove", 6),
        ("Table", 14),
    ]
    assert mem.where("Spoon", at=at(19, 12, 1)).next[0].label == "Table"


def test_a_frame_recalls_episodes_with_the_same_content_and_hour(mem):
    def episode(day, hour, events):
        mem.observe_many(
            ({"time": at(day, hour, i), "events": [e]} for i, e in enumerate(events)), auto_freeze=False
        )

    ids = []
    for day, hour, events in [(0, 8, "ab"), (1, 20, "ab"), (2, 8, "aabbcdefgh"), (3, 8, "z")]:
        episode(day, hour, events)
        ids.append(mem.freeze().id)
    episode(4, 8, "ab")
    assert [e.id for e in mem.recall(mem.frame(), k=3).episodes] == ids[:3]


def test_the_command_line_predicts(tmp_path):
    store = tmp_path / "home.db"
    with graphmem.open(str(store)) as mem:
        mem.observe_many(routines(3))
    assert "shower" in run("predict", "--after", "get up", "--store", store).stdout
    assert json.loads(run("predict", "--json", "--store", store).stdout)["events"][0]["label"] == "get up"


@pytest.mark.parametrize("field", ["location", "state"])
def test_a_change_is_predicted_only_from_where_its_entity_is(mem, field):
    for hour, value in enumerate(["a", "b", "a", "b", "a", "b", "c"]):
        mem.observe(time=at(0, hour), entities=[{"label": "Mug", field: value}])
    assert mem.predict().events == mem.predict(at=at(1, 1)).events == []
    back = "Mug moved from b to a" if field == "location" else "Mug b → a"
    assert labels(mem.predict(at=at(0, 5)).events) == [back]


def test_a_state_holds_through_readings_until_a_late_report_replaces_it(mem):
    def report(hour, state):
        mem.observe(time=at(0, hour), entities=[{"label": "Mug", "state": state}])

    for hour, state in enumerate("ababab"):
        report(hour, state)
    for hour in (8, 9):
        report(hour, float(hour))
        assert labels(mem.predict().events) == ["Mug b → a"]
    assert labels(mem.predict(at=at(0, 4)).events) == ["Mug a → b"]
    assert labels(mem.predict().events) == ["Mug b → a"]
    report(7, "c")
    assert mem.predict().events == []


def test_a_home_of_doors_is_predicted_about_as_well_as_by_the_best_simple_rule():
    scores = doors.measure(seed=1, events=550, first=400)
    assert scores.pop("graphmem") >= max(scores.values()) - 0.01


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_mixture_depends_on_the_history_and_not_on_what_was_asked(open_space):
    mem = open_space()
    for row in islice(doors.walks(2), 40):
        mem.observe(**row)
        likely = mem.predict()
    assert open_space(mem.name).predict() == likely
