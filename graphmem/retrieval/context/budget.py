"""Token budget: fitting the parts of a context into a number of tokens."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from graphmem.core.settings import LessonSettings
from graphmem.procedural.traces.content_blocks import is_parts
from graphmem.procedural.traces.message_formats import as_chat
from graphmem.procedural.traces.trace import calls_of, text_of
from graphmem.retrieval.context.schema import HEADINGS, Context, ContextPart, render

TokenCounter = Callable[[str], int]
# The newest message is worth more than any memory, and each one before it this share of the next.
MESSAGE_DECAY = 0.9
MIN_CLIPPED_CHARACTERS = 40
# Text is taken to be too long, without being counted, if it has more than this for each token of the budget.
MOST_CHARACTERS_PER_TOKEN = 16
_PIECE = re.compile(r"[A-Za-z]{1,6}|[^A-Za-z ]")


def estimate_tokens(text: str) -> int:
    """A count for no tokenizer in particular: up to six letters, or any other character, are one token."""
    return max(len(_PIECE.findall(text)), math.ceil(len(text.encode(errors="replace")) / 4))


def message_parts(messages: list[dict[str, Any]]) -> list[ContextPart]:
    """Turns the caller's messages into parts, leaving out system and developer messages."""
    return [
        ContextPart(id=None, section="recent", label=_speaker(message), text=_text(message), message=message)
        for _, message in as_chat(messages).items
        if message.get("role") not in (None, "system", "developer")
    ]


def fit(
    parts: list[ContextPart], budget: int | None, settings: LessonSettings, count: TokenCounter
) -> Context:
    """Take the most valuable parts while the whole, as it is written out, is within the budget.

    Messages come oldest first. A section ends at its first part that doesn't fit, so nothing is kept
    in place of something better of its kind, and the messages have no gap. Relevant parts keep their order.
    """
    budget = settings.context_tokens if budget is None else budget
    lessons = _ranked([part for part in parts if part.section == "lessons"])
    lessons = _take(lessons, min(budget, settings.parts.lesson_tokens), count)
    kept = _take(_ranked([*lessons, *(part for part in parts if part.section != "lessons")]), budget, count)
    dropped = len(parts) - len(kept)
    # What was said just now needn't be recalled as well.
    recent = [part for part in kept if part.section == "recent"]
    said = {part.text for part in recent} | {(part.id, part.time) for part in recent if part.id}
    places = {(p.space, p.id): place for place, p in enumerate(parts) if p.section == "relevant" and p.id}
    relevant = [p for p in kept if p.section == "relevant" and said.isdisjoint((p.text, (p.id, p.time)))]
    relevant.sort(key=lambda part: places.get((part.space, part.id or ""), -1))
    kept = _in_order([*relevant, *(part for part in kept if part.section != "relevant")])
    # A counter of the caller's may count another order differently.
    while relevant and _size_in_order(kept, count) > budget:
        relevant.remove(least := min(relevant, key=lambda part: part.score))
        kept.remove(least)
        dropped += 1
    return Context(parts=kept, tokens=count(render(kept)) if kept else 0, dropped=dropped)


def _ranked(parts: list[ContextPart]) -> list[ContextPart]:
    recent = [part for part in reversed(parts) if part.section == "recent"]
    aged = [part.model_copy(update={"score": MESSAGE_DECAY**age}) for age, part in enumerate(recent)]
    return sorted(
        [*aged, *(part for part in parts if part.section != "recent")], key=lambda part: -part.score
    )


def _take(ranked: list[ContextPart], budget: int, count: TokenCounter) -> list[ContextPart]:
    """Keeps the best parts that fit. Token counts don't add up, so it bisects on whole texts."""
    waiting = _within_reach(ranked, budget, count)
    kept: list[ContextPart] = []
    while waiting and _size([*kept, *waiting], count) > budget:
        fits, too_many = 0, len(waiting)
        while too_many - fits > 1:
            middle = (fits + too_many) // 2
            if _size([*kept, *waiting[:middle]], count) <= budget:
                fits = middle
            else:
                too_many = middle
        kept += waiting[:fits]
        waiting = [part for part in waiting[fits:] if part.section != waiting[fits].section]
    return [*kept, *waiting]


def _within_reach(ranked: list[ContextPart], budget: int, count: TokenCounter) -> list[ContextPart]:
    """Clips parts that exceed the budget alone, and drops those behind parts that surely fill it."""
    reachable, characters, most = [], Counter[str](), MOST_CHARACTERS_PER_TOKEN * (budget + 1)
    for part in ranked:
        if characters[part.section] <= most:
            fits = len(part.text) <= most and _size([part], count) <= budget
            reachable.append(own := part if fits else _clipped(part, budget // 2, count))
            characters[part.section] += len(own.text)
    return reachable


def _in_order(ranked: list[ContextPart]) -> list[ContextPart]:
    sections = {name: [part for part in ranked if part.section == name] for name in HEADINGS}
    sections["recent"].reverse()
    return [part for own in sections.values() for part in own]


def _size(ranked: list[ContextPart], count: TokenCounter) -> int:
    return _size_in_order(_in_order(ranked), count)


def _size_in_order(parts: list[ContextPart], count: TokenCounter) -> int:
    """Counts the parts' tokens as one text and as messages, and returns the larger count."""
    context = Context.model_construct(parts=parts)
    return max(count(context.text), sum(count(_text(message)) for message in context.as_messages()))


def _clipped(part: ContextPart, limit: int, count: TokenCounter) -> ContextPart:
    """Halves a part's text until it takes at most `limit` tokens."""
    text, most = part.text, MOST_CHARACTERS_PER_TOKEN * limit
    while len(text) >= 2 * MIN_CLIPPED_CHARACTERS and (len(text) > most or _size([part], count) > limit):
        text = text[: len(text) // 2]
        message = part.message and {**part.message, "content": f"{text}…"}
        part = part.model_copy(update={"text": f"{text}…", "message": message})
    return part


def _speaker(message: Mapping[str, Any]) -> str:
    name = message.get("name") or message.get("tool_name")
    return f"{message['role']} {name}" if name else str(message["role"])


def _text(message: Mapping[str, Any]) -> str:
    calls = [f"calls {call.tool}({text_of(call.arguments)})" for call in calls_of(message)]
    content = message.get("content")
    media = (
        [part["type"] for part in content or ()]
        if is_parts(content)
        else ["image"] * bool(message.get("images"))
    )
    said = text_of(content) or " ".join(f"[{kind}]" for kind in media)
    return " ".join(piece for piece in (said, *calls) if piece)
