"""Excerpts: the stretch of a long text that holds most of some terms."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from operator import itemgetter

from graphmem.engine.text.english import PLAIN_FORMS
from graphmem.engine.text.tokenizer import joined, normal, parts, split, term

# A sentence or a line, or as much of a long one as ends at a space
_PIECE = re.compile(r"\S.{0,60}?(?:[.!?](?=\s)|[。！？]|$)|\S.{0,60}(?=\s)|\S.{0,60}", re.MULTILINE)
_ENDS = (".", "!", "?", "。", "！", "？", "\n")


def excerpt(text: str, part: int, worth: Mapping[str, float], characters: int) -> str:
    """At most `characters` from one of the text's `parts`, with "…" for what is left out on either side."""
    if len(text) <= characters:
        return text
    pieces = parts(text)
    # Another worker may have shortened the text since it was ranked.
    own = pieces[part := min(part, len(pieces) - 1)]
    spans = [found.span() for found in _PIECE.finditer(own)] or [(0, 0)]
    held = [_held(normal(own[left:right]), worth) for left, right in spans]
    opens = [not left or own[:left].rstrip(" ").endswith(_ENDS) for left, _ in spans]
    windows = []
    for first, (left, _) in enumerate(spans):
        beyond = max(first + 1, bisect_right(spans, left + characters, key=itemgetter(1)))
        value = sum(worth[one] for one in sorted(set().union(*held[first:beyond])))
        # Of equals, one that opens a sentence, and the last, as what follows a match tends to complete it.
        windows.append((value, opens[first], first if value else -first, left, spans[beyond - 1][1]))
    start, end = max(windows)[3:]
    # Room that is left goes to the sentences before.
    earlier = (left for (left, _), is_start in zip(spans, opens, strict=True) if is_start and left < start)
    start = next((left for left in earlier if end - left <= characters), start)
    is_last = part == len(pieces) - 1 and not own[end:].strip()
    return "…" * bool(part or own[:start].strip()) + own[start:end] + "…" * (not is_last)


def _held(text: str, worth: Mapping[str, float]) -> set[str]:
    """The terms of `worth` in a normal text. Stemming keeps a word's first letter, so few words need it."""
    initials, words = {one[0] for one in worth}, split(text.lower())[0]
    terms = [term(word) for word in words if word[0] in initials or word in PLAIN_FORMS or not word.isascii()]
    has_literals = not all(one.isascii() and one.isalnum() for one in worth)
    return worth.keys() & (terms + joined(text) if has_literals else terms)
