"""`why`: the cause of one occurrence, by what was recorded, else stated, else learned."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphmem.core.edge_keys import Edge, unpack
from graphmem.core.models import Rows
from graphmem.core.records import NOWHERE, Entity, Event
from graphmem.core.times import DAY, EARLIEST, HOUR, MINUTE
from graphmem.engine.transactions.access import Space
from graphmem.episodic.causes.chronicle import STEP, TIME, Chronicle, changes_of
from graphmem.episodic.causes.delays import matches
from graphmem.episodic.causes.edges import keys_from, meant, origin_of, rule_of
from graphmem.episodic.causes.schema import Explanation, Link, Origin, Why
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history import span_table
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.sources import event_spans

LONGEST_CHAIN = 10
# `at` means an occurrence this near to it, even a later one.
NEAR = MINUTE
# A cause that has no time of its own is taken to be its event's last occurrence within this time. A stated
# one may be up to a day old, where nothing else explains the effect.
RECENT, OLDEST_STATED = HOUR, DAY


class Moment(NamedTuple):
    """One occurrence of an event, or one observation of an entity or note. Its time may be unknown."""

    seq: int
    time: int | None = None
    step: int = NOWHERE


class _Reason(NamedTuple):
    cause: Moment
    origin: Origin
    evidence: str | None = None


def why(space: Space, request: Why) -> Explanation:
    with space.reading() as snapshot:
        past, seqs = Past(snapshot), sorted(meant(snapshot, request.event))
        at = None if request.at is None else snapshot.micros(request.at)
        events = [seq for seq in seqs if isinstance(snapshot.thing(seq), Event)]
        # An entity's first report is no change, but may have a recorded cause.
        found = _meant(past, events, at) or _meant(past, [seq for seq in seqs if seq not in events], at)
        if found is None and any(len(_occurrences(past, seq)[0]) for seq in seqs):
            return Explanation(effect=snapshot.thing(seqs[0]).label, effect_time=None)
        return explain(past, found or Moment(seqs[0]))


def explain(past: Past, effect: Moment) -> Explanation:
    """Returns an occurrence's cause, with the causes behind that."""
    links, passed = list[Link](), {effect}
    while len(links) <= LONGEST_CHAIN and (reason := _reason(past, effect)) and reason.cause not in passed:
        links.append(_link(past, effect, reason))
        passed.add(effect := reason.cause)
    first = links[0] if links else _link(past, effect, None)
    return Explanation(**dict(first), chain=Rows(links[1:]))


def _link(past: Past, effect: Moment, reason: _Reason | None) -> Link:
    snapshot, time = past.snapshot, effect.time
    link = Link(
        effect=snapshot.nodes([effect.seq])[0].label,
        effect_time=None if time is None else snapshot.when(time),
    )
    if reason is not None:
        link.cause, link.origin = snapshot.nodes([reason.cause.seq])[0].label, reason.origin
        link.time = None if reason.cause.time is None else snapshot.when(reason.cause.time)
        link.evidence = reason.evidence
    return link


def _reason(past: Past, effect: Moment) -> _Reason | None:
    if effect.step != NOWHERE and past.steps.table.has(pages.HAS_CAUSE, np.array([effect.step]))[0]:
        return _recorded(past, effect)
    edges = past.snapshot.edges(keys_from(past.snapshot, [effect.seq]))
    stated = [unpack(edge.key)[2] for edge in edges if origin_of(edge) == "stated"]
    return (
        _stated(past, effect, stated, RECENT)
        or _inferred(past, effect, [edge for edge in edges if origin_of(edge) == "inferred"])
        or _stated(past, effect, stated, OLDEST_STATED)
        or _stated_only(past, effect, stated)
    )


def _recorded(past: Past, effect: Moment) -> _Reason | None:
    """A recorded cause that has been forgotten leaves the effect unexplained, and open to no guess."""
    step = past.steps.step(effect.step)
    node = next(iter(past.snapshot.nodes([step.cause])), None)
    if node is None or node.seq == effect.seq:
        return None
    if past.snapshot.thing(node.seq) is None:
        return _Reason(Moment(node.seq, step.cause_time, getattr(node, "step", NOWHERE)), "recorded")
    if step.cause_time is not None:
        found = _last(past, node.seq, step.cause_time, Moment(NOWHERE, step.cause_time, effect.step))
        # A reading may have joined a series, and so have no step of its own.
        unplaced = Moment(node.seq, None if isinstance(node, Event) else step.cause_time)
        return _Reason(found or unplaced, "recorded")
    # When an entity was last seen says nothing of when it acted.
    found = _last(past, node.seq, _since(past, effect, RECENT), effect) if isinstance(node, Event) else None
    return _Reason(found or Moment(node.seq), "recorded")


def _stated(past: Past, effect: Moment, causes: list[int], within: int) -> _Reason | None:
    """Returns the stated cause that occurred last, since the effect's previous occurrence."""
    if effect.time is None or not causes:
        return None
    since = _since(past, effect, within)
    found = filter(None, (_last(past, cause, since, effect) for cause in causes))
    latest = max(found, key=lambda moment: (moment.time, moment.step), default=None)
    return latest and _Reason(latest, "stated")


def _stated_only(past: Past, effect: Moment, causes: list[int]) -> _Reason | None:
    """Returns the one stated cause, where observations can't speak against it: it or the effect has none."""
    possible = {seq for seq in causes if effect.time is None or not len(_occurrences(past, seq)[0])}
    return _Reason(Moment(possible.pop()), "stated") if len(possible) == 1 else None


def _inferred(past: Past, effect: Moment, edges: list[Edge]) -> _Reason | None:
    """Of the rules that fit this occurrence, returns the one under which it is likeliest."""
    snapshot, fitting = past.snapshot, list[tuple[float, _Reason]]()
    for edge in edges if effect.time is not None else ():
        rule, held, chronicle = rule_of(edge), edge.properties or {}, Chronicle(snapshot.zone)
        related = changes_of(snapshot, snapshot.thing(rule.cause).subject) if rule.restarts else []
        chronicle.read(past, {rule.cause, rule.effect, *related})
        own = np.flatnonzero(chronicle.cells[rule.effect][STEP] == effect.step)
        for row in np.flatnonzero(np.isin(matches(chronicle, rule), own) & rule.applies(chronicle))[:1]:
            cause = Moment(rule.cause, *chronicle.cells[rule.cause][[TIME, STEP], row].tolist())
            evidence = f"as on {held['count']:,} of {held['chances']:,} occasions"
            fitting.append((edge.weight / (rule.high - rule.low), _Reason(cause, "inferred", evidence)))
    return max(fitting, key=lambda each: each[0])[1] if fitting else None


def _occurrences(past: Past, seq: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the times and steps of an event, or of the observations of another thing."""
    thing = past.snapshot.thing(seq)
    if isinstance(thing, Event):
        found = event_spans(past, thing)
        return found[span_table.START], found[span_table.STEP]
    track = past.of(past.steps.track_of(thing) if thing else past.steps.event(seq))
    return track.times, track.steps


def _meant(past: Past, seqs: Iterable[int], at: int | None) -> Moment | None:
    """Returns the occurrence that is nearest to `at` if that is near, and else the last before it."""
    found = []
    for seq in seqs:
        times, steps = _occurrences(past, seq)
        row = len(times) if at is None else int(times.searchsorted(at, side="right"))
        rows = range(max(row - 1, 0), min(row + 1, len(times)))
        found += [(times.item(row), steps.item(row), seq) for row in rows]
    if at is not None and (near := [each for each in found if abs(each[0] - at) < NEAR]):
        found = [min(near, key=lambda each: (abs(each[0] - at), -each[1]))]
    elif at is not None:
        found = [each for each in found if each[0] <= at]
    return Moment(max(found)[2], *max(found)[:2]) if found else None


def _since(past: Past, effect: Moment, within: int) -> int:
    """Returns the earliest time for a cause. What came before the effect's previous occurrence is spent."""
    assert effect.time is not None
    times, _ = _occurrences(past, effect.seq)
    earlier = times[: times.searchsorted(effect.time)]
    is_event = len(earlier) and not isinstance(past.snapshot.thing(effect.seq), Entity)
    return max(effect.time - within, earlier.item(-1) + 1 if is_event else EARLIEST)


def _last(past: Past, seq: int, since: int, effect: Moment) -> Moment | None:
    """Returns the last occurrence from `since` up to the effect."""
    times, steps = _occurrences(past, seq)
    row = int(times.searchsorted(effect.time or 0, side="right")) - 1
    return Moment(seq, times.item(row), steps.item(row)) if row >= 0 and times[row] >= since else None
