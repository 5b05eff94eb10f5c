"""Two ways to name one thing."""

import pytest

from graphmem import Conflict, Episode, GraphEdge, GraphNode
from tests.households import at

PLAIN, CURLY = "Ana's mug", "Ana\u2019s mug"
embedded = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


@embedded
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (PLAIN, CURLY),
        (CURLY, PLAIN),
        (CURLY, "Ana\u02bcs mug"),
        ("\u201cBig\u201d box", '"big" box'),
        ("Wi-Fi router", "Wi\u2011Fi router"),
        ("27\u2033 screen", '27" screen'),
    ],
)
def test_typographic_marks_name_the_same_thing(mem, first, second):
    mem.observe(time=at(0), location="Kitchen", entities=[first])
    mem.observe(time=at(60), location="Office", entities=[second])
    assert mem.where(first).last.location == mem.where(second).last.location == "Office"
    mem.remember(f"I dropped {second} today")
    assert len(mem.notes.list_all(about=first)) == 1
    mem.forget(entity=first)
    assert mem.notes.list_all() == [] and mem.graph.find(second) == []


def test_an_actor_and_a_tag_are_found_in_either_spelling(mem):
    mem.remember("Hello", actor="O\u2019Neil", tags=["to\u2013do"])
    assert len(mem.notes.list_all(actor="O'Neil", tag="to-do")) == 1
    mem.forget(actor="O'Neil")
    assert mem.notes.list_all() == []


def test_two_things_that_differ_only_in_such_marks_each_keep_their_spelling(mem):
    places = {PLAIN: "Kitchen", CURLY: "Office"}
    for label, place in places.items():
        mem.graph.add_node(GraphNode(node_id=f"in-{place}", node_type="entity", label=label))
    for label, place in places.items():
        mem.observe(time=at(0), location=place, entities=[label])
        mem.remember(f"{label} is chipped", id=place)
    assert {label: mem.where(label).last.location for label in places} == places
    mem.forget(entity=PLAIN)
    assert [note.id for note in mem.notes.list_all()] == ["Office"]
    assert mem.where(CURLY).last.location == "Office"


def test_a_node_with_its_own_id_and_guid_is_the_place_that_an_episode_named(mem, tmp_path):
    episode = mem.episodes.store(Episode(start_time=at(0), end_time=at(5), location_label="Kitchen"))
    first = episode.locations[0].node_id
    node = GraphNode(node_id="location-1", node_type="location", label="kitchen", properties={"guid": "k"})
    assert mem.graph.add_node(node).id == mem.graph.add_node(node).id == first
    mem.graph.add_node(GraphNode(node_id="door", node_type="entity", label="Door"))
    mem.graph.add_edge(GraphEdge(edge_type="typical_in", source_id="door", target_id="location-1"))
    mem.export(tmp_path / "export")
    with mem.space(f"{mem.name}-copy") as copy:
        copy.import_(tmp_path / "export")
        for space in (mem, copy):
            assert [found.id for found in space.graph.find("Kitchen")] == [first]
            assert [found.id for found in space.recall(entities=["Door"]).episodes] == [episode.id]
            for name in (first, "location-1"):
                assert space.graph.get_node(name).properties["guid"] == "k"
                assert space.graph.link("Door", "part_of", name).target_id == first
                assert len(space.graph.get_edges_to(name, "typical_in")) == 1
                assert [found.id for found in space.recall(location=name).episodes] == [episode.id]
            assert space.graph.add_node(GraphNode(node_type="location", label="Hall")).id == "location-2"
            with pytest.raises(Conflict):
                space.graph.add_node(GraphNode(node_id="location-1", node_type="location", label="Attic"))
            assert space.check().problems == []
        copy.erase()


@embedded
def test_a_further_node_with_an_id_of_its_own_is_another_place(mem):
    mem.observe(location="Kitchen")
    for id_ in ("upstairs", "downstairs"):
        mem.graph.add_node(GraphNode(node_id=id_, node_type="location", label="Kitchen"))
    assert len(mem.graph.find("Kitchen")) == 2
