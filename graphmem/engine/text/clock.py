"""Times of day in English: "3:30 pm", "between 2 and 4 pm", "after noon", "in the evening"."""

import re
from collections.abc import Iterator

from graphmem.core.patterns import regex
from graphmem.engine.text.numerals import CARDINAL, number_in

HOUR, DAY = 3_600, 86_400
# Seconds after midnight. The end is past DAY if it is on the next day, and equals the start for a moment.
Hours = tuple[int, int]

PARTS_OF_DAY: dict[str, Hours] = {
    "morning": (5 * HOUR, 12 * HOUR),
    "afternoon": (12 * HOUR, 18 * HOUR),
    "evening": (18 * HOUR, 24 * HOUR),
    "night": (22 * HOUR, 30 * HOUR),
    "daytime": (6 * HOUR, 18 * HOUR),
}
# "Last night" and "Monday night" take in the evening.
WHOLE_NIGHT: Hours = (18 * HOUR, 30 * HOUR)
_AROUND = HOUR // 2

_HALF = r"[ap]\.?m\b\.?|in the (?:morning|afternoon|evening)|at night"
_FIGURE = rf"(?:\d\d?(?::\d\d){{0,2}}|\d\d?\.\d\d(?= ?[ap]\.?m)|{CARDINAL})"
_LOOSE = rf"(?:(?:12 )?(?:noon|midday|midnight)|{_FIGURE}(?: o'?clock)?(?: ?(?:{_HALF}))?)"
# Without a colon, "am", "pm" or "o'clock", a number is no time.
_IS_CLOCK = regex(rf"noon|midday|midnight|:|clock|{_HALF}")
_EDGE = r"(?<![\w:.])", r"(?![\w:])"
_RANGE = regex(
    rf"{_EDGE[0]}(?:between (?:the hours of )?({_LOOSE}) ?(?:and|to|-|–) ?|(?:from )?({_LOOSE})"
    rf" ?(?:to|until|till|through|-|–) ?)({_LOOSE}){_EDGE[1]}"
)
_ONE = regex(
    rf"{_EDGE[0]}(?:(before|by|until|till|prior to|earlier than|after|past|later than|around|about) )?"
    rf"({_LOOSE}){_EDGE[1]}"
)
_PART = regex(r"\b(?:over)?(morning|afternoon|evening|night|daytime)(?:s| ?time| hours)?\b")


def hours_in(text: str) -> Iterator[tuple[int, int, Hours]]:
    """Where each time of day begins and ends in a lower-cased text, and its hours."""
    clocks = ((_RANGE, _range), (_ONE, _one)) if _IS_CLOCK.search(text) else ()
    for pattern, resolve in (*clocks, (_PART, _part)):
        for match in pattern.finditer(text):
            if (pattern is _PART or _IS_CLOCK.search(match[0])) and (hours := resolve(match)):
                yield match.start(), match.end(), hours
                text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]


def _part(match: re.Match[str]) -> Hours:
    return PARTS_OF_DAY[match[1]]


def _range(match: re.Match[str]) -> Hours | None:
    opening = match[1] or match[2]
    first, last = _seconds(opening), _seconds(match[3])
    if first is None or last is None:
        return None
    if (
        not re.search(f"noon|mid|{_HALF}", opening)
        and first + DAY // 2 < (last or DAY)
        and _is_late(match[3])
    ):
        # "2 to 4 pm"
        first += DAY // 2
    return first, last + DAY * (last <= first)


def _one(match: re.Match[str]) -> Hours | None:
    word, at = match[1], _seconds(match[2])
    if at is None:
        return None
    if word in ("around", "about"):
        return max(at - _AROUND, 0), at + _AROUND
    if word in ("after", "past", "later than"):
        return (at, DAY) if at else (0, PARTS_OF_DAY["morning"][0])
    return (0, at or DAY) if word else (at, at)


def _is_late(words: str) -> bool:
    return re.search(r"p\.?m|afternoon|evening|night", words) is not None


def _seconds(words: str) -> int | None:
    if re.search(r"\bnoon|midday|midnight", words):
        return 0 if "midnight" in words else DAY // 2
    hour, minute, second, *_ = *map(int, re.findall(r"\d+", words)), 0, 0, 0
    hour = hour if words[0].isdigit() else number_in(words)
    if hour > 24 or minute > 59 or second > 59:
        return None
    if hour <= 12 and re.search(_HALF, words):
        small_hours = "night" in words and hour % 12 < 6
        hour = hour % 12 + 12 * (_is_late(words) and not small_hours)
    return (hour * HOUR + minute * 60 + second) % DAY
