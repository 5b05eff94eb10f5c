"""Command tools: which calls run a command, and whether it failed, from its exit code or else its output."""

import re
from collections.abc import Mapping
from posixpath import basename
from typing import Any, NamedTuple

from graphmem.procedural.traces.command_lines import WITH_VERBS, Command, commands_in
from graphmem.procedural.traces.content_blocks import as_text, first
from graphmem.procedural.traces.diagnostics import Diagnostic, cleaned, diagnose, has_passed
from graphmem.procedural.traces.runs import RunError
from graphmem.procedural.traces.tool_errors import error_in
from graphmem.procedural.traces.vocabulary import parts, word_set

_SHELL_WORDS = {"bash", "shell", "sh", "zsh", "terminal", "powershell", "subprocess"}
_RUNNING_WORDS = word_set("run exec execute command commands cmd system container sandbox tool")
# Tools that run code or tests of their own choosing.
_RUNNER_WORDS = word_set("test tests pytest build compile python ipython repl interpreter code")
READING_WORDS = {"read", "cat", "view", "grep", "open", "glob", "search", "list", "ls", "find", "get", "show"}
EDITING_WORDS = word_set("edit editor write patch replace create insert update append delete")
_REFUSED = re.compile(
    r"\b(?:not (?:been )?applied|no (?:replacement|changes?) (?:was|were) \w+|(?:new|a) syntax error)", re.I
)
_LINTED = re.compile(r"^\W*[A-Z]\d{3} (.+)", re.MULTILINE)
_PROGRAMS = WITH_VERBS | word_set("python pytest node gcc g++ rustc javac java tsc cat grep")
_COMMAND_KEYS = ("command", "cmd", "commands", "command_line", "commandLine", "CommandLine", "argv")
_CODE_KEYS = ("exit_code", "exitCode", "returncode", "return_code", "returnCode", "exit_status", "exit", "rc")
_OUTPUT_KEYS = ("stdout", "output", "aggregated_output", "result", "out", "stderr", "err")
_EXIT = re.compile(
    r"[\[(<]?(?:error: )?(?:(?:the )?(?:command|process)\b.{0,200}? )?(?:(?:exit|return)[ _]?(?:code|status)"
    r"|exited with(?: exit)?(?: code| status)?|(?<=[\[(])exit)[:=> ]{1,3}(-?\d{1,10})(?:\W{0,3}|</\w+>|: .*)",
    re.IGNORECASE,
)
# A tool states the exit code within so many lines of the start or of the end.
_MARGIN = 5
_LOGGED = re.compile(r"ERROR:[\w.]+:.*")
# A signal's number is negated by a library, and added to 128 by a shell.
_ENDINGS = {124: "timed out"} | {
    code: words
    for number, words in ((6, "Aborted"), (9, "Killed"), (11, "Segmentation fault"))
    for code in (-number, 128 + number)
}
_LABEL = re.compile(
    r"^(?:(?:stdout|stderr|output):[ \n]?|</?(?:stdout|stderr|output)>\n?)", re.I | re.MULTILINE
)


class Result(NamedTuple):
    output: str
    code: int | None = None
    # What the tool itself says went wrong, as when it gave up waiting.
    error: RunError | None = None


def commands_of(tool: str | None, arguments: Mapping[str, Any], result: Any = None) -> list[Command]:
    """Returns the shell commands that a call runs. An editor's or a device's `command` gives none."""
    words = set(parts(tool or ""))
    is_shell = bool(words & _SHELL_WORDS)
    line = first(arguments, *_COMMAND_KEYS, *(("script", "input", "code", "") if is_shell else ()))
    if isinstance(line, list) and line and all(isinstance(word, str) for word in line):
        line = "\n".join(line) if "commands" in arguments else line
    elif not isinstance(line, str):
        return []
    elif isinstance(rest := arguments.get("args"), list):
        line = [line, *map(str, rest)]
    found = commands_in(line)
    if (
        is_shell
        or (words and words <= _RUNNING_WORDS)
        or any(command.program in _PROGRAMS for command in found)
    ):
        return found
    return found if result is not None and _read(result).code is not None else []


def takes_line(tool: str | None) -> bool:
    words = set(parts(tool or ""))
    return bool(words & _SHELL_WORDS or (words <= _RUNNING_WORDS and words & {"command", "cmd"}))


def command_failure(
    commands: list[Command], result: Any, flagged: RunError | None
) -> tuple[RunError, Command] | None:
    """Returns a call's error and the command that caused it. `flagged` is an error that the caller gave."""
    output, code, error = _read(flagged.error_message if flagged and not result else result)
    working = [command for command in commands if not (command.only_looks or command.edits)]
    # Otherwise it may be the text of a JSON file.
    error = error if working or _is_tools_own(str(error)) else None
    if not (error or flagged) and code == 0 and _must_all_work(commands):
        return None
    diagnostic = _complaint(commands, output, diagnose(output) if working else None)
    if not (error or diagnostic) and _is_answer(commands, output, code):
        return None
    culprit = _culprit(commands, working, diagnostic)
    if told := error or (flagged if code is None else None):
        return (_error(diagnostic) if diagnostic else told), culprit
    if flagged or (code and (working or diagnostic or not isinstance(result, str) or _heads(result))):
        return _error(diagnostic or _last_words(output, code)), culprit
    if code == 0 and _must_all_work(commands[commands.index(culprit) :]):
        return None
    found = _failure_in(output, diagnostic, code is None and bool(working or _is_tools_own(output)))
    return (found, culprit) if found else None


def _must_all_work(commands: list[Command]) -> bool:
    """True if the commands are joined by `&&`, so that the exit code speaks for all of them."""
    return all(command.then == "&&" for command in commands[:-1])


def _failure_in(output: str, diagnostic: Diagnostic | None, may_be_terse: bool) -> RunError | None:
    """Returns the error that a command's output shows, for when there is no exit code."""
    if has_passed(output) or _LOGGED.fullmatch(output):
        return None
    if diagnostic:
        return None if diagnostic.is_weak else _error(diagnostic)
    return error_in(output) if may_be_terse and "\n" not in output else None


def runner_failure(tool: str | None, arguments: Mapping[str, Any], result: Any) -> RunError | None:
    """Returns the error of a tool that runs code or tests without being given a command."""
    words = set(parts(tool or ""))
    is_runner = bool(words & _RUNNER_WORDS or (words & _RUNNING_WORDS and "code" in arguments))
    is_envelope = isinstance(result, Mapping) and first(result, "stdout", "stderr") is not None
    has_raised = isinstance(result, str) and "\nTraceback (most recent call last):\n" in result
    if words & READING_WORDS or not (is_runner or is_envelope or (has_raised and not words & EDITING_WORDS)):
        return None
    output, code, _ = _read(result)
    diagnostic = diagnose(output) if code != 0 else None
    if code:
        return _error(diagnostic or _last_words(output, code))
    return _error(diagnostic) if diagnostic and diagnostic.programs and not has_passed(output) else None


def refused_edit(tool: str | None, result: Any) -> RunError | None:
    """Returns the error of an editor whose first line says that it left the file as it was."""
    if EDITING_WORDS.isdisjoint(parts(tool or "")) or not isinstance(result, str):
        return None
    first_line, _, rest = cleaned(result).partition("\n")
    if not _REFUSED.search(first_line):
        return None
    return RunError(error_message=f"refused: {linted[1]}" if (linted := _LINTED.search(rest)) else first_line)


def failed_tests(result: Any) -> set[str]:
    return set(re.findall(r"^(?:FAILED|ERROR) (\S+)", _read(result).output, re.MULTILINE))


def is_file_text(tool: str | None, result: Any) -> bool:
    """True if a result is the text of a file that was read, so that errors in it aren't the call's."""
    is_reader = not {"read", "cat", "view", "grep"}.isdisjoint(parts(tool or ""))
    is_long = isinstance(result, str) and result.strip().count("\n") > 1
    return is_reader and is_long and not result.lstrip().startswith("Traceback")


def _read(result: Any) -> Result:
    if (
        isinstance(result, list)
        and result
        and all(isinstance(each, Mapping) and "outcome" in each for each in result)
    ):
        each = [_read(one) for one in result]
        return next(
            (one for one in each if one.code or one.error), Result("\n".join(o.output for o in each), 0)
        )
    if isinstance(result, Mapping) and (found := _from_envelope(result)):
        return found
    lines = cleaned(as_text(result)).split("\n")
    for at in (place for step in range(min(_MARGIN, len(lines))) for place in (step, -1 - step)):
        if stated := _EXIT.fullmatch(lines[at].strip()):
            lines[at] = lines[at].partition(f"{stated[1]}: ")[2]
            # What comes before this heading is the tool's own, such as how long it took.
            lines = lines[lines.index("Output:") :] if "Output:" in lines[: _MARGIN + 1] else lines
            return Result(_LABEL.sub("", "\n".join(lines)).strip("\n"), int(stated[1]))
    return Result(_LABEL.sub("", "\n".join(lines)))


def _from_envelope(result: Mapping[str, Any]) -> Result | None:
    fields = dict(result)
    for key in ("metadata", "outcome"):
        fields |= inner if isinstance(inner := result.get(key), Mapping) else {}
    texts = [fields[key] for key in _OUTPUT_KEYS if isinstance(fields.get(key), str)]
    code = first(fields, *_CODE_KEYS, *(("code", "status") if fields.keys() & {"stdout", "err"} else ()))
    code = int(code) if re.fullmatch(r"-?\d{1,10}", str(code)) else None
    if code is None and not texts:
        error = error_in(result)
        return Result(cleaned(error.error_message), None, error) if error else None
    if fields.get("type") == "timeout" or fields.get("timed_out") or fields.get("interrupted"):
        return Result("", code, RunError(error_message="timed out"))
    if code is None and not fields.get("stderr") and (error := error_in(result)) and "error" in result:
        return Result(cleaned("\n".join(texts)), None, error)
    if code is None and error_in(result):
        code = 1
    texts += [fields["error"]] if code and isinstance(fields.get("error"), str) else []
    return Result(cleaned("\n".join(text.rstrip() for text in texts)), code)


def _heads(result: str) -> bool:
    """True if the result's first line is an exit code. A later one may belong to a printed log."""
    return bool(_EXIT.fullmatch(result.lstrip()[:400].partition("\n")[0].strip()))


def _is_tools_own(output: str) -> bool:
    return bool(re.search(r"timed out|not (?:allowed|permitted)", output[:200], re.IGNORECASE))


def _is_answer(commands: list[Command], output: str, code: int | None) -> bool:
    if code is None:
        return not output and commands[-1].answers_by_code
    # xargs has a code of its own for that.
    return code in (1, 123) and (
        commands[-1].answers_by_code or (not output and any(command.answers_by_code for command in commands))
    )


def _complaint(commands: list[Command], output: str, diagnostic: Diagnostic | None) -> Diagnostic | None:
    """Returns a firm diagnostic, or else a line in which one of the commands complains of its operand."""
    if diagnostic and not diagnostic.is_weak and diagnostic.programs:
        return diagnostic
    for command in commands:
        if command.verb and (fatal := re.fullmatch(r"fatal: (.*)", output)):
            return Diagnostic(fatal[1], programs=(command.program,))
        name = re.escape(command.program)
        for found in re.finditer(rf"^(?:\S*sh: (?:line )?(?:\d+: )?)?{name}: (.*)", output, re.MULTILINE):
            if found[1].endswith("not found"):
                return Diagnostic(f"{command.program}: {found[1]}", programs=(command.program,))
            if re.search("No such file|denied|Is a directory|cannot|can't", found[1]) and any(
                word in found[1] for word in command.words[1:]
            ):
                return Diagnostic(found[1], programs=(command.program,))
    return diagnostic


def _culprit(commands: list[Command], working: list[Command], diagnostic: Diagnostic | None) -> Command:
    if diagnostic is None:
        return (working or commands)[-1]
    named = [c for c in commands if diagnostic.message.startswith(f"{c.words[0]}:")]
    usual = [c for c in working if c.program in diagnostic.programs]
    looking = [c for c in commands if diagnostic.programs == (c.program,)]
    mentioned = [c for c in working if any(o in diagnostic.message.split() for o in c.operands)]
    return (named or usual or looking or mentioned or working or commands)[-1]


def _last_words(output: str, code: int | None) -> Diagnostic:
    if code in _ENDINGS:
        return Diagnostic(_ENDINGS[code])
    lines = [line.strip() for line in output.split("\n") if re.search(r"[^\W\d]", line)]
    telling = [line for line in lines if re.search(r"error|fail|cannot|not found|denied|missing", line, re.I)]
    return Diagnostic((telling or lines or [f"exit code {code}"])[-1])


def _error(diagnostic: Diagnostic) -> RunError:
    # GNU tools open a quotation with a backtick.
    message = re.sub(r"`([^`']*)'", r"'\1'", diagnostic.message) or "no reason given"
    message = f"{basename(diagnostic.file)}: {message}" if diagnostic.file else message
    return RunError(error_message=message, error_code=diagnostic.code)
