"""Seeded streams of observations, and the counts that a plain scan of them gives."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

START = datetime(2026, 2, 2, 8, tzinfo=UTC)
ROOMS = ["Kitchen", "Hall", "Office", "Bedroom"]
THINGS = ["Mug", "Keys", "Lamp", "Book", "Phone", "Kettle"]
EVENTS = ["brew", "read", "call", "tidy"]


def at(minutes=0, seconds=0, days=0):
    return START + timedelta(days=days, minutes=minutes, seconds=seconds)


def wandering(count, seed=0, streams=("default",)):
    rng = random.Random(seed)
    time, rooms = START, dict.fromkeys(streams, ROOMS[0])
    for _ in range(count):
        time += timedelta(seconds=rng.choice([2, 20, 90, 400, 5000, 60_000]))
        stream = rng.choice(streams)
        if rng.random() < 0.4:
            rooms[stream] = rng.choice(ROOMS)
        entities = [
            {"label": label, "state": rng.choice(["on", "off"])}
            if label in ("Lamp", "Kettle")
            else {"label": label}
            for label in rng.sample(THINGS, rng.randint(0, 3))
        ]
        events = rng.sample(EVENTS, rng.choice([0, 0, 1, 2]))
        yield {
            "time": time,
            "stream": stream,
            "location": rooms[stream],
            "entities": entities,
            "events": events,
        }


def scanned_counts(observations):
    """Visits by location, and by (entity, location) those in which the entity was seen."""
    visits, typical, current = Counter(), Counter(), {}
    for observation in observations:
        stream, location = observation.get("stream"), observation["location"]
        if stream not in current or current[stream][0] != location:
            current[stream] = location, set()
            visits[location] += 1
        for entity in observation["entities"]:
            if entity["label"] not in current[stream][1]:
                current[stream][1].add(entity["label"])
                typical[entity["label"], location] += 1
    return visits, typical


def weights(mem, edge_type):
    graph = mem.graph.to_networkx()
    return {
        (graph.nodes[source]["label"], graph.nodes[target]["label"]): edge["weight"]
        for source, target, edge in graph.edges(data=True)
        if edge["edge_type"] == edge_type
    }


def counts(mem, node_type, name):
    return {node.label: node.properties.get(name, 0) for node in mem.graph.get_nodes_by_type(node_type)}


def labels(items):
    return [item.label for item in items]
