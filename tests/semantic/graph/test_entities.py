from uuid import UUID

import numpy as np
import pytest

import graphmem
from graphmem import EntityId


def test_ids_count_from_zero_in_each_space_and_are_never_reused(open_space):
    mem, other = open_space(), open_space()
    assert [mem.entities.create(), mem.entities.create("Ana"), other.entities.create("Bo")] == [0, 1, 0]
    mem.forget(entity="Ana")
    assert mem.entities.resolve(1) is None
    assert open_space(mem.name).entities.create("Ana") == 2


def test_names_and_ids_resolve_to_each_other(mem):
    number = mem.entities.create()
    mem.facts.add(EntityId(number), "won", "Austerlitz")
    mem.entities.add_name(number, "Napoleon")
    mem.entities.add_name(np.int64(number), "Bonaparte")
    assert mem.entities.resolve("  BONAPARTE ") == number
    assert mem.entities.resolve(number) == "Napoleon"
    assert mem.entities.get(number).properties["aliases"] == ["Bonaparte"]
    assert mem.entities.resolve("Wellington") is None
    assert mem.entities.resolve(str(number)) is None
    assert mem.graph.get_node(mem.facts.match()[0].id).label == "Napoleon won Austerlitz"
    with pytest.raises(graphmem.NotFound, match="id 99"):
        mem.entities.add_name(99, "Nobody")


def test_the_registry_holds_the_entities_that_observations_make(mem):
    chairs = [{"guid": "c1", "label": "Chair"}, {"guid": "c2", "label": "Chair"}]
    mem.observe(location="Hall", entities=["Mug", *chairs])
    assert mem.entities.create("mug") == mem.entities.resolve("Mug") == 0
    assert mem.entities.find("chair") == [1, 2]
    assert mem.entities.find("sofa") == []
    for ambiguous in (lambda: mem.entities.resolve("chair"), lambda: mem.facts.add("chair", "is", "red")):
        with pytest.raises(graphmem.Ambiguous) as caught:
            ambiguous()
        assert caught.value.candidates == ["c1", "c2"]
    mem.facts.add_many([("c1", "is", "red"), (EntityId(2), "is", "blue")])
    assert [fact.subject_id for fact in mem.facts.match("chair")] == [1, 2]


def test_after_a_merge_both_ids_and_all_names_resolve_and_counts_add_up(mem):
    for minute, (place, seen) in enumerate([("Hall", "Cup"), ("Den", "Rug"), ("Hall", "Mug")]):
        mem.observe(time=600 * minute, location=place, entities=[seen])
    mem.freeze()
    cup, mug = mem.entities.resolve("Cup"), mem.entities.resolve("Mug")
    mem.entities.add_name(mug, "Beaker")
    assert mem.entities.merge(cup, "Mug") == cup
    assert mem.entities.merge(cup, mug) == cup
    assert {mem.entities.resolve(name) for name in ("Cup", "Mug", "Beaker")} == {cup}
    assert mem.entities.resolve(mug) == "Cup"
    edges = mem.graph.get_edges_from(mem.entities.get(mug).id)
    assert [edge.weight for edge in edges if edge.edge_type == "typical_in"] == [2]
    assert mem.check().problems == []


def test_a_merge_joins_equal_facts_and_interleaves_histories(mem):
    facts = mem.facts
    facts.declare("lives_in")
    facts.add("Ann", "lives_in", "Rome", since="2001-01-01")
    facts.add("Anna", "lives_in", "Oslo", since="2002-01-01")
    facts.add("Ann", "lives_in", "Lima", since="2003-01-01")
    facts.add_many([("Bo", "likes", "Ann"), ("Bo", "likes", "Anna"), ("Ann", "knows", "Anna")])
    assert facts.similar("Anna lives_in Oslo", 1, history=True)[0].subject == "Anna"
    mem.entities.merge("Ann", "Anna")
    history = facts.match("Anna", "lives_in", history=True)
    assert [(f.subject, f.object, f.until and f.until.year) for f in history] == [
        ("Ann", "Rome", 2002),
        ("Ann", "Oslo", 2003),
        ("Ann", "Lima", None),
    ]
    assert [fact.label for fact in facts.match("Bo")] == ["Bo likes Ann"]
    assert facts.query(("?x", "knows", "?x")) == [{"?x": "Ann"}]
    assert facts.similar("Ann lives_in Oslo", 1, history=True)[0].subject == "Ann"
    assert mem.check().problems == []


@pytest.mark.parametrize("guid", [0, np.int64(7), UUID(int=7)], ids=["int", "numpy", "uuid"])
def test_a_number_or_a_uuid_is_the_same_guid_as_its_text(mem, guid):
    mem.observe(location={"label": "Hall", "guid": guid}, entities=[{"label": "Chair", "guid": guid}])
    assert mem.where(str(guid)).last.location == "Hall"
    assert mem.entities.create(guid=guid) == mem.entities.create(guid=str(guid)) == 0


@pytest.mark.parametrize("guid", [True, 7.0])
def test_other_values_are_no_guids(mem, guid):
    with pytest.raises(graphmem.InvalidInput, match="guid"):
        mem.observe(entities=[{"label": "Chair", "guid": guid}])
