"""Words commands and edits for a lesson, with their details kept or masked."""

import re
import zlib
from posixpath import basename, splitext

from graphmem.procedural.lessons.credentials import MASK, SECRET_NAME
from graphmem.procedural.lessons.masking import Masker
from graphmem.procedural.lessons.recovery import Edit, Step
from graphmem.procedural.traces.command_lines import ASSIGNMENT, Command
from graphmem.procedural.traces.vocabulary import word_set

MAX_COMMAND, MAX_CHANGED_LINES = 120, 2
# Any other verb may be a name of the project's own, as a target of make is.
_VERBS = word_set(
    "add all apply build check checkout ci clean clone commit compile compose download fetch fmt format"
    " generate get init install lint merge mod package pull push rebase remove reset restart restore run"
    " start stash sync test tidy uninstall update upgrade verify vet"
)
_PLAIN_NAME = re.compile(r"[a-z]+(?:[-+][a-z]*){0,2}[\d.]{0,4}")
_FLAG = re.compile(r"--[a-z][a-z-]{0,30}|-[A-Za-z]{1,2}|-l?pthread|-std|[+][rwx]")


def plain_name(command: Command) -> str:
    """Returns a command's program and verb, masking a program that is the user's own script."""
    is_own = command.words[0].startswith(("./", "../", "~")) and "/bin/" not in command.words[0]
    program = command.program if _PLAIN_NAME.fullmatch(command.program) and not is_own else MASK
    return f"{program} {command.verb}" if command.verb in _VERBS else program


def checksums(command: Command, masker: Masker) -> tuple[int, ...]:
    """Returns the checksums that match a command: of its name and, if details are kept, its operands."""
    names = [plain_name(command)]
    if masker.keeps_details:
        shown = masker.without_secrets(command.text)
        names.append(
            f"{command.name}: {sorted(basename(o) for o in command.operands if basename(o) in shown)}"
        )
    return tuple(zlib.crc32(name.encode(errors="replace")) for name in names)


def program_checksum(command: Command) -> int:
    """Returns the checksum that matches every command of the same program."""
    return zlib.crc32(plain_name(command).split()[0].encode(errors="replace"))


def command_text(command: Command, masker: Masker) -> str:
    if masker.keeps_details:
        return _quoted(command.text, masker)
    program = plain_name(command).split()[0]
    lead = command.text.partition(command.words[0])[0].split()
    words = [f"{found[0]}{MASK}" for word in lead if (found := ASSIGNMENT.match(word))]
    words += command.launcher
    words.append(MASK if program == MASK else basename(command.words[0]))
    for word in command.words[1:]:
        flag, equals, _ = word.partition("=")
        if word == program or (command.verb and word in _VERBS):
            words.append(word)
        elif _FLAG.fullmatch(flag) or (command.program == "export" and ASSIGNMENT.match(word)):
            words.append(flag + (equals and f"={MASK}"))
        elif words[-1] != MASK:
            words.append(MASK)
    return _quoted(" ".join(words), masker)


def step_text(step: Step, masker: Masker) -> str:
    if isinstance(step, str):
        return f"call {step}"
    if isinstance(step, Command):
        if step.edits and not masker.keeps_details:
            return step_text(Edit(step.edits), masker)
        return f"run {command_text(step, masker)}"
    if not masker.keeps_details:
        suffix = splitext(step.path)[1]
        return f"edit a {suffix} file" if re.fullmatch(r"\.[a-z]{1,4}", suffix) else "edit a file"
    text = f"edit {masker.mask(basename(step.path))[:MAX_COMMAND]}"
    holds_secrets = SECRET_NAME.search(step.path) or re.search(r"\.env|rc$|\.pem$|secrets", step.path)
    if holds_secrets or not 0 < max(len(step.removed), len(step.added)) <= MAX_CHANGED_LINES:
        return text
    removed, added = (_quoted(" ".join(lines), masker) for lines in (step.removed, step.added))
    if step.removed and step.added:
        return f"{text} ({removed} → {added})"
    return f"{text} (add {added})" if step.added else f"{text} (remove {removed})"


def _quoted(text: str, masker: Masker) -> str:
    text = masker.without_secrets(text)
    return f"`{text if len(text) <= MAX_COMMAND else text[:MAX_COMMAND] + MASK}`"
