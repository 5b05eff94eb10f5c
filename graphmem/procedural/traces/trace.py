"""Traces: chat messages and trace steps, read into one list of calls with their results."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from graphmem.core.errors import InvalidInput
from graphmem.procedural.traces.command_lines import Command
from graphmem.procedural.traces.command_tools import (
    command_failure,
    commands_of,
    failed_tests,
    is_file_text,
    refused_edit,
    runner_failure,
    takes_line,
)
from graphmem.procedural.traces.content_blocks import as_text, first, is_parts
from graphmem.procedural.traces.message_formats import as_chat
from graphmem.procedural.traces.runs import RunError, TraceStep
from graphmem.procedural.traces.tool_errors import error_in, parsed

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
    # Its one argument, if that was plain text.
    line: str = ""
    commands: list[Command] = field(default_factory=list)
    culprit: Command | None = None
    has_run: bool = False
    # The error by the rules for any tool, which know nothing of commands.
    plain_error: RunError | None = None

    @classmethod
    def of(cls, tool: str | None, given: Any, id: str | None) -> "Call":
        line = value if isinstance(value := parsed(given), str) else ""
        arguments = _arguments(value)
        is_line = line and takes_line(tool) and not re.match(r"\s*(?:command|cmd)\s*[=:]", line)
        return cls(
            tool,
            arguments,
            id,
            line=line,
            commands=commands_of(tool, {"cmd": line} if is_line else arguments),
        )

    @cached_property
    def failed_tests(self) -> set[str]:
        return failed_tests(self.result)

    def answer(self, content: Any, error: RunError | None) -> None:
        self.result, self.answered, self.has_run = parsed(content), True, True
        self.plain_error = error or error_in(self.result)
        self.commands = self.commands or commands_of(self.tool, self.arguments, self.result)
        if self.commands:
            self.error, self.culprit = command_failure(self.commands, self.result, error) or (None, None)
        elif error or not is_file_text(self.tool, self.result):
            self.error = (
                self.plain_error
                or refused_edit(self.tool, self.result)
                or runner_failure(self.tool, self.arguments, self.result)
            )


class Reply(NamedTuple):
    """What the user said after so many calls, and whether it answers a question of the agent's."""

    after: int
    text: str
    answers: bool


@dataclass
class Trace:
    calls: list[Call] = field(default_factory=list)
    said: list[tuple[str, str]] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    # What was passed over.
    notice: str | None = None
    # Where the calls of the latest message begin.
    _batch: int = 0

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
                told = error.model_dump(
                    exclude_defaults=True, exclude={"error_message"} if call.culprit else None
                )
                call.error = call.error.model_copy(update=told)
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
            name, id = first(message, "name", "tool_name"), message.get("tool_call_id")
            name = name if isinstance(name, str) else None
            # Without ids, results come in the order of the latest calls.
            batch = () if id else self.calls[self._batch :][-_MAX_PARALLEL_CALLS:]
            call = next((call for call in batch if not call.answered and name in (None, call.tool)), None)
            (call or self._waiting(id, name)).answer(text, error)
            return
        if text and message["role"] == "user" and self.calls:
            answers = any(role == "assistant" and "?" in said for role, said in self.said[-1:])
            self.replies.append(Reply(len(self.calls), text, answers))
        if text:
            self.said.append((str(message["role"]), text))
        if calls := calls_of(message):
            self._batch = len(self.calls)
            self.calls += calls

    def _add_step(self, step: TraceStep) -> None:
        if step.event_type == "tool_call":
            # A step's call has worked unless an error follows, since steps need not record results.
            for earlier in self.calls[-1:]:
                earlier.answered = earlier.answered or earlier.tool == step.tool_name
            self.calls.append(Call.of(step.tool_name, step.content, step.event_id))
            self.calls[-1].has_run = True
            if step.error:
                self.calls[-1].answer(None, step.error)
        elif step.event_type == "error" or step.error:
            error = step.error or error_in(parsed(step.content)) or _failed(text_of(step.content))
            last = self.calls[-1] if self.calls else Call(None)
            # Some loggers put the error on the call, and again in a step of its own.
            if last.plain_error == error and last.result is None:
                last.result = ""
            else:
                self._waiting(None, step.tool_name).answer(step.content or "", error)
        elif step.tool_name or (self.calls and not self.calls[-1].answered):
            self._waiting(None, step.tool_name).answer(step.content, None)
        else:
            self.said.append(("assistant", text_of(step.content)))


def read_trace(items: Iterable[Any], name: str = "trace") -> Trace:
    """Read messages, steps, or a mix."""
    chat = as_chat(as_dicts(items, name))
    trace = Trace(notice=chat.notice(name))
    for position, item in chat.items:
        # Read as an empty message, it would pass for a run in which nothing failed.
        if "role" in item and "parts" in item and "content" not in item:
            raise InvalidInput(
                f"{name}[{position}] has parts, not content. Give it as a chat message, or as steps."
            )
        try:
            if "role" in item:
                trace._add_message(item)
            else:
                trace._add_step(TraceStep.model_validate(item))
        except ValidationError as error:
            cause = error.errors()[0]
            raise InvalidInput(
                f"{name}[{position}] is neither a message with a role nor a valid step: "
                f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}."
            ) from None
    return trace


def as_dicts(items: Iterable[Any], name: str) -> list[dict[str, Any]]:
    """Converts messages to plain dicts, also from the message objects of SDKs and frameworks."""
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
    if is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name, None) for each in fields(value)}
    if isinstance(value, bytes):
        return value.decode() if value.isascii() else f"[{len(value)} bytes]"
    if isinstance(value, BaseException):
        return RunError.model_validate(value)
    return dict(value) if isinstance(value, Mapping) else str(value)


def calls_of(message: Mapping[str, Any]) -> list[Call]:
    asked = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    return [read_call(call) for call in (asked if isinstance(asked, list | tuple) else [asked])]


def read_call(call: Any) -> Call:
    """Reads a call from a tool's name, an OpenAI tool call, a step, or a dict of name and arguments."""
    if isinstance(call, str) and call.strip():
        return Call(call.strip())
    outer = _as_dict(call, "A tool call")
    inner = _as_dict(first(outer, "function", "custom", "toolUse") or outer, "A tool call's function")
    tool = first(inner, "name", "tool_name")
    if not (tool and isinstance(tool, str)) and outer.get("type") in ("shell_call", "local_shell_call"):
        tool = "shell"
    if not isinstance(tool, str):
        raise InvalidInput('A tool call needs a name, as in {"name": "search", "arguments": {...}}.')
    given = first(inner, "arguments", "args", "input", "content", "tool_kwargs", "action")
    return Call.of(tool, given, outer.get("id"))


def text_of(content: Any) -> str:
    """The text of a message's content, which may be a list of parts."""
    if isinstance(content, list) and all(isinstance(part, Mapping) and "type" in part for part in content):
        texts = [str(part["text"]) for part in content if "text" in part]
        if texts or is_parts(content):
            return "\n".join(texts)
    return as_text(content)


def _as_dict(item: Any, name: str) -> dict[str, Any]:
    if isinstance(item, BaseModel) or (is_dataclass(item) and not isinstance(item, type)):
        item = _as_data(item)
    if not isinstance(item, Mapping):
        raise InvalidInput(f"{name} must be a dict, not {type(item).__name__}.")
    return dict(item)


def _arguments(value: Any) -> dict[str, Any]:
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
