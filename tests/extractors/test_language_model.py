import json

import pytest

import graphmem
from graphmem.extractors import LanguageModelExtractor


class Scripted:
    def __init__(self, *facts, around="{}"):
        keys = "subject", "relation", "object", "ended", "date"
        answer = {
            "entities": [{"name": "Atlantis"}, 7],
            "facts": [dict(zip(keys, fact, strict=False)) for fact in facts],
        }
        self.answer, self.prompts = around.replace("{}", json.dumps(answer)), []

    def generate(self, prompt):
        self.prompts.append(prompt)
        return self.answer


def test_only_what_the_text_bears_out_is_kept():
    model = Scripted(
        ("I", "lives in", "berlin", False, "2026-05-01"),
        ("Ana", "likes", "Paris"),
        ("Zed", "likes", "Berlin"),
        ("Ana", "rules", "Berlin"),
        ("Ana", "likes", "Ber"),
        ("Ana", "likes"),
        around="<think>{ hm }</think>Sure:\n```json\n{}\n```",
    )
    with graphmem.open(":memory:", extractor=model) as mem:
        mem.observe(actor="Ana", text="Big news! I moved to Berlin last May. Visit me.", time="2026-12-01")
        [fact] = mem.facts.match(history=True)
        assert (fact.label, fact.quotes, fact.since.month) == (
            "Ana lives_in Berlin",
            ["I moved to Berlin last May."],
            5,
        )
        assert mem.entities.resolve("Atlantis") is None


def test_the_model_sees_the_callers_relations_and_what_is_known_but_no_assistants_turn():
    model = Scripted(("Bo", "reports_to", "Cy", True), ("Bo", "likes", "Cy"))
    with graphmem.open(":memory:", extractor=LanguageModelExtractor(model, relations=["reports_to"])) as mem:
        mem.facts.add("Bo", "works_at", "Acme")
        mem.observe(actor="Ana", text="Bo no longer reports to Cy.")
        mem.observe(actor="assistant", text="Bo could report to Cy again.")
        assert [
            (fact.relation, bool(fact.until)) for fact in mem.facts.match("Bo", None, "Cy", history=True)
        ] == [("reports_to", True)]
    [prompt] = model.prompts
    assert "Bo works_at Acme" in prompt
    assert "lives_in" not in prompt


def test_relations_are_a_list():
    with pytest.raises(graphmem.InvalidInput, match="list"):
        LanguageModelExtractor(Scripted(), relations="reports_to")
