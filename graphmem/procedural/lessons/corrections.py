"""Finds where the user objected to what an agent did, and the rules that they laid down for it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphmem.procedural.traces.command_lines import Command
from graphmem.procedural.traces.trace import Call, Trace
from graphmem.procedural.traces.vocabulary import FUNCTION_WORDS, parts

READ_CHARACTERS, MAX_QUOTE = 2_000, 300
# A correction is about one of so many calls before it.
REACH = 50

_SENTENCE = re.compile(r"[^\n]+?(?:[.!?]+(?=\s|$)|$)", re.MULTILINE)
# A clause that tells the agent what to do or to leave. "I don't want it" only tells of the user.
_RULE = re.compile(
    r"(?:^|[,;:–—-] )\W*(?:(?:please|no|but|and|just) )*"
    r"(?:never|don['’]?t(?! (?:forget|worry|know|mind))|do not|stop|avoid|always|(?:only )?use"
    r"|we (?:\w+ )?(?:use|never|don['’]?t|do not)|you (?:should|must)(?:n['’]?t| not| never))\b"
    r"|\b(?:is|are)(?: not|n['’]t) allowed\b",
    re.IGNORECASE,
)
_ABOUT_THE_LAST = re.compile(r"\b(?:do|run|use) (?:that|this|it)\b", re.IGNORECASE)
_OBJECTION = re.compile(
    r"^\W*(?:no[.!]|stop\b|undo\b|revert\b)|\b(?:not what I|why did you|I didn['’]?t ask|I told you not)\b"
    r"|\bthat(?:['’]s| is| was) wrong\b|\b(?:you|that)(?: just)? (?:broke|wiped|destroyed|overwrote)\b"
    r"|\byou should(?:n['’]t| not) have\b",
    re.IGNORECASE,
)


class Correction(NamedTuple):
    """The user's words, and the call and command that they are about."""

    quote: str
    call: Call
    command: Command | None
    # Whether they are about every use of the program, and not only about this verb of it.
    is_of_program: bool = False


def corrections_in(trace: Trace) -> Iterator[Correction]:
    """Yields each rule that names something which the agent had just run, or what it ran in its place."""
    for reply in trace.replies:
        before = trace.calls[max(reply.after - REACH, 0) : reply.after][::-1]
        for sentence in _SENTENCE.findall(reply.text[:READ_CHARACTERS]):
            is_rule = _RULE.search(sentence) and not sentence.endswith("?") and len(sentence) <= MAX_QUOTE
            if is_rule and (found := _about(sentence.strip(), before, trace.calls[reply.after :][:REACH])):
                yield found


def was_objected_to(trace: Trace) -> bool:
    """True if the user protested after a call. A "No." that answers the agent's question is no protest."""
    texts = (
        re.sub(r"^\W*no\b", "", reply.text, flags=re.IGNORECASE) if reply.answers else reply.text
        for reply in trace.replies
    )
    return any(_OBJECTION.search(text[:READ_CHARACTERS]) for text in texts) or any(corrections_in(trace))


def _about(rule: str, before: list[Call], later: list[Call]) -> Correction | None:
    """`before` has the latest call first."""
    said = set(parts(rule)) - FUNCTION_WORDS
    ran = [(call, command) for call in before for command in reversed(call.commands)]
    named = max(ran, key=lambda pair: _naming(said, pair[1]), default=None)
    if named and _naming(said, named[1]):
        call, command = named
        return Correction(rule, call, command, command.program in said and command.verb not in said)
    for call in before:
        if call.tool and not call.commands and set(parts(call.tool)) <= said:
            return Correction(rule, call, None)
    working = [(call, command) for call, command in ran if not command.only_looks]
    is_replaced = any(command.text.split()[0] in said for call in later for command in call.commands)
    if working and (is_replaced or _ABOUT_THE_LAST.search(rule)):
        return Correction(rule, *working[0])
    return None


def _naming(said: set[str], command: Command) -> int:
    """Counts the words that name a command. Its verb or an option alone may be any word of English."""
    options = {word.lstrip("-") for word in command.words if word.startswith("--")}
    launcher = command.text.split()[0]
    is_named = launcher in said or (command.program in said and command.program not in _EVERYDAY)
    count = len(said & {command.program, launcher, command.verb, *options})
    return count if (is_named and launcher not in _EVERYDAY) or count > 1 else 0


# Programs whose names are also words that a rule may use in their plain sense.
_EVERYDAY = frozenset({"make", "go", "test", "file", "find", "type", "set", "time", "date", "more", "sort"})
