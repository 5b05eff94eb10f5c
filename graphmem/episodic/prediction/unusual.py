"""Anomaly detection: what was unusual in a period. Each local day is judged against the days before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, timedelta

import numpy as np

from graphmem.core import times
from graphmem.core.arrays import Ints
from graphmem.core.collector import collector_paused
from graphmem.core.models import Rows
from graphmem.core.records import NOWHERE, Event
from graphmem.core.time_of_day import offset, wall_clock
from graphmem.core.times import DAY, HOUR, SECOND, to_datetime
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.series import times_of
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.history.past import Past, are_summaries
from graphmem.episodic.prediction.alarms import alarms, is_safety_sensor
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

# A space that has been silent for longer is switched off, and like a recording misses no more routines.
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
        judged, least = findings(snapshot, since, until), snapshot.settings.unusual_threshold
        found = [*merged(snapshot, alarms(snapshot, since, until)), *(judged or ())]
        warning = _why_not(snapshot, since) if judged is None and since < until else None
        if warning and found:
            warning = warning.replace("nothing was judged", "only alarms were looked for")
        return Oddities(items=Rows(f.oddity for f in found if f.oddity.score >= least), warning=warning)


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


@collector_paused()
def findings(snapshot: Snapshot, since: int, until: int) -> list[Finding] | None:
    """Returns all but the alarms, oddest first, or None if no day of the period has enough history."""
    history = history_of(snapshot)
    if not len(history.all):
        return None
    period = Period(since, until, present_of(snapshot))
    days = list(_judged_days(snapshot, history, period)) if since <= period.present else []
    if not days:
        return None
    found = [a for day in days for a in day if not is_safety_sensor(snapshot.thing(_subject(snapshot, a)))]
    past = Past(snapshot)
    for sensor in past.entities():
        found += sensor_anomalies(past, sensor, period)
    return merged(snapshot, (a for a in _unexplained(snapshot, found) if a.evidence > 0))


def present_of(snapshot: Snapshot) -> int:
    """Returns up to when silence means that nothing happened: the clock, or the end of a recording."""
    latest, clock = _latest(history_of(snapshot)), times.now()
    is_from_file = snapshot.header.recorded_until is not None and latest <= snapshot.header.recorded_until
    return clock if 0 <= clock - latest <= LIVE and not is_from_file else latest


def _judged_days(snapshot: Snapshot, history: StepIndex, period: Period) -> Iterator[list[Anomaly]]:
    """The anomalies of the routines, for each day of the period that has enough history."""
    since, until, present = period
    # Steps after the period tell when a state that began in it ended.
    rows = history.all.between(since - (BASELINE_DAYS + 2) * DAY, until + LIVE)
    numbers = history.all.steps[rows]
    steps = list(history.steps(numbers[~are_summaries(snapshot, numbers)]))
    if not steps:
        return
    known = routines(snapshot, steps, min(present, until + LIVE))
    observed = np.array(
        [time for step in steps for time in {*times_of(step), step.time if step.timed else step.end}]
    )
    busy_days, busy_hours = np.divmod(np.unique(wall_clock(observed, snapshot.zone) // HOUR).astype(int), 24)
    first, last = (
        time + offset(time, snapshot.zone)
        for time in (
            max(since, history.all.times.item(0)),
            max(min(until, present + 1), history.all.times.item(0)),
        )
    )
    active = np.array([step.time for step in steps if step.chain], np.int64)

    def baseline_of(day: int) -> Baseline | None:
        before = slice(*busy_days.searchsorted([day - BASELINE_DAYS, day]))
        baseline = Baseline(np.unique(busy_days[before]), np.bincount(busy_hours[before], minlength=24))
        return baseline if len(baseline.days) >= LEAST_DAYS else None

    for day in np.unique(np.unique(busy_days)[:, None] + np.arange(LIVE // DAY + 1)).tolist():
        if first // DAY <= day <= (last - 1) // DAY and (baseline := baseline_of(day)):
            until_hour = (last - day * DAY) / HOUR
            dated = (_dated(snapshot, day, f) for h in known for f in anomalies(h, day, until_hour, baseline))
            found = [anomaly for anomaly in dated if since <= _time(anomaly) < until]
            begins = max(since, _moment(snapshot, day, 0))
            found += [anomaly for routine in known for anomaly in _going_on(routine, begins)]
            yield list(_with_causes(snapshot, day, found, active))


def _going_on(routine: Routine, since: int) -> Iterator[Anomaly]:
    """What began before `since`, lasted beyond it, and lasted too long."""
    lasting = (routine.times < since) & (routine.times + routine.seconds * SECOND > since)
    for day in np.unique(routine.days[lasting]).tolist():
        earlier = routine.on(day - BASELINE_DAYS, day - 1)
        if len(np.unique(earlier.days)) >= LEAST_DAYS:
            found = odd_durations(earlier, routine.on(day, day))
            yield from (a for a in found if a.end is not None and _time(a) < since < a.end)


def _latest(history: StepIndex) -> int:
    last = history.all.times.item(-1)
    return int(history.table.untils(history.going_on(history.all, last + 1)).max(initial=last))


def _dated(snapshot: Snapshot, day: int, anomaly: Anomaly) -> Anomaly:
    """What didn't happen is dated when it usually does."""
    return anomaly._replace(time=_moment(snapshot, day, anomaly.hour)) if anomaly.time is None else anomaly


def _moment(snapshot: Snapshot, day: int, hour: float) -> int:
    midnight = to_datetime(day * DAY, UTC).replace(tzinfo=None)
    return snapshot.micros(midnight + timedelta(seconds=round(hour * 3600)))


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
