from contextlib import nullcontext

import pytest

import graphmem
from graphmem.exchange.ingest.formats.markdown import SECTION_CHARACTERS

SETUP = """---
title: Setting up
---
# Setup

Read the [safety rules](rules/safety%20first.md#top) and [the web](https://example.org/a.md).

## Boiler

Bleed the boiler with the brass key.

```sh
# not a heading
```

Fuses
-----

The fuses are in the cellar.
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "manual/rules").mkdir(parents=True)
    (tmp_path / "manual/setup.md").write_text(SETUP, encoding="utf-8")
    (tmp_path / "manual/rules/safety first.md").write_text("# Safety\n\nWear gloves.\n", encoding="utf-8")
    (tmp_path / "manual/café.txt").write_text("# no heading\n\nThe café opens at nine.\n", encoding="utf-8")
    (tmp_path / "manual/.hidden.md").write_text("Secret", encoding="utf-8")
    return tmp_path / "manual"


def texts(mem):
    return {note.text for note in mem.notes.list_all()}


def test_a_folder_is_cut_at_headings_and_its_links_become_edges(mem, cli, folder):
    assert cli(mem, "ingest", folder) == {"documents": 3, "sections": 6, "added": 6, "removed": 0}
    found = mem.recall("How do I bleed the boiler?").notes[0]
    assert (
        found.text == "Setup > Boiler\n\nBleed the boiler with the brass key.\n\n```sh\n# not a heading\n```"
    )
    assert found.properties == {"document": "manual/setup.md", "heading": "Setup > Boiler"}
    [linking] = [note for note in mem.notes.list_all() if "safety rules" in note.text]
    [link] = [edge for edge in mem.graph.get_edges_from(linking.id) if edge.edge_type == "related_to"]
    assert mem.graph.get_node(link.target_id).label == "manual/rules/safety first.md"
    assert mem.check().ok


def test_a_second_run_changes_only_what_changed(mem, cli, folder, exported):
    cli(mem, "ingest", folder)
    once, ids = exported(mem), {note.id for note in mem.notes.list_all()}
    assert cli(mem, "ingest", folder)["added"] == 0
    assert exported(mem) == once
    (folder / "setup.md").write_text(SETUP.replace("cellar", "attic"), encoding="utf-8")
    (folder / "café.txt").unlink()
    assert cli(mem, "ingest", folder) == {"documents": 2, "sections": 5, "added": 1, "removed": 2}
    assert len(ids & {note.id for note in mem.notes.list_all()}) == 4
    assert not any(
        word in content for content in exported(mem).values() for word in (b"cellar", b"nine", b".txt")
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_document_reads_the_same_however_it_was_saved(local, tmp_path, encoding):
    text = SETUP.replace("cellar", "café’s cellar")
    first = local.remember_document(text, name=f"{tmp_path.name}/setup.md")
    (tmp_path / "setup.md").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    with pytest.warns(UserWarning) if encoding == "cp1252" else nullcontext():
        assert local.remember_document(tmp_path / "setup.md").note_ids == first.note_ids


def test_a_long_section_is_cut_and_loses_no_word(local):
    words = [f"word{at}" for at in range(2_000)]
    local.remember_document("# Long\n\n" + " ".join(words) + "\n\n# Bare", name="long.md")
    *parts, bare = [note.text for note in local.notes.list_all()]
    assert [word for part in parts for word in part.split()[1:]] == words
    assert (max(map(len, parts)) < SECTION_CHARACTERS + 10, bare) == (True, "Bare")


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_markdown_table_of_observations_is_still_a_log(mem, cli, folder):
    (folder / "log.md").write_text(
        "| time | sensor | state |\n|---|---|---|\n| 2026-01-01 08:00 | Door | open |\n"
    )
    assert cli(mem, "ingest", folder / "log.md")["observed"] == 1
    assert cli(mem, "ingest", folder / "setup.md")["sections"] == 4


def test_a_text_without_a_name_is_refused(local):
    with pytest.raises(graphmem.InvalidInput, match="give it a name"):
        local.remember_document("# Title\n\nSome text")
