"""What Cypher sees of a space, held against what Python says of it."""

import random
from collections import defaultdict
from datetime import timedelta

import pytest

from tests.households import EVENTS, ROOMS, START

THINGS = ["Mug", "Lamp", "Meter", "Cart", "Ana"]


def unruly(count, seed):
    """Late, repeated and simultaneous observations of every kind, in two streams."""
    rng, time, last = random.Random(seed), START, None
    for _ in range(count):
        time += timedelta(seconds=rng.choice([0, 0.25, 10, 40, 40, 3_000, 40_000]))
        if last and rng.random() < 0.3:
            yield {name: value for name, value in last.items() if name != "end_time"} | {"time": time}
            continue
        last = {"time": time - timedelta(seconds=rng.choice([0] * 7 + [5, 50, 90_000])), "entities": []}
        last["stream"] = rng.choice(["default", "default", "robot"])
        for label in rng.sample(THINGS, rng.randint(1, 2)):
            details = [
                {},
                {"state": rng.choice(["on", "off", "unavailable"])},
                {"state": rng.choice([1.5, 2.0])},
                {"present": False},
                {"location": rng.choice(ROOMS)},
                {"position": [rng.randrange(3), 1], "state": "on"},
                {"position": [rng.randrange(9), 2]},
            ]
            last["entities"].append({"label": label} | rng.choice(details))
        if rng.random() < 0.6:
            last["location"] = rng.choice(ROOMS[:2])
        if rng.random() < 0.3:
            last["events"] = rng.sample(EVENTS[:2], rng.randint(1, 2))
            if rng.random() < 0.7:
                last["end_time"] = last["time"] + timedelta(seconds=rng.choice([0.1, 600, 100_000]))
        if rng.random() < 0.15:
            last |= {"actor": "Bo", "text": f"Remark {rng.randrange(5)}"}
        yield last


def native(value):
    if isinstance(value, list):
        return list(map(native, value))
    return value.to_native() if hasattr(value, "to_native") else value


def assert_cypher_sees_what_python_sees(mem, cypher):
    def rows(query):
        return [tuple(map(native, row)) for row in cypher(query, s=mem.name)]

    entities = rows("MATCH (e:Entity {space: $s}) RETURN e.id, e.last_location, e.last_seen, e.state")
    for id_, *shown in entities:
        known = mem.where(id_)
        expected = [known.last and known.last.location, known.last and known.last.last_seen, known.state]
        assert shown == (expected if known.node_id == id_ else [None] * 3), known.label

    for id_, gone in rows(
        "MATCH (e:Entity {space: $s}) WHERE e.last_location IS NOT NULL RETURN e.id, e.gone"
    ):
        assert bool(gone) == (mem.where(id_).last.until is not None), id_

    occurrences = defaultdict(list)
    for each in reversed(mem.timeline()):
        for event in set(each.events):
            occurrences[each.episode_id or each.stream, event].append(each.time)
    edges = rows(
        """MATCH (e:Episode {space: $s})-[i:INVOLVES]->(v:Event)
        RETURN e.id, v.label, i.first_time, i.last_time, i.count,
            coalesce(i.starts, [i.first_time]), i.seconds"""
    )
    seen, seconds = defaultdict(list), defaultdict(float)
    for episode, event, first, last, count, starts, spent in edges:
        assert (first, last, count) == (starts[0], starts[-1], len(starts))
        seen[episode, event], seconds[event] = starts, seconds[event] + spent
    frames = {f["stream"]: f for (f,) in cypher("MATCH (f:Frame {space: $s}) RETURN f", s=mem.name)}
    assert sorted(frames) == sorted(mem.stats().open_streams)
    for stream, shown in frames.items():
        frame = mem.frame(stream)
        for name in ("start_time", "end_time", "step_count", "location_label"):
            assert native(shown[name]) == getattr(frame, name)
        assert (shown["id"], shown["entities"]) == (frame.acf_id, [item.label for item in frame.entities])
        for event, start, spent in zip(shown["events"], shown["starts"], shown["durations"], strict=True):
            seen[stream, event].append(native(start))
            seconds[event] += spent
    assert {key: sorted(starts) for key, starts in seen.items()} == occurrences
    assert {event: spent for event, spent in seconds.items() if spent} == pytest.approx(
        {row.key: row.seconds for row in mem.measure(by="event") if row.seconds}
    )
    lacking = "MATCH (:Episode {space: $s})-[i:INVOLVES]->() WHERE i.last_time IS NULL RETURN count(*)"
    assert rows(lacking) == [(0,)]
    assert mem.check().problems == []


def assert_lists_the_day(mem, rows, day):
    """`rows` are those of "One day's timeline"."""
    frames = [mem.frame(stream) for stream in mem.stats().open_streams]
    parts = [
        *mem.episodes.list_all(since=day, overlap=True),
        *(f for f in frames if f.end_time.date() >= day.date()),
    ]
    assert [(native(start), native(end)) for start, end, *_ in rows] == sorted(
        (p.start_time, p.end_time) for p in parts
    )


def assert_follows(mem, rows, label):
    """`rows` are those of "An object's history"."""
    episodes = dict.fromkeys(each.episode_id or "open frame" for each in mem.timeline(label))
    assert [episode for _, _, episode in rows] == list(episodes)[:50]
    assert [place for _, place, _ in rows] == [
        mem.where(label, at=native(at)).last.location for at, _, _ in rows
    ]
