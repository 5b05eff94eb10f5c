"""A context from several spaces at once. Each is asked through its own connection, with its own rights."""

from collections.abc import Sequence
from heapq import merge
from itertools import accumulate

from graphmem.core.handle import Connection
from graphmem.retrieval.context.budget import TokenCounter, estimate_tokens, fit
from graphmem.retrieval.context.schema import CONTEXT, MATCH_LESSONS, BuildContext, Context, ContextPart
from graphmem.retrieval.context.situation import situation_of


def context_together(
    own: Connection,
    others: Sequence[Connection],
    request: BuildContext,
    lessons_from: Sequence[Connection] = (),
    count: TokenCounter | None = None,
) -> Context:
    """Adds the lessons and memories of `others`, and the lessons alone of `lessons_from`, to one's own."""
    if not (others or lessons_from or count):
        return own.send(CONTEXT, request)
    first, settings = own.send(CONTEXT, request.model_copy(update={"fit": False})), own.scope.settings.lessons
    lessons, relevant = first.lessons, first.relevant
    if others:
        lessons = _from(own, lessons)
        relevant = _relevant(
            [_from(own, relevant), *(_memories(each, request) for each in others)], request.k
        )
    for other in [*others, *lessons_from]:
        # The messages stay here: the other space sees only checksums of their words.
        found = other.call(
            MATCH_LESSONS,
            situation=situation_of(request),
            limit=settings.parts.max_lessons,
            stream=request.stream,
            now=request.now,
        )
        lessons = [*lessons, *(_from(other, found) if others else found)]
    parts = [*first.profile, *_distinct(lessons)[: settings.parts.max_lessons], *relevant, *first.recent]
    built = (
        fit(parts, request.budget, settings, count or estimate_tokens)
        if request.fit
        else Context(parts=parts)
    )
    return built.model_copy(update={"warning": first.warning})


def _memories(other: Connection, request: BuildContext) -> list[ContextPart]:
    only_recall: dict[str, object] = {
        "messages": [],
        "pending_call": None,
        "session": None,
        "profile": False,
        "fit": False,
    }
    return _from(other, other.send(CONTEXT, request.model_copy(update=only_recall)).relevant)


def _from(space: Connection, parts: list[ContextPart]) -> list[ContextPart]:
    return [part.model_copy(update={"space": space.scope.space}) for part in parts]


def _relevant(by_space: list[list[ContextPart]], k: int) -> list[ContextPart]:
    """Interleaves the spaces' lines by score, keeping each space's order, and keeps the best `k` recalled."""
    # A line ranks with the best line that follows it, so that the lines on one matter stay together.
    ranked = [
        zip(reversed(list(accumulate((part.score for part in reversed(parts)), max))), parts, strict=True)
        for parts in by_space
    ]
    lines = [part for _, part in merge(*ranked, key=lambda pair: -pair[0])]
    recalled = sorted((at for at, part in enumerate(lines) if part.id), key=lambda at: -lines[at].score)
    dropped = set(recalled[k:])
    return [part for at, part in enumerate(lines) if at not in dropped]


def _distinct(lessons: list[ContextPart]) -> list[ContextPart]:
    """The same failure has the same id in every space. Other ids are alike only by chance."""
    found: dict[str, ContextPart] = {}
    for part in sorted(lessons, key=lambda part: -part.score):
        found.setdefault(part.id if part.id and part.id.startswith("lesson-") else part.text, part)
    return list(found.values())
