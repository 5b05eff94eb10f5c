"""Command lines: a shell's line as its simple commands, each with its program, verb and operands."""

import re
import shlex
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from posixpath import basename, normpath

from graphmem.procedural.traces.vocabulary import word_set

MAX_CHARACTERS, MAX_COMMANDS, MAX_OPERANDS = 4_000, 40, 20

_TOKEN = re.compile(
    r"""(?P<redirect>(?:\d|&)?>>?(?:&[\d-])?|<+)|(?P<end>&&|\|\||\|&|[;|&\n()])|\#[^\n]*"""
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|\\.|[^\s;&|<>()])++)""",
    re.DOTALL,
)
_HEREDOC = re.compile(
    r"""<<-?[ \t]*['"]?(\w+)['"]?([^\n]*)\n.*?(?:^[ \t]*+\1$|\Z)""", re.DOTALL | re.MULTILINE
)
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELLS = {"bash", "sh", "zsh", "dash"}
# These run the command that follows them and their options.
_WRAPPERS = word_set("sudo env time timeout nice nohup exec npx uvx do then else {")
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "pnpm"}
_LAUNCHERS = _RUNNERS | word_set("run exec sudo npx uvx")
_INTERCHANGEABLE = {
    kind: word_set(programs)
    for kind, programs in {
        "node packages": "npm pnpm yarn bun",
        "python packages": "pip uv poetry conda mamba",
        "system packages": "apt apt-get apk dnf yum brew",
        "compiler": "gcc g++ clang clang++",
        "download": "curl wget",
    }.items()
}
_ALIASES = {"py": "python", "nodejs": "node", "py.test": "pytest", "cc": "gcc", "c++": "g++"}
_VERSIONED = re.compile(r"(python|pip|gcc|g\+\+|clang)[\d.-]*(?:\.exe)?")
# Their first word says what they do.
WITH_VERBS = word_set(
    "apk apt apt-get brew bun bundle cargo composer conda deno dnf docker dotnet gem git go gradle"
    " gradlew helm kubectl make mamba mvn npm pip pnpm poetry ruff rustup systemctl terraform uv yarn yum"
)
# They only look, so their output is somebody else's text.
_LOOKING = word_set(
    "[ [[ ag awk basename bat cat cd cmp column command cut date df diff dirname done du echo egrep exit"
    " fd fgrep fi file find for grep head id if jq journalctl less ls more nl od pgrep popd printenv"
    " printf ps pushd pwd realpath rg sed set sort stat strings tac tail tee test tr tree true type uname"
    " uniq wc whereis which whoami xargs xxd }"
)
_LOOKING_VERBS = word_set("blame diff env freeze grep help list log logs ls ps show status version view")
_ONLY_ASKING = {"--version", "-version", "--help", "--collect-only", "--co", "--dry-run"}
# Their exit code 1 is an answer: no match, or a difference.
_ANSWERING = word_set("[ [[ ag cmp command diff egrep fgrep grep pgrep rg test type which")
# What follows these says how the command runs, and not on what.
_SETTINGS = word_set(
    "-o -I -L -l -cp -classpath -p -n -j -W --tb --maxfail --edition --target --lib --outDir --module"
)


@dataclass(frozen=True)
class Command:
    """One simple command: its `text` as written, its `words` from the program on, and the next operator."""

    text: str
    words: tuple[str, ...]
    then: str = ""
    # The file that its output goes to.
    writes: str | None = None
    # The file that it reads, or a checksum of its here-document.
    reads: str | None = None

    @cached_property
    def _own(self) -> tuple[str, ...]:
        """The command's words without a leading `python -m`."""
        is_module = _name(self.words[0]) == "python" and self.words[1:2] == ("-m",) and len(self.words) > 2
        return self.words[2:] if is_module else self.words

    @cached_property
    def program(self) -> str:
        return _name(self._own[0])

    @cached_property
    def _positional(self) -> list[str]:
        pairs = zip(self._own, self._own[1:], strict=False)
        return [word for before, word in pairs if not word.startswith("-") and before not in _SETTINGS]

    @cached_property
    def verb(self) -> str:
        """The subcommand, such as `push` for git. It is `test` for both `npm test` and `npm run test`."""
        if self.program not in WITH_VERBS:
            return ""
        return next(iter(self._positional[self._skips :]), "")

    @property
    def _skips(self) -> int:
        return int(self.program in ("npm", "yarn", "pnpm") and self._positional[:1] == ["run"])

    @cached_property
    def operands(self) -> tuple[str, ...]:
        words = self._positional[self._skips + bool(self.verb) :]
        return tuple(normpath(word) for word in (*words[:MAX_OPERANDS], self.reads) if word)

    @property
    def name(self) -> str:
        return f"{self.program} {self.verb}".strip()

    @property
    def launcher(self) -> list[str]:
        """The well-known words that run the program, such as `uv run` or `sudo`."""
        lead = self.text.split()
        lead = lead[: lead.index(self.words[0])] if self.words[0] in lead else []
        return [word for word in lead if word in _LAUNCHERS]

    @property
    def job(self) -> tuple[str, str]:
        """What it does, which is the same for `npm install` and `pnpm add`."""
        kind = next((kind for kind, programs in _INTERCHANGEABLE.items() if self.program in programs), None)
        return kind or self.program, "install" if kind and self.verb in (
            "add",
            "ci",
            "i",
            "sync",
        ) else self.verb

    @property
    def edits(self) -> str | None:
        """The file that the command writes, if writing it is all that the command does."""
        if self.program == "sed" and any(word.startswith(("-i", "--in-place")) for word in self.words):
            return self.words[-1]
        if self.program == "tee" and self._positional:
            return self._positional[-1]
        return self.writes if self.program in ("cat", "echo", "printf") else None

    @property
    def only_looks(self) -> bool:
        if self.program in _LOOKING or self.words == ("env",):
            return not self.edits and not {"-delete", "-exec"} & {*self.words}
        return self.verb in _LOOKING_VERBS or not _ONLY_ASKING.isdisjoint(self.words)

    @property
    def answers_by_code(self) -> bool:
        own = self.operands[0] if self.program == "xargs" and self.operands else self.program
        return own in _ANSWERING or self.name in ("git diff", "git grep")


def commands_in(line: str | list[str], depth: int = 0) -> list[Command]:
    """Splits a shell's line, or a program's list of arguments, into its simple commands."""
    if isinstance(line, list):
        line = line[0] if len(line) == 1 else shlex.join(line)
    line = _HEREDOC.sub(_summed, line[: 25 * MAX_CHARACTERS] + "\n")[:MAX_CHARACTERS].replace("\\\n", " ")
    found: list[Command] = []
    raw: list[str] = []
    files: dict[str, str | None] = {}
    redirect = ""
    for token in _TOKEN.finditer(line + "\n"):
        if token["redirect"]:
            redirect = "" if "&" in token[0][1:] else token[0]
        elif token["word"] and redirect:
            files[redirect[0]] = None if token[0] == "/dev/null" else _unquoted(token[0])
            redirect = ""
        elif token["word"]:
            raw.append(token[0])
        elif token["end"] and raw and token[0] != ")":
            found += _simple(raw, token[0], files, depth)
            raw, redirect, files = [], "", {}
    return found[-MAX_COMMANDS:]


def _summed(heredoc: re.Match[str]) -> str:
    return f"< {zlib.crc32(heredoc[0].encode(errors='replace'))}{heredoc[2]}"


def _simple(raw: list[str], then: str, files: dict[str, str | None], depth: int) -> list[Command]:
    words, at, is_wrapped = [_unquoted(word) for word in raw], 0, False
    while at < len(words) - 1:
        if words[at] in _RUNNERS and words[at + 1] in ("run", "exec") and at < len(words) - 2:
            at, is_wrapped = at + 2, True
        elif words[at : at + 2] == ["uv", "pip"] or words[at] in _WRAPPERS:
            at, is_wrapped = at + 1, True
        elif ASSIGNMENT.match(words[at]) or (is_wrapped and re.match(r"-|\d+[smh]?$", words[at])):
            at += 1
        else:
            break
    if _name(words[at]) in _SHELLS and depth < 3:
        for flag, script in zip(words[at:], words[at + 1 :], strict=False):
            if re.fullmatch(r"-[a-z]*c", flag) and (inner := commands_in(script, depth + 1)):
                return [*inner[:-1], replace(inner[-1], then=then)]
    return [Command(" ".join(raw), tuple(words[at:]), then, files.get(">"), files.get("<"))]


def _unquoted(word: str) -> str:
    if "'" not in word and '"' not in word:
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def _name(word: str) -> str:
    name = basename(word)
    return versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else _ALIASES.get(name, name)
