"""Moving in from mem0 and from the MCP memory server. The samples are made up, in those programs' shapes."""

import json

import pytest

import graphmem

TEA = {
    "id": "0b7e",
    "memory": "Prefers green tea",
    "hash": "9f2",
    "metadata": {"topic": "food"},
    "created_at": "2026-01-05T09:30:00.120000-08:00",
    "updated_at": None,
    "user_id": "ana",
}
BIKE = {"id": "77c1", "memory": "Rides a bike", "metadata": None, "created_at": None, "agent_id": "coach"}
GRAPH = [
    {"type": "entity", "name": "Ana_Silva", "entityType": "person", "observations": ["Speaks Czech", " "]},
    {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
    {"type": "entity", "name": "Bo", "entityType": "person", "observations": ["Speaks Czech"]},
    {"type": "relation", "from": "Ana_Silva", "to": "Acme", "relationType": "works_at"},
]


def lines(records):
    return "\n".join(map(json.dumps, records))


def test_a_mem0_dump_becomes_notes_and_facts_and_a_later_dump_updates_them(mem, cli, write):
    relation = {"source": "ana", "relationship": "likes", "target": "green_tea"}
    dump = write(json.dumps({"results": [TEA, BIKE], "relations": [relation]}, indent=2))
    assert [cli(mem, "ingest", dump)["duplicates"] for _ in range(2)] == [0, 2]
    (tea,) = mem.recall("tea", where={"user_id": "ana", "topic": "food"}).notes
    assert (tea.text, tea.actor, tea.time.isoformat()) == (
        TEA["memory"],
        "ana",
        "2026-01-05T17:30:00.120000+00:00",
    )
    assert [(fact.subject, fact.relation, fact.object) for fact in mem.facts.match()] == [
        tuple(relation.values())
    ]

    mem.forget(actor="coach")
    later = TEA | {"memory": "Prefers coffee", "updated_at": "2026-02-01T10:00:00Z", "categories": ["diet"]}
    cli(mem, "ingest", write(json.dumps([later, BIKE])))
    assert [(note.text, note.time.month, note.tags) for note in mem.notes.list_all()] == [
        ("Prefers coffee", 2, ["diet"])
    ]


@pytest.mark.parametrize(
    "content",
    [lines(GRAPH), json.dumps({"entities": GRAPH[:3], "relations": GRAPH[3:]})],
    ids=["file", "read"],
)
def test_the_memory_servers_graph_becomes_entities_notes_and_facts(mem, cli, write, content):
    counts = cli(mem, "ingest", write(content), "--dry-run")
    assert (counts["entities"], counts["notes"], counts["facts"], mem.notes.list_all()) == (3, 2, 1, [])
    for _ in range(2):
        cli(mem, "ingest", write(content))
    assert {node.label: node.properties["category"] for node in mem.graph.get_nodes_by_type("entity")} == {
        "Ana_Silva": "person",
        "Acme": "company",
        "Bo": "person",
    }
    assert [note.about for note in mem.notes.list_all()] == [["Ana_Silva"], ["Bo"]]
    assert mem.recall("What does Ana Silva speak?").notes[0].about == ["Ana_Silva"]
    assert [fact.object for fact in mem.facts.match("Ana_Silva", "works_at", history=True)] == ["Acme"]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_bad_records_are_named_and_stop_the_run_unless_skipped(mem, cli, write):
    bad = [
        GRAPH[0] | {"observations": "one"},
        GRAPH[3] | {"to": None},
        {"type": "other"},
        TEA | {"created_at": "x"},
    ]
    path = write(lines([GRAPH[2], *bad]) + '\n{"type": "ent')
    with pytest.raises(graphmem.InvalidInput, match="line 2: its observations are not a list"):
        cli(mem, "ingest", path)
    assert not any(mem.stats().nodes.values())
    done = cli(mem, "ingest", path, "--skip-bad")
    assert ([row["line"] for row in done["bad_rows"]], len(mem.notes.list_all())) == ([2, 3, 4, 5, 6], 1)
    with pytest.raises(graphmem.InvalidInput, match="ingest them apart"):
        cli(mem, "ingest", write(lines(GRAPH)), write('{"location": "Hall"}', "other"))


def test_a_log_that_has_a_column_called_memory_is_still_a_log(read):
    assert read('{"id": "1", "memory": "2 GB", "device": "Pi", "time": 1800000000}').sightings == [
        {"label": "Pi"}
    ]
    assert read(json.dumps([TEA]), "text=memory").observations[0]["text"] == TEA["memory"]
