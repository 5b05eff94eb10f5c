from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pandas
import pytest

import graphmem
from graphmem import Episode
from tests.households import at, labels


def test_a_frame_accumulates_and_freezes(mem):
    assert (mem.frame(), mem.freeze()) == (None, None)
    mem.observe(time=at(0), location="Kitchen", entities=["Mug"], events=["brew"])
    mem.observe(time=at(0, 20), entities=[{"guid": "k-1", "label": "Kettle", "state": "on"}, "Mug"])
    frame = mem.frame()
    assert (frame.location_label, frame.step_count, labels(frame.events)) == ("Kitchen", 2, ["brew"])
    assert [(e.label, e.state) for e in frame.entities] == [("Mug", None), ("Kettle", "on")]
    episode = mem.freeze()
    assert (episode.source_acf_id, episode.boundary_reason) == (frame.id, "manual")
    assert (episode.start_time, episode.end_time, episode.entities) == (at(0), at(0, 20), frame.entities)
    assert mem.frame() is None
    assert mem.episodes.get(episode.id) == episode


def test_changes_of_state_and_place_are_events(mem):
    first = mem.observe(time=at(0), location="Kitchen", entities=["Mug", {"label": "Kettle", "state": "off"}])
    boiled = mem.observe(time=at(1), location="Kitchen", entities=[{"label": "Kettle", "state": "on"}])
    moved = mem.observe(time=at(20), location="Office", entities=["Mug"])
    assert (first.events, boiled.events) == ([], ["Kettle off → on"])
    assert moved.events == ["Mug moved from Kitchen to Office"]
    types = [node.properties["event_type"] for node in mem.graph.get_nodes_by_type("event")]
    assert types == ["state_change", "moved"]


def test_moving_on_closes_the_episode(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Mug"])
    step = mem.observe(time=at(10), location="Office", entities=["Desk"])
    assert (step.frozen.location_label, step.frozen.boundary_reason) == ("Kitchen", "location_change")
    assert labels(mem.frame().entities) == ["Desk"]


def test_a_flickering_location_does_not_shred_episodes(mem):
    rooms = ["Hall" if n % 7 == 3 else "Kitchen" for n in range(600)]
    mem.observe_many({"time": at(seconds=2 * n), "location": room} for n, room in enumerate(rooms))
    assert mem.freeze().location_label == "Kitchen"
    assert mem.episodes.count() == 1
    assert mem.graph.find("Hall")[0].properties["visit_count"] == rooms.count("Hall")


def test_a_long_silence_is_a_boundary(mem):
    mem.observe(time=at(0), location="Kitchen")
    assert mem.observe(time=at(12 * 60 + 1), location="Kitchen").frozen.boundary_reason == "silence"


def test_the_step_limit_is_a_boundary(open_space):
    mem = open_space(settings={"step_limit": 3})
    mem.observe_many({"time": at(seconds=5 * n), "events": ["tick"]} for n in range(7))
    assert [(e.step_count, e.boundary_reason) for e in mem.episodes.list_all()] == [(3, "step_limit")] * 2


def test_auto_freeze_false_disables_every_boundary(mem):
    mem.observe_many(({"time": at(days=n), "location": f"Room {n}"} for n in range(5)), auto_freeze=False)
    assert (mem.episodes.count(), mem.frame().step_count) == (0, 5)


def test_a_late_observation_joins_the_frame_and_a_backfill_does_not(mem):
    mem.observe(time=at(5), location="Kitchen", events=["brew"])
    assert mem.observe(time=at(4), location="Kitchen", events=["fill"]).frozen is None
    assert mem.frame().start_time == at(4)
    assert mem.observe(time=at(days=-30), location="Kitchen").frozen.boundary_reason == "time_jump"
    mem.freeze()
    assert [episode.start_time for episode in mem.episodes.list_all()] == [at(days=-30), at(4)]


def test_streams_have_frames_of_their_own(mem):
    mem.observe(time=at(0), stream="a", location="Kitchen")
    mem.observe(time=at(30), stream="b", location="Office")
    assert [mem.frame(name).location_label for name in "ab"] == ["Kitchen", "Office"]
    assert (mem.frame(), mem.episodes.count(), mem.stats().open_streams) == (None, 0, ["a", "b"])


def test_another_handle_continues_the_frame(mem, open_space):
    other = open_space(mem.name)
    for n in range(6):
        (mem, other)[n % 2].observe(time=at(seconds=5 * n), location="Kitchen", events=[f"e{n}"])
    assert labels(mem.freeze().events) == [f"e{n}" for n in range(6)]
    assert other.frame() is None


def test_episodes_are_listed_paged_and_walked(mem):
    rooms = ["Kitchen", "Office"] * 3
    mem.observe_many({"time": at(30 * n), "location": room} for n, room in enumerate(rooms))
    mem.freeze()
    episodes = mem.episodes
    every = episodes.list_all()
    assert [episode.location_label for episode in every] == rooms
    assert episodes.list_all(since=at(30), until=at(90)) == every[1:3] == episodes.list_all(limit=2, offset=1)
    assert episodes.list_by_location("kitchen", offset=1) == every[2::2]
    assert episodes.list_recent(2) == every[:-3:-1]
    assert (episodes.before(every[1].id), episodes.after(every[1].id)) == (every[0], every[2])
    assert (episodes.before(every[0].id), episodes.get("nope"), episodes.count()) == (None, None, 6)


def test_a_built_episode_is_stored_once_and_recalled(mem):
    built = Episode(
        "a/../b",
        at(0),
        at(5),
        12,
        "Attic",
        locations=["Attic", "Stairs"],
        entities=["Trunk"],
        properties={"mood": "dusty"},
    )
    stored = mem.episodes.store(built)
    assert stored == mem.episodes.store(built) == mem.episodes.store(stored) == mem.episodes.get("a/../b")
    assert (stored.step_count, stored.properties, mem.episodes.count()) == (12, {"mood": "dusty"}, 1)
    assert labels(stored.locations) == ["Attic", "Stairs"]
    assert mem.recall(entities=["trunk"]).episodes == [stored]
    with pytest.raises(graphmem.Conflict):
        mem.episodes.store(built.model_copy(update={"step_count": 1}))
    assert mem.check().ok


def test_an_id_like_ours_is_never_generated_again(mem):
    mem.episodes.store(Episode("episode-0", at(0), at(1)))
    mem.observe(location="Kitchen")
    assert mem.freeze().id == "episode-1"


def test_an_id_is_applied_once(mem):
    sent = {"id": "o1", "location": "Kitchen", "events": ["brew"]}
    assert [mem.observe(**sent).duplicate for _ in range(2)] == [False, True]
    assert mem.observe_many([sent, sent | {"id": "o2"}, sent | {"id": "o2"}]).duplicates == 2
    with pytest.raises(graphmem.Conflict, match="o1"):
        mem.observe_many([{"location": "Hall"}, sent | {"location": "Office"}])
    assert (mem.frame().step_count, mem.graph.find("Hall")) == (2, [])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "empty"),
        ({"locaton": "Kitchen"}, "locaton"),
        ({"location": " "}, "blank"),
        ({"location": "K", "time": "yesterday"}, "time"),
        ({"location": "K", "time": 1.7e12}, "milliseconds"),
        ({"location": "K", "time": at(1), "end_time": at(0)}, "before"),
        ({"entities": [{"state": "on"}]}, "label or a guid"),
        ({"entities": [{"label": "T", "state": float("nan")}]}, "state"),
        ({"location": (1, 2)}, "location: must be a label, or a dict"),
        ({"location": "K", "time": pandas.NaT}, "time: is empty"),
        ({"entities": [{"label": "T", "track": [1]}]}, "entities.0.track: .* string, or a valid integer"),
        ({"text": "half \ud83d"}, "half a character"),
        ({"location": "K", "properties": {"x": float("inf")}}, "inf"),
        ({"location": "K", "properties": {"x": {1, 2}}}, "set"),
    ],
)
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_bad_observation_names_its_cause_and_writes_nothing(mem, fields, cause):
    with pytest.raises(graphmem.InvalidInput, match=cause):
        mem.observe(**fields)
    with pytest.raises(graphmem.InvalidInput, match=f"item 1200: .*{cause}"):
        mem.observe_many([*({"location": "Hall"} for _ in range(1200)), fields])
    assert mem.frame() is None


def test_a_failure_in_a_long_batch_says_how_much_was_committed(mem):
    mem.observe(id="taken", location="Hall")
    batch = [{"location": "Hall", "properties": {"pad": "x" * 3000}} for _ in range(1100)]
    with pytest.raises(graphmem.Conflict, match="were committed") as failure:
        mem.observe_many([*batch, {"id": "taken", "location": "Office"}])
    assert mem.frame().step_count == 1 + failure.value.committed > 1


def test_times_of_every_form_order_correctly(open_space):
    mem = open_space(timezone="Europe/Madrid")
    madrid = ZoneInfo("Europe/Madrid")
    # Clocks go back at 01:00 UTC, so 02:30 comes twice.
    times = [
        "2026-10-25T01:50:00",
        datetime(2026, 10, 25, 2, 30, tzinfo=madrid),
        datetime(2026, 10, 24, 19, 45, tzinfo=timezone(timedelta(hours=-5))),
        datetime(2026, 10, 25, 2, 10, tzinfo=madrid, fold=1),
        datetime(2026, 10, 25, 1, 20, 0, 123456, tzinfo=UTC).timestamp(),
    ]
    for n in (3, 0, 4, 2, 1):
        mem.observe(time=times[n], events=[f"e{n}"])
    found = open_space(mem.name).timeline()[::-1]
    assert labels(found) == [f"e{n}" for n in range(5)]
    assert [o.time for o in found] == sorted(o.time for o in found)
    assert found[0].time.isoformat() == "2026-10-25T01:50:00+02:00"
    assert found[4].time.isoformat() == "2026-10-25T02:20:00.123456+01:00"
    with pytest.raises(graphmem.Conflict, match="Europe/Madrid"):
        open_space(mem.name, timezone="Asia/Tokyo")


def test_episodes_are_listed_by_overlap_on_request(mem):
    hours = {"before": (1, 2), "touching": (2, 4), "across": (3, 9), "instant": (4, 4), "after": (6, 7)}
    for name, times in hours.items():
        start, end = (f"2026-03-02T0{hour}:00" for hour in times)
        mem.episodes.store(Episode(episode_id=name, start_time=start, end_time=end))
    period = "2026-03-02T04:00", "2026-03-02T06:00"
    assert [e.id for e in mem.episodes.list_all(*period)] == ["instant"]
    assert [e.id for e in mem.episodes.list_all(*period, overlap=True)] == ["across", "instant"]
    assert mem.episodes.list_all(period[0], period[0], overlap=True) == []
