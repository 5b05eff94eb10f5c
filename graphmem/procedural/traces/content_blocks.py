"""Content blocks: what each SDK puts inside a message, read as words, tool calls and their results."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]
Block = Mapping[str, Any]

# Chat Completions, Responses and Anthropic's messages keep these as they are.
_TEXTS = ("text", "input_text", "output_text")
_MEDIA = (
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio", "video", "file"),
    *("input_file", "document", "container_upload", "search_result", "text-plain", "computer_screenshot"),
    *("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file", "searchResult"),
)
# A model's own workings, and notes to its provider.
_UNSAID = (
    *("reasoning", "thinking", "redacted_thinking", "reasoning_content", "reasoningContent", "compaction"),
    *("cache", "cachePoint", "cache-point", "mcp_tool_listing", "mcp_approval_request"),
    *("mcp_approval_response", "remove"),
)
_CALLS = (
    *("tool_use", "server_tool_use", "mcp_tool_use", "toolUse", "tool_call", "server_tool_call"),
    *("tool-call", "builtin-tool-call", "function_call", "custom_tool_call"),
)
# The Responses API's built-in tools that the caller runs, each answered by an item of its own.
_BUILT_IN = ("shell_call", "local_shell_call", "apply_patch_call", "computer_call", "tool_search_call")
# Those that the provider runs, whose one item holds the call and its result.
_HOSTED = (
    *("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call"),
    *("mcp_list_tools", "invalid_tool_call"),
)
_RESULTS = (
    *("toolResult", "tool-return", "builtin-tool-return", "tool_search_output", "function_call_output"),
    *("custom_tool_call_output", *(f"{kind}_output" for kind in _BUILT_IN)),
)
_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "tool_id", "id")
_ARGUMENTS = ("arguments", "input", "args", "tool_kwargs", "action", "operation")
_FAILED = ("error", "failed", "denied", "retried", "interrupted")


@dataclass
class Content:
    """A message's blocks, sorted into what was `said`, calls, results, and the `unread` kinds."""

    said: list[Any] = field(default_factory=list)
    calls: list[Message] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    # Whether the blocks were no content of a chat message as they stood.
    is_converted: bool = False

    def add(self, block: Any) -> None:
        if not isinstance(block, Mapping):
            self._say(as_text(block))
            return
        kind, fields = _kind(block)
        is_native = "type" in block
        if kind in _CALLS or kind in _BUILT_IN:
            self.add_call(fields, kind)
        elif kind in _RESULTS or kind.endswith("tool_result"):
            self._answer(fields, *_result(fields))
        elif kind in _HOSTED:
            self._add_hosted(kind, fields)
        elif kind == "retry-prompt" and fields.get("tool_name"):
            self._answer(fields, _complaints(fields.get("content")), True)
        elif kind in _UNSAID:
            self.is_converted |= not is_native
        elif is_native and (kind in _TEXTS or kind in _MEDIA):
            self.said.append(block)
        elif kind in _MEDIA:
            self._say(f"[{kind}]")
        elif kind in _WORDS:
            self.add_all(_WORDS[kind](fields))
        else:
            self.unread.append(kind)
            self.said += [block] if is_native else []
            self.is_converted |= not is_native

    def add_all(self, content: Any) -> None:
        for block in content if isinstance(content, list) else [content]:
            self.add(block)

    def add_call(self, fields: Block, kind: str = "") -> None:
        """Adds a tool call unless its id is there: LangChain and LlamaIndex may hold one call twice."""
        self.is_converted, id_ = True, first(fields, *_IDS)
        if id_ is None or all(call["id"] != id_ for call in self.calls[-128:]):
            fields = inner if isinstance(inner := fields.get("function"), Mapping) else fields
            name = first(fields, "name", "tool_name") or (
                kind.removesuffix("_call") if kind in _NAMED else None
            )
            given = first(fields, *_ARGUMENTS)
            asked = {"name": name, "arguments": as_text({} if given is None else given)}
            self.calls.append({"id": id_, "type": "function", "function": asked})

    def _say(self, text: str) -> None:
        self.is_converted = True
        self.said += [text] if text else []

    def _answer(self, fields: Block, content: Any, has_failed: bool) -> None:
        self.is_converted = True
        message = {"role": "tool", "tool_call_id": first(fields, *_IDS), "content": content}
        if message["tool_call_id"] is None and (name := first(fields, "tool_name", "name")):
            message["name"] = name
        self.results.append(message | ({"is_error": True} if has_failed else {}))

    def _add_hosted(self, kind: str, fields: Block) -> None:
        error = fields.get("error")
        has_failed = bool(error) or fields.get("status") == "failed" or kind == "invalid_tool_call"
        if kind == "mcp_list_tools" and not has_failed:
            self.is_converted = True
            return
        asked = {key: fields[key] for key in ("queries", "code", "revised_prompt") if fields.get(key)}
        self.add_call({**fields, "arguments": asked} if asked else fields, kind)
        if isinstance(error, Mapping):
            error = first(error, "message", "content", "code")
        # An image's `result` is its bytes.
        found = error or first(fields, "output", "outputs", "results") or fields.get("status")
        if isinstance(found, list) and (logs := [e["logs"] for e in found if "logs" in as_mapping(e)]):
            found = "\n".join(map(as_text, logs))
        self._answer(fields, _readable(found), has_failed)


_NAMED = (*_BUILT_IN, *_HOSTED)
# Where the words are, in the blocks that only say something.
_WORDS: dict[str, Callable[[Block], Any]] = {
    "text": lambda fields: first(fields, "text", "content"),
    "text-content": lambda fields: fields.get("content"),
    "refusal": lambda fields: fields.get("refusal"),
    "speech": lambda fields: fields.get("transcript") or "[speech]",
    "user-prompt": lambda fields: fields.get("content"),
    "system-prompt": lambda fields: fields.get("content"),
    "retry-prompt": lambda fields: _complaints(fields.get("content")),
    "retry-feedback": lambda fields: _complaints(fields.get("content")),
    "citable": lambda fields: fields.get("content"),
    "citation": lambda fields: fields.get("cited_content"),
    "citationsContent": lambda fields: fields.get("content"),
    "guardContent": lambda fields: fields,
    "json": lambda fields: as_text(fields.get("json", fields)),
}


def first(fields: Block, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def as_mapping(value: Any) -> Message:
    return dict(value) if isinstance(value, Mapping) else {}


def is_parts(content: Any) -> bool:
    """Whether it is a list of a message's parts, and not a tool's data that happens to have types."""
    return isinstance(content, list) and all(
        isinstance(part, Mapping) and "type" in part and ("text" in part or part["type"] in _MEDIA)
        for part in content
    )


def _kind(block: Block) -> tuple[str, Block]:
    """Returns a block's kind and its fields. Bedrock's blocks have one key, which is the kind."""
    if (kind := first(block, "type", "block_type", "part_kind", "kind")) is not None:
        return str(kind), block
    key = next(iter(block), "empty")
    return str(key), block[key] if isinstance(block.get(key), Mapping) else block


def _result(fields: Block) -> tuple[Any, bool]:
    content = first(fields, "output", "content")
    has_failed = bool(fields.get("is_error")) or first(fields, "status", "outcome") in _FAILED
    if isinstance(content, Mapping) and str(content.get("type")).endswith("_tool_result_error"):
        code = str(content.get("error_code"))
        return as_text(
            {"error_code": code, "error_message": content.get("error_message") or code.replace("_", " ")}
        ), True
    if (
        has_failed
        and content
        and isinstance(content, list)
        and all("msg" in as_mapping(each) for each in content)
    ):
        return _complaints(content), True
    if "toolUseId" in fields:
        (inner := Content()).add_all(content)
        content = "\n".join(map(as_text, inner.said)) or as_text(content or None)
    return _readable(content), has_failed


def _readable(content: Any) -> Any:
    """Converts a tool's result to what a tool message can hold: text, or a list of parts."""
    if is_parts(content):
        return content
    if isinstance(content, list):
        content = [_without_ciphers(item) for item in content]
    return as_text(_without_ciphers(content))


def _without_ciphers(data: Any) -> Any:
    if not isinstance(data, Mapping):
        return data
    if data.get("type") == "computer_screenshot":
        return "[screenshot]"
    if not str(data.get("type")).endswith("_result"):
        return data
    return {k: v for k, v in data.items() if v is not None and not str(k).startswith("encrypted_")}


def _complaints(content: Any) -> str:
    """Returns the text of a Pydantic AI retry prompt, which is text or a list of validation errors."""
    if isinstance(content, list) and all("msg" in as_mapping(each) for each in content):
        return "; ".join(f"{_place(each.get('loc'))}{each['msg']}" for each in content)
    return as_text(content)


def _place(path: Any) -> str:
    return f"{'.'.join(map(str, path))}: " if path and isinstance(path, list) else ""
