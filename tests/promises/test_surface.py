"""A program written against a release keeps working in every later one."""

import pytest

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
