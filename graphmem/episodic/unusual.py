"""What was odd in a period. Each local day is judged against the days before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, timedelta

import numpy as np

from graphmem.episodic.chronicle import Chronicle
from graphmem.episodic.habits import habits
from graphmem.episodic.oddness import Baseline, Finding, findings
from graphmem.model import times
from graphmem.model.base import Rows
from graphmem.model.prediction import UNUSUAL, Oddities, Oddity, Unusual
from graphmem.model.records import NOWHERE, Event
from graphmem.model.times import DAY, HOUR, to_datetime
from graphmem.recall.daytime import offset, wall_clock
from graphmem.space.access import Space, handles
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


@handles(UNUSUAL)
def unusual(space: Space, request: Unusual) -> Oddities:
    with space.reading() as now:
        chronicle = now.view(Chronicle)
        since, until = now.period(request.since, request.until)
        days = list(_judged_days(now, chronicle, since, until)) if len(chronicle.all) else []
        if not days and since < until:
            warning = (
                f"too little history: unusual() needs observations on {LEAST_DAYS} of the {BASELINE_DAYS}"
                " days before a day of the period, so nothing was judged"
            )
            return Oddities(items=Rows(), warning=warning)
        least = now.settings.unusual_threshold
        items = [item for day in days for item in day if item.score >= least]
        return Oddities(items=Rows(sorted(items, key=lambda item: (-item.score, item.time))))


def _judged_days(space: Snapshot, chronicle: Chronicle, since: int, until: int) -> Iterator[list[Oddity]]:
    """The oddities of each day of the period that has enough history."""
    present = _present(chronicle, since, until)
    # Steps after the period tell when a state that began in it ended.
    rows = chronicle.all.between(since - (BASELINE_DAYS + 2) * DAY, until + LIVE)
    steps = [chronicle.step(chronicle.all.steps[row]) for row in rows]
    known = habits(space, steps, min(present, until + LIVE))
    observed = np.array(
        [time for step in steps for time in {step.time, step.time if step.timed else step.end}]
    )
    busy_days, busy_hours = np.divmod(np.unique(wall_clock(observed, space.zone) // HOUR).astype(int), 24)
    first, last = (
        time + offset(time, space.zone)
        for time in (max(since, chronicle.all.times[0]), max(min(until, present), chronicle.all.times[0]))
    )
    for day in np.unique(np.unique(busy_days)[:, None] + np.arange(LIVE // DAY + 1)).tolist():
        if not first // DAY <= day <= (last - (until <= present)) // DAY:
            continue
        before = slice(*busy_days.searchsorted([day - BASELINE_DAYS, day]))
        baseline = Baseline(np.unique(busy_days[before]), np.bincount(busy_hours[before], minlength=24))
        if len(baseline.days) >= LEAST_DAYS:
            until_hour = (last - day * DAY) / HOUR
            found = (_dated(space, day, f) for h in known for f in findings(h, day, until_hour, baseline))
            yield _oddities(space, [finding for finding in found if since <= _time(finding) < until])


def _present(chronicle: Chronicle, since: int, until: int) -> int:
    """Up to when an absence of observations means that nothing happened."""
    step = chronicle.step(chronicle.all.steps[-1])
    latest, clock = step.time if step.timed else step.end, times.now()
    if 0 <= clock - latest <= LIVE:
        return clock
    asked_of_the_end = until <= latest + 2 * DAY or (since > latest and until <= latest + LIVE)
    return max(latest, until) if asked_of_the_end else latest


def _dated(space: Snapshot, day: int, finding: Finding) -> Finding:
    """What didn't happen is dated when it usually does."""
    if finding.time is not None:
        return finding
    wall = to_datetime(day * DAY, UTC).replace(tzinfo=None) + timedelta(seconds=round(finding.hour * 3600))
    return finding._replace(time=space.micros(wall))


def _time(finding: Finding) -> int:
    assert finding.time is not None
    return finding.time


def _oddities(space: Snapshot, found: list[Finding]) -> list[Oddity]:
    oddities = []
    distinct = list(_distinct(space, found))
    for i, finding in enumerate(distinct):
        evidence = finding.evidence * SHARED_CAUSE ** sum(
            _same_cause(finding, odder) for odder in distinct[:i]
        )
        thing = space.thing(finding.seq)
        subject = {"location": "A visit to ", "entity": "A sighting of "}.get(thing.kind, "")
        oddities.append(
            Oddity(
                time=space.when(_time(finding)),
                label=thing.label,
                node_id=thing.id,
                kind=finding.kind,
                score=evidence / (evidence + HALF_ODD),
                reason=f"{subject}{thing.label} {finding.words}.",
            )
        )
    return oddities


def _same_cause(one: Finding, other: Finding) -> bool:
    together = one.kind == "time" and abs(one.hour - other.hour) < 0.5
    return one.kind == other.kind and (together or one.kind == "missed")


def _distinct(space: Snapshot, found: list[Finding]) -> Iterator[Finding]:
    """Oddest first. An entity or a location is left out where something else tells of the same moment."""

    def rank(finding: Finding) -> tuple[float, int, int]:
        kind = space.thing(finding.seq).kind
        return -round(finding.evidence, 6), ("event", "entity", "location").index(kind), finding.seq

    told: dict[tuple[str, int | None], str] = {}
    for finding in sorted(_one_a_subject(space, found), key=rank):
        moment, kind = (finding.kind, finding.time), space.thing(finding.seq).kind
        if moment not in told or kind == told[moment] == "event":
            told[moment] = kind
            yield finding


def _one_a_subject(space: Snapshot, found: Iterable[Finding]) -> Iterator[Finding]:
    groups: defaultdict[tuple[str, int], list[Finding]] = defaultdict(list)
    for finding in found:
        thing = space.thing(finding.seq)
        noticed = isinstance(thing, Event) and thing.subject != NOWHERE
        if finding.evidence > 0:
            groups[finding.kind, thing.subject if noticed else thing.seq].append(finding)
    for group in groups.values():
        oddest = max(group, key=lambda finding: finding.evidence)
        least = ABOUT_AS_ODD * oddest.evidence
        yield min([oddest, *(f for f in group if f.seq != oddest.seq and f.evidence >= least)], key=_time)
