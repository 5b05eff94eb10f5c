"""Recovery from a failed command: whether the same thing later worked, and what was done in between."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from posixpath import basename, splitext
from typing import NamedTuple

from graphmem.procedural.traces.command_lines import Command
from graphmem.procedural.traces.command_tools import EDITING_WORDS, READING_WORDS
from graphmem.procedural.traces.content_blocks import as_text, first
from graphmem.procedural.traces.trace import Call
from graphmem.procedural.traces.vocabulary import parts

# A retry is looked for among so many later calls.
HORIZON = 200
MAX_STEPS = 4

_IDLE_WORDS = READING_WORDS | {"think", "todo", "todos", "plan"}
_PATH_KEYS = ("path", "file_path", "filePath", "file", "filename", "target_file")
_OLD_KEYS = ("old_str", "old_string", "old_text", "oldText", "old", "search")
_NEW_KEYS = ("new_str", "new_string", "new_text", "newText", "new", "replace", "insert_text")
_WHOLE_KEYS = ("content", "contents", "file_text", "text")
_PATCHED = re.compile(r"^(?:\*\*\* (?:Update|Add|Delete) File: |\+\+\+ (?:b/)?)([^\s]+)", re.MULTILINE)
_UNKNOWN = re.compile(
    r"not (?:found|find|exist|match|locate)|no (?:such|matching)|can't open|unknown|unable to locate", re.I
)
_TESTERS = ("pytest", "unittest", "jest", "vitest", "mocha")
_READ_CHARACTERS = 50_000


class Edit(NamedTuple):
    """A file, and the lines that it lost and gained if those are known."""

    path: str
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()


# A string is the name of another tool.
Step = Command | Edit | str


class Mending(NamedTuple):
    steps: list[Step]
    # The command as it was when it worked.
    retry: Command


def worked_later(calls: list[Call], position: int) -> tuple[int, Command] | None:
    """The call in which the command that failed at `position` first worked."""
    failed = calls[position]
    for at in range(position + 1, min(position + 1 + HORIZON, len(calls))):
        for command in _worked(calls[at]):
            if _is_retry(failed, command):
                return at, command
    return None


def mending(calls: list[Call], position: int) -> Mending | None:
    if (found := worked_later(calls, position)) is None:
        return None
    failed, (end, retry) = calls[position], found
    steps: list[Step] = []
    for at in range(position + 1, end + 1):
        call = calls[at]
        again = (
            retry if at == end else call.culprit if call.culprit and _is_retry(failed, call.culprit) else None
        )
        steps += _steps(calls, at, again)
        # It got past this failure and met another, whose steps are that one's lesson.
        if again and steps:
            retry = again
            break
    return Mending(_likeliest(failed, steps), retry)


def _worked(call: Call) -> list[Command]:
    """Returns the commands of a call that are known to have worked, even if a later one failed."""
    if call.culprit is None:
        return [] if call.error or not call.has_run else call.commands
    return [command for command in call.commands[: call.commands.index(call.culprit)] if command.then == "&&"]


def _is_retry(call: Call, later: Command) -> bool:
    failed = call.culprit
    assert failed is not None and call.error is not None
    if failed.only_looks != later.only_looks:
        return False
    if failed.program != later.program and failed.job == later.job:
        return failed.operands == later.operands
    if failed.name != later.name:
        # A program that isn't there has been replaced by another, for the same job.
        is_missing = call.error.error_message.startswith(f"{failed.words[0]}: ")
        is_missing = is_missing and call.error.error_message.endswith("not found")
        return is_missing and len(failed.words) > 1 and failed.words[1:] == later.words[1:]
    old, new = failed.operands, later.operands
    gone, come = _others(old, new), _others(new, old)
    if not gone and (old or not new):
        return True
    if _tests(failed):
        # More tests than before, or the very ones that failed.
        covers = all(any(o.startswith(n.rstrip("./")) for n in later.operands) for o in failed.operands)
        hits = bool(call.failed_tests) and all(test.startswith(later.operands) for test in call.failed_tests)
        return not new or (bool(old) and covers) or hits or {*new} <= {".", "..."}
    # A name that didn't exist has been put right.
    message = call.error.error_message
    if len(gone) == len(come) == 1 and _UNKNOWN.search(message):
        wrong, right = gone.pop(), come.pop()
        old_stem, new_stem = (splitext(name)[0][:100] for name in (wrong, right))
        return wrong in message and SequenceMatcher(None, old_stem, new_stem).ratio() > 0.6
    return False


def _others(paths: tuple[str, ...], known: tuple[str, ...]) -> list[str]:
    """Returns the file names of the `paths` that match none of `known`, relative or absolute."""
    return [
        basename(path)
        for path in paths
        if not any(f"/{path}".endswith(f"/{each}") or each.endswith(f"/{path}") for each in known)
    ]


def _steps(calls: list[Call], at: int, retry: Command | None) -> Iterator[Step]:
    call = calls[at]
    for command in call.commands[: call.commands.index(retry)] if retry else _worked(call):
        if command.program == "apply_patch":
            yield from _edits(calls, at)
        elif command.edits and command.program != "sed":
            yield Edit(command.edits)
        elif not command.only_looks or (command.program == "cd" and _is_new(calls, at, command)):
            yield command
    if call.commands or call.error or not call.tool:
        return
    words = set(parts(call.tool))
    if words & _IDLE_WORDS or call.arguments.get("command") == "view":
        return
    edits = _edits(calls, at) if words & EDITING_WORDS else []
    yield from edits
    if not edits:
        yield call.tool


def _is_new(calls: list[Call], at: int, command: Command) -> bool:
    earlier = (each for call in calls[max(at - HORIZON, 0) : at] for each in call.commands)
    return all(each.words != command.words for each in earlier)


def _edits(calls: list[Call], at: int) -> list[Edit]:
    arguments = calls[at].arguments
    path = first(arguments, *_PATH_KEYS)
    if (new := first(arguments, *_NEW_KEYS)) is not None and isinstance(path, str):
        before, after = _lines(first(arguments, *_OLD_KEYS)), _lines(new)
        return [Edit(path, _only(before, after), _only(after, before))]
    if (whole := first(arguments, *_WHOLE_KEYS)) is not None and isinstance(path, str):
        before, after = _last_written(calls, at, path), _lines(whole)
        return [Edit(path, _only(before, after), _only(after, before)) if before else Edit(path)]
    values = (
        item for value in arguments.values() for item in (value if isinstance(value, list) else [value])
    )
    patch = calls[at].line or "\n".join(value for value in values if isinstance(value, str))
    paths = [path] if isinstance(path, str) else _PATCHED.findall(patch[:_READ_CHARACTERS])
    if len(paths) != 1:
        return [Edit(each) for each in paths[:MAX_STEPS]]
    removed, added = (
        re.findall(rf"^[{s}](?![{s}]{{2}} )\s*?(\S.*)", patch[:_READ_CHARACTERS], re.M) for s in "-+"
    )
    return [Edit(paths[0], tuple(removed), tuple(added))]


def _last_written(calls: list[Call], at: int, path: str) -> list[str]:
    for call in reversed(calls[max(at - HORIZON, 0) : at]):
        if first(call.arguments, *_PATH_KEYS) == path and not call.error:
            if not READING_WORDS.isdisjoint(parts(call.tool or "")):
                return [re.sub(r"^\d+(?:\t|→|: |\| )\s*", "", line) for line in _lines(call.result)]
            return _lines(first(call.arguments, *_WHOLE_KEYS))
    return []


def _lines(text: object) -> list[str]:
    return [line.strip() for line in as_text(text)[:_READ_CHARACTERS].splitlines() if line.strip()]


def _only(lines: list[str], others: list[str]) -> tuple[str, ...]:
    known = set(others)
    return tuple(line for line in lines if line not in known)


def _likeliest(failed: Call, steps: list[Step]) -> list[Step]:
    """Keeps the few steps likeliest to have mended a failure: those sharing its words, then the latest."""
    # What the failing line did too, such as compiling, is no change.
    own = {command.text for command in failed.commands}
    steps = [step for step in steps if not (isinstance(step, Command) and step.text in own)]
    steps = list(dict.fromkeys([step for step in steps if not _probes(step)] or steps))
    words = {word for word in parts(str(failed.error)) if len(word) > 2}

    def rank(at: int) -> tuple[bool, bool, int]:
        step = steps[at]
        text = step.text if isinstance(step, Command) else " ".join(map(str, step))
        return not words.isdisjoint(parts(text)), isinstance(step, Command) and bool(step.verb), at

    return [steps[at] for at in sorted(sorted(range(len(steps)), key=rank)[-MAX_STEPS:])]


def _probes(step: Step) -> bool:
    """True for a step that investigates and mends nothing: a test run, or an inline script."""
    if not isinstance(step, Command):
        return False
    return _tests(step) or (step.program in ("python", "node") and bool({"-c", "-e", "-"} & {*step.words}))


def _tests(command: Command) -> bool:
    return command.program in _TESTERS or command.verb == "test"
