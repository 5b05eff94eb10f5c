"""English numerals: "twenty-first", "one hundred and four"."""

import re

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

_SMALL = {word: number for number, word in enumerate(_ONES.split())}
_ROUND = {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_RANKS = {word: number for number, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
_VALUES = _SMALL | _ROUND | _RANKS

_DIGIT = "|".join(list(_SMALL)[1:10])
_UNDER_100 = rf"(?:(?:{'|'.join(_ROUND)})(?:[ -](?:{_DIGIT}))?|{'|'.join(reversed(_SMALL))})"

# Patterns without groups: a number under 1,000 in words, and a day of a month in words.
CARDINAL = rf"(?:(?:a|{_DIGIT})[ -]hundred(?:(?: and)?[ -]{_UNDER_100})?|{_UNDER_100})"
ORDINAL = rf"(?:(?:twenty|thirty)[ -]?(?:{'|'.join(list(_RANKS)[:9])})|{'|'.join(_RANKS)})"

_PART = re.compile(rf"\d+|hundred|{'|'.join(sorted(_VALUES, key=len, reverse=True))}")


def number_in(words: str) -> int:
    """The value of digits, or of what `CARDINAL` or `ORDINAL` matched."""
    total = 0
    for part in _PART.findall(words):
        total = max(total, 1) * 100 if part == "hundred" else total + (_VALUES.get(part) or _digits(part))
    return total


def _digits(part: str) -> int:
    return int(part) if part.isdigit() else 0
