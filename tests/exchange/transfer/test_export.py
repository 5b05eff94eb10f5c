import json
import uuid
from datetime import datetime

import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from graphmem.core.handle import connection_of
from graphmem.core.kinds import NodeType
from graphmem.core.records import FORMAT
from graphmem.exchange.transfer import export
from graphmem.exchange.transfer.schema import EXPORT, FILES, RESTORE

on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

AWKWARD = {"id": 2**70, "space": [1, "a", None], "label": {"deep": [0.1]}, "text": "\u2028\x00\n'`中"}


def fill(mem, word="Mug"):
    """Every kind of node and of bookkeeping, an open frame, and a gap that forgetting left."""
    for at in range(12):
        mem.observe(
            id=f"o{at}",
            time=1_770_000_000.25 + 600 * at,
            location=["Kitchen", "Hall"][at // 3 % 2],
            entities=[word, {"guid": "k", "label": "Kettle", "category": "tool", "state": f"s{at % 2}"}],
            events=["brew"],
            text=f"{word} number {at}",
            properties=AWKWARD,
        )
    mem.remember("Ana prefers tea", id="n1", about=["Ana"])
    mem.facts.add("Ana", "likes", "tea")
    transition = {"state": {"lit": False}, "action": {"flip": 1}, "next_state": {"lit": True}, "reward": 1}
    mem.experiences.save_experiences([{"agent_id": 1, "timestamp": 0, **transition}])
    for name in ("e1", "e2"):
        edge = {"edge_type": "related_to", "source_id": "n1", "target_id": "o1", "properties": AWKWARD}
        mem.graph.add_edge(graphmem.GraphEdge(edge_id=name, weight=0.1, **edge))
    mem.forget(note="o4")
    return mem


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with graphmem.open(":memory:", timezone="Europe/Madrid") as mem:
        fill(mem).export(folder)
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def copy_of(folder, tmp_path, **changes):
    for name, content in contents(folder).items():
        (tmp_path / name).write_bytes(changes.get(name.split(".")[0], bytes)(content))
    return tmp_path


def before_each(mem, monkeypatch, operation, act):
    """Calls `act` with each request of one operation, before it is sent."""
    send = connection_of(mem).send

    def watched(sent, request):
        if sent is operation:
            act(request)
        return send(sent, request)

    monkeypatch.setattr(connection_of(mem), "send", watched)


def test_an_export_has_a_format_and_plain_lines_for_every_kind_of_node(original):
    read = {name: [json.loads(x) for x in (original / name).read_bytes().splitlines()] for name in FILES}
    assert json.loads((original / "manifest.json").read_text())["format"] == FORMAT
    assert {node["node_type"] for node in read["nodes.jsonl"]} == set(NodeType) - {"episode"}
    episode = read["episodes.jsonl"][0]
    assert (episode["location_label"], episode["entities"][:2]) == ("Kitchen", ["Mug", "Kettle"])
    assert datetime.fromisoformat(episode["start_time"]).timestamp() == 1_770_000_000.25
    ids = {each.get("node_id") or each["episode_id"] for each in read["nodes.jsonl"] + read["episodes.jsonl"]}
    assert {edge[end] for edge in read["edges.jsonl"] for end in ("source_id", "target_id")} <= ids


def test_export_import_and_export_gives_the_same_bytes_in_any_store(mem, original, exported, monkeypatch):
    monkeypatch.setattr("graphmem.core.batches.BATCH_ITEMS", 40)
    assert mem.import_(original).episodes == mem.episodes.count() > 0
    assert exported(mem) == contents(original)
    assert mem.check().problems == []


def test_a_restored_space_goes_on_exactly_as_the_original(open_space, exported, tmp_path):
    first, second = fill(open_space()), open_space()
    first.export(tmp_path / "out")
    second.import_(tmp_path / "out")
    for mem in first, second:
        mem.observe(time=1_770_009_000, location="Kitchen", entities=["Mug", "Pen"], events=["brew"])
        mem.freeze()
    assert exported(second) == exported(first)
    assert second.recall(entities=["Kettle"]).scores == pytest.approx(
        first.recall(entities=["Kettle"]).scores
    )
    assert second.graph.get_edge("e2").properties == AWKWARD
    assert second.observe(id="o4", text="what was forgotten keeps its id").duplicate


def test_erasing_one_space_leaves_the_export_of_another_identical(open_space, exported):
    kept = fill(open_space())
    erased = fill(open_space(f"{kept.name}:2"), "Zebra")
    before = exported(kept)
    erased.erase()
    assert exported(kept) == before
    assert b"Zebra" not in b"".join(before.values())
    assert not any(content for name, content in exported(erased).items() if name != "manifest.json")


@pytest.mark.parametrize("command", ["export", "import", "ingest"])
def test_an_empty_space_name_is_refused(command, original, tmp_path):
    graphmem.open(tmp_path / "m.db").close()
    words = [command, str(original), "--store", str(tmp_path / "m.db"), "--space", ""]
    with pytest.raises(graphmem.InvalidInput, match="a space's name is"):
        CliRunner().invoke(app, words, catch_exceptions=False)


def test_an_interrupted_import_hides_the_space_and_then_resumes(mem, original, exported, monkeypatch):
    def cut_off(request):
        if request.position >= 60:
            raise KeyboardInterrupt

    monkeypatch.setattr("graphmem.core.batches.BATCH_ITEMS", 30)
    before_each(mem, monkeypatch, RESTORE, cut_off)
    with pytest.raises(KeyboardInterrupt):
        mem.import_(original)
    monkeypatch.undo()
    for use in (mem.episodes.count, lambda: mem.observe(location="Hall"), lambda: exported(mem)):
        with pytest.raises(graphmem.Error, match="unfinished"):
            use()
    mem.import_(original)
    assert exported(mem) == contents(original)


def test_an_import_leaves_a_space_that_is_in_use_alone(mem, original, exported):
    mem.observe(location="Attic")
    before = exported(mem)
    with pytest.raises(graphmem.Conflict, match="not empty"):
        mem.import_(original)
    assert exported(mem) == before


@on_sqlite
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"edges": lambda data: data[:-9]}, "edges.jsonl doesn't match"),
        ({"nodes": lambda data: data.replace(b"Mug", b"Jug")}, "nodes.jsonl doesn't match"),
        ({"manifest": lambda data: b'{"format": 99, "space": []}'}, "format 99.*upgrade"),
        ({"manifest": lambda data: data[:40]}, "manifest.json is damaged"),
    ],
)
def test_a_damaged_or_newer_export_is_refused_with_nothing_written(mem, original, tmp_path, damage, message):
    with pytest.raises(graphmem.Error, match=message):
        mem.import_(copy_of(original, tmp_path, **damage))
    assert mem.import_(original).nodes > 0


@on_sqlite
def test_an_export_without_its_manifest_is_not_taken_for_another_program_s(mem, original, tmp_path):
    (copy_of(original, tmp_path) / "manifest.json").unlink()
    with pytest.raises(graphmem.InvalidInput, match=r"manifest\.json is missing"):
        mem.import_(tmp_path)


@on_sqlite
def test_an_export_survives_windows_line_ends(mem, original, tmp_path, exported):
    changes = {name.split(".")[0]: lambda data: data.replace(b"\n", b"\r\n") for name in contents(original)}
    mem.import_(copy_of(original, tmp_path, **changes))
    assert exported(mem) == contents(original)


def test_an_export_shows_one_moment_while_writes_go_on(mem, original, exported, monkeypatch):
    mem.import_(original)
    before_each(mem, monkeypatch, EXPORT, lambda page: page.cursor and mem.observe(location=uuid.uuid4().hex))
    assert exported(mem) == contents(original)


@on_sqlite
def test_another_worker_can_serve_the_next_page(mem, original, exported, monkeypatch):
    mem.import_(original)
    monkeypatch.setattr(export, "PAGE_BYTES", 5_000)
    before_each(mem, monkeypatch, EXPORT, lambda page: export._copies.clear())
    assert exported(mem) == contents(original)


def test_what_is_forgotten_during_an_export_is_not_in_it(mem, original, exported, monkeypatch):
    mem.import_(original)
    notes = ["n1"]
    before_each(mem, monkeypatch, EXPORT, lambda page: page.cursor and notes and mem.forget(note=notes.pop()))
    assert b"prefers" not in b"".join(exported(mem).values())


def test_a_cursor_opens_no_other_space(open_space, original):
    full, other = open_space(), open_space()
    full.import_(original)
    with pytest.raises(graphmem.Conflict):
        connection_of(other).call(EXPORT, cursor=connection_of(full).call(EXPORT).cursor)


@on_sqlite
def test_a_failed_export_keeps_the_earlier_one(mem, original, tmp_path, monkeypatch):
    def fail(page):
        if page.cursor:
            raise graphmem.StoreUnavailable("gone")

    (folder := tmp_path / "out").mkdir()
    copy_of(original, folder)
    mem.observe(location="Attic")
    before_each(mem, monkeypatch, EXPORT, fail)
    with pytest.raises(graphmem.StoreUnavailable):
        mem.export(folder)
    assert contents(folder) == contents(original)
    monkeypatch.undo()
    assert mem.export(folder).nodes == 1


@on_sqlite
def test_an_export_overwrites_no_other_program_s_files(mem, tmp_path):
    (tmp_path / "nodes.jsonl").write_text("{}")
    with pytest.raises(graphmem.InvalidInput, match="not part of a graphmem export"):
        mem.export(tmp_path)
    assert (tmp_path / "nodes.jsonl").read_text() == "{}"


@pytest.mark.parametrize("part", ["nodes", "edges", "records"])
def test_lines_that_are_no_export_s_are_refused(mem, original, part):
    edge = (original / "edges.jsonl").read_text().split("\n")[0]
    with pytest.raises(graphmem.InvalidInput, match="can't be restored"):
        connection_of(mem).call(RESTORE, export="x", position=0, **{part: [edge]})
    assert mem.episodes.count() == 0


@on_sqlite
def test_the_commands_restore_and_export_a_space(mem, cli, original, tmp_path):
    assert cli(mem, "import", original) == cli(mem, "export", tmp_path / "out")
    assert contents(tmp_path / "out") == contents(original)
