"""Patterns written as text, such as "[?x, fought_at, Austerlitz]"."""

import json
import re
from typing import Any

_TERM = r"""\s*+("[^"]*+"|'[^']*+'|[^,\[\]]++)\s*+"""
_PATTERN = re.compile(rf"\s*+\[{_TERM},{_TERM},{_TERM}\]\s*+")
_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def is_pattern_text(given: object) -> bool:
    return isinstance(given, str) and _PATTERN.fullmatch(given) is not None


def read_pattern(text: str) -> dict[str, Any]:
    """An object that is a number, true or false is that literal, unless it is in quotes."""
    match = _PATTERN.fullmatch(text)
    if match is None:
        raise ValueError('write one pattern as "[subject, relation, object]", and quote a term with a comma')
    subject, relation, target = (term.strip() for term in match.groups())
    return {
        "subject": _unquoted(subject),
        "relation": _unquoted(relation),
        "object": json.loads(target) if _LITERAL.fullmatch(target) else _unquoted(target),
    }


def _unquoted(term: str) -> str:
    return term[1:-1] if len(term) > 1 and term[0] == term[-1] and term[0] in "'\"" else term
