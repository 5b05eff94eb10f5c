"""Recall, held against a slow and obvious version on networkx."""

from collections import defaultdict
from math import sqrt

import pytest

import graphmem
from graphmem.engine.index import activation
from graphmem.retrieval.recall.weights import TYPE_WEIGHTS
from tests.households import at, labels, wandering


def shares(graph, decay, overrides):
    """For each node, every (neighbour, share of its activation that the neighbour gets)."""
    strength = dict(graph.degree(weight="weight"))
    passes = defaultdict(list)
    for source, target, edge in graph.edges(data=True):
        kind = edge["edge_type"]
        along, against = [overrides[kind]] * 2 if kind in overrides else TYPE_WEIGHTS[kind]
        share = decay * edge["weight"] / sqrt(max(strength[source] * strength[target], 1))
        passes[source].append((target, share * along))
        passes[target].append((source, share * against))
    return passes


def oracle(graph, cues, hops=3, decay=0.5, edge_weights=None):
    """Walks every path. Returns each node's sum over its paths, and the strongest of them."""
    passes = shares(graph, decay, edge_weights or {})
    total, strongest = defaultdict(float), defaultdict(float)

    def walk(node, amount, left):
        total[node] += amount
        strongest[node] = max(strongest[node], amount)
        for neighbour, share in passes[node] if left else ():
            walk(neighbour, amount * share, left - 1)

    for cue in cues:
        walk(cue, 1.0, hops)
    return total, strongest


@pytest.mark.parametrize(
    "spread", [{}, {"hops": 1}, {"hops": 2, "decay": 0.9, "edge_weights": {"co_occurs": 0, "next": 1}}]
)
def test_scores_and_paths_equal_the_oracles(mem, spread):
    mem.observe_many(wandering(50, seed=3))
    graph = mem.graph.to_networkx()
    cues = [mem.graph.find(label)[0].id for label in ("Hall", "Mug", "brew")]
    total, strongest = oracle(graph, cues, **spread)
    retriever = graphmem.SpreadingActivationRetriever(mem, **spread)
    found = retriever.retrieve(location="Hall", entities=["Mug"], events=["brew"], k=8)

    assert len(found.episodes) == len(found.nodes) == 8
    assert found.scores == pytest.approx({id_: total[id_] for id_ in found.scores})
    best = sorted((s for id_, s in total.items() if graph.nodes[id_]["node_type"] == "episode"), reverse=True)
    assert [found.scores[episode.id] for episode in found.episodes] == pytest.approx(best[:8])
    for id_, path in found.why.items():
        assert path.strength == pytest.approx(strongest[id_])
        assert (path.node_ids[0] in cues, path.node_ids[-1]) == (True, id_)
        for a, b, kind in zip(path.node_ids, path.node_ids[1:], path.edge_types, strict=False):
            between = [
                *graph.get_edge_data(a, b, default={}).values(),
                *graph.get_edge_data(b, a, default={}).values(),
            ]
            assert kind in [edge["edge_type"] for edge in between]


def test_bounded_work_on_a_hub_still_finds_the_rare_cue(monkeypatch):
    monkeypatch.setattr(activation, "HOP_BUDGET", 64)
    monkeypatch.setattr(activation, "CUE_BUDGET", 64)
    with graphmem.open(":memory:") as mem:
        mem.observe_many(
            {"time": at(days=n), "location": "Kitchen", "entities": ["Truffle" if n == 5 else "Mug"]}
            for n in range(400)
        )
        assert labels(mem.recall(location="Kitchen", entities=["Truffle"]).episodes[0].entities) == [
            "Truffle"
        ]
        assert len(mem.recall(location="Kitchen").episodes) == 10
        early = mem.recall(location="Kitchen", until=at(days=3)).episodes
        assert sorted(episode.start_time for episode in early) == [at(days=n) for n in range(3)]


def test_a_path_reads_as_a_sentence(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Kettle"])
    mem.observe(time=at(30), location="Hall")
    mem.observe(time=at(60), location="Kitchen", entities=["Bread"])
    episode = mem.freeze()
    assert str(mem.recall(entities=["Kettle"]).why[episode.id]) == (
        "Kettle is typical in Kitchen, which was the scene of the episode “Kitchen 2026-02-02 09:00”."
    )


def test_words_and_frames_are_cues(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Coffee machine"], events=["brew"])
    brewing = mem.observe(time=at(60), location="Office", entities=["Desk"]).frozen
    mem.observe(time=at(days=1), location="Kitchen", events=["brew"])
    assert mem.recall("where is the coffee machine?").episodes[0] == brewing
    assert mem.recall(mem.frame()).episodes[0] == brewing


def test_a_cue_that_matches_nothing_returns_nothing(mem):
    assert mem.recall("Mug").scores == {}
    mem.observe_many(wandering(10))
    assert mem.recall("zeppelin").scores == mem.recall(entities=["zeppelin"]).scores == {}


def test_filters_hold_for_results_and_their_paths(mem):
    mem.observe_many(wandering(120, streams=("a", "b")))
    mem.observe(time=at(days=90), stream="a", location="Attic", entities=["Mug"])
    found = mem.recall(entities=["Mug"], since=at(days=2), until=at(days=9), stream="a", k=50)
    assert found.episodes
    assert "Attic" not in labels(found.nodes)
    for episode in filter(
        None, (mem.episodes.get(id_) for path in found.why.values() for id_ in path.node_ids)
    ):
        assert (at(days=2) <= episode.start_time < at(days=9), episode.stream) == (True, "a")
    elsewhere = mem.recall(entities=["Mug"], exclude=["Kitchen"], k=50)
    assert elsewhere.episodes
    assert all("Kitchen" not in labels(episode.locations) for episode in elsewhere.episodes)


def test_recall_adds_no_evidence(mem):
    mem.observe_many(wandering(30))
    before = list(mem.graph.to_networkx().edges(data=True))
    mem.recall("Mug")
    assert list(mem.graph.to_networkx().edges(data=True)) == before


def test_recall_as_of_a_time_leaves_out_an_episode_that_went_on_past_it(mem):
    mem.observe_many({"time": at(n), "location": "Hall", "entities": [f"thing {n}"]} for n in range(3))
    mem.freeze()
    assert [len(mem.recall(location="Hall", until=at(n)).episodes) for n in (1, 3)] == [0, 1]


def test_a_fact_retired_in_simulated_time_is_not_recalled_as_current(mem):
    mem.facts.declare("lives_in")
    for year, city in [(2140, "Paris"), (2141, "Rome")]:
        mem.facts.add("Ana", "lives_in", city, since=f"{year}-01-01")
    assert [fact.object for fact in mem.recall("where does Ana live?").facts] == ["Rome"]
