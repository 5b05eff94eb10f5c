"""Forgetting and correcting reach all of a framework's item, and leave what is left usable."""

import asyncio

import pytest

CALL = {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city": "Lisbon"}'}
ITEMS = [
    {"role": "user", "content": "How is the weather?"},
    {"type": "reasoning", "id": "r1", "summary": []},
    CALL,
    {"type": "function_call_output", "call_id": "c1", "output": "sunny"},
    {"role": "assistant", "content": "Fine."},
]


@pytest.fixture
def session(local):
    pytest.importorskip("agents")
    from graphmem.integrations.openai_agents import GraphmemSession

    session = GraphmemSession(local, "s")
    asyncio.run(session.add_items(ITEMS))
    return session


@pytest.fixture
def items(local):
    pytest.importorskip("langgraph")
    from graphmem.integrations.langgraph import GraphmemStore

    return GraphmemStore(local)


@pytest.mark.parametrize("word", ["Lisbon", "sunny"])
def test_a_call_its_reasoning_and_its_output_go_together(local, session, word):
    local.forget(text=word)
    assert asyncio.run(session.get_items()) == [ITEMS[0], ITEMS[-1]]


def test_pruning_leaves_no_output_without_its_call(local, session):
    local.maintain(max_notes=3)
    assert asyncio.run(session.get_items()) == [ITEMS[0], ITEMS[-1]]


def test_a_corrected_turn_reaches_the_model_as_corrected(local, session):
    local.notes.correct(local.notes.list_all()[-1].id, "Withheld.")
    assert asyncio.run(session.get_items())[-1] == {"role": "assistant", "content": "Withheld."}


def test_a_correction_reaches_an_items_value_and_spares_its_other_fields(local, items):
    items.put(("u",), "pin", {"text": "PIN is 4711", "rank": 2}, index=["text"])
    local.notes.correct(local.notes.list_all()[0].id, "PIN is withheld")
    assert items.get(("u",), "pin").value == {"text": "PIN is withheld", "rank": 2}


@pytest.mark.parametrize("target", [{"text": "Zorbex"}, {"entity": "Zorbex"}])
def test_forgetting_finds_a_field_that_is_not_indexed(local, items, target):
    local.observe(entities=["Zorbex"])
    for name in ("Zorbex", "Ana"):
        items.put(("u",), name[0], {"text": f"{name} is ill"}, index=False)
    local.forget(**target)
    assert [item.key for item in items.search(("u",))] == ["A"]
