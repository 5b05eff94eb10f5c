"""How well a lesson fits what an agent is about to do."""

from collections.abc import Iterable

from graphmem.model.runs import Situation
from graphmem.reflection.masking import Masker
from graphmem.reflection.rules import failure_key, problem_of
from graphmem.reflection.trace import Call, Trace, text_of
from graphmem.reflection.words import cues

RECENT_TURNS = 6
MAX_SITUATION_CUES = 512
SHARED_WORDS_FOR_HALF = 2
# Independent signs that a lesson applies, combined as a noisy OR.
ALREADY_HAPPENED = 0.9
TOOL_IN_USE = 0.3
WORDS_IN_ARGUMENTS = 0.8
WORDS_IN_QUERY = 0.9
WORDS_IN_TALK = 0.4


def situation_of(query: str, trace: Trace, pending: Call | None) -> Situation:
    masker = Masker(Trace([*trace.calls, *([pending] if pending else [])], trace.said), query)
    failed = [failure_key(c.tool, problem_of(c, c.error, masker)) for c in trace.calls if c.error]
    talk = " ".join(text for role, text in reversed(trace.said[-RECENT_TURNS:]) if role != "system")
    values = text_of(list(pending.arguments.values())) if pending else ""
    return Situation(
        tool=pending.tool if pending else None,
        tools_used=sorted({call.tool for call in trace.calls if call.tool}),
        failed=sorted(set(failed)),
        query=cues(query, MAX_SITUATION_CUES),
        talk=cues(talk, MAX_SITUATION_CUES),
        arguments=cues(values, MAX_SITUATION_CUES),
    )


def similarity(situation: Situation, key: str | None, tags: list[str], words: Iterable[int]) -> float:
    """From 0 for nothing in common, towards 1. `words` are those of the lesson and its tasks."""
    own = set(words)
    signs = [
        ALREADY_HAPPENED * (key in situation.failed),
        TOOL_IN_USE * any(tag == situation.tool or tag in situation.tools_used for tag in tags),
        WORDS_IN_QUERY * _overlap(own, situation.query),
        WORDS_IN_TALK * _overlap(own, situation.talk),
    ]
    doubt = 1.0
    for sign in signs:
        doubt *= 1 - sign
    return 1 - doubt


def fit_to_call(situation: Situation, problem: str) -> float:
    """How far the pending call's values use the words of a failure, as "gift_card_7" does of "gift card"."""
    return WORDS_IN_ARGUMENTS * _overlap(set(cues(problem)), situation.arguments)


def _overlap(words: set[int], others: list[int]) -> float:
    shared = len(words.intersection(others))
    return shared / (shared + SHARED_WORDS_FOR_HALF)
