import pytest

import graphmem


def test_a_pattern_may_be_text(mem):
    facts = mem.facts
    facts.add_many([("Napoleon", "fought_at", "Austerlitz"), ("Austerlitz", "year", 1805)])
    facts.add_many([("Ana's aunt", "lives in", "Washington, D.C."), ("Bo", "year", "1805")])
    assert facts.query("[?X, fought_at, austerlitz]") == [{"?X": "Napoleon"}]
    patterns = ["[?who, fought_at, ?battle]", "[?battle,year,1805]"]
    assert facts.query(*patterns) == facts.query(patterns) == [{"?who": "Napoleon", "?battle": "Austerlitz"}]
    assert facts.query("[?x, year, '1805']") == [{"?x": "Bo"}]
    assert facts.query("""[Ana's aunt, ?how, "Washington, D.C."]""") == [{"?how": "lives in"}]


@pytest.mark.parametrize("text", ["?x fought_at y", "[?x, year]", "[?x, in, Paris, Texas]", "[?x, , y]"])
def test_other_text_is_refused_with_the_form(local, text):
    with pytest.raises(graphmem.InvalidInput, match=r"\[subject, relation, object\]"):
        local.facts.query(text)
