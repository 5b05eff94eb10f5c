"""`GraphmemSession` beside the SDK's own `SQLiteSession`."""

import asyncio
import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from agents import Session, SessionSettings, SQLiteSession

import graphmem
from graphmem.integrations.openai_agents import GraphmemSession

PICTURE = "data:image/png;base64," + "iVBORw0KGgo" * 50
ITEMS = [
    {"role": "user", "content": "yes"},
    {"role": "user", "content": ""},
    {"role": "system", "content": " \n"},
    {"role": "user", "content": [{"type": "input_image", "image_url": PICTURE, "detail": "auto"}]},
    {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [
            {"type": "output_text", "text": "Füße 鍵 \0 \ud83d", "annotations": [], "logprobs": None}
        ],
    },
    {"type": "function_call", "call_id": "c1", "name": "look_up", "arguments": '{"card": "visa"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "number 4111"},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAA"},
    {"type": "web_search_call", "id": "ws_1", "action": {"type": "search", "query": "tides"}},
    {"type": "of_next_year", "z": [1.0, 2**80, True, float("inf")], "a": {"role": ["x"]}},
    {},
]


def said(text, role="user"):
    return {"role": role, "content": text}


def test_it_agrees_with_the_sqlite_session_on_random_operations(open_space):
    async def compare():
        rng, mem = random.Random(0), open_space()
        names = ["default", "Default", "x" * 300, "a\nb"]
        theirs = {name: SQLiteSession(name) for name in names}
        for name in names:
            for each in (theirs[name], GraphmemSession(mem, name)):
                await each.add_items(ITEMS)
        again = open_space(mem.name)
        for _ in range(60):
            name = rng.choice(names)
            method, arguments = rng.choice(
                [("add_items", [rng.choices(ITEMS, k=rng.randrange(4))])] * 4
                + [("get_items", [rng.choice([None, 0, 1, 3, 99])])] * 4
                + [("pop_item", [])] * 3
                + [("clear_session", [])]
            )
            pair = theirs[name], GraphmemSession(rng.choice([mem, again]), name)
            expected, found = [await getattr(each, method)(*arguments) for each in pair]
            assert json.dumps(found) == json.dumps(expected)
        for name, session in theirs.items():
            assert await GraphmemSession(mem, name).get_items() == await session.get_items()
            session.close()
        assert mem.check().problems == []

    asyncio.run(compare())


def test_what_was_said_is_recalled_across_sessions_and_follows_forget_and_export(mem, exported, tmp_path):
    async def talk():
        first, second = (GraphmemSession(graphmem.AsyncMemory(mem), name) for name in ("default", "second"))
        assert isinstance(first, Session)
        mem.observe(location="Hall", text="Not of any session")
        await first.add_items([said("My cat is called Miso"), *ITEMS])
        await second.add_items([said("Good morning")])
        note = mem.recall("what is my cat called?").notes[0]
        assert (note.text, note.actor, note.stream) == ("My cat is called Miso", "user", "session:default")
        assert not any("iVBOR" in note.text or "gAAAA" in note.text for note in mem.notes.list_all())

        mem.forget(text="4111")
        kept = [said("My cat is called Miso"), *(item for item in ITEMS if "call_id" not in item)]
        assert await first.get_items() == kept
        mem.export(tmp_path / "export")
        with graphmem.open(":memory:") as copy:
            copy.import_(tmp_path / "export")
            assert await GraphmemSession(copy, "default").get_items() == kept

        await first.clear_session()
        assert (await first.pop_item(), await second.get_items()) == (None, [said("Good morning")])
        assert not any(b"Miso" in content for content in exported(mem).values())
        assert mem.frame().location_label == "Hall"

    asyncio.run(talk())


def test_summaries_and_a_clock_that_was_ahead_leave_the_conversation_as_it_was(local):
    async def talk():
        session = GraphmemSession(local, "s", SessionSettings(limit=2))
        items = [said(f"Sentence number {n} is about boats.") for n in range(12)]
        await session.add_items(items)
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        assert local.maintain(now=tomorrow).summaries
        assert (await session.get_items(), await session.get_items(99)) == (items[-2:], items)
        stored = local.notes.list_all(stream=session.stream)[0].properties
        local.remember("Ahead", time=tomorrow, stream=session.stream, properties=stored)
        await session.add_items([said("last")])
        assert await session.get_items() == [items[0], said("last")]

    asyncio.run(talk())


def test_two_callers_never_pop_the_same_item_and_a_bad_item_stores_nothing(local):
    async def talk():
        session = GraphmemSession(local, "s")
        for bad in ("text", {"at": datetime.now()}):
            with pytest.raises(graphmem.InvalidInput, match="an item is"):
                await session.add_items([said("good"), bad])
        await session.add_items([said(str(n)) for n in range(10)])
        popped = await asyncio.gather(*(session.pop_item() for _ in range(12)))
        assert sorted(item["content"] for item in popped if item) == list("0123456789")

    asyncio.run(talk())


def test_the_example_recalls_in_a_second_session_what_the_first_was_told(last_answers):
    assert last_answers("openai_agent.py")[1::2] == ["You told me: My cat is called Miso.", "I don't know."]
