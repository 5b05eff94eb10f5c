"""A small simulated space with every kind of node, kept in each format that has been released.

This makes the present format's folder anew. Run it only until that format is released:

    python -m tests.promises.formats
"""

import hashlib
import json
import os
import shutil
import uuid
from datetime import datetime
from pathlib import Path

import neo4j
from neo4j.spatial import CartesianPoint
from pydantic_core import to_jsonable_python

import graphmem
from graphmem.core.records import FORMAT
from graphmem.episodic.episodes import history_pages
from graphmem.semantic.notes import text_pages
from tests.households import at, wandering
from tests.neo4j_server import neo4j_server
from tests.promises import since_format_2, since_format_3
from tests.semantic.extraction.fakes import Spelt

FOLDER = Path(__file__).parent
SPACE = "kept-space"
RESENT = {
    "id": "o1",
    "time": at(days=30),
    "location": "Hall",
    "actor": "Ana",
    "text": "The keys are in my coat",
}


def fill(mem):
    mem.observe_many(wandering(14, streams=("default", "robot")))
    mem.observe(**RESENT)
    box = {"guid": "b-1", "label": "Box", "category": "Storage", "position": [1, 2], "confidence": 0.9}
    sightings = [
        box,
        box | {"label": "Crate", "properties": {"big": 2**70}},
        {"label": "Meter", "state": 1.5},
        {"label": "Mug", "present": False},
    ]
    mem.observe(
        time=at(1, days=30), location="Hall", entities=sightings, vector=[1, 0], properties={"a": [None]}
    )
    experience = {
        "agent_id": 1,
        "timestamp": 3,
        "state": {"x": 1},
        "action": {},
        "next_state": {},
        "reward": 2,
    }
    mem.experiences.save_experiences([experience])
    mem.freeze()
    mem.observe(time=at(2, days=30), end_time=at(3, days=30), location="Kitchen", events=["brew"])
    mem.episodes.store(graphmem.Episode("built", at(days=-1), at(5, days=-1), 3, "Attic", entities=["Trunk"]))
    mem.remember(
        "Ana prefers tea", id="n1", about=["Ana"], tags=["diet"], memory_type="profile", vector=[0, 1]
    )
    mem.graph.add_edge(graphmem.GraphEdge("e1", "related_to", "n1", "built", 0.5, {"why": {"deep": True}}))
    mem.graph.link("Hall", "part_of", "Attic")
    mem.graph.link("brew", "caused_by", "brew")
    mem.entities.merge("Box", mem.entities.create("Crate"))
    mem.facts.declare("lives_in")
    for year, city in [(2020, "Porto"), (2024, "Lisbon")]:
        mem.facts.add("Ana", "lives_in", city, since=f"{year}-01-01")
    mem.facts.add("Ana", "born", 1990)
    failed = [
        {"event_type": "tool_call", "tool_name": "open"},
        {"event_type": "error", "error": "door locked"},
    ]
    mem.reflect(task="Open the door", trace=failed, id="run1")


def contents(mem, version):
    """What was stored, and nothing that a later release may rank or predict differently."""
    graph = mem.graph.to_networkx()
    whereabouts = mem.where("Box")
    return to_jsonable_python(
        {
            "nodes": {id_: mem.graph.get_node(id_) for id_ in graph},
            "edges": {key: mem.graph.get_edge(key) for _, _, key in graph.edges(keys=True)},
            "episodes": mem.episodes.list_all(),
            "frames": [mem.frame(), mem.frame("robot")],
            "timeline": mem.timeline(),
            "box": [whereabouts.history, mem.entities.resolve("Crate")],
            "notes": mem.notes.list_all(),
            "facts": mem.facts.match(history=True),
            "experiences": mem.experiences.load_experiences(1),
            "lessons": mem.lessons(),
            "timezone": mem.stats().timezone,
        }
        | (since_format_2.contents(mem) if version >= 2 else {})
        | (since_format_3.contents(mem) if version >= 3 else {})
    )


def lock_key(space):
    return hashlib.sha256(space.encode()).hexdigest()[:32]


def dump_graph(cypher, space):
    """Everything that Neo4j holds of a space, bookkeeping included, as JSON data."""

    def typed(properties):
        def value(v):
            if isinstance(v, list):
                return list(map(value, v))
            if isinstance(v, neo4j.time.DateTime):
                return {"datetime": v.to_native().isoformat()}
            if isinstance(v, CartesianPoint):
                return {"point": list(v)}
            return {"bytes": v.hex()} if isinstance(v, bytes | bytearray) else v

        return {name: value(v) for name, v in sorted(properties.items())}

    nodes = cypher(
        """MATCH (n) WHERE (n:Graphmem AND n.space = $s) OR (n:GraphmemSpace AND n.name = $s)
        OR (n:GraphmemRecord AND n.key STARTS WITH $s + '/') RETURN labels(n), properties(n)""",
        s=space,
    )
    edges = cypher(
        "MATCH (a:Graphmem {space: $s})-[r]->(b) RETURN a.id, type(r), b.id, properties(r)", s=space
    )
    text = json.dumps([[*row[:-1], typed(row[-1])] for row in map(tuple, nodes + edges)], ensure_ascii=False)
    return json.loads(text.replace(lock_key(space), lock_key(SPACE)).replace(space, SPACE))


def load_graph(cypher, text, space):
    """By plain Cypher, with none of graphmem's code."""

    def untyped(value):
        if isinstance(value, list):
            return list(map(untyped, value))
        if not isinstance(value, dict):
            return value
        [(kind, written)] = value.items()
        return {"datetime": datetime.fromisoformat, "bytes": bytes.fromhex, "point": CartesianPoint}[kind](
            written
        )

    lines = text.replace(lock_key(SPACE), lock_key(space)).replace(SPACE, space).splitlines()
    rows = [[*row[:-1], {name: untyped(v) for name, v in row[-1].items()}] for row in map(json.loads, lines)]
    cypher("UNWIND $rows AS row CREATE (n:$(row[0])) SET n = row[1]", rows=[r for r in rows if len(r) == 2])
    cypher(
        """UNWIND $rows AS row
        MATCH (a:Graphmem {space: $s, id: row[0]}), (b:Graphmem {space: $s, id: row[2]})
        CREATE (a)-[r:$(row[1])]->(b) SET r = row[3]""",
        rows=[row for row in rows if len(row) == 4],
        s=space,
    )


def main():
    folder = FOLDER / f"format_{FORMAT}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # So that even this small space has saved indexes.
    history_pages.SEGMENT_STEPS = text_pages.SEGMENT_NOTES = 7
    store = folder / "store.sqlite"
    with graphmem.open(store, SPACE, timezone="Europe/Lisbon", extractor=Spelt()) as mem:
        fill(mem)
        since_format_2.fill(mem, store)
        since_format_3.fill(mem, store)
        mem.export(folder / "export")
        stored = json.dumps(contents(mem, FORMAT), ensure_ascii=False)
        (folder / "contents.json").write_text(stored, encoding="utf-8")
    with neo4j_server() as (uri, auth), graphmem.open(uri, f"test-{uuid.uuid4().hex}", auth=auth) as mem:
        mem.import_(folder / "export")
        with neo4j.GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True) as driver:
            database = os.environ.get("NEO4J_DATABASE", "neo4j")
            rows = dump_graph(lambda q, **v: driver.execute_query(q, v, database_=database).records, mem.name)
        mem.erase()
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (folder / "neo4j.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
