"""Makes a whole question of a follow-up such as "and yesterday?", from the question before it."""

import re
from datetime import time, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.clauses import time_fields
from graphmem.retrieval.questions.reader.phrases import Phrase, choices_in
from graphmem.retrieval.questions.schema import Earlier, Query

_OPENING = re.compile(r"(?i)\s*(?:(?:and|so|ok|okay|but|then)\b[ ,]*)*(?:(?:what|how) about\b)?")
_SUBJECTS = ("name", "part", "quantity", "state")
# What a new question word keeps of the earlier question.
_KEPT = (*_SUBJECTS, "period", "verb", "self", "prep", "negation", "light", "step", "ordinal")


def in_full(scene: Scene, text: str, earlier: Earlier) -> str | Query:
    """Returns the follow-up with what it leaves unsaid, or unchanged if it stands by itself."""
    opening = _OPENING.match(text)
    rest = text[opening.end() :] if opening else text
    new = _phrases(scene, rest)
    slots = {phrase.slot for phrase in new}
    has_head = bool(new) and ("ask" in slots or new[0].slot == "tense")
    if (
        slots == {"step"}
        and earlier.query
        and earlier.query.pick not in ("first", "last")
        and earlier.query.until
    ):
        new = _phrases(scene, _period_beside(earlier.query, new[0].value == "back"))
        slots = {"period"}
    if earlier.question is None:
        if earlier.query is None or slots - {"period", "prep"} or not new:
            return rest
        periods = time_fields(scene, [phrase for phrase in new if phrase.slot == "period"])
        return Query(
            **earlier.query.model_dump(
                exclude={"since", "until", "at", "hours", "weekdays"}, exclude_defaults=True
            )
            | periods
        )
    old = _phrases(scene, earlier.question)
    # Without a name before it, "he" goes on meaning whoever is observed.
    is_observed = any(phrase.value == "they" for phrase in old)
    if not is_observed and any(_is_pronoun(new, phrase) for phrase in new):
        return _text(
            [_referent(phrase, old, earlier) if _is_pronoun(new, phrase) else phrase for phrase in new]
        )
    if "step" in slots and {p.words for p in new if p.slot == "name"} <= {
        w for p in old for w in (p.words, *p.words.split())
    }:
        # "When was the shower before that?" repeats what the step is taken in.
        is_same = not has_head or [p.value for p in new if p.slot == "ask"] == [
            p.value for p in old if p.slot == "ask"
        ]
        if is_same and slots <= {"step", "name", "ask", "tense", "self", "light"}:
            return _text([*old, *(phrase for phrase in new if phrase.slot == "step")])
    if has_head and not slots.isdisjoint((*_SUBJECTS, "unknown", "verb", "light", "someone", "adjective")):
        return rest
    if has_head:
        kept = [
            p
            for p in old
            if (p.slot in _KEPT and p.slot not in slots - {"prep"}) or p.value in ("first", "last")
        ]
        return _text([*new, *(p for p in old if p.slot == "tense" and "tense" not in slots), *kept])
    if ("unknown" in slots or slots == {"name"}) and not (opening and opening[0].strip()):
        return text
    return _text(_overlaid(old, new))


def _period_beside(query: Query, is_before: bool) -> str:
    """Words the days, week, month or year just before a query's own, or just after."""
    if not query.since or not query.until or query.since.time() != time() or query.until.time() != time():
        raise Declined("What comes before or after that period couldn't be told")
    first, beyond = query.since.date(), query.until.date()
    step = relativedelta(beyond, first) if first.day == beyond.day == 1 else beyond - first
    first, beyond = (first - step, first) if is_before else (beyond, beyond + step)
    last = beyond - timedelta(1)
    return f"on {first}" if first == last else f"between {first} and {last}"


def _overlaid(old: list[Phrase], new: list[Phrase]) -> list[Phrase]:
    """Puts each new phrase in the place of the old one of its sort, or at the end."""
    merged = list(old)
    for at, phrase in enumerate(new):
        if phrase.slot == "prep":
            continue
        own = new[at - 1 : at + 1] if at and new[at - 1].slot == "prep" else [phrase]
        alike = [
            each for each in old if _sort(each) == _sort(phrase) and each in merged and phrase.slot != "step"
        ]
        if (
            phrase.slot in ("name", "part", "unknown")
            and not alike
            and not (len(own) > 1 and phrase.value == "location")
        ):
            alike = [each for each in old if each.slot in ("name", "part") and each in merged]
        if len(alike) > 1 and phrase.slot != "period":
            raise Declined(f"Which word “{phrase.words}” takes the place of couldn't be told")
        place = merged.index(alike[0]) if alike else len(merged)
        first = place - bool(
            alike
            and merged[place - 1].slot == "prep"
            and (len(own) > 1 or (phrase.slot == "period" and _is_governed(merged, place)))
        )
        merged = [*merged[:first], *own, *(each for each in merged[place:] if each not in alike)]
    if any(phrase.slot == "period" for phrase in new):
        merged = [phrase for phrase in merged if phrase.value not in ("now", "still")]
    if any(phrase.slot != "step" for phrase in new):
        merged = [phrase for phrase in merged if phrase.slot != "step"]
    return merged


def _is_governed(phrases: list[Phrase], at: int) -> bool:
    """True if the word before a period is only its preposition.

    In "was the TV on Monday" it may be the state.
    """
    return phrases[at - 1].words != "on" or not any(
        phrase.value == "entity" for phrase in phrases[at - 2 : at - 1]
    )


def _sort(phrase: Phrase) -> Any:
    return (phrase.slot, phrase.value) if phrase.slot == "name" else phrase.slot


def _is_pronoun(phrases: list[Phrase], phrase: Phrase) -> bool:
    """In "is it warm?" and "is there smoke?", "it" and "there" stand for nothing."""
    slots = {each.slot for each in phrases}
    if phrase.words == "there":
        return phrases[phrases.index(phrase) - 1].slot != "tense" or (
            phrase is phrases[-1] and "name" not in slots
        )
    is_needed = not any(each.value == "entity" for each in phrases) and "adjective" not in slots
    return phrase.slot == "self" and (phrase.value == "they" or (phrase.value == "it" and is_needed))


def _referent(pronoun: Phrase, old: list[Phrase], earlier: Earlier) -> Phrase:
    """A pronoun means what the earlier question named, or else what its answer did."""
    is_place = pronoun.words == "there"
    named = [p.words for p in old if p.slot == "name" and (p.value == "location") == is_place]
    wants = ("place",) if is_place else ("entity", "person")
    values = earlier.value if isinstance(earlier.value, list) else [earlier.value]
    if earlier.query and earlier.query.want in wants and all(isinstance(value, str) for value in values):
        named = [" and ".join(values)] if values else []
    if len(named) != 1:
        raise Declined(f"What “{pronoun.words}” stands for is not known")
    return Phrase("name", None, f"in {named[0]}" if is_place else named[0])


def _phrases(scene: Scene, text: str) -> list[Phrase]:
    """Returns the likeliest senses, but "energy" is a quantity though a meter has it in its name."""
    choices = choices_in(scene, text)
    return [p for each in choices for p in next((own for own in each if own[0].slot == "quantity"), each[0])]


def _text(phrases: list[Phrase]) -> str:
    words = (f"{',' * p.pause} {p.article} {p.words}" + "'s" * p.owns for p in phrases)
    return " ".join("".join(words).split()).lstrip(", ")
