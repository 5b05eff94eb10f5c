import httpx
import pytest


@pytest.fixture
def around(server_url, served_demo):
    return lambda **body: httpx.post(
        f"{server_url}/v1/spaces/{served_demo.name}/nodes/neighbourhood", json=body
    )


def test_a_hubs_neighbourhood_is_bounded_and_has_the_graphs_own_edges(around, served_demo):
    graph = served_demo.graph.to_networkx()
    kitchen = served_demo.graph.find("Kitchen")[0].id
    drawn = around(paths=[[kitchen]], neighbours=12).json()
    first, *others = ids = [node["node_id"] for node in drawn["nodes"]]

    assert (first, len(others)) == (kitchen, 12)
    assert drawn["nodes"][0]["degree"] == graph.degree(kitchen) > 50
    assert all(graph.has_edge(kitchen, other) or graph.has_edge(other, kitchen) for other in others)
    assert {"episode", "entity"} <= {node["node_type"] for node in drawn["nodes"]}
    assert sorted(
        (e["source_id"], e["target_id"], e["edge_type"], e["weight"]) for e in drawn["edges"]
    ) == sorted(
        (a, b, edge["edge_type"], edge["weight"]) for a, b, edge in graph.subgraph(ids).edges(data=True)
    )


def test_without_paths_it_gives_places_and_things_first(around):
    nodes = around(neighbours=10).json()["nodes"]
    assert len(nodes) == 10
    assert {node["node_type"] for node in nodes} == {"location", "entity"}


def test_unknown_ids_draw_nothing_and_an_unbounded_request_is_refused(around):
    assert around(paths=[["no such node"], []]).json()["nodes"] == []
    assert around(neighbours=10_000).status_code == 422
