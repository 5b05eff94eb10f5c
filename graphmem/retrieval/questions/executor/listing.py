"""Answers which days, places, things or events: listed, ranked, or compared as options."""

from dataclasses import replace
from datetime import time, timedelta
from typing import Any

from graphmem.core.records import NOWHERE, Event, Thing
from graphmem.core.times import DAY, SECOND
from graphmem.engine.text.clock import PARTS_OF_DAY
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history.grouping import keys_of
from graphmem.episodic.history.kinds import everyday_word
from graphmem.episodic.history.name_resolution import places_named
from graphmem.episodic.history.plan import nth
from graphmem.episodic.history.span_table import END, PLACE, START
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import readings, wording
from graphmem.retrieval.questions.executor.amounts import UNITS
from graphmem.retrieval.questions.executor.lowering import Found, alternatives, found_by, lowered, test_of
from graphmem.retrieval.questions.executor.scene import Result, Scene, series_of
from graphmem.retrieval.questions.executor.tallies import name_of, over_slots, recorded, tally, total
from graphmem.retrieval.questions.executor.whether import THROUGHOUT_SLACK
from graphmem.retrieval.questions.executor.wording import opening, restated, shown, sized
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, ONE_SPAN, Filters, Query

_NOUNS = {
    "part_of_day": ("time of day", "times of day"),
    "entity": ("thing", "things"),
    "person": ("person", "people"),
}
_RANKS = ("most", "least", "usual")


def keys(scene: Scene, query: Query) -> Result:
    """Lists the keys that have a span, or those that the query's pick and limit choose."""
    if query.by == "reading":
        sizes, unit, clause, remarks = readings.by_key(scene, query)
        value = _ranked(query, sizes)
        said = _listing(scene, query, value, clause, _told(query, value, sizes, "reading", unit))
        if query.want not in CALENDAR_KEYS and len(value) == 1 and query.pick and not query.having:
            rank = wording.ordinal("highest" if query.pick == "most" else "lowest", query.nth)
            figure = "total" if query.figure == "total" else "reading"
            had = "has" if scene.is_now(query) else "had"
            said = f"{wording.the(value[0])} {had} the {rank} {figure} ({shown(sizes[value[0]], unit)})"
        return Result(
            _one(query, value), opening(scene, [query]) + said, (), series_of(sizes, unit), remarks=remarks
        )
    want, pick = query.want, query.pick
    is_weighed = pick in (*_RANKS, "longest", "shortest") or query.having is not None or query.throughout
    found = found_by(scene, query, lasting=is_weighed)
    if pick in ONE_SPAN:
        spans = found.spans.taking(found.spans[PLACE] != NOWHERE) if want == "place" else found.spans
        found.spans = nth(scene, spans, pick, query.nth)
    evidence, by = scene.evidence(found.spans), _measure(query, [found]) if is_weighed else "any"
    if pick in ONE_SPAN and want in CALENDAR_KEYS:
        found.spans = found.spans.whole()[0].with_columns({END: found.spans.whole()[0][START]})
        by = "any"
    has_zeros = want in CALENDAR_KEYS and len(found.spans) and (pick == "least" or query.having is not None)
    sizes = (over_slots if has_zeros else tally)(scene, found, want, by)
    if len(found.spans) and not tally(scene, found, want, "any"):
        raise Declined(f"No {_noun(query, [want])} is recorded with that")
    if not len(found.spans) and query.involving and want == "entity" and pick in ONE_SPAN:
        raise Declined("Nothing else is recorded with that")
    codes = _chosen(scene, query, found, sizes)
    value = [_spoken(scene, query, found, code) for code in codes]
    named = {name_of(scene, want, code): size for code, size in sizes.items()}
    series = series_of(named, UNITS[by]) if pick in _RANKS else None
    has_events = any(each.events or each.of == "events" for each in found.options)
    if (
        want in ("entity", "person")
        and codes
        and not (query.count or has_events or query.limit or pick in ONE_SPAN)
    ):
        # Things and people are the subject: "Ben is at home".
        said = _clause(scene, query, found, wording.subject(scene, scene.snapshot.nodes(codes)), by)
        said += f" ({sized(sizes[codes[0]], by)})" if pick in _RANKS else ""
    elif (want, pick) == ("day", "never") and not (codes or query.having):
        said = restated(scene, query, found.options, amount="without fail")
    else:
        clause = _clause(scene, query, found, ("who" if want == "person" else "that", len(value) != 1), by)
        said = _listing(scene, query, value, clause, _told(query, value, named, by))
    remarks = found.remarks(scene)
    if pick == "usual" and query.entities and by == "time":
        longest = timedelta(seconds=scene.snapshot.settings.max_gap_seconds)
        remarks.append(f"Time without a sighting counts for {shown(longest)} at most.")
    return Result(_one(query, value), opening(scene, found.options) + said, evidence, series, remarks=remarks)


def which(scene: Scene, query: Query) -> Result:
    """Names the option with the most or the least, the one that came first or last, or all that happened."""
    names = [_name(scene, option) for option in query.options]
    if query.pick in ("most", "least"):
        sizes, result = _compared(scene, query)
    else:
        parts = [found_by(scene, query, [option], lasting=False) for option in alternatives(query)]
        sizes = [
            part.spans[START].item(-(query.pick == "last")) if len(part.spans) else None for part in parts
        ]
        told = [
            opening(scene, part.options)
            + restated(
                scene,
                query,
                part.options,
                "never" if size is None else query.pick or "",
                f"at {shown(scene.snapshot.when(size))}" if size and query.pick else "",
            )
            for part, size in zip(parts, sizes, strict=True)
            if size is not None or not (query.at and any(sizes))
        ]
        result = Result(
            None, "; ".join(told), [span for part in parts for span in scene.evidence(part.spans)]
        )
    known = [size for size in sizes if size is not None]
    best = (max if query.pick in ("most", "last") else min)(known, default=None)
    value = [
        n
        for n, size in zip(names, sizes, strict=True)
        if size is not None and (size == best or not query.pick)
    ]
    lead = "neither" if not value else "a tie" if len(value) > 1 and query.pick else shown(value)
    return replace(
        result, value=value[0] if len(value) == 1 else value, text=f"{lead}: {result.text}", unit=None
    )


def difference(scene: Scene, query: Query) -> Result:
    """Answers with the first option less the second."""
    (one, other), result = _compared(scene, query)
    gap, by = one - other, result.value
    verdict = (
        f"the first is {sized(abs(gap), by, result.unit)} {'less' if gap < 0 else 'more'}"
        if gap
        else "they are equal"
    )
    return replace(
        result, value=timedelta(seconds=gap) if by == "time" else gap, text=f"{result.text}, so {verdict}"
    )


def _compared(scene: Scene, query: Query) -> tuple[list[Any], Result]:
    """Returns each option's size, and a result that tells of them and has their measure as its value."""
    if query.by == "reading":
        parts, by = readings.by_option(scene, query), "reading"
    else:
        every = [found_by(scene, query, [option]) for option in alternatives(query)]
        by, parts = _measure(query, every), []
        # Two days of the week are compared with five by the day.
        is_daily = len({len(option.weekdays) for option in query.options} - {0}) > 1
        for found in every:
            size = total(scene, found, by)
            size = size / max(len(recorded(scene, found, "day")), 1) if is_daily else size
            amount = "for " * (by == "time") + sized(size, by) + " per day" * is_daily
            said = restated(scene, query, found.options, amount=amount)
            parts.append(
                Result(
                    size,
                    opening(scene, found.options) + said,
                    scene.evidence(found.spans),
                    remarks=found.remarks(scene),
                )
            )
    sizes, unit = [part.value for part in parts], parts[0].unit
    series = series_of(
        dict(zip((_name(scene, o) for o in query.options), sizes, strict=True)), UNITS.get(by, unit)
    )
    evidence, remarks = (
        [s for part in parts for s in part.evidence],
        [r for part in parts for r in part.remarks],
    )
    return sizes, Result(by, "; ".join(part.text for part in parts), evidence, series, unit, remarks)


def _measure(query: Query, parts: list[Found]) -> str:
    """Returns what the spans are weighed by: by default time, where they have any."""
    if query.throughout or query.by:
        return query.by or "time"
    return "time" if all(part.spans.lengths.any() or not len(part.spans) for part in parts) else "count"


def _chosen(scene: Scene, query: Query, found: Found, sizes: dict[Any, float]) -> list[Any]:
    want, pick = query.want, query.pick
    if query.throughout:
        wholes = recorded(scene, found, want if want in CALENDAR_KEYS else "year")
        sizes = {
            k: s for k, s in sizes.items() if s >= wholes.get(k, sum(wholes.values())) - THROUGHOUT_SLACK
        }
    if pick in _RANKS or (query.having and pick != "never"):
        return _ranked(query, sizes)
    if pick == "never":
        passed = _ranked(query, sizes) if query.having else sizes
        listed = [key for key in _universe(scene, query, found) if key not in passed]
    elif pick == "every":
        return _in_every(scene, query, found, list(sizes))
    elif want in CALENDAR_KEYS:
        listed = list(sizes)
    else:
        codes, names = keys_of(scene, found.spans, {"entity": "thing", "person": "thing"}.get(want, want))
        listed = [names[code] for code in codes.tolist() if names[code] in sizes]
        repeats = pick == "in_order" and want == "event"
        listed = [key for at, key in enumerate(listed) if repeats or not at or key != listed[at - 1]]
        way = -1 if (query.limit or 0) < 0 else 1
        listed = listed if pick == "in_order" else list(dict.fromkeys(listed[::way]))[::way]
    return listed[: query.limit] if (query.limit or 0) >= 0 else listed[query.limit :]


def _ranked(query: Query, sizes: dict[Any, float]) -> list[Any]:
    """Returns the keys that pass `having`, and of those the nth or the first few by their size."""
    sizes = {
        key: size for key, size in sizes.items() if not query.having or test_of(query.having).passes(size)
    }
    if query.pick not in _RANKS:
        return list(sizes)
    if query.limit:
        return sorted(sizes, key=sizes.__getitem__, reverse=query.pick != "least")[: abs(query.limit)]
    levels = sorted(set(sizes.values()), reverse=query.pick != "least")[query.nth - 1 : query.nth]
    return [key for key, size in sizes.items() if size in levels]


def _universe(scene: Scene, query: Query, found: Found) -> list[Any]:
    """Returns all the keys that could have had a span."""
    if query.want in CALENDAR_KEYS:
        return list(recorded(scene, found, query.want))
    left_out = scene.named(query.exclude, Thing)
    if query.want == "place":
        places = places_named(scene, query.locations) or scene.steps.keys(pages.PLACES)
        return [place for place in places if place not in [thing.seq for thing in left_out]]
    if query.want == "event":
        events = scene.named(query.events, Event) or scene.snapshot.nodes(scene.steps.keys(pages.EVENTS))
        return [event.label for event in events if event.subject == NOWHERE and event not in left_out]
    if query.want == "state":
        raise Declined("The states that something could have had are not known")
    entities = lowered(scene, query, query).select.entities or scene.entities()
    able = {source.entity for source in found.spans.sources}
    return [e.seq for e in entities if e not in left_out and (e.seq in able or query.events)]


def _in_every(scene: Scene, query: Query, found: Found, listed: list[Any]) -> list[Any]:
    """Returns the keys that have a span on every day, or under every option."""
    if query.per is None:
        for option in found.options:
            own = tally(scene, found_by(scene, query, [option], lasting=False), query.want, "any")
            listed = [key for key in listed if key in own]
        return listed
    days = recorded(scene, found, "day").keys()
    codes, names = keys_of(
        scene, found.spans, {"entity": "thing", "person": "thing"}.get(query.want, query.want)
    )
    parts = (
        (key, replace(found, spans=found.spans.taking(codes == names.index(key))))
        for key in listed
        if key in names
    )
    return [key for key, part in parts if days <= tally(scene, part, "day", "any").keys()]


def _spoken(scene: Scene, query: Query, found: Found, code: Any) -> Any:
    if query.want != "state":
        return name_of(scene, query.want, code)
    source = next(source for source in found.spans.sources if source.label == code)
    return everyday_word(scene.snapshot.thing(source.entity), code)


def _one(query: Query, value: list[Any]) -> Any:
    is_one = query.pick in (*ONE_SPAN, *_RANKS) or query.at is not None
    return value[0] if len(value) == 1 and is_one and not query.count else value


def _noun(query: Query, value: list[Any]) -> str:
    return _NOUNS.get(query.want, (query.want, f"{query.want}s"))[len(value) != 1]


def _listing(scene: Scene, query: Query, value: list[Any], clause: str, told: str) -> str:
    noun, verb = _noun(query, value), wording.be(len(value) != 1, scene.is_now(query))
    if not value:
        return f"there {verb} no {noun} {clause}"
    return (
        f"there {verb} {len(value):,} {noun} {clause}: {told}"
        if query.count
        else f"the {noun} {clause} {verb} {told}"
    )


def _clause(scene: Scene, query: Query, found: Found, head: tuple[str, bool], by: str) -> str:
    """Words what the listed keys have in common. Where they are its subject, `head` stands for them."""
    want, pick, options = query.want, query.pick, found.options
    manner = [f"{'for ' * (by == 'time')}{wording.bound(query.having, by)}"] if query.having else []
    if pick in ("most", "least"):
        rank = wording.ordinal(pick, query.nth)
        manner.append(f"{rank} often" if by == "count" else f"for the {rank} time")
    manner += ["throughout"] * query.throughout + ["every day"] * (pick == "every" and query.per == "day")
    adverb = (
        wording.ordinal(pick, query.nth)
        if pick in ONE_SPAN
        else {"never": "never", "usual": "usually"}.get(pick or "", "")
    )
    has_events = any(each.events or each.of == "events" for each in options)
    has_things = any(each.entities or each.kind or each.state for each in options)
    is_subject = want == "event" or (want in ("entity", "person") and not has_events)
    if want == "place" and query.at and not (has_events or has_things or query.locations):
        return "of the observer"
    if want == "place" and not (has_events or has_things):
        options, is_subject = [each.model_copy(update={"of": "visits"}) for each in options], True
    elif want == "event":
        options = [each.model_copy(update={"of": "events", "events": []}) for each in options]
    elif is_subject:
        options = [
            each.model_copy(
                update={
                    "entities": [],
                    "kind": None,
                    "of": each.of or (None if each.locations or each.state else "sightings"),
                }
            )
            for each in options
        ]
    elif want in ("entity", "person"):
        options = [each.model_copy(update={"entities": [], "kind": None}) for each in options]
    elif want == "place" and not has_events:
        options = [each.model_copy(update={"of": each.of or "stays"}) for each in options]
    elif want == "state":
        options = [each.model_copy(update={"of": "states"}) for each in options]
    pronoun = head if is_subject else None
    link = (
        ""
        if is_subject
        else {"place": "where ", "entity": "with which ", "person": "with whom "}.get(want, "when ")
    )
    return link + restated(
        scene, query.model_copy(update={"limit": None}), options, adverb, " ".join(manner), pronoun=pronoun
    )


def _told(query: Query, value: list[Any], sizes: dict[Any, float], by: str, unit: str | None = None) -> str:
    if query.pick not in _RANKS or not value:
        return shown(value)
    return wording.listed(
        [f"{shown(key)} ({sized(sizes[key], by, unit)})" if key in sizes else shown(key) for key in value]
    )


def _name(scene: Scene, option: Filters) -> Any:
    names = [wording.label(scene, name) for name in (*option.events, *option.entities, *option.locations)]
    names += [option.state] if option.state else []
    since, until = option.since, option.until
    if (
        not names
        and since
        and until
        and since.time() == until.time() == time()
        and (until.date() - since.date()).days == 1
    ):
        return since.date()
    seconds = tuple(3_600 * edge.hour + 60 * edge.minute for edge in option.hours or ())
    for part, (start, end) in PARTS_OF_DAY.items():
        if not names and seconds == (start, end % (DAY // SECOND)):
            return part
    return " ".join([*names, wording.period(scene, option).strip()]).strip().removeprefix("in ")
