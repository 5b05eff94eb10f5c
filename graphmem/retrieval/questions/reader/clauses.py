"""Takes a question apart: the clause that sets its time, its alternatives, and its periods."""

from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from graphmem.core.times import EPOCH
from graphmem.engine.text.periods import Period, narrowed, periods_in
from graphmem.episodic.history.calendar import WEEKDAYS
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Fields, Slots

_IN_CLAUSE = (
    "name",
    "state",
    "verb",
    "light",
    "self",
    "tense",
    "filler",
    "limit",
    "quantity",
    "property",
    "part",
    "negation",
    "someone",
)
_SUBJECTS = ("name", "state", "part")


class Alternatives(NamedTuple):
    """The phrases of each alternative, and the value of the link between them."""

    link: str
    parts: list[list[Phrase]]


def anchor_of(slots: Slots) -> tuple[str, Slots] | None:
    """Splits off a clause such as "after I left home", and returns it with its relation."""
    marks = slots.find("relation", "after", "before", "during", "same_day", "since")
    if not marks:
        return None
    relation, clause = slots.take("relation", marks[0].value), list[Phrase]()
    for phrase in slots.phrases[slots.phrases.index(marks[0]) + 1 :]:
        is_main = phrase.value in ("did", "does") and any(each.slot == "name" for each in clause)
        is_which = phrase.value in ("first", "last") and not any(each.slot in _SUBJECTS for each in clause)
        if not (phrase.slot in _IN_CLAUSE or is_which) or phrase.pause or is_main:
            break
        clause.append(phrase)
    if not any(phrase.slot in (*_SUBJECTS, "quantity") for phrase in clause):
        raise Declined(f"“{marks[0].words}” needs something that was observed to follow it")
    return relation, slots.split_off(clause)


def alternatives_of(scene: Scene, slots: Slots) -> Alternatives | None:
    """Takes the phrases on both sides of "or", "and" or "than", and those in a list before them."""
    links = slots.take_all("link", "and", "or", "than", "versus")
    if not links:
        return None
    if len({link.value for link in links}) > 1:
        raise Declined(f"“{links[0].words}” and “{links[-1].words}” couldn't both be fitted in")
    parts: list[list[Phrase]] = []
    for link in links:
        right = slots.after(link, "tense", "self", "light", "verb", "noun")
        if right is None or right.slot not in (*_SUBJECTS, "period", "pick"):
            raise Declined(f"What “{link.words}” joins couldn't be told")
        if link.value == "than" and slots.find("period") == [right]:
            # "Less than last week" is said of this week.
            parts = [
                [_respoken(scene, right, right.words.replace("last ", "this ").replace("yesterday", "today"))]
            ]
            slots.phrases.insert(0, parts[0][0])
        parts = parts or [[_counterpart(slots, link, right)]]
        slots.remove(right)
        parts.append(
            [
                _respoken(scene, parts[0][0], parts[0][0].words.replace("this ", "last "))
                if right.value == "last"
                else right
            ]
        )
        period = slots.after(right, "tense", "self")
        if period and period.slot == "period" != right.slot and len(earlier := slots.find("period")) == 2:
            parts = [[*parts[0], earlier[0]], [right, period]]
    while (
        (first := parts[0][0]).pause
        and (before := slots.phrases[slots.phrases.index(first) - 1]).slot == first.slot
        and (first.slot != "name" or before.value == first.value)
    ):
        parts.insert(0, [before])
    if len(parts) == 2 and links[0].pause and links[0].value == "and":
        raise Declined("That is two questions; ask them one at a time")
    slots.take("link", "between")
    slots.remove(*(phrase for part in parts for phrase in part))
    return Alternatives(links[0].value, _in_one_frame(scene, parts))


def periods_of(scene: Scene, slots: Slots) -> list[Phrase]:
    """Takes the periods. What was so overnight is asked of last night, unless the words range over more."""
    periods = slots.take_all("period")
    is_once = slots.tense in ("past", "did", "perfect") and not (
        slots.has("manner", "per", "each") or slots.find("pick", "first", "last", "usual")
    )
    if is_once and [phrase.words for phrase in periods] == ["overnight"]:
        return [_respoken(scene, periods[0], "last night after 10 pm")]
    return periods


def time_fields(scene: Scene, phrases: list[Phrase]) -> Fields:
    """Returns the filters of the one period that the phrases name together."""
    if not phrases:
        return {}
    period: Period | None = phrases[0].value
    for other in phrases[1:]:
        period = period and (
            narrowed(period, other.value, scene.snapshot.zone) or _between(period, other.value)
        )
    if period is None:
        raise Declined("The times in the question don't make one period")
    fields: Fields = (
        {"at": period.since} if period.is_moment else {"since": period.since, "until": period.until}
    )
    if period.hours and period.hours[1] - period.hours[0] != 86_400:
        fields["hours"] = tuple((EPOCH + timedelta(seconds=edge)).time() for edge in period.hours)
    fields["weekdays"] = [WEEKDAYS[day] for day in period.weekdays]
    return {name: value for name, value in fields.items() if value}


def _counterpart(slots: Slots, link: Phrase, right: Phrase) -> Phrase:
    """Returns the nearest phrase before the link that is of the same sort as the one after it."""
    before = [phrase for phrase in slots.phrases[: slots.phrases.index(link)] if phrase in slots.left][::-1]
    slot = "period" if right.value == "last" else right.slot
    alike = [phrase for phrase in before if phrase.slot == slot or {phrase.slot, slot} == {"name", "part"}]
    if not alike or slot == "pick":
        raise Declined(f"What “{link.words}” joins couldn't be told")
    return next((phrase for phrase in alike if slot == "name" and phrase.value == right.value), alike[0])


def _respoken(scene: Scene, period: Phrase, words: str) -> Phrase:
    """Returns the period that another is compared with, as "the last" is in "this month against the last"."""
    found = periods_in(words, scene.snapshot.when(scene.now), scene.snapshot.zone)
    if words == period.words or not found:
        raise Declined(f"What “{period.words}” is compared with couldn't be told")
    return replace(period, value=found[0], words=words)


def _in_one_frame(scene: Scene, parts: list[list[Phrase]]) -> list[list[Phrase]]:
    """Shares what only one period says, as the day in "Monday morning or afternoon"."""
    if any(len(part) > 1 or part[0].slot != "period" for part in parts):
        return parts
    first, last = parts[0][0].value, parts[-1][0].value
    if first.since and first.length and first.length < timedelta(1) and not last.is_dated:
        start, length = first.since, timedelta(1)
    elif (
        first.any_week and last.length == timedelta(1) and not last.any_week and " week" in parts[-1][0].words
    ):
        start, length = last.since - timedelta(last.since.weekday()), timedelta(7)
    else:
        return parts
    start = start.replace(hour=0, minute=0, second=0)
    frame = Period(0, 0, start, start + length, is_relative=True)
    own = ((part[0], narrowed(frame, part[0].value, scene.snapshot.zone)) for part in parts)
    return [[replace(phrase, value=period) if period else phrase] for phrase, period in own]


def _between(one: Period, other: Period) -> Period | None:
    """Returns the period between two limits: "after Monday, before Friday"."""
    opens, closes = (one, other) if one.until is None else (other, one)
    is_pair = opens.since and not opens.until and closes.until and not closes.since
    return replace(opens, until=closes.until) if is_pair and not (one.hours or other.hours) else None
