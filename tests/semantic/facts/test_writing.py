import json
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphmem
from graphmem import EntityId, Literal
from tests.serving import run


def intervals(mem, *pattern):
    found = mem.facts.match(*pattern, history=True)
    return [(f.object, f.since.timestamp(), f.until and f.until.timestamp()) for f in found]


def test_a_number_is_a_literal_and_wrappers_say_otherwise(mem):
    facts = mem.facts
    stated = [0, EntityId(0), "0", Literal("0"), 0.5, False, Literal("?x"), np.int64(2**62)]
    facts.add_many(("Ana", "has", term) for term in stated)
    found = [facts.match("ana", "HAS", term) for term in stated]
    assert [[(f.object, type(f.object), f.object_id) for f in each] for each in found] == [
        [(0, int, None)],
        [("Ana", str, 0)],
        [("0", str, 1)],
        [("0", str, None)],
        [(0.5, float, None)],
        [(False, bool, None)],
        [("?x", str, None)],
        [(2**62, int, None)],
    ]
    assert facts.match("Ana", "has", 0.0) == found[0]


def test_a_repeat_makes_no_second_fact(mem):
    first = mem.facts.add("Ana", "likes", "tea", confidence=0.5, properties={"said": 1})
    assert mem.facts.add_many([("ANA", "Likes", "Tea", 0.9), ("Ana", "likes", "tea", 0.1)]) == [first.id] * 2
    (fact,) = mem.facts.match()
    assert (fact.confidence, fact.properties, fact.since) == (0.9, {"said": 1}, first.since)
    assert mem.facts.get(first.id) == fact
    assert mem.facts.get("fact-99") is None


def test_odd_relations_and_labels_come_back_as_sent(open_space):
    odd = [
        "co-founded",
        "`tick`",
        "it's",
        'say "hi"',
        "a.b",
        "喜欢",
        "$x}) DETACH DELETE n //",
        "a/b",
        "a\0b",
    ]
    mem = open_space()
    mem.facts.add_many((f"s {text}", text, f"o {text}") for text in odd)
    for handle in (mem, open_space(mem.name)):
        for text in odd:
            (fact,) = handle.facts.match("?s", text, "?o")
            assert (fact.subject, fact.relation, fact.object) == (f"s {text}", text, f"o {text}")
        assert [row["?r"] for row in handle.facts.query(("?", "?r", "?"))] == odd


def test_a_read_as_of_a_time_returns_nothing_later(mem):
    facts = mem.facts
    facts.add("Ana", "visited", "Rome", since="2020-01-01")
    facts.add("Ana", "visited", "Oslo", since="2022-01-01")
    facts.add("Ana", "visited", "Lima")
    at = "2021-12-31T23:59:59.999999"
    for history in (False, True):
        when = {"at": at, "history": history}
        assert [f.object for f in facts.match("Ana", **when)] == ["Rome"]
        assert facts.query(("Ana", "visited", "?x"), **when) == [{"?x": "Rome"}]
        assert [f.object for f in facts.similar("Ana visited Oslo", **when)] == ["Rome"]
        assert [f.object for f in facts.attend("Oslo", where=("Ana", "?", "?"), **when).facts] == ["Rome"]
        assert len(facts.embeddings(**when).matrix) == 1
    assert [f.object for f in facts.match("Ana", at="2022-01-01")] == ["Rome", "Oslo"]
    assert [f.object for f in mem.recall("Ana visited Oslo", until=at).facts] == ["Rome"]


def test_a_fact_knows_when_it_held_and_when_it_was_learned(mem):
    before = datetime.now(UTC)
    fact = mem.facts.add("Napoleon", "ruled", "France", since="1804-05-18", until="1814-04-06")
    assert (fact.since.year, fact.until.year) == (1804, 1814)
    assert before <= fact.learned_at <= datetime.now(UTC)
    assert mem.facts.match(at="1810-01-01") == [fact]
    assert mem.facts.match(at="1814-04-06") == mem.facts.match() == []
    lease = mem.facts.add("Ana", "rents", "Flat", until="2999-01-01")
    assert mem.facts.match() == [lease]


def test_only_a_single_valued_relation_of_the_same_subject_retires_a_value(mem):
    facts = mem.facts
    facts.declare("lives_in")
    facts.add_many([("Ana", "lives_in", "Rome"), ("Bo", "lives_in", "Rome"), ("Ana", "likes", "tea")])
    facts.add_many([("Ana", "Lives_In", "Oslo"), ("Ana", "likes", "jazz")])
    assert [f.object for f in facts.match("Ana", "lives_in")] == ["Oslo"]
    assert [f.object for f in facts.match("Bo", "lives_in")] == ["Rome"]
    assert [f.object for f in facts.match("Ana", "likes")] == ["tea", "jazz"]
    old, new = facts.match("Ana", "lives_in", history=True)
    assert (old.object, old.retired, old.until, new.retired) == ("Rome", True, new.since, False)


def test_five_six_five_keeps_three_intervals_and_a_late_arrival_slots_in(open_space):
    mem = open_space()
    mem.facts.declare("level")
    for time, value in [(10, 5), (20, 6), (30, 5), (50, 5)] * 2:
        mem.facts.add("Tank", "level", value, since=time)
    assert intervals(mem) == [(5, 10, 20), (6, 20, 30), (5, 30, None)]
    other = open_space(mem.name)
    other.facts.add("Tank", "level", 7, since=25)
    other.facts.add("Tank", "level", 8, since=40)
    assert intervals(mem) == [(5, 10, 20), (6, 20, 25), (7, 25, 30), (5, 30, 40), (8, 40, 50), (5, 50, None)]
    assert [mem.facts.match(at=time)[0].object for time in (10, 24, 25, 45)] == [5, 6, 7, 8]
    assert mem.check().problems == []


def test_declaring_applies_to_stored_facts_and_can_be_undone(mem):
    mem.facts.add_many(("Tank", "level", value) for value in (5, 6, 5))
    mem.facts.declare("level")
    assert [(f.object, f.retired) for f in mem.facts.match(history=True)] == [
        (5, True),
        (6, True),
        (5, False),
    ]
    mem.facts.declare("level", single_valued=False)
    assert (
        [f.object for f in mem.facts.match()] == [f.object for f in mem.facts.match(history=True)] == [5, 6]
    )


def test_the_latest_state_may_lie_in_a_simulated_future(mem):
    mem.facts.declare("level")
    mem.facts.add("Tank", "level", 5, since="2990-01-01")
    mem.facts.add("Tank", "level", 6, since="2991-01-01")
    assert [f.object for f in mem.facts.match()] == [f.object for f in mem.facts.similar("tank")] == [6]


def test_retiring_ends_a_fact_and_keeps_its_history(mem):
    mem.facts.add("Ana", "likes", "tea", since=10)
    assert [f.until.timestamp() for f in mem.facts.retire("Ana", "likes", "tea", at=20)] == [20]
    assert mem.facts.match() == []
    with pytest.raises(graphmem.NotFound):
        mem.facts.retire("Ana", "likes", "tea")
    mem.facts.add("Ana", "likes", "tea", since=30)
    assert intervals(mem) == [("tea", 10, 20), ("tea", 30, None)]


def test_forgetting_a_value_closes_the_history_over_it(mem):
    mem.facts.declare("level")
    ids = [mem.facts.add("Tank", "level", v, since=t).id for t, v in [(10, 5), (20, Literal("zq")), (30, 5)]]
    assert mem.facts.similar("zq", 1, history=True)[0].object == "zq"
    mem.forget(fact=ids[1])
    assert intervals(mem) == [(5, 10, None)]
    assert [f.object for f in mem.facts.similar("zq", history=True)] == [5]
    assert mem.check().problems == []


def test_endless_repeats_stay_one_small_fact():
    with graphmem.open(":memory:") as mem:
        mem.facts.declare("level")
        mem.facts.add_many({"subject": "T", "relation": "level", "object": 5, "since": t} for t in range(700))
        mem.facts.add("T", "level", 6, since=650.5)
        assert intervals(mem) == [(5, 0, 650.5), (6, 650.5, 651), (5, 651, None)]


statements = st.lists(
    st.tuples(st.integers(0, 8), st.integers(0, 2), st.integers(0, 3)), min_size=1, max_size=14
)


@given(statements, st.booleans(), st.booleans())
def test_what_holds_is_what_the_latest_statement_said_whatever_the_arrival_order(told, single, batch):
    sent = [
        {
            "subject": "T",
            "relation": "r",
            "object": value,
            "since": t,
            "until": t + length if length else None,
        }
        for t, value, length in told
    ]
    with graphmem.open(":memory:") as mem:
        mem.facts.declare("r", single_valued=single)
        for chunk in [sent] if batch else [[fact] for fact in sent]:
            assert all(mem.facts.get(id_) for id_ in mem.facts.add_many(chunk))
        for at in range(12):
            begun = sorted((fact for fact in sent if fact["since"] <= at), key=lambda fact: fact["since"])
            latest = {None if single else fact["object"]: fact for fact in begun}
            expected = [fact["object"] for fact in latest.values() if (fact["until"] or 99) > at]
            assert sorted(fact.object for fact in mem.facts.match(at=at)) == sorted(expected)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ((1805, "r", "o"), "EntityId"),
        (("s", " ", "o"), "blank"),
        (("s", "r", float("nan")), "nan"),
        (("s", "r", 2**70), "64 bits"),
        (("s", "r", "\ud83d"), "half a character"),
        (("s", "r", "?x"), "variable"),
        (("s", "r", ["a", "b"]), "list"),
        (("s", "r"), "2 items"),
        ({"subject": "s", "relation": "r", "object": 1, "since": 9, "until": 8}, "after since"),
        ({"subject": "s", "relation": "r", "object": 1, "until": 8}, "retire"),
    ],
)
@pytest.mark.parametrize("store", ["sqlite", "http"], indirect=True)
def test_a_bad_fact_is_refused_with_its_whole_batch(mem, bad, cause):
    with pytest.raises(graphmem.InvalidInput, match=cause):
        mem.facts.add_many([("a", "r", "b"), bad])
    assert mem.facts.match() == mem.entities.find("a") == []


def test_an_unknown_entity_id_is_an_error_when_stating_and_matches_nothing(mem):
    with pytest.raises(graphmem.NotFound, match="id 1805"):
        mem.facts.add("Ana", "knows", EntityId(1805))
    assert mem.facts.match(EntityId(1805)) == mem.entities.find("Ana") == []


def test_recall_finds_facts_by_words_and_activation_crosses_them(mem):
    mem.facts.add_many([("Napoleon", "won", "Austerlitz"), ("Austerlitz", "lies_in", "Moravia")])
    mem.facts.add("Wellington", "won", "Waterloo")
    assert mem.recall("what did Napoleon win?").facts[0].label == "Napoleon won Austerlitz"
    found = mem.recall(entities=["Napoleon"], hops=4)
    assert [node.label for node in found.nodes] == ["Napoleon", "Austerlitz", "Moravia"]
    assert found.why[found.nodes[1].id].edge_types == ["subject", "object"]


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_cypher_sees_a_fact_between_its_entities(mem, cypher):
    mem.facts.add("Napoleon", "won", "Austerlitz", since="1805-12-02")
    query = """MATCH (s)<-[:SUBJECT]-(f:Fact {space: $space})-[:OBJECT]->(o)
               RETURN s.label, f.relation, o.label, f.since.year"""
    assert cypher(query, space=mem.name) == [("Napoleon", "won", "Austerlitz", 1805)]


def test_the_command_takes_an_object_for_a_name_a_text_or_a_number(tmp_path):
    with graphmem.open(tmp_path / "f.db") as mem:
        mem.facts.add_many([("A", "r", 1805), ("B", "r", "1805"), ("C", "r", Literal("1805")), ("D", "r", 7)])
    printed = run("facts", "?", "r", "1805", "--store", tmp_path / "f.db", "--json").stdout
    assert [fact["subject"] for fact in json.loads(printed)] == ["A", "B", "C"]
    table = run("facts", "--like", "D r 7", "--limit", 1, "--store", tmp_path / "f.db").stdout
    assert ("fact-3" in table, "fact-0" in table) == (True, False)


def test_facts_and_declarations_survive_an_export_and_import(open_space, tmp_path):
    mem, copy = open_space(), open_space()
    mem.facts.declare("level")
    mem.facts.add_many({"subject": "Tank", "relation": "level", "object": 5, "since": t} for t in (10, 30))
    mem.export(tmp_path / "backup")
    copy.import_(tmp_path / "backup")
    assert copy.facts.match() == mem.facts.match()
    copy.facts.add("Tank", "level", 6, since=20)
    assert intervals(copy) == [(5, 10, 20), (6, 20, 30), (5, 30, None)]


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_a_fact_goes_with_an_entity_that_was_deleted_in_cypher(mem, cypher):
    mem.facts.declare("in")
    mem.facts.add_many([("Ana", "in", "Rome"), ("Ana", "in", "Oslo")])
    cypher("MATCH (e:Entity {space: $space, label: 'Oslo'}) DETACH DELETE e", space=mem.name)
    mem.refresh()
    assert [(fact.object, fact.until) for fact in mem.facts.match(history=True)] == [("Rome", None)]


def test_lives_in_is_single_valued_unless_it_is_declared_not_to_be(mem):
    for town, since in (("York", "2024-01-01"), ("Leeds", "2019-01-01")):
        mem.facts.add("Ana", "lives_in", town, since=since)
    assert [fact.object for fact in mem.facts.match("Ana")] == ["York"]
    mem.facts.declare("lives_in", single_valued=False)
    mem.facts.add("Ana", "lives_in", "Bath")
    assert [fact.object for fact in mem.facts.match("Ana")] == ["Leeds", "York", "Bath"]


def test_homes_that_an_older_version_let_accumulate_are_put_in_order_by_the_next(local, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("graphmem.semantic.facts.validity.SINGLE_BY_DEFAULT", frozenset())
        for year, town in enumerate(("Leeds", "York", "Hull"), 2019):
            local.facts.add("Ana", "lives_in", town, since=f"{year}-01-01")
    local.facts.add("Ana", "lives_in", "Bath")
    assert [fact.object for fact in local.facts.match("Ana")] == ["Bath"]
