"""Meaning: embedders, the caller's own vectors, and re-embedding."""

import json
import os
import sys

import numpy as np
import pytest

import graphmem
from graphmem.embedders.minilm import MiniLM
from tests.embedders.fakes import Mirrored, Topics
from tests.retrieval.recall.asking import ids, store_notes
from tests.serving import run


def test_an_embedder_finds_notes_that_share_no_word_with_the_cue(open_space):
    mem = open_space(embedder=Topics())
    mem.observe(id="seen", text="The automobile is outside")
    store_notes(mem, kept="Ana likes tea")
    assert (ids(mem, "car"), ids(mem, "beverage"), ids(mem, "physician")) == (["seen"], ["kept"], [])
    assert mem.recall("car").why["seen"].text.startswith("The cue's meaning matches")
    mem.notes.correct("kept", "Ana has a puppy")
    assert (ids(mem, "beverage"), ids(mem, "hound")) == ([], ["kept"])


def test_every_part_of_a_long_note_has_its_meaning(open_space):
    mem = open_space(embedder=Topics())
    store_notes(mem, long="A car. " + "Nothing happened. " * 400 + "A puppy.", other="Some tea")
    assert ids(mem, "vehicle") == ids(mem, "hound") == ["long"]


def test_another_embedder_of_the_same_size_is_refused_until_the_space_is_reembedded(open_space):
    old = open_space(embedder=Topics())
    store_notes(old, car="The automobile is outside", tea="Ana likes tea")
    with pytest.raises(graphmem.Conflict, match=r"'topics', not 'mirrored'.*graphmem reembed"):
        open_space(old.name, embedder=Mirrored())
    assert open_space(old.name).reembed(Mirrored()) == 2
    assert ids(open_space(old.name, embedder=Mirrored()), "vehicle") == ["car"]
    for stale_call in (old.recall, old.remember):
        with pytest.raises(graphmem.Conflict, match="graphmem reembed"):
            stale_call("vehicle")


def test_an_interrupted_reembedding_mixes_no_vectors_and_resumes(local, monkeypatch):
    monkeypatch.setattr("graphmem.semantic.notes.reembedding.PAGE_NOTES", 1)
    local.reembed(Topics())
    # The old vector of "plain" is the one that the new embedder gives to "vehicle".
    store_notes(local, plain="Nothing much", car="The automobile is outside")

    def interrupt(count):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        local.reembed(Mirrored(), progress=interrupt)
    assert ids(local, "vehicle") == ["car"]
    assert local.reembed(Mirrored()) == 1


def test_notes_written_without_the_embedder_get_vectors_with_its_next_write(open_space):
    plain = open_space()
    store_notes(plain, car="The automobile is outside")
    mem = open_space(plain.name, embedder=Topics())
    mem.remember("Ana likes tea")
    assert ids(mem, "vehicle") == ["car"]


def test_a_vector_made_ahead_of_time_counts_as_the_embedders():
    with graphmem.open(":memory:", embedder=Topics()) as mem:
        mem.remember("It is outside", id="car", vector=Topics().embed(["car"])[0])
        mem.remember("Ana likes tea")
        assert ids(mem, "vehicle") == ["car"]


def test_a_write_that_is_committed_only_warns_if_its_parts_cannot_be_embedded():
    class Down(Topics):
        def embed(self, texts):
            raise ConnectionError("model is down")

    with graphmem.open(":memory:", embedder=Down()) as mem:
        with pytest.warns(UserWarning, match="model is down"):
            note = mem.remember("word " * 1000)
        assert mem.notes.get(note.id) == note


def test_the_callers_own_vectors_find_notes_and_episodes(mem):
    episodes = []
    for day, features in enumerate([[1, 0, 0], [0.9, 0.3, 0], [0, 0, 1]], start=1):
        mem.observe(time=f"2026-03-0{day}", location="Hall", vector=np.array(features))
        episodes.append(mem.freeze().id)
    mem.remember("A picture of a door", id="door", vector=[0, 1, 0])
    found = mem.recall(vector=[0.8, 0.4, 0], hops=0)
    assert [episode.id for episode in found.episodes] == [episodes[1], episodes[0]]
    assert found.scores[episodes[0]] == pytest.approx(0.894, abs=0.005)
    assert [note.id for note in found.notes] == ["door"]
    for wrong_size in (lambda: mem.recall(vector=[1, 0]), lambda: mem.remember("x", vector=[1, 0])):
        with pytest.raises(graphmem.InvalidInput, match=r"has 2 numbers.*have 3"):
            wrong_size()


@pytest.mark.parametrize("returned", [[[1.0], [2.0]], [[float("nan")]], [[]], "words", None])
def test_an_embedder_that_returns_nonsense_stores_nothing(returned):
    class Broken:
        name = "broken"

        def embed(self, texts):
            return returned

    with graphmem.open(":memory:", embedder=Broken()) as mem:
        with pytest.raises(graphmem.InvalidInput, match="'broken' must return one vector for each text"):
            mem.remember("tea")
        assert mem.notes.list_all() == []


def test_what_is_no_embedder_is_refused_at_once():
    with pytest.raises(graphmem.InvalidInput, match='"minilm", or an object'):
        graphmem.open(":memory:", embedder="minilm2")


def test_minilm_knows_meaning_and_a_space_that_records_it_uses_it_unasked(tmp_path):
    if not MiniLM.is_installed():
        pytest.skip("needs the extra `embed`")
    with graphmem.open(tmp_path / "m.db", embedder="minilm") as mem:
        store_notes(mem, vet="The puppy had its vaccinations", tax="The invoice is overdue", sky="It rains")
    with graphmem.open(tmp_path / "m.db") as mem:
        assert ids(mem, "took a dog to a vet") == ["vet"]
        assert ids(mem, "unpaid bill")[0] == "tax"
        assert ids(mem, "zyxwv") == []


def test_minilm_switches_telemetry_off_before_its_runtime_loads(monkeypatch):
    class Loading(Exception):
        pass

    class Finder:
        def find_spec(self, name, *rest):
            if name == "onnxruntime":
                raise Loading

    monkeypatch.setattr(os, "environ", {})
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    monkeypatch.setattr(sys, "meta_path", [Finder(), *sys.meta_path])
    with pytest.raises(Loading):
        MiniLM().embed(["hello"])
    assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"


def test_the_commands_remember_list_correct_and_reembed(tmp_path):
    store = str(tmp_path / "m.db")

    def command(*args):
        done = run(*args, "--store", store, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert command("remember", "Ana likes tea", "--id", "n1", "--about", "Ana")["about"] == ["Ana"]
    command("correct", "n1", "Ana has a puppy")
    assert [note["text"] for note in command("notes", "--about", "ana")] == ["Ana has a puppy"]
    assert command("reembed", "--embedder", "tests.embedders.fakes:Topics") == {"embedded": 1}
    with graphmem.open(store, embedder=Topics()) as mem:
        assert ids(mem, "hound") == ["n1"]


def test_a_sentence_transformer_needs_a_models_name_and_its_extra(monkeypatch):
    monkeypatch.setattr("graphmem.embedders.sentence_transformer.find_spec", lambda name: None)
    for name, advice in (("", "name a model"), ("some/model", r"\.\[sentence-transformers\]")):
        with pytest.raises(graphmem.InvalidInput, match=advice):
            graphmem.open(":memory:", embedder=f"sentence-transformers:{name}")
