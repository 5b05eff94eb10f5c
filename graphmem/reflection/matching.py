"""How well a lesson fits what an agent is about to do."""

import math

from graphmem.model.context import BuildContext, Situation
from graphmem.reflection.masking import Masker
from graphmem.reflection.rules import failure_key, problem_of
from graphmem.reflection.shelf import Card
from graphmem.reflection.trace import Trace, read_call, read_trace, text_of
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


def situation_of(request: BuildContext) -> Situation:
    query, trace = request.query, read_trace(request.messages or [], "messages")
    pending = None if request.pending_call is None else read_call(request.pending_call)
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


def is_about_call(situation: Situation, card: Card) -> bool:
    return card.warns and situation.tool in card.tags


def similarity(situation: Situation, card: Card) -> float:
    """From 0 for nothing in common, towards 1."""
    about_call = is_about_call(situation, card)
    signs = [
        ALREADY_HAPPENED * (card.key in situation.failed),
        TOOL_IN_USE * any(tag == situation.tool or tag in situation.tools_used for tag in card.tags),
        # "gift_card_7" among the values points to the failure that speaks of a gift card.
        WORDS_IN_ARGUMENTS * about_call * _overlap(card.problem, situation.arguments),
        WORDS_IN_QUERY * _overlap(card.words, situation.query),
        WORDS_IN_TALK * _overlap(card.words, situation.talk),
    ]
    return 1 - math.prod(1 - sign for sign in signs)


def _overlap(words: frozenset[int], others: list[int]) -> float:
    shared = len(words.intersection(others))
    return shared / (shared + SHARED_WORDS_FOR_HALF)
