"""Composes the query for a question about spans. Each step takes the slots that it understands."""

from graphmem.retrieval.questions.reader import checks, comparing, picks, scope, tense, wants
from graphmem.retrieval.questions.reader.draft import Draft
from graphmem.retrieval.questions.reader.slots import Fields

STEPS = (
    wants.settle_want,
    scope.read_subject,
    scope.read_anchor,
    tense.read_aspect,
    picks.read_negation,
    comparing.read_comparison,
    comparing.read_limit,
    comparing.read_frequency,
    picks.read_pick,
    picks.read_quantifier,
    tense.read_tense,
    checks.check,
)


def composed(draft: Draft) -> Fields:
    for step in STEPS:
        step(draft)
    return draft.fields | {"want": draft.want}
