"""Which days, places, things or events: listed, ranked, or compared as options."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple, get_args

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.records import NOWHERE, Entity, Event, Location, Thing
from graphmem.core.times import DAY, SECOND
from graphmem.engine.text.clock import PARTS_OF_DAY
from graphmem.episodic.episodes import history_pages as pages
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.amounts import one_span, require_lengths, restated
from graphmem.retrieval.questions.executor.matching import Matches, alternatives, matching, recorded_days
from graphmem.retrieval.questions.executor.scene import Result, Scene, passes, series_of
from graphmem.retrieval.questions.executor.wording import counted, shown
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, ONE_SPAN, Filters, Query, Series, Weekday

_ANY_VISIT = re.compile(r"(?:something|a place was) (\w+ |)(?:happened|visited)")
OF_DAY: dict[str, Callable[[date], Any]] = {
    "day": lambda day: day,
    "weekday": lambda day: get_args(Weekday)[day.weekday()],
    "month": lambda day: f"{day:%B} {day.year}",
}
# The hours at which the keys within a day begin.
_OF_HOUR = {
    "hour": {hour: f"{hour:02}:00–{hour + 1:02}:00" for hour in range(24)},
    "part_of_day": {0: "night"}
    | {start // 3_600: name for name, (start, _) in PARTS_OF_DAY.items() if name != "daytime"},
}
_NOUNS = {"part_of_day": "time of day", "entity": "thing"}
_ASKED = {"event": "What", "entity": "What", "person": "Who"}
_PLURALS = {"time of day": "times of day", "person": "people"}


class Group(NamedTuple):
    seconds: float
    times: int


def keys(scene: Scene, query: Query) -> Result:
    options, pick, noun = alternatives(query), query.pick, _NOUNS.get(query.want, query.want)
    is_weighed = pick in ("most", "least", "longest", "shortest") or query.having is not None
    found = matching(scene, query, options, query.want, needs_lengths=is_weighed)
    found = one_span(scene, found, pick) if pick in ONE_SPAN else found
    evidence = found.evidence(scene)
    if pick in ONE_SPAN and query.want in CALENDAR_KEYS:
        found = found.moments()
    pieces, codes, labels = _keyed(scene, found, query.want)
    groups, by = _groups(pieces, codes, labels), _measure(query, found)
    if query.having is not None:
        groups = {key: group for key, group in groups.items() if passes(_size(group, by), query.having)}
    value, manner, remark, series = list(groups), "", "", None
    if pick in ("most", "least"):
        if pick == "least" and query.want in ("day", "weekday", "month") and not query.having:
            groups = dict.fromkeys(_universe(scene, query, options), Group(0, 0)) | groups if groups else {}
        best = (max if pick == "most" else min)((_size(group, by) for group in groups.values()), default=0)
        value = [key for key, group in groups.items() if _size(group, by) == best]
        series = series_of(groups, [_size(group, by) for group in groups.values()], by)
        manner, remark = (
            f"{pick} often" if by == "count" else f"for the {pick} time",
            f" ({_shown(best, by)})",
        )
        evidence = pieces.taking(
            np.isin(codes, [labels.index(key) for key in value if key in labels])
        ).evidence(scene)
    elif pick == "never":
        value = [key for key in _universe(scene, query, options) if key not in groups]
    elif pick == "every":
        value, manner = (
            _in_every(scene, query, value, pieces, codes, labels),
            "every day" if query.per else "",
        )
    elif pick == "in_order":
        sequence = [labels[code] for code in codes.tolist()]
        repeats = query.want == "event"
        value = [key for at, key in enumerate(sequence) if repeats or not at or key != sequence[at - 1]]
    if query.having is not None:
        limit = wording.bound(query.having, by == "time")
        manner = f"{manner} {f'for {limit}' if by == 'time' else f'{limit} times'}".strip()
    said = restated(scene, query, options, pick if pick in ONE_SPAN else "", manner)
    said = said.replace(" or ", " and ") if pick == "every" and query.options else said
    link = {
        "place": "where",
        "event": "when",
        "entity": "for which",
        "person": "for whom",
        "state": "in which",
    }
    is_one = len(value) == 1 and (pick in (*ONE_SPAN, "most", "least") or query.at is not None)
    head = noun if is_one else _PLURALS.get(noun, f"{noun}s")
    if query.want in ("entity", "person") and query.locations:
        places = wording.listed(query.locations, "or")
        said = said.replace(f"{places} was visited", f"something was in {places}", 1)
    is_of_visits = pick != "never" and bool(evidence) and evidence[0].kind == "visit"
    if said.startswith("something") and query.want in _ASKED and pick != "never":
        said = _ASKED[query.want] + said.removeprefix("something")
    elif query.want == "place" and is_of_visits and (bare := _ANY_VISIT.match(said)):
        said = f"The {head} {bare[1]}visited{said[bare.end() :]}"
    else:
        said = f"there is no record that {said}" if pick == "never" else said
        said = f"The {head} {link.get(query.want, 'when')} {said}"
    said = f"{said}: {shown(value)}{remark * bool(value)}"
    return Result(value[0] if is_one else value, said, evidence, series=series)


def which(scene: Scene, query: Query) -> Result:
    """The option with the most or the least, the one that came first or last, or all that happened."""
    options, found, by = _compared(scene, query)
    names = [_name(option) for option in query.options]
    if query.pick in ("first", "last"):
        sizes = [each.starts.item(0 if query.pick == "first" else -1) if each else None for each in found]
        figures = [shown(scene.snapshot.when(size)) if size is not None else "never" for size in sizes]
        parts = [
            f"{restated(scene, query, [o], query.pick)}: {f}" for o, f in zip(options, figures, strict=True)
        ]
    else:
        sizes = [_total(each, by) if query.pick else len(each) or None for each in found]
        parts = _sized(scene, query, options, found, by)
    known = [size for size in sizes if size is not None]
    best = (max if query.pick in ("most", "last") else min)(known, default=None)
    value = [
        n
        for n, size in zip(names, sizes, strict=True)
        if size is not None and (size == best or not query.pick)
    ]
    lead = "Neither" if not value else "A tie" if len(value) > 1 and query.pick else shown(value)
    evidence = [span for each in found for span in each.evidence(scene)]
    series = _series(query, found, by) if query.pick in ("most", "least") else None
    said = f"{lead}: {'; '.join(parts)}"
    return Result(value[0] if len(value) == 1 else value, said, evidence, series=series)


def difference(scene: Scene, query: Query) -> Result:
    """The first option less the second."""
    options, found, by = _compared(scene, query)
    gap = _total(found[0], by) - _total(found[1], by)
    said = ", and ".join(_sized(scene, query, options, found, by))
    said += f", so the first has {_shown(abs(gap), by)} {'less' if gap < 0 else 'more'}"
    evidence = [span for each in found for span in each.evidence(scene)]
    value = timedelta(seconds=gap) if by == "time" else gap
    return Result(value, said, evidence, series=_series(query, found, by))


def _series(query: Query, found: list[Matches], by: str) -> Series | None:
    return series_of(map(_name, query.options), [_total(each, by) for each in found], by)


def _compared(scene: Scene, query: Query) -> tuple[list[Filters], list[Matches], str]:
    options = alternatives(query)
    is_weighed = query.want == "difference" or query.pick is not None
    found = [matching(scene, query, [option], needs_lengths=is_weighed) for option in options]
    measures = {_measure(query, each) for each in found if each}
    return options, found, "count" if "count" in measures else query.by or "time"


def _sized(scene: Scene, query: Query, options: list[Filters], found: list[Matches], by: str) -> list[str]:
    if query.want == "which" and query.pick is None:
        said = [restated(scene, query, [option]) for option in options]
        return [
            own if each else f"there is no record that {own}" for own, each in zip(said, found, strict=True)
        ]
    return [
        restated(scene, query, [option], amount="for " * (by == "time") + _shown(_total(each, by), by))
        for option, each in zip(options, found, strict=True)
    ]


def _name(option: Filters) -> Any:
    names = [*option.events, *option.entities, *option.locations, *filter(None, [option.state])]
    since, until = option.since, option.until
    if not names and since and until and since.time() == time() and until - since == timedelta(1):
        return since.date()
    seconds = tuple(3_600 * edge.hour + 60 * edge.minute for edge in option.hours or ())
    for part, (start, end) in PARTS_OF_DAY.items():
        if not names and seconds == (start, end % (DAY // SECOND)):
            return part
    return " ".join([*names, wording.period(option).strip()]).strip()


def _measure(query: Query, found: Matches) -> str:
    """By default time, where the spans have any."""
    if query.by == "reading":
        raise Declined("Readings can rank only times and days")
    if query.by == "time":
        require_lengths(found)
    return query.by or ("time" if found.lengths.any() else "count")


def _total(found: Matches, by: str) -> Any:
    return found.micros / SECOND if by == "time" else found.count


def _size(group: Group, by: str) -> float:
    return group.seconds if by == "time" else group.times


def _shown(size: float, by: str) -> str:
    return shown(timedelta(seconds=size)) if by == "time" else counted(size, "time")


def _keyed(scene: Scene, found: Matches, want: str) -> tuple[Matches, Ints, list[Any]]:
    """Pieces that each have one key, the position of that key, and the keys."""
    if not found:
        return found, found.starts, []
    if want in CALENDAR_KEYS:
        days = scene.days(found.starts.item(0), int(np.maximum(found.ends - 1, found.starts).max()))
        hours = _OF_HOUR.get(want, {0: ""})
        names = [
            OF_DAY[want](day) if want in OF_DAY else name for day in days.dates for name in hours.values()
        ]
        lows = [
            scene.snapshot.micros(datetime.combine(day, time(hour))) for day in days.dates for hour in hours
        ]
        found, numbers = found.cut((np.array(lows), np.append(lows[1:], days.borders[-1]).astype(np.int64)))
    elif want == "place":
        places, numbers = np.unique(found.places, return_inverse=True)
        names = [scene.snapshot.label(place) for place in places.tolist()]
    else:
        by_entity, numbers = want in ("entity", "person"), found.source_numbers
        names = [scene.snapshot.label(each.entity) if by_entity else each.label for each in found.sources]
    positions: dict[Any, int] = {}
    codes = np.array([positions.setdefault(name, len(positions)) for name in names], np.int64)[numbers]
    return found, codes, list(positions)


def _groups(pieces: Matches, codes: Ints, labels: list[Any]) -> dict[Any, Group]:
    """In order of their first spans."""
    micros, counts = np.bincount(codes, pieces.lengths), np.bincount(codes, pieces.begins)
    return {
        labels[code]: Group(micros.item(code) / SECOND, int(counts[code]))
        for code in dict.fromkeys(codes.tolist())
    }


def _universe(scene: Scene, query: Query, options: list[Filters]) -> list[Any]:
    """All the keys that could have had a span."""
    if query.want in OF_DAY:
        days, asked = recorded_days(scene, options)
        return list(
            dict.fromkeys(OF_DAY[query.want](day) for day, own in zip(days.dates, asked, strict=True) if own)
        )
    if query.want in _OF_HOUR:
        return list(dict.fromkeys(_OF_HOUR[query.want].values()))
    history, nodes = scene.history, scene.snapshot.nodes
    things: list[Any]
    if query.want == "place":
        things = scene.named(query.locations, Location) or nodes(history.keys(pages.PLACES))
    elif query.want == "event":
        things = scene.named(query.events, Event) or nodes(history.keys(pages.EVENTS))
        things = [event for event in things if event.subject == NOWHERE]
    elif query.want in ("entity", "person"):
        things = scene.named(query.entities, Entity) or scene.observed()
        things = [entity for entity in things if query.want == "entity" or scene.is_person(entity)]
    else:
        raise Declined("The states that something could have had are not known")
    left_out = {thing.seq for thing in scene.named(query.exclude, Thing)}
    return list(dict.fromkeys(thing.label for thing in things if thing.seq not in left_out))


def _in_every(
    scene: Scene, query: Query, listed: list[Any], pieces: Matches, codes: Ints, labels: list[Any]
) -> list[Any]:
    """The keys that have a span on every day, or under every option."""
    options = alternatives(query)
    if query.having is not None:
        raise Declined("A limit can't be combined with “every” here")
    if query.per is None:
        for option in options:
            _, own, names = _keyed(scene, matching(scene, query, [option], query.want), query.want)
            present = {names[code] for code in np.unique(own).tolist()}
            listed = [key for key in listed if key in present]
        return listed
    days, asked = recorded_days(scene, options)
    windows = days.borders[:-1][asked], days.borders[1:][asked]
    return [
        key
        for key in listed
        if len(np.unique(pieces.taking(codes == labels.index(key)).cut(windows)[1])) == asked.sum()
    ]
