"""Message formats: Anthropic's content blocks and OpenAI's Responses items, converted to chat messages."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Message = dict[str, Any]

_CALLS = ("tool_use", "function_call", "custom_tool_call")
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")


def as_chat(items: Iterable[Message]) -> list[tuple[int, Message]]:
    """Each message with the position of the item that it came from. Other items pass unchanged."""
    chat: list[tuple[int, Message]] = []
    # The list of calls that was made here, and so may be added to.
    calls: list[Any] = []
    for position, item in enumerate(items):
        last = chat[-1][1] if chat else {}
        # Results must follow the one message that holds all of their parallel calls.
        if _is_item(item, _CALLS) and isinstance(last.get("tool_calls"), list):
            if last["tool_calls"] is not calls:
                calls = list(last["tool_calls"])
                chat[-1] = chat[-1][0], {**last, "tool_calls": calls}
            calls.append(_call(item))
        else:
            chat += ((position, message) for message in _messages(item))
    return chat


def _messages(item: Message) -> Iterator[Message]:
    content = item.get("content")
    if _is_item(item, _CALLS):
        yield {"role": "assistant", "content": None, "tool_calls": [_call(item)]}
    elif _is_item(item, _RESULTS):
        yield _result(item)
    elif "role" in item and isinstance(content, list) and any(_is(b, _CALLS + _RESULTS) for b in content):
        yield from (_result(block) for block in content if _is(block, _RESULTS))
        calls = [_call(block) for block in content if _is(block, _CALLS)]
        said = [block for block in content if not _is(block, _CALLS + _RESULTS + _THOUGHTS)]
        if calls or said:
            yield {"role": item["role"], "content": said or None} | ({"tool_calls": calls} if calls else {})
    elif not _is_item(item, _THOUGHTS):
        yield item


def _is(block: Any, types: tuple[str, ...]) -> bool:
    return isinstance(block, Mapping) and block.get("type") in types


def _is_item(item: Message, types: tuple[str, ...]) -> bool:
    return "role" not in item and "event_type" not in item and _is(item, types)


def _call(block: Mapping[str, Any]) -> Message:
    given = block.get("arguments", block.get("input", {}))
    arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, default=str)
    return {
        "id": block.get("call_id") or block.get("id"),
        "type": "function",
        "function": {"name": block.get("name"), "arguments": arguments},
    }


def _result(block: Mapping[str, Any]) -> Message:
    return {
        "role": "tool",
        "tool_call_id": block.get("call_id") or block.get("tool_use_id"),
        "content": block.get("output", block.get("content", "")),
    } | ({"is_error": True} if block.get("is_error") else {})
