"""A text index that is loaded from saved pages answers as one that has read every note."""

import hashlib
import random
import sqlite3
import zlib
from contextlib import closing
from dataclasses import replace
from datetime import date

import msgspec
import pytest

import graphmem
from graphmem.backends import local
from graphmem.engine.text import pages
from graphmem.engine.text.analysis import Analyzer
from graphmem.engine.text.documents import Document
from graphmem.semantic.notes.text_index import NoteTexts
from graphmem.semantic.notes.text_pages import SAVED_TEXT
from tests.embedders.fakes import Topics
from tests.retrieval.recall.asking import ids
from tests.semantic.notes.test_text_index import VOCABULARY, answers, observations

pytestmark = pytest.mark.usefixtures("small_segments")


def fill(mem, chance):
    mem.observe_many(observations(chance, 60))
    mem.remember_many(
        {
            "id": f"d{number}",
            "time": 1_770_000_000,
            "text": " ".join(chance.choices(VOCABULARY, k=chance.choice([3, 600]))),
            "about": [chance.choice(["Oslo", "Tea house", "Harbour"])],
        }
        for number in range(12)
    )


def saved_pages(path):
    with closing(sqlite3.connect(path)) as db:
        bodies = db.execute("SELECT body FROM blobs WHERE kind = 'page'").fetchall()
    found = [msgspec.msgpack.decode(body) for (body,) in bodies]
    return {page["id"]: zlib.decompress(page["data"]) for page in found}


@pytest.mark.parametrize("seed", range(3))
def test_saved_pages_follow_every_change_and_give_the_answers_of_a_fresh_index(tmp_path, monkeypatch, seed):
    def changed(mem):
        chance = random.Random(seed)
        fill(mem, chance)
        for number in chance.sample(range(60), 12):
            if number % 2:
                mem.forget(note=f"n{number}")
            else:
                mem.notes.correct(f"n{number}", " ".join(chance.choices(VOCABULARY, k=4)))
        mem.recall("tea")
        mem.notes.correct("d1", about=["Car"], tags=["puppy"])
        mem.entities.merge("Oslo", "Harbour")
        mem.graph.update_node(mem.graph.find("Tea house")[0].id, label="Allergy clinic")
        mem.reembed(Topics())
        mem.forget(note="d3")
        return answers(mem)

    with graphmem.open(tmp_path / "m.db") as mem:
        live = changed(mem)
        assert mem.check().problems == []
    with graphmem.open(tmp_path / "m.db", embedder=Topics()) as restarted:
        loaded = answers(restarted)
    monkeypatch.setattr("graphmem.semantic.notes.text_pages.SEGMENT_NOTES", 10**6)
    with graphmem.open(":memory:") as unsaved:
        assert live == loaded == changed(unsaved)


def test_another_worker_loads_the_pages_and_they_pass_the_check(open_space):
    mem = open_space(embedder=Topics())
    mem.recall("tea")
    fill(mem, random.Random(0))
    mem.forget(note="n3")
    assert answers(mem) == answers(open_space(mem.name, embedder=Topics()))
    assert mem.check().problems == []


def test_a_restart_analyses_only_the_tail_and_forgetting_only_one_segment(tmp_path, monkeypatch):
    with graphmem.open(tmp_path / "m.db") as mem:
        mem.remember_many({"id": f"n{number}", "text": f"tea {number}"} for number in range(73))
    read, analyze = [], Analyzer.analyze
    monkeypatch.setattr(Analyzer, "analyze", lambda self, text: read.append(text) or analyze(self, text))
    with graphmem.open(tmp_path / "m.db") as mem:
        assert ids(mem, "tea 12")[0] == "n12" and len(read) == 3
        mem.notes.correct("n12", importance=0.9)
        mem.maintain()
        assert len(read) == 3
        mem.forget(note="n12")
        assert "n12" not in ids(mem, "tea 12") and len(read) == 3 + 6
    assert len(read) == 9  # Closing stored the access counts.


def test_no_page_holds_a_forgotten_word(tmp_path):
    with graphmem.open(tmp_path / "m.db") as mem:
        mem.remember("Xylograph", id="gone", actor="Zebulon", tags=["yttrium"])
        mem.remember("Quokka", id="changed")
        mem.remember_many(["tea"] * 10)
        words = [b"xylograph", b"zebulon", b"yttrium", b"quokka"]
        assert all(word in b"".join(saved_pages(tmp_path / "m.db").values()).lower() for word in words)
        mem.forget(note="gone")
        mem.notes.correct("changed", "Nobody")
        assert not any(word in b"".join(saved_pages(tmp_path / "m.db").values()).lower() for word in words)
        mem.erase()
        assert saved_pages(tmp_path / "m.db") == {}


def test_the_pages_of_another_version_are_replaced(tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        index = replace(SAVED_TEXT, name="text-older")
        older.setattr(local, "_HOOKS", replace(local._HOOKS, saved_indexes=[index]))
        older.setattr(NoteTexts, "saved_as", index.name)
        with graphmem.open(tmp_path / "m.db") as mem:
            mem.remember_many({"id": f"n{number}", "text": f"tea {number}"} for number in range(70))
    with graphmem.open(tmp_path / "m.db") as mem:
        assert mem.check().ok and ids(mem, "tea 12")[0] == "n12" and mem.check().ok
    names = {id_.partition(":")[0] for id_ in saved_pages(tmp_path / "m.db")}
    assert {name for name in names if name.startswith("text-")} == {SAVED_TEXT.name}


def test_a_change_of_the_analysis_comes_with_a_new_version():
    """If this fails, raise the number in `pages.VERSION`, and put the new pair here."""
    texts = [
        "Yesterday I went to Café Müller with J. R. Smith's children; didn't you?",
        "We meet on 3 May 2024, or two weeks ago, or next Friday: ORD-1234, C++, a/b 🙂 钥匙在桌上",
        "tea and " * 400,
    ]
    day = date(2026, 2, 2)
    page = pages.encode_rows(
        [Document(seq, text, 0, day, "Ana", 0, ("Mercury (planet)",)) for seq, text in enumerate(texts)]
    )
    assert (pages.VERSION.partition("-")[0], hashlib.sha256(page).hexdigest()[:12]) == ("4", "ecf57690f0fb")
