"""Reads numbers and limits on an amount: "at least 30 minutes", "twice", "below 5 degrees", "the 3rd"."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from graphmem.engine.text.numerals import CARDINAL, ORDINAL, number_in

_OPS = {
    ">=": r"at least|(?:greater|more|higher) than or equal to|no (?:less|fewer) than|a minimum of|>=",
    "<=": r"at most|(?:less|fewer|lower) than or equal to|no more than|a maximum of|<=",
    ">": r"(?:more|greater|longer|higher) than|over|above|exceed(?:s|ed|ing)?|>",
    "<": r"(?:less|fewer|shorter|lower) than|under|below|<",
    "==": r"exactly|equal to",
    # Only a total is known to be reached from below.
    "reach": r"hit|reach(?:ed)?",
    # After an adjective such as "warmer", which says the way.
    "than": r"(?<=er )than",
}
SECONDS = {"second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3_600, "hr": 3_600, "h": 3_600}
# The units that a question can name, as they are typed and as they are written.
_SYMBOLS = ("kWh", "Wh", "MWh", "kW", "W", "°C", "°F", "km", "%", "kg", "mL", "ppm", "lx")
UNITS = {unit.lower(): unit for unit in _SYMBOLS} | {
    "watts": "W", "kilowatts": "kW", "celsius": "°C", "fahrenheit": "°F", "kilometers": "km",
    "kilometres": "km", "miles": "mi", "litres": "L", "liters": "L", "gallons": "gal", "percent": "%",
}  # fmt: skip
_NUMBER = rf"-?\d{{1,3}}(?:,\d{{3}})+|-?\d{{1,15}}(?:\.\d+)?(?:k\b)?|{CARDINAL}"
_UNIT = rf"(?:{'|'.join(SECONDS)}|time|day)s?|(?:degrees? )?(?:{'|'.join(UNITS)})|degrees?|°"
_LIMIT = re.compile(
    rf"(?<![\w.:-])(?:(?P<op>{'|'.join(_OPS.values())}) ?)?(?:(?P<times>once|twice)|"
    rf"(?P<number>{_NUMBER}|(?:half )?an?(?= (?:hour|minute)))(?: ?(?P<unit>{_UNIT}))?)"
    r"(?P<tail> or (?:more|less|fewer|longer))?(?![\w:])"
)
_ORDINAL = re.compile(rf"\b(?:\d{{1,4}}(?:st|nd|rd|th)|(?!first){ORDINAL})(?:[ -]to(?=[ -]last))?\b")


class Limit(NamedTuple):
    """`unit` is "seconds", "times", "days", "degrees", a reading's unit or None.

    `op` is None where the words gave none.
    """

    op: str | None
    value: float
    unit: str | None


def numbers_in(text: str) -> Iterator[tuple[int, int, str, Any]]:
    """Yields where each limit, bare number or ordinal starts and stops, its slot and its value."""
    for found in _ORDINAL.finditer(text):
        yield *found.span(), "ordinal", number_in(found[0].removesuffix("to"))
    for found in _LIMIT.finditer(text):
        op = found["op"] and next(
            (op for op, words in _OPS.items() if re.fullmatch(words, found["op"])), "than"
        )
        op = op or (found["tail"] and (">=" if found["tail"].endswith(("more", "longer")) else "<="))
        number, unit = (
            _value(found["times"] or found["number"]),
            found["unit"] or ("times" if found["times"] else ""),
        )
        if (plain := unit.removesuffix("s")) in SECONDS:
            yield *found.span(), "limit", Limit(op, number * SECONDS[plain], "seconds")
        elif op or unit:
            unit = (
                f"{plain}s"
                if plain in ("time", "day")
                else UNITS.get(unit.split(" ")[-1], "degrees" if unit else None)
            )
            yield *found.span(), "limit", Limit(op, number, unit)
        else:
            yield *found.span(), "number", number


def _value(words: str) -> float:
    if special := {"once": 1, "twice": 2, "a": 1, "an": 1, "half a": 0.5, "half an": 0.5}.get(words):
        return special
    return number_in(words) if words[0].isalpha() else float(words.replace(",", "").replace("k", "e3"))
