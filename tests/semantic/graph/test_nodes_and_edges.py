from concurrent.futures import ThreadPoolExecutor

import pytest

import graphmem
from graphmem import EdgeType, GraphEdge, GraphNode, NodeType
from tests.households import at, counts, labels, scanned_counts, wandering, weights

AWKWARD = {
    "nested": {"a": [1, {"b": None}]},
    "mixed": [1, 2.5, "x"],
    "none": None,
    "big": 2**70,
    "id": "mine",
    "space": "other",
    "label": 7,
    "": "nul \0 inside",
    "flat": 3,
}


def test_counts_equal_a_plain_scan(mem):
    observations = list(wandering(300, streams=("a", "b")))
    mem.observe_many(observations)
    visits, typical = scanned_counts(observations)
    assert counts(mem, "location", "visit_count") == visits
    assert weights(mem, "typical_in") == typical
    assert mem.check().problems == []


def test_succession_and_company_are_learned(mem):
    for day in range(3):
        mem.observe(
            time=at(0, days=day), location="Kitchen", entities=["Mug", "Kettle"], events=["boil", "pour"]
        )
        mem.observe(time=at(30, days=day), location="Office", events=["work"])
    assert weights(mem, "leads_to") == {("Kitchen", "Office"): 3, ("Office", "Kitchen"): 2}
    assert weights(mem, "followed_by") == {("boil", "pour"): 3, ("pour", "work"): 3, ("work", "boil"): 2}
    assert weights(mem, "co_occurs") == {("Mug", "Kettle"): 3}
    assert counts(mem, "event", "pattern_count") == {"boil": 3, "pour": 3, "work": 3}


def test_co_occurrence_is_bounded_per_episode(mem):
    mem.observe(entities=[f"thing {n}" for n in range(200)])
    mem.freeze()
    assert mem.stats().edges["co_occurs"] == 45


def test_entities_learn_their_typical_state_and_category(mem):
    for n, state in enumerate(["on", "off", "OFF", "off"]):
        mem.observe(time=at(n), entities=[{"label": "Lamp", "state": state, "category": "Lighting"}])
    assert mem.graph.find("lamp")[0].properties == {"category": "Lighting", "typical_state": "off"}
    assert weights(mem, "related_to") == {("Lamp", "Lighting"): 1}
    assert labels(mem.graph.get_nodes_by_type(NodeType.CONCEPT)) == ["Lighting"]


def test_identity_is_the_guid_or_the_folded_label(mem):
    mem.observe(
        location="Hall", entities=["Café  Table", *({"guid": g, "label": "Chair"} for g in ("c1", "c2"))]
    )
    mem.observe(entities=["CAFE\u0301 table", {"guid": "c1", "label": "Seat"}])
    assert labels(mem.graph.get_nodes_by_type("entity")) == ["Café  Table", "Chair", "Chair"]
    assert mem.where("seat").node_id == mem.where("c1").node_id
    assert labels(mem.recall(entities=["chair"], hops=0).nodes) == ["Chair", "Chair"]
    with pytest.raises(graphmem.Ambiguous) as failure:
        mem.where("chair")
    assert failure.value.candidates == ["c1", "c2"]


def test_nodes_and_edges_can_be_stated_and_changed(mem):
    graph = mem.graph
    door = graph.add_node(GraphNode("door", NodeType.ENTITY, "Door", {"colour": "red"}, at(0), at(1)))
    handle = graph.add_node(GraphNode(node_type="entity", label="Handle"))
    assert (graph.get_node("door"), door.created_at, door.updated_at) == (door, at(0), at(1))
    part = graph.add_edge(GraphEdge("e/1", EdgeType.PART_OF, handle.id, "door", 0.5, {"screws": 2}))
    twin = graph.add_edge(GraphEdge(edge_type="part_of", source_id=handle.id, target_id="door"))
    assert graph.get_edges_from(handle.id) == graph.get_edges_to("door") == [part, twin]
    assert graph.get_edges_between(handle.id, "door") == [graph.get_edge("e/1"), graph.get_edge(twin.id)]
    assert graph.get_edges_between("door", handle.id) == graph.get_edges_from("nope") == []
    assert (graph.get_node("nope"), graph.get_edge("nope"), graph.get_edge("part_of:7:9")) == (
        None,
        None,
        None,
    )

    graph.update_edge_weight("e/1", 0.1)
    assert (graph.get_edge("e/1").weight, graph.get_edge("e/1").properties) == (0.1, {"screws": 2})
    graph.update_node("door", label="Front door", locked=True)
    assert graph.find("front door")[0].properties == {"colour": "red", "locked": True}
    assert graph.find("Door") == []
    with pytest.raises(graphmem.Conflict):
        graph.add_node(GraphNode("door", "location", "Door"))
    assert mem.check().ok


def test_linking_by_label_makes_one_edge(mem):
    mem.observe(events=["smoke", "alarm"])
    assert (
        mem.graph.link("alarm", "caused_by", "smoke").id == mem.graph.link("Alarm", "caused_by", "smoke").id
    )
    assert weights(mem, "caused_by") == {("alarm", "smoke"): 1}


def test_a_stated_weight_keeps_growing(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Mug"])
    (edge,) = mem.graph.get_edges_from(mem.graph.find("Mug")[0].id)
    mem.graph.update_edge_weight(edge.id, 10)
    mem.observe_many(
        [{"time": at(9), "location": "Hall"}, {"time": at(20), "location": "Kitchen", "entities": ["Mug"]}]
    )
    assert (mem.graph.get_edge(edge.id).weight, mem.graph.get_edge(edge.id).properties) == (
        11,
        {"seconds": 1200},
    )
    assert mem.check().ok


def test_an_edge_to_a_missing_node_is_an_error(mem):
    node = mem.graph.add_node(GraphNode(node_type="concept", label="Tea"))
    with pytest.raises(graphmem.NotFound, match="nowhere"):
        mem.graph.add_edge(GraphEdge(edge_type="related_to", source_id=node.id, target_id="nowhere"))
    with pytest.raises(graphmem.NotFound):
        mem.graph.update_node("nowhere", a=1)
    assert sum(mem.stats().edges.values()) == 0


def test_awkward_properties_come_back_as_sent(mem, open_space):
    node = mem.graph.add_node(GraphNode("n", "entity", "Box", AWKWARD))
    mem.graph.add_edge(GraphEdge("e", "related_to", "n", "n", properties=AWKWARD))
    mem.observe(location="Hall", entities=[{"label": "Crate", "properties": AWKWARD}], properties=AWKWARD)
    mem.freeze()
    other = open_space(mem.name)
    held = [other.graph.get_node("n"), other.graph.get_edge("e"), other.graph.find("Crate")[0]]
    for item in (node, *held, other.episodes.list_all()[0], other.timeline()[0]):
        assert repr(item.properties) == repr(AWKWARD)


def test_growth_is_counted_by_local_day(open_space):
    mem = open_space(timezone="Asia/Kolkata")
    mem.observe(time="2026-02-02T23:50", location="Kitchen", entities=["Mug"])
    mem.observe(time="2026-02-03T00:10", location="Hall", entities=["Coat", "Hat"])
    first, second = mem.growth()
    assert first.time.isoformat() == "2026-02-02T00:00:00+05:30"
    assert (first.nodes["entity"], first.edges["typical_in"], second.nodes["entity"]) == (1, 1, 3)
    assert (second.nodes, second.edges) == (mem.stats().nodes, mem.stats().edges)
    assert mem.growth(since="2026-02-03") == [second]


def test_concurrent_first_sightings_make_one_node(mem, open_space):
    handles = [mem, open_space(mem.name)]

    def see(n):
        handles[n % 2].observe(stream=f"s{n}", location="Kitchen", entities=["Mug"], events=["look"])

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(see, range(16)))
    assert weights(mem, "typical_in") == {("Mug", "Kitchen"): 16}
    assert (counts(mem, "location", "visit_count"), mem.stats().nodes["entity"]) == ({"Kitchen": 16}, 1)


def test_spaces_with_the_same_names_share_nothing(mem, open_space):
    def everything():
        found = mem.recall("Mug and the kettle")
        return found, mem.where("Mug"), mem.predict(), mem.stats(), mem.growth(), mem.timeline(), mem.frame()

    mem.observe_many(wandering(40))
    mem.observe(id="n", time=at(days=99), text="The kettle is new")
    before = everything()
    other = open_space(mem.name + ".2")
    other.observe_many(wandering(60, seed=1))
    other.observe(id="n", text="Mug, mug, kettle")
    assert everything() == before
    assert {mem.name, other.name} <= set(mem.spaces())
    other.erase()
    assert everything() == before
    assert (other.episodes.count(), other.frame(), sum(other.stats().nodes.values())) == (0, None, 0)


@pytest.mark.parametrize("name", ["", "a b", "a/b", "x" * 129, "a\n"])
def test_a_bad_space_name_is_refused(name):
    with pytest.raises(graphmem.InvalidInput, match="space"):
        graphmem.open(":memory:", name)


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_cypher_sees_what_a_person_expects(mem, cypher):
    sighting = {"guid": "k-1", "label": "Kettle", "state": "on", "properties": {"watts": 2000, "space": "x"}}
    mem.observe(time="2026-02-02T11:00:00.25+01:00", location="Kitchen", entities=[sighting])
    mem.freeze()
    assert cypher(
        """MATCH (e:Entity {space: $space})-[t:TYPICAL_IN]->(l:Location)<-[:OCCURRED_IN]-(p:Episode)
        RETURN e.label, e.watts, e.entity_id, t.weight, l.visit_count, p.step_count,
            toString(p.start_time)""",
        space=mem.name,
    ) == [("Kettle", 2000, 0, 1, 1, 1, "2026-02-02T10:00:00.25Z")]
    assert cypher("MATCH (n {space: $space}) RETURN count(n), count(n.label)", space=mem.name) == [(3, 3)]


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_erasing_spares_nodes_that_are_not_ours(mem, cypher):
    mem.observe(location="Kitchen")
    cypher("MATCH (l:Location {space: $s}) CREATE (:Location {space: $s})-[:NEAR]->(l)", s=mem.name)
    mem.erase()
    assert cypher("MATCH (n:Location {space: $s}) DELETE n RETURN count(*)", s=mem.name) == [(1,)]


def test_adding_a_known_label_again_never_makes_it_ambiguous(mem):
    mem.observe(location="Kitchen")
    known = mem.graph.add_node(GraphNode(node_type="location", label="kitchen", properties={"floor": 1}))
    assert known.properties == {"visit_count": 1, "floor": 1}
    mem.graph.add_node(GraphNode("second", "location", "Kitchen"))
    mem.observe(location="Kitchen")
    assert [place.node_id for place in mem.frame().locations] == [known.id]


def test_a_sensor_that_reports_only_changes_has_its_longest_state_as_typical(mem):
    for hour in range(3):
        for minute, state in [(0, "open"), (1, "shut")]:
            mem.observe(time=at(60 * hour + minute), entities=[{"label": "Fridge", "state": state}])
    assert mem.graph.find("Fridge")[0].properties["typical_state"] == "shut"


def test_renaming_a_thing_renames_its_changes(mem):
    for minute, room in [(0, "Kitchen"), (9, "Hall")]:
        mem.observe(time=at(minute), location=room, entities=["Mug"])
    mem.graph.update_node(mem.graph.find("Hall")[0].id, label="Porch")
    assert labels(mem.frame().events) == ["Mug moved from Kitchen to Porch"]


def test_merging_keeps_parallel_edges(mem):
    a, b, c = (mem.graph.add_node(GraphNode(node_type="entity", label=name)).id for name in "abc")
    for weight in (1, 2):
        mem.graph.add_edge(GraphEdge(edge_type="related_to", source_id=b, target_id=c, weight=weight))
    mem.entities.merge("a", "b")
    assert [edge.weight for edge in mem.graph.get_edges_between(a, c)] == [1, 2]


def test_a_count_of_zero_is_shown(mem):
    mem.observe(entities=[{"label": "Mug", "location": "Shelf"}])
    assert mem.graph.find("Shelf")[0].properties == {"visit_count": 0}


def test_an_empty_space_never_replaces_a_backup(mem, tmp_path):
    mem.observe(location="Hall")
    mem.export(tmp_path / "backup")
    with pytest.raises(graphmem.InvalidInput, match="empty"):
        mem.space(mem.name + "typo").export(tmp_path / "backup")
    assert "Hall" in (tmp_path / "backup/nodes.jsonl").read_text()
