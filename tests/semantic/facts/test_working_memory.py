import pytest

import graphmem
from graphmem import Literal, WorkingMemory

sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def grandparents(window):
    parents = [fact for fact in window if fact.relation == "parent_of"]
    for a in parents:
        for b in parents:
            if a.object == b.subject:
                yield a.subject, "grandparent_of", b.object, a.confidence * b.confidence


@pytest.fixture
def family(mem):
    mem.facts.add_many([("Boris", "parent_of", "Cyril"), ("Boris", "parent_of", "Dora")])
    mem.facts.add_many([("Xavier", "parent_of", "Yusuf"), ("Kettle", "colour", Literal("red"))])
    return mem.facts


@sqlite_only
def test_the_window_rolls_and_a_repeat_becomes_its_newest(mem):
    working = WorkingMemory(mem.facts)
    for n in [*range(25), 5]:
        working.add("Tank", "level", n)
    assert [fact.object for fact in working.facts] == [*range(6, 25), 5]
    assert mem.facts.match() == []


def test_without_a_trigger_the_rules_see_the_window_alone_and_write_to_both_tiers(family):
    working = WorkingMemory(family)
    working.add("Ana", "parent_of", "Boris", 0.5)
    working.add("Boris", "parent_of", "Eva")
    thought = working.step([grandparents])
    assert (thought.new, thought.retrieved, thought.trigger) == (
        [("Ana", "grandparent_of", "Eva", 0.5)],
        [],
        None,
    )
    assert working.facts[-1] == thought.new[0]
    assert [(f.object, f.confidence) for f in family.match("Ana")] == [("Eva", 0.5)]
    assert working.step([grandparents]).new == []


@pytest.mark.parametrize(
    ("trigger", "options"),
    [
        ("pattern", {"patterns": [("?x", "parent_of", "?y")]}),
        ("pattern", {"patterns": {("?x", "parent_of", "?y"): ("?y", "parent_of", "?z")}}),
        ("confidence", {"min_confidence": 0.9}),
        ("gate", {"gate": lambda window, new: not new}),
        ("gate", {"gate": lambda window, new: "children of Boris"}),
    ],
)
def test_a_trigger_retrieves_for_this_step_alone(family, trigger, options):
    working = WorkingMemory(family, rules=[grandparents], k=2, **options)
    working.add("Ana", "parent_of", "Boris", 0.8)
    thought = working.step()
    assert thought.trigger == trigger
    assert {fact.object for fact in thought.retrieved} == {"Cyril", "Dora"}
    assert {fact.object for fact in family.match("Ana", "grandparent_of")} == {"Cyril", "Dora"}
    assert {fact.subject for fact in working.facts} == {"Ana"}


@sqlite_only
def test_triggers_that_do_not_apply_stay_quiet(family):
    patterns = [("?x", "parent_of", "?x"), ("?x", "owns", "?y")]
    working = WorkingMemory(family, patterns=patterns, min_confidence=0.8, gate=lambda window, new: False)
    assert working.step().trigger is None
    working.add("Ana", "parent_of", "Boris", 0.8)
    assert working.step().trigger is None


@sqlite_only
def test_a_threshold_retrieves_all_above_it_but_not_what_the_window_holds(family):
    working = WorkingMemory(family, threshold=0.7, gate=lambda window, new: ("Boris", "parent_of", "?"))
    assert len(working.step().retrieved) == 2
    working.add("boris", "parent_of", "DORA")
    assert working.step().retrieved == [("Boris", "parent_of", "Cyril", 1.0)]


@sqlite_only
def test_each_blend_shapes_what_the_rules_see(family):
    def seen_with(blend):
        seen = []
        working = WorkingMemory(
            family, 3, rules=[seen.append], gate=lambda *_: "red kettle", k=2, blend=blend
        )
        for n in range(3):
            working.add("Tank", "level", n)
        working.step()
        assert seen[0] == working.facts
        assert seen[1][-1][:3] == ("Kettle", "colour", Literal("red"))
        return seen[1]

    assert [fact.object for fact in seen_with("append")[:-2]] == [0, 1, 2]
    assert [fact.object for fact in seen_with("replace")[:-2]] == [2]
    weights = [fact.score for fact in family.attend("red kettle", 2).facts][::-1]
    expected = [1, 1, 1, *(weight / sum(weights) for weight in weights)]
    assert [fact.confidence for fact in seen_with("attention")] == pytest.approx(expected, rel=1e-3)


@sqlite_only
def test_a_bad_rule_or_option_changes_neither_tier(mem):
    working = WorkingMemory(mem.facts, rules=[lambda window: [("a", "r", "b"), ("a", "r", "c", 1.5)]])
    with pytest.raises(graphmem.InvalidInput, match="confidence"):
        working.step()
    assert working.facts == mem.facts.match() == []
    for options in ({"capacity": 0}, {"k": 0}, {"blend": "mix"}, {"patterns": [("?x", "r")]}):
        with pytest.raises(graphmem.InvalidInput):
            WorkingMemory(mem.facts, **options)
    with pytest.raises(graphmem.InvalidInput, match=r"mem\.facts"):
        WorkingMemory(mem)
