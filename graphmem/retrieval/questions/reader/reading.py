"""Reads a question: each of its readings is tried against the rules, until one leaves no word over."""

from collections.abc import Callable
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from graphmem.core.errors import InvalidInput
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader import delegated, explaining
from graphmem.retrieval.questions.reader.facts import fact_query
from graphmem.retrieval.questions.reader.figures import observed_query
from graphmem.retrieval.questions.reader.heads import Head, head_of
from graphmem.retrieval.questions.reader.phrases import Choices, Phrase, readings
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.schema import Query

# A rule gives None for a question that is not of its kind, and raises `Declined` for one that it can't read.
Rule = Callable[[Scene, Slots, Head], Fields | None]
RULES: tuple[Rule, ...] = (
    explaining.cause_query,
    explaining.effects_query,
    explaining.routines_query,
    explaining.summary_query,
    delegated.notes_query,
    delegated.changes_query,
    delegated.objects_query,
    delegated.prediction_query,
    observed_query,
)
_NUMBERS = (int, float)
# By its question word, the types that an answer's value may have.
_TYPES: dict[str | None, tuple[type, ...]] = {
    "time": (date, time),
    "since": (date,),
    "duration": (timedelta,),
    "elapsed": (timedelta,),
    "place": (str,),
    "person": (str,),
    "count": _NUMBERS,
    "many": (*_NUMBERS, timedelta),
    "much": (*_NUMBERS, timedelta),
    "share": _NUMBERS,
    "if": (bool, str, date),
}


class Reading(NamedTuple):
    """A query, and the question word that it answers.

    `seconds` is the length of a reading that is a duration.
    """

    query: Query
    ask: str | None
    seconds: float | None = None

    def typed(self, value: Any) -> Any:
        """Returns an answer's value as the question wants it, and declines one of another type."""
        value = (
            timedelta(seconds=value * self.seconds) if self.seconds and isinstance(value, _NUMBERS) else value
        )
        types = _TYPES.get(self.ask, (object,))
        if not all(
            each is None or isinstance(each, types)
            for each in (value if isinstance(value, list) else [value])
        ):
            raise Declined("What was found is not the kind of thing that was asked for")
        return value


def read(scene: Scene, choices: list[Choices]) -> Reading:
    """Returns the likeliest reading that accounts for every word.

    Else it declines, with that one's reason.
    """
    reasons: list[Declined] = []
    unknown = [each[0][0] for each in choices if each[0][0].slot == "unknown"]
    is_sought = any(each[0][0].value == "would" for each in choices)
    has_facts = bool(len(scene.snapshot.index.of_type("fact")))
    if (unknown and not (has_facts or is_sought)) or len(unknown) > 4:
        raise Declined(f"Nothing here is called “{unknown[0].words}”")
    for phrases in readings(choices):
        for rules in ([fact_query] * has_facts, RULES):
            try:
                if found := _by_rules(scene, phrases, rules):
                    return found
            except Declined as reason:
                reasons.append(
                    Declined(f"Nothing here is called “{unknown[0].words}”")
                    if unknown and rules is RULES
                    else reason
                )
    raise reasons[0] if reasons else Declined("It doesn't read as a question")


def _by_rules(scene: Scene, phrases: list[Phrase], rules: Any) -> Reading | None:
    for rule in rules:
        slots = Slots.of(phrases)
        head = head_of(slots)
        if (fields := rule(scene, slots, head)) is not None:
            slots.finish()
            seconds = fields.pop("seconds", None)
            try:
                return Reading(Query(**{n: v for n, v in fields.items() if v is not None}), head.ask, seconds)
            except InvalidInput:
                raise Declined("Its parts don't make a question that can be answered") from None
    return None
