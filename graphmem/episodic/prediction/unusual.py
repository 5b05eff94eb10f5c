"""Anomaly detection: what was unusual in a period. Each local day is judged against the days before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, timedelta

import numpy as np

from graphmem.core import times
from graphmem.core.arrays import Ints
from graphmem.core.models import Rows
from graphmem.core.records import NOWHERE, Event
from graphmem.core.time_of_day import offset, wall_clock
from graphmem.core.times import DAY, HOUR, SECOND, to_datetime
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import SIGHTINGS
from graphmem.episodic.episodes.series import times_of
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.prediction.anomaly_score import (
    BASELINE_DAYS,
    LEAST_DAYS,
    Anomaly,
    Baseline,
    anomalies,
    odd_durations,
)
from graphmem.episodic.prediction.occurrences import Routine, routines
from graphmem.episodic.prediction.oddities import Finding, merged
from graphmem.episodic.prediction.schema import Oddities, Unusual
from graphmem.episodic.prediction.sensor_anomalies import Period, sensor_anomalies

# A space that has been silent for longer is a recording, or switched off, and misses no more routines.
LIVE = 7 * DAY
# A day's missed routines may have one cause even if something happened between them. Each counts this much
# of the one before it.
SHARED_CAUSE = 0.8
# Of an entity's changes that are about as odd, the first tells the story: "opened", not "closed".
ABOUT_AS_ODD = 0.8
_EXPLAINED_BY = {"missed": ("silent", "duration"), "duration": ("silent",)}


def unusual(space: Space, request: Unusual) -> Oddities:
    with space.reading() as snapshot:
        since, until = snapshot.period(request.since, request.until)
        found = findings(snapshot, since, until)
        if found is None and since < until:
            return Oddities(items=Rows(), warning=_why_not(snapshot, since))
        least = snapshot.settings.unusual_threshold
        return Oddities(items=Rows(f.oddity for f in found or () if f.oddity.score >= least))


def _why_not(snapshot: Snapshot, since: int) -> str:
    history = history_of(snapshot)
    if len(history.all) and (latest := _latest(history)) < since:
        if since > times.now():
            return "no observation yet of a period in the future, so nothing was judged"
        if len(np.unique(history.all.times // DAY)) >= LEAST_DAYS:
            return f"no observation since {snapshot.when(latest):%Y-%m-%d %H:%M}, so nothing was judged"
    return (
        f"too little history: unusual() needs observations on {LEAST_DAYS} of the {BASELINE_DAYS}"
        " days before a day of the period, so nothing was judged"
    )


def findings(snapshot: Snapshot, since: int, until: int) -> list[Finding] | None:
    """Oddest first, or None if no day of the period has enough history."""
    history = history_of(snapshot)
    if not len(history.all):
        return None
    period = Period(since, until, _present(history, since, until))
    days = list(_judged_days(snapshot, history, period))
    if not days:
        return None
    found = [anomaly for day in days for anomaly in day]
    for seq in filter(snapshot.thing, history.keys(SIGHTINGS)):
        found += sensor_anomalies(snapshot, history, seq, period)
    return merged(snapshot, _unexplained(snapshot, [a for a in found if a.evidence > 0]))


def present_of(history: StepIndex) -> int:
    """The clock in a live space, and the end of a recording."""
    return _present(history, times.EARLIEST, times.LATEST)


def _judged_days(snapshot: Snapshot, history: StepIndex, period: Period) -> Iterator[list[Anomaly]]:
    """The anomalies of the routines, for each day of the period that has enough history."""
    since, until, present = period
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
    active = np.array([step.time for step in steps if step.chain], np.int64)

    def baseline_of(day: int) -> Baseline | None:
        before = slice(*busy_days.searchsorted([day - BASELINE_DAYS, day]))
        baseline = Baseline(np.unique(busy_days[before]), np.bincount(busy_hours[before], minlength=24))
        return baseline if len(baseline.days) >= LEAST_DAYS else None

    going_on = [anomaly for routine in known for anomaly in _going_on(routine, since)]
    for day in np.unique(np.unique(busy_days)[:, None] + np.arange(LIVE // DAY + 1)).tolist():
        if first // DAY <= day <= (last - (until <= present)) // DAY and (baseline := baseline_of(day)):
            until_hour = (last - day * DAY) / HOUR
            dated = (_dated(snapshot, day, f) for h in known for f in anomalies(h, day, until_hour, baseline))
            found = [anomaly for anomaly in dated if since <= _time(anomaly) < until]
            yield list(_with_causes(snapshot, day, found + going_on, active))
            going_on = []


def _going_on(routine: Routine, since: int) -> Iterator[Anomaly]:
    """What began before the period, lasted into it, and lasted too long."""
    lasting = (routine.times < since) & (routine.times + routine.seconds * SECOND > since)
    for day in np.unique(routine.days[lasting]).tolist():
        earlier = routine.on(day - BASELINE_DAYS, day - 1)
        if len(np.unique(earlier.days)) >= LEAST_DAYS:
            found = odd_durations(earlier, routine.on(day, day))
            yield from (a for a in found if a.end is not None and _time(a) < since < a.end)


def _latest(history: StepIndex) -> int:
    last = history.all.times.item(-1)
    return int(history.table.untils(history.going_on(history.all, last + 1)).max(initial=last))


def _present(history: StepIndex, since: int, until: int) -> int:
    """Up to when an absence of observations means that nothing happened."""
    latest, clock = _latest(history), times.now()
    if 0 <= clock - latest <= LIVE:
        return clock
    if until <= latest + 2 * DAY or (since > latest and until <= latest + LIVE):
        return max(latest, until)
    return since + DAY - 1 if latest < since <= latest + LIVE else latest


def _dated(snapshot: Snapshot, day: int, anomaly: Anomaly) -> Anomaly:
    """What didn't happen is dated when it usually does."""
    if anomaly.time is not None:
        return anomaly
    wall = to_datetime(day * DAY, UTC).replace(tzinfo=None) + timedelta(seconds=round(anomaly.hour * 3600))
    return anomaly._replace(time=snapshot.micros(wall))


def _time(anomaly: Anomaly) -> int:
    assert anomaly.time is not None
    return anomaly.time


def _with_causes(snapshot: Snapshot, day: int, found: list[Anomaly], active: Ints) -> Iterator[Anomaly]:
    """`active` are the times of events. Routines that were missed in one lull have one cause."""
    lulls: dict[int, int] = {}
    for anomaly in _distinct(snapshot, found):
        subject, time = _subject(snapshot, anomaly), _time(anomaly)
        if anomaly.kind == "missed":
            lull = int(active[active < time].max(initial=0))
            evidence = anomaly.evidence * SHARED_CAUSE ** lulls.setdefault(lull, len(lulls))
            yield anomaly._replace(evidence=evidence, causes=(f"missed {subject} {day}", f"lull {lull}"))
        else:
            daily = [f"time {subject} {day}"] if anomaly.kind == "time" else []
            yield anomaly._replace(causes=(*anomaly.causes, f"moment {subject} {time}", *daily))


def _unexplained(snapshot: Snapshot, found: list[Anomaly]) -> Iterator[Anomaly]:
    """A silent sensor's last state seems to last. And neither it nor an open door can keep its routines."""
    lasting: defaultdict[int, list[Anomaly]] = defaultdict(list)
    for anomaly in found:
        if anomaly.end is not None:
            lasting[_subject(snapshot, anomaly)].append(anomaly)
    for anomaly in found:
        time, kinds = _time(anomaly), _EXPLAINED_BY.get(anomaly.kind, ())
        if not any(
            other.kind in kinds and time < (other.end or 0) and _time(other) < (anomaly.end or time)
            for other in lasting[_subject(snapshot, anomaly)]
        ):
            yield anomaly


def _subject(snapshot: Snapshot, anomaly: Anomaly) -> int:
    """The entity, if it is a change that graphmem noticed."""
    thing = snapshot.thing(anomaly.seq)
    return thing.subject if isinstance(thing, Event) and thing.subject != NOWHERE else anomaly.seq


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
        if anomaly.evidence > 0:
            groups[anomaly.kind, _subject(snapshot, anomaly)].append(anomaly)
    for group in groups.values():
        oddest = max(group, key=lambda anomaly: anomaly.evidence)
        least = ABOUT_AS_ODD * oddest.evidence
        yield min([oddest, *(f for f in group if f.seq != oddest.seq and f.evidence >= least)], key=_time)
