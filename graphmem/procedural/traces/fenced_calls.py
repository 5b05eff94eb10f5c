"""Reads the runs of agents without tool calls, which write a command as a code block and get its output."""

import re
from typing import Any

from graphmem.procedural.traces.command_tools import EDITING_WORDS
from graphmem.procedural.traces.trace import text_of
from graphmem.procedural.traces.vocabulary import parts

_SHELLS = ("", "bash", "sh", "shell", "console")


def with_fenced_calls(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Turns each code block that ends an assistant's message into a call, and the reply into its result."""
    converted: list[dict[str, Any]] = []
    for message, reply in zip(messages, [*messages[1:], {}], strict=True):
        if converted and converted[-1].get("tool_calls"):
            message = {"role": "tool", "content": message.get("content")}
        elif message.get("role") == "assistant" and reply.get("role") == "user":
            message = _as_call(text_of(message.get("content"))) or message
        converted.append(message)
    return converted


def _as_call(text: str) -> dict[str, Any] | None:
    *before, block, after = ["", *text.split("```")]
    language, _, code = block.partition("\n")
    if len(before) < 2 or after.strip() or language.strip() not in _SHELLS or not code.strip():
        return None
    word = code.split()[0]
    is_edit = re.fullmatch(r"\w+", word) and not EDITING_WORDS.isdisjoint(parts(word))
    call = (
        {"name": word, "arguments": {"text": code}}
        if is_edit
        else {"name": "bash", "arguments": {"command": code}}
    )
    return {"role": "assistant", "tool_calls": [call]}
