"""Message formats: the messages and items of the SDKs and frameworks, converted to chat messages.

They are told apart by their fields, so none of their libraries is imported.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from graphmem.procedural.traces.content_blocks import Content, Message, as_mapping, as_text, first, is_parts

# LangChain's types and LlamaIndex's roles.
_ROLES = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("ai", "assistant", "chatbot", "model"), "assistant"),
    **{role: role for role in ("system", "developer", "tool", "function")},
}
# A message that has no content may hold these without saying anything.
_SILENT_FIELDS = {
    "role",
    "content",
    "name",
    "id",
    "type",
    "status",
    "thinking",
    "reasoning",
    "reasoning_content",
}
_SAYING_FIELDS = ("content", "tool_calls", "function_call")
_NAMED_KINDS, _KIND_CHARACTERS = 5, 40


@dataclass
class Chat:
    """Converted messages, each with the position of its item, and the kinds that were passed over."""

    items: list[tuple[int, Message]] = field(default_factory=list)
    unread: dict[str, int] = field(default_factory=dict)

    def notice(self, name: str) -> str | None:
        kinds = [f"{kind[:_KIND_CHARACTERS]!r} in {name}[{at}]" for kind, at in self.unread.items()]
        more = f" and {len(kinds) - _NAMED_KINDS} more" if len(kinds) > _NAMED_KINDS else ""
        return (
            f"Passed over what is of an unknown kind: {', '.join(kinds[:_NAMED_KINDS])}{more}."
            if kinds
            else None
        )


def as_chat(items: Iterable[Message]) -> Chat:
    """Converts the items of any SDK to chat messages. Chat messages and steps pass unchanged."""
    chat = Chat()
    # The place of the message that further calls join, since results must follow the one that holds them all.
    asking: int | None = None
    for position, item in enumerate(items):
        unread: list[str] = []
        messages = list(_messages(item, unread))
        for kind in unread:
            chat.unread.setdefault(kind, position)
        asks = bool(messages) and isinstance(messages[0].get("tool_calls"), list)
        if asking is not None and asks and "role" not in item and "content" not in item and "type" in item:
            chat.items[asking][1]["tool_calls"] += messages.pop(0)["tool_calls"]
        elif messages and isinstance((last := messages[-1]).get("tool_calls"), list):
            messages[-1] = {**last, "tool_calls": list(last["tool_calls"])}
            asking = len(chat.items) + len(messages) - 1
        elif messages:
            asking = None
        chat.items += ((position, message) for message in messages)
    return chat


def _messages(item: Message, unread: list[str]) -> Iterator[Message]:
    if "event_type" in item:
        yield item
    elif "content" not in item and "role" in as_mapping(item.get("message")):
        # A log's record, which holds a message beside its time and ids.
        yield from _chat(as_mapping(item["message"]), unread)
    elif item.get("kind") in ("request", "response") and isinstance(item.get("parts"), list):
        yield from _pydantic_ai(item, unread)
    elif "role" in item and isinstance(item.get("blocks"), list):
        extra = as_mapping(item.get("additional_kwargs"))
        yield from _framework(str(item["role"]), {**extra, "content": item["blocks"]}, unread)
    elif "role" in item and "parts" in item and "content" not in item:
        yield item
    elif "role" in item:
        yield from _chat(item, unread)
    elif not isinstance(item.get("type"), str):
        yield item
    elif langchain := _langchain(item):
        yield from _framework(*langchain, unread)
    else:
        content = _read([item], unread)
        content.said = [] if content.unread else content.said
        yield from _assembled("assistant", content)


def _chat(message: Message, unread: list[str]) -> Iterator[Message]:
    """Converts a message that has a role: OpenAI's, Ollama's, Anthropic's or Bedrock's."""
    blocks = message.get("content")
    if message["role"] in ("tool", "function"):
        yield message
    elif isinstance(blocks, list) and (content := _read(blocks, unread)).is_converted:
        _add_calls(content, message.get("tool_calls"))
        yield from _assembled(message["role"], content)
    elif any(message.get(key) for key in _SAYING_FIELDS):
        yield message
    elif said := message.get("refusal") or as_mapping(message.get("audio")).get("transcript"):
        yield {**message, "content": said}
    else:
        unread += [key for key, value in message.items() if value and key not in {*_SILENT_FIELDS, "images"}]
        yield message


def _langchain(item: Message) -> tuple[str, Message] | None:
    """Returns a LangChain message's role and fields, unwrapping `messages_to_dict` and `dumpd`."""
    fields = as_mapping(item.get("kwargs") if "lc" in item else item.get("data")) or item
    kind = str(first(fields, "role", "type") or item["type"]).removesuffix("MessageChunk").lower()
    if "content" not in fields or not (kind in _ROLES or "role" in fields):
        return None
    extra = as_mapping(fields.get("additional_kwargs"))
    return kind, {**extra, **{key: value for key, value in fields.items() if value or key not in extra}}


def _framework(role: str, fields: Message, unread: list[str]) -> Iterator[Message]:
    role, blocks = _ROLES.get(role, role), fields["content"]
    if role in ("tool", "function"):
        is_blocks = isinstance(blocks, list) and all("block_type" in as_mapping(each) for each in blocks)
        said = _joined(_read(blocks, unread).said) if is_blocks else blocks
        named = {key: fields[key] for key in ("tool_call_id", "name") if fields.get(key)}
        failed = {"is_error": True} if fields.get("status") == "error" or fields.get("is_error") else {}
        yield {"role": role, **named, "content": said if is_parts(said) else as_text(said), **failed}
        return
    content = _read(blocks, unread)
    invalid = fields.get("invalid_tool_calls")
    for call in invalid if isinstance(invalid, list) else ():
        content.add({**as_mapping(call), "type": "invalid_tool_call"})
    _add_calls(content, fields.get("tool_calls") or fields.get("function_call"))
    content.add(None if content.said else fields.get("refusal"))
    yield from _assembled(role, content)


def _pydantic_ai(item: Message, unread: list[str]) -> Iterator[Message]:
    def role_of(part: Any) -> str:
        if item["kind"] == "response":
            return "assistant"
        return "system" if as_mapping(part).get("part_kind") == "system-prompt" else "user"

    for role, parts in groupby(item["parts"], role_of):
        yield from _assembled(role, _read(list(parts), unread))


def _read(blocks: Any, unread: list[str]) -> Content:
    content = Content()
    content.add_all(blocks)
    unread += content.unread
    return content


def _add_calls(content: Content, calls: Any) -> None:
    for call in calls if isinstance(calls, list) else filter(None, [calls]):
        content.add_call(as_mapping(call))


def _assembled(role: str, content: Content) -> Iterator[Message]:
    """Yields content as chat messages: the calls that are already answered, their results, then the rest."""
    answered = [result["tool_call_id"] for result in content.results]
    done, waiting = (
        [c for c in content.calls if (c["id"] in answered) == is_done] for is_done in (True, False)
    )
    if done:
        yield {"role": role, "content": None, "tool_calls": done}
    yield from content.results
    if waiting or content.said:
        yield {"role": role, "content": _joined(content.said)} | ({"tool_calls": waiting} if waiting else {})


def _joined(said: list[Any]) -> str | list[Any] | None:
    if all(isinstance(part, str) for part in said):
        return "\n".join(said) or None
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in said]
