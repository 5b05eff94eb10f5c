"""Masking: taking a run's values and identifiers out of text, so that a lesson can be shared.

Two things are masked: what the run is known to have handled (its arguments, and the names in its results),
and whatever has the shape of a value (digits, quotes, addresses, paths, codes, proper names).
Where details are kept, only secrets are masked.
"""

import re
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cache, partial
from typing import Any

from graphmem.procedural.lessons.credentials import (
    MASK,
    SECRET_NAME,
    is_worth_hiding,
    secrets_in,
    without_secrets,
)
from graphmem.procedural.traces.trace import Call, Trace
from graphmem.procedural.traces.vocabulary import COMMON_WORDS, FUNCTION_WORDS, parts

MAX_TEXT = 2000
_NAME_WORDS = 4
_NAMING_KEY = re.compile(
    r"name|(?:^|_)ids?$|user|login|owner|mail|city|street|address|token|secret|pass", re.I
)
_ADDRESS = re.compile(
    r"(?<!\w)\w++://\S+|(?<![\w.+-])[\w.+-]++@[\w.-]*\w|(?<![\w/])(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.\\/-]+"
    r"|(?<![\w.-])[\w.-]++(?:/[\w.-]+){2,}",
    re.ASCII,
)
_QUOTED = re.compile(
    r"""(?<![A-Za-z])(?:'[^']*'|"[^"]*"|`[^`]*`|“[^”]*”|‘[^’]*’)(?![A-Za-z])|\{.*\}|「[^」]*」"""
)
# Letters of scripts with case. Text in other scripts has no spaces to tell a value from its sentence.
_LETTER = r"0-9A-Za-z_\u00c0-\u052f"
_WORD = re.compile(f"[{_LETTER}]+")
_TOKEN = re.compile(rf"[#$€£@]?[{_LETTER}]+(?:(?:[-./]|(?<=\d)[:,](?=\d))[{_LETTER}]+)*%?")
# "YYYY-MM-DD" and "HH:MM" hold no value, and are the advice in their error.
_FORMAT = re.compile(r"\b(?:YYYY|YY|MM|DD|HH)(?:[-/.:T]?(?:YYYY|YY|MMM?|DD|HH|SS))+Z?\b", re.IGNORECASE)
_STATUS = re.compile(r"(?:http|status|code|errno)\W{0,3}$", re.IGNORECASE)
_EXCEPTION = re.compile(r"[A-Za-z.]*[A-Za-z](?:Error|Exception|Timeout)")
_MASKS = re.compile(rf"{MASK}(?:[\s,/:@-]*{MASK})+")
_ARGUMENT_NAME = re.compile(r"[A-Za-z][A-Za-z_-]{0,39}\d?")


def is_argument_name(name: str) -> bool:
    """True if a key looks like a parameter's name, and not like a value as in {"order_123": 2}."""
    return bool(_ARGUMENT_NAME.fullmatch(name))


class Masker:
    """Masks text that belongs to one run."""

    def __init__(self, trace: Trace, task: str = "", known: tuple[str | None, ...] = ()) -> None:
        self.keeps_details = False
        # Found on first use, once for all copies.
        self._secrets = cache(partial(_secrets_of, trace, task))
        self._tools = {call.tool.lower() for call in trace.calls if call.tool}
        names = {key for call in trace.calls for key, _ in _leaves(call.arguments) if is_argument_name(key)}
        self._schema = self._tools | {name.lower() for name in names}
        self._plain = COMMON_WORDS | {part for name in self._tools | names for part in parts(name)}
        values = [value for call in trace.calls for _, value in _leaves(call.arguments)]
        named = [v for call in trace.calls for key, v in _leaves(call.result) if _NAMING_KEY.search(key)]
        # A product called "Gift Card" must not mask "gift card", so these count only in their own case.
        values += [name for name in named if name == name.lower()]
        pieces = {piece for value in (*values, *known) if value for piece in _pieces(value)}
        self._values = {piece for piece in pieces if not self._is_plain(piece)}
        # A value is looked for only in a text that has one of its words: the word that fewest others go by.
        self._by_word: dict[str, list[str]] = {}
        for value in self._values:
            word = min(_WORD.findall(value), key=lambda word: len(self._by_word.get(word, ())), default="")
            self._by_word.setdefault(word, []).append(value)
        spoken = " . ".join([task, *(text for role, text in trace.said if role == "user")])
        self._proper = {name.lower() for name in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", spoken)}
        self._proper |= {word.lower() for name in named for word in name.split() if word.istitle()}
        # People also capitalise for emphasis, so a word that the run has in lower case is no name.
        self._proper -= set(re.findall(r"(?<![\w.@])[a-z]+(?= )", " ".join(text for _, text in trace.said)))

    def with_details(self) -> "Masker":
        masker = copy(self)
        masker.keeps_details = True
        return masker

    def without_secrets(self, text: str) -> str:
        """Returns `text` on one line, with only its secrets masked."""
        return " ".join(without_secrets(text[: 2 * MAX_TEXT], self._secrets()).split())[:MAX_TEXT]

    def mask(self, text: str, call: Call | None = None, *, keep_counts: bool = False) -> str:
        """Returns `text` on one line with the run's values masked, and all arguments of `call` too."""
        if self.keeps_details:
            return self.without_secrets(text)
        own = {value.lower() for _, value in _leaves(call.arguments if call else {})}
        own = {value for value in own if value not in FUNCTION_WORDS and value not in self._schema}
        text = _ADDRESS.sub(
            lambda m: m[0] if _FORMAT.fullmatch(m[0].rstrip(".")) else MASK, " ".join(text[:MAX_TEXT].split())
        )
        lowered = text.lower()
        values = own.union(*(self._by_word.get(word, ()) for word in {"", *_WORD.findall(lowered)}))
        for value in sorted((v for v in values if v and v in lowered), key=lambda v: (-len(v), v)):
            if not re.search("[0-9]", value) or " " in value:
                text = re.sub(_whole(value), MASK, text, flags=re.IGNORECASE)
        text = _QUOTED.sub(lambda match: match[0] if self._is_schema(match[0][1:-1]) else MASK, text)
        formats = {at: found.end() for found in _FORMAT.finditer(text) for at in range(*found.span())}
        text = _TOKEN.sub(lambda m: m[0] if self._keeps(m, own, formats, keep_counts) else MASK, text)
        return _MASKS.sub(MASK, text)

    def mask_output(self, text: str, call: Call) -> str:
        """Masks what a command printed, treating each word of the command as a value."""
        if not self.keeps_details:
            words = {
                word for command in call.commands for word in command.operands if not self._is_plain(word)
            }
            text = self.without_secrets(text)
            for word in sorted(words, key=lambda word: (-len(word), word)):
                text = re.sub(_whole(word), MASK, text) if word in text else text
        # What is left of a compiler's "main.c: " says nothing.
        return re.sub(rf"^{MASK}: (?!.*not found)", "", self.mask(text, call))

    def code(self, code: str | None) -> str | None:
        """Returns an error's code, or None if it is one of the run's values or looks like a request's id."""
        if not code or code.lower() in self._values or not re.fullmatch(r"[A-Za-z_. -]{0,48}\d{0,5}", code):
            return None
        return code

    def _is_plain(self, text: str) -> bool:
        return text.lower() in self._schema or all(part in self._plain for part in parts(text))

    def _is_schema(self, name: str) -> bool:
        """Whether it names a tool or an argument, which may be one that the call left out."""
        if name.lower() in self._schema or _FORMAT.fullmatch(name):
            return True
        return is_argument_name(name) and (self._is_plain(name) or name.endswith(("_id", "_ids", "Id")))

    def _keeps(self, match: re.Match[str], own: set[str], formats: dict[int, int], keep_counts: bool) -> bool:
        """True if a token can stay unmasked. `formats` maps positions in a format string to its end."""
        token, before = match[0], match.string[: match.start()]
        if token.lower() in own or token.lower() in self._values or token[0] in "#@":
            return False
        if (
            token.lower() in self._schema
            or _EXCEPTION.fullmatch(token)
            or match.end() <= formats.get(match.start(), 0)
        ):
            return True
        if token.isdigit():
            return (keep_counts and len(token) == 1) or (
                len(token) <= 3 and bool(_STATUS.search(before[-10:]))
            )
        if re.search(r"\d", token):
            return False
        if re.search(r"[_./]|[a-z][A-Z]", token):
            return self._is_schema(token) or token in ("e.g", "i.e", "and/or")
        if token.islower() or self._is_plain(token):
            return True
        opens_sentence = not before.strip() or before.rstrip()[-1] in ".!?"
        return opens_sentence and token[1:].islower() and token.lower() not in self._proper


def _secrets_of(trace: Trace, task: str) -> list[str]:
    """Returns the secrets in a run's task, calls and messages, the longest first."""
    leaves = [leaf for call in trace.calls for leaf in _leaves([call.arguments, call.result])]
    named = {value for key, value in leaves if SECRET_NAME.search(key) and is_worth_hiding(value)}
    lines = [text for call in trace.calls for text in (call.line, *(c.text for c in call.commands))]
    texts = [task, *lines, *(text for _, text in trace.said), *(value for _, value in leaves)]
    return sorted(named | secrets_in(texts), key=lambda secret: (-len(secret), secret))


def _whole(value: str) -> str:
    """A pattern for the value where it stands alone: "pending", but not within "non-pending"."""
    return rf"(?<![{_LETTER}-]){re.escape(value)}(?![{_LETTER}]|-\w)"


def _pieces(value: str) -> list[str]:
    """Returns the forms of a value to mask: the whole, and each word of a short name."""
    words = value.lower().split()
    names = (
        [word.strip(",.") for word in words if value != value.lower()] if len(words) <= _NAME_WORDS else []
    )
    return [" ".join(words), *names]


def _leaves(data: Any) -> Iterator[tuple[str, str]]:
    """Every scalar as text, with the key that it is under."""
    pending: list[tuple[str, Any]] = [("", data)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, Mapping):
            pending += [(str(name), item) for name, item in value.items()]
        elif isinstance(value, list | tuple):
            pending += [(key, item) for item in value]
        else:
            yield key, "" if value is None else str(value)
