"""Scores how well a lesson fits what an agent is about to do."""

import math

from graphmem.procedural.lessons.note_index import LessonEntry
from graphmem.retrieval.context.schema import Situation

SHARED_WORDS_FOR_HALF = 2
# Independent signs that a lesson applies, combined as a noisy OR.
ALREADY_HAPPENED = 0.9
TOOL_IN_USE = 0.3
WORDS_IN_ARGUMENTS = 0.8
WORDS_IN_QUERY = 0.9
WORDS_IN_TALK = 0.4


def is_about_call(situation: Situation, entry: LessonEntry) -> bool:
    return entry.warns and situation.tool in entry.tags


def similarity(situation: Situation, entry: LessonEntry) -> float:
    """From 0 for nothing in common, towards 1."""
    about_call = is_about_call(situation, entry)
    signs = [
        ALREADY_HAPPENED * (entry.key in situation.failed),
        TOOL_IN_USE * any(tag == situation.tool or tag in situation.tools_used for tag in entry.tags),
        # "gift_card_7" among the values points to the failure that speaks of a gift card.
        WORDS_IN_ARGUMENTS * about_call * _overlap(entry.problem, situation.arguments),
        WORDS_IN_QUERY * _overlap(entry.words, situation.query),
        WORDS_IN_TALK * _overlap(entry.words, situation.talk),
    ]
    return 1 - math.prod(1 - sign for sign in signs)


def _overlap(words: frozenset[int], others: list[int]) -> float:
    shared = len(words.intersection(others))
    return shared / (shared + SHARED_WORDS_FOR_HALF)
