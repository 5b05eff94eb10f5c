"""Traces: chat messages and trace steps, read into one list of calls with their results."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from pydantic import BaseModel, ValidationError

from graphmem.core.errors import InvalidInput
from graphmem.reflection.message_formats import as_chat
from graphmem.reflection.schema import RunError, TraceStep
from graphmem.reflection.tool_errors import error_in, parsed

_MAX_PARALLEL_CALLS = 128
_LINE = 300
_KEYWORD_ARGUMENT = re.compile(r"""\b(\w+)\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|([^\s,;)]+))""")


@dataclass
class Call:
    """A tool call. An error that belongs to no call is one without a tool."""

    tool: str | None
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str | None = None
    result: Any = None
    error: RunError | None = None
    answered: bool = False

    def answer(self, content: Any, error: RunError | None) -> None:
        self.result, self.answered = parsed(content), True
        self.error = error or error_in(self.result)


@dataclass
class Trace:
    calls: list[Call] = field(default_factory=list)
    said: list[tuple[str, str]] = field(default_factory=list)

    @property
    def failures(self) -> list[Call]:
        return [call for call in self.calls if call.error]

    def transcript(self, limit: int) -> str:
        """The latest calls, and the user's last words, in about `limit` characters."""
        said = [f"user: {text[:_LINE]}" for role, text in self.said if role == "user"][-2:]
        lines = [
            f"{call.tool or 'run'}({text_of(call.arguments)[:_LINE]}) -> "
            + (f"ERROR {call.error}"[:_LINE] if call.error else text_of(call.result)[: _LINE // 2])
            for call in self.calls
        ]
        # Failures are what there is to learn from, so they are the last to go.
        ranked = sorted(range(len(lines)), key=lambda at: (not self.calls[at].error, -at))
        sizes = accumulate(len(lines[at]) for at in ranked)
        kept = sorted(at for at, size in zip(ranked, sizes, strict=True) if size <= limit)
        return "\n".join(" ".join(line.split()) for line in [*said, *(lines[at] for at in kept)])

    def end_with(self, error: RunError) -> None:
        """Add the run's own error, which often repeats that of its last failed call."""
        for call in reversed(self.failures):
            if call.error and _same(call.error, error):
                call.error = call.error.model_copy(update=error.model_dump(exclude_defaults=True))
                return
        self._waiting(None, None).answer(None, error)

    def _waiting(self, id: str | None, tool: str | None) -> Call:
        """The call that a result answers: by id, else the earliest of its tool in the last batch."""
        waiting = [call for call in self.calls[-_MAX_PARALLEL_CALLS:] if not call.answered]
        named = [call for call in waiting if id and call.id == id] or [c for c in waiting if c.tool == tool]
        if named:
            return named[0]
        if tool is None and waiting and waiting[-1] is self.calls[-1]:
            return waiting[-1]
        self.calls.append(Call(tool, id=id))
        return self.calls[-1]

    def _add_message(self, message: Mapping[str, Any]) -> None:
        text = text_of(message.get("content"))
        if message["role"] in ("tool", "function"):
            flagged = message.get("is_error") or message.get("status") == "error"
            error = (error_in(parsed(text)) or _failed(text)) if flagged else None
            name = message.get("name")
            self._waiting(message.get("tool_call_id"), name if isinstance(name, str) else None).answer(
                text, error
            )
            return
        if text:
            self.said.append((str(message["role"]), text))
        self.calls += calls_of(message)

    def _add_step(self, step: TraceStep) -> None:
        if step.event_type == "tool_call":
            # A step's call has worked unless an error follows, since steps need not record results.
            for earlier in self.calls[-1:]:
                earlier.answered = earlier.answered or earlier.tool == step.tool_name
            self.calls.append(Call(step.tool_name, _arguments(step.content), step.event_id))
            if step.error:
                self.calls[-1].answer(None, step.error)
        elif step.event_type == "error" or step.error:
            error = step.error or error_in(parsed(step.content)) or _failed(text_of(step.content))
            last = self.calls[-1] if self.calls else Call(None)
            # Some loggers put the error on the call, and again in a step of its own.
            if last.error == error and last.result is None:
                last.result = ""
            else:
                self._waiting(None, step.tool_name).answer(step.content or "", error)
        elif step.tool_name or (self.calls and not self.calls[-1].answered):
            self._waiting(None, step.tool_name).answer(step.content, None)
        else:
            self.said.append(("assistant", text_of(step.content)))


def read_trace(items: Iterable[Any], name: str = "trace") -> Trace:
    """Read messages, steps, or a mix."""
    trace = Trace()
    for position, item in as_chat(as_dicts(items, name)):
        # Read as an empty message, it would pass for a run in which nothing failed.
        if "role" in item and "parts" in item and "content" not in item:
            raise InvalidInput(
                f"{name}[{position}] has parts, not content. Give OpenAI's or Anthropic's messages, or steps."
            )
        try:
            if "role" in item:
                trace._add_message(item)
            else:
                trace._add_step(TraceStep.model_validate(item))
        except ValidationError as error:
            first = error.errors()[0]
            raise InvalidInput(
                f"{name}[{position}] is neither a message with a role nor a valid step: "
                f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from None
    return trace


def as_dicts(items: Iterable[Any], name: str) -> list[dict[str, Any]]:
    """Plain dicts, also from the message objects that the OpenAI SDK returns."""
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InvalidInput(f"{name} must be a list of messages or steps, not {type(items).__name__}.")
    return [_as_dict(item, f"{name}[{position}]") for position, item in enumerate(items)]


def as_json(value: Any) -> Any:
    """Plain JSON data. What a framework leaves in its traces, such as times and exceptions, becomes text."""
    try:
        return json.loads(json.dumps(value, default=_as_data, skipkeys=True), parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the messages or steps can't be read: {error}") from None


def _as_data(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_none=True)
    if isinstance(value, BaseException):
        return RunError.model_validate(value)
    return dict(value) if isinstance(value, Mapping) else str(value)


def calls_of(message: Mapping[str, Any]) -> list[Call]:
    asked = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    return [read_call(call) for call in (asked if isinstance(asked, list | tuple) else [asked])]


def read_call(call: Any) -> Call:
    """A tool's name, an OpenAI tool call, a step, or a dict with `name` and `arguments`."""
    if isinstance(call, str) and call.strip():
        return Call(call.strip())
    outer = _as_dict(call, "A tool call")
    inner = _as_dict(outer.get("function") or outer.get("custom") or outer, "A tool call's function")
    tool = inner.get("name") or inner.get("tool_name")
    if not isinstance(tool, str):
        raise InvalidInput('A tool call needs a name, as in {"name": "search", "arguments": {...}}.')
    given = (inner[key] for key in ("arguments", "args", "input", "content") if key in inner)
    return Call(tool, _arguments(next(given, None)), outer.get("id"))


def text_of(content: Any) -> str:
    """The text of a message's content, which may be a list of parts."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(part, Mapping) and "type" in part for part in content):
        return "\n".join(str(part["text"]) for part in content if "text" in part)
    return json.dumps(content, ensure_ascii=False, default=str, skipkeys=True)


def _as_dict(item: Any, name: str) -> dict[str, Any]:
    if isinstance(item, BaseModel):
        return item.model_dump(exclude_none=True)
    if not isinstance(item, Mapping):
        raise InvalidInput(f"{name} must be a dict, not {type(item).__name__}.")
    return dict(item)


def _arguments(given: Any) -> dict[str, Any]:
    value = parsed(given)
    if isinstance(value, Mapping):
        return {str(name): item for name, item in value.items()}
    if not isinstance(value, str):
        return {} if value is None else {"": value}
    named = {match[1]: match[2] or match[3] or match[4] for match in _KEYWORD_ARGUMENT.finditer(value)}
    return named or ({"": value} if value else {})


def _failed(text: str) -> RunError:
    return RunError(error_message=text.strip() or "no reason given")


def _same(seen: RunError, final: RunError) -> bool:
    if seen.error_code and seen.error_code == final.error_code:
        return True
    one, other = seen.error_message.casefold(), final.error_message.casefold()
    return bool(one and other) and (one in other or other in one)
