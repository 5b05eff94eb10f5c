"""Times, states and open frames as properties, through every kind of write and through an upgrade."""

import json
import random
from itertools import count, islice

import pytest

import graphmem
from graphmem.engine.store.neo4j.transaction import Neo4jTransaction
from graphmem.engine.store.sqlite.engine import SqliteStore
from tests.cypher.mirror import assert_cypher_sees_what_python_sees, native, unruly
from tests.episodic.spatial.scenes import SQUARE, two_patrols
from tests.households import at
from tests.promises.formats import FOLDER, load_graph, lock_key

pytestmark = pytest.mark.parametrize("store", ["neo4j"], indirect=True)


def test_an_entity_an_edge_and_a_frame_show_their_times(mem, cypher):
    def one(query):
        ((value,),) = cypher(query, s=mem.name)
        return {name: native(each) for name, each in value.items()}

    lamp = {"label": "Lamp", "state": "on"}
    mem.observe_many({"time": at(0, n), "location": "Hall", "entities": ["Mug", lamp]} for n in (0, 10, 30))
    mem.observe(time=at(1), end_time=at(3), location="Hall", events=["read"])
    mem.observe(time=at(4), location="Hall", events=["read"], actor="Ana", text="A secret")
    assert one("MATCH (f:Frame {space: $s}) RETURN f {.summary, .label}") == {
        "summary": "5 observations in Hall since 2026-02-02 08:00. "
        "Seen: Mug, Lamp, Ana. Happened: read. 1 message.",
        "label": "Hall 2026-02-02 08:00",
    }
    assert one(
        "MATCH (e:Entity {space: $s, label: 'Lamp'}) RETURN e {.last_location, .last_seen, .state}"
    ) == {
        "last_location": "Hall",
        "last_seen": at(0, 30),
        "state": "on",
    }
    mem.freeze()
    edge = "MATCH (:Episode {space: $s})-[i]->({label: '%s'}) "
    edge += "RETURN i {.first_time, .last_time, .count, .seconds}"
    assert one(edge % "Mug") == {"first_time": at(), "last_time": at(0, 30), "count": 3, "seconds": 30}
    assert one(edge % "read") == {"first_time": at(1), "last_time": at(4), "count": 2, "seconds": 120}
    assert cypher("MATCH (f:Frame {space: $s}) RETURN f", s=mem.name) == []


def test_they_follow_late_observations_and_every_rewrite(mem, open_space, cypher, tmp_path, exported):
    coming = unruly(150, seed=1)

    def frame_edge():
        episode = mem.episodes.list_recent(1)[0]
        mem.graph.update_edge_weight(mem.graph.get_edges_from(episode.id, "involves")[0].id, 5)

    for write in [
        lambda: mem.observe_many(islice(coming, 60)),
        lambda: [open_space(mem.name).observe(**each) for each in islice(coming, 3)],
        lambda: [mem.observe(**each) for each in islice(coming, 12)],
        lambda: mem.episodes.store(
            graphmem.Episode("e", at(days=90), at(5, days=90), 3, "Attic", entities=["Mug"])
        ),
        lambda: mem.forget(episode="e"),
        lambda: (mem.observe_many(coming), mem.places.rename("Hall", "Lobby"), frame_edge()),
        lambda: mem.entities.merge("Mug", "Cart"),
        lambda: mem.places.merge("Kitchen", "Office"),
        lambda: (mem.forget(actor="Bo"), mem.forget(before=at(days=2)), mem.forget(stream="robot")),
    ]:
        write()
        assert_cypher_sees_what_python_sees(mem, cypher)
    assert dict(mem.refresh()) == {"nodes": 0, "edges": 0}
    mem.export(tmp_path)
    copy = open_space()
    copy.import_(tmp_path)
    assert cypher("MATCH (f:Frame {space: $s}) RETURN count(*)", s=copy.name) == [(1,)]
    assert_cypher_sees_what_python_sees(copy, cypher)
    assert exported(copy) == exported(mem)
    mem.erase()
    assert cypher("MATCH (f:Frame {space: $s}) RETURN f", s=mem.name) == []


def test_a_frame_that_grows_by_single_writes_shows_what_one_that_is_written_anew_does(open_space, cypher):
    def frames():
        return cypher("MATCH (f:Frame {space: $s}) RETURN properties(f) ORDER BY f.id", s=mem.name)

    mem = open_space()
    other = open_space(mem.name)
    for number, each in enumerate(unruly(30, seed=2)):
        (other if number == 20 else mem).observe(**each, auto_freeze=False)
    grown = frames()
    mem.refresh()
    assert frames() == grown != []


def test_a_robots_objects_follow_its_map(mem, cypher):
    mem.observe_many(two_patrols())
    assert_cypher_sees_what_python_sees(mem, cypher)
    mem.places.define("Nook", polygon=SQUARE)
    assert_cypher_sees_what_python_sees(mem, cypher)


def test_the_rules_for_sightings_in_order_agree_with_the_history(store, monkeypatch):
    """A file takes the same commits much faster, and `check` reads each entity's history."""
    monkeypatch.setattr(SqliteStore, "has_cypher", True)
    for seed in range(8):
        rng, coming = random.Random(seed), unruly(60, seed)
        with graphmem.open(":memory:") as mem:
            while batch := list(islice(coming, rng.choice([1, 1, 4]))):
                mem.observe_many(batch)
                assert mem.check().problems == [], (seed, batch)


def test_nothing_that_is_forgotten_stays_in_a_frame_or_a_state(mem, cypher):
    def shown():
        query = "MATCH (n {space: $s}) WHERE n:Frame OR n:Entity RETURN properties(n)"
        return json.dumps(cypher(query, s=mem.name), default=str)

    mem.observe(time=at(), location="Hall", entities=[{"label": "Lamp", "state": "on"}, "Zebra"])
    mem.observe(
        time=at(1), entities=[{"label": "Lamp", "state": "quagga"}], events=["okapi"], text="Hi", id="n"
    )
    assert all(word in shown() for word in ("Zebra", "quagga", "okapi"))
    mem.forget(note="n")
    mem.forget(entity="Zebra")
    assert [word for word in ("Zebra", "quagga", "okapi", "message") if word in shown()] == []
    assert_cypher_sees_what_python_sees(mem, cypher)


def test_a_users_property_of_the_same_name_stays_and_edits_by_hand_are_followed(mem, cypher):
    own = {"state": "lent", "last_seen": "long ago"}
    mem.observe(time=at(), location="Hall", entities=[{"label": "Mug", "state": "full", "properties": own}])
    episode = mem.freeze()
    cypher("MATCH (l:Location {space: $s}) SET l.label = 'Lobby'", s=mem.name)
    cypher("MATCH (e:Entity {space: $s})<-[i:INVOLVES]-() SET e.colour = 'red', i.sure = true", s=mem.name)
    assert dict(mem.refresh()) == {"nodes": 2, "edges": 1}
    query = (
        "MATCH (e:Entity {space: $s})<-[i:INVOLVES]-() RETURN e.state, e.last_seen, e.last_location, i.count"
    )
    assert cypher(query, s=mem.name) == [("lent", "long ago", "Lobby", 1)]
    (edge,) = mem.graph.get_edges_from(episode.id, "involves")
    assert edge.properties == {"sure": True}
    assert "last_location" not in mem.graph.get_node(edge.target_id).properties


def test_check_notices_a_wrong_state_and_refresh_mends_it(mem, cypher):
    mem.observe(time=at(), entities=[{"label": "Meter", "state": 7.5}])
    cypher(
        "MATCH (e:Entity {space: $s}) SET e._record = replace(e._record, '7.5', '8.5'), e.state = 8.5",
        s=mem.name,
    )
    assert "another place, time or state" in mem.check().problems[0]
    mem.refresh()
    assert_cypher_sees_what_python_sees(mem, cypher)


def test_opening_a_store_of_format_1_shows_every_space_even_if_the_first_attempt_dies(
    mem, open_space, cypher, monkeypatch
):
    def edges_shown():
        query = "MATCH (:Episode {space: $s})-[i:INVOLVES]->() RETURN count(i.last_time), count(*)"
        return cypher(query, s=mem.name)[0]

    commits, commit = count(), Neo4jTransaction.commit

    def dying(transaction, changes):
        if transaction.name == mem.name and next(commits) == 3:
            raise SystemExit
        commit(transaction, changes)

    load_graph(cypher, (FOLDER / "format_1/neo4j.jsonl").read_text(encoding="utf-8"), mem.name)
    # The database is shared, so only this space is marked as the schema's file marks all.
    marking = (FOLDER.parents[1] / "cypher/schema/002_history.cypher").read_text()
    cypher(marking.replace("WHERE", "WHERE s.name = $s AND"), s=mem.name)
    monkeypatch.setattr("graphmem.upkeep.projection.properties.NODES_PER_COMMIT", 10)
    monkeypatch.setattr(Neo4jTransaction, "commit", dying)
    # It dies unless a parallel test has opened the store, and so finished the upgrade, meanwhile.
    try:
        open_space()
    except SystemExit:
        assert edges_shown()[0] < edges_shown()[1]
    open_space()
    assert edges_shown()[0] == edges_shown()[1] > 0
    assert cypher("MATCH (n:GraphmemRecord {key: $k}) RETURN n", k=f"/upgrading/{lock_key(mem.name)}") == []
    assert cypher("MATCH (e:Entity {space: $s}) WHERE e.position.x = 1 RETURN e.label", s=mem.name) == [
        ("Box",)
    ]
    assert_cypher_sees_what_python_sees(mem, cypher)
