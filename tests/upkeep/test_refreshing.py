"""Edits made with Cypher, as in Neo4j Browser."""

import pytest

import graphmem
from tests.households import at, labels, wandering, weights

pytestmark = pytest.mark.parametrize("store", ["neo4j"], indirect=True)


@pytest.fixture
def edit(mem, cypher):
    mem.observe_many(wandering(30))
    return lambda query: cypher(query, s=mem.name)


def test_a_refresh_without_edits_changes_nothing(mem, edit):
    mem.observe(id="n", text="hello", properties={"flat": 1, "nested": {"a": 1}})
    mem.graph.add_edge(graphmem.GraphEdge("e", "related_to", "n", "n", properties={"a": [1], "b": None}))
    before = mem.graph.to_networkx()
    assert dict(mem.refresh()) == {"nodes": 0, "edges": 0}
    assert dict(mem.graph.to_networkx().nodes(data=True)) == dict(before.nodes(data=True))
    assert mem.check().recounted


def test_changed_properties_reach_every_worker(mem, open_space, edit):
    other = open_space(mem.name)
    assert other.graph.find("Mug")
    edit("MATCH (n:Entity {space: $s, label: 'Mug'}) SET n.label = 'Cup', n.colour = 'red', n.guid = 5")
    assert mem.refresh().nodes == 1
    assert (other.graph.find("Mug"), other.graph.find("cup")[0].properties) == ([], {"colour": "red"})
    other.observe(time=at(days=99), entities=["Cup"])
    assert edit("MATCH (n:Entity {space: $s, label: 'Cup'}) RETURN n.colour") == [("red",)]


def test_new_nodes_and_edges_are_adopted(mem, edit):
    edit(
        """MATCH (k:Location {space: $s, label: 'Kitchen'})
        CREATE (k)-[:PART_OF {floor: 2}]->(f:Graphmem:Location {space: $s, label: 'Flat'})-[:LEADS_TO]->(k)"""
    )
    assert dict(mem.refresh()) == {"nodes": 1, "edges": 2}
    assert labels(mem.contents("Flat")) == labels(mem.contents("Kitchen")) != []
    assert mem.graph.get_edges_to(mem.graph.find("Flat")[0].id)[0].properties == {"floor": 2}
    mem.observe_many({"time": at(n, days=99), "location": room} for n, room in enumerate(["Flat", "Kitchen"]))
    assert weights(mem, "leads_to")["Flat", "Kitchen"] == 2
    assert mem.check().ok


def test_an_edge_out_of_the_space_or_of_another_type_is_no_part_of_it(mem, open_space, edit):
    other, before = open_space(), mem.stats().edges
    other.observe(location="Shed")
    edit(
        f"""MATCH (k:Location {{space: $s, label: 'Kitchen'}}), (h:Location {{space: $s, label: 'Hall'}})
        MATCH (far:Location {{space: '{other.name}'}})
        CREATE (k)-[:TYPICAL_IN {{seconds: 5}}]->(far), (k)-[:SMELLS_LIKE]->(h)"""
    )
    assert mem.refresh().edges == 0
    assert (mem.stats().edges, mem.check().ok) == (before, True)


@pytest.mark.parametrize("doomed", ["Entity {label: 'Mug'}", "Location {label: 'Hall'}", "Event", "Episode"])
def test_deleted_nodes_leave_everything_that_held_them(mem, edit, doomed):
    edit(f"MATCH (n:{doomed}) WHERE n.space = $s DETACH DELETE n")
    mem.refresh()
    mem.observe_many(o | {"time": o["time"].replace(year=2027)} for o in wandering(30))
    assert mem.check().problems == []
    assert mem.recall("Mug").episodes


def test_writing_over_an_unrefreshed_deletion_is_an_error(mem, edit):
    edit("MATCH (n:Entity {space: $s, label: 'Mug'}) DETACH DELETE n")
    with pytest.raises(graphmem.Conflict, match="graphmem refresh"):
        mem.observe(entities=["Mug"])


def test_check_finds_a_wrong_count(mem, edit):
    edit("MATCH (:Entity {space: $s, label: 'Mug'})-[t:TYPICAL_IN]->() WITH t LIMIT 1 SET t.weight = 99")
    (problem,) = mem.check().problems
    assert "TYPICAL_IN" in problem and "99" in problem
    mem.refresh()
    assert 99 in weights(mem, "typical_in").values()
    assert (mem.check().ok, mem.check().recounted) == (True, False)
