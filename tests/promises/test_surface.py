"""A program written against a release keeps working in every later one."""

import pytest

import graphmem
from graphmem import asynchronous
from tests.promises.surface import SURFACES, broken, promised


@pytest.mark.parametrize("name", SURFACES)
def test_nothing_that_was_offered_is_gone(name):
    assert promised(name)
    assert broken(promised(name), set(SURFACES[name]())) == []


def test_a_removal_or_a_new_demand_breaks_a_promise_and_an_addition_does_not():
    before = {"f(a)", "f needs at most ['a']"}
    assert broken(before, before | {"f(b)", "f(b) is optional"}) == []
    assert broken(before, {"f(a)", "f needs at most []"}) == []
    assert broken(before, {"f needs at most []"}) == ["f(a)"]
    assert broken(before, {"f(a)", "f(b)", "f needs at most ['a', 'b']"}) == ["f needs at most ['a']"]


def test_a_changed_default_breaks_a_promise(monkeypatch):
    monkeypatch.setitem(graphmem.Memory.recall.__kwdefaults__, "hops", 2)
    assert "graphmem.Memory.recall(hops) defaults to 3" in broken_in_python()


def test_a_missing_awaitable_method_breaks_a_promise(monkeypatch):
    monkeypatch.delattr(asynchronous.AsyncFacts, "add")
    assert "graphmem.AsyncMemory.facts.add is awaitable" in broken_in_python()


def test_the_name_of_an_internal_class_is_no_promise():
    assert [line for line in promised("python") if not line.startswith("graphmem.")] == []


def broken_in_python():
    return broken(promised("python"), set(SURFACES["python"]()))
