"""Anomaly detection: what was unusual in a period. Each local day is judged against the days before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, timedelta
from typing import NamedTuple

import numpy as np

from graphmem.core import times
from graphmem.core.models import Rows
from graphmem.core.records import NOWHERE, Event
from graphmem.core.time_of_day import offset, wall_clock
from graphmem.core.times import DAY, HOUR, to_datetime
from graphmem.episodes.series import times_of
from graphmem.episodes.step_index import StepIndex, history_of
from graphmem.prediction.anomaly_score import Anomaly, Baseline, anomalies
from graphmem.prediction.routines import routines
from graphmem.prediction.schema import Oddities, Oddity, Unusual
from graphmem.space.access import Space
from graphmem.space.snapshot import Snapshot

BASELINE_DAYS = 56
LEAST_DAYS = 5
# A space that has been silent for longer is a recording, or switched off, and misses no more routines.
LIVE = 7 * DAY
# Evidence of this many nats is a score of a half.
HALF_ODD = 2.0
# A day's missed routines tend to have one cause, as do things at one odd hour. Each counts this much of
# the one before it.
SHARED_CAUSE = 0.8
# Of an entity's changes that are about as odd, the first tells the story: "opened", not "closed".
ABOUT_AS_ODD = 0.8


class Finding(NamedTuple):
    """`causes` name what lies behind the oddity, and stay the same while its time, score and words change."""

    oddity: Oddity
    causes: tuple[str, ...]


def unusual(space: Space, request: Unusual) -> Oddities:
    with space.reading() as snapshot:
        since, until = snapshot.period(request.since, request.until)
        found = findings(snapshot, since, until)
        if found is None and since < until:
            warning = (
                f"too little history: unusual() needs observations on {LEAST_DAYS} of the {BASELINE_DAYS}"
                " days before a day of the period, so nothing was judged"
            )
            return Oddities(items=Rows(), warning=warning)
        least = snapshot.settings.unusual_threshold
        return Oddities(items=Rows(f.oddity for f in found or () if f.oddity.score >= least))


def findings(snapshot: Snapshot, since: int, until: int) -> list[Finding] | None:
    """Oddest first, or None if no day of the period has enough history."""
    history = history_of(snapshot)
    days = list(_judged_days(snapshot, history, since, until)) if len(history.all) else []
    items = sorted((item for day in days for item in day), key=lambda item: (-item.score, item.time))
    return (
        [Finding(item, (f"{item.kind} {item.node_id} {item.time.date()}",)) for item in items]
        if days
        else None
    )


def present_of(history: StepIndex) -> int:
    """The clock in a live space, and the end of a recording."""
    return _present(history, times.EARLIEST, times.LATEST)


def _judged_days(snapshot: Snapshot, history: StepIndex, since: int, until: int) -> Iterator[list[Oddity]]:
    """The oddities of each day of the period that has enough history."""
    present = _present(history, since, until)
    # Steps after the period tell when a state that began in it ended.
    rows = history.all.between(since - (BASELINE_DAYS + 2) * DAY, until + LIVE)
    steps = list(history.steps(history.all.steps[rows]))
    known = routines(snapshot, steps, min(present, until + LIVE))
    observed = np.array(
        [time for step in steps for time in {*times_of(step), step.time if step.timed else step.end}]
    )
    busy_days, busy_hours = np.divmod(np.unique(wall_clock(observed, snapshot.zone) // HOUR).astype(int), 24)
    first, last = (
        time + offset(time, snapshot.zone)
        for time in (
            max(since, history.all.times.item(0)),
            max(min(until, present), history.all.times.item(0)),
        )
    )
    for day in np.unique(np.unique(busy_days)[:, None] + np.arange(LIVE // DAY + 1)).tolist():
        if not first // DAY <= day <= (last - (until <= present)) // DAY:
            continue
        before = slice(*busy_days.searchsorted([day - BASELINE_DAYS, day]))
        baseline = Baseline(np.unique(busy_days[before]), np.bincount(busy_hours[before], minlength=24))
        if len(baseline.days) >= LEAST_DAYS:
            until_hour = (last - day * DAY) / HOUR
            found = (_dated(snapshot, day, f) for h in known for f in anomalies(h, day, until_hour, baseline))
            yield _oddities(snapshot, [anomaly for anomaly in found if since <= _time(anomaly) < until])


def _present(history: StepIndex, since: int, until: int) -> int:
    """Up to when an absence of observations means that nothing happened."""
    last = history.all.times.item(-1)
    latest, clock = (
        int(history.table.untils(history.going_on(history.all, last + 1)).max(initial=last)),
        times.now(),
    )
    if 0 <= clock - latest <= LIVE:
        return clock
    asked_of_the_end = until <= latest + 2 * DAY or (since > latest and until <= latest + LIVE)
    return max(latest, until) if asked_of_the_end else latest


def _dated(snapshot: Snapshot, day: int, anomaly: Anomaly) -> Anomaly:
    """What didn't happen is dated when it usually does."""
    if anomaly.time is not None:
        return anomaly
    wall = to_datetime(day * DAY, UTC).replace(tzinfo=None) + timedelta(seconds=round(anomaly.hour * 3600))
    return anomaly._replace(time=snapshot.micros(wall))


def _time(anomaly: Anomaly) -> int:
    assert anomaly.time is not None
    return anomaly.time


def _oddities(snapshot: Snapshot, found: list[Anomaly]) -> list[Oddity]:
    oddities = []
    distinct = list(_distinct(snapshot, found))
    for i, anomaly in enumerate(distinct):
        evidence = anomaly.evidence * SHARED_CAUSE ** sum(
            _same_cause(anomaly, odder) for odder in distinct[:i]
        )
        thing = snapshot.thing(anomaly.seq)
        subject = {"location": "A visit to ", "entity": "A sighting of "}.get(thing.kind, "")
        oddities.append(
            Oddity(
                time=snapshot.when(_time(anomaly)),
                label=thing.label,
                node_id=thing.id,
                kind=anomaly.kind,
                score=evidence / (evidence + HALF_ODD),
                reason=f"{subject}{thing.label} {anomaly.words}.",
            )
        )
    return oddities


def _same_cause(one: Anomaly, other: Anomaly) -> bool:
    together = one.kind == "time" and abs(one.hour - other.hour) < 0.5
    return one.kind == other.kind and (together or one.kind == "missed")


def _distinct(snapshot: Snapshot, found: list[Anomaly]) -> Iterator[Anomaly]:
    """Oddest first. An entity or a location is left out where something else tells of the same moment."""

    def rank(anomaly: Anomaly) -> tuple[float, int, int]:
        kind = snapshot.thing(anomaly.seq).kind
        return -round(anomaly.evidence, 6), ("event", "entity", "location").index(kind), anomaly.seq

    told: dict[tuple[str, int | None], str] = {}
    for anomaly in sorted(_one_a_subject(snapshot, found), key=rank):
        moment, kind = (anomaly.kind, anomaly.time), snapshot.thing(anomaly.seq).kind
        if moment not in told or kind == told[moment] == "event":
            told[moment] = kind
            yield anomaly


def _one_a_subject(snapshot: Snapshot, found: Iterable[Anomaly]) -> Iterator[Anomaly]:
    groups: defaultdict[tuple[str, int], list[Anomaly]] = defaultdict(list)
    for anomaly in found:
        thing = snapshot.thing(anomaly.seq)
        noticed = isinstance(thing, Event) and thing.subject != NOWHERE
        if anomaly.evidence > 0:
            groups[anomaly.kind, thing.subject if noticed else thing.seq].append(anomaly)
    for group in groups.values():
        oddest = max(group, key=lambda anomaly: anomaly.evidence)
        least = ABOUT_AS_ODD * oddest.evidence
        yield min([oddest, *(f for f in group if f.seq != oddest.seq and f.evidence >= least)], key=_time)
