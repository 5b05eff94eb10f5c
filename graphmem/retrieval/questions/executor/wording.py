"""The parts of an answer's sentence, which restates what was counted in words that can be read aloud."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from graphmem.core.records import Entity, Location, Thing
from graphmem.core.times import DAY
from graphmem.episodic.history.kinds import IN_USE
from graphmem.episodic.history.past import AWAY
from graphmem.episodic.history.selecting import is_person
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.schema import ANCHORS, Bound, Filters, Query, Trait

_SHOWN = 12
_OPS = {">": "more than", ">=": "at least", "<": "less than", "<=": "at most", "==": "exactly"}
_PLURAL = re.compile(r"(?i)(?<![sui])s$")
# A name that takes no article: one with a number or an owner, or an id.
_PROPER = re.compile(r"(?i)\d$|['’]s\b|^(the|my|our|an?) |\w[.:]\w")
_SURFACE = re.compile(
    r"(?i)\b(table|shelf|desk|(?:work)?bench|counter|floor|sofa|couch|bed|chair|wall|stairs|porch|balcony)"
    r"\b[ \d]*$"
)
_BARE_PLACES = {
    "home": "at ",
    "work": "at ",
    "school": "at ",
    AWAY: "",
    "outside": "",
    "upstairs": "",
    "downstairs": "",
}
_RELATIONS = {"after": "after", "before": "before", "during": "while", "same_day": "on days when"}


def shown(value: Any, unit: str | None = None) -> str:
    if isinstance(value, datetime):
        return f"{value:%H:%M} on {shown(value.date())}"
    if isinstance(value, date):
        return f"{value:%A} {value.day} {value:%B} {value.year}"
    if isinstance(value, timedelta):
        return _duration(round(abs(value).total_seconds()))
    if isinstance(value, list):
        return listed([shown(item, unit) for item in value]) or "none"
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A figure that was reported keeps its digits, and one that was worked out keeps two decimals.
        exact = float(f"{value:.12g}")
        number = (
            exact
            if round(exact, 4) == exact
            else round(value, 2)
            if abs(value) >= 1
            else float(f"{value:.3g}")
        )
        return f"{number:,.12g}{'' if not unit else unit if unit == '%' else f' {unit}'}"
    return str(value)


def listed(items: Sequence[str], word: str = "and") -> str:
    if len(items) > _SHOWN:
        items = [*items[:_SHOWN], f"{len(items) - _SHOWN:,} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(count: float, noun: str) -> str:
    return "once" if (count, noun) == (1, "time") else f"{shown(count)} {noun}{'s' * (count != 1)}"


def sized(size: float, by: str | None, unit: str | None = None) -> str:
    """Words a number of seconds, of times, or of a reading's unit."""
    return (
        shown(timedelta(seconds=size))
        if by == "time"
        else counted(size, "time")
        if by == "count"
        else shown(size, unit)
    )


def bound(limit: Bound, by: str | None, unit: str | None = None) -> str:
    return f"{_OPS[limit.op]} {sized(limit.value, by, unit)}"


def the(label: str) -> str:
    return label if _PROPER.search(label) else f"the {label}"


def subject(scene: Scene, entities: Sequence[Entity], word: str = "and") -> tuple[str, bool]:
    """Returns the entities as a sentence's subject, and whether that is plural."""
    names = list(dict.fromkeys(e.label if is_person(scene, e) else the(e.label) for e in entities))
    is_plural = names[-1] != entities[-1].label and bool(_PLURAL.search(names[-1]))
    return listed(names, word), is_plural or (len(names) > 1 and word == "and")


def be(is_plural: bool, is_now: bool) -> str:
    return (("was", "were"), ("is", "are"))[is_now][is_plural]


def inside(place: str) -> str:
    """Words being in a place: "in the Kitchen", "on the shelf" or "at home"."""
    if place.lower() in _BARE_PLACES:
        return f"{_BARE_PLACES[place.lower()]}{place}"
    return f"{'on' if _SURFACE.search(place) else 'in'} {the(place)}"


def clause(scene: Scene, filters: Filters, adverb: str = "", pronoun: tuple[str, bool] | None = None) -> str:
    """Words what the filters say happened. `pronoun` takes the place of the subject, and may be plural."""
    entities, is_now = scene.named(filters.entities, Entity), scene.is_now(filters)
    names = [label(scene, name) for name in filters.locations]
    who, is_plural = (
        subject(scene, entities, "and" if filters.together else "or") if entities else ("", False)
    )
    who, adverb = who or (f"any {filters.kind}" if filters.kind else ""), adverb and f"{adverb} "
    head, is_plural = pronoun or (who or "something", is_plural)
    was, where = be(is_plural, is_now) + " not" * filters.negated, listed(list(map(inside, names)), "or")
    places = listed([name if name.lower() in _BARE_PLACES else the(name) for name in names], "or")
    company = [
        *filter(None, [who]),
        *(subject(scene, [e])[0] for e in scene.named(filters.involving, Entity)),
    ]
    state = filters.state or " and ".join(
        f"{word} {shown(value)}"
        for word in ("above", "below")
        if (value := getattr(filters, word)) is not None
    )
    if filters.together and filters.negated:
        head, was = f"none of {who}", be(False, is_now)
    if filters.of == "holdings":
        said = f"{head} {was} {adverb}{'holding' if entities and is_person(scene, entities[0]) else 'held'}"
        said += f" with {listed(company[bool(who) :])}" * bool(filters.involving)
    elif filters.events or filters.of == "events":
        what = listed([f"“{label(scene, event)}”" for event in filters.events], "or")
        verb = {None: "happened", "start": "began", "end": "ended"}[filters.edge]
        verb = f"{was} going on" if filters.negated or filters.at else verb
        said = f"{what or (head if pronoun else 'something')} {adverb}{verb}"
        said += f" with {listed(company)}{state and f' {state}'}" * bool(company) + (where and f" {where}")
    elif state:
        # It is the smoke that is detected, and the sensor that is triggered.
        state = "triggered" if state == "detected" else state
        state = "opened" if state == "open" and filters.edge == "start" else state
        turned = (
            f"{was} {adverb}{'turned' * (state in ('on', 'off'))}".strip()
            if state.endswith(("ed", "on", "off"))
            else f"{adverb}became"
        )
        verb = {None: f"{was} {adverb}".strip(), "start": turned, "end": f"{adverb}stopped being"}[
            filters.edge
        ]
        if (state.endswith("ing") or state == IN_USE) and filters.edge:
            verb = f"{adverb}{'started' if filters.edge == 'start' else 'stopped'}"
            state = state.removeprefix(IN_USE)
        said = f"{head} {verb}{state and f' {state}'}{where and f' {where}'}"
    elif filters.of == "moves":
        said = f"{head} {adverb}moved{places and f' to {places}'}"
    elif (who or pronoun) and names and filters.of != "sightings":
        verbs = {
            None: f"{was} {adverb}{where}",
            "start": f"{adverb}arrived {where}",
            "end": f"{adverb}left {places}",
        }
        said = f"{head} {verbs[filters.edge]}"
    elif filters.of in ("states", "stays"):
        said = f"{head} {was} {adverb}{'in a known state' * (filters.of == 'states')}".strip()
    elif who or filters.of == "sightings":
        is_fired = entities and all(map(scene.fires, entities))
        said = f"{head} {was} {adverb}{'used' if is_fired else 'seen'}{where and f' {where}'}"
    elif names or filters.of == "visits":
        visited = {None: "visited", "start": "entered", "end": "left"}[filters.edge]
        said = f"{places or (head if pronoun else 'a place')} {was} {adverb}{visited}"
    else:
        said = f"{head} {adverb}happened"
    said += " together" * (filters.together and not filters.negated)
    said += "".join(
        f", with {each.name} {each.equals if isinstance(each, Trait) else bound(each, None)},"
        for each in filters.where
    )
    return said + (f", leaving out {listed(filters.exclude)}," if filters.exclude else "")


def restated(
    scene: Scene, query: Query, options: list[Filters], adverb: str = "", amount: str = "", **head: Any
) -> str:
    """Words the clause for any of the options, with an amount and the query's anchor, but not the period."""
    word = " and " if query.pick == "every" else " or "
    said = word.join(dict.fromkeys(clause(scene, each, adverb, **head) for each in options))
    return f"{said}{amount and f' {amount}'}{anchored(scene, query)}".rstrip(",")


def anchored(scene: Scene, query: Query) -> str:
    """Words what else sets the query's time, with a space before it."""
    said = "".join(
        f" {_RELATIONS[name]} {clause(scene, anchor)}{period(scene, anchor)}"
        for name in ANCHORS
        if (anchor := getattr(query, name))
    )
    is_within_day = (query.after or query.before) and query.want in ("whether", "count", "duration", "time")
    said += " that day" * bool(is_within_day)
    said += (
        f" on days when {the(query.on_days.name)} came to {bound(query.on_days, None)}"
        if query.on_days
        else ""
    )
    return said + (
        f", in the {'first' if query.limit > 0 else 'last'} {abs(query.limit)}" if query.limit else ""
    )


def opening(scene: Scene, options: list[Filters]) -> str:
    """Words the options' periods as the opening of a sentence, with its comma, or not at all."""
    said = " or".join(dict.fromkeys(period(scene, each) for each in options)).strip()
    return said and f"{said}, "


def period(scene: Scene, filters: Filters) -> str:
    """Words the filters' period, with a space before it. The present goes without saying."""
    since, until, at = (
        edge and scene.snapshot.when(scene.snapshot.micros(edge))
        for edge in (filters.since, filters.until, filters.at)
    )
    if at is not None:
        said = "" if scene.is_now(filters) else f" at {shown(at)}"
    elif (
        since is None
        or until is None
        or scene.snapshot.micros(since) < scene.now < scene.snapshot.micros(until) - DAY
    ):
        said = f" since {_edge(since)}" if since else f" before {_edge(until)}" if until else ""
    elif until - since < timedelta(minutes=1):
        said = f" at {shown(since)}"
    elif since.time() != time() or until.time() != time():
        said = f" from {f'{since:%H:%M}' if until.date() == since.date() else shown(since)} to {shown(until)}"
    else:
        said = days(since.date(), until.date() - timedelta(1))
    if filters.weekdays:
        said += f" on {listed([f'{day}s' for day in filters.weekdays])}"
    if filters.hours:
        start, end = (f"{edge:%H:%M}" for edge in filters.hours)
        said += f" at {start} on any day" if start == end else f" between {start} and {end}"
    return said


def days(first: date, last: date) -> str:
    """Words whole days, with a space before them."""
    if first.day == 1 == (last + timedelta(1)).day and (first.year, first.month) == (last.year, last.month):
        return f" in {first:%B} {first.year}"
    if (first, last) == (date(first.year, 1, 1), date(first.year, 12, 31)):
        return f" in {first.year}"
    return f" on {shown(first)}" if first == last else f" from {shown(first)} to {shown(last)}"


def ordinal(pick: str, nth: int) -> str:
    """Words a pick with its rank: "last", "second" or "5th longest"."""
    suffix = "th" if nth % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(nth % 10, "th")
    rank = ("second", "third")[nth - 2] if nth in (2, 3) else f"{nth}{suffix}"
    return pick if nth == 1 else rank + {"first": "", "last": " to last"}.get(pick, f" {pick}")


def label(scene: Scene, name: str) -> str:
    things = [*scene.snapshot.named(name, Location), *scene.snapshot.named(name, Thing)]
    return things[0].label if things else name


def _edge(moment: datetime) -> str:
    return shown(moment.date() if moment.time() == time() else moment)


def _duration(seconds: int) -> str:
    whole_days = seconds // 86_400 if seconds >= 4 * 86_400 else 0
    hours, rest = divmod(seconds - whole_days * 86_400, 3_600)
    parts = [
        (whole_days, "day"),
        (hours, "hour"),
        (rest // 60, "minute"),
        (rest % 60 * (seconds < 3_600), "second"),
    ]
    return " ".join(counted(count, unit) for count, unit in parts if count) or "0 minutes"
