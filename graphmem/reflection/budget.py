"""Fitting the parts of a context into a number of tokens."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from graphmem.model.context import HEADINGS, Context, ContextPart, Section, render
from graphmem.model.learning import LessonSettings
from graphmem.reflection.trace import calls_of, text_of

TokenCounter = Callable[[str], int]
# The newest message is worth more than any memory, and each one before it this share of the next.
MESSAGE_DECAY = 0.9
MIN_CLIPPED_CHARACTERS = 40
_PIECE = re.compile(r"[A-Za-z]{1,6}|[^A-Za-z ]")


def estimate_tokens(text: str) -> int:
    """A count for no tokenizer in particular: up to six letters, or any other character, are one token."""
    return max(len(_PIECE.findall(text)), math.ceil(len(text.encode(errors="replace")) / 4))


def message_parts(messages: list[dict[str, Any]]) -> list[ContextPart]:
    """The caller's messages, without the instructions, which are the caller's to place."""
    return [
        ContextPart(id=None, section="recent", label=_speaker(message), text=_text(message), message=message)
        for message in messages
        if message.get("role") not in (None, "system", "developer")
    ]


def fit(
    parts: list[ContextPart], budget: int | None, settings: LessonSettings, count: TokenCounter
) -> Context:
    """Take the most valuable parts while the whole, as it is written out, is within the budget.

    Memories come best first and messages oldest first. A section ends at its first part that doesn't fit,
    so nothing is kept in place of something better, and the messages have no gap.
    """
    budget = settings.context_tokens if budget is None else budget
    recent = [part for part in reversed(parts) if part.section == "recent"]
    queues: dict[Section, list[ContextPart]] = {
        "recent": [part.model_copy(update={"score": MESSAGE_DECAY**age}) for age, part in enumerate(recent)]
    }
    for part in parts:
        if part.section != "recent":
            queues.setdefault(part.section, []).append(part)
    kept: list[ContextPart] = []
    dropped = 0
    while open_queues := [queue for queue in queues.values() if queue]:
        queue = max(open_queues, key=lambda queue: queue[0].score)
        part = queue.pop(0)
        limit = min(budget, settings.parts.lesson_tokens) if part.section == "lessons" else budget
        if _size([part], count) > limit:
            part = _clipped(part, limit // 2, count)
        trial = [part, *kept] if part.section == "recent" else [*kept, part]
        lessons = [other for other in trial if other.section == "lessons"]
        if _size(trial, count) <= budget and (part.section != "lessons" or _size(lessons, count) <= limit):
            kept = trial
        else:
            dropped += 1 + len(queue)
            queue.clear()
    # What was said just now needn't be recalled as well.
    said = {part.text for part in kept if part.section == "recent"}
    kept = [part for part in kept if part.section != "relevant" or part.text not in said]
    kept.sort(key=lambda part: list(HEADINGS).index(part.section))
    return Context(parts=kept, tokens=count(render(kept)) if kept else 0, dropped=dropped)


def _size(parts: list[ContextPart], count: TokenCounter) -> int:
    """The larger of the two ways to write the parts out."""
    context = Context.model_construct(parts=parts)
    return max(count(context.text), sum(count(_text(message)) for message in context.as_messages()))


def _clipped(part: ContextPart, limit: int, count: TokenCounter) -> ContextPart:
    """A part too long for the whole budget, halved until it leaves room for others."""
    text = part.text
    while len(text) >= 2 * MIN_CLIPPED_CHARACTERS and _size([part], count) > limit:
        text = text[: len(text) // 2]
        message = part.message and {**part.message, "content": f"{text}…"}
        part = part.model_copy(update={"text": f"{text}…", "message": message})
    return part


def _speaker(message: Mapping[str, Any]) -> str:
    return f"{message['role']} {message['name']}" if message.get("name") else str(message["role"])


def _text(message: Mapping[str, Any]) -> str:
    calls = [f"calls {call.tool}({text_of(call.arguments)})" for call in calls_of(message)]
    return " ".join(piece for piece in (text_of(message.get("content")), *calls) if piece)
