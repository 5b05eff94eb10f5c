import json

import pytest

import graphmem

on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

EPISODE = {
    "episode_id": "ep_1",
    "location_label": "Porch",
    "start_time": "2026-02-02T10:00:00",
    "end_time": "2026-02-02T10:05:00",
    "step_count": 50,
}
PORCH = {"node_id": "loc_1", "node_type": "location", "label": "Porch", "properties": {"visit_count": 5}}
BOOT = {"node_id": "ent_1", "node_type": "entity", "label": "Boot", "properties": {"colour": "red"}}
EDGE = {"edge_id": "e_1", "edge_type": "typical_in", "source_id": "ent_1", "target_id": "loc_1", "weight": 3}


@pytest.fixture
def run_of(tmp_path):
    def write(**files):
        for name, records in (
            {"episodes": [EPISODE], "nodes": [PORCH, BOOT], "edges": [EDGE]} | files
        ).items():
            text = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in records)
            (tmp_path / f"{name}.jsonl").write_text(text)
        return tmp_path

    return write


def test_the_documented_form_imports_and_its_bare_episodes_can_be_recalled(mem, run_of):
    result = mem.import_(run_of())
    assert (result.episodes, result.nodes, result.edges, result.warnings) == (1, 2, 1, [])
    assert mem.graph.get_node("loc_1").properties["visit_count"] == 5
    assert mem.graph.get_edge("e_1").weight == 3
    assert mem.episodes.get("ep_1").step_count == 50
    for cue in "Porch", "Boot":
        assert [episode.id for episode in mem.recall(cue).episodes] == ["ep_1"]


def test_of_records_with_one_id_the_first_wins_even_across_imports(mem, run_of, exported):
    folder = run_of(
        episodes=[EPISODE, EPISODE | {"step_count": 1}],
        nodes=[PORCH, BOOT, BOOT | {"label": "Shoe"}],
        edges=[EDGE, EDGE | {"weight": 9}],
    )
    assert mem.import_(folder).duplicates == 3
    kept = (
        mem.episodes.get("ep_1").step_count,
        mem.graph.get_node("ent_1").label,
        mem.graph.get_edge("e_1").weight,
    )
    assert kept == (50, "Boot", 3)
    once = exported(mem)
    assert mem.import_(folder).duplicates == 7
    assert exported(mem) == once


def test_unknown_types_and_fields_are_kept_as_properties(mem, run_of):
    goal = {
        "node_id": "g",
        "node_type": "goal",
        "label": "Dry off",
        "urge": 0.5,
        "extras": {"a": [1], "urge": 2},
    }
    wish = EDGE | {"edge_type": "wants", "target_id": "g", "confidence": float("nan")}
    mem.import_(run_of(nodes=[BOOT, goal], edges=[wish], episodes=[EPISODE | {"mood": "calm"}]))
    properties = {"node_type": "goal", "urge": 0.5, "a": [1], "extras": {"urge": 2}}
    assert mem.graph.get_node("g").properties == properties
    assert mem.graph.get_edge("e_1").properties == {"edge_type": "wants", "confidence": None}
    assert mem.episodes.get("ep_1").properties == {"mood": "calm"}


@on_sqlite
def test_a_torn_last_line_and_the_edge_that_needed_it_are_reported_and_skipped(mem, run_of):
    result = mem.import_(run_of(nodes=[PORCH, json.dumps(BOOT)[:30]]))
    assert (result.episodes, result.nodes, result.edges) == (1, 1, 0)
    torn, dangling = result.warnings
    assert "nodes.jsonl, line 2: the torn last line" in torn
    assert "'e_1' was skipped" in dangling


@on_sqlite
@pytest.mark.parametrize("bad", ['{"edge_id": "e', EDGE | {"weight": "heavy"}, {"edge_id": "e_0"}])
def test_a_bad_line_elsewhere_stops_the_import_unless_it_may_be_skipped(mem, run_of, bad):
    folder = run_of(edges=[bad, EDGE])
    with pytest.raises(graphmem.InvalidInput, match=r"edges\.jsonl, line 1: "):
        mem.import_(folder)
    assert mem.graph.get_node("loc_1") is None
    result = mem.import_(folder, skip_bad=True)
    assert (result.edges, len(result.warnings)) == (1, 1)


@on_sqlite
def test_a_node_that_stands_for_an_episode_becomes_that_episode(mem, run_of):
    node = {"node_id": "n_ep", "node_type": "episode", "label": "Episode 1", "source_id": "ep_1"}
    mem.import_(
        run_of(nodes=[PORCH, BOOT, node], edges=[EDGE | {"edge_type": "involves", "source_id": "n_ep"}])
    )
    assert mem.graph.get_edge("e_1").source_id == "ep_1"
    assert mem.episodes.get("ep_1").properties["node"]["label"] == "Episode 1"


@on_sqlite
def test_two_nodes_for_one_thing_both_import(mem, run_of):
    twins = [PORCH | {"node_id": name, "extras": {"guid": "p"}} for name in ("loc_1", "loc_2")]
    assert mem.import_(run_of(nodes=[*twins, BOOT])).nodes == 3
    assert mem.episodes.get("ep_1").locations[0].node_id == "loc_1"


def test_a_real_run_imports_whole_and_can_be_recalled(mem, data):
    result = mem.import_(data / "files" / "agent_run")
    assert (result.episodes, result.nodes, result.edges, result.warnings) == (8, 17, 13, [])
    assert (len(mem.graph.get_nodes_by_type("entity")), len(mem.graph.get_nodes_by_type("location"))) == (
        13,
        4,
    )
    assert "Sofa" in [entity.label for entity in mem.recall("Sofa").episodes[0].entities]
    assert mem.check().problems == []
