"""Messages made with the SDKs' own types. `record_messages.py` made those that aren't installed."""

import json
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core import messages as lc
from langchain_core.load import dumpd
from openai.types.responses import ResponseOutputItem
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

import graphmem
from tests.procedural.traces.record_messages import ERROR, RECORDED, SORRY, TASK

DUMPS = json.loads(RECORDED.read_text())
ASKED = {"role": "user", "content": TASK}
BOOK = {"name": "book", "args": {"nights": 0}, "id": "a"}
LANGCHAIN = [
    lc.SystemMessage("Be brief."),
    lc.HumanMessage([TASK, {"type": "text", "text": "please"}]),
    lc.AIMessage(
        [{"type": "tool_use", "id": "a", "name": "book", "input": {"nights": 0}}],
        tool_calls=[BOOK, {"name": "weather", "args": {}, "id": "b"}],
    ),
    lc.ToolMessage("sunny", tool_call_id="b"),
    lc.ToolMessage(ERROR, tool_call_id="a", status="error"),
    lc.AIMessageChunk(SORRY),
]
MCP = {"server_label": "travel", "type": "mcp_call", "name": "book", "arguments": '{"nights": 0}'}
RESPONSES = TypeAdapter(list[ResponseOutputItem]).validate_python(
    [
        {"id": "1", "type": "mcp_list_tools", "server_label": "travel", "tools": []},
        {"type": "function_call", "call_id": "b", "name": "weather", "arguments": "{}"},
        {
            "id": "2",
            "type": "web_search_call",
            "status": "completed",
            "action": {"type": "search", "query": "inn"},
        },
        {"id": "3", "type": "file_search_call", "status": "completed", "queries": ["inn"]},
        {
            "id": "5",
            "type": "message",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "refusal", "refusal": SORRY}],
        },
    ]
)
ANSWER = {"type": "function_call_output", "call_id": "b", "output": "sunny"}
MCP_FAILED = {"id": "6", **MCP, "error": ERROR}
RUNS = {
    **{name: DUMPS[name] for name in ("anthropic", "bedrock", "ollama", "llama_index", "pydantic_ai")},
    "langchain": LANGCHAIN,
    "langchain dumped": [message.model_dump() for message in LANGCHAIN],
    "langchain to dict": lc.messages_to_dict(LANGCHAIN),
    "langchain serialised": dumpd(LANGCHAIN),
    "responses": [ASKED, *RESPONSES[:-1], ANSWER, RESPONSES[-1], MCP_FAILED],
}
RUNS["responses dumped"] = to_jsonable_python(RUNS["responses"])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", RUNS)
def test_the_call_that_failed_is_blamed_and_all_that_was_said_is_kept(local, name):
    context, learned = local.context(messages=RUNS[name]), local.reflect(TASK, RUNS[name])
    assert [lesson.reflection_text for lesson in learned.lessons] == [
        f"book failed 1 time in 1 run: {ERROR}."
    ]
    assert learned.outcome != "success" and all(part.text for part in context.recent)
    for words in (f"user: {TASK}", 'book({"nights": 0})', "sunny", ERROR, f"assistant: {SORRY}"):
        assert context.text.count(words) == 1
    assert "CIPHER" not in context.text and "Be brief" not in context.text
    # The Chat Completions API wants each call answered before anything else is said.
    waiting = []
    for message in context.as_messages():
        if message["role"] == "tool":
            waiting.remove(message.get("tool_call_id"))
        else:
            assert not waiting
            waiting = [call.get("id") for call in message.get("tool_calls") or ()]


@pytest.mark.parametrize(
    ("run", "problems"),
    [
        (DUMPS["anthropic server"], ["web_search failed", "(max_uses_exceeded)", "`make all` failed"]),
        (DUMPS["pydantic_ai invalid"], ["book failed", "nights: Input should be a valid integer"]),
        ([{k: v for k, v in m.items() if k != "tool_name"} for m in DUMPS["ollama"]], ["book failed"]),
        (
            [lc.AIMessage("", invalid_tool_calls=[BOOK | {"args": "{", "error": "bad input"}])],
            ["book failed"],
        ),
        ([{"id": "1", **MCP, "error": {"type": "http_error", "code": 503, "message": "busy"}}], [": busy"]),
        (
            [{"id": "1", "type": "mcp_list_tools", "tools": [], "error": "no route"}],
            ["mcp_list_tools failed"],
        ),
        ([{"id": "1", "type": "web_search_call", "status": "failed"}], ["web_search failed"]),
    ],
)
def test_other_failures_are_seen(local, run, problems):
    taught = " ".join(lesson.reflection_text for lesson in local.reflect(TASK, run).lessons)
    assert [problem for problem in problems if problem not in taught] == []


def test_an_unknown_kind_is_passed_over_with_a_notice(mem):
    odd = [
        {"type": "hologram_call"},
        {"role": "user", "content": [{"smell": {}}]},
        {"role": "user", "txt": "a"},
    ]
    with pytest.warns(UserWarning, match=r"'hologram_call' in trace\[0\], 'smell' in trace\[1\], 'txt' in"):
        learned = mem.reflect(TASK, odd + LANGCHAIN)
    with pytest.warns(UserWarning, match=r"'hologram_call' in messages\[0\]"):
        context = mem.context(messages=[*odd, ASKED], counter=len)
    assert ERROR in learned.reflection_text and "hologram_call" in learned.warning
    assert TASK in context.text and "hologram_call" in context.warning


def test_messages_may_be_dataclasses(local):
    @dataclass
    class Request:
        parts: list
        kind: str = "request"

    said = Request([{"part_kind": "user-prompt", "content": [TASK, {"kind": "binary", "data": b"\x89PNG"}]}])
    assert local.context(messages=[said]).as_messages() == [{"role": "user", "content": f"{TASK}\n[binary]"}]


def _paths(data, path=()):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    return [found for key in keys for found in ((*path, key), *_paths(data[key], (*path, key)))]


PLAIN = [*DUMPS.values(), RUNS["langchain to dict"], RUNS["responses dumped"]]


@pytest.mark.filterwarnings("ignore:Passed over")
@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.data(), st.sampled_from([None, 3, "x", [], {}, [3], [{}], {"type": []}, True]))
def test_a_damaged_message_is_read_or_refused(data, value):
    run = inner = json.loads(json.dumps(data.draw(st.sampled_from(PLAIN))))
    *path, last = data.draw(st.sampled_from(_paths(run)))
    for key in path:
        inner = inner[key]
    inner[last] = value
    with graphmem.open(":memory:") as mem, suppress(graphmem.InvalidInput):
        mem.reflect(TASK, run)
        mem.context(messages=run)
