"""What users stored with a release opens, whole, in every later one."""

import json
import shutil
import subprocess
import sys

import pytest

import graphmem
from graphmem.core.records import FORMAT
from tests.households import at
from tests.promises import since_format_2, since_format_3
from tests.promises.formats import FOLDER, RESENT, SPACE, contents, load_graph


@pytest.fixture(params=sorted(FOLDER.glob("format_*")), ids=lambda folder: folder.name)
def kept(request):
    return request.param


def known_part(found, expected):
    """`found` without the fields that later releases have added."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: known_part(found[key], value) for key, value in expected.items() if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(known_part, found, expected))
    return found


def assert_whole_and_usable(mem, kept):
    expected = json.loads((kept / "contents.json").read_text(encoding="utf-8"))
    assert {node["node_type"] for node in expected["nodes"].values()} == set(graphmem.NodeType)
    assert {edge["edge_type"] for edge in expected["edges"].values()} == set(graphmem.EdgeType)
    version = int(kept.name.removeprefix("format_"))
    if version == 2:
        # That release worked out an increase for any sensor. Only a meter has one.
        expected["freezer"] = [row | {"increase": None} for row in expected["freezer"]]
    assert known_part(contents(mem, version), expected) == expected

    assert mem.observe(**RESENT).duplicate
    assert mem.recall("keys in the coat").notes[0].id == "o1"
    assert mem.recall(vector=[0, 1]).notes[0].id == "n1"
    mem.facts.add("Ana", "lives_in", "Faro")
    assert [fact.object for fact in mem.facts.match("Ana", "lives_in")] == ["Faro"]
    mem.observe(time=at(3, days=30), location="Kitchen", entities=["Crate"], events=["brew"])
    assert mem.where("b-1").last.location == "Kitchen"
    mem.forget(note="o1")
    if version >= 2:
        since_format_2.assert_usable(mem)
    if version >= 3:
        since_format_3.assert_usable(mem)
    assert mem.check().problems == []


def test_a_sqlite_file_opens_whole(kept, tmp_path):
    with graphmem.open(shutil.copy(kept / "store.sqlite", tmp_path), SPACE) as mem:
        assert_whole_and_usable(mem, kept)


def test_the_rows_of_a_log_that_format_2_took_count_once(tmp_path):
    store = shutil.copy(FOLDER / "format_2" / "store.sqlite", tmp_path)
    since_format_2.ingest_log(store, SPACE)
    with graphmem.open(store, SPACE) as mem:
        assert mem.measure("Washer")[0].count == since_format_2.LOG.count("Washer")


def test_the_present_format_is_kept():
    assert (FOLDER / f"format_{FORMAT}").is_dir()


def test_a_sqlite_file_opens_in_a_process_that_has_imported_nothing_else(kept, tmp_path):
    program = "import sys, graphmem; print(graphmem.open(*sys.argv[1:]).check().model_dump_json())"
    command = [sys.executable, "-c", program, shutil.copy(kept / "store.sqlite", tmp_path), SPACE]
    checked = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    expected = json.loads((kept / "contents.json").read_text(encoding="utf-8"))
    assert (checked["problems"], checked["nodes"]) == ([], len(expected["nodes"]))


def test_an_export_imports_whole(kept, mem):
    mem.import_(kept / "export")
    assert_whole_and_usable(mem, kept)


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_a_neo4j_graph_opens_whole(kept, mem, cypher):
    load_graph(cypher, (kept / "neo4j.jsonl").read_text(encoding="utf-8"), mem.name)
    assert_whole_and_usable(mem, kept)
    assert dict(mem.refresh()) == {"nodes": 0, "edges": 0}
