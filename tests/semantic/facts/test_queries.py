import json
import random
from itertools import product

import pytest

import graphmem
from graphmem.semantic.facts import joins


def scan(triples, pattern):
    """The bindings of one pattern, the slow and obvious way."""
    fixed = [(at, term) for at, term in enumerate(pattern) if not term.startswith("?")]
    for at, term in fixed:
        triples = [triple for triple in triples if triple[at] == term]
    for triple in triples:
        bound = {}
        if all(bound.setdefault(p, t) == t for p, t in zip(pattern, triple, strict=True) if p[0] == "?"):
            yield triple, bound


def joined(triples, patterns):
    rows = [{}]
    for pattern in patterns:
        found = [bound for _, bound in scan(triples, pattern)]
        rows = [a | b for a in rows for b in found if all(a.get(name, v) == v for name, v in b.items())]
    return sorted(sorted(row.items()) for row in rows)


def agree_with_a_scan(facts, triples, rounds):
    chance = random.Random(7)
    for _ in range(rounds):
        s, r, o = chance.choice(triples)
        _, r2, o2 = chance.choice([t for t in triples if t[0] == o] or triples)
        _, r3, o3 = chance.choice([t for t in triples if t[0] == s])
        shapes = [
            *[*product((s, "?x"), (r, "?r"), (o, "?y"))][:-1],
            ("?x", r, "?x"),
            (o, r2, s),
            (s, "?r", o2),
        ]
        for pattern in chance.sample(shapes, 4):
            found = [(fact.subject, fact.relation, fact.object) for fact in facts.match(*pattern)]
            assert sorted(found) == sorted(triple for triple, _ in scan(triples, pattern)), pattern
        joins = [
            [(s, r, "?x"), ("?x", r2, "?y")],
            [("?x", r, o), ("?x", r3, o3)],
            [(s, "?r", "?x"), ("?x", "?r", s)],
            [(s, r, "?y"), ("?x", r, o), ("?x", r3, o3), ("?y", r2, o2)],
        ]
        for patterns in chance.sample(joins, 2):
            rows = sorted(sorted(row.items()) for row in facts.query(patterns))
            assert rows == joined(triples, patterns), patterns


def test_patterns_and_joins_agree_with_a_scan_of_a_dense_graph(mem):
    triples = random.Random(1).sample([*product("abcdefg", ("p", "q", "r"), "abcdefg")], 60)
    mem.facts.add_many(triples)
    agree_with_a_scan(mem.facts, triples, rounds=20)


@pytest.mark.parametrize("store", ["sqlite", "neo4j"], indirect=True)
def test_patterns_and_joins_agree_with_a_scan_of_codex(open_space, data):
    triples = [tuple(line.split("\t")) for line in (data / "facts/codex_s.tsv").read_text().splitlines()]
    mem = open_space()
    assert len(set(mem.facts.add_many(triples))) == 32_888
    agree_with_a_scan(open_space(mem.name).facts, triples, rounds=10)


def test_france_borders_germany_and_spain_under_any_of_their_names(mem, data):
    lines = (data / "facts/countries.jsonl").read_text(encoding="utf-8").splitlines()
    countries = {country["name"]: country for country in map(json.loads, lines)}
    mem.facts.add_many((name, "area", country["area"]) for name, country in countries.items())
    mem.facts.add_many((name, "borders", other) for name in countries for other in countries[name]["borders"])
    ids = {fact.subject: fact.subject_id for fact in mem.facts.match("?x", "area")}
    for name, country in countries.items():
        for alias in country["aliases"]:
            mem.entities.add_name(ids[name], alias)
    germany, spain, france = ([name, *countries[name]["aliases"]] for name in ("Germany", "Spain", "France"))
    assert len(ids) == 250
    assert min(len(germany), len(spain), len(france)) > 2
    for first, second in product(germany, spain):
        assert mem.facts.query(("?x", "borders", first), ("?x", "borders", second)) == [{"?x": "France"}]
    assert {mem.entities.resolve(name) for name in france} == {ids["France"]}


def test_a_join_is_on_identity_and_its_bindings_are_distinct(mem):
    facts = mem.facts
    facts.add_many([("Ana", "says", graphmem.Literal("Bo")), ("Bo", "age", 30), ("Cy", "age", 30.0)])
    assert facts.query(("Ana", "says", "?x"), ("?x", "age", "?n")) == []
    assert [row["x"] for row in facts.query(("Bo", "age", "?n"), ("?x", "age", "?n"))] == ["Bo", "Cy"]
    assert facts.query(("?", "age", "?n")) == [{"?n": 30}]
    assert (facts.query(("Bo", "age", 30)), facts.query(("Bo", "age", 31))) == ([{}], [])
    assert len(facts.query(("?x", "?r", "?y"), limit=2)) == len(facts.match(limit=2)) == 2


def test_a_join_that_explodes_is_stopped_unless_it_has_a_limit(monkeypatch):
    monkeypatch.setattr(joins, "MAX_STEPS", 5_000)
    with graphmem.open(":memory:") as mem:
        mem.facts.add_many((f"e{n}", "is", n) for n in range(100))
        unrelated = [("?a", "is", "?"), ("?b", "is", "?"), ("?c", "is", "?")]
        with pytest.raises(graphmem.InvalidInput, match="shared variables"):
            mem.facts.query(unrelated)
        assert len(mem.facts.query(unrelated, limit=5)) == 5
        assert len(mem.facts.query(("?a", "is", "?n"), ("?b", "is", "?n"), ("?c", "is", "?n"))) == 100
