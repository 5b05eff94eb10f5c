"""Limits on an amount: "at least 30 minutes", "twice", "below 5 degrees"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graphmem.engine.text.numerals import CARDINAL, number_in

Op = Literal[">", ">=", "<", "<=", "=="]

_OPS: dict[Op, str] = {
    ">=": "at least|no less than|no fewer than|(?:a )?minimum of",
    "<=": "at most|no more than|no longer than|(?:a )?maximum of",
    ">": "(?:more|longer|greater|higher|warmer|hotter) than|over|above|exceed(?:s|ed)?|in excess of",
    "<": "(?:less|fewer|shorter|lower|colder|cooler) than|under|below",
    "==": "exactly|only|just",
}
_UNITS = {"second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3_600, "hr": 3_600, "h": 3_600}
_NUMBER = rf"(?:(?:minus |-)?\d{{1,12}}(?:\.\d+)?|{CARDINAL})"
_LENGTH = rf"(half an|an?|{_NUMBER})( and a half)?[ -]?({'|'.join(_UNITS)})s?\b( and a half)?"
_LIMIT = re.compile(
    rf"(?<![\w.])(?:(?P<op>{'|'.join(_OPS.values())}) (?:for |on )?)?"
    rf"(?:(?P<length>(?:{_LENGTH})(?:,? (?:and )?(?:{_LENGTH}))?)|(?P<word>once|twice|thrice)\b"
    rf"|(?P<number>{_NUMBER})(?P<early> or (?:more|fewer|less))?(?: (?:different|separate))?"
    r"(?: ?(?P<unit>times?\b|days?\b|%|percent\b|degrees?\b(?: [cf]\w*)?|°[cf]?)|\b))"
    r"(?P<late> or (?:more|longer|less|fewer))?"
)


class Limit(NamedTuple):
    op: Op
    value: float
    # "seconds", "times", "days", "percent" or, for a bare number, ""
    unit: str


def limits_in(text: str) -> Iterator[tuple[int, int, Limit]]:
    for match in _LIMIT.finditer(text):
        op = next((op for op, words in _OPS.items() if re.fullmatch(words, match["op"] or "")), None)
        if open_end := match["early"] or match["late"]:
            op = ">=" if open_end.endswith(("more", "longer")) else "<="
        if match["length"]:
            seconds = sum(
                (_number(count) + 0.5 * bool(half or later)) * _UNITS[unit]
                for count, half, unit, later in re.findall(_LENGTH, match["length"])
            )
            yield *match.span(), Limit(op or ">=", seconds, "seconds")
        elif match["word"] and (op or match["word"] != "once"):
            yield (
                *match.span(),
                Limit(op or "==", ("once", "twice", "thrice").index(match["word"]) + 1, "times"),
            )
        elif match["number"] and (op or (match["unit"] or "")[:3] in ("tim", "day")):
            units = {"tim": "times", "day": "days", "%": "percent", "per": "percent"}
            yield (
                *match.span(),
                Limit(op or "==", _number(match["number"]), units.get((match["unit"] or "")[:3], "")),
            )


def _number(words: str) -> float:
    if words[-1].isdigit():
        return float(words.replace("minus ", "-"))
    return {"half an": 0.5, "a": 1, "an": 1}.get(words) or number_in(words)
