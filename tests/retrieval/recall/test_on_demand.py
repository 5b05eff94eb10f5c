"""A recollection builds its parts when they are read, and nobody can tell."""

import copy
import gc
import pickle
import weakref

import pytest
from pydantic_core import to_json

import graphmem
from graphmem.core.handle import connection_of
from graphmem.retrieval.recall import rendering
from tests.households import wandering

CUE = "the mug"


@pytest.fixture
def home(local):
    local.observe_many(wandering(40))
    local.remember("The mug is chipped", about=["Mug"])
    local.facts.add("Mug", "colour", "blue")
    return local


def test_it_describes_the_moment_of_the_recall_after_changes_and_close(home):
    expected, found = home.recall(CUE).model_dump(), home.recall(CUE)
    assert all(expected[part] for part in ("episodes", "nodes", "notes", "facts", "why"))
    index = weakref.ref(connection_of(home).backend._inner.indexes.loaded()[home.name])
    home.graph.update_node(home.graph.find("Mug")[0].id, label="Cup")
    home.erase()
    home.close()
    gc.collect()
    assert index() is None
    assert found.model_dump() == expected


def test_only_what_is_read_is_built_and_only_once(home, monkeypatch):
    monkeypatch.setattr(rendering, "path_of", None)
    found = home.recall(CUE)
    assert found and found.episodes is found.episodes
    with pytest.raises(TypeError):
        _ = found.why


@pytest.mark.parametrize(
    "whole",
    [copy.copy, copy.deepcopy, dict, repr, to_json, lambda found: pickle.loads(pickle.dumps(found))],
)
def test_taken_whole_it_is_like_one_that_was_built_at_once(home, whole):
    built = graphmem.results.Recollection.model_validate(home.recall(CUE).model_dump())
    found = home.recall(CUE)
    assert found.why
    assert whole(found) == whole(built)


def test_a_field_can_be_replaced(home):
    found = home.recall(CUE)
    found.notes = []
    assert (found.notes, found.model_dump()["notes"], bool(found.episodes)) == ([], [], True)
