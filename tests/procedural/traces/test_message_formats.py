"""One run, as three APIs spell it."""

import pytest

import graphmem

ERROR = "nights must be positive"
ASKED = {"role": "user", "content": "Book a hotel"}
CALLS = [
    {"id": "a", "type": "function", "function": {"name": "book", "arguments": '{"nights": 0}'}},
    {"id": "b", "type": "function", "function": {"name": "weather", "arguments": "{}"}},
]
CHAT = [
    ASKED,
    {"role": "assistant", "content": None, "tool_calls": CALLS},
    {"role": "tool", "tool_call_id": "b", "content": "sunny"},
    {"role": "tool", "tool_call_id": "a", "content": f"Error: {ERROR}"},
]
RESPONSES = [
    ASKED,
    {"type": "reasoning", "id": "rs_1", "summary": []},
    *({"type": "function_call", "id": "fc", "call_id": call["id"], **call["function"]} for call in CALLS),
    {"type": "function_call_output", "call_id": "b", "output": "sunny"},
    {"type": "function_call_output", "call_id": "a", "output": f"Error: {ERROR}"},
]


def anthropic(**failure):
    uses = [
        {"type": "thinking", "thinking": "Both at once."},
        {"type": "tool_use", "id": "a", "name": "book", "input": {"nights": 0}},
        {"type": "tool_use", "id": "b", "name": "weather", "input": {}},
    ]
    results = [
        {"type": "tool_result", "tool_use_id": "b", "content": "sunny"},
        {"type": "tool_result", "tool_use_id": "a", **failure},
    ]
    return [ASKED, {"role": "assistant", "content": uses}, {"role": "user", "content": results}]


@pytest.fixture
def mem():
    with graphmem.open(":memory:") as mem:
        yield mem


@pytest.mark.parametrize(
    "trace", [CHAT, RESPONSES, anthropic(content=[{"type": "text", "text": ERROR}], is_error=True)]
)
def test_a_failed_call_teaches_the_same_lesson(mem, trace):
    learned = mem.reflect("Book a hotel", trace)
    assert learned.outcome == mem.space("chat").reflect("Book a hotel", CHAT).outcome != "success"
    assert learned.reflection_text == f"book failed 1 time in 1 run: {ERROR}."


@pytest.mark.parametrize("messages", [RESPONSES, anthropic(content=f"Error: {ERROR}")])
def test_a_context_shows_the_calls_and_their_results(mem, messages):
    assert mem.context(messages=messages).as_messages() == CHAT


def test_messages_of_another_shape_are_refused_rather_than_taken_for_a_success(mem):
    with pytest.raises(graphmem.InvalidInput, match=r"trace\[1\] has parts"):
        mem.reflect(
            "Book a hotel", [ASKED, {"role": "model", "parts": [{"function_call": {"name": "book"}}]}]
        )
