import re
from contextlib import nullcontext
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphmem
from graphmem.core.handle import connection_of
from graphmem.exchange.ingest.formats.documents import read_documents, store_documents
from graphmem.exchange.ingest.formats.markdown import SECTION_CHARACTERS, sections_of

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


def test_folders_of_one_name_keep_their_own_documents_and_a_moved_one_its_name(mem, tmp_path):
    def store(project, text):
        (path := tmp_path / project / "docs/index.md").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return mem.remember_document(path).name

    assert [store("old", "About alpha"), store("alpha", "About alpha")] == ["docs/index.md"] * 2
    with pytest.warns(UserWarning, match="another folder"):
        assert [store("beta", "About beta"), store("beta", "Beta anew")] == ["beta/docs/index.md"] * 2
    assert store("alpha", "Alpha anew") == "docs/index.md"
    assert sorted(note.text for note in mem.notes.list_all()) == ["Alpha anew", "Beta anew"]


def test_a_note_about_a_document_outlasts_its_next_version(local):
    local.remember_document("alpha", name="a.md")
    local.remember("My own comment", about=["a.md"], properties={"document": "a.md"})
    local.remember_document("beta", name="a.md")
    assert [note.text for note in local.notes.list_all()] == ["My own comment", "beta"]


def test_a_vaults_wikilinks_are_edges_and_its_tags_are_tags(local, tmp_path):
    (tmp_path / "vault/people").mkdir(parents=True)
    (tmp_path / "vault/people/Plumber.md").write_text("Comes on weekdays.")
    text = "---\ntags:\n  - heating\n---\nCall [[plumber|Joe]] ![[valve.png]] `[[code]]`"
    (tmp_path / "vault/Boiler.md").write_text(text)
    store_documents(connection_of(local).send, read_documents([tmp_path / "vault"]), lambda *_: None)
    (note,) = local.recall("call", tags=["heating"]).notes
    links = [edge.target_id for edge in local.graph.get_edges_from(note.id) if edge.edge_type == "related_to"]
    assert [local.graph.get_node(id_).label for id_ in links] == ["vault/people/Plumber.md"]


def test_each_piece_of_a_long_list_has_only_its_own_links():
    sections = sections_of("".join(f"- [Page {n}](p{n}.md) is about something\n" for n in range(300)), "a.md")
    assert [link for section in sections for link in section.links] == [f"p{n}.md" for n in range(300)]


LINES = [
    "",
    "",
    "---",
    "===",
    "# W",
    "### W [W](W)",
    "W",
    "W " * 90,
    "- W",
    "> W",
    "[W]: W",
    "```",
    "W: W",
    "W|W",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(LINES), max_size=12))
def test_no_word_of_a_document_is_lost(lines):
    numbers = count()
    text = re.sub("W", lambda _: f"w{next(numbers)}", "\n".join(lines))
    kept = " ".join(section.text for section in sections_of(text, "a.md"))
    assert set(re.findall(r"w\d+", text)) == set(re.findall(r"w\d+", kept))
