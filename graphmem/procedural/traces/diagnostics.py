"""Diagnostics: the line in which a shell, interpreter, compiler or test runner says what went wrong."""

import re
from textwrap import dedent
from typing import NamedTuple

READ_CHARACTERS, LINE_CHARACTERS = 20_000, 400

_COLOURS = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_EXCEPTION = r"(?:[a-z_][\w.]*\.)?(?:[A-Z]\w*)?(?:Error|Exception)\b"
_FILE = r"(?:[A-Za-z]:)?[^\s:()]+\.\w+"
_PYTHON, _NODE = ("python", "pytest", "unittest"), ("node", "npm", "yarn", "pnpm", "jest", "mocha")
_BUILDING = ("gcc", "g++", "clang", "clang++", "make", "javac", "mvn", "tsc", "mypy", "rustc", "cargo", "go")


class Diagnostic(NamedTuple):
    """An error message, and the programs that print it. A weak one may be an ordinary line of a log."""

    message: str
    file: str | None = None
    code: str | None = None
    programs: tuple[str, ...] = ()
    is_weak: bool = False


def _lines(pattern: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{pattern})", re.MULTILINE)


_PYTEST_FAILED = _lines(
    r"[= ]*(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?(?=.* in \d))\b(?:, \d+ \w+)*(?: in \d.*)?[= ]*$"
)
_PYTEST_CAUSES = [
    _lines(rf"E +(?P<message>{_EXCEPTION}.*)"),
    _lines(r"E +(?P<message>\S.*)"),
    _lines(r"(?:FAILED|ERROR) \S+ - (?P<message>.*)"),
]
_TRACEBACK = _lines(r'(?:[^\s"\'].*?)??Traceback \(most recent call last\):$|  File ".*", line \d+$')
_RAISED = _lines(r"(?P<message>[A-Za-z_][\w.]*(?:: .*)?)$")
_PASSED = re.compile(
    r"[= ]*\d+ passed(?:, \d+ (?:skipped|deselected|xfailed|warnings?))* in \d.*|OK(?: \(.*\))?"
    r"|Successfully installed .*"
)
# The first that matches tells the cause best.
_CAUSES = [
    (_lines(pattern), programs)
    for pattern, programs in [
        (r"(?:\S*sh: (?:line )?(?:\d+: )?)?(?P<message>\S+: command not found)$", ()),
        (
            r"\S*sh: (?:line )?(?:\d+: )?(?P<message>.*(?:not found|denied|No such file|[Ss]yntax error).*)",
            (),
        ),
        (rf"{_FILE}:\d+(?::\d+)?: (?:fatal )?error: (?P<message>.*)", _BUILDING),
        (
            rf"(?:{_FILE}(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (?P<code>[A-Z]{{2,3}}\d+): (?P<message>.*)",
            _BUILDING,
        ),
        (r"error\[(?P<code>E\d+)\]: (?P<message>.*)", ("rustc", "cargo")),
        (r"error: (?P<message>.*)\n +--> ", ("rustc", "cargo")),
        (r"\S.*: (?P<message>(?:undefined reference to|multiple definition of|cannot find -l).*)", _BUILDING),
        (r"\S+\.go:\d+:\d+: (?P<message>.*)", ("go",)),
        (r"thread '.*'.* panicked at .*\n(?P<message>.*)", ("cargo",)),
        (r"(?P<message>panic: .*)(?=(?:\n.*){1,3}?\ngoroutine \d)", ("go",)),
        (r"--- FAIL: .*\n[ \t]+\S+\.go:\d+: (?P<message>.*)", ("go",)),
        (r'Exception in thread ".*?" (?P<message>.*)', ("java",)),
        (rf"[ #]*(?P<message>{_EXCEPTION}(?: \[\w+\])?: .*)(?=(?:\n.*){{0,12}}?\n[ #]+at \S.*:\d+)", _NODE),
        (r"\S*python[\d.]*: (?P<message>(?:No module named|can't open file) .*)", _PYTHON),
        (r" *not ok \d.*(?:\n.*){1,12}?\n +error: (?:\|-\n +)?'?(?P<message>.*?)[:']?$", _NODE),
        (r"npm (?:error|ERR!) (?!code |syscall |path |errno )(?P<message>\S.*)", _NODE),
        (r"\[ERROR\] (?:\S+:\[\d+,\d+\] (?P<message>.*))", ("mvn",)),
        (r"(?P<message>(?:Tests: +[1-9]\d* failed| +[1-9]\d* failing$|[#ℹ] fail [1-9]\d*$).*)", _NODE),
        (r"(?P<message>(?:FAILED \(\w+=\d|test result: FAILED|--- FAIL: |(?:\[INFO\] )?BUILD FAIL).*)", ()),
        (r"(?:\S*sh: line \d+: +\d+ )?(?P<message>Segmentation fault|Aborted(?= +\(core))", ()),
        (r"g?make(?:\[\d+\])?: \*\*\* (?P<message>(?!.*\(ignored\)).*)", ("make",)),
        (r"(?:[\w./+-]+: )?(?:fatal(?: error)?|error): (?P<message>.*)", ()),
    ]
]
_COMPLAINT = _lines(
    rf"(?:ERROR|Error|FATAL|E): (?P<message>.*)|{_EXCEPTION}: .*"
    r"|\S.*: (?:No such file or directory|Permission denied)$"
)


def cleaned(output: str) -> str:
    """Returns the start and end of a command's output, without colours and with long lines cut."""
    if len(output) > 2 * READ_CHARACTERS:
        output = f"{output[:READ_CHARACTERS]}\n{output[-READ_CHARACTERS:]}"
    lines = (line[:LINE_CHARACTERS].rstrip() for line in _COLOURS.sub("", output).splitlines())
    return dedent("\n".join(lines)).strip("\n")


def has_passed(output: str) -> bool:
    """Whether it ends in a report of success, which outweighs the errors that were logged on the way."""
    return bool(_PASSED.fullmatch(output.rpartition("\n")[2]))


def diagnose(output: str) -> Diagnostic | None:
    """Finds the line that says what went wrong, in output that has been through `cleaned`."""
    if summary := _PYTEST_FAILED.search(output):
        cause = next(filter(None, (pattern.search(output) for pattern in _PYTEST_CAUSES)), None)
        return Diagnostic(cause["message"] if cause else summary[0].strip("= "), programs=_PYTHON)
    tracebacks = [found.end() for found in _TRACEBACK.finditer(output)]
    if tracebacks and (raised := _RAISED.search(output, tracebacks[-1])):
        return Diagnostic(raised["message"], programs=_PYTHON)
    for pattern, programs in _CAUSES:
        if found := pattern.search(output):
            file = re.match(rf"{_FILE}(?=[:(]\d)", found[0])
            return Diagnostic(
                found["message"].strip(), file and file[0], found.groupdict().get("code"), programs
            )
    if (found := _COMPLAINT.search(output)) and not re.fullmatch(r"\w+: \(?(?:[Nn]one|null|0)\)?", found[0]):
        # Amid other lines it is more often logged and got over.
        is_amid = found.start() > 0 and output.count("\n", found.end()) > 0
        return Diagnostic(found["message"] or found[0], is_weak=is_amid)
    return None
