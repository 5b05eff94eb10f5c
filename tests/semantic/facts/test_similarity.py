import runpy
from pathlib import Path

import numpy as np
import pytest

import graphmem
from graphmem import EntityId
from graphmem.semantic.facts import similarity

BATTLES = [
    ("Napoleon", "fought_at", "Austerlitz"),
    ("Napoleon", "fought_at", "Waterloo"),
    ("Wellington", "fought_at", "Waterloo"),
    ("Josephine", "married", "Napoleon"),
    ("Austerlitz", "year", 1805),
]


@pytest.fixture
def facts(mem):
    mem.facts.add_many(BATTLES)
    return mem.facts


class Topics:
    """Knows two meanings that share no letters with their cues."""

    def __init__(self, name="topics", topics=(("fought", "war"), ("married", "wedding"))):
        self.name, self.topics = name, topics

    def embed(self, texts):
        return [
            [0.1, *(float(any(word in text for word in words)) for words in self.topics)] for text in texts
        ]


def test_a_misspelt_pattern_finds_its_facts_and_respects_roles(facts):
    assert {f.object for f in facts.similar(("Napolean", "fought at", "?x"), 2)} == {"Austerlitz", "Waterloo"}
    assert facts.similar(("?x", "?r", "Napolean"), 1)[0].subject == "Josephine"
    assert facts.similar("the year of Austerliz", 1)[0].object == 1805


def test_an_alias_or_an_id_in_a_pattern_stands_for_the_first_name(mem, facts):
    mem.entities.add_name("Wellington", "Iron Duke")
    for term in ("iron duke", EntityId(mem.entities.resolve("Wellington"))):
        (best,) = facts.similar((term, "fought_at", "Waterloo"), threshold=0.99)
        assert (best.subject, best.score) == ("Wellington", pytest.approx(1, abs=1e-5))


def test_a_renamed_entity_is_found_by_its_new_name(mem, facts):
    assert facts.similar("Wellington", 1)[0].subject == "Wellington"
    mem.graph.update_node(mem.entities.get("Wellington").id, label="Wellesley")
    assert [fact.subject for fact in mem.recall("Wellesley", hops=0).facts] == ["Wellesley"]
    assert facts.similar(("Wellesley", "fought_at", "Waterloo"), 1)[0].score == pytest.approx(1, abs=1e-5)


def test_scores_and_attention_follow_their_formulas_on_the_exposed_matrix(facts):
    ids, matrix = facts.embeddings()
    assert ids == [fact.id for fact in facts.match()]
    noise = np.random.default_rng(0).normal(size=matrix.shape[1])
    for query in ("Napoleon", ("?x", "fought_at", "Waterlo"), noise, -matrix[0]):
        q = facts.embed(query)
        cosines = matrix @ q / np.linalg.norm(matrix, axis=1) / np.linalg.norm(q)
        assert [f.score for f in facts.similar(query, 4)] == pytest.approx(sorted(cosines)[:0:-1], abs=1e-4)
        expected = np.exp(q @ matrix.T / np.sqrt(len(q)))
        expected /= expected.sum()
        weights, vector = attention = facts.attend(query)
        assert attention.fact_ids == ids
        assert weights == pytest.approx(expected, abs=1e-4)
        assert vector == pytest.approx(expected @ matrix, abs=1e-3)
        assert attention.facts[0].id == ids[weights.argmax()]


def test_hybrid_retrieval_attends_only_to_the_matches_of_its_pattern(facts):
    where = ("?x", "fought_at", "Waterloo")
    attention = facts.attend("Napoleon Austerlitz", where=where)
    assert [fact.label for fact in attention.facts] == [" ".join(BATTLES[1]), " ".join(BATTLES[2])]
    assert attention.weights.sum() == pytest.approx(1)
    assert attention.vector == pytest.approx(
        attention.weights @ facts.embeddings(where=where).matrix, abs=1e-4
    )
    nothing = facts.attend("Napoleon", where=("Nobody", "?", "?"))
    assert (nothing.facts, len(nothing.weights), nothing.vector.any()) == ([], 0, False)


def test_an_empty_space_and_a_query_without_terms_raise_nothing(mem):
    assert mem.facts.similar("anything") == []
    assert mem.facts.embeddings().matrix.shape == (0, 768)
    mem.facts.add_many(BATTLES)
    assert mem.facts.attend(("?", "?", "?")).weights == pytest.approx([0.2] * 5)


def test_a_vector_that_cannot_be_compared_is_refused(facts):
    for vector, cause in [([1.0, 2.0, 3.0], "768"), ([np.nan] * 768, "finite"), ([1e300] * 768, "scale")]:
        with pytest.raises(graphmem.InvalidInput, match=cause):
            facts.attend(vector)


def test_the_matrix_comes_whole_however_many_pages_it_takes(monkeypatch):
    with graphmem.open(":memory:") as mem:
        mem.facts.add_many(BATTLES)
        whole = mem.facts.embeddings()
        monkeypatch.setattr(similarity, "MATRIX_PAGE", 2)
        paged = mem.facts.embeddings()
    assert paged.fact_ids == whole.fact_ids
    assert np.array_equal(paged.matrix, whole.matrix)


def test_an_embedder_gives_meaning_to_facts_stored_before_and_after_it(open_space):
    plain = open_space()
    plain.facts.add_many(BATTLES[:2])
    mem = open_space(plain.name, embedder=Topics())
    mem.facts.add_many(BATTLES[2:4])
    plain.facts.add("Ney", "married", "Aglae")
    assert [f.subject for f in mem.facts.similar("a wedding", threshold=0.9)] == ["Josephine", "Ney"]
    assert len(mem.facts.similar((EntityId(0), "went to war", "?x"), threshold=0.9)) == 3
    matrix = mem.facts.embeddings().matrix
    assert matrix.shape == (5, 3)
    weights, vector = mem.facts.attend(mem.facts.embed("war"))
    assert weights[:3].sum() > 0.8
    assert vector == pytest.approx(weights @ matrix, abs=1e-4)
    assert plain.facts.embeddings().matrix.shape == (5, 768)

    mem.reembed(Topics("other", (("Ney", "marshal"), ("Waterloo", "Belgium"))))
    assert [f.subject for f in mem.facts.similar("a marshal", threshold=0.9)] == ["Ney"]


def test_the_example_trains_a_query_that_finds_facts_it_was_never_shown(capsys):
    pytest.importorskip("autograd")
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "attention_training.py"), run_name="__main__")
    before, after = capsys.readouterr().out.splitlines()
    assert ("3 of 3" in before, "3 of 3" in after) == (False, True)
