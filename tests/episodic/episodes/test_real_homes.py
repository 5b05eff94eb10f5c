"""On public data. These skip where it is absent."""

import json
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pytest

import graphmem
from tests.households import scanned_counts
from tests.serving import run


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_a_real_home_loads_into_neo4j_with_exact_counts(store, mem, cypher, data):
    path = data / "homes/kasteren_a/observations.jsonl"
    assert run("ingest", path, "--store", store, "--space", mem.name).returncode == 0
    shown = run("recall", "Fridge", "--store", store, "--space", mem.name).stdout
    assert "Fridge is involved in the episode “Kitchen" in shown

    visits, typical = scanned_counts(rows(path))
    assert dict(cypher("MATCH (l:Location {space: $s}) RETURN l.label, l.visit_count", s=mem.name)) == visits
    stored = cypher(
        "MATCH (e:Entity {space: $s})-[t:TYPICAL_IN]->(l) RETURN e.label, l.label, t.weight", s=mem.name
    )
    assert {(entity, place): weight for entity, place, weight in stored} == typical
    assert len(mem.timeline(entity="Fridge")) == 144


def test_objects_are_where_a_plain_scan_says(data):
    observations = rows(data / "objects/homer_a/observations.jsonl")
    moves = [
        (datetime.fromisoformat(o["time"]), o["entities"][0]["guid"], o["location"]) for o in observations
    ]
    spent, last = defaultdict(Counter), {}
    for time, thing, place in [
        *moves,
        *((moves[-1][0], thing, None) for thing in {move[1] for move in moves}),
    ]:
        if thing in last:
            spent[thing][last[thing][1]] += (time - last[thing][0]).total_seconds()
        last[thing] = time, place
    with graphmem.open(":memory:") as mem:
        mem.observe_many(observations)
        assert len(spent) == 50
        assert {t: mem.where(t).usual[0].label for t in spent} == {
            t: max(s, key=s.get) for t, s in spent.items()
        }
        guids = {node.id: node.properties["guid"] for node in mem.graph.get_nodes_by_type("entity")}
        rng = random.Random(0)
        for moment in (moves[0][0] + timedelta(minutes=rng.randrange(75 * 1440)) for _ in range(5)):
            truth = {thing: place for time, thing, place in moves if time <= moment}
            assert {thing: mem.where(thing, at=moment, limit=1).last.location for thing in truth} == truth
            places = {move[2] for move in moves}
            assert {guids[s.id]: place for place in places for s in mem.contents(place, at=moment)} == truth
